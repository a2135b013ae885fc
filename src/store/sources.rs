//! How far each source has been read, and whether it can be read.

use anyhow::{Context, Result};
use rusqlite::named_params;

use super::json::Json;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::fetch::poll::Memory;
use crate::source::{FileKey, Position, Progress, Spent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub(super) i64);

impl SourceId {
    /// Stands for the builders that are asked because their failures came by mail.
    pub const MAILED_BUILDERS: SourceId = SourceId(0);
}

#[derive(Clone, Debug)]
pub struct SourceRow {
    pub id: SourceId,
    pub position: Position,
    /// When a read last ended well.
    pub last_good: Option<Time>,
    /// Why the last read failed, if it did.
    pub error: Option<String>,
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
            })
        })?;
        Ok(found.pop())
    }

    pub fn polled(&self, source: SourceId) -> Result<Memory> {
        let sql = "SELECT name, seen FROM polled WHERE source = ?";
        Ok(self
            .rows(sql, [source], |row| {
                Ok((row.get("name")?, row.get::<_, Json<_>>("seen")?.0))
            })?
            .into_iter()
            .collect())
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
            self.run("DELETE FROM polled WHERE source = ?", [source.id])?;
            self.forget_untold_refusals(name)?;
        }
        Ok(source)
    }

    pub fn save_polled(&self, source: SourceId, memory: &Memory) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO polled (source, name, seen) VALUES (?, ?, ?)";
        memory
            .iter()
            .try_for_each(|(name, seen)| self.run(sql, (source, name, Json(seen))))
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

    /// Stores that a read of the source ended now, with its `error` if it failed.
    pub fn save_read(&self, name: &str, error: Option<&str>, now: Time) -> Result<()> {
        let sql = "UPDATE source SET error = ?1, last_good = iif(?1 IS NULL, ?2, last_good) WHERE name = ?3";
        self.run(sql, (error, now, name))
    }
}
