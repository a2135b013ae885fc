//! A submitted log names neither its farm nor its build. This finds both from what else is known.

use anyhow::Result;

use super::jails::locate_jail_of;
use crate::base::time::{DAY, Time};
use crate::intake::habits::Framework;
use crate::intake::{Branch, LOCAL_FARM, Origin, Report};
use crate::store::{Store, Transaction};
use crate::track::copy::is_same_run;
use crate::track::{DiagnosedReport, StoredReport};

/// Moves a report that names no farm to the one that knows its port, or failing that its jail,
/// if only one does.
pub fn find_farm(store: &Store, report: &mut Report) -> Result<()> {
    let places = store.places_of(&report.port, &report.target)?;
    let is_port = report.sender.framework == Framework::Ports;
    let mut farms: Vec<_> = places.iter().map(|(farm, _)| farm.clone()).collect();
    if farms.is_empty() && is_port {
        let jails = store
            .jails()?
            .into_iter()
            .filter(|jail| jail.target == report.target);
        farms.extend(jails.map(|jail| jail.farm));
    }
    farms.dedup();
    if let [farm] = &farms[..] {
        report.farm.clone_from(farm);
    }
    // A Nix log names no Hydra jobset or nixbot project.
    if let [(_, branch)] = &places[..]
        && report.named_branch == Branch::Unnamed
        && !is_port
    {
        report.named_branch = branch.clone();
    }
    Ok(())
}

/// Finds the stored report of the same run as this one, where only one of the two names its
/// build. If that is this one, the stored report takes on its build and its farm.
pub fn same_run_as(
    store: &Transaction,
    now: Time,
    new: &DiagnosedReport,
) -> Result<Option<StoredReport>> {
    let report = &new.report;
    if report.sender.framework != Framework::Ports || new.origin == Origin::BuildData {
        return Ok(None);
    }
    for stored in store.reports_near(report, DAY)? {
        let is_same_farm = stored.report.farm == report.farm;
        if is_same_run(new, &stored) && (is_same_farm || report.farm == LOCAL_FARM) {
            return Ok(Some(stored));
        }
        if is_same_run(&stored, new) && (is_same_farm || stored.report.farm == LOCAL_FARM) {
            if let Some(port) = store.port_id(&stored.report.farm, &report.port)? {
                store.merge_port(port, &report.farm, &report.port)?;
            }
            store.name_build(stored.id, report)?;
            locate_jail_of(store, now, report, new.origin)?;
            return store.report(stored.id).map(Some);
        }
    }
    Ok(None)
}
