//! Plays a port's reports in the order of their builds, and gives each failure as it stands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Before, End, Ending, Failure, FailureId, Id, Spot, State, StoredReport, group};
use crate::report::sender::Framework;
use crate::report::{Outcome, ReportId};
use crate::time::days;

/// A port that has built for this long is no longer flaky.
const STEADY_AFTER: std::time::Duration = days(60);

#[derive(Debug, Default)]
pub struct Followed {
    pub failures: Vec<Failure>,
    /// Reports whose failure is not the one that they had.
    pub moved: Vec<(ReportId, FailureId)>,
    /// Ids that a merge retired, each with the id that it now finds.
    pub merged: Vec<(FailureId, FailureId)>,
}

/// `next_id` is the first unused id, and is advanced.
pub fn follow(mut reports: Vec<StoredReport>, next_id: &mut Id) -> Followed {
    sort(&mut reports);
    let groups = group::group(&reports);
    let mut followed = Followed::default();
    let ids = assign_ids(&reports, &groups, next_id, &mut followed);
    for (stored, group) in reports.iter_mut().zip(&groups) {
        stored.failure = ids.get(group).copied();
    }
    Followed {
        failures: play(&reports),
        ..followed
    }
}

/// The failures as they stand for someone who watches only these of a port's reports.
pub fn follow_part(mut reports: Vec<StoredReport>) -> Vec<Failure> {
    sort(&mut reports);
    play(&reports)
}

fn sort(reports: &mut [StoredReport]) {
    let serial = |stored: &StoredReport| {
        stored
            .report
            .build
            .as_ref()
            .and_then(|build| build.parse::<u64>().ok())
    };
    reports.sort_by_key(|stored| {
        (
            stored.report.time(),
            stored.report.dated,
            serial(stored),
            stored.id,
        )
    });
}

fn play(reports: &[StoredReport]) -> Vec<Failure> {
    let mut courses: BTreeMap<FailureId, Course> = BTreeMap::new();
    let mut latest: HashMap<(&str, Option<&str>), Latest> = HashMap::new();
    for stored in reports {
        let previous = latest
            .get(&(&*stored.report.target, stored.report.flavor.as_deref()))
            .copied();
        let displaced = previous
            .and_then(|previous| previous.stored.failure)
            .filter(|other| Some(*other) != stored.failure);
        let displaced = displaced
            .and_then(|other| courses.get_mut(&other))
            .map(|other| other.end(stored));
        match stored.failure {
            Some(id) => courses.entry(id).or_default().fail(
                id,
                stored,
                previous,
                displaced.unwrap_or_default(),
            ),
            // An error that gave way to another, or was ignored, is over for good only now.
            None => courses
                .values_mut()
                .for_each(|course| course.end_for_good(stored)),
        }
        let commit = stored
            .report
            .port_commit
            .as_deref()
            .or(previous.and_then(|previous| previous.commit));
        latest.insert(
            (&stored.report.target, stored.report.flavor.as_deref()),
            Latest { stored, commit },
        );
    }
    courses.into_values().map(Course::finish).collect()
}

/// Each group keeps the oldest id among its reports that no earlier group has taken.
fn assign_ids(
    reports: &[StoredReport],
    groups: &[usize],
    next_id: &mut Id,
    followed: &mut Followed,
) -> BTreeMap<usize, FailureId> {
    let failed = || {
        reports
            .iter()
            .zip(groups)
            .filter(|(stored, _)| stored.report.outcome.is_failure())
    };
    let mut had: BTreeMap<usize, BTreeSet<FailureId>> = BTreeMap::new();
    for (stored, group) in failed() {
        had.entry(*group).or_default().extend(stored.failure);
    }
    let (mut ids, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (group, old) in &had {
        let id = old
            .difference(&taken)
            .next()
            .copied()
            .unwrap_or_else(|| FailureId(next_id.take()));
        taken.insert(id);
        ids.insert(*group, id);
    }
    followed.merged = had
        .iter()
        .flat_map(|(group, old)| old.difference(&taken).map(|retired| (*retired, ids[group])))
        .collect();
    followed.moved = failed()
        .filter(|(stored, group)| stored.failure != Some(ids[group]))
        .map(|(stored, group)| (stored.id, ids[group]))
        .collect();
    ids
}

/// The newest report on a target and flavor.
#[derive(Clone, Copy)]
struct Latest<'a> {
    stored: &'a StoredReport,
    commit: Option<&'a str>,
}

#[derive(Default)]
struct Course<'a> {
    failure: Failure,
    lead: Option<&'a StoredReport>,
}

impl<'a> Course<'a> {
    fn spot(&mut self, stored: &StoredReport) -> Option<&mut Spot> {
        self.failure.spots.iter_mut().find(|spot| {
            spot.target == stored.report.target
                && spot.flavor == stored.report.flavor.as_deref().unwrap_or_default()
        })
    }

    fn headline(&self) -> Option<String> {
        Some(self.lead?.diagnosis.headline.as_ref()?.text.clone())
    }

    fn end_for_good(&mut self, stored: &StoredReport) {
        let is_built = stored.report.outcome == Outcome::Built;
        let is_undecided =
            |end: End| end.how == Ending::OtherError || (end.how == Ending::Ignored && is_built);
        if self
            .spot(stored)
            .and_then(|spot| spot.end)
            .is_some_and(is_undecided)
        {
            self.end(stored);
        }
    }

    /// Ends the failure where `stored` was built. Gives those that it had replaced, and itself.
    fn end(&mut self, stored: &StoredReport) -> Vec<(FailureId, Option<String>)> {
        let how = match stored.report.outcome {
            Outcome::Built => Ending::Built,
            Outcome::Ignored => Ending::Ignored,
            Outcome::Failed | Outcome::DependencyFailed => Ending::OtherError,
        };
        if let Some(spot) = self.spot(stored) {
            spot.end = Some(End {
                how,
                report: stored.id,
                time: stored.report.time(),
            });
        }
        self.failure
            .replaced
            .iter()
            .cloned()
            .chain([(self.failure.id, self.headline())])
            .collect()
    }

    fn fail(
        &mut self,
        id: FailureId,
        stored: &'a StoredReport,
        previous: Option<Latest>,
        displaced: Vec<(FailureId, Option<String>)>,
    ) {
        let report = &stored.report;
        let differs = |a: Option<&str>, b: Option<&str>| a.zip(b).map(|(a, b)| a != b);
        let port_changed = previous.and_then(|previous| {
            differs(previous.commit, report.port_commit.as_deref()).or(differs(
                previous.stored.report.version.as_deref(),
                report.version.as_deref(),
            )
            .filter(|changed| *changed))
        });
        if let Some(before) = self.break_before(stored, previous, !displaced.is_empty()) {
            let old = std::mem::take(&mut self.failure);
            // An unseen failure stayed open until it was seen again.
            let ended = if matches!(before, Before::Unseen(_)) {
                report.time()
            } else {
                old.ended()
            };
            let has_settled =
                matches!(before, Before::Built(_)) && report.time().since(ended) > STEADY_AFTER;
            let returns = if has_settled { 0 } else { old.returns }
                + u32::from(!old.spots.is_empty() && before != Before::OtherError);
            let earlier = old
                .earlier
                .iter()
                .copied()
                .chain(self.lead.take().map(|_| (old.since, ended)))
                .collect();
            // Silence ends no target: those not heard from are still not known to be fixed.
            let spots = if matches!(before, Before::Unseen(_)) {
                old.failing().cloned().collect()
            } else {
                Vec::new()
            };
            self.failure = Failure {
                id,
                farm: report.farm.clone(),
                port: report.port.clone(),
                since: report.time(),
                first_version: report.version.clone(),
                before,
                port_changed,
                returns,
                earlier,
                spots,
                ..Failure::default()
            };
        }
        self.failure.poudriere |= report.sender.framework == Framework::Ports;
        self.failure.repeats = report.sender.repeats;
        for other in displaced.into_iter().filter(|(other, _)| *other != id) {
            self.failure.replaced.retain(|(known, _)| *known != other.0);
            self.failure.replaced.push(other);
        }
        let old = self.spot(stored).cloned();
        let spot = Spot {
            target: report.target.clone(),
            flavor: report.flavor.clone().unwrap_or_default(),
            first: old.as_ref().map_or(stored.id, |old| old.first),
            last: stored.id,
            port_change: old.as_ref().and_then(|old| {
                if port_changed == Some(true) {
                    Some(stored.id)
                } else {
                    old.port_change
                }
            }),
            end: None,
            time: report.time(),
            seen: report.dated,
            package: report.package.clone(),
            version: report.version.clone(),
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
        match self.spot(stored) {
            Some(old) => *old = spot,
            None => self.failure.spots.push(spot),
        }
        self.consider_lead(stored);
    }

    /// What came before, if `stored` starts a new stretch of failing.
    fn break_before(
        &self,
        stored: &StoredReport,
        previous: Option<Latest>,
        displaces: bool,
    ) -> Option<Before> {
        let built_here = previous
            .filter(|previous| previous.stored.report.outcome == Outcome::Built)
            .map(|previous| previous.stored.report.time());
        let ends = self.failure.spots.iter().filter_map(|spot| spot.end);
        let built = built_here.or(ends
            .filter(|end| end.how == Ending::Built)
            .map(|end| end.time)
            .max());
        match self.failure.state(stored.report.dated) {
            State::Failing => None,
            State::NotSeen => Some(Before::Unseen(self.failure.last_seen())),
            _ if displaces => Some(Before::OtherError),
            _ => Some(built.map_or(Before::Unknown, Before::Built)),
        }
    }

    /// The lead is the newest of the best-diagnosed reports that start with the same error, so
    /// the link is fresh and the headline does not change from day to day. It changes when a
    /// report no longer has that error at all.
    fn consider_lead(&mut self, stored: &'a StoredReport) {
        let quality = |stored: &StoredReport| {
            (
                !stored.diagnosis.evidence.fingerprints().is_empty(),
                stored.basis.is_log(),
                stored.diagnosis.headline.is_some(),
            )
        };
        let is_better = self.lead.is_none_or(|lead| {
            let place = stored
                .diagnosis
                .evidence
                .fingerprints()
                .iter()
                .position(|print| Some(print) == lead.diagnosis.evidence.fingerprints().first());
            quality(stored) > quality(lead)
                || (quality(stored) == quality(lead) && place.is_none_or(|place| place == 0))
        });
        if is_better {
            self.lead = Some(stored);
        }
    }

    fn finish(self) -> Failure {
        let Some(lead) = self.lead else {
            return self.failure;
        };
        Failure {
            lead: lead.id,
            phase: lead.diagnosis.phase.clone(),
            category: lead.diagnosis.category,
            headline: self.headline(),
            shared: lead
                .diagnosis
                .evidence
                .fingerprints()
                .first()
                .filter(|_| lead.diagnosis.distinctive)
                .copied(),
            ..self.failure
        }
    }
}
