//! A report with its diagnosis, before and after it is stored.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::FailureId;
use crate::base::time::Time;
use crate::diagnose::{Diagnosis, Fingerprint};
use crate::intake::{Branch, Origin, Report, ReportId};

/// A report with the diagnosis of its log, or of as much of that as its mail quotes.
#[derive(Clone, Debug)]
pub struct DiagnosedReport {
    pub report: Report,
    pub diagnosis: Diagnosis,
    pub basis: Basis,
    /// The fingerprints of errors that the mail's cut text showed, and the whole log's diagnosis
    /// lacks. They are usually later effects of the real error. Another cut mail that shows them is
    /// the same failure.
    pub echoes: Vec<Fingerprint>,
    pub origin: Origin,
}

impl DiagnosedReport {
    pub fn target_key(&self) -> TargetKey<'_> {
        TargetKey::of(&self.report)
    }
}

/// A diagnosed report that has a row in the state.
#[derive(Clone, Debug)]
pub struct StoredReport {
    pub id: ReportId,
    /// A success belongs to no failure, and nor does a report that has not been tracked yet.
    pub failure: Option<FailureId>,
    /// How many ports this build is known to have kept from building.
    pub skipped: u32,
    /// Set if a later build skipped the port on this target, and none has tried it since.
    pub blocked: Option<Blocked>,
    /// For a good build that ended a failure, the commits to the port that its log shows to be new.
    pub fix_commits: Vec<String>,
    /// For such a build, the suspect's name and version if that is new.
    pub fix_upgrade: Option<String>,
    /// The builder's data lists this failed build.
    pub is_listed: bool,
    pub diagnosed: DiagnosedReport,
}

/// A build skipped a port, because a package that it depends on had failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocked {
    /// That package.
    pub by: String,
    /// The start of the latest such build.
    pub at: Time,
}

impl Deref for StoredReport {
    type Target = DiagnosedReport;

    fn deref(&self) -> &DiagnosedReport {
        &self.diagnosed
    }
}

impl DerefMut for StoredReport {
    fn deref_mut(&mut self) -> &mut DiagnosedReport {
        &mut self.diagnosed
    }
}

/// What a diagnosis was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    Log,
    /// The end of a log past the size limit.
    LogEnd,
    /// The start of a log that is still being written or copied.
    LogStart,
    /// The log has not been read, for a reason in words that complete "The log ...". The diagnosis
    /// is of the text that a mail quotes, if there is any.
    NoLog(String),
}

impl Default for Basis {
    fn default() -> Basis {
        Basis::NoLog("was not linked".into())
    }
}

impl Basis {
    /// Returns whether the log has been read as far as it ever can be.
    pub fn is_log(&self) -> bool {
        matches!(self, Basis::Log | Basis::LogEnd)
    }
}

/// A target, with the flavor and the branch that were built there. A port fails and is fixed on
/// each of these on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetKey<'a> {
    pub target: &'a str,
    pub flavor: Option<&'a str>,
    pub branch: &'a Branch,
}

impl TargetKey<'_> {
    pub fn of(report: &Report) -> TargetKey<'_> {
        TargetKey {
            target: &report.target,
            flavor: report.flavor.as_deref(),
            branch: report.branch(),
        }
    }
}
