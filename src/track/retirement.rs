//! Decides which jails no longer build, and which have taken their places.

use std::time::Duration;

use crate::base::time::{Time, days};
use crate::poudriere::target::may_succeed;

/// A jail that has a successor has stopped after this long without a build. The cluster starts one
/// of each release every few days.
const STOPPED_AFTER: Duration = days(10);
/// Without a successor it takes far longer to be sure, as when a release reaches its end of life.
const ABANDONED_AFTER: Duration = days(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retirement {
    pub successor: Option<String>,
    /// The successor's builds have not been read since, so it may yet have something to say.
    pub awaits_successor: bool,
}

/// What is known of one jail's builds.
pub struct Activity<'a> {
    pub target: &'a str,
    pub last_active: Time,
    /// When it last built by the builders' own data, which no mail can forge.
    pub last_listed: Time,
    /// When its builder, or a list of all jails, last answered. Time in which neither can be seen
    /// proves nothing by itself.
    pub answered: Time,
}

/// Returns `None` while the jail is live. `farm` has all the jails of its farm.
pub fn retirement(jail: &Activity, farm: &[Activity]) -> Option<Retirement> {
    let successors = farm.iter().filter(|other| {
        may_succeed(other.target, jail.target) && other.last_active > jail.last_active
    });
    // A successor that goes on building shows the time passing, also if this jail's builder has
    // left.
    let seen_until = successors
        .clone()
        .map(|other| other.last_listed)
        .fold(jail.answered, Time::max);
    let idle = seen_until.since(jail.last_active);
    let successor = successors.map(|other| other.target.to_owned()).max();
    let patience = if successor.is_some() {
        STOPPED_AFTER
    } else {
        ABANDONED_AFTER
    };
    (idle >= patience).then_some(Retirement {
        awaits_successor: successor.is_some(),
        successor,
    })
}

#[cfg(test)]
mod tests {
    use crate::poudriere::target::may_succeed;

    #[test]
    fn only_a_higher_minor_of_the_same_kind_succeeds() {
        assert!(may_succeed("144amd64-default", "143amd64-default"));
        for other in [
            "142amd64-default",
            "150amd64-default",
            "144i386-default",
            "144amd64-quarterly",
            "main-amd64-default",
        ] {
            assert!(!may_succeed(other, "143amd64-default"), "{other}");
        }
    }
}
