//! `analyze`: diagnoses one log, mail or saved page, and keeps no state.

use std::io::BufReader;

use anyhow::{Context as _, Result, anyhow};
use serde::Serialize;
use url::Url;

use super::Context;
use super::input::{self, Input};
use super::output::{LineJson, Output, Tone, excerpt_json};
use crate::config::{Config, Trust};
use crate::diagnose::{Diagnoser, Diagnosis, Known, Verdict};
use crate::fetch::{Fetcher, Link, Unavailable, log};
use crate::report::{self, Item, Report, System, custom, mime, poudriere};
use crate::source::mbox::Mbox;
use crate::text::{count, number};

#[derive(clap::Args)]
pub struct Args {
    /// A log (plain, .gz, .xz, .bz2 or .zst), a mail, a saved page, a URL, or - for stdin
    #[arg(value_name = "FILE|URL|-")]
    input: String,
    /// Follow a mail's link to the whole log. Without a config, only to the FreeBSD cluster
    #[arg(long)]
    fetch: bool,
}

#[derive(Default)]
struct Analysis {
    diagnosis: Diagnosis,
    report: Option<Report>,
    log_url: Option<String>,
    hidden_lines: u64,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Json<'a> {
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
    advice: Option<&'a str>,
    hidden_lines: u64,
    notes: &'a [String],
}

struct Analyzer {
    config: Config,
    diagnoser: Diagnoser,
    fetch: bool,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let is_url = input::is_url(&args.input);
    let config = match &context.config_path {
        Some(_) => context.named_config()?,
        // A URL on the command line is leave to ask its host.
        None if is_url => Config::with_log_hosts(&[
            crate::config::CLUSTER_URL,
            &Url::parse(&args.input)?.origin().ascii_serialization(),
        ])?,
        None => Config::builtin()?,
    };
    let analyzer = Analyzer { diagnoser: Diagnoser::new(&config.rules), config, fetch: args.fetch };
    let analysis = if is_url {
        analyzer.url(&args.input)?
    } else {
        analyzer.input(input::open(&args.input)?).with_context(|| format!("cannot read {}", args.input))?
    };
    let json = analysis.json();
    if context.out.json {
        context.out.value(&json)
    } else {
        print(&json, &analysis.diagnosis, &mut context.out)
    }
}

impl Analyzer {
    fn with_fetcher<T>(&self, work: impl FnOnce(&Fetcher) -> T) -> Result<T> {
        crate::daemon::with_fetcher(&self.config, work)
    }

    fn url(&self, url: &str) -> Result<Analysis> {
        let link = Link { url: url.to_owned(), ..Link::default() };
        let unavailable = |why: Unavailable| anyhow!("the log {why}");
        match self.with_fetcher(|fetcher| fetcher.log(&link, &self.diagnoser, 1))? {
            Ok(log) => Ok(Analysis {
                diagnosis: log.diagnosis,
                log_url: Some(link.url),
                notes: log.only_end.then(only_end).into_iter().collect(),
                ..Analysis::default()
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

    fn input(&self, input: Input) -> Result<Analysis> {
        Ok(match input {
            Input::Log(mut text) => {
                Analysis { diagnosis: log::diagnose_only(&mut text, &self.diagnoser)?, ..Analysis::default() }
            }
            Input::Nixbot(page) => {
                let mut diagnosis = self.diagnoser.diagnose(page.log.as_bytes(), Known::default());
                diagnosis.facts = page.facts;
                let hidden = format!(
                    "{} lines are hidden on this page; its raw link has the whole log.",
                    number(page.hidden_lines as usize)
                );
                Analysis {
                    diagnosis,
                    hidden_lines: page.hidden_lines,
                    notes: (page.hidden_lines > 0).then_some(hidden).into_iter().collect(),
                    ..Analysis::default()
                }
            }
            Input::Archived(letter) => {
                match poudriere::read(&letter).unwrap_or(Err("it is not a report".into())) {
                    Ok(report) => self.report(report, Vec::new())?,
                    Err(reason) => Analysis {
                        notes: vec![format!("This page cannot be read: {reason}.")],
                        ..Analysis::default()
                    },
                }
            }
            Input::Mail(text) => self.mail(Mbox::new(BufReader::new(text)))?,
        })
    }

    fn mail(
        &self,
        mut mails: impl Iterator<Item = std::io::Result<crate::source::RawMail>>,
    ) -> Result<Analysis> {
        let raw = mails.next().context("it holds no mail")??;
        anyhow::ensure!(
            raw.size <= report::MAIL_LIMIT,
            "the mail is larger than {} MB",
            report::MAIL_LIMIT >> 20
        );
        let mut notes = self.format_notes(&raw.bytes);
        notes.extend(
            mails.next().map(|_| "This is the first mail of an mbox; `replay` reads them all.".into()),
        );
        let items = report::read(&raw.bytes, raw.size, &Trust::default(), &self.config).items;
        notes.extend(
            (items.len() > 1)
                .then(|| format!("This is the first of {} in the mail.", count(items.len(), "report"))),
        );
        notes.push(match items.into_iter().next() {
            Some(Item::Report(report)) => return self.report(*report, notes),
            Some(Item::Unreadable(reason) | Item::Refused(reason)) => {
                format!("This mail looks like a report, but cannot be read: {reason}.")
            }
            Some(Item::Ignored(reason)) => format!("This mail would be ignored: {reason}."),
            Some(Item::Mute(_)) | None => "This mail asks for a mute.".into(),
        });
        Ok(Analysis { notes, ..Analysis::default() })
    }

    /// What each regex of the config's formats made of the mail.
    fn format_notes(&self, raw: &[u8]) -> Vec<String> {
        let Some(letter) = (!self.config.formats.is_empty()).then(|| mime::parse(raw).ok()).flatten() else {
            return Vec::new();
        };
        let trials = self
            .config
            .formats
            .iter()
            .flat_map(|format| custom::trials(format, &letter).map(|trial| (&format.name, trial)));
        let note = |(name, custom::Trial { place, pattern, groups })| match groups {
            Some(groups) => format!(
                "Format {name}: the {place} matched `{pattern}`{}",
                groups.iter().map(|(group, text)| format!(", {group} = {text:?}")).collect::<String>()
            ),
            None => format!("Format {name}: the {place} did not match `{pattern}`"),
        };
        trials.map(note).collect()
    }

    fn report(&self, report: Report, mut notes: Vec<String>) -> Result<Analysis> {
        let link = Link::of(&report).filter(|_| self.fetch && report.outcome.is_failure());
        let fetched = link
            .map(|link| self.with_fetcher(|fetcher| fetcher.log(&link, &self.diagnoser, 1)))
            .transpose()?;
        let diagnosis = match fetched {
            Some(Ok(log)) => {
                notes.extend(log.only_end.then(only_end));
                log.diagnosis
            }
            unfetched => {
                notes.extend(
                    unfetched
                        .and_then(Result::err)
                        .map(|why| format!("The log {why}; this is from the mail.")),
                );
                let mut diagnosis = self.diagnoser.diagnose(report.quoted.as_bytes(), report.known());
                let finding = &mut diagnosis.finding;
                finding
                    .headline
                    .iter_mut()
                    .chain(&mut finding.excerpt)
                    .for_each(|line| line.number += report.quoted_after);
                diagnosis
            }
        };
        notes.extend(
            (report.outcome == report::Outcome::DependencyFailed)
                .then(|| "A dependency failed, so the port itself was not built.".into()),
        );
        Ok(Analysis {
            diagnosis,
            log_url: report.log_url.clone(),
            report: Some(report),
            notes,
            hidden_lines: 0,
        })
    }
}

fn only_end() -> String {
    "The log is past the size limit; only its end was read, and lines count from there.".into()
}

impl Analysis {
    fn json(&self) -> Json<'_> {
        let Diagnosis { dialect, verdict, phase, facts, finding } = &self.diagnosis;
        let report = self.report.as_ref();
        let is_ports = report.map_or(matches!(dialect, Some("poudriere" | "ports")), |report| {
            report.system == System::Poudriere
        });
        Json {
            failed: *verdict == Some(Verdict::Failed),
            port: report.map(|report| &*report.port).or(facts.port.as_deref()),
            package: report.map(|report| &*report.package).or(facts.package.as_deref()),
            target: report.map(|report| &*report.target).or(facts.target.as_deref()),
            maintainer: report
                .and_then(|report| report.maintainers.first().map(String::as_str))
                .or(facts.maintainer.as_deref()),
            log_url: self.log_url.as_deref(),
            farm: report.map(|report| &*report.farm),
            dialect: *dialect,
            phase: phase.as_deref(),
            category: finding.category.map(|category| category.name()),
            headline: finding.headline.as_ref().map(LineJson::from),
            excerpt: excerpt_json(finding),
            fingerprint: finding.fingerprints.first().map(ToString::to_string),
            fingerprints: finding.fingerprints.iter().map(ToString::to_string).collect(),
            fingerprint_version: crate::diagnose::VERSION,
            distinctive: finding.distinctive,
            advice: finding.category.and_then(|category| category.advice(is_ports)),
            hidden_lines: self.hidden_lines,
            notes: &self.notes,
        }
    }
}

fn print(json: &Json, diagnosis: &Diagnosis, out: &mut Output) -> Result<()> {
    let phase = |words| json.phase.map(|phase| format!("{words} {phase}")).unwrap_or_default();
    match diagnosis.verdict {
        Some(Verdict::Failed) => out.parts(&[(Tone::Bad, "Failed"), (Tone::Strong, &phase(" in"))])?,
        _ => out.parts(&[(Tone::Good, "Not failed"), (Tone::Plain, &phase("; the last phase is"))])?,
    }
    let fields = [
        ("port", json.port),
        ("package", json.package),
        ("target", json.target),
        ("maintainer", json.maintainer),
        ("log", json.log_url),
        ("category", json.category),
        ("advice", json.advice),
        (
            "error",
            json.failed.then(|| {
                diagnosis
                    .finding
                    .headline
                    .as_ref()
                    .map_or("none found; this is how the phase ends", |line| &line.text)
            }),
        ),
    ];
    fields.into_iter().try_for_each(|(name, value)| out.field(name, value))?;
    json.notes.iter().try_for_each(|note| out.field("note", Some(note)))?;
    if json.failed && !json.excerpt.is_empty() {
        out.lines("")?;
        out.excerpt(&diagnosis.finding)?;
    }
    Ok(())
}
