//! A digest's subject, which is about the most pressing news that it has.

use std::collections::BTreeSet;

use crate::base::counts::{count, number};
use crate::base::sanitize::one_line;
use crate::digest::plan::Plan;
use crate::digest::{Entry, Occasion, Topic};
use crate::intake::Branch;
use crate::present::shorten::shortened;
use crate::present::wording::{all_of, brief, some_of};
use crate::track::news::{News, Reason};

const SUBJECT_LIMIT: usize = 140;
const ERROR_LENGTH: usize = 60;

impl Plan<'_> {
    pub fn subject(&self) -> String {
        let listed = |words: &str, names: Vec<String>| {
            (!names.is_empty()).then(|| format!("{words}: {}", some_of(&names, 3)))
        };
        let of_news = |words, news| listed(words, self.short_names(self.with(news)));
        let of_ports = |words, kind| {
            listed(
                words,
                self.ports_with(kind)
                    .map(|entry| entry.problem.port().to_owned())
                    .collect(),
            )
        };
        let inherited = self.inheritances().pop().map(|(heading, _)| heading);
        let subject = inherited
            .or_else(|| self.subject_of_worst())
            .or_else(|| {
                self.blockers.first().map(|(group, _)| {
                    format!(
                        "{} blocks {} of yours",
                        group.blocker.port,
                        count(group.blocked.len(), group.noun())
                    )
                })
            })
            .or_else(|| of_news("Not fixed", News::NotFixed))
            .or_else(|| of_news("Needs a merge to quarterly", News::NeedsMerge))
            .or_else(|| self.coming_cut())
            .or_else(|| of_ports("No longer built", News::NoLongerBuilt))
            .or_else(|| of_ports("To be removed", News::Expires))
            .or_else(|| self.subject_of_builder())
            .or_else(|| of_news("Fixed", News::Fixed))
            .or_else(|| of_ports("Fixed", News::Fixed))
            .or_else(|| {
                self.contents
                    .ports
                    .first()
                    .map(|_| "Ports that are already blocked, marked broken or expiring".into())
            })
            .or_else(|| self.subject_of_notices().map(String::from))
            .or_else(|| self.subject_of_routine())
            .or_else(|| of_news("No longer built", News::NoLongerBuilt))
            .or_else(|| of_news("No longer yours", News::NoLongerYours))
            .or_else(|| of_news("Blocked", News::Blocked))
            .or_else(|| of_news("Not seen", News::NotSeen))
            .or_else(|| of_news("Flaky", News::Flip));
        let part = if self.contents.part == 0 {
            String::new()
        } else {
            format!("Part {}: ", self.contents.part + 1)
        };
        one_line(
            &format!("[fallout] {part}{}", subject.as_deref().unwrap_or("News")),
            SUBJECT_LIMIT,
        )
    }

    fn short_names<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(
            entries.map(|entry| self.short_name(entry)),
        ))
    }

    /// Leads with the port that blocks the most others, or else with the first item's.
    fn subject_of_worst(&self) -> Option<String> {
        let broken = self
            .groups
            .iter()
            .flat_map(|group| group.members.iter().copied());
        let candidates = broken.clone().chain(self.with(News::Worse));
        let worst = candidates.min_by_key(|entry| std::cmp::Reverse(entry.failure.skipped()))?;
        let name = self.short_name(worst);
        if let Some(upgrade) = self.groups.iter().take(2).find(|item| item.is_upgrade()) {
            let others =
                self.groups.iter().map(|item| item.ports()).sum::<usize>() - upgrade.ports();
            let rest = match worst.failure.skipped() as usize {
                0 if others == 0 => String::new(),
                0 => format!("; {} more broke", number(others)),
                blocks => format!("; {name} blocks {}", number(blocks)),
            };
            return Some(upgrade.heading() + &rest);
        }
        let lead = match worst.failure.skipped() as usize {
            0 if !worst.reached.is_empty() => format!(
                "{name} now fails on {} too",
                all_of(worst.reached.iter().map(Branch::name))
            ),
            0 => format!(
                "{name}: {}",
                shortened(&self.groups.first()?.title(), ERROR_LENGTH)
            ),
            skipped if worst.decision.has(Reason::BlocksFarMore) => {
                format!("{name} now blocks {}", count(skipped, "port"))
            }
            skipped => format!("{name} blocks {}", count(skipped, "port")),
        };
        Some(
            match self
                .short_names(broken)
                .iter()
                .filter(|other| **other != name)
                .count()
            {
                0 => lead,
                others => format!("{lead}; {} more broke", number(others)),
            },
        )
    }

    fn subject_of_builder(&self) -> Option<String> {
        let first = self.builder_faults().into_iter().next()?;
        Some(format!(
            "Probably the builder: {} ({})",
            shortened(&brief(&first.failure), ERROR_LENGTH),
            self.short_name(first)
        ))
    }

    fn subject_of_notices(&self) -> Option<&'static str> {
        let subjects = [
            (Topic::CannotSee, "fallout-digest may be missing failures"),
            (Topic::SourceDown, "A source of reports cannot be read"),
            (Topic::Farm, "The farm needs a look"),
            (Topic::Parked, "A digest could not be delivered"),
            (Topic::Unreadable, "A mail could not be read"),
            (Topic::SourceBack, "A source of reports can be read again"),
            (Topic::SeesAgain, "fallout-digest can see failures again"),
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
                Some(format!(
                    "Reminder: {} still failing",
                    count(ports, self.port_noun())
                ))
            }
            Occasion::Heartbeat(_) => Some("No news; fallout-digest is still running".into()),
        }
    }
}
