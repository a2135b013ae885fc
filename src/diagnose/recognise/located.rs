//! `file:line: error: message`, as gcc, clang, javac, GHC, meson, autoconf and many more write it.

use super::block::file_of;
use super::{layout, source};
use crate::diagnose::Category;
use crate::diagnose::diagnostic::{Code, Diagnostic};
use crate::diagnose::kind::{FATAL, KNOWN, Kind, NOISE};
use crate::diagnose::rows::{Row, above};

const ERROR_LABELS: [&str; 5] = [
    "error:",
    "Error:",
    "fatal error:",
    "Fatal Error:",
    "Fatal error:",
];
/// gfortran quotes up to two places between the first one and its message.
const QUOTE_ROWS: usize = 10;

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    let text = rows[at].text.trim_start();
    let file = file_of(text)?;
    let after_positions = text
        .match_indices(':')
        .filter(|(colon, _)| text[..*colon].ends_with(|c: char| c.is_ascii_digit() || c == ')'));
    for (colon, _) in after_positions {
        let rest = text[colon + 1..].trim_start();
        if rest.starts_with("warning:") || rest.starts_with("Warning:") {
            return Some(Diagnostic {
                block: at..source::block_end(rows, at),
                ..Diagnostic::of_row(rows, at, NOISE)
            });
        }
        let mesons = rest
            .strip_prefix("ERROR:")
            .filter(|_| file.contains("meson"));
        if let Some(message) = ERROR_LABELS
            .iter()
            .find_map(|label| rest.strip_prefix(label))
            .or(mesons)
        {
            return Some(error(rows, at, file, message.trim_start()));
        }
    }
    None
}

fn error<'a>(rows: &[Row<'a>], at: usize, file: &'a str, message: &str) -> Diagnostic<'a> {
    let mut diagnostic = Diagnostic::of_row(rows, at, kind_of(file));
    diagnostic.place = Some(file);
    diagnostic.code = flag_of(message);
    diagnostic.message_start = diagnostic.headline.len() - message.len();
    // GHC puts only codes beside the place, and the message below.
    if message.is_empty() || (message.starts_with('[') && message.ends_with(']')) {
        layout::take_paragraph(&mut diagnostic, rows);
    } else {
        layout::join_after_colon(&mut diagnostic, rows);
    }
    source::read(&mut diagnostic, rows);
    diagnostic
}

fn kind_of(file: &str) -> Kind {
    let is_autotools = [".ac", ".am", ".m4", "configure.in"]
        .iter()
        .any(|end| file.ends_with(end));
    if file.contains("meson.") || file.contains("meson_options") {
        FATAL.of(Category::Configure)
    } else if is_autotools {
        KNOWN.of(Category::Configure)
    } else {
        KNOWN.of(Category::Compile)
    }
}

/// Reads clang's `[-Werror,-Wname]` and gcc's `[-Werror=name]` as `-Wname`.
fn flag_of(message: &str) -> Option<Code> {
    let (_, flags) = message.strip_suffix(']')?.rsplit_once('[')?;
    let flag = flags.rsplit(',').next()?.trim().strip_prefix("-W")?;
    let name = flag
        .strip_prefix("error=")
        .unwrap_or(flag)
        .trim_end_matches('=');
    (name != "error" && name.len() < 100).then(|| Code::Flag(format!("-W{name}")))
}

/// gfortran and OCaml print the place and the source first, and `Error: message` below them.
pub fn read_below_place<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    let text = rows[at].text;
    let message = text
        .strip_prefix("Error: ")
        .or(text.strip_prefix("Fatal Error: "))?;
    let mut quote = Vec::new();
    for index in above(rows, at).take(QUOTE_ROWS) {
        let row = &rows[index];
        let ocamls = row
            .text
            .strip_prefix("File \"")
            .and_then(|rest| rest.split('"').next());
        let place = ocamls.or(file_of(row.text).filter(|_| !row.text.contains(' ')));
        if place.is_some() && row.text.ends_with(':') {
            let mut diagnostic = Diagnostic::of_row(rows, at, KNOWN.of(Category::Compile));
            diagnostic.place = place;
            diagnostic.message_start = text.len() - message.len();
            diagnostic.context = [index]
                .into_iter()
                .chain(quote.into_iter().rev().take(4))
                .collect();
            layout::read(
                crate::diagnose::rule::MessageLayout::Plain,
                &mut diagnostic,
                rows,
            );
            return Some(diagnostic);
        }
        if !row.is_gutter() && row.indent() == 0 {
            break;
        }
        quote.push(index);
    }
    None
}
