//! Watches: which ports, who is told, and when.

use std::borrow::Cow;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet};
use jiff::tz::TimeZone;
use toml::Spanned;

use super::mistake::{self, At, Mistake};
use super::{Address, Schedule, file};

/// The ports tree's word for "unmaintained", and a public list.
const NOBODY: &str = "ports@freebsd.org";
const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// Lets an hourly schedule through.
const DEFAULT_DAILY_CAP: u32 = 24;

/// Names and glob patterns, matched without regard to case.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    /// Sorted. Looking a name up is much cheaper than matching it.
    names: Vec<String>,
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(items: &[impl AsRef<str>]) -> Result<Globs, String> {
        // An address may be pasted as `Name <address>`.
        let bare =
            |item: &str| item.rsplit('<').next().unwrap_or(item).trim().trim_end_matches('>').to_lowercase();
        let items = items.iter().map(|item| bare(item.as_ref()));
        let (patterns, mut names): (Vec<_>, Vec<_>) =
            items.partition(|item| item.contains(['*', '?', '[', '{']));
        names.sort();
        let globs: Result<Vec<_>, _> =
            patterns.iter().map(|pattern| GlobBuilder::new(pattern).build()).collect();
        let set = globs
            .and_then(GlobSet::new)
            .map_err(|error| format!("{error}; write a name or a pattern like \"misc/py-*\""))?;
        Ok(Globs { names, patterns, set })
    }

    pub(super) fn check(list: &Option<file::List>) -> Result<Option<Globs>, Mistake> {
        let check =
            |list: &file::List| match list.get_ref().items().iter().find(|item| is_list(item)) {
                Some(item) => Err(list
                    .mistake(format!("{item:?} would match nothing; quote each name, like [\"a\", \"b\"]"))),
                None => Globs::new(list.get_ref().items()).map_err(|error| list.mistake(error)),
            };
        list.as_ref().map(check).transpose()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.matches_lower(&lower(text))
    }

    pub fn matches_any(&self, texts: &[String]) -> bool {
        texts.iter().any(|text| self.matches(text))
    }

    fn matches_lower(&self, text: &str) -> bool {
        self.names.binary_search_by(|name| name.as_str().cmp(text)).is_ok()
            || (!self.set.is_empty() && self.set.is_match(text))
    }

    pub(super) fn key(&self) -> String {
        [self.names.join(" "), self.patterns.join(" ")].join(" ")
    }

    fn is_empty(&self) -> bool {
        self.names.is_empty() && self.patterns.is_empty()
    }
}

/// Several names in one text. The name before a single `<address>` may hold a comma.
fn is_list(item: &str) -> bool {
    item.contains(", ") && !(item.trim_end().ends_with('>') && item.matches('@').count() == 1)
}

fn lower(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|b| b.is_ascii_uppercase() || !b.is_ascii()) {
        text.to_lowercase().into()
    } else {
        text.into()
    }
}

/// What a watch looks at in a report.
pub struct Subject<'a> {
    farm: &'a str,
    port: Cow<'a, str>,
    target: Cow<'a, str>,
    maintainers: &'a [String],
}

impl<'a> Subject<'a> {
    pub fn new(farm: &'a str, port: &'a str, target: &'a str, maintainers: &'a [String]) -> Self {
        Subject { farm, port: lower(port), target: lower(target), maintainers }
    }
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
    pub heartbeat: bool,
    pub daily_cap: u32,
}

impl Watch {
    pub(super) fn check(table: &Spanned<file::Watch>) -> Result<Watch, Mistake> {
        let keys = table.get_ref();
        let ports = Globs::check(&keys.ports)?.unwrap_or_default();
        let maintainers = Globs::check(&keys.maintainers)?.unwrap_or_default();
        let notify = match keys.notify.get_ref().items() {
            [] => return Err(keys.notify.mistake("write at least one address under `notify`")),
            [word] if word.trim().eq_ignore_ascii_case("maintainer") => Notify::Maintainer,
            addresses => {
                let parsed: Result<_, String> = addresses.iter().map(|address| address.parse()).collect();
                Notify::Addresses(parsed.map_err(|error| keys.notify.mistake(error))?)
            }
        };
        if matches!(notify, Notify::Maintainer) && maintainers.is_empty() {
            return Err(keys
                .notify
                .mistake("say which maintainers may be mailed; add `maintainers = [\"*@example.org\"]`"));
        }
        if ports.is_empty() && maintainers.is_empty() {
            return Err(table.mistake(
                "this watch matches nothing; add `ports` or `maintainers` (`ports = [\"*\"]` for all)",
            ));
        }
        let zone = match &keys.timezone {
            Some(name) => TimeZone::get(name.get_ref().trim()).map_err(|_| {
                name.mistake(format!(
                    "{:?} is not a known time zone; write one like \"Europe/Berlin\"",
                    name.get_ref()
                ))
            })?,
            None => TimeZone::try_system().unwrap_or(TimeZone::UTC),
        };
        Ok(Watch {
            notify,
            ports,
            maintainers,
            exclude: Globs::check(&keys.exclude)?.unwrap_or_default(),
            targets: Globs::check(&keys.targets)?.filter(|targets| !targets.is_empty()),
            farms: Globs::check(&keys.farms)?.filter(|farms| !farms.is_empty()),
            schedule: mistake::parsed(&keys.schedule)?
                .map_or_else(|| "daily".parse().map_err(|error: String| table.mistake(error)), Ok)?,
            zone,
            wait: mistake::duration(&keys.wait)?.unwrap_or(DEFAULT_WAIT),
            remind: mistake::interval(&keys.remind)?,
            heartbeat: keys.heartbeat.unwrap_or(true),
            daily_cap: keys.daily_cap.map_or(DEFAULT_DAILY_CAP, u32::from),
        })
    }

    /// The addresses that the watch names.
    pub fn addresses(&self) -> &[Address] {
        match &self.notify {
            Notify::Addresses(addresses) => addresses,
            Notify::Maintainer => &[],
        }
    }

    /// It tells each maintainer of their own ports only.
    pub fn is_per_maintainer(&self) -> bool {
        matches!(self.notify, Notify::Maintainer)
    }

    pub fn notifies(&self, address: &Address) -> bool {
        match &self.notify {
            Notify::Addresses(addresses) => addresses.contains(address),
            Notify::Maintainer => address.key() != NOBODY && self.maintainers.matches_lower(address.key()),
        }
    }

    pub fn matches(&self, subject: &Subject) -> bool {
        (self.ports.matches_lower(&subject.port) || self.maintainers.matches_any(subject.maintainers))
            && !self.exclude.matches_lower(&subject.port)
            && self.targets.as_ref().is_none_or(|targets| targets.matches_lower(&subject.target))
            && self.farms.as_ref().is_none_or(|farms| farms.matches(subject.farm))
    }

    pub fn tells(&self, address: &Address, subject: &Subject) -> bool {
        let is_theirs = !self.is_per_maintainer()
            || subject.maintainers.iter().any(|maintainer| lower(maintainer) == address.key());
        is_theirs && self.notifies(address) && self.matches(subject)
    }

    /// Who this watch tells about a report.
    pub fn recipients(&self, subject: &Subject) -> Vec<Address> {
        match &self.notify {
            _ if !self.matches(subject) => Vec::new(),
            Notify::Addresses(addresses) => addresses.clone(),
            Notify::Maintainer => (subject.maintainers.iter())
                .filter_map(|text| text.parse().ok())
                .filter(|address| self.tells(address, subject))
                .collect(),
        }
    }

    /// Watches with the same schedule fall due together.
    pub fn schedule_key(&self) -> String {
        format!("{} {}", self.schedule.name(), self.zone.iana_name().unwrap_or("local"))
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
        format!("{addresses:?} {:?}", globs.map(|globs| globs.map(Globs::key)))
    }
}
