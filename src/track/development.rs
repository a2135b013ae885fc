//! What becomes of a failure that a recipient knows of, short of being news.

use std::collections::HashSet;

use super::target::Target;
use super::{Ending, Failure, Spot};
use crate::report::ReportId;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Development {
    /// It has reached quarterly, first on this target.
    SpreadToQuarterly(String),
    /// It has come from main to a release, first on this target.
    SpreadToRelease(String),
    /// It builds again on some targets. The names are sorted.
    PartlyFixed {
        built: Vec<String>,
        failing: Vec<String>,
    },
}

/// What the `waiting` reports add to a failure.
pub fn since(failure: &Failure, waiting: &HashSet<ReportId>) -> Vec<Development> {
    let mut developments = Vec::new();
    let (fresh, known): (Vec<_>, Vec<_>) = failure
        .spots
        .iter()
        .partition(|spot| waiting.contains(&spot.first));
    let reached = |test: fn(&Target) -> bool| {
        let is_there = |spot: &&&Spot| test(&Target::parse(&spot.target));
        let was_there = known.iter().any(|spot| is_there(&spot));
        fresh
            .iter()
            .find(is_there)
            .filter(|_| !was_there)
            .map(|spot| spot.target.clone())
    };
    if let Some(target) = reached(|target| target.quarterly) {
        developments.push(Development::SpreadToQuarterly(target));
    } else if let Some(target) = reached(|target| !target.main) {
        developments.push(Development::SpreadToRelease(target));
    }
    let has_built = |spot: &&Spot| spot.end.is_some_and(|end| end.how == Ending::Built);
    let is_fresh = |spot: &Spot| spot.end.is_some_and(|end| waiting.contains(&end.report));
    if failure.spots.iter().filter(has_built).any(is_fresh) {
        let mut built: Vec<_> = failure
            .spots
            .iter()
            .filter(has_built)
            .map(|spot| failure.name_of(spot))
            .collect();
        let mut failing: Vec<_> = failure
            .failing()
            .map(|spot| failure.name_of(spot))
            .collect();
        built.sort();
        failing.sort();
        developments.push(Development::PartlyFixed { built, failing });
    }
    developments
}
