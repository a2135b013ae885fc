//! An outside that does as a test says, on a clock that jumps from one event to the next.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use anyhow::Result;

use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::daemon::driver::{Event, Inlet, Job, Outside, ParsedBatch};
use crate::deliver::Undelivered;
use crate::digest::Digest;
use crate::fetch::build_data::{BuildDataRequest, BuildDataResponse, JailList, Validators};
use crate::fetch::log::{self, Log};
use crate::fetch::{Link, Unavailable};
use crate::mail::trust::Trust;
use crate::pipeline::Reader;
use crate::pipeline::requests::{Hosts, Request};
use crate::poudriere::build_data::BuildData;
use crate::poudriere::index::{CLUSTER_INDEX, Listed, ListedJail, Stamp};
use crate::store::BuilderRow;

pub const BUILDER: &str = "https://pkg.example/data/";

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
    /// The builds of each jail, by the URL of its folder.
    pub builds: HashMap<String, Vec<(Listed, serde_json::Value)>>,
    /// The name of each build whose data has been asked for.
    pub builds_asked: RefCell<Vec<String>>,
    /// The same, for the builds that a search for a good one has asked for.
    pub builds_searched: RefCell<Vec<String>>,
    /// Why no build data can be read, if none can.
    pub data_trouble: Option<Unavailable>,
    /// The start of the links for which the proxy answers 502.
    pub dead_builder: Option<&'static str>,
    /// The relay's next answers. After these, it accepts everything.
    pub refusals: VecDeque<Undelivered>,
    pub relay_delay: Duration,
    pub git_delay: Duration,
    /// The host lists all its jails, as pkg-status does.
    pub has_api: bool,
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

    /// A build on the usual builder has finished.
    pub fn publish(&mut self, target: &str, name: &str, started: Time, data: serde_json::Value) {
        self.publish_at(
            &format!("{BUILDER}{target}/"),
            name,
            (started, Some(started)),
            data,
        );
    }

    /// A build in this folder has this data. It has a start, and an end unless it still runs.
    pub fn publish_at(
        &mut self,
        jail: &str,
        name: &str,
        (started, ended): (Time, Option<Time>),
        data: serde_json::Value,
    ) {
        let stamp = Stamp(stable_hash(&[
            format!("{started:?} {ended:?} {data}").as_bytes()
        ]));
        let builds = self.builds.entry(jail.to_owned()).or_default();
        builds.retain(|(other, _)| other.name != name);
        builds.push((
            Listed {
                name: name.to_owned(),
                started,
                ended,
                is_complete: ended.is_some(),
                stamp,
                jail_names: None,
            },
            data,
        ));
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
            Event::Read(inlet.clone(), batch),
            Event::ReadEnded(inlet, None),
        ])
    }

    fn builds(&self, request: &BuildDataRequest) -> BuildDataResponse {
        let builds = self
            .world
            .builds
            .get(&request.url)
            .map_or(&[][..], Vec::as_slice);
        let index = builds.iter().map(|(listed, _)| listed.clone()).collect();
        request.answer(index, Validators::default(), |wanted| {
            self.world
                .builds_asked
                .borrow_mut()
                .push(wanted.name.clone());
            let (_, data) = builds
                .iter()
                .find(|(listed, _)| listed.name == wanted.name)
                .unwrap();
            Ok(BuildData::from_json(data.to_string().as_bytes()).unwrap())
        })
    }

    fn jails_under(&self, builder: &str) -> JailList {
        let builder = if self.world.has_api && builder.ends_with(CLUSTER_INDEX) {
            BUILDER
        } else {
            builder
        };
        let jails = self.world.builds.iter().filter_map(|(url, builds)| {
            let target = url.strip_prefix(builder)?.trim_end_matches('/');
            Some(ListedJail {
                target: target.to_owned(),
                url: url.clone(),
                started: builds.iter().map(|(listed, _)| listed.started).max()?,
            })
        });
        JailList {
            jails: jails.collect(),
            ..JailList::default()
        }
    }
}

impl Hosts for Fake<'_> {
    fn changed_builds(&self, request: &BuildDataRequest) -> Result<BuildDataResponse, Unavailable> {
        if self
            .world
            .dead_builder
            .is_some_and(|dead| request.url.starts_with(dead))
        {
            return Err(Unavailable::Passing("host answered 502".into()));
        }
        self.world
            .data_trouble
            .clone()
            .map_or_else(|| Ok(self.builds(request)), Err)
    }

    fn jails(&self, builder: &BuilderRow) -> Result<JailList, Unavailable> {
        self.world
            .data_trouble
            .clone()
            .map_or_else(|| Ok(self.jails_under(&builder.url)), Err)
    }
    fn index(&self, jail: &str) -> Result<Vec<Listed>, Unavailable> {
        let builds = self.world.builds.get(jail).into_iter().flatten();
        self.world.data_trouble.clone().map_or_else(
            || Ok(builds.map(|(listed, _)| listed.clone()).collect()),
            Err,
        )
    }

    fn build(&self, jail: &str, name: &str) -> Result<BuildData, Unavailable> {
        self.world
            .builds_searched
            .borrow_mut()
            .push(name.to_owned());
        let (_, data) = self.world.builds[jail]
            .iter()
            .find(|(listed, _)| listed.name == name)
            .unwrap();
        Ok(BuildData::from_json(data.to_string().as_bytes()).unwrap())
    }

    fn log(&self, link: &Link, _is_patient: bool) -> Result<Log, Unavailable> {
        if let Some(why) = &self.world.outage {
            return Err(why.clone());
        }
        let text = self
            .world
            .logs
            .get(&link.url)
            .ok_or(Unavailable::HostDown("host timed out".into()))?;
        Ok(log::diagnose(
            &mut text.as_bytes(),
            &self.reader.diagnoser,
            link.known.clone(),
        )?)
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
            Job::ScanTree(request) => self.after(
                Duration::ZERO,
                Coming::Event(Event::TreeScanned(request.run())),
            ),
            Job::AskForAdvice(request) => {
                self.after(Duration::ZERO, Coming::Event(Event::Advised(request.run())))
            }
            Job::AskGit(request) => self.after(
                self.world.git_delay,
                Coming::Event(Event::GitAnswered(request.run())),
            ),
            Job::Fetch(queue, request) => {
                let mut done = self.now + self.delay(request.link_and_purpose().0);
                // A host serves one log after another.
                if let Request::Log { link, .. } = &request {
                    let host = link.url.split('/').nth(2).unwrap_or_default().to_owned();
                    let busy_until = self.busy_until.entry(host).or_default();
                    done = self.now.max(*busy_until) + done.since(self.now);
                    *busy_until = done;
                }
                let response = request.run(self);
                self.after(
                    done.since(self.now),
                    Coming::Event(Event::Fetched(queue, response)),
                );
            }
            Job::Deliver { row, digest } => {
                let refusal = self.world.refusals.pop_front();
                if refusal.is_none() {
                    self.after(self.world.relay_delay, Coming::Sent(*digest));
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
