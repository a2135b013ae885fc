//! Loads the problems that no mail reports, and finds those that a recipient's watches could cover.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::view::View;
use crate::base::address::Address;
use crate::config::Watch;
use crate::intake::Branch;
use crate::intake::habits::Framework;
use crate::poudriere::target::Target;
use crate::store::Store;
use crate::track::jail::survey::{SurveyedBlocker, Why};
use crate::track::problem::{Absence, Blocker, Gap, Obstacle, PortState, Problem};

impl View<'_> {
    /// The open problems of every kind.
    pub fn open_problems(&self) -> Result<Vec<Problem>> {
        let failures = self
            .store
            .unsettled_failures()?
            .into_iter()
            .map(Box::new)
            .map(Problem::Failure);
        Ok(failures.chain(self.open_port_problems()?).collect())
    }

    /// The watched ports that are blocked, marked or expiring, by their names.
    pub fn open_port_problems(&self) -> Result<Vec<Problem>> {
        let mut problems = self.port_problems()?;
        problems.retain(|problem| problem.is_open(self.now));
        Ok(problems)
    }

    /// The same, with those that were blocked or marked and have been built since.
    pub fn port_problems(&self) -> Result<Vec<Problem>> {
        let mut absences: BTreeMap<_, Absence> = BTreeMap::new();
        for jail in self
            .store
            .jails()?
            .iter()
            .filter(|jail| jail.retirement.is_none())
        {
            let branch = Branch::of_jail(&jail.farm, &jail.target);
            let Some(survey) = self.store.survey(jail.id)?.filter(|_| !branch.is_trial()) else {
                continue;
            };
            let blockers = survey
                .blockers
                .into_iter()
                .map(|blocker| load_blocker(self.store, blocker));
            let blockers = blockers.collect::<Result<Vec<_>>>()?;
            for missing in survey.ports {
                let key = (missing.port.clone(), jail.farm.clone(), missing.state());
                let obstacle = match missing.why {
                    Why::Marked { reason, blocks } => Some(Obstacle::Mark { reason, blocks }),
                    Why::Skipped(index) => blockers.get(index).cloned().map(Obstacle::Blocker),
                };
                let Some(obstacle) = obstacle else { continue };
                let set_by = match &obstacle {
                    Obstacle::Mark { reason, .. } => self
                        .store
                        .port_history(&missing.port, [])?
                        .setter_of(branch, |line| {
                            line.is_quoted_by(reason, &Target::parse(&jail.target))
                        })
                        .cloned(),
                    Obstacle::Blocker(_) => None,
                };
                let gap = Gap {
                    set_by,
                    target: jail.target.clone(),
                    branch: branch.clone(),
                    maintainers: missing.maintainers,
                    version: missing.version,
                    obstacle,
                    since: missing.since,
                    seen: missing.seen,
                    ended: missing.built_at,
                    builds_in_a_row: missing.builds_in_a_row,
                    is_old: missing.since <= survey.old_until,
                };
                let absence = absences.entry(key).or_insert_with(|| Absence {
                    farm: jail.farm.clone(),
                    port: missing.port,
                    gaps: Vec::new(),
                    filled: Vec::new(),
                });
                if missing.has_built {
                    absence.filled.push(gap);
                } else if gap.is_recent(self.now) {
                    absence.gaps.push(gap);
                }
            }
        }
        let problem = |((_, _, state), absence)| match state {
            PortState::Blocked => Problem::Blocked(absence),
            _ => Problem::Marked(absence),
        };
        let mut problems: Vec<_> = absences.into_iter().map(problem).collect();
        problems.extend(self.blocked_by_dependencies()?);
        let expiring = self
            .store
            .expiring()?
            .filter(|_| self.config.ports_tree.is_some());
        for mut expiring in expiring.into_iter().flat_map(|(_, ports)| ports) {
            let history = self.store.port_history(&expiring.port, [])?;
            expiring.set_by = history
                .setter_of(&Branch::Latest, |line| {
                    line.is_quoted_by(&expiring.date.date(), &Target::parse(""))
                })
                .cloned();
            problems.push(Problem::Expires(expiring));
        }
        Ok(problems)
    }
}

fn load_blocker(store: &Store, surveyed: SurveyedBlocker) -> Result<Rc<Blocker>> {
    let mut reports = Vec::new();
    for id in surveyed.report.iter().chain(&surveyed.earlier_reports) {
        reports.extend(store.find_report(*id)?);
    }
    let shown = reports
        .iter()
        .position(|stored| stored.diagnosis.evidence.is_known());
    let report = reports.into_iter().nth(shown.unwrap_or(0));
    let in_log = report
        .as_ref()
        .map(|stored| stored.report.maintainers.clone());
    let in_tree = Some(surveyed.maintainers).filter(|maintainers| !maintainers.is_empty());
    Ok(Rc::new(Blocker {
        framework: Framework::Ports,
        told_as: Some(surveyed.port.clone()),
        port: surveyed.port,
        package: surveyed.package,
        maintainers: in_tree.or(in_log).unwrap_or_default(),
        ignored_for: surveyed.ignored_for,
        report,
    }))
}

/// Every problem that may be news, with an index by which each of a site's thousands of recipients
/// looks only at their own.
pub struct ProblemIndex {
    problems: Vec<Problem>,
    /// The places in `problems` for each port and each maintainer, in lower case.
    by_name: HashMap<String, BTreeSet<usize>>,
}

impl ProblemIndex {
    pub fn load(view: View) -> Result<ProblemIndex> {
        let failures = view.store.unsettled_failures()?.into_iter();
        let mut problems = Vec::from_iter(failures.map(Box::new).map(Problem::Failure));
        problems.extend(view.port_problems()?);
        let mut by_name: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (place, problem) in problems.iter().enumerate() {
            let maintainers = BTreeSet::from_iter(problem.maintainers());
            for name in maintainers
                .into_iter()
                .map(String::as_str)
                .chain([problem.port()])
            {
                by_name
                    .entry(name.to_lowercase())
                    .or_default()
                    .insert(place);
            }
        }
        Ok(ProblemIndex { problems, by_name })
    }

    /// The problems of which these watches could tell this address. It may have others too.
    pub fn candidates(&self, address: &Address, watches: &[&Watch]) -> Vec<&Problem> {
        let names: Option<Vec<_>> = watches
            .iter()
            .map(|watch| watch.names_for(address))
            .collect();
        let Some(names) = names else {
            return self.problems.iter().collect();
        };
        let places = names
            .into_iter()
            .flatten()
            .filter_map(|name| self.by_name.get(name))
            .flatten();
        BTreeSet::from_iter(places)
            .into_iter()
            .map(|place| &self.problems[*place])
            .collect()
    }
}
