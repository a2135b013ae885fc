//! Collects what a recipient's digest would say, and which reports it would count.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::entry::{Pending, entry};
use super::port_entry;
use crate::base::time::Time;
use crate::config::Watch;
use crate::digest::{Entry, PortEntry};
use crate::intake::{Origin, ReportId};
use crate::query::audience::Audience;
use crate::query::details::DetailLoader;
use crate::query::problems::ProblemIndex;
use crate::store::Waiting;
use crate::track::news::{Decide, News, Reason, Situation};
use crate::track::problem::{Problem, ProblemId};
use crate::track::telling::Telling;
use crate::track::{Failure, FailureId};

#[derive(Default)]
pub struct Gathered {
    pub entries: Vec<Entry>,
    /// For each entry, what the recipient will have been told once it is sent.
    pub pending: Vec<Pending>,
    pub ports: Vec<PortEntry>,
    /// What they were told of ports and no longer holds, with what is kept of each record. This is
    /// stored with or without a digest, so that a problem's return is news.
    pub outdated: Vec<(ProblemId, Option<Telling>)>,
    /// Some news sends a digest, and no digest has passed it over.
    pub has_news: bool,
    /// Some news sends a digest, and the last one had no room for it.
    pub has_left_over: bool,
    /// Some entry has not been named for as long as its watch's `remind`.
    pub needs_reminder: bool,
    /// The reports that belong to no entry, and how many of them were mails.
    pub other_reports: Vec<ReportId>,
    pub other_mails: usize,
    /// Some reports came by `submit` or from a folder, and are no mails to their readers.
    pub has_submissions: bool,
    /// When the first and the last report arrived that make news.
    pub arrivals: Option<(Time, Time)>,
}

/// Compares each problem that the `due` watches cover with what the recipient was told. The reports
/// that wait for them are counted with their failure, or with the one that they ended.
pub fn gather(
    audience: &Audience,
    due: &[&Watch],
    index: &ProblemIndex,
    details: &DetailLoader,
    decide: &Decide,
) -> Result<Gathered> {
    let (store, recipient) = (audience.view.store, audience.recipient);
    let waiting = store.waiting(recipient.id)?;
    let mut queue = Uncounted::new(&waiting);
    let settled = store.settled_unbeknown_to(recipient.id)?.into_iter();
    let settled = Vec::from_iter(settled.map(Box::new).map(Problem::Failure));
    let mut gathered = Gathered::default();
    let mut vanished: HashSet<_> = audience.port_tellings.keys().collect();
    for problem in index
        .candidates(&recipient.address, &audience.watches)
        .into_iter()
        .chain(&settled)
    {
        let id = problem.id();
        vanished.remove(&id);
        let watches = audience.covering(due, problem)?;
        let situation = if watches.is_empty() {
            None
        } else {
            audience.situation(problem)?
        };
        let Some(situation) = situation else { continue };
        let decision = decide(&situation);
        let sends = decision
            .reasons()
            .any(|reason| watches.iter().any(|watch| watch.sends_on(reason)));
        let is_left_over = recipient.left_over.contains(&id);
        gathered.has_news |= sends && !is_left_over;
        gathered.has_left_over |= sends && is_left_over;
        let Some(failure) = situation.problem.failure() else {
            gathered.add_port(
                &situation,
                decision.reason,
                audience.other_maintainer(&watches, problem),
            );
            continue;
        };
        let own = queue.take_those_of(failure);
        if sends && !is_left_over {
            gathered.add_arrivals(decision.news(), &own);
        }
        gathered.has_submissions |= own.iter().any(|waiting| is_submitted(waiting));
        if let Some((entry, pending)) =
            entry(audience, details, &situation, decision, &watches, &own)?
        {
            gathered.needs_reminder |= pending.needs_reminder;
            gathered.entries.push(entry);
            gathered.pending.push(pending);
        }
    }
    gathered
        .outdated
        .extend(vanished.into_iter().map(|id| (id.clone(), None)));
    for waiting in queue.left.into_values() {
        if due
            .iter()
            .any(|watch| watch.tells(&recipient.address, &waiting.watch_key()))
        {
            gathered.other_mails +=
                usize::from(waiting.origin.is_counted() && !waiting.has_blocker);
            gathered.has_submissions |= is_submitted(waiting);
            gathered.other_reports.push(waiting.report);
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

fn is_submitted(waiting: &Waiting) -> bool {
    matches!(waiting.origin, Origin::Submit | Origin::LogFolder)
}

impl Gathered {
    fn add_port(&mut self, situation: &Situation, reason: Reason, maintainer: Option<String>) {
        let entry = port_entry::entry(situation, reason, maintainer);
        if let Some(told) = situation
            .told
            .as_ref()
            .filter(|_| !situation.problem.is_open(situation.now))
        {
            // An empty record is kept until the end has been told.
            let kept = entry.is_some().then(Telling::default);
            if kept.as_ref() != Some(told) {
                self.outdated.push((situation.problem.id(), kept));
            }
        }
        self.ports.extend(entry);
    }

    fn add_arrivals(&mut self, news: News, reports: &[&Waiting]) {
        // The news of a fix begins with the success, not with the repeats before it.
        let makes_news = |waiting: &&&Waiting| news != News::Fixed || waiting.failure.is_none();
        for received in reports
            .iter()
            .filter(makes_news)
            .map(|waiting| waiting.received)
        {
            let (oldest, newest) = self.arrivals.unwrap_or((received, received));
            self.arrivals = Some((oldest.min(received), newest.max(received)));
        }
    }
}

/// A recipient's waiting reports, each of which is counted once.
struct Uncounted<'a> {
    left: BTreeMap<ReportId, &'a Waiting>,
    of_failure: HashMap<FailureId, Vec<ReportId>>,
}

impl<'a> Uncounted<'a> {
    fn new(waiting: &'a [Waiting]) -> Uncounted<'a> {
        let mut queue = Uncounted {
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
