//! Timelines: real mail text through the whole pipeline, on a fake clock.

mod lifecycle;
mod scheduling;
mod upkeep;

use std::time::Duration;

use jiff::tz::TimeZone;

use super::*;
use crate::config::Trust;
use crate::digest::Digest;
use crate::fetch::build_data::{Answer, Build};
use crate::time::{HOUR, MINUTE, Time, days};
use crate::track::Failure;

const AMD64: &str = "151amd64-default";
const I386: &str = "144i386-quarterly";
const MAIN: &str = "main-amd64-default";
const HEADER: &str = "a.c:1:1: fatal error: 'png.h' file not found";
const SYMBOL: &str = "ld: error: undefined symbol: mesh_init";
const DAILY: &str = "[[watch]]\nnotify = \"me@example.org\"\nports = \"*\"\ntimezone = \"UTC\"\n";
const WEEKLY: &str =
    "[[watch]]\nnotify = \"boss@example.org\"\nports = \"*\"\ntimezone = \"UTC\"\nschedule = \"weekly\"\n";
const HOST: &str = "[[log_host]]\nurl = \"https://pkg.example/\"\n";

/// A build's mail. Its build is named after its time.
fn mail(port: &str, target: &str, error: &str, time: Time) -> String {
    let package = format!("{}-1.0", port.rsplit('/').next().unwrap());
    let (date, started) = (time.format("%a, %d %b %Y %T +0000", &TimeZone::UTC), time.iso());
    format!(
        "From: pkg-fallout@example.org\nDate: {date}\nSubject: [package - {target}][{port}] Failed for {package} in build\n\n\
        Maintainer: me@example.org\nLog URL: https://pkg.example/data/{target}/b{}/logs/{package}.log\nLog:\n\n\
        build started at {started}\nport directory: /usr/ports/{port}\nPort dir last git commit: c0ffee\n<snip>\n{error}\n*** Error code 1\n",
        time.0 / 1000
    )
}

struct Timeline {
    pipeline: Pipeline,
    now: Time,
}

impl Timeline {
    /// Starts on Monday 5 October 2026 at 08:00 UTC.
    fn new(config: &str) -> Timeline {
        let pipeline = Pipeline::new(Store::in_memory().unwrap(), Reader::new(Config::builtin().unwrap()));
        Timeline { pipeline, now: Time::parse_date("2026-10-05").unwrap() + 8 * HOUR }.with_config(config)
    }

    fn with_config(self, config: &str) -> Timeline {
        let config = Config::parse(&format!("{config}\n{HOST}"), ".".as_ref()).unwrap();
        let pipeline = Pipeline::new(self.pipeline.store, Reader::new(config));
        pipeline.start(self.now).unwrap();
        Timeline { pipeline, now: self.now }
    }

    fn receive(&mut self, raw: &str) {
        for intake in
            self.pipeline.reader.read(&raw.as_bytes().to_vec().into(), &Trust::default(), None).unwrap()
        {
            self.pipeline.take("test", intake, self.now).unwrap();
        }
    }

    fn fail(&mut self, port: &str, target: &str, error: &str) {
        self.now = self.now + MINUTE;
        self.receive(&mail(port, target, error, self.now));
    }

    /// The log that is at `index` in the queue turns out to be `text`.
    fn fetched(&mut self, index: usize, text: &str) {
        let (report, _) = self.pipeline.store.logs_due(self.now, 99).unwrap()[index];
        let log = crate::fetch::log::diagnose(
            &mut text.as_bytes(),
            &self.pipeline.reader.diagnoser,
            Default::default(),
        );
        self.pipeline.log_arrived(report, 0, Fetched::new(log.unwrap()), self.now).unwrap();
    }

    /// A later build of `target` finishes with this data.
    fn build_data(&mut self, target: &str, data: serde_json::Value) {
        self.now = self.now + MINUTE;
        let build = Build {
            name: format!("b{}", self.now.0 / 1000),
            started: self.now,
            ..serde_json::from_value(data).unwrap()
        };
        let jail =
            self.pipeline.store.jails().unwrap().into_iter().find(|jail| jail.target == target).unwrap();
        self.pipeline
            .builds_arrived(&jail, Answer { builds: vec![build], ..Answer::default() }, self.now)
            .unwrap();
    }

    /// `list` is `built`, `ignored`, `skipped` or `failed`.
    fn listed(&mut self, port: &str, target: &str, list: &str) {
        let package = format!("{}-1.0", port.rsplit('/').next().unwrap());
        self.build_data(target, serde_json::json!({ "ports": { list: [{ "origin": port, "pkgname": package, "phase": "build" }] } }));
    }

    fn send(&mut self, urgency: Urgency) -> Vec<Digest> {
        self.pipeline.tidy(self.now).unwrap();
        let round = self.pipeline.announce(urgency, self.now).unwrap();
        for row in self.pipeline.store.unsent().unwrap() {
            self.pipeline.delivered(row, Ok(()), self.now).unwrap();
        }
        round.drafts.into_iter().map(|draft| draft.digest).collect()
    }

    /// Lets time pass, and sends what is then due.
    fn after(&mut self, length: Duration) -> Vec<Digest> {
        self.now = self.now + length;
        self.send(Urgency::Once)
    }

    /// The text of the one digest that is due after a day.
    #[track_caller]
    fn tomorrow(&mut self) -> String {
        let mut digests = self.after(days(1));
        assert_eq!(digests.len(), 1, "{:#?}", digests.iter().map(Digest::printed).collect::<Vec<_>>());
        digests.remove(0).printed()
    }

    #[track_caller]
    fn tomorrow_is_silent(&mut self) {
        assert_eq!(self.after(days(1)).iter().map(Digest::printed).collect::<String>(), "");
    }

    /// Forces a digest by an unrelated failure, to see what it carries along.
    #[track_caller]
    fn carried_along(&mut self) -> String {
        self.fail(&format!("other/p{}", self.now.0 / 1000), "other", "error: unrelated");
        self.tomorrow()
    }

    fn open(&self) -> Vec<Failure> {
        self.pipeline.track().unwrap();
        self.pipeline
            .store
            .unsettled_failures()
            .unwrap()
            .into_iter()
            .filter(|failure| failure.state(self.now).is_open())
            .collect()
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
