//! Keeps apart the reports that must not end or replace one another: those of trials, and
//! those of different senders.
//!
//! A port's reports are split into histories, and each history makes failures of its own. So a mail
//! from a stranger can add a failure, and can never close or replace somebody else's.

use std::collections::{BTreeMap, HashMap};

use super::same::{Sameness, same_failure};
use super::{StoredReport, TargetKey};
use crate::intake::habits::Framework;
use crate::intake::{Origin, Reporter};

/// On whose word a report rests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Authority {
    /// poudriere's own reports, and whatever was given to `submit`.
    Builder,
    /// Any other mail, by its address. That is unknown for mail stored by format 1 or 2.
    Mail(Option<String>),
    /// Mail that failed DMARC, or a poudriere mail that a stranger sent and that no log bears out.
    Unverified,
}

/// The address from which the FreeBSD cluster reports.
const CLUSTER_ADDRESS: &str = "pkg-fallout@freebsd.org";

/// `trusted` has the addresses that are known to be those of the port's builder. It is `None` while
/// nothing but unproven mail speaks of the port, so that no address is better than another.
fn authority(stored: &StoredReport, trusted: Option<&[&Reporter]>) -> Authority {
    let is_poudriere = stored.report.sender.framework == Framework::Ports;
    match &stored.report.reporter {
        // A log from a listed host bears the mail out.
        Reporter::FailedDmarc if !(is_poudriere && stored.basis.is_log()) => Authority::Unverified,
        reporter @ Reporter::Address(_)
            if is_poudriere
                && !stored.basis.is_log()
                && trusted.is_some_and(|trusted| !trusted.contains(&reporter)) =>
        {
            Authority::Unverified
        }
        _ if is_poudriere => Authority::Builder,
        Reporter::Address(address) => Authority::Mail(Some(address.clone())),
        _ if stored.origin == Origin::Mail => Authority::Mail(None),
        _ => Authority::Builder,
    }
}

/// Splits a port's reports, which are in the order of their builds, into histories in that order.
/// Those of its branches come first. Each trial has its own, so that it never ends or hides a
/// branch's failure.
pub fn histories(reports: Vec<StoredReport>) -> Vec<Vec<StoredReport>> {
    let mut by_trial: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for stored in reports {
        let trial = Some(stored.report.branch()).filter(|branch| branch.is_trial());
        by_trial.entry(trial.cloned()).or_default().push(stored);
    }
    by_trial
        .into_values()
        .flat_map(histories_by_authority)
        .collect()
}

/// Splits reports, which are in the order of their builds, into histories in that order.
/// A success on the builder's authority is in all of them. Mail from an unknown address goes with
/// that of the first known one.
fn histories_by_authority(reports: Vec<StoredReport>) -> Vec<Vec<StoredReport>> {
    let cluster = Reporter::Address(CLUSTER_ADDRESS.into());
    // Anyone can link to a real log, so only the first address that did is taken for the builder's.
    let has_log_and_address = |stored: &&StoredReport| {
        stored.basis.is_log() && matches!(stored.report.reporter, Reporter::Address(_))
    };
    let first_with_log = reports
        .iter()
        .filter(has_log_and_address)
        .min_by_key(|stored| stored.id);
    let of_cluster = reports
        .iter()
        .find(|stored| stored.report.reporter == cluster);
    let trusted: Vec<_> = first_with_log
        .into_iter()
        .chain(of_cluster)
        .map(|stored| &stored.report.reporter)
        .collect();
    let has_builders_own_failure = reports.iter().any(|stored| {
        stored.origin != Origin::Mail && stored.basis.is_log() && stored.report.outcome.is_failure()
    });
    let trusted = (has_builders_own_failure || !trusted.is_empty()).then_some(&trusted[..]);
    let mut authorities: Vec<_> = reports
        .iter()
        .map(|stored| authority(stored, trusted))
        .collect();
    trust_farms_own_address(&reports, &mut authorities);
    protect_borne_out_errors(&reports, &mut authorities);
    if authorities.windows(2).all(|pair| pair[0] == pair[1]) {
        return vec![reports];
    }
    let first_address = authorities
        .iter()
        .find(|authority| matches!(authority, Authority::Mail(Some(_))))
        .cloned();
    for authority in &mut authorities {
        if let (Authority::Mail(None), Some(first)) = (&*authority, &first_address) {
            *authority = first.clone();
        }
    }
    let mut histories: BTreeMap<_, Vec<_>> = authorities
        .iter()
        .map(|authority| (authority, Vec::new()))
        .collect();
    for (stored, authority) in reports.into_iter().zip(&authorities) {
        if *authority == Authority::Builder && !stored.report.outcome.is_failure() {
            histories
                .values_mut()
                .for_each(|history| history.push(stored.clone()));
        } else {
            histories.entry(authority).or_default().push(stored);
        }
    }
    histories.into_values().collect()
}

/// Joins the mail of the first address that reported a port to the builder's own reports, if the
/// farm has confirmed one of its builds. A failure that is both mailed and polled is then one.
fn trust_farms_own_address(reports: &[StoredReport], authorities: &mut [Authority]) {
    let mailed = || {
        reports
            .iter()
            .zip(&*authorities)
            .filter(|(_, authority)| matches!(authority, Authority::Mail(Some(_))))
    };
    let Some((_, first)) = mailed().min_by_key(|(stored, _)| stored.id) else {
        return;
    };
    let first = first.clone();
    if mailed().any(|(stored, authority)| *authority == first && stored.is_listed) {
        authorities
            .iter_mut()
            .filter(|authority| **authority == first)
            .for_each(|authority| *authority = Authority::Builder);
    }
}

/// Returns whether more than a mail's own words speak for a report: a listed host's log or build
/// data, or somebody who may write to the spool.
fn is_borne_out(stored: &StoredReport) -> bool {
    stored.origin != Origin::Mail || stored.basis.is_log() || stored.is_listed
}

/// Decides, on each target, which poudriere mails go with the builder's own reports.
///
/// A mail that nothing bears out may not replace an error that is borne out, whatever its From
/// says. An unverified mail may replace no error at all. But either goes with the builder's reports
/// where it replaces nothing, or where the next report that is borne out has its error. Genuine
/// mail can lose its log or fail DMARC, and must not be told twice for that.
fn protect_borne_out_errors(reports: &[StoredReport], authorities: &mut [Authority]) {
    let is_same = |one: &StoredReport, other: &StoredReport| {
        matches!(same_failure(one, other, true), Sameness::Same(_))
    };
    let (mut upcoming, mut is_confirmed) = (HashMap::new(), vec![false; reports.len()]);
    for (index, stored) in reports.iter().enumerate().rev() {
        if authorities[index] == Authority::Builder && is_borne_out(stored) {
            upcoming.insert(stored.target_key(), stored);
        } else if let Some(next) = upcoming.get(&stored.target_key()) {
            is_confirmed[index] = next.diagnosis.evidence.is_known() && is_same(stored, next);
        }
    }
    // For each failing target, the report that shows its error, and whether that is borne out.
    let mut failing: HashMap<TargetKey, (&StoredReport, bool)> = HashMap::new();
    for ((stored, authority), is_confirmed) in reports.iter().zip(authorities).zip(is_confirmed) {
        if stored.report.sender.framework != Framework::Ports {
            continue;
        } else if !stored.report.outcome.is_failure() {
            failing.remove(&stored.target_key());
            continue;
        }
        let is_trusted = *authority == Authority::Builder;
        let is_proven = is_confirmed || (is_trusted && is_borne_out(stored));
        let known = failing.get(&stored.target_key()).copied();
        let repeats = known.is_some_and(|(known, _)| is_same(known, stored));
        let joins = is_proven
            || known.is_none_or(|(known, is_protected)| {
                // Another maintainer's name would take the failure from those who watch it.
                let keeps_maintainers = known.report.maintainers.iter().all(|maintainer| {
                    stored
                        .report
                        .maintainers
                        .iter()
                        .any(|own| own.eq_ignore_ascii_case(maintainer))
                });
                (is_trusted && !is_protected) || (repeats && keeps_maintainers)
            });
        *authority = if joins {
            Authority::Builder
        } else {
            Authority::Unverified
        };
        let shows_less = known.is_some_and(|(known, is_protected)| {
            repeats
                && known.diagnosis.evidence.is_known()
                && (!stored.diagnosis.evidence.is_known() || (is_protected && !is_proven))
        });
        if let Some((_, is_protected)) =
            failing.get_mut(&stored.target_key()).filter(|_| shows_less)
        {
            *is_protected |= is_proven;
        } else if joins {
            let stays_protected = repeats && known.is_some_and(|(_, is_protected)| is_protected);
            failing.insert(stored.target_key(), (stored, is_proven || stays_protected));
        }
    }
}
