//! Looks at every recipient, and queues the digests that are due.
//!
//! A digest's bytes and the record of what it tells are committed together, before it is sent.
//! After a crash it is therefore either queued as it was, or was never made.

use std::collections::HashSet;

use anyhow::Result;
use tracing::{debug, info};

use super::draft::{Draft, Drafter};
use super::due::{Due, LEFT_OVER_PAUSE, Urgency};
use super::gather::{Gathered, gather};
use crate::base::time::Time;
use crate::config::Config;
use crate::digest::Digest;
use crate::query::View;
use crate::query::audience::Audience;
use crate::query::problems::ProblemIndex;
use crate::store::{Recipient, Transaction};
use crate::track::news::{self, Decide};
use crate::track::problem::ProblemId;
use crate::track::telling::Telling;
use crate::track::{DigestId, RecipientId};

/// What one look at all recipients came to.
#[derive(Default)]
pub struct Round {
    drafts: Vec<Draft>,
    /// What recipients were told and no longer holds, with what is kept of each record.
    outdated: Vec<(RecipientId, ProblemId, Option<Telling>)>,
    /// The schedules whose time had come, whether or not there was news.
    served: Vec<(RecipientId, String)>,
    /// When a digest may next fall due without any new mail.
    pub next: Option<Time>,
    /// Some recipient's news has to wait until a queued digest of theirs has been sent.
    pub passed_over: bool,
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
    decide: &Decide,
) -> Result<Round> {
    if store.is_send_requested()? {
        store.set_send_requested(false)?;
        return announce(store, config, now, Urgency::Now, decide);
    }
    // While a digest cannot be delivered its news gathers, so an outage ends in one more mail.
    let queued = store.queued()?;
    let waiting: HashSet<_> = queued.iter().map(|row| row.to.key()).collect();
    let mut recipients = store.recipients()?;
    recipients.retain(|recipient| !waiting.contains(recipient.address.key()));
    let mut round = plan(View::new(store, config, now), urgency, &recipients, decide)?;
    round.passed_over = !queued.is_empty();
    for (recipient, problem, telling) in &round.outdated {
        store.set_telling(problem, *recipient, telling.as_ref())?;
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
    let id = store.enqueue(*recipient, digest, now)?;
    for (problem, telling) in &draft.tellings {
        store.set_telling(problem, *recipient, telling.as_ref())?;
    }
    for report in &draft.counted {
        debug!(
            report = report.0,
            digest = id.0,
            "covered for {}",
            digest.to
        );
        store.count_in(*report, *recipient, id)?;
    }
    if draft.has_news {
        store.set_last_digest(*recipient, now, &draft.left_over)?;
        store.clear_confirmations(&digest.to)?;
    }
    if draft.has_notices {
        store.clear_notices()?;
    }
    info!(
        digest = id.0,
        "queued for {}: {}", digest.to, digest.subject
    );
    Ok(())
}

/// The digests that wait in the outbox, and those that would be made if all were due now.
pub fn preview(view: View) -> Result<Vec<Digest>> {
    let queued = view.store.queued()?;
    let mut digests = queued
        .iter()
        .map(|row| view.store.digest(row))
        .collect::<Result<Vec<_>>>()?;
    let round = plan(view, Urgency::Now, &view.store.recipients()?, &news::decide)?;
    digests.extend(round.drafts.into_iter().map(|draft| draft.digest));
    Ok(digests)
}

/// Works out the digests of these recipients, and changes nothing.
fn plan(view: View, urgency: Urgency, recipients: &[Recipient], decide: &Decide) -> Result<Round> {
    let first_id = view.store.next_digest_id()?;
    let details = view.detail_loader()?;
    let (mut round, mut index) = (Round::default(), None);
    for recipient in recipients {
        let audience = Audience::new(view, recipient, &details.mutes)?;
        let mut due = Due::find(&audience, urgency)?;
        round.look_again_at(due.next);
        let mut gathered = Gathered::default();
        if !due.watches.is_empty() {
            let index = match &mut index {
                Some(index) => index,
                empty => empty.insert(ProblemIndex::load(view)?),
            };
            gathered = gather(&audience, &due.watches, index, &details, decide)?;
        }
        let outdated = gathered.outdated.drain(..);
        round
            .outdated
            .extend(outdated.map(|(problem, telling)| (recipient.id, problem, telling)));
        let mut occasion = None;
        if let Some(ready) = due.held_until(&gathered, &audience, urgency) {
            round.look_again_at(Some(ready));
            due.takes_notices = false;
        } else {
            round.served.extend(
                due.served
                    .iter()
                    .map(|schedule| (recipient.id, schedule.clone())),
            );
            occasion = due.occasion(&audience, &gathered)?;
        }
        let notices = due.notices_for(&audience, occasion.is_some())?;
        if occasion.is_some() || !notices.is_empty() {
            let drafter = Drafter {
                audience: &audience,
                details: &details,
                occasion,
                notices: &notices,
            };
            let id = DigestId(first_id.0 + round.drafts.len() as i64);
            let drafts = drafter.drafts(occasion.map(|_| gathered).unwrap_or_default(), id)?;
            let is_unfinished = drafts
                .last()
                .is_some_and(|draft| !draft.left_over.is_empty());
            round.look_again_at(is_unfinished.then_some(view.now + LEFT_OVER_PAUSE));
            round.drafts.extend(drafts);
        }
    }
    Ok(round)
}
