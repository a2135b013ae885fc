//! Stored logs, and the queue of those still to be fetched.

use anyhow::Result;
use rusqlite::named_params;

use super::{Store, Transaction};
use crate::base::sanitize::clean_lines;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::intake::ReportId;

/// A log that is to be fetched.
#[derive(Clone, Copy, Debug)]
pub struct DueLog {
    pub report: ReportId,
    /// How often it has been asked for in vain.
    pub tries: u32,
}

impl Store {
    /// The stored log as it was read. People are shown [`Store::shown_log`].
    pub fn log(&self, report: ReportId) -> Result<Option<Vec<u8>>> {
        let packed = self.value::<Packed>("SELECT text FROM log WHERE report = ?", [report])?;
        Ok(packed.map(|packed| packed.unpack()).transpose()?)
    }

    /// The stored log without terminal escapes, and with its credentials masked. The escapes go
    /// first, since a colour code within a credential would hide it.
    pub fn shown_log(&self, report: ReportId) -> Result<Option<String>> {
        let shown = |log: Vec<u8>| mask(&clean_lines(&String::from_utf8_lossy(&log))).into_owned();
        Ok(self.log(report)?.map(shown))
    }

    /// The reports that have a stored log, by port and then newest first.
    pub fn reports_with_logs(&self) -> Result<Vec<ReportId>> {
        self.values(
            "SELECT r.id FROM log JOIN report r ON r.id = log.report JOIN port p ON p.id = r.port
             ORDER BY p.name, r.time DESC",
            [],
        )
    }

    /// The logs that are due at `now`, first tries first.
    pub fn logs_due(&self, now: Time) -> Result<Vec<DueLog>> {
        let sql = "SELECT id,  log_tries FROM  report WHERE log_due <= ? ORDER BY log_due";
        self.rows(sql, [now], |row| {
            Ok(DueLog {
                report: row.get("id")?,
                tries: row.get("log_tries")?,
            })
        })
    }

    /// The first time after `now` at which a log falls due.
    pub fn next_log_due(&self, now: Time) -> Result<Option<Time>> {
        self.value("SELECT min(log_due) FROM report WHERE log_due > ?", [now])
    }

    pub fn logs_waiting(&self) -> Result<usize> {
        self.count("SELECT count(*) FROM report WHERE log_due IS NOT NULL", [])
    }
}

impl Transaction<'_> {
    /// Stores the text that a report was diagnosed from, with the `revision` of the rules used.
    pub fn save_log(
        &self,
        report: ReportId,
        text: &Packed,
        revision: &str,
        now: Time,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO log (report, stored, revision, text)
             VALUES (:report, :now, :revision, :text)",
            named_params! { ":report": report, ":now": now, ":revision": revision, ":text": text },
        )
    }

    /// Queues the log of a report that would not get one otherwise, unless it has been asked for.
    pub fn want_log(&self, report: ReportId) -> Result<()> {
        self.run(
            "UPDATE report SET log_due = 0 WHERE id = ? AND log_tries = 0 AND log_due IS NULL
                 AND log_url IS NOT NULL AND basis = 'mail'",
            [report],
        )
    }

    /// Counts a try. Without a time for the `next`, the log leaves the queue.
    pub fn count_log_try(&self, report: ReportId, next: Option<Time>) -> Result<()> {
        self.run(
            "UPDATE report SET log_tries = log_tries + 1, log_due = ? WHERE id = ?",
            (next, report),
        )
    }

    /// Makes every retry due at once. They still come after the first tries, which are due at 0.
    pub fn make_logs_due(&self) -> Result<()> {
        self.run("UPDATE report SET log_due = 1 WHERE log_due > 1", [])
    }
}
