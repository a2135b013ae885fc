//! `replay`: runs old mail through the pipeline on the mails' own clock, keeping no state.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::list::{allows, glob};
use super::output::{Output, Tone, digest_json};
use super::{Context, input};
use crate::config::{Config, Globs, Trust};
use crate::fetch::build_data::{Answer, Listed};
use crate::fetch::{Fetcher, Link, log};
use crate::pipeline::{Content, Fetched, Intake, Pipeline, Reader, Urgency};
use crate::report::mime;
use crate::source::maildir::Maildir;
use crate::source::mbox::Mbox;
use crate::source::{Position, RawMail};
use crate::store::Store;
use crate::text::count;
use crate::time::{DAY, Time, days};

const EVERYTHING: &str = "[[watch]]\nnotify = \"you@localhost\"\nports = [\"*\"]\nheartbeat = false";
/// After the last mail the clock runs on this far at most: past a weekly schedule.
const RUN_ON: std::time::Duration = days(8);

#[derive(clap::Args)]
pub struct Args {
    /// A maildir, or an mbox (plain or packed)
    #[arg(value_name = "MAILDIR|MBOX")]
    mail: PathBuf,
    /// Fetch the linked logs and build data. Without a config, only from the FreeBSD cluster
    #[arg(long)]
    fetch: bool,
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
        (config.watches, config.operator) = (everything.watches, everything.operator);
    }
    // A mute link would be signed with a key that is about to be forgotten.
    config.reply_address = None;
    let pipeline = Pipeline::new(Store::in_memory()?, Reader { fetches: args.fetch, ..Reader::new(config) });
    let progress = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{spinner} {human_pos} mails read")?);
    let (mails, intakes) = read(args, &pipeline.reader, &progress)
        .with_context(|| format!("cannot read {}", args.mail.display()))?;
    progress.set_style(ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} reports")?);
    progress.set_length(intakes.len() as u64);
    progress.set_position(0);
    let out = &mut context.out;
    let digests = crate::daemon::with_fetcher(pipeline.config(), |fetcher| {
        let mut replay = Replay {
            pipeline: &pipeline,
            fetcher,
            out,
            progress: &progress,
            indexes: HashMap::new(),
            digests: Vec::new(),
        };
        replay.play(intakes).map(|()| replay.digests)
    })??;
    progress.finish_and_clear();
    match out.json {
        true => out.value(&serde_json::json!({ "mails": mails, "digests": digests })),
        false => out.parts(&[(
            Tone::Strong,
            &format!("{} would have been {}", count(mails, "mail"), count(digests.len(), "digest")),
        )]),
    }
}

/// The number of mails that matter, and what they hold in the order of their dates.
fn read(args: &Args, reader: &Reader, progress: &ProgressBar) -> Result<(usize, Vec<(Time, Intake)>)> {
    let (mut mails, mut all, now) = (0, Vec::new(), Time::now());

    let mut take = |mail: &RawMail| {
        let mut counts = false;
        for mut intake in reader.read(mail, &Trust::default(), None)? {
            let (date, is_theirs) = match &mut intake.content {
                Content::Report(event, log) if allows(&args.port, &event.report.port) => {
                    *log = None;
                    let is_theirs = args
                        .maintainer
                        .as_ref()
                        .is_none_or(|globs| globs.matches_any(&event.report.maintainers));
                    // A success sent to someone else may still end a failure of theirs.
                    if !is_theirs && event.report.outcome.is_failure() {
                        continue;
                    }
                    (intake.date.or(event.report.started), is_theirs)
                }
                Content::Unreadable(..) if args.port.is_none() && args.maintainer.is_none() => {
                    (intake.date, true)
                }
                _ => continue,
            };
            counts |= is_theirs;
            all.push((date, intake));
        }
        mails += usize::from(counts);
        progress.inc(1);
        anyhow::Ok(())
    };
    if args.mail.is_dir() {
        Maildir::new(&args.mail, Position::default(), Vec::new())
            .read(|batch| batch.mails.iter().try_for_each(&mut take))?;
    } else {
        let (start, text) = log::peek(log::unpack(File::open(&args.mail)?)?, input::START)?;
        anyhow::ensure!(start.is_empty() || mime::is_mail(&start), "it is neither a maildir nor an mbox");
        Mbox::new(BufReader::new(text)).try_for_each(|mail| take(&mail?))?;
    }
    let is_sane = |date: &Time| *date > Time::BEGINNING && *date <= now + DAY;
    let last = all.iter().filter_map(|(date, _)| date.filter(is_sane)).max().unwrap_or(now);
    let mut all: Vec<_> =
        all.into_iter().map(|(date, intake)| (date.filter(is_sane).unwrap_or(last), intake)).collect();
    all.sort_by_key(|(date, _)| *date);
    Ok((mails, all))
}

struct Replay<'a> {
    pipeline: &'a Pipeline,
    fetcher: &'a Fetcher,
    out: &'a mut Output,
    progress: &'a ProgressBar,
    /// Each jail's index is fetched once, and its builds appear as the clock passes their end.
    indexes: HashMap<String, Vec<Listed>>,
    digests: Vec<serde_json::Value>,
}

impl Replay<'_> {
    fn play(&mut self, intakes: Vec<(Time, Intake)>) -> Result<()> {
        let (Some((first, _)), Some((last, _))) = (intakes.first(), intakes.last()) else { return Ok(()) };
        let (last, mut next) = (*last, None::<Time>);
        self.pipeline.start(*first)?;
        let mut intakes = intakes.into_iter().peekable();
        while let Some((now, intake)) = intakes.next() {
            while let Some(due) = next.filter(|due| *due <= now) {
                next = self.review(due)?;
            }
            self.pipeline.take("the replay", intake, now)?;
            self.progress.inc(1);
            if intakes.peek().is_none_or(|(date, _)| *date > now) {
                next = self.review(now)?;
            }
        }
        while let Some(due) = next.filter(|due| *due <= last + RUN_ON) {
            next = self.review(due)?;
        }
        Ok(())
    }

    /// Does what the daemon would do at `now`, and says when it would look again.
    fn review(&mut self, now: Time) -> Result<Option<Time>> {
        let (pipeline, store) = (self.pipeline, &self.pipeline.store);
        if pipeline.reader.fetches {
            self.fetch_logs(now)?;
            self.fetch_builds(now)?;
            self.fetch_logs(now)?;
        }
        let round = store.write(|| pipeline.announce(Urgency::Daemon, now))?;
        store.unsent()?.into_iter().try_for_each(|row| pipeline.delivered(row, Ok(()), now))?;
        for draft in &round.drafts {
            let mut json = digest_json(&draft.digest);
            json["date"] = now.iso().into();
            self.digests.push(json);
            if !self.out.json {
                self.progress.suspend(|| {
                    self.out.parts(&[(Tone::Strong, &format!("Date: {}", now.iso()))])?;
                    self.out.lines(&draft.digest.printed())?;
                    self.out.flush()
                })?;
            }
        }
        Ok(round.next)
    }

    fn fetch_logs(&self, now: Time) -> Result<()> {
        // The real host will not answer differently when the replay's clock has moved on.
        for (report, _) in self.pipeline.store.logs_due(Time::BEGINNING, u32::MAX)? {
            let link = Link::of(&self.pipeline.store.event(report)?.report).unwrap_or_default();
            let fetched = self.fetcher.log(&link, &self.pipeline.reader.diagnoser, 1).and_then(Fetched::new);
            self.pipeline.log_arrived(report, 0, fetched, now)?;
        }
        Ok(())
    }

    fn fetch_builds(&mut self, now: Time) -> Result<()> {
        self.pipeline.track()?;
        for (jail, question) in self.pipeline.questions(false, now)? {
            let index = self
                .indexes
                .entry(question.url.clone())
                .or_insert_with(|| self.fetcher.index(&question).map(|(_, index)| index).unwrap_or_default());
            let (builds, _) = self
                .fetcher
                .builds(&question, index.iter().filter(|build| build.ended <= now).cloned().collect());
            self.pipeline.builds_arrived(&jail, Answer { builds, ..Answer::default() }, now)?;
        }
        Ok(())
    }
}
