//! Goes through a jail's builds once, oldest first, and finds all that no mail tells.
//!
//! Each port's entries in a build go to [`failures`], which follows the ports that fail, and to
//! [`survey`], which follows those that are skipped or marked.

pub mod failures;
pub mod survey;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::poudriere::build_data::{Build, EntryVerdict, PortEntries};
use failures::FailureFollower;
use survey::{Surveyor, Watched};

/// Hands one build to both followers. `may_fail` and `may_go_missing` say which ports' new failures
/// and missing packages are of interest.
pub fn read_build(
    build: &Build,
    (failures, may_fail): (&mut FailureFollower, &Watched),
    (surveyor, may_go_missing): (&mut Surveyor, &Watched),
) -> Result<()> {
    let is_trouble = |verdict| {
        !matches!(
            verdict,
            EntryVerdict::Built | EntryVerdict::Fetched | EntryVerdict::Queued
        )
    };
    // Most of a build's 36,000 ports have built, and are of no interest.
    let mut by_port: BTreeMap<&str, PortEntries> = BTreeMap::new();
    let troubled = build
        .data
        .verdicts()
        .filter(|(_, verdict)| is_trouble(*verdict));
    by_port.extend(troubled.map(|(entry, _)| (entry.port(), PortEntries::default())));
    for (entry, verdict) in build.data.verdicts() {
        let port = entry.port();
        if by_port.contains_key(port) || failures.follows(port) || surveyor.follows(port) {
            by_port.entry(port).or_default().0.push((entry, verdict));
        }
    }
    surveyor.begin_build(build);
    for (port, entries) in &by_port {
        failures.add(build, port, entries, may_fail)?;
        surveyor.add(build, port, entries, may_go_missing)?;
    }
    Ok(())
}
