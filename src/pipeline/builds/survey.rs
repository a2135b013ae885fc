//! Stores which watched ports a jail skips or ignores, and asks for the logs of their blockers.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use crate::base::time::Time;
use crate::config::Watch;
use crate::intake::build_entry::Jail;
use crate::intake::{Outcome, Report, WatchKey};
use crate::mail::name;
use crate::pipeline::Reader;
use crate::pipeline::reader::Kept;
use crate::pipeline::record::reports::{add_report, undiagnosed};
use crate::poudriere::build_data::{Build, BuildData};
use crate::poudriere::target::may_succeed;
use crate::store::{JailRow, Store, Transaction};

use crate::track::jail::survey::{LatestListing, SurveyedBlocker, Surveyor, shown_reason};

/// Finds who maintains the ports of one farm, which build data does not say.
pub struct Maintainers<'a> {
    store: &'a Store,
    /// The maintainers of each port that has been looked up.
    known: RefCell<HashMap<String, Vec<String>>>,
    reported: HashMap<String, Vec<String>>,
}

impl<'a> Maintainers<'a> {
    pub fn new(store: &'a Store, farm: &str) -> Result<Maintainers<'a>> {
        Ok(Maintainers {
            store,
            known: RefCell::default(),
            reported: store.reported_maintainers(farm)?,
        })
    }

    /// Returns the maintainer in the ports tree, or else those in the port's earlier reports.
    pub fn of(&self, port: &str) -> Result<Vec<String>> {
        if let Some(known) = self.known.borrow().get(port) {
            return Ok(known.clone());
        }
        let in_tree = self.store.tree_port(port)?.and_then(|port| port.maintainer);
        let found = in_tree
            .map(|address| vec![address])
            .or_else(|| self.reported.get(port).cloned());
        let mut known = self.known.borrow_mut();
        Ok(known
            .entry(port.to_owned())
            .or_insert(found.unwrap_or_default())
            .clone())
    }
}

/// Returns a surveyor that knows what is missing in the jails that this one may succeed.
pub fn begin_survey(store: &Store, row: &JailRow) -> Result<Surveyor> {
    let mut surveyor = Surveyor::default();
    for older in store.jails()? {
        if older.farm == row.farm
            && may_succeed(&row.target, &older.target)
            && let Some(survey) = store.survey(older.id)?
        {
            surveyor.inherit(&survey);
        }
    }
    Ok(surveyor)
}

pub fn save_survey(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    row: &JailRow,
    surveyor: Surveyor,
    maintainers: &Maintainers,
) -> Result<()> {
    let before = store.survey(row.id)?;
    let first_run = store.first_survey_time()?.unwrap_or(now);
    let survey = surveyor.finish(before.as_ref(), first_run, |package, listing| {
        describe_blocker(store, reader, now, row, package, listing, maintainers)
    })?;

    if before.as_ref() == Some(&survey) {
        return Ok(());
    }
    if reader.config.watches.iter().any(Watch::is_per_maintainer) {
        for missing in &survey.ports {
            for address in reader.config.recipients(&WatchKey {
                farm: &row.farm,
                port: &missing.port,
                target: &row.target,
                maintainers: &missing.maintainers,
            }) {
                store.add_recipient(&address, now)?;
            }
        }
    }
    store.save_survey(row.id, &survey)
}

/// Describes a blocker, given its last `listings`. If it failed, those builds are stored as reports
/// and the newest log is fetched, although nobody may watch it.
fn describe_blocker(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    row: &JailRow,
    package: &str,
    listings: &[LatestListing],
    maintainers: &Maintainers,
) -> Result<SurveyedBlocker> {
    let newest = listings.last().map(|listing| &listing.entry);
    let port = newest.map_or(package.to_owned(), |entry| name(entry.port()));
    let maintainers = maintainers.of(&port)?;
    let jail = Jail {
        farm: &row.farm,
        target: &row.target,
        url: &row.url,
    };
    let mut reports = Vec::new();
    for listing in listings.iter().rev().filter(|listing| listing.has_failed) {
        let build = Build {
            name: listing.build.clone(),
            started: listing.started,
            as_of: now,
            data: BuildData::default(),
        };
        let report = Report {
            maintainers: maintainers.clone(),
            ..jail.report(&build, &listing.entry, Outcome::Failed)
        };
        reports.extend(
            add_report(
                store,
                reader,
                now,
                undiagnosed(reader, report),
                Kept::default(),
            )?
            .id(),
        );
    }
    reports
        .first()
        .map_or(Ok(()), |newest| store.want_log(*newest))?;
    let is_ignored = listings.last().is_some_and(|listing| !listing.has_failed);
    let reason = newest.and_then(|entry| entry.reason.as_deref());
    Ok(SurveyedBlocker {
        port,
        package: package.to_owned(),
        maintainers,
        ignored_for: is_ignored
            .then(|| shown_reason(reason.unwrap_or("is ignored by the builder"))),
        report: reports.first().copied(),
        earlier_reports: reports.into_iter().skip(1).collect(),
    })
}
