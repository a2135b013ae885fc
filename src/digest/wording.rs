//! Sentences about a failure, shared by the digest, the site and the commands.

use crate::change::Suspect;
use crate::track::grouping::Bond;
use crate::track::{CauseId, Dossier, Fix};
use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::counts::{count, number};
use crate::diagnose::Diagnosis;
use crate::report::Outcome;
use crate::time::{Time, days};
use crate::track::{Basis, Before, Failure, PortChange, Spot, StoredReport, Via, target};

/// Plain-text mail is read at this width.
pub const WIDTH: usize = 74;
/// More targets than the cluster has.
const TARGETS_NAMED: usize = 16;
const FLAVORS_NAMED: usize = 6;

/// The headline without its file and position.
pub fn brief(failure: &Failure) -> String {
    let Some(headline) = &failure.headline else {
        return "no error found".into();
    };
    let marks = [": fatal error: ", ": error: ", ": ERROR: "];
    marks
        .iter()
        .find_map(|mark| headline.split_once(mark))
        .map_or(headline.as_str(), |(_, message)| message)
        .to_owned()
}

/// The error of a group in a line, which for a family is the family's title.
pub fn title(bond: Bond<CauseId>, first: &Failure) -> String {
    match (bond, &first.family) {
        (Bond::Family(_), Some(family)) => family.title(),
        _ => brief(first),
    }
}

/// At most `limit` characters of an error. Its middle is left out, since its end often has the
/// flag, the symbol or the file.
pub fn shortened(error: &str, limit: usize) -> String {
    let length = error.chars().count();
    if length <= limit {
        return error.to_owned();
    }
    let last_word = error.rsplit(' ').next().unwrap_or(error).chars().count();
    let kept = (last_word + 1).clamp(limit / 3, limit * 2 / 3);
    let end: String = error.chars().skip(length - kept).collect();
    format!("{}{end}", crate::sanitize::clip(error, limit - kept))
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

/// Says where a failure was reported. It never says more, since no mail from a jail does not prove
/// that the port built there.
pub fn reported_on(targets: &[&str]) -> String {
    match target::in_common(targets) {
        Some(common) => format!(
            "Reported only on {common}: {}",
            some_of(targets, TARGETS_NAMED)
        ),
        None => format!("Reported on {}", some_of(targets, TARGETS_NAMED)),
    }
}

/// Sentences on the failure's flavors, on what blocks the port, and on its former name.
pub fn circumstances(failure: &Failure) -> Vec<String> {
    let mut sentences = Vec::new();
    let flavors: BTreeSet<_> = failure
        .failing()
        .filter_map(|spot| spot.flavor.as_deref())
        .collect();
    let names = some_of(&Vec::from_iter(&flavors), FLAVORS_NAMED);
    match (flavors.len(), failure.poudriere) {
        (0, _) => {}
        (1, true) => sentences.push(format!("Flavor: {names}.")),
        (_, true) => sentences.push(format!("Flavors: {names}.")),
        (_, false) => sentences.push(format!("In {names}.")),
    }
    for blocker in failure.blockers() {
        let is_behind = |spot: &&Spot| {
            spot.blocked
                .as_ref()
                .is_some_and(|blocked| blocked.by == blocker)
        };
        let targets: BTreeSet<_> = failure
            .failing()
            .filter(is_behind)
            .map(Spot::live_target)
            .collect();
        sentences.push(format!(
            "BLOCKED behind {blocker} on {}.",
            some_of(&Vec::from_iter(targets), TARGETS_NAMED)
        ));
    }
    if let Some(name) = &failure.former_name {
        sentences.push(format!("It was called {name}."));
    }
    sentences
}

/// Sentences on what led up to a failure, and on how long ago it was seen.
pub fn history(failure: &Failure, now: Time, zone: &TimeZone) -> Vec<String> {
    let day = |time: Time| time.format("%-d %b %Y", zone);
    let mut sentences = Vec::new();
    match failure.before {
        Before::Built(time) => sentences.push(format!("Built on {}.", day(time))),
        Before::Unseen(time) => {
            sentences.push(format!("Before this, not seen since {}.", day(time)))
        }
        Before::Unknown | Before::OtherError => {}
    }
    match failure.port_changed {
        Some(true) => sentences.push("The port has changed since its previous failure.".into()),
        Some(false) => {
            sentences.push("The port itself has not changed since its previous failure.".into())
        }
        None => {}
    }
    let version = failure.newest().and_then(|spot| spot.version.as_ref());
    if let Some(first) = &failure.first_version
        && Some(first) != version
    {
        sentences.push(format!("It began with version {first}."));
    }
    if failure.is_flaky() {
        sentences.push("It is flaky, so its further flips send no digest.".into());
    }
    sentences.extend(last_seen(failure.last_seen(), now, zone));
    sentences
}

/// Says when a failure was last seen, if that is longer ago than a weekly digest would make it.
pub fn last_seen(seen: Time, now: Time, zone: &TimeZone) -> Option<String> {
    (now.since(seen) > days(8)).then(|| format!("Last seen on {}.", seen.format("%-d %b %Y", zone)))
}

/// Sentences on where the excerpt comes from, if that is not the port's own whole log.
pub fn provenance(lead: &StoredReport) -> Vec<String> {
    let mut sentences = Vec::new();
    if lead.report.outcome == Outcome::DependencyFailed {
        sentences.push("A dependency failed, so the port itself was not built.".into());
    }
    if lead.via == Via::BuildData {
        sentences.push("No mail reported this; it is from the builder's own data.".into());
    }
    match &lead.basis {
        Basis::Log => {}
        Basis::LogEnd => {
            sentences.push("The log is past the size limit; only its end was read.".into())
        }
        Basis::Mail(why) if lead.diagnosis.excerpt.is_empty() => {
            sentences.push(format!("The log {why}, and the mail quotes none."))
        }
        Basis::Mail(why) => sentences.push(format!("The log {why}; this is from the mail.")),
    }
    sentences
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

/// Says how a port changed without that helping, in words that follow the port's name.
pub fn unhelpful(change: &PortChange) -> String {
    match (&change.from, &change.to) {
        (Some(from), Some(to)) if from != to => format!("{to} fails as {from} did"),
        (_, Some(version)) => format!("{version} fails as it did before its latest commit"),
        (_, None) => "fails as it did before its latest commit".into(),
    }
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
    format!("Suspect: {}; {}.", suspect.change, suspect.reason)
}

/// A day as a digest writes it. The year is left out where it can only be one.
pub fn day(time: Time, now: Time, zone: &TimeZone) -> String {
    time.format(
        if now.since(time) < days(300) {
            "%-d %b"
        } else {
            "%-d %b %Y"
        },
        zone,
    )
}

/// Sentences on the last good build, and on the build that was compared if that is another.
pub fn last_built(dossier: &Dossier, now: Time, zone: &TimeZone) -> Vec<String> {
    let built = |build: &crate::track::GoodBuild| {
        let version = build
            .version
            .as_ref()
            .map(|version| format!(" as {version}"))
            .unwrap_or_default();
        format!("built on {}{version}", day(build.time, now, zone))
    };
    let Dossier {
        lead, background, ..
    } = dossier;
    let mut sentences = Vec::from_iter(
        background
            .record
            .last_good(&lead.report)
            .map(|last| format!("Last {}.", built(last))),
    );
    if let Some((baseline, _)) = &background.compared
        && baseline.target != lead.report.target
    {
        sentences.push(format!(
            "Compared with {}, where it {}.",
            baseline.target,
            built(baseline)
        ));
    }
    sentences
}

/// One sentence on what has changed, if there was a build to compare with.
pub fn what_changed(dossier: &Dossier) -> Option<String> {
    let (baseline, comparison) = dossier.background.compared.as_ref()?;
    let label = if baseline.target == dossier.lead.report.target {
        "Changed since"
    } else {
        "The difference"
    };
    Some(
        match (&comparison.changes[..], comparison.suspects.first()) {
            ([], _) => "The two logs show no change.".into(),
            ([only], _) => format!("{label}: {only}."),
            (all, Some(first)) => format!(
                "Suspect, of {}: {}; {}.",
                count(all.len(), "change"),
                first.change,
                first.reason
            ),
            (all, None) => format!("None of {} stands out.", count(all.len(), "change")),
        },
    )
}

pub fn fix(fix: &Fix, now: Time, zone: &TimeZone) -> String {
    let day = day(fix.time, now, zone);
    match &fix.version {
        Some(version) if fix.has_changed => {
            format!("{} fixed this error in {version}, on {day}.", fix.port)
        }
        Some(version) => format!(
            "{} had this error, and {version} has built again since {day}.",
            fix.port
        ),
        None => format!(
            "{} had this error, and has built again since {day}.",
            fix.port
        ),
    }
}
