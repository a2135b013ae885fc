//! What a port's reports do not say of its failures: that a jail has retired, when a jail's build
//! began, and that a commit has removed the port or given it away.

use std::collections::{BTreeMap, HashMap};

use super::retirement::Retirement;
use super::{End, Ending, Failure, StoredReport, TargetKey, TargetState};
use crate::base::time::Time;

#[derive(Debug, Default)]
pub struct Circumstances {
    /// The retired jails of the port's farm, by their names.
    pub retired: HashMap<String, Retirement>,
    /// When each run of a jail's build began, for the builds in which the port was reported. The
    /// key is the jail's name and the build's. A build that was restarted has several runs.
    pub run_starts: HashMap<(String, String), Vec<Time>>,
    pub tree: TreeFacts,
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
            on_target.run_started = self.run_start(on_target);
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

    fn run_start(&self, on_target: &TargetState) -> Option<Time> {
        let build = (on_target.target.clone(), on_target.build.clone()?);
        let starts = self.run_starts.get(&build)?.iter().copied();
        starts.filter(|start| *start <= on_target.time).max()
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
