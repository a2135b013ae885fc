//! Forgets what is old, without letting a failure that was told become news again.

use std::collections::HashSet;

use anyhow::Result;

use crate::base::time::{DAY, Time};
use crate::config::Config;
use crate::store::{PortId, Transaction};
use crate::track::news::has_returned;

/// Applies the retention: once a day, and whenever the clock has been set back.
pub fn apply_retention(store: &Transaction, config: &Config, now: Time) -> Result<()> {
    if store
        .tidied()?
        .is_some_and(|last| last <= now && now < last + DAY)
    {
        return Ok(());
    }
    store.undo_clock_ahead(now, now + DAY)?;
    // A clock that is years ahead must not erase everything, so it is believed only as far as
    // the dates of reports bear it out.
    let today = store.newest_date()?.map_or(now, |newest| newest.min(now));
    let cutoff = today - config.retention;
    for port in store.ports_reported_before(cutoff)? {
        forget_old_reports(store, port, cutoff)?;
    }
    store.forget_records(cutoff)?;
    let mut shown = HashSet::new();
    for failure in store.unsettled_failures()? {
        shown.insert(failure.lead);
        shown.extend(
            failure
                .by_target
                .iter()
                .flat_map(|on_target| on_target.witness.into_iter().chain([on_target.last])),
        );
    }
    store.forget_logs_before(today - config.keep_logs, &shown)?;
    store.set_tidied(now)
}

/// Only the start of a port's history goes, so no failure loses its ending. A failure that is
/// still open keeps its last report on each target, however old that is.
fn forget_old_reports(store: &Transaction, port: PortId, cutoff: Time) -> Result<()> {
    let mut before = store.oldest_needed(port, cutoff)?.unwrap_or(cutoff);
    let mut kept = HashSet::new();
    for failure in store.failures_of(port)? {
        kept.extend(
            failure
                .failing()
                .flat_map(|on_target| on_target.witness.into_iter().chain([on_target.last])),
        );
        for (recipient, mut told) in store.tellings(failure.id)? {
            if !told.belief.is_open() {
                continue;
            }
            for on_target in &failure.by_target {
                // They have yet to hear that it ended here.
                if let Some(end) = on_target.end
                    && store.is_waiting(end.report, recipient)?
                {
                    before = before.min(on_target.time);
                }
            }
            // The gaps that forgetting leaves must not look like a return.
            if !has_returned(&failure, &told) {
                told.as_of = told.as_of.max(failure.last_failed());
                store.save_telling(failure.id, recipient, &told)?;
            }
        }
    }
    store.forget_reports(port, before, &kept)
}
