//! `grep`: searches the stored logs, which outlive the builder's copies.

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::context::Context;
use super::output::{Output, Tone};
use crate::base::globs::Globs;
use crate::base::sanitize::clip;
use crate::track::StoredReport;
use crate::track::target_pattern::TargetPattern;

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
    /// Only the logs of these targets. A name, a part of one such as i386, or a glob
    #[arg(long)]
    target: Option<TargetPattern>,
    /// Print only the ports whose logs match
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print this many lines before and after each match
    #[arg(short = 'C', long, value_name = "LINES", default_value_t = 0)]
    context: usize,
}

#[derive(Serialize)]
struct Match {
    id: Option<String>,
    port: String,
    target: String,
    line: usize,
    text: String,
    before: Vec<String>,
    after: Vec<String>,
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
    let mut ports: Vec<String> = Vec::new();
    for id in store.reports_with_logs()? {
        let Some(stored) = store.find_report(id)?.filter(|stored| args.admits(stored)) else {
            continue;
        };
        let is_known = ports.last() == Some(&stored.report.port);
        if is_known && args.files_with_matches {
            continue;
        }
        let log = store.shown_log(id)?.unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let hits: Vec<_> = (0..lines.len())
            .filter(|at| regex.is_match(lines[*at]))
            .collect();
        if !hits.is_empty() && !is_known {
            ports.push(stored.report.port.clone());
        }
        let found = LogMatches {
            stored: &stored,
            regex: &regex,
            lines: &lines,
            hits,
            context: args.context,
        };
        match (args.files_with_matches, out.json) {
            (true, _) => {}
            (false, true) => matches.extend(found.matches()),
            (false, false) => found.print(out)?,
        }
    }
    match (args.files_with_matches, out.json) {
        (true, true) => out.value(&ports)?,
        (true, false) => ports.iter().try_for_each(|port| out.lines(port))?,
        (false, true) => out.value(&matches)?,
        (false, false) => {}
    }
    Ok(if ports.is_empty() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

impl Args {
    fn admits(&self, stored: &StoredReport) -> bool {
        super::list::allows(&self.port, &stored.report.port)
            && self
                .target
                .as_ref()
                .is_none_or(|target| target.matches(&stored.report.target))
    }
}

/// The matches in one log.
struct LogMatches<'a> {
    stored: &'a StoredReport,
    regex: &'a Regex,
    lines: &'a [&'a str],
    /// The indexes of the lines that match.
    hits: Vec<usize>,
    context: usize,
}

impl LogMatches<'_> {
    /// The indexes of a matching line and of its context.
    fn span(&self, hit: usize) -> std::ops::Range<usize> {
        hit.saturating_sub(self.context)
            ..hit
                .saturating_add(self.context)
                .saturating_add(1)
                .min(self.lines.len())
    }

    /// A line as [`around`] cuts it. One that does not match has only a first part.
    fn parts(&self, at: usize) -> [String; 3] {
        let line = &self.lines[at];
        match self.regex.find(line) {
            Some(found) => around(line, found),
            None => [
                clip(line, 2 * WIDTH).into_owned(),
                String::new(),
                String::new(),
            ],
        }
    }

    fn matches(&self) -> impl Iterator<Item = Match> {
        let text = |at| self.parts(at).concat();
        self.hits.iter().map(move |&hit| Match {
            id: self.stored.failure.map(|id| id.to_string()),
            port: self.stored.report.port.clone(),
            target: self.stored.report.target.clone(),
            line: hit + 1,
            text: text(hit),
            before: (self.span(hit).start..hit).map(text).collect(),
            after: (hit + 1..self.span(hit).end).map(text).collect(),
        })
    }

    /// Prints each line once. As in grep, a line of context has `-` after its number.
    fn print(&self, out: &mut Output) -> Result<()> {
        let report = &self.stored.report;
        let mut next = 0;
        for span in self.hits.iter().map(|hit| self.span(*hit)) {
            if self.context > 0 && next > 0 && span.start > next {
                out.parts(&[(Tone::Dim, "--")])?;
            }
            for at in span.start.max(next)..span.end {
                let [before, matched, after] = self.parts(at);
                let mark = if self.hits.binary_search(&at).is_ok() {
                    ':'
                } else {
                    '-'
                };
                out.parts(&[
                    (Tone::Strong, &report.port),
                    (Tone::Dim, &format!(" {}:{}{mark} ", report.target, at + 1)),
                    (Tone::Plain, &before),
                    (Tone::Bad, &matched),
                    (Tone::Plain, &after),
                ])?;
            }
            next = span.end;
        }
        Ok(())
    }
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
