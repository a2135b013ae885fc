//! Collects a recipient's entries, and the marks that a digest of them would leave.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::config::Watch;
use crate::digest::Entry;
use crate::pipeline::Audience;
use crate::pipeline::audience::Standing;
use crate::report::ReportId;
use crate::store::Waiting;
use crate::time::Time;
use crate::track::news::{self, Mark, News};
use crate::track::{Failure, Via};

/// The unsettled failures, loaded when the first recipient needs them.
#[derive(Default)]
pub struct Unsettled(Option<Loaded>);

struct Loaded {
    failures: Vec<Failure>,
    /// Indexes by address in lower case, so that a site's maintainers need not each see all.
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
            empty => {
                let failures = audience.view.store.unsettled_failures()?;
                let mut by_maintainer: HashMap<_, BTreeSet<_>> = HashMap::new();
                for (index, failure) in failures.iter().enumerate() {
                    for maintainer in failure.spots.iter().flat_map(|spot| &spot.maintainers) {
                        by_maintainer
                            .entry(maintainer.to_lowercase())
                            .or_default()
                            .insert(index);
                    }
                }
                empty.insert(Loaded {
                    failures,
                    by_maintainer,
                })
            }
        };
        if !watches.iter().all(|watch| watch.is_per_maintainer()) {
            return Ok(failures.iter().collect());
        }
        Ok(by_maintainer
            .get(audience.recipient.address.key())
            .into_iter()
            .flatten()
            .map(|index| &failures[*index])
            .collect())
    }
}

#[derive(Default)]
pub struct Gathered {
    pub entries: Vec<Entry>,
    /// How many mails the digest covers, counted apart from the parts that its totals name.
    pub mails: usize,
    pub other_mails: usize,
    pub marks: Vec<(ReportId, Mark)>,
    /// When the first and the last report arrived that make news.
    pub arrivals: Option<(Time, Time)>,
}

pub fn gather(audience: &Audience, due: &[&Watch], world: &mut Unsettled) -> Result<Gathered> {
    let (store, recipient) = (audience.view.store, audience.recipient);
    if due.is_empty() {
        return Ok(Gathered::default());
    }
    let is_due = |key: &_| due.iter().any(|watch| watch.tells(&recipient.address, key));
    let waiting = store.waiting(recipient.id)?;
    let due_ports: BTreeSet<_> = waiting
        .iter()
        .filter(|waiting| is_due(&waiting.watch_key()))
        .map(|waiting| waiting.port)
        .collect();
    // A failure that has ended matters only while some report of its port waits.
    let mut settled = Vec::new();
    for port in &due_ports {
        settled.extend(store.settled_failures_of(*port)?);
    }
    let unsettled = world.candidates(audience, due)?;
    let mut of_failure: HashMap<_, Vec<&Waiting>> = HashMap::new();
    let mut left: BTreeMap<_, _> = waiting
        .iter()
        .map(|waiting| (waiting.report, waiting))
        .collect();
    waiting
        .iter()
        .for_each(|waiting| of_failure.entry(waiting.failure).or_default().push(waiting));
    let mut gathered = Gathered::default();
    for failure in unsettled.into_iter().chain(&settled).filter(|failure| {
        failure
            .spots
            .iter()
            .any(|spot| is_due(&failure.watch_key(spot)))
    }) {
        let Some(standing) = audience.standing(failure)? else {
            continue;
        };
        let endings = standing
            .failure
            .spots
            .iter()
            .filter_map(|spot| left.get(&spot.end?.report).copied())
            .filter(|ending| ending.failure.is_none());
        let own: Vec<_> = of_failure
            .remove(&Some(failure.id))
            .unwrap_or_default()
            .into_iter()
            .chain(endings)
            .collect();
        for waiting in &own {
            left.remove(&waiting.report);
        }
        gathered.add(standing, &own);
    }
    for waiting in left
        .into_values()
        .filter(|waiting| is_due(&waiting.watch_key()))
    {
        gathered.other_mails += usize::from(waiting.via == Via::Mail);
        gathered.marks.push((waiting.report, Mark::Counted));
    }
    let covered: HashSet<_> = gathered.marks.iter().map(|(report, _)| *report).collect();
    gathered.mails = waiting
        .iter()
        .filter(|waiting| waiting.via == Via::Mail && covered.contains(&waiting.report))
        .count();
    Ok(gathered)
}

impl Gathered {
    fn add(&mut self, standing: Standing, waiting: &[&Waiting]) {
        let Standing {
            failure,
            state,
            heard,
            news,
            ..
        } = standing;
        if news == News::Nothing && waiting.is_empty() {
            return;
        }
        let mark = news.mark(state);
        self.marks.extend(waiting.iter().map(|waiting| {
            (
                waiting.report,
                if waiting.failure.is_some() {
                    mark
                } else {
                    Mark::Counted
                },
            )
        }));
        // What they believe is read from the newest marked report, so that one must change too.
        if mark != Mark::Counted
            && (news != News::StillFailing || heard.is_some_and(|heard| heard.mark != mark))
        {
            let reports = failure
                .spots
                .iter()
                .map(|spot| spot.last)
                .chain(heard.map(|heard| heard.report));
            self.marks.extend(reports.map(|report| (report, mark)));
        }
        if news.sends_digest() {
            let ending = |waiting: &&&Waiting| news != News::Fixed || waiting.failure.is_none();
            for received in waiting
                .iter()
                .filter(ending)
                .map(|waiting| waiting.received)
            {
                self.arrivals = Some(
                    self.arrivals
                        .map_or((received, received), |(oldest, newest)| {
                            (oldest.min(received), newest.max(received))
                        }),
                );
            }
        }
        let ids: HashSet<_> = waiting.iter().map(|waiting| waiting.report).collect();
        let notes = if news == News::StillFailing {
            news::notes(&failure, &ids)
        } else {
            Vec::new()
        };
        self.entries.push(Entry {
            failure,
            news,
            mails: waiting
                .iter()
                .filter(|waiting| waiting.via == Via::Mail)
                .count(),
            notes,
        });
    }
}
