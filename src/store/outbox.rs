//! Digests on their way out. Each is always in one named state.

use anyhow::{Context, Result};
use rusqlite::{Params, named_params};

use super::{Store, Transaction};
use crate::base::address::Address;
use crate::base::time::Time;
use crate::digest::Digest;
use crate::track::{DigestId, RecipientId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum OutboxState {
    Queued,
    Sent,
    /// It cannot be sent, and waits for the operator.
    Parked,
    /// It was parked, and the operator gave it up.
    Discarded,
}

impl OutboxState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A digest's place in the outbox, without its text.
#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: DigestId,
    pub to: Address,
    pub message_id: String,
    pub subject: String,
    pub created: Time,
    pub state: OutboxState,
    pub tries: u32,
    pub next_try: Time,
    /// The recipient has asked for a pause until this time.
    pub paused_until: Time,
    /// Why the last try failed.
    pub error: Option<String>,
}

impl Store {
    fn outbox(&self, condition: &str, params: impl Params) -> Result<Vec<OutboxRow>> {
        let sql = format!(
            "SELECT o.id, address, message_id, subject, o.created, state, tries, next_try, error,
                 paused_until
             FROM outbox o JOIN recipient r ON r.id = o.recipient WHERE {condition} ORDER BY o.id"
        );
        self.rows(&sql, params, |row| {
            Ok(OutboxRow {
                id: row.get("id")?,
                to: row.get("address")?,
                message_id: row.get("message_id")?,
                subject: row.get("subject")?,
                created: row.get("created")?,
                state: row.get("state")?,
                tries: row.get("tries")?,
                next_try: row.get("next_try")?,
                paused_until: row.get("paused_until")?,
                error: row.get("error")?,
            })
        })
    }

    /// The digests that are queued or parked, oldest first.
    pub fn unsent(&self) -> Result<Vec<OutboxRow>> {
        self.outbox("state IN ('queued', 'parked')", [])
    }

    /// The digests that are still to be sent, oldest first.
    pub fn queued(&self) -> Result<Vec<OutboxRow>> {
        let mut rows = self.unsent()?;
        rows.retain(|row| row.state == OutboxState::Queued);
        Ok(rows)
    }

    pub fn outbox_row(&self, id: DigestId) -> Result<Option<OutboxRow>> {
        Ok(self.outbox("o.id = ?", [id])?.pop())
    }

    /// Finds a digest by its Message-ID, given without angle brackets.
    pub fn outbox_with_id(&self, message_id: &str) -> Result<Option<OutboxRow>> {
        Ok(self
            .outbox("message_id = ?", [format!("<{message_id}>")])?
            .pop())
    }

    /// The number that the next digest will get. No earlier one has had it.
    pub fn next_digest_id(&self) -> Result<DigestId> {
        let last =
            self.value::<i64>("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'", [])?;
        Ok(DigestId(last.unwrap_or(0) + 1))
    }

    /// The whole of a digest that has not been sent.
    pub fn digest(&self, row: &OutboxRow) -> Result<Digest> {
        let mut found = self.rows(
            "SELECT text, bytes FROM outbox WHERE id = ?",
            [row.id],
            |stored| {
                Ok(Digest {
                    to: row.to.clone(),
                    message_id: row.message_id.clone(),
                    subject: row.subject.clone(),
                    text: stored.get("text")?,
                    bytes: stored.get("bytes")?,
                })
            },
        )?;
        found.pop().context("a queued digest is missing")
    }

    /// When the recipient's digests between the two times were made, oldest first. The parts of one
    /// digest count once.
    pub fn digests_between(
        &self,
        recipient: RecipientId,
        from: Time,
        to: Time,
    ) -> Result<Vec<Time>> {
        self.values(
            "SELECT DISTINCT created FROM outbox
             WHERE recipient = :recipient AND created > :from AND created <= :to ORDER BY created",
            named_params! { ":recipient": recipient, ":from": from, ":to": to },
        )
    }
}

impl Transaction<'_> {
    pub fn enqueue(&self, recipient: RecipientId, digest: &Digest, now: Time) -> Result<DigestId> {
        self.run(
            "INSERT INTO outbox (recipient, message_id, subject, created, state, text, bytes)
             VALUES (:recipient, :message_id, :subject, :now, 'queued', :text, :bytes)",
            named_params! {
                ":recipient": recipient,
                ":message_id": digest.message_id,
                ":subject": digest.subject,
                ":now": now,
                ":text": digest.text,
                ":bytes": digest.bytes,
            },
        )?;
        Ok(DigestId(self.db.last_insert_rowid()))
    }

    /// Stores how a digest's delivery stands. The text of one that is sent is dropped.
    pub fn save_delivery(&self, row: &OutboxRow) -> Result<()> {
        self.run(
            "UPDATE outbox SET state = :state, tries = :tries, next_try = :next_try, error = :error,
                 paused_until = :paused_until,
                 text = iif(:state = 'sent', '', text), bytes = iif(:state = 'sent', x'', bytes)
             WHERE id = :id",
            named_params! {
                ":state": row.state,
                ":tries": row.tries,
                ":next_try": row.next_try,
                ":error": row.error, ":paused_until": row.paused_until,
                ":id": row.id,
            },
        )
    }
}
