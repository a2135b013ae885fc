//! Works out a port's failures from its reports, and keeps their ids from one time to the next.

use std::collections::{BTreeMap, BTreeSet};

use super::circumstances::Circumstances;
use super::course::{Step, play};
use super::group::{Placing, group};
use super::same::Sameness;
use super::{Failure, FailureId, Id, StoredReport};
use crate::diagnose::Fingerprint;
use crate::report::ReportId;

#[derive(Debug, Default)]
pub struct Followed {
    pub failures: Vec<Failure>,
    pub moved: Vec<Move>,
    /// The ids that no failure has any more, each with the id that it now finds.
    pub merged: Vec<(FailureId, FailureId)>,
}

/// A report whose failure is not the one that it had.
#[derive(Debug)]
pub struct Move {
    pub report: ReportId,
    pub first_error: Option<Fingerprint>,
    pub from: Option<FailureId>,
    pub to: FailureId,
}

/// Gives the failures that all of a port's `reports` make. New ones take their ids from `next_id`.
pub fn follow(
    mut reports: Vec<StoredReport>,
    circumstances: &Circumstances,
    next_id: &mut Id,
) -> Followed {
    sort(&mut reports);
    let placings = group(&reports);
    let (ids, merged) = assign_ids(&reports, &placings, next_id);
    let mut moved = Vec::new();
    for (stored, placing) in reports.iter_mut().zip(&placings) {
        let Some(to) = placing.map(|placing| ids[placing.failure]) else {
            continue;
        };
        let from = stored.failure.replace(to);
        if from != Some(to) {
            moved.push(Move {
                report: stored.id,
                first_error: stored.diagnosis.evidence.first(),
                from,
                to,
            });
        }
    }
    Followed {
        failures: play(steps(&reports, &placings), circumstances),
        moved,
        merged,
    }
}

/// Gives a port's failures as they stand for someone who watches only some of its reports.
/// Whether a failure is back, or fixed, can differ on their targets.
pub fn follow_part(
    mut reports: Vec<StoredReport>,
    circumstances: &Circumstances,
    is_watched: impl Fn(&StoredReport) -> bool,
) -> Vec<Failure> {
    sort(&mut reports);
    let placings = group(&reports);
    play(
        steps(&reports, &placings).filter(|step| is_watched(step.stored)),
        circumstances,
    )
}

/// The report that this one was compared with to find its failure, and what came of that.
pub fn comparison_of(
    mut reports: Vec<StoredReport>,
    report: ReportId,
) -> Option<(StoredReport, Sameness)> {
    sort(&mut reports);
    let index = reports.iter().position(|stored| stored.id == report)?;
    let (other, sameness) = group(&reports)[index]?.compared?;
    Some((reports.swap_remove(other), sameness))
}

/// Puts reports in the order of their builds. Builds of one moment go by their numbers.
fn sort(reports: &mut [StoredReport]) {
    reports.sort_by_cached_key(|stored| {
        let number = stored
            .report
            .build
            .as_ref()
            .and_then(|build| build.parse::<u64>().ok());
        (stored.report.time(), stored.report.dated, number, stored.id)
    });
}

fn steps<'a>(
    reports: &'a [StoredReport],
    placings: &'a [Option<Placing>],
) -> impl Iterator<Item = Step<'a>> {
    reports.iter().zip(placings).map(|(stored, placing)| {
        let compared = placing.and_then(|placing| placing.compared);
        let is_assumed =
            matches!(compared, Some((_, Sameness::Same(likeness))) if likeness.is_assumed());
        Step { stored, is_assumed }
    })
}

/// Gives the id of each failure, and the ids that are retired. A failure keeps the oldest id among
/// its reports that no earlier failure has taken.
fn assign_ids(
    reports: &[StoredReport],
    placings: &[Option<Placing>],
    next_id: &mut Id,
) -> (Vec<FailureId>, Vec<(FailureId, FailureId)>) {
    let mut had: BTreeMap<usize, BTreeSet<FailureId>> = BTreeMap::new();
    for (stored, placing) in reports.iter().zip(placings) {
        if let Some(placing) = placing {
            had.entry(placing.failure)
                .or_default()
                .extend(stored.failure);
        }
    }
    let mut ids = Vec::new();
    let mut taken = BTreeSet::new();
    for old in had.values() {
        let free = old.iter().copied().find(|id| !taken.contains(id));
        let id = free.unwrap_or_else(|| FailureId(next_id.take()));
        taken.insert(id);
        ids.push(id);
    }
    let mut merged = Vec::new();
    for (old, id) in had.values().zip(&ids) {
        merged.extend(
            old.iter()
                .filter(|old| !taken.contains(old))
                .map(|retired| (*retired, *id)),
        );
    }
    (ids, merged)
}
