//! What a rule is: one wording that a tool uses, and what that means.

use regex::bytes::Regex;

use super::kind::{Confidence, Kind, RuleScope, Stops};
use super::needles::Needles;
use super::schema::{LayoutName, RoleName};
use super::{Category, Remedy};

/// The rules of `config/rules/`. For each row of a log, the first that matches decides.
pub(super) static RULES: &[Rule] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

#[derive(Debug)]
pub(super) struct Rule {
    /// `analyze -v` prints this.
    pub name: &'static str,
    pub kind: Kind,
    /// An ASCII-only regex, which must hold some literal text in each of its alternatives.
    ///
    /// A group named `place` is the file, and one named `message` is the part that says what is
    /// wrong. Any other group names the error's subject. If there is a subject, only that is
    /// fingerprinted, together with its groups' names.
    pub pattern: &'static str,
    pub needles: Needles,
    pub layout: MessageLayout,
    pub remedy: Option<Remedy>,
    pub advice: Option<&'static str>,
    pub port_advice: Option<&'static str>,
    /// For a Nix build. A known breakage goes before it, and it is left out where the log speaks
    /// against the rule's remedy.
    pub nix_advice: Option<&'static str>,
    /// Rows that this rule, and no earlier one, must match.
    #[cfg(test)]
    pub examples: &'static [&'static str],
    /// Rows that are like the examples, and that it must not get.
    #[cfg(test)]
    pub counter_examples: &'static [&'static str],
}

/// Where the rest of a diagnostic lies, seen from the row that its rule matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MessageLayout {
    /// The indented rows below belong to it.
    #[default]
    Plain,
    /// Quoted source and notes follow, as compilers print them.
    Source,
    /// The row only announces the message, which is the paragraph below.
    Heading,
    /// The message goes on in the next row.
    Continued,
    /// The message is wrapped, and goes on until a row ends in a full stop.
    Sentence,
    /// The row names what failed, and the rows below say how.
    Titled,
    /// It is an exception, with stack frames above or below.
    Frames,
    /// The rows above show what was running.
    Aftermath,
    /// It is a test's verdict. What the test logged may lie above, in rows that have this text.
    Logged(&'static str),
    /// The row only concludes. The message is the row above, if that has one of these texts.
    After(&'static [&'static str]),
}

impl From<&LayoutName> for MessageLayout {
    /// The few texts of a config's layouts are kept for as long as the program runs.
    fn from(name: &LayoutName) -> MessageLayout {
        let kept = |text: &String| &*text.clone().leak();
        match name {
            LayoutName::Plain => MessageLayout::Plain,
            LayoutName::Source => MessageLayout::Source,
            LayoutName::Heading => MessageLayout::Heading,
            LayoutName::Continued => MessageLayout::Continued,
            LayoutName::Sentence => MessageLayout::Sentence,
            LayoutName::Titled => MessageLayout::Titled,
            LayoutName::Frames => MessageLayout::Frames,
            LayoutName::Aftermath => MessageLayout::Aftermath,
            LayoutName::Logged(text) => MessageLayout::Logged(kept(text)),
            LayoutName::After(texts) => {
                MessageLayout::After(Vec::from_iter(texts.iter().map(kept)).leak())
            }
        }
    }
}

/// A `[[rule]]` of the config. It is tried on every row, and overrides the built-in rules.
#[derive(Clone, Debug)]
pub struct UserRule {
    pub regex: Regex,
    pub meaning: Meaning,
}

/// What a user's rule says of the rows that it matches.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    pub name: Option<String>,
    pub role: RoleName,
    /// Without one, a row keeps the category that the built-in rules give it.
    pub category: Option<Category>,
    pub confidence: Confidence,
    /// Without it, the error always stops the build.
    pub stops: Option<Stops>,
    pub scope: RuleScope,
    pub layout: MessageLayout,
    pub remedy: Option<Remedy>,
    /// These end in the link to the rule's bug, if it has one.
    pub advice: Option<String>,
    pub port_advice: Option<String>,
    pub nix_advice: Option<String>,
    /// All errors of rules with this name are one cause.
    pub cause: Option<String>,
    pub family: Option<String>,
}
