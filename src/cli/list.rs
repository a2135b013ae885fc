//! `list`: the problems, as a list of things to do.

mod filter;
mod terminal;

pub use filter::{allows, glob};

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::IsTerminal;

use anyhow::{Result, ensure};

use super::context::{Context, NOTHING_READ, note};
use super::missing::print_table;
use super::output::Output;
use crate::base::table;
use crate::base::time::Time;
use crate::intake::Branch;
use crate::poudriere::quarter::Quarter;
use crate::present::json::FailureJson;
use crate::present::missing::{MissingJson, sentence};
use crate::present::overview::Overview;
use crate::present::shorten::shortened;
use crate::present::story::Calendar;
use crate::present::wording;
use crate::query::View;
use crate::track::problem::{PortState, Problem};
use filter::{Filter, StateFilter};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,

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

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let is_read_by_person = std::io::stdout().is_terminal() && !context.out.json;
    let order = args.sort.unwrap_or(if is_read_by_person {
        ListOrder::Damage
    } else {
        ListOrder::Port
    });
    context.visit()?.view(|view| {
        let (filter, out) = (&args.filter, &mut context.out);
        if !view.store.has_run()? {
            note(NOTHING_READ);
            return if out.json {
                out.value(&[(); 0])
            } else {
                Ok(())
            };
        }
        check_names(view, filter)?;
        note_what_is_unknown(view, filter)?;
        if let Some(StateFilter::Ports(state)) = filter.state {
            return list_ports(filter, state, view, out);
        }
        let mut overviews = failures(view, filter, order)?;
        let mut ports = view.port_problems()?;
        ports.retain_mut(|problem| {
            filter.state.is_none() && !filter.is_about_errors() && filter.narrow(problem, view.now)
        });
        // These two filters ask about every kind of problem. Otherwise the other kinds are only
        // counted.
        let (listed, counted) = if filter.branch.is_some() || filter.since.is_some() {
            (&ports[..], &[][..])
        } else {
            (&[][..], &ports[..])
        };
        if out.json {
            let failures = overviews
                .iter()
                .map(|overview| serde_json::to_value(FailureJson::new(overview)));
            let rows = failures.chain(
                listed
                    .iter()
                    .map(|problem| serde_json::to_value(MissingJson::new(problem))),
            );
            out.value(&rows.collect::<Result<Vec<_>, _>>()?)
        } else if overviews.is_empty()
            && listed.is_empty()
            && (counted.is_empty() || !is_read_by_person)
        {
            let is_filtered = filter.state.is_some()
                || filter.since.is_some()
                || !view.store.unsettled_failures()?.is_empty();
            let has_blocked = counted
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
            for overview in overviews.iter_mut().filter(|_| filter.branch.is_some()) {
                overview.failure = filter.on_branch(&overview.failure);
            }
            terminal::print(
                &overviews,
                (listed, counted),
                order == ListOrder::Damage,
                view.now,
                out,
            )
        } else {
            print_columns(&overviews, listed, view.now, out)
        }
    })
}

/// A mistyped target or branch must not read as "nothing is wrong".
fn check_names(view: View, filter: &Filter) -> Result<()> {
    let known = view.store.target_names()?;
    for pattern in filter.target.iter().chain(&filter.only_on) {
        ensure!(
            known.iter().any(|target| pattern.matches(target)),
            "no known target matches {:?}; the known ones are: {}",
            pattern.text,
            wording::some_of(&known, 30)
        );
    }
    if let Some(name) = &filter.branch {
        let known = BTreeSet::from_iter(view.store.named_branches()?.into_iter().chain([
            Branch::Latest,
            Branch::Quarterly,
            Branch::ExpRun,
        ]));
        let names = Vec::from_iter(known.iter().map(Branch::name));
        ensure!(
            known.iter().any(|branch| filter.admits_branch(branch)),
            "no branch is called {name:?}; the known ones are: {}",
            wording::some_of(&names, 30)
        );
    }
    Ok(())
}

/// Says which sources could not be read, and which jails have not built the branch that is asked
/// about.
fn note_what_is_unknown(view: View, filter: &Filter) -> Result<()> {
    for source in &view.config.sources {
        if let Some(error) = view.store.source(&source.name)?.and_then(|row| row.error) {
            note(&format!(
                "This may be incomplete, since {} could not be read: {error}",
                source.name
            ));
        }
    }
    if filter.branch.is_none() || !filter.admits_branch(&Branch::Quarterly) {
        return Ok(());
    }
    let (quarter, mut behind) = (Quarter::of(view.now), Vec::new());
    for jail in view.store.jails()? {
        let is_quarterly = jail.retirement.is_none()
            && *Branch::of_jail(&jail.farm, &jail.target) == Branch::Quarterly;
        if is_quarterly
            && view
                .store
                .run_starts(jail.id)?
                .iter()
                .all(|(_, started)| *started < quarter.start())
        {
            behind.push(jail.target);
        }
    }
    if !behind.is_empty() {
        note(&format!(
            "Not known to have built {quarter} yet: {}",
            behind.join(", ")
        ));
    }
    Ok(())
}

fn failures(view: View, filter: &Filter, order: ListOrder) -> Result<Vec<Overview>> {
    let cause = filter
        .cause
        .map(|id| view.store.current_id(id))
        .transpose()?;
    let mut failures = match cause {
        Some(cause) => view.store.failures_by_id(cause)?,
        None if filter.state.is_none() && filter.since.is_none() => {
            view.store.unsettled_failures()?
        }
        None => view.store.all_failures()?,
    };
    failures.retain(|failure| filter.admits(failure, view.now));
    failures.sort_by(|a, b| (&a.port, &a.farm, a.since).cmp(&(&b.port, &b.farm, b.since)));
    match order {
        ListOrder::Damage => failures.sort_by_cached_key(|failure| Reverse(failure.damage())),
        ListOrder::Age => failures.sort_by_key(|failure| failure.first_bad()),
        ListOrder::Newest => failures.sort_by_key(|failure| Reverse(failure.first_bad())),
        ListOrder::Port => {}
    }
    let mut overviews = view.detail_loader()?.overviews(&failures)?;
    overviews.retain(|overview| filter.admits_overview(overview, cause));
    Ok(overviews)
}

fn list_ports(filter: &Filter, state: PortState, view: View, out: &mut Output) -> Result<()> {
    let name: &str = state.into();
    ensure!(
        !filter.is_about_errors(),
        "`--state {name}` lists ports with no error of their own, so it takes no --category, --cause, --family, --suspect or --next-step"
    );
    let mut problems = view.open_port_problems()?;
    problems.retain_mut(|problem| {
        problem.port_state() == Some(state) && filter.narrow(problem, view.now)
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
fn print_columns(
    overviews: &[Overview],
    ports: &[Problem],
    now: Time,
    out: &mut Output,
) -> Result<()> {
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
    rows.extend(ports.iter().map(|problem| {
        let row = MissingJson::new(problem);
        let since = problem
            .gaps()
            .iter()
            .map(|gap| gap.since)
            .min()
            .map_or("-".into(), Time::date);
        [
            "-".into(),
            row.port.into(),
            row.state.into(),
            "-".into(),
            since,
            format!("{:7}", row.targets.len()),
            sentence(problem, Calendar::utc(now)),
        ]
    }));
    out.lines(&table::lines(rows, 40).join("\n"))
}
