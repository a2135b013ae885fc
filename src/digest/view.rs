//! Lays a plan out as the templates show it.

mod brief;
mod chat;
mod document;
mod fixes;
mod item;
mod missing;
mod section;
mod subject;
mod summary;

pub use chat::CHAT_LIMIT;

use serde::Serialize;

use super::plan::Plan;
use crate::present::grid::Grid;
use section::Paragraph;

/// What fits the grid at a phone's width, and a screen's height.
const GRID_TARGETS: usize = 14;
const GRID_PORTS: usize = 30;

#[derive(Serialize)]
pub struct Layout<'a> {
    subject: &'a str,
    intro: String,
    /// Says what this part leaves out.
    cut: Option<String>,
    /// A row for each item that has an excerpt.
    rows: Vec<summary::SummaryRow>,
    items: Vec<item::ItemView>,
    /// The items without an excerpt.
    briefs: Vec<brief::Brief>,
    grid: Option<Grid<'a>>,
    sections: Vec<Paragraph>,
    report_url: Option<String>,
    totals: Option<String>,
    /// The last line, which says how to see more.
    more: &'static str,
}

impl<'a> Plan<'a> {
    pub fn layout(&self, subject: &'a str) -> Layout<'a> {
        let (detailed, other_groups) = self
            .groups
            .split_at(self.groups.len().min(self.budget.excerpts));
        let (blockers, other_blockers) = self
            .blockers
            .split_at(self.blockers.len().min(self.budget.excerpts));
        let mut items: Vec<_> = detailed
            .iter()
            .zip(1..)
            .filter_map(|(group, place)| self.item(group, place))
            .collect();
        let numbered = blockers.iter().zip(detailed.len() + 1..);
        items
            .extend(numbered.map(|((group, ports), place)| self.blocker_item(group, ports, place)));
        let mut briefs: Vec<_> = other_groups.iter().map(|group| self.brief(group)).collect();
        briefs.extend(
            other_blockers
                .iter()
                .map(|(group, ports)| self.blocker_brief(group, ports)),
        );

        let mut grid = Grid::new(
            detailed.iter().flat_map(|item| item.overviews()),
            GRID_PORTS,
            GRID_TARGETS,
        );
        let ports = self.names(
            self.groups
                .iter()
                .flat_map(|item| item.shown.iter().copied()),
        );
        grid.ports_left_out = ports.len().saturating_sub(grid.rows.len());
        let names_ports =
            !self.ports.is_empty() || self.entries.iter().any(|entry| entry.needs_merge());
        Layout {
            subject,
            intro: self.intro(),
            cut: self.cut(),
            rows: self.rows(detailed, blockers),
            items,
            briefs,
            grid: Some(grid).filter(|grid| grid.rows.len() * grid.targets.len() > 1),
            sections: self.paragraphs(),
            report_url: self.contents.report_url.map(ToString::to_string),
            totals: self.totals(),
            more: match (self.groups.is_empty(), self.contents.notices.is_empty()) {
                (true, _) if names_ports => "More on any of them: fallout-digest show PORT",
                (false, _) => "More on any of them: fallout-digest show ID",
                (true, false) => "How things stand now: fallout-digest status",
                (true, true) => "All that is open: fallout-digest list",
            },
        }
    }
}
