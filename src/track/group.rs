//! Sorts a port's reports into failures, by asking [`same_failure`] about each.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::same::{Likeness, Sameness, same_failure};
use super::{StoredReport, TargetKey};
use crate::diagnose::Fingerprint;

/// Where a failed report was put, and why.
#[derive(Clone, Copy, Debug)]
pub struct Placing {
    /// Failures are numbered from 0 in the order in which they were opened.
    pub failure: usize,
    /// The index of the report that it was compared with, and the result. For a report that opens
    /// a failure, that is the opener of one that was open at the time, if there was any.
    pub compared: Option<(usize, Sameness)>,
}

/// Gives each of the `reports`, which are in the order of their builds, its place. A success has
/// none.
pub fn group(reports: &[StoredReport]) -> Vec<Option<Placing>> {
    let mut groups = Groups {
        reports,
        ..Groups::default()
    };
    (0..reports.len()).map(|index| groups.add(index)).collect()
}

/// The failures that the reports so far have opened.
#[derive(Default)]
struct Groups<'a> {
    reports: &'a [StoredReport],
    /// For each failure, the index of the report that others are compared with.
    openers: Vec<usize>,
    /// The failure of each target and flavor that is failing.
    failing: HashMap<TargetKey<'a>, usize>,
    /// The index of the newest failed report of each.
    newest: HashMap<TargetKey<'a>, usize>,
    /// The failures by their openers' first errors, and by all their errors and echoes. These only
    /// narrow the search, so that a port with thousands of failures stays fast.
    by_first: HashMap<Fingerprint, Vec<usize>>,
    by_any: HashMap<Fingerprint, Vec<usize>>,
}

impl Groups<'_> {
    fn add(&mut self, index: usize) -> Option<Placing> {
        let stored = &self.reports[index];
        let on_target = stored.target_key();
        if !stored.report.outcome.is_failure() {
            self.failing.remove(&on_target);
            return None;
        }
        let placing = self.place(stored);
        match placing.compared {
            Some((_, Sameness::Same(Likeness::Explains))) => {
                self.set_opener(placing.failure, index)
            }
            Some((_, Sameness::Same(_))) => {}
            _ => {
                self.openers.push(index);
                self.set_opener(placing.failure, index);
            }
        }
        self.failing.insert(on_target, placing.failure);
        self.newest.insert(on_target, index);
        Some(placing)
    }

    /// Chooses the failure of a failed report, or a new one if it is the same as none.
    ///
    /// If it is the same as several, these tests decide in turn: the two share an error, and are
    /// not merely assumed to be the same; the report's target already has that failure; that
    /// failure is open; both start with the same error; that failure is the oldest.
    fn place(&self, stored: &StoredReport) -> Placing {
        let own = self.failing.get(&stored.target_key()).copied();
        // A builder's failure lasts while any of its tests goes on failing. That hides nothing,
        // since each further test is news by its name.
        if let Some((failure, previous)) = own.zip(self.newest.get(&stored.target_key()).copied())
            && stored
                .report
                .failed_tests
                .iter()
                .any(|test| self.reports[previous].report.failed_tests.contains(test))
        {
            return Placing {
                failure,
                compared: Some((previous, Sameness::Same(Likeness::SameTest))),
            };
        }
        let open: BTreeSet<_> = self.failing.values().copied().collect();
        let compare = |failure: usize| {
            let opener = self.openers[failure];
            (
                opener,
                same_failure(&self.reports[opener], stored, open.contains(&failure)),
            )
        };
        let matches = self
            .sharing_errors(stored)
            .chain(open.iter().copied())
            .filter_map(|failure| match compare(failure) {
                (_, Sameness::Same(likeness)) => Some((failure, likeness)),
                (_, Sameness::Different(_)) => None,
            });
        let best = matches.max_by_key(|(failure, likeness)| {
            let is_shown = !likeness.is_assumed() && *likeness != Likeness::Explains;
            (
                is_shown,
                own == Some(*failure),
                open.contains(failure),
                *likeness == Likeness::FirstError,
                Reverse(*failure),
            )
        });
        match best {
            Some((failure, _)) => Placing {
                failure,
                compared: Some(compare(failure)),
            },
            None => Placing {
                failure: self.openers.len(),
                compared: own.or(open.last().copied()).map(compare),
            },
        }
    }

    /// Returns the failures whose first report has an error in common with this one. Only those,
    /// and the open ones, need to be compared with it.
    fn sharing_errors(&self, stored: &StoredReport) -> impl Iterator<Item = usize> {
        let evidence = &stored.diagnosis.evidence;
        let with_its_first = evidence.first().and_then(|first| self.by_any.get(&first));
        let starting_with_one = evidence
            .fingerprints()
            .iter()
            .chain(&stored.echoes)
            .filter_map(|error| self.by_first.get(error));
        with_its_first
            .into_iter()
            .chain(starting_with_one)
            .flatten()
            .copied()
    }

    /// Makes the report at `index` the one that later reports are compared with for this failure.
    fn set_opener(&mut self, failure: usize, index: usize) {
        self.openers[failure] = index;
        let opener = &self.reports[index];
        let evidence = &opener.diagnosis.evidence;
        if let Some(first) = evidence.first() {
            self.by_first.entry(first).or_default().push(failure);
        }
        for error in evidence.fingerprints().iter().chain(&opener.echoes) {
            self.by_any.entry(*error).or_default().push(failure);
        }
    }
}
