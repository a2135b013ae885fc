//! Replaces a diagnosis from a mail's text by one from the whole log, or by one from newer rules.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::Pipeline;
use crate::diagnose::{Diagnosis, Known};
use crate::fetch::Unavailable;
use crate::fetch::log::Log;
use crate::store::Packed;
use crate::time::{HOUR, Time, backoff};
use crate::track::{Basis, ReportId};

/// With the waits below, a log is asked for over about a day.
const TRIES: u32 = 8;
const FIRST_RETRY: Duration = Duration::from_secs(600);
/// Room for the fingerprints of several revisions of the rules.
const FINGERPRINT_LIMIT: usize = 20;
const LOGS_PER_COMMIT: usize = 500;

/// A log, packed for the state.
pub struct Fetched {
    diagnosis: Diagnosis,
    text: Packed,
    basis: Basis,
}

impl Fetched {
    pub fn new(log: Log) -> Result<Fetched, Unavailable> {
        Ok(Fetched {
            text: Packed::new(&log.text)?,
            basis: if log.only_end { Basis::LogEnd } else { Basis::Log },
            diagnosis: log.diagnosis,
        })
    }
}

impl Pipeline {
    /// `tries` came before this one.
    pub fn log_arrived(
        &self,
        report: ReportId,
        tries: u32,
        result: Result<Fetched, Unavailable>,
        now: Time,
    ) -> Result<()> {
        let Some(mut event) = self.store.find_event(report)? else { return Ok(()) };
        let mut retry = None;
        match result {
            // A rebuild under the same name may have replaced the log.
            Ok(log) if log.diagnosis.finding.headline.is_none() && !event.finding.fingerprints.is_empty() => {
                event.basis = Basis::Mail("shows no error".into())
            }
            Ok(Fetched { diagnosis, text, basis }) => {
                info!(
                    report = report.0,
                    "{}: fetched the log: {}",
                    event.report.port,
                    diagnosis.finding.headline.as_ref().map_or("no error found", |line| &line.text)
                );
                if event.finding.fingerprints.is_empty() {
                    self.store.untell_unexplained(report)?;
                }
                event.report.learn(&diagnosis.facts);
                event.report.distrust_future(now);
                event.echoes = std::mem::replace(&mut event.finding, diagnosis.finding).fingerprints;
                event.echoes.retain(|print| !event.finding.fingerprints.contains(print));
                (event.phase, event.basis) = (diagnosis.phase, basis);
                self.store.save_log(report, &text, &self.reader.revision, now)?;
            }
            Err(why) => {
                info!(report = report.0, "{}: the log {why}", event.report.port);
                retry = (why.may_pass() && tries + 1 < TRIES)
                    .then(|| now + backoff(tries + 1, FIRST_RETRY, 12 * HOUR));
                event.basis = Basis::Mail(why.to_string());
            }
        }
        self.store.update_event(&event)?;
        self.store.count_log_try(report, retry)
    }

    /// Diagnoses the stored logs again if the rules have changed, and commits as it goes.
    pub(super) fn diagnose_again(&self) -> Result<()> {
        let revision = &self.reader.revision;
        if self.store.meta::<String>("revision")?.as_ref() == Some(revision) {
            return Ok(());
        }
        for reports in self.store.outdated_logs(revision)?.chunks(LOGS_PER_COMMIT) {
            self.store.write(|| reports.iter().try_for_each(|report| self.diagnose_stored(*report)))?;
        }
        self.store.write(|| self.store.set_meta("revision", revision))
    }

    fn diagnose_stored(&self, report: ReportId) -> Result<()> {
        let mut event = self.store.event(report)?;
        let known = Known { phase: event.phase.clone(), ..event.report.known() };
        let mut finding =
            self.reader.diagnoser.diagnose(&self.store.log(report)?.unwrap_or_default(), known).finding;
        if finding.guess && !event.basis.is_log() && event.finding.fingerprints.is_empty() {
            finding.fingerprints.clear();
        }
        if let (Some(old), Some(new)) = (event.finding.fingerprints.first(), finding.fingerprints.first())
            && event.finding.distinctive
        {
            self.store.move_cause(&event.report.farm, *old, *new)?;
        }
        // The old fingerprints keep this report tied to told ones whose logs are gone.
        let old: Vec<_> = event
            .finding
            .fingerprints
            .iter()
            .filter(|print| !finding.fingerprints.contains(print))
            .copied()
            .collect();
        finding.fingerprints.extend(old);
        finding.fingerprints.truncate(FINGERPRINT_LIMIT);
        event.finding = finding;
        self.store.update_event(&event)?;
        self.store.set_revision(report, &self.reader.revision)
    }
}
