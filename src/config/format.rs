//! A sender's format as the user describes it.

use regex::{Regex, RegexBuilder};
use toml::Spanned;

use super::file;
use super::mistake::{self, At, Mistake, Text};

const GROUPS: [&str; 8] = ["port", "version", "target", "phase", "maintainer", "link", "build", "success"];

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

fn compile(pattern: &str, place: &impl At) -> Result<Regex, Mistake> {
    RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| mistake::bad_regex(place, &error))
}

fn with_known_groups(pattern: &str, place: &impl At) -> Result<Regex, Mistake> {
    let regex = compile(pattern, place)?;
    match regex.capture_names().flatten().find(|name| !GROUPS.contains(name)) {
        Some(name) => {
            Err(place
                .mistake(format!("the group `{name}` means nothing; name it one of {}", GROUPS.join(", "))))
        }
        None => Ok(regex.clone()),
    }
}

impl Format {
    pub(super) fn regexes(&self) -> impl Iterator<Item = &Regex> {
        self.subject.iter().chain(self.headers.iter().map(|(_, regex)| regex)).chain(&self.body)
    }

    pub(super) fn check(table: &Spanned<file::Format>) -> Result<Format, Mistake> {
        let keys = table.get_ref();
        let regex = |text: &Text| with_known_groups(text.get_ref(), text);
        let body = keys
            .body
            .iter()
            .flat_map(|list| list.get_ref().items().iter().map(move |item| with_known_groups(item, list)));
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
                .collect::<Result<_, Mistake>>()?,
            body: body.collect::<Result<_, _>>()?,
            rewrite: rewrite.transpose()?,
            repeats: keys.repeats,
        };
        if !format.regexes().any(|regex| regex.capture_names().any(|name| name == Some("port"))) {
            return Err(table
                .mistake("a format needs a group for the port in one of its regexes, like (?<port>\\S+)"));
        }
        Ok(format)
    }
}
