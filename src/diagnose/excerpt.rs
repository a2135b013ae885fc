//! Gathers the rows of a whole diagnostic, and shortens them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::choose::{Hit, Hits};
use super::rows::Row;
use super::rule::{Rank, Shape};
use super::{Category, Line};
use crate::sanitize::clip;

const MAX_ROWS: usize = 20;
const USUAL_ROWS: usize = 12;
/// Rows between two errors that suggest two separate runs of a tool.
const FAR: usize = 300;
const MAX_CHARS: usize = 4000;
const HEADLINE_WIDTH: usize = 300;
/// Chosen so that a full excerpt stays within [`MAX_CHARS`].
const ROW_WIDTH: usize = (MAX_CHARS - HEADLINE_WIDTH) / (MAX_ROWS - 1);
/// Rows below the headline.
const DETAIL_ROWS: usize = 6;
/// Rows shown when no error was found.
const ENDING_ROWS: usize = 10;
/// Rows that a message below a heading may be wrapped over.
const PARAGRAPH_ROWS: usize = 4;

/// A hit's message: its text, and the rows that it was joined from.
pub(super) fn message<'a>(rows: &[Row<'a>], hit: &Hit) -> (Cow<'a, str>, std::ops::Range<usize>) {
    if let Shape::After(literals) = hit.rule.shape {
        let is_message = |at: &usize| {
            literals
                .split('|')
                .any(|literal| rows[*at].text.contains(literal))
        };
        if let Some(at) = above(rows, hit.index).next().filter(is_message) {
            return (
                Cow::Borrowed(rows[at].text.trim_start_matches(['-', ' '])),
                at..at + 1,
            );
        }
    }
    let own = rows[hit.index].text.trim_start();
    let next = |after: usize| {
        below(rows, after)
            .next()
            .filter(|next| *next <= after + 2 && !is_makes(rows[*next].text))
    };
    let is_heading = hit.rule.shape == Shape::Heading
        || (matches!(hit.rule.shape, Shape::After(_)) && own.ends_with(':'));
    let goes_on = is_heading || (own.ends_with(':') && hit.rule.rank >= Rank::Error);
    let Some(first) = next(hit.index).filter(|_| goes_on) else {
        return (Cow::Borrowed(own), hit.index..hit.index + 1);
    };
    let is_inside = |at: usize| rows[at].indent() > rows[hit.index].indent();
    let mut parts = if is_heading { Vec::new() } else { vec![own] };
    let mut last = first;
    parts.push(rows[first].text.trim_start());
    while let Some(at) = next(last).filter(|at| is_inside(*at) && parts.len() < PARAGRAPH_ROWS) {
        // A blank line ends the message, unless what came before it cannot stand alone.
        let is_open = rows[last].text.ends_with(':')
            || parts
                .iter()
                .map(|part| part.split(' ').count())
                .sum::<usize>()
                < 6;
        if !(if at == last + 1 {
            rows[at].indent() == rows[last].indent()
        } else {
            is_open
        }) {
            break;
        }
        parts.push(rows[at].text.trim_start());
        last = at;
    }
    (
        Cow::Owned(parts.join(" ")),
        if is_heading { first } else { hit.index }..last + 1,
    )
}

/// make marks its own messages so, and configure scripts their banners.
fn is_makes(text: &str) -> bool {
    text.contains(": *** ")
        || ["*** [", "*** Error", "*** Signal"]
            .iter()
            .any(|start| text.starts_with(start))
}

fn is_shown(row: &Row) -> bool {
    !row.is_progress()
        && row
            .text
            .bytes()
            .any(|b| b.is_ascii_alphanumeric() || b == b'^' || !b.is_ascii())
}

pub(super) fn below<'a>(rows: &'a [Row], index: usize) -> impl Iterator<Item = usize> + 'a {
    (index + 1..rows.len()).filter(|at| is_shown(&rows[*at]))
}

pub(super) fn above<'a>(rows: &'a [Row], index: usize) -> impl Iterator<Item = usize> + 'a {
    (0..index).rev().filter(|at| is_shown(&rows[*at]))
}

/// The rows of an excerpt by their index, filled in order of importance.
struct Picked<'a> {
    rows: &'a [Row<'a>],
    lines: BTreeMap<usize, String>,
}

impl Picked<'_> {
    fn add(&mut self, indexes: impl IntoIterator<Item = usize>) {
        for index in indexes {
            if self.lines.len() < MAX_ROWS {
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
                && !is_shown(&self.rows[*at])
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
    let mut picked = Picked {
        rows,
        lines: BTreeMap::new(),
    };
    picked.add(
        (0..rows.len())
            .rev()
            .filter(|at| !rows[*at].is_blank())
            .take(ENDING_ROWS),
    );
    picked.into_lines()
}

/// The end of a failed step in which no error was found, what came just before it gave up, and
/// its last words of trouble.
pub(super) fn unexplained(rows: &[Row], hits: &Hits) -> Vec<Line> {
    let mut picked = Picked {
        rows,
        lines: BTreeMap::new(),
    };
    picked.add(
        (0..rows.len())
            .rev()
            .filter(|at| !rows[*at].is_blank())
            .take(ENDING_ROWS),
    );
    picked.add(hits.last_words(rows));
    add_last_words(&mut picked, hits);
    picked.add(
        hits.all
            .iter()
            .rev()
            .filter(|hit| hit.rule.rank == Rank::Hint)
            .take(3)
            .map(|hit| hit.index),
    );
    picked.into_lines()
}

fn add_last_words(picked: &mut Picked, hits: &Hits) {
    let rows = picked.rows;
    let gave_up = hits
        .all
        .iter()
        .find(|hit| matches!(hit.rule.rank, Rank::Unwind | Rank::Summary));
    match gave_up {
        Some(hit) if rows[hit.index].text.starts_with("FAILED: ") => {
            picked.add(below(rows, hit.index).take(4))
        }
        _ => picked.add(
            above(
                rows,
                gave_up.map_or(rows.len(), |hit| {
                    hit.index + usize::from(hit.rule.rank == Rank::Summary)
                }),
            )
            .take(4),
        ),
    }
}

/// The headline of `best`, and its diagnostic with the first rows of the `others`.
pub(super) fn around(rows: &[Row], best: &Hit, others: &[&Hit], hits: &Hits) -> (Line, Vec<Line>) {
    let (text, span) = message(rows, best);
    let headline = Line {
        number: rows[span.start].line,
        text: shorten(&text, HEADLINE_WIDTH),
    };
    let mut picked = Picked {
        rows,
        lines: BTreeMap::from([(span.start, headline.text.clone())]),
    };
    let indent = &rows[span.start].text[..rows[span.start].indent()];
    if indent.len() + headline.text.chars().count() <= HEADLINE_WIDTH
        && span.len() == 1
        && best.rule.shape == Shape::Compiler
    {
        // Keeps a caret below it aligned.
        picked
            .lines
            .insert(span.start, format!("{indent}{}", headline.text));
    }
    picked.add([best.index]);
    picked.add(context_above(rows, best, hits));
    picked.add(context_below(
        rows,
        best,
        best.index.max(span.end - 1),
        hits,
    ));
    picked.add(others.iter().map(|hit| message(rows, hit).1.start));
    // A step may run several builds, of which only the last is sure to have stopped it.
    let last = hits
        .all
        .iter()
        .rfind(|hit| hit.rule.rank == Rank::Cause && hit.confirmed && hit.index > best.index + FAR);
    picked.add(last.map(|hit| message(rows, hit).1.start));
    if best.rule.rank < Rank::Cause || !best.confirmed {
        picked.add(hits.last_words(rows));
    }
    if !is_certain(best, hits) {
        add_alternatives(&mut picked, best, hits);
    }
    (headline, picked.into_lines())
}

/// Compilers, linkers and the ports framework say all in one place. Tests and scripts do not.
fn is_certain(hit: &Hit, hits: &Hits) -> bool {
    // A script may carry on after an error, so some tool must be seen to give up.
    let stopped = hits.all.iter().any(|other| other.rule.rank == Rank::Unwind);
    let scattered = matches!(
        hit.rule.category,
        Category::Test | Category::Script | Category::Crash | Category::Other
    );
    hit.rule.rank == Rank::Kill
        || (hit.rule.rank == Rank::Cause && hit.confirmed && stopped && !scattered)
}

/// Adds what else could be the cause: the last errors, the first, and the step's last words.
fn add_alternatives(picked: &mut Picked, best: &Hit, hits: &Hits) {
    let rows = picked.rows;
    let of_rank = |rank| {
        hits.all
            .iter()
            .filter(move |hit| hit.rule.rank == rank && hit.index != best.index)
    };
    let first_row = |hit: &Hit| message(rows, hit).1.start;
    picked.add(of_rank(Rank::Cause).rev().take(2).map(first_row));
    picked.add(of_rank(Rank::Cause).take(1).map(first_row));
    if best.rule.rank == Rank::Cause && best.confirmed && best.rule.shape == Shape::Traceback {
        return;
    }
    add_last_words(picked, hits);
    picked.add(of_rank(Rank::Error).rev().take(2).map(first_row));
    if best.rule.rank < Rank::Cause {
        picked.add(of_rank(Rank::Error).take(1).map(first_row));
        picked.add(of_rank(Rank::Hint).rev().take(3).map(first_row));
        picked.add(above(rows, rows.len()).take(6));
    }
}

fn context_above(rows: &[Row], hit: &Hit, hits: &Hits) -> Vec<usize> {
    let near = above(rows, hit.index);
    let mut context: Vec<usize> = match hit.rule.shape {
        Shape::Compiler => {
            let places = [
                "In file included",
                ": In ",
                ": in function",
                "required from",
                "In instantiation",
            ];
            near.take(2)
                .take_while(|at| places.iter().any(|place| rows[*at].text.contains(place)))
                .collect()
        }
        Shape::Traceback => {
            let indent = rows[hit.index].indent();
            let frames: Vec<_> = near
                .take(200)
                .take_while(|at| rows[*at].indent() > indent)
                .collect();
            let title = frames.last().and_then(|top| above(rows, *top).next());
            let title = title.filter(|at| rows[*at].text.contains("Traceback"));
            frames.into_iter().take(5).chain(title).collect()
        }
        Shape::Aftermath => (0..hit.index)
            .rev()
            .filter(|at| !rows[*at].is_blank())
            .take(4)
            .collect(),
        // pkg-config and CMake's probes name what is missing just before the verdict.
        Shape::Heading => near
            .take(2)
            .filter(|at| {
                rows[*at].text.contains("not found") || rows[*at].text.contains("No package")
            })
            .collect(),
        Shape::Plain if hit.rule.rank < Rank::Cause => near.take(2).collect(),
        _ => Vec::new(),
    };
    // ninja names the target that failed; the command between the two is left out.
    let target = hits
        .all
        .iter()
        .rev()
        .filter(|other| other.index < hit.index)
        .find(|other| rows[other.index].text.starts_with("FAILED: "));
    context.extend(
        target
            .map(|other| other.index)
            .filter(|at| !rows[*at..hit.index].iter().any(Row::is_progress)),
    );
    context
}

fn context_below(rows: &[Row], hit: &Hit, last: usize, hits: &Hits) -> Vec<usize> {
    let indent = rows[hit.index].indent();
    let rank_at = |index: usize| {
        hits.all
            .binary_search_by_key(&index, |hit| hit.index)
            .ok()
            .map(|at| hits.all[at].rule.rank)
    };
    let is_caret = |index: usize| {
        rows.get(index).is_some_and(|row| {
            row.text.contains('^') && row.text.bytes().all(|b| b" \t^~|".contains(&b))
        })
    };
    let belongs = |index: &usize| {
        let row = &rows[*index];
        let text = row.text.trim_start();
        if rank_at(*index) == Some(Rank::Unwind)
            || row.line > rows[last].line + 4 * DETAIL_ROWS as u64
        {
            return false;
        }
        let continues = row.indent() > indent
            || [">>> ", "=> ", "===> ", "Call Stack", "Caused by"]
                .iter()
                .any(|start| text.starts_with(start));
        match hit.rule.shape {
            Shape::Compiler => {
                continues
                    || is_caret(*index)
                    || is_caret(index + 1)
                    || text.contains("note: ")
                    || is_gutter(text)
            }
            Shape::Titled => true,
            _ if hit.rule.rank < Rank::Cause => continues || *index == last + 1,
            _ => {
                continues
                    || row.text.get(..6).is_some_and(|start| {
                        start.eq_ignore_ascii_case("error:")
                            && rows[hit.index].text.starts_with(start)
                    })
            }
        }
    };
    let limit = if hit.rule.shape == Shape::Plain {
        DETAIL_ROWS - 2
    } else {
        DETAIL_ROWS
    };
    below(rows, last).take(limit).take_while(belongs).collect()
}

/// `12 | source`, as rustc and GHC quote it.
fn is_gutter(text: &str) -> bool {
    text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
        .starts_with('|')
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
