//! Decides who is due a digest and what it says.
//!
//! A digest's bytes and its "told" marks are committed together, before it is sent. After a
//! crash it is therefore either queued as it was, or was never made.

mod due;
mod gather;

use anyhow::Result;
use jiff::tz::TimeZone;
use tracing::info;

use super::{Audience, Pipeline};
use crate::digest::{self, Content, Digest, Envelope, Notice, Occasion, Topic, links};
use crate::store::{OutboxState, Recipient};
use crate::time::{Time, days};
use crate::track::ReportId;
use crate::track::mute::Ticket;
use crate::track::news::{Mark, News};
use due::Due;
use gather::{Gathered, World};

const HEARTBEAT_AFTER: std::time::Duration = days(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// On schedule; more mail may be about to arrive.
    Daemon,
    /// On schedule; all mail has been read.
    Once,
    /// Everything, whatever the schedule, the wait and the cap.
    Now,
}

/// What one look at all recipients came to.
#[derive(Default)]
pub struct Round {
    pub drafts: Vec<Draft>,
    /// Recipients' schedules whose due time has been served.
    served: Vec<(i64, String)>,
    /// When a digest may next fall due without any new mail.
    pub next: Option<Time>,
    /// Some recipient was passed over, as an earlier digest of theirs is still queued.
    pub passed_over: bool,
}

pub struct Draft {
    pub digest: Digest,
    recipient: Recipient,
    marks: Vec<(ReportId, Mark)>,
    has_news: bool,
    has_notices: bool,
}

impl Round {
    fn look_again_at(&mut self, time: Option<Time>) {
        self.next = self.next.into_iter().chain(time).min();
    }
}

impl Pipeline {
    /// Queues the digests that are due.
    pub fn announce(&self, urgency: Urgency, now: Time) -> Result<Round> {
        self.track()?;
        // While a digest cannot be delivered its news gathers, so an outage ends in one more mail.
        let unsent = self.store.unsent()?;
        let is_free = |recipient: &Recipient| {
            !unsent.iter().any(|row| row.state == OutboxState::Queued && row.to == recipient.address)
        };
        let round = Round {
            passed_over: unsent.iter().any(|row| row.state == OutboxState::Queued),
            ..self.plan(urgency, now, is_free)?
        };
        for (recipient, schedule) in &round.served {
            self.store.set_last_due(*recipient, schedule, now)?;
        }
        for Draft { digest, recipient, marks, has_news, has_notices } in &round.drafts {
            let id = self.store.enqueue(recipient.id, digest, now)?;
            for (report, mark) in marks {
                tracing::debug!(report = report.0, digest = id, "covered for {}", recipient.address);
                self.store.mark(*report, recipient.id, *mark, id)?;
            }
            if *has_news {
                self.store.set_last_digest(recipient.id, now)?;
                self.store.clear_confirmations(&recipient.address)?;
            }
            if *has_notices {
                self.store.clear_notices()?;
            }
            info!(digest = id, "queued for {}: {}", recipient.address, digest.subject);
        }
        Ok(round)
    }

    /// Works the digests out and changes nothing.
    pub fn plan(&self, urgency: Urgency, now: Time, is_free: impl Fn(&Recipient) -> bool) -> Result<Round> {
        let (mutes, mut world, mut round) = (self.store.mutes()?, World::default(), Round::default());
        let serial = self.store.next_serial()?;
        for recipient in self.store.recipients()?.iter().filter(|recipient| is_free(recipient)) {
            let audience = Audience::new(self, recipient, &mutes, now);
            let mut due = Due::find(&audience, urgency)?;
            let mut gathered = gather::gather(&audience, &due.watches, &mut world)?;
            if let Some(ready) = due.hold(&gathered, &audience, urgency) {
                round.look_again_at(Some(ready));
                gathered = gather::gather(&audience, &due.watches, &mut world)?;
            }
            round.look_again_at(due.next);
            round.served.extend(due.served.iter().map(|schedule| (recipient.id, schedule.clone())));
            let occasion = self.occasion(&audience, &due, &gathered)?;
            let mut notices = if self.config().operator.as_ref() == Some(&recipient.address) {
                self.store.notices()?
            } else {
                Vec::new()
            };
            // Unreadable mail waits for the operator's schedule, if they have one.
            if !due.takes_notices && notices.iter().all(|notice| notice.topic == Topic::Unreadable) {
                notices.clear();
            }
            if occasion.is_some() || !notices.is_empty() {
                let news = occasion.map(|occasion| (occasion, gathered));
                round.drafts.push(self.draft(
                    &audience,
                    news,
                    &notices,
                    serial + round.drafts.len() as i64,
                )?);
            }
        }
        Ok(round)
    }

    /// Why the recipient gets a digest now, if they do.
    fn occasion(&self, audience: &Audience, due: &Due, gathered: &Gathered) -> Result<Option<Occasion>> {
        let last = audience.recipient.last_digest.unwrap_or(audience.recipient.created);
        let quiet = audience.now.since(last);
        let has = |test: fn(News) -> bool| gathered.entries.iter().any(|entry| test(entry.news));
        Ok(if has(News::sends_digest) {
            Some(Occasion::News)
        } else if has(|news| news == News::StillFailing)
            && due
                .watches
                .iter()
                .any(|watch| watch.remind.is_some_and(|every| quiet + due::SLACK.min(every / 20) >= every))
        {
            Some(Occasion::Reminder)
        } else if quiet >= HEARTBEAT_AFTER && due.watches.iter().any(|watch| watch.heartbeat) {
            Some(Occasion::Heartbeat(self.store.mails_since(last)?))
        } else {
            None
        })
    }

    fn draft(
        &self,
        audience: &Audience,
        news: Option<(Occasion, Gathered)>,
        notices: &[Notice],
        serial: i64,
    ) -> Result<Draft> {
        let (config, recipient, now) = (self.config(), audience.recipient, audience.now);
        let has_news = news.is_some();
        let (occasion, gathered) = news.unwrap_or((Occasion::News, Gathered::default()));
        let (signer, from) = (self.store.signer()?, config.from()?);
        let content = Content {
            occasion,
            entries: &gathered.entries,
            other_mails: gathered.other_mails,
            late_mails: if has_news { recipient.late_mails as usize } else { 0 },
            notices,
            muted: &if has_news { self.store.confirmations(&recipient.address)? } else { Vec::new() },
            since: recipient.last_digest,
            now,
            zone: &audience.watches.first().map_or(TimeZone::UTC, |watch| watch.zone.clone()),
            report_url: config.report_url.as_ref(),
            lead: &|report| self.store.event(report),
            mute_link: &|id| {
                Some(links::mute(
                    config.reply_address.as_ref()?,
                    &signer.token(&Ticket { id, recipient: recipient.id, serial }),
                ))
            },
        };
        let unique = signer.sign(&format!("digest {serial} {}", now.0));
        let message_id = format!("<{}.{}@{}>", now.0 / 1000, &unique[..16], from.email.domain());
        let envelope =
            Envelope { from: &from, to: &recipient.address, operator: config.operator.as_ref(), message_id };
        Ok(Draft {
            digest: digest::compose(&content, &envelope)?,
            recipient: recipient.clone(),
            marks: gathered.marks,
            has_news,
            has_notices: !notices.is_empty(),
        })
    }
}
