//! Failures and causes, and the ids that find them.

use anyhow::Result;
use rusqlite::Params;

use super::columns::json;
use super::{PortId, Store};
use crate::diagnose::Fingerprint;
use crate::track::{Failure, Followed, Id};

impl Store {
    fn failures(&self, condition: &str, params: impl Params) -> Result<Vec<Failure>> {
        self.rows(
            &format!("SELECT standing, cause FROM failure WHERE {condition} ORDER BY id"),
            params,
            |row| Ok(Failure { cause: row.get(1)?, ..json(row, 0)? }),
        )
    }

    /// All that are open, and those that only the passing of time has closed.
    pub fn unsettled_failures(&self) -> Result<Vec<Failure>> {
        self.failures("unsettled", [])
    }

    /// Those, and the ones that ended because the builder ignores the port.
    pub fn unfixed_failures(&self) -> Result<Vec<Failure>> {
        self.failures("unsettled OR EXISTS (SELECT 1 FROM json_each(standing, '$.spots') WHERE value ->> '$.end.how' = 'Ignored')", [])
    }

    pub fn all_failures(&self) -> Result<Vec<Failure>> {
        self.failures("1", [])
    }

    pub fn failures_of(&self, port: PortId) -> Result<Vec<Failure>> {
        self.failures("port = ?", [port])
    }

    pub fn settled_failures_of(&self, port: PortId) -> Result<Vec<Failure>> {
        self.failures("port = ? AND NOT unsettled", [port])
    }

    /// The failure with this id, or those with this cause. Retired ids work too.
    pub fn failures_by_id(&self, id: Id) -> Result<Vec<Failure>> {
        self.failures("id = ?1 OR cause = ?1", [self.current_id(id)?])
    }

    pub fn current_id(&self, id: Id) -> Result<Id> {
        Ok(self.value("SELECT id FROM alias WHERE retired = ?", [id])?.unwrap_or(id))
    }

    pub fn next_id(&self) -> Result<Id> {
        Ok(self.meta("next_id")?.unwrap_or(Id(1)))
    }

    /// Ports whose reports changed, by name, so that ids do not depend on the order of arrival.
    pub fn stale_ports(&self) -> Result<Vec<PortId>> {
        self.values("SELECT id FROM port WHERE stale ORDER BY name || ' ' || farm", [])
    }

    /// Replaces the port's failures. `next_id` is the first id that they do not use.
    pub fn save_failures(&self, port: PortId, followed: &Followed, mut next_id: Id) -> Result<()> {
        self.run("DELETE FROM failure WHERE port = ?", [port])?;
        for failure in &followed.failures {
            let mut cause = None;
            if let Some(print) = failure.shared.map(u64::cast_signed) {
                next_id.0 += self
                    .run("INSERT OR IGNORE INTO cause VALUES (?, ?, ?)", (next_id, &failure.farm, print))?
                    as u32;
                cause = self.value::<Id>(
                    "SELECT id FROM cause WHERE fingerprint = ? AND farm = ?",
                    (print, &failure.farm),
                )?;
            }
            let row = (
                failure.id,
                port,
                failure.failing().next().is_some(),
                cause,
                serde_json::to_string(failure)?,
            );
            self.run("INSERT INTO failure VALUES (?, ?, ?, ?, ?)", row)?;
        }
        for (report, id) in &followed.moved {
            self.run("UPDATE report SET failure = ? WHERE id = ?", (id, report))?;
        }
        for (retired, id) in &followed.merged {
            self.retire(*retired, *id)?;
        }
        self.run("UPDATE port SET stale = 0 WHERE id = ?", [port])?;
        self.set_meta("next_id", next_id)
    }

    fn retire(&self, retired: Id, id: Id) -> Result<()> {
        self.run("UPDATE alias SET id = ?2 WHERE id = ?1", (retired, id))?;
        self.run("UPDATE mute SET subject = ?2 WHERE subject = ?1", (retired, id))?;
        self.run("UPDATE failure SET cause = ?2 WHERE cause = ?1", (retired, id))?;
        self.run("INSERT OR REPLACE INTO alias VALUES (?, ?)", (retired, id)).map(drop)
    }

    /// Lets a cause keep its id when new rules give its error another fingerprint. If that
    /// fingerprint already has a cause, the two merge under the older id.
    pub fn move_cause(&self, farm: &str, from: Fingerprint, to: Fingerprint) -> Result<()> {
        let id_of = |print: Fingerprint| {
            self.value::<Id>(
                "SELECT id FROM cause WHERE fingerprint = ? AND farm = ?",
                (print.0.cast_signed(), farm),
            )
        };
        let Some(mut id) = id_of(from)?.filter(|_| from != to) else { return Ok(()) };
        if let Some(other) = id_of(to)? {
            self.run("DELETE FROM cause WHERE id = ?", [id.max(other)])?;
            self.retire(id.max(other), id.min(other))?;
            id = id.min(other);
        }
        self.run("UPDATE cause SET fingerprint = ? WHERE id = ?", (to.0.cast_signed(), id)).map(drop)
    }
}
