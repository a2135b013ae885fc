//! The `metrics_file`, in Prometheus's text format, for node_exporter's textfile collector.
//!
//! No metric has a label per port, so the number of series does not grow with the failures.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::time::Time;
use crate::pipeline::alarms::health::health;
use crate::present::group::blocks;
use crate::query::View;
use crate::store::OutboxState;
use crate::system::files;
use crate::track::State;
use crate::track::problem::PortState;

/// One value of a gauge, with its label's name and value if it has one.
type Sample<'a> = (Option<(&'static str, &'a str)>, u64);

/// Replaces the file at once, so that a reader never sees a part of it.
pub fn publish(view: View, path: &Path) -> Result<()> {
    let text = render(view)?;
    let folder = path.parent().context("it has no folder")?;
    files::create_folder(folder)
        .and_then(|()| files::write_whole(folder, path, text.as_bytes(), 0o644))
        .with_context(|| format!("cannot write the metrics to {}", path.display()))
}

fn render(view: View) -> Result<String> {
    let View { store, config, now } = view;
    let health = health(view)?;
    let mut open = view.watched_failures()?;
    open.retain(|failure| failure.state(now).is_open());
    let unseen = open
        .iter()
        .filter(|failure| failure.state(now) == State::NotSeen)
        .count();

    let problems = view.open_port_problems()?;
    let in_state = |state| {
        [(
            None,
            problems
                .iter()
                .filter(|problem| problem.port_state() == Some(state))
                .count() as u64,
        )]
    };
    let age = |time: Time| now.since(time).as_secs();
    let (mut up, mut read_ages, mut report_ages) = (Vec::new(), Vec::new(), Vec::new());
    for source in &config.sources {
        let label = Some(("source", source.name.as_str()));
        let row = store.source(&source.name)?;
        up.push((
            label,
            row.as_ref()
                .is_some_and(|row| row.error.is_none() && row.last_good.is_some())
                .into(),
        ));
        read_ages.extend(
            row.and_then(|row| row.last_good)
                .map(|time| (label, age(time))),
        );
        report_ages.extend(
            store
                .last_report_from(&source.name)?
                .map(|time| (label, age(time))),
        );
    }
    let outbox = [OutboxState::Queued, OutboxState::Parked].map(|state| {
        let digests = health
            .outbox
            .iter()
            .filter(|digest| digest.state == state.name());
        (Some(("state", state.name())), digests.count() as u64)
    });

    Ok([
        gauge(
            "healthy",
            "1 if the status command finds no problem, and else 0.",
            &[(None, health.healthy.into())],
        ),
        gauge(
            "open_failures",
            "Watched failures that are not known to be over.",
            &[(None, open.len() as u64)],
        ),
        gauge(
            "unseen_failures",
            "Open failures that have not been reported for over 21 days.",
            &[(None, unseen as u64)],
        ),
        gauge(
            "blocked_ports",
            "Ports that open failures keep from building, at least.",
            &[(None, blocks(open.iter()) as u64)],
        ),
        gauge(
            "watched_ports_blocked",
            "Watched ports that builds skip behind another port.",
            &in_state(PortState::Blocked),
        ),
        gauge(
            "watched_ports_marked",
            "Watched ports that the builder ignores.",
            &in_state(PortState::Marked),
        ),
        gauge(
            "watched_ports_expiring",
            "Watched ports with an expiration date.",
            &in_state(PortState::Expires),
        ),
        gauge(
            "source_up",
            "1 if the last read of the source went well, and else 0.",
            &up,
        ),
        gauge(
            "source_last_good_read_age_seconds",
            "Time since the source was last read to its end.",
            &read_ages,
        ),
        gauge(
            "source_last_report_age_seconds",
            "Time since a report last came by the source.",
            &report_ages,
        ),
        gauge(
            "outbox_digests",
            "Digests that have not been delivered.",
            &outbox,
        ),
        gauge(
            "written_timestamp_seconds",
            "When this file was written. The ages count up to then.",
            &[(None, age(Time::default()))],
        ),
    ]
    .concat())
}

fn gauge(name: &str, help: &str, samples: &[Sample]) -> String {
    let mut text =
        format!("# HELP fallout_digest_{name} {help}\n# TYPE fallout_digest_{name} gauge\n");
    for (label, value) in samples {
        let label = label.map(|(name, text)| {
            let text = text
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            format!("{{{name}=\"{text}\"}}")
        });
        text += &format!(
            "fallout_digest_{name}{} {value}\n",
            label.unwrap_or_default()
        );
    }
    text
}
