//! What a build built, and how the port differs between two builds.
//!
//! With git, revisions are ordered by their commits. Without it, only the port's version and last
//! commit in the logs, and the times of the builds, say anything.

use serde::{Deserialize, Serialize};

use super::commits::{Commit, PortHistory, Position, is_same_hash, without_reverted};
use crate::base::time::Time;
use crate::intake::Branch;
use crate::poudriere::names::differ_only_in_revision;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    pub version: Option<String>,
    /// The port's last commit, as its log names it.
    pub commit: Option<String>,
    /// The place of the build's tree in git's history, or else that of the port's last commit.
    pub position: Option<Position>,
    /// When the jail began its build of all ports, which has the tree of that time. Where that is
    /// not known, it is `time`.
    pub began: Time,
    /// When the port's own build began, which may be days later.
    pub time: Time,
    /// Its version may end in a PORTREVISION.
    pub is_of_port: bool,
}

/// A change of a port from one build to a later one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PortChange {
    /// The port's versions before and after.
    pub from: Option<String>,
    pub to: Option<String>,
    /// The commits that made it, oldest first, as far as they are known.
    pub commits: Vec<Commit>,
    /// If the port is as it was, the suspect's name and new version.
    pub upgrade: Option<String>,
    /// When the first build with it began, or else when it was committed.
    pub time: Time,
}

impl PortChange {
    pub fn of_commits(commits: Vec<Commit>) -> Option<PortChange> {
        Some(PortChange {
            time: commits.last()?.time,
            commits,
            ..PortChange::default()
        })
    }

    /// The new version, if it has one that is more than a new PORTREVISION.
    pub fn update(&self) -> Option<&String> {
        let (from, to) = self.from.as_ref().zip(self.to.as_ref())?;
        (from != to && !differ_only_in_revision(from, to)).then_some(to)
    }

    /// What the change is known by: its version if that is new, and else its last commit.
    pub fn name(&self) -> Option<&String> {
        let commit = self.commits.last().map(|commit| &commit.hash);
        self.update().or(commit).or(self.to.as_ref())
    }
}

impl Revision {
    /// Returns whether the versions differ in more than a PORTREVISION, if both are known.
    fn is_other_version(&self, other: &Revision) -> Option<bool> {
        let (own, theirs) = self.version.as_ref().zip(other.version.as_ref())?;
        Some(own != theirs && !(self.is_of_port && differ_only_in_revision(own, theirs)))
    }

    fn is_other_commit(&self, other: &Revision) -> Option<bool> {
        let (own, theirs) = self.commit.as_ref().zip(other.commit.as_ref())?;
        Some(!is_same_hash(own, theirs))
    }

    /// Returns whether the port is changed in `other`, if that is known. A bump of PORTREVISION
    /// alone is no change: it follows the upgrade of some other port.
    pub fn differs(&self, other: &Revision) -> Option<bool> {
        let versions = self.is_other_version(other);
        if self.version != other.version && versions.is_some() {
            versions
        } else {
            self.is_other_commit(other)
        }
    }

    /// Returns whether `other` has the same port, as far as the logs show that.
    pub fn is_like(&self, other: &Revision) -> bool {
        self.is_other_commit(other) == Some(false)
            || (self.is_other_version(other) == Some(false) && self.differs(other) != Some(true))
    }

    pub fn is_before(&self, commit: &Commit) -> bool {
        self.position
            .map_or(commit.time > self.time, |own| commit.position > Some(own))
    }

    fn surely_has(&self, commit: &Commit) -> bool {
        self.position
            .map_or(commit.time < self.began, |own| commit.position <= Some(own))
    }

    /// The changes on a branch that this revision lacks and a `later` one has.
    pub fn commits_up_to(
        &self,
        later: &Revision,
        branch: &Branch,
        history: &PortHistory,
    ) -> Vec<Commit> {
        let changes = history.changes_on(branch);
        without_reverted(
            changes.filter(|commit| self.is_before(commit) && later.surely_has(commit)),
        )
    }

    /// Returns how the port has changed in a `later` build, if it is known to have.
    pub fn change_to(
        &self,
        later: &Revision,
        branch: &Branch,
        history: &PortHistory,
    ) -> Option<PortChange> {
        let mut commits = self.commits_up_to(later, branch, history);
        let has_changed = match self.position.zip(later.position) {
            Some((own, theirs)) => {
                own < theirs && (!commits.is_empty() || self.is_other_version(later) == Some(true))
            }
            None => self.began < later.began && self.differs(later) == Some(true),
        };
        if commits.is_empty()
            && self.position.and(later.position).is_none()
            && self.is_other_commit(later) != Some(false)
        {
            commits.extend(later.commit.as_deref().map(Commit::named));
        }
        has_changed.then(|| PortChange {
            from: self.version.clone(),
            to: later.version.clone(),
            commits,
            upgrade: None,
            time: later.began,
        })
    }
}

/// A good build that has a change, on a target where the port failed without it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FixingBuild {
    pub change: PortChange,
    pub failed: Revision,
    pub built: Revision,
    /// In between, the port had another error or a mark there. The change may then be about that.
    pub follows_other_problem: bool,
}

impl FixingBuild {
    /// Returns whether another build of the branch has this fix, or `None` if nothing orders the
    /// two.
    pub fn is_in(&self, other: &Revision) -> Option<bool> {
        let began_earlier = other.began < self.built.began;
        if self.change.upgrade.is_some() {
            return Some(!began_earlier);
        }
        let last = self
            .change
            .commits
            .last()
            .and_then(|commit| commit.position);
        if let Some((fix, position)) = last.zip(other.position) {
            return Some(position >= fix);
        }
        let has_failed_commit = other.is_other_commit(&self.failed) == Some(false);
        match (
            other.is_other_commit(&self.built),
            other.is_other_version(&self.built),
        ) {
            (Some(false), _) if self.failed.is_other_commit(&self.built) != Some(false) => {
                Some(true)
            }
            (Some(true), _) if has_failed_commit || began_earlier => Some(false),
            (None | Some(false), Some(false)) if self.change.update().is_some() => Some(true),
            (_, Some(true)) if began_earlier => Some(false),
            _ => (other.time < self.built.began).then_some(false),
        }
    }
}
