//! A Python traceback: indented frames that quote source, and then the exception.

use super::block::run_end;
use super::layout;
use crate::diagnose::Category;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::{NOISE, SURVIVABLE};
use crate::diagnose::rows::Row;
use crate::diagnose::rule::MessageLayout;

/// The rows of the innermost frames that are shown.
const FRAME_ROWS: usize = 5;

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    frame(&rows[at])?;
    let indent = rows[at].indent();
    let is_inside = |row: &Row| {
        row.indent() > indent
            || (row.indent() == indent && (frame(row).is_some() || row.text.ends_with("times]")))
    };
    let last = run_end(rows, at + 1, is_inside);
    if !rows
        .get(last)
        .is_some_and(|row| row.indent() < indent && is_exception(row.text.trim_start()))
    {
        return Some(Diagnostic {
            block: at..last,
            ..Diagnostic::of_row(rows, at, NOISE)
        });
    }
    let mut diagnostic = Diagnostic::of_row(rows, last, SURVIVABLE.of(Category::Script));
    diagnostic.is_exception = true;
    let frames = || {
        (at..last)
            .rev()
            .filter_map(|index| Some((index, frame(&rows[index])?)))
    };
    if let Some((_, (file, function))) = frames().next() {
        diagnostic.place = Some(file);
        diagnostic.function = function;
    }
    let own_frame =
        frames().find(|(_, (file, _))| !file.contains("/lib/python") && !file.starts_with('<'));
    diagnostic.context.extend(
        (at..last)
            .rev()
            .take(FRAME_ROWS)
            .chain(own_frame.map(|(index, _)| index)),
    );
    diagnostic.context.extend(
        at.checked_sub(1)
            .filter(|title| rows[*title].text.contains("Traceback")),
    );
    layout::read(MessageLayout::Plain, &mut diagnostic, rows);
    diagnostic.block.start = at;
    Some(diagnostic)
}

/// The file and the function of `File "setup.py", line 9, in build`.
fn frame<'a>(row: &Row<'a>) -> Option<(&'a str, Option<&'a str>)> {
    let (file, rest) = row
        .text
        .trim_start()
        .strip_prefix("File \"")?
        .split_once("\", line ")?;
    Some((file, rest.split_once(", in ").map(|(_, function)| function)))
}

/// An exception's row is its class, alone or with a message.
fn is_exception(text: &str) -> bool {
    let class = text.split_once(':').map_or(text, |(class, _)| class);
    let name = class.rsplit('.').next().unwrap_or(class);
    class
        .chars()
        .all(|c| c.is_alphanumeric() || c == '_' || c == '.')
        && (name.starts_with(char::is_uppercase) || name.ends_with("error"))
}
