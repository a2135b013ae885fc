//! `run`: the daemon, or one pass of it.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::context::Context;
use super::note;
use crate::base::counts::count;
use crate::base::time::{MINUTE, Time};
use crate::config::{Config, Transport};
use crate::daemon;
use crate::daemon::driver::Mode;
use crate::pipeline::{Pipeline, Reader};
use crate::store::{InUse, OutboxRow, OutboxState, Store};
use crate::track::DigestId;

/// A daemon holds digests for at most 10 minutes while it reads and fetches.
const LONGEST_WAIT: Duration = MINUTE.saturating_mul(11);
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Read, fetch, send what is due and what waits in the outbox, and exit
    #[arg(long)]
    pub once: bool,
    /// Treat everything as due now, whatever the schedule, the wait and the daily cap. If the
    /// daemon is running, it does the sending
    #[arg(long, requires = "once")]
    send_now: bool,
}

/// How a pass went. `--json` prints these fields.
#[derive(serde::Serialize)]
struct PassOutcome {
    sent: usize,
    troubles: Vec<String>,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let mut config = context.config()?;
    config.check_sending()?;
    let mut prints = false;
    if let Some(Transport::Stdout { is_taken }) = config
        .delivery
        .as_mut()
        .map(|delivery| &mut delivery.transport)
    {
        *is_taken = context.out.json;
        prints = true;
    }
    if !args.once {
        return daemon::run(config);
    }
    // Under cron, any output becomes a mail.
    let is_watched = prints || std::io::stderr().is_terminal();
    let outcome = loop {
        match Store::own(&config.state_dir) {
            Err(error) if args.send_now && error.is::<InUse>() => {
                if let Some(outcome) = ask_daemon(&config)? {
                    if is_watched {
                        note(&format!(
                            "The running daemon sent {}.",
                            count(outcome.sent, "digest")
                        ));
                    }
                    break outcome;
                }
            }
            store => break pass(store?, config, args, is_watched)?,
        }
    };
    if context.out.json {
        context.out.value(&outcome)?;
    }
    ensure!(outcome.troubles.is_empty(), outcome.troubles.join("; "));
    Ok(())
}

fn pass(store: Store, config: Config, args: &Args, is_watched: bool) -> Result<PassOutcome> {
    let pipeline = Pipeline::new(store, Reader::new(config));
    let status = daemon::run_once(
        &pipeline,
        if args.send_now {
            Mode::SendNow
        } else {
            Mode::Once
        },
    )?;
    let outcome = PassOutcome {
        sent: status.sent,
        troubles: status.troubles(),
    };
    if std::io::stderr().is_terminal() && outcome.sent > 0 {
        note(&format!("Sent {}.", count(outcome.sent, "digest")));
    }
    if is_watched && outcome.sent == 0 && outcome.troubles.is_empty() {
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
    Ok(outcome)
}

/// Has the process that owns the state send everything now, and waits until it has tried each
/// digest. Gives `None` if that process ends before it has taken the request.
fn ask_daemon(config: &Config) -> Result<Option<PassOutcome>> {
    let store = Store::edit(&config.state_dir)?;
    let first = store.write(|store| {
        store.set_send_requested(true)?;
        store.next_digest_id()
    })?;
    let started = Instant::now();
    while started.elapsed() < LONGEST_WAIT {
        let is_running = Store::is_owned(&config.state_dir);
        match store.read(|store| outcome_since(store, first))? {
            None if is_running => std::thread::sleep(LOOK_EVERY),
            outcome => return Ok(outcome),
        }
    }
    bail!("the running daemon has not sent the digests yet, and will when it can; see `status`")
}

/// How the digests from `first` on have fared, once the request is taken and each has been tried.
fn outcome_since(store: &Store, first: DigestId) -> Result<Option<PassOutcome>> {
    let unsent = store.unsent()?;
    let is_untried = |row: &OutboxRow| row.state == OutboxState::Queued && row.tries == 0;
    if store.is_send_requested()? || unsent.iter().any(is_untried) {
        return Ok(None);
    }
    let made = usize::try_from(store.next_digest_id()?.0 - first.0)?;
    let sent = made - unsent.iter().filter(|row| row.id.0 >= first.0).count();
    // An earlier digest that is still queued holds back its recipient's news.
    let stuck = unsent
        .iter()
        .filter(|row| row.id.0 >= first.0 || row.state == OutboxState::Queued)
        .count();
    let troubles =
        (stuck > 0).then(|| format!("{} could not be sent; see `status`", count(stuck, "digest")));
    Ok(Some(PassOutcome {
        sent,
        troubles: Vec::from_iter(troubles),
    }))
}
