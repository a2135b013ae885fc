//! One recipient's view of the failures.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use crate::config::Watch;
use crate::intake::WatchKey;
use crate::poudriere::links::CLUSTER;
use crate::poudriere::target::Target;
use crate::query::View;
use crate::store::Recipient;
use crate::track::missing::{Expiring, JailSurvey, Missing};
use crate::track::mute::Mute;
use crate::track::news::{News, Situation, news};
use crate::track::port_news::{MissingPackages, PortEvent, PortNews, PortTopic, Watcher};
use crate::track::telling::{Belief, Telling};
use crate::track::{Ending, Failure, State, StoredReport, TargetState, follow_part};

pub struct Audience<'a> {
    pub view: View<'a>,
    pub recipient: &'a Recipient,
    /// The watches that can notify this recipient.
    pub watches: Vec<&'a Watch>,
    mutes: &'a [Mute],
    /// The failures of each farm and port of which they watch only a part, as they stand for them.
    parts: RefCell<HashMap<(String, String), Vec<Failure>>>,
}

/// How a failure stands with one recipient.
pub struct Standing<'a> {
    /// The failure on the targets that they watch.
    pub failure: Failure,
    pub state: State,
    pub told: Option<Telling>,
    /// What they were told of a failure that has given way to this one, and that they think open.
    pub displaced: Option<Telling>,
    pub mute: Option<&'a Mute>,
    pub is_given_away: bool,
    pub has_reached_quarterly: bool,
}

impl Standing<'_> {
    pub fn situation(&self) -> Situation<'_> {
        Situation {
            failure: &self.failure,
            state: self.state,
            told: self.told.as_ref(),
            displaces: self.displaced.is_some(),
            muted: self.mute.is_some(),
            is_given_away: self.is_given_away,
            has_reached_quarterly: self.has_reached_quarterly,
        }
    }

    /// Returns whether the recipient has yet to hear that the failure's fix needs a merge.
    pub fn needs_merge(&self) -> bool {
        self.mute.is_none()
            && !self.is_given_away
            && self.state == State::Failing
            && self.told.as_ref().is_none_or(|told| !told.knows_of_merge)
            && self.failure.unmerged_fix().is_some()
    }

    pub fn news(&self) -> (News, &'static str) {
        news(&self.situation())
    }
}

impl<'a> Audience<'a> {
    pub fn new(view: View<'a>, recipient: &'a Recipient, mutes: &'a [Mute]) -> Self {
        let watches = view
            .config
            .watches
            .iter()
            .filter(|watch| watch.notifies(&recipient.address))
            .collect();
        Audience {
            view,
            recipient,
            watches,
            mutes,
            parts: RefCell::default(),
        }
    }

    /// Those of the `watches` that tell the recipient of the failure on some target, or did so
    /// before its port changed hands.
    pub fn covering<'w>(&self, watches: &[&'w Watch], failure: &Failure) -> Vec<&'w Watch> {
        let address = &self.recipient.address;
        let tells = |watch: &Watch, on_target| {
            let key = failure.watch_key(on_target);
            watch.tells(address, &key)
                || watch.tells(
                    address,
                    &WatchKey {
                        maintainers: &failure.former_maintainers,
                        ..key
                    },
                )
        };
        watches
            .iter()
            .copied()
            .filter(|watch| {
                failure
                    .by_target
                    .iter()
                    .any(|on_target| tells(watch, on_target))
            })
            .collect()
    }

    /// Returns how the failure stands with this recipient: its state on the targets that they
    /// watch, what they were told, and whether they have muted it. Returns `None` if no watch of
    /// theirs covers it.
    pub fn standing(&self, failure: &Failure) -> Result<Option<Standing<'a>>> {
        let is_theirs = |on_target: &TargetState| self.is_watched(&failure.watch_key(on_target));
        let was_theirs = || {
            !failure.former_maintainers.is_empty()
                && !self.covering(&self.watches, failure).is_empty()
        };
        let is_given_away =
            failure.failing().next().is_some() && !failure.failing().any(is_theirs) && was_theirs();
        let part = if is_given_away {
            Some(failure.clone())
        } else {
            self.their_part(failure)?
        };
        let Some(failure) = part else {
            return Ok(None);
        };
        let View { store, now, .. } = self.view;
        let state = failure.state(now);
        let told = store.telling(failure.id, self.recipient.id)?;
        let is_believed_open = told.as_ref().is_some_and(|told| told.belief.is_open());
        let displaced = if state.is_open() && !is_believed_open {
            self.displaced_by(&failure)?
        } else {
            None
        };
        let mute = self
            .mutes
            .iter()
            .find(|mute| mute.covers(&failure, Some(&self.recipient.address), now));
        Ok(Some(Standing {
            has_reached_quarterly: is_believed_open && self.has_reached_quarterly(&failure)?,
            failure,
            state,
            told,
            displaced,
            mute,
            is_given_away,
        }))
    }

    /// Returns whether the failure is open on quarterly, where all its first reports are still untold,
    /// and has also failed on latest.
    fn has_reached_quarterly(&self, failure: &Failure) -> Result<bool> {
        let is_spread = failure.failing().any(TargetState::is_quarterly)
            && !failure.by_target.iter().all(TargetState::is_quarterly);
        if !is_spread || failure.blames_builder() || failure.is_flaky() {
            return Ok(false);
        }
        let is_waiting = |report| self.view.store.is_waiting(report, self.recipient.id);
        let mut on_quarterly: Vec<_> = failure
            .by_target
            .iter()
            .filter(|there| there.is_quarterly())
            .map(|there| there.first)
            .collect();
        // If another error has come and gone since their digest, what they know lies before this stretch.
        if is_waiting(failure.opened_by)? {
            let reports = self.view.store.reports_of_failure(failure.id)?;
            on_quarterly.extend(
                reports
                    .iter()
                    .filter(|stored| Target::parse(&stored.report.target).quarterly)
                    .map(|stored| stored.id),
            );
        }
        for report in on_quarterly {
            if !is_waiting(report)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_watched(&self, key: &WatchKey) -> bool {
        self.watches
            .iter()
            .any(|watch| watch.tells(&self.recipient.address, key))
    }

    /// The failure as it stands on the targets that they watch, if there are any.
    fn their_part(&self, failure: &Failure) -> Result<Option<Failure>> {
        let watched = failure
            .by_target
            .iter()
            .filter(|on_target| self.is_watched(&failure.watch_key(on_target)))
            .count();
        if watched == 0 {
            return Ok(None);
        }
        if watched == failure.by_target.len() {
            return Ok(Some(failure.clone()));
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

/// A recipient at a moment when some of their watches are due.
pub struct DueAudience<'a> {
    pub audience: &'a Audience<'a>,
    pub due: &'a [&'a Watch],
    pub missing: &'a MissingPackages,
}

impl DueAudience<'_> {
    /// The due watches that tell the recipient of this port's expiry. A watch that is only for farms
    /// of other kinds has nothing to do with the ports tree.
    pub fn watches_for_expiry(&self, expiring: &Expiring) -> impl Iterator<Item = &&Watch> {
        self.due.iter().filter(|watch| {
            let is_for_ports = watch.covers_farm(CLUSTER)
                || self
                    .missing
                    .jails
                    .iter()
                    .any(|jail| watch.covers_farm(&jail.farm));
            is_for_ports
                && watch
                    .recipients_for_port(&expiring.port, &expiring.maintainers)
                    .contains(&self.audience.recipient.address)
        })
    }

    /// Returns whether this news is enough for a digest. A mark is not where they know of the
    /// port's failure, since that is most likely why it was marked. The end of a mark is not either.
    pub fn sends(&self, news: &PortNews) -> Result<bool> {
        let Audience {
            view, recipient, ..
        } = self.audience;
        let sends_in = |(jail, missing): (&JailSurvey, &Missing)| {
            let key = jail.watch_key(&missing.port, &missing.maintainers);
            self.due.iter().any(|watch| {
                watch.sends_on(news.event.news()) && watch.tells(&recipient.address, &key)
            })
        };
        Ok(match &news.event {
            PortEvent::Blocked(jails) => jails.iter().copied().any(sends_in),
            PortEvent::Builds(jail, missing) => {
                news.key.topic == PortTopic::Skipped && sends_in((jail, missing))
            }
            PortEvent::Expires(expiring) => self
                .watches_for_expiry(expiring)
                .any(|watch| watch.sends_on(News::Expires)),
            PortEvent::Marked(jails) => {
                for (jail, missing) in jails.iter().copied().filter(|there| sends_in(*there)) {
                    if !view.store.was_told_of_ignored_failure(
                        recipient.id,
                        &jail.watch_key(&missing.port, &[]),
                    )? {
                        return Ok(true);
                    }
                }
                false
            }
        })
    }
}

impl Watcher for DueAudience<'_> {
    fn watches(&self, key: &WatchKey) -> bool {
        self.audience.is_watched(key)
    }

    fn is_due(&self, key: &WatchKey) -> bool {
        self.due
            .iter()
            .any(|watch| watch.tells(&self.audience.recipient.address, key))
    }

    fn is_due_for_expiry(&self, expiring: &Expiring) -> bool {
        self.watches_for_expiry(expiring).next().is_some()
    }

    fn mutes(&self) -> impl Iterator<Item = &Mute> {
        let is_theirs = |mute: &&Mute| {
            mute.recipient
                .as_ref()
                .is_none_or(|address| *address == self.audience.recipient.address)
        };
        self.audience.mutes.iter().filter(is_theirs)
    }
}
