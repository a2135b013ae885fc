//! Decides which jails to ask for their build data, and takes in what they answer.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::Update;
use crate::diagnose::Diagnosis;
use crate::fetch::build_data::{Answer, Question, Validators};
use crate::fetch::{Unavailable, host_of};
use crate::report::build_data::Build;
use crate::report::{Outcome, Report};
use crate::store::{Blindness, JailRow};
use crate::time::HOUR;
use crate::track::builds::Jail;
use crate::track::{Basis, DiagnosedReport, Failure, Via};

/// Builds take days, and the hosts ask robots to stay away.
const CHECK_EVERY: Duration = HOUR.saturating_mul(4);

/// Which of the jails with open watched failures are asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jails {
    Due,
    All,
}

impl Update<'_> {
    /// What to ask of each jail. Its row is to be handed back with the answer.
    pub fn questions(&self, which: Jails) -> Result<Vec<(JailRow, Question)>> {
        let mut jails = self.store.jails()?;
        jails.retain(|jail| {
            let is_due = self.now >= jail.checked + CHECK_EVERY || self.now < jail.checked;
            let host = host_of(&self.config.log_hosts, &jail.url);
            (is_due || which == Jails::All)
                && self.reader.fetches
                && host.is_some_and(|host| host.build_data)
        });
        if jails.is_empty() {
            return Ok(Vec::new());
        }
        self.track()?;
        let mut failures = self.store.unsettled_failures()?;
        failures
            .retain(|failure| failure.state(self.now).is_open() && self.view().is_watched(failure));
        let mut questions = Vec::new();
        for jail in jails {
            let spots: Vec<_> = failures
                .iter()
                .filter(|failure| failure.farm == jail.farm)
                .flat_map(Failure::failing)
                .filter(|spot| spot.target == jail.target)
                .collect();
            let Some(failing_since) = spots.iter().map(|spot| spot.time).min() else {
                self.judge_jail(&jail, None)?;
                continue;
            };
            // The index is needed again, changed or not, if a failure is older than those that it
            // was read for.
            let is_covered = jail.read_since.is_some_and(|since| since <= failing_since);
            let question = Question {
                url: jail.url.clone(),
                validators: if is_covered {
                    jail.validators.clone()
                } else {
                    Validators::default()
                },
                already_read: self.store.builds_read(jail.id)?,
                failing_builds: spots.iter().filter_map(|spot| spot.build.clone()).collect(),
                failing_since,
            };
            questions.push((
                JailRow {
                    read_since: Some(failing_since),
                    ..jail
                },
                question,
            ));
        }
        Ok(questions)
    }

    /// Records a jail's answer. The stored builds are applied as well as the new ones, since a
    /// failure's mail may have come after the build that fixed it was read.
    pub fn builds_arrived(&self, row: &JailRow, answer: Result<Answer, Unavailable>) -> Result<()> {
        self.judge_jail(
            row,
            answer
                .as_ref()
                .map_or_else(Some, |answer| answer.trouble.as_ref()),
        )?;
        let answer = match answer {
            Ok(answer) => answer,
            Err(why) => {
                info!("the build data of {} {why}", row.target);
                return self.store.save_check(row.id, &row.validators, self.now);
            }
        };
        for build in &answer.builds {
            self.store.save_build(row.id, build)?;
        }
        self.store
            .save_check(row.id, &answer.validators, self.now)?;
        self.store.set_read_since(row)?;
        self.track()?;
        let failures = self.store.unfixed_failures()?;
        let builds = self.store.builds(
            row.id,
            failures
                .iter()
                .map(|failure| failure.port.clone())
                .collect(),
        )?;
        let jail = Jail {
            farm: &row.farm,
            target: &row.target,
            url: &row.url,
        };
        for report in jail.reports(&builds, &failures, |report| self.is_anyones(report))? {
            self.add_report(self.of_build_data(report), None)?;
        }
        builds
            .iter()
            .try_for_each(|build| self.count_skipped(&jail, build))
    }

    /// Records whether a jail's data can be read. An index that is gone is a fault only where there
    /// has been one.
    fn judge_jail(&self, jail: &JailRow, trouble: Option<&Unavailable>) -> Result<()> {
        let Some(why) = trouble else {
            self.note_seen(Blindness::NoBuildData, &jail.url)?;
            return self.note_seen(Blindness::BuildData, &jail.url);
        };
        let never_had_any =
            matches!(why, Unavailable::Gone(_)) && self.store.builds_read(jail.id)?.is_empty();
        let kind = if never_had_any {
            Blindness::NoBuildData
        } else {
            Blindness::BuildData
        };
        self.note_blind(kind, &jail.url, &why.to_string(), 0)
    }

    /// Build data names the failed phase, and says nothing else about the error.
    fn of_build_data(&self, report: Report) -> DiagnosedReport {
        let basis = if report.outcome.is_failure() {
            self.reader.pending(&report)
        } else {
            Basis::default()
        };
        let diagnosis = Diagnosis {
            phase: report.phase.clone(),
            ..Diagnosis::default()
        };
        DiagnosedReport {
            report,
            diagnosis,
            basis,
            echoes: Vec::new(),
            via: Via::BuildData,
        }
    }

    /// Says whether somebody watches a report from build data. That names no maintainer, so the
    /// report is given those of its port's earlier reports.
    fn is_anyones(&self, report: &mut Report) -> Result<bool> {
        report.maintainers = self.store.known_maintainers(report)?.unwrap_or_default();
        Ok(!self.config.recipients(&report.watch_key()).is_empty())
    }

    /// Gives each stored failure of this build the number of ports that it kept from building.
    fn count_skipped(&self, jail: &Jail, build: &Build) -> Result<()> {
        for entry in &build.ports.failed {
            if let Some(skipped) = build.skipped_by(&entry.pkgname)
                && let Some(stored) = self.original_of(&self.of_build_data(jail.report(
                    build,
                    entry,
                    Outcome::Failed,
                )))?
                && stored.skipped != skipped
            {
                self.store.set_skipped(stored.id, skipped)?;
            }
        }
        Ok(())
    }
}
