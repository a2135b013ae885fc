//! Records what came of each try to send a digest.

use std::time::Duration;

use anyhow::Result;
use tracing::{error, info, warn};

use crate::base::retry::Retry;
use crate::base::time::Time;
use crate::config::Config;
use crate::deliver::Undelivered;
use crate::digest::Topic;
use crate::store::{OutboxRow, OutboxState, Transaction};

impl OutboxRow {
    /// The time before which it is not tried again, if that lies ahead. A single pass, as from
    /// cron, is itself the retry, so it waits only for a pause that the recipient has asked for. A
    /// time further ahead than any retry was set by a wrong clock, and does not count.
    pub fn waits_until(&self, now: Time, is_single_pass: bool) -> Option<Time> {
        let time = if is_single_pass {
            self.paused_until
        } else {
            self.next_try
        };
        (now < time && time <= now + Retry::LONGEST_FOR_DIGEST).then_some(time)
    }
}

/// Records the result of one try: the digest is then sent, queued for a retry, or parked.
pub fn record_delivery(
    store: &Transaction,
    config: &Config,
    now: Time,
    mut row: OutboxRow,
    result: Result<(), Undelivered>,
) -> Result<()> {
    row.tries += 1;
    let retry = Retry::Digest {
        age: now.since(row.created),
    };
    let pause = match &result {
        Err(Undelivered::Throttled(_, pause)) => *pause.min(&Retry::LONGEST_FOR_DIGEST),
        _ => Duration::ZERO,
    };
    row.paused_until = now + pause;
    match result {
        Ok(()) => {
            info!(digest = row.id.0, "sent to {}: {}", row.to, row.subject);
            row.state = OutboxState::Sent;
            row.error = None;
        }
        Err(Undelivered::ForNow(reason) | Undelivered::Throttled(reason, _))
            if retry.is_due_after(row.tries) =>
        {
            let to = &row.to;
            warn!(
                digest = row.id.0,
                "the digest to {to} is not sent yet, and will be tried again: {reason}"
            );
            row.next_try = now + retry.pause_after(row.tries).max(pause);
            row.error = Some(reason);
        }
        Err(
            Undelivered::ForNow(reason)
            | Undelivered::Throttled(reason, _)
            | Undelivered::Refused(reason),
        ) => {
            tell_of_parking(store, config, &row, &reason)?;
            row.state = OutboxState::Parked;
            row.error = Some(reason);
        }
    }
    store.save_delivery(&row)
}

fn tell_of_parking(
    store: &Transaction,
    config: &Config,
    row: &OutboxRow,
    reason: &str,
) -> Result<()> {
    let OutboxRow { id, to, .. } = row;
    let notice = format!(
        "The digest to {to} is parked: {reason}. Send it again with \
         `fallout-digest resend {id}`."
    );
    error!(digest = id.0, "{notice}");
    // If the operator's own mail is refused, notices of that must not chase each other.
    let is_parked = |other: &OutboxRow| other.to == *to && other.state == OutboxState::Parked;
    if Some(to) == config.operator.as_ref() && store.unsent()?.iter().any(is_parked) {
        return Ok(());
    }
    store.add_notice(Topic::Parked, &notice)
}
