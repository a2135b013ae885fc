//! The sentences that tell of a failure, shared by the digest, the site and `show`.

use std::collections::BTreeSet;

use serde::Serialize;

pub use super::calendar::Calendar;
use super::extent::Extent;
use super::overview::{FailureDetail, Fix};
use super::progress;
use super::wording::{self, some_of};
use crate::base::counts::count;
use crate::base::time::{Time, days};
use crate::intake::habits::Framework;
use crate::intake::sender::buildbot::TARGET;
use crate::intake::{Branch, Origin, Outcome};
use crate::poudriere::names::split_package;
use crate::track::{Basis, Before, Ending, Failure, GoodBuild, State, StoredReport, TargetState};

/// More targets than the cluster has.
const TARGETS_NAMED: usize = 16;
const TESTS_NAMED: usize = 50;
const FLAVORS_NAMED: usize = 6;

/// All but the changes and the error: where it fails, what it holds up, and what led up to it.
pub fn facts(detail: &FailureDetail, calendar: Calendar) -> Vec<String> {
    let failure = &detail.failure;

    let mut sentences = match failure.state(calendar.now) {
        State::Failing | State::NotSeen => vec![place(&detail.extent)],
        _ => {
            let fix = failure
                .by_target
                .iter()
                .find_map(|there| failure.fixes_on(&there.branch).next());
            let fix = fix.map(|fix| {
                format!(
                    "It was fixed by {}.",
                    progress::change(&fix.change, calendar)
                )
            });
            fixing_package(detail).into_iter().chain(fix).collect()
        }
    };
    sentences.retain(|sentence| !sentence.is_empty());
    let tests = Vec::from_iter(failure.failed_tests());
    if !tests.is_empty() {
        sentences.push(format!(
            "{} {}: {}.",
            count(tests.len(), "test"),
            if tests.len() == 1 { "fails" } else { "fail" },
            some_of(&tests, TESTS_NAMED)
        ));
    }
    if failure.blames_builder() {
        let own = if failure.framework == Framework::Bots {
            "code"
        } else {
            failure.framework.port()
        };
        sentences.push(format!(
            "The error is probably the build machine's fault, and not the {own}'s."
        ));
    }
    sentences.extend(progress::older_tree(failure));
    sentences.extend(progress::sentence(failure, calendar));
    sentences.extend(circumstances(failure));
    sentences.extend(blocking(failure.skipped() as usize));
    sentences.extend(history(detail, calendar));
    sentences.extend(provenance(&detail.lead));
    sentences
}

/// Names the package that has built since, if its version is known.
fn fixing_package(detail: &FailureDetail) -> Option<String> {
    let (name, _) = split_package(&detail.lead.report.package);
    Some(format!(
        "{name}-{} has built since.",
        detail.failure.fixed_in()?
    ))
}

/// Says where a port fails, and where it is known to build.
pub fn place(extent: &Extent) -> String {
    let failing = some_of(&Vec::from_iter(&extent.failing), TARGETS_NAMED);
    match extent.building.len() {
        0 if extent.has_no_targets() => String::new(),
        _ if extent.is_unseen => format!(
            "Failed on {failing}. No build has been reported for over 21 days, so it is not known to be fixed."
        ),
        0 => format!("Fails on {failing}."),
        1 => format!(
            "Fails on {failing}; builds on {}.",
            some_of(&Vec::from_iter(&extent.building), 1)
        ),
        others if extent.is_settled() => format!(
            "Fails on {failing}; builds on the other {}.",
            count(others, extent.noun())
        ),
        others => format!(
            "Fails on {failing}; builds on {others} other {}s.",
            extent.noun()
        ),
    }
}

pub fn blocking(skipped: usize) -> Option<String> {
    (skipped > 0).then(|| {
        format!(
            "It keeps at least {} from building.",
            count(skipped, "other port")
        )
    })
}

/// Sentences on the failure's flavors, on what blocks the port, and on its former name.
fn circumstances(failure: &Failure) -> Vec<String> {
    let mut sentences = Vec::new();
    let flavors: BTreeSet<_> = failure
        .failing()
        .filter_map(|on_target| on_target.flavor.as_deref())
        .collect();
    let names = some_of(&Vec::from_iter(&flavors), FLAVORS_NAMED);
    match flavors.len() {
        0 => {}
        1 => sentences.push(format!("Flavor: {names}.")),
        _ => sentences.push(format!("Flavors: {names}.")),
    }
    // A jail's name says which branch it builds.
    let branches = failure
        .branches()
        .into_iter()
        .filter(|branch| !failure.is_port() && **branch != Branch::Unnamed);
    match (
        failure.trial(),
        &Vec::from_iter(branches.map(Branch::full_name))[..],
    ) {
        (Some(Branch::ExpRun), _) => {
            sentences.push("This is an exp-run, and says nothing of any branch.".into())
        }
        (Some(trial), _) => {
            sentences.push(format!("This is {}, and no branch.", trial.full_name()))
        }
        (None, []) => {}
        (None, [branch]) => sentences.push(format!("Branch: {branch}.")),
        (None, several) => {
            sentences.push(format!("Branches: {}.", some_of(several, FLAVORS_NAMED)))
        }
    }
    for blocker in failure.blockers() {
        let is_behind = |on_target: &&TargetState| {
            on_target
                .blocked
                .as_ref()
                .is_some_and(|blocked| blocked.by == blocker)
        };
        let targets: BTreeSet<_> = failure
            .failing()
            .filter(is_behind)
            .map(TargetState::live_target)
            .collect();
        sentences.push(format!(
            "Builds on {} now skip it, because {blocker} is missing.",
            some_of(&Vec::from_iter(targets), TARGETS_NAMED)
        ));
    }
    if let Some(name) = &failure.former_name {
        sentences.push(format!("The port was renamed from {name}."));
    }
    sentences
}

/// Sentences on what led up to a failure, and on how long ago it was seen.
fn history(detail: &FailureDetail, calendar: Calendar) -> Vec<String> {
    let (failure, lead) = (&detail.failure, &detail.lead);
    let mut sentences = Vec::new();
    // The target on which it began stays the same from day to day, and the one that is quoted does
    // not.
    let last = failure
        .first_target()
        .and_then(|first| detail.record.last_good_on(first));
    match (
        last.or(detail.record.last_good(&lead.report))
            .filter(|last| {
                last.named_branch == Branch::Unnamed
                    || failure
                        .by_target
                        .iter()
                        .any(|there| there.branch == last.named_branch)
            }),
        failure.before,
    ) {
        (Some(last), _) if failure.by_target.len() > 1 => sentences.push(format!(
            "Last {}, on {}.",
            built(last, calendar),
            last.target
        )),
        (Some(last), _) => sentences.push(format!("Last {}.", built(last, calendar))),
        (None, Before::Built(time)) if !failure.fixed_before.is_empty() => sentences.push(format!(
            "On latest it has built again since {}.",
            calendar.day(time)
        )),
        (None, Before::Built(time)) => {
            sentences.push(format!("Last built on {}.", calendar.day(time)))
        }
        (None, _) => {}
    }
    if let Before::Unseen(time) = failure.before {
        sentences.push(format!(
            "Its previous report was on {}.",
            calendar.day(time)
        ));
    }
    match failure.port_changed.filter(|_| detail.compared.is_none()) {
        Some(true) => sentences.push(format!(
            "The {} has changed since its previous failure.",
            failure.framework.port()
        )),
        Some(false) => sentences.push(format!(
            "The {} has had no update since its previous failure.",
            failure.framework.port()
        )),
        None => {}
    }
    let version = failure
        .newest()
        .and_then(|on_target| on_target.version.as_ref());
    if let Some(first) = failure
        .first_version
        .as_ref()
        .filter(|first| Some(*first) != version)
    {
        sentences.push(format!("The first version with this error was {first}."));
    }
    if failure.is_flaky() {
        // If it was steady on some target, its last fix is still told.
        let is_silent = failure.by_target.iter().all(TargetState::is_flaky);
        let effect = if is_silent {
            ", so no digest is sent when it next builds or fails"
        } else {
            ""
        };
        let flaky = failure
            .by_target
            .iter()
            .filter(|there| there.is_flaky() && there.target != TARGET);
        let targets = Vec::from_iter(BTreeSet::from_iter(flaky.map(|there| &there.target)));
        let place = if targets.is_empty() {
            String::new()
        } else {
            format!(" on {}", some_of(&targets, TARGETS_NAMED))
        };
        sentences.push(format!("It fails only now and then{place}{effect}."));
    }
    sentences.extend(last_seen(failure.last_seen(), calendar));
    sentences
}

fn built(build: &GoodBuild, calendar: Calendar) -> String {
    let version = build
        .version
        .as_ref()
        .map(|version| format!(" as {version}"))
        .unwrap_or_default();
    format!("built on {}{version}", calendar.day(build.time))
}

/// Says when a failure was last seen, if that is longer ago than a weekly digest would make it.
pub fn last_seen(seen: Time, calendar: Calendar) -> Option<String> {
    (calendar.now.since(seen) > days(8))
        .then(|| format!("Last reported on {}.", calendar.day(seen)))
}

/// Says which build the failed one was compared with, if that is of another target.
pub fn other_baseline(detail: &FailureDetail, calendar: Calendar) -> Option<String> {
    let (baseline, _) = detail.compared.as_ref()?;
    detail
        .failure
        .failing()
        .all(|there| there.target != baseline.target)
        .then(|| {
            format!(
                "It is not known to have built where it fails, so it is compared with {}, where it {}.",
                baseline.target,
                built(baseline, calendar)
            )
        })
}

/// Says in a line what has changed, if there was a build to compare with.
pub fn what_changed(detail: &FailureDetail, calendar: Calendar) -> Option<String> {
    let short = |commit: &str| commit.chars().take(12).collect::<String>();
    let range = detail
        .commit_range
        .as_ref()
        .map(|[good, bad]| match (short(good), short(bad)) {
            (good, bad) if good == bad => {
                format!("The last good build had the same commit, {good}.")
            }
            (good, bad) => format!("It began to fail within the commits {good}..{bad}."),
        });
    let Some(comparison) = detail.comparison() else {
        return range;
    };
    let elsewhere = other_baseline(detail, calendar);
    let sentence = comparison
        .suspects
        .first()
        .map_or_else(|| wording::no_suspect(comparison), wording::suspect);
    let commits = progress::commits(&detail.commits, calendar)
        .map(|commits| format!("In between, the port got {commits}."));
    Some(
        Vec::from_iter(
            [range, elsewhere, Some(sentence), commits]
                .into_iter()
                .flatten(),
        )
        .join(" "),
    )
}

pub fn fix(fix: &Fix, calendar: Calendar) -> String {
    let (port, day) = (&fix.port, calendar.day(fix.time));
    match &fix.version {
        Some(version) if fix.has_changed => {
            format!("{port} fixed this error in {version}, on {day}.")
        }
        Some(version) => {
            format!("{port} had this error too, and {version} has built again since {day}.")
        }
        None => format!("{port} had this error too, and has built again since {day}."),
    }
}

/// Sentences on where the excerpt comes from, if that is not the port's own whole log.
pub fn provenance(lead: &StoredReport) -> Vec<String> {
    let mut sentences = Vec::new();
    if lead.report.outcome == Outcome::DependencyFailed {
        sentences.push("A dependency failed, so it was not built itself.".into());
    }
    if lead.origin == Origin::BuildData {
        sentences.push("No mail reported this; it is from the builder's own data.".into());
    }
    match &lead.basis {
        Basis::Log => {}
        Basis::LogStart => sentences.push("The log is cut short, and will be read again.".into()),
        Basis::LogEnd => {
            sentences.push("The log is past the size limit; only its end was read.".into())
        }
        Basis::NoLog(why) if lead.diagnosis.excerpt.is_empty() => {
            sentences.push(format!("The log {why}, and no mail quotes it."))
        }
        Basis::NoLog(why) => sentences.push(format!(
            "The log {why}, so the excerpt is from {}.",
            if lead.origin == Origin::Mail {
                "the mail"
            } else {
                "the farm's summary"
            }
        )),
    }
    sentences
}

/// How a failure stands on one target. `show --json` prints these fields.
#[derive(Serialize)]
pub struct TargetRow {
    pub target: String,
    pub state: &'static str,
    pub version: Option<String>,
    pub first_bad: Option<String>,
    pub last_bad: Option<String>,
    pub last_good: Option<String>,
    /// The log of the last failed build.
    pub log_url: Option<String>,
}

/// A row for each target of the failure, and then for each other one where the port builds.
pub fn target_rows(detail: &FailureDetail, now: Time) -> Vec<TargetRow> {
    let (failure, record) = (&detail.failure, &detail.record);
    let mut by_target = Vec::from_iter(&failure.by_target);
    by_target.sort_by_key(|on_target| (on_target.end.is_some(), on_target.key()));
    let failed = by_target.into_iter().map(|on_target| {
        // A retired jail was ended by the build of its successor, which has a row of its own.
        let is_retired = on_target.successor.is_some() && on_target.end.is_some();
        let fix = on_target
            .end
            .filter(|end| end.how == Ending::Built && !is_retired);
        TargetRow {
            target: failure.name_of(on_target),
            state: match on_target.end.map(|end| end.how) {
                _ if is_retired => "retired",
                None if on_target.lacks_fix() => "older tree",
                None if failure.state(now) == State::NotSeen => "not seen",
                None if on_target.blocked.is_some() => "blocked",
                None if on_target.is_flaky() => "flaky",
                None => "failing",
                Some(Ending::Built) => "fixed",
                Some(Ending::Ignored | Ending::Removed) => "no longer built",
                Some(Ending::OtherError) => "another error",
            },
            version: on_target
                .fixed_in
                .clone()
                .filter(|_| !is_retired)
                .or(on_target.version.clone()),
            first_bad: Some(on_target.since.date()),
            last_bad: Some(on_target.time.date()),
            last_good: fix
                .map(|end| end.time)
                .or(record.last_good_on(on_target).map(|good| good.time))
                .map(Time::date),
            log_url: on_target.log_url.clone(),
        }
    });
    let mut others = Vec::from_iter(&record.standing);
    others.retain(|good| {
        failure
            .by_target
            .iter()
            .all(|on_target| on_target.target != good.target)
    });
    others.sort_by_key(|good| (&good.target, std::cmp::Reverse(good.time)));
    others.dedup_by_key(|good| &good.target);
    let building = others.into_iter().map(|good| TargetRow {
        target: good.target.clone(),
        state: "built",
        version: good.version.clone(),
        first_bad: None,
        last_bad: None,
        last_good: Some(good.time.date()),
        log_url: None,
    });
    failed.chain(building).collect()
}
