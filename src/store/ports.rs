//! What is known of a port apart from its reports, and moves of reports between ports.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rusqlite::named_params;

use super::columns::Lines;
use super::jails::read_retirement;
use super::json::Json;
use super::{PortId, Store, Transaction};
use crate::base::time::Time;
use crate::intake::Branch;
use crate::poudriere::names::commit_in_build_name;
use crate::track::FailureId;
use crate::track::circumstances::{Circumstances, Handover, TreeFacts};

impl Store {
    pub fn port_id(&self, farm: &str, name: &str) -> Result<Option<PortId>> {
        self.value(
            "SELECT id FROM port WHERE name = ? AND farm = ?",
            (name, farm),
        )
    }

    pub fn port_of(&self, failure: FailureId) -> Result<PortId> {
        self.value("SELECT port FROM failure WHERE id = ?", [failure])?
            .with_context(|| format!("failure {failure} is no longer stored"))
    }

    pub fn circumstances(&self, port: PortId) -> Result<Circumstances> {
        let sql =
            "SELECT * FROM jail WHERE retired AND farm = (SELECT farm FROM port WHERE id = ?)";
        let retired = self.rows(sql, [port], |row| {
            Ok((row.get("target")?, read_retirement(row)?))
        })?;
        let sql = "SELECT DISTINCT j.target, b.name, b.started FROM report r
            JOIN jail j ON j.farm = (SELECT farm FROM port WHERE id = ?1) AND j.target = r.target
            JOIN build b ON b.jail = j.id AND b.name = r.build WHERE r.port = ?1";
        let runs = self.rows(sql, [port], |row| {
            Ok(((row.get("target")?, row.get("name")?), row.get("started")?))
        })?;
        let mut run_starts: HashMap<_, Vec<_>> = HashMap::new();
        for (build, started) in runs {
            run_starts.entry(build).or_default().push(started);
        }
        let sql = "SELECT DISTINCT tree_commit, port_commit, build FROM report WHERE port = ?";
        let names = self.rows(sql, [port], |row| {
            Ok([row.get(0)?, row.get(1)?, row.get::<_, Option<String>>(2)?])
        })?;
        let hashes = names.iter().flat_map(|[tree, own, build]| {
            [
                tree.as_deref(),
                own.as_deref(),
                build.as_deref().and_then(commit_in_build_name),
            ]
        });
        let origin = self
            .value::<String>("SELECT name FROM port WHERE id = ?", [port])?
            .unwrap_or_default();
        Ok(Circumstances {
            history: self.port_history(&origin, hashes.flatten())?,
            retired: retired.into_iter().collect(),
            run_starts,
            tree: self.tree_facts(port)?,
        })
    }

    /// The branches that reports have named. Those of poudriere's jails are not among them.
    pub fn named_branches(&self) -> Result<Vec<Branch>> {
        let names =
            self.values::<String>("SELECT DISTINCT branch FROM report WHERE branch != ''", [])?;
        Ok(names.into_iter().map(Branch::from).collect())
    }

    /// The port's flavors, as a build has last queued them. It is empty if none has.
    pub fn queued_flavors(&self, port: PortId) -> Result<Vec<String>> {
        let flavors = self.value::<Lines>("SELECT flavors FROM port WHERE id = ?", [port])?;
        Ok(flavors.map(|lines| lines.0).unwrap_or_default())
    }

    pub fn tree_facts(&self, port: PortId) -> Result<TreeFacts> {
        let mut found = self.rows("SELECT * FROM port WHERE id = ?", [port], |row| {
            let maintainer: Option<String> = row.get("maintainer")?;
            let since: Option<Time> = row.get("maintainer_since")?;
            Ok(TreeFacts {
                removed: row.get("removed")?,
                removed_flavors: row.get::<_, Json<_>>("removed_flavors")?.0,
                former_name: row.get("former_name")?,
                handover: maintainer
                    .zip(since)
                    .map(|(to, since)| Handover { to, since }),
            })
        })?;
        Ok(found.pop().unwrap_or_default())
    }
}

impl Transaction<'_> {
    /// Stores what the ports tree says, and has the port's failures worked out again.
    pub fn set_tree_facts(&self, port: PortId, facts: &TreeFacts) -> Result<()> {
        self.run(
            "UPDATE port SET removed = :removed, former_name = :former_name, maintainer = :maintainer,
                 maintainer_since = :since, removed_flavors = :removed_flavors, stale = 1
             WHERE id = :id",
            named_params! {
                ":removed": facts.removed,
                ":removed_flavors": Json(&facts.removed_flavors),
                ":former_name": facts.former_name,
                ":maintainer": facts.handover.as_ref().map(|handover| &handover.to),
                ":since": facts.handover.as_ref().map(|handover| handover.since),
                ":id": port,
            },
        )
    }

    pub fn set_queued_flavors(&self, farm: &str, port: &str, flavors: Vec<String>) -> Result<()> {
        let sql = "UPDATE port SET flavors = ?1 WHERE name = ?2 AND farm = ?3 AND flavors != ?1";
        self.run(sql, (Lines(flavors), port, farm))
    }

    /// Moves a port's reports and failures to the port of this farm and name, and gives that one.
    /// The failures keep their ids, and so what was told of them.
    pub fn merge_port(&self, from: PortId, farm: &str, name: &str) -> Result<PortId> {
        self.run(
            "INSERT INTO port (farm, name, stale) VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET stale = 1",
            (farm, name),
        )?;
        let to = self
            .port_id(farm, name)?
            .context("a port that was just stored is missing")?;
        if to != from {
            for table in ["report", "failure", "port_target", "good_build"] {
                self.run(
                    &format!("UPDATE OR REPLACE {table} SET port = ? WHERE port = ?"),
                    (to, from),
                )?;
            }
            self.run("DELETE FROM port WHERE id = ?", [from])?;
        }
        Ok(to)
    }

    /// Gives the reports of one flavor on a target, up to a time, another flavor.
    pub fn change_flavor(
        &self,
        port: PortId,
        target: &str,
        from: &str,
        to: &str,
        until: Time,
    ) -> Result<()> {
        let changed = self.changes(
            "UPDATE report SET flavor = :to
             WHERE port = :port AND target = :target AND flavor = :from AND time <= :until",
            named_params! { ":to": to, ":port": port, ":target": target, ":from": from, ":until": until },
        )?;
        if changed > 0 {
            self.run("UPDATE port SET stale = 1 WHERE id = ?", [port])?;
        }
        Ok(())
    }
}
