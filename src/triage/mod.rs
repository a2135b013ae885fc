//! Sorts and groups the builds of a whole run, against those of a reference run. Pure.

mod build;
pub mod summary;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;

use crate::diagnose::Fingerprint;
use crate::intake::Outcome;
use crate::present::extent::Extent;
use crate::present::overview::{FailureDetail, Overview};
use crate::suspect::{Comparison, Suspect};
use crate::track::{self, CauseId, GoodBuild, Id, PortRecord, State};

pub use build::{LogFile, Run, RunBuild};

/// How a port that fails stood in the reference run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference {
    Built,
    /// There is no reference run, or it did not try the port.
    Untried,
    OtherError,
    SameError,
}

/// A port that fails, shown by the worst of its failed builds.
pub struct Case<'a> {
    pub overview: Overview,
    pub build: &'a RunBuild,
    pub reference: Reference,
    /// The build of the reference run that it is set against.
    pub counterpart: Option<&'a RunBuild>,
    /// The port's failed builds, of other flavors or targets, that have another error.
    pub others: Vec<&'a RunBuild>,
}

impl AsRef<Overview> for Case<'_> {
    fn as_ref(&self) -> &Overview {
        &self.overview
    }
}

impl std::ops::Deref for Case<'_> {
    type Target = Overview;

    fn deref(&self) -> &Overview {
        &self.overview
    }
}

#[derive(Default)]
pub struct Triage<'a> {
    pub regressions: Vec<Case<'a>>,
    /// For each error, the first suspects of the ports that have it.
    suspects: HashMap<Fingerprint, Vec<(String, Suspect)>>,
    pub already_failing: Vec<Case<'a>>,
    pub fixed: Vec<&'a str>,
    /// The ports that failed in the reference run, and that this one did not build to the end.
    pub untried: Vec<&'a str>,
    /// How many ports the run built, or tried to.
    pub ports: usize,
}

impl<'a> Triage<'a> {
    pub fn new(run: &'a Run, reference: &'a Run) -> io::Result<Triage<'a>> {
        let mut triage = Triage::default();
        let mut ids = Ids {
            // A state never reaches these, so an id from a triage cannot mute some other port.
            next: Id(1 << 29),
            shared: HashMap::new(),
        };
        let mut regressions = Vec::new();
        for (port, builds) in run.ports() {
            triage.ports += 1;
            let pairs = pair(builds, reference.builds_of(port));
            match Case::of(&pairs, &mut ids) {
                Some(case) if case.is_regression() => regressions.push(case),
                Some(case) => triage.already_failing.push(case),
                None if pairs
                    .iter()
                    .any(|(_, before)| before.is_some_and(RunBuild::has_failed)) =>
                {
                    triage.fixed.push(port)
                }
                None => {}
            }
        }
        for (port, builds) in reference.ports() {
            let is_sorted = triage.fixed.binary_search(&port).is_ok()
                || run.builds_of(port).iter().any(RunBuild::has_failed);
            if builds.iter().any(RunBuild::has_failed) && !is_sorted {
                triage.untried.push(port);
            }
        }
        for case in &mut regressions {
            case.overview = triage.detail(case)?.overview;
        }
        for case in &regressions {
            if let Some((error, suspect)) = case
                .build
                .stored
                .diagnosis
                .evidence
                .first()
                .zip(case.suspects.first())
            {
                triage
                    .suspects
                    .entry(error)
                    .or_default()
                    .push((case.failure.port.clone(), suspect.clone()));
            }
        }
        for case in regressions
            .iter_mut()
            .filter(|case| case.suspects.is_empty())
        {
            case.overview = triage.detail(case)?.overview;
        }
        triage.regressions = regressions;
        Ok(triage)
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case<'a>> {
        self.regressions.iter().chain(&self.already_failing)
    }

    /// Lists of changes are too large to keep for every port, so this works one out again.
    pub fn detail(&self, case: &Case) -> io::Result<FailureDetail> {
        let failure = &case.failure;

        let good = case
            .counterpart
            .filter(|_| case.reference == Reference::Built)
            .map(|good| GoodBuild::of(&good.stored.report));
        let mut comparison = case.compare()?;
        if let Some((comparison, error)) = comparison
            .as_mut()
            .zip(case.build.stored.diagnosis.evidence.first())
        {
            comparison.share_suspect(
                self.suspects
                    .get(&error)
                    .into_iter()
                    .flatten()
                    .map(|(port, suspect)| (port.as_str(), suspect)),
            );
        }
        let suspects = comparison
            .iter()
            .flat_map(|comparison| comparison.suspects.clone())
            .collect();
        Ok(FailureDetail {
            commits: Vec::new(),
            commit_range: None,
            overview: case.overview.clone().with_suspects(suspects),
            lead: case.build.stored.clone(),
            record: PortRecord::new(Vec::from_iter(good.clone()), std::slice::from_ref(failure)),
            compared: good.zip(comparison),
            fixes: Vec::new(),
        })
    }
}

/// A build, and the one that it is set against.
type Pair<'a> = (&'a RunBuild, Option<&'a RunBuild>);

/// Gives each build the reference's of the same flavor. Failing that, it takes one of a flavor that
/// this run no longer has, as after a switch from `py311` to `py313`.
fn pair<'a>(builds: &'a [RunBuild], reference: &'a [RunBuild]) -> Vec<Pair<'a>> {
    let counterpart = |build: &RunBuild| {
        let report = &build.stored.report;
        let is_candidate = |other: &&RunBuild| {
            let flavor = &other.stored.report.flavor;
            *flavor == report.flavor || builds.iter().all(|any| any.stored.report.flavor != *flavor)
        };
        reference.iter().filter(is_candidate).max_by_key(|other| {
            let other = &other.stored.report;
            (
                other.flavor == report.flavor,
                other.target == report.target,
                other.outcome == Outcome::Built,
            )
        })
    };
    builds
        .iter()
        .map(|build| (build, counterpart(build)))
        .collect()
}

/// Hands out the ids of failures, causes and families.
struct Ids {
    next: Id,
    shared: HashMap<Fingerprint, CauseId>,
}

impl Ids {
    fn of(&mut self, key: Fingerprint) -> CauseId {
        *self
            .shared
            .entry(key)
            .or_insert_with(|| CauseId(self.next.take()))
    }
}

impl<'a> Case<'a> {
    /// Returns `None` if none of a port's builds has failed.
    fn of(pairs: &[Pair<'a>], ids: &mut Ids) -> Option<Case<'a>> {
        let failed = || pairs.iter().filter(|(build, _)| build.has_failed());
        let reference_of = |(build, before): &Pair| match before {
            None => Reference::Untried,
            Some(before) if !before.has_failed() => Reference::Built,
            Some(before) if before.fails_like(build) => Reference::SameError,
            Some(_) => Reference::OtherError,
        };
        let worst =
            failed().min_by_key(|pair| (reference_of(pair), Reverse(pair.0.stored.skipped)))?;
        let (build, counterpart) = *worst;
        let (alike, others): (Vec<_>, Vec<_>) = failed()
            .map(|(other, _)| *other)
            .partition(|other| other.fails_like(build));
        let reports = alike.iter().map(|alike| alike.stored.clone()).collect();
        let followed = track::follow(reports, &Default::default(), &mut ids.next);
        let mut failure = followed.failures.into_iter().next()?.led_by(&build.stored);
        failure.cause = failure.shared.map(|shared| ids.of(shared));
        failure.family_id = failure.family.as_ref().map(|family| ids.of(family.key()));
        // The case stands for the whole port, so it also blocks what the port's other errors do.
        let first = failure.by_target.first_mut()?;
        first.skipped = others.iter().fold(first.skipped, |sum, other| {
            sum.saturating_add(other.stored.skipped)
        });
        let overview = Overview {
            extent: Extent::of(&failure, &PortRecord::default(), failure.last_seen()),
            failure,
            state: State::Failing,
            suspects: Vec::new(),
            notes: Vec::new(),
            is_muted: false,
            tree_advice: None,
        };
        Some(Case {
            overview,
            build,
            reference: reference_of(worst),
            counterpart,
            others,
        })
    }

    pub fn is_regression(&self) -> bool {
        matches!(self.reference, Reference::Built | Reference::Untried)
    }

    /// Says how the port failed in the reference run, if it did.
    pub fn remark(&self) -> Option<String> {
        let before = self.counterpart?.stored.diagnosis.headline.as_ref();
        match self.reference {
            Reference::Built | Reference::Untried => None,
            Reference::SameError => Some("It already fails in the reference run.".into()),
            Reference::OtherError => Some(format!(
                "The error has changed. In the reference run: {}",
                before.map_or("no error found", |line| &line.text)
            )),
        }
    }

    fn compare(&self) -> io::Result<Option<Comparison>> {
        let Some(good) = self
            .counterpart
            .filter(|_| self.reference == Reference::Built)
        else {
            return Ok(None);
        };
        let both = good.inputs()?.zip(self.build.inputs()?);
        let diagnosis = &self.build.stored.diagnosis;
        Ok(both
            .map(|(good, bad)| Comparison::new(Some(&self.failure.port), &good, &bad, diagnosis)))
    }
}

impl Case<'_> {
    pub fn maintainer(&self) -> Option<&str> {
        self.build
            .stored
            .report
            .maintainers
            .first()
            .map(String::as_str)
    }
}

/// The regressions by their maintainers. An address is one maintainer in any letter case.
pub fn by_maintainer<'t, 'a>(
    triage: &'t Triage<'a>,
) -> BTreeMap<Option<String>, Vec<&'t Case<'a>>> {
    let mut cases: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for case in &triage.regressions {
        cases
            .entry(case.maintainer().map(str::to_lowercase))
            .or_default()
            .push(case);
    }
    cases
}
