//! `list` as a person reads it on a terminal: in groups, and within its width.

use anyhow::Result;

use crate::base::counts::{count, number};
use crate::base::table;
use crate::base::time::{DAY, Time};
use crate::cli::output::{Output, Tone};
use crate::present::group::{self, Group, GroupKey};
use crate::present::overview::Overview;
use crate::present::shorten::shortened;
use crate::present::wording;
use crate::track::State;

/// With less room than this beside the columns, errors get lines of their own.
const LEAST_ERROR_WIDTH: usize = 36;
/// Longer names do not widen their column.
const COLUMN_LIMIT: usize = 32;

#[derive(Default)]
struct ListLine {
    /// The id, the port, where it fails, how many ports it blocks, and its age.
    cells: [String; 5],
    error: String,
    note: Option<String>,
    is_member: bool,
}

/// Prints the failures in their order, or if `is_grouped`, their groups by damage.
pub fn print(overviews: &[Overview], is_grouped: bool, now: Time, out: &mut Output) -> Result<()> {
    let groups = if is_grouped {
        group::groups(overviews)
    } else {
        overviews.iter().map(Group::single).collect()
    };
    let cells = ["ID", "PORT", "WHERE", "BLOCKS", " AGE"].map(String::from);
    let mut lines = vec![ListLine {
        cells,
        ..ListLine::default()
    }];
    for group in &groups {
        if group.key == GroupKey::Single {
            lines.push(line(group.members[0], &[], now));
            continue;
        }
        let common_notes = group.common_notes();
        lines.push(ListLine {
            cells: [
                group.id(),
                count(group.ports(), "port"),
                group.extent().words(),
                blocks(group.blocks()),
                String::new(),
            ],
            error: group.title(),
            note: joined(common_notes.iter().copied()),
            is_member: false,
        });
        for (member, error) in group.members.iter().zip(group.differences()) {
            let mut line = ListLine {
                error,
                is_member: true,
                ..line(member, &common_notes, now)
            };
            line.cells[1].insert_str(0, "  ");
            lines.push(line);
        }
    }
    print_lines(&lines, out)?;
    let totals = format!(
        "{} in {}.",
        count(overviews.len(), "failure"),
        count(groups.len(), "group")
    );
    out.parts(&[(
        Tone::Dim,
        &format!("{totals} More on any of them: fallout-digest show ID"),
    )])
}

fn blocks(ports: usize) -> String {
    format!(
        "{:>6}",
        if ports > 0 {
            number(ports)
        } else {
            String::new()
        }
    )
}

fn joined<'a>(notes: impl Iterator<Item = &'a String>) -> Option<String> {
    notes.cloned().reduce(|all, note| format!("{all}; {note}"))
}

/// The line of one failure, without the notes that its group's line has.
fn line(overview: &Overview, common_notes: &[&String], now: Time) -> ListLine {
    let Overview { failure, state, .. } = overview;
    let marks = [
        (overview.is_muted, " (muted)"),
        (failure.is_flaky(), " (flaky)"),
        (failure.is_blocked(), " (blocked)"),
    ];
    let marks: String = marks
        .into_iter()
        .filter(|(is_so, _)| *is_so)
        .map(|(_, mark)| mark)
        .collect();
    ListLine {
        cells: [
            failure.id.to_string(),
            format!("{}{marks}", failure.port),
            if *state == State::Failing {
                overview.extent.words()
            } else {
                state.name().replace('-', " ")
            },
            blocks(failure.skipped() as usize),
            format!(
                "{:>3}d",
                now.since(failure.first_bad()).as_secs() / DAY.as_secs()
            ),
        ],
        error: wording::brief(failure),
        note: joined(
            overview
                .notes
                .iter()
                .filter(|note| !common_notes.contains(note)),
        ),
        is_member: false,
    }
}

fn print_lines(lines: &[ListLine], out: &mut Output) -> Result<()> {
    let terminal = terminal_size::terminal_size()
        .map_or(80, |(width, _)| usize::from(width.0))
        .max(40);
    let rows = table::aligned(
        lines.iter().map(|line| line.cells.clone()).collect(),
        COLUMN_LIMIT,
    );
    for (line, row) in lines.iter().zip(rows) {
        let room = terminal.saturating_sub(row.join("  ").chars().count() + 2);
        let is_beside = room >= LEAST_ERROR_WIDTH || line.error.chars().count() <= room;
        let beside = if is_beside {
            shortened(&line.error, room)
        } else {
            String::new()
        };
        out.parts(&[
            (Tone::Dim, &format!("{}  ", row[0])),
            (
                if line.is_member {
                    Tone::Plain
                } else {
                    Tone::Strong
                },
                &row[1],
            ),
            (
                Tone::Plain,
                format!("  {}  {beside}", row[2..].join("  ")).trim_end(),
            ),
        ])?;
        if !is_beside {
            out.lines(&format!(
                "{:10}{}",
                "",
                shortened(&line.error, terminal - 10)
            ))?;
        }
        if let Some(note) = &line.note {
            out.parts(&[(Tone::Good, &format!("{:10}note: {note}", ""))])?;
        }
    }
    Ok(())
}
