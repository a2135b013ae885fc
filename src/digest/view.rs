//! Sorts a recipient's news into what the templates show, within a budget.

mod item;
mod section;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::wording::some_of;
use super::{Contents, Entry, Excerpts, Occasion, Topic};
use crate::counts::{count, number};
use crate::sanitize::{clip, one_line};

use crate::track::news::News;
use item::{Grid, Group, Groups, Item, Row};
use section::Section;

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

pub struct Plan<'a> {
    contents: &'a Contents<'a>,
    groups: Vec<Group<'a>>,
    faults: Vec<Group<'a>>,
    /// Some port's name occurs on two farms, so names alone would mislead.
    name_farms: bool,
}

impl<'a> Plan<'a> {
    pub fn new(contents: &'a Contents<'a>) -> anyhow::Result<Plan<'a>> {
        let Groups {
            items: mut groups,
            builder_faults: mut faults,
        } = item::group(contents.entries);
        let detailed = groups.iter_mut().take(Budget::FULL.excerpts);
        for group in detailed.chain(faults.iter_mut().take(Budget::FULL.rows)) {
            group.lead = Some((contents.lead)(group.first().lead)?);
        }
        Ok(Plan {
            contents,
            groups,
            faults,
            name_farms: has_port_on_two_farms(contents.entries),
        })
    }

    /// The excerpts that the view with this budget has.
    pub fn into_excerpts(self, budget: Budget) -> Excerpts {
        let mut excerpts = Excerpts::default();
        for group in self.groups.into_iter().take(budget.excerpts) {
            let shown: Vec<_> = group
                .shown_by_excerpt()
                .map(|entry| entry.failure.id)
                .collect();
            let Some(lead) = group.lead else { continue };
            let index = excerpts.reports.len();
            excerpts
                .items
                .extend(shown.into_iter().map(|failure| (failure, index)));
            excerpts.reports.push(lead);
        }
        excerpts
    }

    fn worse(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.contents.entries.iter().filter(|entry| entry.is_worse)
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
                .filter_map(|(group, place)| self.item(group, place, budget))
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
            News::Blocked,
            News::NoLongerBuilt,
            News::NoLongerYours,
        ]) + self.contents.late_mails;
        let parts = [
            (
                of(&self.groups) + with(&[News::Fixed, News::NotFixed, News::Worse]),
                "above",
            ),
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

    /// The subject is about the most pressing kind of news that the digest has.
    fn subject(&self) -> String {
        let headline = |group: &Group| {
            format!(
                "{} ({})",
                clip(&group.brief(), 70),
                clip(&self.title(group), 40)
            )
        };
        match &self.groups[..] {
            [] => {}
            [only] => return format!("1 to look at: {}", headline(only)),
            [first, rest @ ..] => {
                return format!(
                    "{} to look at: {}, +{}",
                    number(self.groups.len()),
                    headline(first),
                    number(rest.len())
                );
            }
        }
        if let Some(worst) = self.worse().max_by_key(|entry| entry.failure.skipped()) {
            return format!("Worse: {} {}", self.name(worst), section::blocks(worst));
        }
        let listed = |words: &str, names: Vec<String>| {
            (!names.is_empty()).then(|| format!("{words}: {}", some_of(&names, 3)))
        };
        let of_news = |words, news| listed(words, self.names(self.with(news)));
        of_news("Not fixed", News::NotFixed)
            .or_else(|| {
                Some(format!(
                    "Probably the builder: {}",
                    headline(self.faults.first()?)
                ))
            })
            .or_else(|| listed("Fixed", self.fixed_names()))
            .or_else(|| self.subject_of_notices().map(String::from))
            .or_else(|| self.subject_of_routine())
            .or_else(|| of_news("No longer built", News::NoLongerBuilt))
            .or_else(|| of_news("No longer yours", News::NoLongerYours))
            .or_else(|| of_news("Blocked", News::Blocked))
            .or_else(|| of_news("Not seen", News::NotSeen))
            .or_else(|| of_news("Flaky", News::Flip))
            .unwrap_or("News".into())
    }

    fn subject_of_notices(&self) -> Option<&'static str> {
        let subjects = [
            (Topic::CannotSee, "Failures may go unnoticed"),
            (Topic::SourceDown, "A source is down"),
            (Topic::Parked, "A digest could not be delivered"),
            (Topic::Unreadable, "A mail could not be read"),
            (Topic::SourceBack, "A source has recovered"),
            (Topic::SeesAgain, "Failures are noticed again"),
        ];
        let is_there = |topic| {
            self.contents
                .notices
                .iter()
                .any(|notice| notice.topic == topic)
        };
        subjects
            .into_iter()
            .find(|(topic, _)| is_there(*topic))
            .map(|(_, subject)| subject)
    }

    fn subject_of_routine(&self) -> Option<String> {
        match self.contents.occasion {
            Occasion::News => None,
            Occasion::Reminder => {
                let ports = self.names(self.with(News::StillFailing)).len();
                Some(format!("Reminder: {} still failing", count(ports, "port")))
            }
            Occasion::Heartbeat(_) => Some("No news, and still running".into()),
        }
    }
}

fn has_port_on_two_farms(entries: &[Entry]) -> bool {
    let ports: BTreeSet<_> = entries.iter().map(|entry| &entry.failure.port).collect();
    let ports_of_farms: BTreeSet<_> = entries
        .iter()
        .map(|entry| (&entry.failure.port, &entry.failure.farm))
        .collect();
    ports_of_farms.len() > ports.len()
}
