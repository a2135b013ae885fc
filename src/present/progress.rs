//! The sentences that name commits, and say how far a fix has come.

use std::collections::BTreeSet;

use super::calendar::Calendar;
use super::wording::some_of;
use crate::base::counts::{count, number};
use crate::intake::Branch;
use crate::poudriere::quarter::Quarter;
use crate::track::commits::Commit;
use crate::track::{Awaited, Ending, Failure, PortChange, TargetState};

/// A hash in a sentence has as many digits as git prints, and one in a command enough to be unique.
const NAMING_DIGITS: usize = 7;
const UNIQUE_DIGITS: usize = 12;

fn short(commit: &Commit, digits: usize) -> &str {
    commit.hash.get(..digits).unwrap_or(&commit.hash)
}

/// Writes `6527e51 "Really fix the build" (you, 13 Apr)`, or only the hash if git does not know it.
pub fn commit(commit: &Commit, calendar: Calendar) -> String {
    let hash = short(commit, NAMING_DIGITS);
    let is_own = calendar.reader.is_some_and(|reader| commit.is_by(reader));
    let author = if is_own { "you" } else { &commit.author };
    match commit.position {
        Some(_) => format!(
            "{hash} \"{}\" ({author}, {})",
            commit.subject,
            calendar.day(commit.time)
        ),
        None => format!("commit {hash}"),
    }
}

/// Names the last of some commits, and counts the others.
pub fn commits(all: &[Commit], calendar: Calendar) -> Option<String> {
    let (last, earlier) = all.split_last()?;
    Some(match earlier.len() {
        0 => commit(last, calendar),
        others => format!(
            "{} and {} before it",
            commit(last, calendar),
            count(others, "commit")
        ),
    })
}

/// Names a change by its commits where git knows them, and else by its version.
pub fn change(change: &PortChange, calendar: Calendar) -> String {
    let is_in_git = change
        .commits
        .iter()
        .any(|commit| commit.position.is_some());
    let update = change
        .update()
        .filter(|_| !is_in_git)
        .map(|version| format!("the update to {version}"));
    let named = update
        .or_else(|| commits(&change.commits, calendar))
        .or(change.upgrade.clone());
    named.unwrap_or_else(|| format!("version {}", change.to.as_deref().unwrap_or_default()))
}

/// The name of the quarterly branch: git's, or else the calendar's.
pub fn quarterly_name(failure: &Failure, calendar: Calendar) -> String {
    failure
        .quarterly_name
        .clone()
        .unwrap_or_else(|| Quarter::of(calendar.now).to_string())
}

/// The command that merges a change, if its commits are known. With `is_whole`, no hash is
/// shortened.
pub fn cherry_pick(change: &PortChange, is_whole: bool) -> Option<String> {
    let digits = if is_whole { usize::MAX } else { UNIQUE_DIGITS };
    let hashes = Vec::from_iter(change.commits.iter().map(|commit| short(commit, digits)));
    (!hashes.is_empty()).then(|| format!("git cherry-pick -x {}", hashes.join(" ")))
}

/// How many targets of a branch have built it again, and how many still fail.
fn tally(failure: &Failure, branch: &Branch) -> (usize, usize) {
    let targets = |is_wanted: fn(&TargetState) -> bool| {
        let wanted = failure
            .by_target
            .iter()
            .filter(|there| there.branch == *branch && is_wanted(there));
        BTreeSet::from_iter(wanted.map(TargetState::live_target)).len()
    };
    (
        targets(|there| there.end.is_some_and(|end| end.how == Ending::Built)),
        targets(|there| there.end.is_none()),
    )
}

/// Says how many targets of a branch have yet to try a fix, if any have.
pub fn untried(failure: &Failure, branch: &Branch) -> Option<String> {
    let (built, left) = tally(failure, branch);
    let verb = if left == 1 { "has" } else { "have" };
    (left > 0).then(|| {
        format!(
            "It builds on {}. {} more {verb} not tried it yet.",
            count(built, failure.framework.target()),
            number(left)
        )
    })
}

/// Says what a failure waits for, if its next step is not a fix.
pub fn sentence(failure: &Failure, calendar: Calendar) -> Option<String> {
    Some(match failure.awaited()? {
        Awaited::Try(untried) => format!(
            "No failing {} has tried {} yet.",
            failure.framework.target(),
            change(untried, calendar)
        ),
        Awaited::Fix(fix) => {
            let branch = &failure.failing().find(|there| there.lacks_fix())?.branch;
            format!(
                "It is fixed by {}. {}",
                change(fix, calendar),
                untried(failure, branch)?
            )
        }
        Awaited::Merge(fix) => format!(
            "It is fixed on latest by {}, which {} lacks.",
            change(fix, calendar),
            quarterly_name(failure, calendar)
        ),
    })
}

/// The same in a few words, for a list.
pub fn words(failure: &Failure, calendar: Calendar) -> Option<String> {
    let awaited = failure.awaited()?;
    let briefly = |own: &PortChange| match own
        .commits
        .last()
        .filter(|commit| commit.position.is_some())
    {
        Some(last) => format!("{} by {}", short(last, NAMING_DIGITS), last.author),
        None => change(own, calendar),
    };
    Some(match awaited {
        Awaited::Try(change) => format!("{}; not tried yet", briefly(change)),
        Awaited::Fix(change) => {
            let (built, left) = tally(
                failure,
                &failure.failing().find(|there| there.lacks_fix())?.branch,
            );
            format!(
                "{}; {built} of {} have built it",
                briefly(change),
                count(built + left, failure.framework.target())
            )
        }
        Awaited::Merge(change) => format!(
            "{}, onto {}",
            cherry_pick(change, false).unwrap_or_else(|| briefly(change)),
            quarterly_name(failure, calendar)
        ),
    })
}

/// Says that every failed build is of an older tree than some other target has built, if that is
/// so.
pub fn older_tree(failure: &Failure) -> Option<String> {
    let targets = failure.targets();
    (!targets.is_empty() && failure.failing().all(|there| there.is_outdated)).then(|| {
        format!(
            "The failed build on {} is from an older tree.",
            some_of(&targets, 3)
        )
    })
}
