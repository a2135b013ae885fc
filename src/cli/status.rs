//! `status`: whether silence can be trusted.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::{Output, Tone};
use crate::counts::count;
use crate::pipeline::View;
use crate::source::spool;
use crate::store::{BlindSpot, Fate, OutboxState, Store};
use crate::time::{Time, days};

#[derive(Serialize)]
struct Status {
    healthy: bool,
    problems: Vec<String>,
    running: bool,
    sources: Vec<Source>,
    backlog: Backlog,
    outbox: Vec<Unsent>,
    unreadable_last_week: usize,
    refused_last_week: usize,
}

#[derive(Serialize)]
struct Source {
    name: String,
    last_good_read: Option<String>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Backlog {
    spooled: usize,
    logs_to_fetch: usize,
    reports_for_next_digests: usize,
}

#[derive(Serialize)]
struct Unsent {
    id: i64,
    to: String,
    subject: String,
    state: &'static str,
    tries: u32,
    error: Option<String>,
}

/// Exits with 1 if it is unhealthy.
pub fn run(context: &mut Context) -> Result<ExitCode> {
    let status = context.visit()?.view(gather)?;
    if context.out.json {
        context.out.value(&status)?
    } else {
        print(&status, &mut context.out)?
    }
    Ok(if status.healthy {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn gather(view: View) -> Result<Status> {
    let View { store, config, now } = view;
    let mut problems = Vec::new();
    let mut sources = Vec::new();
    for name in config.sources.iter().map(|source| &source.name) {
        let (last_good, error) = store
            .source(name)?
            .map_or((None, None), |row| (row.last_good, row.error));
        problems.extend(match (last_good, &error) {
            (_, Some(_)) => Some(format!("{name} is down")),
            (None, _) => Some(format!("{name} has not been read yet")),
            (Some(time), _) if now.since(time) > config.alert_after => Some(format!(
                "{name} has not been read since {}; is the daemon running?",
                time.iso()
            )),
            _ => None,
        });
        sources.push(Source {
            name: name.clone(),
            last_good_read: last_good.map(Time::iso),
            error,
        });
    }
    problems.extend(view.blind_spots()?.iter().map(BlindSpot::problem));
    let spooled = spool::list(&config.spool_dir).unwrap_or_default();
    let oldest = spooled
        .first()
        .and_then(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
    if oldest.is_some_and(|age| age > config.alert_after) {
        problems.push("submissions are not being picked up; is the daemon running?".into());
    }
    let unreadable = store.troubled_mails_since(Fate::Unreadable, now - days(7))?;
    if unreadable > 0 && config.operator.is_none() {
        problems.push("mail could not be read, and nobody is told; set `operator`".into());
    }
    let unsent = store.unsent()?;
    problems.extend(unsent.iter().filter_map(|row| {
        match row.state {
            OutboxState::Parked => Some(format!(
                "digest {0} to {1} is parked; `resend {0}` queues it again",
                row.id, row.to
            )),
            _ => row
                .error
                .as_ref()
                .map(|_| format!("digest {} to {} is delayed", row.id, row.to)),
        }
    }));
    Ok(Status {
        healthy: problems.is_empty(),
        problems,
        running: Store::is_owned(&config.state_dir),
        sources,
        backlog: Backlog {
            spooled: spooled.len(),
            logs_to_fetch: store.logs_waiting()?,
            reports_for_next_digests: store.reports_waiting()?,
        },
        outbox: unsent
            .into_iter()
            .map(|row| Unsent {
                id: row.id.0,
                to: row.to.to_string(),
                subject: row.subject,
                state: row.state.name(),
                tries: row.tries,
                error: row.error,
            })
            .collect(),
        unreadable_last_week: unreadable,
        refused_last_week: store.troubled_mails_since(Fate::Refused, now - days(7))?,
    })
}

fn print(status: &Status, out: &mut Output) -> Result<()> {
    let verdict = if status.healthy {
        (Tone::Good, "Healthy")
    } else {
        (Tone::Bad, "Unhealthy")
    };
    out.parts(&[
        verdict,
        (
            Tone::Plain,
            if status.running {
                "; the daemon is running"
            } else {
                "; no daemon is running"
            },
        ),
    ])?;
    status
        .problems
        .iter()
        .try_for_each(|problem| out.field("problem", Some(problem)))?;
    for Source {
        name,
        last_good_read,
        error,
    } in &status.sources
    {
        let error = error
            .as_ref()
            .map(|error| format!("; {error}"))
            .unwrap_or_default();
        out.field(
            "source",
            Some(&format!(
                "{name}: last good read {}{error}",
                last_good_read.as_deref().unwrap_or("never")
            )),
        )?;
    }
    let Backlog {
        spooled,
        logs_to_fetch,
        reports_for_next_digests,
    } = status.backlog;
    out.field(
        "backlog",
        Some(&format!(
            "{} in the spool, {} to fetch, {} for the next digests",
            count(spooled, "file"),
            count(logs_to_fetch, "log"),
            count(reports_for_next_digests, "report")
        )),
    )?;
    out.field("outbox", status.outbox.is_empty().then_some("empty"))?;
    for Unsent {
        id,
        to,
        state,
        tries,
        error,
        ..
    } in &status.outbox
    {
        out.field(
            "outbox",
            Some(&format!(
                "digest {id} to {to}: {state}, tried {}; {}",
                count(*tries as usize, "time"),
                error.as_deref().unwrap_or("no error")
            )),
        )?;
    }
    let troubled = format!(
        "{} could not be read, {} refused",
        count(status.unreadable_last_week, "mail"),
        status.refused_last_week
    );
    out.field(
        "last week",
        (status.unreadable_last_week + status.refused_last_week > 0).then_some(&troubled),
    )
}
