//! Recipients, their schedules, and the reports that wait for their next digests.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use rusqlite::named_params;

use super::columns::Lines;
use super::json::Json;
use super::{Store, Transaction};
use crate::base::address::Address;
use crate::base::time::Time;
use crate::intake::{Origin, ReportId, WatchKey};
use crate::track::problem::ProblemId;
use crate::track::{DigestId, FailureId, RecipientId};

#[derive(Clone, Debug)]
pub struct Recipient {
    pub id: RecipientId,
    pub address: Address,
    pub created: Time,
    /// When they last got news. A mail with only the operator's notices does not count.
    pub last_digest: Option<Time>,
    /// How many mails came since then about reports that they had been told from build data.
    pub late_mails: u32,
    /// The problems whose news their last digest had no room for.
    pub left_over: BTreeSet<ProblemId>,
}

/// A report that no digest to its recipient has covered.
pub struct Waiting {
    pub report: ReportId,
    pub failure: Option<FailureId>,

    pub origin: Origin,
    pub has_blocker: bool,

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
    /// Returns whether the daemon or a pass has ever started on this state. A mute alone does not
    /// count.
    pub fn has_run(&self) -> Result<bool> {
        let rows: Vec<u8> = self.values("SELECT 1 FROM recipient UNION ALL SELECT 1 FROM source UNION ALL SELECT 1 FROM port LIMIT 1", [])?;
        Ok(!rows.is_empty())
    }
    pub fn recipients(&self) -> Result<Vec<Recipient>> {
        self.rows("SELECT * FROM recipient ORDER BY key", [], |row| {
            Ok(Recipient {
                id: row.get("id")?,
                address: row.get("address")?,
                created: row.get("created")?,
                last_digest: row.get("last_digest")?,
                late_mails: row.get("late_mails")?,
                left_over: row.get::<_, Json<_>>("left_over")?.0,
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
        let sql = "SELECT r.id, failure, blocker, origin, received, farm, name, target, maintainers
                   FROM mark m CROSS JOIN report r ON r.id = m.report
                               CROSS JOIN port p ON p.id = r.port
                   WHERE m.recipient = ? AND m.mark = 'waiting'";
        self.rows(sql, [recipient], |row| {
            Ok(Waiting {
                report: row.get("id")?,
                failure: row.get("failure")?,

                origin: row.get("origin")?,
                has_blocker: row.get::<_, Option<String>>("blocker")?.is_some(),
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

    /// The digest that counted a report for a recipient, if one has.
    pub fn counted_in(&self, report: ReportId, recipient: RecipientId) -> Result<Option<DigestId>> {
        self.value(
            "SELECT digest FROM mark WHERE report = ? AND recipient = ?",
            (report, recipient),
        )
    }

    pub fn is_waiting(&self, report: ReportId, recipient: RecipientId) -> Result<bool> {
        let sql =
            "SELECT count(*) FROM mark WHERE report = ? AND recipient = ? AND mark = 'waiting'";
        Ok(self.count(sql, (report, recipient))? > 0)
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

    pub fn set_last_digest(
        &self,
        recipient: RecipientId,
        now: Time,
        left_over: &BTreeSet<ProblemId>,
    ) -> Result<()> {
        let sql =
            "UPDATE recipient SET last_digest = ?, late_mails = 0, left_over = ? WHERE id = ?";
        self.run(sql, (now, Json(left_over), recipient))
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

    /// Takes a report out of a recipient's queue, as one that this digest has counted.
    pub fn count_in(
        &self,
        report: ReportId,
        recipient: RecipientId,
        digest: DigestId,
    ) -> Result<()> {
        self.run(
            "UPDATE mark SET mark = 'counted', digest = :digest
             WHERE report = :report AND recipient = :recipient",
            named_params! { ":report": report, ":recipient": recipient, ":digest": digest },
        )
    }
}
