//! `check`: tries the config against the real sources and relay, and changes nothing.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::config::{Config, Mirror, Source};
use crate::counts::count;
use crate::daemon::feed::{Feed, Reads};
use crate::driver::Event;
use crate::pipeline::{Arrival, Reader};
use crate::report::recognise::Content;
use crate::source::Position;
use crate::store::Store;
use crate::time::Time;
use crate::{daemon, deliver};

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
}

fn check(name: impl ToString, result: Result<String>) -> Check {
    Check {
        name: name.to_string(),
        ok: result.is_ok(),
        detail: result.unwrap_or_else(|error| format!("{error:#}")),
    }
}

pub fn run(context: &mut Context) -> Result<()> {
    let reader = Arc::new(Reader::new(context.config()?));
    let config = &reader.config;
    let delivery = config.sending()?;
    let state = Store::visit(&config.state_dir).and_then(|store| {
        store.map_or(Ok("not made yet"), |store| store.verify().map(|()| "sound"))
    });
    let mut checks = vec![
        check(config.name(), Ok("the config is valid".into())),
        check(
            config.state_dir.display(),
            state.map(|state| format!("the state is {state}")),
        ),
    ];
    for host in &config.log_hosts {
        let result = host.roots.load().and_then(|_| match &host.mirror {
            Some(Mirror::Folder(folder)) if !folder.is_dir() => {
                Err(anyhow!("its mirror {} is not a folder", folder.display()))
            }
            _ => Ok("logs are fetched from here".into()),
        });
        checks.push(check(&host.url, result));
    }
    daemon::with_runtime(|runtime| {
        for source in &config.sources {
            checks.push(check(
                &source.name,
                runtime.block_on(count_reports(source, &reader)),
            ));
        }
        checks.push(check(
            "delivery",
            runtime.block_on(deliver::check(delivery)),
        ));
        Ok(())
    })?;
    if context.out.json {
        context.out.value(&checks)?;
    } else {
        for Check { name, ok, detail } in &checks {
            let verdict = if *ok {
                (Tone::Good, "ok      ")
            } else {
                (Tone::Bad, "FAILED  ")
            };
            context.out.parts(&[
                verdict,
                (Tone::Strong, name),
                (Tone::Plain, &format!(": {detail}")),
            ])?;
        }
    }
    let failed: Vec<_> = checks
        .iter()
        .filter(|check| !check.ok)
        .map(|check| format!("{}: {}", check.name, check.detail))
        .collect();
    ensure!(
        failed.is_empty(),
        "the check failed for {}",
        failed.join("; ")
    );
    Ok(())
}

/// Reads the source as a first run would, and says what it holds.
async fn count_reports(source: &Source, reader: &Arc<Reader>) -> Result<String> {
    let mut tasks = tokio::task::JoinSet::new();
    let (feed, mut events) = Feed::new(reader.clone(), Reads::Once, &mut tasks);
    tasks.spawn(feed.follow(
        source.clone(),
        Position::start(source.since.floor(Time::now())),
        Vec::new(),
    ));
    let mut tally = Tally::default();
    loop {
        match events.recv().await {
            Some(Event::Mail(_, batch)) => batch
                .arrivals
                .iter()
                .for_each(|arrival| tally.add(arrival, &reader.config)),
            Some(Event::ReadEnded(_, None)) => return Ok(tally.words()),
            Some(Event::ReadEnded(_, Some(trouble))) => return Err(anyhow!(trouble)),
            _ => return Err(anyhow!("its read ended without a result")),
        }
    }
}

/// What was found in one source.
#[derive(Default)]
struct Tally {
    reports: HashSet<u64>,
    watched: usize,
    newest: Option<Time>,
    unreadable: usize,
    refused: usize,
}

impl Tally {
    fn add(&mut self, arrival: &Arrival, config: &Config) {
        match &arrival.content {
            Content::Report(diagnosed) if self.reports.insert(diagnosed.report.identity()) => {
                self.watched += usize::from(config.watches(&diagnosed.report.watch_key()));
                self.newest = self.newest.max(arrival.date);
            }
            Content::Unreadable(_) => self.unreadable += 1,
            Content::Refused(_) => self.refused += 1,
            _ => {}
        }
    }

    fn words(&self) -> String {
        let mut parts = vec![count(self.reports.len(), "recent report")];
        if !self.reports.is_empty() {
            parts.push(format!("{} watched", self.watched));
        }
        if let Some(date) = self.newest {
            parts.push(format!("the newest from {}", date.date()));
        }
        if self.unreadable > 0 {
            parts.push(format!("{} unreadable", self.unreadable));
        }
        if self.refused > 0 {
            parts.push(format!("{} refused for their sender", self.refused));
        }
        parts.join(", ")
    }
}
