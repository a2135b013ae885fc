//! Raw mail in, reports out. Pure. One file per sender's format, listed in [`FORMATS`].

mod buildbot;
pub mod custom;
mod forward;
pub mod html;
mod hydra;
pub mod mime;
pub mod poudriere;
pub mod submission;
#[cfg(test)]
mod tests;
mod trust;

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::config::{Address, Config, Format, Subject, Trust};
use crate::diagnose::{Facts, Known, Verdict};
use crate::text::{one_line, stable_hash};
use crate::time::{DAY, Time};
use mime::Letter;

/// Real reports are under 100 KB; this leaves room for a forward with many attached.
pub const MAIL_LIMIT: usize = 25 << 20;
/// Marks the daemon's own mail, so that it is never read as a report.
pub const DIGEST_HEADER: &str = "X-Fallout-Digest";
const NO_REPORT: &str = "it is not a build report";
/// How deep forwards may be nested in forwards.
const DEPTH_LIMIT: usize = 8;
const NAME_LIMIT: usize = 200;
/// Above the length of a busy project's blame list.
const MAINTAINER_LIMIT: usize = 200;
/// Keeps a link within one line of a mail.
const LINK_LIMIT: usize = 900;

/// Gives `None` for a mail that is not its sender's, and an error for one that is and
/// cannot be read.
type ReadFormat = fn(&Letter) -> Option<Result<Report, String>>;
const FORMATS: [ReadFormat; 3] = [hydra::read, buildbot::read, poudriere::read];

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

/// What one mail turned out to be.
#[derive(Debug, Default)]
pub struct Mail {
    /// Without its angle brackets.
    pub message_id: Option<String>,
    pub subject: String,
    pub date: Option<Time>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub enum Item {
    Report(Box<Report>),
    /// It looks like a report, and this is why it cannot be read.
    Unreadable(String),
    /// It holds a report from a sender that the source does not trust.
    Refused(String),
    /// It asks for a mute, with this token.
    Mute(String),
    Ignored(&'static str),
}

static REPLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(\[[^\]]*\] *|(fwd?|wg|tr|ext|external): *)*(re|aw|sv|antw|auto|autoreply|automatic reply|out of office|undeliverable|read)(\[[0-9]+\])? ?:",
    )
});

/// Compiles a pattern of this crate's own; its tests use every one.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}

/// Reads a mail. For one past [`MAIL_LIMIT`], `raw` need only be its header.
pub fn read(raw: &[u8], size: usize, trust: &Trust, config: &Config) -> Mail {
    let parsed = if size > MAIL_LIMIT {
        Err(format!("it is larger than {} MB", MAIL_LIMIT >> 20))
    } else {
        mime::parse(raw)
    };
    let (letter, mut items) = match parsed {
        Ok(letter) => {
            let items = items_of(&letter, &config.formats, 0);
            (letter, items)
        }
        Err(reason) => {
            let letter = mime::parse_header(raw);
            let suspect = dismissal(&letter).is_none() && names_report(&letter, &config.formats);
            (
                letter,
                vec![if suspect {
                    Item::Unreadable(reason)
                } else {
                    Item::Ignored("it is too large or malformed, and its header is not a report's")
                }],
            )
        }
    };
    if size <= MAIL_LIMIT
        && raw.len() < size
        && matches!(items[..], [Item::Ignored(NO_REPORT)])
        && letter.text.is_empty()
    {
        items = vec![Item::Ignored("its header is not a report's, so its body was not fetched")];
    }
    if items.iter().any(|item| matches!(item, Item::Report(_) | Item::Unreadable(_)))
        && let Err(reason) = trust::check(&letter, trust)
    {
        items = vec![Item::Refused(reason)];
    }
    for item in &mut items {
        if let Item::Report(report) = item {
            report.rename_farm(config);
        }
    }
    Mail {
        message_id: letter.message_id,
        subject: one_line(&letter.subject, NAME_LIMIT),
        date: letter.date,
        items,
    }
}

/// Whether a mail's header leaves any chance that its body matters.
pub fn may_matter(header: &Letter, formats: &[Format]) -> bool {
    let content = header.header("content-type").unwrap_or_default().to_lowercase();
    let has_attachments = ["multipart/mixed", "multipart/digest", "multipart/signed", "message/"]
        .iter()
        .any(|kind| content.starts_with(kind));
    let subject = header.subject.to_lowercase();
    let telling = ["fail", "build", "mute ", "digest"].iter().any(|word| subject.contains(word));
    has_attachments || telling || forward::is_forward(&subject) || names_report(header, formats)
}

fn names_report(header: &Letter, formats: &[Format]) -> bool {
    poudriere::is_named(header)
        || hydra::is_named(header)
        || buildbot::is_named(header)
        || formats.iter().any(|format| custom::is_named(format, header))
}

/// Why a mail is no report, whatever it quotes.
fn dismissal(letter: &Letter) -> Option<&'static str> {
    let header = |name| letter.header(name).unwrap_or_default().to_lowercase();
    let daemons = ["mailer-daemon@", "postmaster@"];
    if letter.header(DIGEST_HEADER).is_some() {
        Some("it is a digest")
    } else if header("content-type").starts_with("multipart/report")
        || daemons.iter().any(|name| letter.from.to_lowercase().starts_with(name))
    {
        Some("it is a bounce")
    } else if header("auto-submitted").starts_with("auto-replied") || REPLY.is_match(&letter.subject) {
        Some("it is a reply")
    } else {
        None
    }
}

fn items_of(letter: &Letter, formats: &[Format], depth: usize) -> Vec<Item> {
    if let Some(reason) = dismissal(letter) {
        return vec![Item::Ignored(reason)];
    }
    if let (0, Some(token)) = (depth, mute_token(&letter.subject)) {
        return vec![Item::Mute(token.to_owned())];
    }
    let is_forward = forward::is_forward(&letter.subject);
    // Bug trackers attach the original report to the mail that closes it.
    let nested_formats = if is_forward { formats } else { &[] };
    let inline = match is_forward || !names_report(letter, formats) {
        true => forward::inline(letter, |inner| names_report(inner, nested_formats)),
        false => Ok(Vec::new()),
    };
    let inline = match inline {
        Ok(inline) => inline,
        Err(reason) => return vec![Item::Unreadable(reason)],
    };
    let mut items = Vec::new();
    for inner in letter.attached.iter().chain(&inline) {
        if depth == DEPTH_LIMIT {
            return vec![Item::Unreadable(format!("its forwards are nested more than {DEPTH_LIMIT} deep"))];
        }
        items.extend(
            items_of(inner, nested_formats, depth + 1)
                .into_iter()
                .filter(|item| !matches!(item, Item::Ignored(_))),
        );
    }
    if items.is_empty() {
        let custom = || formats.iter().find_map(|format| custom::read(format, letter));
        items.push(match custom().or_else(|| FORMATS.iter().find_map(|read| read(letter))) {
            Some(Ok(report)) => Item::Report(Box::new(Report {
                dated: letter.date.unwrap_or_default(),
                quoted_after: letter.lines_before + report.quoted_after,
                ..report
            })),
            Some(Err(reason)) => Item::Unreadable(reason),
            None => Item::Ignored(NO_REPORT),
        });
    }
    items
}

/// The subject that a digest's mute link sets.
pub fn mute_subject(token: &str) -> String {
    format!("mute {token}")
}

fn mute_token(subject: &str) -> Option<&str> {
    let (word, token) = forward::untagged(subject).split_once(' ')?;
    let shaped =
        token.matches('.').count() == 3 && token.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.');
    (word.eq_ignore_ascii_case("mute") && shaped).then_some(token)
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
