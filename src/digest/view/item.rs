//! The numbered items of a digest, each with its excerpt.

use serde::Serialize;

use crate::base::counts::{count, number};
use crate::base::table;
use crate::base::time::days;
use crate::digest::Entry;
use crate::digest::plan::{Item, Plan};
use crate::present::group::{Group, GroupKey};
use crate::present::missing::BlockerGroup;
use crate::present::overview::FailureDetail;
use crate::present::shorten::shortened;
use crate::present::wording::{self, ExcerptRow, WIDTH};
use crate::present::{links, story};
use crate::track::Id;
use crate::track::news::News;

/// Leaves room for the link, in the line of a family's port.
const DIFFERENCE_LENGTH: usize = 48;

/// The further ports of a cause are only named.
const CAUSE_LINES: usize = 100;

#[derive(Default, Serialize)]
pub struct ItemView {
    number: usize,
    label: &'static str,
    id: String,
    heading: String,
    rule: String,
    facts: String,
    /// A line each on what has changed, on who has fixed the error, and for each note.
    findings: Vec<String>,
    was: Option<String>,
    other_errors: Vec<String>,
    excerpt: Vec<ExcerptRow>,
    advice: Option<String>,
    members: Vec<Member>,
    /// The ports that share the excerpt's error, and have no line.
    ports: Option<String>,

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
    /// Its line in the plain text.
    text: String,
    /// The title of the list that it begins, under an upgrade.
    title: Option<String>,
    /// The advice for all of that list.
    advice: Option<String>,
    /// In an upgrade, which has no id to mute, each port has its own link.
    mute: Option<String>,
}

impl Plan<'_> {
    pub(super) fn title(&self, group: &Item) -> String {
        match group.ports() {
            1 => self.name(group.members[0]),
            _ => group.size(),
        }
    }

    pub(super) fn item(&self, group: &Item, place: usize) -> Option<ItemView> {
        let detail = group.detail?;
        let (failure, lead) = (&detail.failure, &detail.lead);
        let is_shared = group.ports() > 1;
        let heading = self.heading(group);

        let lines = if matches!(group.key, GroupKey::Cause(_)) {
            CAUSE_LINES.min(self.budget.lines)
        } else {
            usize::MAX
        };
        let named = self.names(group.shown.iter().copied().skip(lines));
        let was = group.members[0].was.as_ref().filter(|_| !is_shared);
        Some(ItemView {
            number: place,
            label: group.news().label(),
            id: group.id(),
            rule: rule(place, &heading, &format!(" {} ==", group.id())),
            heading,
            facts: self.facts(group, detail).join(" "),
            findings: self.findings(group, detail),
            was: was.map(|headline| {
                headline
                    .clone()
                    .unwrap_or("a failure whose error was not recognised".into())
            }),
            other_errors: other_errors(group).collect(),
            excerpt: wording::excerpt(&lead.diagnosis),
            advice: group.advice(),
            members: if is_shared {
                self.members(group, lines)
            } else {
                Vec::new()
            },
            ports: (!named.is_empty()).then(|| {
                format!(
                    "And {}: {}",
                    count(named.len(), &format!("more {}", group.noun())),
                    named.join(", ")
                )
            }),
            log: lead.report.log_url.clone(),
            build: lead
                .report
                .build_url
                .clone()
                .filter(|url| Some(url) != lead.report.log_url.as_ref()),
            history: links::history(failure),
            bug: links::new_bug(failure, lead),
            mute: Id::parse(&group.id())
                .filter(|_| !group.is_upgrade())
                .and_then(self.contents.mute_link),
        })
    }

    pub(super) fn blocker_item(
        &self,
        group: &BlockerGroup,
        ports: &[String],
        place: usize,
    ) -> ItemView {
        let heading = format!(
            "{} keeps {} of your {}s from building",
            group.blocker.port,
            number(group.blocked.len()),
            group.noun()
        );
        ItemView {
            number: place,
            label: News::Blocked.label(),
            rule: rule(place, &heading, ""),
            heading,
            facts: group.facts(self.calendar()).join(" "),
            excerpt: group
                .blocker
                .report
                .iter()
                .flat_map(|report| wording::excerpt(&report.diagnosis))
                .collect(),
            ports: Some(format!("Your {}s: {}", group.noun(), ports.join(", "))),
            log: group.log_url().cloned(),
            ..ItemView::default()
        }
    }

    fn heading(&self, group: &Item) -> String {
        let (title, failure) = (self.title(group), group.first());
        let phase = failure.phase.as_ref().filter(|_| {
            group
                .members
                .iter()
                .all(|entry| entry.failure.phase == failure.phase)
        });
        let phase = phase.map(|phase| format!(", {phase}")).unwrap_or_default();
        let version = failure
            .newest()
            .and_then(|on_target| on_target.version.as_ref());
        match (&group.key, version) {
            (GroupKey::Upgrade(_) | GroupKey::Family(_), _) => group.heading(),
            (GroupKey::Cause(_), _) => format!("Same error in {title}{phase}"),
            (GroupKey::Single, Some(version)) => format!("{title} {version}{phase}"),
            (GroupKey::Single, None) => format!("{title}{phase}"),
        }
    }

    fn members(&self, group: &Item, limit: usize) -> Vec<Member> {
        let mut members = Vec::new();
        // An upgrade's errors are told by these lines alone, so they get more room.
        let length = if group.is_upgrade() {
            2 * DIFFERENCE_LENGTH
        } else {
            DIFFERENCE_LENGTH
        };
        let shown = group.shown_ids();
        for (mut title, mut entries) in group.sections() {
            entries.retain(|(entry, _)| shown.contains(&entry.failure.id));
            entries.truncate(limit - members.len());
            let part = Group::new(
                GroupKey::Single,
                entries.iter().map(|(entry, _)| *entry).collect(),
            );
            let mut advice = (title.is_some() && !entries.is_empty() && group.advice().is_none())
                .then(|| part.advice())
                .flatten();
            let cells = |(entry, difference): &(&Entry, String)| {
                let log = entry.failure.log_url.clone().unwrap_or_default();
                [
                    self.name(entry),
                    entry.failure.id.to_string(),
                    shortened(difference, length),
                    log,
                ]
            };
            let rows: Vec<_> = entries.iter().map(cells).collect();
            let texts = member_lines(&rows, group.is_upgrade());
            for (((entry, _), [port, id, difference, log]), text) in
                entries.into_iter().zip(rows).zip(texts)
            {
                members.push(Member {
                    port,
                    id,
                    difference,
                    text,
                    log: Some(log).filter(|log| !log.is_empty()),
                    title: title.take(),
                    advice: advice.take(),
                    mute: group
                        .is_upgrade()
                        .then(|| (self.contents.mute_link)(entry.failure.id.0))
                        .flatten(),
                });
            }
        }
        members
    }

    fn facts(&self, group: &Item, detail: &FailureDetail) -> Vec<String> {
        let calendar = self.calendar();
        let mut facts = if group.ports() == 1 {
            story::facts(detail, calendar)
        } else {
            self.shared_facts(group, detail)
        };
        let (known, joined) = self.ranking.known_of(group);
        if known > 0 {
            facts.push(format!(
                "You were already told of {} with this {}, which makes {} in all.",
                count(known, &format!("other {}", group.noun())),
                joined,
                number(group.ports() + known)
            ));
        }
        if group.mails() > 1 {
            facts.push(format!(
                "This sums up {}.",
                count(group.mails(), self.noun())
            ));
        }
        facts
    }

    fn shared_facts(&self, group: &Item, detail: &FailureDetail) -> Vec<String> {
        let calendar = self.calendar();
        let failures = || group.members.iter().map(|entry| &entry.failure);
        let mut facts =
            Vec::from_iter(Some(story::place(&group.extent())).filter(|place| !place.is_empty()));
        facts.extend(story::blocking(group.blocks()));
        let first = failures()
            .map(|failure| failure.since)
            .min()
            .unwrap_or_default();
        // One round of builds takes days.
        if failures().all(|failure| failure.since.since(first) < days(3)) {
            let day = calendar.day(first);
            let is_one_day = failures().all(|failure| calendar.day(failure.since) == day);
            facts.push(format!(
                "All began to fail on {day}{}.",
                if is_one_day { "" } else { " or soon after" }
            ));
        }
        let seen = failures()
            .map(|failure| failure.last_seen())
            .max()
            .unwrap_or_default();
        facts.extend(story::last_seen(seen, calendar));
        facts.push(format!("The excerpt is from {}.", detail.failure.port));
        facts.extend(story::provenance(&detail.lead));
        facts
    }

    fn findings(&self, group: &Item, detail: &FailureDetail) -> Vec<String> {
        let calendar = self.calendar();
        let mut lines = Vec::new();
        if group.ports() == 1 {
            lines.extend(story::what_changed(detail, calendar));
        } else if let Some(suspect) = group.suspects().first() {
            let sentences = story::other_baseline(detail, calendar)
                .into_iter()
                .chain([wording::suspect(suspect)]);
            lines.push(sentences.collect::<Vec<_>>().join(" "));
        } else {
            lines.extend(story::what_changed(detail, calendar));
        }
        lines.extend(
            detail
                .fixes
                .first()
                .filter(|fix| fix.has_changed)
                .map(|fix| story::fix(fix, calendar)),
        );
        let common_notes = group.common_notes();
        lines.extend(common_notes.iter().map(|note| format!("Note: {note}")));
        let own_notes = group.shown.iter().flat_map(|entry| {
            entry
                .notes
                .iter()
                .filter(|note| !common_notes.contains(note))
                .map(|note| format!("Note on {}: {note}", entry.failure.port))
        });
        lines.extend(own_notes);
        lines
    }
}

/// Lays out each member's port, id, error and link. Where the errors `are_whole`, they and the
/// links stand below the port.
fn member_lines(rows: &[[String; 4]], are_whole: bool) -> Vec<String> {
    if !are_whole {
        return table::lines(rows.to_vec(), DIFFERENCE_LENGTH);
    }
    let lines = |[port, id, error, log]: &[String; 4]| {
        let below = [error, log].into_iter().filter(|text| !text.is_empty());
        below.fold(format!("  {port}  {id}"), |lines, text| {
            format!("{lines}\n      {text}")
        })
    };
    rows.iter().map(lines).collect()
}

/// The line above an item in the plain text, which is filled out to the full width.
fn rule(place: usize, heading: &str, end: &str) -> String {
    let start = format!("== {place}. {heading} ");
    let fill = "=".repeat(
        WIDTH
            .saturating_sub(start.chars().count() + end.len())
            .max(2),
    );
    format!("{start}{fill}{end}")
}

/// A line for each target that has another error than the excerpt.
pub(super) fn other_errors<'a>(group: &'a Item) -> impl Iterator<Item = String> + 'a {
    let is_shared = group.ports() > 1;
    group.shown.iter().flat_map(move |entry| {
        let port = if is_shared {
            format!(" for {}", entry.failure.port)
        } else {
            String::new()
        };
        entry
            .other_errors
            .iter()
            .map(move |other| format!("On {}{port}: {}", other.target, other.headline))
    })
}
