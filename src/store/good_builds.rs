//! The inputs of builds, each port's good builds, and the searches for those.

use anyhow::Result;
use rusqlite::named_params;

use super::{JailId, PortId, Store, Transaction, report_row};
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::diagnose::BuildInputs;
use crate::intake::ReportId;
use crate::track::{Failure, FailureId, GoodBuild, StoredReport, TargetState};

fn unpacked(packed: Option<Packed>) -> Result<Option<BuildInputs>> {
    Ok(packed.map(|packed| packed.unpack_json()).transpose()?)
}

impl Store {
    pub fn inputs(&self, report: ReportId) -> Result<Option<BuildInputs>> {
        unpacked(self.value("SELECT data FROM inputs WHERE report = ?", [report])?)
    }

    /// The failure's earliest report on this target, in its present stretch, that has inputs.
    /// One whose whole log was read goes before one that is known only from its mail.
    pub fn first_report_with_inputs(
        &self,
        failure: FailureId,
        there: &TargetState,
    ) -> Result<Option<StoredReport>> {
        let condition = "failure = ? AND target = ? AND flavor = ? AND branch IN ('', ?)
            AND time >= ? AND r.id IN (SELECT report FROM inputs WHERE report = r.id)
                         ORDER BY basis = 'mail', time LIMIT 1";
        Ok(self
            .reports(
                condition,
                (
                    failure,
                    &there.target,
                    there.flavor.as_deref().unwrap_or_default(),
                    &there.branch,
                    there.since,
                ),
            )?
            .pop())
    }

    pub fn good_builds(&self, port: PortId) -> Result<Vec<GoodBuild>> {
        let sql = "SELECT target, flavor, branch, time, version, log_url, log_due,
            inputs IS NOT NULL AS has_inputs FROM good_build WHERE port = ?";
        self.rows(sql, [port], |row| {
            Ok(GoodBuild {
                target: row.get("target")?,
                flavor: report_row::read_flavor(row)?,
                named_branch: row.get("branch")?,
                time: row.get("time")?,
                version: row.get("version")?,
                log_url: row.get("log_url")?,
                log_due: row.get("log_due")?,
                has_inputs: row.get("has_inputs")?,
            })
        })
    }

    pub fn good_inputs(&self, port: PortId, build: &GoodBuild) -> Result<Option<BuildInputs>> {
        let sql = "SELECT inputs FROM good_build WHERE port = ? AND target = ? AND flavor = ?
            AND branch = ?";
        unpacked(self.value(
            sql,
            (
                port,
                &build.target,
                build.flavor.as_deref().unwrap_or_default(),
                &build.named_branch,
            ),
        )?)
    }

    /// Returns whether the jail has been searched this far back for the failure's present stretch,
    /// or is not to be asked yet.
    pub fn is_searched(
        &self,
        failure: &Failure,
        jail: JailId,
        depth: u32,
        now: Time,
    ) -> Result<bool> {
        let sql = "SELECT count(*) FROM search WHERE failure = ? AND jail = ? AND since = ?
            AND depth >= ? AND (retry IS NULL OR retry > ?)";
        Ok(self.count(sql, (failure.id, jail, failure.since, depth, now))? > 0)
    }
}

impl Transaction<'_> {
    pub fn save_inputs(&self, report: ReportId, inputs: &Packed) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO inputs (report, data) VALUES (?, ?)",
            (report, inputs),
        )
    }

    /// Records a good build of a stored port, unless a newer one is known there.
    pub fn save_good_build(
        &self,
        farm: &str,
        port: &str,
        build: &GoodBuild,
        inputs: Option<&Packed>,
    ) -> Result<()> {
        self.run(
            "INSERT INTO good_build (port, target, flavor, branch, time, version, log_url, log_due, inputs)
            SELECT id, :target, :flavor, :branch, :time, :version, :log_url, :log_due, :inputs
            FROM port WHERE name = :port AND farm = :farm
            ON CONFLICT DO UPDATE SET time = :time, version = :version, log_url = :log_url,
                log_due = :log_due, inputs = :inputs
            WHERE :time > time OR (:time = time AND :inputs IS NOT NULL)",
            named_params! {
                ":farm": farm,
                ":port": port,
                ":target": build.target,
                ":flavor": build.flavor.as_deref().unwrap_or_default(),
                ":branch": build.named_branch,
                ":time": build.time,
                ":version": build.version,
                ":log_url": build.log_url,
                ":log_due": build.log_due.filter(|_| inputs.is_none()),
                ":inputs": inputs,
            },
        )
    }

    /// Records what came of asking for a good build's log.
    pub fn save_good_log(
        &self,
        port: PortId,
        url: &str,
        inputs: Option<&Packed>,
        retry: Option<Time>,
    ) -> Result<()> {
        self.run(
            "UPDATE good_build SET inputs = coalesce(?, inputs), log_due = ?
            WHERE port = ? AND log_url = ?",
            (inputs, retry, port, url),
        )
    }

    pub fn save_search(
        &self,
        (failure, since): (FailureId, Time),
        jail: JailId,
        depth: u32,
        retry: Option<Time>,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO search (failure, jail, since, depth, retry) VALUES (?, ?, ?, ?, ?)",
            (failure, jail, since, depth, retry),
        )
    }
}
