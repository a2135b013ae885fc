//! The static site of open failures. It loads nothing remote and shows no mail address.

mod maintainers;
mod pages;
mod plot;
mod rows;

pub use pages::{SiteContents, SiteRun};
pub use rows::InRun;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};

use crate::query::View;
use crate::system::files;

/// Shows that a folder is a site of ours, and so may be replaced.
const MARKER: &str = ".fallout-digest";

/// The start of the name of a folder in which a new site is put together.
const SCRATCH_PREFIX: &str = ".fallout-digest-";

/// Writes the site of the state's watched failures, as [`publish`] does.
pub fn publish_state(view: View, folder: &Path) -> Result<usize> {
    let mut failures = view.store.all_failures()?;
    failures.retain(|failure| view.is_watched(failure));
    let open: Vec<_> = failures
        .iter()
        .filter(|failure| failure.state(view.now).is_open())
        .cloned()
        .collect();
    let details = view.detail_loader()?;
    publish(
        SiteContents {
            port_problems: &view.open_port_problems()?,
            history: &failures,
            now: view.now,
            overviews: &details.overviews(&open)?,
            run: None,
            detail: &|failure| details.detail(failure),
        },
        folder,
    )
}

/// Replaces `folder` with a fresh site, and gives the number of open failures in it. A page that
/// has not changed stays the same file, so that caches and `rsync` pass it by.
pub fn publish(contents: SiteContents, folder: &Path) -> Result<usize> {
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
    remove_abandoned_scratch(parent);
    let _writing = WRITING.lock();
    let fresh = tempfile::Builder::new()
        .prefix(SCRATCH_PREFIX)
        .tempdir_in(parent)?;
    let lock = fs::File::open(fresh.path())?;
    // Some file systems have no locks, and then none is taken for abandoned either.
    let _ = lock.try_lock();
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
        ensure!(
            !IS_STOPPING.load(Ordering::Relaxed),
            "the program is stopping"
        );
        let path = fresh.path().join(name);
        fs::write(&path, text)?;
        share(&path, 0o644)?;
    }
    // Dropping `fresh` then removes the old site.
    Ok(swap(fresh.path(), &folder)?)
}

/// This is held while a scratch folder exists.
static WRITING: Mutex<()> = Mutex::new(());
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Ends any writing of a site on another thread, and waits until its scratch folder is removed. No
/// site can be written afterwards, so this is for a process that is about to exit.
pub fn stop_writing() {
    IS_STOPPING.store(true, Ordering::Relaxed);
    std::mem::forget(WRITING.lock());
}

/// Removes the scratch folders that a killed process has left. A live one holds a lock on its own.
fn remove_abandoned_scratch(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_scratch = entry
            .file_name()
            .to_string_lossy()
            .starts_with(SCRATCH_PREFIX);
        if is_scratch && fs::File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            // What cannot be removed does no harm to the new site.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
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
