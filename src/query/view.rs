//! The state with its config and a time, from which everything that people are shown is loaded.

use anyhow::Result;

use crate::base::time::Time;
use crate::config::Config;

use crate::store::Store;
use crate::track::Failure;

/// The state as it is at one moment.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub now: Time,
}

impl<'a> View<'a> {
    pub fn new(store: &'a Store, config: &'a Config, now: Time) -> View<'a> {
        View { store, config, now }
    }

    /// The open failures that some watch covers.
    pub fn watched_failures(&self) -> Result<Vec<Failure>> {
        let mut failures = self.store.unsettled_failures()?;
        failures.retain(|failure| self.is_watched(failure));
        Ok(failures)
    }

    /// Returns whether some watch covers the failure on one of its targets.
    pub fn is_watched(&self, failure: &Failure) -> bool {
        failure
            .by_target
            .iter()
            .any(|on_target| self.config.watches(&failure.watch_key(on_target)))
    }
}
