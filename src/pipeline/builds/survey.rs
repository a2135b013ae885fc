//! Stores which watched ports a jail skips or ignores, and asks for the logs of their blockers.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use crate::base::sanitize::one_line;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::config::{Config, Watch};
use crate::intake::build_entry::Jail;
use crate::intake::{Outcome, WatchKey};
use crate::pipeline::Reader;
use crate::pipeline::reader::Kept;
use crate::pipeline::record::reports::{add_report, undiagnosed};
use crate::poudriere::build_data::{Build, BuildData};
use crate::poudriere::target::may_succeed;
use crate::store::{JailRow, Store, Transaction};

use crate::track::missing::{Blocker, Listing, Surveyor};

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

/// Returns a port's maintainers if somebody watches the port in this jail.
pub fn watched_maintainers(
    config: &Config,
    jail: &JailRow,
    port: &str,
    maintainers: &Maintainers,
) -> Result<Option<Vec<String>>> {
    let needs_maintainers = config.watches.iter().any(Watch::names_maintainers);
    let maintainers = if needs_maintainers {
        maintainers.of(port)?
    } else {
        Vec::new()
    };
    let key = WatchKey {
        farm: &jail.farm,
        port,
        target: &jail.target,
        maintainers: &maintainers,
    };
    Ok(config.watches(&key).then_some(maintainers))
}

/// Returns a surveyor that knows what is missing in the jails that this one may succeed.
pub fn begin_survey(store: &Store, row: &JailRow) -> Result<Surveyor> {
    let mut surveyor = Surveyor::default();
    for older in store.jails()? {
        if older.farm == row.farm
            && may_succeed(&row.target, &older.target)
            && let Some(survey) = store.survey(&older)?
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
    let before = store.survey(row)?;
    let first_run = store.first_survey_time()?.unwrap_or(now);
    let mut survey = surveyor.finish(before.as_ref(), first_run, |package, listing| {
        describe_blocker(store, reader, now, row, package, listing, maintainers)
    })?;
    (survey.farm, survey.target) = (row.farm.clone(), row.target.clone());
    if before.as_ref() == Some(&survey) {
        return Ok(());
    }
    if reader.config.watches.iter().any(Watch::is_per_maintainer) {
        for missing in &survey.ports {
            for address in reader
                .config
                .recipients(&survey.watch_key(&missing.port, &missing.maintainers))
            {
                store.add_recipient(&address, now)?;
            }
        }
    }
    store.save_survey(row.id, &survey)
}

/// Describes a blocker. If it failed, its report is stored and its log is fetched, although
/// nobody may watch it.
fn describe_blocker(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    row: &JailRow,
    package: &str,
    listing: Option<&Listing>,
    maintainers: &Maintainers,
) -> Result<Blocker> {
    let mut blocker = Blocker {
        port: package.to_owned(),
        package: package.to_owned(),
        maintainers: Vec::new(),
        ignored_for: None,
        report: None,
    };
    let Some(Listing { build, entry }) = listing else {
        return Ok(blocker);
    };
    let build = Build {
        name: build.name.clone(),
        started: build.started,
        as_of: now,
        data: BuildData::default(),
    };
    let mut report = Jail {
        farm: &row.farm,
        target: &row.target,
        url: &row.url,
    }
    .report(&build, entry, Outcome::Failed);
    blocker.port.clone_from(&report.port);
    blocker.maintainers = maintainers.of(&report.port)?;
    blocker.ignored_for = entry
        .reason
        .as_deref()
        .map(|reason| one_line(&mask(reason), 300));
    if blocker.ignored_for.is_none() {
        report.maintainers.clone_from(&blocker.maintainers);
        blocker.report = add_report(
            store,
            reader,
            now,
            undiagnosed(reader, report),
            Kept::default(),
        )?
        .id();
        blocker
            .report
            .map(|report| store.want_log(report))
            .transpose()?;
    }
    Ok(blocker)
}
