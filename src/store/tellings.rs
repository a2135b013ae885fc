//! What each recipient has been told and shown.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::named_params;

use super::columns::{Fingerprints, Lines};
use super::json::Json;
use super::{PortId, Store, Transaction};
use crate::base::time::Time;
use crate::track::problem::ProblemId;
use crate::track::telling::{Shown, Telling};
use crate::track::{FailureId, RecipientId};

impl Store {
    pub fn telling(&self, failure: FailureId, recipient: RecipientId) -> Result<Option<Telling>> {
        let sql = "SELECT * FROM telling WHERE failure = ? AND recipient = ?";
        let mut found = self.rows(sql, (failure, recipient), |row| {
            Ok(Telling {
                belief: row.get("belief")?,
                as_of: row.get("as_of")?,
                digest: row.get("digest")?,
                headline: row.get("headline")?,
                named: row.get("named")?,
                skipped: row.get("skipped")?,
                revisions: row.get::<_, Lines>("revisions")?.0,
                knows_of_merge: row.get("knows_of_merge")?,
                facts: row.get::<_, Json<_>>("facts")?.0,
                shown: Vec::new(),
            })
        })?;
        let Some(telling) = found.pop() else {
            return Ok(None);
        };
        let sql = "SELECT * FROM shown WHERE failure = ? AND recipient = ? ORDER BY id";
        let shown = self.rows(sql, (failure, recipient), |row| {
            Ok(Shown {
                report: row.get("report")?,
                errors: row.get::<_, Fingerprints>("errors")?.0,
                rows: row.get::<_, Lines>("rows")?.0,
            })
        })?;
        Ok(Some(Telling { shown, ..telling }))
    }

    /// What a recipient has been told of the ports that are blocked, marked or expiring.
    pub fn port_tellings(&self, recipient: RecipientId) -> Result<HashMap<ProblemId, Telling>> {
        let rows = self.rows(
            "SELECT * FROM port_telling WHERE recipient = ?",
            [recipient],
            |row| {
                let id = ProblemId::Port {
                    farm: row.get("farm")?,
                    port: row.get("port")?,
                    state: row.get("kind")?,
                };
                Ok((
                    id,
                    Telling {
                        facts: row.get::<_, Json<_>>("facts")?.0,
                        ..Telling::default()
                    },
                ))
            },
        )?;
        Ok(rows.into_iter().collect())
    }

    /// Everyone's telling of a failure.
    pub fn tellings(&self, failure: FailureId) -> Result<Vec<(RecipientId, Telling)>> {
        let mut tellings = Vec::new();
        for recipient in
            self.values("SELECT recipient FROM telling WHERE failure = ?", [failure])?
        {
            tellings.extend(
                self.telling(failure, recipient)?
                    .map(|telling| (recipient, telling)),
            );
        }
        Ok(tellings)
    }

    /// The port's failures that somebody has been told of.
    pub fn told_failures(&self, port: PortId) -> Result<Vec<FailureId>> {
        let sql = "SELECT id FROM failure f
                   WHERE port = ? AND EXISTS (SELECT 1 FROM telling WHERE failure = f.id)";
        self.values(sql, [port])
    }
}

impl Transaction<'_> {
    /// Stores what a recipient has been told of a problem of any kind, or with `None` forgets that
    /// of a port. A failure's telling lasts as long as the failure.
    pub fn set_telling(
        &self,
        problem: &ProblemId,
        recipient: RecipientId,
        telling: Option<&Telling>,
    ) -> Result<()> {
        match (problem, telling) {
            (ProblemId::Failure(failure), Some(telling)) => self.save_telling(*failure, recipient, telling),
            (ProblemId::Failure(_), None) => Ok(()),
            (ProblemId::Port { farm, port, state }, Some(telling)) => self.run(
                "INSERT OR REPLACE INTO port_telling (recipient, farm, port, kind, facts)
                 VALUES (?, ?, ?, ?, ?)",
                (recipient, farm, port, state, Json(&telling.facts)),
            ),
            (ProblemId::Port { farm, port, state }, None) => self.run(
                "DELETE FROM port_telling WHERE recipient = ? AND farm = ? AND port = ? AND kind = ?",
                (recipient, farm, port, state),
            ),
        }
    }

    pub fn save_telling(
        &self,
        failure: FailureId,
        recipient: RecipientId,
        telling: &Telling,
    ) -> Result<()> {
        let old = self.telling(failure, recipient)?;
        if old.as_ref() == Some(telling) {
            return Ok(());
        }
        self.run(
            "INSERT OR REPLACE INTO telling
                 (failure, recipient, belief, as_of, digest, headline, named, skipped, revisions,
                  knows_of_merge, facts)
             VALUES  (:failure, :recipient, :belief, :as_of, :digest, :headline, :named, :skipped,
                  :revisions, :knows_of_merge, :facts)",
            named_params! {
                ":knows_of_merge": telling.knows_of_merge,
                ":facts": Json(&telling.facts),
                ":failure": failure,
                ":recipient": recipient,
                ":belief": telling.belief,
                ":as_of": telling.as_of,
                ":digest": telling.digest,
                ":headline": telling.headline,
                ":named": telling.named,
                ":skipped": telling.skipped,
                ":revisions": Lines(telling.revisions.clone()),
            },
        )?;
        if old.is_some_and(|old| old.shown == telling.shown) {
            return Ok(());
        }
        self.run(
            "DELETE FROM shown WHERE failure = ? AND recipient = ?",
            (failure, recipient),
        )?;
        for shown in &telling.shown {
            self.run(
                "INSERT INTO shown (failure, recipient, report, errors, rows)
                 VALUES (:failure, :recipient, :report, :errors, :rows)",
                named_params! {
                    ":failure": failure,
                    ":recipient": recipient,
                    ":report": shown.report,
                    ":errors": Fingerprints(shown.errors.clone()),
                    ":rows": Lines(shown.rows.clone()),
                },
            )?;
        }
        Ok(())
    }

    pub(super) fn forget_tellings(&self, failure: FailureId) -> Result<()> {
        self.run("DELETE FROM shown WHERE failure = ?", [failure])?;
        self.run("DELETE FROM telling WHERE failure = ?", [failure])
    }

    /// Moves the times that a clock which ran ahead has left in the state back to `now`, so that
    /// no reminder, heartbeat or retry waits for years.
    pub fn undo_clock_ahead(&self, now: Time, far_ahead: Time) -> Result<()> {
        for (table, column) in [
            ("telling", "named"),
            ("recipient", "last_digest"),
            ("recipient", "created"),
            ("report", "log_due"),
            ("outbox", "created"),
        ] {
            let sql = format!("UPDATE {table} SET {column} = ? WHERE {column} > ?");
            self.run(&sql, (now, far_ahead))?;
        }
        Ok(())
    }
}
