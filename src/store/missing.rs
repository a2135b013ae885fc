//! The packages that are missing without a failure.

use std::collections::HashMap;

use anyhow::Result;

use super::columns::{JailId, Lines};
use super::json::Json;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::track::jail::survey::JailSurvey;
use crate::track::problem::Expiring;

impl Store {
    pub fn survey(&self, jail: JailId) -> Result<Option<JailSurvey>> {
        let packed = self.value::<Packed>("SELECT data FROM jail_survey WHERE jail = ?", [jail])?;
        Ok(packed.map(|packed| packed.unpack_json()).transpose()?)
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
}
