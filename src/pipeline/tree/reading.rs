//! Decides when the ports tree is read, and stores what a reading has found.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::expiry::list_expiring_ports;
use crate::base::time::{HOUR, Time};
use crate::config::Config;
use crate::pipeline::alarms::raising::note_trouble;
use crate::poudriere::tree::entries_after;
use crate::query::View;
use crate::source::ports_tree::{self, TreeScan};
use crate::store::{AlarmKind, Transaction, TreeReading};
use crate::system::fault;

/// A tree is read this often even if no `git pull` has shown, since it may be kept by other means.
const SCAN_EVERY: Duration = HOUR;

/// The job of reading the ports tree, if it has changed.
pub struct ScanRequest {
    root: PathBuf,
    /// The tree is not read if its last change is still this one.
    known_change: Option<Time>,
}

pub enum ScanResponse {
    Unchanged,
    /// The tree's last change, with the reading or with why there is none, in words that follow
    /// "it".
    Read(Option<Time>, Result<TreeScan, String>),
}

impl ScanRequest {
    /// Returns `None` if the config has no tree. If it `is_urgent`, the tree is read in any case.
    pub fn new(view: View, is_urgent: bool) -> Result<Option<ScanRequest>> {
        let Some(root) = view.config.ports_tree.clone() else {
            return Ok(None);
        };
        let last = view.store.tree_reading()?;
        let is_fresh = (last.time..last.time + SCAN_EVERY).contains(&view.now)
            && last.root == root.display().to_string();
        let known_change = last.last_change.filter(|_| is_fresh && !is_urgent);
        Ok(Some(ScanRequest { root, known_change }))
    }

    /// This blocks.
    pub fn run(&self) -> ScanResponse {
        let last_change = ports_tree::last_change(&self.root);
        if last_change.is_some() && last_change == self.known_change {
            return ScanResponse::Unchanged;
        }
        let scan = fault::contain(|| ports_tree::scan(&self.root));
        let scan = scan.unwrap_or_else(|bug| Err(bug.into()));
        ScanResponse::Read(last_change, scan.map_err(|error| format!("{error:#}")))
    }
}

/// Stores a reading. A tree that is stale or cannot be read alarms the operator, and what was known
/// of its ports goes on being used.
pub fn store_scan(
    store: &Transaction,
    config: &Config,
    now: Time,
    response: ScanResponse,
) -> Result<()> {
    let (ScanResponse::Read(last_change, scan), Some(root)) = (response, &config.ports_tree) else {
        return Ok(());
    };
    let root = root.display().to_string();
    if store.tree_reading()?.root != root {
        store.forget_tree()?;
    }
    let staleness = scan.as_ref().ok().and_then(|scan| scan.staleness(now));
    let trouble = scan.as_ref().err().map(String::as_str);
    note_trouble(store, now, AlarmKind::TreeUnreadable, &root, trouble)?;
    let is_current = trouble.is_none() && staleness.is_none();
    if let Ok(scan) = scan {
        note_trouble(
            store,
            now,
            AlarmKind::TreeStale,
            &root,
            staleness.as_deref(),
        )?;

        let before = store.tree_entries()?;
        let entries = entries_after(&before, scan.ports, &scan.moved, now);
        for name in entries
            .keys()
            .chain(before.keys().filter(|name| !entries.contains_key(*name)))
        {
            if entries.get(name) != before.get(name) {
                store.set_tree_entry(name, entries.get(name))?;
            }
        }
        if is_current {
            list_expiring_ports(store, config, now, &entries)?;
        }
    }
    store.set_tree_reading(&TreeReading {
        time: now,
        root,
        last_change,
        is_current,
    })
}
