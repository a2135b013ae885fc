//! How far each source has been read, and whether it can be read.

use anyhow::{Context, Result};
use rusqlite::named_params;

use super::{Store, Transaction};
use crate::source::{FileKey, Position, Progress, Spent};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub(super) i64);

#[derive(Clone, Debug)]
pub struct SourceRow {
    pub id: SourceId,
    pub position: Position,
    /// When a read last ended well.
    pub last_good: Option<Time>,
    /// Why the last read failed, if it did.
    pub error: Option<String>,
    pub down_since: Option<Time>,
    /// The operator has been told of the present outage.
    pub operator_told: bool,
}

impl Store {
    pub fn source(&self, name: &str) -> Result<Option<SourceRow>> {
        let mut found = self.rows("SELECT * FROM source WHERE name = ?", [name], |row| {
            Ok(SourceRow {
                id: row.get("id")?,
                position: Position {
                    floor: row.get("floor")?,
                    first_read_done: row.get("first_read_done")?,
                    uid_validity: row.get("uid_validity")?,
                    last_uid: row.get("last_uid")?,
                    spent: Spent {
                        bytes: row.get::<_, i64>("spent_bytes")?.cast_unsigned(),
                        since: row.get("spent_since")?,
                    },
                },
                last_good: row.get("last_good")?,
                error: row.get("error")?,
                down_since: row.get("down_since")?,
                operator_told: row.get("operator_told")?,
            })
        })?;
        Ok(found.pop())
    }

    /// The files of a maildir that have been read.
    pub fn files_read(&self, source: SourceId) -> Result<Vec<FileKey>> {
        self.values("SELECT key FROM file WHERE source = ?", [source])
    }
}

impl Transaction<'_> {
    /// Adds the source if it is new. It is read anew if `floor` reaches further back than before,
    /// or if the `settings` differ that decide which mails are reports.
    pub fn open_source(&self, name: &str, floor: Time, settings: u64) -> Result<SourceRow> {
        let started_over = self.changes(
            "INSERT INTO source (name, floor, settings) VALUES (:name, :floor, :settings)
             ON CONFLICT (name) DO UPDATE
             SET floor = min(floor, :floor), settings = :settings, first_read_done = 0, last_uid = 0
             WHERE :floor < floor OR :settings != settings",
            named_params! { ":name": name, ":floor": floor, ":settings": settings.cast_signed() },
        )?;
        let source = self
            .source(name)?
            .context("a source that was just stored is missing")?;
        if started_over > 0 {
            self.run("DELETE FROM file WHERE source = ?", [source.id])?;
        }
        Ok(source)
    }

    /// Moves a source's position past a batch of mail.
    pub fn advance(&self, source: SourceId, progress: &Progress) -> Result<()> {
        self.run(
            "UPDATE source SET first_read_done = :done, uid_validity = :validity, last_uid = :uid,
                 spent_bytes = :spent, spent_since = :spent_since
             WHERE id = :id",
            named_params! {
                ":done": progress.position.first_read_done,
                ":validity": progress.position.uid_validity,
                ":uid": progress.position.last_uid,
                ":spent": progress.position.spent.bytes.cast_signed(),
                ":spent_since": progress.position.spent.since,
                ":id": source,
            },
        )?;
        for key in &progress.read {
            self.run(
                "INSERT OR IGNORE INTO file (source, key) VALUES (?, ?)",
                (source, key),
            )?;
        }
        for key in &progress.gone {
            self.run(
                "DELETE FROM file WHERE source = ? AND key = ?",
                (source, key),
            )?;
        }
        Ok(())
    }

    /// Stores how the source's last read ended.
    pub fn save_read(&self, source: &SourceRow) -> Result<()> {
        self.run(
            "UPDATE source SET last_good = :last_good, error = :error, down_since = :down_since,
                 operator_told = :operator_told
             WHERE id = :id",
            named_params! {
                ":last_good": source.last_good,
                ":error": source.error,
                ":down_since": source.down_since,
                ":operator_told": source.operator_told,
                ":id": source.id,
            },
        )
    }
}
