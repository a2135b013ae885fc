//! The loop that drives the pipeline: sources, fetches, schedules and deliveries.
//!
//! One thread owns the state and runs the loop. Whatever waits on the outside runs as a task
//! and reports back, and its result is committed before anything builds on it. So the process
//! may die at any point, and stopping needs no ceremony.

mod driver;
mod jobs;
mod refresher;
mod service;
pub mod sources;

use anyhow::Result;
use tracing::{error, info};

use crate::config::Config;
use crate::fetch::Fetcher;
use crate::pipeline::{Pipeline, Reader, Urgency};
use crate::store::Store;
use crate::time::SECOND;
pub use driver::Summary;
use driver::{Driver, Mode};
use service::{Order, Service};

/// Runs `work` on this thread, and leaves behind whatever it started.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // A spare thread holds on to its share of memory, so it ends soon after a burst.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_keep_alive(SECOND)
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// For a command that fetches outside the daemon's loop.
pub fn with_fetcher<T>(config: &Config, work: impl FnOnce(&Fetcher) -> T) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let result = work(&Fetcher::new(config, runtime.handle().clone()));
    runtime.shutdown_background();
    Ok(result)
}

/// One pass that sends what is due.
pub async fn run_once(pipeline: &Pipeline, urgency: Urgency) -> Result<Summary> {
    Driver::start(pipeline, Mode::Once(urgency))?.finish().await
}

/// One pass that reads and fetches only.
pub async fn catch_up(pipeline: &Pipeline) -> Result<Summary> {
    Driver::start(pipeline, Mode::ReadOnly)?.finish().await
}

/// Runs until it is told to stop.
pub async fn run(config: Config) -> Result<()> {
    let mut service = Service::start()?;
    let store = Store::own(&config.state_dir)?;
    store.verify()?;
    let mut pipeline = Pipeline::new(store, Reader::new(config));
    loop {
        service.ready();
        let mut driver = Driver::start(&pipeline, Mode::Daemon)?;
        info!("running with {}", pipeline.config().path.display());
        let config = loop {
            match driver.serve(&mut service).await? {
                Order::Stop => return driver.stop().await,
                Order::Reload => match reload(pipeline.config()) {
                    Ok(config) => break config,
                    Err(error) => {
                        error!("the config was not reloaded, and the old one stays: {error:#}");
                        service.ready();
                    }
                },
            }
        };
        driver.stop().await?;
        pipeline = Pipeline::new(pipeline.store, Reader::new(config));
    }
}

fn reload(old: &Config) -> Result<Config> {
    let config = Config::load(&old.path)?;
    config.sending()?;
    anyhow::ensure!(config.state_dir == old.state_dir, "changing `state_dir` takes a restart");
    Ok(config)
}
