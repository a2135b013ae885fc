//! `replay`: runs old mail through the loop on the mails' own clock, keeping no state.

mod past;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::context::Context;
use super::input;
use super::list::{allows, glob};
use super::output::Tone;
use crate::base::counts::count;
use crate::base::globs::Globs;
use crate::base::time::{DAY, Time};
use crate::base::unpack::{peek, unpack};
use crate::config::Config;
use crate::daemon::driver::{self, Mode};
use crate::intake::recognise::Content;
use crate::mail::trust::Trust;
use crate::mail::{self, RawMail};
use crate::pipeline::{Arrival, Pipeline, Reader};
use crate::source::Position;
use crate::source::maildir::Maildir;
use crate::source::mbox::Mbox;
use crate::store::Store;
use past::Past;

/// The watch of a replay whose config has none.
const EVERYTHING: &str =
    "[[watch]]\nnotify = \"you@localhost\"\nports = [\"*\"]\nheartbeat = false";

#[derive(clap::Args)]
pub struct Args {
    /// A maildir, or an mbox (plain or packed)
    #[arg(value_name = "MAILDIR|MBOX")]
    mail: PathBuf,
    /// Fetch the linked logs and build data. Without a config, only from the FreeBSD cluster
    #[arg(long)]
    fetch: bool,
    /// Print only the last digest
    #[arg(long)]
    last: bool,
    /// Only these ports; a name or glob
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    port: Option<Globs>,
    /// Only ports of these maintainers
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    maintainer: Option<Globs>,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let mut config = context.named_config()?;
    if config.watches.is_empty() {
        let everything = Config::parse(EVERYTHING, Path::new("."))?;
        config.watches = everything.watches;
        config.operator = everything.operator;
    }
    config.sources.clear();
    // A mute link would be signed with a key that is about to be forgotten.
    config.reply_address = None;
    let pipeline = Pipeline::new(
        Store::in_memory()?,
        Reader {
            fetches: args.fetch,
            ..Reader::new(config)
        },
    );
    let progress = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "{spinner} {human_pos} mails read",
    )?);
    let mut chosen = Chosen::default();
    each_mail(&args.mail, |mail| {
        chosen.add(args, pipeline.reader().read(mail, &Trust::default(), None)?);
        progress.inc(1);
        Ok(())
    })
    .with_context(|| format!("cannot read {}", args.mail.display()))?;
    progress.set_style(ProgressStyle::with_template(
        "{wide_bar} {human_pos}/{human_len} reports",
    )?);
    progress.set_length(chosen.arrivals.len() as u64);
    progress.set_position(0);
    let out = &mut context.out;
    let digests = crate::daemon::with_fetcher(pipeline.config(), |fetcher| {
        let mut past = Past::new(
            in_order(chosen.arrivals),
            pipeline.reader(),
            fetcher,
            out,
            &progress,
        );
        past.prints = !args.last;
        driver::run(&pipeline, Mode::Replay, &mut past)?;
        if args.last {
            past.print_last()?;
        }
        anyhow::Ok(past.digests)
    })??;
    progress.finish_and_clear();
    if out.json {
        let shown = &digests[if args.last {
            digests.len().saturating_sub(1)
        } else {
            0
        }..];
        return out.value(&serde_json::json!({ "mails": chosen.mails, "digests": shown }));
    }
    let summary = format!(
        "{} would have been {}",
        count(chosen.mails, "mail"),
        count(digests.len(), "digest")
    );
    out.parts(&[(Tone::Strong, &summary)])
}

fn each_mail(path: &Path, mut take: impl FnMut(&RawMail) -> Result<()>) -> Result<()> {
    if path.is_dir() {
        let mut maildir = Maildir::new(path, Position::default(), Vec::new());
        return maildir.read(|batch| batch.mails.iter().try_for_each(&mut take));
    }
    let (start, text) = peek(unpack(File::open(path)?)?, input::START)?;
    anyhow::ensure!(
        start.is_empty() || mail::is_mail(&start),
        "it is neither a maildir nor an mbox"
    );
    Mbox::new(BufReader::new(text)).try_for_each(|mail| take(&mail?))
}

/// What passes the command's filters.
#[derive(Default)]
struct Chosen {
    /// How many mails the user would have got.
    mails: usize,
    arrivals: Vec<Arrival>,
}

impl Chosen {
    /// Keeps what matters of one mail's arrivals. Their logs are dropped, to save memory.
    fn add(&mut self, args: &Args, arrivals: Vec<Arrival>) {
        let mut is_counted = false;
        for mut arrival in arrivals {
            match &arrival.content {
                Content::Report(diagnosed) if allows(&args.port, &diagnosed.report.port) => {
                    let report = &diagnosed.report;
                    let is_theirs = args
                        .maintainer
                        .as_ref()
                        .is_none_or(|globs| globs.matches_any(&report.maintainers));
                    // A success sent to someone else may still end a failure of theirs.
                    if !is_theirs && report.outcome.is_failure() {
                        continue;
                    }
                    is_counted |= is_theirs;
                    arrival.date = arrival.date.or(report.started);
                    arrival.kept.text = None;
                }
                Content::Unreadable(_) if args.port.is_none() && args.maintainer.is_none() => {
                    is_counted = true
                }
                _ => continue,
            }
            self.arrivals.push(arrival);
        }
        self.mails += usize::from(is_counted);
    }
}

/// Sorts the arrivals by their dates. One without a date that can be believed comes last.
fn in_order(arrivals: Vec<Arrival>) -> Vec<(Time, Arrival)> {
    let now = Time::now();
    let believed = |arrival: &Arrival| {
        arrival
            .date
            .filter(|date| *date > Time::BEGINNING && *date <= now + DAY)
    };
    let last = arrivals.iter().filter_map(believed).max().unwrap_or(now);
    let mut dated: Vec<_> = arrivals
        .into_iter()
        .map(|arrival| (believed(&arrival).unwrap_or(last), arrival))
        .collect();
    dated.sort_by_key(|(date, _)| *date);
    dated
}
