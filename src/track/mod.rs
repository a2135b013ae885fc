//! Reports in, failures out; and what of a failure is news to a recipient. Pure.
//!
//! A port's failures are always worked out from all of its reports in the order of their
//! builds, so the order in which mail arrives cannot matter.

pub mod builds;
mod course;
mod group;
mod id;
pub mod mute;
pub mod news;
mod stored;
pub mod target;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use course::{Followed, follow, follow_part};
pub use id::{CauseId, DigestId, FailureId, Id, RecipientId};
pub use stored::{Basis, DiagnosedReport, StoredReport, Via};

use crate::diagnose::{Category, Fingerprint};
use crate::report::{ReportId, WatchKey};
use crate::time::{Time, days};

/// The cluster's slowest builds take about 11 days, so this is two missed rounds.
pub const UNSEEN_AFTER: Duration = days(21);
/// A target with no build for this long has probably been retired.
const RETIRED_AFTER: Duration = days(60);

/// One port failing with one error. It is stored as JSON only as a cache: it can always be
/// worked out again from the reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub id: FailureId,
    pub farm: String,
    pub port: String,
    pub poudriere: bool,
    pub repeats: bool,
    /// The report whose excerpt and log are shown.
    pub lead: ReportId,
    pub phase: Option<String>,
    pub category: Option<Category>,
    pub headline: Option<String>,
    /// Its fingerprint, if that is distinctive enough to join other ports.
    pub shared: Option<Fingerprint>,
    pub cause: Option<CauseId>,
    /// The rest is about the latest stretch of failing.
    pub since: Time,
    pub first_version: Option<String>,
    pub before: Before,
    /// Whether the port's folder changed between its previous report and this stretch.
    pub port_changed: Option<bool>,
    /// How often it came back after a build or a long silence.
    pub returns: u32,
    /// When each earlier stretch began and ended.
    pub earlier: Vec<(Time, Time)>,
    /// The failures that gave way to this one, with their headlines.
    pub replaced: Vec<(FailureId, Option<String>)>,
    pub spots: Vec<Spot>,
}

/// What came before a stretch of failing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Before {
    #[default]
    Unknown,
    Built(Time),
    /// Silence since this time.
    Unseen(Time),
    OtherError,
}

/// A failure on one target and flavor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub target: String,
    pub flavor: String,
    pub first: ReportId,
    pub last: ReportId,
    /// The latest report in which the port's folder or version differed from the one before.
    pub port_change: Option<ReportId>,
    /// `None` while it fails.
    pub end: Option<End>,
    /// The rest is from the last report.
    pub time: Time,
    pub seen: Time,
    pub package: String,
    pub version: Option<String>,
    pub maintainers: Vec<String>,
    pub build: Option<String>,
    pub os_major: Option<u32>,
    pub skipped: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub how: Ending,
    pub report: ReportId,
    pub time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Built,
    Ignored,
    OtherError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Failing,
    NotSeen,
    Fixed,
    NoLongerBuilt,
    /// It gave way to another error.
    Replaced,
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, State::Failing | State::NotSeen)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Failure {
    pub fn failing(&self) -> impl Iterator<Item = &Spot> {
        self.spots.iter().filter(|spot| spot.end.is_none())
    }

    pub fn state(&self, now: Time) -> State {
        let ended = |how| {
            self.spots
                .iter()
                .any(|spot| spot.end.is_some_and(|end| end.how == how))
        };
        let quiet = self.failing().map(|spot| now.since(spot.seen)).min();
        // Silence retires a target only when the port is known to build on another, and only
        // where the sender would have spoken.
        let retired = self.repeats
            && ended(Ending::Built)
            && quiet.is_some_and(|quiet| quiet > RETIRED_AFTER);
        match quiet.filter(|_| !retired) {
            Some(quiet) if self.repeats && quiet > UNSEEN_AFTER => State::NotSeen,
            Some(_) => State::Failing,
            None if ended(Ending::OtherError) => State::Replaced,
            None if ended(Ending::Ignored) => State::NoLongerBuilt,
            None => State::Fixed,
        }
    }

    /// The names of the targets where it still fails, sorted.
    pub fn targets(&self) -> Vec<&str> {
        let names: std::collections::BTreeSet<_> =
            self.failing().map(|spot| spot.target.as_str()).collect();
        names.into_iter().collect()
    }

    /// Where it was reported last, preferring a target where it still fails.
    pub fn newest(&self) -> Option<&Spot> {
        self.spots
            .iter()
            .max_by_key(|spot| (spot.end.is_none(), spot.time, spot.last))
    }

    pub fn last_seen(&self) -> Time {
        self.spots
            .iter()
            .map(|spot| spot.seen)
            .max()
            .unwrap_or(self.since)
    }

    /// When the latest stretch ended, if it has.
    pub fn ended(&self) -> Time {
        self.spots
            .iter()
            .map(|spot| spot.end.map_or(spot.time, |end| end.time))
            .max()
            .unwrap_or(self.since)
    }

    /// A lower bound: poudriere credits each skipped port to one failure only.
    pub fn skipped(&self) -> u32 {
        self.failing().map(|spot| spot.skipped).max().unwrap_or(0)
    }

    pub fn is_flaky(&self) -> bool {
        self.returns >= 2
    }

    pub fn blames_builder(&self) -> bool {
        self.category.is_some_and(Category::blames_builder)
    }

    pub fn watch_key<'a>(&'a self, spot: &'a Spot) -> WatchKey<'a> {
        WatchKey {
            farm: &self.farm,
            port: &self.port,
            target: &spot.target,
            maintainers: &spot.maintainers,
        }
    }
}
