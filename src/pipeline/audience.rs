//! One recipient's view of the failures.

use anyhow::Result;

use super::View;
use crate::config::Watch;
use crate::report::WatchKey;
use crate::store::Recipient;
use crate::track::mute::Mute;
use crate::track::news::{Heard, Mark, News, Situation, news};
use crate::track::{Failure, State, follow_part};

pub struct Audience<'a> {
    pub view: View<'a>,
    pub recipient: &'a Recipient,
    pub watches: Vec<&'a Watch>,
    mutes: &'a [Mute],
}

pub struct Standing {
    /// With only the targets that they watch, and the replaced failures that they think open.
    pub failure: Failure,
    pub state: State,
    pub heard: Option<Heard>,
    pub news: News,
    pub reason: &'static str,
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
        }
    }

    /// `None` if no watch of theirs covers the failure.
    pub fn standing(&self, failure: &Failure) -> Result<Option<Standing>> {
        let (store, address) = (self.view.store, &self.recipient.address);
        let is_watched =
            |key: WatchKey| self.watches.iter().any(|watch| watch.tells(address, &key));
        let theirs = match failure
            .spots
            .iter()
            .filter(|spot| is_watched(failure.watch_key(spot)))
            .count()
        {
            0 => None,
            all if all == failure.spots.len() => Some(failure.clone()),
            // Whether it is back, or fixed, can differ on their targets.
            _ => {
                let mut reports = store.tracked_reports_around(failure.id)?;
                reports.retain(|stored| is_watched(stored.report.watch_key()));
                follow_part(reports)
                    .into_iter()
                    .find(|part| part.id == failure.id)
                    .map(|part| Failure {
                        cause: failure.cause,
                        ..part
                    })
            }
        };
        let Some(mut failure) = theirs else {
            return Ok(None);
        };
        let (state, heard) = (
            failure.state(self.view.now),
            store.heard(failure.id, self.recipient.id)?,
        );
        for replaced in std::mem::take(&mut failure.replaced) {
            if store
                .heard(replaced.0, self.recipient.id)?
                .is_some_and(|heard| heard.mark != Mark::Closed)
            {
                failure.replaced.push(replaced);
            }
        }
        let muted = self
            .mutes
            .iter()
            .any(|mute| mute.covers(&failure, Some(address), self.view.now));
        let (news, reason) = news(&Situation {
            failure: &failure,
            state,
            heard,
            muted,
        });
        Ok(Some(Standing {
            failure,
            state,
            heard,
            news,
            reason,
        }))
    }
}
