//! Finds, adds and changes reports.

use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Params, Row, named_params};

use super::columns::{Lines, PortId};
use super::report_row::{self, CHANGING, CHANGING_VALUES};
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::intake::{Branch, Outcome, Report, ReportId};
use crate::poudriere::names::flavor_in_prefix;
use crate::track::{Blocked, DiagnosedReport, FailureId, StoredReport, TargetKey};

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

/// As much of a report as it takes to put builds in order.
pub struct BuildTime {
    pub report: ReportId,
    pub build: String,
    pub time: Time,
    pub outcome: Outcome,
}

const BUILD_TIMES: &str = "SELECT r.id, build, time, outcome
    FROM port p JOIN report r ON r.port = p.id WHERE build IS NOT NULL";

fn read_build_time(row: &Row) -> rusqlite::Result<BuildTime> {
    Ok(BuildTime {
        report: row.get("id")?,
        build: row.get("build")?,
        time: row.get("time")?,
        outcome: row.get("outcome")?,
    })
}

impl Store {
    pub(super) fn reports(
        &self,
        condition: &str,
        params: impl Params,
    ) -> Result<Vec<StoredReport>> {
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

    /// The last few stored reports with this one's identity: those that were mailed first, then
    /// newest first.
    pub fn reports_like(&self, report: &Report) -> Result<Vec<StoredReport>> {
        self.reports(
            "identity = ? ORDER BY origin = 'build-data', time DESC LIMIT 20",
            [report.identity().cast_signed()],
        )
    }

    /// The id of the report that arrived last.
    pub fn newest_report_id(&self) -> Result<ReportId> {
        Ok(self
            .value("SELECT max(id) FROM report", [])?
            .unwrap_or_default())
    }

    /// The newest report of this one's port, target and flavor.
    pub fn newest_beside(&self, report: &Report) -> Result<Option<StoredReport>> {
        self.newest_on(&report.farm, &report.port, TargetKey::of(report))
    }

    pub fn newest_on(
        &self,
        farm: &str,
        port: &str,
        TargetKey {
            target,
            flavor,
            branch,
        }: TargetKey,
    ) -> Result<Option<StoredReport>> {
        let condition =
            "p.name = ? AND p.farm = ? AND target = ? AND flavor = ? AND branch IN ('', ?)
             ORDER BY time DESC LIMIT 1";
        Ok(self
            .reports(
                condition,
                (port, farm, target, flavor.unwrap_or_default(), branch),
            )?
            .pop())
    }

    /// The reports of this one's package and target, on any farm, from within `reach` of its time.
    /// Of those, it gives the ones that name a build if this one does not, and the other way round.
    pub fn reports_near(&self, report: &Report, reach: Duration) -> Result<Vec<StoredReport>> {
        self.reports(
            "p.name = :port AND target = :target AND package = :package
                 AND time BETWEEN :from AND :to AND (build IS NULL) != (:build IS NULL)",
            named_params! {
                ":port": report.port,
                ":target": report.target,
                ":package": report.package, ":build": report.build, ":from": report.time() - reach,
                ":to": report.time() + reach,
            },
        )
    }

    /// The reports whose dates were too far ahead when they arrived.
    pub fn doubted_reports(&self) -> Result<Vec<StoredReport>> {
        self.reports("doubted_dated IS NOT NULL", [])
    }

    /// Returns whether a report with a date that was believed has arrived after this one, and is
    /// newer on its target.
    pub fn is_overtaken(&self, report: ReportId) -> Result<bool> {
        let sql =
            "SELECT count(*) FROM report r JOIN report n ON n.port = r.port AND n.time > r.time
                   WHERE r.id = ? AND n.id > r.id AND n.target = r.target
                       AND n.doubted_dated IS NULL";
        Ok(self.count(sql, [report])? > 0)
    }

    /// Up to `limit` ports, starting after `after`.
    pub fn ports_after(&self, after: Option<PortId>, limit: u32) -> Result<Vec<PortId>> {
        let sql = "SELECT id FROM port WHERE id > coalesce(?, 0) ORDER BY id LIMIT ?";
        self.values(sql, (after, limit))
    }

    pub fn failed_reports(&self, port: PortId) -> Result<Vec<StoredReport>> {
        self.reports("r.port = ? AND outcome LIKE '%failed'", [port])
    }

    pub fn tracked_reports(&self, port: PortId) -> Result<Vec<StoredReport>> {
        let mut reports = self.reports("r.port = ? AND watched", [port])?;
        reports.retain(|stored| !stored.report.is_blocked());
        Ok(reports)
    }

    /// The watched reports of builds that a dependency has blocked, oldest first.
    pub fn blocked_reports(&self) -> Result<Vec<StoredReport>> {
        let mut reports = self.reports(
            "r.id IN (SELECT id FROM report WHERE blocker IS NOT NULL) AND watched ORDER BY time",
            [],
        )?;
        reports.retain(|stored| stored.report.is_blocked());
        Ok(reports)
    }

    /// The first report after this one on its target that is not blocked.
    /// A mail counts only if it is from the same address.
    pub fn report_after_block(&self, blocked: &StoredReport) -> Result<Option<StoredReport>> {
        let condition = "p.name = ? AND p.farm = ? AND target = ? AND branch = ? AND time > ? AND blocker IS NULL
                 AND (origin != 'mail' OR reporter = ?) ORDER BY time LIMIT 1";
        let report = &blocked.report;
        Ok(self
            .reports(
                condition,
                (
                    &report.port,
                    &report.farm,
                    &report.target,
                    &report.named_branch,
                    report.time(),
                    &report.reporter,
                ),
            )?
            .pop())
    }

    /// The commit of the last good build before a failed one, of its port or of its whole project.
    pub fn good_commit_before(&self, failed: &Report) -> Result<Option<String>> {
        let sql = "SELECT source_commit FROM port p JOIN report r ON r.port = p.id
                   WHERE farm = :farm AND branch = :branch AND outcome = 'built' AND time < :time
                     AND ((name = :port AND target = :target) OR (name = :branch AND sent_phase IS NULL))
                   ORDER BY time DESC LIMIT 1";
        let params = named_params! { ":farm": failed.farm, ":branch": failed.named_branch, ":time": failed.time(), ":port": failed.port, ":target": failed.target };
        Ok(self.value::<Option<String>>(sql, params)?.flatten())
    }

    /// Returns whether a farm is known to run something else than poudriere.
    pub fn has_no_jails(&self, farm: &str) -> Result<bool> {
        let sql = "SELECT count(*) WHERE NOT EXISTS (SELECT 1 FROM jail WHERE farm = ?1)
                   AND EXISTS (SELECT 1 FROM port p JOIN report r ON r.port = p.id
                               WHERE farm = ?1 AND system IN ('hydra', 'nix', 'buildbot', 'llvm-gn'))";
        Ok(self.count(sql, [farm])? > 0)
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

    /// The named builds of a port.
    pub fn builds_of(&self, farm: &str, port: &str) -> Result<Vec<BuildTime>> {
        let sql = format!("{BUILD_TIMES} AND name = ? AND farm = ?");
        self.rows(&sql, (port, farm), read_build_time)
    }

    /// The `limit` named builds before and the `limit` after a report's date, on its target and
    /// branch, that lie within `reach` of it.
    pub fn builds_around(
        &self,
        report: &Report,
        reach: Duration,
        limit: u32,
    ) -> Result<Vec<BuildTime>> {
        let mut builds = Vec::new();
        let before = (report.dated - reach, report.dated, "DESC");
        let after = (report.dated, report.dated + reach, "ASC");
        for (from, to, order) in [before, after] {
            let sql = format!(
                "{BUILD_TIMES} AND name = :port AND farm = :farm AND target = :target
                     AND branch = :branch AND time BETWEEN :from AND :to
                 ORDER BY time {order} LIMIT :limit"
            );
            let params = named_params! {
                ":port": report.port,
                ":farm": report.farm,
                ":target": report.target,
                ":branch": report.named_branch,
                ":from": from,
                ":to": to,
                ":limit": limit,
            };
            builds.extend(self.rows(&sql, params, read_build_time)?);
        }
        Ok(builds)
    }

    /// The failed build of the same package on the same target that came last before this one.
    pub fn failure_before(&self, stored: &StoredReport) -> Result<Option<StoredReport>> {
        let condition =
            "r.port = (SELECT port FROM report WHERE id = ?) AND target = ? AND package = ?
            AND time < ? AND outcome = 'failed' ORDER BY time DESC LIMIT 1";
        let report = &stored.report;
        Ok(self
            .reports(
                condition,
                (stored.id, &report.target, &report.package, report.time()),
            )?
            .pop())
    }

    /// The newest of the port's reports that is not newer than this one.
    pub fn report_before(&self, report: &Report) -> Result<Option<StoredReport>> {
        let condition = "p.name = ? AND p.farm = ? AND time <= ? ORDER BY time DESC LIMIT 1";
        Ok(self
            .reports(condition, (&report.port, &report.farm, report.time()))?
            .pop())
    }

    /// The maintainers in the newest failed report of a port, on this target if it has one there.
    pub fn known_maintainers(
        &self,
        farm: &str,
        port: &str,
        target: &str,
    ) -> Result<Option<Vec<String>>> {
        let found = self.value::<Lines>(
            "SELECT maintainers FROM port_target
             WHERE port = (SELECT id FROM port WHERE name = :port AND farm = :farm)
                 AND maintainers != ''
             ORDER BY target = :target DESC, time DESC LIMIT 1",
            named_params! { ":port": port, ":farm": farm, ":target": target },
        )?;
        Ok(found.map(|lines| lines.0))
    }

    /// Each farm and named branch on which a port of this name was built for this target.
    pub fn places_of(&self, port: &str, target: &str) -> Result<Vec<(String, Branch)>> {
        let sql = "SELECT DISTINCT farm, branch FROM port p JOIN report r ON r.port = p.id
                   WHERE name = ? AND target = ? ORDER BY farm";
        self.rows(sql, (port, target), |row| {
            Ok((row.get("farm")?, row.get("branch")?))
        })
    }

    /// The names of all targets that a report or a list of jails has named, sorted.
    pub fn target_names(&self) -> Result<Vec<String>> {
        self.values(
            "SELECT target FROM port_target UNION SELECT target FROM jail",
            [],
        )
    }

    /// The names of the reported ports that are `last`, or a category and `last`, in any letter
    /// case.
    pub fn port_names_ending(&self, last: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM port
            WHERE substr('/' || name, -1 - length(?1)) = '/' || ?1 COLLATE NOCASE";
        self.values(sql, [last])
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
            "INSERT INTO report ({CHANGING}, port, identity, target, branch, build, package,
                 system, repeats, received, sent_phase, log_url, watched, log_due)
             VALUES ({CHANGING_VALUES}, (SELECT id FROM port WHERE name = :port AND farm = :farm),
                 :identity, :target, :branch, :build, :package, :system, :repeats,
                 :received, :sent_phase, :log_url, :watched, :log_due)"
        );
        let fixed = named_params! {
            ":port": report.port,
            ":farm": report.farm,
            ":identity": report.identity().cast_signed(),
            ":target": report.target,
            ":branch": report.named_branch,
            ":build": report.build,
            ":package": report.package,

            ":system": report.sender.name,
            ":repeats": report.sender.repeats,
            ":received": now,
            ":sent_phase": report.phase,
            ":log_url": report.log_url,
            ":watched": watched,
            ":log_due": tracking.log_due(),
        };
        report_row::write(self, &sql, diagnosed, fixed)?;
        let id = ReportId(self.db.last_insert_rowid());
        self.note_target(id)?;
        self.drop_guessed_flavor(report)?;
        Ok(id)
    }

    /// If a report's log says that its port has no flavors, corrects the port's reports whose
    /// flavor was guessed from the same prefix of its package.
    fn drop_guessed_flavor(&self, report: &Report) -> Result<()> {
        if let Some(guess) = flavor_in_prefix(&report.package).filter(|_| report.has_no_flavors)
            && let Some(port) = self.port_id(&report.farm, &report.port)?
        {
            self.change_flavor(port, &report.target, guess, "", Time(i64::MAX))?;
        }
        Ok(())
    }

    /// Keeps the `port_target` table up to date with a report that was just written.
    fn note_target(&self, report: ReportId) -> Result<()> {
        self.run(
            "INSERT INTO port_target (port, target, flavor, maintainers, time)
             SELECT port, target, flavor, iif(outcome LIKE '%failed', maintainers, ''),
                 iif(outcome LIKE '%failed' AND maintainers != '', time, 0)
             FROM report WHERE id = ?
             ON CONFLICT DO UPDATE SET maintainers = excluded.maintainers, time = excluded.time
             WHERE excluded.maintainers != '' AND excluded.time >= port_target.time",
            [report],
        )
    }

    /// Stores what has been learned about a report, and has its port's failures worked out again.
    pub fn update_report(&self, stored: &StoredReport) -> Result<()> {
        let sql = format!("UPDATE report SET ({CHANGING}) = ({CHANGING_VALUES}) WHERE id = :id");
        report_row::write(self, &sql, stored, named_params! { ":id": stored.id })?;
        if stored.report.is_blocked() {
            self.run("UPDATE report SET failure = NULL WHERE id = ?", [stored.id])?;
        }
        self.note_target(stored.id)?;
        self.drop_guessed_flavor(&stored.report)?;
        self.mark_stale(stored.id)
    }

    pub(super) fn mark_stale(&self, report: ReportId) -> Result<()> {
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

    /// Gives a stored report the build and the link of `named`, and with them its identity.
    pub fn name_build(&self, report: ReportId, named: &Report) -> Result<()> {
        self.run(
        "UPDATE report SET build = :build, log_url = :log_url, identity = :identity, repeats = :repeats
         WHERE id = :id",
        named_params! {
            ":build": named.build,
            ":log_url": named.log_url,
            ":identity": named.identity().cast_signed(),
            ":repeats": named.sender.repeats,
            ":id": report,
        },
    )?;
        self.mark_stale(report)
    }

    /// Records that a build after this failed one skipped the port.
    pub fn set_blocked(&self, report: ReportId, blocked: &Blocked) -> Result<()> {
        self.run(
            "UPDATE report SET blocked_by = ?, blocked_at = ? WHERE id = ?",
            (&blocked.by, blocked.at, report),
        )?;
        self.mark_stale(report)
    }

    /// Records that the builder's data lists this failed build.
    pub fn set_listed(&self, report: ReportId) -> Result<()> {
        self.run("UPDATE report SET is_listed = 1 WHERE id = ?", [report])?;
        self.mark_stale(report)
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
