//! Brings the state in line with the config, the rules and the retention.

use anyhow::Result;

use super::Pipeline;
use crate::config::Watch;
use crate::text::stable_hash;
use crate::time::{DAY, Time};
use crate::track::ReportId;

impl Pipeline {
    /// To be called once with each config, before anything else. Commits.
    pub fn start(&self, now: Time) -> Result<()> {
        self.diagnose_again()?;
        self.store.write(|| {
            let named =
                self.config().watches.iter().flat_map(Watch::addresses).chain(&self.config().operator);
            named.into_iter().try_for_each(|address| self.store.recipient_id(address, now).map(drop))?;
            self.reroute(now)
        })
    }

    /// Lets a new or widened watch, or a new log host, pick up the recent reports.
    fn reroute(&self, now: Time) -> Result<()> {
        let config = self.config();
        let watches = config.watches.iter().map(Watch::routing_key);
        let keys: Vec<_> = watches.chain(config.log_hosts.iter().map(|host| host.url.to_string())).collect();
        let key = stable_hash(&[keys.join("\n").as_bytes()]).cast_signed();
        let earliest = config.earliest(now);
        let routed_since = self.store.meta::<Time>("routed_since")?;
        if self.store.meta("routing")? == Some(key) && routed_since.is_some_and(|since| since <= earliest) {
            return Ok(());
        }
        for recipient in self.store.recipients()? {
            for waiting in self.store.waiting(recipient.id)? {
                let subject = waiting.subject();
                if !config.watches.iter().any(|watch| watch.tells(&recipient.address, &subject)) {
                    self.store.unroute(waiting.report, recipient.id)?;
                }
            }
        }
        let mut after = ReportId(0);
        while let events @ [.., last] = &self.store.events_page(earliest, after)?[..] {
            after = last.id;
            events.iter().try_for_each(|event| self.offer(event, now))?;
        }
        // An open failure is news to a new recipient whatever its age.
        for failure in self.store.unsettled_failures()? {
            for subject in failure.failing().map(|spot| failure.subject(spot)) {
                let mut recipients = config.watches.iter().flat_map(|watch| watch.recipients(&subject));
                recipients.try_for_each(|address| self.store.recipient_id(&address, now).map(drop))?;
            }
        }
        self.store.set_meta("routing", key)?;
        self.store.set_meta("routed_since", earliest)
    }

    /// Applies the retention, at most once a day.
    pub fn tidy(&self, now: Time) -> Result<()> {
        if self.store.meta::<Time>("tidied")?.is_some_and(|last| last <= now && now < last + DAY) {
            return Ok(());
        }
        self.store.forget_before(now - self.config().retention)?;
        self.track()?;
        self.store.forget_logs_before(now - self.config().keep_logs)?;
        self.store.set_meta("tidied", now)
    }
}
