//! Config errors: the line, and what to write instead.
//!
//! The line itself is never quoted, since it may hold a password.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use toml::Spanned;

use super::file::TOP_KEYS;
use crate::text::clean;
use crate::time::parse_duration;

pub type Text = Spanned<String>;

pub struct Mistake {
    span: Option<Range<usize>>,
    message: String,
}

pub trait At {
    fn mistake(&self, message: impl Into<String>) -> Mistake;
}

impl<T> At for Spanned<T> {
    fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { span: Some(self.span()), message: message.into() }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Mistake {
        Mistake { span: error.span(), message: reword(error.message().trim()) }
    }
}

impl Mistake {
    pub fn explain(&self, text: &str) -> anyhow::Error {
        let before = self.span.as_ref().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow::anyhow!("line {}: {}", before.matches('\n').count() + 1, clean(&self.message))
    }
}

/// Turns serde's words into advice.
fn reword(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown field")
        && let Some(key) = quoted.next()
    {
        let known: Vec<_> = quoted.collect();
        if key.eq_ignore_ascii_case("password") {
            return "unknown key `password`; put the password in a file and write `password_file`".into();
        }
        if !known.contains(&TOP_KEYS[0]) && TOP_KEYS.contains(&key) {
            return format!("`{key}` belongs to no table; move it above the first [table]");
        }
        return format!(
            "unknown key `{key}`; did you mean `{}`? Known here: {}",
            nearest(key, &known),
            known.join(", ")
        );
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("this table needs the key {key}");
    }
    // The value is left out: it may be a secret under the wrong key.
    match message.strip_prefix("invalid ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((found, "a sequence")) if found.contains("map") => {
            "write this table's name in double brackets, like [[watch]]".into()
        }
        Some((found, "a string")) if found.ends_with("map") => {
            "write a text in quotes here; if this is [[delivery]], write it in single brackets".into()
        }
        Some((_, "a string")) => "write this value in quotes, like \"14d\"".into(),
        Some((_, "a boolean")) => "write true or false, without quotes".into(),
        Some((_, "a nonzero u16")) => "write a number from 1 to 65535, without quotes".into(),
        Some((_, "a nonzero u32")) => "write a whole number above 0, without quotes".into(),
        Some((_, wanted)) if wanted.starts_with("struct") => {
            "write this as one table, with its name in single brackets".into()
        }
        Some((_, wanted)) => format!("write {wanted} here"),
        None => message.replace('\n', "; "),
    }
}

fn nearest<'a>(word: &str, known: &[&'a str]) -> &'a str {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), other);
    known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// The value that goes with the word that `text` is, whatever its letter case.
pub fn choice<T: Copy>(text: &Text, choices: &[(&str, T)]) -> Result<T, Mistake> {
    let word = text.get_ref().trim();
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, value)| *value).ok_or_else(
        || {
            let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
            text.mistake(format!("{word:?} is not known here; write {}", names.join(" or ")))
        },
    )
}

pub fn parsed<T: FromStr<Err = String>>(text: &Option<Text>) -> Result<Option<T>, Mistake> {
    text.as_ref().map(|text| text.get_ref().parse().map_err(|error: String| text.mistake(error))).transpose()
}

pub fn duration(text: &Option<Text>) -> Result<Option<Duration>, Mistake> {
    text.as_ref().map(|text| parse_duration(text.get_ref()).map_err(|error| text.mistake(error))).transpose()
}

/// A duration for which zero would mean a busy loop or certain failure.
pub fn interval(text: &Option<Text>) -> Result<Option<Duration>, Mistake> {
    match (duration(text)?, text) {
        (Some(Duration::ZERO), Some(text)) => Err(text.mistake("write a duration of at least \"1s\"")),
        (length, _) => Ok(length),
    }
}

pub fn path(text: &Text, folder: &Path) -> Result<PathBuf, Mistake> {
    let written = Path::new(text.get_ref().trim());
    if written.as_os_str().is_empty() {
        return Err(text.mistake("this path is empty; write one, or remove the key"));
    }
    let full = match written.strip_prefix("~") {
        Ok(rest) => std::env::home_dir()
            .ok_or_else(|| text.mistake("there is no home folder for `~`; write the full path"))?
            .join(rest),
        Err(_) => folder.join(written),
    };
    Ok(full.components().collect())
}

pub fn bad_regex(place: &impl At, error: &regex::Error) -> Mistake {
    let reason = error.to_string();
    place.mistake(format!("this is not a valid regex ({})", reason.lines().last().unwrap_or_default()))
}
