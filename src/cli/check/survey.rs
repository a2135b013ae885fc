//! What `check` finds in the sources and the state.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio::task::JoinSet;

use crate::base::counts::count;
use crate::base::time::Time;
use crate::config::{Config, LogHost, Source, Watch};
use crate::daemon::driver::{Event, ParsedBatch};
use crate::daemon::feed::{Feed, Reads};
use crate::fetch::host_of;
use crate::intake::Report;
use crate::intake::habits::Framework;
use crate::intake::recognise::Content;
use crate::pipeline::Reader;
use crate::present::wording::some_of;
use crate::source::Position;
use crate::store::Store;

const MAINTAINERS_NAMED: usize = 10;

pub struct Survey<'a> {
    pub config: &'a Config,
    has_reports: bool,
    /// The indexes of the watches that some report matches.
    matched: HashSet<usize>,
    maintainers: BTreeSet<String>,
    /// The watched FreeBSD ports that have been reported.
    pub ports: BTreeSet<String>,
    /// The newest watched failure under each log host, by the host's URL.
    newest: HashMap<&'a str, Report>,
}

/// What was found in one source.
#[derive(Default)]
struct Tally {
    reports: HashSet<u64>,
    watched: usize,
    newest: Option<Time>,
    unreadable: usize,
    refused: usize,
    last_refusal: String,
    too_old: usize,
    alerts: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(config: &'a Config) -> Survey<'a> {
        Survey {
            config,
            has_reports: false,
            matched: HashSet::new(),
            maintainers: BTreeSet::new(),
            ports: BTreeSet::new(),
            newest: HashMap::new(),
        }
    }

    /// Takes in the open failures, since those that were submitted are in no source.
    pub fn read_state(&mut self, store: &Store) -> Result<()> {
        for failure in store.unsettled_failures()? {
            for on_target in failure.failing() {
                if let Some(stored) = store.find_report(on_target.last)? {
                    self.add(&stored.report);
                }
            }
        }
        Ok(())
    }

    /// Reads the source as a first run would, and says what it holds.
    pub async fn read_source(&mut self, source: &Source, reader: &Arc<Reader>) -> Result<Found> {
        let mut tasks = JoinSet::new();
        let (feed, mut events) = Feed::new(reader.clone(), Reads::Sample, &mut tasks);
        tasks.spawn(feed.follow(
            source.clone(),
            Position::start(source.since.floor(Time::now())),
            Vec::new(),
            Default::default(),
        ));
        let mut tally = Tally::default();
        loop {
            match events.recv().await {
                Some(Event::Read(_, batch)) => self.add_batch(&batch, &mut tally),
                Some(Event::ReadEnded(_, None)) => return Ok(tally.found()),
                Some(Event::ReadEnded(_, Some(trouble))) => return Err(anyhow!(trouble)),
                _ => return Err(anyhow!("its read ended without a result")),
            }
        }
    }

    fn add_batch(&mut self, batch: &ParsedBatch, tally: &mut Tally) {
        tally.too_old += batch.too_old;
        for arrival in &batch.arrivals {
            match &arrival.content {
                Content::Report(diagnosed) if tally.reports.insert(diagnosed.report.identity()) => {
                    tally.watched +=
                        usize::from(self.config.watches(&diagnosed.report.watch_key()));
                    tally.newest = tally.newest.max(arrival.date);
                    self.add(&diagnosed.report);
                }
                Content::Unreadable(_) => tally.unreadable += 1,
                Content::Alert(alert) if arrival.mail.is_none() => tally.alerts.push(alert.clone()),
                Content::Refused(reason) => {
                    tally.refused += 1;
                    tally.last_refusal.clone_from(reason);
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, report: &Report) {
        self.has_reports = true;
        self.maintainers.extend(report.maintainers.iter().cloned());
        for (index, watch) in self.config.watches.iter().enumerate() {
            if watch.matches(&report.watch_key()) {
                self.matched.insert(index);
                if report.sender.framework == Framework::Ports {
                    self.ports.insert(report.port.clone());
                }
            }
        }
        let link = report
            .log_url
            .as_ref()
            .filter(|_| report.outcome.is_failure() && self.config.watches(&report.watch_key()));
        if let Some(host) = link.and_then(|link| host_of(&self.config.log_hosts, link))
            && self
                .newest_under(host)
                .is_none_or(|newest| newest.time() < report.time())
        {
            self.newest.insert(host.url.as_str(), report.clone());
        }
    }

    pub fn newest_under(&self, host: &LogHost) -> Option<&Report> {
        self.newest.get(host.url.as_str())
    }

    /// The watches that match none of the reports, if there are any, each with its number.
    pub fn idle_watches(&self) -> impl Iterator<Item = (&Watch, usize)> {
        let numbered = self.config.watches.iter().zip(1..);
        numbered.filter(|(_, number)| self.has_reports && !self.matched.contains(&(number - 1)))
    }

    /// Lists the maintainers that were seen. Those most like a word of `text` come first, so that
    /// a typing error shows.
    pub fn maintainers_like(&self, text: &str) -> String {
        let distance = |name: &&String| {
            text.split(' ')
                .map(|word| strsim::levenshtein(word, &name.to_lowercase()))
                .min()
        };
        let mut names: Vec<_> = self.maintainers.iter().collect();
        names.sort_by_cached_key(distance);
        if names.is_empty() {
            "none".into()
        } else {
            some_of(&names, MAINTAINERS_NAMED)
        }
    }
}

impl Tally {
    fn found(&self) -> Found {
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
            parts.push(format!(
                "{} refused for their sender (the last because {})",
                self.refused, self.last_refusal
            ));
        }
        if self.too_old > 0 {
            parts.push(format!(
                "{} that `since` hides from a first read",
                count(self.too_old, "older mail")
            ));
        }
        let hides_all = self.reports.is_empty() && self.refused + self.too_old > 0;
        parts.extend(self.alerts.iter().cloned());
        if hides_all || !self.alerts.is_empty() {
            Found::Doubtful(parts.join(", "))
        } else {
            Found::Good(parts.join(", "))
        }
    }
}

/// What a check that did not fail has to say.
pub(super) enum Found {
    Good(String),
    Doubtful(String),
}
