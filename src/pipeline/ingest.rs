//! Stores what a mail holds, and queues each report for those who watch it.

use anyhow::Result;
use tracing::{debug, info, warn};

use super::{Content, Intake, Pipeline};
use crate::config::Address;
use crate::digest::Topic;
use crate::report::{Report, System, poudriere};
use crate::store::{Fate, MailRow, Packed};
use crate::text::count;
use crate::time::Time;
use crate::track::mute::{Mute, Scope};
use crate::track::{Event, ReportId};

/// The farm of a submission that has no link and names none.
const LOCAL_FARM: &str = "local";
/// A log's first try is due before any retry.
pub const AT_ONCE: Time = Time::BEGINNING;

impl Pipeline {
    /// True if anything may have changed that a digest shows.
    pub fn take(&self, source: &str, intake: Intake, now: Time) -> Result<bool> {
        let Intake { key, message_id, subject, content, .. } = intake;
        let mut row = MailRow {
            message_id,
            source: source.to_owned(),
            received: now,
            fate: Fate::Ignored,
            reason: None,
            report: None,
            raw: None,
        };
        match content {
            Content::Report(event, log) => match self.add_in_series(*event, log, now)? {
                Some((fate, id)) => (row.fate, row.report) = (fate, Some(id)),
                None => row.reason = Some("it is older than the retention".into()),
            },
            Content::SeriesBuilt(event) => {
                (row.fate, row.report) = (Fate::Report, self.close_series(*event, now)?)
            }
            Content::Unreadable(reason, raw) => {
                (row.fate, row.reason, row.raw) = (Fate::Unreadable, Some(reason), Some(raw))
            }
            Content::Refused(reason) => (row.fate, row.reason) = (Fate::Refused, Some(reason)),
            Content::Mute(token) => {
                let (fate, reason) = self.mute_by_mail(&token, now)?;
                (row.fate, row.reason) = (fate, Some(reason));
            }
            Content::Ignored(reason) => row.reason = Some(reason.into()),
        }
        let is_new = self.store.add_mail(key, &row)?;
        let (id, reason) =
            (row.message_id.as_deref().unwrap_or("no Message-ID"), row.reason.as_deref().unwrap_or_default());
        match row.fate {
            Fate::Unreadable if is_new => {
                warn!("could not read the mail {subject:?} <{id}>: {reason}");
                self.store.add_notice(Topic::Unreadable, &format!("\"{subject}\" <{id}>: {reason}"))?;
            }
            Fate::Refused if is_new => warn!("refused the mail {subject:?} <{id}>: {reason}"),
            Fate::Ignored => debug!("ignored the mail <{id}>: {reason}"),
            _ => {}
        }
        Ok(!matches!(row.fate, Fate::Ignored | Fate::Refused))
    }

    /// `None` if the report is so old that it may have been told and forgotten.
    pub(super) fn add_report(
        &self,
        mut event: Event,
        log: Option<Packed>,
        now: Time,
    ) -> Result<Option<(Fate, ReportId)>> {
        self.complete(&mut event.report, now)?;
        if let Some(stored) = self.store.event_like(&event.report)? {
            let id = stored.id;
            let fate = match (stored.mailed, event.mailed) {
                (_, false) => Fate::Duplicate,
                (false, true) => self.add_late_mail(stored, event, log, now)?,
                (true, true) => self.add_copy(stored, &event.report.maintainers, now)?,
            };
            return Ok(Some((fate, id)));
        }
        if event.report.dated <= self.store.horizon()? {
            return Ok(None);
        }
        let report = &event.report;
        let recipients = self.recipients(report);
        // A success may arrive before the failure that it ends.
        let watched = !recipients.is_empty() || !report.outcome.is_failure();
        let id = self.store.add_event(&event, watched, self.log_due(&event).filter(|_| watched), now)?;
        if let Some(log) = log {
            self.store.save_log(id, &log, &self.reader.revision, now)?;
        }
        self.route(id, &recipients, now)?;
        if let Some((url, _)) = report
            .log_url
            .as_ref()
            .filter(|_| report.repeats)
            .and_then(|url| poudriere::split_log_url(url, &report.target))
        {
            self.store.locate_jail(&report.farm, &report.target, url, report.time())?;
        }
        let outcome = if report.outcome.is_failure() { "failed" } else { "did not fail" };
        info!(
            report = id.0,
            "{} {outcome} on {}; for {}",
            report.port,
            report.target,
            count(recipients.len(), "recipient")
        );
        Ok(Some((Fate::Report, id)))
    }

    /// Fills in what only the state knows.
    fn complete(&self, report: &mut Report, now: Time) -> Result<()> {
        report.distrust_future(now);
        if report.farm.is_empty() {
            let places = self.store.places_of(&report.port, &report.target)?;
            let only_farm = places.first().filter(|first| places.iter().all(|place| place.0 == first.0));
            report.farm = only_farm.map_or(LOCAL_FARM, |(farm, _)| farm).to_owned();
            // A bare log does not name its Hydra jobset or nixbot project.
            if let ([(_, flavor)], System::Other, "") = (&places[..], report.system, &*report.flavor) {
                report.flavor.clone_from(flavor);
            }
        }
        if report.system == System::Buildbot && report.outcome.is_failure() {
            // Each build mails its own committers, and those of the earlier ones still wait for news.
            let previous = self.store.event_before(report)?.map(|event| event.report);
            if let Some(previous) = previous.filter(|previous| previous.outcome.is_failure()) {
                report.add_maintainers(&previous.maintainers);
            }
        }
        if !report.outcome.is_failure() {
            // So that a fix reaches whoever heard of the failure.
            let known = self.store.known_maintainers(&report.farm, &report.port, &report.target)?;
            if !known.is_empty() {
                report.maintainers = known;
            }
        }
        Ok(())
    }

    /// Build data found this failure first; its mail knows more.
    fn add_late_mail(&self, stored: Event, mailed: Event, log: Option<Packed>, now: Time) -> Result<Fate> {
        let report = Report { flavor: stored.report.flavor.clone(), ..mailed.report };
        let mut event = Event { report, mailed: true, ..stored };
        if let Some(log) = log.filter(|_| !event.basis.is_log()) {
            (event.phase, event.finding) = (mailed.phase, mailed.finding);
            self.store.save_log(event.id, &log, &self.reader.revision, now)?;
        }
        self.store.count_late_mail(event.id)?;
        self.store.update_event(&event)?;
        self.offer(&event, now)?;
        Ok(Fate::Report)
    }

    /// Hydra mails each of a job's maintainers a copy of their own.
    fn add_copy(&self, mut stored: Event, maintainers: &[String], now: Time) -> Result<Fate> {
        if stored.report.add_maintainers(maintainers) {
            self.store.update_event(&stored)?;
            self.offer(&stored, now)?;
        }
        Ok(Fate::Duplicate)
    }

    /// Queues a stored report for those who watch it now.
    pub(super) fn offer(&self, event: &Event, now: Time) -> Result<()> {
        let recipients = self.recipients(&event.report);
        if !recipients.is_empty() {
            self.store.watch(event.id, self.log_due(event))?;
        }
        self.route(event.id, &recipients, now)
    }

    pub(super) fn recipients(&self, report: &Report) -> Vec<Address> {
        let subject = report.subject();
        let mut recipients: Vec<_> =
            self.config().watches.iter().flat_map(|watch| watch.recipients(&subject)).collect();
        recipients.sort();
        recipients.dedup();
        recipients
    }

    fn route(&self, report: ReportId, recipients: &[Address], now: Time) -> Result<()> {
        recipients
            .iter()
            .try_for_each(|address| self.store.route(report, self.store.recipient_id(address, now)?))
    }

    fn log_due(&self, event: &Event) -> Option<Time> {
        (!event.basis.is_log() && self.reader.can_fetch(&event.report)).then_some(AT_ONCE)
    }

    /// The token alone decides whose mute it is: the From of a mail proves nothing.
    fn mute_by_mail(&self, token: &str, now: Time) -> Result<(Fate, String)> {
        let ignored = |reason: &str| Ok((Fate::Ignored, format!("it asks for a mute, but {reason}")));
        let Some(ticket) =
            self.store.signer()?.verify(token).filter(|_| self.config().reply_address.is_some())
        else {
            return ignored("its token is not valid");
        };
        let recipient =
            self.store.recipients()?.into_iter().find(|recipient| recipient.id == ticket.recipient);
        let failures = self.store.failures_by_id(ticket.id)?;
        let (Some(recipient), Some(failure)) = (recipient, failures.first()) else {
            return ignored("its failure is forgotten");
        };
        if !self.store.use_token(token)? {
            return ignored("its token was used before");
        }
        let id = self.store.current_id(ticket.id)?;
        let what = format!(
            "{} ({id})",
            if failure.id == id {
                failure.port.clone()
            } else {
                format!("one error in {}", count(failures.len(), "port"))
            }
        );
        info!("{} muted {what} by mail", recipient.address);
        let mute = Mute {
            scope: Scope::Id(id),
            recipient: Some(recipient.address.clone()),
            until: None,
            versions: None,
            note: None,
            created: now,
        };
        self.store.add_mute(&mute, Some(&what))?;
        Ok((Fate::Mute, format!("it muted {what} for {}", recipient.address)))
    }
}
