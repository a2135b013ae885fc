//! Picks the headline among the rows that rules match.
//!
//! The heuristic: a real error is *confirmed*, which means that a tool gives up soon after it,
//! or after a run of further errors. The first confirmed error of the best rank wins.

use super::rows::Row;
use super::rule::{Entry, Rank, Shape};
use super::{Category, Diagnoser};

/// How many unrelated rows may lie between an error and what confirms it. The vaguer the
/// match, the closer it has to be.
const fn reach(rank: Rank) -> usize {
    match rank {
        Rank::Cause => 40,
        Rank::Error => 12,
        _ => 5,
    }
}

/// How far back `(ignored)` reaches, in rows: the output of one command.
const PARDON_REACH: usize = 30;
/// Without a verdict, a log failed if it gives up within this many rows of its end.
const ENDING: usize = 40;
/// Running jobs may print this many rows after make or ninja reported a failed one.
const LONG_ENDING: usize = 400;
/// Later errors are not compared: they follow from the first ones.
const PEERS: usize = 40;
/// A step's very last row is often the same for all of a tool's failures, so this many count.
const LAST_WORDS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hit<'a> {
    pub index: usize,
    pub rule: &'a Entry,
    pub confirmed: bool,
}

#[derive(Default)]
pub(super) struct Hits<'a> {
    pub all: Vec<Hit<'a>>,
}

impl<'a> Hits<'a> {
    pub fn of(rows: &[Row], diagnoser: &'a Diagnoser) -> Self {
        diagnoser.expect(rows.iter().map(|row| row.text.len()).sum());
        let mut hits: Vec<Hit> = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            match diagnoser.rule_for(row.text) {
                Some(rule) if rule.rank == Rank::Pardon => {
                    pardon(&mut hits, rows, index, rule.category)
                }
                Some(rule) if rule.rank != Rank::Noise => hits.push(Hit {
                    index,
                    rule,
                    confirmed: rule.fatal,
                }),
                _ => {}
            }
        }
        confirm_by_what_follows(&mut hits, rows);
        confirm_by_ninja(&mut hits, rows);
        Hits { all: hits }
    }

    fn ranked(&self, rank: Rank) -> impl DoubleEndedIterator<Item = &Hit<'a>> {
        self.all.iter().filter(move |hit| hit.rule.rank == rank)
    }

    pub fn best(&self) -> Option<&Hit<'a>> {
        let confirmed = |rank| self.ranked(rank).find(|hit| hit.confirmed);
        (self.ranked(Rank::Kill).next())
            .or_else(|| confirmed(Rank::Cause))
            .or_else(|| confirmed(Rank::Error))
            .or_else(|| self.ranked(Rank::Cause).next())
            .or_else(|| confirmed(Rank::Hint))
            .or_else(|| self.ranked(Rank::Error).next_back())
            .or_else(|| self.ranked(Rank::Summary).next())
    }

    /// The errors after `best` that are as credible as it is.
    pub fn peers(&self, best: &Hit) -> impl Iterator<Item = &Hit<'a>> {
        let (index, confirmed) = (best.index, best.confirmed);
        self.ranked(best.rule.rank)
            .filter(move |hit| hit.index > index && hit.confirmed >= confirmed)
            .take(PEERS)
    }

    /// The rows in which a failed step said its last, the latest first. They come just before the
    /// first tool gave up, or for ninja just after. Commands, warnings and Ruby's stack frames are
    /// passed over, since they vary from one build to the next.
    pub fn last_words(&self, rows: &[Row]) -> Vec<usize> {
        let gives_up = |hit: &&Hit| matches!(hit.rule.rank, Rank::Unwind | Rank::Summary);
        let mut endings = self.all.iter().filter(gives_up);
        // A tool that gave up long before the end was survived.
        let recent = endings
            .clone()
            .find(|hit| hit.index + LONG_ENDING >= rows.len());
        let gave_up = recent.or(endings.next_back()).map(|hit| hit.index);
        let near: Vec<usize> = match gave_up {
            Some(at) if rows[at].text.starts_with("FAILED: ") => {
                let is_output =
                    |at: &usize| !rows[*at].is_progress() && !rows[*at].text.starts_with("ninja: ");
                let end = (at + 1..rows.len())
                    .find(|at| !is_output(at))
                    .unwrap_or(rows.len());
                (at + 1..end).rev().take(ENDING).collect()
            }
            _ => (0..gave_up.unwrap_or(rows.len()))
                .rev()
                .take(ENDING)
                .collect(),
        };
        let is_speech = |at: &usize| {
            let row = &rows[*at];
            let marks = ["warning: ", "note: ", "===> ", ":in `"];
            let is_aside = is_work(row)
                || is_quoted_source(row)
                || row.text.starts_with("$ ")
                || marks.iter().any(|mark| row.text.contains(mark));
            !is_aside && row.text.chars().any(char::is_alphabetic)
        };
        let mut words: Vec<_> = near
            .into_iter()
            .filter(is_speech)
            .take(LAST_WORDS)
            .collect();
        if words.is_empty() {
            words.extend(gave_up);
        }
        words
    }

    /// For a log that carries no verdict: a cut-off log full of survived errors is no failure.
    pub fn show_failure(&self, rows: &[Row]) -> bool {
        let explained = self.ranked(Rank::Cause).any(|hit| hit.confirmed);
        let last_rows: Vec<_> = (0..rows.len())
            .rev()
            .filter(|at| !is_elaboration(&rows[*at]))
            .take(LONG_ENDING + 1)
            .collect();
        let passed = last_rows
            .iter()
            .take(ENDING)
            .find(|at| rows[**at].text.contains("BUILD SUCCESS"));
        self.all
            .iter()
            .filter(|hit| Some(&hit.index) > passed)
            .any(|hit| {
                let stalled = |limit: usize| last_rows.get(limit).is_none_or(|at| *at <= hit.index);
                match hit.rule.rank {
                    Rank::Kill => true,
                    Rank::Cause if hit.rule.survivable => hit.confirmed && stalled(3),
                    Rank::Cause if hit.rule.fatal => stalled(LONG_ENDING),
                    Rank::Unwind | Rank::Summary if explained => stalled(LONG_ENDING),
                    Rank::Unwind | Rank::Summary | Rank::Cause => stalled(ENDING),
                    Rank::Error => stalled(3),
                    _ => false,
                }
            })
    }
}

/// A pardon covers the last exception, what a test printed before it passed, the run of errors
/// of its category, or the last command's.
fn pardon(hits: &mut Vec<Hit>, rows: &[Row], index: usize, category: Category) {
    if category == Category::Script {
        hits.pop_if(|hit| hit.rule.shape == Shape::Traceback);
        return;
    }
    if category == Category::Test {
        let is_verdict =
            |hit: &Hit| hit.rule.fatal || matches!(hit.rule.rank, Rank::Unwind | Rank::Summary);
        let printed = hits
            .iter()
            .rev()
            .take_while(|hit| !is_verdict(hit) && hit.index + PARDON_REACH >= index);
        // Other errors stay, since a job that ran alongside may have printed them.
        let is_logged =
            |hit: &Hit| hit.rule.shape == Shape::Traceback || rows[hit.index].indent() > 0;
        let printed = hits.split_off(hits.len() - printed.count());
        hits.extend(
            printed
                .into_iter()
                .filter(|hit| hit.rule.rank != Rank::Cause || !is_logged(hit)),
        );
        return;
    }
    if category != Category::Other {
        let run = hits
            .iter()
            .rev()
            .take_while(|hit| hit.rule.category == category || hit.rule.rank == Rank::Hint);
        hits.truncate(hits.len() - run.count());
        return;
    }
    let mut from = index;
    while let Some(last) = hits.last() {
        // The ignored command may be a make of its own, whose unwinding comes just before.
        let reach = if last.rule.rank == Rank::Unwind {
            2
        } else {
            PARDON_REACH
        };
        if last.index + reach < from {
            break;
        }
        from = last.index;
        hits.pop();
    }
}

/// Rows that belong to a diagnostic, and so put no distance between two errors.
fn is_elaboration(row: &Row) -> bool {
    let words = [
        "note:",
        "In file included",
        ": In ",
        "required from",
        ">>> ",
    ];
    row.is_blank()
        || (row.indent() > 0 && !row.is_progress())
        || words.iter().any(|word| row.text.contains(word))
}

/// A row of source code below a diagnostic, as in `12 | int x;`.
fn is_quoted_source(row: &Row) -> bool {
    row.text
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
        .starts_with('|')
}

/// A build going about its business: a step, a probe or a compiler's command.
fn is_work(row: &Row) -> bool {
    let steps = [
        "checking ",
        "configure: creating ",
        "config.status: ",
        "===>  Cleaning for ",
    ];
    row.is_progress()
        || steps.iter().any(|step| row.text.starts_with(step))
        || (row.indent() == 0 && row.text.contains(" -c "))
}

fn confirm_by_what_follows(hits: &mut [Hit], rows: &[Row]) {
    let (mut gap, mut carried_on) = (0, false);
    let mut next = rows.len();
    for hit in hits.iter_mut().rev() {
        let between = &rows[(hit.index + 1).min(next)..next];
        if gap <= reach(Rank::Cause) {
            // Long indented listings are not free: passing tests are printed that way too.
            gap += between
                .iter()
                .take(2000)
                .filter(|row| !is_elaboration(row))
                .count()
                + between.len() / 10;
        }
        carried_on = carried_on || between.iter().any(is_work);
        next = hit.index;
        let rank = hit.rule.rank;
        hit.confirmed |= gap <= reach(rank) && !(hit.rule.survivable && carried_on);
        if matches!(rank, Rank::Unwind | Rank::Summary) || (hit.confirmed && rank >= Rank::Error) {
            (gap, carried_on) = (0, false);
        }
    }
}

/// ninja prints `FAILED:` first, then the command's output, then goes on with other jobs.
fn confirm_by_ninja(hits: &mut [Hit], rows: &[Row]) {
    let mut output = 0..0;
    for hit in hits {
        if output.contains(&hit.index) {
            hit.confirmed = true;
        } else if hit.rule.rank == Rank::Unwind && rows[hit.index].text.starts_with("FAILED: ") {
            let length = rows[hit.index..].iter().position(Row::is_progress);
            output = hit.index..length.map_or(rows.len(), |length| hit.index + length);
        }
    }
}
