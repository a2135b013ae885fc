//! Collects what a recipient's digest would say, and which reports it would count.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::audience::Audience;
use super::entry::{Pending, entry};
use crate::base::time::Time;
use crate::config::Watch;
use crate::digest::Entry;
use crate::intake::{Origin, ReportId};
use crate::query::details::DetailLoader;
use crate::store::Waiting;
use crate::track::news::News;
use crate::track::{Failure, FailureId};

/// The unsettled failures, which are loaded when the first recipient needs them.
#[derive(Default)]
pub struct Unsettled(Option<Loaded>);

struct Loaded {
    failures: Vec<Failure>,
    /// Indexes by address in lower case, so that a site's maintainers need not each look at all.
    by_maintainer: HashMap<String, BTreeSet<usize>>,
}

impl Unsettled {
    /// The unsettled failures that `watches` could tell the audience of.
    fn candidates(&mut self, audience: &Audience, watches: &[&Watch]) -> Result<Vec<&Failure>> {
        let Loaded {
            failures,
            by_maintainer,
        } = match &mut self.0 {
            Some(loaded) => loaded,
            empty => empty.insert(Loaded::new(audience.view.store.unsettled_failures()?)),
        };
        if !watches.iter().all(|watch| watch.is_per_maintainer()) {
            return Ok(failures.iter().collect());
        }
        let theirs = by_maintainer.get(audience.recipient.address.key());
        Ok(theirs
            .into_iter()
            .flatten()
            .map(|index| &failures[*index])
            .collect())
    }
}

impl Loaded {
    fn new(failures: Vec<Failure>) -> Loaded {
        let mut by_maintainer: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, failure) in failures.iter().enumerate() {
            let present = failure
                .by_target
                .iter()
                .flat_map(|on_target| &on_target.maintainers);
            for maintainer in present.chain(&failure.former_maintainers) {
                by_maintainer
                    .entry(maintainer.to_lowercase())
                    .or_default()
                    .insert(index);
            }
        }
        Loaded {
            failures,
            by_maintainer,
        }
    }
}

#[derive(Default)]
pub struct Gathered {
    pub entries: Vec<Entry>,
    /// For each entry, what the recipient will have been told once it is sent.
    pub pending: Vec<Pending>,
    /// Some entry has a label that its watch sends a digest for.
    pub has_news: bool,
    /// Some entry has not been named for as long as its watch's `remind`.
    pub needs_reminder: bool,
    /// The reports that the digest would count.
    pub counted: Vec<ReportId>,
    /// How many of those were mails, and how many of the mails belong to no entry.
    pub mails: usize,
    pub other_mails: usize,
    /// Some of those came by `submit` or from a folder, and are no mails to their readers.
    pub has_submissions: bool,
    /// When the first and the last report arrived that make news.
    pub arrivals: Option<(Time, Time)>,
}

/// Compares each failure that the `due` watches cover with what the recipient was told. The
/// reports that wait for them are counted with their failure, or with the one that they ended.
pub fn gather(
    audience: &Audience,
    due: &[&Watch],
    unsettled: &mut Unsettled,
    details: &DetailLoader,
) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    if due.is_empty() {
        return Ok(gathered);
    }
    let store = audience.view.store;
    let recipient = audience.recipient;
    let candidates = unsettled.candidates(audience, due)?;
    let waiting = store.waiting(recipient.id)?;
    let mut queue = Queue::new(&waiting);
    let settled = store.settled_unbeknown_to(recipient.id)?;
    for failure in candidates.into_iter().chain(&settled) {
        let watches = audience.covering(due, failure);
        if watches.is_empty() {
            continue;
        }
        let Some(standing) = audience.standing(failure)? else {
            continue;
        };
        let own = queue.take_those_of(&standing.failure);
        let Some((entry, pending)) = entry(audience, details, standing, &watches, &own)? else {
            continue;
        };
        gathered.add(entry, pending, &watches, &own);
    }
    for waiting in queue.left.into_values() {
        if due
            .iter()
            .any(|watch| watch.tells(&recipient.address, &waiting.watch_key()))
        {
            gathered.other_mails += usize::from(waiting.origin.is_counted());
            gathered.count(waiting);
        }
    }
    // One reminder names all that it can, so that reminders do not trickle in day by day.
    if !gathered.needs_reminder {
        gathered
            .entries
            .iter_mut()
            .for_each(|entry| entry.is_reminder = false);
    }
    Ok(gathered)
}

impl Gathered {
    fn count(&mut self, waiting: &Waiting) {
        self.counted.push(waiting.report);
        self.has_submissions |= matches!(waiting.origin, Origin::Submit | Origin::LogFolder);
        self.mails += usize::from(waiting.origin.is_counted());
    }

    fn add(&mut self, entry: Entry, pending: Pending, watches: &[&Watch], own: &[&Waiting]) {
        own.iter().for_each(|waiting| self.count(waiting));
        let sends = |news| watches.iter().any(|watch| watch.sends_on(news));
        let is_worse = entry.is_worse || entry.has_reached_quarterly;
        if sends(entry.news)
            || (is_worse && sends(News::Worse))
            || (entry.needs_merge && sends(News::NeedsMerge))
        {
            self.has_news = true;
            // The news of a fix begins with the success, not with the repeats before it.
            let makes_news =
                |waiting: &&&Waiting| entry.news != News::Fixed || waiting.failure.is_none();
            for received in own
                .iter()
                .filter(makes_news)
                .map(|waiting| waiting.received)
            {
                let (oldest, newest) = self.arrivals.unwrap_or((received, received));
                self.arrivals = Some((oldest.min(received), newest.max(received)));
            }
        }
        self.needs_reminder |= pending.needs_reminder;
        self.entries.push(entry);
        self.pending.push(pending);
    }
}

/// A recipient's waiting reports, each of which is counted once.
struct Queue<'a> {
    left: BTreeMap<ReportId, &'a Waiting>,
    of_failure: HashMap<FailureId, Vec<ReportId>>,
}

impl<'a> Queue<'a> {
    fn new(waiting: &'a [Waiting]) -> Queue<'a> {
        let mut queue = Queue {
            left: BTreeMap::new(),
            of_failure: HashMap::new(),
        };
        for waiting in waiting {
            queue.left.insert(waiting.report, waiting);
            if let Some(failure) = waiting.failure {
                queue
                    .of_failure
                    .entry(failure)
                    .or_default()
                    .push(waiting.report);
            }
        }
        queue
    }

    /// Takes the failure's own reports, and the successes that ended it on some target.
    fn take_those_of(&mut self, failure: &Failure) -> Vec<&'a Waiting> {
        let mut reports = self.of_failure.remove(&failure.id).unwrap_or_default();
        let endings = failure
            .by_target
            .iter()
            .filter_map(|on_target| on_target.end)
            .map(|end| end.report);
        reports.extend(endings.filter(|end| {
            self.left
                .get(end)
                .is_some_and(|waiting| waiting.failure.is_none())
        }));
        reports
            .iter()
            .filter_map(|report| self.left.remove(report))
            .collect()
    }
}
