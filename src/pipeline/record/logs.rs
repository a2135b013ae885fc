//! Takes in a fetched log, or decides when one that could not be had is asked for again.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use crate::base::retry::Retry;
use crate::base::time::{Time, days};
use crate::config::Config;
use crate::diagnose::{Evidence, Facts};
use crate::digest::Topic;
use crate::fetch::{Unavailable, host_of};
use crate::intake::habits::Fixes;
use crate::intake::{Origin, Outcome, Report};
use crate::pipeline::Reader;
use crate::pipeline::alarms::raising::{HOST_FAULT, note_no_trouble, note_trouble_with};
use crate::pipeline::reader::FetchedLog;
use crate::pipeline::record::reports::{keep_log, offer_report};
use crate::pipeline::tree::fixes::learn_from_good_log;
use crate::poudriere::links::split_log_url;
use crate::poudriere::names::split_package;
use crate::store::{AlarmKind, DueLog, Transaction};
use crate::track::copy::ZONE_SLACK;
use crate::track::{Basis, StoredReport};

/// Builders delete old logs, so only the absence of one younger than this says anything.
const LOGS_EXPECTED_FOR: Duration = days(7);

/// Records one try for a log, and gives the time of the next if there is to be one. Without the
/// log, the report keeps the diagnosis of its mail.
pub fn log_arrived(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    due: DueLog,
    result: Result<FetchedLog, Unavailable>,
) -> Result<Option<Time>> {
    let Some(mut stored) = store.find_report(due.report)? else {
        return Ok(None);
    };
    // No error is missed for want of a good build's log.
    if result.is_ok() || stored.report.outcome != Outcome::Built {
        judge_host(store, &reader.config, now, &stored, result.as_ref().err())?;
    }
    let tries = due.tries + 1;
    let mut retry = Retry::Log
        .is_due_after(tries)
        .then(|| now + Retry::Log.pause_after(tries));
    if stored.report.outcome == Outcome::Built {
        retry = retry.filter(|_| result.as_ref().is_err_and(Unavailable::is_hosts_fault));
        store.count_log_try(stored.id, retry)?;
        if let Ok(log) = result {
            learn_from_good_log(store, stored, &log.analysis.facts.inputs)?;
        }
        return Ok(retry);
    }
    match result {
        Ok(mut log) => {
            retry = retry.filter(|_| reader.is_cut_short(&stored.report, &log.analysis));
            if retry.is_some() {
                log.basis = Basis::LogStart;
                log.analysis.diagnosis.evidence = Evidence::Unknown;
            }
            take_log(store, reader, now, &mut stored, log)?;
        }
        Err(why) => {
            let port = &stored.report.port;
            info!(report = stored.id.0, "{port}: the log {why}");
            if matches!(why, Unavailable::Bug(_)) {
                let link = stored.report.log_url.as_deref().unwrap_or_default();
                store.add_notice(
                    Topic::Unreadable,
                    &format!("The log of {port} {why}: {link}"),
                )?;
            }
            // A folder that is being copied may get the log after the data that lists it.
            let is_on_its_way = matches!(why, Unavailable::Gone(_) | Unavailable::Empty)
                && stored
                    .report
                    .log_url
                    .as_ref()
                    .is_some_and(|link| reader.config.is_mirrored_on_disk(link));
            retry = retry.filter(|_| why.is_hosts_fault() || is_on_its_way);
            stored.basis = Basis::NoLog(why.to_string());
        }
    }
    store.update_report(&stored)?;
    store.count_log_try(stored.id, retry)?;
    // A blocker that nobody watches has only its newest log fetched. If that is gone, an earlier
    // serves.
    if stored.origin == Origin::BuildData
        && matches!(stored.basis, Basis::NoLog(_))
        && retry.is_none()
    {
        let earlier = store
            .failure_before(&stored)?
            .filter(|earlier| earlier.origin == Origin::BuildData);
        earlier.map_or(Ok(()), |earlier| store.want_log(earlier.id))?;
    }
    // A blocker's log may show that it has a watched maintainer.
    if stored.origin == Origin::BuildData {
        offer_report(store, reader, now, &stored)?;
    }
    Ok(retry)
}

/// Counts the result of a try for or against the log's host.
fn judge_host(
    store: &Transaction,
    config: &Config,
    now: Time,
    stored: &StoredReport,
    trouble: Option<&Unavailable>,
) -> Result<()> {
    let link = stored.report.log_url.as_deref().unwrap_or_default();
    let Some(host) = host_of(&config.log_hosts, link) else {
        return Ok(());
    };
    let Some(why) = trouble else {
        return note_no_trouble(store, AlarmKind::Logs, host.url.as_str());
    };
    let Report { farm, target, .. } = &stored.report;
    let weight = if store.is_retired(farm, target)? {
        // Its builder may have left, which says nothing of the host.
        return Ok(());
    } else if why.is_hosts_fault() {
        HOST_FAULT
    } else if now.since(stored.report.dated) < LOGS_EXPECTED_FOR {
        1
    } else {
        return Ok(());
    };
    note_trouble_with(
        store,
        now,
        AlarmKind::Logs,
        host.url.as_str(),
        &why.to_string(),
        weight,
    )
}

/// Replaces the diagnosis of a mail's text by that of the whole log.
fn take_log(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    stored: &mut StoredReport,
    log: FetchedLog,
) -> Result<()> {
    let FetchedLog {
        analysis,
        kept,
        basis,
    } = log;
    if is_of_another_build(stored, &analysis.facts) {
        stored.basis = Basis::NoLog("is of another build".into());
        return Ok(());
    }
    // A rebuild under the same name may have replaced the log, so one that shows no error does
    // not outweigh a mail that does, or a mail of another run.
    let starts = stored
        .report
        .claimed_times()
        .started
        .zip(analysis.facts.started);
    let mail_says_more = match stored.diagnosis.evidence {
        Evidence::Errors(_) => true,
        Evidence::LastWords(_) => starts.is_some_and(|(mailed, logged)| mailed != logged),
        Evidence::Unknown => false,
    };
    if basis == Basis::LogStart && stored.diagnosis.evidence.is_known() {
        stored.basis = Basis::NoLog("is cut short".into());
        return Ok(());
    }
    if analysis.diagnosis.headline.is_none() && mail_says_more {
        stored.basis = Basis::NoLog("shows no error".into());
        return Ok(());
    }
    let headline = analysis
        .diagnosis
        .headline
        .as_ref()
        .map_or("no error found", |line| &line.text);
    info!(
        report = stored.id.0,
        "{}: fetched the log: {headline}", stored.report.port
    );

    stored.report.learn(&analysis.facts);
    stored.report.distrust_future_start(now);
    let mut echoes = match &stored.diagnosis.evidence {
        Evidence::Errors(errors) => errors.clone(),
        _ => Vec::new(),
    };
    echoes.retain(|echo| !analysis.diagnosis.evidence.fingerprints().contains(echo));
    stored.echoes = echoes;
    stored.diagnosis = analysis.diagnosis;
    stored.basis = basis;
    keep_log(store, reader, now, stored.id, &kept)
}

/// Anyone can mail a link to any real log. It bears a poudriere mail out only if it is of that
/// package and jail, and no older than the mail says.
fn is_of_another_build(stored: &StoredReport, facts: &Facts) -> bool {
    let report = &stored.report;
    let starts = facts.started.zip(report.claimed_times().started);
    let is_elsewhere = |link: &String| split_log_url(link, &report.target).is_none();
    stored.origin == Origin::Mail
        && report.sender.fixes == Fixes::InBuildData
        && (facts
            .package
            .as_ref()
            .is_some_and(|package| split_package(package).0 != split_package(&report.package).0)
            || (facts
                .target
                .as_ref()
                .is_some_and(|target| *target != report.target)
                && report.log_url.iter().all(is_elsewhere))
            || starts.is_some_and(|(logged, mailed)| logged + ZONE_SLACK < mailed))
}
