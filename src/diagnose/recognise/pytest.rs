//! pytest: a test's name between underscores, its source, and the error in rows that start with
//! `E`.

use super::block::{DETAIL_ROWS, run_end};
use crate::diagnose::Category;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::FATAL;
use crate::diagnose::rows::{Row, above, below};

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    rows[at].text.strip_prefix("E   ")?;
    let mut diagnostic = Diagnostic::of_row(rows, at, FATAL.of(Category::Test));
    diagnostic.block.end = run_end(rows, at + 1, |row| {
        row.text == "E" || row.text.starts_with("E  ")
    });
    let title = above(rows, at).find(|index| title_of(&rows[*index]).is_some());
    diagnostic.place = match title {
        Some(index) => title_of(&rows[index]),
        None => below(rows, at).find_map(|index| summary_of(&rows[index])),
    };
    let statement = above(rows, at)
        .next()
        .filter(|index| rows[*index].text.starts_with('>'));
    diagnostic
        .context
        .extend(title.into_iter().chain(statement));
    diagnostic
        .context
        .extend(diagnostic.block.clone().take(DETAIL_ROWS));
    Some(diagnostic)
}

fn title_of<'a>(row: &Row<'a>) -> Option<&'a str> {
    Some(
        row.text
            .strip_prefix('_')?
            .strip_suffix('_')?
            .trim_matches(['_', ' ']),
    )
}

/// The test that a row of the closing summary names.
fn summary_of<'a>(row: &Row<'a>) -> Option<&'a str> {
    row.text
        .strip_prefix("FAILED ")?
        .split(' ')
        .next()?
        .rsplit("::")
        .next()
}
