//! `check`: tries the config against the real sources and relay, and changes nothing.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::config::{Mirror, Source};
use crate::daemon::sources::{self, Feed, Word};
use crate::pipeline::{Content, Reader};
use crate::source::Position;
use crate::store::Store;
use crate::text::count;
use crate::time::Time;
use crate::{daemon, deliver};

#[derive(Serialize)]
struct Finding {
    name: String,
    ok: bool,
    detail: String,
}

fn finding(name: impl ToString, result: Result<String>) -> Finding {
    Finding {
        name: name.to_string(),
        ok: result.is_ok(),
        detail: result.unwrap_or_else(|error| format!("{error:#}")),
    }
}

pub fn run(context: &mut Context) -> Result<()> {
    let reader = Arc::new(Reader::new(context.config()?));
    let config = &reader.config;
    let delivery = config.sending()?;
    let state = Store::visit(&config.state_dir)
        .and_then(|store| store.map_or(Ok("not made yet"), |store| store.verify().map(|()| "sound")));
    let mut findings = vec![
        finding(config.path.display(), Ok("the config is valid".into())),
        finding(config.state_dir.display(), state.map(|state| format!("the state is {state}"))),
    ];
    for host in &config.log_hosts {
        let result = host.roots.load().and_then(|_| match &host.mirror {
            Some(Mirror::Folder(folder)) if !folder.is_dir() => {
                Err(anyhow!("its mirror {} is not a folder", folder.display()))
            }
            _ => Ok("logs are fetched from here".into()),
        });
        findings.push(finding(&host.url, result));
    }
    daemon::block_on(async {
        for source in &config.sources {
            findings.push(finding(&source.name, count_reports(source, &reader).await));
        }
        findings.push(finding("delivery", deliver::check(delivery).await));
        Ok(())
    })?;
    if context.out.json {
        context.out.value(&findings)?;
    }
    for Finding { name, ok, detail } in findings.iter().filter(|_| !context.out.json).collect::<Vec<_>>() {
        let verdict = if *ok { (Tone::Good, "ok      ") } else { (Tone::Bad, "FAILED  ") };
        context.out.parts(&[verdict, (Tone::Strong, name), (Tone::Plain, &format!(": {detail}"))])?;
    }
    let failed: Vec<_> = findings
        .iter()
        .filter(|finding| !finding.ok)
        .map(|finding| format!("{}: {}", finding.name, finding.detail))
        .collect();
    ensure!(failed.is_empty(), "the check failed for {}", failed.join("; "));
    Ok(())
}

async fn count_reports(source: &Source, reader: &Arc<Reader>) -> Result<String> {
    let (sender, mut messages) = sources::channel();
    let feed = Feed::new(None, reader.clone(), sender, false);
    tokio::spawn(feed.follow(source.clone(), Position::start(source.since.floor(Time::now())), Vec::new()));
    let (mut reports, mut watched, mut newest, mut unreadable, mut refused) = (HashSet::new(), 0, None, 0, 0);
    while let Some((_, word)) = messages.recv().await {
        let parsed = match word {
            Word::Mail(parsed) => parsed.await??,
            Word::Ended(Some(trouble)) => return Err(anyhow!(trouble)),
            Word::Ended(None) => break,
        };
        for intake in parsed.intakes {
            match intake.content {
                Content::Report(event, _) if reports.insert(event.report.identity()) => {
                    let subject = event.report.subject();
                    watched += usize::from(reader.config.watches.iter().any(|watch| watch.matches(&subject)));
                    newest = newest.max(intake.date);
                }
                Content::Unreadable(..) => unreadable += 1,
                Content::Refused(_) => refused += 1,
                _ => {}
            }
        }
    }
    let parts = [
        Some(count(reports.len(), "recent report")),
        Some(format!("{watched} watched")).filter(|_| !reports.is_empty()),
        newest.map(|date: Time| format!("the newest from {}", date.date())),
        (unreadable > 0).then(|| format!("{unreadable} unreadable")),
        (refused > 0).then(|| format!("{refused} refused for their sender")),
    ];
    Ok(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
