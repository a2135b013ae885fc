//! Senders that the user describes in the config.

use std::collections::BTreeMap;

use regex::Regex;

use super::mime::Letter;
use super::{Outcome, Report, address, content_hash, forward, link, name};
use crate::config::Format;

/// One of a format's regexes, tried on one mail.
pub struct Trial {
    /// `subject`, `header NAME` or `body`.
    pub place: String,
    pub pattern: String,
    /// The named groups, if it matched.
    pub groups: Option<BTreeMap<String, String>>,
}

fn trial(place: &str, regex: &Regex, text: Option<&str>) -> Trial {
    let groups = text.and_then(|text| regex.captures(text)).map(|found| {
        let names = regex.capture_names().flatten();
        names.filter_map(|group| Some((group.to_owned(), found.name(group)?.as_str().to_owned()))).collect()
    });
    Trial { place: place.to_owned(), pattern: regex.as_str().to_owned(), groups }
}

fn header_trials<'a>(format: &'a Format, letter: &'a Letter) -> impl Iterator<Item = Trial> + 'a {
    let subject = format.subject.iter().map(|regex| {
        let is_as_sent = regex.is_match(&letter.subject);
        trial(
            "subject",
            regex,
            Some(if is_as_sent { &letter.subject } else { forward::untagged(&letter.subject) }),
        )
    });
    subject.chain(
        format.headers.iter().map(|(key, regex)| trial(&format!("header {key}"), regex, letter.header(key))),
    )
}

pub fn trials<'a>(format: &'a Format, letter: &'a Letter) -> impl Iterator<Item = Trial> + 'a {
    header_trials(format, letter)
        .chain(format.body.iter().map(|regex| trial("body", regex, Some(&letter.text))))
}

pub fn is_named(format: &Format, header: &Letter) -> bool {
    header_trials(format, header).all(|trial| trial.groups.is_some())
}

/// A mail whose header matches is this sender's, so a body that does not is an error.
pub fn read(format: &Format, letter: &Letter) -> Option<Result<Report, String>> {
    let has_header_rules = format.subject.is_some() || !format.headers.is_empty();
    let mut groups = BTreeMap::new();
    for trial in trials(format, letter) {
        match trial.groups {
            Some(found) => groups.extend(found),
            None if trial.place == "body" && has_header_rules => {
                return Some(Err(format!(
                    "its body does not match `{}` of the format {}",
                    trial.pattern, format.name
                )));
            }
            None => return None,
        }
    }
    let named = |group: &str| groups.get(group).map(|text| name(text)).filter(|text| !text.is_empty());
    let Some(port) = named("port") else {
        return Some(Err(format!("the format {} found no port in it", format.name)));
    };
    let page = groups.get("link").and_then(|text| link(text));
    let raw = format
        .rewrite
        .as_ref()
        .zip(page.as_ref())
        .and_then(|((from, to), page)| link(&from.replace(page, to)));
    Some(Ok(Report {
        farm: format.name.clone(),
        package: named("version").map_or(port.clone(), |version| format!("{port}-{version}")),
        port,
        version: named("version"),
        target: named("target").unwrap_or("default".into()),
        build: named("build"),
        maintainers: Vec::from_iter(named("maintainer").as_deref().map(address)),
        outcome: if named("success").is_some() { Outcome::Built } else { Outcome::Failed },
        repeats: format.repeats,
        phase: named("phase"),
        // Without a link of its own, only the date tells one build's mail from the next.
        content_hash: content_hash(&format!("{:?}{}", letter.date.filter(|_| page.is_none()), letter.text)),
        quoted: letter.text.clone(),
        log_url: raw.or(page.clone()),
        build_url: page,
        ..Report::default()
    }))
}
