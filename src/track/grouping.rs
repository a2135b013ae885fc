//! Which failures are shown together: those of a family, or else those of a cause.

use super::{CauseId, Failure, Id};
use std::collections::{BTreeMap, BTreeSet};

/// What the members of a group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bond<Key> {
    Family(Key),
    Cause(Key),
    /// The group is one failure.
    Alone,
}

impl Bond<CauseId> {
    /// The id of a group that has this bond and this first member.
    pub fn id(self, first: &Failure) -> Id {
        match self {
            Bond::Family(id) | Bond::Cause(id) => id.0,
            Bond::Alone => first.id.0,
        }
    }
}

/// What grouping needs to know of a failure.
pub struct Membership<'a, Key> {
    pub port: &'a str,
    pub family: Option<Key>,
    pub cause: Option<Key>,
}

/// Puts each member into one group, keeping their order within it. A family or cause needs two
/// ports. A family whose members all have one cause is shown as that cause, which says more.
pub fn group<'a, Member, Key: Ord + Copy>(
    members: impl IntoIterator<Item = Member>,
    membership: impl Fn(&Member) -> Membership<'a, Key>,
) -> Vec<(Bond<Key>, Vec<Member>)> {
    let mut by_key: BTreeMap<Option<Key>, Vec<Member>> = BTreeMap::new();
    for member in members {
        let Membership { family, cause, .. } = membership(&member);
        by_key.entry(family.or(cause)).or_default().push(member);
    }
    let mut groups = Vec::new();
    for (key, members) in by_key {
        let ports: BTreeSet<_> = members
            .iter()
            .map(|member| membership(member).port)
            .collect();
        let causes: BTreeSet<_> = members
            .iter()
            .map(|member| membership(member).cause)
            .collect();
        match (key.filter(|_| ports.len() > 1), &Vec::from_iter(causes)[..]) {
            (None, _) => groups.extend(
                members
                    .into_iter()
                    .map(|member| (Bond::Alone, vec![member])),
            ),
            (Some(_), [Some(cause)]) => groups.push((Bond::Cause(*cause), members)),
            (Some(family), _) => groups.push((Bond::Family(family), members)),
        }
    }
    groups
}
