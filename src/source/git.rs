//! Asks git about the history of the ports tree.
//!
//! The tree may belong to another user, whose config must not make this program run anything. So
//! git gets an empty environment, no transport by which to reach a remote, and an override of each
//! setting that names a program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::base::sanitize::one_line;
use crate::suspect::is_commit;
use crate::system::process;

/// All the questions of one job get this long together.
pub const GIT_DEADLINE: Duration = Duration::from_secs(60);

/// The files of a port that cannot change whether it builds.
const TEXTS_FOR_PEOPLE: [&str; 2] = ["/pkg-descr", "/pkg-message"];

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
        Ok(if is_shallow {
            History::Shallow
        } else {
            History::Whole
        })
    }

    /// Returns the commits that changed more in a port than its PORTREVISION and its description,
    /// oldest first. `limits` are a range or dates, as `git log` takes them.
    ///
    /// Returns `None` if the repository lacks a commit of the range, and an error if time runs out.
    pub fn changes(&self, port: &str, limits: &[String]) -> Result<Option<Vec<String>>> {
        let log = |format: &[&str]| {
            let mut arguments = vec![
                "log",
                "--reverse",
                "--format=%x00%H %s",
                "--no-ext-diff",
                "--no-textconv",
                "--no-show-signature",
                "--no-renames",
                "--no-color",
                // The first commit of a shallow clone seems to add every file.
                "--min-parents=1",
                "--max-parents=1",
            ];
            arguments.extend(
                format
                    .iter()
                    .copied()
                    .chain(limits.iter().map(String::as_str)),
            );
            self.ask(&[&arguments[..], &["--", port]].concat())
        };
        let by_patches = log(&["--unified=0", "--ignore-matching-lines=^PORTREVISION"])
            .map(|log| hashes_of(&log, has_change_in_patch));
        // A clone made with `--filter` has the names of old files, and not their contents.
        let found = by_patches
            .or_else(|_| log(&["--name-only"]).map(|log| hashes_of(&log, has_change_by_names)));
        match found {
            Err(error) if Instant::now() >= self.deadline => Err(error),
            found => Ok(found.ok()),
        }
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
            .args([
                "--git-dir=.git",
                "--no-pager",
                "--literal-pathspecs",
                "--no-replace-objects",
            ])
            .args([
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.hooksPath=/dev/null",
            ])
            .args(["-c", "log.follow=false", "-c", "diff.ignoreSubmodules=all"])
            .args(["-c", "i18n.logOutputEncoding=UTF-8"])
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

/// Returns the hashes of those commits of a log whose text meets `has_change`.
fn hashes_of(log: &str, has_change: fn(&str) -> bool) -> Vec<String> {
    let changes = log.split('\0').filter(|commit| has_change(commit));
    let hashes = changes.filter_map(|commit| commit.split(' ').next());
    hashes
        .filter(|hash| is_commit(hash))
        .map(String::from)
        .collect()
}

fn can_change_build(file: &str) -> bool {
    !TEXTS_FOR_PEOPLE.iter().any(|name| file.contains(name))
}

fn has_change_in_patch(commit: &str) -> bool {
    let mut diffs = commit.split("\ndiff --git ").skip(1);
    diffs.any(|diff| diff.contains("\n@@") && diff.lines().next().is_some_and(can_change_build))
}

/// Without the patch, only the subject tells a bump of PORTREVISION from another edit of a
/// Makefile.
fn has_change_by_names(commit: &str) -> bool {
    let (subject, files) = commit.split_once('\n').unwrap_or_default();
    let is_bump = ["bump", "chase"]
        .iter()
        .any(|word| subject.to_lowercase().contains(word));
    let mut files = files
        .lines()
        .filter(|file| !file.is_empty() && can_change_build(file));
    files.any(|file| !(is_bump && file.ends_with("/Makefile")))
}
