//! The work on a mail or a log that needs no state: parsing, diagnosing and packing.
//!
//! It runs on any thread. A panic here costs only the one mail or log.

use anyhow::Result;

use crate::base::hash::{spell_optional, stable_hash};
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::config::Config;
use crate::diagnose::{Analysis, BuildInputs, Diagnoser, Evidence, Known};
use crate::fetch::log::Log;
use crate::fetch::{self, Unavailable};
use crate::intake::habits::Framework;
use crate::intake::recognise::{self, Content};
use crate::intake::submission::Submission;
use crate::intake::{MailedReport, Origin, Report};
use crate::mail::trust::Trust;
use crate::mail::{self, Mail, RawMail};
use crate::store::ArrivalKey;
use crate::system::fault;
use crate::track::{Basis, DiagnosedReport};

/// This much of an unreadable mail is kept.
const KEPT_LIMIT: usize = 1 << 20;

pub struct Reader {
    pub config: Config,
    pub diagnoser: Diagnoser,
    /// This changes whenever the same log could get another diagnosis.
    pub revision: String,
    /// A replay asks no host unless it is told to.
    pub fetches: bool,
}

/// One thing that a source has brought, ready to be stored: a report, or a mail that gave none.
pub struct Arrival {
    pub key: ArrivalKey,
    /// The mail that it came in. A submission and a log in a folder have none.
    pub mail: Option<MailHeading>,
    pub date: Option<Time>,
    pub content: Content<DiagnosedReport>,
    pub kept: Kept,
    pub reach: Reach,
    /// Its report has no other date than that of its submission.
    pub is_undated: bool,
}

pub struct MailHeading {
    pub message_id: Option<String>,
    pub subject: String,
}

/// What is stored beside a report or a mail.
#[derive(Default)]
pub struct Kept {
    /// A failed build's log, or a mail that cannot be read.
    pub text: Option<Packed>,
    pub inputs: Option<Packed>,
}

impl Kept {
    fn new(text: &[u8], inputs: &BuildInputs) -> std::io::Result<Kept> {
        Ok(Kept {
            text: (!text.is_empty()).then(|| Packed::new(text)).transpose()?,
            inputs: (!inputs.is_empty())
                .then(|| Packed::json(inputs))
                .transpose()?,
        })
    }
}

/// Which ports an arriving report is about.
#[derive(Clone, PartialEq, Eq)]
pub enum Reach {
    /// It is about its own port, on the farm that it names.
    Port,
    /// It names no farm, so it is about the port of that name on the farm that has one.
    PortOnAnyFarm,
    /// It is about a whole build, and so about every port that failed in an earlier one.
    WholeBuild(Attributes),
}

/// The attributes of one of nixbot's builds. None are `listed` if they are not known.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Attributes {
    pub listed: Vec<String>,
    /// These have failed, or have not been tried.
    pub unproven: Vec<String>,
}

/// A fetched log, diagnosed and packed for the state.
pub struct FetchedLog {
    pub analysis: Analysis,
    pub kept: Kept,
    pub basis: Basis,
}

/// What an [`Arrival`] holds, and what to keep with it.
type Prepared = (Content<DiagnosedReport>, Kept);

impl Reader {
    pub fn new(config: Config) -> Reader {
        let diagnoser = Diagnoser::new(&config.rules);
        Reader {
            revision: diagnoser.revision(),
            diagnoser,
            config,
            fetches: true,
        }
    }

    /// Returns an arrival for each thing in the mail, and none if it is dated before `skip_before`.
    pub fn read(
        &self,
        raw: &RawMail,
        trust: &Trust,
        skip_before: Option<Time>,
    ) -> Result<Vec<Arrival>> {
        if let Some(floor) = skip_before
            && mail::parse_header(&raw.bytes)
                .date
                .is_some_and(|date| date < floor)
        {
            return Ok(Vec::new());
        }
        fault::contain(|| self.read_mail(raw, trust)).unwrap_or_else(|bug| set_aside(raw, &bug))
    }

    /// Reads a file from the spool, which is a submission or a mail.
    pub fn read_spooled(&self, raw: &RawMail) -> Result<Vec<Arrival>> {
        let read = || match Submission::decode(&raw.bytes) {
            Some(decoded) => Ok(vec![self.read_submission(raw, decoded)?]),
            None => self.read_mail(raw, &Trust::default()),
        };
        fault::contain(read).unwrap_or_else(|bug| set_aside(raw, &bug))
    }

    /// Reads what a farm has answered, as if each outcome had been submitted.
    pub fn read_findings(
        &self,
        submissions: Vec<(Submission, String)>,
        alerts: Vec<String>,
    ) -> Result<Vec<Arrival>> {
        let mut arrivals = Vec::new();
        for (mut submission, quote) in submissions {
            // Nobody would have been mailed about a good build, so a digest does not count it.
            submission.implied |= !submission.failed;
            if !submission.has_own_date {
                submission.dated = Time::now();
            }
            arrivals
                .extend(self.read_spooled(&RawMail::from(submission.encode(quote.as_bytes())?))?);
        }
        let alert = |alert: String| Arrival {
            key: ArrivalKey(stable_hash(&[alert.as_bytes()])),
            mail: None,
            date: None,
            content: Content::Alert(alert),
            kept: Kept::default(),
            reach: Reach::Port,
            is_undated: false,
        };
        arrivals.extend(alerts.into_iter().map(alert));
        Ok(arrivals)
    }

    fn read_mail(&self, raw: &RawMail, trust: &Trust) -> Result<Vec<Arrival>> {
        fault::panic_point(&raw.bytes);
        let (mail, contents) = recognise::read(raw, trust, &self.config.senders);
        let mut arrivals = Vec::new();
        for content in contents {
            let prepared = match content {
                Content::Report(mailed) => self.diagnose_quote(*mailed)?,
                Content::Unreadable(reason) => unreadable(reason, raw)?,
                Content::Refused(reason) => (Content::Refused(reason), Kept::default()),
                Content::Mute(token) => (Content::Mute(token), Kept::default()),
                Content::Alert(alert) => (Content::Alert(alert), Kept::default()),
                Content::Ignored(reason) => (Content::Ignored(reason), Kept::default()),
            };
            arrivals.push(arrival(raw, &mail, prepared));
        }
        Ok(arrivals)
    }

    fn read_submission(
        &self,
        raw: &RawMail,
        decoded: Result<(Submission, &[u8]), String>,
    ) -> Result<Arrival> {
        let mut reach = Reach::Port;
        let is_undated = !decoded
            .as_ref()
            .is_ok_and(|(submission, _)| submission.has_own_date);
        let decoded =
            decoded.and_then(|(submission, log)| Ok((submission.report()?, submission, log)));
        let (content, kept) = match decoded {
            Err(reason) => unreadable(reason, raw)?,
            Ok((mut report, submission, log)) => {
                if submission.farm.is_none() {
                    report.rename_farm(&self.config.senders.farm_names);
                }
                if submission.whole_build {
                    reach = Reach::WholeBuild(Attributes {
                        listed: submission.listed.clone(),
                        unproven: submission.unproven.clone(),
                    });
                } else if submission.stated_farm().is_none() {
                    reach = Reach::PortOnAnyFarm;
                }
                let basis = if submission.has_log {
                    Basis::Log
                } else {
                    self.pending(&report)
                };
                let origin = if submission.implied {
                    Origin::BuildData
                } else {
                    Origin::Submit
                };
                let (content, mut kept) = self.diagnose(report, origin, log, basis)?;
                if !submission.inputs.is_empty() {
                    kept.inputs = Some(Packed::json(&submission.inputs)?);
                }

                (content, kept)
            }
        };
        Ok(Arrival {
            key: ArrivalKey(stable_hash(&[&raw.bytes])),
            mail: None,
            date: None,
            content,
            kept,
            reach,
            is_undated,
        })
    }

    fn diagnose_quote(
        &self,
        MailedReport {
            mut report, quote, ..
        }: MailedReport,
    ) -> Result<Prepared> {
        // The mail's link may name another host than the source does, and both must be one farm.
        if report.sender.framework == Framework::Ports
            && let Some(folder) = self
                .config
                .log_folders()
                .find(|folder| folder.holds(&report))
        {
            folder.adopt(&mut report, &self.config.senders.farm_names);
        }
        let basis = self.pending(&report);
        self.diagnose(report, Origin::Mail, quote.as_bytes(), basis)
    }

    /// Diagnoses a report's log, or as much of it as came with the report. If some of it is missing
    /// and the rest shows no sure error, the evidence is unknown: the real error may lie in the
    /// gap, so this text must not pass for another failure.
    pub fn diagnose_text(
        &self,
        report: &Report,
        text: &[u8],
        known: Known,
        basis: &Basis,
    ) -> Analysis {
        let mut analysis = self.diagnoser.diagnose(text, known);
        let is_whole = basis.is_log()
            || report.log_url.is_none()
            || (*basis != Basis::LogStart
                && report
                    .sender
                    .quotes_whole_log
                    .is_some_and(|is_whole| is_whole(text)));
        if analysis.diagnosis.guess && !is_whole {
            analysis.diagnosis.evidence = Evidence::Unknown;
        }
        analysis
    }

    fn diagnose(
        &self,
        mut report: Report,
        origin: Origin,
        text: &[u8],
        basis: Basis,
    ) -> Result<Prepared> {
        let Analysis {
            facts, diagnosis, ..
        } = self.diagnose_text(&report, text, report.known(), &basis);
        report.learn(&facts);

        let kept = Kept::new(
            if report.outcome.is_failure() {
                text
            } else {
                &[]
            },
            &facts.inputs,
        )?;
        let diagnosed = DiagnosedReport {
            report,
            diagnosis,
            basis,
            echoes: Vec::new(),
            origin,
        };
        Ok((Content::Report(Box::new(diagnosed)), kept))
    }

    /// Returns whether the report has a log that may be asked for.
    pub fn can_fetch(&self, report: &Report) -> bool {
        let is_listed = |link: &String| fetch::host_of(&self.config.log_hosts, link).is_some();
        self.fetches
            && report.outcome.is_failure()
            && report.log_url.as_ref().is_some_and(is_listed)
    }

    pub fn may_read_build_data(&self, folder: &str) -> bool {
        self.fetches
            && fetch::host_of(&self.config.log_hosts, folder).is_some_and(|host| host.build_data)
    }

    /// Returns whether a poudriere log in a folder lacks its last lines and shows no sure error, as
    /// while it is being copied.
    pub fn is_cut_short(&self, report: &Report, analysis: &Analysis) -> bool {
        let is_on_disk = report
            .log_url
            .as_ref()
            .is_some_and(|link| self.config.is_mirrored_on_disk(link));
        is_on_disk
            && report.sender.framework == Framework::Ports
            && analysis.diagnosis.guess
            && !analysis.facts.has_trailer
    }

    /// Why a report that has just arrived has no log yet.
    pub fn pending(&self, report: &Report) -> Basis {
        match &report.log_url {
            None => Basis::default(),
            Some(_) if !self.fetches => Basis::NoLog("was not fetched".into()),
            Some(_) if self.can_fetch(report) => Basis::NoLog("has not been fetched yet".into()),
            Some(_) => Basis::NoLog(Unavailable::Unlisted.to_string()),
        }
    }
}

impl FetchedLog {
    pub fn new(log: Log) -> Result<FetchedLog, Unavailable> {
        fault::panic_point(&log.text);
        Ok(FetchedLog {
            kept: Kept::new(&log.text, &log.analysis.facts.inputs)?,
            basis: if log.only_end {
                Basis::LogEnd
            } else {
                Basis::Log
            },
            analysis: log.analysis,
        })
    }
}

fn arrival(raw: &RawMail, mail: &Mail, (content, kept): Prepared) -> Arrival {
    // Senders reuse and omit Message-IDs, so the key has the rest of what is known.
    let name = mail
        .message_id
        .clone()
        .unwrap_or_else(|| stable_hash(&[&raw.bytes]).to_string());
    let subject = mail::name(&mail.subject);
    let detail = match &content {
        Content::Report(diagnosed) => diagnosed.report.identity().to_string(),
        Content::Unreadable(reason) | Content::Refused(reason) => reason.clone(),
        Content::Mute(_) | Content::Ignored(_) | Content::Alert(_) => String::new(),
    };
    let key = format!(
        "{name}\n{subject}\n{}\n{detail}",
        spell_optional(None, mail.date.map(|date| date.0))
    );
    Arrival {
        key: ArrivalKey(stable_hash(&[key.as_bytes()])),
        mail: Some(MailHeading {
            message_id: mail.message_id.clone(),
            subject,
        }),
        date: mail.date,
        content,
        kept,
        reach: Reach::Port,
        is_undated: false,
    }
}

fn unreadable(reason: String, raw: &RawMail) -> Result<Prepared> {
    let start = &raw.bytes[..raw.bytes.len().min(KEPT_LIMIT)];
    Ok((
        Content::Unreadable(reason),
        Kept::new(start, &BuildInputs::default())?,
    ))
}

/// Treats a mail whose reading panicked as unreadable, so that it is kept and the operator is told.
fn set_aside(raw: &RawMail, bug: &fault::Bug) -> Result<Vec<Arrival>> {
    let prepared = unreadable(format!("it {bug}"), raw)?;
    Ok(vec![arrival(
        raw,
        &mail::parse_header(&raw.bytes),
        prepared,
    )])
}
