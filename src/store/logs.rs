//! Stored logs, and the queue of those still to be fetched.

use anyhow::Result;

use super::{Packed, Store};
use crate::time::Time;
use crate::track::ReportId;

impl Store {
    pub fn save_log(&self, report: ReportId, text: &Packed, revision: &str, now: Time) -> Result<()> {
        self.run("INSERT OR REPLACE INTO log VALUES (?, ?, ?, ?)", (report, now, revision, text)).map(drop)
    }

    pub fn log(&self, report: ReportId) -> Result<Option<Vec<u8>>> {
        let packed = self.value::<Packed>("SELECT text FROM log WHERE report = ?", [report])?;
        Ok(packed.map(|packed| packed.unpack()).transpose()?)
    }

    /// The reports that have a stored log, by port and then newest first.
    pub fn reports_with_logs(&self) -> Result<Vec<ReportId>> {
        self.values("SELECT r.id FROM log JOIN report r ON r.id = log.report JOIN port p ON p.id = r.port ORDER BY p.name, r.time DESC", [])
    }

    /// The reports whose logs were diagnosed by other rules than `revision`.
    pub fn outdated_logs(&self, revision: &str) -> Result<Vec<ReportId>> {
        self.values("SELECT report FROM log WHERE revision != ?", [revision])
    }

    pub fn set_revision(&self, report: ReportId, revision: &str) -> Result<()> {
        self.run("UPDATE log SET revision = ? WHERE report = ?", (revision, report)).map(drop)
    }

    /// Reports whose logs are due, first tries first, each with its tries so far.
    pub fn logs_due(&self, now: Time, limit: u32) -> Result<Vec<(ReportId, u32)>> {
        self.rows(
            "SELECT id, log_tries FROM report WHERE log_due <= ? ORDER BY log_due LIMIT ?",
            (now, limit),
            |row| row.try_into(),
        )
    }

    pub fn logs_waiting(&self) -> Result<usize> {
        self.count("SELECT count(*) FROM report WHERE log_due IS NOT NULL", [])
    }

    pub fn count_log_try(&self, report: ReportId, next: Option<Time>) -> Result<()> {
        self.run("UPDATE report SET log_tries = log_tries + 1, log_due = ? WHERE id = ?", (next, report))
            .map(drop)
    }

    pub fn make_logs_due(&self) -> Result<()> {
        self.run("UPDATE report SET log_due = 1 WHERE log_due > 1", []).map(drop)
    }
}
