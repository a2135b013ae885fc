//! Learns from a report's link where its jail's build data lies.

use anyhow::Result;

use crate::base::time::Time;
use crate::intake::habits::Fixes;
use crate::intake::{Origin, Report};
use crate::poudriere::links::split_log_url;
use crate::store::Transaction;

/// Notes where the data of the report's builder lies, if its fix can be learned only there.
/// Anyone can mail a link, so a link to another builder than the known one is only a lead.
pub fn locate_jail_of(
    store: &Transaction,
    now: Time,
    report: &Report,
    origin: Origin,
) -> Result<()> {
    let link = report
        .log_url
        .as_ref()
        .filter(|_| report.sender.fixes == Fixes::InBuildData);
    let Some((url, _)) = link.and_then(|link| split_log_url(link, &report.target)) else {
        return Ok(());
    };
    match store.place_of_jail(&report.farm, &report.target)? {
        Some((jail, known)) if known != url && origin == Origin::Mail => {
            store.add_jail_lead(jail, url, now)
        }
        Some((_, known)) if known != url => {
            store.locate_jail(&report.farm, &report.target, url, report.time())
        }
        _ => store.note_jail(&report.farm, &report.target, url, report.time()),
    }
}
