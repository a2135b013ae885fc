//! Finds the built-in rule that a row matches.
//!
//! A rule's pattern is compiled when one of its needles first turns up, so a small log pays for a
//! handful of rules.

use std::collections::BTreeMap;

use super::kind::{Confidence, Role};
use super::lazy_regex::LazyRegex;
use super::recognise;
use super::rule::{RULES, Rule};
use crate::base::literals::LiteralSearch;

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
    needles: LiteralSearch,
    /// What each of the needles says, in their order.
    clues: Vec<Clues>,
}

/// What the needles in a row say.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clues {
    /// A bit for each built-in rule, which is set if the rule may match the row.
    rules: [u64; RULES.len().div_ceil(64)],
    /// It may open a block that a recogniser knows.
    pub is_marked: bool,
}

impl Clues {
    fn add(&mut self, other: &Clues) {
        (self.rules.iter_mut().zip(other.rules)).for_each(|(own, other)| *own |= other);
        self.is_marked |= other.is_marked;
    }

    /// The indexes of the rules that may match the row, in their order.
    fn rules(&self) -> impl Iterator<Item = usize> + Clone {
        self.rules.iter().enumerate().flat_map(|(index, bits)| {
            let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
            std::iter::successors(Some(*bits), without_lowest)
                .take_while(|bits| *bits != 0)
                .map(move |bits| 64 * index + bits.trailing_zeros() as usize)
        })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Matched<'a> {
    pub entry: Option<&'a RuleEntry>,
    /// The noise rule that matched before it.
    pub noise: Option<&'static Rule>,
}

impl Matcher {
    pub fn new() -> Matcher {
        let mut clues = BTreeMap::<_, Clues>::new();
        for mark in recognise::MARKS {
            clues.entry(*mark).or_default().is_marked = true;
        }
        for (index, rule) in RULES.iter().enumerate() {
            for needle in rule.needles.each() {
                clues.entry(needle).or_default().rules[index / 64] |= 1 << (index % 64);
            }
        }
        let entry = |rule: &'static Rule| RuleEntry {
            rule,
            regex: LazyRegex::new(rule.pattern),
        };
        Matcher {
            entries: RULES.iter().map(entry).collect(),
            needles: LiteralSearch::new(clues.keys().copied()),
            clues: clues.into_values().collect(),
        }
    }

    pub fn clues(&self, text: &str) -> Clues {
        let mut clues = Clues::default();
        self.needles.find_each(text, |found| {
            let end = found.start + self.needles.literal(found.literal).len();
            let so_far = &text.as_bytes()[..end];
            // Most rows are commands, whose flags would otherwise cost a search each.
            if !so_far.ends_with(b"-Werror") && !so_far.ends_with(b"-Wno-error") {
                clues.add(&self.clues[found.literal]);
            }
        });
        clues
    }

    /// The first rule other than noise that matches `text`, whose `clues` are given. Noise that
    /// comes before that rule demotes it, and leaves nothing of a mere word of trouble.
    pub fn find(&self, text: &str, clues: &Clues) -> Matched<'_> {
        let mut candidates = clues.rules().map(|index| &self.entries[index]);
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
        let clues = matcher.clues(row);
        let mut entries = clues.rules().map(|index| &matcher.entries[index]);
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
