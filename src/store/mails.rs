//! What became of each mail, and the notices for the operator.

use anyhow::Result;

use super::{Packed, Store};
use crate::digest::{Notice, Topic};
use crate::time::Time;
use crate::track::ReportId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Report,
    /// Its report had already arrived by another mail.
    Duplicate,
    Unreadable,
    Refused,
    Mute,
    Ignored,
}

pub struct MailRow {
    pub message_id: Option<String>,
    pub source: String,
    pub received: Time,
    pub fate: Fate,
    pub reason: Option<String>,
    pub report: Option<ReportId>,
    pub raw: Option<Packed>,
}

impl Store {
    /// False if the mail with this key was stored before.
    pub fn add_mail(&self, key: u64, mail: &MailRow) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO mail (key, message_id, source, received, fate, reason, report, raw) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let MailRow { message_id, source, received, fate, reason, report, raw } = mail;
        Ok(self.run(sql, (key.cast_signed(), message_id, source, received, fate, reason, report, raw))? > 0)
    }

    pub fn mails_with_id(&self, message_id: &str) -> Result<Vec<MailRow>> {
        self.rows("SELECT message_id, source, received, fate, reason, report, raw FROM mail WHERE message_id = ? ORDER BY id", [message_id], |row| {
            let (message_id, source, received, fate, reason, report, raw) = row.try_into()?;
            Ok(MailRow { message_id, source, received, fate, reason, report, raw })
        })
    }

    pub fn mails_since(&self, since: Time) -> Result<usize> {
        self.count("SELECT count(*) FROM mail WHERE received > ?", [since])
    }

    /// `fate` is `Unreadable` or `Refused`.
    pub fn troubled_mails_since(&self, fate: Fate, since: Time) -> Result<usize> {
        self.count(
            "SELECT count(*) FROM mail WHERE fate IN ('unreadable', 'refused') AND fate = ? AND received > ?",
            (fate, since),
        )
    }

    pub fn add_notice(&self, topic: Topic, text: &str) -> Result<()> {
        self.run("INSERT INTO notice (topic, text) VALUES (?, ?)", (topic, text)).map(drop)
    }

    pub fn notices(&self) -> Result<Vec<Notice>> {
        self.rows("SELECT topic, text FROM notice ORDER BY id", [], |row| {
            Ok(Notice { topic: row.get(0)?, text: row.get(1)? })
        })
    }

    pub fn clear_notices(&self) -> Result<()> {
        self.run("DELETE FROM notice", []).map(drop)
    }
}
