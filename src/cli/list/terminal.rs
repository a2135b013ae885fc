//! `list` as a person reads it on a terminal: in groups, and within its width.

use anyhow::Result;

use crate::base::counts::{count, number};
use crate::base::table;
use crate::base::time::{DAY, Time};
use crate::cli::output::{Output, Tone};
use crate::present::group::{self, Group, GroupKey};
use crate::present::overview::Overview;
use crate::present::shorten::shortened;
use crate::present::story::Calendar;
use crate::present::{missing, progress, wording};
use crate::track::problem::{PortState, Problem};
use crate::track::{NextStep, State};
use strum::VariantArray;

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
    /// The heading of the lines that it begins.
    heading: Option<String>,
    /// Its `error` is a command or a commit, and must not be shortened.
    is_whole: bool,
}

/// Prints the failures under their next steps: in their order, or if `is_grouped`, their groups by
/// damage. Then come the ports that are `listed`, and the numbers of those that are `counted`.
pub fn print(
    overviews: &[Overview],
    (listed, counted): (&[Problem], &[Problem]),
    is_grouped: bool,
    now: Time,
    out: &mut Output,
) -> Result<()> {
    let steps = [
        (Some(NextStep::Fix), "TO FIX"),
        (Some(NextStep::Merge), "TO MERGE"),
        (Some(NextStep::Wait), "WAITING FOR THE BUILDERS"),
        (None, "OVER"),
    ];
    let cells = ["ID", "PORT", "WHERE", "BLOCKS", " AGE"].map(String::from);
    let mut lines = Vec::from_iter((!overviews.is_empty()).then(|| ListLine {
        cells,
        ..ListLine::default()
    }));
    for (step, heading) in steps {
        let own = Vec::from_iter(
            overviews
                .iter()
                .filter(|overview| overview.failure.next_step() == step),
        );
        let heading = format!("{heading} ({})", number(own.len()));
        // What waits is listed by its commit, which a group does not share.
        let groups = match step {
            Some(NextStep::Fix) if is_grouped => group::groups(own),
            _ => own.into_iter().map(Group::single).collect(),
        };
        let mut own = lines_of(&groups, now);
        own.iter_mut()
            .take(1)
            .for_each(|first| first.heading = Some(heading.clone()));
        lines.extend(own);
    }
    print_lines(&lines, out)?;
    for problem in listed {
        out.lines(&missing::sentence(problem, Calendar::utc(now)))?;
    }
    let counts = counts(counted);
    if !counts.is_empty() {
        out.parts(&[(Tone::Strong, &counts.join("    "))])?;
    }
    let more = if counts.is_empty() {
        ""
    } else {
        ", or list --state blocked, marked or expires"
    };
    out.parts(&[(
        Tone::Dim,
        &format!("More on any of them: fallout-digest show ID{more}"),
    )])
}

/// Such as `BLOCKED 40 ports, behind graphics/gdal` and `MARKED 2`.
fn counts(problems: &[Problem]) -> Vec<String> {
    let in_state = |state| {
        problems
            .iter()
            .filter(|problem| problem.port_state() == Some(state))
            .count()
    };
    let blockers = Vec::from_iter(
        missing::blocker_groups(problems)
            .into_iter()
            .map(|group| &group.blocker.port),
    );
    let words = |state: &PortState| match (state, in_state(*state)) {
        (_, 0) => None,
        (PortState::Blocked, ports) => Some(format!(
            "BLOCKED {}, behind {}",
            count(ports, "port"),
            wording::some_of(&blockers, 1)
        )),
        (state, ports) => Some(format!(
            "{} {}",
            <&str>::from(state).to_uppercase(),
            number(ports)
        )),
    };
    PortState::VARIANTS.iter().filter_map(words).collect()
}

fn lines_of(groups: &[Group], now: Time) -> Vec<ListLine> {
    let mut lines = Vec::new();
    for group in groups {
        if group.key == GroupKey::Single {
            lines.push(line(group.members[0], &[], now));
            continue;
        }
        let common_notes = group.common_notes();
        lines.push(ListLine {
            cells: [
                group.id(),
                group.size(),
                group.extent().words(),
                blocks(group.blocks()),
                String::new(),
            ],
            error: group.title(),
            note: joined(common_notes.iter().copied()),
            ..ListLine::default()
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
    lines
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
    let awaited = progress::words(failure, Calendar::utc(now));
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
            format!("{}{marks}", wording::port(failure)),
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
        is_whole: awaited.is_some(),
        error: awaited.unwrap_or_else(|| wording::brief(failure)),
        note: joined(
            overview
                .notes
                .iter()
                .filter(|note| !common_notes.contains(note)),
        ),
        ..ListLine::default()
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
        line.heading
            .iter()
            .try_for_each(|heading| out.parts(&[(Tone::Strong, heading)]))?;
        let is_beside =
            (room >= LEAST_ERROR_WIDTH && !line.is_whole) || line.error.chars().count() <= room;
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
                shortened(
                    &line.error,
                    if line.is_whole {
                        usize::MAX
                    } else {
                        terminal - 10
                    }
                )
            ))?;
        }
        if let Some(note) = &line.note {
            out.parts(&[(Tone::Good, &format!("{:10}note: {note}", ""))])?;
        }
    }
    Ok(())
}
