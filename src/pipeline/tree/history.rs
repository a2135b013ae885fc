//! Keeps the stored history of the ports tree in step with git. git is asked once for all ports,
//! and only for the commits that are new.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::base::time::{Time, days};
use crate::config::Config;
use crate::pipeline::alarms::raising::note_trouble;
use crate::query::View;
use crate::source::git::{Git, Heads, LoggedCommit};
use crate::store::{AlarmKind, Transaction};
use crate::track::commits::{Position, QuarterlyBranch};

/// The first reading goes back this far, which covers the cut of the present quarterly branch.
const READ_BACK: Duration = days(120);
const KEPT_FOR: Duration = days(400);

/// The job of asking git.
pub struct GitRequest {
    root: PathBuf,
    known: Heads,
    now: Time,
}

/// What is new in git, if anything is, or why it cannot be read.
pub type GitResponse = Result<Option<NewCommits>, String>;

#[derive(Default)]
pub struct NewCommits {
    heads: Heads,
    /// The commits of latest follow the stored ones. Otherwise they replace them.
    continues: bool,
    latest: Vec<LoggedCommit>,
    /// The commit at which quarterly was cut from latest, and all of quarterly's own since.
    cut: Option<String>,
    quarterly: Vec<LoggedCommit>,
}

impl GitRequest {
    /// Returns `None` if the config has no tree.
    pub fn new(view: View) -> Result<Option<GitRequest>> {
        let known = view.store.git_heads()?;
        Ok(view.config.ports_tree.clone().map(|root| GitRequest {
            root,
            known,
            now: view.now,
        }))
    }

    /// This blocks, until git's deadline at most.
    pub fn run(self) -> GitResponse {
        match Git::of_tree(&self.root) {
            Some(git) => self.ask(&git).map_err(|error| format!("{error:#}")),
            None => Ok((self.known != Heads::default()).then(NewCommits::default)),
        }
    }

    fn ask(&self, git: &Git) -> Result<Option<NewCommits>> {
        let (heads, since) = (git.heads()?, self.now - READ_BACK);
        if heads == self.known {
            return Ok(None);
        }
        let mut new = NewCommits {
            heads: heads.clone(),
            ..NewCommits::default()
        };
        if let Some(latest) = &heads.latest {
            let known = self
                .known
                .latest
                .as_deref()
                .filter(|known| git.fork_of(known, latest).as_deref() == Some(known));
            (new.continues, new.latest) = (known.is_some(), git.commits(latest, known, since)?);
        }
        if let Some((_, quarterly)) = &heads.quarterly {
            new.cut = heads
                .latest
                .as_ref()
                .and_then(|latest| git.fork_of(latest, quarterly));
            new.quarterly = git.commits(quarterly, new.cut.as_deref(), since)?;
        }
        Ok(Some(new))
    }
}

/// Stores git's answer. If git cannot read the tree, the operator is alarmed and what is known
/// stays.
pub fn store_git_answer(
    store: &Transaction,
    config: &Config,
    now: Time,
    response: GitResponse,
) -> Result<()> {
    let root = config
        .ports_tree
        .iter()
        .map(|root| root.display().to_string());
    note_trouble(
        store,
        now,
        AlarmKind::Git,
        &String::from_iter(root),
        response.as_ref().err().map(String::as_str),
    )?;
    let Ok(Some(new)) = response else {
        return Ok(());
    };
    store.forget_commits(
        if new.continues {
            Position::QUARTERLY
        } else {
            Position(0)
        },
        now - KEPT_FOR,
    )?;
    store.add_commits(Position(1), new.latest)?;
    let cut = new
        .cut
        .map(|hash| store.position_of(&hash))
        .transpose()?
        .flatten();
    store.add_commits(Position::QUARTERLY, new.quarterly)?;
    let quarterly = new
        .heads
        .quarterly
        .clone()
        .map(|(name, _)| QuarterlyBranch {
            name,
            cut: cut.unwrap_or(Position(0)),
        });
    store.set_git_heads(&new.heads, quarterly)
}
