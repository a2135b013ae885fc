//! `status`: whether silence can be trusted.

use std::process::ExitCode;

use anyhow::Result;

use super::context::Context;
use super::output::{Output, Tone};
use crate::base::counts::count;
use crate::pipeline::alarms::health::{Backlog, Health, SourceHealth, Unsent, health};

/// Exits with 1 if it is unhealthy.
pub fn run(context: &mut Context) -> Result<ExitCode> {
    let status = context.visit()?.view(health)?;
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

fn print(status: &Health, out: &mut Output) -> Result<()> {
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
    for SourceHealth {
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
                "{name}: last read without trouble: {}{error}",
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
            "{} queued by `fallout-digest submit`, {} to fetch, {} waiting for the next digests",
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
        "{} could not be read, and {} failed the sender checks",
        count(status.unreadable_last_week, "mail"),
        status.refused_last_week
    );
    out.field(
        "last week",
        (status.unreadable_last_week + status.refused_last_week > 0).then_some(&troubled),
    )
}
