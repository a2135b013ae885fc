//! Takes in a fetched log, or decides when one that could not be had is asked for again.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::{FetchedLog, Update};
use crate::digest::Topic;
use crate::fetch::Unavailable;
use crate::store::DueLog;
use crate::time::{HOUR, MINUTE, backoff};
use crate::track::{Basis, StoredReport};

/// With the waits below, a log is asked for over about a day.
const TRIES: u32 = 8;
const FIRST_RETRY: Duration = MINUTE.saturating_mul(10);
const LONGEST_RETRY: Duration = HOUR.saturating_mul(12);

impl Update<'_> {
    /// Records one try for a log. Without the log, the report keeps the diagnosis of its mail.
    pub fn log_arrived(&self, due: DueLog, result: Result<FetchedLog, Unavailable>) -> Result<()> {
        let Some(mut stored) = self.store.find_report(due.report)? else {
            return Ok(());
        };
        let mut retry = None;
        match result {
            Ok(log) => self.take_log(&mut stored, log)?,
            Err(why) => {
                let port = &stored.report.port;
                info!(report = stored.id.0, "{port}: the log {why}");
                if matches!(why, Unavailable::Bug(_)) {
                    let link = stored.report.log_url.as_deref().unwrap_or_default();
                    self.store.add_notice(
                        Topic::Unreadable,
                        &format!("The log of {port} {why}: {link}"),
                    )?;
                }
                let tries = due.tries + 1;
                if why.may_pass() && tries < TRIES {
                    retry = Some(self.now + backoff(tries, FIRST_RETRY, LONGEST_RETRY));
                }
                stored.basis = Basis::Mail(why.to_string());
            }
        }
        self.store.update_report(&stored)?;
        self.store.count_log_try(stored.id, retry)
    }

    /// Replaces the diagnosis of a mail's text by that of the whole log.
    fn take_log(&self, stored: &mut StoredReport, log: FetchedLog) -> Result<()> {
        let FetchedLog {
            analysis,
            text,
            basis,
        } = log;
        if analysis.diagnosis.headline.is_none() && stored.diagnosis.evidence.is_known() {
            // A rebuild under the same name may have replaced the log.
            stored.basis = Basis::Mail("shows no error".into());
            return Ok(());
        }
        let headline = analysis
            .diagnosis
            .headline
            .as_ref()
            .map_or("no error found", |line| &line.text);
        info!(
            report = stored.id.0,
            "{}: fetched the log: {headline}", stored.report.port
        );
        if !stored.diagnosis.evidence.is_known()
            && let Some(id) = stored.failure
            && let Some(failure) = self.store.failures_by_id(id.0)?.first()
        {
            self.store.untell_unexplained(stored.id, failure)?;
        }
        stored.report.learn(&analysis.facts);
        stored.report.distrust_future(self.now);
        let mut echoes = stored.diagnosis.evidence.fingerprints().to_vec();
        echoes.retain(|echo| !analysis.diagnosis.evidence.fingerprints().contains(echo));
        stored.echoes = echoes;
        stored.diagnosis = analysis.diagnosis;
        stored.basis = basis;
        self.store
            .save_log(stored.id, &text, &self.reader.revision, self.now)
    }
}
