//! Picks the rows that it takes to act on an error, and shortens them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::diagnostic::Diagnostic;
use super::jobs::is_ninja_verdict;
use super::kind::{Confidence, Role};
use super::rows::{Row, above, below};
use super::step::Step;
use super::{Category, Line};
use crate::base::sanitize::clip;

const MAX_ROWS: usize = 20;
const USUAL_ROWS: usize = 12;
/// Two errors that lie this many rows apart are taken to be from separate runs of a tool.
const FAR: usize = 300;
const MAX_CHARS: usize = 4000;
const HEADLINE_WIDTH: usize = 300;
/// Chosen so that a full excerpt stays within [`MAX_CHARS`].
const ROW_WIDTH: usize = (MAX_CHARS - HEADLINE_WIDTH) / (MAX_ROWS - 1);
/// Rows shown when no error was found.
const ENDING_ROWS: usize = 10;

/// The rows of an excerpt by their index, filled in order of importance.
struct Picked<'a> {
    rows: &'a [Row<'a>],
    lines: BTreeMap<usize, String>,
}

impl<'a> Picked<'a> {
    fn new(rows: &'a [Row<'a>]) -> Self {
        Picked {
            rows,
            lines: BTreeMap::new(),
        }
    }

    fn add_ending(&mut self) {
        let rows = self.rows;
        let has_text = |at: &usize| !rows[*at].is_blank() && !rows[*at].is_boilerplate();
        self.add((0..rows.len()).rev().filter(has_text).take(ENDING_ROWS));
    }

    fn add_headlines<'d>(&mut self, diagnostics: impl IntoIterator<Item = &'d Diagnostic<'d>>) {
        self.add(diagnostics.into_iter().map(Diagnostic::row));
    }

    /// Adds what was said when the first tool gave up.
    fn add_giving_up(&mut self, step: &Step) {
        const ROWS: usize = 4;
        let rows = self.rows;
        match step
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.gives_up())
        {
            Some(ending) if is_ninja_verdict(ending) => {
                self.add(below(rows, ending.block.start).take(ROWS))
            }
            Some(ending) if ending.kind.role == Role::Summary => {
                self.add(above(rows, ending.block.end).take(ROWS))
            }
            Some(ending) => self.add(above(rows, ending.row()).take(ROWS)),
            None => self.add(above(rows, rows.len()).take(ROWS)),
        }
    }
    fn add(&mut self, indexes: impl IntoIterator<Item = usize>) {
        for index in indexes {
            if self.lines.len() < MAX_ROWS && !self.rows[index].is_boilerplate() {
                self.lines
                    .entry(index)
                    .or_insert_with(|| shorten(self.rows[index].text, ROW_WIDTH));
            }
        }
    }

    fn into_lines(mut self) -> Vec<Line> {
        // A lone blank or frame row between two that are shown reads better than a gap.
        let lone = |at: &usize| {
            self.lines.contains_key(&(at + 1))
                && !self.rows[*at].is_telling()
                && !self.rows[*at].is_progress()
        };
        let fillers: Vec<_> = self.lines.keys().map(|at| at + 1).filter(lone).collect();
        if self.lines.len() + fillers.len() <= USUAL_ROWS {
            self.add(fillers);
        }
        self.lines
            .into_iter()
            .map(|(index, text)| Line {
                number: self.rows[index].line,
                text,
            })
            .collect()
    }
}

/// The end of a step.
pub(super) fn ending(rows: &[Row]) -> Vec<Line> {
    let mut picked = Picked::new(rows);
    picked.add_ending();
    picked.into_lines()
}

/// The end of a failed step in which no error was found, what came just before it gave up, and
/// its last words of trouble.
pub(super) fn unexplained(step: &Step) -> Vec<Line> {
    let mut picked = Picked::new(step.rows);
    picked.add_ending();
    picked.add(step.last_words());
    picked.add_giving_up(step);
    picked.add_headlines(step.errors(Confidence::Word).rev().take(3));
    picked.into_lines()
}

/// The headline of `best`, and an excerpt with its context and the headlines of the `others`.
pub(super) fn around(step: &Step, best: &Diagnostic, others: &[&Diagnostic]) -> (Line, Vec<Line>) {
    let row = &step.rows[best.row()];
    let headline = Line {
        number: row.line,
        text: shorten(&best.headline, HEADLINE_WIDTH),
    };
    let mut picked = Picked::new(step.rows);
    picked.lines.insert(best.row(), headline.text.clone());
    picked.add(best.context.iter().copied());
    picked.add_headlines(others.iter().copied());
    // A step may run several builds, of which only the last is sure to have stopped it.
    let last = step
        .errors(Confidence::Known)
        .rfind(|error| error.has_stopped() && error.row() > best.row() + FAR);
    picked.add_headlines(last);
    if !(best.is_error(Confidence::Known) && best.has_stopped()) && best.kind.role != Role::Kill {
        picked.add(step.last_words());
    }
    if !is_certain(step, best) {
        add_alternatives(&mut picked, step, best);
    }
    (headline, picked.into_lines())
}

/// Returns whether nothing but this error needs showing. Compilers, linkers and the ports framework
/// say all in one place, which tests and scripts do not.
fn is_certain(step: &Step, error: &Diagnostic) -> bool {
    // A script may carry on after an error, so some tool must be seen to give up.
    let gave_up = step
        .diagnostics
        .iter()
        .any(|other| other.counts() && other.kind.role == Role::GiveUp);
    let is_scattered = matches!(
        error.kind.category,
        Category::Test | Category::Script | Category::Crash | Category::Other
    );
    error.kind.role == Role::Kill
        || (error.is_error(Confidence::Known) && error.has_stopped() && gave_up && !is_scattered)
}

/// Adds what else could be to blame: the last errors, the first, and the step's last words.
fn add_alternatives(picked: &mut Picked, step: &Step, best: &Diagnostic) {
    let others = |confidence| {
        step.errors(confidence)
            .filter(|error| error.block != best.block)
    };
    picked.add_headlines(others(Confidence::Known).rev().take(2));
    picked.add_headlines(others(Confidence::Known).take(1));
    if best.is_exception && best.has_stopped() {
        return;
    }
    picked.add_giving_up(step);
    picked.add_headlines(others(Confidence::Label).rev().take(2));
    if !best.is_error(Confidence::Known) {
        picked.add_headlines(others(Confidence::Label).take(1));
        picked.add_headlines(others(Confidence::Word).rev().take(3));
        picked.add_headlines(others(Confidence::Word).take(1));
        picked.add(above(step.rows, step.rows.len()).take(6));
    }
}

static WORK_FOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?-u)/wrkdirs/[^ ]*?/work(?:-[\w.]+)?\b|/usr/(?:ports|pkgsrc)/[^ ]*?/work(?:-[\w.]+)?\b",
        r"|/var/tmp/portage/[^ ]*?/work\b|/(?:builddir/build|home/abuild/rpmbuild)/BUILD\b",
    ))
    .ok()
});

/// Names the work folder by its variable, and cuts a long row around its message.
fn shorten(text: &str, width: usize) -> String {
    let mut text = text.replace('\t', "    ");
    if (text.contains("/work") || text.contains("/BUILD"))
        && let Some(folder) = WORK_FOLDER.as_ref()
    {
        text = String::from_utf8_lossy(&folder.replace_all(text.as_bytes(), &b"$${WRKDIR}"[..]))
            .into_owned();
    }
    const STORE: &str = "/nix/store/";
    const HASH: usize = 32;
    let mut from = 0;
    while let Some(at) = text[from..].find(STORE) {
        from += at + STORE.len();
        if text
            .as_bytes()
            .get(from..from + HASH)
            .is_some_and(|hash| hash.iter().all(u8::is_ascii_alphanumeric))
        {
            text.replace_range(from..from + HASH, "…");
        }
    }
    if text.chars().nth(width).is_some()
        && let Some(at) = ["rror: ", "undefined "]
            .iter()
            .find_map(|word| text.find(word))
            .filter(|at| *at > width / 2)
    {
        text = format!("…{}", &text[text.ceil_char_boundary(at - width / 4)..]);
    }
    clip(&text, width).into_owned()
}
