//! Reads a checkout of the FreeBSD ports tree as text: MOVED, and every port's Makefile.
//!
//! A scan reads some 35,000 files, so it runs as a job and has a deadline.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::base::time::{MINUTE, Time, days};
use crate::poudriere::makefile::Makefile;
use crate::poudriere::tree::TreePort;
use crate::system::files::{modified, read_text};

/// A scan takes about a second, and a minute on a cold disk or over NFS.
pub const SCAN_DEADLINE: Duration = MINUTE.saturating_mul(3);
/// MOVED changes every few days, so a tree in which it is older than this is not kept up to date.
const STALE_AFTER: Duration = days(30);

/// One reading of the whole tree.
pub struct TreeScan {
    pub ports: HashMap<String, TreePort>,
    /// The text of MOVED, and when that was last written.
    pub moved: String,
    pub moved_written: Time,
}

impl TreeScan {
    /// Says in words that follow "it" that the tree is not kept up to date, if it is not.
    pub fn staleness(&self, now: Time) -> Option<String> {
        let written = self.moved_written;
        let is_stale = now.since(written) >= STALE_AFTER;
        is_stale.then(|| format!("is stale: its MOVED was last written on {}", written.date()))
    }
}

/// When MOVED or git's index was last written. Every `git pull` changes it.
pub fn last_change(root: &Path) -> Option<Time> {
    let files = ["MOVED", ".git/index"].map(|file| root.join(file).metadata());
    files.iter().flatten().map(modified).max()
}

/// Reads the tree at `root`. This blocks. The error's words follow "it".
pub fn scan(root: &Path) -> Result<TreeScan> {
    let path = root.join("MOVED");
    let moved = read_file(&path).with_context(|| format!("has no readable {}", path.display()))?;
    let deadline = Instant::now() + SCAN_DEADLINE;
    let (mut ports, mut masters) = (HashMap::new(), HashSet::new());
    for origin in origins(root)? {
        ensure!(Instant::now() < deadline, "{}", too_slow());
        let mut written = Time::BEGINNING;
        let mut read = |path: &str| {
            let (text, time) = read_file(&root.join(path)).ok()?;
            written = written.max(time);
            Some(Rc::from(text))
        };
        if let Some(makefile) = Makefile::of_port(&origin, &mut read) {
            let port = TreePort::new(&makefile, written);
            masters.extend(port.masters.iter().cloned());
            ports.insert(origin, port);
        }
    }
    for (origin, port) in &mut ports {
        port.has_slaves = masters.contains(origin);
    }
    Ok(TreeScan {
        ports,
        moved: moved.0,
        moved_written: moved.1,
    })
}

/// Says in words that follow "it" that a scan has missed its deadline.
pub fn too_slow() -> String {
    format!(
        "could not be read within {} seconds",
        SCAN_DEADLINE.as_secs()
    )
}

/// Returns a file's text, and when it was last written.
pub(super) fn read_file(path: &Path) -> Result<(String, Time)> {
    let metadata = path.metadata()?;
    // Opening a named pipe would wait for ever.
    ensure!(metadata.is_file(), "it is not a plain file");
    Ok((read_text(path)?, modified(&metadata)))
}

/// Returns `category/name` for each folder that may hold a port.
pub(super) fn origins(root: &Path) -> Result<Vec<String>> {
    let names = |folder: &Path| -> std::io::Result<Vec<String>> {
        let entries = std::fs::read_dir(folder)?.flatten();
        Ok(entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect())
    };
    let is_category = |name: &String| {
        name.starts_with(char::is_lowercase) && !["distfiles", "packages"].contains(&&**name)
    };
    let mut origins = Vec::new();
    for category in names(root)
        .context("cannot be listed")?
        .into_iter()
        .filter(is_category)
    {
        let ports = names(&root.join(&category)).unwrap_or_default();
        origins.extend(ports.iter().map(|port| format!("{category}/{port}")));
    }
    Ok(origins)
}
