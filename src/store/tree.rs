//! What the ports tree said when it was last read.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::columns::Lines;
use super::json::Json;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::intake::ReportId;
use crate::poudriere::tree::{TreeEntries, TreeEntry, TreePort};
use crate::present::advice::{TreeAdvice, TreeQuestion};

/// The last try at reading the ports tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeReading {
    pub time: Time,
    pub root: String,
    /// When the tree had last changed by then, if it was there.
    pub last_change: Option<Time>,
    /// It was read, and was not stale.
    pub is_current: bool,
}

impl Store {
    /// The tree's answer to each question, and when the tree had last changed by then.
    pub fn tree_advice(&self) -> Result<HashMap<TreeQuestion, (TreeAdvice, Time)>> {
        let rows = self.rows("SELECT * FROM tree_advice", [], |row| {
            Ok((
                row.get::<_, Json<_>>("question")?.0,
                (row.get::<_, Json<_>>("answer")?.0, row.get("tree_time")?),
            ))
        })?;
        Ok(rows.into_iter().collect())
    }

    pub fn tree_reading(&self) -> Result<TreeReading> {
        Ok(self
            .meta::<Json<_>>("tree_reading")?
            .map(|json| json.0)
            .unwrap_or_default())
    }

    pub fn tree_entry(&self, name: &str) -> Result<Option<TreeEntry>> {
        let entry = self.value::<Json<_>>("SELECT entry FROM tree_entry WHERE name = ?", [name])?;
        Ok(entry.map(|json| json.0))
    }

    pub fn tree_port(&self, origin: &str) -> Result<Option<TreePort>> {
        Ok(self
            .tree_entry(origin)?
            .as_ref()
            .and_then(TreeEntry::port)
            .cloned())
    }

    /// The ports in the tree that have this name after their category, in any letter case.
    pub fn tree_ports_ending(&self, last: &str) -> Result<Vec<(String, TreePort)>> {
        let sql = "SELECT name FROM tree_entry
            WHERE substr(name, -1 - length(?1)) = '/' || ?1 COLLATE NOCASE";
        let mut ports = Vec::new();
        for origin in self.values::<String>(sql, [last])? {
            ports.extend(self.tree_port(&origin)?.map(|port| (origin, port)));
        }
        Ok(ports)
    }

    pub fn tree_entries(&self) -> Result<TreeEntries> {
        let read = |row: &rusqlite::Row| Ok((row.get("name")?, row.get::<_, Json<_>>("entry")?.0));
        Ok(self
            .rows("SELECT * FROM tree_entry", [], read)?
            .into_iter()
            .collect())
    }
}

impl Transaction<'_> {
    /// Stores answers, and drops those that an older tree has given.
    pub fn save_tree_advice<'a>(
        &self,
        mut answers: impl Iterator<Item = (&'a TreeQuestion, &'a TreeAdvice)>,
        tree_time: Time,
    ) -> Result<()> {
        self.run("DELETE FROM tree_advice WHERE tree_time != ?", [tree_time])?;
        answers.try_for_each(|(question, answer)| {
            self.run(
                "INSERT OR REPLACE INTO tree_advice VALUES (?, ?, ?)",
                (Json(question), Json(answer), tree_time),
            )
        })
    }

    pub fn set_tree_reading(&self, reading: &TreeReading) -> Result<()> {
        self.set_meta("tree_reading", Json(reading))
    }

    /// Stores an entry of the ports tree, or with `None` forgets it.
    pub fn set_tree_entry(&self, name: &str, entry: Option<&TreeEntry>) -> Result<()> {
        match entry {
            Some(entry) => self.run(
                "INSERT OR REPLACE INTO tree_entry VALUES (?, ?)",
                (name, Json(entry)),
            ),
            None => self.run("DELETE FROM tree_entry WHERE name = ?", [name]),
        }
    }

    pub fn forget_tree(&self) -> Result<()> {
        self.run("DELETE FROM meta WHERE key = 'tree_reading'", [])?;
        self.run("DELETE FROM tree_entry", [])
    }

    /// Stores what a good build's log shows to be new since the port last failed there.
    pub fn set_logged_fix(
        &self,
        report: ReportId,
        commits: Vec<String>,
        upgrade: Option<String>,
    ) -> Result<()> {
        self.run(
            "UPDATE report SET fix_commits = ?, fix_upgrade = ? WHERE id = ?",
            (Lines(commits), upgrade, report),
        )?;
        self.mark_stale(report)
    }
}
