//! Commits what the outside brings back, and moves the loop to its next phase.

use anyhow::Result;
use tracing::warn;

use super::{Driver, Event, Inlet, Job, ParsedBatch, Phase, STOP_GRACE};
use crate::deliver::Undelivered;
use crate::intake::recognise::Content;
use crate::pipeline::Update;
use crate::pipeline::alarms::raising::record_read;
use crate::pipeline::announce::deliveries::record_delivery;
use crate::pipeline::builds::jails::Jails;
use crate::pipeline::record::arrivals::record_arrival;
use crate::pipeline::record::dates::restore_dates;
use crate::pipeline::tree::advice::store_advice;
use crate::pipeline::tree::history::store_git_answer;
use crate::pipeline::tree::reading::store_scan;
use crate::store::{Fate, OutboxRow};

impl Driver<'_> {
    /// Commits the events in one transaction, so a busy loop needs few commits.
    pub(super) fn commit(&mut self, mut events: Vec<Event>) -> Result<()> {
        if events.is_empty() {
            return self.pipeline.rest();
        }
        let mut spooled = Vec::new();
        for event in &mut events {
            if let Event::Read(_, batch) = event {
                spooled.append(&mut batch.spooled);
            }
        }
        let pipeline = self.pipeline;
        pipeline.update(self.outside.now(), |update| {
            restore_dates(update.store, update.now)?;
            events
                .into_iter()
                .try_for_each(|event| self.apply(update, event))
        })?;
        if !spooled.is_empty() {
            self.outside.start(Job::RemoveSpooled(spooled));
        }
        Ok(())
    }

    fn apply(&mut self, update: &Update, event: Event) -> Result<()> {
        let now = update.now;
        match event {
            Event::Read(inlet, batch) => self.record_batch(update, inlet, batch)?,
            Event::ReadEnded(inlet, trouble) => self.end_read(update, inlet, trouble)?,
            Event::Fetched(queue, response) => {
                if self.fetching.store(update, queue, response)? {
                    self.note_change(now);
                }
            }
            Event::TreeScanned(response) => {
                self.tree.end_scan();
                store_scan(update.store, update.config, now, response)?;
                self.note_change(now);
            }
            Event::GitAnswered(response) => {
                self.tree.end_git();
                store_git_answer(update.store, update.config, now, response)?;
                self.note_change(now);
            }
            Event::Advised(response) => {
                self.tree.end_advice();
                store_advice(update.store, response)?;
                self.note_change(now);
            }
            Event::Delivered(row, result) => self.end_delivery(update, row, result)?,
            Event::Stop => {
                self.phase = Phase::Stopping {
                    until: now + STOP_GRACE,
                }
            }
        }
        Ok(())
    }

    /// The source's position moves in the same transaction as its mail is stored.
    fn record_batch(&mut self, update: &Update, inlet: Inlet, batch: ParsedBatch) -> Result<()> {
        if let Inlet::Source { id, .. } = inlet {
            update.store.advance(id, &batch.progress)?;
            update.store.save_polled(id, &batch.memory)?;
        }
        if batch.has_build_data {
            self.jails_to_ask = self.jails_to_ask.max(Jails::DueOrOnDisk);
            self.note_change(update.now);
        }
        for arrival in batch.arrivals {
            let is_alert = matches!(arrival.content, Content::Alert(_));
            let fate = record_arrival(
                update.store,
                update.reader,
                update.now,
                inlet.name(),
                arrival,
            )?;
            if fate != Fate::Ignored || is_alert {
                self.fetching.has_new_logs = true;
                self.note_change(update.now);
            }
        }
        self.status.reading.insert(inlet);
        Ok(())
    }

    fn end_read(&mut self, update: &Update, inlet: Inlet, trouble: Option<String>) -> Result<()> {
        if let Inlet::Source { name, .. } = &inlet {
            if record_read(
                update.store,
                update.config,
                update.now,
                name,
                trouble.as_deref(),
            )? {
                self.note_change(update.now);
            }
        } else if let Some(trouble) = &trouble {
            warn!("{trouble}");
        }
        self.status.reading.remove(&inlet);
        if trouble.is_some() {
            self.status.down.insert(inlet);
        } else {
            self.status.down.remove(&inlet);
        }
        Ok(())
    }

    fn end_delivery(
        &mut self,
        update: &Update,
        row: OutboxRow,
        result: Result<(), Undelivered>,
    ) -> Result<()> {
        self.deliveries.remove(&row.id);
        if result.is_ok() {
            self.status.sent += 1;
        } else {
            self.status.failed_deliveries += 1;
        }
        // News may have gathered behind this digest, and a refusal is itself news to the operator.
        if let Phase::Resting { passed_over, .. } = self.phase
            && (passed_over || result.is_err())
        {
            self.phase = if row.to.mail().is_some() {
                Phase::Sending
            } else {
                Phase::Collecting { since: update.now }
            };
        }
        record_delivery(update.store, update.config, update.now, row, result)
    }
}
