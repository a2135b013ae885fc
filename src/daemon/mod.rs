//! Runs the loop against the real world: the clock, the network, signals and systemd.
//!
//! The thread that calls these functions owns the state and runs the loop. Whatever has to wait
//! runs as a task on other threads, and reports back as an event.

pub mod driver;
pub mod feed;
mod jobs;
mod refresh;
mod service;

use std::time::Duration;

use anyhow::Result;
use tokio::runtime::Runtime;
use tracing::{error, info};

use crate::base::counts::count;
use crate::base::time::{SECOND, Time};
use crate::config::Config;
use crate::daemon::driver::{Event, Job, Mode, Outside, Status};
use crate::fetch::Fetcher;
use crate::pipeline::{Pipeline, Reader};
use crate::store::Store;
use crate::system::memory;
use feed::Reads;
use jobs::Jobs;
use refresh::{Publication, Refresh};
use service::{Service, ServiceOrder};

/// The longest sleep. It bounds how late a suspend, a clock jump or another command is noticed.
const TICK: Duration = Duration::from_secs(5);

/// Runs `work` with a runtime, and leaves behind whatever tasks it started.
pub fn with_runtime<T>(work: impl FnOnce(&Runtime) -> Result<T>) -> Result<T> {
    // A spare thread holds on to its share of memory, so it ends soon after a burst.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_keep_alive(SECOND)
        .on_thread_park(memory::release_if_long_lived)
        .enable_all()
        .build()?;
    let result = {
        let _context = runtime.enter();
        work(&runtime)
    };
    runtime.shutdown_background();
    result
}

/// Lends a fetcher to a command that fetches outside the loop.
pub fn with_fetcher<T>(config: &Config, work: impl FnOnce(&Fetcher) -> T) -> Result<T> {
    with_runtime(|runtime| Ok(work(&Fetcher::new(config, runtime.handle().clone()))))
}

/// Runs one pass. Unless that is a preview, it then writes the site and the metrics.
pub fn run_once(pipeline: &Pipeline, mode: Mode) -> Result<Status> {
    let status = with_runtime(|runtime| {
        let jobs = Jobs::new(pipeline.reader().clone(), Reads::Once);
        driver::run(pipeline, mode, &mut Pass { runtime, jobs })
    })?;
    for publication in Publication::all(pipeline.config()).filter(|_| mode != Mode::Preview) {
        pipeline.view(Time::now(), |view| publication.write(view))?;
    }
    Ok(status)
}

/// Runs until it is told to stop. A reload ends the loop, and starts it anew with the new config.
pub fn run(config: Config) -> Result<()> {
    memory::release_without_delay();
    with_runtime(|runtime| {
        let mut service = Service::start()?;
        let store = Store::own(&config.state_dir)?;
        store.verify()?;
        let mut pipeline = Pipeline::new(store, Reader::new(config));
        loop {
            service.ready();
            let mut daemon = Daemon {
                runtime,
                jobs: Jobs::new(pipeline.reader().clone(), Reads::Forever),
                service: &mut service,
                config: pipeline.config(),
                refreshes: Refresh::all(pipeline.reader()),
                stage: Stage::Starting,
            };
            driver::run(&pipeline, Mode::Daemon, &mut daemon)?;
            let Stage::Ending { next: Some(config) } = daemon.stage else {
                crate::publish::site::stop_writing();
                return Ok(());
            };
            pipeline = pipeline.with_reader(Reader::new(*config));
        }
    })
}

/// How long to sleep for a deadline.
fn sleep_for(deadline: Option<Time>) -> Duration {
    deadline.map_or(TICK, |deadline| deadline.since(Time::now()).min(TICK))
}

/// The outside of a single pass.
struct Pass<'a> {
    runtime: &'a Runtime,
    jobs: Jobs,
}

impl Outside for Pass<'_> {
    fn now(&self) -> Time {
        Time::now()
    }

    fn start(&mut self, job: Job) {
        self.jobs.start(job);
    }

    fn wait(&mut self, deadline: Option<Time>) -> Result<Vec<Event>> {
        self.runtime.block_on(self.jobs.next(sleep_for(deadline)))
    }
}

/// The outside of the daemon, for as long as it has one config.
struct Daemon<'a> {
    runtime: &'a Runtime,
    jobs: Jobs,
    service: &'a mut Service,
    config: &'a Config,
    refreshes: Vec<Refresh>,
    stage: Stage,
}

enum Stage {
    Starting,
    Running,
    /// The loop has been told to stop. After a reload, it goes on with the `next` config.
    Ending {
        next: Option<Box<Config>>,
    },
}

impl Outside for Daemon<'_> {
    fn now(&self) -> Time {
        Time::now()
    }

    fn start(&mut self, job: Job) {
        self.jobs.start(job);
    }

    fn wait(&mut self, deadline: Option<Time>) -> Result<Vec<Event>> {
        let sleep = sleep_for(deadline).min(self.service.pulse.unwrap_or(TICK));
        self.runtime.block_on(async {
            tokio::select! {
                events = self.jobs.next(sleep) => events,
                order = self.service.order(), if matches!(self.stage, Stage::Running) => Ok(self.obey(order)),
            }
        })
    }

    fn show(&mut self, status: &Status) {
        if matches!(self.stage, Stage::Starting) {
            info!("running with {}", self.config.name());
            self.stage = Stage::Running;
        }
        for refresh in &mut self.refreshes {
            refresh.refresh(status);
        }
        if !self.jobs.is_stuck(status) {
            self.service.feed_watchdog();
        }
        let Status {
            sent,
            queued,
            parked,
            ..
        } = status;
        let sources = count(self.config.sources.len(), "source");
        let down = status.down.len();
        self.service.show(format!(
            "{sources}, {down} down; digests: {sent} sent, {queued} queued, {parked} parked"
        ));
    }
}

impl Daemon<'_> {
    /// Returns the event that stops the loop, or none if a reload found a bad config.
    fn obey(&mut self, order: ServiceOrder) -> Vec<Event> {
        let next = match order {
            ServiceOrder::Stop => None,
            ServiceOrder::Reload => match self.config.reload() {
                Ok(config) => Some(Box::new(config)),
                Err(error) => {
                    error!("the config was not reloaded, and the old one stays: {error:#}");
                    self.service.ready();
                    return Vec::new();
                }
            },
        };
        self.stage = Stage::Ending { next };
        vec![Event::Stop]
    }
}
