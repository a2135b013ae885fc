//! The options by which `list` chooses its problems.

use std::time::Duration;

use strum::VariantArray;

use crate::base::globs::Globs;
use crate::base::time::{Time, parse_duration};
use crate::diagnose::Category;
use crate::intake::Branch;
use crate::poudriere::quarter::Quarter;
use crate::present::overview::Overview;
use crate::track::problem::{Gap, PortState, Problem};
use crate::track::target_pattern::TargetPattern;
use crate::track::{Failure, Id, NextStep, State};

#[derive(clap::Args)]
pub struct Filter {
    /// Only these ports; a name or glob
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    port: Option<Globs>,
    /// Only ports of these maintainers
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    maintainer: Option<Globs>,
    /// Only failures on these targets. A name, a part of one such as quarterly, or a glob
    #[arg(long, value_name = "TARGET")]
    pub target: Option<TargetPattern>,
    /// Only failures on these farms
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    farm: Option<Globs>,
    /// Only this state: failing, not-seen, fixed, no-longer-built or replaced. With blocked, marked
    /// or expires, those ports
    #[arg(long, value_parser = state)]
    pub state: Option<StateFilter>,
    /// Only this category of error
    #[arg(long)]
    category: Option<Category>,
    /// Only failures that began at least this long ago, such as 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    older_than: Option<Duration>,
    /// Only failures that began at most this long ago
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    newer_than: Option<Duration>,
    /// Only failures that are on no other target. A name, a part of one such as i386, or a glob
    #[arg(long, value_name = "TARGET")]
    pub only_on: Option<TargetPattern>,
    /// Only failures of this cause
    #[arg(long, value_name = "ID", value_parser = id)]
    pub cause: Option<Id>,
    /// Only failures of this family; its id, or a part of its name
    #[arg(long, value_name = "ID|NAME", allow_hyphen_values = true)]
    family: Option<String>,
    /// Only failures whose first suspect is this package, or `jail` or `port`
    #[arg(long, value_name = "NAME")]
    suspect: Option<String>,
    /// Only failures that need this: fix, merge or wait
    #[arg(long, value_name = "STEP", value_parser = next_step)]
    next_step: Option<NextStep>,
    /// Only problems on this branch, such as quarterly or nixpkgs/unstable, with blocked and marked
    /// ports
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// The problems that began, changed or ended in this time, such as 2w, whatever their state
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub since: Option<Duration>,
}

fn next_step(text: &str) -> Result<NextStep, &'static str> {
    text.trim().parse().or(Err("write fix, merge or wait"))
}

fn id(text: &str) -> Result<Id, &'static str> {
    Id::parse(text).ok_or("write an id of six letters and digits, as `list` shows them")
}

/// Returns whether a text is the id of the failure's family, or a part of its name or title.
fn is_of_family(failure: &Failure, text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let has_id = failure.family_id.is_some_and(|id| id.to_string() == text);
    let names = failure
        .family
        .iter()
        .flat_map(|family| [family.to_string(), family.title()]);
    has_id
        || names
            .map(|name| name.to_lowercase())
            .any(|name| name.contains(&text))
}

pub fn glob(text: &str) -> Result<Globs, String> {
    Globs::new(&[text])
}

/// A filter that was not given allows everything.
pub fn allows(filter: &Option<Globs>, text: &str) -> bool {
    filter.as_ref().is_none_or(|globs| globs.matches(text))
}

/// What `--state` asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum StateFilter {
    Failures(State),
    Ports(PortState),
}

fn state(text: &str) -> Result<StateFilter, String> {
    if let Ok(state) = text.to_lowercase().parse() {
        return Ok(StateFilter::Ports(state));
    }
    let found = State::VARIANTS
        .iter()
        .find(|state| state.name().eq_ignore_ascii_case(text));
    found.copied().map(StateFilter::Failures).ok_or_else(|| {
        let names: Vec<_> = State::VARIANTS.iter().map(|state| state.name()).collect();
        format!(
            "write one of {}, blocked, marked, expires",
            names.join(", ")
        )
    })
}

impl Filter {
    /// Returns whether it asks for something that only a failure has.
    pub fn is_about_errors(&self) -> bool {
        self.category.is_some()
            || self.cause.is_some()
            || self.family.is_some()
            || self.suspect.is_some()
            || self.next_step.is_some()
    }

    /// A quarterly branch may be given by its own name, such as 2027Q1.
    pub fn admits_branch(&self, branch: &Branch) -> bool {
        self.branch.as_deref().map(str::trim).is_none_or(|name| {
            let mut names = [branch.name(), branch.spelling()].into_iter();
            names.any(|own| own.eq_ignore_ascii_case(name))
                || (*branch == Branch::Quarterly && Quarter::is_name(&name.to_uppercase()))
                || (*branch == Branch::Latest && name == "main")
        })
    }

    fn is_recent(&self, time: Time, now: Time) -> bool {
        self.since.is_none_or(|length| now.since(time) <= length)
    }

    /// Applies the filters that need a failure's suspects. `cause` is the present id of `--cause`.
    pub fn admits_overview(&self, overview: &Overview, cause: Option<Id>) -> bool {
        let first = overview
            .suspects
            .first()
            .map(|suspect| &suspect.change.name);
        cause.is_none_or(|id| overview.failure.answers_to(id))
            && self.suspect.as_ref().is_none_or(|name| {
                first.is_some_and(|first| first.eq_ignore_ascii_case(name.trim()))
            })
            && self
                .family
                .as_ref()
                .is_none_or(|text| is_of_family(&overview.failure, text))
    }

    fn admits_target(&self, target: &str) -> bool {
        self.target
            .as_ref()
            .is_none_or(|targets| targets.matches(target))
    }

    /// Keeps only the gaps of a blocked or marked port that the filters admit. Returns whether
    /// anything of the problem is left.
    pub fn narrow(&self, problem: &mut Problem, now: Time) -> bool {
        let is_admitted = allows(&self.port, problem.port())
            && self
                .only_on
                .as_ref()
                .is_none_or(|targets| targets.has_all_of(problem.view()))
            && self.maintainer.as_ref().is_none_or(|globs| {
                problem
                    .maintainers()
                    .iter()
                    .any(|address| globs.matches(address))
            });
        let absence = match problem {
            Problem::Blocked(absence) | Problem::Marked(absence) => absence,
            Problem::Expires(expiring) => {
                let set = expiring
                    .set_by
                    .as_ref()
                    .map_or(expiring.noticed, |commit| commit.time);
                return is_admitted && self.branch.is_none() && self.is_recent(set, now);
            }
            Problem::Failure(failure) => return self.admits(failure, now),
        };
        let is_there = |gap: &Gap| {
            self.admits_target(&gap.target)
                && self.admits_branch(&gap.branch)
                && self.admits_age(now.since(gap.since))
        };
        absence.gaps.retain(is_there);
        absence
            .filled
            .retain(|gap| self.since.is_some() && is_there(gap));
        let mut events = absence.gaps.iter().map(|gap| gap.since).chain(
            absence
                .filled
                .iter()
                .map(|gap| gap.ended.unwrap_or(gap.seen)),
        );
        is_admitted
            && allows(&self.farm, &absence.farm)
            && events.any(|time| self.is_recent(time, now))
    }

    /// The failure as it stands on the branch that is asked about. Each has its own next step.
    pub fn on_branch(&self, failure: &Failure) -> Failure {
        let mut part = failure.clone();
        part.by_target
            .retain(|there| self.admits_branch(&there.branch));
        part
    }

    pub fn admits_age(&self, age: Duration) -> bool {
        self.older_than.is_none_or(|least| age >= least)
            && self.newer_than.is_none_or(|most| age <= most)
    }

    pub fn admits(&self, failure: &Failure, now: Time) -> bool {
        let state = failure.state(now);
        let age = now.since(failure.first_bad());
        // An open failure counts only on the targets where it still fails.

        let mut by_target = failure
            .by_target
            .iter()
            .filter(|on_target| on_target.end.is_none() || !state.is_open());
        self.is_recent(failure.last_event(), now)
            && self
                .next_step
                .is_none_or(|step| self.on_branch(failure).next_step() == Some(step))
            && self
                .state
                .map_or(state.is_open() || self.since.is_some(), |wanted| {
                    wanted == StateFilter::Failures(state)
                })
            && allows(&self.port, &failure.port)
            && allows(&self.farm, &failure.farm)
            && by_target.any(|on_target| {
                self.admits_target(&on_target.target)
                    && self.admits_branch(&on_target.branch)
                    && self
                        .maintainer
                        .as_ref()
                        .is_none_or(|globs| globs.matches_any(&on_target.maintainers))
            })
            && self
                .only_on
                .as_ref()
                .is_none_or(|targets| targets.has_all_of(failure.into()))
            && self
                .category
                .is_none_or(|category| failure.category == Some(category))
            && self.admits_age(age)
    }
}
