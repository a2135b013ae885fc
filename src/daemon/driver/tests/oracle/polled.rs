//! A simulated bot that sends no mail, and is polled once a day. It may run many times in between,
//! so a failure can come and go unseen. Each digest must have just the news of how the bot stands
//! now.

use fastrand::Rng;

use super::super::*;
use crate::base::time::{DAY, MINUTE};
use crate::fetch::poll::{Run, Seen};
use crate::intake::submission::{Submission, SubmittedBy};
use crate::pipeline::record::arrivals::record_arrival;

const DAYS: u32 = 8;

pub fn config() -> String {
    "[[watch]]\nnotify = 'me@example.org'\nports = '*'\ntimezone = 'UTC'\nheartbeat = false".into()
}

/// One run, with its error if it failed.
type BotRun = (Run, Option<String>);

fn commit(number: u64) -> String {
    format!("c{number:011}")
}

/// Stores the runs that the source would report.
fn poll(timeline: &Timeline, seen: &mut Seen, runs: &[BotRun]) {
    let listed = runs.iter().map(|(run, _)| run.clone()).collect();
    let report = |run: Run| {
        let submission = Submission {
            by: SubmittedBy::GnBot,
            farm: Some("bots".into()),
            port: Some("linux".into()),
            target: Some("default".into()),
            commit: Some(commit(run.number)),
            has_log: true,
            ..Submission::of_build(run.number, run.failed, run.time)
        };
        let error = runs[run.number as usize].1.as_ref();
        let log = error.map(|name| format!("a.c:1:1: error: unknown type name '{name}'\nninja: build stopped: subcommand failed.\n"));
        (submission, log.unwrap_or_default())
    };
    let reports = seen
        .take_deciding(listed, Time::BEGINNING)
        .into_iter()
        .map(report)
        .collect();
    let arrivals = timeline
        .pipeline
        .reader()
        .read_findings(reports, Vec::new())
        .unwrap();
    let stored = timeline.pipeline.update(timeline.now, |update| {
        arrivals.into_iter().try_for_each(|arrival| {
            record_arrival(update.store, update.reader, update.now, "bots", arrival).map(drop)
        })
    });
    stored.unwrap();
}

pub fn play(timeline: &mut Timeline, mut random: Rng) -> Result<String, String> {
    let (mut runs, mut seen, mut story) = (Vec::<BotRun>::new(), Seen::default(), String::new());
    let (start, mut told) = (timeline.now, None);
    for day in 0..DAYS {
        timeline.now = start + DAY * day;
        for turn in 0..random.u32(..12) {
            let number = runs.len() as u64;
            let error = match random.u8(..8) {
                0 => None,
                1 => Some(format!("type{number}_t")),
                _ => runs.last().and_then(|(_, error)| error.clone()),
            };
            let time = timeline.now - HOUR + MINUTE * turn;
            runs.push((
                Run {
                    number,
                    failed: error.is_some(),
                    time,
                    status: 0,
                },
                error,
            ));
        }
        poll(timeline, &mut seen, &runs);
        let text = String::from_iter(
            timeline
                .run(Mode::Once)
                .iter()
                .map(|digest| digest.printed()),
        );
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let error = runs.last().and_then(|(_, error)| error.clone());
        story += &format!(
            "day {day}: {} runs, now {error:?}, told {told:?}\n{text}\n",
            runs.len()
        );
        let last_good = runs.iter().rposition(|(run, _)| !run.failed);
        let range = last_good
            .filter(|good| runs.get(good + 1).is_some_and(|(_, first)| *first == error))
            .map(|good| format!("{}..{}", commit(good as u64), commit(good as u64 + 1)));
        let is_right = match &error {
            _ if error == told => text.is_empty(),
            Some(error) => {
                text.contains(error)
                    && range.map_or(!text.contains("within the commits"), |range| {
                        text.contains(&range)
                    })
            }
            None => text.contains("FIXED linux") && !text.contains("NEW"),
        };
        if !is_right {
            return Err(format!(
                "{story}the digest of day {day} does not say how the bot stands"
            ));
        }
        told = error;
    }
    Ok(story)
}
