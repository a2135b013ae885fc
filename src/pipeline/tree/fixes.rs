//! Learns from the log of a good build what has changed since the port last failed there.

use anyhow::Result;

use crate::diagnose::{BuildInputs, Dependency};
use crate::poudriere::names::differ_only_in_revision;
use crate::store::Transaction;
use crate::suspect::{Comparison, What, is_commit};
use crate::track::StoredReport;
use crate::track::commits::is_same_hash;

/// `good` has the inputs in the log of the good build `stored`.
pub fn learn_from_good_log(
    store: &Transaction,
    mut stored: StoredReport,
    good: &BuildInputs,
) -> Result<()> {
    stored.report.learn_commits(good);
    let report = &stored.report;
    let Some(port) = store.port_id(&report.farm, &report.port)? else {
        return Ok(());
    };
    store.update_report(&stored)?;
    let failures = store.failures_of(port)?;
    let mut targets = failures
        .iter()
        .flat_map(|failure| failure.by_target.iter().chain(&failure.fixed_before));
    let Some(failed) = targets.find(|failed| failed.end.is_some_and(|end| end.report == stored.id))
    else {
        return Ok(());
    };
    let bad = store.inputs(failed.last)?.unwrap_or_default();
    // A new PORTREVISION is only a sweep if something that the port is built with has changed too.
    let is_in_good = |old: &Dependency| {
        good.dependencies
            .iter()
            .any(|new| (&new.name, &new.version) == (&old.name, &old.version))
    };
    let has_same_inputs = !bad.dependencies.is_empty()
        && bad.jail == good.jail
        && bad.dependencies.iter().all(is_in_good);
    let versions = failed.version.as_ref().zip(report.version.as_ref());
    let is_sweep =
        !has_same_inputs && versions.is_some_and(|(bad, good)| differ_only_in_revision(bad, good));
    let is_new = |commit: &String| {
        failed
            .revision
            .commit
            .as_ref()
            .is_some_and(|old| !is_same_hash(old, commit))
    };
    let commit = good
        .port_commit
        .clone()
        .filter(|commit| is_commit(commit) && is_new(commit) && !is_sweep);

    // The suspects of the failed build against this one are what the error names and has changed
    // since.
    let diagnosis = store
        .report(failed.witness.unwrap_or(failed.last))?
        .diagnosed
        .diagnosis;
    let suspects = Comparison::new(Some(&report.port), good, &bad, &diagnosis).suspects;
    let upgrade = suspects
        .first()
        .map(|suspect| &suspect.change)
        .filter(|change| change.what == What::Dependency);
    let upgrade =
        upgrade.and_then(|change| Some(format!("{} {}", change.name, change.from.as_ref()?)));
    store.set_logged_fix(stored.id, Vec::from_iter(commit), upgrade)
}
