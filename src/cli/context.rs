//! What every command is given: the config, the state, and the two output streams.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::Output;
use crate::base::sanitize::clean_lines;
use crate::base::time::Time;
use crate::config::Config;
use crate::query::View;
use crate::store::Store;

/// What every command is given.
pub(super) struct Context {
    pub config_path: Option<PathBuf>,
    pub verbose: bool,
    pub out: Output,
}

impl Context {
    pub fn config(&self) -> Result<Config> {
        let usual = || Config::usual_paths().into_iter().find(|path| path.exists());
        let path = self.config_path.clone().or_else(usual);
        Config::load(&path.context(
            "no config was found; name one with --config, or write one with `fallout-digest init`",
        )?)
    }

    /// For commands that need no config, and use one only if it is named.
    pub fn named_config(&self) -> Result<Config> {
        self.config_path
            .as_deref()
            .map_or_else(Config::builtin, Config::load)
    }

    pub fn state_to_change(&self) -> Result<Store> {
        Store::edit(&self.config()?.state_dir)
    }

    /// Opens the state for reading, beside a daemon that may be running. Before the first run it is
    /// empty.
    pub fn visit(&self) -> Result<Visit> {
        let config = self.config()?;
        let store = Store::visit(&config.state_dir)?.map_or_else(Store::in_memory, Ok)?;
        Ok(Visit { store, config })
    }
}

/// The state and its config, for a command that does not run the pipeline.
pub(super) struct Visit {
    pub store: Store,
    pub config: Config,
}

impl Visit {
    pub fn view<T>(&self, work: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.store.read(|store| {
            work(View {
                store,
                config: &self.config,
                now: Time::now(),
            })
        })
    }
}

/// Attached to an error, this gives it an exit code other than 1.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub(super) struct Exit(pub u8, pub String);

/// Says something on stderr. If that is closed, there is no one to tell.
pub(super) fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", clean_lines(text));
}

/// What a command that shows the state says before the first run.
pub const NOTHING_READ: &str =
    "Nothing has been read yet. Start the daemon, or run `fallout-digest run --once`.";
