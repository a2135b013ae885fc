//! Numbered builds, which may end or be submitted in another order than they started in.
//!
//! nixbot's have no date at all. A project's success is one report, of the port that is named after the project. It ends the
//! failures of all its attributes in earlier builds.

use std::cmp::Ordering;
use std::time::Duration;

use anyhow::Result;

use super::Pipeline;
use crate::report::{Report, System};
use crate::store::{Fate, Packed};
use crate::time::{DAY, Time};
use crate::track::{Event, ReportId, Spot};

/// A mailed build goes by its number only among those that ended within this time of it. Beyond
/// that its date decides, since a server that is set up anew counts from 1 again.
const OVERLAP: Duration = DAY;
const INSTANT: Duration = Duration::from_millis(1);

/// What a build's name says: `<number>`, or nixbot's `<project>/builds/<number>`.
#[derive(Clone, Copy)]
struct Place<'a> {
    project: Option<&'a str>,
    number: u64,
}

impl Place<'_> {
    fn of(build: Option<&str>) -> Option<Place<'_>> {
        let (project, number) = build?.rsplit_once("/builds/").unzip();
        Some(Place { project, number: number.or(build)?.parse().ok()? })
    }

    fn compare(self, other: Place) -> Option<Ordering> {
        (self.project == other.project).then(|| self.number.cmp(&other.number))
    }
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

    /// Dates a report between the builds of its series that ran before and after it, and gives
    /// the later ones.
    fn date_in_series(&self, report: &mut Report) -> Result<Vec<Event>> {
        let Some(own) = Place::of(report.build.as_deref()) else { return Ok(Vec::new()) };
        let of_port = |port, since| self.store.events_since(&report.farm, port, since);
        let mut others = match (own.project, report.system) {
            (Some(project), _) => {
                [of_port(&report.port, Time::BEGINNING)?, of_port(project, Time::BEGINNING)?].concat()
            }
            (None, System::Hydra | System::Buildbot) if report.dated > Time::BEGINNING => {
                let mut others = of_port(&report.port, report.dated - OVERLAP)?;
                others.retain(|Event { report: other, .. }| {
                    other.target == report.target
                        && other.flavor == report.flavor
                        && other.time() <= report.dated + OVERLAP
                });
                others
            }
            _ => Vec::new(),
        };
        others.sort_by_key(|other| other.report.time());
        let order = |other: &Event| Place::of(other.report.build.as_deref())?.compare(own);
        if let Some(previous) = others.iter().rfind(|other| order(other) == Some(Ordering::Less)) {
            report.dated = report.dated.max(previous.report.time() + INSTANT);
        }
        others.retain(|other| order(other) == Some(Ordering::Greater));
        if let Some(next) = others.first() {
            report.dated = report.dated.min(next.report.time() - INSTANT);
        }
        Ok(others)
    }

    fn end_earlier_failures(&self, success: &Event, now: Time) -> Result<Option<ReportId>> {
        self.track()?;
        let (whole, mut first) = (&success.report, None);
        // A build that is restarted keeps its number.
        let is_ended = |spot: &&Spot| {
            let places = Place::of(spot.build.as_deref()).zip(Place::of(whole.build.as_deref()));
            places.and_then(|(failed, built)| failed.compare(built)).is_some_and(Ordering::is_le)
        };
        for failure in self.store.unsettled_failures()?.iter().filter(|failure| failure.farm == whole.farm) {
            for spot in failure.failing().filter(is_ended) {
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
