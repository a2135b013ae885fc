//! The work that waits on the outside: fetching logs and build data, and delivering.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};

use crate::config::{Delivery, Transport};
use crate::deliver::{self, Undelivered};
use crate::digest::Digest;
use crate::fault;
use crate::fetch::build_data::{Answer, Question};
use crate::fetch::{Fetcher, Link, Unavailable};
use crate::pipeline::{Fetched, Reader};
use crate::store::{JailRow, OutboxRow};
use crate::track::ReportId;

/// Threads that fetch. Each host has a lower limit of its own.
const FETCHERS: usize = 6;
/// So that one hanging recipient does not hold up the rest, and the disk syncs several together.
const DELIVERIES_AT_ONCE: usize = 4;
/// Longer than any job's own deadlines add up to.
pub const STUCK_AFTER: Duration = Duration::from_secs(3600);

pub enum Done {
    Log(ReportId, u32, Result<Fetched, Unavailable>),
    Builds(JailRow, Result<Answer, Unavailable>),
    Delivery(OutboxRow, Result<(), Undelivered>),
}

pub struct Jobs {
    running: JoinSet<Result<Done>>,
    reader: Arc<Reader>,
    fetcher: Arc<Fetcher>,
    fetchers: Arc<Semaphore>,
    /// The logs being fetched, each with its tries before this one.
    pub logs: HashMap<ReportId, u32>,
    pub jails: usize,
    pub digests: HashSet<i64>,
    last_progress: Instant,
}

impl Jobs {
    pub fn new(reader: Arc<Reader>) -> Jobs {
        Jobs {
            running: JoinSet::new(),
            fetcher: Arc::new(Fetcher::new(&reader.config, tokio::runtime::Handle::current())),
            reader,
            fetchers: Arc::new(Semaphore::new(FETCHERS)),
            logs: HashMap::new(),
            jails: 0,
            digests: HashSet::new(),
            last_progress: Instant::now(),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub fn is_stuck(&self) -> bool {
        !self.is_idle() && self.last_progress.elapsed() > STUCK_AFTER
    }

    fn spawn(&mut self, job: impl Future<Output = Result<Done>> + Send + 'static) {
        if self.is_idle() {
            self.last_progress = Instant::now();
        }
        self.running.spawn(job);
    }

    fn fetch(&mut self, job: impl FnOnce(&Fetcher, &Reader) -> Done + Send + 'static) {
        let (fetchers, fetcher, reader) = (self.fetchers.clone(), self.fetcher.clone(), self.reader.clone());
        self.spawn(async move {
            let _slot = fetchers.acquire().await?;
            Ok(spawn_blocking(move || job(&fetcher, &reader)).await?)
        });
    }

    pub fn fetch_log(&mut self, report: ReportId, tries_before: u32, link: Link, tries: u32) {
        self.logs.insert(report, tries_before);
        self.fetch(move |fetcher, reader| {
            Done::Log(
                report,
                tries_before,
                fetcher.log(&link, &reader.diagnoser, tries).and_then(Fetched::new),
            )
        });
    }

    pub fn fetch_builds(&mut self, jail: JailRow, question: Question) {
        self.jails += 1;
        self.fetch(move |fetcher, _| Done::Builds(jail, fetcher.build_data(&question)));
    }

    pub fn can_deliver(&self, delivery: &Delivery) -> bool {
        self.digests.len()
            < if matches!(delivery.transport, Transport::Smtp { .. } | Transport::Maildir(_)) {
                DELIVERIES_AT_ONCE
            } else {
                1
            }
    }

    pub fn deliver(&mut self, delivery: Delivery, row: OutboxRow, digest: Digest) {
        self.digests.insert(row.id);
        self.spawn(async move {
            fault::stop_point();
            let result = deliver::send(&delivery, &digest).await;
            Ok(Done::Delivery(row, result))
        });
    }

    /// Waits for a job, and gives it with all others that are done, to be committed together.
    pub async fn next(&mut self) -> Result<Vec<Done>> {
        let Some(first) = self.running.join_next().await else { return std::future::pending().await };
        let mut all = vec![first??];
        while let Some(done) = self.running.try_join_next() {
            all.push(done??);
        }
        for done in &all {
            match done {
                Done::Log(report, ..) => drop(self.logs.remove(report)),
                Done::Builds(..) => self.jails -= 1,
                Done::Delivery(row, _) => drop(self.digests.remove(&row.id)),
            }
        }
        self.last_progress = Instant::now();
        Ok(all)
    }
}
