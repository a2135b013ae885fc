//! Deletes what is past the retention. The pipeline decides which reports those are.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::named_params;

use super::{PortId, Store, Transaction};
use crate::base::time::Time;
use crate::intake::ReportId;

impl Store {
    /// The newest date of any report.
    pub fn newest_date(&self) -> Result<Option<Time>> {
        self.value("SELECT max(dated) FROM report", [])
    }

    /// The ports that have a report from before `cutoff`.
    pub fn ports_reported_before(&self, cutoff: Time) -> Result<Vec<PortId>> {
        let sql = "SELECT id FROM port p
                   WHERE EXISTS (SELECT 1 FROM report WHERE port = p.id AND time < ?)";
        self.values(sql, [cutoff])
    }

    /// The time of the port's oldest report that is recent, or that a digest still has to count.
    pub fn oldest_needed(&self, port: PortId, cutoff: Time) -> Result<Option<Time>> {
        self.value(
            "SELECT time FROM report r
             WHERE port = :port AND (received >= :cutoff OR dated >= :cutoff
                 OR EXISTS (SELECT 1 FROM mark WHERE report = r.id AND mark = 'waiting'))
             ORDER BY time LIMIT 1",
            named_params! { ":port": port, ":cutoff": cutoff },
        )
    }
}

impl Transaction<'_> {
    /// Forgets a port's reports before a time, except the `kept` ones, and moves the horizon past
    /// those that it forgets.
    pub fn forget_reports(
        &self,
        port: PortId,
        before: Time,
        kept: &HashSet<ReportId>,
    ) -> Result<()> {
        let sql = "SELECT id, dated FROM report WHERE port = ? AND time < ?";
        let mut old: Vec<(ReportId, Time)> = self.rows(sql, (port, before), |row| {
            Ok((row.get("id")?, row.get("dated")?))
        })?;
        old.retain(|(id, _)| !kept.contains(id));
        let Some(newest) = old.iter().map(|(_, dated)| *dated).max() else {
            return Ok(());
        };
        self.set_horizon(self.horizon()?.max(newest))?;
        for (id, _) in old {
            self.run("DELETE FROM mark WHERE report = ?", [id])?;
            self.run("DELETE FROM log WHERE report = ?", [id])?;
            self.run("DELETE FROM inputs WHERE report = ?", [id])?;
            self.run("DELETE FROM report WHERE id = ?", [id])?;
        }
        self.run("UPDATE port SET stale = 1 WHERE id = ?", [port])
    }

    /// Forgets everything but reports and logs that is from before `cutoff`, and what nothing
    /// refers to any more.
    pub fn forget_records(&self, cutoff: Time) -> Result<()> {
        for sql in [
            "DELETE FROM mail WHERE received < ?1",
            "DELETE FROM outbox WHERE created < ?1 AND state IN ('sent', 'discarded')",
            "DELETE FROM mute WHERE until < ?1",
            "DELETE FROM build WHERE kind = 'searched' AND started < ?1",
            "DELETE FROM build
             WHERE jail IN (SELECT id FROM jail WHERE url_time < ?1 AND checked < ?1)",
        ] {
            self.run(sql, [cutoff])?;
        }
        for sql in [
            "DELETE FROM port
             WHERE NOT stale AND NOT EXISTS (SELECT 1 FROM report WHERE port = port.id)",
            "DELETE FROM port_target WHERE port NOT IN (SELECT id FROM port)",
            "DELETE FROM good_build WHERE port NOT IN (SELECT id FROM port)",
            "DELETE FROM search WHERE failure NOT IN (SELECT id FROM failure WHERE unsettled)",
            "DELETE FROM cause WHERE NOT EXISTS (SELECT 1 FROM failure WHERE cause = cause.id)
                 AND NOT EXISTS (SELECT 1 FROM failure WHERE family = cause.id)
                 AND id NOT IN (SELECT subject FROM mute WHERE subject IS NOT NULL)",
        ] {
            self.run(sql, [])?;
        }
        self.forget_report_days(cutoff)
    }

    /// Forgets the logs that were stored before `cutoff`, except those of the `kept` reports.
    pub fn forget_logs_before(&self, cutoff: Time, kept: &HashSet<ReportId>) -> Result<()> {
        for report in
            self.values::<ReportId>("SELECT report FROM log WHERE stored < ?", [cutoff])?
        {
            if !kept.contains(&report) {
                self.run("DELETE FROM log WHERE report = ?", [report])?;
            }
        }
        Ok(())
    }
}
