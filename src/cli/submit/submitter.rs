//! Turns a mail, a log or a link into a file in the spool.

use std::io::{BufReader, Read};

use anyhow::{Context as _, Result, anyhow};
use serde::Serialize;
use url::Url;

use crate::base::counts::count;
use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::cli::context::{Exit, note};
use crate::cli::input::Input;
use crate::config::Config;
use crate::diagnose::saved_page::split_derivation;
use crate::diagnose::{Diagnoser, Known, Verdict};
use crate::fetch::log::{self, Log};
use crate::fetch::{Fetcher, Link};
use crate::intake::sender::poudriere;
use crate::intake::submission::{Submission, SubmittedBy};
use crate::mail::MAIL_LIMIT;
use crate::source::mbox::Mbox;
use crate::source::spool;

pub(super) const EX_USAGE: u8 = 64;

pub(super) const EX_DATAERR: u8 = 65;

pub(super) const EX_NOINPUT: u8 = 66;

pub(super) const EX_TEMPFAIL: u8 = 75;

#[derive(clap::Args)]
pub struct Args {
    /// A mail, an mbox, a log, a link to one, or - for stdin
    #[arg(value_name = "FILE|URL|-", default_value = "-")]
    pub(super) input: String,
    /// What was built; needed for a log that does not say
    #[arg(long)]
    pub(super) port: Option<String>,
    /// What it was built for; needed for a log that does not say
    #[arg(long)]
    pub(super) target: Option<String>,
    /// The port's maintainer, for watches that go by maintainer
    #[arg(long, value_name = "ADDRESS")]
    pub(super) maintainer: Option<String>,
    /// The build service [default: the link's host; else the one that knows this port; else
    /// "local"]
    #[arg(long)]
    pub(super) farm: Option<String>,
    /// The page of the job, which the digest links to
    #[arg(long, value_parser = web_link)]
    pub(super) url: Option<String>,
    /// The build's name or number. Without it, equal logs of failures are one report
    #[arg(long)]
    pub(super) build: Option<String>,
    /// The build failed, whatever its log shows
    #[arg(long, conflicts_with = "succeeded")]
    pub(super) failed: bool,
    /// The build succeeded, whatever its log shows
    #[arg(long)]
    pub(super) succeeded: bool,
}

#[derive(Serialize)]
pub(super) struct Receipt {
    pub(super) submitted: bool,
    pub(super) detail: String,
}

pub(super) struct Submitter<'a> {
    pub(super) args: &'a Args,
    pub(super) config: Config,
    pub(super) diagnoser: Diagnoser,
}

impl Submitter<'_> {
    /// The verdict that the flags give.
    pub(super) fn known(&self) -> Known {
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
    pub(super) fn blank(&self) -> Submission {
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

    pub(super) fn diagnose(&self, text: &mut dyn Read, known: Known) -> Result<Log> {
        log::diagnose(text, &self.diagnoser, known)
            .context(Exit(EX_DATAERR, format!("cannot read {}", self.args.input)))
    }

    pub(super) fn file(&self, input: Input) -> Result<Receipt> {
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

    pub(super) fn mails(&self, text: Box<dyn Read>) -> Result<Receipt> {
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

    pub(super) fn url(&self, fetcher: &Fetcher) -> Result<Vec<Receipt>> {
        let url =
            Url::parse(&self.args.input).context(Exit(EX_USAGE, "the link is not valid".into()))?;
        if let Some(build) = crate::fetch::nixbot::NixbotBuild::of(&url) {
            return self.nixbot(fetcher, &build);
        }
        let receipt = match fetcher.describe(&url) {
            Ok(Some(described)) => self.described(fetcher, described),
            Err(why) if self.args.port.is_none() => {
                Err(anyhow!("the build's record {why}").context(try_later()))
            }
            _ => self.link(
                fetcher,
                Submission {
                    log_url: Some(url.into()),
                    ..self.blank()
                },
                self.known(),
                "",
            ),
        };
        Ok(vec![receipt?])
    }

    /// `quoted` serves if the verdict is known and the log cannot be had; the daemon tries again.
    pub(super) fn link(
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
        match fetcher.log(&link, &self.diagnoser, true) {
            Ok(log) => self.log(
                Submission {
                    has_log: true,
                    ..submission
                },
                log,
            ),
            Err(why) if known.verdict.is_some() => {
                note(&format!("The log {why}."));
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
    pub(super) fn log(&self, mut submission: Submission, log: Log) -> Result<Receipt> {
        let analysis = &log.analysis;
        submission.learn(&analysis.facts);
        if submission.port.is_none()
            && analysis.dialect == Some("nix")
            && let Some(derivation) = &analysis.facts.package
        {
            submission.port = Some(split_derivation(derivation).0.to_owned());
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
        if submission.by == SubmittedBy::Anyone && analysis.dialect == Some("nix") {
            submission.by = SubmittedBy::Nix;
        }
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

    pub(super) fn put(
        &self,
        submission: &Submission,
        log: &[u8],
        detail: String,
    ) -> Result<Receipt> {
        spool::put(&self.config.spool_dir, &submission.encode(log)?).context(try_later())?;
        Ok(Receipt {
            submitted: true,
            detail,
        })
    }
}

pub(super) fn web_link(text: &str) -> Result<String, &'static str> {
    crate::intake::link(text).ok_or("write a link that starts with https:// or http://")
}

pub(super) fn try_later() -> Exit {
    Exit(EX_TEMPFAIL, "nothing was submitted".into())
}
