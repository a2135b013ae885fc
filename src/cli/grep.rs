//! `grep`: searches the stored logs, which outlive the builder's copies.

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use regex::RegexBuilder;
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::globs::Globs;
use crate::sanitize::{clean, clip};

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

/// Exits with 1 if no line matches, as grep does.
pub fn run(args: &Args, context: &mut Context) -> Result<ExitCode> {
    let pattern = if args.fixed_strings {
        regex::escape(&args.pattern)
    } else {
        args.pattern.clone()
    };
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(args.ignore_case)
        .build()
        .context("the pattern is not a valid regex; -F takes it as plain text")?;
    // No snapshot is held, since a pager could keep it for hours while the daemon writes.
    let store = context.visit()?.store;
    let out = &mut context.out;
    let mut matches = Vec::new();
    let mut code = ExitCode::FAILURE;
    for id in store.reports_with_logs()? {
        let Some(stored) = store.find_report(id)? else {
            continue;
        };
        let report = &stored.report;
        if !super::list::allows(&args.port, &report.port) {
            continue;
        }
        let log = store.log(id)?.unwrap_or_default();
        for (line, number) in String::from_utf8_lossy(&log).lines().map(clean).zip(1..) {
            let Some(found) = regex.find(&line) else {
                continue;
            };
            code = ExitCode::SUCCESS;
            let [before, matched, after] = around(&line, found);
            if out.json {
                matches.push(Match {
                    id: stored.failure.map(|id| id.to_string()),
                    port: report.port.clone(),
                    target: report.target.clone(),
                    line: number,
                    text: format!("{before}{matched}{after}"),
                });
            } else {
                out.parts(&[
                    (Tone::Strong, &report.port),
                    (Tone::Dim, &format!(" {}:{number}: ", report.target)),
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
    Ok(code)
}

/// The text before a match, the match, and the text after it, each cut to a readable length.
fn around(line: &str, found: regex::Match) -> [String; 3] {
    let start = line.floor_char_boundary(found.start().saturating_sub(WIDTH));
    let ellipsis = if start > 0 { "…" } else { "" };
    [
        format!("{ellipsis}{}", &line[start..found.start()]),
        clip(found.as_str(), 2 * WIDTH).into_owned(),
        clip(&line[found.end()..], WIDTH).into_owned(),
    ]
}
