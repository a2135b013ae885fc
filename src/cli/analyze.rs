//! `analyze`: diagnoses one log, mail or saved page, and keeps no state.

use std::io::BufReader;

use anyhow::{Context as _, Result, anyhow};
use serde::Serialize;
use url::Url;

use super::comparison::{self, ComparisonJson};
use super::context::Context;
use super::input::{self, Input};
use super::output::{LineJson, Output, Tone, excerpt_json};
use crate::base::counts::{count, number};
use crate::base::sanitize::clip;
use crate::config::Config;
use crate::diagnose::{Analysis, Candidate, Diagnoser, Family, Known, Verdict};
use crate::fetch::{Fetcher, Link, Unavailable, log};
use crate::intake::habits::Framework;
use crate::intake::recognise::{self, Content};
use crate::intake::sender::{custom, poudriere};
use crate::intake::{MailedReport, Outcome, Report};
use crate::mail::trust::Trust;
use crate::mail::{self, MAIL_LIMIT, RawMail};
use crate::present::advice::AdviceBasis;
use crate::source::mbox::Mbox;
use crate::suspect::Comparison;

const ONLY_END: &str =
    "The log is past the size limit; only its end was read, and lines count from there.";

#[derive(clap::Args)]
pub struct Args {
    /// A log (plain, .gz, .xz, .bz2 or .zst), a mail, a saved page, a URL, or - for stdin
    #[arg(value_name = "FILE|URL|-")]
    input: String,
    /// Follow a mail's link to the whole log. Without a config, only to the FreeBSD cluster
    #[arg(long)]
    fetch: bool,
    /// The log of a good build of the same port, to list what has changed and name the suspects
    #[arg(long, value_name = "FILE|URL")]
    against: Option<String>,
}

/// What was made of the input: the analysis of its log, and the report if it is a mail.
#[derive(Default)]
struct Examined {
    analysis: Analysis,
    report: Option<Report>,
    log_url: Option<String>,
    hidden_lines: u64,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct AnalysisJson<'a> {
    failed: bool,
    port: Option<&'a str>,
    package: Option<&'a str>,
    target: Option<&'a str>,
    maintainer: Option<&'a str>,
    log_url: Option<&'a str>,
    farm: Option<&'a str>,
    dialect: Option<&'a str>,
    phase: Option<&'a str>,
    category: Option<&'a str>,
    headline: Option<LineJson<'a>>,
    excerpt: Vec<LineJson<'a>>,
    fingerprint: Option<String>,
    fingerprints: Vec<String>,
    fingerprint_version: u32,
    distinctive: bool,
    family: Option<&'a Family>,
    advice: Option<String>,
    hidden_lines: u64,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    suspects: Option<Vec<String>>,
    #[serde(flatten)]
    comparison: Option<ComparisonJson<'a>>,
}

struct Analyzer {
    config: Config,
    diagnoser: Diagnoser,
    fetch: bool,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let config = match &context.config_path {
        Some(_) => context.named_config()?,
        None => config_for(args)?,
    };
    let analyzer = Analyzer {
        diagnoser: Diagnoser::new(&config.rules),
        config,
        fetch: args.fetch,
    };
    let mut examined = analyzer.examine(&args.input)?;
    let comparison = match &args.against {
        Some(good) => Some(examined.compare(&analyzer.examine(good)?)?),
        None => None,
    };
    let mut json = AnalysisJson {
        suspects: comparison
            .as_ref()
            .map(|found| comparison::names(&found.suspects)),
        comparison: comparison.as_ref().map(ComparisonJson::new),
        ..examined.json()
    };
    if let Some(suspect) = comparison.as_ref().and_then(|found| found.suspects.first()) {
        json.family
            .take_if(|family| suspect.is_library() && family.is_compilers());
        json.advice = AdviceBasis {
            family: json.family,
            suspect: Some(suspect),
            ..examined.advice_basis()
        }
        .advice();
    }
    if context.out.json {
        return context.out.value(&json);
    }
    print(&json, &examined.analysis, &mut context.out)?;
    if let Some(comparison) = &comparison {
        comparison::print(comparison, &mut context.out)?;
    }
    if context.verbose {
        print_candidates(&examined.analysis.candidates, &mut context.out)?;
    }
    Ok(())
}

/// The config where none is named. A URL on the command line is leave to ask its host.
fn config_for(args: &Args) -> Result<Config> {
    let mut hosts = vec![crate::config::CLUSTER_URL.to_owned()];
    for url in args
        .against
        .iter()
        .chain([&args.input])
        .filter(|name| input::is_url(name))
    {
        hosts.push(Url::parse(url)?.origin().ascii_serialization());
    }
    if hosts.len() == 1 {
        return Config::builtin();
    }
    Config::with_log_hosts(&Vec::from_iter(hosts.iter().map(String::as_str)))
}

impl Analyzer {
    fn examine(&self, name: &str) -> Result<Examined> {
        if input::is_url(name) {
            return self.url(name);
        }
        self.input(input::open(name)?)
            .with_context(|| format!("cannot read {name}"))
    }
    fn with_fetcher<T>(&self, work: impl FnOnce(&Fetcher) -> T) -> Result<T> {
        crate::daemon::with_fetcher(&self.config, work)
    }

    fn url(&self, url: &str) -> Result<Examined> {
        let link = Link {
            url: url.to_owned(),
            ..Link::default()
        };
        let unavailable = |why: Unavailable| anyhow!("the log {why}");
        match self.with_fetcher(|fetcher| fetcher.log(&link, &self.diagnoser, false))? {
            Ok(log) => Ok(Examined {
                analysis: log.analysis,
                log_url: Some(link.url),
                notes: if log.only_end {
                    vec![ONLY_END.into()]
                } else {
                    Vec::new()
                },
                ..Examined::default()
            }),
            Err(Unavailable::Html) => {
                let url = Url::parse(url)?;
                let page = self
                    .with_fetcher(|fetcher| fetcher.small(&url, input::PAGE_LIMIT))?
                    .map_err(unavailable)?;
                match input::classify(Box::new(std::io::Cursor::new(page)))? {
                    Input::Log(_) => Err(unavailable(Unavailable::Html)),
                    page => self.input(page),
                }
            }
            Err(why) => Err(unavailable(why)),
        }
    }

    fn input(&self, input: Input) -> Result<Examined> {
        Ok(match input {
            Input::Log(mut text) => Examined {
                analysis: log::diagnose_only(&mut text, &self.diagnoser, Known::default())?,
                ..Examined::default()
            },
            Input::Nixbot(page) => {
                let mut analysis = self
                    .diagnoser
                    .diagnose(page.log.as_bytes(), Known::default());
                analysis.facts = page.facts;
                let mut notes = Vec::new();
                if page.hidden_lines > 0 {
                    let hidden = number(page.hidden_lines as usize);
                    notes.push(format!(
                        "{hidden} lines are hidden on this page; its raw link has the whole log."
                    ));
                }
                Examined {
                    analysis,
                    hidden_lines: page.hidden_lines,
                    notes,
                    ..Examined::default()
                }
            }
            Input::Archived(mail) => {
                match poudriere::read(&mail).unwrap_or(Err("it is not a report".into())) {
                    Ok(report) => self.report(report, Vec::new())?,
                    Err(reason) => Examined {
                        notes: vec![format!("This page cannot be read: {reason}.")],
                        ..Examined::default()
                    },
                }
            }
            Input::Mail(text) => self.mail(Mbox::new(BufReader::new(text)))?,
        })
    }

    /// Examines the first report in the first of the mails.
    fn mail(&self, mut mails: impl Iterator<Item = std::io::Result<RawMail>>) -> Result<Examined> {
        let raw = mails.next().context("it holds no mail")??;
        anyhow::ensure!(
            raw.size <= MAIL_LIMIT,
            "the mail is larger than {} MB",
            MAIL_LIMIT >> 20
        );
        let mut notes = self.format_notes(&raw.bytes);
        if mails.next().is_some() {
            notes.push("This is the first mail of an mbox; `replay` reads them all.".into());
        }
        let (_, contents) = recognise::read(&raw, &Trust::default(), &self.config.senders);
        if contents.len() > 1 {
            notes.push(format!(
                "This is the first of {} in the mail.",
                count(contents.len(), "report")
            ));
        }
        notes.push(match contents.into_iter().next() {
            Some(Content::Report(mailed)) => return self.report(*mailed, notes),
            Some(Content::Unreadable(reason) | Content::Refused(reason)) => {
                format!("This mail looks like a report, but cannot be read: {reason}.")
            }
            Some(Content::Ignored(reason)) => format!("This mail would be ignored: {reason}."),
            Some(Content::Mute(_) | Content::Alert(_)) | None => {
                "This mail asks for a mute.".into()
            }
        });
        Ok(Examined {
            notes,
            ..Examined::default()
        })
    }

    /// Says what each regex of the config's formats made of the mail.
    fn format_notes(&self, raw: &[u8]) -> Vec<String> {
        let mut notes = Vec::new();
        let formats = &self.config.senders.formats;
        if formats.is_empty() {
            return notes;
        }
        let Ok(mail) = mail::parse(raw) else {
            return notes;
        };
        for format in formats {
            for custom::Trial {
                place,
                pattern,
                groups,
            } in custom::trials(format, &mail)
            {
                let verb = if groups.is_some() {
                    "matched"
                } else {
                    "did not match"
                };
                let mut note = format!("Format {}: the {place} {verb} `{pattern}`", format.name);
                for (group, text) in groups.unwrap_or_default() {
                    note += &format!(", {group} = {text:?}");
                }
                notes.push(note);
            }
        }
        notes
    }

    /// Diagnoses a report by its whole log if that was asked for and can be had, else by its mail.
    fn report(&self, mailed: MailedReport, mut notes: Vec<String>) -> Result<Examined> {
        let mut fetched = None;
        if self.fetch
            && mailed.report.outcome.is_failure()
            && let Some(link) = Link::of(&mailed.report)
        {
            match self.with_fetcher(|fetcher| fetcher.log(&link, &self.diagnoser, false))? {
                Ok(log) => {
                    if log.only_end {
                        notes.push(ONLY_END.into());
                    }
                    fetched = Some(log.analysis);
                }
                Err(why) => notes.push(format!("The log {why}; this is from the mail.")),
            }
        }
        let analysis = fetched.unwrap_or_else(|| self.quote(&mailed));
        let report = mailed.report;
        if report.outcome == Outcome::DependencyFailed {
            notes.push("A dependency failed, so the port itself was not built.".into());
        }
        Ok(Examined {
            analysis,
            log_url: report.log_url.clone(),
            report: Some(report),
            notes,
            hidden_lines: 0,
        })
    }

    /// Diagnoses the text that a mail quotes, with lines counted from the start of the mail's text.
    fn quote(&self, mailed: &MailedReport) -> Analysis {
        let mut analysis = self
            .diagnoser
            .diagnose(mailed.quote.as_bytes(), mailed.report.known());
        let diagnosis = &mut analysis.diagnosis;
        for line in diagnosis.headline.iter_mut().chain(&mut diagnosis.excerpt) {
            line.number += mailed.lines_before_quote;
        }
        for candidate in &mut analysis.candidates {
            candidate.line += mailed.lines_before_quote;
        }
        analysis
    }
}

impl Examined {
    /// Sets this build against a good one, and notes whatever makes that doubtful.
    fn compare(&mut self, good: &Examined) -> Result<Comparison> {
        let (own, other) = (&self.analysis, &good.analysis);
        let has_failed = |analysis: &Analysis| analysis.verdict == Some(Verdict::Failed);
        anyhow::ensure!(
            has_failed(own) || !has_failed(other),
            "the log after --against has failed and the first has not; name the bad log first"
        );
        if has_failed(other) {
            self.notes
                .push("The build to compare with has failed too.".into());
        }
        if let Some((port, other_port)) = own.facts.port.as_ref().zip(other.facts.port.as_ref())
            && port != other_port
        {
            self.notes.push(format!(
                "The build to compare with is of another port, {other_port}."
            ));
        }
        if own.facts.inputs.is_empty() || other.facts.inputs.is_empty() {
            self.notes
                .push("One of the logs does not say what went into its build.".into());
        }
        let mut comparison = Comparison::new(
            own.facts.port.as_deref(),
            &other.facts.inputs,
            &own.facts.inputs,
            &own.diagnosis,
        );
        if !has_failed(own) {
            comparison.suspects.clear();
        }
        Ok(comparison)
    }
    fn advice_basis(&self) -> AdviceBasis<'_> {
        let Analysis {
            dialect,
            facts,
            diagnosis,
            ..
        } = &self.analysis;
        let is_port = self
            .report
            .as_ref()
            .map_or(facts.is_freebsd || *dialect == Some("ports"), |report| {
                report.sender.framework == Framework::Ports
            });
        AdviceBasis {
            family: diagnosis.family.as_ref(),
            remedy: diagnosis.remedy,
            of_rule: diagnosis.particulars.advice.as_ref(),
            of_tree: None,
            files_named: diagnosis.files_named,
            is_port,
            suspect: None,
        }
    }

    fn json(&self) -> AnalysisJson<'_> {
        let Analysis {
            dialect,
            verdict,
            facts,
            diagnosis,
            ..
        } = &self.analysis;
        let report = self.report.as_ref();

        AnalysisJson {
            failed: *verdict == Some(Verdict::Failed),
            port: report.map(|report| &*report.port).or(facts.port.as_deref()),
            package: report
                .map(|report| &*report.package)
                .or(facts.package.as_deref()),
            target: report
                .map(|report| &*report.target)
                .or(facts.target.as_deref()),
            maintainer: report
                .and_then(|report| report.maintainers.first().map(String::as_str))
                .or(facts.maintainer.as_deref()),
            log_url: self.log_url.as_deref(),
            farm: report.map(|report| &*report.farm),
            dialect: *dialect,
            phase: diagnosis.phase.as_deref(),
            category: diagnosis.category.map(|category| category.name()),
            headline: diagnosis.headline.as_ref().map(LineJson::from),
            excerpt: excerpt_json(diagnosis),
            fingerprint: diagnosis
                .evidence
                .fingerprints()
                .first()
                .map(ToString::to_string),
            fingerprints: diagnosis
                .evidence
                .fingerprints()
                .iter()
                .map(ToString::to_string)
                .collect(),
            fingerprint_version: crate::diagnose::VERSION,
            distinctive: diagnosis.distinctive,
            family: diagnosis.family.as_ref(),
            advice: self.advice_basis().advice(),
            hidden_lines: self.hidden_lines,
            notes: &self.notes,
            suspects: None,
            comparison: None,
        }
    }
}

fn print(json: &AnalysisJson, analysis: &Analysis, out: &mut Output) -> Result<()> {
    let phase = |words| {
        json.phase
            .map(|phase| format!("{words} {phase}"))
            .unwrap_or_default()
    };
    match analysis.verdict {
        Some(Verdict::Failed) => {
            out.parts(&[(Tone::Bad, "Failed"), (Tone::Strong, &phase(" in"))])?
        }
        _ => out.parts(&[
            (Tone::Good, "Not failed"),
            (Tone::Plain, &phase("; the last phase is")),
        ])?,
    }
    let headline = json
        .headline
        .as_ref()
        .map_or("none found; this is how the phase ends", |line| line.text);
    let fields = [
        ("port", json.port),
        ("package", json.package),
        ("target", json.target),
        ("maintainer", json.maintainer),
        ("log", json.log_url),
        ("category", json.category),
        ("family", json.family.map(|family| &*family.0)),
        ("advice", json.advice.as_deref()),
        ("error", json.failed.then_some(headline)),
    ];
    fields
        .into_iter()
        .try_for_each(|(name, value)| out.field(name, value))?;
    json.notes
        .iter()
        .try_for_each(|note| out.field("note", Some(note)))?;
    if json.failed && !json.excerpt.is_empty() {
        out.lines("")?;
        out.excerpt(&analysis.diagnosis)?;
    }
    Ok(())
}

fn print_candidates(candidates: &[Candidate], out: &mut Output) -> Result<()> {
    if !candidates.is_empty() {
        out.heading("Candidates for the headline, the best first; among equals the earlier wins")?;
    }
    for Candidate { line, text, reason } in candidates {
        out.parts(&[
            (Tone::Dim, &format!("{line:9}  ")),
            (Tone::Plain, &clip(text, 120)),
        ])?;
        out.parts(&[(Tone::Dim, &format!("{:11}{reason}", ""))])?;
    }
    Ok(())
}
