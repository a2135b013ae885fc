//! Loads the Nix jobs that failed only through a dependency. They are blocked, as skipped ports
//! are.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::view::View;
use crate::diagnose::saved_page::split_derivation;
use crate::intake::report::SOME_ATTRIBUTE;
use crate::intake::{Outcome, Report};
use crate::track::problem::{Absence, Blocker, Gap, Obstacle, Problem};
use crate::track::{Failure, StoredReport};

impl View<'_> {
    /// Gives a problem for each job that is blocked, or was and has built since.
    pub(super) fn blocked_by_dependencies(&self) -> Result<Vec<Problem>> {
        // For each job, target and branch: its newest blocked build, and since when it is blocked.
        let mut newest: BTreeMap<_, (StoredReport, _)> = BTreeMap::new();
        for stored in self.store.blocked_reports()? {
            let report = &stored.report;
            let key = (
                report.port.clone(),
                report.farm.clone(),
                report.target.clone(),
                report.named_branch.clone(),
            );
            let mut since = report.time();
            if let Some((earlier, earlier_since)) = newest.get(&key)
                && self
                    .store
                    .report_after_block(earlier)?
                    .is_none_or(|next| next.report.time() > since)
            {
                since = *earlier_since;
            }
            newest.insert(key, (stored, since));
        }
        let failures = if newest.is_empty() {
            Vec::new()
        } else {
            self.store.all_failures()?
        };
        let mut absences = BTreeMap::new();
        for ((port, farm, target, branch), (stored, since)) in newest {
            let next = self
                .store
                .report_after_block(&stored)?
                .map(|next| (next.report.outcome, next.report.time()));
            let report = &stored.report;
            let gap = Gap {
                target,
                branch,
                maintainers: report.maintainers.clone(),
                version: report.version.clone(),
                set_by: None,
                since,
                seen: report.time(),
                ended: next.map(|(_, time)| time),
                builds_in_a_row: 1,
                is_old: false,
                obstacle: Obstacle::Blocker(Rc::new(blocker_of(stored, &failures))),
            };
            let absence = absences
                .entry((port.clone(), farm.clone()))
                .or_insert(Absence {
                    farm,
                    port,
                    gaps: Vec::new(),
                    filled: Vec::new(),
                });
            match next {
                None => absence.gaps.push(gap),
                Some((Outcome::Built, _)) => absence.filled.push(gap),
                Some(_) => {}
            }
        }
        Ok(absences.into_values().map(Problem::Blocked).collect())
    }
}

/// `failures` are the watched ones. The dependency may be one of them, under its attribute's name.
fn blocker_of(blocked: StoredReport, failures: &[Failure]) -> Blocker {
    let report = &blocked.report;
    let package = report.blocker.clone().unwrap_or_default();
    let own = failures
        .iter()
        .filter(|failure| failure.farm == report.farm)
        .find_map(|failure| {
            let is_named = failure.port == package
                || Report {
                    port: failure.port.clone(),
                    ..Report::default()
                }
                .is_built_as(&package);
            let there = failure.by_target.iter().find(|there| {
                let is_it = if package == SOME_ATTRIBUTE {
                    there.build == report.build
                } else {
                    is_named && (there.target == report.target || failure.port == package)
                };
                // The job stays blocked until its next build, also when the dependency has been
                // fixed.
                is_it
                    && (there.branch == report.named_branch || failure.port == package)
                    && there.end.is_none_or(|end| end.time >= report.time())
            })?;
            Some((failure.port.clone(), there.maintainers.clone()))
        });
    let (told_as, maintainers) = own.unzip();
    Blocker {
        port: if told_as.as_ref() == Some(&package) {
            &package
        } else {
            split_derivation(&package).0
        }
        .to_owned(),
        package,
        framework: report.sender.framework,
        told_as,
        maintainers: maintainers.unwrap_or_default(),
        ignored_for: None,
        report: Some(blocked),
    }
}
