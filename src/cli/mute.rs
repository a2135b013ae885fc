//! `mute`, `unmute` and `mutes`.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::context::Context;
use super::note;
use crate::base::address::Address;
use crate::base::counts::count;
use crate::base::sanitize::one_line;
use crate::base::time::{Time, parse_duration};
use crate::query::View;
use crate::query::resolve::resolve;
use crate::store::{Store, Transaction};
use crate::track::Id;
use crate::track::mute::{Mute, Scope, Versions};
use crate::track::problem::Problem;
use crate::track::target_pattern::TargetPattern;

#[derive(clap::Args)]
pub struct MuteArgs {
    /// Anything that `show` takes, or globs of ports
    #[arg(value_name = "ID|PORT-GLOB")]
    name: Vec<String>,
    /// Only while it fails on no other target. A name, a part of one such as i386, or a glob
    #[arg(long, requires = "name")]
    target: Option<TargetPattern>,
    /// Until the start of this day in UTC, such as 2027-01-31
    #[arg(long, value_name = "DATE", value_parser = date, requires = "name")]
    until: Option<Time>,
    /// For this long, such as 14d
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration, conflicts_with = "until", requires = "name")]
    length: Option<Duration>,
    /// Until the port fails in another version
    #[arg(long, requires = "name")]
    until_next_version: bool,
    /// Only the errors that are open now, each until it is fixed
    #[arg(long, requires = "name")]
    until_fixed: bool,
    /// Only for this recipient [default: for everyone]
    #[arg(long, value_name = "ADDRESS", requires = "name", value_parser = Address::of_recipient)]
    recipient: Option<Address>,
    /// A reminder of why, such as a bug's number
    #[arg(long, requires = "name")]
    note: Option<String>,
}

#[derive(clap::Args)]
pub struct UnmuteArgs {
    /// The id or glob that was muted
    #[arg(value_name = "ID|PORT-GLOB")]
    name: String,
    /// Only this recipient's own mute [default: everyone's]
    #[arg(long, value_name = "ADDRESS", value_parser = Address::of_recipient)]
    recipient: Option<Address>,
}

fn date(text: &str) -> Result<Time, String> {
    Time::parse_date(text.trim()).ok_or_else(|| "write a date like 2027-01-31".into())
}

#[derive(Serialize)]
pub struct MuteJson<'a> {
    subject: String,
    target: Option<&'a str>,
    recipient: Option<String>,
    until: Option<String>,
    until_next_version: bool,
    until_fixed: bool,
    note: Option<&'a str>,
    created: String,
}

impl<'a> MuteJson<'a> {
    pub fn new(mute: &'a Mute) -> Self {
        MuteJson {
            subject: mute.scope.to_string(),
            target: mute.targets.as_ref().map(|targets| targets.text.as_str()),
            recipient: mute.recipient.as_ref().map(ToString::to_string),
            until: mute.until.map(Time::iso),
            until_next_version: mute.versions.is_some(),
            until_fixed: mute.until_fixed,
            note: mute.note.as_deref(),
            created: mute.created.iso(),
        }
    }

    pub fn sentence(&self) -> String {
        let ends: Vec<_> = self
            .until
            .as_deref()
            .into_iter()
            .chain(self.until_next_version.then_some("its next version"))
            .chain(self.until_fixed.then_some("it is fixed"))
            .collect();
        let end = if ends.is_empty() {
            "it is unmuted".into()
        } else {
            ends.join(" or ")
        };
        let note = self
            .note
            .map(|note| format!(" ({note})"))
            .unwrap_or_default();
        let target = self
            .target
            .map(|target| format!(" on {target}"))
            .unwrap_or_default();
        format!(
            "{} is muted{target} for {} until {end}{note}",
            self.subject,
            self.recipient.as_deref().unwrap_or("everyone")
        )
    }
}

pub fn mute(args: &MuteArgs, context: &mut Context) -> Result<()> {
    if args.name.is_empty() {
        return list(context);
    }
    let config = context.config()?;
    let now = Time::now();
    let store = Store::edit(&config.state_dir)?;

    ensure!(
        args.until.is_none_or(|until| until > now),
        "the date of --until has passed"
    );
    if let Some(address) = &args.recipient {
        ensure!(
            config.watches.iter().any(|watch| watch.notifies(address)),
            "no watch notifies {address}"
        );
    }
    let mutes = store.write(|store| {
        let view = View::new(store, &config, now);
        let (open, mut mutes) = (view.open_problems()?, Vec::new());
        for name in &args.name {
            for scope in resolve(view, name)?.scopes(name)? {
                mutes.push(add(store, scope, &open, args, now)?);
            }
        }
        Ok(mutes)
    })?;
    let rows: Vec<_> = mutes.iter().map(|(mute, _)| MuteJson::new(mute)).collect();
    if context.out.json {
        return match &rows[..] {
            [only] => context.out.value(only),
            several => context.out.value(&several),
        };
    }
    for (row, (_, covered)) in rows.iter().zip(&mutes) {
        let covered = match covered {
            (0, 0) => "That covers nothing now; `list` has the ports' names".into(),
            (0, missing) => format!("That covers {} now", count(*missing, "missing package")),
            (failures, _) => format!("That covers {} now", count(*failures, "open failure")),
        };
        context
            .out
            .lines(&format!("{}. {covered}.", row.sentence()))?;
    }
    Ok(())
}

/// Stores one mute. Returns it with how many of the `open` failures and other problems it covers.
fn add(
    store: &Transaction,
    scope: Scope,
    open: &[Problem],
    args: &MuteArgs,
    now: Time,
) -> Result<(Mute, (usize, usize))> {
    let (name, problems) = (
        scope.to_string(),
        Vec::from_iter(open.iter().filter(|problem| scope.includes(*problem))),
    );
    let looks_like_id = Id::parse(&name).is_some() && name.contains(|c: char| c.is_ascii_digit());
    if problems.is_empty() && looks_like_id && store.ports_named(&name)?.is_empty() {
        bail!(
            "no open failure has the id {name}; `list` shows them. For a port of that name, write \"{{{name}}}\""
        );
    }
    let can_be_fixed = problems
        .iter()
        .any(|problem| !matches!(problem, Problem::Expires(_)));
    ensure!(
        can_be_fixed || !args.until_fixed,
        "--until-fixed covers only open failures, and {name} has none"
    );
    let mut versions = Versions::new();
    for problem in &problems {
        let own = problem
            .view()
            .occurrences()
            .filter_map(|there| there.version.map(String::from));
        versions
            .entry(problem.port().to_owned())
            .or_default()
            .extend(own);
    }
    let mute = Mute {
        until_fixed: args.until_fixed,
        recipient: args.recipient.clone(),
        targets: args.target.clone(),
        until: args.until.or(args.length.map(|length| now + length)),
        versions: args.until_next_version.then_some(versions),
        note: args.note.as_ref().map(|note| one_line(note, 200)),
        ..Mute::new(scope, now, store.newest_report_id()?)
    };
    store.add_mute(&mute, None)?;
    let covered = problems
        .into_iter()
        .filter(|problem| mute.covers(*problem, mute.recipient.as_ref(), now));
    let (failures, others): (Vec<_>, Vec<_>) =
        covered.partition(|problem| problem.failure().is_some());
    Ok((mute, (failures.len(), others.len())))
}

pub fn unmute(args: &UnmuteArgs, context: &mut Context) -> Result<()> {
    let (config, store) = (context.config()?, context.state_to_change()?);
    let removed = store.write(|store| {
        let recipient = args.recipient.as_ref();
        // The name may have been muted as a glob, before any port was known by it.
        match Scope::ports(&args.name)
            .map_or(Ok(0), |typed| store.remove_mutes(&typed, recipient))?
        {
            0 => {
                let scopes = resolve(View::new(store, &config, Time::now()), &args.name)?
                    .scopes(&args.name)?;
                scopes
                    .iter()
                    .map(|scope| store.remove_mutes(scope, recipient))
                    .sum()
            }
            removed => Ok(removed),
        }
    })?;
    ensure!(
        removed > 0,
        "no such mute of {} exists; `mutes` lists them",
        args.name
    );
    if context.out.json {
        context
            .out
            .value(&serde_json::json!({ "removed": removed }))
    } else {
        context.out.lines(&format!(
            "Ended {} of {}.",
            count(removed, "mute"),
            args.name
        ))
    }
}

pub fn list(context: &mut Context) -> Result<()> {
    let mutes = context.visit()?.view(|view| {
        let (mut mutes, open) = (view.store.mutes()?, view.open_problems()?);
        mutes.retain(|mute| !mute.is_spent(&open, view.now));
        Ok(mutes)
    })?;
    let rows: Vec<_> = mutes.iter().map(MuteJson::new).collect();
    if context.out.json {
        return context.out.value(&rows);
    }
    if rows.is_empty() {
        note("Nothing is muted.");
    }
    rows.iter()
        .try_for_each(|row| context.out.lines(&row.sentence()))
}
