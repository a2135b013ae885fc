//! The checks that configure, CMake and meson print. The last one may be all that names what they
//! missed.

use crate::diagnose::Category;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::rows::{Row, above};

/// A script prints this many rows of its own, at most, between a check and its verdict.
const REACH: usize = 6;

/// Returns the index of the last check before the row `at`, if that check failed.
pub fn last_failed(rows: &[Row], at: usize) -> Option<usize> {
    let starts = [
        "checking ",
        "Checking ",
        "-- ",
        "Run-time dependency ",
        "Dependency ",
        "Library ",
        "Program ",
        "Has header ",
    ];
    let last = above(rows, at).take(REACH).find(|index| {
        starts
            .iter()
            .any(|start| rows[*index].text.starts_with(start))
    })?;
    let check = rows[last].text.trim_end();
    let has_failed = match check.strip_prefix("-- ") {
        Some(check) => ["not found", "NOT find", "No package", " - Failed"]
            .iter()
            .any(|words| check.contains(words)),
        None => {
            [" no", " not found", "...", " failed"]
                .iter()
                .any(|end| check.ends_with(end))
                || check.contains(": NO")
        }
    };
    has_failed.then_some(last)
}

/// Adds the last failed check to the rows that are shown with an error of configuring.
pub fn add_last_failed<'a>(diagnostic: &mut Diagnostic<'a>, rows: &[Row<'a>]) {
    if matches!(
        diagnostic.kind.category,
        Category::Configure | Category::Dependency | Category::Fetch
    ) && let Some(check) = last_failed(rows, diagnostic.block.start)
    {
        diagnostic.context.push(check);
        diagnostic.failed_check = Some(rows[check].text);
    }
}
