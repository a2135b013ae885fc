//! What an error is about: the names in it, or failing those, its file or its test.

use std::collections::BTreeMap;

use super::Category;
use super::choose::Hit;
use super::excerpt::{above, below};
use super::fingerprint::{COMMON_NAMES, QUOTES};
use super::rows::Row;
use super::rule::{Rank, Shape};

/// How many rows from an error its test's name or its innermost frame may lie.
const REACH: usize = 200;

/// The symbols, headers, modules and tests that a message names, exactly as they are written.
/// `key` has the named groups of the rule's pattern.
pub(super) fn names(hit: &Hit, message: &str, key: &BTreeMap<&str, &str>) -> Vec<String> {
    if hit.rule.rank != Rank::Cause {
        return Vec::new();
    }
    let groups = key.values().map(|text| text.trim_matches(QUOTES));
    let found: Vec<&str> = match hit.rule.category {
        Category::Test if key.is_empty() => tests_in(message).collect(),
        Category::Test => groups
            .filter(|name| !name.contains(' ') && !name.starts_with('/'))
            .collect(),
        // The name of a file that is missing may be made up anew for each build.
        Category::Script if message.contains("No such file") => Vec::new(),
        Category::Compile | Category::Link | Category::Dependency | Category::Script => groups
            .chain(quoted(message))
            .filter(|text| is_identifier(text) || is_header(text))
            .collect(),
        _ => Vec::new(),
    };
    let mut names: Vec<_> = found.into_iter().map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

/// Says whether many different faults of one port could give this very message.
pub(super) fn is_generic(hit: &Hit, message: &str, key: &BTreeMap<&str, &str>) -> bool {
    let is_own =
        |word: &str| word.len() > 1 && !COMMON_NAMES.contains(&word.to_lowercase().as_str());
    let has_name = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
            .any(is_own)
    };
    let says_only_how = message.starts_with("expected")
        || message.contains("'NoneType'")
        || message.contains("ssert");
    let is_named = if key.is_empty() {
        quoted(message).any(has_name)
    } else {
        key.values().any(|text| has_name(text))
    };
    hit.rule.category == Category::Patch || says_only_how || !is_named
}

/// The test or the file in which the error arose, without what changes from build to build.
pub(super) fn place(rows: &[Row], hit: &Hit) -> Option<String> {
    let own = rows[hit.index].text.trim_start();
    if hit.rule.category == Category::Patch {
        return own
            .split(' ')
            .find(|word| word.ends_with(".rej"))
            .map(short_path);
    }
    if own.starts_with("E   ") {
        return pytest_test(rows, hit.index);
    }
    if hit.rule.shape == Shape::Traceback {
        return innermost_frame(rows, hit.index);
    }
    if hit.rule.category != Category::Compile && hit.rule.category != Category::Other {
        return None;
    }
    let next = rows
        .get(hit.index + 1)
        .and_then(|row| row.text.trim_start().strip_prefix("--> "));
    let (file, position) = next.unwrap_or(own).split_once([':', '('])?;
    let is_place = position.starts_with(|c: char| c.is_ascii_digit()) && file.contains('.');
    // A compiler's own temporary file has another name each time.
    (is_place && !file.starts_with("/tmp/"))
        .then(|| short_path(file.rsplit(' ').next().unwrap_or(file)))
}

fn quoted(message: &str) -> impl Iterator<Item = &str> {
    message.split(QUOTES).skip(1).step_by(2)
}

/// A name in a program, such as `v4`, `std::sort` or `a.b`. A part that starts with a digit is a
/// version, so a text with one is no such name.
fn is_identifier(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    text.split("::")
        .flat_map(|part| part.split('.'))
        .all(is_part)
}

/// A header as `#include` names it.
fn is_header(text: &str) -> bool {
    [".h", ".hh", ".hpp", ".hxx"]
        .iter()
        .any(|end| text.ends_with(end))
        && !text.starts_with(['/', '.', '$'])
        && !text.contains(' ')
}

/// The words of a test runner's verdict that name a test: the one after the verdict, and any that
/// have `::` in them.
fn tests_in(message: &str) -> impl Iterator<Item = &str> {
    let verdict = message.split(" - ").next().unwrap_or(message);
    let mut follows_verdict = false;
    verdict.split_whitespace().filter(move |word| {
        let is_test = (follows_verdict || word.contains("::"))
            && !word.contains("/work")
            && !word.starts_with('/');
        follows_verdict = ["FAIL", "FAIL:", "FAILED", "ERROR:", "]"].contains(word);
        is_test
    })
}

/// pytest puts a test's name between underscores above its errors, and in its summary below.
fn pytest_test(rows: &[Row], index: usize) -> Option<String> {
    let title = |at: usize| {
        Some(
            rows[at]
                .text
                .strip_prefix('_')?
                .strip_suffix('_')?
                .trim_matches(['_', ' ']),
        )
    };
    let summary = |at: usize| {
        rows[at]
            .text
            .strip_prefix("FAILED ")?
            .split(' ')
            .next()?
            .rsplit("::")
            .next()
    };
    let name = above(rows, index).take(REACH).find_map(title);
    name.or_else(|| below(rows, index).take(REACH).find_map(summary))
        .map(str::to_owned)
}

/// The file and function of the last `File "setup.py", line 9, in build` above an exception.
fn innermost_frame(rows: &[Row], index: usize) -> Option<String> {
    let frames = above(rows, index)
        .take(REACH)
        .take_while(|at| rows[*at].indent() > rows[index].indent());
    let mut frames = frames.filter_map(|at| rows[at].text.trim_start().strip_prefix("File \""));
    let (file, rest) = frames.next()?.split_once('"')?;
    let function = rest
        .rsplit_once(", in ")
        .map_or("", |(_, function)| function);
    Some(format!("{} {function}", short_path(file)))
}

/// A file's name, with its folder unless that is a work folder or could hold a version.
fn short_path(path: &str) -> String {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or(path);
    let is_stable = |folder: &&str| {
        let is_plain = folder.chars().all(|c| c.is_alphabetic() || c == '_');
        is_plain
            && !folder.is_empty()
            && !folder.starts_with("tmp")
            && !["work", "build"].contains(folder)
    };
    match parts.next().filter(is_stable) {
        Some(folder) => format!("{folder}/{file}"),
        None => file.to_owned(),
    }
}
