//! Asks git about the history of the ports tree.
//!
//! The tree may belong to another user, whose config must not make this program run anything. So
//! git gets an empty environment, no transport by which to reach a remote, and an override of each
//! setting that names a program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::git_log;
pub use super::git_log::LoggedCommit;
use crate::base::sanitize::one_line;
use crate::base::time::Time;
use crate::poudriere::quarter::Quarter;
use crate::system::process;
use serde::{Deserialize, Serialize};

/// All the questions of one job get this long together.
pub const GIT_DEADLINE: Duration = Duration::from_secs(120);

/// The commits at which the ports tree's branches stand. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heads {
    pub latest: Option<String>,
    /// The name of the newest quarterly branch, and its commit.
    pub quarterly: Option<(String, String)>,
}

/// A repository, with the time by which all questions to it must be answered.
pub struct Git {
    root: PathBuf,
    deadline: Instant,
}

/// How much of the past a repository holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    Whole,
    /// It was cloned with `--depth`, as `poudriere ports` does.
    Shallow,
}

impl Git {
    /// Returns `None` if the tree is no git checkout.
    pub fn of_tree(root: &Path) -> Option<Git> {
        root.join(".git").exists().then(|| Git {
            root: root.to_owned(),
            deadline: Instant::now() + GIT_DEADLINE,
        })
    }

    /// Proves that git can read the repository. The error says why it cannot.
    pub fn history(&self) -> Result<History> {
        let arguments = ["rev-parse", "--is-shallow-repository", "HEAD^{commit}"];
        let is_shallow = self.ask(&arguments)?.starts_with("true");
        // A clone made with `--filter=tree:0` cannot say what a commit has touched.
        self.ask(&[
            "log",
            "-3",
            "--format=",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
        ])?;
        Ok(if is_shallow {
            History::Shallow
        } else {
            History::Whole
        })
    }

    /// Where latest and the newest quarterly branch stand. Latest is what is checked out, unless
    /// that is a quarterly branch.
    pub fn heads(&self) -> Result<Heads> {
        let head = self.ask(&["rev-parse", "HEAD^{commit}"])?.trim().to_owned();
        let refs = self.ask(&[
            "for-each-ref",
            "--format=%(HEAD)%(objectname) %(refname)",
            "refs/heads",
            "refs/remotes",
        ])?;
        let branches = Vec::from_iter(refs.lines().filter_map(|line| {
            let (hash, name) = line.get(1..)?.split_once(' ')?;
            Some((name.rsplit('/').next()?, hash, line.starts_with('*')))
        }));
        // A remote's branch is listed after the local one of its name, and is what the builders
        // have.
        let quarterly = branches
            .iter()
            .filter(|(name, ..)| Quarter::is_name(name))
            .max_by_key(|(name, ..)| name);
        let is_on_quarterly = branches
            .iter()
            .any(|(name, _, is_head)| *is_head && Quarter::is_name(name));
        let main = branches
            .iter()
            .rfind(|(name, ..)| *name == "main")
            .map(|(_, hash, _)| hash.to_string());
        Ok(Heads {
            latest: if is_on_quarterly { main } else { Some(head) },
            quarterly: quarterly.map(|(name, hash, _)| (name.to_string(), hash.to_string())),
        })
    }

    /// The last commit that two others share, if the repository has one.
    pub fn fork_of(&self, one: &str, other: &str) -> Option<String> {
        Some(
            self.ask(&["merge-base", one, other])
                .ok()?
                .trim()
                .to_owned(),
        )
    }

    /// The commits up to `head` that are not older than `since` and that `known` lacks, oldest
    /// first.
    pub fn commits(
        &self,
        head: &str,
        known: Option<&str>,
        since: Time,
    ) -> Result<Vec<LoggedCommit>> {
        let limits = [
            format!("--since={}", since.iso()),
            known.map_or(head.to_owned(), |known| format!("{known}..{head}")),
        ];
        let log = |format: &[&str], paths: &[&str]| {
            let options = [
                "log",
                "--reverse",
                "--first-parent",
                "-m",
                "--no-ext-diff",
                "--no-textconv",
                "--no-show-signature",
                "--no-renames",
                "--no-color",
                "--no-notes",
                &limits[0],
                &limits[1],
            ];
            self.ask(&[&options[..], format, &["--"], paths].concat())
        };
        let files = log(&[git_log::FORMAT, "--name-only"], &[])?;
        // A clone made with `--filter` has the names of old files, and not their contents.
        let patches = match log(
            &["--format=%x00%H", "--unified=0", "--no-prefix"],
            &[":(glob)*/*/Makefile*"],
        ) {
            Err(error) if Instant::now() >= self.deadline => return Err(error),
            patches => patches.unwrap_or_default(),
        };
        Ok(git_log::read(&files, &patches))
    }

    /// Runs git, and returns what it printed.
    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([
                ("GIT_ALLOW_PROTOCOL", ""),
                ("GIT_NO_LAZY_FETCH", "1"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("GIT_OPTIONAL_LOCKS", "0"),
            ])
            .current_dir(&self.root)
            // git refuses a repository of another owner only if it has to search for it.
            .args(["--git-dir=.git", "--no-pager", "--no-replace-objects"])
            .args([
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.hooksPath=/dev/null",
            ])
            .args(["-c", "log.follow=false", "-c", "diff.ignoreSubmodules=all"])
            .args([
                "-c",
                "i18n.logOutputEncoding=UTF-8",
                "-c",
                "core.quotePath=false",
            ])
            // The first commit of a shallow clone would seem to add every file.
            .args(["-c", "log.showRoot=false"])
            .args(arguments);
        let output = process::output_by(&mut git, self.deadline).context("git could not be run")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git says: {}",
            one_line(&complaint, 200)
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
