//! What a recipient has been told about a problem, and which of its errors they have seen.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::commits::is_same_hash;
use super::problem::{Gap, Obstacle};
use super::revision::PortChange;
use super::{DigestId, Failure, TargetState};
use crate::base::time::Time;
use crate::diagnose::Fingerprint;
use crate::intake::{Branch, ReportId};
use crate::poudriere::marks::without_point_release;
use crate::suspect::is_commit;

/// What a recipient believes of a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Belief {
    #[default]
    Failing,
    /// It fails, and that is probably the builder's fault.
    Builder,
    /// It is flaky, and its latest return was only named.
    Flipped,
    NotSeen,
    /// Builds skip the port.
    Blocked,
    /// It was fixed, or is no longer built, or no longer theirs.
    Over,
    /// It gave way to another error.
    Replaced,
}

impl Belief {
    pub fn is_open(self) -> bool {
        !matches!(self, Belief::Over | Belief::Replaced)
    }
}

/// One thing that a digest has said of a problem. It is stored as JSON, so variants are never
/// renamed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fact {
    FailsOn(Branch),
    FixedOn(Branch),
    /// On this branch, the port is skipped behind this blocker.
    Behind(String, Branch),
    /// On this branch, the port is ignored for this reason, which names no point release.
    Marked(String, Branch),
    Expires(Time),
    /// The same date, told again shortly before it.
    LastWarning(Time),
    /// The quarterly branch of this name would take the failure along.
    BeforeCut(String),
    FailedTest(String),
}

impl Fact {
    /// What a digest says of a missing package, if it is missing in this way on `branch`.
    pub fn of_gap(gap: &Gap, branch: &Branch) -> Fact {
        match &gap.obstacle {
            Obstacle::Blocker(blocker) => Fact::Behind(blocker.port.clone(), branch.clone()),
            Obstacle::Mark { reason, .. } => {
                Fact::Marked(without_point_release(reason), branch.clone())
            }
        }
    }
}

/// What one recipient has been told of one problem. Only a failure uses more than the `facts`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Telling {
    pub facts: BTreeSet<Fact>,
    pub belief: Belief,
    /// The time of the newest build that a digest to them has taken into account.
    pub as_of: Time,
    /// The digest that last showed its error, and the headline that it had.
    pub digest: DigestId,
    pub headline: Option<String>,
    /// When a digest last named its port.
    pub named: Time,
    /// How many ports they were told that it keeps from building.
    pub skipped: u32,
    /// The versions and commits of the port in which they know it to fail.
    pub revisions: Vec<String>,
    /// They have been told that its fix needs a merge to quarterly.
    pub knows_of_merge: bool,
    pub shown: Vec<Shown>,
}

/// What a digest really printed of one report.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub report: ReportId,
    pub errors: Vec<Fingerprint>,
    /// The rows themselves, from which the errors are worked out again when the rules change.
    pub rows: Vec<String>,
}

impl Telling {
    pub fn has_seen(&self, error: Fingerprint) -> bool {
        self.shown.iter().any(|shown| shown.errors.contains(&error))
    }

    /// Returns the first target on which the failure has errors, of which the recipient has been
    /// shown none, or on which another test fails than they were told.
    pub fn unseen_target<'a>(&self, failure: &'a Failure) -> Option<&'a TargetState> {
        let knows_tests = self
            .facts
            .iter()
            .any(|fact| matches!(fact, Fact::FailedTest(_)));
        let is_untold =
            |test: &String| knows_tests && !self.facts.contains(&Fact::FailedTest(test.clone()));
        failure.failing().find(|there| {
            let has_seen_an_error =
                there.errors.is_empty() || there.errors.iter().any(|error| self.has_seen(*error));
            let are_tests_told = knows_tests && !there.failed_tests.is_empty();
            there.failed_tests.iter().any(is_untold) || !(has_seen_an_error || are_tests_told)
        })
    }

    /// Returns the first target on which the port was updated and still fails with this error, if
    /// the recipient has not heard of that update. An update reaches the targets on different days,
    /// and is news once.
    pub fn unfixed_target<'a>(&self, failure: &'a Failure) -> Option<&'a TargetState> {
        failure.failing().find(|on_target| {
            let change = on_target
                .port_change
                .as_ref()
                .filter(|_| on_target.witness == Some(on_target.last) && on_target.is_up_to_date());
            change.and_then(|change| change.name()).is_some_and(|name| {
                !self.revisions.iter().any(|known| {
                    known == name
                        || (is_commit(known) && is_commit(name) && is_same_hash(known, name))
                })
            })
        })
    }

    pub fn knows_fixed(&self, branch: &Branch) -> bool {
        self.facts.contains(&Fact::FixedOn(branch.clone()))
    }

    /// Returns a target that has gone on failing with a change which they were told is the fix, and
    /// that change.
    pub fn refuted_fix<'a>(
        &self,
        failure: &'a Failure,
    ) -> Option<(&'a TargetState, &'a PortChange)> {
        failure
            .failing()
            .filter(|there| self.knows_fixed(&there.branch) && !there.has_come_back)
            .find_map(|there| {
                let mut fixes = failure.fixes_on(&there.branch);
                let fix = fixes.find(|fix| {
                    fix.is_in(&there.revision) == Some(true) && there.awaits.is_none()
                })?;
                Some((there, &fix.change))
            })
    }

    fn knows_of(&self, branch: &Branch) -> bool {
        [Fact::FailsOn, Fact::FixedOn]
            .iter()
            .any(|fact| self.facts.contains(&fact(branch.clone())))
    }

    /// The branches that a failure has reached since they last heard of it. A flaky failure and a
    /// fault of the builder reach none.
    pub fn reached_branches<'a>(&self, failure: &'a Failure) -> BTreeSet<&'a Branch> {
        let is_steady = !failure.blames_builder() && !failure.is_flaky();
        let knows_any = self
            .facts
            .iter()
            .any(|fact| matches!(fact, Fact::FailsOn(_) | Fact::FixedOn(_)));
        let mut branches = failure.branches();
        branches.retain(|branch| is_steady && knows_any && !self.knows_of(branch));
        branches
    }

    /// The branches on which they think that it fails, and where it has built on every target
    /// since.
    pub fn fixed_branches<'a>(&self, failure: &'a Failure) -> BTreeSet<&'a Branch> {
        let mut branches = BTreeSet::from_iter(failure.by_target.iter().map(|there| &there.branch));
        branches.retain(|branch| {
            let targets = || {
                failure
                    .by_target
                    .iter()
                    .filter(|there| there.branch == **branch)
            };
            self.facts.contains(&Fact::FailsOn((*branch).clone()))
                && failure.is_fixed_on(branch)
                && !targets().all(TargetState::is_flaky)
                && !failure.blames_builder()
        });
        branches
    }

    /// Records that they know a failure to fail on some branches, and to be fixed on others.
    pub fn learn_branches<'a>(
        &mut self,
        failing: impl IntoIterator<Item = &'a Branch>,
        fixed: &[Branch],
    ) {
        for branch in failing {
            self.facts.remove(&Fact::FixedOn(branch.clone()));
            self.facts.insert(Fact::FailsOn(branch.clone()));
        }
        for branch in fixed {
            self.facts.remove(&Fact::FailsOn(branch.clone()));
            self.facts.insert(Fact::FixedOn(branch.clone()));
        }
    }

    /// Records that they know of the versions and commits in which the failure now fails, and of
    /// its tests.
    pub fn learn_revisions(&mut self, failure: &Failure) {
        self.facts.extend(
            failure
                .failed_tests()
                .into_iter()
                .cloned()
                .map(Fact::FailedTest),
        );
        for on_target in failure.failing() {
            let change = on_target
                .port_change
                .as_ref()
                .and_then(|change| change.name());
            for name in on_target
                .version
                .iter()
                .chain(&on_target.revision.commit)
                .chain(change)
            {
                if !self.revisions.contains(name) {
                    self.revisions.push(name.clone());
                }
            }
        }
    }

    /// Returns whether this record should be copied to the failure that a report is moving to.
    ///
    /// It should if the recipient was shown that report, or its first error. A regrouping then
    /// announces nothing again, while an error that a wrong merge had hidden is still news.
    pub fn follows(&self, report: ReportId, first_error: Option<Fingerprint>) -> bool {
        self.shown.iter().any(|shown| shown.report == report)
            || first_error.is_some_and(|error| self.has_seen(error))
    }

    /// Joins the tellings of two failures that have become one. An open one goes before one that
    /// is over, whose errors were shown too long ago to count.
    pub fn merged(mut self, other: Telling) -> Telling {
        match (self.belief.is_open(), other.belief.is_open()) {
            (false, true) => return other,
            (true, false) => return self,
            _ => {}
        }
        self.as_of = self.as_of.max(other.as_of);
        self.skipped = self.skipped.max(other.skipped);
        self.knows_of_merge |= other.knows_of_merge;
        for fact in other.facts {
            if !matches!(&fact, Fact::FailsOn(branch) | Fact::FixedOn(branch) if self.knows_of(branch))
            {
                self.facts.insert(fact);
            }
        }
        self.revisions.extend(other.revisions);
        self.revisions.sort();
        self.revisions.dedup();
        for shown in other.shown {
            if !self.shown.contains(&shown) {
                self.shown.push(shown);
            }
        }
        self
    }
}
