//! What differs between a good and a bad build of a port, and which difference is to blame. Pure.
//!
//! [`changes`] compares the ingredients of two builds. [`suspects`] weighs each change against the
//! error, and against what other ports have been through.

mod clues;
mod company;
mod difference;
mod history;
mod mentions;
mod names;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

pub use company::{Company, Tally};
pub use difference::changes;
pub use history::git_logs;

use crate::diagnose::{Diagnosis, Ingredients};
use clues::Scene;

/// People look at no more than this many.
const SUSPECTS: usize = 3;
/// How much of a commit's hash a sentence shows.
const SHORT_HASH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum What {
    Port,
    Jail,
    Option,
    Dependency,
}

/// One difference between two builds. `from` is `None` for what came, and `to` for what went.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub what: What,
    /// A package's name without version and flavor, an option's, `port` or `jail`.
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub size: Size,
    /// It is not about a dependency that only other dependencies bring in.
    pub direct: bool,
}

/// How far a version has moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Only the packaging has changed.
    Revision,
    Patch,
    Minor,
    /// The first number has changed, or the thing came or went.
    Major,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub change: Change,
    /// The strongest clue against it, in a few words.
    pub reason: String,
    weight: u32,
}

/// A bad build, set against a good one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    pub changes: Vec<Change>,
    pub suspects: Vec<Suspect>,
    /// Commands that list the commits behind the port's change and the first suspect.
    pub git_logs: Vec<String>,
}

impl Comparison {
    pub fn new(
        port: Option<&str>,
        good: &Ingredients,
        bad: &Ingredients,
        diagnosis: &Diagnosis,
        company: Company,
    ) -> Comparison {
        let changes = changes(good, bad);
        let suspects = suspects(&changes, diagnosis, company);
        let git_logs = git_logs(port, good, bad, suspects.first());
        Comparison {
            changes,
            suspects,
            git_logs,
        }
    }
}

/// The changes that some clue points at, the likeliest first. There may be none.
pub fn suspects(changes: &[Change], diagnosis: &Diagnosis, company: Company) -> Vec<Suspect> {
    let scene = Scene::new(changes, diagnosis, company);
    likeliest(
        changes
            .iter()
            .filter_map(|change| scene.accuse(change))
            .collect(),
    )
}

/// The suspects of several failures with one error. Each is weighed by all of them together, and
/// has the versions and the reason that it has in the first.
pub fn suspects_of_group<'a>(suspects: impl IntoIterator<Item = &'a Suspect>) -> Vec<Suspect> {
    let mut summed: Vec<Suspect> = Vec::new();
    for suspect in suspects {
        match summed
            .iter_mut()
            .find(|known| known.change.name == suspect.change.name)
        {
            Some(known) => known.weight = known.weight.saturating_add(suspect.weight),
            None => summed.push(suspect.clone()),
        }
    }
    likeliest(summed)
}

fn likeliest(mut all: Vec<Suspect>) -> Vec<Suspect> {
    all.sort_by_key(|suspect| Reverse(suspect.weight));
    let mut best: Vec<Suspect> = Vec::new();
    for suspect in all {
        // A library and its Python binding have one name.
        if best.len() < SUSPECTS
            && best
                .iter()
                .all(|known| known.change.name != suspect.change.name)
        {
            best.push(suspect);
        }
    }
    best
}

/// Writes `the port (2.0.4 -> 2.1.0)`, or `libfoo (1.2, gone)`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.what {
            What::Port | What::Jail => write!(f, "the {}", self.name)?,
            What::Option => write!(f, "option {}", self.name)?,
            What::Dependency => f.write_str(&self.name)?,
        }
        match (
            self.from.as_deref().map(short),
            self.to.as_deref().map(short),
        ) {
            (Some(from), Some(to)) => write!(f, " ({from} -> {to})"),
            (Some(from), None) => write!(f, " (was {from}, now gone)"),
            (None, Some(to)) => write!(f, " (new, {to})"),
            (None, None) => Ok(()),
        }
    }
}

/// Shortens a commit's hash, and leaves a version as it is.
fn short(text: &str) -> &str {
    text.get(..SHORT_HASH)
        .filter(|_| text.len() >= 40 && history::is_commit(text))
        .unwrap_or(text)
}
