//! Words for errors, names and days, shared by the digest, the site and the commands.

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::counts::{count, number};
use crate::base::time::{Time, days};
use crate::diagnose::Diagnosis;
use crate::suspect::{Comparison, Suspect};
use crate::track::Failure;

/// Plain-text mail is read at this width.
pub const WIDTH: usize = 74;

/// The headline without its file and position.
pub fn brief(failure: &Failure) -> String {
    let Some(headline) = &failure.headline else {
        return if failure.is_unread {
            "its log could not be read"
        } else {
            "no error found in the log"
        }
        .into();
    };
    // lit frames the name of a failed test in asterisks.
    let headline = headline
        .strip_prefix("*****")
        .map_or(headline.as_str(), |framed| framed.trim_matches(['*', ' ']));
    let marks = [": fatal error: ", ": error: ", ": ERROR: "];
    marks
        .iter()
        .find_map(|mark| headline.split_once(mark))
        .map_or(headline, |(_, message)| message)
        .to_owned()
}

/// A failure's port, with its trial if it is of one: `hello (pull request 12)`.
pub fn port(failure: &Failure) -> String {
    match failure.trial() {
        Some(trial) => format!("{} ({})", failure.port, trial.name()),
        None => failure.port.clone(),
    }
}

/// Joins names as in `a, b and c`.
pub fn all_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    match &Vec::from_iter(names)[..] {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [others @ .., last] => format!("{} and {}", some_of(others, usize::MAX), last.as_ref()),
    }
}

/// Wraps words to [`WIDTH`], indenting every line after the first. Words are never broken.
pub fn fill(text: &str, indent: usize) -> String {
    let mut out = String::with_capacity(text.len());
    let mut column = indent;
    for word in text.split(' ') {
        let length = word.chars().count();
        if column > indent && column + 1 + length > WIDTH {
            out.extend(["\n", &" ".repeat(indent)]);
            column = indent;
        } else if column > indent {
            out.push(' ');
            column += 1;
        }
        out.push_str(word);
        column += length;
    }
    out
}

/// Lists up to `limit` names, as in `a, b, and 3 more`.
pub fn some_of(names: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<_> = names.iter().take(limit).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        left_out if shown.is_empty() => format!("{} left out", count(left_out, "name")),
        left_out => format!("{}, and {} more", shown.join(", "), number(left_out)),
    }
}

#[derive(Clone, Serialize)]
pub struct ExcerptRow {
    pub line: u64,
    pub text: String,
    pub is_headline: bool,
    /// Lines were left out before this one.
    pub after_gap: bool,
}

pub fn excerpt(diagnosis: &Diagnosis) -> Vec<ExcerptRow> {
    let mut previous = None;
    let rows = diagnosis.excerpt.iter().map(|row| ExcerptRow {
        line: row.number,
        text: row.text.clone(),
        is_headline: diagnosis.headline.as_ref().is_some_and(|headline| {
            headline.number == row.number && headline.text == row.text.trim_start()
        }),
        after_gap: previous
            .replace(row.number)
            .is_some_and(|previous| row.number > previous + 1),
    });
    rows.collect()
}

/// The rows by which a failure is known where it gets no excerpt: its headline, or failing that,
/// the end of its log.
pub fn telling_rows(diagnosis: &Diagnosis) -> Vec<String> {
    let lines = diagnosis
        .headline
        .as_ref()
        .map_or(&diagnosis.excerpt[..], std::slice::from_ref);
    lines.iter().map(|line| line.text.clone()).collect()
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// For each failure of a family, the part of its error that the others do not share, such as a
/// function's name. Where that is nothing, it is the file and line.
pub fn differences<'a>(failures: impl Iterator<Item = &'a Failure> + Clone) -> Vec<String> {
    let briefs: Vec<_> = failures.clone().map(brief).collect();
    let texts: Vec<Vec<_>> = briefs
        .iter()
        .map(|text| text.split(' ').collect())
        .collect();
    let shortest = texts.iter().map(Vec::len).min().unwrap_or(0);
    let start = (0..shortest)
        .take_while(|at| texts.iter().all(|words| words[*at] == texts[0][*at]))
        .count();
    let is_shared = |back: &usize| {
        texts
            .iter()
            .all(|words| words[words.len() - back] == texts[0][texts[0].len() - back])
    };
    let end = (1..=shortest - start).take_while(is_shared).count();
    let difference =
        |(failure, words): (&Failure, &Vec<&str>)| match &words[start..words.len() - end] {
            [] => {
                let place = failure
                    .headline
                    .as_deref()
                    .unwrap_or_default()
                    .split(": ")
                    .next();
                place
                    .and_then(|place| place.rsplit('/').next())
                    .unwrap_or_default()
                    .to_owned()
            }
            own => own.join(" ").trim_end_matches([';', ',']).to_owned(),
        };
    failures.zip(&texts).map(difference).collect()
}

pub fn suspect(suspect: &Suspect) -> String {
    format!("Suspect: {}, because {}.", suspect.change, suspect.reason)
}

/// Says that nothing points at any change, and names the largest.
pub fn no_suspect(comparison: &Comparison) -> String {
    let largest: Vec<_> = comparison
        .largest_changes()
        .iter()
        .map(ToString::to_string)
        .collect();
    match (&largest[..], comparison.changes.len()) {
        (_, 0) => "No clear suspect: the good log lists the same versions.".into(),
        ([], _) => "No clear suspect: no upstream version has changed since the good build.".into(),
        (_, all) if all == largest.len() => format!(
            "No clear suspect. Changed since the good build: {}.",
            largest.join(", ")
        ),
        (_, all) => format!(
            "No clear suspect. {} things have changed since the good build; the biggest steps: {}.",
            number(all),
            largest.join(", ")
        ),
    }
}

/// A day as a digest writes it. One of the last month needs no year.
pub fn day(time: Time, now: Time, zone: &TimeZone) -> String {
    time.format(
        if now.since(time) < days(32) {
            "%-d %b"
        } else {
            "%-d %b %Y"
        },
        zone,
    )
}
