//! The news that one part of a digest has room for. Every form prints all that is in its plan.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::budget::Budget;
use super::contents::{Contents, Entry, PortEntry, Printed};
use super::ranking::Ranking;
use crate::intake::habits::Framework;
use crate::present::group::Group;
use crate::present::missing::BlockerGroup;
use crate::present::overview::FailureDetail;
use crate::present::story::Calendar;
use crate::present::wording;
use crate::track::news::News;
use crate::track::problem::ProblemId;
use crate::track::{Failure, FailureId};

pub struct Plan<'a> {
    pub ranking: &'a Ranking<'a>,
    pub contents: &'a Contents<'a>,
    pub budget: Budget,
    pub entries: Vec<&'a Entry>,
    pub ports: Vec<&'a PortEntry>,
    pub groups: Vec<Item<'a>>,
    /// Each with the names of its blocked ports that are in this part. They are numbered after the
    /// groups.
    pub blockers: Vec<(&'a BlockerGroup<'a>, Vec<String>)>,
    pub left_out: BTreeSet<ProblemId>,
}

/// A group that gets a number in the digest. Its heading counts all members, in whichever part.
pub struct Item<'a> {
    group: &'a Group<'a, Entry>,
    /// The members that are in this part. They include the first.
    pub shown: Vec<&'a Entry>,
    /// The detail of its first failure, if it gets an excerpt.
    pub detail: Option<&'a FailureDetail>,
}

impl<'a> std::ops::Deref for Item<'a> {
    type Target = Group<'a, Entry>;

    fn deref(&self) -> &Self::Target {
        self.group
    }
}

impl Item<'_> {
    pub fn mails(&self) -> usize {
        self.shown.iter().map(|entry| entry.mails).sum()
    }

    pub fn news(&self) -> News {
        self.members
            .iter()
            .map(|entry| entry.news)
            .min()
            .unwrap_or(News::New)
    }

    pub fn shown_ids(&self) -> HashSet<FailureId> {
        self.shown.iter().map(|entry| entry.failure.id).collect()
    }
}

impl<'a> Plan<'a> {
    pub fn new(ranking: &'a Ranking<'a>, budget: Budget) -> Plan<'a> {
        let contents = ranking.contents;
        let has_room = |problem: &ProblemId| ranking.rank(problem) < budget.lines;
        let (entries, left_entries): (Vec<_>, Vec<_>) = contents
            .entries
            .iter()
            .partition(|entry| has_room(&entry.id()));
        let (ports, left_ports): (Vec<_>, Vec<_>) = contents
            .ports
            .iter()
            .partition(|entry| has_room(&entry.problem.id()));
        let item = |(place, group): (usize, &'a Group<'a, Entry>)| Item {
            group,
            shown: group
                .members
                .iter()
                .copied()
                .filter(|entry| has_room(&entry.id()))
                .collect(),
            detail: group.members[0]
                .detail
                .as_ref()
                .filter(|_| place < budget.excerpts),
        };
        let names: HashMap<_, _> = ports
            .iter()
            .map(|entry| (entry.problem.id(), port_name(entry)))
            .collect();
        let blocker = |group: &'a BlockerGroup<'a>| {
            let shown = Vec::from_iter(
                group
                    .blocked
                    .iter()
                    .filter_map(|problem| names.get(&problem.id()).cloned()),
            );
            (!shown.is_empty()).then_some((group, shown))
        };
        Plan {
            ranking,
            contents,
            budget,
            entries,
            ports,
            groups: ranking
                .groups
                .iter()
                .enumerate()
                .take(budget.lines)
                .map(item)
                .collect(),
            blockers: ranking.blockers.iter().filter_map(blocker).collect(),
            left_out: left_entries
                .into_iter()
                .map(Entry::id)
                .chain(left_ports.iter().map(|entry| entry.problem.id()))
                .collect(),
        }
    }

    /// An excerpt shows the error of the item's first failure and of those with the same cause. The
    /// other members of a family have only their lines.
    pub fn printed(self) -> Printed {
        let mut excerpts = HashMap::new();
        for item in &self.groups {
            let Some(detail) = item.detail else { continue };
            let (first, lead) = (&detail.failure, Rc::new(detail.lead.clone()));
            let is_shown = |failure: &&Failure| {
                failure.id == first.id || (first.cause.is_some() && failure.cause == first.cause)
            };
            let shown = item
                .shown
                .iter()
                .map(|entry| &entry.failure)
                .filter(is_shown);
            excerpts.extend(shown.map(|failure| (failure.id, lead.clone())));
        }
        Printed {
            excerpts,
            left_out: self.left_out,
        }
    }

    /// The news of ports that has this label, and is not just listed as old.
    pub fn ports_with(&self, news: News) -> impl Iterator<Item = &'a PortEntry> {
        self.ports
            .iter()
            .copied()
            .filter(move |entry| entry.reason.news() == news && !entry.is_old)
    }

    /// The failures that have this news, as their label or besides it.
    pub fn with(&self, news: News) -> impl Iterator<Item = &'a Entry> + Clone {
        self.entries
            .iter()
            .copied()
            .filter(move |entry| entry.has(news))
    }

    /// What the farms of its failures call a port.
    pub fn port_noun(&self) -> &'static str {
        Framework::of_all(self.entries.iter().map(|entry| entry.failure.framework)).port()
    }

    pub fn problems(&self) -> usize {
        self.groups.len() + self.blockers.len()
    }

    pub fn calendar(&self) -> Calendar<'a> {
        Calendar {
            now: self.contents.now,
            zone: self.contents.zone,
            reader: Some(self.contents.recipient),
        }
    }

    pub fn builder_faults(&self) -> Vec<&'a Entry> {
        let mut faults: Vec<_> = self.with(News::Builder).collect();
        faults.sort_by_key(|entry| (entry.failure.category, &entry.failure.port));
        faults
    }

    /// The entry's port, with its trial or farm where the name alone would mislead.
    pub fn short_name(&self, entry: &Entry) -> String {
        match &entry.failure {
            failure if failure.trial().is_none() && self.ranking.names_farms => {
                format!("{} ({})", failure.port, failure.farm)
            }
            failure => wording::port(failure),
        }
    }

    /// The same, with its maintainer if the digest names that.
    pub fn name(&self, entry: &Entry) -> String {
        with_maintainer(self.short_name(entry), entry.maintainer.as_ref())
    }

    pub fn names<'e>(&self, entries: impl IntoIterator<Item = &'e Entry>) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(
            entries.into_iter().map(|entry| self.name(entry)),
        ))
    }
}

pub fn with_maintainer(words: String, maintainer: Option<&String>) -> String {
    match maintainer {
        Some(maintainer) => format!("{words} ({maintainer})"),
        None => words,
    }
}

pub fn port_name(entry: &PortEntry) -> String {
    with_maintainer(entry.problem.port().to_owned(), entry.maintainer.as_ref())
}

/// The entry's notes, in words that can follow its port.
pub fn noted(entry: &Entry) -> String {
    entry
        .notes
        .iter()
        .map(|note| format!(" [{note}]"))
        .collect()
}
