//! One report of one tool, parsed into fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::Remedy;
use super::kind::{Confidence, Kind, Role};
use super::matcher::RuleEntry;
use super::rows::Row;
use super::rule::{Rule, UserRule};

/// Rows are given by their indexes in the step.
#[derive(Debug)]
pub(super) struct Diagnostic<'a> {
    /// The recogniser that read it. `None` for a row that only a rule knows.
    pub tool: Option<&'static str>,
    pub entry: Option<&'a RuleEntry>,
    pub user_rule: Option<&'a UserRule>,
    pub kind: Kind,
    pub remedy: Option<Remedy>,
    /// The rows that it has consumed, which open no other diagnostic.
    pub block: Range<usize>,
    /// The line that a maintainer would quote, and the rows that it was joined from.
    pub headline: Cow<'a, str>,
    pub headline_rows: Range<usize>,
    /// Where the message starts in the headline, after the place and the label.
    pub message_start: usize,
    /// The file or the test in which it arose.
    pub place: Option<&'a str>,
    pub function: Option<&'a str>,
    /// The port's source file that led there, if the place is a header.
    pub source_file: Option<&'a str>,
    pub code: Option<Code>,
    /// Text outside the headline that tells it from other errors with that headline.
    pub details: Vec<&'a str>,
    /// The last check before an error of configuring, if that check failed.
    pub failed_check: Option<&'a str>,
    /// The other rows that it takes to act on it, the most important first.
    pub context: Vec<usize>,
    /// It is an exception, which its program may have caught.
    pub is_exception: bool,
    /// The noise rule that casts doubt on it.
    pub demoted_by: Option<&'static Rule>,
    pub fate: Survival,
}

/// A tool's own name for a kind of diagnostic, where that kind has one remedy.
#[derive(Debug, PartialEq)]
pub(super) enum Code {
    /// A warning that was made an error, spelled as `-Wname`.
    Flag(String),
    Lint(String),
    Policy(String),
}

/// What the rest of the log shows to have come of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Survival {
    Unknown,
    /// The build is seen to have gone on.
    Survived,
    Stopped(FailureProof),
}

/// Why an error is taken to have stopped the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FailureProof {
    AlwaysFatal,
    JobFailed,
    GaveUpAfter,
}

impl<'a> Diagnostic<'a> {
    /// A diagnostic that is the row at `at`, and nothing more.
    pub fn of_row(rows: &[Row<'a>], at: usize, kind: Kind) -> Diagnostic<'a> {
        Diagnostic {
            tool: None,
            entry: None,
            user_rule: None,
            kind,
            remedy: None,
            block: at..at + 1,
            headline: Cow::Borrowed(rows[at].text.trim_start()),
            headline_rows: at..at + 1,
            message_start: 0,
            place: None,
            function: None,
            source_file: None,
            code: None,
            details: Vec::new(),
            failed_check: None,
            context: Vec::new(),
            is_exception: false,
            demoted_by: None,
            fate: Survival::Unknown,
        }
    }

    /// The row at which its headline starts.
    pub fn row(&self) -> usize {
        self.headline_rows.start
    }

    pub fn has_stopped(&self) -> bool {
        matches!(self.fate, Survival::Stopped(_))
    }

    /// Returns whether neither noise nor a recovery speaks against it.
    pub fn counts(&self) -> bool {
        self.demoted_by.is_none() && self.fate != Survival::Survived
    }

    pub fn is_error(&self, confidence: Confidence) -> bool {
        self.counts() && self.kind.role == Role::Error && self.kind.confidence == confidence
    }

    pub fn gives_up(&self) -> bool {
        self.counts() && self.kind.gives_up()
    }

    /// What its rule's named groups matched in the headline.
    pub fn groups(&self) -> BTreeMap<String, &str> {
        let built_in;
        let regex = match self.user_rule {
            Some(rule) => Some(&rule.regex),
            None => {
                built_in = self.entry.and_then(|entry| entry.regex.get());
                built_in.as_deref()
            }
        };
        let Some(regex) = regex.filter(|regex| regex.capture_names().flatten().next().is_some())
        else {
            return BTreeMap::new();
        };
        let text = &*self.headline;
        // Some patterns tell a row by its indent, which the headline has lost.
        let found = ["", "  "].into_iter().find_map(|indent| {
            let indented = format!("{indent}{text}");
            let found = regex.captures(indented.as_bytes())?;
            let group = |name: &str| {
                let span = found.name(name)?.range();
                Some((
                    name.to_owned(),
                    text.get(span.start.checked_sub(indent.len())?..span.end - indent.len())?,
                ))
            };
            Some(regex.capture_names().flatten().filter_map(group).collect())
        });
        found.unwrap_or_default()
    }

    /// The recogniser and rule that read it, for `analyze -v`.
    pub fn read_by(&self) -> String {
        let rule = match self.user_rule {
            Some(rule) => Some(format!(
                "your rule `{}`",
                rule.meaning.name.as_deref().unwrap_or(rule.regex.as_str())
            )),
            None => self.entry.map(|entry| format!("rule {}", entry.rule.name)),
        };
        let readers: Vec<_> = self
            .tool
            .map(String::from)
            .into_iter()
            .chain(rule)
            .collect();
        readers.join(", ")
    }
}
