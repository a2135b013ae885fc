//! Failures and causes, and the ids that find them.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Params, named_params};

use super::json::Json;
use super::{PortId, Store, Transaction};
use crate::diagnose::Fingerprint;
use crate::track::{CauseId, Ending, Failure, FailureId, Followed, Id, RecipientId};

impl Store {
    /// Inside a transaction they are as all reports so far make them, and else as last refreshed.
    fn failures(&self, condition: &str, params: impl Params) -> Result<Vec<Failure>> {
        if self.is_writing.get() {
            Transaction { store: self }.refresh_failures()?;
        }
        let sql =
            format!("SELECT standing, cause, family FROM failure WHERE {condition} ORDER BY id");
        self.rows(&sql, params, |row| {
            let Json(failure) = row.get("standing")?;
            Ok(Failure {
                cause: row.get("cause")?,
                family_id: row.get("family")?,
                ..failure
            })
        })
    }

    /// The failures that have a target which is not known to have stopped failing.
    pub fn unsettled_failures(&self) -> Result<Vec<Failure>> {
        self.failures("unsettled", [])
    }

    pub fn all_failures(&self) -> Result<Vec<Failure>> {
        self.failures("1", [])
    }

    pub fn failures_of(&self, port: PortId) -> Result<Vec<Failure>> {
        self.failures("port = ?", [port])
    }

    pub fn unsettled_failures_of(&self, port: PortId) -> Result<Vec<Failure>> {
        self.failures("port = ? AND +unsettled", [port])
    }

    /// The unsettled failures, and those that ended because the builder ignores the port.
    pub fn unfixed_failures(&self) -> Result<Vec<Failure>> {
        self.failures("unsettled OR ignored", [])
    }

    /// The failures that have ended on every target, and that the recipient still thinks open.
    pub fn settled_unbeknown_to(&self, recipient: RecipientId) -> Result<Vec<Failure>> {
        self.failures(
            "NOT unsettled AND id IN (SELECT failure FROM telling
                 WHERE recipient = ? AND belief NOT IN ('over', 'replaced'))",
            [recipient],
        )
    }

    /// The other failures of this one's port that the recipient thinks open.
    pub fn believed_open_beside(
        &self,
        failure: FailureId,
        recipient: RecipientId,
    ) -> Result<Vec<Failure>> {
        self.failures(
            "port = (SELECT port FROM failure WHERE id = :id) AND id != :id AND EXISTS (
                 SELECT 1 FROM telling WHERE failure = failure.id AND recipient = :recipient
                     AND belief NOT IN ('over', 'replaced'))",
            named_params! { ":id": failure, ":recipient": recipient },
        )
    }

    /// The failure with this id, or those of this cause or family. Retired ids work too.
    pub fn failures_by_id(&self, id: Id) -> Result<Vec<Failure>> {
        self.failures(
            "id = ?1 OR cause = ?1 OR family = ?1",
            [self.current_id(id)?],
        )
    }

    /// The id that has taken the place of a retired one. Any other id is given back as it is.
    pub fn current_id(&self, id: Id) -> Result<Id> {
        Ok(self
            .value("SELECT id FROM alias WHERE retired = ?", [id])?
            .unwrap_or(id))
    }

    /// The ports whose reports have changed. They come by name, so that the ids which their
    /// failures get do not depend on the order in which mail arrived.
    pub(super) fn stale_ports(&self) -> Result<Vec<PortId>> {
        self.values(
            "SELECT id FROM port WHERE stale ORDER BY name || ' ' || farm",
            [],
        )
    }

    fn cause_of(&self, farm: &str, fingerprint: Fingerprint) -> Result<Option<CauseId>> {
        self.value(
            "SELECT id FROM cause WHERE fingerprint = ? AND farm = ?",
            (fingerprint, farm),
        )
    }
}

impl Transaction<'_> {
    /// Replaces the port's failures, writing only those that have changed. What was told of one
    /// that is gone is forgotten. `next_id` is the first id that they do not use.
    pub(super) fn save_failures(
        &self,
        port: PortId,
        followed: &Followed,
        next_id: Id,
    ) -> Result<()> {
        self.set_next_id(next_id)?;
        let ids: HashSet<_> = followed.failures.iter().map(|failure| failure.id).collect();
        for old in self.values::<FailureId>("SELECT id FROM failure WHERE port = ?", [port])? {
            if !ids.contains(&old) {
                self.run("DELETE FROM failure WHERE id = ?", [old])?;
                self.forget_tellings(old)?;
            }
        }
        followed
            .failures
            .iter()
            .try_for_each(|failure| self.save_failure(port, failure))?;
        for moved in &followed.moved {
            self.run(
                "UPDATE report SET failure = ? WHERE id = ?",
                (moved.to, moved.report),
            )?;
        }
        for (retired, id) in &followed.merged {
            self.retire(retired.0, id.0)?;
        }
        self.run("UPDATE port SET stale = 0 WHERE id = ?", [port])
    }

    fn save_failure(&self, port: PortId, failure: &Failure) -> Result<()> {
        let cause = failure
            .shared
            .map(|shared| self.find_or_add_cause(&failure.farm, shared));

        let family = failure
            .family
            .as_ref()
            .map(|family| self.find_or_add_cause(&failure.farm, family.key()));
        self.run(
            "INSERT INTO failure (id, port, unsettled, ignored, cause, family, standing)
             VALUES (:id, :port, :unsettled, :ignored, :cause, :family, :standing)
             ON CONFLICT DO UPDATE SET unsettled = :unsettled, ignored = :ignored, cause = :cause,
                 family = :family, standing = :standing
             WHERE standing != :standing OR cause IS NOT :cause OR family IS NOT :family",
            named_params! {
                ":id": failure.id,
                ":port": port,
                ":unsettled": failure.failing().next().is_some(),
                ":ignored": failure.has_ended(Ending::Ignored),
                ":cause": cause.transpose()?,
                ":family": family.transpose()?,
                ":standing": Json(failure),
            },
        )
    }

    fn find_or_add_cause(&self, farm: &str, fingerprint: Fingerprint) -> Result<CauseId> {
        if let Some(cause) = self.cause_of(farm, fingerprint)? {
            return Ok(cause);
        }
        let mut next_id = self.next_id()?;
        let cause = CauseId(next_id.take());
        self.set_next_id(next_id)?;
        self.run(
            "INSERT INTO cause (id, farm, fingerprint) VALUES (?, ?, ?)",
            (cause, farm, fingerprint),
        )?;
        Ok(cause)
    }

    /// Lets `id` take the place of `retired`, in mutes and notes too.
    fn retire(&self, retired: Id, id: Id) -> Result<()> {
        let ids = named_params! { ":retired": retired, ":id": id };
        self.run("UPDATE alias SET id = :id WHERE id = :retired", ids)?;
        self.run(
            "UPDATE mute SET subject = :id WHERE subject = :retired",
            ids,
        )?;
        self.run(
            "UPDATE OR IGNORE note SET subject = :id WHERE subject = :retired",
            ids,
        )?;
        self.run("UPDATE failure SET cause = :id WHERE cause = :retired", ids)?;
        self.run(
            "INSERT OR REPLACE INTO alias (retired, id) VALUES (:retired, :id)",
            ids,
        )
    }

    /// Lets a cause keep its id when new rules give its error another fingerprint. If that
    /// fingerprint already has a cause, the two merge under the older id.
    pub fn move_cause(&self, farm: &str, from: Fingerprint, to: Fingerprint) -> Result<()> {
        let Some(mut id) = self.cause_of(farm, from)?.filter(|_| from != to) else {
            return Ok(());
        };
        if let Some(other) = self.cause_of(farm, to)? {
            let newer = id.max(other);
            id = id.min(other);
            self.run("DELETE FROM cause WHERE id = ?", [newer])?;
            self.retire(newer.0, id.0)?;
        }
        self.run("UPDATE cause SET fingerprint = ? WHERE id = ?", (to, id))
    }
}
