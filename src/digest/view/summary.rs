//! The summary at the top of a digest, and the sentences that account for its mails.

use serde::Serialize;

use crate::base::counts::{count, number};
use crate::base::table;
use crate::base::time::Time;
use crate::digest::plan::{Item, Plan};
use crate::digest::{MAX_PARTS, Occasion};
use crate::present::missing::BlockerGroup;
use crate::present::shorten::shortened;
use crate::present::wording::{WIDTH, fill};
use crate::track::news::News;

/// The longest label, with the space after it.
const LABEL_WIDTH: usize = "CHANGED  ".len();
/// Longer titles do not widen their column.
const TITLE_WIDTH: usize = 26;

#[derive(Serialize)]
pub struct SummaryRow {
    number: usize,
    label: &'static str,
    title: String,
    extent: String,
    blocked: String,
    brief: String,
    /// The row as the plain text has it.
    text: String,
}

impl Plan<'_> {
    /// A row for each of the items that have an excerpt.
    pub(super) fn rows(
        &self,
        groups: &[Item],
        blockers: &[(&BlockerGroup, Vec<String>)],
    ) -> Vec<SummaryRow> {
        let digits = (groups.len() + blockers.len()).to_string().len();
        let indent = digits + 1 + LABEL_WIDTH;
        let cells = |group: &Item| {
            let blocked =
                (group.blocks() > 0).then(|| format!("blocks {}", number(group.blocks())));
            [
                self.title(group),
                group.extent().words(),
                blocked.unwrap_or_default(),
            ]
        };
        let of_blocker = |(group, _): &(&BlockerGroup, _)| {
            [
                count(group.blocked.len(), group.noun()),
                group.branches(),
                String::new(),
            ]
        };
        let cells: Vec<_> = groups
            .iter()
            .map(cells)
            .chain(blockers.iter().map(of_blocker))
            .collect();
        let heads = table::lines(cells.clone(), TITLE_WIDTH);
        let labels = groups
            .iter()
            .map(|group| (group.news(), group.title()))
            .chain(blockers.iter().map(|(group, _)| {
                let what = if group.blocker.ignored_for.is_some() {
                    "not built"
                } else {
                    "not yours"
                };
                (
                    News::Blocked,
                    format!("behind {}, which is {what}", group.blocker.port),
                )
            }));
        let mut rows = Vec::new();
        for ((((news, error), [title, extent, blocked]), mut head), place) in
            labels.zip(cells).zip(heads).zip(1..)
        {
            let label = news.label();
            if indent + head.chars().count() > WIDTH {
                head = fill(format!("{title}  {extent}  {blocked}").trim_end(), indent);
            }
            let brief = shortened(&error, WIDTH - indent);
            rows.push(SummaryRow {
                text: format!(
                    "{place:digits$} {label:LABEL_WIDTH$}{}\n{:indent$}{brief}",
                    head.trim_end(),
                    ""
                ),
                number: place,
                label,
                title,
                extent,
                blocked,
                brief,
            });
        }
        rows
    }

    /// Says what this part leaves out, if anything.
    pub(super) fn cut(&self) -> Option<String> {
        let (part, rest) = (
            self.contents.part + 1,
            count(self.left_out.len(), &format!("more {}", self.port_noun())),
        );
        Some(match (self.left_out.is_empty(), part) {
            (true, 1) => return None,
            (true, _) => format!("This is part {part} of the digest, and its last."),
            (false, MAX_PARTS) => format!(
                "This is part {part} of the digest, and its last. The news of {rest} waits for the next one."
            ),
            (false, _) => format!("This is part {part} of the digest. The news of {rest} follows."),
        })
    }

    /// What the digest calls the things that it counts.
    pub(super) fn noun(&self) -> &'static str {
        if self.contents.has_submissions {
            "report"
        } else {
            "mail"
        }
    }

    fn mails(&self) -> usize {
        self.entries.iter().map(|entry| entry.mails).sum::<usize>()
            + self.contents.other_mails
            + self.contents.late_mails
    }

    pub(super) fn intro(&self) -> String {
        let since = self.contents.since.map(|since| {
            let day = |time: Time| time.format("%a %-d %b", self.contents.zone);
            let is_today = day(since) == day(self.contents.now);
            format!(
                " since {}",
                if is_today {
                    since.format("%H:%M", self.contents.zone)
                } else {
                    day(since)
                }
            )
        });
        let since = since.unwrap_or_default();
        let (mails, problems) = (
            count(self.mails(), self.noun()),
            count(self.problems(), "problem"),
        );
        if let Occasion::Heartbeat(read) = self.contents.occasion {
            return format!(
                "No news{since}: {} read, {} for you.",
                count(read, self.noun()),
                number(self.mails())
            );
        }
        match (self.mails(), self.problems()) {
            (0, 0) => String::new(),
            (0, _) => format!("{problems} to look at."),
            (_, 0) => format!("{mails}{since}."),
            (1, _) => format!("{mails}{since} comes down to {problems}."),
            _ => format!("{mails}{since} come down to {problems}."),
        }
    }

    /// Accounts for the mails that nothing in the digest is about, if there are any.
    pub(super) fn totals(&self) -> Option<String> {
        use News::*;
        if self.mails() == 0 || matches!(self.contents.occasion, Occasion::Heartbeat(_)) {
            return None;
        }
        let with = |kinds: &[News]| {
            let entries = self
                .entries
                .iter()
                .filter(|entry| kinds.contains(&entry.news));
            entries.map(|entry| entry.mails).sum::<usize>()
        };
        // The mail that shows a merge to be needed is no mere repeat.
        let merges = self
            .entries
            .iter()
            .filter(|entry| entry.needs_merge() && entry.news == StillFailing);
        let merges: usize = merges.map(|entry| entry.mails).sum();
        let repeats = with(&[
            StillFailing,
            Flip,
            NotSeen,
            Blocked,
            NoLongerBuilt,
            NoLongerYours,
        ]) - merges;
        let mut parts = vec![
            (
                repeats + self.contents.late_mails,
                "repeats what you know",
                "repeat what you know",
            ),
            (with(&[Muted]), "is muted", "are muted"),
            (
                with(&[Nothing, GaveWay]) + self.contents.other_mails,
                "is about a failure that has ended",
                "are about failures that have ended",
            ),
        ];
        parts.retain(|(mails, ..)| *mails > 0);
        let others: usize = parts.iter().map(|(mails, ..)| mails).sum();
        let shown = self.mails().saturating_sub(others);
        let words = |(mails, one, many): &(usize, &str, &str)| match parts.len() {
            1 => (if others == 1 { *one } else { *many }).to_owned(),
            _ => format!("{many} ({})", number(*mails)),
        };
        let subject = match (others, shown) {
            (0, _) => return None,
            (1, 0) => format!("The {}", self.noun()),
            (1, _) => format!("The other {}", self.noun()),
            (_, 0) => format!("The {}", count(others, self.noun())),
            _ => format!("The other {}", count(others, self.noun())),
        };
        Some(format!(
            "{subject} {}.",
            Vec::from_iter(parts.iter().map(words)).join(" or ")
        ))
    }
}
