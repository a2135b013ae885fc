//! One build's outcome for one package on one target.

use serde::{Deserialize, Serialize};
use url::Url;

use super::branch::Branch;
use super::habits::{Framework, Sender};
use crate::base::address::Address;
use crate::base::hash::stable_hash;
use crate::base::time::{DAY, Time};
use crate::diagnose::saved_page::split_derivation;
use crate::diagnose::{BuildInputs, Facts, Known, Verdict};
use crate::mail::{RECIPIENT_LIMIT, name};
use crate::poudriere::links::{CLUSTER, EXP_SUFFIX, is_cluster};
use crate::poudriere::names::{commit_in_build_name, flavor_in_prefix};

/// Keeps a link within one line of a mail.
pub(super) const LINK_LIMIT: usize = 900;

/// The address of `Name <address>`, or else the text as it is.
pub(super) fn address(text: &str) -> String {
    text.parse::<Address>()
        .map_or_else(|_| name(text), |address| name(&address.to_string()))
}

/// The number under which a report is stored. A report that arrives later has a higher one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ReportId(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    #[default]
    Failed,
    DependencyFailed,
    Built,
    /// The port is marked BROKEN or the like, and so was not attempted.
    Ignored,
}

impl Outcome {
    /// The words that follow a package's name in a sentence.
    pub fn words(self) -> &'static str {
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

/// One build's outcome for one package on one target. All of its text is clean and bounded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub sender: &'static Sender,
    pub farm: String,
    pub port: String,
    /// Each flavor of a port fails and is fixed on its own.
    pub flavor: Option<String>,
    /// The branch that the sender names. A poudriere jail's follows from its name, so ask
    /// [`Report::branch`].
    pub named_branch: Branch,
    pub target: String,
    pub build: Option<String>,
    /// Stands in for the name of a build that has none. It is not stored.
    pub content_hash: Option<u64>,
    /// The sender says that the build before this one passed. It is not stored.
    pub follows_success: bool,
    /// The log says that the port has no flavors, whatever its package's prefix. It is not stored.
    pub has_no_flavors: bool,
    pub reporter: Reporter,
    pub package: String,
    pub version: Option<String>,
    /// A port has one maintainer, but Hydra and Buildbot may mail several people about one build.
    pub maintainers: Vec<String>,
    pub outcome: Outcome,
    /// The failed phase in the sender's words. The diagnosis has it in the log's.
    pub phase: Option<String>,
    pub started: Option<Time>,
    /// The mail's date, or else the time at which the report arrived.
    pub dated: Time,
    /// The times that its mail gave, while those lie too far ahead of the clock to be believed.
    pub doubted: Option<Times>,
    pub log_url: Option<String>,
    pub build_url: Option<String>,
    /// The last commit to the port's own folder.
    pub port_commit: Option<String>,
    /// The commit of the whole ports tree, as its log names it.
    pub logged_tree_commit: Option<String>,
    /// The major version of FreeBSD in the jail.
    pub os_major: Option<u32>,
    /// The commit that a bot, a builder or nixbot has built.
    pub commit: Option<String>,
    /// The dependency whose failure kept it from being built, if that is known. The log is then the
    /// dependency's.
    pub blocker: Option<String>,
    pub failed_tests: Vec<String>,
}

/// Stands for a blocker that nixbot does not name.
pub const SOME_ATTRIBUTE: &str = "another attribute of its build";

impl Report {
    /// A hash that is equal for two copies of one report. It includes the verdict, since a build
    /// that is restarted keeps its name, and may fail and then pass.
    pub fn identity(&self) -> u64 {
        let content = self.content_hash.unwrap_or(0).to_be_bytes();
        let build = self
            .build
            .as_ref()
            .map_or(&content[..], |build| build.as_bytes());
        // In one build of a ports tree, a package's name alone is unique. That matters because a
        // mail and the builder's data may spell its port and flavor differently.
        let package_suffices = self.sender.framework == Framework::Ports
            && self.build.is_some()
            && self.package != self.port;
        let variant = self
            .flavor
            .clone()
            .unwrap_or_else(|| self.named_branch.spelling());
        let package = if package_suffices {
            [self.package.as_str(), "", ""]
        } else {
            [self.package.as_str(), &self.port, &variant]
        };
        stable_hash(&[
            self.farm.as_bytes(),
            self.target.as_bytes(),
            build,
            package.join("\n").as_bytes(),
            &[u8::from(self.outcome.is_failure())],
        ])
    }

    /// Reports are ordered by their build's own start, else by the mail's date; never by arrival.
    pub fn time(&self) -> Time {
        self.started.unwrap_or(self.dated)
    }

    pub fn branch(&self) -> &Branch {
        match self.sender.framework {
            Framework::Ports => Branch::of_jail(&self.farm, &self.target),
            _ => &self.named_branch,
        }
    }

    pub fn watch_key(&self) -> WatchKey<'_> {
        WatchKey {
            farm: &self.farm,
            port: &self.port,
            target: &self.target,
            maintainers: &self.maintainers,
        }
    }

    /// What the report says about its log, which overrides what the log seems to say.
    pub fn known(&self) -> Known {
        let verdict = if self.outcome.is_failure() {
            Verdict::Failed
        } else {
            Verdict::Succeeded
        };
        Known {
            verdict: Some(verdict),
            phase: self.phase.clone(),
        }
    }

    /// Fills in what only a log's header says.
    pub fn learn(&mut self, facts: &Facts) {
        self.started = self.started.or(facts.started);
        if self.maintainers.is_empty() {
            self.maintainers.extend(facts.maintainer.clone());
        }
        self.learn_commits(&facts.inputs);
        self.version = self.version.take().or(facts.reported_version.clone());
        if self.sender.framework == Framework::Bots && !facts.failed_tests.is_empty() {
            self.failed_tests.clone_from(&facts.failed_tests);
        }
        if let Some(dependency) = facts
            .failed_dependency
            .as_ref()
            .filter(|dependency| self.outcome.is_failure() && !self.is_built_as(dependency))
        {
            self.outcome = Outcome::DependencyFailed;
            self.blocker.get_or_insert_with(|| name(dependency));
        }
        self.os_major = self.os_major.or(facts.os_major);
        // A mail only implies the flavor by the package's name, so the log's word goes first.
        if self.sender.framework == Framework::Ports {
            self.has_no_flavors |= facts.has_no_flavors;
            let guess = flavor_in_prefix(&self.package).map(String::from);
            self.flavor = facts
                .flavor
                .clone()
                .or(self.flavor.take())
                .or(guess)
                .filter(|_| !self.has_no_flavors);
        }
    }

    /// Returns whether a Nix derivation is this port's own, as `python3.14-quux-1.0` is that of
    /// `python3Packages.quux`.
    pub fn is_built_as(&self, derivation: &str) -> bool {
        let (own, name) = (
            self.port.rsplit('.').next().unwrap_or_default(),
            split_derivation(derivation).0,
        );
        name == self.port
            || name.strip_suffix(own).is_some_and(|prefix| {
                prefix.is_empty()
                    || (prefix.ends_with('-') && prefix.contains(|c: char| c.is_ascii_digit()))
            })
    }

    /// Returns whether the port is blocked, and has no failure of its own. A trial has no blocked
    /// ports, so there it counts as a failure.
    pub fn is_blocked(&self) -> bool {
        self.blocker.is_some() && !self.branch().is_trial()
    }

    pub fn learn_commits(&mut self, inputs: &BuildInputs) {
        self.port_commit = self.port_commit.take().or(inputs.port_commit.clone());
        self.logged_tree_commit = self
            .logged_tree_commit
            .take()
            .or(inputs.tree_commit.clone());
    }

    /// The commit of the whole ports tree, from the log or else from the build's name.
    pub fn tree_commit(&self) -> Option<&str> {
        self.logged_tree_commit
            .as_deref()
            .or_else(|| commit_in_build_name(self.build.as_ref()?))
    }

    /// Takes on those of `others` that it lacks, and says whether there were any.
    pub fn add_maintainers(&mut self, others: &[String]) -> bool {
        let before = self.maintainers.len();
        for other in others {
            let is_known = self
                .maintainers
                .iter()
                .any(|known| known.eq_ignore_ascii_case(other));
            if !is_known && self.maintainers.len() < RECIPIENT_LIMIT {
                self.maintainers.push(other.clone());
            }
        }
        self.maintainers.len() > before
    }

    /// The report's times as its sender gave them, whether or not they are believed.
    pub fn claimed_times(&self) -> Times {
        self.doubted.unwrap_or(Times {
            started: self.started,
            dated: self.dated,
        })
    }

    /// Returns whether the report has no date, or one too far ahead of the clock.
    pub fn needs_date(&self, now: Time) -> bool {
        self.dated <= Time::BEGINNING || self.dated > now + DAY
    }

    /// Dates a report that [needs a date](Report::needs_date). One in the future would outrank
    /// every later build, so it is not used. It is kept, since it may be our own clock that is
    /// wrong.
    pub fn date_provisionally(&mut self, date: Time) {
        if self.dated > Time::BEGINNING {
            self.doubted = Some(self.claimed_times());
        }
        self.dated = date;
    }

    /// Drops a build's start that lies too far ahead of the clock. The report's date then orders
    /// it.
    pub fn distrust_future_start(&mut self, now: Time) {
        self.started = self.started.filter(|started| *started <= now + DAY);
    }

    /// Gives the farm the name that the config has for the report's links, if it has one. The
    /// `exp` runs of that farm stay a farm of their own.
    pub fn rename_farm(&mut self, names: &[FarmName]) {
        let Some(link) = self.log_url.as_ref().or(self.build_url.as_ref()) else {
            return;
        };
        let Some(named) = names
            .iter()
            .find(|named| link.starts_with(named.url.as_str()))
        else {
            return;
        };
        self.farm = if self.farm.ends_with(EXP_SUFFIX) {
            format!("{}{}", named.farm, EXP_SUFFIX)
        } else {
            named.farm.clone()
        };
    }
}

/// Who mailed a report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reporter {
    /// It was not mailed, or was stored in a format of the state that kept no sender.
    #[default]
    Unknown,
    /// The address in its mail's From, in lower case. It is empty if the mail has none.
    Address(String),
    /// Its mail failed DMARC, so its From says nothing.
    FailedDmarc,
}

/// When a build began, if that is known, and when it was reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Times {
    pub started: Option<Time>,
    pub dated: Time,
}

impl Times {
    pub fn time(self) -> Time {
        self.started.unwrap_or(self.dated)
    }
}

/// A report as its mail gives it, with the part of the log that the mail quotes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MailedReport {
    pub report: Report,
    pub quote: String,
    /// How many lines of the mail's text come before the quote.
    pub lines_before_quote: u64,
    /// The reports of the other jobs that the mail says have failed because of this one.
    pub dependents: Vec<Report>,
}

/// What a watch looks at to decide whether a report is one of its own.
pub struct WatchKey<'a> {
    pub farm: &'a str,
    pub port: &'a str,
    pub target: &'a str,
    pub maintainers: &'a [String],
}

/// The name that the config gives to the farm whose links start with `url`.
#[derive(Clone, Debug)]
pub struct FarmName {
    pub url: Url,
    pub farm: String,
}

/// A web link in its normal form. Anything else could not be shown or followed safely.
pub fn link(text: &str) -> Option<String> {
    let url = with_single_slashes(Url::parse(text.trim().trim_matches(['<', '>'])).ok()?);
    (matches!(url.scheme(), "http" | "https") && url.as_str().len() <= LINK_LIMIT)
        .then(|| url.into())
}

/// A base URL that ends in a slash gives links with two, which lead to the same place. Those of a
/// URL within the path, as a web archive has it, stay.
pub fn with_single_slashes(mut url: Url) -> Url {
    let mut path = String::new();
    for c in url.path().chars() {
        if c != '/' || !path.ends_with('/') || path.ends_with(":/") {
            path.push(c);
        }
    }
    url.set_path(&path);
    url
}

/// The farm that a link points into: its host, and its port if it has one.
pub fn farm_of(link: &str) -> Option<String> {
    let url = Url::parse(link).ok()?;
    let host = url.host_str()?;
    Some(match url.port() {
        _ if is_cluster(host) => CLUSTER.to_owned(),
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    })
}

/// How a report became known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    Mail,
    /// It was worked out from what the builder says about a whole build.
    BuildData,
    /// Its log was found in poudriere's log folder.
    LogFolder,
    Submit,
}

impl Origin {
    /// Returns whether such a report counts in a digest's totals.
    pub fn is_counted(self) -> bool {
        self != Origin::BuildData
    }
}

/// The farm of a report that has no link and names none.
pub const LOCAL_FARM: &str = "local";
