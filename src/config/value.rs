//! Checks single values of the config. Each error points at the value's line.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use url::Url;

use super::error::{At, ConfigError};
use super::file::{OneOrMany, Text};
use crate::base::globs::Globs;
use crate::base::time::parse_duration;
use crate::intake::with_single_slashes;

/// The value that goes with the word that `text` is, whatever its letter case.
pub fn choice<T: Copy>(text: &Text, choices: &[(&str, T)]) -> Result<T, ConfigError> {
    let word = text.get_ref().trim();
    choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word))
        .map(|(_, value)| *value)
        .ok_or_else(|| {
            let names: Vec<_> = choices
                .iter()
                .map(|(name, _)| format!("{name:?}"))
                .collect();
            text.error(format!(
                "{word:?} is not known here; write {}",
                names.join(" or ")
            ))
        })
}

pub fn parsed<T: FromStr<Err = String>>(text: &Option<Text>) -> Result<Option<T>, ConfigError> {
    text.as_ref()
        .map(|text| {
            text.get_ref()
                .parse()
                .map_err(|error: String| text.error(error))
        })
        .transpose()
}

pub fn duration(text: &Option<Text>) -> Result<Option<Duration>, ConfigError> {
    text.as_ref()
        .map(|text| parse_duration(text.get_ref()).map_err(|error| text.error(error)))
        .transpose()
}

/// A duration for which zero would mean a busy loop or certain failure.
pub fn interval(text: &Option<Text>) -> Result<Option<Duration>, ConfigError> {
    match (duration(text)?, text) {
        (Some(Duration::ZERO), Some(text)) => {
            Err(text.error("write a duration of at least \"1s\""))
        }
        (length, _) => Ok(length),
    }
}

pub fn path(text: &Text, folder: &Path) -> Result<PathBuf, ConfigError> {
    let written = Path::new(text.get_ref().trim());
    if written.as_os_str().is_empty() {
        return Err(text.error("this path is empty; write one, or remove the key"));
    }
    let full = match written.strip_prefix("~") {
        Ok(rest) => std::env::home_dir()
            .ok_or_else(|| text.error("there is no home folder for `~`; write the full path"))?
            .join(rest),
        Err(_) => folder.join(written),
    };
    Ok(full.components().collect())
}

pub fn bad_regex(place: &impl At, error: &regex::Error) -> ConfigError {
    let reason = error.to_string();
    place.error(format!(
        "this is not a valid regex ({})",
        reason.lines().last().unwrap_or_default()
    ))
}

/// A URL under which others lie. It is given a final slash.
pub fn base_url(text: &Text) -> Result<Url, ConfigError> {
    let plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().is_none()
            && url.fragment().is_none()
    };
    let mut url = (Url::parse(text.get_ref()).ok().filter(plain)).ok_or_else(|| {
        text.error(
            "write a URL like \"https://builder.example.org/\", with no user, password or query",
        )
    })?;
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    Ok(with_single_slashes(url))
}

pub fn globs(list: &Option<OneOrMany>) -> Result<Option<Globs>, ConfigError> {
    let Some(list) = list else { return Ok(None) };
    let items = list.get_ref().items();
    if let Some(item) = items.iter().find(|item| holds_several_names(item)) {
        return Err(list.error(format!(
            "{item:?} would match nothing; quote each name, like [\"a\", \"b\"]"
        )));
    }
    Globs::new(items)
        .map(Some)
        .map_err(|error| list.error(error))
}

/// The name before a single `<address>` may hold a comma, so that is not taken for a list.
fn holds_several_names(item: &str) -> bool {
    item.contains(", ") && !(item.trim_end().ends_with('>') && item.matches('@').count() == 1)
}
