//! Whether silence can be trusted. `status --json` prints these types' fields.

use crate::base::time::{Time, days};
use crate::query::View;
use crate::source::spool;
use crate::store::{Alarm, Fate, OutboxState, Store};
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
pub struct Health {
    pub healthy: bool,
    pub problems: Vec<String>,
    pub running: bool,
    pub sources: Vec<SourceHealth>,
    pub backlog: Backlog,
    pub outbox: Vec<Unsent>,
    pub unreadable_last_week: usize,
    pub refused_last_week: usize,
}

#[derive(Serialize)]
pub struct SourceHealth {
    pub name: String,
    pub last_good_read: Option<String>,
    pub error: Option<String>,
}
#[derive(Serialize)]
pub struct Backlog {
    pub spooled: usize,
    pub logs_to_fetch: usize,
    pub reports_for_next_digests: usize,
}

#[derive(Serialize)]
pub struct Unsent {
    pub id: i64,
    pub to: String,
    pub subject: String,
    pub state: &'static str,
    pub tries: u32,
    pub error: Option<String>,
}

pub fn health(view: View) -> Result<Health> {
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
        sources.push(SourceHealth {
            name: name.clone(),
            last_good_read: last_good.map(Time::iso),
            error,
        });
    }
    problems.extend(view.alarms()?.iter().map(Alarm::problem));
    let spooled = spool::list(&config.spool_dir).unwrap_or_default();
    let oldest = spooled
        .first()
        .and_then(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
    if oldest.is_some_and(|age| age > config.alert_after) {
        problems.push(
            "what `fallout-digest submit` has queued is not being read; is the daemon running?"
                .into(),
        );
    }
    let unreadable = store.troubled_mails_since(Fate::Unreadable, now - days(7))?;
    if unreadable > 0 && config.operator.is_none() {
        problems.push("mail could not be read, and nobody is told; set `operator`".into());
    }
    let unsent = store.unsent()?;
    problems.extend(unsent.iter().filter_map(|row| {
        match row.state {
            OutboxState::Parked => Some(format!(
                "digest {0} to {1} could not be delivered, and is parked until you run `resend {0}`",
                row.id, row.to
            )),
            _ => row
                .error
                .as_ref()
                .map(|_| format!("digest {} to {} is delayed", row.id, row.to)),
        }
    }));
    Ok(Health {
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
