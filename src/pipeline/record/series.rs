//! Numbered builds, which may end or be submitted in another order than they started in.
//!
//! Reports are ordered by time, so a numbered build is given a date between those of its
//! neighbours. nixbot's builds have no date at all. The success of a whole nixbot build is one
//! report, of a port that is named after the project and branch. It ends the failures of all the
//! attributes in that branch's earlier builds.

use std::cmp::Ordering;
use std::time::Duration;

use anyhow::Result;

use super::dates::INSTANT;
use super::reports::Added;
use crate::base::time::{DAY, Time};
use crate::intake::habits::Order;
use crate::intake::{Origin, Outcome, Report, ReportId};
use crate::pipeline::Reader;
use crate::pipeline::reader::{Attributes, Kept};
use crate::pipeline::record::dates::settle_date;
use crate::pipeline::record::reports::{add_report, undiagnosed};
use crate::store::{BuildTime, Store, Transaction};
use crate::track::DiagnosedReport;

/// A mailed build goes by its number only among those that ended within this time of it. Beyond
/// that its date decides, since a server that is set up anew counts from 1 again.
const OVERLAP: Duration = DAY;
/// No more builds than this overlap on one builder, so only so many on either side are looked at.
const NEIGHBOURS: u32 = 16;

/// A build's number, with its project if it is one of nixbot's. Its name is `<number>` or
/// `<project>/builds/<number>`.
#[derive(Clone, Copy)]
struct SeriesPlace<'a> {
    project: Option<&'a str>,
    number: u64,
}

impl SeriesPlace<'_> {
    fn of(build: Option<&str>) -> Option<SeriesPlace<'_>> {
        let (project, number) = match build?.rsplit_once("/builds/") {
            Some((project, number)) => (Some(project), number),
            None => (None, build?),
        };
        Some(SeriesPlace {
            project,
            number: number.parse().ok()?,
        })
    }

    /// Builds of different projects have no order.
    fn compare(self, other: SeriesPlace) -> Option<Ordering> {
        (self.project == other.project).then(|| self.number.cmp(&other.number))
    }
}

fn is_whole_success(report: &Report) -> bool {
    report.named_branch.spelling() == report.port
        && !report.outcome.is_failure()
        && report.phase.is_none()
}

/// Adds a report in its place among the known builds. If a later build of its project is
/// known to have succeeded as a whole, its failure ends at once.
pub fn add_in_series(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut diagnosed: DiagnosedReport,
    kept: Kept,
) -> Result<Added> {
    let mut later = date_in_series(store, &mut diagnosed.report)?;
    later.retain(|later| {
        SeriesPlace::of(Some(&later.build)).is_some_and(|place| place.project.is_some())
    });
    if diagnosed.report.follows_success {
        add_success_before(store, reader, now, &diagnosed.report)?;
    }
    let added = add_report(store, reader, now, diagnosed, kept)?;
    for success in later.iter().filter(|later| !later.outcome.is_failure()) {
        let success = store.report(success.report)?;
        if is_whole_success(&success.report) {
            end_earlier_failures(store, reader, now, &success, &Attributes::default())?;
            break;
        }
    }
    Ok(added)
}

/// Adds the good build that came before this failed one, and that no mail has told of. It ends
/// the earlier failures, and with them their list of people to blame.
fn add_success_before(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    failed: &Report,
) -> Result<()> {
    let mut success = Report {
        outcome: Outcome::Built,
        phase: None,
        log_url: None,
        build_url: None,
        ..failed.clone()
    };
    settle_date(store, now, &mut success)?;
    success.dated = success.dated - INSTANT;
    success.build = SeriesPlace::of(failed.build.as_deref())
        .map(|place| place.number.saturating_sub(1).to_string());
    add_report(
        store,
        reader,
        now,
        undiagnosed(reader, success),
        Kept::default(),
    )
    .map(drop)
}

/// Stores that a whole nixbot build succeeded, which ends the failures in its branch's earlier
/// builds. Returns the one report that is counted for it in a digest's totals.
pub fn close_series(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut success: DiagnosedReport,
    attributes: &Attributes,
) -> Result<Added> {
    // Then only its evaluation is known to have succeeded.
    success.report.phase = (!attributes.unproven.is_empty()).then(|| "evaluation".into());
    date_in_series(store, &mut success.report)?;
    let first = end_earlier_failures(store, reader, now, &success, attributes)?;
    let own = add_report(
        store,
        reader,
        now,
        DiagnosedReport {
            origin: Origin::BuildData,
            ..success
        },
        Kept::default(),
    )?;
    Ok(first.or(own.id()).map_or(Added::TooOld, Added::New))
}

/// Dates a report between the builds of its series that ran before and after it, and gives
/// the later ones.
fn date_in_series(store: &Store, report: &mut Report) -> Result<Vec<BuildTime>> {
    let Some(own) = SeriesPlace::of(report.build.as_deref()) else {
        return Ok(Vec::new());
    };
    let mut others = series_around(store, report, own)?;
    others.sort_by_key(|other| other.time);
    let order = |other: &BuildTime| SeriesPlace::of(Some(&other.build))?.compare(own);
    if let Some(previous) = others
        .iter()
        .rfind(|other| order(other) == Some(Ordering::Less))
    {
        report.dated = report.dated.max(previous.time + INSTANT);
    }
    others.retain(|other| order(other) == Some(Ordering::Greater));
    if let Some(next) = others.first() {
        report.dated = report.dated.min(next.time - INSTANT);
    }
    Ok(others)
}

/// The stored builds whose numbers say whether they came before or after this one.
fn series_around(store: &Store, report: &Report, own: SeriesPlace) -> Result<Vec<BuildTime>> {
    if own.project.is_some() {
        let mut builds = store.builds_of(&report.farm, &report.port)?;
        builds.extend(store.builds_of(&report.farm, &report.named_branch.spelling())?);
        Ok(builds)
    } else if report.sender.order == Order::ByNumber && report.dated > Time::BEGINNING {
        store.builds_around(report, OVERLAP, NEIGHBOURS)
    } else {
        Ok(Vec::new())
    }
}

/// Ends each failure and block that has lasted since a build up to this one, unless its attribute
/// is unproven. Gives the first new report. Only that one counts as a mail, since one submission
/// made them all.
fn end_earlier_failures(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    success: &DiagnosedReport,
    attributes: &Attributes,
) -> Result<Option<ReportId>> {
    let whole = &success.report;
    let mut last_failed = Vec::new();
    for failure in store
        .unsettled_failures()?
        .iter()
        .filter(|failure| failure.farm == whole.farm)
    {
        for there in failure.failing() {
            last_failed.push(store.report(there.last)?.diagnosed.report);
        }
    }
    for stored in store.blocked_reports()? {
        if stored.report.farm == whole.farm && store.report_after_block(&stored)?.is_none() {
            last_failed.push(stored.diagnosed.report);
        }
    }
    // A build that is restarted keeps its number.
    let is_ended = |failed: &Report| {
        let places =
            SeriesPlace::of(failed.build.as_deref()).zip(SeriesPlace::of(whole.build.as_deref()));
        failed.named_branch == whole.named_branch
            && !attributes.unproven.contains(&failed.port)
            && places
                .and_then(|(failed, built)| failed.compare(built))
                .is_some_and(Ordering::is_le)
    };
    let mut first = None;
    for failed in last_failed.into_iter().filter(is_ended) {
        let is_gone = !attributes.listed.is_empty()
            && !attributes.listed.contains(&failed.port)
            && failed.port != whole.port;
        let report = Report {
            outcome: if is_gone {
                Outcome::Ignored
            } else {
                Outcome::Built
            },
            dated: whole.dated.max(failed.time() + INSTANT),
            port: failed.port,
            package: failed.package,
            target: failed.target,
            ..whole.clone()
        };
        let origin = if first.is_none() {
            success.origin
        } else {
            Origin::BuildData
        };
        let added = add_report(
            store,
            reader,
            now,
            DiagnosedReport {
                report,
                origin,
                ..success.clone()
            },
            Kept::default(),
        )?;
        first = first.or(added.id());
    }
    Ok(first)
}
