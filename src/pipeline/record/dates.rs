//! Dates that cannot be believed, whether the sender's clock is wrong or our own.

use std::time::Duration;

use anyhow::Result;

use crate::base::time::{DAY, Time};
use crate::intake::Report;
use crate::store::{Store, Transaction};
use crate::track::StoredReport;

/// The least by which one report can be later than another.
pub const INSTANT: Duration = Duration::from_millis(1);

/// Gives a report whose date is missing or too far ahead the time of its arrival. It then
/// counts as its target's newest, so its news is told whichever clock is wrong.
pub fn settle_date(store: &Store, now: Time, report: &mut Report) -> Result<()> {
    if report.needs_date(now) {
        let newest = store.newest_beside(report)?;
        let after_newest = newest.map(|newest| newest.report.time() + INSTANT);
        report.date_provisionally(after_newest.unwrap_or(now).max(now));
    }
    report.distrust_future_start(now);
    Ok(())
}

/// Puts a submission after the earlier ones for its target, even if the clock was set back
/// in between. It has no date but the one that `submit` gave it.
pub fn keep_order_of_submissions(store: &Store, report: &mut Report) -> Result<()> {
    if let Some(newest) = store.newest_beside(report)?
        && newest.report.sender == report.sender
    {
        report.dated = report.dated.max(newest.report.dated + INSTANT);
    }
    Ok(())
}

/// Gives doubted reports their own dates once the clock has caught up with those, since it may
/// have been the clock that was behind. A report that a later one has overtaken meanwhile was
/// really misdated, and keeps its place.
pub fn restore_dates(store: &Transaction, now: Time) -> Result<()> {
    let is_ahead = |stored: &StoredReport| stored.report.claimed_times().dated > now + DAY;
    let (ahead, reached): (Vec<_>, Vec<_>) =
        store.doubted_reports()?.into_iter().partition(is_ahead);
    let mut decided = Vec::new();
    for stored in reached {
        // A target's doubted reports are in order among themselves, so they move together.
        let is_beside = |other: &StoredReport| {
            other.report.port == stored.report.port && other.target_key() == stored.target_key()
        };
        if !ahead.iter().any(is_beside) {
            decided.push((store.is_overtaken(stored.id)?, stored));
        }
    }
    for (is_overtaken, mut stored) in decided {
        let claimed = stored.report.claimed_times();
        if !is_overtaken {
            stored.report.started = claimed.started;
            stored.report.dated = claimed.dated;
            stored.report.distrust_future_start(now);
        }
        stored.report.doubted = None;
        store.update_report(&stored)?;
    }
    Ok(())
}
