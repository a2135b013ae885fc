//! Decides which good builds to look for and which of their logs to fetch, and takes in the
//! results.
//!
//! For each failure, the jail in which it began is searched first. The other jails' stored builds
//! then say where the port builds. Their builders are asked only if there is nothing to compare
//! with yet.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use tracing::info;

use crate::base::retry::Retry;
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::config::Config;
use crate::fetch::good_builds::{SEARCH_DEPTH, Search, SearchEnd, Searched};
use crate::fetch::{HostIndex, Unavailable, host_index};
use crate::intake::Outcome;
use crate::intake::build_entry::Jail;
use crate::pipeline::Reader;
use crate::poudriere::build_data::{Build, BuildData};
use crate::query::View;
use crate::store::{JailRow, PortId, Store, Transaction};
use crate::track::{Failure, FailureId, GoodBuild};

/// How far another jail is searched for a build to fall back on. Only a recent one shows that the
/// port builds there now.
const FALLBACK_DEPTH: u32 = 3;

/// Which jail is searched for good builds, how many builds back, and for which failures.
pub struct GoodLogSearch {
    jail: JailRow,
    depth: u32,
    /// Each failure, with the start of its present stretch.
    failures: Vec<(FailureId, Time)>,
}

/// The next thing to do for one failure.
enum Need<'a> {
    Search {
        jail: &'a JailRow,
        depth: u32,
        before: Time,
    },
    Log(PortId, String),
}

/// What is to be asked next, for all open failures together.
#[derive(Default)]
pub struct GoodLogPlan {
    /// At most one for each host, since a search holds its jail's stored builds in memory.
    pub searches: BTreeMap<Option<HostIndex>, (GoodLogSearch, Search)>,
    /// The links of the good logs, those for the most damaging failures first.
    pub logs: Vec<(PortId, String)>,
}

/// Plans the next step for each open failure that lacks a good log to be compared with. Nobody
/// would read the comparison of a failure that is muted for everyone, or is the builder's fault.
pub fn plan_good_logs(store: &Store, reader: &Reader, now: Time) -> Result<GoodLogPlan> {
    let mut plan = GoodLogPlan::default();
    let mut jails = store.jails()?;
    jails.retain(|jail| reader.may_read_build_data(&jail.url));
    if jails.is_empty() {
        return Ok(plan);
    }
    let mutes = store.mutes()?;
    let mut failures = View::new(store, &reader.config, now).watched_failures()?;
    failures.retain(|failure| {
        let is_muted = mutes.iter().any(|mute| mute.covers(failure, None, now));
        failure.is_port()
            && failure.trial().is_none()
            && failure.state(now).is_open()
            && !failure.blames_builder()
            && !is_muted
    });
    failures.sort_by_key(|failure| Reverse(failure.skipped()));
    let mut planned_links = HashSet::new();
    for failure in &failures {
        match need_of(store, reader, now, failure, &jails)? {
            Some(Need::Log(port, url)) if planned_links.insert(url.clone()) => {
                plan.logs.push((port, url))
            }
            Some(Need::Search {
                jail,
                depth,
                before,
            }) => {
                let (owners, search) = match plan
                    .searches
                    .entry(host_index(&reader.config.log_hosts, &jail.url))
                {
                    Entry::Occupied(planned) => planned.into_mut(),
                    Entry::Vacant(free) => {
                        free.insert(new_search(store, &reader.config, jail, depth)?)
                    }
                };
                if (owners.jail.id, owners.depth) == (jail.id, depth) {
                    owners.failures.push((failure.id, failure.since));
                    search.wanted.insert(failure.port.clone(), before);
                }
            }
            _ => {}
        }
    }
    Ok(plan)
}

fn new_search(
    store: &Store,
    config: &Config,
    jail: &JailRow,
    depth: u32,
) -> Result<(GoodLogSearch, Search)> {
    let search = Search {
        url: jail.url.clone(),
        wanted: Default::default(),
        stored: store.stored_builds(jail.id)?,
        depth,
        is_on_disk: config.is_on_disk(&jail.url),
    };
    Ok((
        GoodLogSearch {
            jail: jail.clone(),
            depth,
            failures: Vec::new(),
        },
        search,
    ))
}

/// Stores the inputs from a good build's log, or when to ask for it again.
pub fn good_log_arrived(
    store: &Transaction,
    now: Time,
    port: PortId,
    url: &str,
    inputs: Result<Packed, Unavailable>,
) -> Result<()> {
    let trouble = inputs
        .as_ref()
        .inspect_err(|why| info!("the good log {url} {why}"))
        .err();
    let retry = trouble
        .filter(|why| why.may_pass())
        .map(|_| now + Retry::GoodLog.pause_after(1));
    store.save_good_log(port, url, inputs.as_ref().ok(), retry)
}

/// Returns the next step towards a good log to compare the failure with, or `None` if there is
/// nothing to do now. The steps are: search the jail in which it began, fetch the best good
/// log that is known, and search the farm's other jails.
fn need_of<'j>(
    store: &Store,
    reader: &Reader,
    now: Time,
    failure: &Failure,
    jails: &'j [JailRow],
) -> Result<Option<Need<'j>>> {
    let Some(first) = failure.first_target() else {
        return Ok(None);
    };
    let lead = store.report(first.first)?;
    let of_farm = || jails.iter().filter(|jail| jail.farm == failure.farm);
    if let Some(jail) = of_farm().find(|jail| jail.target == lead.report.target)
        && !store.is_searched(failure, jail.id, SEARCH_DEPTH, now)?
    {
        return Ok(Some(Need::Search {
            jail,
            depth: SEARCH_DEPTH,
            before: lead.report.time(),
        }));
    }
    let port = store.port_of(failure.id)?;
    let record = View::new(store, &reader.config, now).record_of(port)?;
    let is_usable = |build: &&GoodBuild| build.has_inputs || build.log_due.is_some();
    let baseline = record.baselines(&lead.report).into_iter().find(is_usable);
    let can_compare = store.first_report_with_inputs(failure.id, first)?.is_some();
    if let Some(GoodBuild {
        log_due: Some(due),
        log_url: Some(url),
        ..
    }) = baseline
        && can_compare
        && *due <= now
        && reader.may_read_build_data(url)
    {
        return Ok(Some(Need::Log(port, url.clone())));
    }
    for jail in
        of_farm().filter(|jail| jail.retirement.is_none() && jail.target != lead.report.target)
    {
        let fails_there = failure
            .failing()
            .any(|on_target| on_target.target == jail.target);
        let depth = if can_compare && baseline.is_none() && !fails_there {
            FALLBACK_DEPTH
        } else {
            0
        };
        if !store.is_searched(failure, jail.id, depth, now)? {
            return Ok(Some(Need::Search {
                jail,
                depth,
                before: now,
            }));
        }
    }
    Ok(None)
}

/// Stores the good builds that a search has found, and how far it has looked.
pub fn search_ended(
    store: &Transaction,
    now: Time,
    searching: &GoodLogSearch,
    searched: Searched,
) -> Result<()> {
    let row = &searching.jail;
    for build in &searched.downloaded {
        store.save_searched_build(row.id, build)?;
    }
    let jail = Jail {
        farm: &row.farm,
        target: &row.target,
        url: &row.url,
    };
    for sighting in searched.sightings {
        let build = Build {
            name: sighting.build,
            started: sighting.started,
            as_of: now,
            data: BuildData::default(),
        };
        let report = jail.report(&build, &sighting.entry, Outcome::Built);
        store.save_good_build(&report.farm, &report.port, &GoodBuild::of(&report), None)?;
    }
    let retry = match searched.end {
        SearchEnd::Paused => return Ok(()),
        SearchEnd::Interrupted => Some(now + Retry::GoodLog.pause_after(1)),
        SearchEnd::Done => None,
    };
    searching
        .failures
        .iter()
        .try_for_each(|failure| store.save_search(*failure, row.id, searching.depth, retry))
}
