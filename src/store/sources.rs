//! Each source's position and health.

use anyhow::{Context, Result};

use super::Store;
use crate::source::{FileKey, Position, Progress};
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct SourceRow {
    pub id: i64,
    pub position: Position,
    pub last_good: Option<Time>,
    pub error: Option<String>,
    pub down_since: Option<Time>,
    pub operator_told: bool,
}

impl Store {
    pub fn source(&self, name: &str) -> Result<Option<SourceRow>> {
        let sql = "SELECT id, floor, first_read_done, uid_validity, last_uid, last_good, error, down_since, operator_told FROM source WHERE name = ?";
        let rows = self.rows(sql, [name], |row| {
            let (
                id,
                floor,
                first_read_done,
                uid_validity,
                last_uid,
                last_good,
                error,
                down_since,
                operator_told,
            ) = row.try_into()?;
            Ok(SourceRow {
                id,
                position: Position { floor, first_read_done, uid_validity, last_uid },
                last_good,
                error,
                down_since,
                operator_told,
            })
        });
        Ok(rows?.pop())
    }

    /// Adds the source if it is new. It is read anew if `floor` reaches further back than before,
    /// or if the `settings` differ that decide which mails are reports.
    pub fn open_source(&self, name: &str, floor: Time, settings: u64) -> Result<SourceRow> {
        let sql = "INSERT INTO source (name, floor, settings) VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE
            SET floor = min(floor, ?2), settings = ?3, first_read_done = 0, last_uid = 0 WHERE ?2 < floor OR ?3 != settings";
        if self.run(sql, (name, floor, settings.cast_signed()))? > 0 {
            self.run("DELETE FROM file WHERE source = (SELECT id FROM source WHERE name = ?)", [name])?;
        }
        self.source(name)?.context("a source that was just stored is missing")
    }

    pub fn files_read(&self, source: i64) -> Result<Vec<FileKey>> {
        self.values("SELECT key FROM file WHERE source = ?", [source])
    }

    pub fn advance(&self, source: i64, progress: &Progress) -> Result<()> {
        let Position { first_read_done, uid_validity, last_uid, .. } = progress.position;
        self.run(
            "UPDATE source SET first_read_done = ?, uid_validity = ?, last_uid = ? WHERE id = ?",
            (first_read_done, uid_validity, last_uid, source),
        )?;
        for key in &progress.read {
            self.run("INSERT OR IGNORE INTO file VALUES (?, ?)", (source, key))?;
        }
        for key in &progress.gone {
            self.run("DELETE FROM file WHERE source = ? AND key = ?", (source, key))?;
        }
        Ok(())
    }

    pub fn save_health(&self, source: &SourceRow) -> Result<()> {
        let sql =
            "UPDATE source SET last_good = ?, error = ?, down_since = ?, operator_told = ? WHERE id = ?";
        self.run(sql, (source.last_good, &source.error, source.down_since, source.operator_told, source.id))
            .map(drop)
    }
}
