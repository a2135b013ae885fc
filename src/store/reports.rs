//! Finds, adds and changes reports.

use anyhow::{Context, Result};
use rusqlite::{Params, named_params};

use super::columns::Lines;
use super::report_row::{self, CHANGING, CHANGING_VALUES};
use super::{Store, Transaction};
use crate::report::{Report, ReportId};
use crate::time::Time;
use crate::track::{DiagnosedReport, FailureId, StoredReport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(pub(super) i64);

/// What is done with a stored report. Once it is tracked, it always is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// No watch matches it, so it only waits for one that does.
    Unwatched,
    /// It counts towards its port's failures.
    Tracked,
    /// It is tracked, and its log is to be fetched.
    TrackedWithLog,
}

impl Tracking {
    /// A log's first try is due before any retry.
    fn log_due(self) -> Option<Time> {
        (self == Tracking::TrackedWithLog).then_some(Time::BEGINNING)
    }
}

impl Store {
    fn reports(&self, condition: &str, params: impl Params) -> Result<Vec<StoredReport>> {
        self.rows(
            &format!("{} WHERE {condition}", report_row::SELECT),
            params,
            report_row::read,
        )
    }

    pub fn report(&self, id: ReportId) -> Result<StoredReport> {
        self.find_report(id)?
            .with_context(|| format!("report {} is no longer stored", id.0))
    }

    pub fn find_report(&self, id: ReportId) -> Result<Option<StoredReport>> {
        Ok(self.reports("r.id = ?", [id])?.pop())
    }

    /// The stored report of which this one is a copy.
    pub fn report_like(&self, report: &Report) -> Result<Option<StoredReport>> {
        Ok(self
            .reports("identity = ?", [report.identity().cast_signed()])?
            .pop())
    }

    pub fn tracked_reports(&self, port: PortId) -> Result<Vec<StoredReport>> {
        self.reports("r.port = ? AND watched", [port])
    }

    /// The tracked reports of the whole port that has this failure.
    pub fn tracked_reports_around(&self, failure: FailureId) -> Result<Vec<StoredReport>> {
        self.reports(
            "r.port = (SELECT port FROM failure WHERE id = ?) AND watched",
            [failure],
        )
    }

    pub fn reports_of_failure(&self, failure: FailureId) -> Result<Vec<StoredReport>> {
        self.reports("failure = ? ORDER BY time, r.id", [failure])
    }

    /// The next page of the reports that are dated since `since`. It starts after `after`.
    pub fn reports_page(&self, since: Time, after: ReportId) -> Result<Vec<StoredReport>> {
        self.reports(
            "r.id > ? AND dated >= ? ORDER BY r.id LIMIT 2000",
            (after, since),
        )
    }

    pub fn newest_report(&self, port: PortId) -> Result<Option<StoredReport>> {
        Ok(self
            .reports("r.port = ? ORDER BY time DESC LIMIT 1", [port])?
            .pop())
    }

    pub fn reports_since(&self, farm: &str, port: &str, since: Time) -> Result<Vec<StoredReport>> {
        self.reports(
            "p.name = ? AND p.farm = ? AND time >= ?",
            (port, farm, since),
        )
    }

    /// The newest of the port's reports that is not newer than this one.
    pub fn report_before(&self, report: &Report) -> Result<Option<StoredReport>> {
        let condition = "p.name = ? AND p.farm = ? AND time <= ? ORDER BY time DESC LIMIT 1";
        Ok(self
            .reports(condition, (&report.port, &report.farm, report.time()))?
            .pop())
    }

    /// The maintainers in the newest failed report of this one's port, on its target if there is
    /// one there.
    pub fn known_maintainers(&self, report: &Report) -> Result<Option<Vec<String>>> {
        let found = self.value::<Lines>(
            "SELECT maintainers FROM report
             WHERE port = (SELECT id FROM port WHERE name = :port AND farm = :farm)
                 AND maintainers != '' AND outcome LIKE '%failed'
             ORDER BY target = :target DESC, time DESC LIMIT 1",
            named_params! { ":port": report.port, ":farm": report.farm, ":target": report.target },
        )?;
        Ok(found.map(|lines| lines.0))
    }

    /// Each farm and flavor in which a port of this name was built for this target.
    pub fn places_of(&self, port: &str, target: &str) -> Result<Vec<(String, Option<String>)>> {
        let sql = "SELECT DISTINCT farm, flavor FROM port p JOIN report r ON r.port = p.id
                   WHERE name = ? AND target = ?";
        self.rows(sql, (port, target), |row| {
            Ok((row.get("farm")?, report_row::read_flavor(row)?))
        })
    }

    /// The ports of this name on all farms, whatever its letter case.
    pub fn ports_named(&self, name: &str) -> Result<Vec<PortId>> {
        self.values(
            "SELECT id FROM port WHERE name = ? COLLATE NOCASE ORDER BY farm",
            [name],
        )
    }
}

impl Transaction<'_> {
    pub fn add_report(
        &self,
        diagnosed: &DiagnosedReport,
        tracking: Tracking,
        now: Time,
    ) -> Result<ReportId> {
        let report = &diagnosed.report;
        let watched = tracking != Tracking::Unwatched;
        self.run(
            "INSERT INTO port (farm, name, stale) VALUES (:farm, :port, :watched)
             ON CONFLICT DO UPDATE SET stale = 1 WHERE :watched AND NOT stale",
            named_params! { ":farm": report.farm, ":port": report.port, ":watched": watched },
        )?;
        let sql = format!(
            "INSERT INTO report ({CHANGING}, port, identity, target, build, package, version,
                 outcome, system, repeats, received, sent_phase, log_url, watched, log_due)
             VALUES ({CHANGING_VALUES}, (SELECT id FROM port WHERE name = :port AND farm = :farm),
                 :identity, :target, :build, :package, :version, :outcome, :system, :repeats,
                 :received, :sent_phase, :log_url, :watched, :log_due)"
        );
        let fixed = named_params! {
            ":port": report.port,
            ":farm": report.farm,
            ":identity": report.identity().cast_signed(),
            ":target": report.target,
            ":build": report.build,
            ":package": report.package,
            ":version": report.version,
            ":outcome": report.outcome,
            ":system": report.sender.name,
            ":repeats": report.sender.repeats,
            ":received": now,
            ":sent_phase": report.phase,
            ":log_url": report.log_url,
            ":watched": watched,
            ":log_due": tracking.log_due(),
        };
        report_row::write(self, &sql, diagnosed, fixed)?;
        Ok(ReportId(self.db.last_insert_rowid()))
    }

    /// Stores what has been learned about a report, and has its port's failures worked out again.
    pub fn update_report(&self, stored: &StoredReport) -> Result<()> {
        let sql = format!("UPDATE report SET ({CHANGING}) = ({CHANGING_VALUES}) WHERE id = :id");
        report_row::write(self, &sql, stored, named_params! { ":id": stored.id })?;
        self.mark_stale(stored.id)
    }

    fn mark_stale(&self, report: ReportId) -> Result<()> {
        self.run(
            "UPDATE port SET stale = 1
             WHERE id = (SELECT port FROM report WHERE id = ? AND watched) AND NOT stale",
            [report],
        )
    }

    /// Starts to track a report. A log that was asked for before is not queued again.
    pub fn track(&self, report: ReportId, tracking: Tracking) -> Result<()> {
        let changed = self.changes(
            "UPDATE report SET watched = 1, log_due = iif(log_tries = 0, :due, log_due)
             WHERE id = :id AND (NOT watched OR (log_tries = 0 AND log_due IS NOT :due))",
            named_params! { ":id": report, ":due": tracking.log_due() },
        )?;
        if changed > 0 {
            self.mark_stale(report)?;
        }
        Ok(())
    }

    /// Records how many ports this failed build kept from building.
    pub fn set_skipped(&self, report: ReportId, skipped: u32) -> Result<()> {
        self.run(
            "UPDATE report SET skipped = ? WHERE id = ?",
            (skipped, report),
        )?;
        self.mark_stale(report)
    }
}
