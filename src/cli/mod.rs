//! The command line: one file per command. Errors are printed, and exit codes chosen, only here.

mod analyze;
mod check;
mod comparison;
mod context;
mod explain;
mod generate;
mod grep;
mod help;
mod init;
mod input;
mod list;
mod logging;

mod missing;
mod mute;
mod note;
mod output;
mod preview;
mod replay;
mod report;
mod resend;
mod run;
mod show;
mod status;
mod submit;
mod triage;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use context::{Context, Exit, note};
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
    /// Log more to stderr, twice for everything; `show` also prints all it knows, and `analyze` why
    /// its headline won
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Subcommands,
}

#[derive(Subcommand)]
enum Subcommands {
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
    /// Sort and group the logs of a whole run, such as an exp-run, and name the suspects
    Triage(triage::Args),
    /// Print the digests that old mail would have made
    Replay(replay::Args),
    /// Hand a mail, an mbox, a log or a link to the daemon
    Submit(submit::Args),
    /// List the open failures
    List(Box<list::Args>),
    /// Show a port's error and what to do about it, or the ports of an upgrade or a group
    Show(show::Args),
    /// Search the stored logs
    Grep(grep::Args),
    /// Say what became of a mail or failure, and why each recipient was or was not told
    Explain(explain::Args),
    /// Stop telling of a failure or of some ports; with no argument, list the mutes
    Mute(mute::MuteArgs),
    /// Keep a remark on a failure or a port, such as a bug's number, without muting it
    Note(note::Args),
    /// End a mute
    Unmute(mute::UnmuteArgs),
    /// List the mutes
    Mutes,
    /// Write the static site of open failures
    Report(report::Args),
    /// Show the health of the sources and the outbox; exit 1 when unhealthy
    Status,
    /// Try again to send the digests that could not be delivered
    Resend(resend::Args),
    /// Print the man page or shell completions
    Generate(generate::Args),
}

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches())
        .unwrap_or_else(|error| error.exit());
    let is_daemon = matches!(&cli.command, Subcommands::Run(args) if !args.once);
    logging::start(cli.verbose.saturating_add(is_daemon.into()));
    let mut context = Context {
        config_path: cli.config,
        verbose: cli.verbose > 0,
        out: Output::new(cli.json),
    };
    let result = dispatch(cli.command, &mut context);
    match context.out.flush().and(result) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            note(&format!("fallout-digest: {error:#}"));
            ExitCode::from(error.downcast_ref::<Exit>().map_or(1, |exit| exit.0))
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

fn dispatch(command: Subcommands, context: &mut Context) -> Result<ExitCode> {
    match command {
        Subcommands::Status => return status::run(context),
        Subcommands::Grep(args) => return grep::run(&args, context),
        Subcommands::Check => check::run(context)?,
        Subcommands::Init(args) => init::run(args, context)?,
        Subcommands::Preview => preview::run(context)?,
        Subcommands::Run(args) => run::run(&args, context)?,
        Subcommands::Analyze(args) => analyze::run(&args, context)?,
        Subcommands::Triage(args) => triage::run(&args, context)?,
        Subcommands::Replay(args) => replay::run(&args, context)?,
        Subcommands::Submit(args) => submit::run(&args, context)?,
        Subcommands::List(args) => list::run(&args, context)?,
        Subcommands::Show(args) => show::run(&args, context)?,
        Subcommands::Explain(args) => explain::run(&args, context)?,
        Subcommands::Report(args) => report::run(&args, context)?,
        Subcommands::Resend(args) => resend::run(&args, context)?,
        Subcommands::Generate(args) => generate::run(&args, Cli::command(), context)?,
        Subcommands::Note(args) => note::run(&args, context)?,
        Subcommands::Mute(args) => mute::mute(&args, context)?,
        Subcommands::Unmute(args) => mute::unmute(&args, context)?,
        Subcommands::Mutes => mute::list(context)?,
    }
    Ok(ExitCode::SUCCESS)
}
