//! Forgets what is old, without letting it become news again.

use anyhow::Result;

use super::{PortId, Store};
use crate::time::Time;

/// A report that must outlive the retention: a digest still has to count it, or it is the last
/// that its recipient heard of a failure that goes on.
const NEEDED: &str =
    "EXISTS (SELECT 1 FROM mark m WHERE m.report = r.id AND (m.mark = 'waiting' OR (m.mark != 'counted'
    AND EXISTS (SELECT 1 FROM report n WHERE n.failure = r.failure AND n.received >= ?2)
    AND NOT EXISTS (SELECT 1 FROM report n CROSS JOIN mark t ON t.report = n.id AND t.recipient = m.recipient
        WHERE n.failure = r.failure AND n.time > r.time AND t.mark NOT IN ('waiting', 'counted')))))";

impl Store {
    /// Reports dated up to this time may have been forgotten, so they are not taken in again.
    pub fn horizon(&self) -> Result<Time> {
        Ok(self.meta("horizon")?.unwrap_or(Time::BEGINNING))
    }

    /// Forgets what was both dated and received before `cutoff`.
    pub fn forget_before(&self, cutoff: Time) -> Result<()> {
        let mut horizon = self.horizon()?;
        for port in self.values::<PortId>(
            "SELECT id FROM port p WHERE EXISTS (SELECT 1 FROM report WHERE port = p.id AND time < ?)",
            [cutoff],
        )? {
            // Only the start of a port's history goes, so no old failure loses its ending.
            let kept = format!(
                "SELECT min(time) FROM report r WHERE port = ?1 AND (received >= ?2 OR dated >= ?2 OR {NEEDED})"
            );
            let old = (port, self.value::<Time>(&kept, (port, cutoff))?.unwrap_or(cutoff));
            let Some(newest) =
                self.value::<Time>("SELECT max(dated) FROM report WHERE port = ? AND time < ?", old)?
            else {
                continue;
            };
            horizon = horizon.max(newest);
            for table in ["mark", "log"] {
                self.run(&format!("DELETE FROM {table} WHERE report IN (SELECT id FROM report WHERE port = ? AND time < ?)"), old)?;
            }
            self.run("DELETE FROM report WHERE port = ? AND time < ?", old)?;
            self.run("UPDATE port SET stale = 1 WHERE id = ?", [port])?;
        }
        self.set_meta("horizon", horizon)?;
        self.run("DELETE FROM mail WHERE received < ?", [cutoff])?;
        self.run("DELETE FROM outbox WHERE created < ? AND state IN ('sent', 'discarded')", [cutoff])?;
        self.run("DELETE FROM mute WHERE until < ?", [cutoff])?;
        self.run(
            "DELETE FROM build WHERE jail IN (SELECT id FROM jail WHERE url_time < ?1 AND checked < ?1)",
            [cutoff],
        )?;
        self.run(
            "DELETE FROM port WHERE NOT stale AND NOT EXISTS (SELECT 1 FROM report WHERE port = port.id)",
            [],
        )?;
        self.run("DELETE FROM cause WHERE NOT EXISTS (SELECT 1 FROM failure WHERE cause = cause.id) AND id NOT IN (SELECT subject FROM mute WHERE subject IS NOT NULL)", [])?;
        Ok(())
    }

    /// Forgets the logs stored before `cutoff`, except those that unsettled failures show.
    pub fn forget_logs_before(&self, cutoff: Time) -> Result<()> {
        let sql = "DELETE FROM log WHERE stored < ? AND report NOT IN (
            SELECT standing ->> 'lead' FROM failure WHERE unsettled
            UNION ALL SELECT spot.value ->> 'last' FROM failure, json_each(standing, '$.spots') spot WHERE unsettled)";
        self.run(sql, [cutoff]).map(drop)
    }
}
