//! Follows jails to other builders and to their successors.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::jails::Jails;
use crate::base::time::{DAY, HOUR, Time, days};
use crate::config::Config;
use crate::fetch::build_data::JailList;
use crate::fetch::{Unavailable, host_of};
use crate::intake::Branch;
use crate::pipeline::Reader;
use crate::pipeline::alarms::raising::{note_no_trouble, note_trouble_with};
use crate::pipeline::upkeep::farms::farm_of_link;
use crate::poudriere::index::{CLUSTER_INDEX, Listed, ListedJail};
use crate::poudriere::links::is_pkg_status;
use crate::poudriere::target::may_succeed;
use crate::query::View;
use crate::store::{AlarmKind, BuilderRow, JailLead, JailRow, Store, Transaction};
use crate::track::retirement::{Activity, retirement};

/// A jail that has not built for this long may have moved, or have been renamed.
const MISSED_AFTER: Duration = days(3);

/// The clock is believed up to this long after the newest build of any jail.
const BELIEVED_FOR: Duration = days(30);

/// A lead whose builder does not answer is asked this often, and for this long.
const LEAD_REST: Duration = HOUR.saturating_mul(4);
const LEAD_KEPT_FOR: Duration = days(7);

/// The folder that holds a jail's own.
fn builder_of(jail: &JailRow) -> Option<&str> {
    jail.url.strip_suffix('/')?.strip_suffix(&jail.target)
}

/// Returns the leads that are to be asked for their builds now.
pub fn leads_to_ask(
    store: &Store,
    reader: &Reader,
    now: Time,
    which: Jails,
) -> Result<Vec<JailLead>> {
    let mut leads = store.jail_leads()?;
    leads.retain(|lead| {
        let has_rested = !(lead.checked..lead.checked + LEAD_REST).contains(&now);
        (has_rested || which == Jails::All) && reader.may_read_build_data(&lead.url)
    });
    Ok(leads)
}

/// Moves a jail to a lead's folder if that has a newer build than any that is known.
pub fn lead_arrived(
    store: &Transaction,
    now: Time,
    lead: &JailLead,
    index: Result<Vec<Listed>, Unavailable>,
) -> Result<()> {
    let may_pass = index.as_ref().is_err_and(Unavailable::is_hosts_fault);
    if may_pass && now.since(lead.named) < LEAD_KEPT_FOR {
        return store.set_lead_checked(lead, now);
    }
    store.remove_jail_lead(lead)?;
    let newest = index.iter().flatten().map(Listed::last_activity).max();
    let jail = store.jails()?.into_iter().find(|jail| jail.id == lead.jail);
    if let Some((jail, newest)) = jail.zip(newest.map(|newest| newest.min(now)))
        && newest > jail.last_listed
        && jail.url != lead.url
    {
        info!("the jail {} now builds under {}", jail.target, lead.url);
        store.locate_jail(&jail.farm, &jail.target, &lead.url, newest)?;
        // What the former builder has built since it was last asked may be newer still.
        store.add_jail_lead(jail.id, &jail.url, now - LEAD_KEPT_FOR)?;
    }
    Ok(())
}

/// Returns the lists in which jails are found that no report has shown: each log host's API, once
/// a day or hourly while it fails, and each source's log folder whenever that has changed.
pub fn lists_of_all_jails(
    store: &Store,
    reader: &Reader,
    now: Time,
    which: Jails,
) -> Result<Vec<BuilderRow>> {
    let mut lists = Vec::new();
    for host in reader.config.log_hosts.iter().map(|host| host.url.as_str()) {
        let farm = farm_of_link(&reader.config, host, "");
        if !reader.may_read_build_data(host)
            || reader
                .config
                .sources
                .iter()
                .filter_map(|source| source.polled_farm())
                .any(|polled| polled.url.as_str() == host)
            || store.has_no_jails(&farm)?
            || !reader
                .config
                .watches
                .iter()
                .any(|watch| watch.covers_farm(&farm))
        {
            continue;
        }
        if reader.config.is_on_disk(host) {
            lists.extend(
                (which != Jails::Due)
                    .then(|| store.builder(&farm, host))
                    .transpose()?,
            );
        } else {
            let list = store.builder(&farm, &format!("{host}{CLUSTER_INDEX}"))?;
            let has_failed = store.alarm(AlarmKind::JailList, &list.url)?.is_some();
            let rest = if has_failed { HOUR } else { DAY };
            lists.extend((!(list.checked..list.checked + rest).contains(&now)).then_some(list));
        }
    }
    Ok(lists)
}

/// The builders to ask for their lists of jails, each at most once a day. They are all the
/// known ones of each farm on which a jail with open failures has been missed.
pub fn builders_to_ask(
    store: &Store,
    reader: &Reader,
    now: Time,
    which: Jails,
) -> Result<Vec<BuilderRow>> {
    let jails = store.jails()?;
    let mut missed: Vec<_> = jails
        .iter()
        .filter(|jail| now.since(jail.last_active) >= MISSED_AFTER)
        .collect();
    let places: BTreeSet<_> = jails
        .iter()
        .filter_map(|jail| Some((&jail.farm, builder_of(jail)?)))
        .collect();
    let mut builders = Vec::new();
    for (farm, url) in places {
        let builder = store.builder(farm, url)?;
        let is_fresh = (builder.checked..builder.checked + DAY).contains(&now);
        if (which == Jails::All || !is_fresh) && reader.may_read_build_data(url) {
            builders.push(builder);
        }
    }
    if builders.is_empty() || missed.is_empty() {
        return Ok(Vec::new());
    }

    let failures = View::new(store, &reader.config, now).watched_failures()?;
    missed.retain(|jail| !Branch::of_jail(&jail.farm, &jail.target).is_trial());
    missed.retain(|jail| {
        let of_farm = failures.iter().filter(|failure| failure.farm == jail.farm);
        of_farm
            .flat_map(|failure| failure.failing())
            .any(|on_target| on_target.live_target() == jail.target)
    });
    builders.retain(|builder| missed.iter().any(|jail| jail.farm == builder.farm));
    Ok(builders)
}

/// Takes from a list the jails that are followed already, and their successors. From the cluster's
/// API and from a log folder, it also takes every watched jail that has built of late.
pub fn jails_arrived(
    store: &Transaction,
    config: &Config,
    now: Time,
    mut builder: BuilderRow,
    answer: Result<JailList, Unavailable>,
) -> Result<()> {
    let mut known = store.jails()?;
    known.retain(|jail| jail.farm == builder.farm);
    judge_list(
        store,
        config,
        now,
        &builder,
        answer.as_ref().err(),
        known.is_empty(),
    )?;
    if answer.is_ok() {
        builder.answered = now;
    }
    let answer = answer.unwrap_or_else(|why| {
        info!("the list of jails under {} {why}", builder.url);
        JailList::default()
    });
    let new_since = match builder.url.ends_with(CLUSTER_INDEX) {
        true => Some(now - BELIEVED_FOR),
        false => config
            .is_on_disk(&builder.url)
            .then(|| config.earliest(now)),
    };
    for ListedJail {
        target,
        url,
        started,
    } in answer.jails
    {
        let is_watched = config
            .watches
            .iter()
            .any(|watch| watch.covers_jail(&builder.farm, &target));
        let is_wanted = match known.iter().find(|jail| jail.target == target) {
            Some(same) => started > same.last_listed,
            None if is_watched && new_since.is_some_and(|since| started >= since) => true,
            None => known.iter().any(|jail| may_succeed(&target, &jail.target)),
        };
        if is_wanted && started <= now + DAY {
            store.locate_jail(&builder.farm, &target, &url, started)?;
        }
    }
    builder.checked = now;
    builder.validators = answer.validators;
    store.save_builder(&builder)
}

/// Raises or ends the alarm that pkg-status's API cannot be read. A mirror may lack the API. So
/// one that was never read is a trouble only if there is no source that could name a jail.
fn judge_list(
    store: &Transaction,
    config: &Config,
    now: Time,
    list: &BuilderRow,
    trouble: Option<&Unavailable>,
    knows_no_jail: bool,
) -> Result<()> {
    let url = &list.url;
    let is_alarming = |why: &&Unavailable| {
        let is_needed = why.is_hosts_fault() || (config.sources.is_empty() && knows_no_jail);
        list.answered > Time::BEGINNING || (is_pkg_status(url) && is_needed)
    };
    match trouble
        .filter(|_| url.ends_with(CLUSTER_INDEX))
        .filter(is_alarming)
    {
        Some(why) => note_trouble_with(
            store,
            now,
            AlarmKind::JailList,
            url,
            &why.to_string(),
            knows_no_jail.into(),
        ),
        None => note_no_trouble(store, AlarmKind::JailList, url),
    }
}

/// Records which jails are retired, by all that is known of their builds.
pub fn retire_jails(store: &Transaction, config: &Config) -> Result<()> {
    let jails = store.jails()?;
    // A clock that is far ahead would retire them all, so it is believed only as far as some
    // build bears it out.
    let newest = jails
        .iter()
        .map(|jail| jail.last_active)
        .max()
        .unwrap_or_default();
    for jail in &jails {
        let of_farm = jails.iter().filter(|other| other.farm == jail.farm);
        let farm: Vec<_> = of_farm.map(activity).collect();
        let host = host_of(&config.log_hosts, &jail.url).map(|host| host.url.as_str());
        // pkg-status would list a newer build, even if the jail's own builder has left.
        let list = format!("{}{CLUSTER_INDEX}", host.unwrap_or_default());
        let answered = jail
            .answered
            .max(store.builder(&jail.farm, &list)?.answered);
        let own = Activity {
            answered: answered.min(newest + BELIEVED_FOR),
            ..activity(jail)
        };
        let mut decided = retirement(&own, &farm);
        if let Some((decided, known)) = decided.as_mut().zip(jail.retirement.as_ref())
            && decided.successor == known.successor
        {
            let has_answered = |other: &Activity| {
                known.successor.as_deref() == Some(other.target) && other.answered > Time::BEGINNING
            };
            decided.awaits_successor = known.awaits_successor && !farm.iter().any(has_answered);
        }
        if decided != jail.retirement {
            let state = if decided.is_some() {
                "is retired"
            } else {
                "builds again"
            };
            info!("the jail {} {state}", jail.target);
            store.set_retirement(jail, decided.as_ref())?;
            // The logs that could not be had may all have been those of a builder that left.
            if let Some(host) = host.filter(|_| decided.is_some()) {
                note_no_trouble(store, AlarmKind::Logs, host)?;
            }
        }
    }
    store.refresh_failures()
}

fn activity(jail: &JailRow) -> Activity<'_> {
    Activity {
        target: &jail.target,
        last_active: jail.last_active,
        last_listed: jail.last_listed,
        answered: jail.answered,
    }
}
