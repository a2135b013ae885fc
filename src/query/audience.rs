//! How each problem stands with one recipient: what they watch of it, and what they were told.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::view::View;
use crate::config::Watch;
use crate::intake::WatchKey;
use crate::poudriere::links::CLUSTER;
use crate::poudriere::target::may_succeed;
use crate::store::Recipient;
use crate::track::jail::failures::is_unfixed;
use crate::track::mute::Mute;
use crate::track::news::Situation;
use crate::track::problem::{Absence, Problem, ProblemId};
use crate::track::telling::{Belief, Telling};
use crate::track::{Ending, Failure, StoredReport, TargetState, follow_part};

pub struct Audience<'a> {
    pub view: View<'a>,
    pub recipient: &'a Recipient,
    /// The watches that can notify this recipient.
    pub watches: Vec<&'a Watch>,
    /// What they were told of ports that are blocked, marked or expiring.
    pub port_tellings: HashMap<ProblemId, Telling>,
    mutes: &'a [Mute],
    /// The failures of each farm and port of which they watch only a part, as they stand for them.
    parts: RefCell<HashMap<(String, String), Vec<Failure>>>,
}

/// The watches that can notify a recipient.
pub fn watches_of<'a>(view: View<'a>, recipient: &Recipient) -> Vec<&'a Watch> {
    view.config
        .watches
        .iter()
        .filter(|watch| watch.notifies(&recipient.address))
        .collect()
}

impl<'a> Audience<'a> {
    pub fn new(view: View<'a>, recipient: &'a Recipient, mutes: &'a [Mute]) -> Result<Self> {
        Ok(Audience {
            view,
            recipient,
            watches: watches_of(view, recipient),
            port_tellings: view.store.port_tellings(recipient.id)?,
            mutes,
            parts: RefCell::default(),
        })
    }

    /// Those of the `watches` that tell the recipient of a problem on some target, or did so before
    /// its port changed hands.
    pub fn covering<'w>(&self, watches: &[&'w Watch], problem: &Problem) -> Result<Vec<&'w Watch>> {
        let address = &self.recipient.address;
        let mut covering = Vec::new();
        for watch in watches {
            let covers = match problem {
                Problem::Failure(failure) => failure.by_target.iter().any(|on_target| {
                    let key = failure.watch_key(on_target);
                    watch.tells(address, &key)
                        || watch.tells(
                            address,
                            &WatchKey {
                                maintainers: &failure.former_maintainers,
                                ..key
                            },
                        )
                }),
                Problem::Blocked(absence) | Problem::Marked(absence) => {
                    let mut gaps = absence.gaps.iter().chain(&absence.filled);
                    gaps.any(|gap| watch.tells(address, &absence.watch_key(gap)))
                }
                Problem::Expires(expiring) => {
                    watch
                        .recipients_for_port(&expiring.port, &expiring.maintainers)
                        .contains(address)
                        && self.is_for_ports(watch)?
                }
            };
            covering.extend(covers.then_some(*watch));
        }
        Ok(covering)
    }

    /// A watch that is only for farms of other kinds has nothing to do with the ports tree.
    fn is_for_ports(&self, watch: &Watch) -> Result<bool> {
        Ok(watch.covers_farm(CLUSTER)
            || self
                .view
                .store
                .jails()?
                .iter()
                .any(|jail| watch.covers_farm(&jail.farm)))
    }

    /// The maintainer of a port that is not the recipient's own, if one of these watches has
    /// several.
    pub fn other_maintainer(&self, watches: &[&Watch], problem: &Problem) -> Option<String> {
        let maintainers = problem.maintainers();
        let is_own = maintainers
            .iter()
            .any(|address| address.eq_ignore_ascii_case(self.recipient.address.key()));
        let is_wanted = !is_own && watches.iter().any(|watch| watch.has_several_maintainers());
        maintainers
            .first()
            .filter(|_| is_wanted)
            .map(|address| (*address).clone())
    }

    /// The mute that covers a problem for this recipient, if one does.
    pub fn mute_of(&self, problem: &Problem) -> Option<&'a Mute> {
        let address = Some(&self.recipient.address);
        self.mutes
            .iter()
            .find(|mute| mute.covers(problem, address, self.view.now))
    }

    /// Returns how a problem stands with this recipient, or `None` if no watch of theirs covers it.
    pub fn situation(&self, problem: &Problem) -> Result<Option<Situation>> {
        if self.covering(&self.watches, problem)?.is_empty() {
            return Ok(None);
        }
        let mut situation = Situation {
            problem: problem.clone(),
            now: self.view.now,
            told: self.port_tellings.get(&problem.id()).cloned(),
            displaced: None,
            is_muted: false,
            recipient: self.recipient.address.clone(),
            is_given_away: false,
            own_blockers: BTreeSet::new(),
            known_to_fail_on: BTreeSet::new(),
        };
        match &mut situation.problem {
            Problem::Failure(failure) => {
                let is_theirs = |there: &TargetState| self.is_watched(&failure.watch_key(there));
                situation.is_given_away = !failure.former_maintainers.is_empty()
                    && failure.failing().next().is_some()
                    && !failure.failing().any(is_theirs);
                if !situation.is_given_away && !failure.by_target.iter().all(is_theirs) {
                    let Some(part) = self.their_part(failure)? else {
                        return Ok(None);
                    };
                    **failure = part;
                }
                situation.told = self.view.store.telling(failure.id, self.recipient.id)?;
                let is_believed_open = situation
                    .told
                    .as_ref()
                    .is_some_and(|told| told.belief.is_open());
                if failure.state(self.view.now).is_open() && !is_believed_open {
                    situation.displaced = self.displaced_by(failure)?;
                }
            }
            Problem::Blocked(absence) => {
                self.keep_their_gaps(absence);
                situation.own_blockers = self.own_blockers(absence);
            }
            Problem::Marked(absence) => {
                self.keep_their_gaps(absence);
                situation.known_to_fail_on = self.known_to_fail_on(absence)?;
            }
            Problem::Expires(_) => {}
        }
        situation.is_muted = self.mute_of(&situation.problem).is_some();
        Ok(Some(situation))
    }

    fn is_watched(&self, key: &WatchKey) -> bool {
        self.watches
            .iter()
            .any(|watch| watch.tells(&self.recipient.address, key))
    }

    fn keep_their_gaps(
        &self,
        Absence {
            farm,
            port,
            gaps,
            filled,
        }: &mut Absence,
    ) {
        for gaps in [gaps, filled] {
            gaps.retain(|gap| {
                self.is_watched(&WatchKey {
                    farm,
                    port,
                    target: &gap.target,
                    maintainers: &gap.maintainers,
                })
            });
        }
    }

    /// The blockers of a port that the recipient watches too, and so hears of anyway.
    fn own_blockers(&self, absence: &Absence) -> BTreeSet<String> {
        let own = absence.gaps.iter().filter_map(|gap| {
            let blocker = gap.blocker()?;
            let key = WatchKey {
                port: blocker.told_as.as_ref()?,
                maintainers: &blocker.maintainers,
                ..absence.watch_key(gap)
            };
            self.is_watched(&key).then(|| blocker.port.clone())
        });
        own.collect()
    }

    /// The targets of a mark on which they were told of a failure of the port, or were on the point
    /// release before. That is most likely why it was marked.
    fn known_to_fail_on(&self, absence: &Absence) -> Result<BTreeSet<String>> {
        let (store, mut targets) = (self.view.store, BTreeSet::new());
        let Some(port) = store.port_id(&absence.farm, &absence.port)? else {
            return Ok(targets);
        };
        for failure in store.failures_of(port)? {
            let failed_on = |target: &&String| {
                let mut unfixed = failure.by_target.iter().filter(|there| is_unfixed(there));
                unfixed.any(|there| {
                    there.live_target() == *target || may_succeed(target, &there.target)
                })
            };
            if store.telling(failure.id, self.recipient.id)?.is_some() {
                targets.extend(
                    absence
                        .gaps
                        .iter()
                        .map(|gap| &gap.target)
                        .filter(failed_on)
                        .cloned(),
                );
            }
        }
        Ok(targets)
    }

    /// The failure as it stands on the targets that they watch, if there are any.
    fn their_part(&self, failure: &Failure) -> Result<Option<Failure>> {
        if !failure
            .by_target
            .iter()
            .any(|there| self.is_watched(&failure.watch_key(there)))
        {
            return Ok(None);
        }
        let mut parts = self.parts.borrow_mut();
        let port = (failure.farm.clone(), failure.port.clone());
        if !parts.contains_key(&port) {
            let store = self.view.store;
            let id = store.port_of(failure.id)?;
            let is_watched = |stored: &StoredReport| self.is_watched(&stored.report.watch_key());
            let part = follow_part(
                store.tracked_reports(id)?,
                &store.circumstances(id)?,
                is_watched,
            );
            parts.insert(port.clone(), part);
        }
        let part = parts[&port].iter().find(|part| part.id == failure.id);
        Ok(part.map(|part| Failure {
            cause: failure.cause,
            family_id: failure.family_id,
            ..part.clone()
        }))
    }

    /// Returns what the recipient was told of the failure that this one has replaced, if there is
    /// one. That is a failure of the same port which they still think open, and which ended in
    /// another error on a target where this one fails.
    fn displaced_by(&self, failure: &Failure) -> Result<Option<Telling>> {
        let store = self.view.store;
        let gave_way = |on_target: &TargetState| {
            on_target
                .end
                .is_some_and(|end| end.how == Ending::OtherError)
                && failure.failing().any(|own| own.key() == on_target.key())
        };
        let mut tellings = Vec::new();
        for other in store.believed_open_beside(failure.id, self.recipient.id)? {
            if other.by_target.iter().any(gave_way) {
                tellings.extend(store.telling(other.id, self.recipient.id)?);
            }
        }
        Ok(tellings
            .into_iter()
            .max_by_key(|told| (told.belief != Belief::Builder, told.as_of)))
    }
}
