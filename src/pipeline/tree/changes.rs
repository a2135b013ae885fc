//! Applies what the ports tree says to the ports that have open failures.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use crate::base::time::{DAY, Time, days};
use crate::intake::WatchKey;
use crate::pipeline::state::step;
use crate::pipeline::upkeep::tracker::Tracker;
use crate::poudriere::tree::{TreeEntry, TreePort};

use crate::store::PortId;
use crate::track::circumstances::{Handover, TreeFacts};
use crate::track::{Failure, State};

/// A quarterly branch builds what was removed from latest for at most this long.
const QUARTER: Duration = days(100);

step! {
    /// Applies the ports tree's removals, renames and new maintainers.
    TreeChanges
}

impl TreeChanges<'_> {
    /// Does nothing unless the tree was up to date when it was last read.
    pub fn follow_tree(&self) -> Result<()> {
        if !self.store.tree_reading()?.is_current {
            return Ok(());
        }
        for failure in self
            .store
            .unsettled_failures()?
            .iter()
            .filter(|failure| failure.poudriere)
        {
            // A rename has moved the port's other failures along with its first.
            let Some(port) = self.store.port_id(&failure.farm, &failure.port)? else {
                continue;
            };
            let known = self.store.tree_facts(port)?;
            let mut facts = known.clone();
            match self.store.tree_entry(&failure.port)? {
                None => continue,
                Some(TreeEntry::Renamed { to, day }) => {
                    self.rename(port, failure, &to, day)?;
                    continue;
                }
                Some(TreeEntry::Removed { day }) => {
                    facts.removed = Some(self.removed_by(failure, day)).max(known.removed);
                }
                Some(TreeEntry::Port(TreePort {
                    maintainer,
                    written,
                    ..
                })) => {
                    facts.removed = None;
                    self.note_removed_flavors(failure, &mut facts)?;
                    if let Some(maintainer) = maintainer {
                        facts.handover =
                            self.handover(failure, facts.handover, maintainer, written)?;
                    }
                }
            }
            if facts != known {
                self.store.set_tree_facts(port, &facts)?;
            }
        }
        Tracker(self).track()
    }

    /// Adds to `facts` those of the failure's flavors that MOVED says are gone.
    fn note_removed_flavors(&self, failure: &Failure, facts: &mut TreeFacts) -> Result<()> {
        for flavor in failure
            .failing()
            .filter_map(|on_target| on_target.flavor.as_ref())
        {
            let entry = self
                .store
                .tree_entry(&format!("{}@{flavor}", failure.port))?;
            // A flavor that fails long after its removal has been added again.
            if let Some(TreeEntry::Removed { day }) = entry
                && failure.first_bad() < day + QUARTER
            {
                let known = facts.removed_flavors.entry(flavor.clone()).or_default();
                *known = self.removed_by(failure, day).max(*known);
            }
        }
        Ok(())
    }

    /// Returns the time before which a removal on `day` ends the port's failed builds. A quarterly
    /// branch goes on building a removed port, so a failure that was reported after that day ends
    /// only once it is NOT SEEN.
    fn removed_by(&self, failure: &Failure, day: Time) -> Time {
        let after = if failure.state(self.now) == State::NotSeen {
            day.max(failure.last_seen())
        } else {
            day
        };
        after + DAY
    }

    /// The port's handover, if its Makefile is newer than a report that names another maintainer.
    /// A known one keeps its time, since any commit writes the Makefile anew.
    fn handover(
        &self,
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
            for address in self.config.recipients(&key) {
                self.store.add_recipient(&address, self.now)?;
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
    fn rename(&self, port: PortId, failure: &Failure, name: &str, day: Time) -> Result<()> {
        let keeps_recipients = failure.by_target.iter().all(|on_target| {
            let key = failure.watch_key(on_target);
            let before = self.config.recipients(&key);
            let after = self.config.recipients(&WatchKey { port: name, ..key });
            before.iter().all(|address| after.contains(address))
        });
        let former_name = Some(failure.port.clone());
        let was_renamed_before = match self.store.port_id(&failure.farm, name)? {
            Some(new) => self.store.tree_facts(new)?.former_name == former_name,
            None => false,
        };
        if keeps_recipients && (failure.since < day + DAY || was_renamed_before) {
            info!("{} is now called {name}", failure.port);
            let new = self.store.merge_port(port, &failure.farm, name)?;
            self.store.set_tree_facts(
                new,
                &TreeFacts {
                    former_name,
                    ..self.store.tree_facts(new)?
                },
            )?;
        }
        Ok(())
    }
}
