//! All of a recipient's news, sorted into groups and ranked, before any of it is cut to fit a part.

use std::collections::{BTreeSet, HashMap};

use super::budget::NAMES_PER_LINE;
use super::contents::{Contents, Entry};
use crate::present::group::{self, Group, GroupKey};
use crate::present::missing::{BlockerGroup, blocker_groups};
use crate::suspect::Change;
use crate::track::news::{News, Reason};
use crate::track::problem::ProblemId;

pub struct Ranking<'a> {
    pub contents: &'a Contents<'a>,
    /// The failures whose errors are shown, the most pressing first.
    pub groups: Vec<Group<'a, Entry>>,
    pub blockers: Vec<BlockerGroup<'a>>,
    /// The ports that they know of already, by the id of a cause or family and by an upgrade's
    /// name.
    known_ports: HashMap<String, BTreeSet<&'a str>>,
    /// A problem is printed by a budget with more lines than its rank. One that takes no room of
    /// its own has none.
    ranks: HashMap<ProblemId, usize>,
    /// Some port's name occurs on two farms, so names alone would mislead.
    pub names_farms: bool,
}

impl<'a> Ranking<'a> {
    pub fn new(contents: &'a Contents<'a>) -> Ranking<'a> {
        let is_left_over = |entry: &&Entry| contents.left_over.contains(&entry.id());
        let mut groups = group::groups(
            contents
                .entries
                .iter()
                .filter(|entry| entry.news.gets_excerpt()),
        );
        for group in &mut groups {
            group.members.sort_by_cached_key(is_left_over);
        }
        groups.sort_by_cached_key(|group| is_left_over(&group.members[0]));
        let blocked = contents
            .ports
            .iter()
            .filter(|entry| !entry.is_old && entry.reason != Reason::NeedsOwn);
        let on_farms = contents
            .entries
            .iter()
            .filter(|entry| entry.failure.trial().is_none())
            .map(|entry| (&entry.failure.port, &entry.failure.farm));
        let ports = BTreeSet::from_iter(on_farms.clone().map(|(port, _)| port));
        let mut ranking = Ranking {
            contents,
            groups,
            blockers: blocker_groups(blocked.map(|entry| &entry.problem)),
            known_ports: known_ports(contents.entries),
            ranks: HashMap::new(),
            names_farms: BTreeSet::from_iter(on_farms).len() > ports.len(),
        };
        ranking.rank_items();
        ranking.rank_the_rest();
        ranking
    }

    /// The ports of a cause and those behind a blocker share one error, and are only named.
    fn rank_items(&mut self) {
        for (place, group) in self.groups.iter().enumerate() {
            let per_line = if matches!(group.key, GroupKey::Cause(_)) {
                NAMES_PER_LINE
            } else {
                1
            };
            let members = group.members.iter().enumerate();
            self.ranks
                .extend(members.map(|(index, entry)| (entry.id(), place.max(index / per_line))));
        }
        for (place, group) in self.blockers.iter().enumerate() {
            for (index, problem) in group.blocked.iter().enumerate() {
                self.ranks
                    .entry(problem.id())
                    .or_insert(place.max(index / NAMES_PER_LINE));
            }
        }
    }

    /// Ranks the news below the items within each label, so that every label is in the first part.
    fn rank_the_rest(&mut self) {
        let Contents {
            entries,
            ports,
            left_over,
            ..
        } = self.contents;
        let label_of = |entry: &Entry| match entry.news {
            _ if entry.needs_merge() => Some(News::NeedsMerge),
            News::StillFailing if entry.has(News::NextQuarterly) => Some(News::NextQuarterly),
            News::StillFailing if !entry.is_reminder => None,
            News::Nothing | News::GaveWay | News::Muted => None,
            news => Some(news),
        };
        let failures = entries
            .iter()
            .filter_map(|entry| Some((entry.id(), label_of(entry)?)));
        let ports = ports.iter().filter(|entry| !entry.is_counted_only());
        let mut labelled = Vec::from_iter(
            failures.chain(ports.map(|entry| (entry.problem.id(), entry.reason.news()))),
        );
        labelled.retain(|(id, _)| !self.ranks.contains_key(id));
        labelled.sort_by_cached_key(|(id, _)| left_over.contains(id));
        let mut counts: HashMap<_, usize> = HashMap::new();
        for (id, news) in labelled {
            use News::*;
            let has_line = matches!(
                news,
                Builder | NotFixed | Worse | NeedsMerge | NoLongerBuilt | Expires
            );
            let count = counts.entry(news).or_default();
            self.ranks.insert(
                id,
                if has_line {
                    *count
                } else {
                    *count / NAMES_PER_LINE
                },
            );
            *count += 1;
        }
        // A replaced failure is told as what its successor was, and so in the same part.
        let of_ports = entries
            .iter()
            .filter_map(|entry| Some((&entry.failure.port, *self.ranks.get(&entry.id())?)));
        let of_ports: HashMap<_, _> = of_ports.collect();
        for entry in entries.iter().filter(|entry| entry.news == News::GaveWay) {
            self.ranks.extend(
                of_ports
                    .get(&entry.failure.port)
                    .map(|rank| (entry.id(), *rank)),
            );
        }
    }

    /// The fewest lines of a budget that prints everything.
    pub fn lines(&self) -> usize {
        let others = self.contents.notices.len().max(self.contents.muted.len());
        self.ranks
            .values()
            .map(|rank| rank + 1)
            .max()
            .unwrap_or(1)
            .max(others)
    }

    pub fn rank(&self, problem: &ProblemId) -> usize {
        self.ranks.get(problem).copied().unwrap_or(0)
    }

    /// How many other ports they already know of in the group's upgrade, family or cause, and which
    /// of the three that is.
    pub fn known_of(&self, group: &Group<Entry>) -> (usize, &'static str) {
        let is_single = group.key == GroupKey::Single;
        let upgrade = group.members[0]
            .upgrade()
            .filter(|_| group.is_upgrade() || is_single)
            .map(upgrade_name);
        let (name, kind) = match (
            upgrade.filter(|name| self.known_ports.contains_key(name)),
            group.first().cause,
        ) {
            (Some(upgrade), _) => (upgrade, "upgrade"),
            (None, Some(cause)) if is_single => (cause.to_string(), "cause"),
            _ => (group.id(), group.kind()),
        };
        let own = BTreeSet::from_iter(group.failures().map(|failure| &*failure.port));
        (
            self.known_ports
                .get(&name)
                .map_or(0, |ports| ports.difference(&own).count()),
            kind,
        )
    }
}

fn known_ports(entries: &[Entry]) -> HashMap<String, BTreeSet<&str>> {
    let mut known: HashMap<_, BTreeSet<_>> = HashMap::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.decision.is_of_known_failure() || entry.news == News::NotSeen)
    {
        let ids = entry
            .failure
            .cause
            .into_iter()
            .chain(entry.failure.family_id)
            .map(|id| id.to_string());
        for name in ids.chain(entry.upgrade().map(upgrade_name)) {
            known.entry(name).or_default().insert(&*entry.failure.port);
        }
    }
    known
}

fn upgrade_name(change: &Change) -> String {
    change
        .upgrade()
        .map(|(name, version)| format!("{name} {version}"))
        .unwrap_or_default()
}
