//! Recipients, their schedules, and what each has been told.

use anyhow::{Context, Result};
use rusqlite::named_params;

use super::columns::Lines;
use super::{PortId, Store, Transaction};
use crate::address::Address;
use crate::report::{ReportId, WatchKey};
use crate::time::Time;
use crate::track::news::{Heard, Mark};
use crate::track::{DigestId, Failure, FailureId, RecipientId, Via};

#[derive(Clone, Debug)]
pub struct Recipient {
    pub id: RecipientId,
    pub address: Address,
    pub created: Time,
    /// When they last got news. A mail with only the operator's notices does not count.
    pub last_digest: Option<Time>,
    /// How many mails came since then about reports that they had been told from build data.
    pub late_mails: u32,
}

/// A report that no digest to its recipient has covered.
pub struct Waiting {
    pub report: ReportId,
    pub failure: Option<FailureId>,
    pub port: PortId,
    pub via: Via,
    pub received: Time,
    farm: String,
    port_name: String,
    target: String,
    maintainers: Lines,
}

impl Waiting {
    pub fn watch_key(&self) -> WatchKey<'_> {
        WatchKey {
            farm: &self.farm,
            port: &self.port_name,
            target: &self.target,
            maintainers: &self.maintainers.0,
        }
    }
}

impl Store {
    pub fn recipients(&self) -> Result<Vec<Recipient>> {
        self.rows("SELECT * FROM recipient ORDER BY key", [], |row| {
            Ok(Recipient {
                id: row.get("id")?,
                address: row.get("address")?,
                created: row.get("created")?,
                last_digest: row.get("last_digest")?,
                late_mails: row.get("late_mails")?,
            })
        })
    }

    /// When the recipient's schedule of this name last fell due.
    pub fn last_due(&self, recipient: RecipientId, schedule: &str) -> Result<Option<Time>> {
        self.value(
            "SELECT last_due FROM schedule WHERE recipient = ? AND name = ?",
            (recipient, schedule),
        )
    }

    pub fn waiting(&self, recipient: RecipientId) -> Result<Vec<Waiting>> {
        // CROSS JOIN keeps SQLite from starting at the reports, of which there are far more.
        let sql = "SELECT r.id, failure, r.port, mailed, received, farm, name, target, maintainers
                   FROM mark m CROSS JOIN report r ON r.id = m.report
                               CROSS JOIN port p ON p.id = r.port
                   WHERE m.recipient = ? AND m.mark = 'waiting'";
        self.rows(sql, [recipient], |row| {
            Ok(Waiting {
                report: row.get("id")?,
                failure: row.get("failure")?,
                port: row.get("port")?,
                via: row.get("mailed")?,
                received: row.get("received")?,
                farm: row.get("farm")?,
                port_name: row.get("name")?,
                target: row.get("target")?,
                maintainers: row.get("maintainers")?,
            })
        })
    }

    /// How many reports wait for some recipient's next digest.
    pub fn reports_waiting(&self) -> Result<usize> {
        self.count(
            "SELECT count(DISTINCT report) FROM mark WHERE mark = 'waiting'",
            [],
        )
    }

    /// How a report stands with a recipient, and the digest that covered it.
    pub fn mark_of(
        &self,
        report: ReportId,
        recipient: RecipientId,
    ) -> Result<Option<(Mark, Option<DigestId>)>> {
        let sql = "SELECT mark, digest FROM mark WHERE report = ? AND recipient = ?";
        let mut found = self.rows(sql, (report, recipient), |row| {
            Ok((row.get("mark")?, row.get("digest")?))
        })?;
        Ok(found.pop())
    }

    /// The newest of a failure's reports that the recipient was told about.
    pub fn heard(&self, failure: FailureId, recipient: RecipientId) -> Result<Option<Heard>> {
        let sql = "SELECT r.id, m.mark, r.time
                   FROM report r CROSS JOIN mark m ON m.report = r.id AND m.recipient = ?
                   WHERE r.failure = ? AND m.mark NOT IN ('waiting', 'counted')
                   ORDER BY r.time DESC, r.id DESC LIMIT 1";
        let mut found = self.rows(sql, (recipient, failure), |row| {
            Ok(Heard {
                report: row.get("id")?,
                mark: row.get("mark")?,
                time: row.get("time")?,
            })
        })?;
        Ok(found.pop())
    }

    /// The digest that first told the recipient of the failure's latest stretch.
    pub fn first_told(
        &self,
        failure: &Failure,
        recipient: RecipientId,
    ) -> Result<Option<DigestId>> {
        self.value(
            "SELECT min(m.digest)
             FROM report r CROSS JOIN mark m ON m.report = r.id AND m.recipient = :recipient
             WHERE r.failure = :id AND r.time >= :since AND m.mark NOT IN ('waiting', 'counted')",
            named_params! { ":recipient": recipient, ":id": failure.id, ":since": failure.since },
        )
    }
}

impl Transaction<'_> {
    /// Adds the recipient if they are new, and gives their id.
    pub fn add_recipient(&self, address: &Address, now: Time) -> Result<RecipientId> {
        self.run(
            "INSERT OR IGNORE INTO recipient (key, address, created) VALUES (:key, :address, :now)",
            named_params! { ":key": address.key(), ":address": address, ":now": now },
        )?;
        self.value("SELECT id FROM recipient WHERE key = ?", [address.key()])?
            .context("a recipient that was just stored is missing")
    }

    pub fn set_last_digest(&self, recipient: RecipientId, now: Time) -> Result<()> {
        self.run(
            "UPDATE recipient SET last_digest = ?, late_mails = 0 WHERE id = ?",
            (now, recipient),
        )
    }

    pub fn set_last_due(&self, recipient: RecipientId, schedule: &str, now: Time) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO schedule (recipient, name, last_due) VALUES (?, ?, ?)",
            (recipient, schedule, now),
        )
    }

    /// Queues a report for a recipient, unless it has been before.
    pub fn route(&self, report: ReportId, recipient: RecipientId) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO mark (report, recipient, mark) VALUES (?, ?, 'waiting')",
            (report, recipient),
        )
    }

    /// Takes a report out of a recipient's queue, unless a digest has covered it.
    pub fn unroute(&self, report: ReportId, recipient: RecipientId) -> Result<()> {
        self.run(
            "DELETE FROM mark WHERE report = ? AND recipient = ? AND mark = 'waiting'",
            (report, recipient),
        )
    }

    /// Keeps a mail in the totals of those whose digests have covered its report already.
    pub fn count_late_mail(&self, report: ReportId) -> Result<()> {
        self.run(
            "UPDATE recipient SET late_mails = late_mails + 1
             WHERE id IN (SELECT recipient FROM mark WHERE report = ? AND mark != 'waiting')",
            [report],
        )
    }

    /// Records what a digest said of a report. One that was told before keeps its first digest.
    pub fn mark(
        &self,
        report: ReportId,
        recipient: RecipientId,
        mark: Mark,
        digest: DigestId,
    ) -> Result<()> {
        self.run(
            "INSERT INTO mark (report, recipient, mark, digest)
             VALUES (:report, :recipient, :mark, :digest)
             ON CONFLICT DO UPDATE
             SET digest = iif(mark IN ('waiting', 'counted'), :digest, digest), mark = :mark",
            named_params! { ":report": report, ":recipient": recipient, ":mark": mark, ":digest": digest },
        )
    }

    /// Takes back the telling of a report that had no error of its own, for those who were told
    /// its `failure` by another report. If its log shows a different error, that is then news.
    pub fn untell_unexplained(&self, report: ReportId, failure: &Failure) -> Result<()> {
        self.run(
            "UPDATE mark SET mark = 'counted'
             WHERE report = :report AND mark IN ('failing', 'not-seen') AND EXISTS (
                 SELECT 1 FROM report r CROSS JOIN mark m ON m.report = r.id
                 WHERE r.failure = :failure AND r.time >= :since AND length(r.fingerprints) > 0
                     AND m.recipient = mark.recipient AND m.mark = mark.mark)",
            named_params! { ":report": report, ":failure": failure.id, ":since": failure.since },
        )
    }
}
