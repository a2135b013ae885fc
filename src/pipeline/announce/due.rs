//! Which of a recipient's watches are due.

use std::time::Duration;

use anyhow::Result;

use super::Urgency;
use super::gather::Gathered;
use crate::config::{Schedule, Watch};
use crate::pipeline::Audience;
use crate::time::{DAY, Time};

/// Lets a weekly reminder on a daily schedule fall on its day despite jitter and a DST change.
pub const SLACK: Duration = Duration::from_secs(2 * 3600);
/// The daemon sends a first digest once mail has paused this long, so that a burst is one digest.
const FIRST_WAIT: Duration = Duration::from_secs(3);
/// For an operator who has no watch.
const NOTICE_CAP: u32 = 24;

#[derive(Default)]
pub struct Due<'a> {
    pub watches: Vec<&'a Watch>,
    /// The schedules whose time has come.
    pub served: Vec<String>,
    pub next: Option<Time>,
    pub takes_notices: bool,
}

impl<'a> Due<'a> {
    pub fn find(audience: &Audience<'a>, urgency: Urgency) -> Result<Due<'a>> {
        let (store, recipient, now) = (&audience.pipeline.store, audience.recipient, audience.now);
        let recent = store.digests_between(recipient.id, now - DAY, now)?;
        // When the cap will let the next digest through, if it does not now.
        let capped = |cap: u32| {
            recent
                .len()
                .checked_sub(cap as usize)
                .filter(|_| urgency != Urgency::Now)
                .map(|oldest| recent[oldest] + DAY)
        };
        let mut due = Due::default();
        for watch in &audience.watches {
            let key = watch.schedule_key();
            let last = store.last_due(recipient.id, &key)?.or(recipient.last_digest);
            // A last time far ahead means that the clock was wrong then.
            let time = last
                .filter(|last| *last <= now + DAY)
                .map_or(Some(Time::BEGINNING), |last| watch.schedule.next_after(last, &watch.zone));
            let is_time = time.is_some_and(|time| time <= now);
            let is_due = is_time || urgency == Urgency::Now || recipient.last_digest.is_none();
            let next = match capped(watch.daily_cap) {
                _ if !is_due => time,
                Some(free) => Some(free),
                None => {
                    due.watches.push(watch);
                    let is_cron = matches!(watch.schedule, Schedule::Cron(_));
                    due.served.extend((is_cron && is_time).then_some(key));
                    watch.schedule.next_after(now, &watch.zone).filter(|_| is_cron)
                }
            };
            due.next = due.next.into_iter().chain(next).min();
        }
        due.takes_notices =
            !due.watches.is_empty() || (audience.watches.is_empty() && capped(NOTICE_CAP).is_none());
        Ok(due)
    }

    /// Drops the watches whose news should wait for more, and says until when.
    pub fn hold(&mut self, gathered: &Gathered, audience: &Audience, urgency: Urgency) -> Option<Time> {
        let (oldest, newest) = gathered.arrivals.filter(|(_, newest)| *newest <= audience.now)?;
        let wait = self.watches.iter().map(|watch| watch.wait).min()?;
        let ready = match (urgency, audience.recipient.last_digest) {
            (Urgency::Now, _) | (Urgency::Once, None) => return None,
            (Urgency::Daemon, None) => (newest + wait.min(FIRST_WAIT)).min(oldest + wait),
            // Immediate news goes along with a scheduled digest that is due anyway.
            _ if self.watches.iter().any(|watch| matches!(watch.schedule, Schedule::Cron(_))) => return None,
            _ => oldest + wait,
        };
        (ready > audience.now).then(|| {
            *self = Due { next: self.next, ..Due::default() };
            ready
        })
    }
}
