//! Where a port is known to have built.

use std::cmp::Reverse;

use super::{Failure, TargetKey, TargetState};
use crate::base::time::Time;
use crate::intake::{Branch, Report};
use crate::poudriere::names::is_later_flavor;
use crate::poudriere::target::Target;

/// A build in which a port built.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GoodBuild {
    pub target: String,
    pub flavor: Option<String>,
    pub named_branch: Branch,
    pub time: Time,
    pub version: Option<String>,
    pub log_url: Option<String>,
    /// When its log may be asked for. This is `None` once that is of no use.
    pub log_due: Option<Time>,
    pub has_inputs: bool,
}

impl GoodBuild {
    pub fn of(report: &Report) -> GoodBuild {
        GoodBuild {
            target: report.target.clone(),
            flavor: report.flavor.clone(),
            named_branch: report.named_branch.clone(),
            time: report.time(),
            version: report.version.clone(),
            log_url: report.log_url.clone(),
            log_due: report.log_url.as_ref().map(|_| Time::BEGINNING),
            has_inputs: false,
        }
    }
}

/// A port's newest good build on each target and flavor.
#[derive(Clone, Debug, Default)]
pub struct PortRecord {
    /// Those on the targets where the port has failed since, with any error.
    pub before_failing: Vec<GoodBuild>,
    /// Those on the other targets, where it builds as far as is known.
    pub standing: Vec<GoodBuild>,
    /// The jails that its farm is known to build in.
    pub jails: Vec<String>,
}

impl PortRecord {
    /// `failures` are all of the port's.
    pub fn new(builds: Vec<GoodBuild>, failures: &[Failure]) -> PortRecord {
        let fails_on = |target: &str| {
            failures
                .iter()
                .filter(|failure| failure.trial().is_none())
                .flat_map(Failure::failing)
                .any(|on_target| on_target.target == target)
        };
        let (before_failing, standing) = builds
            .into_iter()
            .partition(|build| fails_on(&build.target));
        PortRecord {
            before_failing,
            standing,
            jails: Vec::new(),
        }
    }

    pub fn has_inputs(&self) -> bool {
        self.before_failing
            .iter()
            .chain(&self.standing)
            .any(|build| build.has_inputs)
    }

    /// The good build before one that failed at this time. Where there is none of the same flavor,
    /// one serves that this flavor has taken the place of, as `py311` for `py312`.
    fn last_before(&self, key: TargetKey, time: Time) -> Option<&GoodBuild> {
        let TargetKey {
            target,
            flavor,
            branch,
        } = key;
        let earlier = self
            .before_failing
            .iter()
            .filter(|build| build.target == target && build.time <= time)
            .filter(|build| {
                let flavors = flavor.zip(build.flavor.as_deref());
                flavors.is_none_or(|(own, built)| own == built || is_later_flavor(own, built))
            });
        earlier.max_by_key(|build| {
            (
                build.named_branch == *branch,
                build.flavor.as_deref() == flavor,
                build.time,
            )
        })
    }

    pub fn last_good(&self, failed: &Report) -> Option<&GoodBuild> {
        self.last_before(TargetKey::of(failed), failed.time())
    }

    pub fn last_good_on(&self, on_target: &TargetState) -> Option<&GoodBuild> {
        self.last_before(on_target.key(), on_target.time)
    }

    /// The builds to compare a failed one with, the best first: the last good one on its own
    /// target, and then those of the targets where the port builds, by their likeness to that.
    pub fn baselines(&self, failed: &Report) -> Vec<&GoodBuild> {
        let own = Target::parse(&failed.target);
        let mut others: Vec<_> = self
            .standing
            .iter()
            .filter(|build| build.target != failed.target)
            .collect();
        others.sort_by_key(|build| {
            Reverse((
                (&build.flavor, &build.named_branch) == (&failed.flavor, &failed.named_branch),
                own.likeness(&Target::parse(&build.target)),
                build.time,
            ))
        });
        self.last_good(failed).into_iter().chain(others).collect()
    }
}
