//! Does the loop's jobs as tasks, and collects their events. Dropping [`Jobs`] ends the tasks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinSet, spawn_blocking};
use tracing::warn;

use super::feed::{self, Feed, Reads};
use crate::driver::{Event, Inlet, Job, Status};
use crate::fetch::{Fetcher, Unavailable};
use crate::pipeline::Reader;
use crate::time::HOUR;
use crate::{deliver, fault};

/// The number of threads that fetch. Each host has a lower limit of its own.
const FETCHERS: usize = 6;
/// This is longer than any job's own deadlines add up to.
const STUCK_AFTER: Duration = HOUR;

pub struct Jobs {
    reader: Arc<Reader>,
    fetcher: Arc<Fetcher>,
    fetchers: Arc<Semaphore>,
    /// The tasks that give one event each.
    running: JoinSet<Result<Event>>,
    /// The tasks that read mail, which comes by way of `mail`.
    feeds: JoinSet<Result<()>>,
    feed: Feed,
    mail: mpsc::Receiver<Event>,
    last_result: Instant,
    last_mail: Instant,
}

impl Jobs {
    pub fn new(reader: Arc<Reader>, reads: Reads) -> Jobs {
        let mut feeds = JoinSet::new();
        let (feed, mail) = Feed::new(reader.clone(), reads, &mut feeds);
        Jobs {
            fetcher: Arc::new(Fetcher::new(&reader.config, Handle::current())),
            reader,
            fetchers: Arc::new(Semaphore::new(FETCHERS)),
            running: JoinSet::new(),
            feeds,
            feed,
            mail,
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
            } => {
                self.feeds
                    .spawn(self.feed.of(inlet).follow(*source, position, files_read));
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
            Job::FetchLog {
                due,
                link,
                attempts,
            } => self.fetch(move |fetcher, reader| {
                Event::Log(
                    due,
                    reader.fetch_log(fetcher, &link, attempts).map(Box::new),
                )
            }),
            Job::FetchBuilds { jail, question } => self.fetch(move |fetcher, _| {
                let answer = fault::contain(|| fetcher.build_data(&question));
                Event::Builds(jail, answer.map_err(Unavailable::Bug).flatten())
            }),
            Job::Deliver { row, digest } => {
                let reader = self.reader.clone();
                self.spawn(async move {
                    let delivery = reader
                        .config
                        .delivery
                        .as_ref()
                        .context("the config has no [delivery]")?;
                    fault::stop_point();
                    Ok(Event::Delivered(
                        row,
                        deliver::send(delivery, &digest).await,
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

    /// Runs a job that blocks, once one of the fetching threads is free.
    fn fetch(&mut self, job: impl FnOnce(&Fetcher, &Reader) -> Event + Send + 'static) {
        let fetchers = self.fetchers.clone();
        let fetcher = self.fetcher.clone();
        let reader = self.reader.clone();
        self.spawn(async move {
            let _slot = fetchers.acquire().await?;
            Ok(spawn_blocking(move || job(&fetcher, &reader)).await?)
        });
    }

    /// Waits up to `longest` for an event, and gives it with the others of its kind that are ready.
    /// The wait can be cancelled without losing any.
    pub async fn next(&mut self, longest: Duration) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        tokio::select! {
            1.. = self.mail.recv_many(&mut events, feed::BATCHES_AHEAD) => self.last_mail = Instant::now(),
            Some(first) = self.running.join_next() => {
                events.push(first??);
                while let Some(done) = self.running.try_join_next() {
                    events.push(done??);
                }
                self.last_result = Instant::now();
            }
            // A feed fails only by a bug, and then the process must not carry on deaf.
            Some(ended) = self.feeds.join_next() => ended??,
            () = tokio::time::sleep(longest) => {}
        }
        Ok(events)
    }

    /// Says that a job or a read has been silent for longer than its own deadlines allow.
    pub fn is_stuck(&self, status: &Status) -> bool {
        (!self.running.is_empty() && self.last_result.elapsed() > STUCK_AFTER)
            || (!status.reading.is_empty() && self.last_mail.elapsed() > STUCK_AFTER)
    }
}
