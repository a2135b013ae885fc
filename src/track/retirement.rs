//! Decides which jails no longer build, and which have taken their places.

use std::time::Duration;

use crate::time::{Time, days};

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
    /// When its builder last answered. Time in which the builder cannot be seen proves nothing.
    pub answered: Time,
}

/// A jail's name, taken apart: `144amd64-default` is 14.4 and `amd64-default`.
struct Release<'a> {
    major: u32,
    minor: u32,
    rest: &'a str,
}

impl Release<'_> {
    fn of(target: &str) -> Option<Release<'_>> {
        let digits = target.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = target.split_at(digits);
        let number: u32 = number.parse().ok().filter(|_| digits == 3)?;
        Some(Release {
            major: number / 10,
            minor: number % 10,
            rest,
        })
    }
}

/// Says whether `newer` has the major version, architecture and tree of `older`, and a higher
/// minor.
pub fn may_succeed(newer: &str, older: &str) -> bool {
    Release::of(newer)
        .zip(Release::of(older))
        .is_some_and(|(newer, older)| {
            newer.major == older.major && newer.rest == older.rest && newer.minor > older.minor
        })
}

/// Gives `None` while the jail is live. `farm` has all the jails of its farm.
pub fn retirement(jail: &Activity, farm: &[Activity]) -> Option<Retirement> {
    let idle = jail.answered.since(jail.last_active);
    let successors = farm.iter().filter(|other| {
        may_succeed(other.target, jail.target) && other.last_active > jail.last_active
    });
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
    use super::*;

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
