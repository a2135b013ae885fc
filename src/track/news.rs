//! What a failure means to one recipient: the difference between how it stands and what they
//! were last told.

use std::collections::HashSet;

use super::target::Target;
use super::{Before, Ending, Failure, State};
use crate::report::ReportId;
use crate::time::Time;

/// What a recipient has been told about a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// It is for them, and no digest has covered it yet.
    Waiting,
    /// A digest counted it without telling of its failure.
    Counted,
    Failing,
    NotSeen,
    /// They were told that its failure is fixed or no longer built.
    Closed,
}

/// The newest of a failure's reports that a recipient was told about.
#[derive(Clone, Copy, Debug)]
pub struct Heard {
    pub report: ReportId,
    pub mark: Mark,
    pub time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    New,
    Back,
    Changed,
    Fixed,
    /// A flaky failure came or went.
    Flip,
    StillFailing,
    NoLongerBuilt,
    NotSeen,
    Muted,
    /// Shown only as what its successor was.
    GaveWay,
    Nothing,
}

impl News {
    pub fn sends_digest(self) -> bool {
        self.gets_excerpt() || self == News::Fixed
    }

    pub fn gets_excerpt(self) -> bool {
        matches!(self, News::New | News::Back | News::Changed)
    }

    pub fn label(self) -> &'static str {
        match self {
            News::New => "NEW",
            News::Back => "BACK",
            News::Changed => "CHANGED",
            News::Fixed => "FIXED",
            News::Flip => "FLAKY",
            News::StillFailing => "STILL FAILING",
            News::NoLongerBuilt => "NO LONGER BUILT",
            News::NotSeen => "NOT SEEN",
            News::Muted => "MUTED",
            News::GaveWay | News::Nothing => "NO NEWS",
        }
    }

    /// What the recipient knows once a digest with this news is sent.
    pub fn mark(self, state: State) -> Mark {
        match self {
            News::Muted | News::Nothing => Mark::Counted,
            News::NotSeen => Mark::NotSeen,
            _ if state.is_open() => Mark::Failing,
            _ => Mark::Closed,
        }
    }
}

pub struct Situation<'a> {
    /// Its `replaced` has only the failures that the recipient thinks open.
    pub failure: &'a Failure,
    pub state: State,
    pub heard: Option<Heard>,
    pub muted: bool,
}

/// The news, and the reason for it.
pub fn news(situation: &Situation) -> (News, &'static str) {
    let Situation {
        failure,
        state,
        heard,
        muted,
    } = *situation;
    let Some(heard) = heard else {
        return match state.is_open() {
            false => (News::Nothing, "it was over before they heard of it"),
            true if muted => (News::Muted, "it is muted"),
            true if !failure.replaced.is_empty() => (
                News::Changed,
                "an error that they know of gave way to this one",
            ),
            true => (News::New, "they have not been told of this error"),
        };
    };
    let thinks_open = heard.mark != Mark::Closed;
    let knows_this_stretch = thinks_open && heard.time >= failure.since;
    match state {
        State::Replaced if thinks_open => (
            News::GaveWay,
            "it gave way to another error, which is the news",
        ),
        State::Replaced => (
            News::Nothing,
            "it gave way to another error, which is the news",
        ),
        State::Fixed | State::NoLongerBuilt if !thinks_open => {
            (News::Nothing, "they were told that it is over")
        }
        State::NoLongerBuilt => (News::NoLongerBuilt, "the port is now ignored"),
        State::Fixed if failure.is_flaky() => (News::Flip, "it builds again, but it is flaky"),
        State::Fixed => (News::Fixed, "it builds again on every target"),
        _ if muted => (News::Muted, "it is muted"),
        State::NotSeen if knows_this_stretch && heard.mark == Mark::NotSeen => {
            (News::Nothing, "they were told that it is not seen")
        }
        State::NotSeen if knows_this_stretch => {
            (News::NotSeen, "no report is dated in the last 21 days")
        }
        _ if knows_this_stretch => (News::StillFailing, "they have been told of this error"),
        _ if thinks_open && failure.before == Before::OtherError => (
            News::StillFailing,
            "another error came and went before they heard of it",
        ),
        _ if failure.before == Before::OtherError => {
            (News::Changed, "another error gave way to this earlier one")
        }
        _ if failure.returns > 2 => (News::Flip, "it is back, but it is flaky"),
        _ => (
            News::Back,
            "it was fixed or long unseen, and is reported again",
        ),
    }
}

/// What the `waiting` reports add to a failure that the recipient knows of.
pub fn notes(failure: &Failure, waiting: &HashSet<ReportId>) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(spot) = failure.failing().find(|spot| {
        spot.port_change
            .is_some_and(|report| waiting.contains(&report))
    }) {
        let version = spot
            .version
            .as_ref()
            .map(|version| format!(" (now {version})"))
            .unwrap_or_default();
        notes.push(format!("still fails after the port changed{version}"));
    }
    let (fresh, known): (Vec<_>, Vec<_>) = failure
        .spots
        .iter()
        .partition(|spot| waiting.contains(&spot.first));
    let reached = |test: fn(&Target) -> bool| {
        let was = known.iter().any(|spot| test(&Target::parse(&spot.target)));
        fresh
            .iter()
            .find(|spot| !was && test(&Target::parse(&spot.target)))
            .map(|spot| &spot.target)
    };
    if let Some(target) = reached(|target| target.quarterly) {
        notes.push(format!("has spread to quarterly ({target})"));
    } else if let Some(target) = reached(|target| !target.main) {
        notes.push(format!("has spread from main to a release ({target})"));
    }
    let built = failure.spots.iter().filter(|spot| {
        spot.end
            .is_some_and(|end| end.how == Ending::Built && waiting.contains(&end.report))
    });
    let built: Vec<_> = built.map(|spot| spot.target.as_str()).collect();
    if !built.is_empty() {
        notes.push(format!(
            "builds again on {}, but not yet on {}",
            built.join(", "),
            failure.targets().join(", ")
        ));
    }
    notes
}
