//! The rule table. For each row of a log, the first rule that matches decides.

mod compilers;
mod configuring;
mod dependencies;
mod general;
mod giving_up;
mod limits;
mod linkers;
mod modules;
mod noise;
mod packaging;
mod programs;
mod recoveries;
mod scripts;
mod sources;
mod test_runners;

use super::Category::*;
use super::Remedy;
use super::kind::{
    Covered, FATAL, GIVE_UP, KILL, KNOWN, LABELLED, NOISE, SUMMARY, SURVIVABLE, WORD, recovery,
};
use super::rule::{MessageLayout, Rule};

pub(super) fn all() -> impl Iterator<Item = &'static Rule> {
    [
        recoveries::RULES,
        noise::RULES,
        limits::RULES,
        giving_up::RULES,
        sources::RULES,
        packaging::RULES,
        dependencies::RULES,
        modules::RULES,
        programs::RULES,
        configuring::RULES,
        test_runners::RULES,
        linkers::RULES,
        compilers::RULES,
        scripts::RULES,
        general::RULES,
    ]
    .into_iter()
    .flatten()
}
