//! Keeps the site or the metrics fresh, on another thread and from a connection of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::base::time::{HOUR, MINUTE, SECOND, Time};
use crate::config::Config;
use crate::daemon::driver::Status;
use crate::pipeline::Reader;
use crate::publish::{metrics, site};
use crate::query::View;
use crate::store::Store;

/// Files that show the state, and where the config wants them.
#[derive(Clone)]
pub struct Publication {
    path: PathBuf,
    write: fn(View, &Path) -> Result<()>,
    /// However much changes, it is not written more often than this.
    shortest_gap: Duration,
    /// However little changes, it is written this often.
    longest_gap: Duration,
}

impl Publication {
    pub fn all(config: &Config) -> impl Iterator<Item = Publication> {
        let site = config.report_dir.clone().map(|path| Publication {
            path,
            write: |view, path| site::publish_state(view, path).map(drop),
            // A burst of mail should not render thousands of pages for each one.
            shortest_gap: 10 * SECOND,
            longest_gap: HOUR,
        });
        let metrics = config.metrics_file.clone().map(|path| Publication {
            path,
            write: metrics::publish,
            shortest_gap: SECOND,
            longest_gap: MINUTE,
        });
        metrics.into_iter().chain(site)
    }

    pub fn write(&self, view: View) -> Result<()> {
        (self.write)(view, &self.path)
    }
}

pub struct Refresh {
    reader: Arc<Reader>,
    publication: Publication,
    /// How the loop stood when the latest writing began.
    shown: Status,
    /// The latest writing, and when it began.
    last: Option<(JoinHandle<()>, Instant)>,
}

impl Refresh {
    pub fn all(reader: &Arc<Reader>) -> Vec<Refresh> {
        let refresh = |publication| Refresh {
            reader: reader.clone(),
            publication,
            shown: Status::default(),
            last: None,
        };
        Publication::all(&reader.config).map(refresh).collect()
    }

    /// Starts a writing if one is due. The first waits until the failures have been worked out.
    pub fn refresh(&mut self, status: &Status) {
        let outline = |status: &Status| {
            (
                status.reviews,
                status.queued,
                status.parked,
                status.down.len(),
            )
        };
        let gap = if outline(status) == outline(&self.shown) {
            self.publication.longest_gap
        } else {
            self.publication.shortest_gap
        };
        let is_recent = |(task, started): &(JoinHandle<()>, Instant)| {
            !task.is_finished() || started.elapsed() < gap
        };
        if status.reviews == 0 || self.last.as_ref().is_some_and(is_recent) {
            return;
        }
        let (reader, publication) = (self.reader.clone(), self.publication.clone());
        let task = spawn_blocking(move || {
            if let Err(error) = write(&reader.config, &publication) {
                tracing::warn!(
                    "{} was not refreshed: {error:#}",
                    publication.path.display()
                );
            }
        });
        self.shown = status.clone();
        self.last = Some((task, Instant::now()));
    }
}

fn write(config: &Config, publication: &Publication) -> Result<()> {
    let store = Store::visit(&config.state_dir)?.context("there is no state")?;
    store.read(|store| {
        publication.write(View {
            store,
            config,
            now: Time::now(),
        })
    })
}
