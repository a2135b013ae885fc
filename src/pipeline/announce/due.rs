//! Decides whether a recipient gets a digest now.
//!
//! [`Due::find`] says which watches' schedules and daily caps allow one. [`Due::held_until`] says
//! whether fresh news should wait for more, and [`Due::occasion`] whether there is a reason to
//! send.

use std::time::Duration;

use anyhow::Result;

use super::gather::Gathered;
use crate::base::time::{DAY, HOUR, Time, days};
use crate::config::{Schedule, Watch};
use crate::digest::{Notice, Occasion, Topic};
use crate::query::View;
use crate::query::audience::Audience;

/// The daemon sends a first digest once mail has paused this long, so that a burst is one digest.
const FIRST_WAIT: Duration = Duration::from_secs(3);
/// The daily cap on notices, which forged mail could otherwise raise without end.
const NOTICE_CAP: u32 = 24;

/// News that a digest had no room for waits at least this long, unless there is other news.
pub const LEFT_OVER_PAUSE: Duration = HOUR;

/// How a recipient's watches stand at one moment.
#[derive(Default)]
pub struct Due<'a> {
    /// The watches whose news may go now.
    pub watches: Vec<&'a Watch>,
    /// The keys of the schedules whose time has come.
    pub served: Vec<String>,
    /// When the next of the watches falls due.
    pub next: Option<Time>,
    /// The operator's notices of unreadable mail may go now.
    pub takes_notices: bool,
    /// The recipient has had few enough digests today that an alarm may send another.
    pub takes_alarms: bool,
    /// News that the last digest had no room for may send one. It never uses up the daily cap,
    /// since that would delay fresher news.
    takes_left_over: bool,
}

impl<'a> Due<'a> {
    /// A watch is due when its schedule has had a time since it was last served, and the recipient
    /// is under its daily cap. Before a recipient's first digest, every watch is due.
    pub fn find(audience: &Audience<'a>, urgency: Urgency) -> Result<Due<'a>> {
        let recipient = audience.recipient;
        let now = audience.view.now;
        let recent = audience
            .view
            .store
            .digests_between(recipient.id, now - DAY, now)?;
        let capped_until = |cap: u32| {
            let oldest_counted = recent.len().checked_sub(cap as usize)?;
            (urgency != Urgency::Now).then(|| recent[oldest_counted] + DAY)
        };
        let mut due = Due::default();
        for watch in &audience.watches {
            let scheduled = scheduled_time(audience, watch)?;
            let is_time = scheduled.is_some_and(|time| time <= now);
            if !is_time && urgency != Urgency::Now && recipient.last_digest.is_some() {
                due.look_again_at(scheduled);
            } else if let Some(free) = capped_until(watch.daily_cap) {
                due.look_again_at(Some(free));
            } else {
                due.watches.push(watch);
                if is_scheduled(watch) {
                    due.look_again_at(watch.schedule.next_after(now, &watch.zone));
                    if is_time {
                        due.served.push(watch.schedule_key());
                    }
                }
            }
        }
        if let Some(last) = recipient
            .last_digest
            .filter(|_| !recipient.left_over.is_empty())
        {
            let half_cap = due
                .watches
                .iter()
                .map(|watch| watch.daily_cap.div_ceil(2))
                .min();
            let ready = half_cap
                .and_then(capped_until)
                .unwrap_or(last)
                .max(last + LEFT_OVER_PAUSE);
            due.takes_left_over = ready <= now || last > now || urgency == Urgency::Now;
            due.look_again_at((!due.takes_left_over).then_some(ready));
        }
        due.takes_alarms = capped_until(NOTICE_CAP).is_none();
        due.takes_notices = if audience.watches.is_empty() {
            due.takes_alarms
        } else {
            !due.watches.is_empty()
        };
        Ok(due)
    }

    /// The notices that go to the recipient now, if they are the operator. All go together, as soon
    /// as one of them may or there is a digest anyway.
    pub(super) fn notices_for(&self, audience: &Audience, has_news: bool) -> Result<Vec<Notice>> {
        let (View { store, config, .. }, recipient) = (audience.view, audience.recipient);
        if config.operator.as_ref() != Some(&recipient.address) {
            return Ok(Vec::new());
        }
        let notices = store.notices()?;
        let may_go = |notice: &Notice| match notice.topic {
            Topic::SourceDown | Topic::SourceBack | Topic::Parked => true,
            Topic::CannotSee | Topic::SeesAgain => self.takes_alarms,
            Topic::Unreadable => self.takes_notices,
            Topic::UnreadableAgain | Topic::Remark => false,
            Topic::Farm => true,
        };
        Ok(if has_news || notices.iter().any(may_go) {
            notices
        } else {
            Vec::new()
        })
    }

    /// Why the recipient gets a digest now, if they do.
    pub(super) fn occasion(
        &self,
        audience: &Audience,

        gathered: &Gathered,
    ) -> Result<Option<Occasion>> {
        let (View { store, now, .. }, recipient) = (audience.view, audience.recipient);
        let last = recipient.last_digest.unwrap_or(recipient.created);
        let quiet = now.since(last);
        if gathered.has_news || (gathered.has_left_over && self.takes_left_over) {
            return Ok(Some(Occasion::News));
        }
        if gathered.needs_reminder {
            return Ok(Some(Occasion::Reminder));
        }
        if quiet >= HEARTBEAT_AFTER && self.watches.iter().any(|watch| watch.heartbeat) {
            return Ok(Some(Occasion::Heartbeat(store.mails_since(last)?)));
        }
        Ok(None)
    }

    fn look_again_at(&mut self, time: Option<Time>) {
        self.next = self.next.into_iter().chain(time).min();
    }

    /// Returns the time until which fresh news waits, so that the same failure on other targets
    /// joins one digest. Returns `None` if it can go now.
    ///
    /// The due watches' shortest `wait` runs from the oldest arrival. A first digest waits only for
    /// a pause in the mail, and not at all in a single pass. Nothing waits if a scheduled digest is
    /// due anyway.
    pub fn held_until(
        &self,
        gathered: &Gathered,
        audience: &Audience,
        urgency: Urgency,
    ) -> Option<Time> {
        let now = audience.view.now;
        let (oldest, newest) = gathered.arrivals.filter(|(_, newest)| *newest <= now)?;
        let wait = self.watches.iter().map(|watch| watch.wait).min()?;
        let ready = match (urgency, audience.recipient.last_digest) {
            (Urgency::Now, _) | (Urgency::Once, None) => return None,
            (Urgency::Daemon, None) => (newest + wait.min(FIRST_WAIT)).min(oldest + wait),
            // Immediate news goes along with a scheduled digest that is due anyway.
            _ if self.watches.iter().any(|watch| is_scheduled(watch)) => return None,
            _ => oldest + wait,
        };
        (ready > now).then_some(ready)
    }
}

fn is_scheduled(watch: &Watch) -> bool {
    matches!(watch.schedule, Schedule::Cron(_))
}

/// The first time of the watch's schedule since it was last served, if it has another.
fn scheduled_time(audience: &Audience, watch: &Watch) -> Result<Option<Time>> {
    let recipient = audience.recipient;
    let last = audience
        .view
        .store
        .last_due(recipient.id, &watch.schedule_key())?
        .or(recipient.last_digest);
    Ok(match last {
        // A last time far ahead means that the clock was wrong then.
        Some(last) if last <= audience.view.now + DAY => {
            watch.schedule.next_after(last, &watch.zone)
        }
        _ => Some(Time::BEGINNING),
    })
}

/// How far digests keep to their schedules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// They go on schedule, and more mail may be about to arrive.
    Daemon,
    /// They go on schedule, and all mail has been read.
    Once,
    /// Everything goes, whatever the schedule, the wait and the cap.
    Now,
}

const HEARTBEAT_AFTER: Duration = days(30);
