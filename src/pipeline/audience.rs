//! One recipient's view of the failures.

use anyhow::Result;

use super::Pipeline;
use crate::config::Watch;
use crate::store::Recipient;
use crate::time::Time;
use crate::track::mute::Mute;
use crate::track::news::{Heard, Mark, News, Situation, news};
use crate::track::{Failure, State};

pub struct Audience<'a> {
    pub pipeline: &'a Pipeline,
    pub recipient: &'a Recipient,
    pub watches: Vec<&'a Watch>,
    mutes: &'a [Mute],
    pub now: Time,
}

pub struct Standing {
    /// With only the targets that the recipient watches.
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
        let is_watched = |spot: &&_| {
            let subject = failure.subject(spot);
            self.watches.iter().any(|watch| watch.tells(address, &subject))
        };
        let spots: Vec<_> = failure.spots.iter().filter(is_watched).cloned().collect();
        if spots.is_empty() {
            return Ok(None);
        }
        let failure = Failure { spots, ..failure.clone() };
        let (state, heard) = (failure.state(self.now), store.heard(failure.id, self.recipient.id)?);
        let mut knew_replaced = false;
        for (replaced, _) in failure.replaced.iter().filter(|_| heard.is_none()) {
            knew_replaced |=
                store.heard(*replaced, self.recipient.id)?.is_some_and(|heard| heard.mark != Mark::Closed);
        }
        let muted = self.mutes.iter().any(|mute| mute.covers(&failure, Some(address), self.now));
        let (news, reason) = news(&Situation { failure: &failure, state, heard, knew_replaced, muted });
        Ok(Some(Standing { failure, state, heard, news, reason }))
    }
}
