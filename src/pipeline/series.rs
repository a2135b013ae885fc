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

/// A mailed build goes by its number only among those that ended this shortly before it. Beyond
/// that its date decides, since a server that is set up anew counts from 1 again.
const OVERLAP: Duration = DAY;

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

    /// Dates a report before the later builds of its port and its project, and gives those.
    fn date_in_series(&self, report: &mut Report) -> Result<Vec<Event>> {
        let (own, of_port) = (Place::of(report.build.as_deref()), |port, since| {
            self.store.events_since(&report.farm, port, since)
        });
        let mut later = match (own, report.system) {
            (Some(Place { project: Some(project), .. }), _) => {
                [of_port(&report.port, Time::BEGINNING)?, of_port(project, Time::BEGINNING)?].concat()
            }
            (Some(_), System::Hydra | System::Buildbot) => {
                let mut others = of_port(&report.port, report.dated - OVERLAP)?;
                others.retain(|other| {
                    other.report.target == report.target && other.report.flavor == report.flavor
                });
                others
            }
            _ => Vec::new(),
        };
        later.retain(|other| {
            Place::of(other.report.build.as_deref())
                .and_then(|other| other.compare(own?))
                .is_some_and(Ordering::is_gt)
        });
        later.sort_by_key(|other| other.report.time());
        if let Some(next) = later.first().filter(|_| report.dated > Time::BEGINNING) {
            report.dated = report.dated.min(next.report.time() - Duration::from_millis(1));
        }
        Ok(later)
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
