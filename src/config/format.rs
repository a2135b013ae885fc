//! Checks a `[[format]]`, in which the user describes a sender.

use regex::{Regex, RegexBuilder};
use toml::Spanned;

use super::error::{At, ConfigError};
use super::file::{self, Text};
use super::value;
use crate::intake::sender::custom::Format;

const GROUPS: [&str; 8] = [
    "port",
    "version",
    "target",
    "phase",
    "maintainer",
    "link",
    "build",
    "success",
];

fn compile(pattern: &str, place: &impl At) -> Result<Regex, ConfigError> {
    RegexBuilder::new(pattern)
        .multi_line(true)
        .build()
        .map_err(|error| value::bad_regex(place, &error))
}

fn with_known_groups(pattern: &str, place: &impl At) -> Result<Regex, ConfigError> {
    let regex = compile(pattern, place)?;
    if let Some(name) = regex
        .capture_names()
        .flatten()
        .find(|name| !GROUPS.contains(name))
    {
        let known = GROUPS.join(", ");
        return Err(place.error(format!(
            "the group `{name}` means nothing; name it one of {known}"
        )));
    }
    Ok(regex)
}

pub fn check(table: &Spanned<file::FormatTable>) -> Result<Format, ConfigError> {
    let keys = table.get_ref();
    let regex = |text: &Text| with_known_groups(text.get_ref(), text);
    let body = keys.body.iter().flat_map(|list| {
        list.get_ref()
            .items()
            .iter()
            .map(move |item| with_known_groups(item, list))
    });
    let rewrite = keys.rewrite.as_ref().map(|rewrite| {
        compile(rewrite.from.get_ref(), &rewrite.from).map(|from| (from, rewrite.to.clone()))
    });
    let format = Format {
        name: keys.name.trim().to_lowercase(),
        subject: keys.subject.as_ref().map(regex).transpose()?,
        headers: keys
            .headers
            .iter()
            .map(|(name, text)| Ok((name.clone(), regex(text)?)))
            .collect::<Result<_, ConfigError>>()?,
        body: body.collect::<Result<_, _>>()?,
        rewrite: rewrite.transpose()?,
        repeats: keys.repeats,
    };
    if !format
        .regexes()
        .any(|regex| regex.capture_names().any(|name| name == Some("port")))
    {
        return Err(table.error(
            "a format needs a group for the port in one of its regexes, like (?<port>\\S+)",
        ));
    }
    Ok(format)
}
