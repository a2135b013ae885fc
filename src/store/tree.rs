//! What the ports tree said when it was last read, and the questions that wait for git.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::columns::Lines;
use super::json::Json;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::intake::ReportId;
use crate::poudriere::tree::{TreeEntries, TreeEntry, TreePort};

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

/// Which commits to a port lie between its last failed build and a good one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FixQuestion {
    pub port: String,
    /// The commits of the whole tree that the two builds had, if their logs name both.
    pub trees: Option<(String, String)>,
    pub failed: Time,
    pub built: Time,
    /// The answer that the two logs give, which serves while git has no better.
    pub by_logs: Option<Vec<String>>,
}

impl Store {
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

    /// The questions that git has not answered. With `only_new`, those that it was never asked.
    pub fn fix_questions(&self, only_new: bool) -> Result<Vec<(ReportId, FixQuestion)>> {
        let sql = "SELECT * FROM git_question WHERE NOT (is_asked AND ?) ORDER BY is_asked, report";
        self.rows(sql, [only_new], |row| {
            Ok((row.get("report")?, row.get::<_, Json<_>>("question")?.0))
        })
    }
}

impl Transaction<'_> {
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

    pub fn add_fix_question(&self, report: ReportId, question: &FixQuestion) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO git_question VALUES (?, 0, ?)",
            (report, Json(question)),
        )
    }

    /// Stores the commits that fixed a port before this good build. Unless the answer `is_final`,
    /// git is asked again when the tree is next read.
    pub fn set_fix_commits(
        &self,
        report: ReportId,
        commits: Vec<String>,
        is_final: bool,
    ) -> Result<()> {
        self.run(
            "UPDATE git_question SET is_asked = 1 WHERE report = ?",
            [report],
        )?;
        self.run(
            "DELETE FROM git_question WHERE report = ? AND ?",
            (report, is_final),
        )?;
        self.run(
            "UPDATE report SET fix_commits = ? WHERE id = ?",
            (Lines(commits), report),
        )?;
        self.mark_stale(report)
    }
}
