//! Follows a fix from its commit to the last jail: what each failing target is waiting for.
//!
//! A slow jail finishes an old tree days after a fast one has built the new. So a failed build says
//! nothing against a fix that it lacks.

use serde::{Deserialize, Serialize};

use super::commits::{Commit, PortHistory, without_reverted};
use super::failure::{Awaited, Ending, Failure, TargetState};
use super::revision::{FixingBuild, PortChange, Revision};
use crate::base::time::{Time, days};
use crate::intake::Branch;
use crate::poudriere::quarter::Quarter;
use crate::poudriere::target::Target;

/// Every jail has built a new quarterly branch within about this time.
const FIRST_ROUND: std::time::Duration = days(21);

/// What a failure needs from its maintainer, the most pressing first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
pub enum NextStep {
    Fix,
    Merge,
    Wait,
}

/// Works out what each failing target awaits. `good` has the port's good builds on any target.
pub(super) fn settle(failure: &mut Failure, history: &PortHistory, good: &[(&Branch, Revision)]) {
    failure.quarterly_name = history
        .quarterly
        .as_ref()
        .map(|quarterly| quarterly.name.clone());
    // Quarterly goes by how latest stands, so latest is settled first.
    for is_quarterly in [false, true] {
        for index in 0..failure.by_target.len() {
            let there = &failure.by_target[index];
            if there.end.is_some() || there.is_quarterly() != is_quarterly {
                continue;
            }
            let is_newer = |other: &Revision| {
                there
                    .revision
                    .change_to(other, &there.branch, history)
                    .is_some()
            };
            let failing = failure
                .failing_on(&there.branch)
                .map(|other| &other.revision);
            let built = good
                .iter()
                .filter(|(branch, _)| **branch == there.branch)
                .map(|(_, revision)| revision);
            let is_outdated = failing.chain(built).any(is_newer);
            let awaits = awaited_on_branch(failure, there, history, good)
                .or_else(|| awaited_from_latest(failure, there, history));
            let there = &mut failure.by_target[index];
            there.is_outdated = is_outdated || matches!(awaits, Some(Awaited::Fix(_)));
            there.awaits = awaits;
        }
    }
}

fn awaited_on_branch(
    failure: &Failure,
    there: &TargetState,
    history: &PortHistory,
    good: &[(&Branch, Revision)],
) -> Option<Awaited> {
    let branch = &there.branch;
    if let Some(fix) = failure
        .fixes_on(branch)
        .find(|fix| fix.is_in(&there.revision) == Some(false))
    {
        return Some(Awaited::Fix(fix.change.clone()));
    }
    let failing = || failure.failing_on(branch).map(|other| &other.revision);
    let untried = history
        .changes_on(branch)
        .filter(|commit| failing().all(|revision| revision.is_before(commit)));
    // Without git, a good build on another target shows that there is a change.
    let by_logs = || {
        let mut built = good
            .iter()
            .rev()
            .filter(|(own, _)| *own == branch)
            .map(|(_, revision)| revision);
        let newest = built.find(|built| {
            failing().all(|failed| failed.change_to(built, branch, history).is_some())
        })?;
        there.revision.change_to(newest, branch, history)
    };
    let new_mark = || {
        let target = Target::parse(&there.target);
        let setter = history.setter_of(branch, |line| line.marks(there.os_major, &target))?;
        let is_untried = there.revision.is_before(setter);
        PortChange::of_commits(vec![setter.clone()]).filter(|_| is_untried)
    };
    PortChange::of_commits(without_reverted(untried))
        .or_else(by_logs)
        .or_else(new_mark)
        .map(Awaited::Try)
}

/// What a target of quarterly awaits because of a change on latest.
fn awaited_from_latest(
    failure: &Failure,
    there: &TargetState,
    history: &PortHistory,
) -> Option<Awaited> {
    if !there.is_quarterly() || failure.blames_builder() {
        return None;
    }
    let Some(fix) = failure.fix_on_latest(there) else {
        let awaited: Option<Vec<_>> = failure
            .failing_on(&Branch::Latest)
            .map(|other| other.awaits.clone())
            .collect();
        // A new quarterly branch can have a commit before any jail of latest has tried it.
        let has_failed_with = |commit: &Commit| {
            history
                .changes_on(&Branch::Quarterly)
                .any(|own| own.repeats(commit) && !there.revision.is_before(own))
        };
        return awaited?.pop().filter(|awaited| {
            matches!(awaited, Awaited::Try(change) if !change.commits.last().is_some_and(has_failed_with))
        });
    };
    let is_merged = |commit: &Commit| {
        history
            .on(&Branch::Quarterly)
            .any(|(own, _)| own.repeats(commit))
    };
    let mut change = with_earlier_tries(&fix.change, failure, history)?;
    change.commits.retain(|commit| !is_merged(commit));
    let has_tried_it = (fix.change.commits.iter().all(is_merged) && !fix.change.commits.is_empty())
        || there.port_change.as_ref().is_some_and(|own| {
            own.time > change.time && own.commits.iter().all(|commit| commit.position.is_none())
        })
        || (there.revision.is_like(&fix.built) && !there.revision.is_like(&fix.failed))
        || failure.by_target.iter().any(|other| {
            other.is_quarterly()
                && other
                    .end
                    .is_some_and(|end| end.how == Ending::Built && end.time > change.time)
        });
    (!has_tried_it).then_some(Awaited::Merge(change))
}

/// Puts the earlier commits for this failure before a fix on latest, which may not apply without
/// them. Returns `None` if the fix has been reverted since.
fn with_earlier_tries(
    fix: &PortChange,
    failure: &Failure,
    history: &PortHistory,
) -> Option<PortChange> {
    let positions = || fix.commits.iter().filter_map(|commit| commit.position);
    let (Some(first), Some(last)) = (positions().min(), positions().max()) else {
        return Some(fix.clone());
    };
    let on_latest = history.on(&Branch::Latest);
    let since_failure = on_latest.filter(|(commit, edit)| {
        let is_try = commit.time > failure.first_bad() || commit.position >= Some(first);
        is_try && (edit.is_change || !edit.marks.is_empty())
    });
    let mut commits = without_reverted(since_failure.map(|(commit, _)| commit));
    commits.retain(|commit| commit.position <= Some(last));
    let stands = commits
        .last()
        .is_some_and(|commit| commit.position == Some(last));
    stands.then(|| PortChange {
        commits,
        ..fix.clone()
    })
}

impl Failure {
    pub fn failing_on<'a>(&'a self, branch: &'a Branch) -> impl Iterator<Item = &'a TargetState> {
        self.failing().filter(move |there| there.branch == *branch)
    }

    /// The good builds with a change that have ended it on some target of a branch, the earliest
    /// first. Those with whose change another target has failed come last.
    pub fn fixes_on(&self, branch: &Branch) -> impl Iterator<Item = &FixingBuild> {
        let on_branch = || {
            self.by_target
                .iter()
                .filter(|there| there.branch == *branch)
        };
        let mut fixes = Vec::from_iter(on_branch().filter_map(|there| there.fix.as_ref()));
        fixes.sort_by_cached_key(|fix| {
            let is_refuted = on_branch().any(|there| fix.is_in(&there.revision) == Some(true));
            (is_refuted, fix.change.commits.is_empty(), fix.built.began)
        });
        fixes.into_iter()
    }

    /// The change of the port that fixed it on latest, for the flavor of a quarterly target. There
    /// is none if a jail of latest has failed with that change.
    fn fix_on_latest(&self, quarterly: &TargetState) -> Option<&FixingBuild> {
        let latest = || {
            self.by_target
                .iter()
                .chain(&self.fixed_before)
                .filter(|there| !there.is_quarterly())
        };
        let has_flavor = latest().any(|there| there.flavor == quarterly.flavor);
        let alike = || latest().filter(|there| !has_flavor || there.flavor == quarterly.flavor);
        let holds = |fix: &FixingBuild| {
            fix.change.upgrade.is_none()
                && !fix.follows_other_problem
                && alike().all(|other| {
                    fix.is_in(&other.revision)
                        .map_or(other.end.is_some(), |has_it| !has_it)
                })
        };
        let fixes = alike().filter_map(|there| there.fix.as_ref().filter(|fix| holds(fix)));
        fixes.min_by_key(|fix| (fix.change.commits.is_empty(), fix.built.began))
    }

    /// Returns whether it is fixed on a branch: it has built on every target there, or on one with
    /// a change that the others have yet to try.
    pub fn is_fixed_on(&self, branch: &Branch) -> bool {
        let mut targets = self
            .by_target
            .iter()
            .filter(|there| there.branch == *branch);
        targets
            .all(|there| there.end.is_some_and(|end| end.how == Ending::Built) || there.lacks_fix())
    }

    /// Returns `None` once it fails nowhere.
    pub fn next_step(&self) -> Option<NextStep> {
        let step = |there: &TargetState| match there.awaits {
            None => NextStep::Fix,
            Some(Awaited::Merge(_)) => NextStep::Merge,
            Some(Awaited::Fix(_) | Awaited::Try(_)) => NextStep::Wait,
        };
        self.failing().map(step).min()
    }

    /// What makes its next step `merge` or `wait`.
    pub fn awaited(&self) -> Option<&Awaited> {
        let all: Option<Vec<_>> = self.failing().map(|there| there.awaits.as_ref()).collect();
        all?.into_iter().min_by_key(|awaited| {
            (
                !matches!(awaited, Awaited::Merge(_)),
                !matches!(awaited, Awaited::Fix(_)),
            )
        })
    }

    /// The fix on latest that quarterly lacks, once a later build of quarterly has failed for want
    /// of it.
    pub fn unmerged_fix(&self) -> Option<&PortChange> {
        self.failing().find_map(|there| match &there.awaits {
            // An older tree could not have the fix, even if it was merged at once.
            Some(Awaited::Merge(change))
                if there.witness == Some(there.last) && there.revision.began > change.time =>
            {
                Some(change)
            }
            _ => None,
        })
    }

    /// The quarter whose new branch has brought it from latest to quarterly, if that is how it got
    /// there.
    pub fn inherited_by(&self) -> Option<Quarter> {
        let since = |is_quarterly| {
            let targets = self.by_target.iter().chain(&self.fixed_before);
            targets
                .filter(|there| there.is_quarterly() == is_quarterly)
                .map(|there| there.since)
                .min()
        };
        let (on_latest, on_quarterly) = since(false).zip(since(true))?;
        let quarter = Quarter::of(on_quarterly);
        let is_cut = self
            .quarterly_name
            .as_ref()
            .is_none_or(|name| *name >= quarter.to_string());
        (is_cut && on_latest < quarter.start() && on_quarterly < quarter.start() + FIRST_ROUND)
            .then_some(quarter)
    }

    /// The last time at which it began, spread, got a change or ended on some target.
    pub fn last_event(&self) -> Time {
        let of_target = |there: &TargetState| {
            let changes = there
                .port_change
                .iter()
                .chain(there.awaits.as_ref().map(Awaited::change));
            changes
                .map(|change| change.time)
                .chain(there.end.map(|end| end.time))
                .fold(there.since, Time::max)
        };
        self.by_target
            .iter()
            .map(of_target)
            .fold(self.since, Time::max)
    }
}
