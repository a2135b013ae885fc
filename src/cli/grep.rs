//! `grep`: searches the stored logs, which outlive the builder's copies.

use anyhow::{Context as _, Result};
use regex::RegexBuilder;
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::config::Globs;
use crate::text::{clean, clip};

/// Shown on either side of a match in a long line.
const WIDTH: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A regular expression
    pattern: String,
    /// Match without regard to case
    #[arg(short, long)]
    ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Only the logs of these ports
    #[arg(long, value_name = "GLOB", value_parser = super::list::glob)]
    port: Option<Globs>,
}

#[derive(Serialize)]
struct Match {
    id: Option<String>,
    port: String,
    target: String,
    line: usize,
    text: String,
}

/// True if any line matched.
pub fn run(args: &Args, context: &mut Context) -> Result<bool> {
    let pattern = if args.fixed_strings { regex::escape(&args.pattern) } else { args.pattern.clone() };
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(args.ignore_case)
        .build()
        .context("the pattern is not a valid regex; -F takes it as plain text")?;
    let (pipeline, out) = (context.visit()?, &mut context.out);
    let (store, mut matches, mut any) = (&pipeline.store, Vec::new(), false);
    for report in store.reports_with_logs()? {
        let Some(event) =
            store.find_event(report)?.filter(|event| super::list::allows(&args.port, &event.report.port))
        else {
            continue;
        };
        let log = store.log(report)?.unwrap_or_default();
        for (line, number) in String::from_utf8_lossy(&log).lines().map(clean).zip(1..) {
            let Some(found) = regex.find(&line) else { continue };
            any = true;
            let start = line.floor_char_boundary(found.start().saturating_sub(WIDTH));
            let before = format!("{}{}", if start > 0 { "…" } else { "" }, &line[start..found.start()]);
            let (matched, after) = (clip(found.as_str(), 2 * WIDTH), clip(&line[found.end()..], WIDTH));
            let (port, target) = (event.report.port.clone(), event.report.target.clone());
            if out.json {
                matches.push(Match {
                    id: event.failure.map(|id| id.to_string()),
                    port,
                    target,
                    line: number,
                    text: format!("{before}{matched}{after}"),
                });
            } else {
                out.parts(&[
                    (Tone::Strong, &port),
                    (Tone::Dim, &format!(" {target}:{number}: ")),
                    (Tone::Plain, &before),
                    (Tone::Bad, &matched),
                    (Tone::Plain, &after),
                ])?;
            }
        }
    }
    if out.json {
        out.value(&matches)?;
    }
    Ok(any)
}
