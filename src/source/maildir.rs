//! Reads the files of a maildir that have not been read before.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use notify::Watcher;

use super::{Batch, FileKey, Position, Progress};
use crate::hash::stable_hash;
use crate::mail::{MAIL_LIMIT, RawMail};

/// Enough of an oversized mail for its header.
const HEADER_LIMIT: u64 = 256 << 10;
/// A mail reader may rename a file between our listing and opening it, but hardly thrice.
const LISTINGS: usize = 3;

pub struct Maildir {
    path: PathBuf,
    position: Position,
    /// The files read so far, each with whether the current listing has it.
    read: HashMap<FileKey, bool>,
}

impl Maildir {
    pub fn new(path: &Path, position: Position, read: Vec<FileKey>) -> Maildir {
        Maildir {
            path: path.to_owned(),
            position,
            read: read.into_iter().map(|key| (key, false)).collect(),
        }
    }

    /// Hands every unread mail to `take`. A file that cannot be opened stays unread and is
    /// the error, after the others have been read.
    pub fn read(
        &mut self,
        mut take: impl FnMut(Batch) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut trouble = Ok(());
        for _ in 0..LISTINGS {
            let mut renamed = false;
            let mut batch = Batch::default();
            for (path, key) in self.list()? {
                match read_file(&path) {
                    Ok(mail) => {
                        batch.mails.push(mail);
                        batch.progress.read.push(key);
                    }
                    Err(error) if error.kind() == io::ErrorKind::NotFound => renamed = true,
                    Err(error) => {
                        trouble =
                            Err(error).with_context(|| format!("cannot read {}", path.display()))
                    }
                }
                if batch.is_full() {
                    self.hand_over(std::mem::take(&mut batch), &mut take)?;
                }
            }
            if !batch.mails.is_empty() {
                self.hand_over(batch, &mut take)?;
            }
            if !renamed {
                break;
            }
        }
        let gone: Vec<_> = self
            .read
            .extract_if(|_, listed| !*listed)
            .map(|(key, _)| key)
            .collect();
        if !gone.is_empty() || !self.position.first_read_done {
            self.position.first_read_done = true;
            take(Batch {
                progress: Progress {
                    position: self.position,
                    read: Vec::new(),
                    gone,
                },
                ..Batch::default()
            })?;
        }
        trouble
    }

    fn hand_over(
        &mut self,
        mut batch: Batch,
        take: &mut impl FnMut(Batch) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.read
            .extend(batch.progress.read.iter().map(|key| (*key, true)));
        batch.skip_before = self.position.skip_before();
        batch.progress.position = self.position;
        take(batch)
    }

    /// The unread files, in the order of their names, which start with the time of delivery.
    fn list(&mut self) -> anyhow::Result<Vec<(PathBuf, FileKey)>> {
        self.read.values_mut().for_each(|listed| *listed = false);
        let mut unread = Vec::new();
        // Files move from new/ to cur/, so in this order none slips between the two.
        for folder in folders(&self.path)? {
            let context = || format!("cannot list {}", folder.display());
            for entry in fs::read_dir(&folder).with_context(context)? {
                let entry = entry.with_context(context)?;
                let name = entry.file_name();
                let unique = name
                    .as_bytes()
                    .split(|b| *b == b':')
                    .next()
                    .unwrap_or_default();
                let key = FileKey(stable_hash(&[unique]));
                match self.read.get_mut(&key) {
                    Some(listed) => *listed = true,
                    None if unique.starts_with(b".") || !is_file(&entry) => {}
                    None => unread.push((entry.path(), key)),
                }
            }
        }
        unread.sort_by_cached_key(|(path, _)| path.file_name().map(ToOwned::to_owned));
        Ok(unread)
    }
}

fn is_file(entry: &fs::DirEntry) -> bool {
    entry
        .file_type()
        .is_ok_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
}

/// `new` and `cur`. Copies of a maildir often lack the one that was empty.
pub fn folders(maildir: &Path) -> anyhow::Result<Vec<PathBuf>> {
    fs::read_dir(maildir)
        .with_context(|| format!("cannot open the maildir {}", maildir.display()))?;
    let folders: Vec<_> = ["new", "cur"]
        .map(|name| maildir.join(name))
        .into_iter()
        .filter(|folder| folder.is_dir())
        .collect();
    anyhow::ensure!(
        !folders.is_empty(),
        "{} is not a maildir: it has neither new/ nor cur/",
        maildir.display()
    );
    Ok(folders)
}

pub fn read_file(path: &Path) -> io::Result<RawMail> {
    let file = File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    let limit = if size > MAIL_LIMIT {
        HEADER_LIMIT
    } else {
        size as u64
    };
    let mut bytes = Vec::with_capacity(limit as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(RawMail { bytes, size })
}

/// Calls `wake` when a file comes into one of `folders`, until the result is dropped.
pub fn notify_of_changes(
    folders: &[PathBuf],
    wake: impl Fn() + Send + 'static,
) -> anyhow::Result<notify::RecommendedWatcher> {
    // Our own reading raises access events.
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            wake();
        }
    })?;
    for folder in folders {
        watcher.watch(folder, notify::RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}
