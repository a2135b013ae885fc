//! `list`: the open failures.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::config::Globs;
use crate::diagnose::Category;
use crate::digest::wording;
use crate::text::clip;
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
    let found = State::ALL.into_iter().find(|state| state.name().eq_ignore_ascii_case(text));
    found.ok_or_else(|| format!("write one of {}", State::ALL.map(State::name).join(", ")))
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
            maintainer: failure.newest().and_then(|spot| spot.maintainers.first().map(String::as_str)),
            cause: failure.cause.map(|cause| cause.to_string()),
            since: failure.since.iso(),
            last_seen: failure.last_seen().iso(),
            skipped: failure.skipped(),
            flaky: failure.is_flaky(),
            muted: mutes.iter().any(|mute| mute.covers(failure, None, now)),
        }
    }
}

impl Args {
    fn admits(&self, failure: &Failure, now: Time) -> bool {
        let (state, age) = (failure.state(now), now.since(failure.since));

        let mut spots = failure.spots.iter().filter(|spot| spot.end.is_none() || !state.is_open());
        self.state.map_or(state.is_open(), |wanted| wanted == state)
            && allows(&self.port, &failure.port)
            && allows(&self.farm, &failure.farm)
            && spots.any(|spot| {
                allows(&self.target, &spot.target)
                    && self.maintainer.as_ref().is_none_or(|globs| globs.matches_any(&spot.maintainers))
            })
            && self.category.is_none_or(|category| failure.category == Some(category))
            && self.older_than.is_none_or(|least| age >= least)
            && self.newer_than.is_none_or(|most| age <= most)
    }
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let (pipeline, now) = (context.visit()?, Time::now());
    let store = &pipeline.store;
    let (mut failures, mutes) = store.read(|| {
        Ok((
            if args.state.is_none_or(State::is_open) {
                store.unsettled_failures()?
            } else {
                store.all_failures()?
            },
            store.mutes()?,
        ))
    })?;
    failures.retain(|failure| args.admits(failure, now));
    failures.sort_by(|a, b| (&a.port, &a.farm, a.since).cmp(&(&b.port, &b.farm, b.since)));
    let rows: Vec<_> = failures.iter().map(|failure| FailureJson::new(failure, &mutes, now)).collect();
    if context.out.json {
        return context.out.value(&rows);
    }
    if rows.is_empty() {
        super::note("No failures.");
        return Ok(());
    }
    let width =
        |text: fn(&FailureJson) -> usize, least| rows.iter().map(text).fold(least, usize::max).min(40);
    let (ports, states, phases) = (
        width(|row| row.port.chars().count(), 4),
        width(|row| row.state.len(), 7),
        width(|row| row.phase.map_or(0, str::len), 5),
    );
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
