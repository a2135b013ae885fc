//! Keeps the stored failures, and what was told of them, in step with the reports.
//!
//! The `failure` table is a cache. A write to a report marks its port as stale, and a transaction
//! that reads failures works the stale ports out first. So no step has to remember to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Transaction;
use crate::track::mute::{Mute, Scope};
use crate::track::{self, Failure, Followed, Move};

impl Transaction<'_> {
    /// Works out the failures of every port whose reports have changed.
    pub fn refresh_failures(&self) -> Result<()> {
        for port in self.stale_ports()? {
            let mut next_id = self.next_id()?;
            let circumstances = self.circumstances(port)?;
            let followed = track::follow(self.tracked_reports(port)?, &circumstances, &mut next_id);
            self.carry_tellings(&followed.moved)?;
            self.save_failures(port, &followed, next_id)?;
            self.carry_mutes(&followed)?;
        }
        Ok(())
    }

    /// Gives a trial's failure the mutes of the branch's failure that its reports were counted in.
    /// Only a state from before trials were kept apart has such reports.
    fn carry_mutes(&self, followed: &Followed) -> Result<()> {
        let trial_of = |id| {
            followed
                .failures
                .iter()
                .find(|failure| failure.id == id)
                .map(Failure::trial)
        };
        let routes = followed
            .moved
            .iter()
            .filter_map(|moved| Some((moved.from?, moved.to)));
        for (from, to) in BTreeSet::from_iter(routes) {
            if trial_of(from).is_some_and(|trial| Some(trial) != trial_of(to)) {
                for mute in self
                    .mutes()?
                    .into_iter()
                    .filter(|mute| matches!(mute.scope, Scope::Id(id) if id == from.0))
                {
                    self.add_mute(
                        &Mute {
                            scope: Scope::Id(to.0),
                            ..mute
                        },
                        None,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Lets what a recipient was told go along with reports that move from one failure to another,
    /// as they do when a late mail, a log or a new rule regroups them.
    fn carry_tellings(&self, moves: &[Move]) -> Result<()> {
        let mut routes: BTreeMap<_, Vec<&Move>> = BTreeMap::new();
        for moved in moves {
            if let Some(from) = moved.from {
                routes.entry((from, moved.to)).or_default().push(moved);
            }
        }
        // All are read before any is written, since two failures may swap reports.
        let mut carried = Vec::new();
        for ((from, to), moves) in routes {
            for (recipient, telling) in self.tellings(from)? {
                if moves
                    .iter()
                    .any(|moved| telling.follows(moved.report, moved.first_error))
                {
                    carried.push((to, recipient, telling));
                }
            }
        }
        for (failure, recipient, telling) in carried {
            let telling = match self.telling(failure, recipient)? {
                Some(own) => own.merged(telling),
                None => telling,
            };
            self.save_telling(failure, recipient, &telling)?;
        }
        Ok(())
    }
}
