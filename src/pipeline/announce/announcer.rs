//! Writes the digests that `due.rs` finds due, and queues them.
//!
//! A digest's bytes and the record of what it tells are committed together, before it is sent.
//! After a crash it is therefore either queued as it was, or was never made.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::tz::TimeZone;
use tracing::{debug, info};

use super::audience::{Audience, DueAudience};
use super::due::{Due, Urgency};
use super::gather::{self, Gathered, Unsettled};
use crate::base::time::Time;
use crate::config::Config;
use crate::digest::{self, Contents, Digest, EntryId, Envelope, Form, Notice, Occasion};
use crate::intake::ReportId;
use crate::present::links;
use crate::query::View;
use crate::query::details::DetailLoader;
use crate::store::{Recipient, Transaction};
use crate::track::mute::Ticket;
use crate::track::port_news::{Outdated, PortKey, PortNews};
use crate::track::telling::Telling;
use crate::track::{DigestId, FailureId, RecipientId};

/// What one look at all recipients came to.
#[derive(Default)]
pub struct Round {
    drafts: Vec<Draft>,
    /// What recipients were told of ports that are no longer missing in that way.
    outdated: Vec<(RecipientId, Outdated)>,
    /// The schedules whose time had come, whether or not there was news.
    served: Vec<(RecipientId, String)>,
    /// When a digest may next fall due without any new mail.
    pub next: Option<Time>,
    /// Some recipient's news has to wait until a queued digest of theirs has been sent.
    pub passed_over: bool,
}

/// A digest, with what has to be recorded when it is queued.
struct Draft {
    digest: Digest,
    recipient: Recipient,
    counted: BTreeSet<ReportId>,
    /// It had no room for all the news.
    is_partial: bool,
    tellings: Vec<(FailureId, Telling)>,
    port_tellings: Vec<(PortKey, Vec<String>)>,
    has_news: bool,
    has_notices: bool,
}

impl Round {
    fn look_again_at(&mut self, time: Option<Time>) {
        self.next = self.next.into_iter().chain(time).min();
    }
}

/// Queues the digests that are due.
pub fn announce(
    store: &Transaction,
    config: &Config,
    now: Time,
    urgency: Urgency,
) -> Result<Round> {
    if store.is_send_requested()? {
        store.set_send_requested(false)?;
        return announce(store, config, now, Urgency::Now);
    }
    // While a digest cannot be delivered its news gathers, so an outage ends in one more mail.
    let queued = store.queued()?;
    let mut recipients = store.recipients()?;
    recipients.retain(|recipient| !queued.iter().any(|row| row.to == recipient.address));

    let mut round = View::new(store, config, now).plan(urgency, &recipients)?;
    round.passed_over |= !queued.is_empty();
    for (recipient, Outdated { key, facts }) in &round.outdated {
        store.save_port_telling(*recipient, key, &[])?;
        store.save_port_telling(*recipient, key, facts)?;
    }
    for (recipient, schedule) in &round.served {
        store.set_last_due(*recipient, schedule, now)?;
    }
    round
        .drafts
        .iter()
        .try_for_each(|draft| queue_draft(store, now, draft))?;
    Ok(round)
}

fn queue_draft(store: &Transaction, now: Time, draft: &Draft) -> Result<()> {
    let Draft {
        digest, recipient, ..
    } = draft;
    let id = store.enqueue(recipient.id, digest, now)?;
    for (failure, telling) in &draft.tellings {
        store.save_telling(*failure, recipient.id, telling)?;
    }
    for (key, facts) in &draft.port_tellings {
        store.save_port_telling(recipient.id, key, facts)?;
    }
    for report in &draft.counted {
        debug!(
            report = report.0,
            digest = id.0,
            "covered for {}",
            recipient.address
        );
        store.count_in(*report, recipient.id, id)?;
    }
    if draft.has_news {
        store.set_last_digest(recipient.id, now)?;
        store.clear_confirmations(&recipient.address)?;
    }
    if draft.has_notices {
        store.clear_notices()?;
    }
    info!(
        digest = id.0,
        "queued for {}: {}", recipient.address, digest.subject
    );
    Ok(())
}

impl View<'_> {
    /// The digests that wait in the outbox, and those that would be made if all were due now.
    pub fn preview(self) -> Result<Vec<Digest>> {
        let queued = self.store.queued()?;
        let mut digests = queued
            .iter()
            .map(|row| self.store.digest(row))
            .collect::<Result<Vec<_>>>()?;
        let round = self.plan(Urgency::Now, &self.store.recipients()?)?;
        digests.extend(round.drafts.into_iter().map(|draft| draft.digest));
        Ok(digests)
    }

    fn is_anyone_due(self, urgency: Urgency, recipients: &[Recipient]) -> Result<bool> {
        for recipient in recipients {
            if !Due::find(&Audience::new(self, recipient, &[]), urgency)?
                .watches
                .is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Works out the digests of these recipients, and changes nothing.
    fn plan(self, urgency: Urgency, recipients: &[Recipient]) -> Result<Round> {
        let first_id = self.store.next_digest_id()?;
        let mut unsettled = Unsettled::default();
        let details = self.detail_loader()?;
        let mut round = Round::default();
        let is_anyone_due = self.is_anyone_due(urgency, recipients)?;
        let missing = is_anyone_due
            .then(|| self.missing_packages())
            .transpose()?
            .unwrap_or_default();
        for recipient in recipients {
            let audience = Audience::new(self, recipient, &details.mutes);
            let mut due = Due::find(&audience, urgency)?;
            round.look_again_at(due.next);
            let mut gathered = gather::gather(&audience, &due.watches, &mut unsettled, &details)?;
            let mut ports = Vec::new();
            if !due.watches.is_empty() {
                let watcher = DueAudience {
                    audience: &audience,
                    due: &due.watches,
                    missing: &missing,
                };
                let outdated;
                (ports, outdated) =
                    missing.news(&self.store.port_tellings(recipient.id)?, &watcher, self.now);
                round
                    .outdated
                    .extend(outdated.into_iter().map(|telling| (recipient.id, telling)));
                for news in &ports {
                    gathered.has_news = gathered.has_news || watcher.sends(news)?;
                }
            }
            let mut news = None;

            if let Some(ready) = due.held_until(&gathered, &audience, urgency) {
                round.look_again_at(Some(ready));
                due.takes_notices = false;
            } else {
                round.served.extend(
                    due.served
                        .iter()
                        .map(|schedule| (recipient.id, schedule.clone())),
                );
                news = due
                    .occasion(&audience, &gathered)?
                    .map(|occasion| (occasion, gathered, ports));
            }
            let notices = due.notices_for(&audience, news.is_some())?;
            if news.is_some() || !notices.is_empty() {
                let id = DigestId(first_id.0 + round.drafts.len() as i64);
                let draft = self.draft(&audience, &details, news, &notices, id)?;
                if draft.is_partial {
                    // The recipient stays due, so that the rest follows as soon as this is sent.
                    round.served.retain(|(served, _)| *served != recipient.id);
                    round.passed_over = true;
                }
                round.drafts.push(draft);
            }
        }
        Ok(round)
    }

    /// Writes the digest that will be queued as `id`. Without `news` it has only the notices.
    fn draft(
        &self,
        audience: &Audience,
        details: &DetailLoader,
        news: Option<(Occasion, Gathered, Vec<PortNews>)>,
        notices: &[Notice],
        id: DigestId,
    ) -> Result<Draft> {
        let recipient = audience.recipient;
        let has_news = news.is_some();
        let (occasion, gathered, ports) =
            news.unwrap_or((Occasion::News, Gathered::default(), Vec::new()));
        let signer = self.store.signer()?;
        let mute_link = |subject| {
            let token = signer.token(&Ticket {
                id: subject,
                recipient: recipient.id,
                digest: id,
            });
            Some(links::mute(self.config.reply_address.as_ref()?, &token))
        };
        let contents = Contents {
            occasion,
            entries: &gathered.entries,
            ports: &ports,
            report: &|report| self.store.find_report(report),
            mails: gathered.mails,
            other_mails: gathered.other_mails,
            late_mails: if has_news {
                recipient.late_mails as usize
            } else {
                0
            },
            notices,
            muted: &if has_news {
                self.store.confirmations(&recipient.address)?
            } else {
                Vec::new()
            },
            since: recipient.last_digest,
            now: self.now,
            zone: &audience
                .watches
                .first()
                .map_or(TimeZone::UTC, |watch| watch.zone.clone()),
            report_url: self.config.report_url.as_ref(),
            has_submissions: gathered.has_submissions,
            detail: &|failure| details.detail(failure),
            mute_link: &mute_link,
        };
        let from = self.config.from()?;
        let unique = signer.sign(&format!("digest {id} {}", self.now.0));
        let envelope = Envelope {
            from: &from,
            form: self
                .config
                .channel(&recipient.address)
                .map_or(Form::Mail, |channel| channel.form),
            to: &recipient.address,
            operator: self.config.operator.as_ref(),
            message_id: format!(
                "<{}.{}@{}>",
                self.now.0 / 1000,
                &unique[..16],
                from.email.domain()
            ),
        };
        let (digest, printed) = digest::compose(&contents, &envelope)?;
        let mut tellings = Vec::new();
        let mut counted: BTreeSet<_> = gathered.counted.into_iter().collect();
        for (entry, pending) in gathered.entries.iter().zip(gathered.pending) {
            let failure = entry.failure.id;
            if printed.left_out.contains(&EntryId::Failure(failure)) {
                for report in &pending.waiting {
                    counted.remove(report);
                }
            } else if let Some(telling) = pending.telling(
                entry,
                printed.excerpts.get(&failure).map(AsRef::as_ref),
                id,
                *self,
            ) {
                tellings.push((failure, telling));
            }
        }
        let shown = ports
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !printed.left_out.contains(&EntryId::Port(*index)));
        Ok(Draft {
            port_tellings: shown.map(|(_, news)| (news.key, news.facts)).collect(),
            is_partial: !printed.left_out.is_empty(),
            digest,
            recipient: recipient.clone(),
            counted,
            tellings,
            has_news,
            has_notices: !notices.is_empty(),
        })
    }
}
