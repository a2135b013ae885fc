//! Tells a second copy of a report from a second run of its build.
//!
//! Both have the same [identity](crate::intake::Report::identity), since a build that is run
//! again keeps its name.

use std::time::Duration;

use super::{DiagnosedReport, StoredReport};
use crate::base::time::HOUR;
use crate::intake::Origin;

/// A log's clock is off from its builder's data by at most the widest time zone.
pub const ZONE_SLACK: Duration = HOUR.saturating_mul(14);

/// Finds the report of which `new` is a copy among the stored ones that are `alike`, which have its
/// identity. `newest` is the newest stored report of that port, target and flavor.
pub fn find_original(
    alike: Vec<StoredReport>,
    new: &DiagnosedReport,
    newest: Option<&StoredReport>,
) -> Option<StoredReport> {
    alike
        .into_iter()
        .find(|stored| is_copy(stored, new, newest))
}

/// Returns whether `new` tells of the same run of a build as `stored`. They name the same build,
/// but a build that is run again keeps its name, so their start times decide.
fn is_copy(stored: &StoredReport, new: &DiagnosedReport, newest: Option<&StoredReport>) -> bool {
    let theirs = stored.report.claimed_times();
    let ours = new.report.claimed_times();
    match (stored.origin, new.origin) {
        // Build data has the start of the whole run, and a mail has that of one port within it.
        (Origin::BuildData, Origin::BuildData) => {
            // One good build may end what was reported under two names of its flavor.
            let is_same_target =
                new.report.outcome.is_failure() || stored.target_key() == new.target_key();
            is_same_target && (theirs.time() >= ours.time() || new.report.started.is_none())
        }
        (_, Origin::BuildData) => theirs.time() + ZONE_SLACK >= ours.time(),
        (Origin::BuildData, _) => ours.time() + ZONE_SLACK >= theirs.time(),
        _ => match theirs.started.zip(ours.started) {
            Some((theirs, ours)) => theirs == ours,
            // A stranger may have mailed the link first, so without a log another error is told
            // too.
            None if ours.dated <= theirs.dated => {
                stored.basis.is_log() || !has_other_error(stored, new)
            }
            None => !shows_another_run(stored, new, newest),
        },
    }
}

/// Returns whether `new`, which does not say when its build began, must be of a later run than
/// `stored`. It is if another outcome was reported between the two, or if it has an error that
/// `stored` lacks.
fn shows_another_run(
    stored: &StoredReport,
    new: &DiagnosedReport,
    newest: Option<&StoredReport>,
) -> bool {
    let is_unnamed = new.report.build.is_none();
    // The logs of good builds are often equal to the byte.
    if is_unnamed && !new.report.outcome.is_failure() {
        return true;
    }
    let came_between = newest.is_some_and(|newest| {
        let is_between =
            stored.report.time() < newest.report.time() && newest.report.time() < new.report.time();
        is_between && (is_unnamed || newest.report.build == new.report.build)
    });
    came_between || has_other_error(stored, new)
}

fn has_other_error(stored: &StoredReport, new: &DiagnosedReport) -> bool {
    let known = &stored.diagnosis.evidence;
    new.diagnosis.evidence.first().is_some_and(|first| {
        known.is_known()
            && !known.fingerprints().contains(&first)
            && !stored.echoes.contains(&first)
    })
}

/// Returns whether a log that names no build is of the same run as a report that names one. They
/// have the same package and target, and their times lie close together.
pub fn is_same_run(unnamed: &DiagnosedReport, named: &DiagnosedReport) -> bool {
    let has_same_start = match (unnamed.report.started, named.report.started) {
        (Some(one), Some(other)) => one == other,
        // The log's zone is unclear, so the errors have to bear it out.
        (None, None) => unnamed.diagnosis.evidence.first() == named.diagnosis.evidence.first(),
        _ => false,
    };
    unnamed.report.build.is_none()
        && named.report.build.is_some()
        && unnamed.report.outcome == named.report.outcome
        && has_same_start
}
