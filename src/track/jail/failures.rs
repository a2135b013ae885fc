//! Follows the ports that fail in a jail through its builds, and finds what no mail tells: fixes,
//! skips, changes of the default flavor, and further failures.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::survey::Watched;
use crate::base::time::Time;
use crate::intake::build_entry::Jail;
use crate::intake::{Outcome, Report};
use crate::mail::name;
use crate::poudriere::build_data::{Build, BuildEntry, EntryVerdict, PortEntries};
use crate::poudriere::names::{flavor_in_prefix, is_later_flavor, split_package};
use crate::track::{Blocked, Ending, Failure, TargetState};

/// A flavor of a port on a target, which is this jail or one that it has succeeded.
#[derive(Clone)]
pub struct TargetName {
    pub port: String,
    pub target: String,
    pub flavor: Option<String>,
}

pub enum Finding {
    Report(Box<Report>),
    Skipped(TargetName, Blocked),
    /// The target had the default flavor, and from this time on the default has this name.
    NewDefault(TargetName, Option<String>, Time),
    /// This failed build kept so many ports from building.
    Blocks(Box<Report>, u32),
    /// A port that fails somewhere has built here.
    GoodBuild(Box<Report>),
    /// A build has queued these flavors of a port that has failed.
    Flavors(String, Vec<String>),
}

/// A target and flavor on which a port is failing, or was until the builder began to ignore it
/// there.
struct Open {
    name: TargetName,
    package: String,
    /// When its last report's build began, and when that report was dated.
    time: Time,
    seen: Time,
    build: Option<String>,
    /// The builder's start of that build, which orders it better than a log's or a mail's clock.
    build_started: Time,
    is_ignored: bool,
    /// Whether it is the port's default flavor, if the data of a build in which it failed shows
    /// that.
    is_default: Option<bool>,
}

impl Open {
    /// Returns whether the entry is of this flavor. A mail without its log may not name the flavor,
    /// so the package's name counts as well.
    fn is(&self, entry: &BuildEntry) -> bool {
        self.name.flavor.as_deref() == entry.flavor()
            || split_package(&self.package).0 == split_package(&entry.pkgname).0
    }

    /// Returns whether this failure happened before what `build` lists. A build that is resumed or
    /// run again keeps its name, so the failure's own build counts too if its data is newer than
    /// the mail.
    fn precedes(&self, build: &Build) -> bool {
        if self.build.as_ref() == Some(&build.name) {
            build.started > self.time || build.as_of > self.seen
        } else {
            build.started > self.build_started
        }
    }
}

/// Returns whether the builder's data can still change what is known of this target.
pub fn is_unfixed(on_target: &TargetState) -> bool {
    on_target.end.is_none_or(|end| end.how == Ending::Ignored)
}

pub struct FailureFollower<'a> {
    jail: &'a Jail<'a>,
    /// The open targets by their ports.
    open: HashMap<String, Vec<Open>>,
    /// The ports that fail on any of the farm's targets, or have failed in a build so far.
    followed: HashSet<String>,
    /// The ports that the tree has renamed, by the names that an older branch still builds.
    new_names: HashMap<String, String>,
    /// These are to be applied in their order.
    pub findings: Vec<Finding>,
}

impl<'a> FailureFollower<'a> {
    /// `failures` are the farm's. `runs` has the name and the start of each build that is to come.
    pub fn new(jail: &'a Jail<'a>, failures: &[Failure], runs: &[(String, Time)]) -> Self {
        let names = failures
            .iter()
            .flat_map(|failure| failure.former_name.iter().chain([&failure.port]));
        let mut follower = FailureFollower {
            jail,
            open: HashMap::new(),
            followed: names.cloned().collect(),
            new_names: HashMap::new(),
            findings: Vec::new(),
        };
        failures
            .iter()
            .for_each(|failure| follower.add_known(failure, runs));
        follower
    }

    pub(super) fn follows(&self, port: &str) -> bool {
        self.followed.contains(port)
    }

    /// Plays one port's entries in a build. A port that a build does not list stays as it is, since
    /// builds are incremental.
    pub(super) fn add(
        &mut self,
        build: &Build,
        port: &str,
        entries: &PortEntries,
        watched: &Watched,
    ) -> Result<()> {
        if entries
            .0
            .iter()
            .any(|(_, verdict)| *verdict == EntryVerdict::Failed)
        {
            self.followed.insert(port.to_owned());
        } else if !self.follows(port) {
            return Ok(());
        }
        let outdated = self.follow_default_flavor(build, entries);
        for (entry, verdict) in entries.0.iter().copied() {
            let report = |outcome| Box::new(self.report(build, entry, outcome));
            match verdict {
                EntryVerdict::Failed
                    if outdated.iter().any(|package| **package == *entry.pkgname) => {}
                EntryVerdict::Failed => {
                    let report = report(Outcome::Failed);
                    if let Some(maintainers) = watched(&report.port)? {
                        self.fail(
                            build,
                            entry,
                            Report {
                                maintainers,
                                ..(*report).clone()
                            },
                        );
                    }
                    let blocks = build.data.skipped_by(&entry.pkgname);
                    self.findings
                        .extend(blocks.map(|blocks| Finding::Blocks(report, blocks)));
                }
                EntryVerdict::Built => {
                    let report = report(Outcome::Built);
                    self.end(build, entry, (*report).clone());
                    self.findings.push(Finding::GoodBuild(report));
                }
                EntryVerdict::Fetched => self.end(
                    build,
                    entry,
                    Report {
                        log_url: None,
                        ..*report(Outcome::Built)
                    },
                ),
                EntryVerdict::Marked(_) | EntryVerdict::NotForThisArchitecture => {
                    self.end(build, entry, *report(Outcome::Ignored))
                }
                EntryVerdict::Skipped(blocker) => self.skip(build, entry, blocker),
                EntryVerdict::Queued => {}
            }
        }
        let queued = entries.queued().filter(|entry| !entry.is_subpackage());
        let flavor = |entry: &BuildEntry| {
            name(
                entry
                    .flavor()
                    .or(flavor_in_prefix(&entry.pkgname))
                    .unwrap_or("default"),
            )
        };
        let flavors = Vec::from_iter(BTreeSet::from_iter(queued.map(flavor)));
        self.findings
            .extend((!flavors.is_empty()).then(|| Finding::Flavors(name(port), flavors)));
        Ok(())
    }

    fn port_of(&self, entry: &BuildEntry) -> String {
        self.new_names
            .get(entry.port())
            .cloned()
            .unwrap_or_else(|| name(entry.port()))
    }

    fn report(&self, build: &Build, entry: &BuildEntry, outcome: Outcome) -> Report {
        Report {
            port: self.port_of(entry),
            ..self.jail.report(build, entry, outcome)
        }
    }

    /// Adds the targets on which a stored failure is not fixed, and for which this jail's builds
    /// decide.
    fn add_known(&mut self, failure: &Failure, runs: &[(String, Time)]) {
        if let Some(former) = &failure.former_name {
            self.new_names.insert(former.clone(), failure.port.clone());
        }
        let by_target = failure.by_target.iter().filter(|on_target| {
            is_unfixed(on_target) && on_target.live_target() == self.jail.target
        });
        for on_target in by_target {
            // A successor may have built the port while the old jail still ran, so all its builds
            // count.
            let is_inherited = on_target.successor.is_some();
            let time = if is_inherited {
                Time::BEGINNING
            } else {
                on_target.end.map_or(on_target.time, |end| end.time)
            };
            let build = on_target
                .build
                .clone()
                .filter(|_| on_target.end.is_none() && !is_inherited);
            // A build that was restarted has several runs.
            let own = runs.iter().filter(|(name, _)| build.as_ref() == Some(name));
            let mut starts = own.map(|(_, started)| *started);
            let listed = starts
                .clone()
                .rfind(|started| *started <= time)
                .or(starts.next());
            self.open
                .entry(failure.port.clone())
                .or_default()
                .push(Open {
                    name: TargetName {
                        port: failure.port.clone(),
                        target: on_target.target.clone(),
                        flavor: on_target.flavor.clone(),
                    },
                    package: on_target.package.clone(),
                    time,
                    seen: on_target.seen,
                    build,
                    build_started: listed.unwrap_or(time),
                    is_ignored: on_target.end.is_some(),
                    // A new jail builds every flavor there is, so one that it does not list is
                    // gone.
                    is_default: is_inherited.then_some(true),
                });
        }
    }

    /// Carries a failure of the default flavor over, if a later build has another default in its
    /// place and no longer knows the old one. `entries` are that build's for one port.
    ///
    /// Returns the old packages. A build that was resumed with the new default still lists their
    /// failures.
    fn follow_default_flavor(&mut self, build: &Build, entries: &PortEntries) -> Vec<String> {
        let mut old_packages = Vec::new();
        let has_no_flavors = entries.has_no_flavors();
        let Some(default) = entries.default_flavor() else {
            return old_packages;
        };
        let flavor = default
            .flavor()
            .or(flavor_in_prefix(&default.pkgname))
            .map(name);
        let is_queued = |package: &str| entries.queued().any(|entry| *entry.pkgname == *package);
        let port = self.port_of(default);
        for open in self.open.get_mut(&port).into_iter().flatten() {
            // The failing build's data may be gone. A queue that has `py312` as the default and
            // lacks `py311` then shows the change.
            let was_default = || match (&open.name.flavor, &flavor) {
                (Some(old), Some(new)) => is_later_flavor(new, old) && is_queued(&default.pkgname),
                (old, _) => old.is_none(),
            };
            // Older build data names no flavors, so only a prefix shows that a port has lost them.
            let is_carried = match has_no_flavors {
                true => {
                    open.is_default != Some(false)
                        && open.name.flavor.is_some()
                        && flavor_in_prefix(&open.package).is_some()
                }
                false => open.is_default.unwrap_or_else(was_default),
            };
            // The failure's own build still lists it after a resumption, but no longer queues it.
            let is_own_build = open.build.as_ref() == Some(&build.name);
            let is_listed = |entry: &BuildEntry| {
                let is_leftover =
                    is_own_build && entry.is_default == Some(false) && entry.phase.is_some();
                open.is(entry) && (!is_leftover || is_queued(&entry.pkgname))
            };
            if open.precedes(build) && !entries.entries().any(is_listed) && is_carried {
                let until = build.started.max(open.seen);
                self.findings.push(Finding::NewDefault(
                    open.name.clone(),
                    flavor.clone(),
                    until,
                ));
                open.name.flavor.clone_from(&flavor);
                old_packages.push(std::mem::replace(&mut open.package, name(&default.pkgname)));
            }
        }
        old_packages
    }

    /// Notes that `build` lists a port as failed, and adds its report to the findings.
    fn fail(&mut self, build: &Build, entry: &BuildEntry, mut report: Report) {
        let is_default = entry.is_default;
        let by_target = self.open.entry(report.port.clone()).or_default();
        // A target of the jail that this one has succeeded stays, so that it follows a later change
        // of the default flavor too.
        let known = by_target
            .iter()
            .position(|open| open.is(entry) && open.name.target == report.target)
            .map(|index| by_target.remove(index));
        if let Some(alike) = known.iter().chain(&*by_target).find(|open| open.is(entry)) {
            report.flavor.clone_from(&alike.name.flavor);
        }
        let open = match known {
            Some(known) if known.build_started >= build.started => Open {
                is_default: is_default.or(known.is_default),
                ..known
            },
            known => Open {
                name: TargetName {
                    port: report.port.clone(),
                    target: report.target.clone(),
                    flavor: report.flavor.clone(),
                },
                package: report.package.clone(),
                time: known.map_or(build.started, |known| known.time.max(build.started)),
                seen: build.started,
                build: report.build.clone(),
                build_started: build.started,
                is_ignored: false,
                is_default,
            },
        };
        by_target.push(open);
        self.findings.push(Finding::Report(Box::new(report)));
    }

    /// Ends the targets that a build lists as built or ignored. Each gets a report under its own
    /// name of the flavor, dated after its failure.
    fn end(&mut self, build: &Build, entry: &BuildEntry, report: Report) {
        let Some(by_target) = self.open.get_mut(&report.port) else {
            return;
        };
        let is_ignored = report.outcome == Outcome::Ignored;
        let is_news = |open: &mut Open| {
            open.is(entry) && open.precedes(build) && !(open.is_ignored && is_ignored)
        };
        for open in by_target.extract_if(.., is_news).collect::<Vec<_>>() {
            let time = build.started.max(open.time + Duration::from_millis(1));
            let report = Report {
                flavor: open.name.flavor.clone(),
                started: Some(time),
                ..report.clone()
            };
            self.findings.push(Finding::Report(Box::new(report)));
            if is_ignored {
                by_target.push(Open {
                    time,
                    build: None,
                    build_started: time,
                    is_ignored,
                    ..open
                });
            }
        }
    }

    fn skip(&mut self, build: &Build, entry: &BuildEntry, blocker: &str) {
        for open in self.open.get(&self.port_of(entry)).into_iter().flatten() {
            if open.is(entry) && open.precedes(build) && !open.is_ignored {
                let by = name(blocker);
                self.findings.push(Finding::Skipped(
                    open.name.clone(),
                    Blocked {
                        by,
                        at: build.started,
                    },
                ));
            }
        }
    }
}
