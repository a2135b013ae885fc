//! An exception of Node's plain class `Error`, which only the stack frames below tell from any
//! other error.

use super::layout;
use crate::diagnose::Category;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::SURVIVABLE;
use crate::diagnose::rows::Row;
use crate::diagnose::rule::MessageLayout;

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    rows[at].text.strip_prefix("Error: ")?;
    rows.get(at + 1)?.text.strip_prefix("    at ")?;
    let mut diagnostic = Diagnostic::of_row(rows, at, SURVIVABLE.of(Category::Script));
    layout::read(MessageLayout::Frames, &mut diagnostic, rows);
    Some(diagnostic)
}
