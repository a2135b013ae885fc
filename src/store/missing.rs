//! The packages that are missing without a failure, and what recipients were told of them.

use std::collections::HashMap;

use anyhow::Result;

use super::columns::{JailId, Json, Lines};
use super::jails::JailRow;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::intake::{ReportId, WatchKey};
use crate::poudriere::target::may_succeed;
use crate::track::builds::is_unfixed;
use crate::track::missing::{Expiring, JailSurvey};
use crate::track::port_news::{PortKey, PortTellings};
use crate::track::{RecipientId, TargetState};

impl Store {
    pub fn survey(&self, jail: &JailRow) -> Result<Option<JailSurvey>> {
        let packed =
            self.value::<Packed>("SELECT data FROM jail_survey WHERE jail = ?", [jail.id])?;
        let survey = packed.map(|packed| packed.unpack_json()).transpose()?;
        Ok(survey.map(|survey| JailSurvey {
            farm: jail.farm.clone(),
            target: jail.target.clone(),
            ..survey
        }))
    }

    /// When the program first ran with the means to find missing packages.
    pub fn first_survey_time(&self) -> Result<Option<Time>> {
        self.meta("first_survey")
    }

    /// When the ports tree was last read for expiring ports, and those that it had.
    pub fn expiring(&self) -> Result<Option<(Time, Vec<Expiring>)>> {
        Ok(self.meta::<Json<_>>("expiring")?.map(|json| json.0))
    }

    /// The maintainers in the newest failed report of each of the farm's ports.
    pub fn reported_maintainers(&self, farm: &str) -> Result<HashMap<String, Vec<String>>> {
        let sql =
            "SELECT name, maintainers, max(time) FROM port p JOIN port_target t ON t.port = p.id
                   WHERE farm = ? AND maintainers != '' GROUP BY p.id";
        let rows = self.rows(sql, [farm], |row| {
            Ok((row.get("name")?, row.get::<_, Lines>("maintainers")?.0))
        })?;
        Ok(rows.into_iter().collect())
    }

    pub fn port_tellings(&self, recipient: RecipientId) -> Result<PortTellings> {
        let rows = self.rows(
            "SELECT * FROM port_telling WHERE recipient = ?",
            [recipient],
            |row| {
                let key = PortKey {
                    farm: row.get("farm")?,
                    port: row.get("port")?,
                    topic: row.get("kind")?,
                };
                Ok((key, row.get::<_, Lines>("facts")?.0.into_iter().collect()))
            },
        )?;
        Ok(rows.into_iter().collect())
    }

    /// Returns whether the recipient has been told of a failure of the port that is ignored on this
    /// target, or on the release before it.
    pub fn was_told_of_ignored_failure(
        &self,
        recipient: RecipientId,
        key: &WatchKey,
    ) -> Result<bool> {
        let Some(port) = self.port_id(key.farm, key.port)? else {
            return Ok(false);
        };
        for failure in self.failures_of(port)? {
            let is_there = |there: &TargetState| {
                (there.live_target() == key.target || may_succeed(key.target, &there.target))
                    && is_unfixed(there)
            };
            if failure.by_target.iter().any(is_there)
                && self.telling(failure.id, recipient)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Transaction<'_> {
    pub fn save_survey(&self, jail: JailId, survey: &JailSurvey) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO jail_survey (jail, data) VALUES (?, ?)",
            (jail, Packed::json(survey)?),
        )
    }

    pub fn set_first_survey_time(&self, time: Time) -> Result<()> {
        self.set_meta("first_survey", time)
    }

    pub fn set_expiring(&self, read: Time, ports: &[Expiring]) -> Result<()> {
        self.set_meta("expiring", Json((read, ports)))
    }

    /// Adds to what the recipient knows of a port. With no `facts`, it forgets all of that.
    pub fn save_port_telling(
        &self,
        recipient: RecipientId,
        key: &PortKey,
        facts: &[String],
    ) -> Result<()> {
        if facts.is_empty() {
            let sql = "DELETE FROM port_telling WHERE recipient = ? AND farm = ? AND port = ? AND kind = ?";
            return self.run(sql, (recipient, &key.farm, &key.port, key.topic));
        }
        self.run(
            "INSERT INTO port_telling (recipient, farm, port, kind, facts) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET facts = facts || char(10) || excluded.facts",
            (recipient, &key.farm, &key.port, key.topic, facts.join("\n")),
        )
    }

    /// Queues the log of a report that would not get one otherwise, unless it has been asked for.
    pub fn want_log(&self, report: ReportId) -> Result<()> {
        self.run(
            "UPDATE report SET log_due = 0
             WHERE id = ? AND log_tries = 0 AND log_due IS NULL AND log_url IS NOT NULL AND basis = 'mail'",
            [report],
        )
    }
}
