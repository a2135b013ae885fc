//! Starts what is due, and waits for it.

mod commit;

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::jobs::{Done, Jobs, STUCK_AFTER};
use super::refresher::Refresher;
use super::service::{Order, Service};
use super::sources::{self, Feed, Message, Parsed, Word};
use crate::fetch::Link;
use crate::pipeline::{Pipeline, Urgency};
use crate::site;
use crate::store::OutboxState;
use crate::text::count;
use crate::time::{HOUR, Time};

/// The longest sleep. It bounds how late a suspend, a clock jump or another command is noticed.
const TICK: Duration = Duration::from_secs(5);
/// Time alone makes news: mutes end, and targets retire.
const REVIEW_EVERY: Duration = Duration::from_secs(15 * 60);
/// Digests wait for reading and fetching to end, but no longer than this.
const LONGEST_HOLD: Duration = Duration::from_secs(10 * 60);
/// A send that is under way gets this long to finish, so that a stop seldom repeats it.
const STOP_GRACE: Duration = Duration::from_secs(3);
const LOGS_AT_ONCE: u32 = 256;
const LOG_TRIES: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Daemon,
    Once(Urgency),
    ReadOnly,
}

#[derive(Default)]
pub struct Summary {
    pub sent: usize,
    pub unsent: usize,
    /// The sources whose last read failed; `None` is the spool.
    down: BTreeMap<Option<usize>, String>,
}

impl Summary {
    pub fn troubles(&self) -> Vec<String> {
        let unsent = (self.unsent > 0)
            .then(|| format!("{} could not be sent; see `status`", count(self.unsent, "digest")));
        self.down.values().cloned().chain(unsent).collect()
    }
}

pub struct Driver<'a> {
    pipeline: &'a Pipeline,
    mode: Mode,
    feeds: JoinSet<Result<()>>,
    messages: mpsc::Receiver<Message>,
    source_ids: Vec<i64>,
    reading: HashSet<Option<usize>>,
    last_word: Instant,
    /// Read and not yet committed.
    mail: Vec<(Option<usize>, Parsed)>,
    jobs: Jobs,
    /// The digests that a single pass has tried.
    tried: HashSet<i64>,
    asked_all_jails: bool,
    /// Since when something has changed that digests have not been worked out for.
    changed: Option<Instant>,
    next_review: Time,
    last_review: Time,
    passed_over: bool,
    review_after_sending: bool,
    next_job: Option<Time>,
    outside_version: i64,
    site: Refresher,
    summary: Summary,
}

impl<'a> Driver<'a> {
    pub fn start(pipeline: &'a Pipeline, mode: Mode) -> Result<Driver<'a>> {
        let (store, now) = (&pipeline.store, Time::now());
        pipeline.start(now)?;
        let (sender, messages) = sources::channel();
        let feed = |index| Feed::new(index, pipeline.reader.clone(), sender.clone(), mode == Mode::Daemon);
        let (mut feeds, mut source_ids) = (JoinSet::new(), Vec::new());
        for (index, source) in pipeline.config().sources.iter().enumerate() {
            let row = store.write(|| {
                store.open_source(
                    &source.name,
                    source.since.floor(now),
                    pipeline.config().reading_key(source),
                )
            })?;
            feeds.spawn(feed(Some(index)).follow(
                source.clone(),
                row.position,
                store.read(|| store.files_read(row.id))?,
            ));
            source_ids.push(row.id);
        }
        feeds.spawn(feed(None).follow_spool());
        if mode == Mode::Once(Urgency::Now) {
            store.write(|| store.make_logs_due())?;
        }
        Ok(Driver {
            pipeline,
            mode,
            feeds,
            messages,
            reading: (0..source_ids.len()).map(Some).chain([None]).collect(),
            source_ids,
            last_word: Instant::now(),
            mail: Vec::new(),
            jobs: Jobs::new(pipeline.reader.clone()),
            tried: HashSet::new(),
            asked_all_jails: false,
            changed: Some(Instant::now()),
            next_review: now,
            last_review: now,
            passed_over: false,
            review_after_sending: false,
            next_job: None,
            outside_version: store.outside_version()?,
            site: Refresher::default(),
            summary: Summary::default(),
        })
    }

    /// Runs a single pass to its end.
    pub async fn finish(mut self) -> Result<Summary> {
        loop {
            self.step()?;
            if self.reading.is_empty() && self.jobs.is_idle() && self.changed.is_none() {
                break;
            }
            let wake = self.wait(TICK).await?;
            self.handle(wake).await?;
        }
        if let (Mode::Once(_), Some(folder)) = (self.mode, &self.pipeline.config().report_dir) {
            site::publish(self.pipeline, folder, Time::now())?;
        }
        Ok(self.summary)
    }

    /// Runs until a signal comes.
    pub async fn serve(&mut self, service: &mut Service) -> Result<Order> {
        loop {
            self.step()?;
            self.site.refresh(&self.pipeline.reader);
            if !self.jobs.is_stuck() && (self.reading.is_empty() || self.last_word.elapsed() < STUCK_AFTER) {
                service.feed_watchdog();
            }
            service.show(self.status()?);
            let now = Time::now();
            let next =
                self.next_job.into_iter().chain(self.changed.is_none().then_some(self.next_review)).min();
            let sleep =
                next.map_or(TICK, |next| next.since(now)).min(TICK).min(service.pulse.unwrap_or(TICK));
            let wake = tokio::select! {
                order = service.order() => return Ok(order),
                wake = self.wait(sleep) => wake?,
            };
            self.handle(wake).await?;
        }
    }

    pub async fn stop(mut self) -> Result<()> {
        self.feeds.abort_all();
        let deadline = tokio::time::Instant::now() + STOP_GRACE;
        while !self.jobs.digests.is_empty() {
            let Ok(done) = tokio::time::timeout_at(deadline, self.jobs.next()).await else { break };
            self.commit_jobs(done?)?;
        }
        Ok(())
    }

    fn status(&self) -> Result<String> {
        let unsent = self.pipeline.store.unsent()?;
        let parked = unsent.iter().filter(|row| row.state == OutboxState::Parked).count();
        let sources = count(self.source_ids.len(), "source");
        Ok(format!(
            "{sources}, {} down; digests: {} sent, {} queued, {parked} parked",
            self.summary.down.len(),
            self.summary.sent,
            unsent.len() - parked
        ))
    }

    fn note_change(&mut self) {
        self.changed.get_or_insert_with(Instant::now);
    }

    fn step(&mut self) -> Result<()> {
        let now = Time::now();
        let version = self.pipeline.store.outside_version()?;
        let is_time = self.mode == Mode::Daemon && (now >= self.next_review || now < self.last_review);
        if std::mem::replace(&mut self.outside_version, version) != version || is_time {
            self.note_change();
        }
        self.next_job = None;
        self.start_deliveries(now)?;
        if self.jobs.digests.is_empty() && std::mem::take(&mut self.review_after_sending) {
            self.note_change();
        }
        self.start_logs(now)?;
        let overdue =
            self.mode == Mode::Daemon && self.changed.is_some_and(|since| since.elapsed() > LONGEST_HOLD);
        if self.changed.is_some() && (self.is_quiet() || overdue) {
            self.review(overdue, now)?;
            self.start_deliveries(now)?;
        }
        Ok(())
    }

    /// Nothing is on its way that would change the digests. A log's retry may, but is not waited for.
    fn is_quiet(&self) -> bool {
        self.reading.is_empty()
            && self.jobs.jails == 0
            && self.jobs.logs.values().all(|tries| *tries > 0 && self.mode == Mode::Daemon)
    }

    fn start_logs(&mut self, now: Time) -> Result<()> {
        if self.jobs.logs.len() > LOGS_AT_ONCE as usize / 2 {
            return Ok(());
        }
        let store = &self.pipeline.store;
        let tries =
            if matches!(self.mode, Mode::Once(Urgency::Now) | Mode::ReadOnly) { 1 } else { LOG_TRIES };
        for (report, tries_before) in store.logs_due(now, LOGS_AT_ONCE)? {
            if !self.jobs.logs.contains_key(&report) {
                self.jobs.fetch_log(
                    report,
                    tries_before,
                    Link::of(&store.event(report)?.report).unwrap_or_default(),
                    tries,
                );
            }
        }
        Ok(())
    }

    /// Works out the failures, asks for build data, and then queues the digests that are due.
    fn review(&mut self, overdue: bool, now: Time) -> Result<()> {
        let (pipeline, store) = (self.pipeline, &self.pipeline.store);
        let ask_all = matches!(self.mode, Mode::Once(Urgency::Now) | Mode::ReadOnly)
            && !std::mem::replace(&mut self.asked_all_jails, true);
        let questions = store.write(|| {
            pipeline.track()?;
            pipeline.tidy(now)?;
            if self.jobs.jails > 0 { Ok(Vec::new()) } else { pipeline.questions(ask_all, now) }
        })?;
        questions.into_iter().for_each(|(jail, question)| self.jobs.fetch_builds(jail, question));
        if !self.is_quiet() && !overdue {
            return Ok(());
        }
        let round = match self.mode {
            Mode::Daemon => store.write(|| pipeline.announce(Urgency::Daemon, now))?,
            Mode::Once(urgency) => store.write(|| pipeline.announce(urgency, now))?,
            Mode::ReadOnly => Default::default(),
        };
        self.passed_over = round.passed_over;
        (self.changed, self.last_review, self.site.stale) = (None, now, true);
        self.next_review = round.next.into_iter().fold(now + REVIEW_EVERY, Time::min);
        Ok(())
    }

    fn start_deliveries(&mut self, now: Time) -> Result<()> {
        let Some(delivery) = self.pipeline.config().delivery.as_ref().filter(|_| self.mode != Mode::ReadOnly)
        else {
            return Ok(());
        };
        for row in self.pipeline.store.unsent()?.into_iter().filter(|row| row.state == OutboxState::Queued) {
            // A retry time too far ahead was set by a wrong clock.
            let is_early = self.mode == Mode::Daemon && now < row.next_try && row.next_try <= now + HOUR;
            if is_early {
                self.next_job = Some(self.next_job.map_or(row.next_try, |next| next.min(row.next_try)));
            } else if self.jobs.can_deliver(delivery)
                && !self.jobs.digests.contains(&row.id)
                && (self.mode == Mode::Daemon || self.tried.insert(row.id))
            {
                let digest = self.pipeline.store.digest(&row)?;
                self.jobs.deliver(delivery.clone(), row, digest);
            }
        }
        Ok(())
    }

    /// Can be cancelled without losing anything.
    async fn wait(&mut self, longest: Duration) -> Result<Wake> {
        tokio::select! {
            Some(message) = self.messages.recv() => Ok(Wake::Source(message)),
            done = self.jobs.next() => done.map(Wake::Jobs),
            // A source's task ends early only by a bug, and then the process must not carry on deaf.
            Some(ended) = self.feeds.join_next() => ended?.map(|()| Wake::Time),
            () = tokio::time::sleep(longest) => Ok(Wake::Time),
        }
    }

    async fn handle(&mut self, wake: Wake) -> Result<()> {
        match wake {
            Wake::Source((index, Word::Mail(parsed))) => self.collect_mail(index, parsed.await??),
            Wake::Source((index, Word::Ended(trouble))) => {
                self.commit_mail()?;
                self.commit_end(index, trouble)
            }
            Wake::Jobs(done) => self.commit_jobs(done),
            Wake::Time => self.commit_mail().and_then(|()| self.pipeline.store.rest()),
        }
    }
}

enum Wake {
    Source(Message),
    Jobs(Vec<Done>),
    Time,
}
