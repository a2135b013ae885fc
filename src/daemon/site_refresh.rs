//! Keeps the site fresh, on another thread and from a connection of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::config::Config;
use crate::pipeline::{Reader, View};
use crate::site;
use crate::store::Store;
use crate::time::Time;

/// A burst of mail should not rewrite thousands of pages for each one.
const AT_MOST_EVERY: Duration = Duration::from_secs(10);

pub struct SiteRefresh {
    reader: Arc<Reader>,
    /// The number of the loop's review that the site shows.
    shown: u64,
    /// The latest writing of the site, and when it began.
    last: Option<(JoinHandle<()>, Instant)>,
}

impl SiteRefresh {
    pub fn new(reader: Arc<Reader>) -> SiteRefresh {
        SiteRefresh {
            reader,
            shown: 0,
            last: None,
        }
    }

    /// Starts to write the site if the loop has had another review, and no writing was recent.
    pub fn refresh(&mut self, reviews: u64) {
        let is_recent = |(task, started): &(JoinHandle<()>, Instant)| {
            !task.is_finished() || started.elapsed() < AT_MOST_EVERY
        };
        if reviews == self.shown || self.last.as_ref().is_some_and(is_recent) {
            return;
        }
        let Some(folder) = self.reader.config.report_dir.clone() else {
            return;
        };
        let reader = self.reader.clone();
        let task = spawn_blocking(move || {
            if let Err(error) = publish(&reader.config, &folder) {
                tracing::warn!("the site was not refreshed: {error:#}");
            }
        });
        self.shown = reviews;
        self.last = Some((task, Instant::now()));
    }
}

fn publish(config: &Config, folder: &Path) -> Result<usize> {
    let store = Store::visit(&config.state_dir)?.context("there is no state")?;
    store.read(|store| {
        site::publish_state(
            View {
                store,
                config,
                now: Time::now(),
            },
            folder,
        )
    })
}
