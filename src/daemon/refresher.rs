//! Keeps the site fresh, on another thread and from a connection of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::pipeline::{Pipeline, Reader};
use crate::site;
use crate::store::Store;
use crate::time::Time;

/// A burst of mail should not rewrite thousands of pages for each one.
const AT_MOST_EVERY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Refresher {
    pub stale: bool,
    last: Option<(JoinHandle<()>, Instant)>,
}

impl Refresher {
    pub fn refresh(&mut self, reader: &Arc<Reader>) {
        let is_busy = self
            .last
            .as_ref()
            .is_some_and(|(task, started)| !task.is_finished() || started.elapsed() < AT_MOST_EVERY);
        let Some(folder) = reader.config.report_dir.clone().filter(|_| self.stale && !is_busy) else {
            return;
        };
        let reader = reader.clone();
        let task = spawn_blocking(move || {
            let store =
                Store::visit(&reader.config.state_dir).and_then(|store| store.context("there is no state"));
            if let Err(error) =
                store.and_then(|store| site::publish(&Pipeline { store, reader }, &folder, Time::now()))
            {
                tracing::warn!("the site was not refreshed: {error:#}");
            }
        });
        *self = Refresher { stale: false, last: Some((task, Instant::now())) };
    }
}
