//! Reads a jail's finished builds as reports: fixes, ports no longer built, and failures that
//! no mail told of.

use std::collections::HashMap;
use std::time::Duration;

use super::{Ending, Failure};
use crate::report::build_data::{Build, Entry};
use crate::report::sender::poudriere;
use crate::report::{self, Outcome, Report};
use crate::sanitize::one_line;
use crate::time::Time;

pub struct Jail<'a> {
    pub farm: &'a str,
    pub target: &'a str,
    pub url: &'a str,
}

/// A flavor of a port that is failing in the jail, or was until it was ignored.
struct Open {
    flavor: Option<String>,
    package: String,
    time: Time,
    build: Option<String>,
    ignored: bool,
}

impl Open {
    /// Logs leave out a port's default flavor, so the package's name counts as well.
    fn is(&self, entry: &Entry) -> bool {
        self.flavor.as_deref() == entry.port_and_flavor().1
            || report::split_package(&self.package).0 == report::split_package(&entry.pkgname).0
    }
}

impl Jail<'_> {
    pub fn report(&self, build: &Build, entry: &Entry, outcome: Outcome) -> Report {
        let (port, flavor) = entry.port_and_flavor();
        let package = one_line(&entry.pkgname, 200);
        Report {
            sender: &poudriere::SENDER,
            farm: self.farm.to_owned(),
            port: one_line(port, 200),
            flavor: flavor
                .or(poudriere::flavor_of(&package))
                .map(|flavor| one_line(flavor, 200)),
            target: self.target.to_owned(),
            build: Some(build.name.clone()),
            version: report::split_package(&package).1.map(str::to_owned),
            outcome,

            phase: entry.phase.as_deref().map(|phase| one_line(phase, 200)),
            started: Some(build.started),
            dated: build.started,
            log_url: report::link(&format!("{}{}/logs/{package}.log", self.url, build.name))
                .filter(|_| outcome.is_failure()),
            package,
            ..Report::default()
        }
    }

    /// Plays the jail's `builds`, which come oldest first, against the `failures` that are known.
    /// Gives a report for each watched port that a build lists as failed, and for each failing port
    /// that a later build lists as built or ignored.
    ///
    /// A port that a build skipped or does not list stays as it is, since builds are incremental.
    /// `is_watched` may fill in the maintainer of a report, which build data lacks.
    pub fn reports(
        &self,
        builds: &[Build],
        failures: &[Failure],
        mut is_watched: impl FnMut(&mut Report) -> anyhow::Result<bool>,
    ) -> anyhow::Result<Vec<Report>> {
        let mut open: HashMap<String, Vec<Open>> = HashMap::new();
        for failure in failures.iter().filter(|failure| failure.farm == self.farm) {
            let unfixed = failure
                .spots
                .iter()
                .filter(|spot| spot.end.is_none_or(|end| end.how == Ending::Ignored));
            for spot in unfixed.filter(|spot| spot.target == self.target) {
                let spot = Open {
                    flavor: spot.flavor.clone(),
                    package: spot.package.clone(),
                    time: spot.end.map_or(spot.time, |end| end.time),
                    build: spot.build.clone().filter(|_| spot.end.is_none()),
                    ignored: spot.end.is_some(),
                };
                open.entry(failure.port.clone()).or_default().push(spot);
            }
        }
        // The builder's own order of its builds decides, where the failing build is among them.
        let start_of = |spot: &Open| {
            builds
                .iter()
                .find(|build| spot.build.as_ref() == Some(&build.name))
                .map_or(spot.time, |build| build.started)
        };
        let mut reports = Vec::new();
        for build in builds {
            for entry in &build.ports.failed {
                let mut report = self.report(build, entry, Outcome::Failed);
                if !is_watched(&mut report)? {
                    continue;
                }
                let spots = open.entry(report.port.clone()).or_default();
                match spots.iter_mut().find(|spot| spot.is(entry)) {
                    Some(spot) => {
                        report.flavor.clone_from(&spot.flavor);
                        if start_of(spot) < build.started {
                            (spot.time, spot.build) =
                                (spot.time.max(build.started), report.build.clone());
                            spot.ignored = false;
                        }
                    }
                    None => spots.push(Open {
                        flavor: report.flavor.clone(),
                        package: report.package.clone(),
                        time: build.started,
                        build: report.build.clone(),
                        ignored: false,
                    }),
                }
                reports.push(report);
            }
            for (entries, outcome) in [
                (&build.ports.built, Outcome::Built),
                (&build.ports.ignored, Outcome::Ignored),
            ] {
                for entry in entries {
                    let Some(spots) = open.get_mut(entry.port_and_flavor().0) else {
                        continue;
                    };
                    // A restarted build keeps its name and starts anew.
                    let is_later = |spot: &Open| {
                        build.started
                            > if spot.build.as_ref() == Some(&build.name) {
                                spot.time
                            } else {
                                start_of(spot)
                            }
                    };
                    let is_ignored = outcome == Outcome::Ignored;
                    let is_news = |spot: &mut Open| {
                        spot.is(entry) && is_later(spot) && !(spot.ignored && is_ignored)
                    };
                    for spot in spots.extract_if(.., is_news).collect::<Vec<_>>() {
                        let time = build.started.max(spot.time + Duration::from_millis(1));
                        // Named as the failure was, so that each flavor gets evidence of its own.
                        reports.push(Report {
                            flavor: spot.flavor.clone(),
                            package: spot.package.clone(),
                            started: Some(time),
                            ..self.report(build, entry, outcome)
                        });
                        spots.extend(is_ignored.then_some(Open {
                            time,
                            build: None,
                            ignored: true,
                            ..spot
                        }));
                    }
                }
            }
        }
        Ok(reports)
    }
}
