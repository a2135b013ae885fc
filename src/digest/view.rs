//! Sorts a recipient's news into what the templates show, within a budget.

mod item;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::wording::{brief, some_of};
use super::{Contents, Entry, Occasion, Topic};
use crate::counts::{count, number};
use crate::sanitize::{clip, one_line};
use crate::time::DAY;
use crate::track::UNSEEN_AFTER;
use crate::track::news::News;
use item::{Grid, Group, Item, Row};

const SUBJECT_LIMIT: usize = 140;
/// Long lists are complete in the plain text; the HTML leaves their room to excerpts.
const HTML_NAMES: usize = 120;

/// How much of each kind is shown. Excerpts go first, then summary rows, and names last.
#[derive(Clone, Copy)]
pub struct Budget {
    excerpts: usize,
    rows: usize,
    names: usize,
}

impl Budget {
    pub const FULL: Budget = Budget {
        excerpts: 40,
        rows: 200,
        names: 6000,
    };

    /// The next budget to try when what was `shown` is too large, or `None` if this is the last.
    pub fn smaller(self, shown: &View) -> Option<Budget> {
        let less = |amount: usize| amount * 4 / 5;
        if shown.items.len() > 3 {
            Some(Budget {
                excerpts: less(shown.items.len()),
                ..self
            })
        } else if self.rows > 10 {
            Some(Budget {
                rows: less(self.rows),
                ..self
            })
        } else if self.names > 100 {
            Some(Budget {
                names: less(self.names),
                ..self
            })
        } else if self.excerpts > 0 {
            Some(Budget {
                excerpts: 0,
                rows: 3,
                names: 10,
            })
        } else {
            None
        }
    }
}

#[derive(Serialize)]
pub struct View {
    pub subject: String,
    intro: String,
    rows: Vec<Row>,
    items: Vec<Item>,
    grid: Option<Grid>,
    sections: Vec<Section>,
    cut: Option<String>,
    report_url: Option<String>,
    totals: Option<String>,
}

/// A labelled paragraph below the items.
#[derive(Serialize)]
struct Section {
    label: String,
    text: String,
    html_text: String,
    quote: Option<String>,
    link: Option<String>,
}

impl Section {
    fn new(label: &str, text: String) -> Section {
        Section {
            label: label.to_owned(),
            html_text: text.clone(),
            text,
            quote: None,
            link: None,
        }
    }

    fn listing(label: &str, before: &str, names: &[String], after: &str, limit: usize) -> Section {
        let text = |limit| format!("{before}{}{after}", some_of(names, limit));
        Section {
            html_text: text(limit.min(HTML_NAMES)),
            ..Section::new(label, text(limit))
        }
    }
}

pub struct Plan<'a> {
    contents: &'a Contents<'a>,
    groups: Vec<Group<'a>>,
    faults: Vec<Group<'a>>,
    /// Some port's name occurs on two farms, so names alone would mislead.
    name_farms: bool,
}

impl<'a> Plan<'a> {
    pub fn new(contents: &'a Contents<'a>) -> anyhow::Result<Plan<'a>> {
        let (mut groups, mut faults) = item::group(contents.entries);
        for group in groups
            .iter_mut()
            .take(Budget::FULL.excerpts)
            .chain(&mut faults)
        {
            group.lead = Some((contents.lead)(group.first().lead)?);
        }
        let mut farms = BTreeMap::new();
        let name_farms = contents.entries.iter().any(|entry| {
            *farms
                .entry(&entry.failure.port)
                .or_insert(&entry.failure.farm)
                != &entry.failure.farm
        });
        Ok(Plan {
            contents,
            groups,
            faults,
            name_farms,
        })
    }

    fn with(&self, news: News) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.contents
            .entries
            .iter()
            .filter(move |entry| entry.news == news)
    }

    /// The entry's port, with its farm where the name alone would mislead.
    fn name(&self, entry: &Entry) -> String {
        let failure = &entry.failure;
        if self.name_farms {
            format!("{} ({})", failure.port, failure.farm)
        } else {
            failure.port.clone()
        }
    }

    /// A port whose one error is fixed may still have another.
    fn fixed_names(&self) -> Vec<String> {
        let is_open = |entry: &&Entry| entry.failure.state(self.contents.now).is_open();
        let failing: BTreeSet<_> = self
            .names(self.contents.entries.iter().filter(is_open))
            .into_iter()
            .collect();
        let names = self.names(self.with(News::Fixed)).into_iter();
        names
            .map(|name| {
                if failing.contains(&name) {
                    name + " (one of its errors)"
                } else {
                    name
                }
            })
            .collect()
    }

    fn names<'e>(&self, entries: impl IntoIterator<Item = &'e Entry>) -> Vec<String> {
        entries
            .into_iter()
            .map(|entry| self.name(entry))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn view(&self, budget: Budget) -> View {
        let numbered = || self.groups.iter().zip(1..);
        let detailed = self.groups.len().min(budget.excerpts);
        let listed = self.groups.len().min(budget.rows.max(detailed));
        let mut sections = Vec::new();
        let mut unlisted: BTreeMap<News, Vec<&Entry>> = BTreeMap::new();
        for (group, place) in numbered().skip(detailed) {
            // A row for a cause has no room for its ports.
            if place > listed || group.entries.len() > 1 {
                group
                    .entries
                    .iter()
                    .for_each(|entry| unlisted.entry(entry.news).or_default().push(entry));
            }
        }
        for (news, entries) in unlisted {
            sections.push(Section::listing(
                &format!("ALSO {}", news.label()),
                "",
                &self.names(entries),
                "",
                budget.names,
            ));
        }
        sections.extend(self.fault_sections(budget));
        sections.extend(self.state_sections(budget));
        sections.extend(self.message_sections(budget));
        let is_heartbeat = matches!(self.contents.occasion, Occasion::Heartbeat(_));
        View {
            subject: one_line(&format!("[fallout] {}", self.subject()), SUBJECT_LIMIT),
            intro: self.intro(),
            rows: numbered()
                .take(listed)
                .map(|(group, place)| self.row(group, place))
                .collect(),
            items: numbered()
                .take(detailed)
                .filter_map(|(group, place)| self.item(group, place, budget.names))
                .collect(),
            grid: self.grid(&self.groups[..detailed]),
            sections,
            cut: (detailed < self.groups.len()).then(|| {
                let lines = if listed < self.groups.len() {
                    format!(
                        ", and the summary lines of {}",
                        number(self.groups.len() - listed)
                    )
                } else {
                    String::new()
                };
                format!(
                    "To keep this mail small, the excerpts and links of {} are left out{lines}.",
                    count(self.groups.len() - detailed, "item")
                )
            }),
            report_url: self.contents.report_url.map(ToString::to_string),
            totals: (self.mails() > 0 && !is_heartbeat).then(|| self.totals()),
        }
    }

    fn mails(&self) -> usize {
        self.contents.mails + self.contents.late_mails
    }

    /// Accounts for the digest's mails. The sum and each part are counted on their own, so that a
    /// mail which is counted twice or not at all shows.
    fn totals(&self) -> String {
        let of = |groups: &[Group]| groups.iter().map(Group::mails).sum::<usize>();
        let with = |kinds: &[News]| {
            let entries = self
                .contents
                .entries
                .iter()
                .filter(|entry| kinds.contains(&entry.news));
            entries.map(|entry| entry.mails).sum::<usize>()
        };
        let repeats = with(&[
            News::StillFailing,
            News::Flip,
            News::NotSeen,
            News::NoLongerBuilt,
        ]) + self.contents.late_mails;
        let parts = [
            (of(&self.groups) + with(&[News::Fixed]), "above"),
            (repeats, if repeats == 1 { "repeat" } else { "repeats" }),
            (with(&[News::Muted]), "muted"),
            (of(&self.faults), "builder"),
            (
                with(&[News::Nothing, News::GaveWay]) + self.contents.other_mails,
                "already over",
            ),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(mails, _)| *mails > 0)
            .map(|(mails, kind)| format!("{} {kind}", number(*mails)))
            .collect();
        format!("{} = {}", count(self.mails(), "mail"), parts.join(" + "))
    }

    fn intro(&self) -> String {
        let since = self
            .contents
            .since
            .map(|since| {
                format!(
                    " since {}",
                    since.format("%a %-d %b %H:%M", self.contents.zone)
                )
            })
            .unwrap_or_default();
        let mails = self.mails();
        let things = self.groups.len();
        match self.contents.occasion {
            Occasion::Heartbeat(read) => {
                format!(
                    "No news{since}: {} read, {} for you.",
                    count(read, "mail"),
                    number(mails)
                )
            }
            _ if mails == 0 && things == 0 => String::new(),
            _ if mails == 0 => format!("{} to look at.", count(things, "thing")),
            _ if things == 0 => format!("{}{since}.", count(mails, "mail")),
            _ => format!(
                "{}{since} {} down to {}.",
                count(mails, "mail"),
                if mails == 1 { "comes" } else { "come" },
                count(things, "thing")
            ),
        }
    }

    fn subject(&self) -> String {
        let fixed = self.fixed_names();
        let headline = |group: &Group| {
            format!(
                "{} ({})",
                clip(&brief(group.first()), 70),
                clip(&self.title(group), 40)
            )
        };
        match (
            &self.groups[..],
            self.faults.first(),
            self.contents.notices.first(),
        ) {
            ([only], ..) => format!("1 to look at: {}", headline(only)),
            ([first, rest @ ..], ..) => format!(
                "{} to look at: {}, +{}",
                number(self.groups.len()),
                headline(first),
                number(rest.len())
            ),
            ([], Some(fault), _) => format!("Probably the builder: {}", headline(fault)),
            _ if !fixed.is_empty() => format!("Fixed: {}", some_of(&fixed, 3)),
            ([], None, Some(notice)) => match notice.topic {
                Topic::Unreadable => "A mail could not be read",
                Topic::SourceDown => "A source is down",
                Topic::SourceBack => "A source has recovered",
                Topic::Parked => "A digest could not be delivered",
            }
            .into(),
            _ if self.contents.occasion == Occasion::Reminder => format!(
                "Reminder: {} still failing",
                count(self.names(self.with(News::StillFailing)).len(), "port")
            ),
            _ => "No news, and still running".into(),
        }
    }

    fn fault_sections(&self, budget: Budget) -> impl Iterator<Item = Section> {
        self.faults.iter().map(move |group| {
            let names = self.names(group.entries.iter().copied());
            let before = format!(
                "{}, on {}: ",
                count(names.len(), "port"),
                some_of(&group.targets(), 4)
            );
            let link = group
                .lead
                .as_ref()
                .and_then(|lead| lead.report.log_url.clone());
            Section {
                quote: Some(brief(group.first())),
                link,
                ..Section::listing("PROBABLY THE BUILDER", &before, &names, "", budget.names)
            }
        })
    }

    fn state_sections(&self, budget: Budget) -> Vec<Section> {
        let mut sections = Vec::new();
        let still = self.names(self.with(News::StillFailing));
        if let Some(oldest) = self
            .with(News::StillFailing)
            .map(|entry| entry.failure.since)
            .min()
        {
            let days = (self.contents.now.since(oldest).as_secs() / DAY.as_secs()) as usize;
            let age = if days == 0 {
                "less than a day".into()
            } else {
                count(days, "day")
            };
            let text = format!(
                "{}, same errors, the oldest for {age}",
                count(still.len(), "port")
            );
            sections.push(match self.contents.occasion {
                Occasion::Reminder => Section::listing(
                    News::StillFailing.label(),
                    &format!("{text}: "),
                    &still,
                    "",
                    budget.names,
                ),
                _ => Section::new(News::StillFailing.label(), text),
            });
        }
        let notes = self.contents.entries.iter().flat_map(|entry| {
            entry
                .notes
                .iter()
                .map(move |note| format!("{} {note}", self.name(entry)))
        });
        sections.extend(lines("NOTE", notes.collect(), budget));
        let unseen = format!(
            "NOT SEEN FOR {} DAYS",
            UNSEEN_AFTER.as_secs() / DAY.as_secs()
        );
        for (news, label, after) in [
            (News::Fixed, News::Fixed.label(), ""),
            (News::Flip, News::Flip.label(), " (comes and goes)"),
            (
                News::NoLongerBuilt,
                News::NoLongerBuilt.label(),
                " (ignored by the builder)",
            ),
            (News::NotSeen, &unseen, " (not known to be fixed)"),
        ] {
            let names = if news == News::Fixed {
                self.fixed_names()
            } else {
                self.names(self.with(news))
            };
            if !names.is_empty() {
                sections.push(Section::listing(label, "", &names, after, budget.names));
            }
        }
        sections
    }

    fn message_sections(&self, budget: Budget) -> Vec<Section> {
        let mut sections = lines(
            News::Muted.label(),
            self.contents
                .muted
                .iter()
                .map(|what| format!("{what}, as you asked"))
                .collect(),
            budget,
        );
        for (topic, label) in [
            (Topic::Unreadable, "COULD NOT READ"),
            (Topic::SourceDown, "SOURCE DOWN"),
            (Topic::SourceBack, "SOURCE RECOVERED"),
            (Topic::Parked, "NOT DELIVERED"),
        ] {
            let notices = self
                .contents
                .notices
                .iter()
                .filter(|notice| notice.topic == topic);
            sections.extend(lines(
                label,
                notices.map(|notice| notice.text.clone()).collect(),
                budget,
            ));
        }
        sections
    }
}

/// A section for each text, under one label.
fn lines(label: &str, mut texts: Vec<String>, budget: Budget) -> Vec<Section> {
    let left_out = texts.len().saturating_sub(budget.rows);
    texts.truncate(budget.rows);
    if left_out > 0 {
        texts.push(format!("and {} more", number(left_out)));
    }
    texts
        .into_iter()
        .enumerate()
        .map(|(index, text)| Section::new(if index == 0 { label } else { "" }, text))
        .collect()
}
