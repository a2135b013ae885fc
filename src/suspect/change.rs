//! A difference between two builds, and a difference that is to blame.

use std::fmt;

use serde::Serialize;

use super::mentions::Names;
use crate::poudriere::names::{is_c_compiler, upstream_version, version_order};

/// How much of a commit's hash a sentence shows.
pub(super) const SHORT_HASH: usize = 12;

/// Shortens a commit's hash, and leaves a version as it is.
pub(super) fn short(text: &str) -> &str {
    text.get(..SHORT_HASH)
        .filter(|_| text.len() >= 40 && is_commit(text))
        .unwrap_or(text)
}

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
    /// It came or went with the upgrade of the package that brings it in, which then has its names.
    pub is_part_of_parent: bool,
    /// What an error may call it.
    pub(super) names: Names,
}

/// Writes `the port (2.0.4 -> 2.1.0)`, or `libfoo (1.2, gone)`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.what {
            What::Port => f.write_str("the port")?,
            What::Jail if self.is_of_current() => f.write_str("CURRENT's base system")?,
            What::Jail => f.write_str("the base system")?,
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
    /// Why it is blamed, in words that can be checked against the log.
    pub reason: String,
    pub(super) strength: Strength,
}

impl Suspect {
    /// Returns whether it is a package that does not act as the C compiler. LLVM is a library too,
    /// and then the error names it.
    pub fn is_library(&self) -> bool {
        self.change.what == What::Dependency
            && (!is_c_compiler(&self.change.name) || self.strength == Strength::Message)
    }
}

impl Change {
    /// If it is a new version of a package or of the jail, returns what that is known by in every
    /// port that has it: the name, and the new version without its revision.
    pub fn upgrade(&self) -> Option<(&str, &str)> {
        let (from, to) = self.from.as_deref().zip(self.to.as_deref())?;
        // Set against another branch, a package may be the older one.
        if !matches!(self.what, What::Dependency | What::Jail)
            || version_order(to) < version_order(from)
        {
            return None;
        }
        // The jails of CURRENT are updated on different days, and so to different numbers.
        let major = to
            .get(..to.len().saturating_sub(5))
            .filter(|_| self.is_of_current());
        Some((&self.name, major.unwrap_or(upstream_version(to))))
    }

    /// Returns whether it is a step of the jail's OSVERSION within a version that has had no
    /// release. A stable branch begins at 500 in the last five digits.
    fn is_of_current(&self) -> bool {
        let number = |version: &Option<String>| version.as_ref()?.parse::<u32>().ok();
        let steps = number(&self.from)
            .zip(number(&self.to))
            .filter(|_| self.what == What::Jail);
        steps.is_some_and(|(from, to)| from / 100_000 == to / 100_000 && to % 100_000 < 500)
    }

    /// Writes `libxml2 2.11.9 -> 2.14.5`.
    pub fn plainly(&self) -> String {
        self.to_string().replace(['(', ')'], "")
    }
}

pub fn is_commit(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The kinds of reason, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Another port has the same error and the same change, and a reason of its own.
    Shared,
    /// The name of the port's own file that has the error.
    OwnFileName,
    CommandFlag,
    Warning,
    /// The port was updated, and the error is not known to lie elsewhere.
    PortUpdated,
    /// The line with the error uses the package, as it may use others.
    SourceLine,
    /// The port was updated, and the error is in its own code.
    InUpdatedPort,
    LaterError,
    /// A new compiler is known to bring the error, but a library could too.
    LikelyCompiler,
    IncludeOrCheck,
    Note,
    Message,
    /// The error is in a file of what has changed.
    Place,
    KnownBreakage,
}
