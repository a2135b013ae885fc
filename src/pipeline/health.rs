//! Records how sources and deliveries fare, and tells the operator of lasting trouble.

use std::time::Duration;

use anyhow::{Context, Result};
use tracing::{error, info, warn};

use super::Pipeline;
use crate::deliver::Undelivered;
use crate::digest::Topic;
use crate::store::{OutboxRow, OutboxState};
use crate::time::{HOUR, MINUTE, Time, backoff, days};

/// Mail servers give up after about as long.
const PARK_AFTER: Duration = days(5);
/// So that a machine that was off for days does not give up at its first try.
const PARK_AFTER_TRIES: u32 = 10;

impl Pipeline {
    /// Records the end of a read. True if the operator has a new notice.
    pub fn source_ended(&self, name: &str, trouble: Option<&str>, now: Time) -> Result<bool> {
        let mut source = self.store.source(name)?.context("a source is missing from the state")?;
        let was_told = source.operator_told;
        match (trouble, source.down_since) {
            (None, down_since) => {
                if down_since.is_some() {
                    info!("{name} can be read again");
                }
                if was_told {
                    self.store.add_notice(
                        Topic::SourceBack,
                        &format!("{name} can be read again. The mail that waited there has been read."),
                    )?;
                }
                (source.last_good, source.down_since, source.operator_told) = (Some(now), None, false);
            }
            (Some(trouble), down_since) => {
                warn!("{name}: {trouble}");
                let since = down_since.unwrap_or(now).min(now);
                if !was_told && now.since(since) >= self.config().alert_after {
                    self.store.add_notice(
                        Topic::SourceDown,
                        &format!("{name} has been down since {}: {trouble}", since.iso()),
                    )?;
                    source.operator_told = true;
                }
                source.down_since = Some(since);
            }
        }
        source.error = trouble.map(str::to_owned);
        self.store.save_health(&source)?;
        Ok(source.operator_told != was_told)
    }

    pub fn delivered(&self, mut row: OutboxRow, result: Result<(), Undelivered>, now: Time) -> Result<()> {
        row.tries += 1;
        let (id, to) = (row.id, &row.to);
        match result {
            Ok(()) => {
                info!(digest = id, "sent to {to}: {}", row.subject);
                (row.state, row.error) = (OutboxState::Sent, None);
            }
            Err(Undelivered::ForNow(reason))
                if now.since(row.created) < PARK_AFTER || row.tries < PARK_AFTER_TRIES =>
            {
                warn!(digest = id, "the digest to {to} is not sent yet, and will be tried again: {reason}");
                (row.next_try, row.error) = (now + backoff(row.tries, MINUTE / 4, HOUR), Some(reason));
            }
            Err(Undelivered::ForNow(reason) | Undelivered::Refused(reason)) => {
                let notice = format!(
                    "The digest to {to} is parked: {reason}. Send it again with `fallout-digest resend {id}`."
                );
                error!(digest = id, "{notice}");
                // If the operator's own mail is refused, notices of that must not chase each other.
                let is_operator = Some(to) == self.config().operator.as_ref();
                if !is_operator
                    || !self
                        .store
                        .unsent()?
                        .iter()
                        .any(|other| other.to == *to && other.state == OutboxState::Parked)
                {
                    self.store.add_notice(Topic::Parked, &notice)?;
                }
                (row.state, row.error) = (OutboxState::Parked, Some(reason));
            }
        }
        self.store.save_delivery(&row)
    }
}
