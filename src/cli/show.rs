//! `show`: all that is known of a failure, and what it takes to act on it.

use anyhow::{Context as _, Result, bail};
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Context;
use super::list::FailureJson;
use super::output::{LineJson, Output, Tone, excerpt_json};
use crate::counts::count;
use crate::digest::{links, wording};
use crate::pipeline::View;
use crate::sanitize::{clean_lines, clip};
use crate::store::Store;
use crate::time::Time;
use crate::track::mute::Mute;
use crate::track::{Failure, Id, StoredReport, target};

/// The JSON has them all.
const HISTORY_SHOWN: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    /// The id of a failure or cause, or a port
    #[arg(value_name = "ID|PORT")]
    name: String,
    /// Print the stored log instead
    #[arg(long)]
    log: bool,
}

/// The failures that an id or a port's name stands for; of a port, the open ones if it has any.
pub fn find(store: &Store, name: &str, now: Time) -> Result<Vec<Failure>> {
    let mut failures = Id::parse(name).map_or(Ok(Vec::new()), |id| store.failures_by_id(id))?;
    if failures.is_empty() {
        for port in store.ports_named(name.trim())? {
            failures.extend(store.failures_of(port)?);
        }
    }
    if failures.iter().any(|failure| failure.state(now).is_open()) {
        failures.retain(|failure| failure.state(now).is_open());
    }
    Ok(failures)
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    failure: FailureJson<'a>,
    excerpt: Vec<LineJson<'a>>,
    log_url: Option<&'a str>,
    build_url: Option<&'a str>,
    advice: Option<String>,
    facts: Vec<String>,
    history: Vec<Happening>,
    same_cause: Vec<String>,
    broken: Vec<String>,
    bug_report: String,
    bug_url: Option<String>,
}

#[derive(Serialize)]
struct Happening {
    time: String,
    target: String,
    package: String,
    outcome: &'static str,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    context.visit()?.view(|View { store, now, .. }| {
        let mut failures = find(store, &args.name, now)?;
        let Some(first) = failures.first() else {
            bail!(
                "no failure, cause or watched port is called {:?}; `list` shows them",
                args.name
            )
        };
        if args.log {
            return print_log(store, first, &mut context.out);
        }
        if Id::parse(&args.name).is_some()
            && failures.iter().any(|other| other.port != first.port)
            && !context.out.json
        {
            // One of a cause's failures shows the error, and names the rest.
            failures.truncate(1);
        }
        let leads = failures
            .iter()
            .map(|failure| store.report(failure.lead))
            .collect::<Result<Vec<_>>>()?;
        let mutes = store.mutes()?;
        let shown = failures
            .iter()
            .zip(&leads)
            .map(|(failure, lead)| gather(store, failure, lead, &mutes, now))
            .collect::<Result<Vec<_>>>()?;
        if context.out.json {
            return context.out.value(&shown);
        }
        for (index, shown) in shown.iter().enumerate() {
            context.out.bytes(if index > 0 { b"\n\n" } else { b"" })?;
            print(
                shown,
                &failures[index],
                &leads[index],
                now,
                &mut context.out,
            )?;
        }
        Ok(())
    })
}

fn print_log(store: &Store, failure: &Failure, out: &mut Output) -> Result<()> {
    let log = store
        .log(failure.lead)?
        .with_context(|| format!("no log of {} is stored", failure.port))?;
    let text = clean_lines(&String::from_utf8_lossy(&log));
    if out.json {
        out.value(
            &serde_json::json!({ "id": failure.id.to_string(), "port": failure.port, "log": text }),
        )
    } else {
        out.lines(&text)
    }
}

fn gather<'a>(
    store: &Store,
    failure: &'a Failure,
    lead: &'a StoredReport,
    mutes: &[Mute],
    now: Time,
) -> Result<Shown<'a>> {
    let mut history = store.reports_of_failure(failure.id)?;
    for end in failure.spots.iter().filter_map(|spot| spot.end) {
        history.extend(store.find_report(end.report)?);
    }
    history.sort_by_key(|stored| (stored.report.time(), stored.id));
    history.dedup_by_key(|stored| stored.id);
    let happening = |stored: StoredReport| Happening {
        time: stored.report.time().iso(),
        outcome: if stored.failure.is_some_and(|other| other != failure.id) {
            "another error"
        } else {
            stored.report.outcome.words()
        },
        target: stored.report.target.clone(),
        package: stored.report.package.clone(),
    };
    let sharing = failure
        .cause
        .map_or(Ok(Vec::new()), |cause| store.failures_by_id(cause.0))?;
    let is_open = failure.state(now).is_open();
    let mut facts = Vec::new();
    if is_open {
        facts.push(format!("{}.", wording::reported_on(&failure.targets())));
    }
    facts.extend(wording::circumstances(failure));
    if failure.skipped() > 0 {
        facts.push(format!(
            "At least {} skipped.",
            count(failure.skipped() as usize, "port")
        ));
    }
    facts.extend(
        wording::history(failure, now, &TimeZone::UTC)
            .into_iter()
            .chain(wording::provenance(lead)),
    );
    let quoted: Vec<_> = lead
        .diagnosis
        .excerpt
        .iter()
        .map(|line| format!("    {}", line.text))
        .collect();
    let log = lead
        .report
        .log_url
        .as_ref()
        .map(|url| format!("\n\nFull log: {url}"))
        .unwrap_or_default();
    Ok(Shown {
        failure: FailureJson::new(failure, mutes, now),
        excerpt: excerpt_json(&lead.diagnosis),
        log_url: lead.report.log_url.as_deref(),
        build_url: lead.report.build_url.as_deref(),
        advice: failure.advice(),
        facts,
        history: history.into_iter().map(happening).collect(),
        same_cause: sharing
            .into_iter()
            .filter(|other| other.port != failure.port && other.state(now).is_open())
            .map(|other| other.port)
            .collect(),
        broken: if failure.poudriere && is_open {
            target::broken_lines(failure, &broken_reason(failure))
        } else {
            Vec::new()
        },
        bug_report: format!(
            "{}\n\n{} fails on {}:\n\n{}{log}",
            links::bug_summary(failure),
            lead.report.package,
            failure.targets().join(", "),
            quoted.join("\n")
        ),
        bug_url: links::new_bug(failure, lead),
    })
}

fn broken_reason(failure: &Failure) -> String {
    format!(
        "fails to {}: {}",
        failure
            .phase
            .as_deref()
            .filter(|phase| ["fetch", "patch", "configure", "stage", "package"].contains(phase))
            .unwrap_or("build"),
        clip(&wording::brief(failure), 100)
    )
}

fn print(
    shown: &Shown,
    failure: &Failure,
    lead: &StoredReport,
    now: Time,
    out: &mut Output,
) -> Result<()> {
    let state = failure.state(now);
    out.parts(&[
        (Tone::Strong, &failure.port),
        (Tone::Dim, &format!("  {}  ", failure.id)),
        (
            if state.is_open() {
                Tone::Bad
            } else {
                Tone::Good
            },
            state.name(),
        ),
    ])?;
    out.field("farm", Some(&failure.farm))?;
    out.field(
        "maintainer",
        Some(lead.report.maintainers.join(", "))
            .filter(|all| !all.is_empty())
            .as_deref(),
    )?;
    out.field("phase", failure.phase.as_deref())?;
    out.field("category", failure.category.map(|category| category.name()))?;
    out.field("since", Some(&failure.since.date()))?;
    out.field("log", shown.log_url)?;
    out.field("build", shown.build_url.filter(|_| shown.log_url.is_none()))?;
    out.field("advice", shown.advice.as_deref())?;
    out.lines(&format!("\n{}\n", wording::fill(&shown.facts.join(" "), 0)))?;
    out.excerpt(&lead.diagnosis)?;
    let older = shown.history.len().saturating_sub(HISTORY_SHOWN);
    out.heading(&if older > 0 {
        format!("History, after {}", count(older, "older report"))
    } else {
        "History".into()
    })?;
    for Happening {
        time,
        target,
        package,
        outcome,
    } in &shown.history[older..]
    {
        out.lines(&format!("{time}  {target:24} {package}  {outcome}"))?;
    }
    if let Some(cause) = failure.cause.filter(|_| !shown.same_cause.is_empty()) {
        out.heading(&format!("Other ports with this cause ({cause})"))?;
        out.lines(&wording::fill(&shown.same_cause.join(", "), 0))?;
    }
    if !shown.broken.is_empty() {
        out.heading("To mark it broken")?;
        out.lines(&shown.broken.join("\n"))?;
    }
    if state.is_open() {
        out.heading("Bug report")?;
        out.lines(&shown.bug_report)?;
    }
    Ok(())
}
