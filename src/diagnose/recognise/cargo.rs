//! Cargo and other Rust programs: `error: what failed`, and the reason in `Caused by:` paragraphs
//! below.

use std::borrow::Cow;

use super::block::run_end;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::FATAL;
use crate::diagnose::rows::{Row, below};

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    let text = rows[at].text.trim_start();
    text.strip_prefix("error: ")
        .or(text.strip_prefix("Error: "))?;
    let is_heading = |row: &Row| row.text.trim() == "Caused by:";
    below(rows, at)
        .next()
        .filter(|next| is_heading(&rows[*next]))?;
    let end = run_end(rows, at + 1, |row| {
        row.is_blank() || is_heading(row) || row.indent() > rows[at].indent()
    });
    let last_heading = (at..end).rfind(|index| is_heading(&rows[*index]))?;
    let reason = Some(last_heading + 1).filter(|reason| *reason < end)?;
    // What a build script printed follows, and has the error.
    if rows[reason]
        .text
        .contains("process didn't exit successfully")
    {
        return None;
    }
    let mut diagnostic = Diagnostic::of_row(rows, at, FATAL);
    diagnostic.headline = Cow::Owned(format!("{text}: {}", rows[reason].text.trim_start()));
    diagnostic.message_start = "error: ".len();
    diagnostic.block.end = end;
    diagnostic.context = (reason..end)
        .take(4)
        .chain((at + 1..reason).rev())
        .filter(|index| rows[*index].is_telling())
        .take(10)
        .collect();
    Some(diagnostic)
}
