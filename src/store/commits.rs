//! The ports tree's recent history, as git last gave it.

use anyhow::Result;

use super::json::Json;
use super::{Store, Transaction};
use crate::base::time::Time;
use crate::source::git::{Heads, LoggedCommit};
use crate::suspect::is_commit;
use crate::track::commits::{Commit, Edit, PortHistory, Position, QuarterlyBranch};

impl Store {
    /// The commits at which the branches stood when the history was last read.
    pub fn git_heads(&self) -> Result<Heads> {
        Ok(self
            .meta::<Json<_>>("git_heads")?
            .map(|json| json.0)
            .unwrap_or_default())
    }

    /// The position of a commit, given its hash or the start of that.
    pub fn position_of(&self, hash: &str) -> Result<Option<Position>> {
        let sql = "SELECT position FROM tree_commit WHERE hash >= ?1 AND hash < ?1 || 'g'";
        Ok(if is_commit(hash) {
            self.value(sql, [hash])?.map(Position)
        } else {
            None
        })
    }

    /// A port's commits, with the positions of these `hashes`.
    pub fn port_history<'a>(
        &self,
        port: &str,
        hashes: impl IntoIterator<Item = &'a str>,
    ) -> Result<PortHistory> {
        let masters = self
            .tree_port(port)?
            .map(|port| port.masters)
            .unwrap_or_default();
        let sql = "SELECT * FROM port_commit JOIN tree_commit USING (position) WHERE port = ?";
        let mut commits: Vec<(Commit, Edit)> = Vec::new();
        for origin in masters.iter().map(String::as_str).chain([port]) {
            commits.extend(self.rows(sql, [origin], |row| {
                let edit = Edit {
                    is_change: row.get("is_change")?,
                    marks: row.get::<_, Json<_>>("marks")?.0,
                };
                Ok((row.get::<_, Json<_>>("details")?.0, edit))
            })?);
        }
        commits.sort_by_key(|(commit, _)| commit.position);
        commits.dedup_by(|(commit, edit), (first, joined)| {
            let is_same = commit.position == first.position;
            if is_same {
                joined.is_change |= edit.is_change;
                joined.marks.append(&mut edit.marks);
            }
            is_same
        });
        let quarterly = self
            .meta::<Json<_>>("quarterly_branch")?
            .and_then(|json| json.0);
        let mut history = PortHistory {
            commits,
            quarterly,
            has_master: !masters.is_empty(),
            ..PortHistory::default()
        };
        for hash in hashes {
            history.positions.extend(
                self.position_of(hash)?
                    .map(|position| (hash.to_owned(), position)),
            );
        }
        Ok(history)
    }
}

impl Transaction<'_> {
    /// Forgets the commits from a position on, and those that are older than a time.
    pub fn forget_commits(&self, from: Position, before: Time) -> Result<()> {
        if self.changes(
            "DELETE FROM tree_commit WHERE position >= ? OR time < ?",
            (from.0, before),
        )? > 0
        {
            self.run(
                "DELETE FROM port_commit WHERE position NOT IN (SELECT position FROM tree_commit)",
                [],
            )?;
        }
        Ok(())
    }

    /// Adds commits, oldest first, after the last one that is stored and from position `first` on.
    pub fn add_commits(&self, first: Position, commits: Vec<LoggedCommit>) -> Result<()> {
        let last = self.value::<i64>(
            "SELECT position FROM tree_commit ORDER BY position DESC LIMIT 1",
            [],
        )?;
        let start = first.0.max(last.unwrap_or(0) + 1);
        for (LoggedCommit { commit, edits }, position) in commits.into_iter().zip(start..) {
            let commit = Commit {
                position: Some(Position(position)),
                ..commit
            };
            self.run(
                "INSERT INTO tree_commit VALUES (?, ?, ?, ?)",
                (position, &commit.hash, commit.time, Json(&commit)),
            )?;
            for (port, Edit { is_change, marks }) in edits {
                self.run(
                    "INSERT INTO port_commit VALUES (?, ?, ?, ?)",
                    (port, position, is_change, Json(marks)),
                )?;
            }
        }
        let sql = "UPDATE port SET stale = 1 WHERE name IN (SELECT port FROM port_commit WHERE position >= ?)";
        self.run(sql, [start])
    }

    /// Records where the branches stand. The open failures are worked out again, since each may now
    /// have a change to wait for.
    pub fn set_git_heads(&self, heads: &Heads, quarterly: Option<QuarterlyBranch>) -> Result<()> {
        self.set_meta("git_heads", Json(heads))?;
        self.set_meta("quarterly_branch", Json(quarterly))?;
        self.run(
            "UPDATE port SET stale = 1 WHERE id IN (SELECT port FROM failure WHERE unsettled)",
            [],
        )
    }
}
