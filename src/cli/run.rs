//! `run`: the daemon, or one pass of it.

use std::io::IsTerminal;

use anyhow::{Result, ensure};

use super::{Context, note};
use crate::config::Transport;
use crate::daemon;
use crate::driver::Mode;
use crate::pipeline::{Pipeline, Reader};
use crate::store::Store;
use crate::time::Time;

#[derive(clap::Args)]
pub struct Args {
    /// Read, fetch, send what is due and what waits in the outbox, and exit
    #[arg(long)]
    pub once: bool,
    /// Treat everything as due now, whatever the schedule, the wait and the daily cap
    #[arg(long, requires = "once")]
    send_now: bool,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let config = context.config()?;
    let prints = matches!(config.sending()?.transport, Transport::Stdout);
    if !args.once {
        return daemon::run(config);
    }
    let pipeline = Pipeline::new(Store::own(&config.state_dir)?, Reader::new(config));
    let status = daemon::run_once(
        &pipeline,
        if args.send_now {
            Mode::SendNow
        } else {
            Mode::Once
        },
    )?;
    if context.out.json {
        context
            .out
            .value(&serde_json::json!({ "sent": status.sent, "troubles": status.troubles() }))?;
    }
    ensure!(status.troubles().is_empty(), status.troubles().join("; "));
    // Under cron, any output becomes a mail.
    if status.sent == 0 && (prints || std::io::stderr().is_terminal()) {
        let folder = pipeline.config().state_dir.canonicalize()?;
        note(
            &match pipeline.view(Time::now(), |view| view.store.reports_waiting())? {
                0 => format!(
                    "Nothing is new. To start over and be told everything again, remove {}",
                    folder.display()
                ),
                _ => "Nothing new is due. `preview` shows any news that waits for its schedule."
                    .into(),
            },
        );
    }
    Ok(())
}
