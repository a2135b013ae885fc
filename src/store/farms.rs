//! Moves ports and jails to another farm, and links to another URL.

use anyhow::Result;

use super::json::Json;
use super::{JailId, PortId, Store, Transaction};
use crate::intake::{Report, ReportId};

/// A URL from the config, and the farm that the config names for the links under it.
pub type FarmNaming = Vec<(String, Option<String>)>;

impl Store {
    /// The naming by which the stored ports have got their farms. Formats 1 and 2 kept none.
    pub fn farm_naming(&self) -> Result<Option<FarmNaming>> {
        Ok(self.meta::<Json<_>>("farm_naming")?.map(|json| json.0))
    }

    /// Each port, with its newest report that has a link.
    pub fn newest_linked_reports(&self) -> Result<Vec<(PortId, ReportId)>> {
        let sql = "SELECT port, id, max(time) FROM report
            WHERE coalesce(log_url, build_url) IS NOT NULL GROUP BY port";
        self.rows(sql, [], |row| Ok((row.get("port")?, row.get("id")?)))
    }

    /// The report that came last by this source.
    pub fn last_report_of_source(&self, source: &str) -> Result<Option<ReportId>> {
        self.value(
            "SELECT max(r.id) FROM mail m JOIN report r ON r.id = m.report WHERE m.source = ?",
            [source],
        )
    }
}

impl Transaction<'_> {
    pub fn set_farm_naming(&self, naming: &FarmNaming) -> Result<()> {
        self.set_meta("farm_naming", Json(naming))
    }

    /// Makes every stored link that starts with `from` start with `to`.
    pub fn move_links(&self, from: &str, to: &str) -> Result<()> {
        for (table, column) in [
            ("report", "log_url"),
            ("good_build", "log_url"),
            ("jail", "url"),
        ] {
            let sql = format!(
                "UPDATE {table} SET {column} = ?2 || substr({column}, length(?1) + 1)
                 WHERE substr({column}, 1, length(?1)) = ?1"
            );
            self.run(&sql, (from, to))?;
        }
        self.run("UPDATE port SET stale = 1", [])
    }

    /// Moves the port of `report` to another farm. Its failures, causes and families keep their
    /// ids, and its reports get the identities that copies of them will have from now on.
    pub fn move_port(&self, port: PortId, report: &Report, farm: &str) -> Result<()> {
        self.run(
            "UPDATE OR IGNORE cause SET farm = ?2 WHERE id IN (SELECT cause FROM failure WHERE port = ?1
                 UNION SELECT family FROM failure WHERE port = ?1)",
            (port, farm),
        )?;
        self.run(
            "UPDATE OR IGNORE report_day SET farm = ? WHERE farm = ?",
            (farm, &report.farm),
        )?;
        let moved = self.merge_port(port, farm, &report.port)?;
        for stored in self.reports("r.port = ? AND build IS NOT NULL", [moved])? {
            self.run(
                "UPDATE report SET identity = ? WHERE id = ?",
                (stored.report.identity().cast_signed(), stored.id),
            )?;
        }
        Ok(())
    }

    /// Moves a jail to another farm. If that has a jail of the same name, this one is forgotten.
    pub fn move_jail(&self, jail: JailId, farm: &str) -> Result<()> {
        self.run("UPDATE OR IGNORE port_telling SET farm = ? WHERE farm = (SELECT farm FROM jail WHERE id = ?)", (farm, jail))?;
        if self.changes(
            "UPDATE OR IGNORE jail SET farm = ?, applied = NULL WHERE id = ?",
            (farm, jail),
        )? == 0
        {
            self.run("DELETE FROM build WHERE jail = ?", [jail])?;
            self.run("DELETE FROM jail_lead WHERE jail = ?", [jail])?;
            self.run("DELETE FROM jail_survey WHERE jail = ?", [jail])?;
            self.run("DELETE FROM jail WHERE id = ?", [jail])?;
        }
        Ok(())
    }
}
