//! The outside of a replay: mail arrives on its date, jobs take no time, and digests are printed.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use crate::base::time::{Time, days};
use crate::cli::output::{Output, Tone, digest_json};
use crate::daemon::driver::{Event, Inlet, Job, Outside, ParsedBatch};
use crate::digest::Digest;
use crate::fetch::Fetcher;
use crate::fetch::build_data::{BuildDataRequest, BuildDataResponse, JailList, Validators};
use crate::pipeline::requests::{RealHosts, Request, Response};
use crate::pipeline::{Arrival, Reader};
use crate::poudriere::index::Listed;

/// After the last mail, the clock runs on this far at most, which is past a weekly schedule.
const RUN_ON: Duration = days(8);

pub struct Past<'a> {
    now: Time,
    end: Time,
    /// The mail that has yet to arrive, oldest first.
    mail: VecDeque<(Time, Arrival)>,
    started: Vec<Job>,
    /// Each jail's index is fetched once, and its builds appear as the clock passes their end.
    indexes: HashMap<String, Vec<Listed>>,
    reader: &'a Reader,
    fetcher: &'a Fetcher,
    out: &'a mut Output,
    progress: &'a ProgressBar,
    /// Each digest is printed as it is sent.
    pub prints: bool,
    /// The text of the newest digest.
    last: Option<(Time, String)>,
    /// The digests so far, as `--json` prints them.
    pub digests: Vec<serde_json::Value>,
}

impl<'a> Past<'a> {
    pub fn new(
        mail: Vec<(Time, Arrival)>,
        reader: &'a Reader,
        fetcher: &'a Fetcher,
        out: &'a mut Output,
        progress: &'a ProgressBar,
    ) -> Past<'a> {
        Past {
            now: mail.first().map_or(Time::BEGINNING, |(date, _)| *date),
            end: mail
                .last()
                .map_or(Time::BEGINNING, |(date, _)| *date + RUN_ON),
            mail: mail.into(),
            started: Vec::new(),
            indexes: HashMap::new(),
            reader,
            fetcher,
            out,
            progress,
            digests: Vec::new(),
            prints: true,
            last: None,
        }
    }

    /// Does a job, and gives its event if it has one.
    fn finish(&mut self, job: Job) -> Result<Option<Event>> {
        Ok(Some(match job {
            Job::ReadSource { .. } | Job::ReadSpool | Job::RemoveSpooled(_) => return Ok(None),
            Job::ScanTree(_) | Job::AskGit(_) | Job::AskForAdvice(_) => return Ok(None),
            Job::Fetch(queue, request) => Event::Fetched(
                queue,
                match request {
                    Request::Builds(request) => {
                        let builds = self.builds(&request.1);
                        Response::Builds(Box::new((request.0, Ok(builds))))
                    }
                    Request::Lead(lead) => {
                        let mut index = self
                            .fetcher
                            .builds_of_jail(&lead.url, &Validators::default())
                            .map(|(_, index)| index);
                        index
                            .iter_mut()
                            .for_each(|builds| builds.retain(|build| build.started <= self.now));
                        Response::Lead(lead, index)
                    }
                    Request::GoodBuilds(search) => {
                        let index = |jail: &str| {
                            let (_, builds) =
                                self.fetcher.builds_of_jail(jail, &Validators::default())?;
                            Ok(builds
                                .into_iter()
                                .filter(|build| build.ended.is_some_and(|ended| ended <= self.now))
                                .collect())
                        };
                        let searched = search
                            .1
                            .run(index, |jail, name| self.fetcher.build(jail, name));
                        Response::GoodBuilds(Box::new((search.0, searched)))
                    }
                    // A builder's list shows only the present.
                    Request::Jails(builder) => Response::Jails(*builder, Ok(JailList::default())),
                    other => other.run(&RealHosts {
                        fetcher: self.fetcher,
                        reader: self.reader,
                    }),
                },
            ),
            Job::Deliver { row, digest } => {
                self.print(&digest)?;
                Event::Delivered(row, Ok(()))
            }
        }))
    }

    fn builds(&mut self, request: &BuildDataRequest) -> BuildDataResponse {
        let fetch_index = || {
            self.fetcher
                .builds_of_jail(&request.url, &Validators::default())
                .map(|(_, index)| index)
                .unwrap_or_default()
        };
        let index = self
            .indexes
            .entry(request.url.clone())
            .or_insert_with(fetch_index);
        let finished = index
            .iter()
            .filter(|build| build.ended.is_some_and(|ended| ended <= self.now))
            .cloned()
            .collect();
        request.answer(finished, Validators::default(), |build| {
            self.fetcher.build(&request.url, &build.name)
        })
    }

    fn print(&mut self, digest: &Digest) -> Result<()> {
        let mut json = digest_json(digest);
        json["date"] = self.now.iso().into();
        self.digests.push(json);
        self.last = Some((self.now, digest.printed()));
        if self.prints {
            self.print_last()
        } else {
            Ok(())
        }
    }

    pub fn print_last(&mut self) -> Result<()> {
        let Some((date, text)) = self.last.as_ref().filter(|_| !self.out.json) else {
            return Ok(());
        };
        self.progress.suspend(|| {
            self.out
                .parts(&[(Tone::Strong, &format!("Date: {}", date.iso()))])?;
            self.out.lines(text)?;
            self.out.flush()
        })
    }

    /// Hands over all mail that is dated now, as one read.
    fn read(&mut self) -> Vec<Event> {
        let mut batch = ParsedBatch::default();
        while let Some((_, arrival)) = self.mail.pop_front_if(|(date, _)| *date <= self.now) {
            batch.arrivals.push(arrival);
            self.progress.inc(1);
        }
        vec![
            Event::Read(Inlet::Spool, batch),
            Event::ReadEnded(Inlet::Spool, None),
        ]
    }
}

impl Outside for Past<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn start(&mut self, job: Job) {
        self.started.push(job);
    }

    fn wait(&mut self, deadline: Option<Time>) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for job in std::mem::take(&mut self.started) {
            events.extend(self.finish(job)?);
        }
        if !events.is_empty() {
            return Ok(events);
        }
        let next_mail = self.mail.front().map(|(date, _)| *date);
        match (deadline, next_mail) {
            (Some(deadline), _) if deadline <= next_mail.unwrap_or(self.end) => self.now = deadline,
            (_, Some(date)) => {
                self.now = date;
                events = self.read();
            }
            (_, None) => events.push(Event::Stop),
        }
        Ok(events)
    }
}
