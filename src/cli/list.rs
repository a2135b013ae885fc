//! `list`: the open failures.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use super::Context;
use super::output::Tone;
use crate::diagnose::Category;
use crate::digest::wording;
use crate::globs::Globs;
use crate::sanitize::clip;
use crate::time::{Time, parse_duration};
use crate::track::mute::Mute;
use crate::track::{Failure, State};

#[derive(clap::Args)]
pub struct Args {
    /// Only these ports; a name or glob
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    port: Option<Globs>,
    /// Only ports of these maintainers
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    maintainer: Option<Globs>,
    /// Only failures on these targets
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    target: Option<Globs>,
    /// Only failures on these farms
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    farm: Option<Globs>,
    /// Only this state: failing, not-seen, fixed, no-longer-built or replaced
    #[arg(long, value_parser = state)]
    state: Option<State>,
    /// Only this category of error
    #[arg(long)]
    category: Option<Category>,
    /// Only failures that began at least this long ago, such as 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    older_than: Option<Duration>,
    /// Only failures that began at most this long ago
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    newer_than: Option<Duration>,
}

pub fn glob(text: &str) -> Result<Globs, String> {
    Globs::new(&[text])
}

/// A filter that was not given allows everything.
pub fn allows(filter: &Option<Globs>, text: &str) -> bool {
    filter.as_ref().is_none_or(|globs| globs.matches(text))
}

fn state(text: &str) -> Result<State, String> {
    let found = State::VARIANTS
        .iter()
        .find(|state| state.name().eq_ignore_ascii_case(text));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = State::VARIANTS.iter().map(|state| state.name()).collect();
        format!("write one of {}", names.join(", "))
    })
}

#[derive(Serialize)]
pub struct FailureJson<'a> {
    id: String,
    port: &'a str,
    farm: &'a str,
    state: &'static str,
    phase: Option<&'a str>,
    category: Option<&'static str>,
    /// Empty if no error was found.
    headline: &'a str,
    targets: Vec<&'a str>,
    version: Option<&'a str>,
    maintainer: Option<&'a str>,
    cause: Option<String>,
    since: String,
    last_seen: String,
    skipped: u32,
    /// The packages behind which builds skip the port.
    blocked_by: Vec<&'a str>,
    flaky: bool,
    /// For everyone.
    muted: bool,
}

impl<'a> FailureJson<'a> {
    pub fn new(failure: &'a Failure, mutes: &[Mute], now: Time) -> Self {
        FailureJson {
            id: failure.id.to_string(),
            port: &failure.port,
            farm: &failure.farm,
            state: failure.state(now).name(),
            phase: failure.phase.as_deref(),
            category: failure.category.map(Category::name),
            headline: failure.headline.as_deref().unwrap_or_default(),
            targets: failure.targets(),
            version: failure.newest().and_then(|spot| spot.version.as_deref()),
            maintainer: failure
                .newest()
                .and_then(|spot| spot.maintainers.first().map(String::as_str)),
            cause: failure.cause.map(|cause| cause.to_string()),
            since: failure.since.iso(),
            last_seen: failure.last_seen().iso(),
            skipped: failure.skipped(),
            blocked_by: failure.blockers(),
            flaky: failure.is_flaky(),
            muted: mutes.iter().any(|mute| mute.covers(failure, None, now)),
        }
    }
}

impl Args {
    fn admits(&self, failure: &Failure, now: Time) -> bool {
        let state = failure.state(now);
        let age = now.since(failure.since);
        // An open failure counts only on the targets where it still fails.

        let mut spots = failure
            .spots
            .iter()
            .filter(|spot| spot.end.is_none() || !state.is_open());
        self.state.map_or(state.is_open(), |wanted| wanted == state)
            && allows(&self.port, &failure.port)
            && allows(&self.farm, &failure.farm)
            && spots.any(|spot| {
                allows(&self.target, &spot.target)
                    && self
                        .maintainer
                        .as_ref()
                        .is_none_or(|globs| globs.matches_any(&spot.maintainers))
            })
            && self
                .category
                .is_none_or(|category| failure.category == Some(category))
            && self.older_than.is_none_or(|least| age >= least)
            && self.newer_than.is_none_or(|most| age <= most)
    }
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let now = Time::now();
    let (mut failures, mutes) = context.visit()?.view(|view| {
        let failures = if args.state.is_none_or(State::is_open) {
            view.store.unsettled_failures()?
        } else {
            view.store.all_failures()?
        };
        Ok((failures, view.store.mutes()?))
    })?;
    failures.retain(|failure| args.admits(failure, now));
    failures.sort_by(|a, b| (&a.port, &a.farm, a.since).cmp(&(&b.port, &b.farm, b.since)));
    let rows: Vec<_> = failures
        .iter()
        .map(|failure| FailureJson::new(failure, &mutes, now))
        .collect();
    if context.out.json {
        return context.out.value(&rows);
    }
    if rows.is_empty() {
        super::note("No failures.");
        return Ok(());
    }
    let width = |text: fn(&FailureJson) -> usize, least| {
        rows.iter().map(text).fold(least, usize::max).min(40)
    };
    let ports = width(|row| row.port.chars().count(), 4);
    let states = width(|row| row.state.len(), 7);
    let phases = width(|row| row.phase.map_or(0, str::len), 5);
    context.out.parts(&[(
        Tone::Dim,
        &format!(
            "ID      {:ports$}  {:states$}  {:phases$}  SINCE       TARGETS  ERROR",
            "PORT", "STATE", "PHASE"
        ),
    )])?;
    for (row, failure) in rows.iter().zip(&failures) {
        let rest = format!(
            "  {:states$}  {:phases$}  {}  {:7}  {}",
            row.state,
            row.phase.unwrap_or("-"),
            failure.since.date(),
            row.targets.len(),
            clip(&wording::brief(failure), 100)
        );
        let muted = if row.muted { " (muted)" } else { "" };
        context.out.parts(&[
            (Tone::Dim, &format!("{}  ", row.id)),
            (Tone::Strong, &format!("{:ports$}", row.port)),
            (Tone::Plain, &rest),
            (Tone::Dim, muted),
        ])?;
    }
    Ok(())
}
