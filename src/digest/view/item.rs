//! The numbered items of a digest: one for each failure, cause or family that is news.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Budget, HTML_NAMES, Plan};
use crate::counts::count;
use crate::digest::wording::{self, ExcerptRow, WIDTH, brief, some_of};
use crate::digest::{Entry, links};
use crate::sanitize::clip;
use crate::track::grouping::{self, Bond};
use crate::track::news::News;
use crate::track::{CauseId, Ending, Failure, Id, StoredReport};

/// What fits the grid at a phone's width, and a screen's height.
const GRID_TARGETS: usize = 14;
const GRID_PORTS: usize = 30;

/// The entries that one item shows: a failure, or those of one cause or family. There is at least one.
pub struct Group<'a> {
    pub entries: Vec<&'a Entry>,
    bond: Bond<CauseId>,
    /// The other ports of its cause or family that the recipient already knows of.
    known: usize,
    pub lead: Option<StoredReport>,
}

#[derive(Serialize)]
pub struct Row {
    number: String,
    label: &'static str,
    title: String,
    phase: String,
    brief: String,
}

#[derive(Serialize)]
pub struct Item {
    number: usize,
    label: &'static str,
    id: String,
    heading: String,
    rule: String,
    facts: String,
    was: Option<String>,
    other_errors: Vec<String>,
    excerpt: Vec<ExcerptRow>,
    advice: Option<String>,
    members: Vec<Member>,
    /// The ports of a cause or family that there is no room to give a line.
    ports: Option<String>,
    html_ports: Option<String>,
    log: Option<String>,
    build: Option<String>,
    history: Option<String>,
    bug: Option<String>,
    mute: Option<String>,
}

/// One port of a cause or family.
#[derive(Serialize)]
pub struct Member {
    port: String,
    id: String,
    /// What its error has that the others' have not.
    difference: String,
    log: Option<String>,
}

#[derive(Serialize)]
pub struct Grid {
    targets: Vec<String>,
    /// For each port and target: `failing`, `fixed` or nothing.
    rows: Vec<(String, Vec<&'static str>)>,
    partial: bool,
}

fn distinct_ports<'e>(entries: impl Iterator<Item = &'e Entry>) -> usize {
    entries
        .map(|entry| &entry.failure.port)
        .collect::<BTreeSet<_>>()
        .len()
}

impl<'a> Group<'a> {
    pub fn first(&self) -> &'a Failure {
        &self.entries[0].failure
    }

    fn ports(&self) -> usize {
        distinct_ports(self.entries.iter().copied())
    }

    pub fn mails(&self) -> usize {
        self.entries.iter().map(|entry| entry.mails).sum()
    }

    fn skipped(&self) -> usize {
        self.entries
            .iter()
            .map(|entry| entry.failure.skipped() as usize)
            .sum()
    }

    fn news(&self) -> News {
        self.entries
            .iter()
            .map(|entry| entry.news)
            .min()
            .unwrap_or(News::New)
    }

    pub fn targets(&self) -> Vec<&'a str> {
        self.entries
            .iter()
            .flat_map(|entry| entry.failure.targets())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn id(&self) -> Id {
        match self.bond {
            Bond::Family(id) | Bond::Cause(id) => id.0,
            Bond::Alone => self.first().id.0,
        }
    }

    /// Its error in a line, which for a family is the family's title.
    pub fn brief(&self) -> String {
        match (self.bond, &self.first().family) {
            (Bond::Family(_), Some(family)) => family.title(),
            _ => brief(self.first()),
        }
    }

    /// The entries whose errors its excerpt shows. The others of a family have only their lines.
    pub fn shown_by_excerpt(&self) -> impl Iterator<Item = &&'a Entry> {
        let first = self.first();
        self.entries.iter().filter(|entry| {
            entry.failure.id == first.id
                || (first.cause.is_some() && entry.failure.cause == first.cause)
        })
    }
}

pub struct Groups<'a> {
    /// The numbered items, those that do the most damage first.
    pub items: Vec<Group<'a>>,
    /// The failures that point at the builder, each on its own.
    pub builder_faults: Vec<Group<'a>>,
}

/// Puts the entries whose errors are shown into groups.
pub fn group(entries: &[Entry]) -> Groups<'_> {
    let mut known_ports: BTreeMap<CauseId, BTreeSet<&str>> = BTreeMap::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.news.is_known_failure() || entry.news == News::NotSeen)
    {
        let failure = &entry.failure;
        for id in failure.cause.into_iter().chain(failure.family_id) {
            known_ports.entry(id).or_default().insert(&failure.port);
        }
    }
    let mut shown: Vec<_> = entries
        .iter()
        .filter(|entry| entry.news.gets_excerpt())
        .collect();
    shown.sort_by_key(|entry| (Reverse(entry.failure.skipped()), &entry.failure.port));
    let mut items = Vec::new();
    for (bond, entries) in grouping::group(shown, |entry| entry.failure.membership()) {
        let joined = match bond {
            Bond::Family(id) | Bond::Cause(id) => Some(id),
            Bond::Alone => entries[0].failure.cause,
        };
        let known = joined
            .and_then(|id| known_ports.get(&id))
            .map_or(0, BTreeSet::len);
        items.push(Group {
            entries,
            bond,
            known,
            lead: None,
        });
    }
    items.sort_by_cached_key(|group| {
        let damage = group.ports() + group.skipped();
        (
            Reverse(damage),
            group.news(),
            &group.first().port,
            group.first().since,
        )
    });
    let mut builder_faults: Vec<_> = entries
        .iter()
        .filter(|entry| entry.news == News::Builder)
        .map(|entry| Group {
            entries: vec![entry],
            bond: Bond::Alone,
            known: 0,
            lead: None,
        })
        .collect();
    builder_faults.sort_by_key(|group| (group.first().category, &group.first().port));
    Groups {
        items,
        builder_faults,
    }
}

impl Plan<'_> {
    pub(super) fn title(&self, group: &Group) -> String {
        match group.ports() {
            1 => self.name(group.entries[0]),
            ports => count(ports, "port"),
        }
    }

    pub(super) fn row(&self, group: &Group, place: usize) -> Row {
        Row {
            number: format!("{place:2}"),
            label: group.news().label(),
            title: self.title(group),
            phase: clip(group.first().phase.as_deref().unwrap_or_default(), 30).into_owned(),
            brief: clip(&group.brief(), 80).into_owned(),
        }
    }

    pub(super) fn item(&self, group: &Group, place: usize, budget: Budget) -> Option<Item> {
        let names = budget.names;
        let failure = group.first();
        let lead = group.lead.as_ref()?;
        let is_cause = group.ports() > 1;
        let heading = if matches!(group.bond, Bond::Family(_)) {
            format!(
                "{}, in {}",
                wording::capitalised(&group.brief()),
                self.title(group)
            )
        } else if is_cause {
            format!("Same error in {}", self.title(group))
        } else {
            let version = failure
                .newest()
                .and_then(|spot| spot.version.as_ref())
                .map(|version| format!(" {version}"));
            let phase = failure.phase.as_ref().map(|phase| format!(", {phase}"));
            [Some(self.title(group)), version, phase]
                .into_iter()
                .flatten()
                .collect()
        };
        let start = format!("== {place}. {heading} ");
        let members = if is_cause {
            self.members(group, budget.rows)
        } else {
            Vec::new()
        };
        let ports = self.names(group.entries.iter().copied().skip(members.len()));
        let has_more = is_cause && !ports.is_empty();
        let was = group.entries[0].was.as_ref().filter(|_| !is_cause);
        let mut other_errors = Vec::new();
        for entry in &group.entries {
            let port = if is_cause {
                format!(" for {}", entry.failure.port)
            } else {
                String::new()
            };
            other_errors.extend(
                entry
                    .other_errors
                    .iter()
                    .map(|other| format!("On {}{port}: {}", other.target, other.headline)),
            );
        }
        other_errors.truncate(budget.rows);
        Some(Item {
            number: place,
            label: group.news().label(),
            id: group.id().to_string(),
            rule: format!(
                "{start}{} {} ==",
                "=".repeat((WIDTH - 10).saturating_sub(start.chars().count()).max(2)),
                group.id()
            ),
            heading,
            facts: self.facts(group, lead).join(" "),
            was: was.map(|headline| {
                headline
                    .clone()
                    .unwrap_or("a failure with no error found".into())
            }),
            other_errors,
            excerpt: wording::excerpt(&lead.diagnosis),
            advice: failure.advice(),
            members,
            ports: has_more.then(|| some_of(&ports, names)),
            html_ports: has_more.then(|| some_of(&ports, names.min(HTML_NAMES))),
            log: lead.report.log_url.clone(),
            build: lead
                .report
                .build_url
                .clone()
                .filter(|url| Some(url) != lead.report.log_url.as_ref()),
            history: links::history(failure),
            bug: links::new_bug(failure, lead),
            mute: (self.contents.mute_link)(group.id()),
        })
    }

    fn members(&self, group: &Group, limit: usize) -> Vec<Member> {
        let differences = wording::differences(group.entries.iter().map(|entry| &entry.failure));
        let member = |(entry, difference): (&&Entry, String)| Member {
            port: self.name(entry),
            id: entry.failure.id.to_string(),
            difference: if matches!(group.bond, Bond::Family(_)) {
                difference
            } else {
                String::new()
            },
            log: entry.failure.log_url.clone(),
        };
        group
            .entries
            .iter()
            .zip(differences)
            .take(limit)
            .map(member)
            .collect()
    }

    fn facts(&self, group: &Group, lead: &StoredReport) -> Vec<String> {
        let mails = if group.mails() > 1 {
            format!(" ({})", count(group.mails(), "mail"))
        } else {
            String::new()
        };
        let mut facts = vec![format!(
            "{}{mails}.",
            wording::reported_on(&group.targets())
        )];
        if let [entry] = group.entries[..] {
            facts.extend(wording::circumstances(&entry.failure));
        }
        if group.known > 0 {
            facts.push(format!(
                "{} joined this {}, which now has {}.",
                count(group.ports(), "more port"),
                if matches!(group.bond, Bond::Family(_)) {
                    "family"
                } else {
                    "cause"
                },
                count(group.ports() + group.known, "port")
            ));
        }
        if group.skipped() > 0 {
            facts.push(format!(
                "At least {} skipped.",
                count(group.skipped(), "port")
            ));
        }
        if group.ports() == 1 {
            facts.extend(wording::history(
                group.first(),
                self.contents.now,
                self.contents.zone,
            ));
        } else {
            let seen = group
                .entries
                .iter()
                .map(|entry| entry.failure.last_seen())
                .max()
                .unwrap_or_default();
            facts.extend(wording::last_seen(
                seen,
                self.contents.now,
                self.contents.zone,
            ));
            facts.push(format!("The excerpt is from {}.", group.first().port));
        }
        facts.extend(wording::provenance(lead));
        facts
    }

    /// `None` where it would have only one cell.
    pub(super) fn grid(&self, groups: &[Group]) -> Option<Grid> {
        let mut cells: Vec<(String, BTreeMap<&str, &str>)> = Vec::new();
        for entry in groups
            .iter()
            .flat_map(|group| &group.entries)
            .take(GRID_PORTS)
        {
            let fixed = entry
                .failure
                .spots
                .iter()
                .filter(|spot| spot.end.is_some_and(|end| end.how == Ending::Built));
            let spots = fixed.map(|spot| (spot.target.as_str(), "fixed")).chain(
                entry
                    .failure
                    .failing()
                    .map(|spot| (spot.target.as_str(), "failing")),
            );
            cells.push((self.name(entry), spots.collect()));
        }
        let all: BTreeSet<_> = cells
            .iter()
            .flat_map(|(_, row)| row.keys().copied())
            .collect();
        let targets: Vec<_> = all.iter().copied().take(GRID_TARGETS).collect();
        if cells.len() <= 1 && targets.len() <= 1 {
            return None;
        }
        let entries: usize = groups.iter().map(|group| group.entries.len()).sum();
        let mut rows = Vec::new();
        for (port, states) in &cells {
            let row = targets
                .iter()
                .map(|target| states.get(target).copied().unwrap_or_default());
            rows.push((port.clone(), row.collect()));
        }
        Some(Grid {
            partial: all.len() > GRID_TARGETS || entries > GRID_PORTS,
            rows,
            targets: targets.into_iter().map(String::from).collect(),
        })
    }
}
