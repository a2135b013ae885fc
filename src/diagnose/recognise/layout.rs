//! Reads the rest of a diagnostic that opens with a row of some rule, by that rule's layout.

use std::borrow::Cow;

use super::block::{DETAIL_ROWS, file_of};
use super::source;
use crate::diagnose::Category;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::{Confidence, Role};
use crate::diagnose::rows::{Row, above, below};
use crate::diagnose::rule::MessageLayout;

/// A message may be wrapped over this many rows.
const PARAGRAPH_ROWS: usize = 5;
/// This many rows show what was running when a build was ended.
const AFTERMATH_ROWS: usize = 4;
/// A list that belongs to a message is looked for in this many rows below it.
const LIST_ROWS: usize = 16;

/// The first rows below a test's verdict tell how it failed, and so belong to its fingerprint.
const VERDICT_ROWS: usize = 2;

pub fn read<'a>(layout: MessageLayout, diagnostic: &mut Diagnostic<'a>, rows: &[Row<'a>]) {
    let at = diagnostic.row();
    let kind = diagnostic.kind;
    if matches!(kind.role, Role::GiveUp | Role::Recovery(_)) {
        return;
    }
    match layout {
        MessageLayout::Heading => take_paragraph(diagnostic, rows),
        MessageLayout::Continued => join_next(diagnostic, rows),
        MessageLayout::Sentence => join_sentence(diagnostic, rows),
        MessageLayout::After(texts) => {
            take_row_above(diagnostic, rows, texts);
        }
        _ if kind.role == Role::Error && kind.confidence > Confidence::Word => {
            join_after_colon(diagnostic, rows)
        }
        _ => {}
    }
    match layout {
        MessageLayout::Source => {
            diagnostic.place = file_of(rows[at].text);
            return source::read(diagnostic, rows);
        }
        MessageLayout::Frames => diagnostic.is_exception = true,
        MessageLayout::Logged(mark) => diagnostic.context.extend(
            above(rows, at)
                .filter(|index| rows[*index].text.contains(mark))
                .take(2),
        ),
        MessageLayout::Aftermath => diagnostic.context.extend(
            (0..at)
                .rev()
                .take(2 * AFTERMATH_ROWS)
                .filter(|index| !rows[*index].is_blank())
                .take(AFTERMATH_ROWS),
        ),
        MessageLayout::Plain if kind.confidence < Confidence::Known => {
            diagnostic.context.extend(above(rows, at).take(2))
        }
        _ => {}
    }
    let last = at.max(diagnostic.headline_rows.end - 1);
    let belongs = |index: &usize| {
        let row = &rows[*index];
        let is_next = *index == last + 1 && kind.confidence < Confidence::Known;
        !row.is_makes()
            && (matches!(layout, MessageLayout::Titled | MessageLayout::Sentence)
                || is_next
                || continues(row, &rows[at]))
    };
    let limit = if layout == MessageLayout::Plain {
        DETAIL_ROWS - 2
    } else {
        DETAIL_ROWS
    };
    diagnostic
        .context
        .extend(below(rows, last).take(limit).take_while(belongs));
    // cabal's solver lists its tries, and only one of them names the dependency.
    let refusal = diagnostic
        .context
        .iter()
        .map(|index| rows[*index].text)
        .find(|text| {
            text.starts_with("[__")
                && (text.contains("] unknown package: ") || text.contains("] rejecting: "))
        });
    diagnostic.details.extend(refusal);
    if kind.category == Category::Test {
        let how = below(rows, last)
            .take(VERDICT_ROWS)
            .map(|index| rows[index]);
        diagnostic.details.extend(
            how.take_while(|row| row.indent() > rows[last].indent())
                .map(|row| row.text),
        );
    }
}

/// Returns whether `row` goes on with the message that `opener` began.
fn continues(row: &Row, opener: &Row) -> bool {
    let text = row.text.trim_start();
    let repeats_label = row.text.get(..6).is_some_and(|label| {
        label.eq_ignore_ascii_case("error:") && opener.text.starts_with(label)
    });
    row.indent() > opener.indent()
        || repeats_label
        || [">>> ", "=> ", "===> ", "Caused by"]
            .iter()
            .any(|start| text.starts_with(start))
}

/// The next row of a message that has reached the row `after`. It may follow a blank one.
fn next_row(rows: &[Row], after: usize) -> Option<usize> {
    below(rows, after)
        .next()
        .filter(|next| *next <= after + 2 && !rows[*next].is_makes())
}

/// Joins the rows of the paragraph below `at`, and gives their indexes too.
fn paragraph(rows: &[Row], at: usize) -> Option<(String, std::ops::Range<usize>)> {
    let first = next_row(rows, at)?;
    let mut text = rows[first].text.trim_start().to_owned();
    let mut last = first;
    for _ in 1..PARAGRAPH_ROWS {
        // Gradle gives each deeper reason in a row that starts with `>`.
        if let Some(reason) = rows
            .get(last + 1)
            .and_then(|row| row.text.trim_start().strip_prefix("> "))
        {
            text.extend([" ", reason]);
            last += 1;
            continue;
        }
        let Some(next) =
            next_row(rows, last).filter(|next| rows[*next].indent() > rows[at].indent())
        else {
            break;
        };
        // A blank row ends the message, unless what came before it cannot stand alone.
        let goes_on = if next == last + 1 {
            rows[next].indent() == rows[last].indent() || text.ends_with(':')
        } else {
            text.ends_with(':') || text.split(' ').count() < 6
        };
        if !goes_on {
            break;
        }
        text.extend([" ", rows[next].text.trim_start()]);
        last = next;
    }
    Some((text, first..last + 1))
}

/// Makes the paragraph below a heading the headline, and the heading its context.
pub fn take_paragraph<'a>(diagnostic: &mut Diagnostic<'a>, rows: &[Row<'a>]) {
    if let Some((text, span)) = paragraph(rows, diagnostic.row()) {
        diagnostic.context.push(diagnostic.row());
        // The names that tell two such errors apart may stand in a list below the message.
        let (heading, first) = (rows[diagnostic.row()], rows[span.start]);
        let rest = rows[span.end..]
            .iter()
            .take(LIST_ROWS)
            .take_while(|row| row.is_blank() || row.indent() > heading.indent());
        let listed = rest
            .take_while(|row| !row.is_gutter())
            .filter(|row| !row.is_blank() && row.indent() > first.indent());
        if diagnostic.kind.category != Category::Test && !diagnostic.is_exception {
            diagnostic.details.extend(listed.map(|row| row.text));
        }
        diagnostic.headline = Cow::Owned(text);
        diagnostic.headline_rows = span;
        diagnostic.message_start = 0;
    }
}

/// Joins the paragraph below to a headline that ends in a colon.
pub fn join_after_colon(diagnostic: &mut Diagnostic, rows: &[Row]) {
    if diagnostic.headline.ends_with(':') {
        join_next(diagnostic, rows);
    }
}

fn join_sentence(diagnostic: &mut Diagnostic, rows: &[Row]) {
    for row in rows[diagnostic.row() + 1..].iter().take(PARAGRAPH_ROWS) {
        if diagnostic.headline.ends_with('.')
            || row.is_blank()
            || row.is_makes()
            || row.text.starts_with("===")
        {
            break;
        }
        diagnostic
            .headline
            .to_mut()
            .extend([" ", row.text.trim_start()]);
        diagnostic.headline_rows.end += 1;
    }
}

fn join_next(diagnostic: &mut Diagnostic, rows: &[Row]) {
    if let Some((text, span)) = paragraph(rows, diagnostic.row()) {
        diagnostic.headline.to_mut().extend([" ", &text]);
        diagnostic.headline_rows.end = span.end;
    }
}

/// Makes the row above the headline if it has one of the `texts`, and says whether it has.
pub fn take_row_above<'a>(
    diagnostic: &mut Diagnostic<'a>,
    rows: &[Row<'a>],
    texts: &[&str],
) -> bool {
    let is_message = |index: &usize| texts.iter().any(|text| rows[*index].text.contains(text));
    let Some(index) = above(rows, diagnostic.row()).next().filter(is_message) else {
        return false;
    };
    diagnostic.context.push(diagnostic.row());
    diagnostic.headline = Cow::Borrowed(rows[index].text.trim_start_matches(['-', ' ']));
    diagnostic.headline_rows = index..index + 1;
    true
}
