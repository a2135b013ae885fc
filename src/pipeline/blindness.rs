//! Notices what keeps the daemon from seeing, and tells the operator once when it has lasted and
//! once when it is over. A source that is down is the matter of `outage.rs`.

use std::time::Duration;

use anyhow::Result;
use tracing::{info, warn};

use super::{Update, View};
use crate::config::Config;
use crate::digest::Topic;
use crate::fetch::host_of;
use crate::store::{BlindSpot, Blindness};
use crate::time::{DAY, Time, days};

/// A source is silent after this long without a report.
const SILENT_AFTER: Duration = days(7);
/// It had reports daily if it had some on this many days within [`DAILY_WITHIN`].
const DAILY_DAYS: u32 = 7;
const DAILY_WITHIN: Duration = days(10);
/// The weight of an answer that shows a host at fault. One that may be about a single log, such as
/// a 404, weighs 1, and a host's logs count as unreadable only above this weight.
pub(super) const HOST_FAULT: u32 = 5;

impl BlindSpot {
    /// Says that it has gone on for long enough to be told.
    fn has_lasted(&self, config: &Config) -> bool {
        let is_long = self.latest.since(self.since) >= config.alert_after;
        match self.kind {
            Blindness::Refusals | Blindness::Silence => true,
            Blindness::BuildData | Blindness::NoBuildData => is_long,
            Blindness::Logs => is_long && self.weight > HOST_FAULT,
        }
    }

    /// Says that the config still has the source or the host that it is about.
    fn is_configured(&self, config: &Config) -> bool {
        let host = host_of(&config.log_hosts, &self.subject);
        match self.kind {
            Blindness::Refusals | Blindness::Silence => config
                .sources
                .iter()
                .any(|source| source.name == self.subject),
            Blindness::Logs => host.is_some(),
            Blindness::BuildData | Blindness::NoBuildData => {
                host.is_some_and(|host| host.build_data)
            }
        }
    }

    /// What is wrong, and what to change.
    pub fn problem(&self) -> String {
        let BlindSpot {
            subject, detail, ..
        } = self;
        let since = self.since.iso();
        match self.kind {
            Blindness::Refusals => format!(
                "The newest reports in {subject} are all refused: {detail}. If they are genuine, \
                 change `senders`, `require` or `authserv_id`; the source is then read again."
            ),
            Blindness::Silence => format!(
                "{subject} had reports daily, and has had none since {detail}, although its \
                 failures are not known to be fixed. Check the mail filter and the subscription."
            ),
            Blindness::Logs => format!(
                "No log under {subject} could be read since {since}: the last one {detail}. Check \
                 that host, and the `url`, `mirror` and `ca_file` of its [[log_host]]."
            ),
            Blindness::BuildData => format!(
                "The build data under {subject} could not be read since {since}, so fixes there go \
                 unnoticed: it {detail}. Check that host and its `mirror`, or set \
                 `build_data = false`."
            ),
            Blindness::NoBuildData => format!(
                "{subject} has no build data, so fixes there go unnoticed. Check its host's \
                 `mirror`, or set `build_data = false`."
            ),
        }
    }

    fn relief(&self) -> String {
        let subject = &self.subject;
        match self.kind {
            Blindness::Refusals => format!("Reports in {subject} are accepted again."),
            Blindness::Silence => format!("{subject} has reports again, or its failures are over."),
            Blindness::Logs => format!("The logs under {subject} can be read again."),
            Blindness::BuildData | Blindness::NoBuildData => {
                format!("The build data under {subject} can be read again, or is no longer needed.")
            }
        }
    }

    /// A host that never had build data may well be meant to have none, so that is only remarked.
    fn is_alarming(&self) -> bool {
        self.kind != Blindness::NoBuildData
    }
}

impl View<'_> {
    /// What keeps the daemon from seeing now, for `status`.
    pub fn blind_spots(&self) -> Result<Vec<BlindSpot>> {
        let mut spots = self.store.blind_spots()?;
        spots.retain(|spot| {
            spot.is_alarming() && spot.has_lasted(self.config) && spot.is_configured(self.config)
        });
        Ok(spots)
    }
}

impl Update<'_> {
    /// Records one more sign that `subject` cannot be seen.
    pub(super) fn note_blind(
        &self,
        kind: Blindness,
        subject: &str,
        detail: &str,
        weight: u32,
    ) -> Result<()> {
        let old = self.store.blind_spot(kind, subject)?;
        self.store.save_blind_spot(&BlindSpot {
            kind,
            subject: subject.to_owned(),
            since: old.as_ref().map_or(self.now, |old| old.since.min(self.now)),
            latest: self.now,
            weight: old
                .as_ref()
                .map_or(0, |old| old.weight)
                .saturating_add(weight),
            detail: detail.to_owned(),
            told: old.is_some_and(|old| old.told),
        })
    }

    /// Records that `subject` can be seen, and tells the operator if they heard that it could not.
    pub(super) fn note_seen(&self, kind: Blindness, subject: &str) -> Result<()> {
        let Some(spot) = self.store.blind_spot(kind, subject)? else {
            return Ok(());
        };
        if spot.told && spot.is_alarming() {
            info!("{}", spot.relief());
            self.store.add_notice(Topic::SeesAgain, &spot.relief())?;
        }
        self.store.remove_blind_spot(&spot)
    }

    /// Gives the operator a notice of each blind spot that has lasted and that they do not know of.
    pub fn raise_alarms(&self) -> Result<()> {
        for source in &self.config.sources {
            match self.silent_since(&source.name)? {
                Some(day) => self.note_blind(Blindness::Silence, &source.name, &day.date(), 0)?,
                None => self.note_seen(Blindness::Silence, &source.name)?,
            }
        }
        for spot in self.store.blind_spots()? {
            if !spot.is_configured(self.config) {
                self.store.remove_blind_spot(&spot)?;
            } else if !spot.told && spot.has_lasted(self.config) {
                warn!("{}", spot.problem());
                let topic = if spot.is_alarming() {
                    Topic::CannotSee
                } else {
                    Topic::Remark
                };
                self.store.add_notice(topic, &spot.problem())?;
                self.store
                    .save_blind_spot(&BlindSpot { told: true, ..spot })?;
            }
        }
        Ok(())
    }

    /// The day of the source's last report, if its silence since then cannot be explained: it had
    /// reports daily until then, and failures of its farms are still open.
    fn silent_since(&self, source: &str) -> Result<Option<Time>> {
        let report_days = self.store.report_days(source, DAILY_DAYS)?;
        let [last, .., first] = report_days[..] else {
            return Ok(None);
        };
        let was_daily =
            report_days.len() == DAILY_DAYS as usize && last.since(first) < DAILY_WITHIN;
        // The last report may have come at the very end of its day.
        if !was_daily || self.now < last + DAY + SILENT_AFTER {
            return Ok(None);
        }
        let farms = self.store.farms_of(source)?;
        let is_open = self
            .view()
            .watched_failures()?
            .iter()
            .any(|failure| farms.contains(&failure.farm));
        Ok(is_open.then_some(last))
    }
}
