//! patch(1) under a ports framework: the hunks that failed, and then the patch that they are from.

use super::block::DETAIL_ROWS;
use super::layout;
use crate::diagnose::diagnostic::Diagnostic;
use crate::diagnose::kind::KNOWN;
use crate::diagnose::rows::{Row, above, below};
use crate::diagnose::rule::MessageLayout;
use crate::diagnose::{Category, Remedy};

pub fn read<'a>(rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    let text = rows[at].text;
    let (_, hunks) = text.split_once(" out of ")?.1.split_once(" hunk")?;
    let outcome = hunks.trim_start_matches('s').trim_start();
    if !["failed", "FAILED", "ignored"]
        .iter()
        .any(|word| outcome.starts_with(word))
    {
        return None;
    }
    let mut diagnostic = Diagnostic::of_row(rows, at, KNOWN.of(Category::Patch).own());
    let is_applied = above(rows, at)
        .take(2)
        .any(|index| rows[index].text.contains("previously applied"));
    diagnostic.remedy = Some(if is_applied {
        Remedy::PatchApplied
    } else {
        Remedy::Patch
    });
    diagnostic.message_start = diagnostic.headline.len() - outcome.len();
    diagnostic.place = text
        .split(' ')
        .find(|word| word.ends_with(".rej") || word.contains('/'));
    let names_patch = |index: &usize| {
        ["FAILED Applying", "to apply cleanly", "Patch "]
            .iter()
            .any(|words| rows[*index].text.contains(words))
    };
    diagnostic
        .context
        .extend(below(rows, at).take(DETAIL_ROWS).find(names_patch));
    layout::read(MessageLayout::Aftermath, &mut diagnostic, rows);
    Some(diagnostic)
}
