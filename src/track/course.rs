//! Plays a port's reports in the order of their builds, and gives each failure as it stands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Before, End, Ending, Event, Failure, Id, ReportId, Spot, State, group};
use crate::report::{Outcome, System};
use crate::time::days;

/// A port that has built for this long is no longer flaky.
const STEADY_AFTER: std::time::Duration = days(60);

#[derive(Debug, Default)]
pub struct Followed {
    pub failures: Vec<Failure>,
    /// Reports whose failure is not the one that they had.
    pub moved: Vec<(ReportId, Id)>,
    /// Ids that a merge retired, each with the id that it now finds.
    pub merged: Vec<(Id, Id)>,
}

/// `next_id` is the first unused id, and is advanced.
pub fn follow(mut events: Vec<Event>, next_id: &mut Id) -> Followed {
    sort(&mut events);
    let groups = group::group(&events);
    let mut followed = Followed::default();
    let ids = assign_ids(&events, &groups, next_id, &mut followed);
    for (event, group) in events.iter_mut().zip(&groups) {
        event.failure = ids.get(group).copied();
    }
    Followed { failures: play(&events), ..followed }
}

/// The failures as they stand for someone who watches only these of a port's reports.
pub fn follow_part(mut events: Vec<Event>) -> Vec<Failure> {
    sort(&mut events);
    play(&events)
}

fn sort(events: &mut [Event]) {
    let serial = |event: &Event| event.report.build.as_ref().and_then(|build| build.parse::<u64>().ok());
    events.sort_by_key(|event| (event.report.time(), event.report.dated, serial(event), event.id));
}

fn play(events: &[Event]) -> Vec<Failure> {
    let mut courses: BTreeMap<Id, Course> = BTreeMap::new();
    let mut latest: HashMap<(&str, &str), Latest> = HashMap::new();
    for event in events {
        let previous = latest.get(&(&*event.report.target, &*event.report.flavor)).copied();
        let displaced = previous
            .and_then(|previous| previous.event.failure)
            .filter(|other| Some(*other) != event.failure);
        let displaced = displaced.and_then(|other| courses.get_mut(&other)).map(|other| other.end(event));
        match event.failure {
            Some(id) => {
                courses.entry(id).or_default().fail(id, event, previous, displaced.unwrap_or_default())
            }
            // An error that gave way to another, or was ignored, is over for good only now.
            None => courses.values_mut().for_each(|course| course.end_for_good(event)),
        }
        let commit = event.report.port_commit.as_deref().or(previous.and_then(|previous| previous.commit));
        latest.insert((&event.report.target, &event.report.flavor), Latest { event, commit });
    }
    courses.into_values().map(Course::finish).collect()
}

/// Each group keeps the oldest id among its reports that no earlier group has taken.
fn assign_ids(
    events: &[Event],
    groups: &[usize],
    next_id: &mut Id,
    followed: &mut Followed,
) -> BTreeMap<usize, Id> {
    let failed = || events.iter().zip(groups).filter(|(event, _)| event.report.outcome.is_failure());
    let mut had: BTreeMap<usize, BTreeSet<Id>> = BTreeMap::new();
    for (event, group) in failed() {
        had.entry(*group).or_default().extend(event.failure);
    }
    let (mut ids, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (group, old) in &had {
        let id = old
            .difference(&taken)
            .next()
            .copied()
            .unwrap_or_else(|| std::mem::replace(next_id, Id(next_id.0 + 1)));
        taken.insert(id);
        ids.insert(*group, id);
    }
    followed.merged = had
        .iter()
        .flat_map(|(group, old)| old.difference(&taken).map(|retired| (*retired, ids[group])))
        .collect();
    followed.moved = failed()
        .filter(|(event, group)| event.failure != Some(ids[group]))
        .map(|(event, group)| (event.id, ids[group]))
        .collect();
    ids
}

/// The newest report on a target and flavor.
#[derive(Clone, Copy)]
struct Latest<'a> {
    event: &'a Event,
    commit: Option<&'a str>,
}

#[derive(Default)]
struct Course<'a> {
    failure: Failure,
    lead: Option<&'a Event>,
}

impl<'a> Course<'a> {
    fn spot(&mut self, event: &Event) -> Option<&mut Spot> {
        self.failure
            .spots
            .iter_mut()
            .find(|spot| spot.target == event.report.target && spot.flavor == event.report.flavor)
    }

    fn headline(&self) -> Option<String> {
        Some(self.lead?.finding.headline.as_ref()?.text.clone())
    }

    fn end_for_good(&mut self, event: &Event) {
        let is_built = event.report.outcome == Outcome::Built;
        let is_undecided =
            |end: End| end.how == Ending::OtherError || (end.how == Ending::Ignored && is_built);
        if self.spot(event).and_then(|spot| spot.end).is_some_and(is_undecided) {
            self.end(event);
        }
    }

    /// Ends the failure where `event` was built. Gives those that it had replaced, and itself.
    fn end(&mut self, event: &Event) -> Vec<(Id, Option<String>)> {
        let how = match event.report.outcome {
            Outcome::Built => Ending::Built,
            Outcome::Ignored => Ending::Ignored,
            Outcome::Failed | Outcome::DependencyFailed => Ending::OtherError,
        };
        if let Some(spot) = self.spot(event) {
            spot.end = Some(End { how, report: event.id, time: event.report.time() });
        }
        self.failure.replaced.iter().cloned().chain([(self.failure.id, self.headline())]).collect()
    }

    fn fail(
        &mut self,
        id: Id,
        event: &'a Event,
        previous: Option<Latest>,
        displaced: Vec<(Id, Option<String>)>,
    ) {
        let report = &event.report;
        let differs = |a: Option<&str>, b: Option<&str>| a.zip(b).map(|(a, b)| a != b);
        let port_changed = previous.and_then(|previous| {
            differs(previous.commit, report.port_commit.as_deref()).or(differs(
                previous.event.report.version.as_deref(),
                report.version.as_deref(),
            )
            .filter(|changed| *changed))
        });
        if let Some(before) = self.break_before(event, previous, !displaced.is_empty()) {
            let old = std::mem::take(&mut self.failure);
            // An unseen failure stayed open until it was seen again.
            let ended = if matches!(before, Before::Unseen(_)) { report.time() } else { old.ended() };
            let has_settled = matches!(before, Before::Built(_)) && report.time().since(ended) > STEADY_AFTER;
            let returns = if has_settled { 0 } else { old.returns }
                + u32::from(!old.spots.is_empty() && before != Before::OtherError);
            let earlier =
                old.earlier.iter().copied().chain(self.lead.take().map(|_| (old.since, ended))).collect();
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
        self.failure.poudriere |= report.system == System::Poudriere;
        self.failure.repeats = report.repeats;
        for other in displaced.into_iter().filter(|(other, _)| *other != id) {
            self.failure.replaced.retain(|(known, _)| *known != other.0);
            self.failure.replaced.push(other);
        }
        let old = self.spot(event).cloned();
        let spot = Spot {
            target: report.target.clone(),
            flavor: report.flavor.clone(),
            first: old.as_ref().map_or(event.id, |old| old.first),
            last: event.id,
            port_change: old
                .as_ref()
                .and_then(|old| if port_changed == Some(true) { Some(event.id) } else { old.port_change }),
            end: None,
            time: report.time(),
            seen: report.dated,
            package: report.package.clone(),
            version: report.version.clone(),
            maintainers: report.maintainers.clone(),
            build: report.build.clone(),
            os_major: report.os_major,
            // The count for a build comes only when it has finished, days after the mail.
            skipped: if event.skipped > 0 { event.skipped } else { old.map_or(0, |old| old.skipped) },
        };
        match self.spot(event) {
            Some(old) => *old = spot,
            None => self.failure.spots.push(spot),
        }
        self.consider_lead(event);
    }

    /// What came before, if `event` starts a new stretch of failing.
    fn break_before(&self, event: &Event, previous: Option<Latest>, displaces: bool) -> Option<Before> {
        let built_here = previous
            .filter(|previous| previous.event.report.outcome == Outcome::Built)
            .map(|previous| previous.event.report.time());
        let ends = self.failure.spots.iter().filter_map(|spot| spot.end);
        let built = built_here.or(ends.filter(|end| end.how == Ending::Built).map(|end| end.time).max());
        match self.failure.state(event.report.dated) {
            State::Failing => None,
            State::NotSeen => Some(Before::Unseen(self.failure.last_seen())),
            _ if displaces => Some(Before::OtherError),
            _ => Some(built.map_or(Before::Unknown, Before::Built)),
        }
    }

    /// The lead is the newest of the best-diagnosed reports that start with the same error, so
    /// the link is fresh and the headline does not change from day to day. It changes when a
    /// report no longer has that error at all.
    fn consider_lead(&mut self, event: &'a Event) {
        let quality = |event: &Event| {
            (!event.finding.fingerprints.is_empty(), event.basis.is_log(), event.finding.headline.is_some())
        };
        let is_better = self.lead.is_none_or(|lead| {
            let place = event
                .finding
                .fingerprints
                .iter()
                .position(|print| Some(print) == lead.finding.fingerprints.first());
            quality(event) > quality(lead)
                || (quality(event) == quality(lead) && place.is_none_or(|place| place == 0))
        });
        if is_better {
            self.lead = Some(event);
        }
    }

    fn finish(self) -> Failure {
        let Some(lead) = self.lead else { return self.failure };
        Failure {
            lead: lead.id,
            phase: lead.phase.clone(),
            category: lead.finding.category,
            headline: self.headline(),
            shared: lead
                .finding
                .fingerprints
                .first()
                .filter(|_| lead.finding.distinctive)
                .map(|print| print.0),
            ..self.failure
        }
    }
}
