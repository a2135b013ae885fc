//! Sentences about a failure, shared by the digest, the site and the commands.

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::diagnose::Finding;
use crate::report::Outcome;
use crate::text::{count, number};
use crate::time::{Time, days};
use crate::track::{Basis, Before, Event, Failure, target};

/// Plain-text mail is read at this width.
pub const WIDTH: usize = 74;
/// More targets than the cluster has.
const TARGETS_NAMED: usize = 16;

/// The headline without its file and position.
pub fn brief(failure: &Failure) -> String {
    let Some(headline) = &failure.headline else { return "no error found".into() };
    let marks = [": fatal error: ", ": error: ", ": ERROR: "];
    marks
        .iter()
        .find_map(|mark| headline.split_once(mark))
        .map_or(headline.as_str(), |(_, message)| message)
        .to_owned()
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

/// `a, b, and 3 more`
pub fn some_of(names: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<_> = names.iter().take(limit).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        left_out if shown.is_empty() => format!("{} left out", count(left_out, "name")),
        left_out => format!("{}, and {} more", shown.join(", "), number(left_out)),
    }
}

/// Always "reported on": no mail from a jail does not prove that it passed.
pub fn reported_on(targets: &[&str]) -> String {
    match target::in_common(targets) {
        Some(common) => format!("Reported only on {common}: {}", some_of(targets, TARGETS_NAMED)),
        None => format!("Reported on {}", some_of(targets, TARGETS_NAMED)),
    }
}

/// What led up to a failure, and how long ago it was seen.
pub fn history(failure: &Failure, now: Time, zone: &TimeZone) -> Vec<String> {
    let day = |time: Time| time.format("%-d %b %Y", zone);
    let version = failure.newest().and_then(|spot| spot.version.as_ref());
    let sentences = [
        match failure.before {
            Before::Built(time) => Some(format!("Built on {}.", day(time))),
            Before::Unseen(time) => Some(format!("Before this, not seen since {}.", day(time))),
            Before::Unknown | Before::OtherError => None,
        },
        failure.port_changed.map(|changed| match changed {
            true => "The port has changed since its previous failure.".into(),
            false => "The port itself has not changed since its previous failure.".into(),
        }),
        failure
            .first_version
            .as_ref()
            .filter(|first| Some(*first) != version)
            .map(|first| format!("It began with version {first}.")),
        failure.is_flaky().then(|| "It is flaky, so its further flips send no digest.".into()),
        last_seen(failure.last_seen(), now, zone),
    ];
    sentences.into_iter().flatten().collect()
}

/// Said only of what is older than a weekly digest would make it.
pub fn last_seen(seen: Time, now: Time, zone: &TimeZone) -> Option<String> {
    (now.since(seen) > days(8)).then(|| format!("Last seen on {}.", seen.format("%-d %b %Y", zone)))
}

/// Where the excerpt comes from, if not from the port's own whole log.
pub fn provenance(lead: &Event) -> Vec<String> {
    let sentences = [
        (lead.report.outcome == Outcome::DependencyFailed)
            .then(|| "A dependency failed, so the port itself was not built.".into()),
        (!lead.mailed).then(|| "No mail reported this; it is from the builder's own data.".into()),
        match &lead.basis {
            Basis::Log => None,
            Basis::LogEnd => Some("The log is past the size limit; only its end was read.".into()),
            Basis::Mail(why) if lead.finding.excerpt.is_empty() => {
                Some(format!("The log {why}, and the mail quotes none."))
            }
            Basis::Mail(why) => Some(format!("The log {why}; this is from the mail.")),
        },
    ];
    sentences.into_iter().flatten().collect()
}

#[derive(Clone, Serialize)]
pub struct ExcerptRow {
    pub line: u64,
    pub text: String,
    pub is_headline: bool,
    /// Lines were left out before this one.
    pub after_gap: bool,
}

pub fn excerpt(finding: &Finding) -> Vec<ExcerptRow> {
    let mut previous = None;
    let rows = finding.excerpt.iter().map(|row| ExcerptRow {
        line: row.number,
        text: row.text.clone(),
        is_headline: finding
            .headline
            .as_ref()
            .is_some_and(|headline| headline.number == row.number && headline.text == row.text.trim_start()),
        after_gap: previous.replace(row.number).is_some_and(|previous| row.number > previous + 1),
    });
    rows.collect()
}
