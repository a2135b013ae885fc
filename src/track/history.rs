//! Plays a port's reports in the order of their builds, and gives each failure as it stands.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::circumstances::Circumstances;
use super::commits::{Commit, PortHistory, Position};
use super::failure::UNSEEN_AFTER;
use super::progress;
use super::revision::{FixingBuild, Revision};
use super::{Before, Failure, FailureId, PortChange, State, StoredReport, TargetKey, TargetState};
use crate::base::time::{Time, days};
use crate::diagnose::Category;
use crate::intake::{Branch, Outcome, ReportId};
use crate::poudriere::names::{self, differ_only_in_revision};

/// A port that has built for this long is no longer flaky.
const STEADY_AFTER: Duration = days(60);
/// This many failed builds in a row on one target are no accident: a flaky port is then broken,
/// and what looked like the builder's fault is the port's own.
const NO_ACCIDENT: u32 = 3;

/// One of a port's reports, which already has the id of its failure.
pub struct HistoryStep<'a> {
    pub stored: &'a StoredReport,
    /// The report shows no error of its own, and was put with its failure only because that one was
    /// open. So it is no evidence that the error is still the same.
    pub is_assumed: bool,
}

/// What the reports so far say about one target and flavor of the port.
#[derive(Default)]
struct TargetHistory<'a> {
    previous: Option<&'a StoredReport>,
    /// What that build built. If it names no commit to the port, this has the last that was named
    /// here.
    revision: Revision,
    /// How many builds in a row have failed in a way that points at the builder.
    builder_faults: u32,
    /// The failures that gave way to another here, and those that ended because the port was
    /// ignored. Whether they were fixed is known only when the port builds.
    replaced: Vec<FailureId>,
    ignored: Vec<FailureId>,
    flips: BTreeMap<FailureId, Flips>,
}

/// How one failure has come and gone on one target.
#[derive(Default)]
struct Flips {
    returns: u32,
    failed_in_a_row: u32,
    /// When the good build began that has ended it, if none has failed with it since.
    fixed: Option<Time>,
}

/// One failure, as the reports so far make it. A stretch is a time in which it failed without a
/// break; a fix ends a stretch, and a return begins the next.
#[derive(Default)]
struct FailureBuilder<'a> {
    failure: Failure,
    /// The report that is best to show for each target and flavor of the latest stretch.
    leads: BTreeMap<TargetKey<'a>, &'a StoredReport>,
    /// The latest stretch's first report with an error, whose headline is kept while it lasts.
    first_explained: Option<&'a StoredReport>,
    /// The revisions in which it has failed on latest.
    failed_on_latest: Vec<Revision>,
}

/// Goes through a port's reports, oldest build first, and returns each failure as it stands after
/// the last.
pub fn play<'a>(
    steps: impl Iterator<Item = HistoryStep<'a>>,
    circumstances: &Circumstances,
) -> Vec<Failure> {
    let mut builders: BTreeMap<FailureId, FailureBuilder> = BTreeMap::new();
    let mut histories: HashMap<TargetKey, TargetHistory> = HashMap::new();
    // The report with which the port last stopped failing everywhere.
    let mut all_clear = None;
    let mut good = Vec::new();
    for step in steps {
        let stored = step.stored;
        let history = histories.entry(stored.target_key()).or_default();
        let ended = history.end_others(stored);
        for id in &ended {
            builders
                .entry(*id)
                .or_default()
                .end(stored, history, circumstances);
        }
        history.count_flips(stored, &ended);
        let blames_builder = stored
            .diagnosis
            .category
            .is_some_and(Category::blames_builder);
        history.builder_faults = if blames_builder {
            history.builder_faults + 1
        } else {
            0
        };
        if let Some(id) = stored.failure {
            builders
                .entry(id)
                .or_default()
                .fail(id, &step, history, all_clear, circumstances);
        }
        history.previous = Some(stored);
        let revision = circumstances.revision_of(stored);
        if stored.report.outcome == Outcome::Built {
            good.push((stored.report.branch(), revision.clone()));
        }
        history.revision = Revision {
            commit: revision.commit.or(history.revision.commit.take()),
            ..revision
        };
        let is_fix = !ended.is_empty() && stored.report.outcome == Outcome::Built;
        if is_fix
            && histories
                .values()
                .all(|history| history.failure().is_none())
        {
            all_clear = all_clear.max(Some(stored.id));
        }
    }
    let last_on = |key: TargetKey| {
        histories
            .iter()
            .find(|(other, _)| **other == key)?
            .1
            .previous
    };
    for builder in builders.values_mut() {
        circumstances.apply(&mut builder.failure, last_on);
    }
    let mut failures = Vec::from_iter(builders.into_values().map(FailureBuilder::finish));
    for failure in &mut failures {
        progress::settle(failure, &circumstances.history, &good);
    }
    failures
}

impl TargetHistory<'_> {
    fn failure(&self) -> Option<FailureId> {
        self.previous?.failure
    }

    /// Returns the failures that `stored` ends on this target, or whose ending it changes, and
    /// remembers those that a later report may change again.
    ///
    /// A report ends the target's failure unless it belongs to it. An ignored build also turns the
    /// failures that gave way into ignored ones. A good build turns both kinds into fixed ones.
    fn end_others(&mut self, stored: &StoredReport) -> Vec<FailureId> {
        let mut ended = Vec::from_iter(self.failure().filter(|id| Some(*id) != stored.failure));
        match stored.report.outcome {
            Outcome::Failed | Outcome::DependencyFailed => self.replaced.extend(&ended),
            Outcome::Ignored => {
                ended.append(&mut self.replaced);
                self.ignored.extend(&ended);
            }
            Outcome::Built => {
                ended.append(&mut self.replaced);
                ended.append(&mut self.ignored);
            }
        }
        ended
    }

    /// Counts `stored` towards a failure's being flaky here. `ended` has the failures that it ends.
    fn count_flips(&mut self, stored: &StoredReport, ended: &[FailureId]) {
        let time = stored.report.time();
        for id in ended {
            let flips = self.flips.entry(*id).or_default();
            flips.failed_in_a_row = 0;
            flips.fixed = (stored.report.outcome == Outcome::Built).then_some(time);
        }
        let Some(id) = stored.failure else { return };
        let follows_good_build = self
            .previous
            .is_some_and(|previous| previous.report.outcome == Outcome::Built);
        let flips = self.flips.entry(id).or_default();
        flips.failed_in_a_row += 1;
        if let Some(fixed) = flips.fixed.take() {
            let earlier = if time.since(fixed) > STEADY_AFTER {
                0
            } else {
                flips.returns
            };
            flips.returns = earlier + u32::from(follows_good_build);
        }
        if flips.failed_in_a_row >= NO_ACCIDENT {
            flips.returns = 0;
        }
    }
}

impl<'a> FailureBuilder<'a> {
    fn target_index(&self, stored: &StoredReport) -> Option<usize> {
        self.failure
            .by_target
            .iter()
            .position(|on_target| on_target.key() == stored.target_key())
    }

    /// Marks the failure as ended on this report's target, in the way that its outcome says.
    fn end(
        &mut self,
        stored: &StoredReport,
        history: &TargetHistory,
        circumstances: &Circumstances,
    ) {
        if let Some(index) = self.target_index(stored) {
            let there = &mut self.failure.by_target[index];
            there.fix = Some(stored)
                .filter(|stored| stored.report.outcome == Outcome::Built)
                .and_then(|good| circumstances.fixing_build(there, good))
                .map(|fix| FixingBuild {
                    follows_other_problem: there.end.is_some() && history.builder_faults == 0,
                    ..fix
                });
            there.end_by(stored);
        }
    }

    /// Adds one of the failure's own reports. `history` is that report's target as it stood before,
    /// and `all_clear` the report with which the port last stopped failing everywhere.
    fn fail(
        &mut self,
        id: FailureId,
        step: &HistoryStep<'a>,
        history: &TargetHistory,
        all_clear: Option<ReportId>,
        circumstances: &Circumstances,
    ) {
        let (stored, revision) = (step.stored, circumstances.revision_of(step.stored));
        if let Some(before) = self
            .break_before(stored, history)
            .filter(|_| !self.lacks_fix(stored, &revision))
            .filter(|_| {
                !self.is_first_try_of_fix(stored, &revision, history, &circumstances.history)
            })
        {
            self.begin_stretch(stored, before);
            self.failure.id = id;
            self.failure.port_changed = history.previous.and(history.revision.differs(&revision));
            self.failure.after_fix = self.failure.after_fix.max(all_clear);
        }
        self.failure.first_arrived = self.failure.first_arrived.min(stored.id);
        let mut on_target = self.next_state(step, history, revision);
        if let Some(change) =
            self.unhelpful_change(stored, history, &on_target.revision, &circumstances.history)
        {
            on_target.port_change = Some(change);
        }
        let is_new = |last: &Revision| {
            (&last.version, &last.commit)
                != (&on_target.revision.version, &on_target.revision.commit)
        };
        if on_target.branch == Branch::Latest && self.failed_on_latest.last().is_none_or(is_new) {
            self.failed_on_latest.push(on_target.revision.clone());
        }

        self.failure.own_fault |= history.builder_faults >= NO_ACCIDENT;
        self.failure.framework = stored.report.sender.framework;
        self.failure.repeats = stored.report.sender.repeats || stored.report.branch().is_trial();
        match self.target_index(stored) {
            Some(index) => {
                let old = std::mem::replace(&mut self.failure.by_target[index], on_target);
                if self.failure.is_port() && old.maintainers != stored.report.maintainers {
                    self.failure.former_maintainers.extend(old.maintainers);
                }
            }
            None => self.failure.by_target.push(on_target),
        }
        if stored.diagnosis.evidence.is_known() {
            self.first_explained.get_or_insert(stored);
        }
        let lead = self.leads.entry(stored.target_key()).or_insert(stored);
        if is_better_lead(stored, lead) {
            *lead = stored;
        }
    }

    /// Returns whether a failed build is of a tree from before the fix that another target has
    /// built.
    fn lacks_fix(&self, stored: &StoredReport, revision: &Revision) -> bool {
        let ended_here = self
            .target_index(stored)
            .and_then(|index| self.failure.by_target[index].end);
        // A fix from before this target's own good build does not explain that it fails again.
        self.failure.fixes_on(stored.report.branch()).any(|fix| {
            fix.is_in(revision) == Some(false)
                && ended_here.is_none_or(|end| end.time < fix.built.time)
        })
    }

    /// Returns whether a failed build is its target's first of the port, and has the very change
    /// that another target has just built. That fix has then not held, and nothing is back.
    fn is_first_try_of_fix(
        &self,
        stored: &StoredReport,
        revision: &Revision,
        history: &TargetHistory,
        commits: &PortHistory,
    ) -> bool {
        let branch = stored.report.branch();
        history.previous.is_none()
            && self.failure.fixes_on(branch).any(|fix| {
                fix.is_in(revision) == Some(true)
                    && fix.built.change_to(revision, branch, commits).is_none()
                    && revision.time.since(fix.built.time) < UNSEEN_AFTER
            })
    }

    /// Returns how the port has changed since it last failed like this on the report's target. What
    /// a new quarterly branch brings along from latest has failed there already, and was no try at
    /// a fix.
    fn unhelpful_change(
        &self,
        stored: &StoredReport,
        history: &TargetHistory,
        revision: &Revision,
        commits: &PortHistory,
    ) -> Option<PortChange> {
        let old = &self.failure.by_target[self.target_index(stored)?];
        let change = history
            .revision
            .change_to(revision, &old.branch, commits)
            .filter(|_| old.end.is_none())?;
        let has_failed = |latest: &Revision| {
            latest.is_like(revision)
                || (change.update().is_some() && latest.version == revision.version)
        };
        let is_from_latest = |commit: &Commit| {
            commit
                .position
                .is_some_and(|position| position < Position::QUARTERLY)
        };
        let is_inherited = self.failed_on_latest.iter().any(has_failed)
            || (change.commits.last().is_some_and(is_from_latest)
                && self.failure.failing_on(&Branch::Latest).next().is_some());
        (!old.is_quarterly() || !is_inherited).then_some(change)
    }

    /// Returns `None` if the failure is failing already, so that `stored` continues its stretch.
    /// Otherwise `stored` begins a stretch, and this returns what came before: a good build,
    /// another error, a long silence, or nothing known.
    fn break_before(&self, stored: &StoredReport, history: &TargetHistory) -> Option<Before> {
        match self.failure.state(stored.report.dated) {
            State::Failing => return None,
            State::NotSeen => return Some(Before::Unseen(self.failure.last_seen())),
            State::Fixed | State::NoLongerBuilt | State::Replaced => {}
        }
        if history
            .failure()
            .is_some_and(|other| Some(other) != stored.failure)
        {
            return Some(Before::OtherError);
        }
        let built_here = history
            .previous
            .filter(|previous| previous.report.outcome == Outcome::Built);
        let built_elsewhere = self.failure.fixes().map(|end| end.time).max();
        let built = built_here
            .map(|previous| previous.report.time())
            .or(built_elsewhere);
        Some(built.map_or(Before::Unknown, Before::Built))
    }

    /// Begins a stretch of failing with `stored`. The previous stretch is added to the failure's
    /// earlier ones.
    fn begin_stretch(&mut self, stored: &StoredReport, before: Before) {
        let report = &stored.report;
        let mut old = std::mem::take(&mut self.failure);
        let mut failure = Failure {
            farm: report.farm.clone(),
            port: report.port.clone(),
            since: report.time(),
            opened_by: stored.id,
            first_arrived: stored.id,
            first_version: report.version.clone(),
            before,

            after_fix: old.after_fix,
            earlier: std::mem::take(&mut old.earlier),
            ..Failure::default()
        };
        if matches!(before, Before::Unseen(_)) {
            // Silence ends nothing, so the targets that were not heard from still fail.
            failure.earlier.push((old.since, report.time()));
            failure.by_target = old.failing().cloned().collect();
            failure.own_fault = old.own_fault;
            failure.first_arrived = old.first_arrived;
        } else if !old.by_target.is_empty() {
            failure.earlier.push((old.since, old.ended()));
            // Quarterly has the version that failed on latest, and no later revision, so it may
            // lack the fix.
            let has_version = |fixed: &&TargetState| {
                let versions = fixed.version.as_ref().zip(report.version.as_ref());
                !fixed.is_quarterly()
                    && versions.is_some_and(|(failed, own)| {
                        failed == own
                            || (differ_only_in_revision(failed, own)
                                && names::revision(own) < names::revision(failed))
                    })
            };
            if *report.branch() == Branch::Quarterly
                && !old.by_target.iter().any(TargetState::is_quarterly)
            {
                failure.fixed_before = old.by_target.iter().filter(has_version).cloned().collect();
            }
            if old.state(report.dated) == State::Fixed {
                failure.after_fix = old.fixes().map(|end| end.report).max();
            }
        }
        *self = FailureBuilder {
            failure,
            ..FailureBuilder::default()
        };
    }

    /// Returns how the failure stands on the target of this step's report, once that report is
    /// added.
    fn next_state(
        &self,
        step: &HistoryStep,
        history: &TargetHistory,
        built: Revision,
    ) -> TargetState {
        let stored = step.stored;
        let report = &stored.report;
        let old = self
            .target_index(stored)
            .map(|index| &self.failure.by_target[index]);
        // Some things carry over only while the target has had no other outcome in between.
        let unbroken = old.filter(|old| old.end.is_none());
        let mut on_target = TargetState {
            target: report.target.clone(),
            flavor: report.flavor.clone(),
            branch: report.branch().clone(),
            first: old.map_or(stored.id, |old| old.first),
            last: stored.id,
            since: old.map_or(report.time(), |old| old.since),
            log_url: report.log_url.clone(),
            streak: unbroken.map_or(0, |old| old.streak) + 1,
            returns: stored
                .failure
                .and_then(|id| history.flips.get(&id))
                .map_or(0, |flips| flips.returns),
            port_change: unbroken.and_then(|old| old.port_change.clone()),
            witness: unbroken.and_then(|old| old.witness),
            errors: unbroken.map(|old| old.errors.clone()).unwrap_or_default(),
            failed_tests: match unbroken {
                Some(old) if report.failed_tests.is_empty() => old.failed_tests.clone(),
                _ => report.failed_tests.clone(),
            },
            end: None,
            fixed_in: None,
            fix: None,
            awaits: None,
            is_outdated: false,
            has_come_back: old.is_some_and(|old| old.end.is_some() || old.has_come_back),
            blocked: stored.blocked.clone(),
            successor: None,
            time: report.time(),
            seen: stored
                .blocked
                .as_ref()
                .map_or(report.dated, |blocked| blocked.at.max(report.dated)),
            package: report.package.clone(),
            version: report.version.clone(),
            revision: built,
            maintainers: report.maintainers.clone(),
            build: report.build.clone(),

            os_major: report.os_major,
            // The count for a build comes only when it has finished, days after the mail.
            skipped: if stored.skipped > 0 {
                stored.skipped
            } else {
                old.map_or(0, |old| old.skipped)
            },
        };
        // A report that shows nothing cannot show that the changed port fails alike.
        if !step.is_assumed && stored.diagnosis.evidence.is_known() {
            on_target.witness = Some(stored.id);
            on_target.errors = [stored.diagnosis.evidence.fingerprints(), &stored.echoes].concat();
        }
        on_target
    }

    /// Returns the failure, with the report that a digest should quote, which is called its lead.
    ///
    /// Of the best report of each target, that is the first by these tests in turn: it shows an
    /// error; its target still fails; it was diagnosed from a whole log; it has the error that the
    /// stretch began with; it is the newest.
    fn finish(self) -> Failure {
        let first_error = self
            .first_explained
            .and_then(|first| first.diagnosis.evidence.first());
        let lead = self.leads.iter().max_by_key(|(key, lead)| {
            let evidence = &lead.diagnosis.evidence;
            let still_fails = self
                .failure
                .failing()
                .any(|on_target| on_target.key() == **key);
            (
                evidence.is_known(),
                still_fails,
                quality(lead),
                evidence.first() == first_error,
                lead.report.time(),
                lead.id,
            )
        });
        match lead {
            Some((_, lead)) => self.failure.led_by(lead),
            None => self.failure,
        }
    }
}

/// Orders reports by how well they are diagnosed: with any evidence, from a whole log, with a
/// headline.
fn quality(stored: &StoredReport) -> (bool, bool, bool) {
    (
        stored.diagnosis.evidence.is_known(),
        stored.basis.is_log(),
        stored.diagnosis.headline.is_some(),
    )
}

/// Returns whether `newer` should be quoted for its target in place of `lead`.
///
/// A newer report usually is, so that the link stays fresh. It is not if it is worse diagnosed. Nor
/// is it if it merely prints the same errors in another order, since the headline would then change
/// from day to day.
fn is_better_lead(newer: &StoredReport, lead: &StoredReport) -> bool {
    let errors = newer.diagnosis.evidence.fingerprints();
    let place = errors
        .iter()
        .position(|error| Some(*error) == lead.diagnosis.evidence.first());
    quality(newer) > quality(lead)
        || (quality(newer) == quality(lead) && place.is_none_or(|place| place == 0))
}
