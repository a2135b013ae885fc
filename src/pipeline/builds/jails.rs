//! Decides which jails to ask for their build data, and takes in what they answer.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::survey::Maintainers;
use crate::base::hash::stable_hash;
use crate::base::retry::Retry;
use crate::base::time::{DAY, HOUR, Time};
use crate::config::{Config, Watch};
use crate::digest::Topic;
use crate::fetch::Unavailable;
use crate::fetch::build_data::{BuildDataRequest, BuildDataResponse, Undecided, Validators};
use crate::intake::build_entry::Jail;
use crate::intake::{Branch, Outcome, ReportId, WatchKey};
use crate::pipeline::Reader;
use crate::pipeline::alarms::raising::{note_no_trouble, note_trouble_with};
use crate::pipeline::builds::survey::{begin_survey, save_survey};
use crate::pipeline::reader::Kept;
use crate::pipeline::record::reports::{add_report, original_of, undiagnosed};
use crate::poudriere::index::Listed;
use crate::query::View;
use crate::store::{AlarmKind, JailRow, Store, Transaction};
use crate::track::jail::failures::{FailureFollower, Finding, is_unfixed};
use crate::track::jail::read_build;
use crate::track::{Failure, GoodBuild, TargetKey, TargetState};

/// Builds take days, and the hosts ask robots to stay away.
const CHECK_EVERY: Duration = HOUR.saturating_mul(4);

/// A jail without open failures is asked this seldom. A restart can erase what a build has listed,
/// and the mail of the failure that it fixed may still be on its way.
const IDLE_CHECK_EVERY: Duration = DAY;

/// Which of the jails with open watched failures are asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jails {
    Due,
    /// Those in a source's log folder are asked too, which burdens no host.
    DueOrOnDisk,
    All,
}

/// What to ask of each jail. Its row is to be handed back with the answer.
pub fn build_data_requests(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    which: Jails,
) -> Result<Vec<(JailRow, BuildDataRequest)>> {
    let mut jails = store.jails()?;
    jails.retain(|jail| {
        let is_due = now >= jail.checked + CHECK_EVERY || now < jail.checked;
        let is_wanted = match which {
            Jails::Due => is_due,
            Jails::DueOrOnDisk => is_due || reader.config.is_on_disk(&jail.url),
            Jails::All => true,
        };
        is_wanted && reader.may_read_build_data(&jail.url)
    });
    if jails.is_empty() {
        return Ok(Vec::new());
    }
    let failures = View::new(store, &reader.config, now).watched_failures()?;
    let mut requests = Vec::new();
    for jail in jails {
        let of_farm = failures.iter().filter(|failure| failure.farm == jail.farm);
        let (ports, by_target): (Vec<_>, Vec<_>) = of_farm
            .flat_map(|failure| {
                failure
                    .failing()
                    .map(|on_target| (&failure.port, on_target))
            })
            .filter(|(_, on_target)| {
                on_target.target == jail.target || on_target.live_target() == jail.target
            })
            .unzip();
        // Any build of a successor may show what became of the failures that it has taken over.
        let since = |on_target: &&TargetState| {
            if on_target.target == jail.target {
                on_target.time
            } else {
                Time::BEGINNING
            }
        };
        let is_on_disk = reader.config.is_on_disk(&jail.url);
        if by_target.is_empty() {
            let has_rested =
                is_on_disk || !(jail.checked..jail.checked + IDLE_CHECK_EVERY).contains(&now);
            let is_watched = reader
                .config
                .watches
                .iter()
                .any(|watch| watch.covers_jail(&jail.farm, &jail.target));
            let is_trial = Branch::of_jail(&jail.farm, &jail.target).is_trial();
            if !is_watched || is_trial || jail.retirement.is_some() {
                judge_jail(store, &reader.config, now, &jail, None)?;
                continue;
            } else if !has_rested {
                continue;
            }
        }
        let unread_since = jail.read_since.unwrap_or(jail.last_active);
        let failing_since = by_target.iter().map(since).min().unwrap_or(unread_since);
        // The index is needed again, changed or not, if a failure is older than those that it
        // was read for.
        let is_covered = jail.read_since.is_some_and(|since| since <= failing_since);
        let (settled_until, settled_for) = jail.settled;
        let undecided = |(port, on_target): (&&String, &&TargetState)| Undecided {
            port: port.to_string(),
            flavor: on_target.flavor.clone(),
            since: if is_covered && on_target.last <= settled_for {
                settled_until
            } else {
                since(on_target)
            },
        };
        let undecided: Vec<_> = ports.iter().zip(&by_target).map(undecided).collect();
        let is_covered = is_covered && undecided.iter().all(|open| open.since >= settled_until);
        let request = BuildDataRequest {
            undecided,
            url: jail.url.clone(),
            validators: if is_covered {
                jail.validators.clone()
            } else {
                Validators::default()
            },
            already_read: store.builds_read(jail.id)?,
            is_on_disk,
            failing_builds: by_target
                .iter()
                .filter_map(|on_target| on_target.build.clone())
                .collect(),
            failing_since,
            now,
        };
        requests.push((
            JailRow {
                read_since: Some(failing_since),
                settled: (settled_until, store.newest_report_id()?),
                ..jail
            },
            request,
        ));
    }
    Ok(requests)
}

/// Records a jail's answer, and applies its builds if they or the failures have changed. The
/// stored builds count as well as the new ones, since a failure's mail may come after the build
/// that fixed it was read.
pub fn builds_arrived(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    mut row: JailRow,
    answer: Result<BuildDataResponse, Unavailable>,
) -> Result<()> {
    judge_jail(
        store,
        &reader.config,
        now,
        &row,
        answer
            .as_ref()
            .map_or_else(Some, |answer| answer.trouble.as_ref()),
    )?;
    row.checked = now;
    match answer {
        Ok(answer) => {
            for (build, data) in &answer.builds {
                store.save_build(row.id, build, data, now)?;
            }
            for (build, why) in &answer.unreadable {
                pass_over(store, now, &row, build, why, answer.trouble.is_some())?;
            }
            row.names = answer.jail_names.or(row.names);
            row.answered = now;
            row.last_listed = row
                .last_listed
                .max(answer.last_active.unwrap_or_default().min(now));
            row.validators = answer.validators;
            if !answer.builds.is_empty()
                || row.applied != Some(demand_on(store, &reader.config, &row)?)
            {
                apply_builds(store, reader, now, &row)?;
                row.applied = Some(demand_on(store, &reader.config, &row)?);
            }
            match answer.settled_until {
                Some(time) => row.settled.0 = time,
                // An unchanged index names no build.
                None if answer.last_active.is_none() => {}
                None => row.settled.1 = ReportId::default(),
            }
            let is_needed = reader.config.is_on_disk(&row.url) || answer.trouble.is_some();
            let needed_since = row.read_since.filter(|_| is_needed);
            store.forget_builds(row.id, needed_since.unwrap_or(now))?;
        }
        Err(why) => {
            info!("the build data of {} {why}", row.target);
            // A builder that no longer has a jail's data has answered, too.
            if matches!(why, Unavailable::Gone(_)) && !store.builds_read(row.id)?.is_empty() {
                row.answered = now;
            }
            row.read_since = None;
        }
    }
    store.save_check(&row)
}

/// Counts a failed try at reading a build's data, with a remark to the operator on the first, and a
/// mail on the last.
/// It does nothing while `is_jail_troubled`: no later build can be read either, and that raises
/// an alarm.
fn pass_over(
    store: &Transaction,
    now: Time,
    jail: &JailRow,
    build: &Listed,
    why: &Unavailable,
    is_jail_troubled: bool,
) -> Result<()> {
    if is_jail_troubled {
        return Ok(());
    }
    let readings = store.builds_read(jail.id)?;
    let tries = readings
        .get(&build.name)
        .map_or(0, |reading| reading.failed_tries)
        + 1;
    let is_last = !Retry::BuildData.is_due_after(tries) && Retry::BuildData.is_due_after(tries - 1);
    if tries == 1 || is_last {
        let notice = format!(
            "Build {} of {} is passed over{}, so a fix in it may go unnoticed: its data {why}.",
            build.name,
            jail.target,
            if is_last { " for good" } else { "" }
        );
        store.add_notice(
            if is_last {
                Topic::CannotSee
            } else {
                Topic::Remark
            },
            &notice,
        )?;
    }
    store.count_failed_reading(jail.id, build, now)
}

/// The failures of the jail's farm that its builds could still end.
fn unfixed_failures(store: &Store, jail: &JailRow) -> Result<Vec<Failure>> {
    let mut failures = store.unfixed_failures()?;
    failures.retain(|failure| failure.farm == jail.farm);
    Ok(failures)
}

/// Returns a hash of the watches, and of the open failures on this jail. While it stays the
/// same and no build changes, applying the jail's builds again would find nothing new.
fn demand_on(store: &Store, config: &Config, jail: &JailRow) -> Result<u64> {
    let mut parts: Vec<_> = config.watches.iter().map(Watch::routing_key).collect();
    let tree = store.tree_reading()?;
    parts.push(format!("{} {}", tree.root, tree.last_change.is_some()));
    for failure in unfixed_failures(store, jail)? {
        let by_target = failure
            .by_target
            .iter()
            .filter(|on_target| is_unfixed(on_target) && on_target.live_target() == jail.target);
        parts.extend(by_target.map(|on_target| {
            format!("{} {} {}", failure.port, on_target.last.0, on_target.time.0)
        }));
    }
    Ok(stable_hash(&[parts.join("\n").as_bytes()]))
}

/// Goes through the jail's stored builds, and stores what they say of the watched ports.
fn apply_builds(store: &Transaction, reader: &Reader, now: Time, row: &JailRow) -> Result<()> {
    let jail = Jail {
        farm: &row.farm,
        target: &row.target,
        url: &row.url,
    };
    let maintainers = Maintainers::new(store, &row.farm)?;
    // A trial's jail goes on to try other people's patches, so nothing new is looked for there.
    let is_trial = Branch::of_jail(&row.farm, &row.target).is_trial();
    let if_watched = |port: &str, maintainers: Vec<String>| {
        let key = WatchKey {
            farm: &row.farm,
            port,
            target: &row.target,
            maintainers: &maintainers,
        };
        (!is_trial && reader.config.watches(&key)).then_some(maintainers)
    };
    let may_go_missing = |port: &str| Ok(if_watched(port, maintainers.of(port)?));
    // A failure keeps the maintainers of its reports until the tree shows that it has changed
    // hands.
    let may_fail = |port: &str| match store.known_maintainers(&row.farm, port, &row.target)? {
        Some(known) => Ok(if_watched(port, known)),
        None => may_go_missing(port),
    };
    let mut failures = FailureFollower::new(
        &jail,
        &unfixed_failures(store, row)?,
        &store.run_starts(row.id)?,
    );
    let mut surveyor = begin_survey(store, row)?;
    store.each_build(row.id, |build| {
        read_build(
            build,
            (&mut failures, &may_fail),
            (&mut surveyor, &may_go_missing),
        )
    })?;
    for finding in failures.findings {
        apply_finding(store, reader, now, &row.farm, finding)?;
    }
    save_survey(store, reader, now, row, surveyor, &maintainers)
}

fn apply_finding(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    farm: &str,
    finding: Finding,
) -> Result<()> {
    match finding {
        Finding::Report(report) => {
            let has_built = report.outcome == Outcome::Built;
            let added = add_report(
                store,
                reader,
                now,
                undiagnosed(reader, *report),
                Kept::default(),
            )?;
            // The head of a good build's log says what it built.
            added
                .id()
                .filter(|_| has_built)
                .map_or(Ok(()), |id| store.want_log(id))?;
        }
        Finding::Blocks(report, blocks) => {
            let stored = original_of(store, &undiagnosed(reader, *report))?;
            if let Some(stored) = stored.filter(|stored| stored.skipped != blocks) {
                store.set_skipped(stored.id, blocks)?;
            }
        }
        Finding::GoodBuild(report) if report.branch().is_trial() => {}
        Finding::GoodBuild(report) => {
            store.save_good_build(farm, &report.port, &GoodBuild::of(&report), None)?
        }
        Finding::Flavors(port, flavors) => store.set_queued_flavors(farm, &port, flavors)?,
        Finding::Skipped(on_target, blocked) => {
            let last = store.newest_on(
                farm,
                &on_target.port,
                TargetKey {
                    target: &on_target.target,
                    flavor: on_target.flavor.as_deref(),
                    branch: Branch::of_jail(farm, &on_target.target),
                },
            )?;
            if let Some(last) = last
                && last
                    .blocked
                    .as_ref()
                    .is_none_or(|known| known.at < blocked.at)
            {
                store.set_blocked(last.id, &blocked)?;
            }
        }
        Finding::NewDefault(on_target, flavor, since) => {
            if let Some(port) = store.port_id(farm, &on_target.port)? {
                let old = on_target.flavor.unwrap_or_default();
                store.change_flavor(
                    port,
                    &on_target.target,
                    &old,
                    &flavor.unwrap_or_default(),
                    since,
                )?;
            }
        }
    }
    Ok(())
}

/// Raises or ends the alarm that a jail's build data cannot be read. A missing index is an
/// alarm only for a host's jail that has had one before, since people delete jails from their own
/// folders.
fn judge_jail(
    store: &Transaction,
    config: &Config,
    now: Time,
    jail: &JailRow,
    trouble: Option<&Unavailable>,
) -> Result<()> {
    // The data of a retired jail is no longer needed.
    let Some(why) = trouble.filter(|_| jail.retirement.is_none()) else {
        note_no_trouble(store, AlarmKind::NoBuildData, &jail.url)?;
        return note_no_trouble(store, AlarmKind::BuildData, &jail.url);
    };
    let may_be_meant = matches!(why, Unavailable::Gone(_))
        && (config.is_on_disk(&jail.url) || store.builds_read(jail.id)?.is_empty());
    let kind = if may_be_meant {
        AlarmKind::NoBuildData
    } else {
        AlarmKind::BuildData
    };
    note_trouble_with(store, now, kind, &jail.url, &why.to_string(), 0)
}
