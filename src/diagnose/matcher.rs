//! Finds the built-in rule that a row matches.
//!
//! A rule's pattern is compiled when one of its needles first turns up, so a small log pays for a
//! handful of rules.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::kind::{Confidence, Role};
use super::lazy_regex::LazyRegex;

use super::recognise;
use super::rule::{RULES, Rule};

/// After this many bytes, the needle search is worth building in its larger, faster form.
const WARM_AFTER: usize = 128 << 10;
/// The search knows this many bytes of each needle, since every further one takes 512 bytes of
/// table.
const NEEDLE_START: usize = 6;

/// A rule with its pattern.
#[derive(Debug)]
pub(super) struct RuleEntry {
    pub rule: &'static Rule,
    pub regex: LazyRegex,
}

impl RuleEntry {
    fn matches(&self, text: &str) -> bool {
        (self.regex.is_compiled() || self.rule.needles.are_in(&text.to_ascii_lowercase()))
            && self.regex.matches(text)
    }
}

#[derive(Debug)]
pub(super) struct Matcher {
    entries: Vec<RuleEntry>,
    /// Each needle with the index of its rule. The recognisers' marks have none.
    needles: Vec<(&'static str, Option<usize>)>,
    searched: AtomicUsize,
    cold: OnceLock<Option<AhoCorasick>>,
    warm: OnceLock<Option<AhoCorasick>>,
}

/// What the needles in a row say.
#[derive(Default)]
pub(super) struct Clues {
    /// The rules that may match it, in their order.
    rules: Vec<usize>,
    /// It may open a block that a recogniser knows.
    pub is_marked: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Matched<'a> {
    pub entry: Option<&'a RuleEntry>,
    /// The noise rule that matched before it.
    pub noise: Option<&'static Rule>,
}

impl Matcher {
    pub fn new() -> Matcher {
        let mut all: Vec<_> = recognise::MARKS.iter().map(|mark| (*mark, None)).collect();
        for (index, rule) in RULES.iter().enumerate() {
            all.extend(rule.needles.each().map(|needle| (needle, Some(index))));
        }
        Matcher {
            entries: RULES
                .iter()
                .map(|rule| RuleEntry {
                    rule,
                    regex: LazyRegex::new(rule.pattern),
                })
                .collect(),
            needles: all,
            searched: AtomicUsize::new(0),
            cold: OnceLock::new(),
            warm: OnceLock::new(),
        }
    }

    /// Announces that `bytes` of rows are about to be searched.
    pub fn expect(&self, bytes: usize) {
        if self.warm.get().is_none()
            && self.searched.fetch_add(bytes, Ordering::Relaxed) + bytes > WARM_AFTER
        {
            self.warm.get_or_init(|| self.build(AhoCorasickKind::DFA));
        }
    }

    fn build(&self, kind: AhoCorasickKind) -> Option<AhoCorasick> {
        let starts = self
            .needles
            .iter()
            .map(|(needle, _)| &needle.as_bytes()[..needle.len().min(NEEDLE_START)]);
        AhoCorasick::builder()
            .kind(Some(kind))
            .ascii_case_insensitive(true)
            .prefilter(false)
            .dense_depth(2)
            .build(starts)
            .ok()
    }

    pub fn clues(&self, text: &str) -> Clues {
        let cold = || {
            self.cold
                .get_or_init(|| self.build(AhoCorasickKind::ContiguousNFA))
        };
        let mut clues = Clues::default();
        let Some(searcher) = self.warm.get().unwrap_or_else(cold) else {
            return clues;
        };
        let bytes = text.as_bytes();
        for found in searcher.find_overlapping_iter(bytes) {
            let (needle, rule) = &self.needles[found.pattern().as_usize()];
            let end = found.start() + needle.len();
            let is_whole = bytes
                .get(found.start()..end)
                .is_some_and(|part| part.eq_ignore_ascii_case(needle.as_bytes()));
            // Most rows are commands, whose flags would otherwise cost a search each.
            if !is_whole
                || bytes[..end].ends_with(b"-Werror")
                || bytes[..end].ends_with(b"-Wno-error")
            {
                continue;
            }
            clues.is_marked |= rule.is_none();
            clues.rules.extend(rule);
        }
        clues.rules.sort_unstable();
        clues.rules.dedup();
        clues
    }

    /// The first rule other than noise that matches `text`, whose `clues` are given. Noise that
    /// comes before that rule demotes it, and leaves nothing of a mere word of trouble.
    pub fn find(&self, text: &str, clues: &Clues) -> Matched<'_> {
        let mut candidates = clues.rules.iter().map(|index| &self.entries[*index]);
        let is_noise = |entry: &RuleEntry| entry.rule.kind.role == Role::Noise;
        let found = candidates
            .clone()
            .find(|entry| !is_noise(entry) && entry.matches(text));
        let Some(found) = found else {
            return Matched::default();
        };
        let noise = candidates
            .by_ref()
            .take_while(|entry| !std::ptr::eq(*entry, found))
            .find(|entry| is_noise(entry) && entry.matches(text));
        let is_left = noise.is_none() || found.rule.kind.confidence > Confidence::Word;
        Matched {
            entry: is_left.then_some(found),
            noise: noise.map(|entry| entry.rule),
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    /// The name of the first rule that matches, whether or not it is noise.
    fn first_rule(matcher: &Matcher, row: &str) -> Option<&'static str> {
        let mut entries = matcher
            .clues(row)
            .rules
            .into_iter()
            .map(|index| &matcher.entries[index]);
        entries
            .find(|entry| entry.matches(row))
            .map(|entry| entry.rule.name)
    }

    #[test]
    fn each_rule_gets_its_examples_and_not_its_counter_examples() {
        let matcher = Matcher::new();
        let mut wrong = Vec::new();
        for rule in RULES {
            for row in rule.examples.iter().chain(rule.counter_examples) {
                let found = first_rule(&matcher, row);
                if (found == Some(rule.name)) != rule.examples.contains(row) {
                    wrong.push(format!("{}: {row:?} goes to {found:?}", rule.name));
                }
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
