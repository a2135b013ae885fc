//! Watches: which ports, who is told, and when.

use super::channel::{self, Channel};
use std::time::Duration;

use jiff::tz::TimeZone;
use toml::Spanned;

use super::error::{At, ConfigError};
use super::schedule::Schedule;
use super::{file, value};
use crate::base::address::Address;
use crate::base::globs::{Globs, lower};
use crate::intake::WatchKey;
use crate::track::news::{News, Reason, Weight};

/// The ports tree's word for "unmaintained", and a public list.
const NOBODY: &str = "ports@freebsd.org";
const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// Lets an hourly schedule through.
const DEFAULT_DAILY_CAP: u32 = 24;

/// The labels that `send_on` can name.
const LABELS: [(&str, News); 15] = [
    ("next-quarterly", News::NextQuarterly),
    ("expires", News::Expires),
    ("needs-merge", News::NeedsMerge),
    ("new", News::New),
    ("changed", News::Changed),
    ("back", News::Back),
    ("builder", News::Builder),
    ("not-fixed", News::NotFixed),
    ("worse", News::Worse),
    ("fixed", News::Fixed),
    ("flaky", News::Flip),
    ("no-longer-built", News::NoLongerBuilt),
    ("no-longer-yours", News::NoLongerYours),
    ("blocked", News::Blocked),
    ("not-seen", News::NotSeen),
];

/// A label may also be written as a digest prints it, such as `NOT FIXED`.
fn labels(list: &file::OneOrMany) -> Result<Vec<News>, ConfigError> {
    let label = |text: &String| {
        let word = Spanned::new(list.span(), text.trim().replace([' ', '_'], "-"));
        value::choice(&word, &LABELS)
    };
    list.get_ref().items().iter().map(label).collect()
}

#[derive(Clone, Debug)]
enum Notify {
    Addresses(Vec<Address>),
    Maintainer,
}

#[derive(Clone, Debug)]
pub struct Watch {
    notify: Notify,
    ports: Globs,
    maintainers: Globs,
    exclude: Globs,
    targets: Option<Globs>,
    farms: Option<Globs>,
    pub schedule: Schedule,
    pub zone: TimeZone,
    /// How long immediate news waits for other targets to join it.
    pub wait: Duration,
    pub remind: Option<Duration>,
    /// The news that sends a digest. The rest goes along with the next one.
    send_on: Option<Vec<News>>,
    pub heartbeat: bool,
    pub daily_cap: u32,
}

impl Watch {
    pub(super) fn check(
        table: &Spanned<file::WatchTable>,
        channels: &[Channel],
    ) -> Result<Watch, ConfigError> {
        let keys = table.get_ref();
        let ports = value::globs(&keys.ports)?.unwrap_or_default();
        let maintainers = value::globs(&keys.maintainers)?.unwrap_or_default();
        let notify = match keys.notify.get_ref().items() {
            [] => {
                return Err(keys
                    .notify
                    .error("write at least one address under `notify`"));
            }
            [word] if word.trim().eq_ignore_ascii_case("maintainer") => Notify::Maintainer,
            names => {
                let recipient = |name: &String| channel::recipient(name, &keys.notify, channels);
                Notify::Addresses(names.iter().map(recipient).collect::<Result<_, _>>()?)
            }
        };
        if matches!(notify, Notify::Maintainer) && maintainers.is_empty() {
            return Err(keys.notify.error(
                "say which maintainers may be mailed; add `maintainers = [\"*@example.org\"]`",
            ));
        }
        if ports.is_empty() && maintainers.is_empty() {
            return Err(table.error(
                "this watch matches nothing; add `ports` or `maintainers` (`ports = \
                 [\"*\"]` for all)",
            ));
        }
        let zone = match &keys.timezone {
            Some(name) => TimeZone::get(name.get_ref().trim()).map_err(|_| {
                name.error(format!(
                    "{:?} is not a known time zone; write one like \"Europe/Berlin\"",
                    name.get_ref()
                ))
            })?,
            None => TimeZone::try_system().unwrap_or(TimeZone::UTC),
        };
        let schedule = match value::parsed(&keys.schedule)? {
            Some(schedule) => schedule,
            None => "daily"
                .parse()
                .map_err(|error: String| table.error(error))?,
        };
        Ok(Watch {
            notify,
            ports,
            maintainers,
            exclude: value::globs(&keys.exclude)?.unwrap_or_default(),
            targets: value::globs(&keys.targets)?.filter(|targets| !targets.is_empty()),
            farms: value::globs(&keys.farms)?.filter(|farms| !farms.is_empty()),
            schedule,
            zone,
            wait: value::duration(&keys.wait)?.unwrap_or(DEFAULT_WAIT),
            remind: value::interval(&keys.remind)?,
            send_on: keys.send_on.as_ref().map(labels).transpose()?,
            heartbeat: keys.heartbeat.unwrap_or(true),
            daily_cap: keys.daily_cap.map_or(DEFAULT_DAILY_CAP, u32::from),
        })
    }

    /// Returns whether this news sends a digest, and does not only go along with the next.
    pub fn sends_on(&self, reason: Reason) -> bool {
        match (&self.send_on, reason.weight()) {
            (_, Weight::GoesAlong) => false,
            (Some(labels), _) => labels.contains(&reason.news()),
            (None, weight) => weight == Weight::Sends,
        }
    }

    /// The ports that it names one by one, in lower case.
    pub fn port_names(&self) -> &[String] {
        self.ports.names()
    }

    /// The ports and maintainers, in lower case, of which it can tell this address. Returns `None`
    /// if a pattern may match others too.
    pub fn names_for<'a>(&'a self, address: &'a Address) -> Option<Vec<&'a str>> {
        if self.is_per_maintainer() {
            return Some(vec![address.key()]);
        }
        let names = self.ports.names().iter().chain(self.maintainers.names());
        let has_patterns = self.ports.has_patterns() || self.maintainers.has_patterns();
        (!has_patterns).then(|| names.map(String::as_str).collect())
    }

    /// What the watch looks for, as the config has it.
    pub fn description(&self) -> String {
        let lists = [
            ("ports", Some(&self.ports)),
            ("maintainers", Some(&self.maintainers)),
            ("targets", self.targets.as_ref()),
            ("farms", self.farms.as_ref()),
        ];
        let mut parts = Vec::new();
        for (name, globs) in lists {
            if let Some(globs) = globs.filter(|globs| !globs.is_empty()) {
                parts.push(format!(
                    "{name} {}",
                    crate::base::sanitize::one_line(&globs.key(), 200)
                ));
            }
        }
        parts.join("; ")
    }

    /// The addresses that the watch names.
    pub fn addresses(&self) -> &[Address] {
        match &self.notify {
            Notify::Addresses(addresses) => addresses,
            Notify::Maintainer => &[],
        }
    }

    /// Returns whether the watch tells each maintainer of their own ports only.
    pub fn is_per_maintainer(&self) -> bool {
        matches!(self.notify, Notify::Maintainer)
    }

    /// Returns whether it tells one recipient of the ports of more than one maintainer.
    pub fn has_several_maintainers(&self) -> bool {
        !self.is_per_maintainer()
            && (self.maintainers.has_patterns() || self.maintainers.names().len() > 1)
    }

    /// Returns whether the watch could ever tell this address of anything.
    pub fn notifies(&self, address: &Address) -> bool {
        match &self.notify {
            Notify::Addresses(addresses) => addresses.contains(address),
            Notify::Maintainer => {
                address.key() != NOBODY && self.maintainers.matches(address.key())
            }
        }
    }

    pub fn matches(&self, key: &WatchKey) -> bool {
        self.matches_port(key.port, key.maintainers) && self.covers_jail(key.farm, key.target)
    }

    /// Returns whether the watch is for this port, in whichever jails it covers.
    pub fn matches_port(&self, port: &str, maintainers: &[String]) -> bool {
        (self.ports.matches(port) || self.maintainers.matches_any(maintainers))
            && !self.exclude.matches(port)
    }

    pub fn names_ports(&self) -> bool {
        !self.ports.is_empty()
    }

    pub fn covers_farm(&self, farm: &str) -> bool {
        self.farms.as_ref().is_none_or(|farms| farms.matches(farm))
    }

    /// Returns whom the watch tells about a port, in whichever jails it covers.
    pub fn recipients_for_port(&self, port: &str, maintainers: &[String]) -> Vec<Address> {
        match &self.notify {
            _ if !self.matches_port(port, maintainers) => Vec::new(),
            Notify::Addresses(addresses) => addresses.clone(),
            Notify::Maintainer => maintainers
                .iter()
                .filter_map(|text| text.parse().ok())
                .filter(|address| self.notifies(address))
                .collect(),
        }
    }

    /// Returns whether the watch could match some port on this target of this farm.
    pub fn covers_jail(&self, farm: &str, target: &str) -> bool {
        self.targets
            .as_ref()
            .is_none_or(|targets| targets.matches(target))
            && self.covers_farm(farm)
    }

    /// Returns whether the watch tells this address of this report.
    pub fn tells(&self, address: &Address, key: &WatchKey) -> bool {
        let is_theirs = !self.is_per_maintainer()
            || key
                .maintainers
                .iter()
                .any(|maintainer| lower(maintainer) == address.key());
        is_theirs && self.notifies(address) && self.matches(key)
    }

    /// Who this watch tells about a report.
    pub fn recipients(&self, key: &WatchKey) -> Vec<Address> {
        if self.covers_jail(key.farm, key.target) {
            self.recipients_for_port(key.port, key.maintainers)
        } else {
            Vec::new()
        }
    }

    /// Watches with the same schedule fall due together.
    pub fn schedule_key(&self) -> String {
        format!(
            "{} {}",
            self.schedule.name(),
            self.zone.iana_name().unwrap_or("local")
        )
    }

    /// Differs between two watches if they could route a report differently.
    pub fn routing_key(&self) -> String {
        let globs = [
            Some(&self.ports),
            Some(&self.maintainers),
            Some(&self.exclude),
            self.targets.as_ref(),
            self.farms.as_ref(),
        ];
        let addresses: Vec<_> = self.addresses().iter().map(Address::key).collect();
        let globs = globs.map(|globs| globs.map(Globs::key).unwrap_or_default());
        format!("{}|{}", addresses.join(" "), globs.join("|"))
    }
}
