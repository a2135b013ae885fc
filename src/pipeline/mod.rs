//! The steps from a read mail to a queued digest, on the state and a given time.
//!
//! Nothing here waits or reads the clock, so the daemon, `run --once`, `replay` and the
//! timeline tests all drive the same code. Callers commit, except where a method says that it does.

mod announce;
mod audience;
mod builds;
mod health;
mod ingest;
mod intake;
mod logs;
mod series;
#[cfg(test)]
mod tests;
mod upkeep;

use std::sync::Arc;

use anyhow::Result;

pub use announce::Urgency;
pub use audience::Audience;
pub use intake::{Content, Intake, Reader};
pub use logs::Fetched;

use crate::config::Config;
use crate::store::Store;
use crate::track;

pub struct Pipeline {
    pub store: Store,
    pub reader: Arc<Reader>,
}

impl Pipeline {
    pub fn new(store: Store, reader: Reader) -> Pipeline {
        Pipeline { store, reader: Arc::new(reader) }
    }

    pub fn config(&self) -> &Config {
        &self.reader.config
    }

    /// Works out the failures of every port whose reports have changed.
    pub fn track(&self) -> Result<()> {
        for port in self.store.stale_ports()? {
            let mut next_id = self.store.next_id()?;
            let followed = track::follow(self.store.watched_events(port)?, &mut next_id);
            self.store.save_failures(port, &followed, next_id)?;
        }
        Ok(())
    }
}
