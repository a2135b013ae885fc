//! `preview`: the digests that `run --once --send-now` would send.

use anyhow::{Result, ensure};

use super::context::Context;
use super::note;
use super::output::digest_json;
use crate::base::time::Time;
use crate::daemon;
use crate::daemon::driver::Mode;
use crate::pipeline::announce::announcer::preview;
use crate::pipeline::{Pipeline, Reader};
use crate::store::{InUse, Store};

pub fn run(context: &mut Context) -> Result<()> {
    let config = context.config()?;
    config.check_composing()?;
    let mut troubles = Vec::new();
    let digests = match Store::own(&config.state_dir) {
        Err(error) if error.is::<InUse>() => {
            note("The daemon is running, so this shows what it has read so far.");
            context.visit()?.view(preview)?
        }
        store => {
            let pipeline = Pipeline::new(store?, Reader::new(config));
            troubles = daemon::run_once(&pipeline, Mode::Preview)?.troubles();
            pipeline.view(Time::now(), preview)?
        }
    };
    if context.out.json {
        context
            .out
            .value(&digests.iter().map(digest_json).collect::<Vec<_>>())?;
    } else if digests.is_empty() {
        note("Nothing is new, so no digest would be sent.");
    } else {
        digests
            .iter()
            .try_for_each(|digest| context.out.lines(&digest.printed()))?;
    }
    ensure!(troubles.is_empty(), troubles.join("; "));
    Ok(())
}
