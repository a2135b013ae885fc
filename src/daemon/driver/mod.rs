//! The one loop behind the daemon, `run --once`, `preview`, `replay` and the timeline tests.
//!
//! Each turn starts the jobs that are due, waits for the [`Outside`], and commits what that brings.
//! Nothing builds on a result before it is committed, so the process may die at any point.
//!
//! The loop is always in one [`Phase`]:
//!
//! | from | when | to |
//! |---|---|---|
//! | `Collecting` | nothing is on its way, or the hold is over; digests are then queued | `Resting` |
//! | `Resting` | mail, a log or build data arrives; another command writes; its time is up | `Collecting` |
//! | `Resting` | a delivery ends behind which news may have gathered | `Sending` |
//! | `Sending` | no mail is being delivered | `Collecting` |
//! | any | it is told to stop | `Stopping` |
//!
//! A single pass ends when it is `Resting` with no job under way.

mod commit;
mod fetching;
mod mode;
mod outside;
#[cfg(test)]
mod tests;
mod tree;

pub use mode::Mode;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use crate::base::address::Address;
use crate::base::time::{MINUTE, Time};
use crate::config::Transport;
use crate::pipeline::Pipeline;
use crate::pipeline::alarms::raising::raise_alarms;
use crate::pipeline::announce::announcer::announce;
use crate::pipeline::builds::jails::Jails;
use crate::pipeline::record::dates::restore_dates;
use crate::pipeline::tree::changes::follow_tree;
use crate::pipeline::upkeep::retention::apply_retention;

use crate::store::OutboxState;
use crate::track::DigestId;
use fetching::Fetching;
use tree::TreeJobs;

pub use outside::{Event, Inlet, Job, Outside, ParsedBatch, Status};

/// Time alone makes news, since mutes end, build data falls due and the ports tree changes.
const REVIEW_EVERY: Duration = MINUTE.saturating_mul(15);
/// Digests wait for reading and fetching to end, but no longer than this. The promise is 10
/// minutes, which includes writing and sending them.
const LONGEST_HOLD: Duration = MINUTE.saturating_mul(9);
/// A send that is under way gets this long to finish, so that a stop seldom repeats it.
const STOP_GRACE: Duration = Duration::from_secs(3);

/// This many mails are sent at once. Each channel has a place of its own besides, so that one that
/// hangs holds up nobody else.
const DELIVERIES_AT_ONCE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Something has changed that digests have not been worked out for.
    Collecting {
        since: Time,
    },
    /// The digests were worked out at `since`, and none can fall due before `until`. If someone was
    /// `passed_over`, their last digest was still in the outbox then.
    Resting {
        since: Time,
        until: Option<Time>,
        passed_over: bool,
    },
    /// The digests are worked out again once the deliveries of mail have ended.
    Sending,
    Stopping {
        until: Time,
    },
}

struct Driver<'a> {
    pipeline: &'a Pipeline,
    outside: &'a mut dyn Outside,
    mode: Mode,
    phase: Phase,
    fetching: Fetching,
    tree: TreeJobs,
    /// The digests that are being delivered, with their recipients.
    deliveries: HashMap<DigestId, Address>,
    /// The jails to ask at the next review.
    jails_to_ask: Jails,
    /// A single pass tries each digest only once.
    tried: HashSet<DigestId>,
    /// The state's version as of the last turn. It changes when another command writes.
    outside_version: i64,
    /// When the next retry of a digest is due.
    next_retry: Option<Time>,
    status: Status,
}

/// Runs the loop until its single pass is over, or until the outside says to stop.
pub fn run(pipeline: &Pipeline, mode: Mode, outside: &mut dyn Outside) -> Result<Status> {
    let mut driver = Driver::start(pipeline, mode, outside)?;
    loop {
        driver.start_what_is_due()?;
        if driver.is_finished() {
            return Ok(driver.status);
        }
        driver.outside.show(&driver.status);
        let events = driver.outside.wait(driver.deadline())?;
        driver.commit(events)?;
    }
}

impl<'a> Driver<'a> {
    fn start(
        pipeline: &'a Pipeline,
        mode: Mode,
        outside: &'a mut dyn Outside,
    ) -> Result<Driver<'a>> {
        let now = outside.now();
        pipeline.start(now)?;
        if mode == Mode::SendNow {
            pipeline.update(now, |update| update.store.make_logs_due())?;
        }
        let is_impatient = matches!(mode, Mode::SendNow | Mode::Preview);
        let mut driver = Driver {
            pipeline,
            outside,
            mode,
            phase: Phase::Collecting { since: now },
            fetching: Fetching::new(mode),
            tree: TreeJobs::new(mode),
            deliveries: HashMap::new(),
            jails_to_ask: if is_impatient {
                Jails::All
            } else {
                Jails::DueOrOnDisk
            },

            tried: HashSet::new(),
            outside_version: pipeline.view(now, |view| view.store.outside_version())?,
            next_retry: None,
            status: Status::default(),
        };
        driver.start_sources_and_spool(now)?;
        Ok(driver)
    }

    fn start_sources_and_spool(&mut self, now: Time) -> Result<()> {
        let config = self.pipeline.config();
        for source in &config.sources {
            let (row, files_read, memory) = self.pipeline.update(now, |update| {
                let store = update.store;
                let row = store.open_source(
                    &source.name,
                    source.since.floor(now),
                    config.reading_key(source),
                )?;
                let files_read = store.files_read(row.id)?;
                let memory = store.polled(row.id)?;
                Ok((row, files_read, memory))
            })?;
            let inlet = Inlet::Source {
                id: row.id,
                name: source.name.clone(),
            };
            self.status.reading.insert(inlet.clone());
            let source = Box::new(source.clone());
            self.outside.start(Job::ReadSource {
                inlet,
                source,
                position: row.position,
                files_read,
                memory,
            });
        }
        self.status.reading.insert(Inlet::Spool);
        self.outside.start(Job::ReadSpool);
        Ok(())
    }

    fn mails_under_way(&self) -> usize {
        self.deliveries
            .values()
            .filter(|to| to.mail().is_some())
            .count()
    }

    fn is_finished(&self) -> bool {
        let is_sending = !self.deliveries.is_empty();
        match self.phase {
            Phase::Stopping { until } => !is_sending || self.outside.now() >= until,
            Phase::Resting { .. } => {
                self.mode.is_single_pass()
                    && self.is_quiet()
                    && !is_sending
                    && self.fetching.pass_waits_until(self.outside.now()).is_none()
            }
            Phase::Collecting { .. } | Phase::Sending => false,
        }
    }

    /// The time by which the loop has something to do, even if nothing happens.
    fn deadline(&self) -> Option<Time> {
        let of_phase = match self.phase {
            Phase::Stopping { until } => return Some(until),
            Phase::Collecting { since } if self.may_cut_hold() => {
                let grace = self.digests_wait_until(self.outside.now());
                grace.into_iter().chain([since + LONGEST_HOLD]).min()
            }
            _ if self.mode.is_single_pass() => {
                return self.fetching.pass_waits_until(self.outside.now());
            }
            Phase::Resting { until, .. } => until,
            Phase::Collecting { .. } | Phase::Sending => None,
        };
        of_phase
            .into_iter()
            .chain(self.next_retry)
            .chain(self.fetching.next_retry)
            .min()
    }

    /// Returns until when digests wait for what would only add to them, if that lies ahead.
    fn digests_wait_until(&self, now: Time) -> Option<Time> {
        self.fetching
            .digests_wait_until(now)
            .max(self.tree.digests_wait_until(now))
    }

    /// A single pass reads all of its mail however long that takes, so that a backlog is one
    /// digest.
    fn may_cut_hold(&self) -> bool {
        !self.mode.is_single_pass() || self.status.reading.is_empty()
    }

    fn note_change(&mut self, now: Time) {
        if matches!(self.phase, Phase::Resting { .. } | Phase::Sending) {
            self.phase = Phase::Collecting { since: now };
        }
    }

    fn retry_at(&mut self, time: Option<Time>) {
        self.next_retry = self.next_retry.into_iter().chain(time).min();
    }

    fn start_what_is_due(&mut self) -> Result<()> {
        if matches!(self.phase, Phase::Stopping { .. }) {
            return Ok(());
        }
        let now = self.outside.now();
        self.next_retry = None;
        self.start_deliveries(now)?;
        let is_reading = !self.status.reading.is_empty();
        self.pipeline
            .view(now, |view| self.fetching.queue_logs(view, is_reading))?;
        if self.has_cause_to_review(now)? {
            self.note_change(now);
        }
        if let Phase::Collecting { since } = self.phase {
            // A clock that was set back must not lengthen the hold.
            let is_overdue = self.may_cut_hold() && (now >= since + LONGEST_HOLD || now < since);
            if is_overdue && self.mode.is_single_pass() {
                self.pipeline
                    .update(now, |update| self.fetching.give_up(update))?;
            }
            if self.is_quiet() || is_overdue {
                self.review(is_overdue, now)?;
                self.start_deliveries(now)?;
            }
        }
        self.fetching.start(self.outside);
        Ok(())
    }

    /// Returns whether the digests may have changed by anything other than an event.
    fn has_cause_to_review(&mut self, now: Time) -> Result<bool> {
        let version = self
            .pipeline
            .view(now, |view| view.store.outside_version())?;
        if std::mem::replace(&mut self.outside_version, version) != version {
            return Ok(true);
        }
        Ok(match self.phase {
            Phase::Resting { since, until, .. } if !self.mode.is_single_pass() => {
                now < since || until.is_some_and(|until| now >= until)
            }
            Phase::Sending => self.mails_under_way() == 0,
            _ => false,
        })
    }

    /// Returns whether nothing is on its way that digests have to wait for.
    fn is_quiet(&self) -> bool {
        self.status.reading.is_empty() && !self.fetching.is_awaited() && !self.tree.is_awaited()
    }

    /// Works out the failures, and asks for the build data that they call for. Unless that has to
    /// be waited for, it then queues the digests that are due, and the loop rests.
    fn review(&mut self, is_overdue: bool, now: Time) -> Result<()> {
        self.pipeline
            .view(now, |view| self.tree.start(view, self.outside))?;
        if self.tree.is_scanning() && !is_overdue {
            return Ok(());
        }
        self.pipeline.update(now, |update| {
            restore_dates(update.store, update.now)?;
            // A replay has no reader but its digests, so it need not track until one is due.
            if self.mode != Mode::Replay {
                update.store.refresh_failures()?;
                apply_retention(update.store, update.config, update.now)?;
            }
            follow_tree(update.store, update.config, update.now)?;
            self.fetching
                .queue_build_data(update, &mut self.jails_to_ask)
        })?;
        if self.is_quiet() {
            self.pipeline
                .view(now, |view| self.tree.start_advice(view, self.outside))?;
        }
        if !self.is_quiet() && !is_overdue {
            return Ok(());
        }
        self.pipeline
            .update(now, |update| self.fetching.queue_good_logs(update))?;
        if self.digests_wait_until(now).is_some() && !is_overdue {
            return Ok(());
        }
        let round = match self.mode.urgency() {
            Some(urgency) => self.pipeline.update(now, |update| {
                raise_alarms(update.store, update.config, update.now)?;
                announce(
                    update.store,
                    update.config,
                    update.now,
                    urgency,
                    update.decide,
                )
            })?,
            None => Default::default(),
        };
        let routine = (self.mode == Mode::Daemon).then(|| now + REVIEW_EVERY);
        let until = round.next.into_iter().chain(routine).min();
        self.phase = Phase::Resting {
            since: now,
            until,
            passed_over: round.passed_over,
        };
        self.status.reviews += 1;
        Ok(())
    }

    fn start_deliveries(&mut self, now: Time) -> Result<()> {
        let mut unsent = self.pipeline.view(now, |view| view.store.unsent())?;
        self.status.parked = unsent
            .extract_if(.., |row| row.state == OutboxState::Parked)
            .count();
        self.status.queued = unsent.len();
        if self.mode == Mode::Preview {
            return Ok(());
        }
        let at_once = match self
            .pipeline
            .config()
            .delivery
            .as_ref()
            .map(|delivery| &delivery.transport)
        {
            Some(Transport::Sendmail { .. } | Transport::Stdout { .. }) => 1,
            _ => DELIVERIES_AT_ONCE,
        };
        for row in unsent {
            if self.deliveries.contains_key(&row.id) || self.tried.contains(&row.id) {
                continue;
            }
            let has_place = match row.to.mail() {
                Some(_) => self.mails_under_way() < at_once,
                None => self.deliveries.values().all(|to| *to != row.to),
            };
            if let Some(time) = row.waits_until(now, self.mode.is_single_pass()) {
                self.retry_at(Some(time));
            } else if has_place {
                if self.mode.is_single_pass() {
                    self.tried.insert(row.id);
                }
                self.deliveries.insert(row.id, row.to.clone());
                let digest = self.pipeline.view(now, |view| view.store.digest(&row))?;
                self.outside.start(Job::Deliver {
                    row,
                    digest: Box::new(digest),
                });
            }
        }
        Ok(())
    }
}
