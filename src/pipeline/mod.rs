//! The steps from a read mail to a queued digest, on the state and a given time.
//!
//! Nothing here reads the clock or asks a host. Each step is a function, and its parameters show
//! what it may touch: a `Store` only reads, and a `Transaction` writes. The [`Reader`] needs no
//! state.

pub mod alarms;
pub mod announce;
pub mod builds;

mod log_folder;
mod reader;
pub mod record;
pub mod requests;

pub mod tree;
pub mod upkeep;

pub use reader::{Arrival, Reader};

use std::sync::Arc;

use anyhow::Result;

use crate::base::time::Time;
use crate::config::{Config, Watch};
use crate::pipeline::record::dates::restore_dates;
use crate::pipeline::upkeep::farms::rename_farms;
use crate::pipeline::upkeep::rediagnose::diagnose_port;
use crate::pipeline::upkeep::routing::reroute;
use crate::query::View;
use crate::store::{Revision, Store, Transaction};
use crate::track::news::{self, Decide};

/// What the loop has at hand during one transaction. It gives each step what that needs.
pub struct Update<'a> {
    pub store: &'a Transaction<'a>,
    pub reader: &'a Reader,
    pub config: &'a Config,
    pub now: Time,
    pub decide: &'a Decide,
}

impl Update<'_> {
    /// The state with the changes made so far.
    pub fn view(&self) -> View<'_> {
        View::new(self.store, self.config, self.now)
    }
}

/// The state, with the config and the rules by which it is changed.
pub struct Pipeline {
    store: Store,
    reader: Arc<Reader>,
    /// What decides the news. This is [`news::decide`], except where a test puts a bug into it.
    pub decide: Box<Decide>,
}

impl Pipeline {
    pub fn new(store: Store, reader: impl Into<Arc<Reader>>) -> Pipeline {
        Pipeline {
            store,
            reader: reader.into(),
            decide: Box::new(news::decide),
        }
    }

    /// The same state under another config.
    pub fn with_reader(self, reader: impl Into<Arc<Reader>>) -> Pipeline {
        Pipeline {
            reader: reader.into(),
            ..self
        }
    }

    pub fn reader(&self) -> &Arc<Reader> {
        &self.reader
    }

    pub fn config(&self) -> &Config {
        &self.reader.config
    }

    pub fn view<T>(&self, now: Time, work: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.store.read(|store| {
            work(View {
                store,
                config: self.config(),
                now,
            })
        })
    }

    /// Commits all that `work` does, or nothing.
    pub fn update<T>(&self, now: Time, work: impl FnOnce(&Update) -> Result<T>) -> Result<T> {
        self.store.write(|store| {
            work(&Update {
                store,
                reader: &self.reader,
                decide: &*self.decide,
                config: self.config(),
                now,
            })
        })
    }

    /// Gives back the memory that only a burst of mail needs.
    pub fn rest(&self) -> Result<()> {
        self.store.rest()?;
        crate::system::memory::release();
        Ok(())
    }
}

impl Pipeline {
    /// Prepares the state for this config and these rules. It comes before any other step.
    pub fn start(&self, now: Time) -> Result<()> {
        self.diagnose_again(now)?;
        self.update(now, |update| {
            let config = update.config;
            for address in config
                .watches
                .iter()
                .flat_map(Watch::addresses)
                .chain(&config.operator)
            {
                update.store.add_recipient(address, now)?;
            }
            if update.store.first_survey_time()?.is_none() {
                update.store.set_first_survey_time(now)?;
            }
            if config.ports_tree.is_none() && update.store.tree_reading()?.time > Time::BEGINNING {
                update.store.forget_tree()?;
            }
            rename_farms(update.store, update.config)?;
            restore_dates(update.store, update.now)?;
            reroute(update.store, update.reader, update.now)
        })
    }
}

impl Pipeline {
    /// Commits as it goes, so that a restart goes on where it stopped.
    fn diagnose_again(&self, now: Time) -> Result<()> {
        let rules = &self.reader.revision;
        let mut done_until = match self.store.revision()? {
            Some(stored) if stored.rules == *rules && stored.done_until.is_none() => return Ok(()),
            Some(stored) if stored.rules == *rules => stored.done_until,
            _ => None,
        };
        loop {
            done_until = self.update(now, |update| {
                let ports = update.store.ports_after(done_until, PORTS_PER_COMMIT)?;
                ports
                    .iter()
                    .try_for_each(|port| diagnose_port(update.store, update.reader, *port))?;
                let done_until = ports
                    .last()
                    .copied()
                    .filter(|_| ports.len() == PORTS_PER_COMMIT as usize);
                update.store.set_revision(&Revision {
                    rules: rules.clone(),
                    done_until,
                })?;
                Ok(done_until)
            })?;
            if done_until.is_none() {
                return Ok(());
            }
        }
    }
}

const PORTS_PER_COMMIT: u32 = 100;
