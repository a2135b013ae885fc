//! Stores each report once, and queues it for those who watch it.

use anyhow::Result;
use tracing::info;

use super::jails::locate_jail_of;
use crate::base::address::Address;
use crate::base::counts::count;
use crate::base::time::Time;
use crate::diagnose::{Diagnosis, Evidence};
use crate::intake::habits::{Addressees, Framework};
use crate::intake::{Origin, Outcome, Report, ReportId, Reporter};
use crate::pipeline::Reader;
use crate::pipeline::reader::Kept;
use crate::pipeline::record::dates::settle_date;
use crate::pipeline::record::submitted::same_run_as;
use crate::store::{Store, Tracking, Transaction};
use crate::track::{Basis, DiagnosedReport, GoodBuild, StoredReport, copy};

/// What became of a report that was offered to the state.
#[derive(Clone, Copy)]
pub enum Added {
    New(ReportId),
    CopyOf(ReportId),
    /// It is so old that it may have been told and forgotten.
    TooOld,
}

impl Added {
    pub fn id(self) -> Option<ReportId> {
        match self {
            Added::New(id) | Added::CopyOf(id) => Some(id),
            Added::TooOld => None,
        }
    }
}

/// Stores a report with the text that it was diagnosed from, unless it is a copy of one that
/// is stored. A new one is queued for everyone who watches it.
pub fn add_report(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut diagnosed: DiagnosedReport,
    kept: Kept,
) -> Result<Added> {
    settle_date(store, now, &mut diagnosed.report)?;
    inherit_maintainers(store, &mut diagnosed.report)?;
    if let Some(stored) = same_run_as(store, now, &diagnosed)? {
        return add_copy(store, reader, now, stored, diagnosed, kept);
    }
    if let Some(stored) = original_of(store, &diagnosed)? {
        let is_farms_word = |origin| {
            origin == Origin::BuildData
                || (origin == Origin::Submit
                    && diagnosed.report.sender.framework != Framework::Ports)
        };
        if !stored.is_listed && (is_farms_word(stored.origin) || is_farms_word(diagnosed.origin)) {
            store.set_listed(stored.id)?;
        }
        return match (stored.origin, diagnosed.origin) {
            (_, Origin::BuildData) => Ok(Added::CopyOf(stored.id)),
            (Origin::BuildData, _) => add_late_mail(store, reader, now, stored, diagnosed, kept),
            _ => add_copy(store, reader, now, stored, diagnosed, kept),
        };
    }
    let report = &diagnosed.report;
    // A clock that ran ahead may have moved the horizon too far, so the retention is checked
    // too.
    if report.dated < now - reader.config.retention && report.dated <= store.horizon()? {
        return Ok(Added::TooOld);
    }
    let recipients = reader.config.recipients(&report.watch_key());
    // A success is always tracked, since it may arrive before the failure that it ends.
    let tracking = if recipients.is_empty() && report.outcome.is_failure() {
        Tracking::Unwatched
    } else {
        tracking_of(reader, &diagnosed)
    };
    let id = store.add_report(&diagnosed, tracking, now)?;
    if report.outcome == Outcome::Built {
        let good = GoodBuild::of(report);
        // A trial's good build says nothing of where the port builds.
        if !report.branch().is_trial() {
            store.save_good_build(&report.farm, &report.port, &good, kept.inputs.as_ref())?;
        }
    } else {
        keep_log(store, reader, now, id, &kept)?;
    }
    route_report(store, now, id, &recipients)?;
    locate_jail_of(store, now, report, diagnosed.origin)?;
    let outcome = if report.outcome.is_failure() {
        "failed"
    } else {
        "did not fail"
    };
    let recipients = count(recipients.len(), "recipient");
    info!(
        report = id.0,
        "{} {outcome} on {}; for {recipients}", report.port, report.target
    );
    Ok(Added::New(id))
}

/// Stores the text that a failed build was diagnosed from, and its inputs.
pub fn keep_log(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    report: ReportId,
    kept: &Kept,
) -> Result<()> {
    if let Some(text) = &kept.text {
        store.save_log(report, text, &reader.revision, now)?;
    }
    if let Some(inputs) = &kept.inputs {
        store.save_inputs(report, inputs)?;
    }
    Ok(())
}

/// The stored report of the same run of the same build, if there is one.
pub fn original_of(store: &Store, diagnosed: &DiagnosedReport) -> Result<Option<StoredReport>> {
    let alike = store.reports_like(&diagnosed.report)?;
    if alike.is_empty() {
        return Ok(None);
    }
    // Build data has exact times, so it is told from a copy without the newest report.
    let newest = match diagnosed.origin {
        Origin::BuildData => None,
        _ => store.newest_beside(&diagnosed.report)?,
    };
    Ok(copy::find_original(alike, diagnosed, newest.as_ref()))
}

/// Addresses a report to those who still wait for news of its port.
fn inherit_maintainers(store: &Store, report: &mut Report) -> Result<()> {
    if !report.outcome.is_failure() {
        // A fix must reach whoever heard of the failure.
        if let Some(known) = store.known_maintainers(&report.farm, &report.port, &report.target)? {
            report.maintainers = known;
        }
    } else if report.sender.addressees == Addressees::Committers
        && let Some(previous) = store.report_before(report)?
        && previous.report.outcome.is_failure()
    {
        report.add_maintainers(&previous.report.maintainers);
    }
    Ok(())
}

/// Completes a report that was first found in build data, now that its mail or log has arrived.
/// The mail's fields replace the stored ones. Its diagnosis does too, unless the whole log has
/// been fetched.
fn add_late_mail(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut stored: StoredReport,
    mailed: DiagnosedReport,
    kept: Kept,
) -> Result<Added> {
    stored.report = Report {
        flavor: stored
            .report
            .flavor
            .clone()
            .or(mailed.report.flavor.clone()),
        // The builder's data has borne the mail out.
        reporter: Reporter::Unknown,
        ..mailed.report
    };
    stored.origin = mailed.origin;
    if kept.text.is_some() && !stored.basis.is_log() {
        stored.diagnosis = mailed.diagnosis;
        if mailed.origin != Origin::Mail {
            stored.basis = mailed.basis;
        }
        keep_log(store, reader, now, stored.id, &kept)?;
    }
    store.count_late_mail(stored.id)?;
    store.update_report(&stored)?;
    offer_report(store, reader, now, &stored)?;
    Ok(Added::New(stored.id))
}

/// Takes from a copy what the stored report lacks. Hydra mails each of a job's maintainers a
/// copy of their own, and a file that was still being written gives more when it is read again.
pub fn add_copy(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut stored: StoredReport,
    copy: DiagnosedReport,
    kept: Kept,
) -> Result<Added> {
    let mut has_changed = stored.report.add_maintainers(&copy.report.maintainers);
    if stored.report.commit.is_none() && copy.report.commit.is_some() {
        stored.report.commit.clone_from(&copy.report.commit);
        has_changed = true;
    }
    if matches!(copy.report.reporter, Reporter::Address(_))
        && !matches!(stored.report.reporter, Reporter::Address(_))
    {
        stored.report.reporter = copy.report.reporter.clone();
        has_changed = true;
    }
    let has_errors = |diagnosis: &Diagnosis| matches!(diagnosis.evidence, Evidence::Errors(_));
    let shows_more = !stored.basis.is_log()
        && (copy.basis.is_log() || (!has_errors(&stored.diagnosis) && has_errors(&copy.diagnosis)));
    if kept.text.is_some() && shows_more {
        if copy.origin == Origin::LogFolder {
            stored.report = Report {
                maintainers: stored.report.maintainers.clone(),
                ..copy.report
            };
        }
        if copy.basis.is_log() {
            stored.basis = copy.basis;
        }
        stored.diagnosis = copy.diagnosis;
        keep_log(store, reader, now, stored.id, &kept)?;
        has_changed = true;
    }
    if has_changed {
        store.update_report(&stored)?;
        offer_report(store, reader, now, &stored)?;
    }
    Ok(Added::CopyOf(stored.id))
}

/// Queues a stored report for those who watch it now.
pub fn offer_report(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    stored: &StoredReport,
) -> Result<()> {
    let recipients = reader.config.recipients(&stored.report.watch_key());
    if !recipients.is_empty() {
        store.track(stored.id, tracking_of(reader, stored))?;
    }
    route_report(store, now, stored.id, &recipients)
}

fn route_report(
    store: &Transaction,
    now: Time,
    report: ReportId,
    recipients: &[Address],
) -> Result<()> {
    for address in recipients {
        store.route(report, store.add_recipient(address, now)?)?;
    }
    Ok(())
}

/// How a report is tracked once somebody watches it.
fn tracking_of(reader: &Reader, diagnosed: &DiagnosedReport) -> Tracking {
    if !diagnosed.basis.is_log() && reader.can_fetch(&diagnosed.report) {
        Tracking::TrackedWithLog
    } else {
        Tracking::Tracked
    }
}

/// Build data names the failed phase, and says nothing else about the error.
pub fn undiagnosed(reader: &Reader, report: Report) -> DiagnosedReport {
    let basis = if report.outcome.is_failure() {
        reader.pending(&report)
    } else {
        Basis::default()
    };
    let diagnosis = Diagnosis {
        phase: report.phase.clone(),
        ..Diagnosis::default()
    };
    DiagnosedReport {
        report,
        diagnosis,
        basis,
        echoes: Vec::new(),
        origin: Origin::BuildData,
    }
}
