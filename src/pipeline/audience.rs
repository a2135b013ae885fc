//! One recipient's view of the failures.

use anyhow::Result;

use super::Pipeline;
use crate::config::{Subject, Watch};
use crate::store::Recipient;
use crate::time::Time;
use crate::track::mute::Mute;
use crate::track::news::{Heard, Mark, News, Situation, news};
use crate::track::{Failure, State, follow_part};

pub struct Audience<'a> {
    pub pipeline: &'a Pipeline,
    pub recipient: &'a Recipient,
    pub watches: Vec<&'a Watch>,
    mutes: &'a [Mute],
    pub now: Time,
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
    pub fn new(pipeline: &'a Pipeline, recipient: &'a Recipient, mutes: &'a [Mute], now: Time) -> Self {
        let watches =
            pipeline.config().watches.iter().filter(|watch| watch.notifies(&recipient.address)).collect();
        Audience { pipeline, recipient, watches, mutes, now }
    }

    /// `None` if no watch of theirs covers the failure.
    pub fn standing(&self, failure: &Failure) -> Result<Option<Standing>> {
        let (store, address) = (&self.pipeline.store, &self.recipient.address);
        let is_watched = |subject: Subject| self.watches.iter().any(|watch| watch.tells(address, &subject));
        let theirs = match failure.spots.iter().filter(|spot| is_watched(failure.subject(spot))).count() {
            0 => None,
            all if all == failure.spots.len() => Some(failure.clone()),
            // Whether it is back, or fixed, can differ on their targets.
            _ => {
                let mut events = store.watched_events_of(failure)?;
                events.retain(|event| is_watched(event.report.subject()));
                follow_part(events)
                    .into_iter()
                    .find(|part| part.id == failure.id)
                    .map(|part| Failure { cause: failure.cause, ..part })
            }
        };
        let Some(mut failure) = theirs else { return Ok(None) };
        let (state, heard) = (failure.state(self.now), store.heard(failure.id, self.recipient.id)?);
        for replaced in std::mem::take(&mut failure.replaced) {
            if store.heard(replaced.0, self.recipient.id)?.is_some_and(|heard| heard.mark != Mark::Closed) {
                failure.replaced.push(replaced);
            }
        }
        let muted = self.mutes.iter().any(|mute| mute.covers(&failure, Some(address), self.now));
        let (news, reason) = news(&Situation { failure: &failure, state, heard, muted });
        Ok(Some(Standing { failure, state, heard, news, reason }))
    }
}
