//! `triage`: sorts and groups the logs of a whole run. It needs no config, and keeps no state.

mod folder;
mod markdown;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use url::Url;

use super::context::Context;
use super::output::{Output, Tone};
use super::{comparison, note};
use crate::base::secrets::mask;
use crate::base::unpack::unpack;
use crate::diagnose::Diagnoser;
use crate::present::group::{self, GroupKey};
use crate::present::json::FailureJson;
use crate::present::wording;
use crate::publish::site;
use crate::track::Failure;
use crate::triage::{Case, Reference, Run, RunBuild, Triage};

use crate::triage::summary::{Summary, TriageOrder};
use folder::{Folder, FolderReader};

/// The copies of logs in a site have at most this many bytes in all, and each.
const LOGS_IN_SITE: usize = 256 << 20;
const LONGEST_LOG_IN_SITE: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A poudriere build's folder, or any folder of logs
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The folder of the reference run. Without it, every failure is a regression
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// How to list the regressions
    #[arg(long, value_enum, default_value = "group")]
    by: TriageOrder,
    /// How to write them, unless --json is given
    #[arg(long, value_enum, default_value = "text")]
    format: TriageFormat,
    /// Where DIR is served, for links to its logs
    #[arg(long, value_name = "URL", value_parser = base_url)]
    base_url: Option<Url>,
    /// Also replace this folder with a site of the failures
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TriageFormat {
    Text,
    Markdown,
}

fn base_url(text: &str) -> Result<Url, &'static str> {
    let url = crate::intake::link(text).and_then(|link| Url::parse(&link).ok());
    url.ok_or("write a link that starts with https:// or http://")
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let diagnoser = Diagnoser::new(&context.named_config()?.rules);
    let progress = ProgressBar::new(0).with_style(ProgressStyle::with_template(
        "{wide_bar} {human_pos}/{human_len} logs",
    )?);
    let mut reading = FolderReader {
        diagnoser: &diagnoser,
        progress: &progress,
        passed_over: Vec::new(),
    };
    let runs = read(args, &mut reading);
    progress.finish_and_clear();
    for line in &reading.passed_over {
        note(&format!("Passed over {line}"));
    }
    let (run, reference) = runs?;
    let triage = Triage::new(&run, &reference)?;
    if let Some(folder) = &args.html {
        publish(&triage, args, folder)?;
        let hint = if args.base_url.is_none() {
            " It has copies of the logs; --base-url links to where they are served."
        } else {
            ""
        };
        note(&format!(
            "Wrote {}.{hint}",
            folder.join("index.html").display()
        ));
    }
    let out = &mut context.out;
    if out.json {
        return out.value(&TriageJson::new(&triage, &reading.passed_over));
    }
    let summary = Summary::new(&triage, args.by, args.against.is_some());
    match args.format {
        TriageFormat::Text => print(&summary, out),
        TriageFormat::Markdown => out.lines(&markdown::render(&summary)),
    }
}

/// Returns the run and the reference run, which is empty if none was named.
fn read(args: &Args, reading: &mut FolderReader) -> Result<(Run, Run)> {
    let folder = Folder::open(&args.folder, args.base_url.as_ref(), reading)?;
    let reference = match &args.against {
        Some(reference) => Folder::open(reference, None, reading)?.read(reading)?,
        None => Run::default(),
    };
    Ok((folder.read(reading)?, reference))
}

/// Returns what the site says of the run as a whole, and of each failure's part in it.
fn site_run<'a>(triage: &'a Triage, args: &Args) -> site::SiteRun<'a> {
    // The last two steps of a poudriere build's path are its jail and its name.
    let name = |folder: &Path| {
        let folder = folder.canonicalize().unwrap_or(folder.to_owned());
        PathBuf::from_iter(folder.iter().skip(folder.iter().count().saturating_sub(2)))
            .display()
            .to_string()
    };
    let against = args
        .against
        .as_deref()
        .map(|reference| format!(", compared with {}", name(reference)))
        .unwrap_or_default();
    // Where the logs are not served, the site has the end of each, within a size that it can be
    // written in.
    let limit = (LOGS_IN_SITE / (2 * triage.cases().count().max(1))).min(LONGEST_LOG_IN_SITE);
    let mut logs = BTreeMap::new();
    let in_run = |case: &Case| {
        let mut copy = |kind: &str, folder: &Path, build: &RunBuild| {
            let name = format!("{kind}-{}.txt", case.failure.id);
            logs.insert(
                name.clone(),
                end_of_log(&folder.join(build.path.as_ref()?), limit).ok()?,
            );
            Some(name)
        };
        let log = case
            .failure
            .log_url
            .clone()
            .or_else(|| copy("log", &args.folder, case.build));
        let reference_log = args
            .against
            .as_deref()
            .zip(case.counterpart)
            .and_then(|(folder, build)| copy("reference", folder, build));
        let tag = if case.is_regression() {
            "REGRESSION"
        } else {
            "ALREADY FAILED"
        };
        (
            case.failure.id,
            site::InRun {
                tag: args.against.is_some().then_some(tag),
                log,
                reference_log,
            },
        )
    };
    site::SiteRun {
        description: format!(
            "The run {}{against}. {}",
            name(&args.folder),
            Summary::new(triage, args.by, args.against.is_some()).totals
        ),
        failures: triage.cases().map(in_run).collect(),
        regressions: ports(&triage.regressions).into_iter().collect(),
        logs,
    }
}

/// At most the last `limit` bytes of a log, as text without credentials.
fn end_of_log(path: &Path, limit: usize) -> std::io::Result<String> {
    let mut lines = VecDeque::new();
    let (mut size, mut is_cut) = (0, false);
    for line in BufReader::new(unpack(File::open(path)?)?).split(b'\n') {
        let line = line?;
        size += line.len() + 1;
        lines.push_back(line);
        while size > limit
            && let Some(first) = lines.pop_front()
        {
            (size, is_cut) = (size - first.len() - 1, true);
        }
    }
    let notice = if is_cut {
        "[This is the end of the log. With --base-url, the site links to all of it.]\n"
    } else {
        ""
    };
    Ok(format!(
        "{notice}{}\n",
        mask(&String::from_utf8_lossy(&Vec::from(lines).join(&b'\n')))
    ))
}

fn publish(triage: &Triage, args: &Args, folder: &Path) -> Result<usize> {
    let cases: HashMap<_, _> = triage.cases().map(|case| (case.failure.id, case)).collect();
    let overviews: Vec<_> = triage.cases().map(|case| case.overview.clone()).collect();
    let case_of = |failure: &Failure| {
        cases
            .get(&failure.id)
            .context("a failure is not of this run")
    };
    let contents = site::SiteContents {
        now: triage
            .cases()
            .map(|case| case.failure.last_seen())
            .max()
            .unwrap_or_default(),
        overviews: &overviews,
        history: &[],
        port_problems: &[],
        run: Some(site_run(triage, args)),
        detail: &|failure| Ok(triage.detail(case_of(failure)?)?),
    };
    site::publish(contents, folder)
}

fn print(summary: &Summary, out: &mut Output) -> Result<()> {
    out.parts(&[(Tone::Strong, &summary.totals)])?;
    for section in &summary.sections {
        let place = section
            .place
            .map(|place| format!("{place}. "))
            .unwrap_or_default();
        out.heading(&format!("{place}{}", section.title))?;
        for remark in &section.remarks {
            out.lines(&wording::fill(remark, 0))?;
        }
        if !section.excerpt.is_empty() {
            let rows: String = section
                .excerpt
                .iter()
                .map(|row| format!("    {row}\n"))
                .collect();
            out.lines(&format!("\n{rows}"))?;
        }
        for line in &section.ports {
            let details = if line.details.is_empty() {
                String::new()
            } else {
                format!("  ({})", line.details.join(", "))
            };
            out.parts(&[
                (Tone::Plain, &format!("  {}", line.port)),
                (Tone::Dim, &details),
            ])?;
            for text in line.errors.iter().chain(&line.url) {
                out.lines(&format!("      {text}"))?;
            }
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct TriageJson<'a> {
    regressions: Vec<&'a str>,
    already_failing: Vec<&'a str>,
    fixed: &'a [&'a str],
    untried: &'a [&'a str],
    groups: Vec<GroupJson<'a>>,
    upgrades: Vec<UpgradeJson<'a>>,
    failures: Vec<CaseJson<'a>>,
    passed_over: &'a [String],
}

#[derive(Serialize)]
struct UpgradeJson<'a> {
    name: String,
    from: Option<String>,
    to: Option<String>,
    ports: Vec<&'a str>,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    title: String,
    ports: Vec<&'a str>,
    skipped: usize,
    suspects: Vec<String>,
}

#[derive(Serialize)]
struct CaseJson<'a> {
    #[serde(flatten)]
    failure: FailureJson,
    regression: bool,
    error_changed: bool,
    log: Option<&'a str>,
}

fn ports<'a>(cases: impl IntoIterator<Item = &'a Case<'a>>) -> Vec<&'a str> {
    let mut ports: Vec<_> = cases
        .into_iter()
        .map(|case| case.failure.port.as_str())
        .collect();
    ports.sort();
    ports
}

impl<'a> TriageJson<'a> {
    fn new(triage: &'a Triage, passed_over: &'a [String]) -> TriageJson<'a> {
        let groups = group::groups_by_error(&triage.regressions)
            .into_iter()
            .map(|group| GroupJson {
                title: group.title(),
                ports: ports(group.members.iter().copied()),
                skipped: group.blocks(),
                suspects: comparison::names(&group.suspects()),
            });
        let failures = triage.cases().map(|case| CaseJson {
            failure: FailureJson::new(case),
            regression: case.is_regression(),
            error_changed: case.reference == Reference::OtherError,
            log: case.build.path.as_deref(),
        });
        let upgrades =
            group::groups(&triage.regressions)
                .into_iter()
                .filter_map(|group| match group.key {
                    GroupKey::Upgrade(change) => Some(UpgradeJson {
                        name: change.name,
                        from: change.from,
                        to: change.to,
                        ports: ports(group.members),
                    }),
                    _ => None,
                });
        TriageJson {
            upgrades: upgrades.collect(),
            regressions: ports(&triage.regressions),
            already_failing: ports(&triage.already_failing),
            fixed: &triage.fixed,
            untried: &triage.untried,
            groups: groups.collect(),
            failures: failures.collect(),
            passed_over,
        }
    }
}
