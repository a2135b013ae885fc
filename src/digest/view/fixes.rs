//! The paragraphs that follow a fix, from its first good build to quarterly and its next branch.

use std::collections::{BTreeMap, BTreeSet};

use super::section::{Paragraph, one_each};
use crate::base::counts::{count, number};
use crate::base::time::DAY;
use crate::digest::Entry;
use crate::digest::plan::{Plan, noted, with_maintainer};
use crate::intake::Branch;
use crate::poudriere::quarter::Quarter;
use crate::present::progress;
use crate::present::wording::all_of;
use crate::track::news::{News, Reason};

/// Gives only the first paragraph its label.
fn under(news: News, paragraphs: impl Iterator<Item = Paragraph>) -> Vec<Paragraph> {
    let mut paragraphs = Vec::from_iter(paragraphs);
    paragraphs
        .iter_mut()
        .take(1)
        .for_each(|first| first.label = news.label().into());
    paragraphs
}

impl Plan<'_> {
    /// One list of the ports that just build again, and a line for each of which there is more to
    /// say.
    pub(super) fn fixes(&self) -> Vec<Paragraph> {
        let open = self
            .contents
            .entries
            .iter()
            .filter(|entry| entry.state.is_open() && !entry.has(News::Fixed));
        let failing: BTreeSet<_> = open.map(|entry| self.short_name(entry)).collect();
        let (mut names, mut lines) = (BTreeMap::new(), BTreeMap::new());
        for entry in self.with(News::Fixed) {
            let name = self.short_name(entry);
            let version = entry
                .failure
                .fixed_in()
                .filter(|built| {
                    !entry.state.is_open()
                        || entry
                            .failure
                            .failing()
                            .all(|there| there.version.as_deref() != Some(built))
                })
                .map(|version| format!(" {version}"))
                .unwrap_or_default();
            let caveat = if failing.contains(&name) {
                " (but it still has another error)"
            } else {
                ""
            };
            let port = with_maintainer(name + &version, entry.maintainer.as_ref());
            let how = self.how_fixed(entry);
            let line = format!("{port}{caveat}{how}{}", noted(entry));
            if how.is_empty() {
                names.insert(line, self.short_name(entry));
                continue;
            }
            // One good build can end several errors of a port. The fullest line serves.
            let kept: &mut String = lines.entry(self.short_name(entry)).or_default();
            if line.len() > kept.len() {
                *kept = line;
            }
        }
        names.retain(|_, port| !lines.contains_key(port));
        let list = (!names.is_empty()).then(|| Vec::from_iter(names.into_keys()).join(", "));
        one_each(
            News::Fixed.label(),
            list.into_iter().chain(lines.into_values()),
        )
    }

    /// Says on which branch a port is fixed, by what, and who has yet to try that, in words that
    /// follow its name.
    fn how_fixed(&self, entry: &Entry) -> String {
        let failure = &entry.failure;
        let mut failing = failure.branches();
        failing.retain(|branch| !failure.is_fixed_on(branch));
        let mut branches = entry
            .fixed_on
            .iter()
            .chain(failure.by_target.iter().map(|there| &there.branch));
        let fix = branches
            .find(|branch| !failing.contains(branch))
            .and_then(|branch| failure.fixes_on(branch).next());
        // The version alone says as much as "the update to" it.
        let fix = fix.filter(|fix| {
            fix.change.update().is_none()
                || fix
                    .change
                    .commits
                    .iter()
                    .any(|commit| commit.position.is_some())
        });
        let mut words = String::new();
        if !failing.is_empty() {
            words += &format!(" on {}", all_of(entry.fixed_on.iter().map(Branch::name)));
        }
        words.extend(
            fix.map(|fix| format!(", by {}", progress::change(&fix.change, self.calendar()))),
        );
        let untried = entry
            .fixed_on
            .iter()
            .find_map(|branch| progress::untried(failure, branch));
        words.extend(untried.as_ref().map(|sentences| format!(". {sentences}")));
        if !failing.is_empty() {
            let it = if untried.is_some() { " It" } else { "; it" };
            words += &format!(
                "{it} still fails on {}",
                all_of(failing.into_iter().map(Branch::name))
            );
        }
        words
    }

    pub(super) fn not_fixed(&self) -> Vec<Paragraph> {
        let paragraph = |entry: &Entry| {
            let (there, change) = entry.unhelpful.as_ref()?;
            let place = entry.failure.name_of(there);
            let is_in_git = change
                .commits
                .iter()
                .any(|commit| commit.position.is_some());
            let words = match change.from.as_ref().zip(change.update()) {
                Some((from, to)) if !is_in_git => format!("{to} fails as {from} did, on {place}"),
                _ => format!(
                    "still fails on {place}, which has {}",
                    progress::change(change, self.calendar())
                ),
            };
            let text = format!(
                "{} {words} ({}){}",
                self.name(entry),
                entry.failure.id,
                noted(entry)
            );
            Some(Paragraph {
                link: there.log_url.clone().filter(|_| self.budget.has_links),
                ..Paragraph::new("", text)
            })
        };
        under(
            News::NotFixed,
            self.with(News::NotFixed).filter_map(paragraph),
        )
    }

    pub(super) fn merges(&self) -> Vec<Paragraph> {
        let paragraph = |entry: &Entry| {
            let (failure, name) = (&entry.failure, self.name(entry));
            let command = failure
                .unmerged_fix()
                .and_then(|fix| progress::cherry_pick(fix, false));
            let branch = progress::quarterly_name(failure, self.calendar());
            let ask = if command.is_some() {
                format!("On {branch}, run:")
            } else {
                format!("Merge the fix to {branch}.")
            };
            let text = format!(
                "{name} is fixed on latest, and still fails on quarterly ({}). {ask}{}",
                failure.id,
                noted(entry)
            );
            Paragraph {
                command,
                ..Paragraph::new("", text)
            }
        };
        under(News::NeedsMerge, self.with(News::NeedsMerge).map(paragraph))
    }

    /// For each new quarterly branch, `2027Q2 inherited 6 failures`, and those failures.
    pub(super) fn inheritances(&self) -> Vec<(String, Vec<&Entry>)> {
        let mut by_quarter: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.decision.has(Reason::Inherited))
        {
            by_quarter
                .entry(entry.failure.inherited_by())
                .or_default()
                .push(entry);
        }
        let heading = |(quarter, entries): (Option<Quarter>, Vec<_>)| {
            Some((
                format!("{} inherited {}", quarter?, count(entries.len(), "failure")),
                entries,
            ))
        };
        by_quarter.into_iter().filter_map(heading).collect()
    }

    pub(super) fn inherited(&self) -> Vec<Paragraph> {
        let text = |(heading, entries): (String, Vec<&Entry>)| {
            format!(
                "{heading} from latest. What now fails on quarterly too: {}",
                self.names(entries).join(", ")
            )
        };
        one_each(
            News::Worse.label(),
            self.inheritances().into_iter().map(text),
        )
    }

    /// Says when the next quarterly branch is cut, and how many failures it would take, if any.
    pub(super) fn coming_cut(&self) -> Option<String> {
        let (next, failures) = (
            Quarter::of(self.contents.now).next(),
            self.with(News::NextQuarterly).count(),
        );
        let days = next
            .start()
            .since(self.contents.now)
            .as_secs()
            .div_ceil(DAY.as_secs()) as usize;
        (failures > 0).then(|| {
            format!(
                "{next} is cut in about {}, and would take {} from latest",
                count(days, "day"),
                count(failures, "failure")
            )
        })
    }

    pub(super) fn next_quarterly(&self) -> Option<Paragraph> {
        let mut entries = Vec::from_iter(self.with(News::NextQuarterly));
        entries.sort_by_key(|entry| {
            (
                std::cmp::Reverse(entry.failure.skipped()),
                &entry.failure.port,
            )
        });
        let name = |entry: &Entry| match entry.failure.skipped() {
            0 => self.name(entry),
            blocks => format!("{} (blocks {})", self.name(entry), number(blocks as usize)),
        };
        let mut names = Vec::from_iter(entries.into_iter().map(name));
        names.dedup();
        Some(Paragraph::new(
            News::NextQuarterly.label(),
            format!("{}: {}", self.coming_cut()?, names.join(", ")),
        ))
    }
}
