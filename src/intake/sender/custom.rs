//! Senders that the user describes in the config.

use std::collections::BTreeMap;

use regex::Regex;

use super::format::content_hash;
use crate::base::hash::spell_optional;
use crate::intake::habits::{Addressees, Fixes, Framework, OTHER, Order, Sender};
use crate::intake::report::address;
use crate::intake::{MailedReport, Outcome, Report, link};
use crate::mail::{Mail, forward, name};

/// The sender of a format with `repeats = true`. That of any other format is [`OTHER`].
pub static REPEATING: Sender = Sender {
    name: "other",
    quotes_whole_log: None,
    repeats: true,
    fixes: Fixes::Reported,
    order: Order::ByTime,
    addressees: Addressees::Maintainers,
    framework: Framework::Other,
};

/// A sender's mails as a `[[format]]` describes them.
#[derive(Clone, Debug)]
pub struct Format {
    pub name: String,
    pub subject: Option<Regex>,
    pub headers: Vec<(String, Regex)>,
    pub body: Vec<Regex>,
    /// From the mail's link to the raw log's URL.
    pub rewrite: Option<(Regex, String)>,
    /// The sender mails every failed build, so that its silence means something.
    pub repeats: bool,
}

impl Format {
    pub fn regexes(&self) -> impl Iterator<Item = &Regex> {
        self.subject
            .iter()
            .chain(self.headers.iter().map(|(_, regex)| regex))
            .chain(&self.body)
    }
}

/// The part of a mail that a regex is tried on.
#[derive(PartialEq, strum::Display)]
pub enum FieldPlace {
    #[strum(to_string = "subject")]
    Subject,
    #[strum(to_string = "header {0}")]
    Header(String),
    #[strum(to_string = "body")]
    Body,
}

/// One of a format's regexes, tried on one mail.
pub struct Trial {
    pub place: FieldPlace,
    pub pattern: String,
    /// The named groups, if it matched.
    pub groups: Option<BTreeMap<String, String>>,
}

fn trial(place: FieldPlace, regex: &Regex, text: Option<&str>) -> Trial {
    let groups = text.and_then(|text| regex.captures(text)).map(|found| {
        let names = regex.capture_names().flatten();
        names
            .filter_map(|group| Some((group.to_owned(), found.name(group)?.as_str().to_owned())))
            .collect()
    });
    Trial {
        place,
        pattern: regex.as_str().to_owned(),
        groups,
    }
}

fn header_trials<'a>(format: &'a Format, mail: &'a Mail) -> impl Iterator<Item = Trial> + 'a {
    let subject = format.subject.iter().map(|regex| {
        let is_as_sent = regex.is_match(&mail.subject);
        trial(
            FieldPlace::Subject,
            regex,
            Some(if is_as_sent {
                &mail.subject
            } else {
                forward::untagged(&mail.subject)
            }),
        )
    });
    subject.chain(
        format
            .headers
            .iter()
            .map(|(key, regex)| trial(FieldPlace::Header(key.clone()), regex, mail.header(key))),
    )
}

pub fn trials<'a>(format: &'a Format, mail: &'a Mail) -> impl Iterator<Item = Trial> + 'a {
    header_trials(format, mail).chain(
        format
            .body
            .iter()
            .map(|regex| trial(FieldPlace::Body, regex, Some(&mail.text))),
    )
}

pub fn is_named(format: &Format, header: &Mail) -> bool {
    header_trials(format, header).all(|trial| trial.groups.is_some())
}

/// A mail whose header matches is this sender's, so a body that does not is an error.
pub fn read(format: &Format, mail: &Mail) -> Option<Result<MailedReport, String>> {
    let has_header_rules = format.subject.is_some() || !format.headers.is_empty();
    let mut groups = BTreeMap::new();
    for trial in trials(format, mail) {
        match trial.groups {
            Some(found) => groups.extend(found),
            None if trial.place == FieldPlace::Body && has_header_rules => {
                return Some(Err(format!(
                    "its body does not match `{}` of the format {}",
                    trial.pattern, format.name
                )));
            }
            None => return None,
        }
    }
    let named = |group: &str| {
        groups
            .get(group)
            .map(|text| name(text))
            .filter(|text| !text.is_empty())
    };
    let Some(port) = named("port") else {
        return Some(Err(format!(
            "the format {} found no port in it",
            format.name
        )));
    };
    let page = groups.get("link").and_then(|text| link(text));
    let raw = format
        .rewrite
        .as_ref()
        .zip(page.as_ref())
        .and_then(|((from, to), page)| link(&from.replace(page, to)));
    let report = Report {
        sender: if format.repeats { &REPEATING } else { &OTHER },
        farm: format.name.clone(),
        package: named("version").map_or(port.clone(), |version| format!("{port}-{version}")),
        port,
        version: named("version"),
        target: named("target").unwrap_or("default".into()),
        build: named("build"),
        maintainers: Vec::from_iter(named("maintainer").as_deref().map(address)),
        outcome: if named("success").is_some() {
            Outcome::Built
        } else {
            Outcome::Failed
        },

        phase: named("phase"),
        // Without a link of its own, only the date tells one build's mail from the next.
        content_hash: Some(content_hash(
            &(spell_optional(
                Some("Time"),
                mail.date.filter(|_| page.is_none()).map(|date| date.0),
            ) + &mail.text),
        )),
        log_url: raw.or(page.clone()),
        build_url: page,
        ..Report::default()
    };
    Some(Ok(MailedReport {
        report,
        quote: mail.text.clone(),
        ..MailedReport::default()
    }))
}
