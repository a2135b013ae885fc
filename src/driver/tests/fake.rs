//! An outside that does as a test says, on a clock that jumps from one event to the next.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use anyhow::Result;

use crate::deliver::Undelivered;
use crate::digest::Digest;
use crate::driver::{Event, Inlet, Job, Outside, ParsedBatch};
use crate::fetch::build_data::{Answer, Question};
use crate::fetch::{Link, Unavailable, log};
use crate::mail::trust::Trust;
use crate::pipeline::{FetchedLog, Reader};
use crate::report::build_data::Build;
use crate::time::Time;

/// What the mailbox, the log hosts and the relay hold. It lasts from one run of the loop to the
/// next.
#[derive(Default)]
pub struct World {
    /// The mail that has not been read, with the time at which each arrives.
    unread: Vec<(Time, String)>,
    /// The link in each mail so far.
    pub links: Vec<String>,
    /// The logs by their links. Any other log cannot be had for now.
    pub logs: HashMap<String, String>,
    /// Why no log can be had, if none can.
    pub outage: Option<Unavailable>,
    /// How long a request takes whose link starts with this.
    pub delays: Vec<(&'static str, Duration)>,
    /// The name, start and data of each build, by its target.
    builds: HashMap<String, Vec<(String, Time, serde_json::Value)>>,
    /// Why no build data can be read, if none can.
    pub data_trouble: Option<Unavailable>,
    /// The relay's next answers. After these, it accepts everything.
    pub refusals: VecDeque<Undelivered>,
    pub relay_delay: Duration,
}

impl World {
    pub fn mail(&mut self, arrives: Time, raw: &str) {
        self.links.extend(
            raw.split_whitespace()
                .find(|word| word.starts_with("https://"))
                .map(String::from),
        );
        self.unread.push((arrives, raw.to_owned()));
    }

    pub fn publish(&mut self, target: &str, name: &str, started: Time, data: serde_json::Value) {
        let builds = self.builds.entry(target.to_owned()).or_default();
        builds.retain(|(other, ..)| other != name);
        builds.push((name.to_owned(), started, data));
    }

    /// The outside for one run. A daemon is told to `stop` at that time.
    pub fn outside<'a>(
        &'a mut self,
        reader: &'a Reader,
        now: Time,
        stop: Option<Time>,
    ) -> Fake<'a> {
        let mut fake = Fake {
            world: self,
            reader,
            now,
            inlet: None,
            busy_until: HashMap::new(),
            coming: BTreeMap::new(),
            sent: Vec::new(),
        };
        if let Some(stop) = stop {
            fake.coming.insert(stop, vec![Coming::Event(Event::Stop)]);
            for arrives in fake
                .world
                .unread
                .iter()
                .map(|(arrives, _)| *arrives)
                .filter(|arrives| *arrives > now)
            {
                fake.coming.entry(arrives).or_default().push(Coming::Mail);
            }
        }
        fake
    }
}

enum Coming {
    Event(Event),
    /// The mailbox is read.
    Mail,
    /// The relay takes this digest.
    Sent(Digest),
}

pub struct Fake<'a> {
    world: &'a mut World,
    reader: &'a Reader,
    now: Time,
    /// The mail lies in the config's source if it has one, and else in the spool.
    inlet: Option<(Inlet, Trust)>,
    busy_until: HashMap<String, Time>,
    coming: BTreeMap<Time, Vec<Coming>>,
    pub sent: Vec<(Time, Digest)>,
}

impl Fake<'_> {
    fn after(&mut self, delay: Duration, coming: Coming) {
        self.coming
            .entry(self.now + delay)
            .or_default()
            .push(coming);
    }

    fn delay(&self, link: &str) -> Duration {
        let found = self
            .world
            .delays
            .iter()
            .find(|(start, _)| link.starts_with(start));
        found.map_or(Duration::ZERO, |(_, delay)| *delay)
    }

    fn read(&mut self) -> Result<[Event; 2]> {
        let (inlet, trust) = self
            .inlet
            .clone()
            .unwrap_or((Inlet::Spool, Trust::default()));
        let mut batch = ParsedBatch::default();
        for (_, raw) in self
            .world
            .unread
            .extract_if(.., |(arrives, _)| *arrives <= self.now)
        {
            batch
                .arrivals
                .extend(self.reader.read(&raw.into_bytes().into(), &trust, None)?);
        }
        Ok([
            Event::Mail(inlet.clone(), batch),
            Event::ReadEnded(inlet, None),
        ])
    }

    fn log(&self, link: &Link) -> Result<Box<FetchedLog>, Unavailable> {
        if let Some(why) = &self.world.outage {
            return Err(why.clone());
        }
        let text = self
            .world
            .logs
            .get(&link.url)
            .ok_or(Unavailable::HostDown("host timed out".into()))?;
        let log = log::diagnose(
            &mut text.as_bytes(),
            &self.reader.diagnoser,
            link.known.clone(),
        )?;
        FetchedLog::new(log).map(Box::new)
    }

    fn builds(&self, target: &str, question: &Question) -> Answer {
        let mut answer = Answer::default();
        for (name, started, data) in self.world.builds.get(target).into_iter().flatten() {
            if !question.already_read.contains(&(name.clone(), *started)) {
                let build = serde_json::from_value(data.clone()).unwrap();
                answer.builds.push(Build {
                    name: name.clone(),
                    started: *started,
                    ..build
                });
            }
        }
        answer
    }
}

impl Outside for Fake<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn start(&mut self, job: Job) {
        match job {
            Job::ReadSource { inlet, source, .. } => self.inlet = Some((inlet, source.trust)),
            Job::ReadSpool => {
                self.after(
                    Duration::ZERO,
                    Coming::Event(Event::ReadEnded(Inlet::Spool, None)),
                );
                self.after(Duration::ZERO, Coming::Mail);
            }
            Job::RemoveSpooled(_) => {}
            Job::FetchLog { due, link, .. } => {
                // A host answers one request after another.
                let host = link.url.split('/').nth(2).unwrap_or_default().to_owned();
                let done = self
                    .busy_until
                    .get(&host)
                    .map_or(self.now, |busy| self.now.max(*busy))
                    + self.delay(&link.url);
                self.busy_until.insert(host, done);
                self.after(
                    done.since(self.now),
                    Coming::Event(Event::Log(due, self.log(&link))),
                );
            }
            Job::FetchBuilds { jail, question } => {
                let answer = self
                    .world
                    .data_trouble
                    .clone()
                    .map_or_else(|| Ok(self.builds(&jail.target, &question)), Err);
                self.after(
                    self.delay(&question.url),
                    Coming::Event(Event::Builds(jail, answer)),
                );
            }
            Job::Deliver { row, digest } => {
                let refusal = self.world.refusals.pop_front();
                if refusal.is_none() {
                    self.after(self.world.relay_delay, Coming::Sent(digest));
                }
                self.after(
                    self.world.relay_delay,
                    Coming::Event(Event::Delivered(row, refusal.map_or(Ok(()), Err))),
                );
            }
        }
    }

    fn wait(&mut self, deadline: Option<Time>) -> Result<Vec<Event>> {
        let next = self.coming.first_key_value().map(|(time, _)| *time);
        let time = next
            .into_iter()
            .chain(deadline)
            .min()
            .expect("the loop waits for nothing");
        assert!(time > self.now || next == Some(self.now), "the loop spins");
        self.now = time;
        let mut events = Vec::new();
        for coming in self.coming.remove(&time).unwrap_or_default() {
            match coming {
                Coming::Event(event) => events.push(event),
                Coming::Mail => events.extend(self.read()?),
                Coming::Sent(digest) => self.sent.push((time, digest)),
            }
        }
        Ok(events)
    }
}
