//! Applies what the ports tree says to the ports that have open failures.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use crate::base::time::{DAY, Time, days};
use crate::config::Config;
use crate::intake::WatchKey;
use crate::poudriere::tree::{TreeEntry, TreePort};
use crate::store::{PortId, Store, Transaction};

use crate::track::circumstances::{Handover, TreeFacts};
use crate::track::{Failure, State};

/// A quarterly branch builds what was removed from latest for at most this long.
const QUARTER: Duration = days(100);

/// Does nothing unless the tree was up to date when it was last read.
pub fn follow_tree(store: &Transaction, config: &Config, now: Time) -> Result<()> {
    if !store.tree_reading()?.is_current {
        return Ok(());
    }
    for failure in store
        .unsettled_failures()?
        .iter()
        .filter(|failure| failure.is_port())
    {
        // A rename has moved the port's other failures along with its first.
        let Some(port) = store.port_id(&failure.farm, &failure.port)? else {
            continue;
        };
        let known = store.tree_facts(port)?;
        let mut facts = known.clone();
        match store.tree_entry(&failure.port)? {
            None => continue,
            Some(TreeEntry::Renamed { to, day }) => {
                rename(store, config, port, failure, &to, day)?;
                continue;
            }
            Some(TreeEntry::Removed { day }) => {
                facts.removed = Some(removed_by(now, failure, day)).max(known.removed);
            }
            Some(TreeEntry::Port(TreePort {
                maintainer,
                written,
                ..
            })) => {
                facts.removed = None;
                note_removed_flavors(store, now, failure, &mut facts)?;
                if let Some(maintainer) = maintainer {
                    facts.handover = note_handover(
                        store,
                        config,
                        now,
                        failure,
                        facts.handover,
                        maintainer,
                        written,
                    )?;
                }
            }
        }
        if facts != known {
            store.set_tree_facts(port, &facts)?;
        }
    }
    store.refresh_failures()
}

/// Adds to `facts` those of the failure's flavors that MOVED says are gone.
fn note_removed_flavors(
    store: &Store,
    now: Time,
    failure: &Failure,
    facts: &mut TreeFacts,
) -> Result<()> {
    for flavor in failure
        .failing()
        .filter_map(|on_target| on_target.flavor.as_ref())
    {
        let entry = store.tree_entry(&format!("{}@{flavor}", failure.port))?;
        // A flavor that fails long after its removal has been added again.
        if let Some(TreeEntry::Removed { day }) = entry
            && failure.first_bad() < day + QUARTER
        {
            let known = facts.removed_flavors.entry(flavor.clone()).or_default();
            *known = removed_by(now, failure, day).max(*known);
        }
    }
    Ok(())
}

/// Returns the time before which a removal on `day` ends the port's failed builds. A quarterly
/// branch goes on building a removed port, so a failure that was reported after that day ends
/// only once it is NOT SEEN.
fn removed_by(now: Time, failure: &Failure, day: Time) -> Time {
    let after = if failure.state(now) == State::NotSeen {
        day.max(failure.last_seen())
    } else {
        day
    };
    after + DAY
}

/// The port's handover, if its Makefile is newer than a report that names another maintainer.
/// A known one keeps its time, since any commit writes the Makefile anew.
fn note_handover(
    store: &Transaction,
    config: &Config,
    now: Time,
    failure: &Failure,
    known: Option<Handover>,
    maintainer: String,
    written: Time,
) -> Result<Option<Handover>> {
    if known.as_ref().is_some_and(|known| known.to == maintainer) {
        return Ok(known);
    }
    let mut is_new = false;
    for on_target in failure
        .failing()
        .filter(|on_target| on_target.seen < written)
    {
        is_new |= !on_target
            .maintainers
            .iter()
            .any(|other| other.eq_ignore_ascii_case(&maintainer));
        let key = WatchKey {
            maintainers: std::slice::from_ref(&maintainer),
            ..failure.watch_key(on_target)
        };
        for address in config.recipients(&key) {
            store.add_recipient(&address, now)?;
        }
    }
    Ok(is_new.then_some(Handover {
        to: maintainer,
        since: written,
    }))
}

/// Moves a port's failures to its new name. That is left undone if somebody would no longer
/// hear of them, or if the failure began after the move and so may be of a port that was added
/// again.
fn rename(
    store: &Transaction,
    config: &Config,
    port: PortId,
    failure: &Failure,
    name: &str,
    day: Time,
) -> Result<()> {
    let keeps_recipients = failure.by_target.iter().all(|on_target| {
        let key = failure.watch_key(on_target);
        let before = config.recipients(&key);
        let after = config.recipients(&WatchKey { port: name, ..key });
        before.iter().all(|address| after.contains(address))
    });
    let former_name = Some(failure.port.clone());
    let was_renamed_before = match store.port_id(&failure.farm, name)? {
        Some(new) => store.tree_facts(new)?.former_name == former_name,
        None => false,
    };
    if keeps_recipients && (failure.since < day + DAY || was_renamed_before) {
        info!("{} is now called {name}", failure.port);
        let new = store.merge_port(port, &failure.farm, name)?;
        store.set_tree_facts(
            new,
            &TreeFacts {
                former_name,
                ..store.tree_facts(new)?
            },
        )?;
    }
    Ok(())
}
