//! `show`: all that is known of a failure, and what it takes to act on it.

mod json;
mod page;
mod text;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::lookup;
use super::missing::MissingOfPort;
use super::output::Output;
use crate::intake::ReportId;
use crate::present::group::{Group, GroupKey};
use crate::present::overview::Overview;
use crate::query::View;
use crate::query::details::DetailLoader;
use crate::store::Store;
use crate::suspect::Change;
use crate::track::{CauseId, Failure, FailureId, Id};
use json::Shown;

/// Without `--verbose`, a port takes at most this many lines.
const HEIGHT: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The id of a failure or of a group; the package of an upgrade; or a port, by its origin, its name or its folder
    #[arg(value_name = "ID|PORT")]
    name: String,
    /// Print the stored log instead
    #[arg(long)]
    log: bool,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    context.visit()?.view(|view| {
        let out = &mut context.out;
        let mut failures = lookup::failures(view.store, &args.name, view.now)?;
        let broken = lookup::broken_by(view, &args.name)?;
        if !broken.is_empty() && !args.log {
            // A watched port may have the upgrade's name. It is shown too while it fails.
            failures.retain(|failure| failure.state(view.now).is_open());
            if out.json {
                failures.extend(broken.iter().map(|overview| overview.failure.clone()));
            } else {
                print_upgrades(view, &broken, out)?;
                if failures.is_empty() {
                    return Ok(());
                }
                out.bytes(b"\n")?;
            }
        }
        let all_missing = view.missing_packages()?;
        let missing = MissingOfPort::find(&all_missing, &args.name, view.now);
        if !missing.is_empty()
            && !args.log
            && !failures
                .iter()
                .any(|failure| failure.state(view.now).is_open())
            && (failures.is_empty() || !out.json || missing.is_skipped())
        {
            return if out.json {
                out.value(&missing.json())
            } else {
                missing.print(view, out)
            };
        }
        if let Some(report) = missing
            .blockers_report()
            .filter(|_| args.log && failures.is_empty())
        {
            let stored = view.store.report(report)?;
            return print_log(view.store, (&stored.report.port, None), report, out);
        }
        let Some(first) = failures.first() else {
            return Err(lookup::unknown(view.store, &args.name)?);
        };
        if args.log {
            return print_log(view.store, (&first.port, Some(first.id)), first.lead, out);
        }
        let loader = view.detail_loader()?;
        let mutes = &loader.mutes;
        let is_group = failures.iter().any(|other| other.port != first.port);
        if let Some(id) = Id::parse(&args.name).filter(|_| is_group && !out.json) {
            let id = CauseId(view.store.current_id(id)?);
            let key = if first.family_id == Some(id) {
                GroupKey::Family(id)
            } else {
                GroupKey::Cause(id)
            };
            let overviews = loader.overviews(&failures)?;
            // A suspect can take a failure out of its family.
            let members: Vec<_> = overviews
                .iter()
                .filter(|overview| overview.failure.answers_to(id.0))
                .collect();
            ensure!(
                !members.is_empty(),
                "the failures of {id} are now shown under their suspects; `list` has them"
            );
            let group = Group::new(key, members);
            return text::print_group(&group, &loader.detail(group.first())?, mutes, view.now, out);
        }
        let in_full = if out.json || context.verbose {
            failures.len()
        } else {
            1
        };
        // The failure that blocks the most and fails on the most targets is shown first, or else the newest.
        failures.sort_by_key(|failure| {
            std::cmp::Reverse((in_full == 1).then(|| (failure.damage(), failure.since)))
        });
        let (failures, others) = failures.split_at(in_full);
        let details = failures
            .iter()
            .map(|failure| loader.detail(failure))
            .collect::<Result<Vec<_>>>()?;
        let mut shown = details
            .iter()
            .map(|detail| Shown::new(view, detail, mutes))
            .collect::<Result<Vec<_>>>()?;
        if out.json {
            return out.value(&shown);
        }
        for (index, (shown, detail)) in shown.iter_mut().zip(&details).enumerate() {
            shown.shared_with_others = shared_group(view, &loader, &detail.failure)?;
            out.bytes(if index > 0 { b"\n\n" } else { b"" })?;
            text::print_failure(
                shown,
                detail,
                others,
                (!context.verbose).then(|| HEIGHT - missing.height()),
                view.now,
                out,
            )?;
        }
        missing.print_briefly(out)
    })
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

/// Prints the log of a port's report. A blocker that nobody watches has no id.
fn print_log(
    store: &Store,
    (port, id): (&str, Option<FailureId>),
    report: ReportId,
    out: &mut Output,
) -> Result<()> {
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
