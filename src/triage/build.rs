//! The builds of one run, from its logs and from the builder's data.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::diagnose::{Analysis, BuildInputs, Diagnosis, Known, Verdict, split_at_version};
use crate::intake::sender::poudriere;
use crate::intake::{Origin, Outcome, Report, ReportId, habits};
use crate::mail::name;
use crate::poudriere::build_data::{BuildData, BuildEntry};
use crate::poudriere::names::{flavor_in_prefix, split_package};
use crate::track::same::{Sameness, same_failure};
use crate::track::{Basis, DiagnosedReport, StoredReport};

/// A log in a run's folder.
#[derive(Clone)]
pub struct LogFile {
    /// Its path within the folder.
    pub path: String,
    pub url: Option<String>,
    /// This dates a build whose log does not.
    pub modified: Time,
}

impl LogFile {
    /// `foo-1.0` of `logs/foo-1.0.log.xz`, or `foo` of `foo/build.log`.
    fn stem(&self) -> &str {
        let mut path = self.path.as_str();
        for end in [
            ".gz", ".xz", ".bz2", ".zst", ".log", ".txt", ".build", "/build", "/log",
        ] {
            path = path.strip_suffix(end).unwrap_or(path);
        }
        path.rsplit('/').next().unwrap_or(path)
    }
}

/// A build that has failed or succeeded.
pub struct RunBuild {
    pub stored: StoredReport,
    /// The path of its log within the run's folder.
    pub path: Option<String>,
    /// A run's inputs would not fit into memory unpacked.
    inputs: Option<Packed>,
}

impl RunBuild {
    /// Returns `None` for the log of a port that was ignored, or is still being built.
    pub fn of_log(file: LogFile, analysis: Analysis) -> io::Result<Option<RunBuild>> {
        let Analysis {
            dialect,
            verdict,
            facts,
            diagnosis,
            ..
        } = analysis;
        let is_poudriere = dialect == Some("poudriere");
        let outcome = match verdict {
            Some(Verdict::Failed) => Outcome::Failed,
            // poudriere ends an ignored port's log after the first phase, as if it had built.
            _ if is_poudriere && diagnosis.phase.as_deref() == Some("check-sanity") => {
                return Ok(None);
            }
            // These builders mark the end of every build, so a log without that mark was cut off.
            None if matches!(
                dialect,
                Some("poudriere" | "sbuild" | "rpm" | "portage" | "llvm-gn")
            ) =>
            {
                return Ok(None);
            }
            Some(Verdict::Succeeded) | None => Outcome::Built,
        };
        let package = facts.package.clone().unwrap_or_else(|| name(file.stem()));
        let bare = if is_poudriere || facts.package.is_some() {
            split_package(&package).0
        } else {
            split_at_version(&package).map_or(&*package, |(bare, _)| bare)
        };
        let mut report = Report {
            sender: if is_poudriere {
                &poudriere::SUBMITTED
            } else {
                &habits::OTHER
            },
            port: facts.port.clone().unwrap_or_else(|| bare.to_owned()),
            flavor: flavor_in_prefix(&package).map(name),
            target: facts.target.clone().unwrap_or("default".into()),
            version: facts.inputs.version.clone(),
            outcome,
            dated: facts.started.unwrap_or(file.modified),
            log_url: file.url,
            package,
            ..Report::default()
        };
        report.learn(&facts);
        let diagnosis = if outcome.is_failure() {
            diagnosis
        } else {
            Diagnosis::default()
        };
        Ok(Some(RunBuild {
            stored: stored(report, diagnosis, Basis::Log),
            path: Some(file.path),
            inputs: (!facts.inputs.is_empty())
                .then(|| Packed::json(&facts.inputs))
                .transpose()?,
        }))
    }

    fn of_entry(entry: &BuildEntry, outcome: Outcome, like: Option<&Report>) -> RunBuild {
        let report = Report {
            sender: &poudriere::SUBMITTED,
            port: name(entry.port()),
            flavor: entry.flavor().map(name),
            target: like.map_or("default".into(), |like| like.target.clone()),
            package: name(&entry.pkgname),
            outcome,
            dated: like.map(|like| like.dated).unwrap_or_default(),
            ..Report::default()
        };
        let diagnosis = Diagnosis {
            phase: entry.phase.as_deref().map(name),
            ..Diagnosis::default()
        };
        RunBuild {
            stored: stored(
                report,
                diagnosis,
                Basis::NoLog("is not in the folder".into()),
            ),
            path: None,
            inputs: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.stored.report.outcome.is_failure()
    }

    pub(super) fn fails_like(&self, other: &RunBuild) -> bool {
        std::ptr::eq(self, other)
            || matches!(
                same_failure(&self.stored, &other.stored, true),
                Sameness::Same(_)
            )
    }

    pub(super) fn inputs(&self) -> io::Result<Option<BuildInputs>> {
        self.inputs.as_ref().map(Packed::unpack_json).transpose()
    }
}

fn stored(report: Report, diagnosis: Diagnosis, basis: Basis) -> StoredReport {
    let diagnosed = DiagnosedReport {
        report,
        diagnosis,
        basis,
        echoes: Vec::new(),
        origin: Origin::LogFolder,
    };
    StoredReport {
        id: ReportId::default(),
        failure: None,
        skipped: 0,
        is_listed: true,
        blocked: None,
        fix_commits: Vec::new(),
        fix_upgrade: None,
        diagnosed,
    }
}

/// A run, with the newest build of each port, target and flavor.
#[derive(Default)]
pub struct Run {
    data: BuildData,
    /// The index in the data of each package that has failed.
    failed: HashMap<Box<str>, usize>,
    ports: BTreeMap<String, Vec<RunBuild>>,
}

impl Run {
    /// A run of which only the builder's data is known so far. That may be empty.
    pub fn new(data: BuildData) -> Run {
        let failed = data
            .ports
            .failed
            .iter()
            .enumerate()
            .map(|(index, entry)| (entry.pkgname.clone(), index));
        Run {
            failed: failed.collect(),
            data,
            ports: BTreeMap::new(),
        }
    }

    /// What the builder's data says about a log. A build that was killed may not say so itself.
    pub fn known(&self, file: &LogFile) -> Known {
        match self.failed.get(file.stem()) {
            Some(index) => Known {
                verdict: Some(Verdict::Failed),
                phase: self.data.ports.failed[*index].phase.as_deref().map(name),
            },
            None => Known::default(),
        }
    }

    /// Adds the builds of the logs, and those that only the builder's data has.
    pub fn with(mut self, mut builds: Vec<RunBuild>) -> Run {
        let ignored: HashSet<_> = self
            .data
            .ports
            .ignored
            .iter()
            .map(|entry| &*entry.pkgname)
            .collect();
        builds.retain(|build| !ignored.contains(&*build.stored.report.package));
        let mut unlogged = self.unlogged(&builds);
        builds.append(&mut unlogged);
        builds.sort_by_key(|build| std::cmp::Reverse(build.stored.report.time()));
        for (mut build, id) in builds.into_iter().zip(1..) {
            build.stored.id = ReportId(id);
            if build.has_failed() {
                build.stored.skipped = self.skipped_by(&build.stored.report.package);
            }
            let of_port = self
                .ports
                .entry(build.stored.report.port.clone())
                .or_default();
            if of_port
                .iter()
                .all(|newer| newer.stored.target_key() != build.stored.target_key())
            {
                of_port.reserve_exact(1);
                of_port.push(build);
            }
        }
        Run {
            ports: self.ports,
            ..Run::default()
        }
    }

    fn unlogged(&self, builds: &[RunBuild]) -> Vec<RunBuild> {
        let logged: HashSet<_> = builds
            .iter()
            .map(|build| &*build.stored.report.package)
            .collect();
        let like = builds.first().map(|build| &build.stored.report);
        let ports = &self.data.ports;
        let mut unlogged = Vec::new();
        for (entries, outcome) in [
            (&ports.failed, Outcome::Failed),
            (&ports.built, Outcome::Built),
        ] {
            let missing = entries
                .iter()
                .filter(|entry| !logged.contains(&*entry.pkgname));
            unlogged.extend(missing.map(|entry| RunBuild::of_entry(entry, outcome, like)));
        }
        unlogged
    }

    fn skipped_by(&self, package: &str) -> u32 {
        self.data.skipped_by(package).unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.ports.is_empty()
    }

    /// The ports in the order of their names.
    pub(super) fn ports(&self) -> impl Iterator<Item = (&str, &[RunBuild])> {
        self.ports
            .iter()
            .map(|(port, builds)| (port.as_str(), builds.as_slice()))
    }

    pub(super) fn builds_of(&self, port: &str) -> &[RunBuild] {
        self.ports.get(port).map_or(&[], Vec::as_slice)
    }
}
