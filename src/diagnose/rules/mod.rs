//! The rule table. For each row of a log, the first rule that matches decides.
//!
//! A rule reads: rank, category, needles, pattern, example. Patterns are ASCII-only regexes.

mod compilers;
mod frameworks;
mod general;
mod harmless;
mod languages;
mod limits;
mod test_runners;
mod unwinding;

use super::rule::Rule;

pub(super) fn all() -> impl Iterator<Item = &'static Rule> {
    [
        harmless::RULES,
        limits::RULES,
        unwinding::RULES,
        frameworks::RULES,
        test_runners::RULES,
        compilers::RULES,
        languages::RULES,
        general::RULES,
    ]
    .into_iter()
    .flatten()
}
