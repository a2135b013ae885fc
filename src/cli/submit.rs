//! `submit`: writes mail or a build's outcome to the spool. It never opens the state.

mod nixbot;

use std::io::{BufReader, IsTerminal, Read};

use anyhow::{Context as _, Result, anyhow};
use serde::Serialize;
use url::Url;

use super::input::{self, Input};
use super::{Context, Exit};
use crate::config::Config;
use crate::counts::count;
use crate::diagnose::{Diagnoser, Known, Verdict};
use crate::fetch::log::{self, Log};
use crate::fetch::{Fetcher, Link};
use crate::hash::stable_hash;
use crate::mail::MAIL_LIMIT;
use crate::report;
use crate::report::sender::poudriere;
use crate::report::submission::Submission;
use crate::source::mbox::Mbox;
use crate::source::spool;
use crate::time::Time;

// The codes of sysexits.h, by which a mail server tells "bounce it" from "try again".
const EX_USAGE: u8 = 64;
const EX_DATAERR: u8 = 65;
const EX_NOINPUT: u8 = 66;
const EX_TEMPFAIL: u8 = 75;

#[derive(clap::Args)]
pub struct Args {
    /// A mail, an mbox, a log, a link to one, or - for stdin
    #[arg(value_name = "FILE|URL|-", default_value = "-")]
    input: String,
    /// What was built; needed for a log that does not say
    #[arg(long)]
    port: Option<String>,
    /// What it was built for; needed for a log that does not say
    #[arg(long)]
    target: Option<String>,
    /// The port's maintainer, for watches that go by maintainer
    #[arg(long, value_name = "ADDRESS")]
    maintainer: Option<String>,
    /// The build service [default: the link's host; else the one that knows this port; else
    /// "local"]
    #[arg(long)]
    farm: Option<String>,
    /// The page of the job, which the digest links to
    #[arg(long, value_parser = web_link)]
    url: Option<String>,
    /// The build's name or number. Without it, equal logs of failures are one report
    #[arg(long)]
    build: Option<String>,
    /// The build failed, whatever its log shows
    #[arg(long, conflicts_with = "succeeded")]
    failed: bool,
    /// The build succeeded, whatever its log shows
    #[arg(long)]
    succeeded: bool,
}

#[derive(Serialize)]
struct Receipt {
    submitted: bool,
    detail: String,
}

struct Submitter<'a> {
    args: &'a Args,
    config: Config,
    diagnoser: Diagnoser,
}

fn web_link(text: &str) -> Result<String, &'static str> {
    report::link(text).ok_or("write a link that starts with https:// or http://")
}

/// The name of a Nix derivation, which ends at the first dash that no letter follows.
fn without_version(derivation: &str) -> &str {
    let mut dashes = derivation.match_indices('-').map(|(at, _)| at);
    let end = dashes.find(|at| !derivation[at + 1..].starts_with(char::is_alphabetic));
    &derivation[..end.unwrap_or(derivation.len())]
}

fn try_later() -> Exit {
    Exit(EX_TEMPFAIL, "nothing was submitted".into())
}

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

impl Submitter<'_> {
    /// The verdict that the flags give.
    fn known(&self) -> Known {
        let verdict = if self.args.failed {
            Some(Verdict::Failed)
        } else if self.args.succeeded {
            Some(Verdict::Succeeded)
        } else {
            None
        };
        Known {
            verdict,
            phase: None,
        }
    }

    /// What the flags say.
    fn blank(&self) -> Submission {
        let Args {
            port,
            target,
            maintainer,
            farm,
            build,
            ..
        } = self.args;
        Submission {
            farm: farm.as_ref().map(|farm| farm.trim().to_lowercase()),
            port: port.clone().filter(|port| !port.trim().is_empty()),
            target: target.clone().filter(|target| !target.trim().is_empty()),
            maintainer: maintainer.clone(),
            build: build.clone(),
            build_url: self.args.url.clone(),
            dated: Time::now(),
            ..Submission::default()
        }
    }

    fn diagnose(&self, text: &mut dyn Read, known: Known) -> Result<Log> {
        log::diagnose(text, &self.diagnoser, known)
            .context(Exit(EX_DATAERR, format!("cannot read {}", self.args.input)))
    }

    fn file(&self, input: Input) -> Result<Receipt> {
        let mut submission = self.blank();
        let log = match input {
            Input::Mail(text) => return self.mails(text),
            Input::Log(mut text) => self.diagnose(&mut text, self.known())?,
            Input::Nixbot(page) => {
                submission.learn(&page.facts);
                self.diagnose(&mut page.log.as_bytes(), self.known())?
            }
            Input::Archived(mail) => {
                let mut mailed = poudriere::read(&mail)
                    .and_then(Result::ok)
                    .context(Exit(EX_DATAERR, "the saved page holds no report".into()))?;
                mailed.report.rename_farm(&self.config.senders.farm_names);
                submission.learn_from_mail(&mailed.report);
                submission.dated = mail.date.unwrap_or(submission.dated);
                self.diagnose(&mut mailed.quote.as_bytes(), mailed.report.known())?
            }
        };
        self.log(submission, log)
    }

    fn mails(&self, text: Box<dyn Read>) -> Result<Receipt> {
        let mut mails = 0;
        let mut oversized = 0;
        for mail in Mbox::new(BufReader::new(text)) {
            let mail = mail.context(try_later())?;
            if mail.size > MAIL_LIMIT {
                oversized += 1;
                continue;
            }
            spool::put(&self.config.spool_dir, &mail.bytes).context(try_later())?;
            mails += 1;
        }
        anyhow::ensure!(
            oversized == 0,
            Exit(
                EX_DATAERR,
                format!(
                    "{} larger than {} MB was refused",
                    count(oversized, "mail"),
                    MAIL_LIMIT >> 20
                )
            )
        );
        Ok(Receipt {
            submitted: true,
            detail: format!("Submitted {}.", count(mails, "mail")),
        })
    }

    fn url(&self, fetcher: &Fetcher) -> Result<Vec<Receipt>> {
        let url =
            Url::parse(&self.args.input).context(Exit(EX_USAGE, "the link is not valid".into()))?;
        match crate::fetch::nixbot::Build::of(&url) {
            Some(build) => self.nixbot(fetcher, &build),
            None => Ok(vec![self.link(
                fetcher,
                Submission {
                    log_url: Some(url.into()),
                    ..self.blank()
                },
                self.known(),
                "",
            )?]),
        }
    }

    /// `quoted` serves if the verdict is known and the log cannot be had; the daemon tries again.
    fn link(
        &self,
        fetcher: &Fetcher,
        submission: Submission,
        known: Known,
        quoted: &str,
    ) -> Result<Receipt> {
        let link = Link {
            url: submission.log_url.clone().unwrap_or_default(),
            known: known.clone(),
            ..Link::default()
        };
        match fetcher.log(&link, &self.diagnoser, 2) {
            Ok(log) => self.log(
                Submission {
                    has_log: true,
                    ..submission
                },
                log,
            ),
            Err(why) if known.verdict.is_some() => {
                super::note(&format!("The log {why}."));
                self.log(submission, self.diagnose(&mut quoted.as_bytes(), known)?)
            }
            Err(why) => {
                let code = if why.may_pass() {
                    EX_TEMPFAIL
                } else {
                    EX_NOINPUT
                };
                Err(anyhow!(
                    "the log {why}; --failed or --succeeded submits the outcome without it"
                )
                .context(Exit(code, "nothing was submitted".into())))
            }
        }
    }

    /// Submits the outcome that a log shows, unless it shows none.
    fn log(&self, mut submission: Submission, log: Log) -> Result<Receipt> {
        let analysis = &log.analysis;
        submission.learn(&analysis.facts);
        if submission.port.is_none()
            && analysis.dialect == Some("nix")
            && let Some(derivation) = &analysis.facts.package
        {
            submission.port = Some(without_version(derivation).to_owned());
            submission.target.get_or_insert("default".into());
        }
        let (Some(port), Some(target)) = (&submission.port, &submission.target) else {
            anyhow::bail!(Exit(
                EX_USAGE,
                "this is not a mail, so say what was built with --port and --target".into()
            ));
        };
        let what = format!("{port} on {target}");
        let Some(verdict) = analysis.verdict else {
            return Ok(Receipt {
                submitted: false,
                detail: format!(
                    "The log of {what} shows no failure, so none was opened. --succeeded \
                     records a fix."
                ),
            });
        };
        submission.failed = verdict == Verdict::Failed;
        submission.poudriere |= analysis.dialect == Some("poudriere");
        submission.phase = analysis.diagnosis.phase.clone().or(submission.phase);
        submission.has_log |= submission.log_url.is_none();
        // A link names one build even when its log cannot be had.
        submission.content_hash = stable_hash(&[if submission.has_log {
            &log.text
        } else {
            submission
                .log_url
                .as_ref()
                .map_or(&[], |url| url.as_bytes())
        }]);
        let detail = match &analysis.diagnosis.headline {
            _ if !submission.failed => {
                format!(
                    "{what} succeeded, so no failure was opened; any open one is now fixed there."
                )
            }
            Some(headline) => format!("Submitted a failure of {what}: {}", headline.text),
            None => format!("Submitted a failure of {what}."),
        };
        self.put(
            &submission,
            if submission.failed { &log.text } else { &[] },
            detail,
        )
    }

    fn put(&self, submission: &Submission, log: &[u8], detail: String) -> Result<Receipt> {
        spool::put(&self.config.spool_dir, &submission.encode(log)?).context(try_later())?;
        Ok(Receipt {
            submitted: true,
            detail,
        })
    }
}
