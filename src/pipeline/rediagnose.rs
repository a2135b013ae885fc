//! Diagnoses the stored logs again when the rules have changed.

use anyhow::Result;

use super::{Pipeline, Update};
use crate::diagnose::{Evidence, Known};
use crate::digest::Topic;
use crate::fault;
use crate::report::ReportId;
use crate::time::Time;

/// This leaves room for the fingerprints of several revisions of the rules.
const FINGERPRINT_LIMIT: usize = 20;
const LOGS_PER_COMMIT: usize = 500;

impl Pipeline {
    /// Commits as it goes, so that a restart goes on where it stopped.
    pub(super) fn diagnose_again(&self, now: Time) -> Result<()> {
        let revision = &self.reader.revision;
        if self.store.revision()?.as_ref() == Some(revision) {
            return Ok(());
        }
        for reports in self.store.outdated_logs(revision)?.chunks(LOGS_PER_COMMIT) {
            self.update(now, |update| {
                reports
                    .iter()
                    .try_for_each(|id| update.diagnose_stored(*id))
            })?;
        }
        self.store
            .write(|transaction| transaction.set_revision(revision))
    }
}

impl Update<'_> {
    fn diagnose_stored(&self, id: ReportId) -> Result<()> {
        self.store.set_log_revision(id, &self.reader.revision)?;
        let mut stored = self.store.report(id)?;
        let known = Known {
            phase: stored.diagnosis.phase.clone(),
            ..stored.report.known()
        };
        let log = self.store.log(id)?.unwrap_or_default();
        let diagnose = || {
            fault::panic_point(&log);
            self.reader.diagnoser.diagnose(&log, known).diagnosis
        };
        let mut diagnosis = match fault::contain(diagnose) {
            Ok(diagnosis) => diagnosis,
            Err(bug) => {
                let notice = format!("The stored log of {} {bug}.", stored.report.port);
                return self.store.add_notice(Topic::Unreadable, &notice);
            }
        };
        let old = &stored.diagnosis;
        if diagnosis.guess && !stored.basis.is_log() && !old.evidence.is_known() {
            diagnosis.evidence = Evidence::Unknown;
        }
        let mut fingerprints = diagnosis.evidence.fingerprints().to_vec();
        if old.distinctive
            && let (Some(from), Some(to)) =
                (old.evidence.fingerprints().first(), fingerprints.first())
        {
            self.store.move_cause(&stored.report.farm, *from, *to)?;
        }
        // The old fingerprints keep this report tied to told ones whose logs are gone.
        for fingerprint in old.evidence.fingerprints() {
            if !fingerprints.contains(fingerprint) && fingerprints.len() < FINGERPRINT_LIMIT {
                fingerprints.push(*fingerprint);
            }
        }
        diagnosis.evidence = Evidence::of_errors(fingerprints);
        diagnosis.phase.clone_from(&old.phase);
        stored.diagnosis = diagnosis;
        self.store.update_report(&stored)
    }
}
