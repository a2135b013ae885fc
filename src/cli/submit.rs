//! `submit`: writes mail or a build's outcome to the spool. It never opens the state.

mod farms;
mod submitter;

pub use submitter::Args;

use std::io::IsTerminal;

use anyhow::{Context as _, Result};

use super::context::{Context, Exit};
use super::input::{self, Input};
use crate::diagnose::Diagnoser;
use submitter::{EX_NOINPUT, Submitter, try_later};

// The codes of sysexits.h, by which a mail server tells "bounce it" from "try again".

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let config = context.config().context(try_later())?;
    let submitter = Submitter {
        args,
        diagnoser: Diagnoser::new(&config.rules),
        config,
    };
    let receipts = if input::is_url(&args.input) {
        crate::daemon::with_fetcher(&submitter.config, |fetcher| submitter.url(fetcher))??
    } else {
        let input = match input::open(&args.input)
            .context(Exit(EX_NOINPUT, "nothing was submitted".into()))?
        {
            // The flags describe a log, and one may start as a mail does: with a patch's header.
            Input::Mail(text) if args.port.is_some() => Input::Log(text),
            input => input,
        };
        let is_mail = matches!(input, Input::Mail(_));
        let receipt = submitter.file(input)?;
        // A mail server may take any output for an error.
        if is_mail && !context.out.json && !std::io::stdout().is_terminal() {
            return Ok(());
        }
        vec![receipt]
    };
    if context.out.json {
        return context.out.value(&receipts);
    }
    receipts
        .iter()
        .try_for_each(|receipt| context.out.lines(&receipt.detail))
}
