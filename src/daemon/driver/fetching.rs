//! Hands the pipeline's requests to the scheduler, and stores the responses.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use super::mode::Mode;
use super::outside::{Job, Outside};
use crate::base::time::{MINUTE, Time};
use crate::fetch::scheduler::{Purpose, QueueId, Scheduler};
use crate::fetch::{Link, Unavailable, host_index};
use crate::intake::ReportId;
use crate::pipeline::Update;
use crate::pipeline::builds::good_logs::{good_log_arrived, plan_good_logs, search_ended};
use crate::pipeline::builds::jails::{Jails, build_data_requests, builds_arrived};
use crate::pipeline::builds::recoveries::{builders_to_ask_for_recovery, later_builds_arrived};
use crate::pipeline::builds::succession::{
    builders_to_ask, jails_arrived, lead_arrived, leads_to_ask, lists_of_all_jails, retire_jails,
};
use crate::pipeline::record::logs::log_arrived;
use crate::pipeline::requests::{Request, Response};
use crate::query::View;
use crate::store::DueLog;

/// While mail is being read, the state is asked for due logs at most this often.
const LOOK_FOR_LOGS_EVERY: Duration = Duration::from_secs(5);
/// Digests wait this long for good logs. Those only add a suspect, and a quick builder needs no
/// more.
const GOOD_LOG_WAIT: Duration = Duration::from_secs(10);
/// A pass from cron goes on this long for good logs, or a slow builder would never be searched.
const GOOD_LOG_WAIT_FROM_CRON: Duration = MINUTE;

pub struct Fetching {
    mode: Mode,
    scheduler: Scheduler<Request>,
    /// The logs that are in the scheduler. Those that have been started have their try.
    logs: HashMap<ReportId, Option<DueLog>>,
    /// When the state was last asked for due logs.
    looked: Option<Time>,
    /// The state may have gained a due log since then.
    pub has_new_logs: bool,
    /// When the next retry of a log falls due.
    pub next_retry: Option<Time>,
    /// When the fetching of good logs began. It is `None` once there are none left to fetch.
    good_logs_since: Option<Time>,
    /// A single pass has run out of time, and starts no more requests.
    pub has_given_up: bool,
}

impl Fetching {
    pub fn new(mode: Mode) -> Fetching {
        Fetching {
            mode,
            scheduler: Scheduler::new(),
            logs: HashMap::new(),
            looked: None,
            has_new_logs: false,
            next_retry: None,
            good_logs_since: None,
            has_given_up: false,
        }
    }

    fn add(&mut self, view: View, request: Request) {
        let (link, purpose) = request.link_and_purpose();
        let host = host_index(&view.config.log_hosts, link);
        self.scheduler.add(QueueId { host, purpose }, request);
    }

    /// Starts the requests for which their hosts have room.
    pub fn start(&mut self, outside: &mut dyn Outside) {
        if self.has_given_up {
            return;
        }
        for (queue, request) in self.scheduler.start() {
            if let Request::Log { due, .. } = request {
                self.logs.insert(due.report, Some(due));
            }
            outside.start(Job::Fetch(queue, request));
        }
    }

    /// Returns whether digests have to wait for a log or for build data. The daemon does not wait
    /// for a log that has failed before.
    pub fn is_awaited(&self) -> bool {
        let has = |purpose| self.scheduler.has(purpose);
        !self.has_given_up
            && (has(Purpose::BuildData)
                || has(Purpose::FirstLog)
                || (has(Purpose::RetriedLog) && self.mode.is_single_pass()))
    }

    /// Returns until when digests wait for good logs, if that lies ahead.
    pub fn digests_wait_until(&self, now: Time) -> Option<Time> {
        self.good_log_deadline(GOOD_LOG_WAIT, now)
    }

    /// Returns until when a single pass goes on for good logs, if that lies ahead.
    pub fn pass_waits_until(&self, now: Time) -> Option<Time> {
        self.good_log_deadline(
            if self.mode == Mode::Once {
                GOOD_LOG_WAIT_FROM_CRON
            } else {
                GOOD_LOG_WAIT
            },
            now,
        )
    }

    fn good_log_deadline(&self, wait: Duration, now: Time) -> Option<Time> {
        let since = self.good_logs_since?;
        (since..since + wait).contains(&now).then_some(since + wait)
    }

    /// Queues the logs that are due. While mail `is_reading`, it looks only now and then.
    pub fn queue_logs(&mut self, view: View, is_reading: bool) -> Result<()> {
        let View { store, now, .. } = view;
        let is_time = self.looked.is_none_or(|looked| {
            now < looked
                || (self.has_new_logs && (!is_reading || now >= looked + LOOK_FOR_LOGS_EVERY))
        });
        if !is_time && self.next_retry.is_none_or(|retry| now < retry) {
            return Ok(());
        }
        // A real host will not answer differently because a replay's clock has moved on.
        let retries = self.mode != Mode::Replay;
        for due in store.logs_due(if retries { now } else { Time::BEGINNING })? {
            if !self.logs.contains_key(&due.report) {
                let link = Link::of(&store.report(due.report)?.report).unwrap_or_default();
                let is_patient = matches!(self.mode, Mode::Daemon | Mode::Once);
                self.logs.insert(due.report, None);
                self.add(
                    view,
                    Request::Log {
                        due,
                        link,
                        is_patient,
                    },
                );
            }
        }
        self.next_retry = store.next_log_due(now)?.filter(|_| retries);
        self.looked = Some(now);
        self.has_new_logs = false;
        Ok(())
    }

    /// Queues the requests for build data that are due, unless earlier ones are under way. `which`
    /// applies once, and is then reset to the jails that are due.
    pub fn queue_build_data(&mut self, update: &Update, which: &mut Jails) -> Result<()> {
        if self.scheduler.has(Purpose::BuildData) || self.has_given_up {
            return Ok(());
        }
        let which = std::mem::replace(which, Jails::Due);
        retire_jails(update.store, update.config)?;
        for request in build_data_requests(update.store, update.reader, update.now, which)? {
            self.add(update.view(), Request::Builds(Box::new(request)));
        }
        for lead in leads_to_ask(update.store, update.reader, update.now, which)? {
            self.add(update.view(), Request::Lead(lead));
        }
        let mut lists = builders_to_ask(update.store, update.reader, update.now, which)?;
        // A replay cannot know which jails there were.
        if self.mode != Mode::Replay {
            for builder in builders_to_ask_for_recovery(update.store, update.reader, update.now)? {
                self.add(update.view(), Request::LaterBuilds(Box::new(builder)));
            }
            lists.extend(lists_of_all_jails(
                update.store,
                update.reader,
                update.now,
                which,
            )?);
        }
        for builder in lists {
            self.add(update.view(), Request::Jails(Box::new(builder)));
        }
        Ok(())
    }

    /// Queues the next requests for good logs, unless earlier ones are under way. A replay reads
    /// only those on disk, since a builder has deleted most of its old ones.
    pub fn queue_good_logs(&mut self, update: &Update) -> Result<()> {
        if self.scheduler.has(Purpose::GoodLog)
            || self.has_given_up
            || (self.mode == Mode::Replay && !update.config.has_only_mirrors_on_disk())
        {
            return Ok(());
        }
        let (view, plan) = (
            update.view(),
            plan_good_logs(update.store, update.reader, update.now)?,
        );
        for search in plan.searches.into_values() {
            self.add(view, Request::GoodBuilds(Box::new(search)));
        }
        for (port, url) in plan.logs {
            self.add(view, Request::GoodLog(port, url));
        }
        self.good_logs_since = self
            .good_logs_since
            .or(Some(view.now))
            .filter(|_| self.scheduler.has(Purpose::GoodLog));
        Ok(())
    }

    /// Counts the started logs as tried in vain, and starts no more. A later pass asks again.
    pub fn give_up(&mut self, update: &Update) -> Result<()> {
        self.has_given_up = true;
        for due in self.logs.drain().filter_map(|(_, started)| started) {
            log_arrived(
                update.store,
                update.reader,
                update.now,
                due,
                Err(Unavailable::HostDown("host was too slow".into())),
            )?;
        }
        Ok(())
    }

    /// Stores a response, and returns whether the digests have to be worked out again. For good
    /// logs that is so only after the last, so that the work grows in step with their number.
    pub fn store(&mut self, update: &Update, queue: QueueId, response: Response) -> Result<bool> {
        self.scheduler.finish(queue);
        match response {
            Response::Log(due, _) if self.logs.remove(&due.report).is_none() => return Ok(false),
            Response::Log(due, log) => {
                self.has_new_logs |= log.is_err();
                let retry = log_arrived(
                    update.store,
                    update.reader,
                    update.now,
                    due,
                    log.map(|log| *log),
                )?;
                self.next_retry = self
                    .next_retry
                    .into_iter()
                    .chain(retry.filter(|_| self.mode != Mode::Replay))
                    .min();
            }
            Response::Builds(response) => {
                builds_arrived(
                    update.store,
                    update.reader,
                    update.now,
                    response.0,
                    response.1,
                )?;
                self.has_new_logs = true;
            }
            Response::Jails(builder, list) => {
                jails_arrived(update.store, update.config, update.now, builder, list)?
            }
            Response::Lead(lead, index) => lead_arrived(update.store, update.now, &lead, index)?,
            Response::LaterBuilds(builder, builds) => {
                later_builds_arrived(update.store, update.reader, update.now, *builder, builds)?
            }
            Response::GoodBuilds(response) => {
                search_ended(update.store, update.now, &response.0, response.1)?
            }
            Response::GoodLog(port, url, inputs) => {
                good_log_arrived(update.store, update.now, port, &url, inputs)?
            }
        }
        Ok(queue.purpose != Purpose::GoodLog || !self.scheduler.has(Purpose::GoodLog))
    }
}
