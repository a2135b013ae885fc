//! The step that failed, with its diagnostics, and what its end says.

use super::diagnostic::Diagnostic;
use super::jobs::{self, is_elaboration, is_ninja_verdict, is_work};
use super::kind::{Confidence, Role, Stops};
use super::rows::Row;

/// Without a verdict, a log failed if it gives up within this many rows of its end.
const ENDING: usize = 40;
/// Running jobs may print this many rows after make or ninja reported a failed one.
const LONG_ENDING: usize = 400;
/// A step's very last row is often the same for all of a tool's failures, so this many count.
const LAST_WORDS: usize = 3;

pub(super) struct Step<'a> {
    pub rows: &'a [Row<'a>],
    pub diagnostics: Vec<Diagnostic<'a>>,
}

impl<'a> Step<'a> {
    pub fn new(rows: &'a [Row<'a>], mut diagnostics: Vec<Diagnostic<'a>>) -> Step<'a> {
        jobs::settle_fates(&mut diagnostics, rows);
        Step { rows, diagnostics }
    }

    pub fn errors(
        &self,
        confidence: Confidence,
    ) -> impl DoubleEndedIterator<Item = &Diagnostic<'a>> {
        self.diagnostics
            .iter()
            .filter(move |diagnostic| diagnostic.is_error(confidence))
    }

    /// The rows in which a failed step said its last, the latest first. They come just before the
    /// first tool gave up, or for ninja just after. Commands, warnings and Ruby's stack frames are
    /// passed over, since they vary from one build to the next.
    pub fn last_words(&self) -> Vec<usize> {
        let rows = self.rows;
        let mut endings = self
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.gives_up());
        // A tool that gave up long before the end was survived.
        let recent = endings
            .clone()
            .find(|ending| ending.block.start + LONG_ENDING >= rows.len());
        let gave_up = recent.or(endings.next_back());
        let at = gave_up.map_or(rows.len(), |ending| ending.block.start);
        let near = if gave_up.is_some_and(is_ninja_verdict) {
            let is_output = |row: &&Row| !row.is_progress() && !row.text.starts_with("ninja: ");
            at + 1..at + 1 + rows[at + 1..].iter().take_while(is_output).count()
        } else {
            0..at
        };
        let mut words: Vec<_> = near
            .rev()
            .take(ENDING)
            .filter(|index| is_speech(&rows[*index]))
            .take(LAST_WORDS)
            .collect();
        if words.is_empty() {
            words.extend(gave_up.map(|ending| ending.block.start));
        }
        words
    }

    /// Returns whether a log that carries no verdict has failed. One that was cut off, and is full
    /// of errors that were survived, has not.
    pub fn shows_failure(&self) -> bool {
        let rows = self.rows;
        let is_explained = self.errors(Confidence::Known).any(Diagnostic::has_stopped);
        let last_rows: Vec<_> = (0..rows.len())
            .rev()
            .filter(|at| !is_elaboration(&rows[*at]))
            .take(LONG_ENDING + 1)
            .collect();
        let passed = last_rows
            .iter()
            .take(ENDING)
            .find(|at| rows[**at].text.contains("BUILD SUCCESS"));
        let mut since_passing = self
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.counts() && Some(&diagnostic.block.start) > passed);
        since_passing.any(|diagnostic| {
            let ends_within = |limit: usize| {
                last_rows
                    .get(limit)
                    .is_none_or(|at| *at < diagnostic.block.end)
            };
            let kind = diagnostic.kind;
            match (kind.role, kind.confidence, kind.stops) {
                (Role::Kill, ..) => true,
                (Role::GiveUp | Role::Summary, ..) => {
                    ends_within(if is_explained { LONG_ENDING } else { ENDING })
                }
                (Role::Error, Confidence::Known, Stops::Always) => ends_within(LONG_ENDING),
                (Role::Error, Confidence::Known, Stops::Usually) => ends_within(ENDING),
                (Role::Error, Confidence::Known, Stops::Sometimes) => {
                    diagnostic.has_stopped() && ends_within(LAST_WORDS)
                }
                (Role::Error, Confidence::Label, _) => ends_within(LAST_WORDS),
                _ => false,
            }
        })
    }
}

fn is_speech(row: &Row) -> bool {
    let marks = ["warning: ", "note: ", "===> ", ":in `"];
    let is_aside = is_work(row)
        || row.is_gutter()
        || row.is_boilerplate()
        || row.text.starts_with("$ ")
        || marks.iter().any(|mark| row.text.contains(mark));
    !is_aside && row.text.chars().any(char::is_alphabetic)
}
