//! Finds the failed builds in poudriere's log folder.
//!
//! poudriere links each failed log into `<jail>/<build>/logs/errors`, and lists it in the build's
//! `.data.json` a moment later. Fixes and skipped ports are learned from that data, as they are
//! for a builder on the web.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::build_folder;
use super::{FileKey, Position, Progress};
use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::poudriere::build_data::{BuildEntry, DATA_FILE as DATA, List};
use crate::poudriere::index::is_repeat_folder;
use crate::system::files::modified;

const ERRORS: &str = "logs/errors";

/// The folder of one build.
#[derive(Clone)]
pub struct FolderBuild {
    pub jail: String,
    pub name: String,
    path: PathBuf,
    changed: Time,
    /// This changes whenever the build's data or its list of errors does.
    key: FileKey,
}

/// A port that has failed in a build.
pub struct FailedPort {
    pub build: FolderBuild,
    pub package: String,
    /// What the build's data says of it, once that lists it.
    pub entry: Option<BuildEntry>,
    /// The file may be missing, as after a crash of the builder.
    pub log: PathBuf,
    pub ended: Time,
}

pub struct Builds {
    root: PathBuf,
    position: Position,
    /// The builds that were read to their end, and have not changed since.
    read: HashSet<FileKey>,
    /// The logs that were handed on, so that a running build's are not read again and again.
    logs_read: HashSet<FileKey>,
}

impl Builds {
    pub fn new(root: &Path, position: Position, read: Vec<FileKey>) -> Builds {
        Builds {
            root: root.to_owned(),
            position,
            read: read.into_iter().collect(),
            logs_read: HashSet::new(),
        }
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Returns whether a read would find anything, or fail.
    pub fn has_changed(&self) -> bool {
        !list(&self.root).is_ok_and(|listing| listing.keys == self.read)
    }

    /// Hands each new failure to `take`, and gives the progress, which is to be stored after them.
    /// A build that cannot be read stays unread and is the error, after the others have been read.
    pub fn read(
        &mut self,
        mut take: impl FnMut(&FailedPort) -> Result<()>,
    ) -> (Progress, Result<()>) {
        let mut progress = Progress {
            position: self.position,
            ..Progress::default()
        };
        let FolderListing { builds, mut keys } = match list(&self.root) {
            Ok(listing) => listing,
            Err(error) => return (progress, Err(error)),
        };
        let mut trouble = Ok(());
        for build in builds {
            if !self.read.contains(&build.key)
                && let Err(error) = self.read_build(&build, &mut take)
            {
                keys.remove(&build.key);
                trouble = Err(error);
            }
        }
        progress.read = keys.difference(&self.read).copied().collect();
        progress.gone = self.read.difference(&keys).copied().collect();
        self.read = keys;
        self.position.first_read_done = true;
        progress.position = self.position;
        (progress, trouble)
    }

    fn read_build(
        &mut self,
        build: &FolderBuild,
        take: &mut impl FnMut(&FailedPort) -> Result<()>,
    ) -> Result<()> {
        if self
            .position
            .skip_before()
            .is_some_and(|floor| build.changed < floor)
        {
            return Ok(());
        }
        let mut trouble = Ok(());
        for (package, entry) in failed_packages(build)
            .with_context(|| format!("cannot list the errors of {}", build.path.display()))?
        {
            let log = log_of(build, &package);
            let metadata = log.metadata().ok();
            let key = key_of(&log, metadata.iter());
            if self.logs_read.contains(&key) {
                continue;
            }
            let ended = metadata.as_ref().map_or(build.changed, modified);
            match take(&FailedPort {
                build: build.clone(),
                package,
                entry,
                log,
                ended,
            }) {
                Ok(()) => drop(self.logs_read.insert(key)),
                Err(error) => trouble = Err(error),
            }
        }
        trouble
    }
}

/// What is in the log folder.
#[derive(Default)]
struct FolderListing {
    /// These are in the order in which they last changed.
    builds: Vec<FolderBuild>,
    /// Each build's key, and one for each jail's index, which lists a change a moment after the
    /// build's own data has it.
    keys: HashSet<FileKey>,
}

fn list(root: &Path) -> Result<FolderListing> {
    let cannot_list =
        |folder: &Path| format!("cannot list poudriere's log folder {}", folder.display());
    ensure!(
        !root.join("bulk").is_dir()
            && !root.join("logs").is_dir()
            && !root.join("latest/logs").is_dir(),
        "{} is not the folder that holds the jails' folders; set `path` to poudriere's `logs/bulk`",
        root.display()
    );
    let FolderListing {
        mut builds,
        mut keys,
    } = FolderListing::default();
    for (jail, folder) in folders_in(root).with_context(|| cannot_list(root))? {
        keys.insert(key_of(&folder, folder.join(DATA).metadata().iter()));
        for (name, path) in folders_in(&folder).with_context(|| cannot_list(&folder))? {
            let mut signs = Vec::new();

            let mut files = vec![path.join(DATA), path.join(ERRORS)];
            files.extend(
                [List::Built, List::Failed, List::Skipped].map(|list| path.join(list.flat_file())),
            );
            for file in files {
                signs.extend(metadata_if_there(&file).with_context(|| cannot_list(&path))?);
            }
            let Some(changed) = signs.iter().map(modified).max() else {
                continue;
            };

            builds.push(FolderBuild {
                jail: jail.clone(),
                name,
                changed,
                key: key_of(&path, signs.iter()),
                path,
            });
        }
    }
    builds.sort_by(|a, b| (a.changed, &a.name).cmp(&(b.changed, &b.name)));
    keys.extend(builds.iter().map(|build| build.key));
    Ok(FolderListing { builds, keys })
}

/// The folders in a folder, by name. `latest` and its like are links that would repeat a build.
fn folders_in(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() && !name.starts_with('.') && !is_repeat_folder(&name) {
            folders.push((name, entry.path()));
        }
    }
    Ok(folders)
}

/// The packages that have failed in a build, each with its entry in the data if it has one.
fn failed_packages(build: &FolderBuild) -> io::Result<BTreeMap<String, Option<BuildEntry>>> {
    let mut failed = BTreeMap::new();
    let errors = build.path.join(ERRORS);
    if errors.try_exists()? {
        for file in fs::read_dir(errors)? {
            let name = file?.file_name();
            failed.extend(
                name.to_string_lossy()
                    .strip_suffix(".log")
                    .map(|package| (package.to_owned(), None)),
            );
        }
    }
    // Data that cannot be read is told of when the jail is asked for its fixes.
    let data = build_folder::read_data(&build.path).ok().flatten();
    for entry in data.into_iter().flat_map(|data| data.ports.failed) {
        if !entry.pkgname.contains('/') {
            failed.insert(entry.pkgname.to_string(), Some(entry));
        }
    }
    Ok(failed)
}

/// A copy of the folder may have the log under `errors` only.
fn log_of(build: &FolderBuild, package: &str) -> PathBuf {
    let [log, error] =
        ["logs", ERRORS].map(|folder| build.path.join(folder).join(format!("{package}.log")));
    if log.exists() { log } else { error }
}

fn metadata_if_there(path: &Path) -> io::Result<Option<Metadata>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// A key for a path that changes whenever one of these files does.
fn key_of<'a>(path: &Path, files: impl Iterator<Item = &'a Metadata>) -> FileKey {
    let states: Vec<_> = files
        .map(|file| format!("({}, {}, {})", file.mtime(), file.mtime_nsec(), file.len()))
        .collect();
    FileKey(stable_hash(&[
        path.as_os_str().as_encoded_bytes(),
        format!("[{}]", states.join(", ")).as_bytes(),
    ]))
}
