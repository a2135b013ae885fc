//! Raw mail in, reports out. Pure. One file per sender's format, listed in `recognise`.

mod buildbot;
pub mod custom;
mod forward;
pub mod html;
mod hydra;
pub mod mime;
pub mod poudriere;
mod recognise;
pub mod submission;
#[cfg(test)]
mod tests;
mod trust;

use regex::Regex;
use url::Url;

use crate::config::{Address, Config, Subject};
use crate::diagnose::{Facts, Known, Verdict};
use crate::text::{one_line, stable_hash};
use crate::time::{DAY, Time};
pub use recognise::{Item, may_matter, mute_subject, read};

/// Real reports are under 100 KB; this leaves room for a forward with many attached.
pub const MAIL_LIMIT: usize = 25 << 20;
/// Marks the daemon's own mail, so that it is never read as a report.
pub const DIGEST_HEADER: &str = "X-Fallout-Digest";
/// How deep forwards may be nested in forwards.
const DEPTH_LIMIT: usize = 8;
const NAME_LIMIT: usize = 200;
/// Above the length of a busy project's blame list.
const MAINTAINER_LIMIT: usize = 200;
/// Keeps a link within one line of a mail.
const LINK_LIMIT: usize = 900;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Failed,
    DependencyFailed,
    Built,
    /// Marked BROKEN or the like, and so not attempted.
    Ignored,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Failed => "failed",
            Outcome::DependencyFailed => "failed in a dependency",
            Outcome::Built => "built",
            Outcome::Ignored => "ignored",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::DependencyFailed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum System {
    Poudriere,
    Hydra,
    Buildbot,
    #[default]
    Other,
}

/// One build's outcome for one package on one target. All of its text is clean and bounded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub system: System,
    /// Empty if the report does not say.
    pub farm: String,
    pub port: String,
    pub flavor: String,
    pub target: String,
    pub build: Option<String>,
    pub package: String,
    pub version: Option<String>,
    /// A port has one. Hydra and Buildbot may mail several people about one build.
    pub maintainers: Vec<String>,
    pub outcome: Outcome,
    /// The sender reports every failed build, not only a change.
    pub repeats: bool,
    pub phase: Option<String>,
    pub started: Option<Time>,
    pub dated: Time,
    pub log_url: Option<String>,
    pub build_url: Option<String>,
    pub port_commit: Option<String>,
    pub os_major: Option<u32>,
    /// The log as the mail quotes it, and how many lines of the mail's text come before it.
    pub quoted: String,
    pub quoted_after: u64,
    /// Stands in for the build when there is none.
    pub content_hash: u64,
}

impl Report {
    /// Equal for two copies of one report. A restarted build may fail and then pass.
    pub fn identity(&self) -> u64 {
        let content = self.content_hash.to_be_bytes();
        let build = self.build.as_ref().map_or(&content[..], |build| build.as_bytes());
        let package = if self.system == System::Poudriere && self.build.is_some() && self.package != self.port
        {
            [self.package.as_str(), "", ""]
        } else {
            [self.package.as_str(), &self.port, &self.flavor]
        };
        let verdict = [u8::from(self.outcome.is_failure())];
        stable_hash(&[
            self.farm.as_bytes(),
            self.target.as_bytes(),
            build,
            package.join("\n").as_bytes(),
            &verdict,
        ])
    }

    /// Reports are ordered by their build's own start, else by the mail's date; never by arrival.
    pub fn time(&self) -> Time {
        self.started.unwrap_or(self.dated)
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject::new(&self.farm, &self.port, &self.target, &self.maintainers)
    }

    pub fn known(&self) -> Known {
        let verdict = if self.outcome.is_failure() { Verdict::Failed } else { Verdict::Succeeded };
        Known { verdict: Some(verdict), phase: self.phase.clone() }
    }

    /// Fills in what only a log's header says.
    pub fn learn(&mut self, facts: &Facts) {
        self.started = self.started.or(facts.started);
        if self.maintainers.is_empty() {
            self.maintainers.extend(facts.maintainer.clone());
        }
        self.port_commit = self.port_commit.take().or(facts.port_commit.clone());
        self.os_major = self.os_major.or(facts.os_major);
        if self.system == System::Poudriere {
            self.flavor = facts.flavor.clone().unwrap_or(std::mem::take(&mut self.flavor));
        }
    }

    /// Takes on those of `others` that it lacks. True if there were any.
    pub fn add_maintainers(&mut self, others: &[String]) -> bool {
        let before = self.maintainers.len();
        for other in others {
            let is_known = self.maintainers.iter().any(|known| known.eq_ignore_ascii_case(other));
            if !is_known && self.maintainers.len() < MAINTAINER_LIMIT {
                self.maintainers.push(other.clone());
            }
        }
        self.maintainers.len() > before
    }

    /// A date in the future would outrank every later build, so a wrong clock is not believed.
    pub fn distrust_future(&mut self, now: Time) {
        self.started = self.started.filter(|started| *started <= now + DAY);
        if self.dated > now + DAY || self.dated <= Time::BEGINNING {
            self.dated = now;
        }
    }

    /// Lets the config name the farm behind a log host.
    pub fn rename_farm(&mut self, config: &Config) {
        let link = self.log_url.as_deref().or(self.build_url.as_deref()).unwrap_or_default();
        let named = config
            .log_hosts
            .iter()
            .filter(|host| link.starts_with(host.url.as_str()))
            .find_map(|host| host.farm.as_ref());
        if let Some(farm) = named {
            self.farm = if self.farm.ends_with(poudriere::EXP_SUFFIX) {
                format!("{farm}{}", poudriere::EXP_SUFFIX)
            } else {
                farm.clone()
            };
        }
    }
}

/// Compiles a pattern of this crate's own; its tests use every one.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}

fn name(text: &str) -> String {
    one_line(text, NAME_LIMIT)
}

/// The address of `Name <address>`, or else the text as it is.
fn address(text: &str) -> String {
    text.parse::<Address>().map_or_else(|_| name(text), |address| name(&address.to_string()))
}

/// A web link in its normal form. Anything else could not be shown or followed safely.
pub fn link(text: &str) -> Option<String> {
    let url = Url::parse(text.trim().trim_matches(['<', '>'])).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.as_str().len() <= LINK_LIMIT).then(|| url.into())
}

/// The farm that a link points into: its host, and its port if it has one.
pub fn farm_of(link: &str) -> Option<String> {
    let url = Url::parse(link).ok()?;
    let host = url.host_str()?;
    Some(match url.port() {
        _ if poudriere::is_cluster(host) => poudriere::CLUSTER.to_owned(),
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    })
}

/// `1.2_3,1` of `py312-foo-1.2_3,1`, and what comes before it.
pub fn split_package(package: &str) -> (&str, Option<&str>) {
    package.rsplit_once('-').map_or((package, None), |(base, version)| (base, Some(version)))
}

/// A hash of a text's words, so that copies with other line ends or wrapping are equal.
fn content_hash(text: &str) -> u64 {
    stable_hash(&[text.split_whitespace().collect::<String>().as_bytes()])
}
