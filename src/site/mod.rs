//! The static site of open failures. It loads nothing remote and shows no mail address.

mod maintainers;
mod pages;
mod plot;
mod rows;

use crate::time::Time;
use crate::track::{Dossier, Failure};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::files;
use crate::pipeline::View;

/// Shows that a folder is a site of ours, and so may be replaced.
const MARKER: &str = ".fallout-digest";

/// All that a site is written from.
pub struct Contents<'a> {
    /// Those that are no longer open count only in the plot.
    pub failures: Vec<Failure>,
    pub now: Time,
    /// The failures were followed over time, and are not those of a single run.
    pub has_history: bool,
    pub dossier: &'a dyn Fn(&Failure) -> Result<Dossier>,
}

/// Writes the site of the state's watched failures, as [`publish`] does.
pub fn publish_state(view: View, folder: &Path) -> Result<usize> {
    let mut failures = view.store.all_failures()?;
    failures.retain(|failure| view.is_watched(failure));
    let inquiry = view.inquiry()?;
    publish(
        Contents {
            failures,
            now: view.now,
            has_history: true,
            dossier: &|failure| inquiry.dossier(failure),
        },
        folder,
    )
}

/// Replaces `folder` with a fresh site, and gives the number of open failures in it. A page that
/// has not changed stays the same file, so that caches and `rsync` pass it by.
pub fn publish(contents: Contents, folder: &Path) -> Result<usize> {
    let write = || -> Result<usize> {
        let (mut pages, open) = pages::render(contents)?;
        pages.insert(MARKER.into(), String::new());
        replace(folder, &pages)?;
        Ok(open)
    };
    write().with_context(|| format!("cannot write the site to {}", folder.display()))
}

fn replace(folder: &Path, pages: &pages::Files) -> Result<()> {
    let (folder, present) = if folder.exists() {
        (folder.canonicalize()?, fs::read_dir(folder)?.count())
    } else {
        (std::path::absolute(folder)?, 0)
    };
    if present > 0 && !folder.join(MARKER).exists() {
        bail!("it holds other files, which would be lost; name a new or empty folder");
    }
    let is_unchanged = |(name, text): &(&String, &String)| {
        fs::read(folder.join(name)).is_ok_and(|old| old == text.as_bytes())
    };
    let (unchanged, changed): (Vec<_>, Vec<_>) = pages.iter().partition(is_unchanged);
    if changed.is_empty() && present == pages.len() {
        return Ok(());
    }

    let parent = folder.parent().context("it has no parent folder")?;
    files::create_folder(parent)?;
    let fresh = tempfile::Builder::new()
        .prefix(".fallout-digest-")
        .tempdir_in(parent)?;
    // A web server has to read it, whatever the service's umask.
    let share = |path: &Path, mode| {
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
            .and_then(|()| files::adopt(path))
    };
    share(fresh.path(), 0o755)?;
    // Some file systems have no hard links.
    let not_linked = unchanged
        .into_iter()
        .filter(|(name, _)| fs::hard_link(folder.join(name), fresh.path().join(name)).is_err());
    for (name, text) in not_linked.chain(changed) {
        let path = fresh.path().join(name);
        fs::write(&path, text)?;
        share(&path, 0o644)?;
    }
    // Dropping `fresh` then removes the old site.
    Ok(swap(fresh.path(), &folder)?)
}

fn swap(fresh: &Path, folder: &Path) -> std::io::Result<()> {
    if !folder.exists() {
        return fs::rename(fresh, folder);
    }
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, fresh, CWD, folder, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    // Where folders cannot be exchanged, the site is absent for an instant, and never partial.
    let old = fresh.with_extension("old");
    fs::rename(folder, &old)?;
    fs::rename(fresh, folder)?;
    fs::rename(&old, fresh)
}
