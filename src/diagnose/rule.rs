//! What a rule is, and how the first one that matches a row is found.
//!
//! A rule's pattern is compiled when one of its needles first turns up, so a small log pays
//! for a handful of rules.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use super::rows::is_routine;
use super::{Category, rules};

/// After this many bytes, the needle search is worth building in its larger, faster form.
const WARM_AFTER: usize = 512 << 10;
/// The search knows this many bytes of each needle, since every further one takes 512 bytes of
/// table.
const NEEDLE_START: usize = 6;

/// From least to most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Looks like an error and is none.
    Noise,
    /// Says that the errors just before it were survived.
    Pardon,
    /// A tool passing on another's failure. Never the headline; it confirms what came before.
    Unwind,
    /// Like `Unwind`, but better than no headline.
    Summary,
    /// Has a word of trouble in it.
    Hint,
    /// Calls itself an error, in no format that a rule knows.
    Error,
    /// A tool's own report of an error.
    Cause,
    /// The builder ended the build, whatever else the log shows.
    Kill,
}

/// Where the rest of a diagnostic lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// In the indented rows below.
    Plain,
    /// A place above; source, caret and notes below.
    Compiler,
    /// The row only announces the message, which is the paragraph below.
    Heading,
    /// The row names what failed, and the rows below say how.
    Titled,
    /// Stack frames above.
    Traceback,
    /// What was running, above.
    Aftermath,
    /// The row only concludes. The message is the row above, if that has one of these literals.
    After(&'static str),
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub rank: Rank,
    pub category: Category,
    pub shape: Shape,
    /// The tool always stops after this message, so it needs no confirming.
    pub fatal: bool,
    /// Scripts often carry on after this message, so any sign of that disproves it.
    pub survivable: bool,
    /// Literals, separated by `|`, of which a matching row holds at least one.
    pub needles: &'static str,
    /// If it has named groups, only they are fingerprinted, with their names. So rules for two
    /// wordings of one error share their names. `key` is for a part that needs no name.
    pub pattern: Cow<'static, str>,
    /// A row that this rule, and no earlier one, must match.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: &'static str,
}

pub(super) const fn rule(
    rank: Rank,
    category: Category,
    needles: &'static str,
    pattern: &'static str,
    example: &'static str,
) -> Rule {
    Rule {
        rank,
        category,
        shape: Shape::Plain,
        fatal: false,
        survivable: false,
        needles,
        pattern: Cow::Borrowed(pattern),
        example,
    }
}

impl Rule {
    pub const fn shaped(mut self, shape: Shape) -> Rule {
        self.shape = shape;
        self
    }

    pub const fn survivable(mut self) -> Rule {
        self.survivable = true;
        self
    }

    pub const fn fatal(mut self) -> Rule {
        self.fatal = true;
        self
    }
}

/// A pattern from the config. It is tried on every row, before the built-in rules.
#[derive(Clone, Debug)]
pub struct UserRule {
    pub regex: Regex,
    /// `None` suppresses the rows that match.
    pub category: Option<Category>,
}

#[derive(Debug)]
pub(super) struct Entry {
    rule: Rule,
    regex: OnceLock<Option<Regex>>,
}

impl std::ops::Deref for Entry {
    type Target = Rule;
    fn deref(&self) -> &Rule {
        &self.rule
    }
}

impl Entry {
    fn regex(&self) -> Option<&Regex> {
        self.regex
            .get_or_init(|| RegexBuilder::new(&self.pattern).unicode(false).build().ok())
            .as_ref()
    }

    fn matches(&self, row: &str) -> bool {
        self.regex()
            .is_some_and(|regex| regex.is_match(row.as_bytes()))
    }

    /// The parts of a matching row that tell this error from others, by the names of their groups.
    pub fn key<'a>(&'a self, row: &'a str) -> BTreeMap<&'a str, &'a str> {
        let regex = self.regex().filter(|_| self.pattern.contains("(?<"));
        let Some((regex, found)) =
            regex.and_then(|regex| Some((regex, regex.captures(row.as_bytes())?)))
        else {
            return BTreeMap::new();
        };
        let names = regex.capture_names().flatten();
        names
            .filter_map(|name| Some((name, row.get(found.name(name)?.range())?)))
            .collect()
    }
}

/// The rules, ready to use. Share one: it keeps what it compiles.
#[derive(Debug)]
pub struct Diagnoser {
    user: Vec<Entry>,
    builtin: Vec<Entry>,
    /// Each needle, with the index of its rule.
    needles: Vec<(&'static str, usize)>,
    searched: AtomicUsize,
    cold: OnceLock<Option<AhoCorasick>>,
    warm: OnceLock<Option<AhoCorasick>>,
}

impl Diagnoser {
    pub fn new(user: &[UserRule]) -> Diagnoser {
        let user = user.iter().map(|UserRule { regex, category }| {
            let rank = if category.is_some() {
                Rank::Cause
            } else {
                Rank::Noise
            };
            let blank = rule(rank, category.unwrap_or(Category::Other), "", "", "").fatal();
            let rule = Rule {
                pattern: Cow::Owned(regex.as_str().to_owned()),
                ..blank
            };
            Entry {
                rule,
                regex: OnceLock::from(Some(regex.clone())),
            }
        });
        let builtin: Vec<_> = rules::all()
            .map(|rule| Entry {
                rule: rule.clone(),
                regex: OnceLock::new(),
            })
            .collect();
        let needles = builtin
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| rule.needles.split('|').map(move |needle| (needle, index)));
        Diagnoser {
            user: user.collect(),
            needles: needles.collect(),
            builtin,
            searched: AtomicUsize::new(0),
            cold: OnceLock::new(),
            warm: OnceLock::new(),
        }
    }

    /// Changes whenever the same log could give another diagnosis.
    pub fn revision(&self) -> String {
        let user: Vec<_> = self
            .user
            .iter()
            .map(|rule| format!("{:?} {} {}", rule.rank, rule.category.name(), rule.pattern))
            .collect();
        format!(
            "{} {:x}",
            super::VERSION,
            crate::hash::stable_hash(&[user.join("\n").as_bytes()])
        )
    }

    /// Announces that `bytes` of rows are about to be searched.
    pub(super) fn expect(&self, bytes: usize) {
        if self.warm.get().is_none()
            && self.searched.fetch_add(bytes, Ordering::Relaxed) + bytes > WARM_AFTER
        {
            self.warm.get_or_init(|| self.build(AhoCorasickKind::DFA));
        }
    }

    fn build(&self, kind: AhoCorasickKind) -> Option<AhoCorasick> {
        let needles = self
            .needles
            .iter()
            .map(|(needle, _)| &needle.as_bytes()[..needle.len().min(NEEDLE_START)]);
        AhoCorasick::builder()
            .kind(Some(kind))
            .prefilter(false)
            .dense_depth(1)
            .build(needles)
            .ok()
    }

    /// The first rule that matches, the user's before the built-in ones. Noise may come as `None`.
    pub(super) fn rule_for(&self, row: &str) -> Option<&Entry> {
        if let Some(rule) = self.user.iter().find(|rule| rule.matches(row)) {
            return Some(rule);
        }
        // Jobs that run in parallel can garble a message into a progress row.
        static MESSAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("rror: "));
        if is_routine(row) && MESSAGE.find(row.as_bytes()).is_none() {
            return None;
        }
        let searcher = self.warm.get().unwrap_or_else(|| {
            self.cold
                .get_or_init(|| self.build(AhoCorasickKind::NoncontiguousNFA))
        });
        // Most rows are commands, which hold needles only in flags and in rules for noise.
        let is_flag = |end: usize| {
            ["-Werror", "-Wno-error"]
                .iter()
                .any(|flag| row.as_bytes()[..end].ends_with(flag.as_bytes()))
        };
        let found = searcher
            .as_ref()?
            .find_overlapping_iter(row)
            .filter_map(|found| {
                let (needle, index) = self.needles[found.pattern().as_usize()];
                let is_whole = row.as_bytes()[found.start()..].starts_with(needle.as_bytes());
                (is_whole && !is_flag(found.start() + needle.len())).then_some(index)
            });
        let mut indexes: Vec<_> = found.collect();
        if indexes
            .iter()
            .all(|index| self.builtin[*index].rank == Rank::Noise)
        {
            return None;
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes
            .into_iter()
            .map(|index| &self.builtin[index])
            .find(|rule| rule.matches(row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_is_the_first_to_match_its_example() {
        let diagnoser = Diagnoser::new(&[]);
        for rule in &diagnoser.builtin {
            let has_needle = |rule: &&Entry| {
                rule.needles
                    .split('|')
                    .any(|needle| rule.example.contains(needle))
            };
            assert!(
                has_needle(&rule) && rule.matches(rule.example),
                "{}",
                rule.example
            );
            let found = diagnoser.rule_for(rule.example);
            assert!(
                found.map_or(rule.rank == Rank::Noise, |found| found.pattern
                    == rule.pattern),
                "{}\n{found:?}",
                rule.example
            );
        }
    }

    #[test]
    fn no_needle_matches_every_row() {
        let short: Vec<_> = Diagnoser::new(&[])
            .needles
            .into_iter()
            .filter(|(needle, _)| needle.len() < 2)
            .collect();
        assert!(short.is_empty(), "{short:?}");
    }
}
