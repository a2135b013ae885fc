//! What changes a port's failures without any report of the port: a jail that retires, and a
//! commit that removes the port or gives it away.

use std::collections::HashMap;

use super::retirement::Retirement;
use super::{End, Ending, Failure, Spot, SpotKey, StoredReport};
use crate::time::Time;

#[derive(Debug, Default)]
pub struct Circumstances {
    /// The retired jails of the port's farm, by their names.
    pub retired: HashMap<String, Retirement>,
    pub tree: TreeFacts,
}

/// What the ports tree says of a port. A report from after such a time outweighs it, since another
/// branch may still have the port as it was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeFacts {
    pub removed: Option<Time>,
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
        last_on: impl Fn(SpotKey) -> Option<&'a StoredReport>,
    ) {
        self.settle_retired_jails(failure, last_on);
        failure.former_name.clone_from(&self.tree.former_name);
        for spot in failure.spots.iter_mut().filter(|spot| spot.end.is_none()) {
            if let Some(removed) = self.tree.removed.filter(|removed| spot.seen < *removed) {
                spot.end = Some(End {
                    how: Ending::Removed,
                    report: spot.last,
                    time: removed,
                });
            }
            if let Some(handover) = self
                .tree
                .handover
                .as_ref()
                .filter(|handover| spot.seen < handover.since)
            {
                let former = std::mem::replace(&mut spot.maintainers, vec![handover.to.clone()]);
                failure.former_maintainers.extend(former);
            }
        }
        failure.former_maintainers.sort();
        failure.former_maintainers.dedup();
    }

    /// Lets a successor's last report speak for a retired jail. Without such a report the jail is
    /// dropped from the failure, unless nothing else is known of the port or the successor skips
    /// it.
    fn settle_retired_jails<'a>(
        &self,
        failure: &mut Failure,
        last_on: impl Fn(SpotKey) -> Option<&'a StoredReport>,
    ) {
        let id = failure.id;
        let has_live_target = failure
            .spots
            .iter()
            .any(|spot| !self.retired.contains_key(&spot.target));
        let stays = |spot: &mut Spot| {
            let Some(Retirement {
                successor,
                awaits_successor,
            }) = self
                .retired
                .get(&spot.target)
                .filter(|_| spot.end.is_none())
            else {
                return true;
            };
            spot.successor.clone_from(successor);
            let last = successor
                .as_ref()
                .and_then(|successor| last_on((successor, spot.flavor.as_deref())));
            match last {
                Some(last) if last.failure == Some(id) => false,
                Some(last) => {
                    spot.end_by(last);
                    true
                }
                None => {
                    !has_live_target
                        || *awaits_successor
                        || (successor.is_some() && spot.blocked.is_some())
                }
            }
        };
        failure.spots.retain_mut(stays);
    }
}
