//! What git says of one port: its commits on latest and on quarterly, in their order.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::base::address::Address;
use crate::base::time::Time;
use crate::intake::Branch;
use crate::poudriere::mark_line::MarkLine;

/// The place of a commit in the ports tree's history. A commit comes after its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position(pub i64);

impl Position {
    /// The quarterly branch's own commits have the positions from this one on.
    pub const QUARTERLY: Position = Position(1 << 40);
}

/// A commit to the ports tree. Of one that only a log has named, nothing but the hash is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub hash: String,
    pub position: Option<Position>,
    pub time: Time,
    pub subject: String,
    pub author: String,
    pub address: String,
    /// The commit that its message says it was cherry-picked from.
    pub picked_from: Option<String>,
    /// The commit that its message says it reverts.
    pub reverts: Option<String>,
}

impl Commit {
    pub fn named(hash: &str) -> Commit {
        Commit {
            hash: hash.to_owned(),
            ..Commit::default()
        }
    }

    pub fn is_by(&self, address: &Address) -> bool {
        self.address.eq_ignore_ascii_case(address.key())
    }

    /// Returns whether this is the other commit, or its cherry-pick. One that was made without `-x`
    /// keeps its author and subject.
    pub fn repeats(&self, other: &Commit) -> bool {
        let is_alike = self.picked_from.is_none()
            && !self.subject.is_empty()
            && (&self.subject, &self.address) == (&other.subject, &other.address);
        let mut hashes = self.picked_from.iter().chain([&self.hash]);
        hashes.any(|hash| is_same_hash(hash, &other.hash)) || (is_alike && self.time >= other.time)
    }
}

/// git abbreviates a hash to more digits as the tree grows.
pub fn is_same_hash(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// Leaves out of a run of commits each one that a later one reverts, and that revert.
pub fn without_reverted<'a>(commits: impl DoubleEndedIterator<Item = &'a Commit>) -> Vec<Commit> {
    let mut standing: Vec<Commit> = Vec::new();
    // The newest go first, so that a revert which is itself reverted undoes nothing.
    for commit in commits.rev() {
        let undoes_it = |later: &Commit| {
            (later.reverts.as_ref()).is_some_and(|hash| is_same_hash(hash, &commit.hash))
        };
        match standing.iter().position(undoes_it) {
            Some(revert) => drop(standing.remove(revert)),
            None => standing.push(commit.clone()),
        }
    }
    standing.reverse();
    standing
}

/// What a commit did to one port.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    /// It is more than a bump of PORTREVISION, a reworded description or a new mark.
    pub is_change: bool,
    pub marks: Vec<MarkLine>,
}

/// The newest quarterly branch that the repository has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuarterlyBranch {
    /// Such as `2027Q1`.
    pub name: String,
    /// The last commit that it shares with latest.
    pub cut: Position,
}

#[derive(Debug, Default)]
pub struct PortHistory {
    /// The commits to the port and to its master ports, oldest first.
    pub commits: Vec<(Commit, Edit)>,
    /// The positions of the commits that the port's builds name, as they spell them.
    pub positions: HashMap<String, Position>,
    pub quarterly: Option<QuarterlyBranch>,
    pub has_master: bool,
}

impl PortHistory {
    /// The port's commits on a branch, oldest first.
    pub fn on(&self, branch: &Branch) -> impl DoubleEndedIterator<Item = &(Commit, Edit)> {
        let branch = branch.clone();
        self.commits.iter().filter(move |(commit, _)| {
            match (&branch, &self.quarterly, commit.position) {
                (Branch::Latest, _, Some(position)) => position < Position::QUARTERLY,
                (Branch::Quarterly, Some(quarterly), Some(position)) => {
                    position <= quarterly.cut || position >= Position::QUARTERLY
                }
                _ => false,
            }
        })
    }

    /// Those of them that are changes.
    pub fn changes_on(&self, branch: &Branch) -> impl DoubleEndedIterator<Item = &Commit> {
        self.on(branch)
            .filter(|(_, edit)| edit.is_change)
            .map(|(commit, _)| commit)
    }

    /// The last commit on a branch that has added a line of this kind.
    pub fn setter_of(&self, branch: &Branch, is_it: impl Fn(&MarkLine) -> bool) -> Option<&Commit> {
        self.on(branch)
            .rfind(|(_, edit)| edit.marks.iter().any(&is_it))
            .map(|(commit, _)| commit)
    }
}

#[test]
fn a_revert_cancels_its_commit_unless_it_is_reverted_itself() {
    let commit = |(hash, reverts): (&str, &str)| Commit {
        reverts: Some(reverts.to_owned()).filter(|hash| !hash.is_empty()),
        ..Commit::named(hash)
    };
    let all = [("a", "z"), ("b", ""), ("c", ""), ("d", "b"), ("e", "d")].map(commit);
    let hashes = |commits: &[Commit]| {
        String::from_iter(
            without_reverted(commits.iter())
                .into_iter()
                .map(|commit| commit.hash),
        )
    };
    assert_eq!(hashes(&all[..4]), "ac");
    assert_eq!(hashes(&all), "abc");
}
