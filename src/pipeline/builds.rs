//! Decides which jails to ask for their build data, and takes in what they answer.

use std::time::Duration;

use anyhow::Result;

use super::Pipeline;
use crate::fetch::build_data::{Answer, Question};
use crate::fetch::host_of;
use crate::report::{Outcome, Report};
use crate::store::JailRow;
use crate::time::Time;
use crate::track::evidence::Jail;
use crate::track::{Basis, Event};

/// Builds take days, and the hosts ask robots to stay away.
const CHECK_EVERY: Duration = Duration::from_secs(4 * 3600);

impl Pipeline {
    /// The jails with open watched failures that are due, or `all` of them.
    pub fn questions(&self, all: bool, now: Time) -> Result<Vec<(JailRow, Question)>> {
        let mut jails = self.store.jails()?;
        jails.retain(|jail| all || now >= jail.checked + CHECK_EVERY || now < jail.checked);
        jails.retain(|jail| {
            self.reader.fetches
                && host_of(&self.config().log_hosts, &jail.url).is_some_and(|host| host.build_data)
        });
        let mut failures = if jails.is_empty() { Vec::new() } else { self.store.unsettled_failures()? };
        failures.retain(|failure| failure.state(now).is_open() && self.is_watched(failure));
        let mut questions = Vec::new();
        for jail in jails {
            let on_farm = failures.iter().filter(|failure| failure.farm == jail.farm);
            let spots: Vec<_> = on_farm
                .flat_map(|failure| failure.failing())
                .filter(|spot| spot.target == jail.target)
                .collect();
            let Some(failing_since) = spots.iter().map(|spot| spot.time).min() else { continue };
            // The index is needed again, changed or not, if a failure is older than those that it was read for.
            let is_covered = jail.read_since.is_some_and(|since| since <= failing_since);
            let question = Question {
                url: jail.url.clone(),
                validators: if is_covered { jail.validators.clone() } else { Default::default() },
                already_read: self.store.builds_read(jail.id)?,
                failing_builds: spots.iter().filter_map(|spot| spot.build.clone()).collect(),
                failing_since,
            };
            questions.push((JailRow { read_since: Some(failing_since), ..jail }, question));
        }
        Ok(questions)
    }

    pub fn is_watched(&self, failure: &crate::track::Failure) -> bool {
        let mut subjects = failure.spots.iter().map(|spot| failure.subject(spot));
        subjects.any(|subject| self.config().watches.iter().any(|watch| watch.matches(&subject)))
    }

    /// The stored builds are applied as well as the new ones, since a failure's mail may have
    /// come after the build that fixed it was read.
    pub fn builds_arrived(&self, row: &JailRow, answer: Answer, now: Time) -> Result<()> {
        answer.builds.into_iter().try_for_each(|build| self.store.save_build(row.id, &build))?;
        self.store.save_check(row.id, &answer.validators, now)?;
        self.store.set_read_since(row)?;
        self.track()?;
        let failures = self.store.unfixed_failures()?;
        let builds =
            self.store.builds(row.id, failures.iter().map(|failure| failure.port.clone()).collect())?;
        let jail = Jail { farm: &row.farm, target: &row.target, url: &row.url };
        let mut trouble = Ok(());
        let is_watched = |report: &mut Report| {
            match self.store.known_maintainers(&report.farm, &report.port, &report.target) {
                Ok(maintainers) => report.maintainers = maintainers,
                Err(error) => trouble = Err(error),
            }
            !self.recipients(report).is_empty()
        };
        let reports = jail.reports(&builds, &failures, is_watched);
        trouble?;
        for report in reports {
            let basis =
                if report.outcome.is_failure() { self.reader.pending(&report) } else { Basis::default() };
            self.add_report(
                Event { phase: report.phase.clone(), report, basis, ..Event::default() },
                None,
                now,
            )?;
        }
        for build in &builds {
            for (entry, skipped) in
                build.ports.failed.iter().filter_map(|entry| Some((entry, build.skipped_by(&entry.pkgname)?)))
            {
                if let Some(event) = self
                    .store
                    .event_like(&jail.report(build, entry, Outcome::Failed))?
                    .filter(|event| event.skipped != skipped)
                {
                    self.store.set_skipped(event.id, skipped)?;
                }
            }
        }
        Ok(())
    }
}
