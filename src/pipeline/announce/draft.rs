//! Writes a recipient's digest, in as many parts as it takes, and works out what each part tells.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::tz::TimeZone;

use super::gather::Gathered;
use super::port_entry;
use crate::digest::{
    self, Contents, Digest, Entry, Envelope, Form, MAX_PARTS, Notice, Occasion, Printed,
};
use crate::intake::ReportId;
use crate::present::links;
use crate::query::View;
use crate::query::audience::Audience;
use crate::query::details::DetailLoader;
use crate::track::mute::Ticket;
use crate::track::problem::ProblemId;
use crate::track::telling::Telling;
use crate::track::{DigestId, RecipientId};

/// One part of a digest, with what has to be recorded when it is queued.
pub struct Draft {
    pub digest: Digest,
    pub recipient: RecipientId,
    pub counted: Vec<ReportId>,
    /// What they will have been told. With `None`, the record of a problem is removed.
    pub tellings: Vec<(ProblemId, Option<Telling>)>,
    /// The news that neither this part nor an earlier one had room for.
    pub left_over: BTreeSet<ProblemId>,
    pub has_news: bool,
    pub has_notices: bool,
}

pub struct Drafter<'a> {
    pub audience: &'a Audience<'a>,
    pub details: &'a DetailLoader<'a>,
    /// Without one, the digest has only the notices.
    pub occasion: Option<Occasion>,
    pub notices: &'a [Notice],
}

impl Drafter<'_> {
    /// Writes the parts, which will be queued as `first_id` and the ids after it.
    pub fn drafts(&self, mut gathered: Gathered, first_id: DigestId) -> Result<Vec<Draft>> {
        self.complete(&mut gathered.entries)?;
        let mut drafts = Vec::new();
        for part in 0..MAX_PARTS {
            let id = DigestId(first_id.0 + part as i64);
            let (digest, printed) = self.compose(&gathered, part, id)?;
            drafts.push(self.take_printed(&mut gathered, digest, &printed, id));
            if printed.left_out.is_empty() {
                break;
            }
        }
        Ok(drafts)
    }

    fn form(&self) -> Form {
        let channel = self
            .audience
            .view
            .config
            .channel(&self.audience.recipient.address);
        channel.map_or(Form::Mail, |channel| channel.form)
    }

    /// Loads the extent and suspects of known failures, where the digest needs them: JSON has them
    /// for all, and a new failure may join the upgrade of a known one.
    fn complete(&self, entries: &mut [Entry]) -> Result<()> {
        let has_upgrade = entries.iter().any(|entry| entry.upgrade().is_some());
        for entry in entries.iter_mut().filter(|entry| entry.detail.is_none()) {
            if self.form() == Form::Json || (has_upgrade && entry.decision.is_of_known_failure()) {
                entry.overview = self.details.detail(&entry.failure)?.overview;
            }
        }
        Ok(())
    }

    fn compose(&self, gathered: &Gathered, part: usize, id: DigestId) -> Result<(Digest, Printed)> {
        let (View { store, config, now }, recipient) =
            (self.audience.view, self.audience.recipient);
        let begins_news = part == 0 && self.occasion.is_some();
        let signer = store.signer()?;
        let mute_link = |subject| {
            let token = signer.token(&Ticket {
                id: subject,
                recipient: recipient.id,
                digest: id,
            });
            Some(links::mute(config.reply_address.as_ref()?, &token))
        };
        let contents = Contents {
            occasion: self.occasion.unwrap_or(Occasion::News),
            part,
            recipient: &recipient.address,
            entries: &gathered.entries,
            ports: &gathered.ports,
            left_over: &recipient.left_over,
            other_mails: gathered.other_mails,
            late_mails: if begins_news {
                recipient.late_mails as usize
            } else {
                0
            },
            notices: if part == 0 { self.notices } else { &[] },
            muted: &if begins_news {
                store.confirmations(&recipient.address)?
            } else {
                Vec::new()
            },
            since: recipient.last_digest,
            now,
            zone: &self
                .audience
                .watches
                .first()
                .map_or(TimeZone::UTC, |watch| watch.zone.clone()),
            report_url: config.report_url.as_ref(),
            has_submissions: gathered.has_submissions,
            mute_link: &mute_link,
        };
        let from = config.from()?;
        let unique = signer.sign(&format!("digest {id} {}", now.0));
        let envelope = Envelope {
            from: &from,
            form: self.form(),
            to: &recipient.address,
            operator: config.operator.as_ref(),
            message_id: format!(
                "<{}.{part}{}@{}>",
                now.0 / 1000,
                &unique[..15],
                from.email.domain()
            ),
        };
        digest::compose(&contents, &envelope)
    }

    /// Moves what a part has printed out of `gathered`, and into the record of what was told.
    fn take_printed(
        &self,
        gathered: &mut Gathered,
        digest: Digest,
        printed: &Printed,
        id: DigestId,
    ) -> Draft {
        let now = self.audience.view.now;
        let (mut counted, mut tellings) = (std::mem::take(&mut gathered.other_reports), Vec::new());
        gathered.other_mails = 0;
        let pending = std::mem::take(&mut gathered.pending);
        for (entry, mut pending) in std::mem::take(&mut gathered.entries)
            .into_iter()
            .zip(pending)
        {
            if printed.left_out.contains(&entry.id()) {
                gathered.entries.push(entry);
                gathered.pending.push(pending);
                continue;
            }
            counted.append(&mut pending.waiting);
            let excerpt = printed.excerpts.get(&entry.failure.id).map(AsRef::as_ref);
            tellings.extend(
                pending
                    .telling(&entry, excerpt, id, now)
                    .map(|told| (entry.id(), Some(told))),
            );
        }
        for entry in gathered
            .ports
            .extract_if(.., |entry| !printed.left_out.contains(&entry.problem.id()))
        {
            let problem = entry.problem.id();
            let told = self.audience.port_tellings.get(&problem);
            tellings.push((problem, port_entry::telling(&entry, told, now)));
        }
        Draft {
            digest,
            recipient: self.audience.recipient.id,
            counted,
            tellings,
            left_over: printed.left_out.clone(),
            has_news: self.occasion.is_some(),
            has_notices: !self.notices.is_empty(),
        }
    }
}
