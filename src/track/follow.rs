//! Works out a port's failures from its reports, and keeps their ids from one time to the next.

use std::collections::{BTreeMap, BTreeSet};

use super::circumstances::Circumstances;
use super::group::{Placing, group};
use super::history::{HistoryStep, play};
use super::reporters::histories;
use super::same::Sameness;
use super::{Failure, FailureId, Id, StoredReport};
use crate::diagnose::Fingerprint;
use crate::intake::ReportId;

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

/// Returns the failures that all of a port's `reports` make. New ones take their ids from
/// `next_id`.
pub fn follow(
    mut reports: Vec<StoredReport>,
    circumstances: &Circumstances,
    next_id: &mut Id,
) -> Followed {
    sort(&mut reports);
    let mut followed = Followed::default();
    let mut taken = BTreeSet::new();
    for mut history in histories(reports) {
        let placings = group(&history);
        let ids = assign_ids(&history, &placings, &mut taken, next_id);
        for (stored, placing) in history.iter_mut().zip(&placings) {
            let Some(to) = placing.map(|placing| ids[placing.failure]) else {
                continue;
            };
            let from = stored.failure.replace(to);
            if from != Some(to) {
                followed.moved.push(Move {
                    report: stored.id,
                    first_error: stored.diagnosis.evidence.first(),
                    from,
                    to,
                });
            }
        }
        followed
            .failures
            .extend(play(steps(&history, &placings), circumstances));
    }
    let moves = followed
        .moved
        .iter()
        .filter_map(|moved| Some((moved.from?, moved.to)));
    let merged: BTreeMap<_, _> = moves.filter(|(from, _)| !taken.contains(from)).collect();
    followed.merged = merged.into_iter().collect();
    followed
}

/// Returns a port's failures as they stand for someone who watches only some of its reports.
/// Whether a failure is back, or fixed, can differ on their targets.
pub fn follow_part(
    mut reports: Vec<StoredReport>,
    circumstances: &Circumstances,
    is_watched: impl Fn(&StoredReport) -> bool,
) -> Vec<Failure> {
    sort(&mut reports);
    let play_part = |history: Vec<StoredReport>| {
        let placings = group(&history);
        play(
            steps(&history, &placings).filter(|step| is_watched(step.stored)),
            circumstances,
        )
    };
    histories(reports).into_iter().flat_map(play_part).collect()
}

/// The report that this one was compared with to find its failure, and what came of that.
pub fn comparison_of(
    mut reports: Vec<StoredReport>,
    report: ReportId,
) -> Option<(StoredReport, Sameness)> {
    sort(&mut reports);
    let mut reports = histories(reports)
        .into_iter()
        .find(|history| history.iter().any(|stored| stored.id == report))?;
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
) -> impl Iterator<Item = HistoryStep<'a>> {
    reports.iter().zip(placings).map(|(stored, placing)| {
        let compared = placing.and_then(|placing| placing.compared);
        let is_assumed =
            matches!(compared, Some((_, Sameness::Same(likeness))) if likeness.is_assumed());
        HistoryStep { stored, is_assumed }
    })
}

/// Returns an id for each failure that the reports now make, and adds those to `taken`.
///
/// A failure keeps the oldest id that one of its reports had before. If another failure has taken
/// all of those, it gets a new one.
fn assign_ids(
    reports: &[StoredReport],
    placings: &[Option<Placing>],
    taken: &mut BTreeSet<FailureId>,
    next_id: &mut Id,
) -> Vec<FailureId> {
    let mut had: BTreeMap<usize, BTreeSet<FailureId>> = BTreeMap::new();
    for (stored, placing) in reports.iter().zip(placings) {
        if let Some(placing) = placing {
            had.entry(placing.failure)
                .or_default()
                .extend(stored.failure);
        }
    }
    let mut ids = Vec::new();
    for old in had.values() {
        let free = old.iter().copied().find(|id| !taken.contains(id));
        let id = free.unwrap_or_else(|| FailureId(next_id.take()));
        taken.insert(id);
        ids.push(id);
    }
    ids
}
