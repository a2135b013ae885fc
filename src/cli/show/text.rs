//! A failure, a cause or a family as `show` prints it.

use anyhow::Result;

use super::json::ShownJson;
use super::page::{BlockKind, Page, wrapped};
use crate::base::table;
use crate::base::time::Time;
use crate::cli::comparison;
use crate::cli::mute::MuteJson;
use crate::cli::output::{Output, Tone, excerpt_lines};
use crate::diagnose::Family;
use crate::present::group::{Group, GroupKey};
use crate::present::overview::{FailureDetail, Fix, Overview};
use crate::present::progress;
use crate::present::shorten::shortened;
use crate::present::story::{self, Calendar, TargetRow};
use crate::present::wording::{self, fill};
use crate::track::mute::Mute;
use crate::track::{Awaited, Failure};

/// Prints a failure, with its error and the next step first.
///
/// With a `height`, it takes at most so many lines, and `others` of its port get one each. Without,
/// it also has every change, each target's log, and a bug report.
pub fn print_failure(
    shown: &ShownJson,
    detail: &FailureDetail,
    others: &[Failure],
    height: Option<usize>,
    now: Time,
    out: &mut Output,
) -> Result<()> {
    let (failure, calendar) = (&detail.failure, Calendar::utc(now));
    let state = failure.state(now);
    let phase = failure
        .phase
        .as_ref()
        .map(|phase| format!(", in {phase}"))
        .unwrap_or_default();
    out.parts(&[
        (Tone::Strong, &failure.port),
        (Tone::Dim, &format!("  {}  ", failure.id)),
        (
            if state.is_open() {
                Tone::Bad
            } else {
                Tone::Good
            },
            &state.name().replace('-', " "),
        ),
        (
            Tone::Dim,
            &format!("  first failed on {}{phase}", failure.first_bad().date()),
        ),
    ])?;
    let mut page = Page::default();
    let log = failure
        .log_url
        .as_deref()
        .or(shown.build_url)
        .map(|link| (Tone::Plain, link.to_owned()));
    page.block(BlockKind::Rows, None, excerpt_lines(&detail.lead.diagnosis));
    page.block(
        BlockKind::Prose,
        None,
        log.into_iter().chain(next_steps(shown, detail, calendar)),
    );
    page.block(
        BlockKind::Prose,
        None,
        wrapped(Tone::Plain, circumstances(shown, detail, calendar)),
    );
    let table = target_table(&shown.by_target, height.is_none());
    page.block(
        BlockKind::Rows,
        table.first().map(String::as_str),
        table.iter().skip(1).map(|line| (Tone::Plain, line.clone())),
    );
    if state.is_open() {
        page.block(
            BlockKind::Whole,
            Some(if shown.has_own_jail {
                "To reproduce it"
            } else if shown
                .reproduce
                .as_ref()
                .is_some_and(|command| command.starts_with("poudriere"))
            {
                "To reproduce it, with your own names for the jail and the tree"
            } else {
                "To reproduce it, in a checkout of the source"
            }),
            shown
                .reproduce
                .clone()
                .map(|command| (Tone::Plain, command)),
        );
        for offer in shown.broken_by_branch.iter() {
            let lines = offer.lines.iter().map(|line| (Tone::Plain, line.clone()));
            page.block(
                BlockKind::Whole,
                Some(&format!(
                    "To mark it broken on {}",
                    offer.branch.replace("main", "latest")
                )),
                wrapped(Tone::Dim, offer.cautions.clone())
                    .into_iter()
                    .chain(lines),
            );
        }
    }
    let other = |other: &Failure| {
        (
            Tone::Plain,
            format!(
                "{}  {}  {}",
                other.id,
                other.state(now).name(),
                shortened(&wording::brief(other), 56)
            ),
        )
    };
    page.block(
        BlockKind::Rows,
        Some("Its other failures"),
        others.iter().map(other),
    );
    let Some(height) = height else {
        page.print(out)?;
        return print_rest(shown, detail, now, out);
    };
    page.fit(height - 3);
    page.print(out)?;
    out.bytes(b"\n")?;
    out.parts(&[(
        Tone::Dim,
        &format!(
            "Everything, with a bug report: fallout-digest show -v {}",
            failure.id
        ),
    )])
}

fn next_steps(
    shown: &ShownJson,
    detail: &FailureDetail,
    calendar: Calendar,
) -> Vec<(Tone, String)> {
    let branch = progress::quarterly_name(&detail.failure, calendar);
    let is_from_log = |awaited: &Awaited| {
        awaited
            .change()
            .commits
            .iter()
            .all(|commit| commit.position.is_none())
    };
    let label = if shown.needs_merge {
        "NEEDS MERGE"
    } else {
        "To merge"
    };
    let merge = match (&shown.cherry_pick, detail.failure.failing().filter_map(|there| there.awaits.as_ref()).all(is_from_log)) {
    (Some(_), false) => Some(format!("{label}: a commit has fixed it on latest. On {branch}, run:")),
    (Some(_), true) => Some(format!("{label}: a commit has fixed it on latest. The logs name only the port's last one, so earlier ones may be needed too. On {branch}, run:")),
    (None, _) => shown.needs_merge.then(|| format!("{label}: a commit has fixed it on latest, and quarterly lacks it. To see which commit, set `ports_tree` to a git checkout.")),
};
    let mut lines = wrapped(Tone::Strong, merge);
    lines.extend(
        shown
            .cherry_pick
            .clone()
            .map(|command| (Tone::Plain, command)),
    );
    let fix = detail
        .fixes
        .first()
        .filter(|fix| fix.has_changed)
        .map(|fix| story::fix(fix, calendar));
    lines.extend(wrapped(
        Tone::Plain,
        [
            shown.advice.clone(),
            story::what_changed(detail, calendar),
            fix,
        ]
        .into_iter()
        .flatten(),
    ));
    lines
}

/// Paragraphs on its notes and mutes, on where it fails, and on the ports that share its error.
fn circumstances(shown: &ShownJson, detail: &FailureDetail, calendar: Calendar) -> Vec<String> {
    let notes = detail.notes.iter().map(|note| format!("Note: {note}"));
    let mutes = shown
        .mutes
        .iter()
        .map(|mute| format!("Mute: {}", mute.sentence()));
    let shared = shown.shared_with_others.map(|id| {
        format!(
            "Other {}s with such an error: fallout-digest show {id}",
            detail.failure.framework.port()
        )
    });
    notes
        .chain(mutes)
        .chain([story::facts(detail, calendar).join(" ")])
        .chain(shared)
        .collect()
}

fn print_rest(
    shown: &ShownJson,
    detail: &FailureDetail,
    now: Time,
    out: &mut Output,
) -> Result<()> {
    let failure = &detail.failure;
    out.bytes(b"\n")?;
    out.field("farm", Some(&failure.farm))?;
    out.field(
        "maintainer",
        Some(detail.lead.report.maintainers.join(", "))
            .filter(|all| !all.is_empty())
            .as_deref(),
    )?;
    out.field("category", failure.category.map(|category| category.name()))?;
    out.field(
        "family",
        failure.family.as_ref().map(Family::title).as_deref(),
    )?;
    if let Some(comparison) = detail.comparison() {
        comparison::print(comparison, out)?;
    }
    print_fixes(&detail.fixes, now, out)?;
    if failure.state(now).is_open() {
        out.heading("Bug report")?;
        out.field("find one", shown.bug_search_url.as_deref())?;
        out.field("file one", shown.bug_url.as_deref())?;
        out.lines(&format!("\n{}", shown.bug_report))?;
    }
    Ok(())
}

fn print_fixes(fixes: &[Fix], now: Time, out: &mut Output) -> Result<()> {
    if !fixes.is_empty() {
        out.heading("Others that had this error")?;
    }
    fixes
        .iter()
        .try_for_each(|fix| out.lines(&story::fix(fix, Calendar::utc(now))))
}

fn target_table(rows: &[TargetRow], has_logs: bool) -> Vec<String> {
    let mut cells = vec![
        [
            "TARGET",
            "STATE",
            "VERSION",
            "FIRST BAD",
            "LAST BAD",
            "LAST GOOD",
            "LOG",
        ]
        .map(String::from),
    ];
    for row in rows {
        let [version, first, last, good, log] = [
            &row.version,
            &row.first_bad,
            &row.last_bad,
            &row.last_good,
            &row.log_url,
        ]
        .map(|cell| cell.clone().unwrap_or("-".into()));
        cells.push([
            row.target.clone(),
            row.state.into(),
            version,
            first,
            last,
            good,
            log,
        ]);
    }
    if !has_logs {
        cells.iter_mut().for_each(|[.., log]| log.clear());
    }
    table::lines(cells, usize::MAX)
}

/// Prints a group, given the detail of its first failure.
pub fn print_group(
    group: &Group,
    first: &FailureDetail,
    mutes: &[Mute],
    now: Time,
    out: &mut Output,
) -> Result<()> {
    out.parts(&[
        (Tone::Strong, &group.heading()),
        (Tone::Dim, &format!("  {} {}", group.kind(), group.id())),
    ])?;
    out.field("advice", group.advice().as_deref())?;
    group
        .common_notes()
        .iter()
        .try_for_each(|note| out.field("note", Some(note)))?;
    let covers_all = |mute: &&Mute| {
        group
            .failures()
            .all(|failure| mute.covers(failure, mute.recipient.as_ref(), now))
    };
    for mute in mutes.iter().filter(covers_all) {
        out.field("mute", Some(&MuteJson::new(mute).sentence()))?;
    }
    let extent = group.extent();
    let mut facts = Vec::from_iter((!extent.failing.is_empty()).then(|| story::place(&extent)));
    facts.extend(story::blocking(group.blocks()));
    facts.push(format!("The excerpt is from {}.", first.failure.port));
    out.lines(&format!("\n{}\n", fill(&facts.join(" "), 0)))?;
    out.excerpt(&first.lead.diagnosis)?;
    comparison::print_suspects(&group.suspects(), out)?;
    print_fixes(&first.fixes, now, out)?;

    let row = |(
        Overview {
            failure,
            state,
            extent,
            ..
        },
        difference,
    ): (&Overview, String)| {
        let place = if state.is_open() {
            extent.words()
        } else {
            state.name().into()
        };
        [
            failure.id.to_string(),
            failure.port.clone(),
            place,
            shortened(&difference, 96),
            failure.log_url.clone().unwrap_or_default(),
        ]
    };
    for (title, members) in group.sections() {
        out.heading(
            &title
                .clone()
                .unwrap_or_else(|| wording::capitalised(group.noun()) + "s"),
        )?;
        if title.is_some() && group.advice().is_none() {
            let part = Group::new(
                GroupKey::Single,
                members.iter().map(|(member, _)| *member).collect(),
            );
            part.advice()
                .iter()
                .try_for_each(|advice| out.lines(&fill(advice, 0)))?;
        }
        out.lines(&table::lines(members.into_iter().map(row).collect(), 48).join("\n"))?;
    }
    Ok(())
}
