//! Reads the files of a maildir that have not been read before.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use notify::Watcher;

use super::mail_file::{self, MailFileStage};
use super::{Batch, FileKey, Position, Progress};
use crate::base::hash::stable_hash;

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
            for path in self.list(&mut batch.progress.read)? {
                match mail_file::read(&path) {
                    Ok((mail, size, stage)) => {
                        batch.mails.push(mail);
                        batch.progress.read.push(key_of(
                            path.file_name().unwrap_or_default(),
                            size,
                            stage,
                        ));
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
            if !batch.progress.read.is_empty() {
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

    /// The unread files, in the order of their names, which start with the time of delivery. The
    /// keys of files that were read before and have since settled are added to `settled`.
    fn list(&mut self, settled: &mut Vec<FileKey>) -> anyhow::Result<Vec<PathBuf>> {
        self.read.values_mut().for_each(|listed| *listed = false);
        let mut unread = Vec::new();
        // Files move from new/ to cur/, so in this order none slips between the two.
        for folder in folders(&self.path)? {
            let context = || format!("cannot list {}", folder.display());
            for entry in fs::read_dir(&folder).with_context(context)? {
                let entry = entry.with_context(context)?;
                let name = entry.file_name();
                let key = key_of(&name, 0, MailFileStage::Settled);
                if self.keep(key) || name.as_bytes().starts_with(b".") {
                    continue;
                }
                let path = entry.path();
                match path.metadata() {
                    Ok(metadata) if !metadata.is_file() => {}
                    Ok(metadata)
                        if self.keep(key_of(&name, metadata.len(), MailFileStage::Incomplete)) => {}
                    Ok(metadata)
                        if self.read.contains_key(&key_of(
                            &name,
                            metadata.len(),
                            MailFileStage::Fresh,
                        )) =>
                    {
                        if mail_file::is_fresh(&metadata) {
                            self.keep(key_of(&name, metadata.len(), MailFileStage::Fresh));
                        } else {
                            settled.push(key);
                        }
                    }
                    Err(_) if path.is_symlink() => {}
                    _ => unread.push(path),
                }
            }
        }
        unread.sort_by_cached_key(|path| path.file_name().map(ToOwned::to_owned));
        Ok(unread)
    }

    /// Marks a file as listed if it has been read, and says whether it has.
    fn keep(&mut self, key: FileKey) -> bool {
        self.read
            .get_mut(&key)
            .map(|listed| *listed = true)
            .is_some()
    }
}

fn key_of(name: &OsStr, size: u64, stage: MailFileStage) -> FileKey {
    let unique = name
        .as_bytes()
        .split(|b| *b == b':')
        .next()
        .unwrap_or_default();
    FileKey(match stage {
        MailFileStage::Settled => stable_hash(&[unique]),
        MailFileStage::Fresh => stable_hash(&[unique, &size.to_be_bytes(), b"fresh"]),
        MailFileStage::Incomplete => stable_hash(&[unique, &size.to_be_bytes(), b"incomplete"]),
    })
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
