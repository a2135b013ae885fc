//! A simulated poudriere farm, which knows what really happened in each of its builds.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use jiff::tz::TimeZone;
use serde_json::json;

use crate::base::time::{HOUR, MINUTE, Time, days};
use crate::daemon::driver::tests::fake::{BUILDER, World};

pub const PORTS: [&str; 3] = ["a/plain", "b/flavored", "c/default"];
const TARGETS: [&str; 2] = ["151amd64-default", "144i386-default"];
const POINT_RELEASE: &str = "145i386-default";
/// Each package, with its origin as the queue of a build spells it. That leaves out a default
/// flavor.
const PACKAGES: [(&str, &str); 4] = [
    (PORTS[0], "plain"),
    ("b/flavored@py311", "py311-flavored"),
    ("b/flavored@py312", "py312-flavored"),
    (PORTS[2], "py311-default"),
];
const NEW_DEFAULT: &str = "py312-default";
/// The line that the suppressing rule is for, and its mark.
pub const NOISE_MARK: &str = "optional_plugin";
const NOISE: &str = "probe.c:1:1: error: unknown type name 'optional_plugin'";

/// The flavor of a package, as logs and build data name it. It is empty for a port without flavors.
fn flavor_of(package: &str) -> &str {
    package.split_once('-').map_or("", |(flavor, _)| flavor)
}

/// One thing that is wrong with a port. Its mark appears in a digest only if that shows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    pub mark: String,
    text: String,
    /// No rule knows it, or it points at the builder. Either way it is a log's only error.
    is_alone: bool,
}

/// One package's build on one target.
#[derive(Clone, Debug)]
pub struct Build {
    pub port: &'static str,
    package: &'static str,
    name: String,
    started: Time,
    pub version: u32,
    /// In the order in which the log has them. A good build has none.
    pub errors: Vec<Error>,
    /// Its log starts with the harmless line, which counts as an error while no rule suppresses it.
    pub has_noise: bool,
    is_mail_cut: bool,
    /// When the product is given its mail, its log, and the data of the run that it was part of.
    mail_at: Option<Time>,
    log_at: Option<Time>,
    data_at: Time,
}

/// A package on a target.
pub struct TargetState {
    pub port: &'static str,
    origin: &'static str,
    package: &'static str,
    pub target: &'static str,
    errors: Vec<Error>,
    needs_build: bool,
    /// A dependency has failed, so runs skip it.
    is_blocked: bool,
    pub builds: Vec<Build>,
}

enum Delivery {
    Mail(String),
    Log(String, String),
    Data(&'static str, Run),
}

/// One run of a jail, as its build data shows it.
#[derive(Clone)]
struct Run {
    name: String,
    started: Time,
    /// A run that a reboot cut short has no end.
    ended: Option<Time>,
    last_modified: Time,
    is_interrupted: bool,
    lists: BTreeMap<&'static str, Vec<serde_json::Value>>,
}

pub struct Farm {
    random: Rng,
    pub by_target: Vec<TargetState>,
    versions: HashMap<&'static str, u32>,
    targets: [&'static str; 2],
    /// Each target's last run. One that is restarted or resumed keeps its name.
    runs: HashMap<&'static str, Run>,
    /// The day of the point release, if there has been one.
    pub old_jail_stopped: Option<Time>,
    /// What is still to be handed to the product, with whether it could be news.
    deliveries: Vec<(Time, Delivery, bool)>,
    serial: u32,
    pub suppresses_noise: bool,
    pub muted: BTreeMap<&'static str, Time>,
    /// How many things have happened that could be news, and how many builds have been mailed.
    pub events: usize,
    pub mailed: usize,
    pub story: String,
}

impl Build {
    pub fn is_mailed(&self, now: Time) -> bool {
        self.mail_at.is_some_and(|time| time <= now)
    }

    pub fn is_published(&self, now: Time) -> bool {
        self.data_at <= now
    }

    /// Returns whether the product has been given this build's errors.
    pub fn is_evident(&self, now: Time) -> bool {
        self.is_mailed(now) && (!self.is_mail_cut || self.log_at.is_some_and(|time| time <= now))
    }

    /// Returns whether the product had all of it at once, so that nothing about it can come late.
    fn is_prompt(&self) -> bool {
        let day = self.started + days(1);
        self.is_evident(day)
            && self.is_published(day)
            && self.log_at.is_some_and(|time| time <= day)
    }
}

impl Farm {
    pub fn new(random: Rng) -> Farm {
        let mut by_target = Vec::new();
        for target in TARGETS {
            for (origin, package) in PACKAGES {
                by_target.push(TargetState {
                    port: origin.split('@').next().unwrap(),
                    origin,
                    is_blocked: false,
                    package,
                    target,
                    errors: Vec::new(),
                    needs_build: true,
                    builds: Vec::new(),
                });
            }
        }
        Farm {
            random,
            by_target,
            versions: HashMap::new(),
            targets: TARGETS,
            runs: HashMap::new(),
            old_jail_stopped: None,
            deliveries: Vec::new(),
            serial: 0,
            suppresses_noise: false,
            muted: BTreeMap::new(),
            events: 0,
            mailed: 0,
            story: String::new(),
        }
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }

    pub fn note_event(&mut self, what: String) {
        self.events += 1;
        self.story += &(what + "\n");
    }

    /// Chooses a port to mute until this time.
    pub fn mute(&mut self, until: Time) -> &'static str {
        let port = PORTS[self.random.usize(..PORTS.len())];
        self.muted.insert(port, until);
        self.note_event(format!("{port} is muted until {}", until.iso()));
        port
    }

    /// Changes the ports if the day is troubled, runs the builds of the night before `now`, and
    /// hands the world whatever has arrived by then.
    pub fn play_day(&mut self, world: &mut World, now: Time, is_troubled: bool) {
        self.story += &format!("\n---- {}\n", now.iso());
        for port in PORTS {
            if is_troubled && self.one_in(2) {
                self.change(port);
            }
        }
        if is_troubled {
            self.change_cluster(now);
        }
        // The day on which the old jail retires is news, and it depends on that jail's last run.
        self.events += usize::from(self.is_old_jail_live(now - days(1)));
        for (target, hours_ago) in self.targets.into_iter().zip([20, 19]) {
            if !is_troubled || !self.one_in(4) {
                self.run(target, now - hours_ago * HOUR, now, is_troubled);
            }
        }
        for (port, _) in self
            .muted
            .extract_if(.., |_, until| *until <= now)
            .collect::<Vec<_>>()
        {
            self.note_event(format!("the mute of {port} ends"));
        }
        let mut due: Vec<_> = self
            .deliveries
            .extract_if(.., |(time, ..)| *time <= now)
            .collect();
        self.random.shuffle(&mut due);
        for (_, delivery, is_event) in due {
            self.events += usize::from(is_event);
            match delivery {
                Delivery::Mail(raw) => world.mail(now, &raw),
                Delivery::Log(link, text) => drop(world.logs.insert(link, text)),
                Delivery::Data(target, run) => {
                    let data = json!({ "ports": run.lists, "last_modified": run.last_modified });
                    world.publish_at(
                        &format!("{BUILDER}{target}/"),
                        &run.name,
                        (run.started, run.ended),
                        data,
                    );
                }
            }
        }
        self.mailed = self
            .by_target
            .iter()
            .flat_map(|on_target| &on_target.builds)
            .filter(|build| build.is_mailed(now))
            .count();
    }

    fn is_old_jail_live(&self, now: Time) -> bool {
        self.old_jail_stopped
            .is_some_and(|stopped| now < stopped + days(super::DAYS_TO_RETIRE))
    }

    /// Returns whether the port's last build on each live target was good, and that the data shows
    /// it.
    pub fn builds_everywhere(&self, port: &str, now: Time) -> bool {
        let is_good = |on_target: &TargetState| {
            let last = on_target.builds.last();
            !on_target.needs_build
                && last.is_some_and(|build| build.errors.is_empty() && build.is_published(now))
        };
        !self.is_old_jail_live(now)
            && self
                .by_target
                .iter()
                .filter(|on_target| on_target.port == port)
                .all(is_good)
    }

    /// Plays the cluster's routine events: a new default flavor, a point release, and dependencies
    /// that break and are mended.
    fn change_cluster(&mut self, now: Time) {
        if self.one_in(10) {
            self.story += "the default flavor is py312\n";
            for on_target in self
                .by_target
                .iter_mut()
                .filter(|on_target| on_target.port == PORTS[2] && on_target.package != NEW_DEFAULT)
            {
                on_target.package = NEW_DEFAULT;
                on_target.needs_build = true;
            }
        }
        if self.old_jail_stopped.is_none() && self.one_in(30) {
            self.story += "there is a point release\n";
            self.old_jail_stopped = Some(now);
            self.targets[1] = POINT_RELEASE;
            for on_target in self
                .by_target
                .iter_mut()
                .filter(|on_target| on_target.target == TARGETS[1])
            {
                on_target.target = POINT_RELEASE;
                on_target.needs_build = true;
            }
        }
        for on_target in &mut self.by_target {
            if self.random.u8(..if on_target.is_blocked { 3 } else { 20 }) == 0 {
                on_target.is_blocked = !on_target.is_blocked;
            }
        }
    }

    /// An error that no port has had, or else one of the few that ports share.
    fn new_error(&mut self) -> Error {
        self.serial += 1;
        let word: String = self
            .serial
            .to_string()
            .bytes()
            .map(|digit| char::from(digit - b'0' + b'g'))
            .collect();
        let error = |mark: String, text: &str, is_alone| Error {
            text: text.replace("MARK", &mark),
            mark,
            is_alone,
        };
        match self.random.u8(..10) {
            0..=2 => error(
                format!("own_{word}_t"),
                "a.c:1:1: error: unknown type name 'MARK'",
                false,
            ),
            3 | 4 => error(
                format!("shared_{}.h", self.random.char('a'..='b')),
                "a.c:1:1: fatal error: 'MARK' file not found",
                false,
            ),
            5 | 6 => error(
                format!("vague_{word}.c"),
                "MARK:7:1: error: expected expression",
                false,
            ),
            7 | 8 => error(
                format!("table_{word}.def"),
                "gen-tables gave up on MARK",
                true,
            ),
            _ if self.random.bool() => {
                error("No space left".into(), "cp: a.o: MARK on device", true)
            }
            _ => error("out of memory".into(), "LLVM ERROR: MARK", true),
        }
    }

    /// Something happens to a port, on all its targets or only on some.
    fn change(&mut self, port: &'static str) {
        let error = self.new_error();
        let kind = self.random.u8(..9);
        let is_everywhere = self.one_in(2);
        if kind == 0 {
            *self.versions.entry(port).or_default() += 1;
        }
        for on_target in self
            .by_target
            .iter_mut()
            .filter(|on_target| on_target.port == port)
        {
            on_target.needs_build = true;
            if !is_everywhere && self.random.bool() {
                continue;
            }
            let can_join = !error.is_alone
                && !on_target
                    .errors
                    .iter()
                    .any(|other| other.is_alone || *other == error);
            match kind {
                0 => {}
                1 | 2 => on_target.errors.clear(),
                3 | 4 if can_join && on_target.errors.len() < 3 => {
                    on_target.errors.push(error.clone())
                }
                5 if on_target.errors.len() > 1 => drop(on_target.errors.remove(0)),
                // The port relapses into the last errors that it had.
                6 if on_target.errors.is_empty() => {
                    let failed = on_target
                        .builds
                        .iter()
                        .rfind(|build| !build.errors.is_empty());
                    on_target.errors = failed.map(|build| build.errors.clone()).unwrap_or_default();
                }
                _ => on_target.errors = vec![error.clone()],
            }
        }
    }

    /// The run that starts at this time: a new one, or the last one restarted or resumed.
    fn next_run(&mut self, target: &'static str, started: Time, is_troubled: bool) -> Run {
        let has_all_arrived = self
            .deliveries
            .iter()
            .all(|(_, delivery, _)| matches!(delivery, Delivery::Mail(_)));
        let new = Run {
            name: format!("run{}", started.0 / 1000),
            started,
            ended: None,
            last_modified: started,
            is_interrupted: false,
            lists: BTreeMap::new(),
        };
        let Some(last) = self
            .runs
            .remove(target)
            .filter(|_| is_troubled && has_all_arrived)
        else {
            return new;
        };
        if last.is_interrupted && self.random.bool() {
            last
        } else if self.one_in(8) && self.can_restart(target, &last.name, started) {
            Run {
                name: last.name,
                ..new
            }
        } else {
            new
        }
    }

    /// One incremental run: it builds what has changed or has failed before, until it is
    /// interrupted.
    fn run(&mut self, target: &'static str, started: Time, now: Time, is_troubled: bool) {
        let mut run = self.next_run(target, started, is_troubled);
        run.last_modified = started + HOUR;
        run.is_interrupted = is_troubled && self.one_in(5);
        run.ended = Some(started + HOUR).filter(|_| !run.is_interrupted || self.random.bool());
        let data_at = if is_troubled && self.one_in(5) {
            now + days(1)
        } else {
            now
        };
        let mut is_event = false;
        for index in 0..self.by_target.len() {
            let on_target = &self.by_target[index];
            let flavor = flavor_of(on_target.package);
            let is_own = |entry: &serde_json::Value| {
                entry["origin"] == on_target.port && entry["flavor"] == flavor
            };
            let is_listed = run
                .lists
                .iter()
                .any(|(list, entries)| *list != "queued" && entries.iter().any(is_own));
            let is_wanted = on_target.target == target
                && !is_listed
                && (on_target.needs_build || !on_target.errors.is_empty());
            let version = self.versions.get(on_target.port).copied().unwrap_or(0);
            let pkgname = format!("{}-1.{version}", on_target.package);
            if is_wanted {
                let queue = run.lists.entry("queued").or_default();
                queue.retain(|entry| entry["origin"] != on_target.origin);
                queue.push(json!({ "origin": on_target.origin, "pkgname": pkgname }));
            }
            if !is_wanted || (run.is_interrupted && self.random.bool()) {
                continue;
            }
            let entry = json!({
                "origin": on_target.port, "flavor": flavor, "pkgname": pkgname,
                "phase": "build", "depends": "rust-1.99",
            });
            let list = if on_target.is_blocked {
                self.story += &format!("{pkgname} on {target} in {} is skipped\n", run.name);
                "skipped"
            } else {
                let build = self.build(
                    index,
                    &run.name,
                    started + MINUTE,
                    now,
                    data_at,
                    is_troubled,
                );
                is_event |= self.deliver(index, &build, now);
                let list = if build.errors.is_empty() {
                    "built"
                } else {
                    "failed"
                };
                self.by_target[index].needs_build = false;
                self.by_target[index].builds.push(build);
                list
            };
            run.lists.entry(list).or_default().push(entry);
        }
        self.deliveries
            .push((data_at, Delivery::Data(target, run.clone()), is_event));
        self.runs.insert(target, run);
    }

    /// A restart overwrites the run's logs and data, so it is played only once the builder has
    /// served all of those.
    fn can_restart(&self, target: &str, name: &str, now: Time) -> bool {
        let builds = self
            .by_target
            .iter()
            .filter(|on_target| on_target.target == target)
            .flat_map(|on_target| &on_target.builds);
        builds
            .filter(|build| build.name == name)
            .all(|build| build.is_published(now) && (build.errors.is_empty() || build.is_prompt()))
    }

    fn build(
        &mut self,
        index: usize,
        name: &str,
        started: Time,
        now: Time,
        data_at: Time,
        is_troubled: bool,
    ) -> Build {
        let on_target = &self.by_target[index];
        let is_restart = on_target
            .builds
            .last()
            .is_some_and(|last| last.name == name);
        let mut build = Build {
            port: on_target.port,
            package: on_target.package,
            name: name.to_owned(),
            started,
            version: self.versions.get(on_target.port).copied().unwrap_or(0),
            errors: on_target.errors.clone(),
            has_noise: false,
            is_mail_cut: false,
            mail_at: None,
            log_at: None,
            data_at,
        };
        if build.errors.is_empty() {
            return build;
        }
        self.random.shuffle(&mut build.errors);
        let mut arrival = |late: u8, never: u8| {
            if !is_troubled || is_restart {
                Some(now)
            } else if self.random.u8(..never) == 0 {
                None
            } else if self.random.u8(..late) == 0 {
                Some(now + days(self.random.u32(1..4)))
            } else {
                Some(now)
            }
        };
        build.mail_at = arrival(6, 15);
        build.log_at = arrival(10, 6);
        build.is_mail_cut = self.one_in(4);
        build.has_noise = !build.errors[0].is_alone && self.one_in(5) && self.suppresses_noise;
        build
    }

    /// Schedules a build's mail and log, and says whether the build could be news.
    fn deliver(&mut self, index: usize, build: &Build, now: Time) -> bool {
        let is_event = !self.by_target[index].merely_repeats(build);
        let TargetState {
            port,
            package,
            target,
            ..
        } = self.by_target[index];
        let marks: Vec<_> = build.errors.iter().map(|error| &error.mark).collect();
        let when = |time: Option<Time>| time.map_or("never".into(), Time::date);
        self.story += &format!(
            "{package} 1.{} on {target} in {}: {marks:?}; mail {}, cut {}, log {}, data {}, event {is_event}\n",
            build.version,
            build.name,
            when(build.mail_at),
            build.is_mail_cut,
            when(build.log_at),
            build.data_at.date()
        );
        if build.errors.is_empty() {
            return is_event;
        }
        let flavor = flavor_of(package);
        let package = format!("{package}-1.{}", build.version);
        let link = format!(
            "https://pkg.example/data/{target}/{}/logs/{package}.log",
            build.name
        );
        let header = format!(
            "build started at {}\nport directory: /usr/ports/{port}\nFLAVOR={flavor}\n====<phase: build>====\n",
            build.started.iso()
        );
        let noise = build.has_noise.then_some(NOISE);
        let lines = noise
            .into_iter()
            .chain(build.errors.iter().map(|error| error.text.as_str()));
        let output: String = lines.flat_map(|line| [line, "\n"]).collect();
        let log = format!("{header}{output}*** Error code 1\n");
        let quote = if build.is_mail_cut {
            format!("{header}<snip>\n*** Error code 1\n")
        } else {
            log.clone()
        };
        let date = (build.started + MINUTE).format("%a, %d %b %Y %T +0000", &TimeZone::UTC);
        let mail = format!(
            "From: pkg-fallout@example.org\nDate: {date}\n\
             Subject: [package - {target}][{port}] Failed for {package} in build\n\n\
             Maintainer: me@example.org\nLog URL: {link}\nLog:\n\n{quote}"
        );
        if let Some(time) = build.mail_at {
            if self.one_in(6) {
                let copy = format!(
                    "Message-ID: <list{}@example.org>\n{mail}",
                    self.random.u32(..)
                );
                self.deliveries.push((
                    time + days(self.random.u32(0..3)),
                    Delivery::Mail(copy),
                    false,
                ));
            }
            self.deliveries.push((time, Delivery::Mail(mail), is_event));
        }
        if let Some(time) = build.log_at {
            self.deliveries
                .push((time.max(now), Delivery::Log(link, log), is_event));
        }
        is_event
    }
}

impl TargetState {
    /// Returns whether a build fails just as the three before it did, all of which the product had
    /// at once. Fewer would not do, since the third build in a row can be news. An order of the
    /// errors that has not been seen counts only if the errors never overlapped with others.
    fn merely_repeats(&self, build: &Build) -> bool {
        let sorted = |build: &Build| {
            let mut errors = build.errors.clone();
            errors.sort();
            errors
        };
        let is_alike = |other: &Build| {
            other.is_prompt()
                && other.version == build.version
                && other.package == build.package
                && sorted(other) == sorted(build)
        };
        let before: Vec<_> = self
            .builds
            .iter()
            .rev()
            .take_while(|other| is_alike(other))
            .collect();
        let has_led = before
            .iter()
            .any(|other| other.errors.first() == build.errors.first());
        build.is_prompt() && before.len() >= 3 && has_led
    }
}
