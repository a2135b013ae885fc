//! The labelled paragraphs below a digest's items.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::counts::{count, number};
use crate::base::time::DAY;
use crate::diagnose::Category;
use crate::digest::plan::{Plan, noted};
use crate::digest::{Entry, Topic, UnderMute};
use crate::intake::Branch;
use crate::present::group;
use crate::present::wording::{all_of, brief, some_of};
use crate::track::development::Development;
use crate::track::news::{News, Reason};
use crate::track::{Ending, NextStep, UNSEEN_AFTER};

/// A maintainer may keep hundreds of notes, which `list` has.
const NOTES_SHOWN: usize = 10;

/// A sentence that is no news by itself names this many ports.
const ASIDE_NAMES: usize = 60;

/// A labelled paragraph below the items.
#[derive(Serialize)]
pub struct Paragraph {
    pub label: String,
    pub text: String,
    pub quote: Option<String>,
    pub link: Option<String>,
    /// A line to paste, which is never wrapped.
    pub command: Option<String>,
    /// It has no label, and does not belong under the one before.
    pub is_sentence: bool,
}

impl Paragraph {
    pub fn new(label: &str, text: String) -> Paragraph {
        Paragraph {
            label: label.to_owned(),
            text,
            quote: None,
            link: None,
            command: None,
            is_sentence: false,
        }
    }

    pub fn sentence(text: String) -> Paragraph {
        Paragraph {
            is_sentence: true,
            ..Paragraph::new("", text)
        }
    }

    /// Lists all the names before some words, if there are any.
    pub fn listing(label: &str, names: &[String], after: &str) -> Option<Paragraph> {
        (!names.is_empty()).then(|| Paragraph::new(label, names.join(", ") + after))
    }
}

/// A paragraph for each text, under one label.
pub fn one_each(label: &str, texts: impl IntoIterator<Item = String>) -> Vec<Paragraph> {
    let paragraph = |(index, text)| Paragraph::new(if index == 0 { label } else { "" }, text);
    texts.into_iter().enumerate().map(paragraph).collect()
}

/// The same for the first `limit` texts, with a count of the rest.
fn first_of(label: &str, mut texts: Vec<String>, limit: usize) -> Vec<Paragraph> {
    let left_out = texts.len().saturating_sub(limit);
    texts.truncate(limit);
    texts.extend((left_out > 0).then(|| format!("and {} more", number(left_out))));
    one_each(label, texts)
}

impl Plan<'_> {
    /// All paragraphs below the items. The daemon's own troubles come last.
    pub(super) fn paragraphs(&self) -> Vec<Paragraph> {
        let parts = [
            self.faults(),
            self.setbacks(),
            self.port_paragraphs(),
            self.fixes(),
            self.developments(partial_fix),
            self.routine(),
            self.old_paragraphs(),
            self.messages(),
        ];
        parts.into_iter().flatten().collect()
    }

    /// A line for each of the failures with this news of which `words` says something.
    fn lines(&self, news: News, words: impl Fn(&Entry) -> Option<String>) -> Vec<Paragraph> {
        let line = |entry| {
            Some(format!(
                "{} {}{}",
                self.name(entry),
                words(entry)?,
                noted(entry)
            ))
        };
        one_each(news.label(), self.with(news).filter_map(line))
    }

    /// A paragraph for each error that points at the builder, with its ports, their ids and one
    /// link.
    fn faults(&self) -> Vec<Paragraph> {
        let mut by_error: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
        for entry in self.builder_faults() {
            // A full disk hits each port in another file and tool.
            let has_one_cause = matches!(
                entry.failure.category,
                Some(Category::DiskFull | Category::Memory)
            );
            let own = (!has_one_cause).then(|| brief(&entry.failure));
            by_error
                .entry((entry.failure.category, own))
                .or_default()
                .push(entry);
        }
        let mut paragraphs = Vec::new();
        for entries in by_error.into_values() {
            let failures = || entries.iter().map(|entry| &entry.failure);
            let ports = Vec::from_iter(
                entries
                    .iter()
                    .map(|entry| format!("{} ({})", self.name(entry), entry.failure.id)),
            );
            let targets = Vec::from_iter(BTreeSet::from_iter(
                failures().flat_map(|failure| failure.targets()),
            ));
            let mut text = ports.join(", ");
            if !entries.iter().all(|entry| entry.extent.has_no_targets()) {
                text += &format!(", on {}", some_of(&targets, 4));
            }
            let blocks = group::blocks(failures());
            if blocks > 0 {
                text += &format!(", and blocks at least {}", count(blocks, "port"));
            }
            let mut errors = Vec::from_iter(failures().take(1).map(brief));
            errors.extend(BTreeSet::from_iter(
                entries
                    .iter()
                    .flat_map(|entry| &entry.other_errors)
                    .map(|other| other.headline.clone()),
            ));
            let label = if paragraphs.is_empty() {
                News::Builder.label()
            } else {
                ""
            };
            paragraphs.push(Paragraph {
                quote: Some(errors.join("; ")),
                link: failures()
                    .find_map(|failure| failure.log_url.clone())
                    .filter(|_| self.budget.has_links),
                ..Paragraph::new(label, text)
            });
        }
        paragraphs
    }

    /// The bad news of failures that the recipient knows of.
    fn setbacks(&self) -> Vec<Paragraph> {
        let parts = [
            self.inherited(),
            self.lines(News::Worse, |entry| {
                (!entry.decision.has(Reason::Inherited)).then(|| how_worse(entry))
            }),
            self.not_fixed(),
            self.developments(spread),
            self.blocked(),
            self.merges(),
            Vec::from_iter(self.next_quarterly()),
        ];
        parts.into_iter().flatten().collect()
    }

    /// What still fails, and the ends and silences that are no fixes.
    fn routine(&self) -> Vec<Paragraph> {
        let mut paragraphs = Vec::from_iter(self.still_failing());
        paragraphs.extend(self.notes());
        let unseen = format!(
            "NOT SEEN FOR {} DAYS",
            UNSEEN_AFTER.as_secs() / DAY.as_secs()
        );
        for (reason, after) in [
            (
                Reason::FlakyFails,
                " (fails again, as it does now and then)",
            ),
            (
                Reason::FlakyBuilds,
                " (builds again, but fails now and then)",
            ),
            (Reason::Unreported, " (not known to be fixed)"),
            (Reason::GivenAway, " (has another maintainer now)"),
        ] {
            let label = if reason == Reason::Unreported {
                &unseen
            } else {
                reason.news().label()
            };
            let entries = self
                .entries
                .iter()
                .copied()
                .filter(|entry| entry.decision.has(reason));
            paragraphs.extend(Paragraph::listing(label, &self.names(entries), after));
        }
        let marked = self.told_ports(News::NoLongerBuilt);
        for (is_removed, why) in [
            (false, " (ignored by the builder)"),
            (true, " (removed from the ports tree)"),
        ] {
            let gone = self.with(News::NoLongerBuilt).filter(|entry| {
                entry.failure.has_ended(Ending::Removed) == is_removed
                    && !marked.contains(&*entry.failure.port)
            });
            paragraphs.extend(Paragraph::listing(
                News::NoLongerBuilt.label(),
                &self.names(gone),
                why,
            ));
        }
        paragraphs
    }

    /// A sentence for each thing that `words` says of some development, with the ports that have
    /// it.
    fn developments(&self, words: fn(&Development) -> Option<String>) -> Vec<Paragraph> {
        let mut ports: BTreeMap<String, Vec<&Entry>> = BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| {
            entry.failure.awaited().is_none()
                && entry.fixed_on.is_empty()
                && !entry.has(News::NotFixed)
        }) {
            for words in entry.developments.iter().filter_map(words) {
                ports.entry(words).or_default().push(entry);
            }
        }
        let sentence = |(words, entries): (String, Vec<&Entry>)| {
            Paragraph::sentence(format!(
                "{words}: {}",
                some_of(&self.names(entries), ASIDE_NAMES)
            ))
        };
        ports
            .into_iter()
            .take(self.budget.lines)
            .map(sentence)
            .collect()
    }

    /// The notes on what still fails, each with its ports.
    fn notes(&self) -> Vec<Paragraph> {
        let mut noted: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for entry in self.with(News::StillFailing) {
            for note in &entry.notes {
                noted.entry(note).or_default().push(entry);
            }
        }
        let texts = noted
            .into_iter()
            .map(|(note, entries)| format!("{}: {note}", some_of(&self.names(entries), 3)));
        first_of("NOTE", texts.collect(), NOTES_SHOWN)
    }

    /// The ports that have this news as blocked or marked ones, which says more than a failure's
    /// entry.
    fn told_ports(&self, news: News) -> BTreeSet<&str> {
        self.ports_with(news)
            .map(|entry| entry.problem.port())
            .collect()
    }

    /// A paragraph for each package behind which builds have begun to skip ports that are known to
    /// fail.
    fn blocked(&self) -> Vec<Paragraph> {
        let (mut behind, told) = (BTreeMap::<_, Vec<_>>::new(), self.told_ports(News::Blocked));
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.decision.is_of_known_failure())
        {
            for blocker in entry
                .failure
                .blockers()
                .into_iter()
                .filter(|_| !told.contains(&*entry.failure.port))
            {
                behind.entry(blocker).or_default().push(*entry);
            }
        }
        let mut asides = 0..self.budget.lines;
        let text = |(blocker, entries): (&str, Vec<&Entry>)| {
            let is_news = entries.iter().any(|entry| entry.has(News::Blocked));
            let limit = if is_news {
                usize::MAX
            } else {
                asides.next().map(|_| ASIDE_NAMES)?
            };
            Some(format!(
                "{} (skipped because of {blocker}, so not known to be fixed)",
                some_of(&self.names(entries), limit)
            ))
        };
        one_each(News::Blocked.label(), behind.into_iter().filter_map(text))
    }

    /// Counts what still fails, and names the worst port and those of them that a reminder is due
    /// for.
    fn still_failing(&self) -> Option<Paragraph> {
        let failing = || {
            self.with(News::StillFailing).filter(|entry| {
                entry.failure.next_step() != Some(NextStep::Wait) && !entry.needs_merge()
            })
        };
        let worst = failing().min_by_key(|entry| {
            (
                std::cmp::Reverse(entry.failure.skipped()),
                entry.failure.since,
                &entry.failure.port,
            )
        })?;
        let days =
            (self.contents.now.since(worst.failure.since).as_secs() / DAY.as_secs()) as usize;
        let age = if days == 0 {
            "less than a day".into()
        } else {
            count(days, "day")
        };
        let blocks = Some(worst.failure.skipped() as usize)
            .filter(|ports| *ports > 0)
            .map(|ports| format!("blocks {}, ", number(ports)))
            .unwrap_or_default();
        let worst = format!("{} ({blocks}for {age})", self.name(worst));
        let ports = self.names(failing()).len();
        let text = if ports == 1 {
            worst
        } else {
            format!("{}. The worst: {worst}", count(ports, self.port_noun()))
        };
        let label = News::StillFailing.label();
        let reminded = self.names(failing().filter(|entry| entry.is_reminder));
        Some(Paragraph::new(
            label,
            if reminded.is_empty() {
                text
            } else {
                format!("{text}. As a reminder: {}", reminded.join(", "))
            },
        ))
    }

    /// What happened to and under the recipient's mutes, and the operator's notices.
    fn messages(&self) -> Vec<Paragraph> {
        let mut muted: Vec<_> = self
            .contents
            .muted
            .iter()
            .map(|what| format!("{what}, as you asked by mail"))
            .collect();
        for (event, words) in [
            (UnderMute::CameBack, "failed again while muted"),
            (
                UnderMute::JoinedCause,
                "began to fail with an error that you had muted elsewhere",
            ),
        ] {
            let ports = self
                .names(
                    self.with(News::Muted)
                        .filter(|entry| entry.under_mute == Some(event)),
                )
                .len();
            if ports > 0 {
                muted.push(format!("{} {words}", count(ports, self.port_noun())));
            }
        }
        let mut sections = first_of(News::Muted.label(), muted, self.budget.lines);
        let labels: [(&[Topic], _); 8] = [
            (&[Topic::CannotSee], "CANNOT SEE"),
            (&[Topic::SeesAgain], "CAN SEE AGAIN"),
            (
                &[Topic::Unreadable, Topic::UnreadableAgain],
                "COULD NOT READ",
            ),
            (&[Topic::SourceDown], "SOURCE DOWN"),
            (&[Topic::SourceBack], "SOURCE RECOVERED"),
            (&[Topic::Parked], "NOT DELIVERED"),
            (&[Topic::Farm], "THE FARM"),
            (&[Topic::Remark], "BY THE WAY"),
        ];
        for (topics, label) in labels {
            let notices = self
                .contents
                .notices
                .iter()
                .filter(|notice| topics.contains(&notice.topic));
            sections.extend(first_of(
                label,
                notices.map(|notice| notice.text.clone()).collect(),
                self.budget.lines,
            ));
        }
        sections
    }
}

/// Says how a failure is worse, in words that follow its port.
pub fn how_worse(entry: &Entry) -> String {
    let failure = &entry.failure;
    let reached = failure
        .failing()
        .filter(|there| entry.reached.contains(&there.branch));
    let targets = Vec::from_iter(BTreeSet::from_iter(reached.map(|there| &there.target)));
    let branches = all_of(entry.reached.iter().map(Branch::name));
    let words = [
        (!targets.is_empty())
            .then(|| format!("now fails on {branches} too ({})", some_of(&targets, 2))),
        entry.decision.has(Reason::BlocksFarMore).then(|| {
            format!(
                "now blocks at least {}",
                count(failure.skipped() as usize, "port")
            )
        }),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(", and ")
}

fn spread(development: &Development) -> Option<String> {
    match development {
        Development::SpreadToRelease(target) => {
            Some(format!("Has spread from CURRENT to a release ({target})"))
        }
        Development::PartlyFixed { .. } => None,
    }
}

fn partial_fix(development: &Development) -> Option<String> {
    let Development::PartlyFixed { built, failing } = development else {
        return None;
    };
    Some(format!(
        "Fixed on {}, but not on {}",
        some_of(built, 3),
        some_of(failing, 3)
    ))
}
