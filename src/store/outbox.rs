//! Digests on their way out. Each is always in one named state.

use anyhow::{Context, Result};
use rusqlite::Params;

use super::Store;
use crate::config::Address;
use crate::digest::Digest;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutboxState {
    Queued,
    Sent,
    Parked,
    /// It was parked, and the operator gave it up.
    Discarded,
}

impl OutboxState {
    pub fn name(self) -> &'static str {
        match self {
            OutboxState::Queued => "queued",
            OutboxState::Sent => "sent",
            OutboxState::Parked => "parked",
            OutboxState::Discarded => "discarded",
        }
    }
}

#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: i64,
    pub to: Address,
    pub message_id: String,
    pub subject: String,
    pub created: Time,
    pub state: OutboxState,
    pub tries: u32,
    pub next_try: Time,
    pub error: Option<String>,
}

impl Store {
    fn outbox(&self, condition: &str, params: impl Params) -> Result<Vec<OutboxRow>> {
        let columns = "o.id, address, message_id, subject, o.created, state, tries, next_try, error";
        self.rows(&format!("SELECT {columns} FROM outbox o JOIN recipient r ON r.id = o.recipient WHERE {condition} ORDER BY o.id"), params, |row| {
            let (id, to, message_id, subject, created, state, tries, next_try, error) = row.try_into()?;
            Ok(OutboxRow { id, to, message_id, subject, created, state, tries, next_try, error })
        })
    }

    pub fn unsent(&self) -> Result<Vec<OutboxRow>> {
        self.outbox("state IN ('queued', 'parked')", [])
    }

    pub fn outbox_row(&self, id: i64) -> Result<Option<OutboxRow>> {
        Ok(self.outbox("o.id = ?", [id])?.pop())
    }

    pub fn outbox_with_id(&self, message_id: &str) -> Result<Option<OutboxRow>> {
        Ok(self.outbox("message_id = ?", [format!("<{message_id}>")])?.pop())
    }

    /// No earlier digest has had this number.
    pub fn next_serial(&self) -> Result<i64> {
        Ok(self.value::<i64>("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'", [])?.unwrap_or(0) + 1)
    }

    pub fn enqueue(&self, recipient: i64, digest: &Digest, now: Time) -> Result<i64> {
        let sql = "INSERT INTO outbox (recipient, message_id, subject, created, state, text, bytes) VALUES (?, ?, ?, ?, 'queued', ?, ?)";
        self.run(sql, (recipient, &digest.message_id, &digest.subject, now, &digest.text, &digest.bytes))?;
        Ok(self.db.last_insert_rowid())
    }

    pub fn digest(&self, row: &OutboxRow) -> Result<Digest> {
        let found =
            self.rows("SELECT text, bytes FROM outbox WHERE id = ?", [row.id], |row| row.try_into())?.pop();
        let (text, bytes) = found.context("a queued digest is missing")?;
        Ok(Digest {
            to: row.to.clone(),
            message_id: row.message_id.clone(),
            subject: row.subject.clone(),
            text,
            bytes,
        })
    }

    pub fn save_delivery(&self, row: &OutboxRow) -> Result<()> {
        let sql = "UPDATE outbox SET state = ?1, tries = ?2, next_try = ?3, error = ?4,
            text = iif(?1 = 'sent', '', text), bytes = iif(?1 = 'sent', x'', bytes) WHERE id = ?5";
        self.run(sql, (row.state, row.tries, row.next_try, &row.error, row.id)).map(drop)
    }

    /// When the recipient's digests between the two times were made, oldest first.
    pub fn digests_between(&self, recipient: i64, from: Time, to: Time) -> Result<Vec<Time>> {
        self.values("SELECT created FROM outbox WHERE recipient = ? AND created > ? AND created <= ? ORDER BY created", (recipient, from, to))
    }
}
