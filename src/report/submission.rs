//! A report handed in by `submit`, as it lies in the spool: a line of JSON, then the log.

use serde::{Deserialize, Serialize};

use super::{Outcome, Report, System, address, link, name, poudriere, split_package};
use crate::diagnose::Facts;
use crate::time::Time;

const MARK: &[u8] = b"fallout-digest submission ";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Submission {
    pub farm: Option<String>,
    pub port: String,
    pub target: String,
    pub maintainer: Option<String>,
    pub build: Option<String>,
    pub failed: bool,
    pub dependency: bool,
    pub phase: Option<String>,
    pub dated: Time,
    pub log_url: Option<String>,
    /// The log that follows is the linked one, so there is nothing left to fetch.
    pub has_log: bool,
    /// A success of a whole build, and so of each port that failed in an earlier one of its series.
    pub whole_build: bool,
    pub poudriere: bool,
    pub package: Option<String>,
    pub flavor: Option<String>,
    pub started: Option<Time>,
    pub content_hash: u64,
}

impl Submission {
    /// Fills in what the command line left open.
    pub fn learn(&mut self, facts: &Facts) {
        for (given, logged) in [(&mut self.port, &facts.port), (&mut self.target, &facts.target)] {
            if given.is_empty() {
                *given = logged.clone().unwrap_or_default();
            }
        }
        self.package = self.package.take().or(facts.package.clone());
        (self.flavor, self.started) = (self.flavor.take().or(facts.flavor.clone()), facts.started);
        self.maintainer = self.maintainer.take().or(facts.maintainer.clone());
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

    pub fn report(&self) -> Report {
        let package = name(self.package.as_ref().filter(|_| self.poudriere).unwrap_or(&self.port));
        let log_url = self.log_url.as_deref().and_then(link);
        let jail_build =
            log_url.as_ref().and_then(|url| Some(poudriere::split_log_url(url, &self.target)?.1));
        Report {
            system: if self.poudriere { System::Poudriere } else { System::Other },
            farm: self
                .farm
                .as_deref()
                .map(name)
                .or(log_url.as_deref().and_then(super::farm_of))
                .unwrap_or_default(),
            port: name(&self.port),
            flavor: name(self.flavor.as_deref().unwrap_or(if self.poudriere {
                poudriere::flavor_of(&package)
            } else {
                ""
            })),
            target: name(&self.target),
            build: self.build.as_deref().or(jail_build).map(name),
            version: self.package.as_deref().and_then(|package| split_package(package).1).map(name),
            maintainers: Vec::from_iter(self.maintainer.as_deref().map(address)),
            outcome: match (self.failed, self.dependency) {
                (false, _) => Outcome::Built,
                (true, false) => Outcome::Failed,
                (true, true) => Outcome::DependencyFailed,
            },
            phase: self.phase.as_deref().map(name),
            started: self.started,
            dated: self.dated,
            content_hash: self.content_hash,
            package,
            log_url,
            ..Report::default()
        }
    }
}
