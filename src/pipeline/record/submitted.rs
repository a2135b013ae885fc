//! A submitted log names neither its farm nor its build. This finds both from what else is known.

use anyhow::Result;

use crate::base::time::DAY;
use crate::intake::habits::Framework;
use crate::intake::{LOCAL_FARM, Origin, Report};
use crate::pipeline::builds::succession::Succession;
use crate::pipeline::state::step;
use crate::track::copy::is_same_run;
use crate::track::{DiagnosedReport, StoredReport};

step! {
    /// Finds the farm and the build of a submitted log.
    Submitted
}

impl Submitted<'_> {
    /// Moves a report that names no farm to the one that knows its port, or failing that its jail,
    /// if only one does.
    pub fn find_farm(&self, report: &mut Report) -> Result<()> {
        let places = self.store.places_of(&report.port, &report.target)?;
        let is_port = report.sender.framework == Framework::Ports;
        let mut farms: Vec<_> = places.iter().map(|(farm, _)| farm.clone()).collect();
        if farms.is_empty() && is_port {
            let jails = self
                .store
                .jails()?
                .into_iter()
                .filter(|jail| jail.target == report.target);
            farms.extend(jails.map(|jail| jail.farm));
        }
        farms.dedup();
        if let [farm] = &farms[..] {
            report.farm.clone_from(farm);
        }
        // A port's log names its flavor, but a Nix log names no Hydra jobset or nixbot project.
        if let [(_, flavor)] = &places[..]
            && report.flavor.is_none()
            && !is_port
        {
            report.flavor.clone_from(flavor);
        }
        Ok(())
    }

    /// Finds the stored report of the same run as this one, where only one of the two names its
    /// build. If that is this one, the stored report takes on its build and its farm.
    pub fn same_run_as(&self, new: &DiagnosedReport) -> Result<Option<StoredReport>> {
        let report = &new.report;
        if report.sender.framework != Framework::Ports || new.origin == Origin::BuildData {
            return Ok(None);
        }
        for stored in self.store.reports_near(report, DAY)? {
            let is_same_farm = stored.report.farm == report.farm;
            if is_same_run(new, &stored) && (is_same_farm || report.farm == LOCAL_FARM) {
                return Ok(Some(stored));
            }
            if is_same_run(&stored, new) && (is_same_farm || stored.report.farm == LOCAL_FARM) {
                if let Some(port) = self.store.port_id(&stored.report.farm, &report.port)? {
                    self.store.merge_port(port, &report.farm, &report.port)?;
                }
                self.store.name_build(stored.id, report)?;
                Succession(self).locate_jail(report, new.origin)?;
                return self.store.report(stored.id).map(Some);
            }
        }
        Ok(None)
    }
}
