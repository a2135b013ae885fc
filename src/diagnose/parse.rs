//! Turns the rows of a step into diagnostics, in one pass.
//!
//! A recogniser reads the structure of a block, and a rule then says what its headline means. A row
//! that no recogniser knows goes by its rule alone.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::diagnostic::Diagnostic;
use super::kind::{Confidence, FATAL, Kind, Role, Stops};
use super::matcher::{Matched, Matcher};
use super::recognise::{self, layout};
use super::rows::{Row, is_routine};
use super::rule::{MessageLayout, UserRule};

/// The diagnostics in the order of their rows, before anything is known of their fates.
pub(super) fn parse<'a>(
    user_rules: &'a [UserRule],
    matcher: &'a Matcher,
    rows: &[Row<'a>],
) -> Vec<Diagnostic<'a>> {
    let mut diagnostics = Vec::new();
    let mut at = 0;
    while at < rows.len() {
        let mut read = read(matcher, rows, at);
        if let Some(error) = read.as_mut().filter(|read| read.kind.role == Role::Error) {
            recognise::checks::add_last_failed(error, rows);
        }
        at = read
            .as_ref()
            .map_or(at + 1, |diagnostic| diagnostic.block.end);
        diagnostics.extend(read);
    }
    if !user_rules.is_empty() {
        apply_user_rules(user_rules, rows, &mut diagnostics);
    }
    diagnostics
}

/// Reads the diagnostic that the row at `at` opens, if it opens one.
fn read<'a>(matcher: &'a Matcher, rows: &[Row<'a>], at: usize) -> Option<Diagnostic<'a>> {
    let text = rows[at].text;
    // Jobs that run in parallel can garble a message into a row of progress.
    static MESSAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("rror: "));
    if (is_routine(text) && MESSAGE.find(text.as_bytes()).is_none())
        || text.starts_with("===== env:")
    {
        return None;
    }
    let clues = matcher.clues(text);
    if clues.is_marked
        && let Some(mut diagnostic) = recognise::read(rows, at)
    {
        if diagnostic.kind.role != Role::Noise {
            let matched = matcher.find(&diagnostic.headline, &matcher.clues(&diagnostic.headline));
            refine(&mut diagnostic, matched, rows);
        }
        return Some(diagnostic);
    }
    let Matched { entry, noise } = matcher.find(text, &clues);
    let rule = entry?.rule;
    let mut diagnostic = Diagnostic {
        entry,
        remedy: rule.remedy,
        demoted_by: noise,
        ..Diagnostic::of_row(rows, at, rule.kind)
    };
    layout::read(rule.layout, &mut diagnostic, rows);
    Some(diagnostic)
}

/// Lets the rule of a recognised diagnostic say more exactly what it is. General wording says less
/// than the recogniser knows already.
fn refine<'a>(diagnostic: &mut Diagnostic<'a>, matched: Matched<'a>, rows: &[Row<'a>]) {
    diagnostic.demoted_by = matched.noise;
    let Some(entry) = matched
        .entry
        .filter(|entry| entry.rule.kind.confidence == Confidence::Known)
    else {
        return;
    };
    let rule = entry.rule;
    let stops = if diagnostic.kind.stops == FATAL.stops {
        FATAL.stops
    } else {
        rule.kind.stops
    };
    diagnostic.entry = Some(entry);
    diagnostic.kind = rule.kind;
    diagnostic.kind.stops = stops;
    diagnostic.remedy = rule.remedy;
    if matches!(
        rule.layout,
        MessageLayout::Continued | MessageLayout::Sentence
    ) {
        layout::read(rule.layout, diagnostic, rows);
    }
}

/// Makes each row that a user's rule matches an error, or noise, even inside another's block.
fn apply_user_rules<'a>(
    rules: &'a [UserRule],
    rows: &[Row<'a>],
    diagnostics: &mut Vec<Diagnostic<'a>>,
) {
    let mut added = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let Some(rule) = rules
            .iter()
            .find(|rule| rule.regex.is_match(row.text.as_bytes()))
        else {
            continue;
        };
        let around = diagnostics.partition_point(|diagnostic| diagnostic.block.end <= at);
        let own = diagnostics.get_mut(around).filter(|diagnostic| {
            diagnostic.block.start == at || diagnostic.headline_rows.contains(&at)
        });
        match own {
            Some(diagnostic) => apply_user_rule(rule, diagnostic),
            None => {
                let mut diagnostic = Diagnostic::of_row(rows, at, FATAL);
                layout::read(rule.meaning.layout, &mut diagnostic, rows);
                apply_user_rule(rule, &mut diagnostic);
                added.push(diagnostic);
            }
        }
    }
    diagnostics.extend(added);
    diagnostics.sort_by_key(|diagnostic| diagnostic.block.start);
}

fn apply_user_rule<'a>(rule: &'a UserRule, diagnostic: &mut Diagnostic<'a>) {
    let meaning = &rule.meaning;
    let category = meaning.category.unwrap_or(diagnostic.kind.category);
    diagnostic.remedy = meaning.remedy.or(diagnostic
        .remedy
        .filter(|_| category == diagnostic.kind.category));
    diagnostic.kind = Kind::new(
        meaning.role,
        category,
        meaning.confidence,
        meaning.stops.unwrap_or(Stops::Always),
        meaning.scope,
    );
    diagnostic.user_rule = Some(rule);
    diagnostic.demoted_by = None;
}
