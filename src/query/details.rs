//! Loads what people are shown of failures: their good builds, changes, suspects and notes.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::view::View;
use crate::base::time::Time;
use crate::diagnose::Fingerprint;
use crate::poudriere::target::Target;
use crate::present::advice::{TreeAdvice, TreeQuestion, question_for_tree};
use crate::present::extent::Extent;
use crate::present::overview::{FailureDetail, Fix, Overview};
use crate::store::PortId;
use crate::suspect::{Comparison, Suspect};
use crate::track::commits::Commit;
use crate::track::mute::Mute;
use crate::track::note::Notes;
use crate::track::{Before, CauseId, Failure, GoodBuild, PortRecord, State};

/// This many of the ports that have got over an error are named with each port that still has it.
const FIXES_KEPT: usize = 10;

/// What the ports of one cause or family say about each of them.
#[derive(Default)]
struct SameError {
    /// The first suspect of each port that has one, with the fingerprint of its error.
    suspects: Vec<(String, Option<Fingerprint>, Suspect)>,
    fixes: Vec<Fix>,
}

/// Loads overviews and details. It remembers each cause and family, so use one for many failures.
pub struct DetailLoader<'a> {
    view: View<'a>,
    pub notes: Notes,
    pub mutes: Vec<Mute>,
    tree_advice: HashMap<TreeQuestion, (TreeAdvice, Time)>,
    same_error: RefCell<HashMap<CauseId, Rc<SameError>>>,
}

impl<'a> View<'a> {
    pub fn detail_loader(self) -> Result<DetailLoader<'a>> {
        Ok(DetailLoader {
            view: self,
            notes: self.store.notes()?,
            mutes: self.store.mutes()?,
            tree_advice: if self.config.ports_tree.is_some() {
                self.store.tree_advice()?
            } else {
                HashMap::new()
            },
            same_error: RefCell::default(),
        })
    }

    pub fn record_of(&self, port: PortId) -> Result<PortRecord> {
        let builds = self.store.good_builds(port)?;
        let failures = if builds.is_empty() {
            Vec::new()
        } else {
            self.store.unsettled_failures_of(port)?
        };
        Ok(PortRecord {
            jails: self.store.live_jails(port)?,
            ..PortRecord::new(builds, &failures)
        })
    }
}

impl DetailLoader<'_> {
    /// Returns an overview that costs no query, and so lacks the extent and the suspects.
    pub fn bare(&self, failure: Failure) -> Overview {
        Overview {
            state: failure.state(self.view.now),
            extent: Extent::default(),
            suspects: Vec::new(),
            notes: self.notes.on(&failure),
            tree_advice: (!self.tree_advice.is_empty())
                .then(|| {
                    Some(
                        self.tree_advice
                            .get(&question_for_tree(&failure)?)?
                            .0
                            .clone(),
                    )
                })
                .flatten(),
            is_muted: self
                .mutes
                .iter()
                .any(|mute| mute.covers(&failure, None, self.view.now)),
            failure,
        }
    }

    pub fn overviews(&self, failures: &[Failure]) -> Result<Vec<Overview>> {
        failures
            .iter()
            .map(|failure| Ok(self.detail(failure)?.overview))
            .collect()
    }

    pub fn detail(&self, failure: &Failure) -> Result<FailureDetail> {
        let store = self.view.store;
        let lead = store.report(failure.lead)?;
        let port = store.port_of(failure.id)?;
        let record = self.view.record_of(port)?;
        let same_error = self.same_error_of(failure)?;
        let mut compared = self.compare(failure, port, &record)?;
        if let Some((_, comparison, error)) = &mut compared {
            let alike = same_error
                .suspects
                .iter()
                .filter(|(_, other, _)| error.is_some() && other == error);
            comparison.share_suspect(alike.map(|(port, _, suspect)| (port.as_str(), suspect)));
        }
        let compared = compared.map(|(good, comparison, _)| (good, comparison));
        let others = same_error
            .fixes
            .iter()
            .filter(|fix| fix.port != failure.port);
        let overview = Overview {
            extent: Extent::of(failure, &record, self.view.now),
            ..self.bare(failure.clone())
        };
        let overview = overview.with_suspects(
            compared
                .iter()
                .flat_map(|(_, comparison)| comparison.suspects.clone())
                .collect(),
        );
        let commits = compared
            .as_ref()
            .map(|(_, comparison)| self.commits_in(failure, comparison))
            .transpose()?;
        Ok(FailureDetail {
            commits: commits.unwrap_or_default(),
            commit_range: self.commit_range(failure)?,
            overview,
            lead,
            record,
            compared,
            fixes: others.take(FIXES_KEPT).cloned().collect(),
        })
    }

    /// Compares an open failure's first bad build with the last good one, so that later builds do
    /// not move the result. Returns the good build, the comparison, and the bad build's error.
    ///
    /// A target's own good build is preferred to another target's. Where the first bad build's log
    /// did not list its inputs, the next one that did serves.
    fn compare(
        &self,
        failure: &Failure,
        port: PortId,
        record: &PortRecord,
    ) -> Result<Option<(GoodBuild, Comparison, Option<Fingerprint>)>> {
        let store = self.view.store;
        if !record.has_inputs() || !failure.state(self.view.now).is_open() {
            return Ok(None);
        }
        let mut targets: Vec<_> = failure.failing().collect();
        targets.sort_by_key(|there| {
            (
                !record
                    .last_good_on(there)
                    .is_some_and(|good| good.has_inputs),
                there.since,
                there.first,
            )
        });
        for there in targets {
            let Some(bad) = store.first_report_with_inputs(failure.id, there)? else {
                continue;
            };
            // Another target on which this failure was fixed shows the fix, and not what broke it.
            let has_fix = |good: &GoodBuild| {
                good.target != there.target
                    && failure
                        .by_target
                        .iter()
                        .any(|other| other.target == good.target)
            };
            let Some(good) = record
                .baselines(&bad.report)
                .into_iter()
                .find(|good| good.has_inputs && !has_fix(good))
            else {
                continue;
            };
            if let Some((mut good_inputs, bad_inputs)) =
                store.good_inputs(port, good)?.zip(store.inputs(bad.id)?)
            {
                // Another architecture's base system differs in more than its version.
                if Target::parse(&good.target).ports_arch()
                    != Target::parse(&there.target).ports_arch()
                {
                    good_inputs.jail = None;
                }
                let comparison = Comparison::new(
                    Some(&failure.port),
                    &good_inputs,
                    &bad_inputs,
                    &bad.diagnosis,
                );
                return Ok(Some((
                    good.clone(),
                    comparison,
                    bad.diagnosis.evidence.first(),
                )));
            }
        }
        Ok(None)
    }

    /// The commits of the last good build and of the first bad one, on a farm that names them.
    fn commit_range(&self, failure: &Failure) -> Result<Option<[String; 2]>> {
        let Some(there) = failure
            .first_target()
            .filter(|_| !failure.is_port() && failure.before != Before::OtherError)
        else {
            return Ok(None);
        };
        let first_bad = self.view.store.report(there.first)?.diagnosed.report;
        // A test that began to fail later was broken by other commits.
        if !there
            .failed_tests
            .iter()
            .all(|test| first_bad.failed_tests.contains(test))
        {
            return Ok(None);
        }
        let good = self.view.store.good_commit_before(&first_bad)?;
        Ok(good.zip(first_bad.commit).map(Into::into))
    }

    /// The changes to the port between the two builds of a comparison, if git can place both.
    fn commits_in(&self, failure: &Failure, comparison: &Comparison) -> Result<Vec<Commit>> {
        let Some((there, [good, bad])) = failure.first_target().zip(comparison.commits.as_ref())
        else {
            return Ok(Vec::new());
        };
        let history = self
            .view
            .store
            .port_history(&failure.port, [&**good, bad])?;
        let range = history.positions.get(good).zip(history.positions.get(bad));
        let is_between = |commit: &&Commit| {
            range.is_some_and(|(good, bad)| {
                commit.position > Some(*good) && commit.position <= Some(*bad)
            })
        };
        Ok(history
            .changes_on(&there.branch)
            .filter(is_between)
            .cloned()
            .collect())
    }

    fn same_error_of(&self, failure: &Failure) -> Result<Rc<SameError>> {
        let Some(id) = failure.family_id.or(failure.cause) else {
            return Ok(Rc::default());
        };
        if let Some(same_error) = self.same_error.borrow().get(&id) {
            return Ok(same_error.clone());
        }
        let same_error = Rc::new(self.load_same_error(id)?);
        self.same_error.borrow_mut().insert(id, same_error.clone());
        Ok(same_error)
    }

    /// Each port counts once, and one that still has the error somewhere has not fixed it.
    fn load_same_error(&self, id: CauseId) -> Result<SameError> {
        let View { store, now, .. } = self.view;
        let mut members = store.failures_by_id(id.0)?;
        members.sort_by_key(|member| Reverse((member.state(now).is_open(), member.since)));
        let mut ports = HashSet::new();
        let mut same_error = SameError::default();
        for member in members.iter().filter(|member| ports.insert(&member.port)) {
            if member.state(now) == State::Fixed {
                same_error.fixes.push(Fix::of(member));
            } else if member.state(now).is_open() {
                let port = store.port_of(member.id)?;
                let record = self.view.record_of(port)?;
                if let Some((_, comparison, error)) = self.compare(member, port, &record)? {
                    same_error.suspects.extend(
                        comparison
                            .suspects
                            .into_iter()
                            .take(1)
                            .map(|suspect| (member.port.clone(), error, suspect)),
                    );
                }
            }
        }
        same_error
            .fixes
            .sort_by_key(|fix| Reverse((fix.has_changed, fix.time)));
        Ok(same_error)
    }
}
