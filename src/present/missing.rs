//! Packages that are missing without a failure of their own, as people see them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::progress;
use super::story::Calendar;
use super::wording::{all_of, brief, some_of};
use crate::base::counts::number;
use crate::base::time::{DAY, Time};
use crate::intake::Branch;
use crate::intake::habits::Framework;
use crate::poudriere::target::Target;
use crate::track::Basis;
use crate::track::problem::{Blocker, Expiring, Gap, Obstacle, Problem};

/// One port that others are skipped for, on whichever targets.
pub struct BlockerGroup<'a> {
    /// As the newest build has it that shows its error, or else the newest.
    pub blocker: &'a Blocker,
    pub blocked: Vec<&'a Problem>,
    /// Where these ports are behind this blocker.
    pub gaps: Vec<&'a Gap>,
}

/// Returns a group for each blocker of these problems, the one with the most ports first.
pub fn blocker_groups<'a>(
    problems: impl IntoIterator<Item = &'a Problem>,
) -> Vec<BlockerGroup<'a>> {
    let mut groups: BTreeMap<_, BlockerGroup> = BTreeMap::new();
    for problem in problems {
        let Problem::Blocked(absence) = problem else {
            continue;
        };
        for (gap, blocker) in absence
            .gaps
            .iter()
            .filter_map(|gap| Some((gap, gap.blocker()?)))
        {
            let empty = BlockerGroup {
                blocker,
                blocked: Vec::new(),
                gaps: Vec::new(),
            };
            let group = groups
                .entry((&absence.farm, &blocker.port))
                .or_insert(empty);
            if group
                .blocked
                .last()
                .is_none_or(|last| last.port() != absence.port)
            {
                group.blocked.push(problem);
            }
            group.gaps.push(gap);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        let shows_error = |blocker: &Blocker| {
            blocker.ignored_for.is_some()
                || blocker
                    .report
                    .iter()
                    .any(|report| report.diagnosis.evidence.is_known())
        };
        let best = group
            .gaps
            .iter()
            .max_by_key(|gap| (gap.blocker().is_some_and(shows_error), gap.seen));
        group.blocker = best.and_then(|gap| gap.blocker()).unwrap_or(group.blocker);
    }
    groups.sort_by_key(|group| Reverse(group.blocked.len()));
    groups
}

impl<'a> BlockerGroup<'a> {
    pub fn ports(&self) -> Vec<&'a str> {
        self.blocked.iter().map(|problem| problem.port()).collect()
    }

    /// What its farm calls a port.
    pub fn noun(&self) -> &'static str {
        self.blocker.framework.port()
    }

    pub fn targets(&self) -> Vec<&'a str> {
        Vec::from_iter(BTreeSet::from_iter(
            self.gaps.iter().map(|gap| &*gap.target),
        ))
    }

    pub fn branches(&self) -> String {
        branches(self.gaps.iter().copied())
    }

    pub fn log_url(&self) -> Option<&String> {
        self.blocker.report.as_ref()?.report.log_url.as_ref()
    }

    /// The blocker's error or the builder's reason, in one line.
    pub fn error(&self) -> Option<String> {
        let headline = || {
            Some(
                self.blocker
                    .report
                    .as_ref()?
                    .diagnosis
                    .headline
                    .as_ref()?
                    .text
                    .clone(),
            )
        };
        self.blocker
            .ignored_for
            .as_ref()
            .map(|reason| format!("{} {reason}", self.blocker.port))
            .or_else(headline)
    }

    /// Sentences on where and since when the ports are skipped, and whom to ask.
    pub fn facts(&self, calendar: Calendar) -> Vec<String> {
        let targets = some_of(&self.targets(), 16);
        let since = self
            .gaps
            .iter()
            .map(|gap| gap.since)
            .min()
            .unwrap_or_default();
        let mut facts = vec![format!(
            "Skipped since {} on {targets}.",
            calendar.day(since)
        )];
        facts.push(match &self.blocker.ignored_for {
            Some(reason) => format!(
                "{} is not built: it {}.",
                self.blocker.port,
                reason.trim_end_matches('.')
            ),
            None => format!("{} fails to build.", self.blocker.package),
        });
        facts.extend(
            self.blocker
                .maintainers
                .first()
                .filter(|_| self.blocker.framework == Framework::Ports)
                .map(|maintainer| format!("Its maintainer is {maintainer}.")),
        );
        if let Some(Basis::NoLog(why)) = self.blocker.report.as_ref().map(|report| &report.basis) {
            facts.push(format!("Its log {why}."));
        }
        facts
    }
}

/// Says where packages are missing, as in `CURRENT`, `latest` or `latest and quarterly`.
pub fn branches<'a>(gaps: impl IntoIterator<Item = &'a Gap>) -> String {
    let name = |gap: &Gap| match gap.branch {
        Branch::Latest if Target::parse(&gap.target).main => "CURRENT".to_owned(),
        _ => gap.branch.name(),
    };
    let mut names: BTreeSet<_> = gaps.into_iter().map(name).collect();
    // CURRENT builds the latest branch too.
    if names.contains("latest") {
        names.remove("CURRENT");
    }
    all_of(names)
}

/// Says in one sentence what is wrong with a port.
pub fn sentence(problem: &Problem, calendar: Calendar) -> String {
    let set_by = match problem {
        Problem::Expires(expiring) => expiring.set_by.as_ref(),
        _ => problem
            .gaps()
            .iter()
            .max_by_key(|gap| gap.seen)
            .and_then(|gap| gap.set_by.as_ref()),
    };
    let set_by = set_by.map(|commit| format!(", since {}", progress::commit(commit, calendar)));
    words(problem, calendar.now) + &set_by.unwrap_or_default()
}

fn words(problem: &Problem, now: Time) -> String {
    let (port, gaps) = (problem.port(), problem.gaps());
    let targets = some_of(&Vec::from_iter(gaps.iter().map(|gap| &gap.target)), 3);
    match (problem, newest_mark(gaps)) {
        (Problem::Failure(failure), _) => format!("{port} fails: {}", brief(failure)),
        (Problem::Expires(expiring), _) => expiry(expiring, now),
        _ if gaps.is_empty() => format!("{port} builds again"),
        (_, Some((reason, 0))) => format!("{port} {reason} (on {targets})"),
        (_, Some((reason, blocks))) => format!(
            "{port} {reason} (on {targets}; it blocks {})",
            number(blocks as usize)
        ),
        (_, None) => {
            let mut by_blocker: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for gap in gaps {
                let blocker = gap.blocker().map_or("", |blocker| &blocker.port);
                by_blocker.entry(blocker).or_default().push(&gap.target);
            }
            let places = by_blocker
                .iter()
                .map(|(blocker, targets)| format!("on {}, behind {blocker}", some_of(targets, 3)));
            format!("{port} is skipped {}", Vec::from_iter(places).join("; "))
        }
    }
}

/// The builder's latest reason for ignoring a port, and how many ports were skipped for it.
fn newest_mark(gaps: &[Gap]) -> Option<(&str, u32)> {
    match &gaps.iter().max_by_key(|gap| gap.seen)?.obstacle {
        Obstacle::Mark { reason, blocks } => Some((reason, *blocks)),
        Obstacle::Blocker(_) => None,
    }
}

fn expiry(expiring: &Expiring, now: Time) -> String {
    let verb = if expiring.date + DAY < now {
        "was due to be"
    } else {
        "will be"
    };
    let reason = expiring
        .reason
        .as_ref()
        .map(|reason| format!(": \"{reason}\""))
        .unwrap_or_default();
    format!(
        "{} {verb} removed on {}{reason}",
        expiring.port,
        expiring.date.date()
    )
}

/// A watched port that is skipped, marked or expiring. The fields that a failure has too mean the
/// same.
#[derive(Default, Serialize)]
pub struct MissingJson<'a> {
    pub port: &'a str,
    pub farm: Option<&'a str>,
    /// `blocked`, `marked` or `expires`; `fixed` once that is over, and `healthy` with no problem
    /// at all.
    pub state: &'static str,
    pub targets: BTreeSet<&'a str>,
    pub branches: BTreeSet<String>,
    pub maintainer: Option<&'a String>,
    pub since: Option<String>,
    /// The packages behind which builds skip it, and their ports.
    pub blocked_by: BTreeSet<&'a str>,
    pub blockers: BTreeSet<&'a str>,
    /// Why it is marked, or why it expires.
    pub reason: Option<&'a str>,
    pub expires: Option<String>,
}

impl<'a> MissingJson<'a> {
    pub fn new(problem: &'a Problem) -> MissingJson<'a> {
        let gaps = problem.gaps();
        let blockers = || gaps.iter().filter_map(Gap::blocker);
        let mut row = MissingJson {
            port: problem.port(),
            farm: problem.absence().map(|absence| &*absence.farm),
            state: problem.port_state().map_or("failing", Into::into),
            targets: gaps.iter().map(|gap| &*gap.target).collect(),
            branches: gaps.iter().map(|gap| gap.branch.name()).collect(),
            maintainer: problem.maintainers().first().copied(),
            since: gaps.iter().map(|gap| gap.since).min().map(Time::iso),
            blocked_by: blockers().map(|blocker| &*blocker.package).collect(),
            blockers: blockers().map(|blocker| &*blocker.port).collect(),
            reason: newest_mark(gaps).map(|(reason, _)| reason),
            expires: None,
        };
        if let Problem::Expires(expiring) = problem {
            (row.reason, row.expires) = (expiring.reason.as_deref(), Some(expiring.date.date()));
        } else if gaps.is_empty() {
            row.state = "fixed";
        }
        row
    }
}
