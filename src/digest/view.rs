//! Sorts a recipient's news into what the templates show, within a budget.

mod budget;
mod chat;
mod document;
mod grid;
mod group;
mod item;
mod section;
mod subject;
mod summary;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use budget::Budget;

use super::story::Calendar;
use super::{Contents, Entry, Excerpts};
use crate::track::news::News;
use group::Group;
use section::Section;

/// Long lists are complete in the plain text; the HTML leaves their room to excerpts.
const HTML_NAMES: usize = 120;

#[derive(Serialize)]
pub struct View {
    pub subject: String,
    intro: String,
    cut: Option<String>,
    rows: Vec<summary::Row>,
    html_lines: usize,
    items: Vec<item::Item>,
    grid: Option<grid::Grid>,
    sections: Vec<Section>,
    report_url: Option<String>,
    totals: Option<String>,
    /// The last line, which says how to see more.
    more: &'static str,
}

impl View {
    pub fn excerpts(&self) -> usize {
        self.items.len()
    }
}

pub struct Plan<'a> {
    contents: &'a Contents<'a>,
    groups: Vec<Group<'a>>,
    /// Some port's name occurs on two farms, so names alone would mislead.
    name_farms: bool,
}

impl<'a> Plan<'a> {
    pub fn new(contents: &'a Contents<'a>) -> anyhow::Result<Plan<'a>> {
        let mut groups = group::numbered(contents.entries);
        for group in groups.iter_mut().take(Budget::FULL.excerpts) {
            group.look_into(contents)?;
        }
        Ok(Plan {
            contents,
            groups,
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
            let Some(dossier) = group.dossier else {
                continue;
            };
            let index = excerpts.reports.len();
            excerpts
                .items
                .extend(shown.into_iter().map(|failure| (failure, index)));
            excerpts.reports.push(dossier.lead);
        }
        excerpts
    }

    pub fn view(&self, budget: Budget) -> View {
        let detailed = self.groups.len().min(budget.excerpts);
        let listed = self.groups.len().min(budget.rows.max(detailed));
        let items = self.groups[..detailed].iter().zip(1..);
        let mut sections = self.unlisted_sections(detailed, listed, budget);
        sections.extend(self.fault_sections(budget));
        sections.extend(self.state_sections(budget));
        sections.extend(self.message_sections(budget));
        View {
            subject: self.subject(),
            intro: self.intro(),
            cut: self.cut(budget, detailed, listed),
            rows: self.rows(&self.groups[..listed], detailed),
            html_lines: budget.html_lines,
            items: items
                .filter_map(|(group, place)| self.item(group, place, budget))
                .collect(),
            grid: self.grid(&self.groups[..detailed]),
            sections,
            report_url: self.contents.report_url.map(ToString::to_string),
            totals: self.totals(),
            more: match (self.groups.is_empty(), self.contents.notices.is_empty()) {
                (false, _) => "More on any of them: fallout-digest show ID",
                (true, false) => "How things stand now: fallout-digest status",
                (true, true) => "All that is open: fallout-digest list",
            },
        }
    }

    /// Names the ports that no row and no item does. The row of a cause has no room for its ports.
    fn unlisted_sections(&self, detailed: usize, listed: usize, budget: Budget) -> Vec<Section> {
        let mut unlisted: BTreeMap<News, Vec<&Entry>> = BTreeMap::new();
        for (index, group) in self.groups.iter().enumerate().skip(detailed) {
            for entry in group
                .entries
                .iter()
                .filter(|_| index >= listed || group.entries.len() > 1)
            {
                unlisted.entry(entry.news).or_default().push(entry);
            }
        }
        let section = |(news, entries): (News, Vec<&Entry>)| {
            Section::listing(
                &format!("ALSO {}", news.label()),
                "",
                &self.names(entries),
                "",
                budget.names,
            )
        };
        unlisted.into_iter().map(section).collect()
    }

    fn calendar(&self) -> Calendar<'a> {
        Calendar {
            now: self.contents.now,
            zone: self.contents.zone,
        }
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

    fn builder_faults(&self) -> Vec<&'a Entry> {
        let mut faults: Vec<_> = self.with(News::Builder).collect();
        faults.sort_by_key(|entry| (entry.failure.category, &entry.failure.port));
        faults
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

    fn names<'e>(&self, entries: impl IntoIterator<Item = &'e Entry>) -> Vec<String> {
        entries
            .into_iter()
            .map(|entry| self.name(entry))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The fixed ports, each with the version that builds. A port whose one error is fixed may
    /// still have another.
    fn fixed_names(&self) -> Vec<String> {
        let is_open = |entry: &&Entry| entry.failure.state(self.contents.now).is_open();
        let failing: BTreeSet<_> = self
            .names(self.contents.entries.iter().filter(is_open))
            .into_iter()
            .collect();
        let mut fixed = BTreeMap::new();
        for entry in self.with(News::Fixed) {
            let name = self.name(entry);
            let version = entry
                .failure
                .fixed_in()
                .map(|version| format!(" {version}"))
                .unwrap_or_default();
            let caveat = if failing.contains(&name) {
                " (one of its errors)"
            } else {
                ""
            };
            fixed.insert(
                name.clone(),
                format!("{name}{version}{caveat}{}", section::noted(entry)),
            );
        }
        fixed.into_values().collect()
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
