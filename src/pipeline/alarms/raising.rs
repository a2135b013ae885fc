//! Records what keeps the daemon from reading mail, logs or build data. The operator is told once
//! when such a trouble has lasted, and once when it is over.

use std::time::Duration;

use anyhow::Result;
use tracing::{info, warn};

use crate::base::time::{DAY, Time, days};
use crate::config::Config;
use crate::digest::Topic;
use crate::fetch::host_of;
use crate::query::View;
use crate::store::{Alarm, AlarmKind, Store, Transaction};

/// A source is silent after this long without a report.
const SILENT_AFTER: Duration = days(7);
/// It had reports daily if it had some on this many days within [`DAILY_WITHIN`].
const DAILY_DAYS: u32 = 7;
const DAILY_WITHIN: Duration = days(10);
/// The weight of an answer that shows a host at fault. One that may be about a single log, such as
/// a 404, weighs 1, and a host's logs count as unreadable only above this weight.
pub const HOST_FAULT: u32 = 5;

impl Alarm {
    /// Returns whether it has gone on for long enough to be told.
    fn has_lasted(&self, config: &Config) -> bool {
        let is_long = self.latest.since(self.since) >= config.alert_after;
        match self.kind {
            AlarmKind::Refusals | AlarmKind::Silence | AlarmKind::TreeStale => true,
            AlarmKind::TreeUnreadable | AlarmKind::Git => is_long,
            AlarmKind::SourceDown | AlarmKind::BuildData | AlarmKind::NoBuildData => is_long,
            AlarmKind::Logs => is_long && self.weight > HOST_FAULT,
            // The jails that are known are read without the list, and new ones are rare.
            AlarmKind::JailList if self.weight == 0 => {
                self.latest.since(self.since) >= SILENT_AFTER
            }
            AlarmKind::JailList => is_long,
        }
    }

    /// Returns whether the config still has the source or the host that it is about.
    fn is_configured(&self, config: &Config) -> bool {
        let host = host_of(&config.log_hosts, &self.subject);
        match self.kind {
            AlarmKind::SourceDown | AlarmKind::Refusals | AlarmKind::Silence => config
                .sources
                .iter()
                .any(|source| source.name == self.subject),
            AlarmKind::TreeUnreadable | AlarmKind::TreeStale | AlarmKind::Git => {
                config.ports_tree.as_deref() == Some(self.subject.as_ref())
            }
            AlarmKind::Logs => host.is_some(),
            AlarmKind::BuildData | AlarmKind::NoBuildData | AlarmKind::JailList => {
                host.is_some_and(|host| host.build_data)
            }
        }
    }

    /// What is wrong, and what to change.
    pub fn problem(&self) -> String {
        let Alarm {
            subject, detail, ..
        } = self;
        let since = self.since.iso();
        match self.kind {
            AlarmKind::SourceDown => format!("{subject} has been down since {since}: {detail}"),
            AlarmKind::Refusals => format!(
                "The newest reports in {subject} all fail the sender checks: {detail}. If they are genuine, \
                 change `senders`, `require` or `authserv_id`; the source is then read again."
            ),
            AlarmKind::Silence => format!(
                "{subject} had reports daily, and has had none since {detail}, although its \
                 failures are not known to be fixed. Check the mail filter and the subscription."
            ),
            AlarmKind::Logs => format!(
                "No log under {subject} could be read since {since}: the last one {detail}. Check \
                 that host, and the `url`, `mirror` and `ca_file` of its [[log_host]]."
            ),
            AlarmKind::BuildData => format!(
                "poudriere's build data under {subject} could not be read since {since}, so ports that build again there go unnoticed: it {detail}. For a [[log_host]], check its `mirror`, or set \
                 `build_data = false`."
            ),
            AlarmKind::JailList => format!(
                "The list of jails at {subject} could not be read since {since}: it {detail}. A jail that no mail \
                 names goes unnoticed. Check that host and its `mirror`, or set `build_data = false`."
            ),
            AlarmKind::TreeUnreadable => format!(
                "The ports tree {subject} could not be read since {since}: it {detail}. New ports, \
                 new maintainers and expiry dates go unnoticed. Check `ports_tree`."
            ),
            AlarmKind::TreeStale => format!(
                "The ports tree {subject} {detail}. It still says whose ports are whose, but new \
                 ports, new maintainers and expiry dates go unnoticed. Update it, as with `git pull` \
                 from cron."
            ),
            AlarmKind::Git => format!(
                "The history of the ports tree {subject} could not be read since {since}, so the \
                 commits that fix ports are not known: {detail}"
            ),
            AlarmKind::NoBuildData => format!(
                "{subject} has no build data, so ports that build again there go unnoticed. For a [[log_host]], check its \
                 `mirror`, or set `build_data = false`."
            ),
        }
    }

    /// What the operator is told when it is over.
    fn relief(&self) -> String {
        let subject = &self.subject;
        match self.kind {
            AlarmKind::SourceDown => {
                format!("{subject} can be read again. What waited there has been read.")
            }
            AlarmKind::TreeUnreadable => format!("The ports tree {subject} can be read again."),
            AlarmKind::TreeStale => format!("The ports tree {subject} is up to date again."),
            AlarmKind::Git => format!("git can read the ports tree {subject} again."),
            AlarmKind::Refusals => format!("Reports in {subject} are accepted again."),
            AlarmKind::Silence => format!("{subject} is no longer silent about open failures."),
            AlarmKind::JailList => format!("The list of jails at {subject} can be read again."),
            AlarmKind::Logs => format!("The logs under {subject} can be read again."),
            AlarmKind::BuildData | AlarmKind::NoBuildData => {
                format!(
                    "poudriere's build data under {subject} can be read again, or is no longer needed."
                )
            }
        }
    }

    /// The topics of the notices that it has begun and that it is over. A jail that never had build
    /// data may well be meant to have none, so that gets only a remark.
    fn topics(&self) -> (Topic, Option<Topic>) {
        match self.kind {
            AlarmKind::SourceDown => (Topic::SourceDown, Some(Topic::SourceBack)),
            AlarmKind::NoBuildData => (Topic::Remark, None),
            _ => (Topic::CannotSee, Some(Topic::SeesAgain)),
        }
    }
}

impl View<'_> {
    /// The alarms that make `status` unhealthy. It tells of a source that is down in its own way,
    /// at once.
    pub fn alarms(&self) -> Result<Vec<Alarm>> {
        let mut alarms = self.store.alarms()?;
        alarms.retain(|alarm| {
            alarm.topics().0 == Topic::CannotSee
                && alarm.has_lasted(self.config)
                && alarm.is_configured(self.config)
        });
        Ok(alarms)
    }
}

/// Records the end of a source's read, with its `trouble` if it failed. Returns whether the
/// operator is due a notice for it.
pub fn record_read(
    store: &Transaction,
    config: &Config,
    now: Time,
    name: &str,
    trouble: Option<&str>,
) -> Result<bool> {
    store.save_read(name, trouble, now)?;
    let alarm = || store.alarm(AlarmKind::SourceDown, name);
    let Some(trouble) = trouble else {
        let was_told = alarm()?.is_some_and(|alarm| alarm.told);
        note_no_trouble(store, AlarmKind::SourceDown, name)?;
        return Ok(was_told);
    };
    warn!("{name}: {trouble}");
    note_trouble_with(store, now, AlarmKind::SourceDown, name, trouble, 0)?;
    Ok(alarm()?.is_some_and(|alarm| !alarm.told && alarm.has_lasted(config)))
}

/// Records whether `subject` has a `trouble` of this kind now.
pub fn note_trouble(
    store: &Transaction,
    now: Time,
    kind: AlarmKind,
    subject: &str,
    trouble: Option<&str>,
) -> Result<()> {
    match trouble {
        Some(detail) => note_trouble_with(store, now, kind, subject, detail, 0),
        None => note_no_trouble(store, kind, subject),
    }
}

/// Records one more sign that `subject` cannot be read. `weight` counts only for a log host.
pub fn note_trouble_with(
    store: &Transaction,
    now: Time,
    kind: AlarmKind,
    subject: &str,
    detail: &str,
    weight: u32,
) -> Result<()> {
    let old = store.alarm(kind, subject)?;
    store.save_alarm(&Alarm {
        kind,
        subject: subject.to_owned(),
        since: old.as_ref().map_or(now, |old| old.since.min(now)),
        latest: now,
        weight: old
            .as_ref()
            .map_or(0, |old| old.weight)
            .saturating_add(weight),
        detail: detail.to_owned(),
        told: old.is_some_and(|old| old.told),
    })
}

/// Records that `subject` can be seen, and tells the operator if they heard that it could not.
pub fn note_no_trouble(store: &Transaction, kind: AlarmKind, subject: &str) -> Result<()> {
    let Some(alarm) = store.alarm(kind, subject)? else {
        return Ok(());
    };
    if let Some(topic) = alarm.topics().1.filter(|_| alarm.told) {
        info!("{}", alarm.relief());
        store.add_notice(topic, &alarm.relief())?;
    }
    store.remove_alarm(&alarm)
}

/// Queues a notice to the operator of each alarm that has lasted and that they do not know of.
pub fn raise_alarms(store: &Transaction, config: &Config, now: Time) -> Result<()> {
    // A farm that is asked may well have no new build of a failing job.
    for source in config
        .sources
        .iter()
        .filter(|source| source.polled_farm().is_none())
    {
        match silent_since(store, config, now, &source.name)? {
            Some(day) => {
                note_trouble_with(store, now, AlarmKind::Silence, &source.name, &day.date(), 0)?
            }
            None => note_no_trouble(store, AlarmKind::Silence, &source.name)?,
        }
    }
    for alarm in store.alarms()? {
        if !alarm.is_configured(config) {
            store.remove_alarm(&alarm)?;
        } else if !alarm.told && alarm.has_lasted(config) {
            warn!("{}", alarm.problem());
            store.add_notice(alarm.topics().0, &alarm.problem())?;
            store.save_alarm(&Alarm {
                told: true,
                ..alarm
            })?;
        }
    }
    Ok(())
}

/// The day of the source's last report, if its silence since then cannot be explained: it had
/// reports daily until then, and failures of its farms are still open.
fn silent_since(store: &Store, config: &Config, now: Time, source: &str) -> Result<Option<Time>> {
    let report_days = store.report_days(source, DAILY_DAYS)?;
    let [last, .., first] = report_days[..] else {
        return Ok(None);
    };
    let was_daily = report_days.len() == DAILY_DAYS as usize && last.since(first) < DAILY_WITHIN;
    // The last report may have come at the very end of its day.
    if !was_daily || now < last + DAY + SILENT_AFTER {
        return Ok(None);
    }
    let farms = store.farms_of(source)?;
    let is_open = View::new(store, config, now)
        .watched_failures()?
        .iter()
        .any(|failure| farms.contains(&failure.farm));
    Ok(is_open.then_some(last))
}
