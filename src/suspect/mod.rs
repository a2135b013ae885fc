//! What differs between a good and a bad build of a port, and which difference is to blame. Pure.
//!
//! `difference.rs` lists the changes, and `reasons.rs` says which of them the error points at.

mod change;
mod difference;
mod history;
mod mentions;
mod reasons;
#[cfg(test)]
mod tests;

pub use change::{Change, Size, Suspect, What, is_commit};

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::diagnose::{BuildInputs, Diagnosis};
use change::Strength;
use reasons::FailedStep;

/// A bad build, set against a good one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    pub changes: Vec<Change>,
    /// The change with the strongest reason, or two if their reasons are equal. It is empty if
    /// there is no clear suspect.
    pub suspects: Vec<Suspect>,
    /// Commands that list the commits behind the port's change and the first suspect.
    pub git_logs: Vec<String>,
    /// The commits that the good and the bad build had: those of the whole tree, or else of the
    /// port.
    pub commits: Option<[String; 2]>,
}

impl Comparison {
    pub fn new(
        port: Option<&str>,
        good: &BuildInputs,
        bad: &BuildInputs,
        diagnosis: &Diagnosis,
    ) -> Comparison {
        let changes = difference::changes(good, bad);
        let commit_of =
            |inputs: &BuildInputs| inputs.tree_commit.clone().or(inputs.port_commit.clone());
        let evidence = FailedStep::new(diagnosis, bad);
        let accuse = |change: &Change| {
            let (strength, reason) = evidence.against(change, &changes)?;
            Some(Suspect {
                change: change.clone(),
                reason,
                strength,
            })
        };
        let mut suspects: Vec<_> = changes.iter().filter_map(accuse).collect();
        // Of two packages that one word names, the port's own dependency with the larger step is
        // meant.
        let rank = |suspect: &Suspect| {
            Reverse((
                suspect.strength,
                suspect.change.size > Size::Patch,
                suspect.change.direct,
            ))
        };
        suspects.sort_by_key(rank);
        let best = suspects.first().map(rank);
        suspects.retain(|suspect| Some(rank(suspect)) == best);
        suspects.dedup_by(|one, other| {
            one.change.name == other.change.name || one.reason == other.reason
        });
        // A command names every library that it uses, and warnings come from any of them.
        let is_circumstantial = suspects
            .first()
            .is_some_and(|first| first.strength <= Strength::Warning);
        if suspects.len() > if is_circumstantial { 1 } else { 2 } {
            suspects.clear();
        }
        Comparison {
            commits: commit_of(good).zip(commit_of(bad)).map(Into::into),
            git_logs: history::git_logs(port, good, bad, suspects.first()),
            changes,
            suspects,
        }
    }

    /// If it has no suspect, takes one from `others`, which are those of ports with the same error,
    /// each with its port. This port must have the same change.
    pub fn share_suspect<'a>(&mut self, mut others: impl Iterator<Item = (&'a str, &'a Suspect)>) {
        if self.suspects.is_empty() {
            self.suspects.extend(others.find_map(|(port, theirs)| {
                let change = self.changes.iter().find(|own| {
                    own.upgrade().is_some() && own.upgrade() == theirs.change.upgrade()
                })?;
                Some(Suspect {
                    change: change.clone(),
                    reason: format!(
                        "{port} has the same error and change, and there {}",
                        theirs.reason
                    ),
                    strength: Strength::Shared,
                })
            }));
        }
    }

    /// The few largest changes, without bumps of PORTREVISION.
    pub fn largest_changes(&self) -> Vec<&Change> {
        let mut changes: Vec<_> = self
            .changes
            .iter()
            .filter(|change| change.size > Size::Revision && !change.is_part_of_parent)
            .collect();
        changes
            .sort_by_key(|change| Reverse((change.what == What::Port, change.size, change.direct)));
        changes.truncate(3);
        changes
    }
}

/// The first suspect of several failures with one error: the one that most of them have.
pub fn suspect_of_group<'a>(suspects: impl Iterator<Item = &'a Suspect>) -> Option<&'a Suspect> {
    let mut counts: BTreeMap<&str, (usize, &Suspect)> = BTreeMap::new();
    for suspect in suspects {
        let (count, strongest) = counts.entry(&suspect.change.name).or_insert((0, suspect));
        *count += 1;
        if suspect.strength > strongest.strength {
            *strongest = suspect;
        }
    }
    counts
        .into_values()
        .max_by_key(|(count, _)| *count)
        .map(|(_, suspect)| suspect)
}
