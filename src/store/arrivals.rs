//! What became of each mail, and the notices for the operator.

use anyhow::Result;
use rusqlite::named_params;

use super::{Store, Transaction};
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::digest::{Notice, Topic};
use crate::intake::ReportId;

/// A hash that is equal for copies of one mail. Each report of a forward has its own.
#[derive(Clone, Copy, Debug)]
pub struct ArrivalKey(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    Report,
    /// Its report had already arrived by another mail.
    Duplicate,
    Unreadable,
    Refused,
    Mute,
    Ignored,
}

/// What the operator is told of a refused mail. Its subject may be forged, so it is not repeated.
pub fn refusal_notice(source: &str, reason: &str) -> String {
    format!("A mail in {source} was refused: {reason}")
}

/// What became of a mail.
pub struct ArrivalRow {
    pub message_id: Option<String>,
    pub source: String,
    pub received: Time,
    pub fate: Fate,
    pub reason: Option<String>,
    pub report: Option<ReportId>,
    /// The mail itself is kept only if it could not be read.
    pub raw: Option<Packed>,
}

impl Store {
    pub fn mails_with_id(&self, message_id: &str) -> Result<Vec<ArrivalRow>> {
        self.rows(
            "SELECT * FROM mail WHERE message_id = ? ORDER BY id",
            [message_id],
            |row| {
                Ok(ArrivalRow {
                    message_id: row.get("message_id")?,
                    source: row.get("source")?,
                    received: row.get("received")?,
                    fate: row.get("fate")?,
                    reason: row.get("reason")?,
                    report: row.get("report")?,
                    raw: row.get("raw")?,
                })
            },
        )
    }

    /// The report that this very mail gave when it was read before.
    pub fn report_of_arrival(&self, key: ArrivalKey) -> Result<Option<ReportId>> {
        self.value("SELECT report FROM mail WHERE key = ?", [key])
    }

    /// Returns whether this very mail was ignored when it was read before.
    pub fn was_ignored(&self, key: ArrivalKey) -> Result<bool> {
        Ok(self.value("SELECT fate FROM mail WHERE key = ?", [key])? == Some(Fate::Ignored))
    }

    /// Counts, up to two, the mails since a time that were unreadable or refused for this reason.
    pub fn mails_troubled_by(&self, reason: &str, since: Time) -> Result<usize> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM mail
                   WHERE fate IN ('unreadable', 'refused') AND received >= ? AND reason = ? LIMIT 2)";
        self.count(sql, (since, reason))
    }

    pub fn mails_since(&self, since: Time) -> Result<usize> {
        self.count("SELECT count(*) FROM mail WHERE received > ?", [since])
    }

    /// When a report last came by the source.
    pub fn last_report_from(&self, source: &str) -> Result<Option<Time>> {
        self.value("SELECT received FROM mail WHERE source = ? AND report IS NOT NULL ORDER BY received DESC LIMIT 1", [source])
    }

    /// Counts the mails with this `fate`, which is `Unreadable` or `Refused`.
    pub fn troubled_mails_since(&self, fate: Fate, since: Time) -> Result<usize> {
        // The first condition lets SQLite use the index of such mails.
        let sql = "SELECT count(*) FROM mail
                   WHERE fate IN ('unreadable', 'refused') AND fate = ? AND received > ?";
        self.count(sql, (fate, since))
    }

    /// The notices that the operator has not been sent, oldest first.
    pub fn notices(&self) -> Result<Vec<Notice>> {
        self.rows("SELECT topic, text FROM notice ORDER BY id", [], |row| {
            Ok(Notice {
                topic: row.get("topic")?,
                text: row.get("text")?,
            })
        })
    }
}

impl Transaction<'_> {
    /// Stores a mail's fate unless that was done before, and says whether the mail is new.
    pub fn add_arrival(&self, key: ArrivalKey, mail: &ArrivalRow) -> Result<bool> {
        let added = self.changes(
            "INSERT OR IGNORE INTO mail (key, message_id, source, received, fate, reason, report, raw)
             VALUES (:key, :message_id, :source, :received, :fate, :reason, :report, :raw)",
            named_params! {
                ":key": key,
                ":message_id": mail.message_id,
                ":source": mail.source,
                ":received": mail.received,
                ":fate": mail.fate,
                ":reason": mail.reason,
                ":report": mail.report,
                ":raw": mail.raw,
            },
        )?;
        Ok(added > 0)
    }

    /// Forgets a source's refused mails if the operator has yet to hear of them. It is about to be
    /// read with other settings, and what is refused again is told then.
    pub(super) fn forget_untold_refusals(&self, source: &str) -> Result<()> {
        let sql = "DELETE FROM notice WHERE instr(text, ?) = 1";
        if self.changes(sql, [refusal_notice(source, "")])? > 0 {
            self.run(
                "DELETE FROM mail WHERE fate = 'refused' AND source = ?",
                [source],
            )?;
        }
        Ok(())
    }

    pub fn add_notice(&self, topic: Topic, text: &str) -> Result<()> {
        self.run(
            "INSERT INTO notice (topic, text) VALUES (?, ?)",
            (topic, text),
        )
    }

    pub fn clear_notices(&self) -> Result<()> {
        self.run("DELETE FROM notice", [])
    }
}
