//! What a port's reports do not say of its failures: that a jail has retired, when a jail's build
//! began, and that a commit has removed the port or given it away.

use std::collections::{BTreeMap, HashMap};

use super::commits::{Commit, PortHistory};
use super::retirement::Retirement;
use super::revision::{FixingBuild, PortChange, Revision};
use super::{End, Ending, Failure, StoredReport, TargetKey, TargetState};
use crate::base::time::Time;
use crate::intake::Outcome;
use crate::intake::habits::Framework;

#[derive(Debug, Default)]
pub struct Circumstances {
    /// The retired jails of the port's farm, by their names.
    pub retired: HashMap<String, Retirement>,
    /// When each run of a jail's build began, for the builds in which the port was reported. The
    /// key is the jail's name and the build's. A build that was restarted has several runs.
    pub run_starts: HashMap<(String, String), Vec<Time>>,
    pub tree: TreeFacts,
    pub history: PortHistory,
}

/// What the ports tree says of a port. A report from after such a time outweighs it, since another
/// branch may still have the port as it was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeFacts {
    pub removed: Option<Time>,
    pub removed_flavors: BTreeMap<String, Time>,
    pub former_name: Option<String>,
    pub handover: Option<Handover>,
}

/// The port has had this maintainer since this time at the latest.
#[derive(Clone, Debug, PartialEq)]
pub struct Handover {
    pub to: String,
    pub since: Time,
}

impl Circumstances {
    /// Changes a failure that all the port's reports have been played into. `last_on` gives the
    /// port's last report on a target and flavor.
    pub(super) fn apply<'a>(
        &self,
        failure: &mut Failure,
        last_on: impl Fn(TargetKey) -> Option<&'a StoredReport>,
    ) {
        self.settle_retired_jails(failure, last_on);
        failure.former_name.clone_from(&self.tree.former_name);
        for on_target in failure
            .by_target
            .iter_mut()
            .filter(|on_target| on_target.end.is_none())
        {
            let flavor = on_target.flavor.as_ref();
            let of_flavor = flavor.and_then(|flavor| self.tree.removed_flavors.get(flavor));
            if let Some(removed) = self
                .tree
                .removed
                .max(of_flavor.copied())
                .filter(|removed| on_target.seen < *removed)
            {
                on_target.end = Some(End {
                    how: Ending::Removed,
                    report: on_target.last,
                    time: removed,
                });
            }
            if let Some(handover) = self
                .tree
                .handover
                .as_ref()
                .filter(|handover| on_target.seen < handover.since)
            {
                let former =
                    std::mem::replace(&mut on_target.maintainers, vec![handover.to.clone()]);
                failure.former_maintainers.extend(former);
            }
        }
        failure.former_maintainers.sort();
        failure.former_maintainers.dedup();
    }

    /// What a report's build built.
    pub(super) fn revision_of(&self, stored: &StoredReport) -> Revision {
        let report = &stored.report;
        let starts = report
            .build
            .clone()
            .and_then(|build| self.run_starts.get(&(report.target.clone(), build)));
        let began = starts
            .into_iter()
            .flatten()
            .copied()
            .filter(|start| *start <= report.time())
            .max();
        // The last commit to a slave port does not say which of its master's the build had.
        let own = report
            .port_commit
            .as_deref()
            .filter(|_| !self.history.has_master);
        let mut hashes = report.tree_commit().into_iter().chain(own);
        Revision {
            version: report.version.clone(),
            commit: report.port_commit.clone(),
            position: hashes.find_map(|hash| self.history.positions.get(hash).copied()),
            began: began.unwrap_or(report.time()),
            time: report.time(),
            is_of_port: report.sender.framework == Framework::Ports,
        }
    }

    /// Returns the good build `stored` as a fix of a target's failure, if it has a change.
    pub(super) fn fixing_build(
        &self,
        there: &TargetState,
        stored: &StoredReport,
    ) -> Option<FixingBuild> {
        let (failed, built) = (there.revision.clone(), self.revision_of(stored));
        let of_commits = |commits| {
            Some(PortChange {
                time: built.began,
                ..PortChange::of_commits(commits)?
            })
        };
        // Where git cannot place both builds, the logs decide. Where they are silent, the dates do.
        let by_logs_or_dates = || match (
            failed.position.and(built.position),
            failed.commit.as_ref().and(built.commit.as_ref()),
        ) {
            (Some(_), _) => None,
            (None, None) if stored.fix_commits.is_empty() => {
                of_commits(failed.commits_up_to(&built, &there.branch, &self.history))
            }
            (None, _) => of_commits(
                stored
                    .fix_commits
                    .iter()
                    .map(|hash| Commit::named(hash))
                    .collect(),
            ),
        };
        let by_upgrade = || {
            Some(PortChange {
                upgrade: Some(stored.fix_upgrade.clone()?),
                time: built.began,
                ..PortChange::default()
            })
        };
        let change = failed
            .change_to(&built, &there.branch, &self.history)
            .or_else(by_logs_or_dates)
            .or_else(by_upgrade)?;
        Some(FixingBuild {
            change,
            failed,
            built,
            follows_other_problem: false,
        })
    }

    /// Decides what becomes of the failure on each jail that no longer builds.
    ///
    /// If the jail that succeeded it has a report of the port, that report decides. Otherwise the
    /// old jail is dropped from the failure. It stays only if it is the only target, if the
    /// successor has not been read yet, or if the successor skips the port.
    fn settle_retired_jails<'a>(
        &self,
        failure: &mut Failure,
        last_on: impl Fn(TargetKey) -> Option<&'a StoredReport>,
    ) {
        let id = failure.id;
        let has_live_target = failure
            .by_target
            .iter()
            .any(|on_target| !self.retired.contains_key(&on_target.target));
        let stays = |on_target: &mut TargetState| {
            let Some(Retirement {
                successor,
                awaits_successor,
            }) = self
                .retired
                .get(&on_target.target)
                .filter(|_| on_target.end.is_none())
            else {
                return true;
            };
            on_target.successor.clone_from(successor);
            let last = successor.as_ref().and_then(|successor| {
                last_on(TargetKey {
                    target: successor,
                    ..on_target.key()
                })
            });
            match last {
                Some(last) if last.failure == Some(id) => false,
                Some(last) => {
                    on_target.end_by(last);
                    on_target.fix = self
                        .fixing_build(on_target, last)
                        .filter(|_| last.report.outcome == Outcome::Built);
                    true
                }
                None => {
                    !has_live_target
                        || *awaits_successor
                        || (successor.is_some() && on_target.blocked.is_some())
                }
            }
        };
        failure.by_target.retain_mut(stays);
    }
}
