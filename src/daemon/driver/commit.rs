//! Commits what sources and jobs bring back.

use std::time::Instant;

use anyhow::Result;
use tracing::{info, warn};

use super::Driver;
use crate::daemon::jobs::Done;
use crate::daemon::sources::{BATCHES_AHEAD, Parsed};
use crate::time::Time;

/// A commit rewrites a page of each index for nearly every mail, so few large ones write far less.
const BATCHES_PER_COMMIT: usize = BATCHES_AHEAD;

impl<'a> Driver<'a> {
    fn source_name(&self, index: Option<usize>) -> &'a str {
        index.map_or("the spool", |index| &self.pipeline.config().sources[index].name)
    }

    pub(super) fn collect_mail(&mut self, index: Option<usize>, parsed: Parsed) -> Result<()> {
        self.reading.insert(index);
        self.last_word = Instant::now();
        self.mail.push((index, parsed));
        if self.mail.len() < BATCHES_PER_COMMIT { Ok(()) } else { self.commit_mail() }
    }

    pub(super) fn commit_mail(&mut self) -> Result<()> {
        if self.mail.is_empty() {
            return Ok(());
        }
        let (pipeline, now) = (self.pipeline, Time::now());
        let (mut changed, mut spooled) = (false, Vec::new());
        pipeline.store.write(|| {
            for (index, parsed) in std::mem::take(&mut self.mail) {
                if let Some(index) = index {
                    pipeline.store.advance(self.source_ids[index], &parsed.progress)?;
                }
                for intake in parsed.intakes {
                    changed |= pipeline.take(self.source_name(index), intake, now)?;
                }
                spooled.extend(parsed.spooled);
            }
            Ok(())
        })?;
        if changed {
            self.note_change();
        }
        for path in spooled {
            if let Err(error) = std::fs::remove_file(&path) {
                warn!("cannot remove {} from the spool: {error}", path.display());
            }
        }
        Ok(())
    }

    pub(super) fn commit_end(&mut self, index: Option<usize>, trouble: Option<String>) -> Result<()> {
        let name = self.source_name(index);
        self.reading.remove(&index);
        match (index, &trouble) {
            (None, Some(trouble)) => warn!("{trouble}"),
            (Some(_), _)
                if self
                    .pipeline
                    .store
                    .write(|| self.pipeline.source_ended(name, trouble.as_deref(), Time::now()))? =>
            {
                self.note_change()
            }
            _ => {}
        }
        match trouble {
            Some(_) => self.summary.down.insert(index, format!("{name} could not be read")),
            None => self.summary.down.remove(&index),
        };
        Ok(())
    }

    pub(super) fn commit_jobs(&mut self, all: Vec<Done>) -> Result<()> {
        let (pipeline, now) = (self.pipeline, Time::now());
        pipeline.store.write(|| {
            all.into_iter().try_for_each(|done| match done {
                Done::Log(report, tries, result) => {
                    self.note_change();
                    pipeline.log_arrived(report, tries, result, now)
                }
                Done::Builds(jail, Ok(answer)) => {
                    self.note_change();
                    pipeline.builds_arrived(&jail, answer, now)
                }
                Done::Builds(jail, Err(why)) => {
                    info!("the build data of {} {why}", jail.target);
                    pipeline.store.save_check(jail.id, &jail.validators, now)
                }
                Done::Delivery(row, result) => {
                    *if result.is_ok() { &mut self.summary.sent } else { &mut self.summary.unsent } += 1;
                    // News may have gathered behind a digest, and a refusal is news.
                    self.review_after_sending |= self.passed_over || result.is_err();
                    pipeline.delivered(row, result, now)
                }
            })
        })
    }
}
