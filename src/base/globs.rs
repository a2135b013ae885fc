//! Lists of names and glob patterns, as the config and the command line give them.

use std::borrow::Cow;

use globset::{GlobBuilder, GlobSet};

/// Names and glob patterns, matched without regard to case. In a pattern, `*` also matches `/`.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    /// These are sorted, since looking a name up is much cheaper than matching it.
    names: Vec<String>,
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// The error says what to write instead of a pattern that is not valid.
    pub fn new(items: &[impl AsRef<str>]) -> Result<Globs, String> {
        let items = items
            .iter()
            .map(|item| without_display_name(item.as_ref()).to_lowercase());
        let (patterns, mut names): (Vec<_>, Vec<_>) =
            items.partition(|item| item.contains(['*', '?', '[', '{']));
        names.sort();
        let globs: Result<Vec<_>, _> = patterns
            .iter()
            .map(|pattern| GlobBuilder::new(pattern).build())
            .collect();
        let set = globs
            .and_then(GlobSet::new)
            .map_err(|error| format!("{error}; write a name or a pattern like \"misc/py-*\""))?;
        Ok(Globs {
            names,
            patterns,
            set,
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let text = lower(text);
        self.names
            .binary_search_by(|name| name.as_str().cmp(&text))
            .is_ok()
            || (!self.set.is_empty() && self.set.is_match(&*text))
    }

    /// Those of its items that are no patterns, in lower case.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub fn matches_any(&self, texts: &[String]) -> bool {
        texts.iter().any(|text| self.matches(text))
    }

    /// A text that differs between two lists whenever they could match different names.
    pub fn key(&self) -> String {
        [self.names.join(" "), self.patterns.join(" ")].join(" ")
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.patterns.is_empty()
    }
}

/// People paste an address as `Name <address>`.
fn without_display_name(item: &str) -> &str {
    item.rsplit('<')
        .next()
        .unwrap_or(item)
        .trim()
        .trim_end_matches('>')
}

/// The text in lower case, copied only if it has to change.
pub fn lower(text: &str) -> Cow<'_, str> {
    if text
        .bytes()
        .any(|b| b.is_ascii_uppercase() || !b.is_ascii())
    {
        text.to_lowercase().into()
    } else {
        text.into()
    }
}
