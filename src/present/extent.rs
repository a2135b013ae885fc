//! Where a failure fails and where its port builds, in as few words as are true.

use std::collections::BTreeSet;

use crate::base::counts::count;
use crate::base::time::{DAY, Time};
use crate::intake::habits::Framework;
use crate::intake::sender::buildbot::TARGET;
use crate::poudriere::target;
use crate::track::{Failure, PortRecord, State, UNSEEN_AFTER};

#[derive(Clone, Debug, Default)]
pub struct Extent {
    pub framework: Framework,
    pub failing: BTreeSet<String>,
    /// The other targets on which the port is known to build.
    pub building: BTreeSet<String>,
    /// The jails that the farm is known to build in. Other kinds of farm have none.
    pub jails: BTreeSet<String>,
    /// No recent report says that it still fails.
    pub is_unseen: bool,
    /// It began so long ago that the other jails are no longer waited for.
    pub is_old: bool,
}

impl Extent {
    /// Where a failure fails, and where the port has built since it began. A round of builds starts
    /// within about a day on all targets, so a build from the day before counts.
    pub fn of(failure: &Failure, record: &PortRecord, now: Time) -> Extent {
        let recent = record
            .standing
            .iter()
            .filter(|build| build.time + DAY >= failure.since);
        Extent {
            framework: failure.framework,
            failing: failure.targets().into_iter().map(String::from).collect(),
            building: recent.map(|build| build.target.clone()).collect(),
            jails: record.jails.iter().cloned().collect(),
            is_unseen: failure.state(now) == State::NotSeen,
            is_old: now.since(failure.first_bad()) > UNSEEN_AFTER,
        }
    }

    /// The extent of several failures together. They build only where all of them do.
    pub fn of_all<'a>(extents: impl IntoIterator<Item = &'a Extent>) -> Extent {
        let mut extents = extents.into_iter();
        let mut all = extents.next().cloned().unwrap_or_default();
        for extent in extents {
            all.is_unseen &= extent.is_unseen;
            all.is_old &= extent.is_old;
            all.framework = Framework::of_all([all.framework, extent.framework]);
            all.failing.extend(extent.failing.iter().cloned());
            all.building
                .retain(|target| extent.building.contains(target));
        }
        all
    }

    /// What its farm calls a target.
    pub fn noun(&self) -> &'static str {
        if self.jails.is_empty() {
            self.framework.target()
        } else {
            Framework::Ports.target()
        }
    }

    /// Returns whether there is no place to name. A builder builds for just one.
    pub fn has_no_targets(&self) -> bool {
        self.framework == Framework::Bots && self.failing.iter().all(|target| target == TARGET)
    }

    /// Returns whether the port is known to build in every jail where it does not fail.
    pub fn is_settled(&self) -> bool {
        !self.building.is_empty()
            && self
                .jails
                .difference(&self.failing)
                .all(|jail| self.building.contains(jail))
    }

    /// Words such as `all 7 jails`, `32-bit only` or `3 jails so far`. No mail from a jail does not
    /// prove that the port built there, so `only` needs a good build in each of the others.
    pub fn words(&self) -> String {
        if self.has_no_targets() {
            return String::new();
        }
        let several = count(self.failing.len(), self.noun());
        // If all the known jails are CURRENT or quarterly, that says more than their number.
        let is_one_kind = target::telling_trait(&self.failing, [])
            .is_some_and(|name| ["CURRENT", "quarterly"].contains(&&*name));
        if self.jails.len() > 1 && self.failing.is_superset(&self.jails) && !is_one_kind {
            return if self.jails.len() == 2 {
                "both jails".into()
            } else {
                format!("all {}", count(self.jails.len(), self.noun()))
            };
        }
        let single = self.failing.first().filter(|_| self.failing.len() == 1);
        if let Some(only) = single.filter(|_| self.jails.is_empty() && self.building.is_empty()) {
            return only.clone();
        }
        // Until the port has built somewhere, one jail shows no pattern, and the amd64 jails are
        // just the fastest.
        let is_telling =
            |name: &String| !self.building.is_empty() || (single.is_none() && name != "amd64");
        let name = target::telling_trait(&self.failing, &self.building)
            .filter(is_telling)
            .or(single.cloned());
        match name {
            Some(name) if self.is_settled() => format!("{name} only"),
            None if self.is_settled() => {
                format!(
                    "{} of {}",
                    self.failing.len(),
                    count(self.failing.len() + self.building.len(), self.noun())
                )
            }
            name if self.is_old => name.unwrap_or(several),
            name => format!("{} so far", name.unwrap_or(several)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JAILS: &str =
        "144i386-default 144armv7-quarterly 151amd64-default main-amd64-default main-arm64-default";

    #[test]
    fn only_needs_the_other_jails_to_have_built() {
        let set = |names: &str| names.split_whitespace().map(String::from).collect();
        for (failing, building, expected) in [
            (JAILS, "", "all 5 jails"),
            (
                "144i386-default 144armv7-quarterly",
                "151amd64-default main-amd64-default main-arm64-default",
                "32-bit only",
            ),
            (
                "144i386-default 144armv7-quarterly",
                "151amd64-default",
                "32-bit so far",
            ),
            ("151amd64-default", "", "151amd64-default so far"),
            (
                "151amd64-default",
                "main-amd64-default",
                "151amd64-default so far",
            ),
            (
                "main-amd64-default main-arm64-default",
                "144i386-default 144armv7-quarterly 151amd64-default",
                "CURRENT only",
            ),
            (
                "144i386-default main-arm64-default",
                "144armv7-quarterly 151amd64-default main-amd64-default",
                "2 of 5 jails",
            ),
            ("144i386-default main-arm64-default", "", "latest so far"),
            (
                "151amd64-quarterly 144i386-quarterly",
                "",
                "quarterly so far",
            ),
            ("144i386-quarterly", "151amd64-default", "i386 so far"),
            (
                "main-arm64-default",
                "main-amd64-default 151arm64-default",
                "CURRENT arm64 so far",
            ),
            ("144i386-quarterly main-arm64-default", "", "2 jails so far"),
        ] {
            let extent = Extent {
                failing: set(failing),
                building: set(building),
                jails: set(JAILS),
                ..Extent::default()
            };
            assert_eq!(extent.words(), expected);
        }
    }
}
