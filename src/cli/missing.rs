//! How `list` and `show` print the ports that are blocked, marked or expiring.

use std::collections::BTreeSet;

use anyhow::Result;

use super::output::Output;
use crate::base::counts::count;
use crate::base::table;
use crate::base::time::Time;
use crate::present::missing::{BlockerGroup, MissingJson, blocker_groups, branches, sentence};
use crate::present::story::Calendar;
use crate::present::wording::{fill, some_of};
use crate::query::resolve::NamedPort;
use crate::track::news::News;
use crate::track::problem::{PortState, Problem};

/// Without `--verbose`, a blocker names this many of the ports behind it.
const BLOCKED_NAMED: usize = 20;

/// Prints a row for each problem. All are in this `state`.
pub fn print_table(state: PortState, problems: &[Problem], out: &mut Output) -> Result<()> {
    let titles = match state {
        PortState::Blocked => ["PORT", "WHERE", "SINCE", "BEHIND"],
        PortState::Marked => ["PORT", "WHERE", "SINCE", "REASON"],
        PortState::Expires => ["PORT", "MAINTAINER", "EXPIRES", "REASON"],
    };
    let cells = |problem: &Problem| {
        let row = MissingJson::new(problem);
        let place = row
            .maintainer
            .filter(|_| state == PortState::Expires)
            .cloned();
        [
            row.port.to_owned(),
            place.unwrap_or_else(|| branches(problem.gaps())),
            row.expires
                .or(row.since)
                .iter()
                .flat_map(|time| time.split('T').next())
                .collect(),
            row.reason
                .map_or_else(|| Vec::from_iter(row.blockers).join(", "), String::from),
        ]
    };
    let rows = [titles.map(String::from)]
        .into_iter()
        .chain(problems.iter().map(cells));
    out.lines(&table::lines(rows.collect(), 40).join("\n"))
}

/// The port's own problems and the ports behind it, or else one row that calls it healthy.
pub fn json(port: &NamedPort) -> Vec<MissingJson<'_>> {
    let mut rows = Vec::from_iter(
        port.problems
            .iter()
            .chain(&port.behind)
            .map(MissingJson::new),
    );
    if rows.is_empty() {
        rows.push(MissingJson {
            port: &port.name,
            state: "healthy",
            ..MissingJson::default()
        });
    }
    rows
}

fn label(problem: &Problem) -> &'static str {
    match problem {
        Problem::Marked(_) => News::NoLongerBuilt.label(),
        Problem::Expires(_) => News::Expires.label(),
        _ => News::Blocked.label(),
    }
}

/// A line each on what is missing of the port or because of it, to stand below its failure.
pub fn sentences(port: &NamedPort, now: Time) -> Vec<String> {
    let behind = Vec::from_iter(BTreeSet::from_iter(port.behind.iter().map(Problem::port)));
    let blocks = (!behind.is_empty()).then(|| {
        format!(
            "It blocks {}: {}",
            count(behind.len(), "watched port"),
            some_of(&behind, 3)
        )
    });
    let own = port.problems.iter().map(|problem| {
        format!(
            "{}: {}",
            label(problem),
            sentence(problem, Calendar::utc(now))
        )
    });
    own.chain(blocks).collect()
}

/// Prints all that is wrong with a port that has no open failure, or because of it.
pub fn print(
    port: &NamedPort,
    notes: &[String],
    is_verbose: bool,
    now: Time,
    out: &mut Output,
) -> Result<()> {
    let print_error = |group: &BlockerGroup, out: &mut Output| {
        out.lines(&fill(&group.facts(Calendar::utc(now)).join(" "), 0))?;
        group
            .blocker
            .report
            .iter()
            .try_for_each(|report| out.excerpt(&report.diagnosis))?;
        out.field("log", group.log_url().map(String::as_str))
    };
    if port.problems.is_empty() && port.behind.is_empty() {
        out.lines(&format!(
            "{} has no known problem: no failure, blocker, mark or expiration date.",
            port.name
        ))?;
    }
    for group in blocker_groups(&port.problems) {
        out.heading(&format!(
            "{} is BLOCKED behind {}",
            port.name, group.blocker.port
        ))?;
        print_error(&group, out)?;
    }
    for group in blocker_groups(&port.behind) {
        out.heading(&format!(
            "{} blocks {}",
            port.name,
            count(group.blocked.len(), "watched port")
        ))?;
        print_error(&group, out)?;
        let limit = if is_verbose {
            usize::MAX
        } else {
            BLOCKED_NAMED
        };
        let hint = if group.blocked.len() > limit {
            " (--verbose names them all)"
        } else {
            ""
        };
        out.lines(&fill(&(some_of(&group.ports(), limit) + hint), 0))?;
    }
    for problem in port
        .problems
        .iter()
        .filter(|problem| !matches!(problem, Problem::Blocked(_)))
    {
        out.heading(label(problem))?;
        out.lines(&fill(&sentence(problem, Calendar::utc(now)), 0))?;
    }
    notes
        .iter()
        .try_for_each(|note| out.field("note", Some(note.as_str())))
}
