//! A task for each source: it reads, waits for more, and backs off after an error.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::config::{Login, Server, Source, SourceKind, Trust};
use crate::pipeline::{Intake, Reader};
use crate::source::imap::{BadLogin, Mailbox};
use crate::source::maildir::{self, Maildir};
use crate::source::{Batch, FileKey, Position, Progress, spool};
use crate::text::one_line;
use crate::time::{HOUR, MINUTE, SECOND, backoff};

/// Behind IDLE or file notification, and without them.
const POLL_WITH_PUSH: Duration = Duration::from_secs(120);
const POLL_WITHOUT_PUSH: Duration = Duration::from_secs(30);
/// Servers may drop an IDLE after 30 minutes.
const LONGEST_IDLE: Duration = Duration::from_secs(25 * 60);
/// Lets a burst of deliveries become one read.
const BURST: Duration = Duration::from_millis(100);
/// Batches that are parsed while earlier ones are being stored. Parsed mail is small.
pub const BATCHES_AHEAD: usize = 16;
/// Batches of raw mail in memory, for each source.
const BATCHES_PARSING: usize = 3;
const SPOOL_BATCH: usize = 20;

pub struct Parsed {
    pub intakes: Vec<Intake>,
    pub progress: Progress,
    /// To be removed once this is committed.
    pub spooled: Vec<PathBuf>,
}

pub enum Word {
    /// Parsing goes on in parallel, and the results are taken in the order read.
    Mail(JoinHandle<Result<Parsed>>),
    /// A read is over, with its error if it had one.
    Ended(Option<String>),
}

/// The source's index, or `None` for the spool, and what it says.
pub type Message = (Option<usize>, Word);

pub fn channel() -> (mpsc::Sender<Message>, mpsc::Receiver<Message>) {
    mpsc::channel(BATCHES_AHEAD)
}

#[derive(Clone)]
pub struct Feed {
    index: Option<usize>,
    reader: Arc<Reader>,
    sender: mpsc::Sender<Message>,
    /// False for a single read.
    stays: bool,
    parsers: Arc<Semaphore>,
}

impl Feed {
    pub fn new(
        index: Option<usize>,
        reader: Arc<Reader>,
        sender: mpsc::Sender<Message>,
        stays: bool,
    ) -> Feed {
        Feed { index, reader, sender, stays, parsers: Arc::new(Semaphore::new(BATCHES_PARSING)) }
    }

    /// Waits until `work` has started on another thread, and sends its result on.
    async fn parse(&self, work: impl FnOnce(&Reader) -> Result<Parsed> + Send + 'static) -> Result<()> {
        let (slot, reader) = (self.parsers.clone().acquire_owned().await?, self.reader.clone());
        self.send(Word::Mail(spawn_blocking(move || {
            let _slot = slot;
            work(&reader)
        })))
        .await
    }

    async fn parse_batch(&self, batch: Batch, trust: &Trust) -> Result<()> {
        let trust = trust.clone();
        self.parse(move |reader| {
            let mut intakes = Vec::new();
            for mail in batch.mails {
                intakes.extend(reader.read(&mail, &trust, batch.skip_before)?);
            }
            Ok(Parsed { intakes, progress: batch.progress, spooled: Vec::new() })
        })
        .await
    }

    async fn send(&self, word: Word) -> Result<()> {
        self.sender.send((self.index, word)).await.map_err(|_| anyhow!("stopped"))
    }

    /// False if the task is to end.
    async fn ended(&self, result: &Result<()>) -> bool {
        let trouble = result.as_ref().err().map(|error| one_line(&format!("{error:#}"), 400));
        self.send(Word::Ended(trouble)).await.is_ok() && self.stays
    }

    pub async fn follow(self, source: Source, position: Position, read: Vec<FileKey>) -> Result<()> {
        match &source.kind {
            SourceKind::Maildir(path) => {
                self.follow_maildir(&source, path, Maildir::new(path, position, read)).await
            }
            SourceKind::Imap { server, login, mailbox } => {
                self.follow_imap(&source, (server, login, mailbox), position).await;
                Ok(())
            }
        }
    }

    async fn follow_maildir(&self, source: &Source, path: &Path, mut maildir: Maildir) -> Result<()> {
        let mut changes = Changes::default();
        loop {
            if self.stays {
                changes.watch(|| maildir::folders(path));
            }
            let (feed, trust) = (self.clone(), source.trust.clone());
            let read = spawn_blocking(move || {
                let result =
                    maildir.read(|batch| Handle::current().block_on(feed.parse_batch(batch, &trust)));
                (maildir, result)
            });
            let result;
            (maildir, result) = read.await?;
            if !self.ended(&result).await {
                return Ok(());
            }
            changes.wait(source.poll, result.is_ok()).await;
        }
    }

    async fn follow_imap(&self, source: &Source, account: (&Server, &Login, &str), mut position: Position) {
        let mut failures = 0;
        loop {
            let before = failures;
            let result = self.imap_connection(source, account, &mut position, &mut failures).await;
            if !self.ended(&result).await {
                return;
            }
            failures = if failures < before { 1 } else { failures + 1 };
            // Providers lock an account after a few wrong passwords. A token is new each time.
            let wait = match result.is_err_and(|error| error.is::<BadLogin>()) {
                true if account.1.is_token() => backoff(failures, 5 * SECOND, HOUR / 2),
                true => backoff(failures, 5 * MINUTE, 2 * HOUR),
                false => backoff(failures, SECOND, source.poll.unwrap_or(POLL_WITH_PUSH)),
            };
            tokio::time::sleep(wait).await;
        }
    }

    async fn imap_connection(
        &self,
        source: &Source,
        (server, login, name): (&Server, &Login, &str),
        position: &mut Position,
        failures: &mut u32,
    ) -> Result<()> {
        let mut mailbox = Mailbox::open(server, login, name, &self.reader.config.formats).await?;
        loop {
            mailbox.read(position, |batch| self.parse_batch(batch, &source.trust)).await?;
            if !self.stays || !self.ended(&Ok(())).await {
                mailbox.close().await;
                return Ok(());
            }
            let usual = if mailbox.can_idle() { POLL_WITH_PUSH } else { POLL_WITHOUT_PUSH };
            mailbox.wait(source.poll.unwrap_or(usual).min(LONGEST_IDLE)).await?;
            // Only now, so that a server that drops every IDLE is not hammered.
            *failures = 0;
        }
    }

    pub async fn follow_spool(self) -> Result<()> {
        let folder = self.reader.config.spool_dir.clone();
        let (mut changes, mut handed) = (Changes::default(), HashSet::new());
        loop {
            let made = crate::files::create_folder(&folder);
            if self.stays {
                changes.watch(|| Ok(vec![folder.clone()]));
            }
            let listed = made
                .and_then(|()| spool::list(&folder))
                .with_context(|| format!("cannot read the spool {}", folder.display()));
            let result = match listed {
                Ok(paths) => self.read_spool(paths, &mut handed).await,
                Err(error) => Err(error),
            };
            if !self.ended(&result).await {
                return Ok(());
            }
            changes.wait(None, result.is_ok()).await;
        }
    }

    /// `handed` has the files that were sent on before and may not have been removed yet.
    async fn read_spool(&self, mut paths: Vec<PathBuf>, handed: &mut HashSet<PathBuf>) -> Result<()> {
        handed.retain(|path| paths.binary_search(path).is_ok());
        paths.retain(|path| !handed.contains(path));
        let mut trouble = Ok(());
        for paths in paths.chunks(SPOOL_BATCH) {
            let (mut files, mut spooled) = (Vec::new(), Vec::new());
            for path in paths {
                match maildir::read_file(path) {
                    Ok(file) => {
                        files.push(file);
                        spooled.push(path.clone());
                    }
                    Err(error) => {
                        trouble = Err(error).with_context(|| format!("cannot read {}", path.display()))
                    }
                }
            }
            handed.extend(spooled.iter().cloned());
            self.parse(move |reader| {
                let intakes: Result<Vec<_>> = files.iter().map(|file| reader.read_spooled(file)).collect();
                Ok(Parsed {
                    intakes: intakes?.into_iter().flatten().collect(),
                    progress: Progress::default(),
                    spooled,
                })
            })
            .await?;
        }
        trouble
    }
}

/// File notification, with a poll behind it.
#[derive(Default)]
struct Changes {
    watcher: Option<notify::RecommendedWatcher>,
    changed: Arc<Notify>,
}

impl Changes {
    fn watch(&mut self, folders: impl FnOnce() -> Result<Vec<PathBuf>>) {
        if self.watcher.is_none() {
            let changed = self.changed.clone();
            let watcher = folders()
                .and_then(|folders| maildir::notify_of_changes(&folders, move || changed.notify_one()));
            self.watcher = watcher
                .inspect_err(|error| tracing::debug!("polling, without file notification: {error:#}"))
                .ok();
        }
    }

    async fn wait(&mut self, poll: Option<Duration>, last_read_was_good: bool) {
        if !last_read_was_good {
            // The folder may have been replaced.
            self.watcher = None;
        }
        let usual = if self.watcher.is_some() { POLL_WITH_PUSH } else { POLL_WITHOUT_PUSH };
        if tokio::time::timeout(poll.unwrap_or(usual), self.changed.notified()).await.is_ok() {
            tokio::time::sleep(BURST).await;
        }
    }
}
