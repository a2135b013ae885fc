//! nixbot's builds. They come numbered and undated, and may be submitted in any order.
//!
//! A project's success is one report, of the port that is named after the project. It ends the
//! failures of all its attributes in earlier builds.

use std::time::Duration;

use anyhow::Result;

use super::Pipeline;
use crate::report::Report;
use crate::store::{Fate, Packed};
use crate::time::Time;
use crate::track::{Event, ReportId};

/// The project and the number in a build's name.
fn place(build: Option<&str>) -> Option<(&str, u64)> {
    let (project, number) = build?.rsplit_once("/builds/")?;
    Some((project, number.parse().ok()?))
}

/// Whether both builds are of one project, and `a` ran first.
fn precedes(a: Option<&str>, b: Option<&str>) -> bool {
    place(a).zip(place(b)).is_some_and(|(a, b)| a.0 == b.0 && a.1 < b.1)
}

impl Pipeline {
    /// [`Pipeline::add_report`], which a numbered build enters in its place among the known ones.
    pub(super) fn add_in_series(
        &self,
        mut event: Event,
        log: Option<Packed>,
        now: Time,
    ) -> Result<Option<(Fate, ReportId)>> {
        let later = self.date_in_series(&mut event.report)?;
        let added = self.add_report(event, log, now)?;
        let is_whole = |later: &&Event| later.report.port == later.report.flavor;
        for success in later.iter().filter(is_whole).filter(|later| !later.report.outcome.is_failure()) {
            self.end_earlier_failures(success, now)?;
        }
        Ok(added)
    }

    /// Gives the report that stands for the success in the totals.
    pub(super) fn close_series(&self, mut success: Event, now: Time) -> Result<Option<ReportId>> {
        self.date_in_series(&mut success.report)?;
        let first = self.end_earlier_failures(&success, now)?;
        let own = self.add_report(Event { mailed: false, ..success }, None, now)?;
        Ok(first.or(own.map(|(_, id)| id)))
    }

    /// Dates a report before the later builds of its port and its project, and gives those.
    fn date_in_series(&self, report: &mut Report) -> Result<Vec<Event>> {
        let Some((project, _)) = place(report.build.as_deref()) else { return Ok(Vec::new()) };
        let mut later = self.store.events_of_port(&report.farm, &report.port)?;
        later.extend(self.store.events_of_port(&report.farm, project)?);
        later.retain(|other| precedes(report.build.as_deref(), other.report.build.as_deref()));
        later.sort_by_key(|other| other.report.time());
        if let Some(next) = later.first() {
            report.dated = report.dated.min(next.report.time() - Duration::from_millis(1));
        }
        Ok(later)
    }

    fn end_earlier_failures(&self, success: &Event, now: Time) -> Result<Option<ReportId>> {
        self.track()?;
        let (whole, mut first) = (&success.report, None);
        for failure in self.store.unsettled_failures()?.iter().filter(|failure| failure.farm == whole.farm) {
            for spot in
                failure.failing().filter(|spot| precedes(spot.build.as_deref(), whole.build.as_deref()))
            {
                let report = Report {
                    port: failure.port.clone(),
                    package: spot.package.clone(),
                    flavor: spot.flavor.clone(),
                    target: spot.target.clone(),
                    ..whole.clone()
                };
                let mailed = success.mailed && first.is_none();
                let added = self.add_report(Event { report, mailed, ..success.clone() }, None, now)?;
                first = first.or(added.map(|(_, id)| id));
            }
        }
        Ok(first)
    }
}
