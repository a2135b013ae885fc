//! Forgets what is old, without letting it become news again.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::named_params;

use super::{PortId, Transaction};
use crate::report::ReportId;
use crate::time::Time;

/// The time of a port's oldest report that must stay. That is one which is recent, or which a
/// digest still has to count, or which is the last that a recipient heard of a failure that goes
/// on.
const OLDEST_NEEDED: &str = "
    SELECT min(time) FROM report r
    WHERE port = :port AND (received >= :cutoff OR dated >= :cutoff OR EXISTS (
        SELECT 1 FROM mark m WHERE m.report = r.id AND (m.mark = 'waiting' OR (
            m.mark != 'counted'
            AND EXISTS (SELECT 1 FROM report n WHERE n.failure = r.failure AND n.received >= :cutoff)
            AND NOT EXISTS (
                SELECT 1 FROM report n
                    CROSS JOIN mark t ON t.report = n.id AND t.recipient = m.recipient
                WHERE n.failure = r.failure AND n.time > r.time
                    AND t.mark NOT IN ('waiting', 'counted'))))))";

impl Transaction<'_> {
    /// Forgets what was both dated and received before `cutoff`.
    pub fn forget_before(&self, cutoff: Time) -> Result<()> {
        let sql = "SELECT id FROM port p
                   WHERE EXISTS (SELECT 1 FROM report WHERE port = p.id AND time < ?)";
        for port in self.values::<PortId>(sql, [cutoff])? {
            // Only the start of a port's history goes, so no old failure loses its ending.
            let needed = self.value(
                OLDEST_NEEDED,
                named_params! { ":port": port, ":cutoff": cutoff },
            )?;
            self.forget_reports(port, needed.unwrap_or(cutoff))?;
        }
        for sql in [
            "DELETE FROM mail WHERE received < ?1",
            "DELETE FROM outbox WHERE created < ?1 AND state IN ('sent', 'discarded')",
            "DELETE FROM mute WHERE until < ?1",
            "DELETE FROM build WHERE jail IN (SELECT id FROM jail WHERE url_time < \
             ?1 AND checked < ?1)",
        ] {
            self.run(sql, [cutoff])?;
        }
        self.run(
            "DELETE FROM port
             WHERE NOT stale AND NOT EXISTS (SELECT 1 FROM report WHERE port = port.id)",
            [],
        )?;
        self.run(
            "DELETE FROM cause WHERE NOT EXISTS (SELECT 1 FROM failure WHERE cause = cause.id)
                 AND id NOT IN (SELECT subject FROM mute WHERE subject IS NOT NULL)",
            [],
        )
    }

    /// Forgets a port's reports before a time, and moves the horizon past them.
    fn forget_reports(&self, port: PortId, before: Time) -> Result<()> {
        let old = "FROM report WHERE port = ? AND time < ?";
        let Some(newest) =
            self.value::<Time>(&format!("SELECT max(dated) {old}"), (port, before))?
        else {
            return Ok(());
        };
        self.set_horizon(self.horizon()?.max(newest))?;
        for table in ["mark", "log"] {
            self.run(
                &format!("DELETE FROM {table} WHERE report IN (SELECT id {old})"),
                (port, before),
            )?;
        }
        self.run(&format!("DELETE {old}"), (port, before))?;
        self.run("UPDATE port SET stale = 1 WHERE id = ?", [port])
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
