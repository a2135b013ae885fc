//! The paragraphs on ports that are marked, expiring or no longer skipped.

use std::collections::{BTreeMap, BTreeSet};

use super::section::{Paragraph, one_each};
use crate::digest::plan::{Plan, port_name, with_maintainer};
use crate::poudriere::target::Target;
use crate::present::missing;
use crate::present::wording::{all_of, some_of};
use crate::track::news::{News, Reason};
use crate::track::problem::Problem;

/// A list of old marks names this many ports.
const OLD_MARKS_NAMED: usize = 30;

impl Plan<'_> {
    pub(super) fn port_paragraphs(&self) -> Vec<Paragraph> {
        let mut paragraphs = Vec::new();
        for news in [News::NoLongerBuilt, News::Expires] {
            let texts = self.ports_with(news).map(|entry| {
                with_maintainer(
                    missing::sentence(&entry.problem, self.calendar()),
                    entry.maintainer.as_ref(),
                )
            });
            paragraphs.extend(one_each(news.label(), texts));
        }
        let mut behind_own: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in self
            .ports
            .iter()
            .filter(|entry| entry.reason == Reason::NeedsOwn)
        {
            behind_own
                .entry(behind(&entry.problem))
                .or_default()
                .push(port_name(entry));
        }
        for (words, ports) in behind_own {
            paragraphs.extend(Paragraph::listing(News::Blocked.label(), &ports, &words));
        }
        // A port whose failure is fixed too has its line already.
        let named: BTreeSet<_> = self
            .with(News::Fixed)
            .map(|entry| &*entry.failure.port)
            .collect();
        for (reason, words) in [
            (Reason::SkipEnded, " (no longer blocked)"),
            (Reason::MarkLifted, " (no longer ignored by the builder)"),
        ] {
            let fixed = self
                .ports
                .iter()
                .filter(|entry| entry.reason == reason && !named.contains(entry.problem.port()));
            let ports = Vec::from_iter(fixed.map(|entry| port_name(entry)));
            paragraphs.extend(Paragraph::listing(News::Fixed.label(), &ports, words));
        }
        paragraphs
    }

    /// Short lists of what was missing or expiring before the program first looked.
    pub(super) fn old_paragraphs(&self) -> Vec<Paragraph> {
        let mut lists: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in self.ports.iter().filter(|entry| entry.is_old) {
            let gaps = entry.problem.gaps().iter();
            let (name, after) = match &entry.problem {
                Problem::Expires(expiring) => (
                    format!("{} ({})", port_name(entry), expiring.date.date()),
                    String::new(),
                ),
                Problem::Marked(_) => {
                    let architectures = gaps.map(|gap| {
                        Target::parse(&gap.target)
                            .ports_arch()
                            .unwrap_or(&gap.target)
                    });
                    (
                        port_name(entry),
                        format!(" (on {})", all_of(BTreeSet::from_iter(architectures))),
                    )
                }
                _ => (port_name(entry), behind(&entry.problem)),
            };
            lists
                .entry((entry.reason.news(), after))
                .or_default()
                .push(name);
        }
        let intro = "These problems are older than fallout-digest's first look at them. \
                     `fallout-digest show PORT` gives the reason for each.";
        let mut paragraphs =
            Vec::from_iter((!lists.is_empty()).then(|| Paragraph::sentence(intro.into())));
        for ((news, after), names) in lists {
            let limit = OLD_MARKS_NAMED;
            let text = if news == News::NoLongerBuilt && names.len() > limit {
                format!(
                    "{}{after}; `fallout-digest list --state marked` has them all",
                    some_of(&names, limit)
                )
            } else {
                format!("{}{after}", names.join(", "))
            };
            paragraphs.push(Paragraph::new(news.label(), text));
        }
        paragraphs
    }
}

/// The words that follow a blocked port: ` (behind libfoo)`.
fn behind(problem: &Problem) -> String {
    let blockers = problem
        .gaps()
        .iter()
        .filter_map(|gap| Some(&gap.blocker()?.port));
    format!(" (behind {})", all_of(BTreeSet::from_iter(blockers)))
}
