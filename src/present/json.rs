//! A failure's JSON, which is the same in `list`, `show`, `triage` and channels. What is unknown is
//! null.

use std::collections::BTreeSet;

use serde::Serialize;

use super::overview::Overview;
use crate::diagnose::{Category, Family};
use crate::intake::Branch;
use crate::track::{NextStep, State};

#[derive(Serialize)]
pub struct FailureJson {
    id: String,
    port: String,
    farm: String,
    state: &'static str,
    next_step: Option<NextStep>,
    phase: Option<String>,
    category: Option<&'static str>,
    headline: Option<String>,
    targets: Vec<String>,
    /// Where it is open.
    branches: BTreeSet<String>,
    /// The version that fails, or of a fixed failure the one that builds.
    version: Option<String>,
    maintainer: Option<String>,
    cause: Option<String>,
    family: Option<Family>,
    family_id: Option<String>,
    suspects: Vec<String>,
    since: String,
    last_seen: String,
    skipped: u32,
    /// The packages behind which builds skip the port.
    blocked_by: Vec<String>,
    flaky: bool,
    muted: bool,
    /// All notes on it, in one text.
    note: Option<String>,
    log_url: Option<String>,
}

impl FailureJson {
    pub fn new(overview: &Overview) -> FailureJson {
        let Overview {
            failure,
            state,
            notes,
            ..
        } = overview;
        let newest = failure.newest();
        let fixed_in = failure.fixed_in().filter(|_| *state == State::Fixed);
        FailureJson {
            id: failure.id.to_string(),
            port: failure.port.clone(),
            farm: failure.farm.clone(),
            state: state.name(),
            next_step: failure.next_step(),
            phase: failure.phase.clone(),
            category: failure.category.map(Category::name),
            headline: failure.headline.clone(),
            targets: failure.targets().into_iter().map(String::from).collect(),
            branches: failure.branches().into_iter().map(Branch::name).collect(),
            version: fixed_in
                .map(String::from)
                .or_else(|| newest?.version.clone()),
            maintainer: newest.and_then(|newest| newest.maintainers.first().cloned()),
            cause: failure.cause.map(|cause| cause.to_string()),
            family: failure.family.clone(),
            family_id: failure.family_id.map(|family| family.to_string()),
            suspects: overview
                .suspects
                .iter()
                .map(|suspect| suspect.change.name.clone())
                .collect(),
            since: failure.first_bad().iso(),
            last_seen: failure.last_seen().iso(),
            skipped: failure.skipped(),
            blocked_by: failure.blockers().into_iter().map(String::from).collect(),
            flaky: failure.is_flaky(),
            muted: overview.is_muted,
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            log_url: failure.log_url.clone(),
        }
    }
}
