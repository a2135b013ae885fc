//! The work on a mail that needs no state: parsing, diagnosing and packing. It runs on any thread.

use anyhow::Result;

use crate::config::{Config, Trust};
use crate::diagnose::{Diagnoser, Diagnosis};
use crate::fetch::{self, Unavailable};
use crate::report::submission::Submission;
use crate::report::{self, Item, Report, System};
use crate::source::RawMail;
use crate::store::Packed;
use crate::text::stable_hash;
use crate::time::Time;
use crate::track::{Basis, Event};

/// This much of an unreadable mail is kept.
const KEPT_LIMIT: usize = 1 << 20;

pub struct Reader {
    pub config: Config,
    pub diagnoser: Diagnoser,
    pub revision: String,
    /// False for a replay that asks no host.
    pub fetches: bool,
}

/// One thing found in a mail, ready to be stored.
pub struct Intake {
    /// Equal for copies of one mail.
    pub key: u64,
    pub message_id: Option<String>,
    pub subject: String,
    pub date: Option<Time>,
    pub content: Content,
}

pub enum Content {
    Report(Box<Event>, Option<Packed>),
    /// A success of every port that failed in an earlier build of the series.
    SeriesBuilt(Box<Event>),
    Unreadable(String, Packed),
    Refused(String),
    Mute(String),
    Ignored(&'static str),
}

impl Reader {
    pub fn new(config: Config) -> Reader {
        let diagnoser = Diagnoser::new(&config.rules);
        Reader { revision: diagnoser.revision(), diagnoser, config, fetches: true }
    }

    /// Gives nothing for a mail dated before `skip_before`.
    pub fn read(&self, raw: &RawMail, trust: &Trust, skip_before: Option<Time>) -> Result<Vec<Intake>> {
        if skip_before
            .is_some_and(|floor| report::mime::parse_header(&raw.bytes).date.is_some_and(|date| date < floor))
        {
            return Ok(Vec::new());
        }
        let mail = report::read(&raw.bytes, raw.size, trust, &self.config);
        // Senders reuse and omit Message-IDs, so the key has the rest of what is known.
        let name =
            mail.message_id.as_ref().map_or_else(|| stable_hash(&[&raw.bytes]).to_string(), Clone::clone);
        let intake = |item| {
            let (detail, content) = match item {
                Item::Report(report) => (report.identity().to_string(), self.diagnose_quote(*report)?),
                Item::Unreadable(reason) => (reason.clone(), unreadable(reason, &raw.bytes)?),
                Item::Refused(reason) => (reason.clone(), Content::Refused(reason)),
                Item::Mute(token) => (String::new(), Content::Mute(token)),
                Item::Ignored(reason) => (String::new(), Content::Ignored(reason)),
            };
            let key = stable_hash(&[format!(
                "{name}\n{}\n{:?}\n{detail}",
                mail.subject,
                mail.date.map(|date| date.0)
            )
            .as_bytes()]);
            Ok(Intake {
                key,
                message_id: mail.message_id.clone(),
                subject: mail.subject.clone(),
                date: mail.date,
                content,
            })
        };
        mail.items.into_iter().map(intake).collect()
    }

    /// A file from the spool: a submission or a mail.
    pub fn read_spooled(&self, raw: &RawMail) -> Result<Vec<Intake>> {
        let content = match Submission::decode(&raw.bytes) {
            None => return self.read(raw, &Trust::default(), None),
            Some(Err(reason)) => unreadable(reason, &raw.bytes)?,
            Some(Ok((submission, log))) => {
                let mut report = submission.report();
                if submission.farm.is_none() {
                    report.rename_farm(&self.config);
                }
                match (submission.whole_build, self.diagnose(report, log, submission.has_log)?) {
                    (true, Content::Report(event, _)) => Content::SeriesBuilt(event),
                    (_, content) => content,
                }
            }
        };
        Ok(vec![Intake {
            key: stable_hash(&[&raw.bytes]),
            message_id: None,
            subject: "a submission".into(),
            date: None,
            content,
        }])
    }

    fn diagnose_quote(&self, mut report: Report) -> Result<Content> {
        let quoted = std::mem::take(&mut report.quoted);
        self.diagnose(report, quoted.as_bytes(), false)
    }

    fn diagnose(&self, mut report: Report, text: &[u8], is_log: bool) -> Result<Content> {
        let Diagnosis { phase, facts, mut finding, .. } = self.diagnoser.diagnose(text, report.known());
        report.learn(&facts);
        let is_whole = is_log
            || report.log_url.is_none()
            || (report.system == System::Poudriere && memchr::memmem::find(text, b"<snip>").is_none());
        if finding.guess && !is_whole {
            // The real error may lie in what the mail left out, so this must not pass for another.
            finding.fingerprints.clear();
        }
        let keeps_log = report.outcome.is_failure() && !text.is_empty();
        let basis = if is_log { Basis::Log } else { self.pending(&report) };
        let event = Event { report, phase, finding, basis, mailed: true, ..Event::default() };
        Ok(Content::Report(Box::new(event), keeps_log.then(|| Packed::new(text)).transpose()?))
    }

    pub fn can_fetch(&self, report: &Report) -> bool {
        let is_listed = |link: &String| fetch::host_of(&self.config.log_hosts, link).is_some();
        self.fetches && report.outcome.is_failure() && report.log_url.as_ref().is_some_and(is_listed)
    }

    /// Why a report that has just arrived has no log yet.
    pub(super) fn pending(&self, report: &Report) -> Basis {
        match &report.log_url {
            None => Basis::default(),
            Some(_) if !self.fetches => Basis::Mail("was not fetched".into()),
            Some(_) if self.can_fetch(report) => Basis::Mail("has not been fetched yet".into()),
            Some(_) => Basis::Mail(Unavailable::Unlisted.to_string()),
        }
    }
}

fn unreadable(reason: String, bytes: &[u8]) -> Result<Content> {
    Ok(Content::Unreadable(reason, Packed::new(&bytes[..bytes.len().min(KEPT_LIMIT)])?))
}
