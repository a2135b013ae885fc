//! A report handed in by `submit`, as it lies in the spool: a line of JSON, then the log.

use serde::{Deserialize, Serialize};

use super::report::{LOCAL_FARM, address};
use super::sender::{buildbot, hydra, poudriere};
use super::{Branch, Outcome, Report, farm_of, habits, link};
use crate::base::time::Time;
use crate::diagnose::{BuildInputs, Facts};
use crate::mail::name;
use crate::poudriere::links::split_log_url;
use crate::poudriere::names::{flavor_in_prefix, split_package};

const MARK: &[u8] = b"fallout-digest submission ";

/// What `submit` learned about a build. A newer daemon may read what an older `submit` wrote, so
/// fields may be added and never renamed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Submission {
    pub farm: Option<String>,
    pub port: Option<String>,
    pub target: Option<String>,
    pub maintainer: Option<String>,
    pub build: Option<String>,
    pub failed: bool,
    pub dependency: bool,
    pub phase: Option<String>,
    pub dated: Time,
    pub log_url: Option<String>,
    pub build_url: Option<String>,
    /// The log that follows is the linked one, so there is nothing left to fetch.
    pub has_log: bool,
    /// A success of a whole build, and so of each port that failed in an earlier one of its series.
    pub whole_build: bool,
    /// It was learned along with another outcome, and so is not counted as a mail.
    pub implied: bool,
    pub poudriere: bool,
    pub package: Option<String>,
    /// A port's flavor. For a build that is not poudriere's, it is the spelling of its branch.
    pub flavor: Option<String>,
    pub has_no_flavors: bool,
    pub started: Option<Time>,
    pub content_hash: u64,
    /// These are from the whole log, of which little or nothing may follow.
    #[serde(rename = "ingredients")]
    pub inputs: BuildInputs,
    pub by: SubmittedBy,
    /// The name of a Hydra job, which has the system too.
    pub job: Option<String>,
    pub version: Option<String>,
    pub commit: Option<String>,
    pub blocker: Option<String>,
    pub failed_tests: Vec<String>,
    /// `failed` and `dated` are the farm's own word.
    pub has_verdict: bool,
    pub has_own_date: bool,
    /// The attributes of a whole build, if they are known, and those of them that have not built.
    pub listed: Vec<String>,
    pub unproven: Vec<String>,
}

/// The kind of farm that a submission is from, unless it is poudriere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SubmittedBy {
    #[default]
    Anyone,
    Hydra,
    Nix,
    GnBot,
    Buildbot,
}

impl Submission {
    /// A numbered build, as its farm lists it.
    pub fn of_build(number: u64, failed: bool, dated: Time) -> Submission {
        Submission {
            build: Some(number.to_string()),
            failed,
            has_verdict: true,
            dated,
            has_own_date: true,
            ..Submission::default()
        }
    }

    /// Fills in from a log's header what the command line left open.
    pub fn learn(&mut self, facts: &Facts) {
        let facts = facts.clone();
        self.port = self.port.take().or(facts.port);
        self.target = self.target.take().or(facts.target);
        // The log of a dependency has that one's package, and its version.
        let is_own = |derivation: &str| {
            self.port.as_ref().is_none_or(|port| {
                Report {
                    port: port.clone(),
                    ..Report::default()
                }
                .is_built_as(derivation)
            })
        };
        match facts
            .failed_dependency
            .filter(|dependency| !is_own(dependency))
        {
            Some(dependency) => {
                (self.dependency, self.blocker) = (true, self.blocker.take().or(Some(dependency)))
            }
            None if self.dependency => {}
            None => self.package = self.package.take().or(facts.package),
        }
        if matches!(self.by, SubmittedBy::GnBot | SubmittedBy::Buildbot) {
            self.failed_tests = facts.failed_tests;
        }
        self.flavor = self.flavor.take().or(facts.flavor);
        self.maintainer = self.maintainer.take().or(facts.maintainer);
        self.started = facts.started;
        self.has_no_flavors = facts.has_no_flavors;
        self.inputs = facts.inputs;
    }

    /// Fills in from a saved mail's report what the command line left open.
    pub fn learn_from_mail(&mut self, report: &Report) {
        self.farm.get_or_insert_with(|| report.farm.clone());
        self.port.get_or_insert_with(|| report.port.clone());
        self.target.get_or_insert_with(|| report.target.clone());
        self.maintainer = self
            .maintainer
            .take()
            .or(report.maintainers.first().cloned());
        self.build = self.build.take().or(report.build.clone());
        self.build_url = self.build_url.take().or(report.build_url.clone());
        self.package = Some(report.package.clone());
        self.log_url.clone_from(&report.log_url);
        self.phase.clone_from(&report.phase);
        self.poudriere = true;
    }

    pub fn encode(&self, log: &[u8]) -> serde_json::Result<Vec<u8>> {
        Ok([MARK, &serde_json::to_vec(self)?, b"\n", log].concat())
    }

    /// `None` if the file is no submission, and so a mail.
    pub fn decode(file: &[u8]) -> Option<Result<(Submission, &[u8]), String>> {
        let mut parts = file.strip_prefix(MARK)?.splitn(2, |b| *b == b'\n');
        let parsed = serde_json::from_slice(parts.next()?)
            .map_err(|error| format!("the submission is damaged: {error}"));
        Some(parsed.map(|submission| (submission, parts.next().unwrap_or_default())))
    }

    /// The farm that the command line or the link names.
    pub fn stated_farm(&self) -> Option<String> {
        let named = self
            .farm
            .as_deref()
            .map(name)
            .filter(|farm| !farm.is_empty());
        let of_farm = self.build_url.as_ref().filter(|_| self.has_verdict);
        named.or_else(|| farm_of(&link(self.log_url.as_ref().or(of_farm)?)?))
    }

    /// The report, or the reason why the submission makes none.
    pub fn report(&self) -> Result<Report, String> {
        let (Some(port), Some(target)) = (&self.port, &self.target) else {
            return Err("the submission names no port or no target".into());
        };
        let mut package = name(self.job.as_ref().unwrap_or(port));
        let mut flavor = self.flavor.as_deref().map(name);
        let named_branch = flavor
            .take_if(|_| !self.poudriere)
            .map(Branch::from)
            .unwrap_or_default();
        if self.poudriere {
            package = self.package.as_deref().map_or(package, name);
            flavor = flavor.or(flavor_in_prefix(&package)
                .filter(|_| !self.has_no_flavors)
                .map(name));
        }
        let log_url = self.log_url.as_deref().and_then(link);
        let linked_build = log_url
            .as_ref()
            .and_then(|url| Some(split_log_url(url, target)?.1));
        let outcome = if !self.failed {
            Outcome::Built
        } else if self.dependency {
            Outcome::DependencyFailed
        } else {
            Outcome::Failed
        };
        Ok(Report {
            sender: match self.by {
                _ if self.poudriere => &poudriere::SUBMITTED,
                SubmittedBy::Anyone => &habits::OTHER,
                SubmittedBy::Hydra => &hydra::SENDER,
                SubmittedBy::Nix => &habits::NIX,
                SubmittedBy::GnBot => &habits::GN_BOT,
                SubmittedBy::Buildbot => &buildbot::SENDER,
            },
            commit: self.commit.as_deref().map(name),
            blocker: self.blocker.as_deref().filter(|_| self.failed).map(name),
            failed_tests: self.failed_tests.iter().map(|test| name(test)).collect(),
            farm: self.stated_farm().unwrap_or(LOCAL_FARM.into()),
            port: name(port),
            flavor,
            named_branch,
            has_no_flavors: self.has_no_flavors,
            target: name(target),
            build: self.build.as_deref().or(linked_build).map(name),
            content_hash: Some(self.content_hash),
            version: self
                .version
                .as_deref()
                .or_else(|| split_package(self.package.as_ref()?).1)
                .map(name),
            maintainers: Vec::from_iter(self.maintainer.as_deref().map(address)),
            outcome,
            phase: self.phase.as_deref().map(name),
            started: self.started,
            dated: self.dated,
            package,
            log_url,
            build_url: self.build_url.as_deref().and_then(link),
            ..Report::default()
        })
    }
}
