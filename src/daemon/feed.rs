//! A task for each source: it reads, waits for more, and backs off after an error.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tokio::task::{JoinHandle, JoinSet, spawn_blocking};

use crate::base::retry::Retry;
use crate::base::sanitize::one_line;
use crate::base::time::HOUR;
use crate::config::{LogFolder, Login, PolledFarm, Source, SourceKind};
use crate::daemon::driver::{Event, Inlet, ParsedBatch};
use crate::fetch::Fetcher;
use crate::fetch::poll::{Findings, Memory, Poll};
use crate::mail::trust::Trust;
use crate::pipeline::Reader;
use crate::source::imap::{BadLogin, Mailbox};
use crate::source::maildir::{self, Maildir};
use crate::source::poudriere::{Builds, FailedPort};
use crate::source::{Batch, FileKey, Position, Progress, mail_file, spool};

/// How often a source is looked at when it also has IDLE or file notification, and when it has not.
const POLL_WITH_PUSH: Duration = Duration::from_secs(120);
const POLL_WITHOUT_PUSH: Duration = Duration::from_secs(30);
/// How often poudriere's log folder is looked at. It has too many folders to be notified of each.
const POLL_OF_LOG_FOLDER: Duration = Duration::from_secs(5);
/// Servers may drop an IDLE after 30 minutes.
const LONGEST_IDLE: Duration = Duration::from_secs(25 * 60);
/// Lets a burst of deliveries become one read.
const BURST: Duration = Duration::from_millis(100);
/// How many parsed batches may wait for the loop. Parsed mail is small.
const BATCHES_AHEAD: usize = 64;
/// How many batches of raw mail may be queued while another is parsed.
const BATCHES_PARSING: usize = 1;
const SPOOL_BATCH: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// Once, and of a large farm only enough to show that it can be read.
    Sample,
    Once,
    Forever,
}

/// Reads one inlet. Its batches are parsed in parallel, and reach the loop in the order read.
#[derive(Clone)]
pub struct Feed {
    inlet: Inlet,
    reader: Arc<Reader>,
    pub fetcher: Arc<Fetcher>,
    reads: Reads,
    parsing: mpsc::Sender<JoinHandle<Result<Event>>>,
}

impl Feed {
    /// Returns a feed of the spool, and the events of all the feeds made from it by [`Feed::of`].
    /// The task that keeps those in order is added to `tasks`.
    pub fn new(
        reader: Arc<Reader>,
        reads: Reads,
        tasks: &mut JoinSet<Result<()>>,
    ) -> (Feed, mpsc::Receiver<Event>) {
        let (parsing, mut in_order) = mpsc::channel::<JoinHandle<Result<Event>>>(BATCHES_PARSING);
        let (parsed, events) = mpsc::channel(BATCHES_AHEAD);
        tasks.spawn(async move {
            while let Some(task) = in_order.recv().await {
                parsed
                    .send(task.await??)
                    .await
                    .map_err(|_| anyhow!("stopped"))?;
            }
            Ok(())
        });
        (
            Feed {
                inlet: Inlet::Spool,
                fetcher: Arc::new(Fetcher::new(&reader.config, Handle::current())),
                reader,
                reads,
                parsing,
            },
            events,
        )
    }

    pub fn of(&self, inlet: Inlet) -> Feed {
        Feed {
            inlet,
            ..self.clone()
        }
    }

    /// Makes an event on another thread. This waits while too many others are being made.
    async fn emit(
        &self,
        make: impl FnOnce(Inlet, &Reader) -> Result<Event> + Send + 'static,
    ) -> Result<()> {
        let slot = self
            .parsing
            .reserve()
            .await
            .map_err(|_| anyhow!("stopped"))?;
        let inlet = self.inlet.clone();
        let reader = self.reader.clone();
        slot.send(spawn_blocking(move || make(inlet, &reader)));
        Ok(())
    }

    async fn parse_batch(&self, batch: Batch, trust: &Trust) -> Result<()> {
        let trust = trust.clone();
        self.emit(move |inlet, reader| {
            let mut parsed = ParsedBatch {
                progress: batch.progress,
                too_old: batch.too_old,
                ..ParsedBatch::default()
            };
            for mail in batch.mails {
                let arrivals = reader.read(&mail, &trust, batch.skip_before)?;
                parsed.too_old += usize::from(arrivals.is_empty());
                parsed.arrivals.extend(arrivals);
            }
            Ok(Event::Read(inlet, parsed))
        })
        .await
    }

    /// Reports the end of a read, and says whether another is to follow.
    async fn end_read(&self, result: &Result<()>) -> bool {
        let trouble = result
            .as_ref()
            .err()
            .map(|error| one_line(&format!("{error:#}"), 400));
        let is_heard = self
            .emit(|inlet, _| Ok(Event::ReadEnded(inlet, trouble)))
            .await
            .is_ok();
        is_heard && self.reads == Reads::Forever
    }

    /// Reads the source from `position` on. Of a maildir, the files in `read` are passed over.
    pub async fn follow(
        self,
        source: Source,
        position: Position,
        read: Vec<FileKey>,
        memory: Memory,
    ) -> Result<()> {
        match &source.kind {
            SourceKind::Polled(farm) => {
                self.follow_farm(
                    farm,
                    source.poll.unwrap_or(farm.usual_poll()),
                    position,
                    memory,
                )
                .await
            }
            SourceKind::Poudriere(folder) => {
                let builds = Builds::new(&folder.path, position, read);
                self.follow_log_folder(folder, source.poll.unwrap_or(POLL_OF_LOG_FOLDER), builds)
                    .await
            }
            SourceKind::Maildir(path) => {
                self.follow_maildir(&source, path, Maildir::new(path, position, read))
                    .await
            }
            SourceKind::Imap {
                server,
                login,
                mailbox,
                daily_limit,
            } => {
                let formats = &self.reader.config.senders.formats;
                let open = || Mailbox::open(server, login, mailbox, formats, *daily_limit);
                self.follow_imap(&source, login, open, position).await;
                Ok(())
            }
        }
    }

    async fn follow_farm(
        &self,
        farm: &PolledFarm,
        interval: Duration,
        position: Position,
        mut memory: Memory,
    ) -> Result<()> {
        loop {
            let (feed, farm) = (self.clone(), farm.clone());
            let result;
            (memory, result) = spawn_blocking(move || {
                let mut hand_over = |findings: Findings| {
                    Handle::current().block_on(feed.emit(move |inlet, reader| {
                        let arrivals =
                            reader.read_findings(findings.submissions, findings.alerts)?;
                        let progress = Progress {
                            position,
                            ..Progress::default()
                        };
                        Ok(Event::Read(
                            inlet,
                            ParsedBatch {
                                arrivals,
                                progress,
                                memory: findings.memory,
                                ..ParsedBatch::default()
                            },
                        ))
                    }))
                };
                let result = crate::fetch::poll_farm(Poll {
                    fetcher: &feed.fetcher,
                    farm: &farm,
                    memory: &mut memory,
                    floor: position.floor,
                    interval,
                    is_sample: feed.reads == Reads::Sample,
                    hand_over: &mut hand_over,
                });
                (memory, result)
            })
            .await?;
            if !self.end_read(&result).await {
                return Ok(());
            }
            // Hydra's jobs each fall due in their own time, so it is looked at more often than they
            // are asked for.
            let poll = interval.min(HOUR);
            tokio::time::sleep(poll).await;
        }
    }

    async fn follow_maildir(
        &self,
        source: &Source,
        path: &Path,
        mut maildir: Maildir,
    ) -> Result<()> {
        let mut changes = Changes::default();
        loop {
            if self.reads == Reads::Forever {
                changes.watch(|| maildir::folders(path));
            }
            let feed = self.clone();
            let trust = source.trust.clone();
            let read = spawn_blocking(move || {
                let result = maildir
                    .read(|batch| Handle::current().block_on(feed.parse_batch(batch, &trust)));
                (maildir, result)
            });
            let (returned, result) = read.await?;
            maildir = returned;
            if !self.end_read(&result).await {
                return Ok(());
            }
            changes.wait(source.poll).await;
        }
    }

    async fn follow_log_folder(
        &self,
        folder: &LogFolder,
        poll: Duration,
        mut builds: Builds,
    ) -> Result<()> {
        loop {
            let (feed, folder) = (self.clone(), folder.clone());
            let result;
            (builds, result) = spawn_blocking(move || {
                let result = feed.read_log_folder(&folder, &mut builds);
                (builds, result)
            })
            .await?;
            if !self.end_read(&result).await {
                return Ok(());
            }
            // Each read is a commit, so an idle folder gets one only to show that it can be read.
            let next_read = Instant::now() + POLL_WITH_PUSH;
            let mut has_changed = false;
            while !has_changed && Instant::now() < next_read {
                tokio::time::sleep(poll).await;
                (has_changed, builds) =
                    spawn_blocking(move || (builds.has_changed(), builds)).await?;
            }
        }
    }

    /// This blocks.
    fn read_log_folder(&self, folder: &LogFolder, builds: &mut Builds) -> Result<()> {
        let hand_over =
            |batch| Handle::current().block_on(self.emit(|inlet, _| Ok(Event::Read(inlet, batch))));
        let position = builds.position();
        let (progress, result) = builds.read(|failed: &FailedPort| {
            hand_over(ParsedBatch {
                arrivals: vec![self.reader.read_failed_port(folder, failed)?],
                progress: Progress {
                    position,
                    ..Progress::default()
                },
                ..ParsedBatch::default()
            })
        });
        hand_over(ParsedBatch {
            has_build_data: !progress.read.is_empty(),
            progress,
            ..ParsedBatch::default()
        })?;
        result
    }

    /// Connects again and again. This is where the wait after a failed connection is decided.
    async fn follow_imap<F>(
        &self,
        source: &Source,
        login: &Login,
        open: impl Fn() -> F,
        mut position: Position,
    ) where
        F: Future<Output = Result<Mailbox>>,
    {
        // These are counted apart, so that a night offline does not make one refusal cost hours.
        let mut breaks = 0;
        let mut refusals = 0;
        loop {
            let result = match open().await {
                Ok(mailbox) => {
                    refusals = 0;
                    self.read_mailbox(source, mailbox, &mut position, &mut breaks)
                        .await
                }
                Err(error) => Err(error),
            };
            if !self.end_read(&result).await {
                return;
            }
            let wait = if result.is_err_and(|error| error.is::<BadLogin>()) {
                refusals += 1;
                let retry = if login.is_token() {
                    Retry::Token
                } else {
                    Retry::Password
                };
                retry.pause_after(refusals)
            } else {
                breaks += 1;
                let poll = source.poll.unwrap_or(POLL_WITH_PUSH);
                Retry::Connection { poll }.pause_after(breaks)
            };
            tokio::time::sleep(wait).await;
        }
    }

    /// Reads and waits on one connection until it fails. It resets the count of `breaks` once the
    /// connection has proved to work.
    async fn read_mailbox(
        &self,
        source: &Source,
        mut mailbox: Mailbox,
        position: &mut Position,
        breaks: &mut u32,
    ) -> Result<()> {
        loop {
            mailbox
                .read(position, |batch| self.parse_batch(batch, &source.trust))
                .await?;
            if self.reads != Reads::Forever || !self.end_read(&Ok(())).await {
                mailbox.close().await;
                return Ok(());
            }
            let usual = if mailbox.can_idle() {
                POLL_WITH_PUSH
            } else {
                POLL_WITHOUT_PUSH
            };
            mailbox
                .wait(source.poll.unwrap_or(usual).min(LONGEST_IDLE))
                .await?;
            // The count is reset only now, so that a server that drops every IDLE is not hammered.
            *breaks = 0;
        }
    }

    pub async fn follow_spool(self) -> Result<()> {
        let folder = self.reader.config.spool_dir.clone();
        let mut changes = Changes::default();
        let mut handed = HashSet::new();
        loop {
            let made = crate::system::files::create_folder(&folder);
            if self.reads == Reads::Forever {
                changes.watch(|| Ok(vec![folder.clone()]));
            }
            let listed = made
                .and_then(|()| spool::list(&folder))
                .with_context(|| format!("cannot read the spool {}", folder.display()));
            let result = match listed {
                Ok(paths) => self.read_spool(paths, &mut handed).await,
                Err(error) => Err(error),
            };
            if !self.end_read(&result).await {
                return Ok(());
            }
            changes.wait(None).await;
        }
    }

    /// `handed` has the files that were sent on before and may not have been removed yet.
    async fn read_spool(
        &self,
        mut paths: Vec<PathBuf>,
        handed: &mut HashSet<PathBuf>,
    ) -> Result<()> {
        handed.retain(|path| paths.binary_search(path).is_ok());
        paths.retain(|path| !handed.contains(path));
        let mut trouble = Ok(());
        for paths in paths.chunks(SPOOL_BATCH) {
            let mut files = Vec::new();
            let mut spooled = Vec::new();
            for path in paths {
                match mail_file::read_plain(path) {
                    Ok((file, _)) => {
                        files.push(file);
                        spooled.push(path.clone());
                    }
                    Err(error) => {
                        trouble =
                            Err(error).with_context(|| format!("cannot read {}", path.display()))
                    }
                }
            }
            handed.extend(spooled.iter().cloned());
            self.emit(move |inlet, reader| {
                let mut parsed = ParsedBatch {
                    spooled,
                    ..ParsedBatch::default()
                };
                for file in &files {
                    parsed.arrivals.extend(reader.read_spooled(file)?);
                }
                Ok(Event::Read(inlet, parsed))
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
    /// Watches the folders anew, which must come before each read. They may have been replaced, and
    /// the old watcher's thread holds on to the memory that a burst of deliveries took.
    fn watch(&mut self, folders: impl FnOnce() -> Result<Vec<PathBuf>>) {
        let changed = self.changed.clone();
        self.watcher = folders()
            .and_then(|folders| maildir::notify_of_changes(&folders, move || changed.notify_one()))
            .inspect_err(|error| tracing::debug!("polling, without file notification: {error:#}"))
            .ok();
    }

    async fn wait(&self, poll: Option<Duration>) {
        let usual = if self.watcher.is_some() {
            POLL_WITH_PUSH
        } else {
            POLL_WITHOUT_PUSH
        };
        if tokio::time::timeout(poll.unwrap_or(usual), self.changed.notified())
            .await
            .is_ok()
        {
            tokio::time::sleep(BURST).await;
        }
    }
}
