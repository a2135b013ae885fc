//! `list`: the open failures.

mod terminal;

use std::cmp::Reverse;
use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, ensure};
use strum::VariantArray;

use super::context::{Context, NOTHING_READ, note};
use super::missing::print_table;
use super::output::Output;
use crate::base::globs::Globs;
use crate::base::table;
use crate::base::time::{Time, parse_duration};
use crate::diagnose::Category;
use crate::present::json::FailureJson;
use crate::present::missing::MissingJson;
use crate::present::overview::Overview;
use crate::present::shorten::shortened;
use crate::present::wording;
use crate::query::View;
use crate::track::problem::{PortState, Problem};
use crate::track::target_pattern::TargetPattern;
use crate::track::{Failure, Id, State};

#[derive(clap::Args)]
pub struct Args {
    /// Only these ports; a name or glob
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    port: Option<Globs>,
    /// Only ports of these maintainers
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    maintainer: Option<Globs>,
    /// Only failures on these targets. A name, a part of one such as quarterly, or a glob
    #[arg(long, value_name = "TARGET")]
    target: Option<TargetPattern>,
    /// Only failures on these farms
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    farm: Option<Globs>,
    /// Only this state: failing, not-seen, fixed, no-longer-built or replaced. With blocked, marked
    /// or expires, those ports
    #[arg(long, value_parser = state)]
    state: Option<StateFilter>,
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
    only_on: Option<TargetPattern>,
    /// Only failures of this cause
    #[arg(long, value_name = "ID", value_parser = id)]
    cause: Option<Id>,
    /// Only failures of this family; its id, or a part of its name
    #[arg(long, value_name = "ID|NAME", allow_hyphen_values = true)]
    family: Option<String>,
    /// Only failures whose first suspect is this package, or `jail` or `port`
    #[arg(long, value_name = "NAME")]
    suspect: Option<String>,
    /// The order [default: damage on a terminal, else port]
    #[arg(long, value_enum)]
    sort: Option<ListOrder>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ListOrder {
    /// The most ports blocked first, then the most targets
    Damage,
    Port,
    /// The oldest first
    #[value(alias = "since", alias = "oldest")]
    Age,
    /// The latest to begin first
    Newest,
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
enum StateFilter {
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

impl Args {
    fn admits_target(&self, target: &str) -> bool {
        self.target
            .as_ref()
            .is_none_or(|targets| targets.matches(target))
    }

    /// Keeps only the gaps of a blocked or marked port that the filters admit. Returns whether
    /// anything of the problem is left.
    fn narrow(&self, problem: &mut Problem, now: Time) -> bool {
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
        let Some(absence) = problem.absence_mut() else {
            return is_admitted;
        };
        absence
            .gaps
            .retain(|gap| self.admits_target(&gap.target) && self.admits_age(now.since(gap.since)));
        is_admitted && allows(&self.farm, &absence.farm) && !absence.gaps.is_empty()
    }

    fn admits_age(&self, age: Duration) -> bool {
        self.older_than.is_none_or(|least| age >= least)
            && self.newer_than.is_none_or(|most| age <= most)
    }

    fn admits(&self, failure: &Failure, now: Time) -> bool {
        let state = failure.state(now);
        let age = now.since(failure.first_bad());
        // An open failure counts only on the targets where it still fails.

        let mut by_target = failure
            .by_target
            .iter()
            .filter(|on_target| on_target.end.is_none() || !state.is_open());
        self.state.map_or(state.is_open(), |wanted| {
            wanted == StateFilter::Failures(state)
        }) && allows(&self.port, &failure.port)
            && allows(&self.farm, &failure.farm)
            && by_target.any(|on_target| {
                self.admits_target(&on_target.target)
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

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let is_read_by_person = std::io::stdout().is_terminal() && !context.out.json;
    let order = args.sort.unwrap_or(if is_read_by_person {
        ListOrder::Damage
    } else {
        ListOrder::Port
    });
    context.visit()?.view(|view| {
        let crate::query::View { store, now, .. } = view;
        if !store.has_run()? {
            note(NOTHING_READ);
            return if context.out.json {
                context.out.value(&[(); 0])
            } else {
                Ok(())
            };
        }
        for source in &view.config.sources {
            if let Some(error) = store.source(&source.name)?.and_then(|row| row.error) {
                note(&format!(
                    "This may be incomplete, since {} could not be read: {error}",
                    source.name
                ));
            }
        }
        let known = store.target_names()?;
        for pattern in args.target.iter().chain(&args.only_on) {
            ensure!(
                known.iter().any(|target| pattern.matches(target)),
                "no known target matches {:?}; the known ones are: {}",
                pattern.text,
                wording::some_of(&known, 30)
            );
        }
        if let Some(StateFilter::Ports(state)) = args.state {
            return list_ports(args, state, view, &mut context.out);
        }
        let cause = args.cause.map(|id| store.current_id(id)).transpose()?;
        let mut failures = match cause {
            Some(cause) => store.failures_by_id(cause)?,
            None if args.state.is_none() => store.unsettled_failures()?,
            None => store.all_failures()?,
        };
        let is_filtered =
            args.state.is_some() || failures.iter().any(|failure| failure.state(now).is_open());
        failures.retain(|failure| args.admits(failure, now));
        failures.sort_by(|a, b| (&a.port, &a.farm, a.since).cmp(&(&b.port, &b.farm, b.since)));
        match order {
            ListOrder::Damage => failures.sort_by_cached_key(|failure| Reverse(failure.damage())),
            ListOrder::Age => failures.sort_by_key(|failure| failure.first_bad()),
            ListOrder::Newest => failures.sort_by_key(|failure| Reverse(failure.first_bad())),
            ListOrder::Port => {}
        }
        let mut overviews = view.detail_loader()?.overviews(&failures)?;
        // A suspect can take a failure out of its family.
        overviews.retain(|overview| {
            let first = overview
                .suspects
                .first()
                .map(|suspect| &suspect.change.name);
            cause.is_none_or(|id| overview.failure.answers_to(id))
                && args.suspect.as_ref().is_none_or(|name| {
                    first.is_some_and(|first| first.eq_ignore_ascii_case(name.trim()))
                })
                && args
                    .family
                    .as_ref()
                    .is_none_or(|text| is_of_family(&overview.failure, text))
        });
        if context.out.json {
            context
                .out
                .value(&Vec::from_iter(overviews.iter().map(FailureJson::new)))
        } else if overviews.is_empty() {
            let has_blocked = view
                .open_port_problems()?
                .iter()
                .any(|problem| matches!(problem, Problem::Blocked(_)));
            note(match (is_filtered, has_blocked) {
                (true, _) => "No failure matches.",
                (false, true) => {
                    "No failures, but some ports are blocked: fallout-digest list --state blocked"
                }
                (false, false) => "No failures.",
            });
            Ok(())
        } else if is_read_by_person {
            terminal::print(
                &overviews,
                order == ListOrder::Damage,
                now,
                &mut context.out,
            )
        } else {
            print_columns(&overviews, &mut context.out)
        }
    })
}

fn list_ports(args: &Args, state: PortState, view: View, out: &mut Output) -> Result<()> {
    let name: &str = state.into();
    let is_about_error = args.category.is_some()
        || args.cause.is_some()
        || args.family.is_some()
        || args.suspect.is_some();
    ensure!(
        !is_about_error,
        "`--state {name}` lists ports with no error of their own, so it takes no --category, --cause, --family or --suspect"
    );
    let mut problems = view.open_port_problems()?;
    problems.retain_mut(|problem| {
        problem.port_state() == Some(state) && args.narrow(problem, view.now)
    });
    if out.json {
        out.value(&Vec::from_iter(problems.iter().map(MissingJson::new)))
    } else if problems.is_empty() {
        note(&format!("No watched port has the state {name}."));
        Ok(())
    } else {
        print_table(state, &problems, out)
    }
}

/// Scripts read these columns, so their names and their order never change.
fn print_columns(overviews: &[Overview], out: &mut Output) -> Result<()> {
    let mut rows = vec![
        [
            "ID", "PORT", "STATE  ", "PHASE", "SINCE", "TARGETS", "ERROR",
        ]
        .map(String::from),
    ];
    rows.extend(overviews.iter().map(
        |Overview {
             failure,
             state,
             is_muted,
             ..
         }| {
            [
                failure.id.to_string(),
                failure.port.clone(),
                state.name().into(),
                failure.phase.clone().unwrap_or("-".into()),
                failure.first_bad().date(),
                format!("{:7}", failure.targets().len()),
                shortened(&wording::brief(failure), 100) + if *is_muted { " (muted)" } else { "" },
            ]
        },
    ));
    out.lines(&table::lines(rows, 40).join("\n"))
}
