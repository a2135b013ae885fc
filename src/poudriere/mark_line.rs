//! A Makefile's line that marks a port or lets it expire, such as `BROKEN_i386= needs 64 bits`.
//!
//! The builder quotes such a line's value as its reason, which shows what commit a mark is from.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::target::Target;
use crate::base::sanitize::one_line;

const MARKS: [&str; 3] = ["BROKEN", "IGNORE", "FORBIDDEN"];
const EXPIRY: &str = "EXPIRATION_DATE";

/// What the builder does not quote as it is written: a variable, an escape, a quote or a comment.
static UNQUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\$\{[^}]*\}+|\$\$|\\.?|["'`]|#.*"#).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkLine {
    variable: String,
    value: String,
}

/// Returns whether a variable such as `BROKEN` or `BROKEN_FreeBSD_14_i386` holds on a target.
pub fn holds_on(variable: &str, major: Option<u32>, target: &Target) -> bool {
    let major = major.or(target.major);
    variable.split('_').skip(1).all(|part| {
        part == "FreeBSD"
            || Some(part) == target.ports_arch()
            || major.is_some_and(|major| part.parse() == Ok(major))
    })
}

impl MarkLine {
    /// Returns `None` if the variable is neither a mark nor an expiration date.
    pub fn new(variable: &str, value: &str) -> Option<MarkLine> {
        let is_known = variable == EXPIRY || MARKS.iter().any(|mark| variable.contains(mark));
        is_known.then(|| MarkLine {
            variable: one_line(variable, 100),
            value: one_line(value, 1000),
        })
    }

    /// Returns whether it keeps the port from being built on a target.
    pub fn marks(&self, major: Option<u32>, target: &Target) -> bool {
        MARKS.iter().any(|mark| self.variable.starts_with(mark))
            && holds_on(&self.variable, major, target)
    }

    /// Returns whether the builder's reason for ignoring the port on a target is this line's value,
    /// or whether an expiration date is.
    pub fn is_quoted_by(&self, words: &str, target: &Target) -> bool {
        let is_for_another = |part: &str| {
            let own = Target::parse(part).ports_arch();
            own == Some(part) && target.ports_arch().is_some_and(|arch| arch != part)
        };
        let pieces = Vec::from_iter(
            UNQUOTED
                .split(&self.value)
                .map(|piece| piece.trim_matches([' ', '.'])),
        );
        !self.variable.split('_').any(is_for_another)
            && pieces.iter().any(|piece| !piece.is_empty())
            && pieces.iter().all(|piece| words.contains(piece))
            && pieces
                .last()
                .is_some_and(|last| words.trim_end_matches('.').ends_with(last))
    }
}

#[test]
fn a_reason_quotes_only_the_line_that_it_is_from() {
    let reason = "is marked as broken on amd64: a-1.0 fails with `clang` 21";
    for (variable, value, expected) in [
        ("BROKEN_amd64", "a-1.0 fails with `clang` 21.", true),
        ("BROKEN", "${PKGNAME} fails with \\", true),
        (
            "DOCS_BROKEN",
            "${PKGNAME} fails with ${CC:T} 21 # see upstream",
            true,
        ),
        ("BROKEN_i386", "a-1.0 fails with `clang` 21", false),
        ("BROKEN", "a-1.0 fails", false),
        ("BROKEN", "${REASON}", false),
    ] {
        let line = MarkLine::new(variable, value).unwrap();
        let target = Target::parse("151amd64-default");
        assert_eq!(
            line.is_quoted_by(reason, &target),
            expected,
            "{variable}={value}"
        );
    }
}
