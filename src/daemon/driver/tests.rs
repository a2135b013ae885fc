//! Timelines: real mail text through the loop and the whole pipeline, on a fake clock.

mod alarms;
mod cluster;
mod deadlines;
mod fake;
mod fixes;
mod good_builds;
mod lifecycle;
mod missing;
mod oracle;
mod scheduling;
mod strangers;
mod told;
mod upkeep;

use std::time::Duration;

use jiff::tz::TimeZone;

use super::*;
use crate::base::time::{HOUR, days};
use crate::config::Config;
use crate::digest::Digest;
use crate::intake::ReportId;
use crate::pipeline::Reader;
use crate::store::{Store, Transaction};
use crate::track::Failure;
use crate::track::mute::{Mute, Scope};
use fake::World;

const AMD64: &str = "151amd64-default";
const I386: &str = "144i386-quarterly";
const MAIN: &str = "main-amd64-default";
const HEADER: &str = "a.c:1:1: fatal error: 'png.h' file not found";
const SYMBOL: &str = "ld: error: undefined symbol: mesh_init";
const DAILY: &str = "[[watch]]\nnotify = \"me@example.org\"\nports = \"*\"\ntimezone = \"UTC\"\n";
const WEEKLY: &str = "[[watch]]\nnotify = \"boss@example.org\"\nports = \"*\"\ntimezone = \"UTC\"\nschedule = \"weekly\"\n";
const HOST: &str = "[[log_host]]\nurl = \"https://pkg.example/\"\n";

/// A build's mail. Its build is named after its time.
fn mail(port: &str, target: &str, error: &str, time: Time) -> String {
    let package = format!("{}-1.0", port.rsplit('/').next().unwrap());
    let (date, started) = (
        time.format("%a, %d %b %Y %T +0000", &TimeZone::UTC),
        time.iso(),
    );
    format!(
        "From: pkg-fallout@example.org\nDate: {date}\nSubject: [package - {target}][{port}] Failed for {package} in build\n\n\
        Maintainer: me@example.org\nLog URL: https://pkg.example/data/{target}/b{}/logs/{package}.log\nLog:\n\n\
        build started at {started}\nport directory: /usr/ports/{port}\nPort dir last git commit: c0ffee\n<snip>\n{error}\n*** Error code 1\n",
        time.0 / 1000
    )
}

struct Timeline {
    pipeline: Pipeline,
    world: World,
    now: Time,
}

impl Timeline {
    /// Starts on Monday 5 October 2026 at 08:00 UTC.
    fn new(config: &str) -> Timeline {
        let pipeline = Pipeline::new(
            Store::in_memory().unwrap(),
            Reader::new(Config::builtin().unwrap()),
        );
        let now = Time::parse_date("2026-10-05").unwrap() + 8 * HOUR;
        Timeline {
            pipeline,
            world: World::default(),
            now,
        }
        .with_config(config)
    }

    fn with_config(self, config: &str) -> Timeline {
        // Most timelines go by their mails alone, and have no use for word that the logs are
        // missing.
        let patience = if config.contains("[[source]]") || config.contains("alert_after") {
            ""
        } else {
            "alert_after = \"9999d\""
        };
        let config = Config::parse(&format!("{patience}\n{config}\n{HOST}"), ".".as_ref()).unwrap();
        let mut timeline = Timeline {
            pipeline: self.pipeline.with_reader(Reader::new(config)),
            ..self
        };
        timeline.run(Mode::Preview);
        timeline
    }

    /// Runs one pass, and gives the digests that the relay took.
    fn run(&mut self, mode: Mode) -> Vec<Digest> {
        self.run_until(mode, None)
            .into_iter()
            .map(|(_, digest)| digest)
            .collect()
    }

    /// Runs the daemon for this long, and gives the digests with how long after its start each was
    /// taken.
    fn serve(&mut self, length: Duration) -> Vec<(Duration, Digest)> {
        let start = self.now;
        let sent = self.run_until(Mode::Daemon, Some(start + length));
        sent.into_iter()
            .map(|(time, digest)| (time.since(start), digest))
            .collect()
    }

    fn run_until(&mut self, mode: Mode, stop: Option<Time>) -> Vec<(Time, Digest)> {
        let mut outside = self.world.outside(self.pipeline.reader(), self.now, stop);
        run(&self.pipeline, mode, &mut outside).unwrap();
        self.now = outside.now();
        outside.sent
    }

    fn read<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> T {
        self.pipeline
            .view(self.now, |view| work(view.store))
            .unwrap()
    }

    fn write(&self, work: impl FnOnce(&Transaction) -> Result<()>) {
        self.pipeline
            .update(self.now, |update| work(update.store))
            .unwrap();
    }

    fn receive(&mut self, raw: &str) {
        self.world.mail(self.now, raw);
        self.run(Mode::Preview);
    }

    fn fail(&mut self, port: &str, target: &str, error: &str) {
        self.now = self.now + MINUTE;
        self.receive(&mail(port, target, error, self.now));
    }

    /// From now on the host has the log of the mail that came at `index`, and it is `text`.
    fn fetched(&mut self, index: usize, text: &str) {
        let link = self.world.links[index].clone();
        self.world.logs.insert(link, text.to_owned());
        self.now = self.now + HOUR;
        self.run(Mode::Preview);
    }

    /// A later build of `target` finishes with this data.
    fn build_data(&mut self, target: &str, data: serde_json::Value) {
        self.now = self.now + MINUTE;
        self.world
            .publish(target, &format!("b{}", self.now.0 / 1000), self.now, data);
        self.run(Mode::Preview);
    }

    /// `list` is `built`, `ignored`, `skipped` or `failed`.
    fn listed(&mut self, port: &str, target: &str, list: &str) {
        let package = format!("{}-1.0", port.rsplit('/').next().unwrap());
        self.build_data(target, serde_json::json!({ "ports": { list: [{ "origin": port, "pkgname": package, "phase": "build" }] } }));
    }

    /// Lets time pass, and sends what is then due.
    fn after(&mut self, length: Duration) -> Vec<Digest> {
        self.now = self.now + length;
        self.run(Mode::Once)
    }

    /// The text of the one digest that is due after a day.
    #[track_caller]
    fn tomorrow(&mut self) -> String {
        let mut digests = self.after(days(1));
        assert_eq!(
            digests.len(),
            1,
            "{:#?}",
            digests.iter().map(Digest::printed).collect::<Vec<_>>()
        );
        digests.remove(0).printed()
    }

    #[track_caller]
    fn tomorrow_is_silent(&mut self) {
        assert_eq!(
            self.after(days(1))
                .iter()
                .map(Digest::printed)
                .collect::<String>(),
            ""
        );
    }

    /// Forces a digest by an unrelated failure, to see what it carries along.
    #[track_caller]
    fn carried_along(&mut self) -> String {
        self.fail(
            &format!("other/p{}", self.now.0 / 1000),
            "other",
            "error: unrelated",
        );
        self.tomorrow()
    }

    /// Adds a mute for everyone, which `limit` may narrow.
    fn mute(&self, scope: Scope, limit: impl FnOnce(Mute) -> Mute) {
        self.write(|store| {
            store.add_mute(
                &limit(Mute::new(scope, self.now, store.newest_report_id()?)),
                None,
            )
        });
    }

    fn open(&self) -> Vec<Failure> {
        let mut failures = self.read(Store::unsettled_failures);
        failures.retain(|failure| failure.state(self.now).is_open());
        failures
    }
}

/// The text with its wrapping undone.
fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(flat(text).contains(words), "{words:?} is not in:\n{text}");
}

/// The number of mails with which a digest begins.
fn mails_counted(text: &str) -> usize {
    let number = text
        .lines()
        .find_map(|line| line.split_once(" mail")?.0.replace(',', "").parse().ok());
    number.unwrap_or(0)
}

/// Asserts that a digest counts so many mails, and calls none of them a repeat, muted or over.
fn assert_is_about_mails(text: &str, mails: usize) {
    assert_eq!(mails_counted(text), mails, "{text}");
    assert!(
        !text.contains("\nThe other ") && !text.contains("what you know"),
        "{text}"
    );
}
