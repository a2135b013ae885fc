//! The static site of open failures. It loads nothing remote and shows no mail address.

mod pages;
mod plot;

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

/// Replaces `folder` with a fresh site, and gives the number of open failures in it.
pub fn publish(contents: Contents, folder: &Path) -> Result<usize> {
    let write = || {
        let folder = if folder.exists() {
            folder.canonicalize()?
        } else {
            std::path::absolute(folder)?
        };
        if folder.exists()
            && !folder.join(MARKER).exists()
            && fs::read_dir(&folder)?.next().is_some()
        {
            bail!("it holds other files, which would be lost; name a new or empty folder");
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
        let mut put = |name: &str, text: &str| {
            let path = fresh.path().join(name);
            Ok(fs::write(&path, text).and_then(|()| share(&path, 0o644))?)
        };
        put(MARKER, "")?;
        let open = pages::render(contents, &mut put)?;
        // Dropping `fresh` then removes the old site.
        swap(fresh.path(), &folder)?;
        Ok(open)
    };
    write().with_context(|| format!("cannot write the site to {}", folder.display()))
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
