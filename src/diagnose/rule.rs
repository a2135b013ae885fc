//! What a rule is: one wording that a tool uses, and what that means.

use regex::bytes::Regex;

use super::kind::{KNOWN, Kind};
use super::{Category, Remedy};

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
    pub layout: MessageLayout,
    pub remedy: Option<Remedy>,
    /// Rows that this rule, and no earlier one, must match.
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: &'static [&'static str],
    /// Rows that are like the examples, and that it must not get.
    #[cfg_attr(not(test), expect(dead_code))]
    pub counter_examples: &'static [&'static str],
}

impl Rule {
    /// The values of the fields that most rules leave out.
    pub const PLAIN: Rule = Rule {
        name: "",
        kind: KNOWN,
        pattern: "",
        layout: MessageLayout::Plain,
        remedy: None,
        examples: &[],
        counter_examples: &[],
    };
}

/// Where the rest of a diagnostic lies, seen from the row that its rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MessageLayout {
    /// The indented rows below belong to it.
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

/// A `[[rule]]` of the config. It is tried on every row, and overrides the built-in rules.
#[derive(Clone, Debug)]
pub struct UserRule {
    pub regex: Regex,
    /// The rows that match are never errors.
    pub suppress: bool,
    /// Without one, a row keeps the category that the built-in rules give it.
    pub category: Option<Category>,
    /// All errors of rules with this name are one cause.
    pub cause: Option<String>,
    pub family: Option<String>,
}
