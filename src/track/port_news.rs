//! What is news to a recipient about ports that are skipped, marked broken or about to be removed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::missing::{Expiring, JailSurvey, Missing, Why};
use super::mute::Mute;
use super::news::News;
use crate::base::time::{Time, days};
use crate::intake::WatchKey;
use crate::poudriere::marks::is_for_other_architectures;
use crate::poudriere::target::Target;

/// A port's removal is told a second time this long before it.
const LAST_WARNING: Duration = days(14);
/// The only fact left of a port that has built since they were told, until a digest says so.
const BUILT: &str = "built";
/// Marks a fact that was told of the quarterly branch, or within the time of the last warning.
const QUARTERLY: &str = " on quarterly";
const SOON: &str = " soon";
pub const ALREADY_TOLD: &str = "they have been told";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum PortTopic {
    Skipped,
    Marked,
    Expires,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PortKey {
    /// This is empty for an expiry, which is a fact of the ports tree.
    pub farm: String,
    pub port: String,
    pub topic: PortTopic,
}

/// The facts that a recipient has been told of each port: its blockers, its marks, or its date.
pub type PortTellings = BTreeMap<PortKey, BTreeSet<String>>;

/// Everything that is missing or expiring, for all recipients.
#[derive(Default)]
pub struct MissingPackages {
    pub jails: Vec<JailSurvey>,
    pub expiring: Vec<Expiring>,
}

/// What one recipient watches and has muted.
pub trait Watcher {
    /// Returns whether any watch of theirs covers the port in this jail.
    fn watches(&self, key: &WatchKey) -> bool;
    /// The same, for the watches whose news may go now.
    fn is_due(&self, key: &WatchKey) -> bool;
    fn is_due_for_expiry(&self, expiring: &Expiring) -> bool;
    fn mutes(&self) -> impl Iterator<Item = &Mute>;
}

pub struct PortNews<'a> {
    pub key: PortKey,
    pub event: PortEvent<'a>,
    /// It was so before the program first looked, and is only listed.
    pub is_old: bool,
    /// Once it is sent they know these facts too. With none, all that they knew is over.
    pub facts: Vec<String>,
}

/// A telling of a port that is no longer missing in that way. If it goes missing again, that is news.
pub struct Outdated {
    pub key: PortKey,
    /// These take the place of all that they knew.
    pub facts: Vec<String>,
}

pub enum PortEvent<'a> {
    /// Builds skip the port behind one blocker, in these jails.
    Blocked(Vec<(&'a JailSurvey, &'a Missing)>),
    Marked(Vec<(&'a JailSurvey, &'a Missing)>),
    /// It was told as skipped or marked, and has been built in this jail.
    Builds(&'a JailSurvey, &'a Missing),
    Expires(&'a Expiring),
}

impl PortEvent<'_> {
    pub fn news(&self) -> News {
        match self {
            PortEvent::Blocked(_) => News::Skipped,
            PortEvent::Marked(_) => News::Marked,
            PortEvent::Builds(..) => News::Fixed,
            PortEvent::Expires(_) => News::Expires,
        }
    }
}

/// Returns why a missing package in one jail is no news to a recipient, in words that follow
/// "because". `facts` are what they were told of its port.
pub fn reason_for_silence(
    jail: &JailSurvey,
    missing: &Missing,
    facts: Option<&BTreeSet<String>>,
    recipient: &impl Watcher,
    now: Time,
) -> Option<&'static str> {
    let blocker = jail.blocker_of(missing);
    let fact = fact_of(jail, missing);
    let is_quarterly = Target::parse(&jail.target).quarterly;
    let is_told = |facts: &BTreeSet<String>| {
        facts.contains(&format!("{fact}{QUARTERLY}")) || (!is_quarterly && facts.contains(fact))
    };
    if facts.is_some_and(is_told) {
        Some(ALREADY_TOLD)
    } else if is_muted(jail, missing, recipient, now) {
        Some("it is muted")
    } else if blocker?
        .ignored_for
        .as_deref()
        .is_some_and(is_for_other_architectures)
    {
        Some("the port that it waits for is only for other architectures")
    } else if blocker?.is_news_itself()
        && recipient.watches(&jail.watch_key(&blocker?.port, &blocker?.maintainers))
    {
        Some("the port that it waits for is their own")
    } else if missing.builds_in_a_row < 2 && !is_quarterly && missing.since > jail.old_until {
        Some("only one build has skipped it so far")
    } else {
        None
    }
}

/// What a recipient is told of a missing package: its blocker, or the reason of its mark. So a mark
/// for one architecture does not hide a later one for all.
fn fact_of<'a>(jail: &'a JailSurvey, missing: &'a Missing) -> &'a str {
    match &missing.why {
        Why::Marked { reason, .. } => reason,
        Why::Skipped(_) => jail.blocker_of(missing).map_or("", |blocker| &blocker.port),
    }
}

fn is_muted(jail: &JailSurvey, missing: &Missing, recipient: &impl Watcher, now: Time) -> bool {
    recipient
        .mutes()
        .any(|mute| mute.covers_package(jail, missing, now))
}

impl PortKey {
    pub fn of(jail: &JailSurvey, missing: &Missing) -> PortKey {
        let topic = if matches!(missing.why, Why::Skipped(_)) {
            PortTopic::Skipped
        } else {
            PortTopic::Marked
        };
        PortKey {
            farm: jail.farm.clone(),
            port: missing.port.clone(),
            topic,
        }
    }

    pub fn of_expiry(expiring: &Expiring) -> PortKey {
        PortKey {
            farm: String::new(),
            port: expiring.port.clone(),
            topic: PortTopic::Expires,
        }
    }
}

impl MissingPackages {
    /// Each package that is missing now, with its jail.
    pub fn current(&self, now: Time) -> impl Iterator<Item = (&JailSurvey, &Missing)> {
        self.all()
            .filter(move |(_, missing)| missing.is_current(now))
    }

    fn all(&self) -> impl Iterator<Item = (&JailSurvey, &Missing)> {
        self.jails
            .iter()
            .flat_map(|jail| jail.ports.iter().map(move |missing| (jail, missing)))
    }

    /// Returns the recipient's news, and the tellings that are outdated whether or not a digest is sent.
    pub fn news<'a>(
        &'a self,
        told: &PortTellings,
        recipient: &impl Watcher,
        now: Time,
    ) -> (Vec<PortNews<'a>>, Vec<Outdated>) {
        let mut untold: BTreeMap<(PortKey, &str), Vec<_>> = BTreeMap::new();
        let mut over: BTreeMap<&PortKey, Option<(&JailSurvey, &Missing)>> =
            told.keys().map(|key| (key, None)).collect();
        for (jail, missing) in self.all() {
            let watch_key = jail.watch_key(&missing.port, &missing.maintainers);
            if !recipient.watches(&watch_key) {
                continue;
            }
            let key = PortKey::of(jail, missing);
            if missing.is_current(now) {
                over.remove(&key);
                if recipient.is_due(&watch_key)
                    && reason_for_silence(jail, missing, told.get(&key), recipient, now).is_none()
                {
                    untold
                        .entry((key, fact_of(jail, missing)))
                        .or_default()
                        .push((jail, missing));
                }
            } else if let Some(built) = over
                .get_mut(&key)
                .filter(|_| missing.has_built && !is_muted(jail, missing, recipient, now))
            {
                *built = Some((jail, missing));
            }
        }
        let mut news = Vec::new();
        for ((key, fact), jails) in untold {
            let is_quarterly = jails
                .iter()
                .any(|(jail, _)| Target::parse(&jail.target).quarterly);
            news.push(PortNews {
                is_old: !told.contains_key(&key)
                    && jails
                        .iter()
                        .all(|(jail, missing)| missing.since <= jail.old_until),
                facts: vec![format!(
                    "{fact}{}",
                    if is_quarterly { QUARTERLY } else { "" }
                )],
                event: if key.topic == PortTopic::Skipped {
                    PortEvent::Blocked(jails)
                } else {
                    PortEvent::Marked(jails)
                },
                key,
            });
        }
        for expiring in &self.expiring {
            over.remove(&PortKey::of_expiry(expiring));
            news.extend(expiry_news(expiring, told, recipient, now));
        }
        let mut outdated = Vec::new();
        for (key, built) in over {
            let facts = Vec::from_iter(built.map(|_| BUILT.to_owned()));
            if !told[key].iter().eq(&facts) {
                outdated.push(Outdated {
                    key: key.clone(),
                    facts,
                });
            }
            if let Some((jail, missing)) = built
                && recipient.is_due(&jail.watch_key(&missing.port, &missing.maintainers))
            {
                news.push(PortNews {
                    key: key.clone(),
                    event: PortEvent::Builds(jail, missing),
                    is_old: false,
                    facts: Vec::new(),
                });
            }
        }
        (news, outdated)
    }
}

/// An expiry is news when its date is first seen, and again shortly before that date.
pub fn expiry_news<'a>(
    expiring: &'a Expiring,
    told: &PortTellings,
    recipient: &impl Watcher,
    now: Time,
) -> Option<PortNews<'a>> {
    let key = PortKey::of_expiry(expiring);
    let fact = expiring.date.date()
        + if now + LAST_WARNING >= expiring.date {
            SOON
        } else {
            ""
        };
    let is_news = recipient.is_due_for_expiry(expiring)
        && told.get(&key).is_none_or(|facts| !facts.contains(&fact))
        && !recipient
            .mutes()
            .any(|mute| mute.covers_expiry(&expiring.port, now));
    is_news.then(|| PortNews {
        is_old: expiring.is_old && !told.contains_key(&key),
        key,
        event: PortEvent::Expires(expiring),
        facts: vec![fact],
    })
}
