//! Does the loop's jobs as tasks, and collects their events. Dropping [`Jobs`] ends the tasks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use tracing::warn;

use super::feed::{Feed, Reads};
use crate::base::time::HOUR;
use crate::daemon::driver::{Event, Inlet, Job, Status};
use crate::deliver;
use crate::fetch::Fetcher;
use crate::pipeline::Reader;
use crate::pipeline::requests::RealHosts;
use crate::pipeline::tree::advice::AdviceResponse;
use crate::pipeline::tree::reading::ScanResponse;
use crate::source::ports_tree::{self, SCAN_DEADLINE};
use crate::system::fault;

/// A commit rewrites a page of each index for nearly every mail, so a few large ones write far less
/// than many small ones. A backlog's batches are therefore handed over this many at a time.
const BATCHES_PER_COMMIT: usize = 64;
/// This is longer than any job's own deadlines add up to.
const STUCK_AFTER: Duration = HOUR;

pub struct Jobs {
    reader: Arc<Reader>,
    fetcher: Arc<Fetcher>,

    /// The tasks that give one event each.
    running: JoinSet<Result<Event>>,
    /// The tasks that read mail, which comes by way of `mail`.
    feeds: JoinSet<Result<()>>,
    feed: Feed,
    mail: mpsc::Receiver<Event>,
    /// The mail that has come and has not been handed over.
    read: Vec<Event>,
    last_result: Instant,
    last_mail: Instant,
}

impl Jobs {
    pub fn new(reader: Arc<Reader>, reads: Reads) -> Jobs {
        let mut feeds = JoinSet::new();
        let (feed, mail) = Feed::new(reader.clone(), reads, &mut feeds);
        Jobs {
            fetcher: feed.fetcher.clone(),
            reader,

            running: JoinSet::new(),
            feeds,
            feed,
            mail,
            read: Vec::new(),
            last_result: Instant::now(),
            last_mail: Instant::now(),
        }
    }

    pub fn start(&mut self, job: Job) {
        match job {
            Job::ReadSource {
                inlet,
                source,
                position,
                files_read,
                memory,
            } => {
                self.feeds.spawn(
                    self.feed
                        .of(inlet)
                        .follow(*source, position, files_read, memory),
                );
            }
            Job::ReadSpool => {
                self.feeds.spawn(self.feed.of(Inlet::Spool).follow_spool());
            }
            Job::RemoveSpooled(paths) => {
                for path in paths {
                    if let Err(error) = std::fs::remove_file(&path) {
                        warn!("cannot remove {} from the spool: {error}", path.display());
                    }
                }
            }
            Job::Fetch(queue, request) => {
                let (fetcher, reader) = (self.fetcher.clone(), self.reader.clone());
                let run = move || {
                    request.run(&RealHosts {
                        fetcher: &fetcher,
                        reader: &reader,
                    })
                };
                self.spawn(async move { Ok(Event::Fetched(queue, spawn_blocking(run).await?)) });
            }
            Job::ScanTree(request) => self.spawn(async move {
                // The scan keeps its own deadline between files, but not while one of them hangs.
                let scan = timeout(SCAN_DEADLINE, spawn_blocking(move || request.run())).await;
                let too_slow = |_| Ok(ScanResponse::Read(None, Err(ports_tree::too_slow())));
                Ok(Event::TreeScanned(scan.unwrap_or_else(too_slow)?))
            }),
            Job::AskForAdvice(request) => self.spawn(async move {
                let too_slow = AdviceResponse {
                    request: request.clone(),
                    answers: Err(anyhow::anyhow!(ports_tree::too_slow())),
                };
                let answered = timeout(SCAN_DEADLINE, spawn_blocking(move || request.run())).await;
                Ok(Event::Advised(answered.unwrap_or(Ok(too_slow))?))
            }),
            Job::AskGit(request) => self.spawn(async move {
                Ok(Event::GitAnswered(
                    spawn_blocking(move || request.run()).await?,
                ))
            }),
            Job::Deliver { row, digest } => {
                let reader = self.reader.clone();
                self.spawn(async move {
                    fault::stop_point();
                    Ok(Event::Delivered(
                        row,
                        deliver::send(&reader.config, &digest).await,
                    ))
                });
            }
        }
    }

    fn spawn(&mut self, job: impl Future<Output = Result<Event>> + Send + 'static) {
        if self.running.is_empty() {
            self.last_result = Instant::now();
        }
        self.running.spawn(job);
    }

    /// Waits up to `longest` for the result of a job or the end of a read, and gives it with
    /// whatever else is ready. The wait can be cancelled without losing anything.
    pub async fn next(&mut self, longest: Duration) -> Result<Vec<Event>> {
        let deadline = tokio::time::Instant::now() + longest;
        let mut results = Vec::new();
        while self.read.len() < BATCHES_PER_COMMIT {
            tokio::select! {
                Some(event) = self.mail.recv() => {
                    self.last_mail = Instant::now();
                    let is_end = matches!(event, Event::ReadEnded(..));
                    self.read.push(event);
                    if is_end {
                        break;
                    }
                }
                Some(first) = self.running.join_next() => {
                    results.push(first??);
                    while let Some(done) = self.running.try_join_next() {
                        results.push(done??);
                    }
                    self.last_result = Instant::now();
                    break;
                }
                // A feed fails only by a bug, and then the process must not carry on deaf.
                Some(ended) = self.feeds.join_next() => ended??,
                () = tokio::time::sleep_until(deadline) => break,
            }
        }
        results.append(&mut self.read);
        Ok(results)
    }

    /// Returns whether a job or a read has been silent for longer than its own deadlines allow.
    pub fn is_stuck(&self, status: &Status) -> bool {
        (!self.running.is_empty() && self.last_result.elapsed() > STUCK_AFTER)
            || (!status.reading.is_empty() && self.last_mail.elapsed() > STUCK_AFTER)
    }
}

impl Drop for Jobs {
    /// The tasks end with their sets, but a thread that blocks has to be told.
    fn drop(&mut self) {
        self.fetcher.cancel();
    }
}
