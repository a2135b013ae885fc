//! Brings the state in line with the config.

use anyhow::Result;

use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::config::{Config, Watch};
use crate::intake::ReportId;
use crate::pipeline::Reader;
use crate::pipeline::record::reports::offer_report;
use crate::store::{Routing, Transaction};

/// Lets a new or widened watch, or a new log host, pick up the recent reports.
pub fn reroute(store: &Transaction, reader: &Reader, now: Time) -> Result<()> {
    let mut keys: Vec<_> = reader
        .config
        .watches
        .iter()
        .map(Watch::routing_key)
        .collect();
    keys.extend(
        reader
            .config
            .log_hosts
            .iter()
            .map(|host| host.url.to_string()),
    );
    let wanted = Routing {
        config_hash: stable_hash(&[keys.join("\n").as_bytes()]),
        since: reader.config.earliest(now),
    };
    let is_covered =
        |done: Routing| done.config_hash == wanted.config_hash && done.since <= wanted.since;
    if store.routing()?.is_some_and(is_covered) {
        return Ok(());
    }
    drop_unwatched(store, &reader.config)?;
    let mut after = ReportId(0);
    while let page @ [.., last] = &store.reports_page(wanted.since, after)?[..] {
        page.iter()
            .try_for_each(|stored| offer_report(store, reader, now, stored))?;
        after = last.id;
    }
    // An open failure is news to a new recipient whatever its age.
    for failure in store.unsettled_failures()? {
        for address in failure
            .failing()
            .flat_map(|on_target| reader.config.recipients(&failure.watch_key(on_target)))
        {
            store.add_recipient(&address, now)?;
        }
    }
    store.set_routing(&wanted)
}

/// Takes the reports that a recipient no longer watches out of their queue.
fn drop_unwatched(store: &Transaction, config: &Config) -> Result<()> {
    for recipient in store.recipients()? {
        for waiting in store.waiting(recipient.id)? {
            let key = waiting.watch_key();
            if !config
                .watches
                .iter()
                .any(|watch| watch.tells(&recipient.address, &key))
            {
                store.unroute(waiting.report, recipient.id)?;
            }
        }
    }
    Ok(())
}
