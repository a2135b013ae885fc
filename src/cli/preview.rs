//! `preview`: the digests that `run --once --send-now` would send.

use anyhow::{Result, ensure};

use super::output::digest_json;
use super::{Context, note};
use crate::daemon;
use crate::pipeline::{Pipeline, Reader, Urgency};
use crate::store::{InUse, OutboxState, Store};
use crate::time::Time;

pub fn run(context: &mut Context) -> Result<()> {
    let config = context.config()?;
    config.sending()?;
    let pipeline = match Store::own(&config.state_dir) {
        Err(error) if error.is::<InUse>() => {
            note("The daemon is running, so this shows what it has read so far.");
            context.visit()?
        }
        store => Pipeline::new(store?, Reader::new(config)),
    };
    let store = &pipeline.store;
    let troubles =
        if store.is_owner() { daemon::block_on(daemon::catch_up(&pipeline))?.troubles() } else { Vec::new() };
    let digests = store.read(|| {
        let queued = store
            .unsent()?
            .into_iter()
            .filter(|row| row.state == OutboxState::Queued)
            .map(|row| store.digest(&row));
        let drafts = pipeline.plan(Urgency::Now, Time::now(), |_| true)?.drafts;
        queued.chain(drafts.into_iter().map(|draft| Ok(draft.digest))).collect::<Result<Vec<_>>>()
    })?;
    if context.out.json {
        context.out.value(&digests.iter().map(digest_json).collect::<Vec<_>>())?;
    } else if digests.is_empty() {
        note("Nothing is new, so no digest would be sent.");
    } else {
        digests.iter().try_for_each(|digest| context.out.lines(&digest.printed()))?;
    }
    ensure!(troubles.is_empty(), troubles.join("; "));
    Ok(())
}
