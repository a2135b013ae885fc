//! Recipients, their schedules, and what each has been told.

use anyhow::{Context, Result};

use super::columns::Lines;
use super::{PortId, Store};
use crate::config::{Address, Subject};
use crate::time::Time;
use crate::track::news::{Heard, Mark};
use crate::track::{Id, ReportId};

#[derive(Clone, Debug)]
pub struct Recipient {
    pub id: i64,
    pub address: Address,
    pub created: Time,
    pub last_digest: Option<Time>,
    /// Mails since then about reports that they had already been told from build data.
    pub late_mails: u32,
}

/// A report that no digest to its recipient has covered.
pub struct Waiting {
    pub report: ReportId,
    pub failure: Option<Id>,
    pub port: PortId,
    pub mailed: bool,
    pub received: Time,
    farm: String,
    name: String,
    target: String,
    maintainers: Lines,
}

impl Waiting {
    pub fn subject(&self) -> Subject<'_> {
        Subject::new(&self.farm, &self.name, &self.target, &self.maintainers.0)
    }
}

impl Store {
    /// The recipient's id, adding them if they are new.
    pub fn recipient_id(&self, address: &Address, now: Time) -> Result<i64> {
        self.run(
            "INSERT OR IGNORE INTO recipient (key, address, created) VALUES (?, ?, ?)",
            (address.key(), address, now),
        )?;
        self.value("SELECT id FROM recipient WHERE key = ?", [address.key()])?
            .context("a recipient that was just stored is missing")
    }

    pub fn recipients(&self) -> Result<Vec<Recipient>> {
        self.rows(
            "SELECT id, address, created, last_digest, late_mails FROM recipient ORDER BY key",
            [],
            |row| {
                let (id, address, created, last_digest, late_mails) = row.try_into()?;
                Ok(Recipient { id, address, created, last_digest, late_mails })
            },
        )
    }

    pub fn set_last_digest(&self, recipient: i64, now: Time) -> Result<()> {
        self.run("UPDATE recipient SET last_digest = ?, late_mails = 0 WHERE id = ?", (now, recipient))
            .map(drop)
    }

    pub fn last_due(&self, recipient: i64, schedule: &str) -> Result<Option<Time>> {
        self.value("SELECT last_due FROM schedule WHERE recipient = ? AND name = ?", (recipient, schedule))
    }

    pub fn set_last_due(&self, recipient: i64, schedule: &str, now: Time) -> Result<()> {
        self.run("INSERT OR REPLACE INTO schedule VALUES (?, ?, ?)", (recipient, schedule, now)).map(drop)
    }

    /// Queues a report for a recipient, unless it has been before.
    pub fn route(&self, report: ReportId, recipient: i64) -> Result<()> {
        self.run("INSERT OR IGNORE INTO mark VALUES (?, ?, 'waiting', NULL)", (report, recipient)).map(drop)
    }

    /// Keeps a mail in the totals of those whose digests have covered its report already.
    pub fn count_late_mail(&self, report: ReportId) -> Result<()> {
        let sql = "UPDATE recipient SET late_mails = late_mails + 1 WHERE id IN (SELECT recipient FROM mark WHERE report = ? AND mark != 'waiting')";
        self.run(sql, [report]).map(drop)
    }

    pub fn unroute(&self, report: ReportId, recipient: i64) -> Result<()> {
        self.run(
            "DELETE FROM mark WHERE report = ? AND recipient = ? AND mark = 'waiting'",
            (report, recipient),
        )
        .map(drop)
    }

    pub fn waiting(&self, recipient: i64) -> Result<Vec<Waiting>> {
        let sql = "SELECT r.id, failure, r.port, mailed, received, farm, name, target, maintainers
            FROM mark m CROSS JOIN report r ON r.id = m.report CROSS JOIN port p ON p.id = r.port WHERE m.recipient = ? AND m.mark = 'waiting'";
        self.rows(sql, [recipient], |row| {
            let (report, failure, port, mailed, received, farm, name, target, maintainers) =
                row.try_into()?;
            Ok(Waiting { report, failure, port, mailed, received, farm, name, target, maintainers })
        })
    }

    pub fn reports_waiting(&self) -> Result<usize> {
        self.count("SELECT count(DISTINCT report) FROM mark WHERE mark = 'waiting'", [])
    }

    /// A report that was told before keeps the digest that first told it.
    pub fn mark(&self, report: ReportId, recipient: i64, mark: Mark, digest: i64) -> Result<()> {
        let sql = "INSERT INTO mark VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET digest = iif(mark IN ('waiting', 'counted'), ?4, digest), mark = ?3";
        self.run(sql, (report, recipient, mark, digest)).map(drop)
    }

    /// Takes back the telling of a report that had no error of its own, for those who were told
    /// its failure by another report. If its log shows a different error, that is then news.
    pub fn untell_unexplained(&self, report: ReportId) -> Result<()> {
        let sql = "UPDATE mark SET mark = 'counted' WHERE report = ?1 AND mark IN ('failing', 'not-seen') AND EXISTS (
            SELECT 1 FROM failure f CROSS JOIN report r ON r.failure = f.id CROSS JOIN mark m ON m.report = r.id
            WHERE f.id = (SELECT failure FROM report WHERE id = ?1) AND r.time >= f.standing ->> 'since'
            AND length(r.fingerprints) > 0 AND m.recipient = mark.recipient AND m.mark = mark.mark)";
        self.run(sql, [report]).map(drop)
    }

    pub fn mark_of(&self, report: ReportId, recipient: i64) -> Result<Option<(Mark, Option<i64>)>> {
        Ok(self
            .rows(
                "SELECT mark, digest FROM mark WHERE report = ? AND recipient = ?",
                (report, recipient),
                |row| row.try_into(),
            )?
            .pop())
    }

    pub fn heard(&self, failure: Id, recipient: i64) -> Result<Option<Heard>> {
        let sql = "SELECT r.id, m.mark, r.time FROM report r CROSS JOIN mark m ON m.report = r.id AND m.recipient = ?2
            WHERE r.failure = ?1 AND m.mark NOT IN ('waiting', 'counted') ORDER BY r.time DESC, r.id DESC LIMIT 1";
        Ok(self
            .rows(sql, (failure, recipient), |row| {
                Ok(Heard { report: row.get(0)?, mark: row.get(1)?, time: row.get(2)? })
            })?
            .pop())
    }

    /// The digest that first told the recipient of a failure's reports since `since`.
    pub fn first_told(&self, failure: Id, recipient: i64, since: Time) -> Result<Option<i64>> {
        let sql =
            "SELECT min(m.digest) FROM report r CROSS JOIN mark m ON m.report = r.id AND m.recipient = ?2
            WHERE r.failure = ?1 AND r.time >= ?3 AND m.mark NOT IN ('waiting', 'counted')";
        self.value(sql, (failure, recipient, since))
    }
}
