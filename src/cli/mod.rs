//! The command line: one file per command. Errors are printed, and exit codes chosen, only here.

mod analyze;
mod check;
mod explain;
mod generate;
mod grep;
mod init;
mod input;
mod list;
mod logging;
mod mute;
mod output;
mod preview;
mod replay;
mod report;
mod resend;
mod run;
mod show;
mod status;
mod submit;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};

use crate::config::Config;
use crate::pipeline::{Pipeline, Reader};
use crate::store::Store;
use crate::text::clean_lines;
use output::Output;

/// Turns build-failure mail into one de-duplicated digest per maintainer
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// The config file [default: fallout-digest/config.toml in ~/.config, /etc or /usr/local/etc]
    #[arg(
        short,
        long,
        global = true,
        value_name = "FILE",
        env = "FALLOUT_DIGEST_CONFIG",
        hide_env_values = true
    )]
    config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Log more to stderr; twice for everything
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a config, and print the mail filter that goes with it
    Init(init::Args),
    /// Check the config, and log in to each source and the relay, sending nothing
    Check,
    /// Print the digests that would go now, marking nothing as told
    Preview,
    /// Read mail and send digests, as a daemon or in one pass
    Run(run::Args),
    /// Diagnose a log, a mail or a saved page
    Analyze(analyze::Args),
    /// Print the digests that old mail would have made
    Replay(replay::Args),
    /// Hand a mail, an mbox, a log or a link to the daemon
    Submit(submit::Args),
    /// List the open failures
    List(Box<list::Args>),
    /// Show all that is known of a failure, a cause or a port
    Show(show::Args),
    /// Search the stored logs
    Grep(grep::Args),
    /// Say what became of a mail or failure, and why each recipient was or was not told
    Explain(explain::Args),
    /// Stop telling of a failure or of some ports; with no argument, list the mutes
    Mute(mute::MuteArgs),
    /// End a mute
    Unmute(mute::UnmuteArgs),
    /// List the mutes
    Mutes,
    /// Write the static site of open failures
    Report(report::Args),
    /// Show the health of the sources and the outbox; exit 1 when unhealthy
    Status,
    /// Queue parked digests again
    Resend(resend::Args),
    /// Print the man page or shell completions
    Generate(generate::Args),
}

/// What every command is given.
struct Context {
    config_path: Option<PathBuf>,
    out: Output,
}

impl Context {
    fn config(&self) -> Result<Config> {
        let usual = || Config::usual_paths().into_iter().find(|path| path.exists());
        let path = self.config_path.clone().or_else(usual);
        Config::load(&path.context(
            "no config was found; name one with --config, or write one with `fallout-digest init`",
        )?)
    }

    /// For commands that need no config, and use one only if it is named.
    fn named_config(&self) -> Result<Config> {
        self.config_path.as_deref().map_or_else(Config::builtin, Config::load)
    }

    /// The state as it is, beside a daemon that may be running. Before the first run it is empty.
    fn visit(&self) -> Result<Pipeline> {
        let config = self.config()?;
        let store = Store::visit(&config.state_dir)?.map_or_else(Store::in_memory, Ok)?;
        Ok(Pipeline::new(store, Reader::new(config)))
    }
}

/// Attached to an error, gives it an exit code other than 1.
#[derive(Debug)]
struct Exit(u8, String);

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(cli.verbose + u8::from(matches!(&cli.command, Command::Run(args) if !args.once)));
    let mut context = Context { config_path: cli.config, out: Output::new(cli.json) };
    let result = dispatch(cli.command, &mut context);
    match context.out.flush().and(result) {
        Ok(code) => code,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            note(&format!("fallout-digest: {error:#}"));
            ExitCode::from(error.downcast_ref::<Exit>().map_or(1, |exit| exit.0))
        }
    }
}

/// Says something on stderr. If that is closed, there is no one to tell.
fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", clean_lines(text));
}

fn dispatch(command: Command, context: &mut Context) -> Result<ExitCode> {
    let succeeded = match command {
        Command::Check => check::run(context).map(|()| true)?,
        Command::Status => status::run(context)?,
        Command::Grep(args) => grep::run(&args, context)?,
        Command::Init(args) => init::run(args, context).map(|()| true)?,
        Command::Preview => preview::run(context).map(|()| true)?,
        Command::Run(args) => run::run(&args, context).map(|()| true)?,
        Command::Analyze(args) => analyze::run(&args, context).map(|()| true)?,
        Command::Replay(args) => replay::run(&args, context).map(|()| true)?,
        Command::Submit(args) => submit::run(&args, context).map(|()| true)?,
        Command::List(args) => list::run(&args, context).map(|()| true)?,
        Command::Show(args) => show::run(&args, context).map(|()| true)?,
        Command::Explain(args) => explain::run(&args, context).map(|()| true)?,
        Command::Mute(args) => mute::mute(&args, context).map(|()| true)?,
        Command::Unmute(args) => mute::unmute(&args, context).map(|()| true)?,
        Command::Mutes => mute::list(context).map(|()| true)?,
        Command::Report(args) => report::run(&args, context).map(|()| true)?,
        Command::Resend(args) => resend::run(&args, context).map(|()| true)?,
        Command::Generate(args) => generate::run(&args, context).map(|()| true)?,
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
