//! `show`: all that is known of a failure, and what it takes to act on it.

mod json;
mod page;
mod text;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::missing;
use super::output::Output;
use crate::present::group::{Group, GroupKey};
use crate::present::overview::Overview;
use crate::query::View;
use crate::query::details::DetailLoader;
use crate::query::resolve::{Named, NamedPort, ambiguity, resolve, unknown};
use crate::store::Store;
use crate::suspect::Change;
use crate::track::problem::{Gap, Problem, ProblemView};
use crate::track::{CauseId, Failure};
use json::ShownJson;

/// Without `--verbose`, a port takes at most this many lines.
const HEIGHT: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The id of a failure or of a group; the package of an upgrade; or a port, by its origin, its
    /// name or its folder
    #[arg(value_name = "ID|PORT")]
    name: String,
    /// Print the stored log instead
    #[arg(long)]
    log: bool,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let is_verbose = context.verbose;
    context.visit()?.view(|view| {
        let (out, named) = (&mut context.out, resolve(view, &args.name)?);
        match &named {
            Named::Nothing => Err(unknown(view, &args.name)?),
            Named::Ports(ports) if !out.json => Err(ambiguity(&args.name, ports)),
            _ if args.log => print_log_of(view.store, &named, &args.name, out),
            _ if out.json => print_json(view, &named, out),
            Named::Id(id, failures)
                if failures.iter().any(|other| other.port != failures[0].port) =>
            {
                print_group(view, CauseId(*id), failures, out)
            }
            Named::Id(_, failures) => print_failures(view, failures, &[], is_verbose, out),
            Named::Upgrade(broken, port) => {
                print_upgrades(view, broken, out)?;
                port.iter().try_for_each(|port| {
                    out.bytes(b"\n")?;
                    print_port(view, port, is_verbose, out)
                })
            }
            Named::Port(_) | Named::Ports(_) => named
                .ports()
                .iter()
                .try_for_each(|port| print_port(view, port, is_verbose, out)),
        }
    })
}

fn print_json(view: View, named: &Named, out: &mut Output) -> Result<()> {
    let failures = named.failures();
    let is_blocked = |port: &NamedPort| {
        port.problems
            .iter()
            .any(|problem| matches!(problem, Problem::Blocked(_)))
    };
    let is_failing = failures
        .iter()
        .any(|failure| failure.state(view.now).is_open());
    if failures.is_empty() || (!is_failing && named.ports().iter().any(is_blocked)) {
        return out.value(&Vec::from_iter(
            named.ports().iter().flat_map(missing::json),
        ));
    }
    let loader = view.detail_loader()?;
    let details = failures
        .into_iter()
        .map(|failure| loader.detail(failure))
        .collect::<Result<Vec<_>>>()?;
    out.value(
        &details
            .iter()
            .map(|detail| ShownJson::new(view, detail, &loader.mutes))
            .collect::<Result<Vec<_>>>()?,
    )
}

/// An open failure goes before the port's other problems, and those before a failure that has
/// ended.
fn print_port(view: View, port: &NamedPort, is_verbose: bool, out: &mut Output) -> Result<()> {
    let sentences = missing::sentences(port, view.now);
    let is_shown = |failure: &Failure| sentences.is_empty() || failure.state(view.now).is_open();
    if port.failures.iter().any(is_shown) {
        return print_failures(view, &port.failures, &sentences, is_verbose, out);
    }
    let notes = view.store.notes()?.on(ProblemView {
        port: &port.name,
        failure: None,
        gaps: &[],
    });
    missing::print(port, &notes, is_verbose, view.now, out)
}

/// Prints one port's failures, with the lines `below` after them. Without `is_verbose`, only the
/// one that does the most damage is in full, or else the newest.
fn print_failures(
    view: View,
    failures: &[Failure],
    below: &[String],
    is_verbose: bool,
    out: &mut Output,
) -> Result<()> {
    let (loader, mut failures) = (view.detail_loader()?, failures.to_vec());
    if !is_verbose {
        failures.sort_by_key(|failure| std::cmp::Reverse((failure.damage(), failure.since)));
    }
    let (in_full, others) = failures.split_at(if is_verbose {
        failures.len()
    } else {
        failures.len().min(1)
    });
    let below: String = below.iter().map(|line| format!("\n{line}")).collect();
    let height = (!is_verbose).then(|| HEIGHT.saturating_sub(below.lines().count()));
    for (index, failure) in in_full.iter().enumerate() {
        let detail = loader.detail(failure)?;
        let mut shown = ShownJson::new(view, &detail, &loader.mutes)?;
        shown.shared_with_others = shared_group(view, &loader, &detail.failure)?;
        out.bytes(if index > 0 { b"\n\n" } else { b"" })?;
        text::print_failure(&shown, &detail, others, height, view.now, out)?;
    }
    if below.is_empty() {
        Ok(())
    } else {
        out.lines(&below)
    }
}

fn print_group(view: View, id: CauseId, failures: &[Failure], out: &mut Output) -> Result<()> {
    let is_family = failures.iter().any(|failure| failure.family_id == Some(id));
    let loader = view.detail_loader()?;
    let overviews = loader.overviews(failures)?;
    // A suspect can take a failure out of its family.
    let members: Vec<_> = overviews
        .iter()
        .filter(|overview| overview.failure.answers_to(id.0))
        .collect();
    ensure!(
        !members.is_empty(),
        "the failures of {id} are now shown under their suspects; `list` has them"
    );
    let group = Group::new(
        if is_family {
            GroupKey::Family(id)
        } else {
            GroupKey::Cause(id)
        },
        members,
    );
    text::print_group(
        &group,
        &loader.detail(group.first())?,
        &loader.mutes,
        view.now,
        out,
    )
}

/// Returns the id of the failure's family or cause, if another port fails with that too.
fn shared_group(view: View, loader: &DetailLoader, failure: &Failure) -> Result<Option<CauseId>> {
    let Some(id) = failure.family_id.or(failure.cause) else {
        return Ok(None);
    };
    for other in view.store.failures_by_id(id.0)? {
        // A suspect can take a failure out of its family, which only its detail shows.
        if other.port != failure.port
            && other.state(view.now).is_open()
            && loader.detail(&other)?.failure.answers_to(id.0)
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// Prints the failures that a package's upgrades broke, as one group for each of its new versions.
fn print_upgrades(view: View, broken: &[Overview], out: &mut Output) -> Result<()> {
    let mut by_version: BTreeMap<_, (&Change, Vec<_>)> = BTreeMap::new();
    for overview in broken {
        if let Some(change) = overview.upgrade() {
            by_version
                .entry(change.upgrade())
                .or_insert((change, Vec::new()))
                .1
                .push(overview);
        }
    }
    let loader = view.detail_loader()?;
    for (index, (change, members)) in by_version.into_values().rev().enumerate() {
        out.bytes(if index > 0 { b"\n" } else { b"" })?;
        let group = Group::new(GroupKey::Upgrade(Box::new(change.clone())), members);
        text::print_group(
            &group,
            &loader.detail(group.first())?,
            &loader.mutes,
            view.now,
            out,
        )?;
    }
    Ok(())
}

/// Prints the log of the first failure with this name, or else that of the blocker which the port
/// is or waits for. A blocker that nobody watches has no id.
fn print_log_of(store: &Store, named: &Named, name: &str, out: &mut Output) -> Result<()> {
    let of_failure = named
        .failures()
        .first()
        .map(|failure| (&failure.port, Some(failure.id), failure.lead));
    let problems = named
        .ports()
        .iter()
        .flat_map(|port| port.behind.iter().chain(&port.problems));
    let mut blockers = problems.flat_map(Problem::gaps).filter_map(Gap::blocker);
    let of_blocker =
        || blockers.find_map(|blocker| Some((&blocker.port, None, blocker.report.as_ref()?.id)));
    let (port, id, report) = of_failure
        .or_else(of_blocker)
        .with_context(|| format!("{name} has no failed build"))?;
    let text = store
        .shown_log(report)?
        .with_context(|| format!("no log of {port} is stored"))?;
    if out.json {
        out.value(
            &serde_json::json!({ "id": id.map(|id| id.to_string()), "port": port, "log": text }),
        )
    } else {
        out.lines(&text)
    }
}
