//! Hydra: the builds of its jobs, and the way from a build's page to the log that explains it.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use url::Url;

use super::hydra_page::{FailedStep, Limit};
use super::link::{Located, endpoint, is_number, with_path};
use super::poll::{Findings, Poll, Run, Seen};
use super::{Fetcher, Link, Unavailable, channel};
use crate::base::time::{DAY, SECOND, Time, days};
use crate::config::{HydraJobs, Maintained};
use crate::diagnose::saved_page::split_derivation;
use crate::intake::Outcome;
use crate::intake::sender::hydra::attribute_of;
use crate::intake::submission::{Submission, SubmittedBy};

/// A build page lists every step and output; the largest have a few megabytes.
const PAGE_LIMIT: u64 = 8 << 20;
/// Past this many, the failing jobs go first and the others take turns.
const JOBS_A_DAY: usize = 600;
/// After so many, the fault is taken to be the host's and not a job's.
const ERRORS_IN_A_ROW: u32 = 8;
const JOBS_IN_A_SAMPLE: usize = 12;
const BUILDS_LISTED: &str = "10";
const CHANNEL_READ_EVERY: std::time::Duration = days(7);

// The values of `buildstatus`, as in Hydra's `hydra.sql`.
const SUCCEEDED: u8 = 0;
const DEPENDENCY_FAILED: u8 = 2;
const ABORTED: u8 = 3;
const CANCELLED: u8 = 4;
const TIMED_OUT: u8 = 7;
const UNSUPPORTED_SYSTEM: u8 = 9;
const LOG_LIMIT: u8 = 10;
const OUTPUT_LIMIT: u8 = 11;

#[derive(Deserialize)]
struct HydraBuild {
    id: u64,
    project: String,
    jobset: String,
    job: String,
    system: String,
    nixname: Option<String>,
    /// When it was queued. This orders the builds by their source, which their ends do not.
    timestamp: i64,
    buildstatus: Option<u8>,
}

impl HydraBuild {
    /// Returns `None` unless the build has finished in a way that says something of the job.
    fn run(&self) -> Option<Run> {
        let status = self
            .buildstatus
            .filter(|status| ![ABORTED, CANCELLED, UNSUPPORTED_SYSTEM].contains(status))?;
        Some(Run {
            number: self.id,
            failed: status != SUCCEEDED,
            time: Time::from_seconds(self.timestamp),
            status,
        })
    }

    fn version(&self) -> Option<String> {
        split_derivation(self.nixname.as_ref()?).1.map(String::from)
    }

    fn submission(&self, base: &Url, run: &Run) -> Submission {
        let link = String::from(endpoint(base, ["build", &self.id.to_string()], &[]));
        Submission {
            by: SubmittedBy::Hydra,
            port: Some(attribute_of(&self.job, &self.system)),
            job: Some(self.job.clone()),
            target: Some(self.system.clone()),
            flavor: Some(format!("{}:{}", self.project, self.jobset)),
            version: self.version(),
            dependency: run.status == DEPENDENCY_FAILED,
            log_url: Some(link.clone()),
            build_url: Some(link),
            ..Submission::of_build(run.number, run.failed, run.time)
        }
    }

    fn limit_reached(&self) -> Option<Limit> {
        match self.buildstatus? {
            TIMED_OUT => Some(Limit::Time),
            LOG_LIMIT => Some(Limit::LogSize),
            OUTPUT_LIMIT => Some(Limit::OutputSize),
            _ => None,
        }
    }
}

/// One job of one jobset.
struct HydraJob<'a> {
    project: &'a str,
    jobset: &'a str,
    /// `attribute.system`
    name: String,
}

impl HydraJob<'_> {
    fn full_name(&self) -> String {
        let prefix = if self.project == "nixos" && !self.has_prefix() {
            "nixpkgs."
        } else {
            ""
        };
        format!("{}:{}:{prefix}{}", self.project, self.jobset, self.name)
    }

    /// NixOS's jobsets have its own jobs under `nixos.`, and the packages under `nixpkgs.`.
    fn has_prefix(&self) -> bool {
        self.name.starts_with("nixos.") || self.name.starts_with("nixpkgs.")
    }

    fn ask(&self, poll: &Poll, seen: &mut Seen) -> Result<Vec<(Submission, String)>, Unavailable> {
        let full_name = self.full_name();
        let job = full_name.rsplit(':').next().unwrap_or_default();
        let query = [
            ("nr", BUILDS_LISTED),
            ("project", self.project),
            ("jobset", self.jobset),
            ("job", job),
        ];
        let builds: Vec<HydraBuild> =
            poll.fetcher
                .json(&endpoint(&poll.farm.url, ["api", "latestbuilds"], &query))?;
        let before = seen.newest.as_ref().map(|run| run.number);
        let runs = seen.take_deciding(
            builds.iter().filter_map(HydraBuild::run).collect(),
            poll.floor,
        );
        seen.has_builds = !builds.is_empty();
        seen.restarts += u32::from(runs.iter().any(|run| Some(run.number) == before));
        let submission = |run: &Run| {
            let mut submission = builds
                .iter()
                .find(|build| build.id == run.number)?
                .submission(&poll.farm.url, run);
            // A restarted build keeps its id and its time. It must come after its earlier tries,
            // and be no copy of them.
            if Some(run.number) == before {
                submission.dated = run.time + SECOND * seen.restarts;
                submission.build = Some(format!("{}, restart {}", run.number, seen.restarts));
            }
            Some((submission, String::new()))
        };
        Ok(runs.iter().filter_map(submission).collect())
    }
}

/// Asks for the jobs that are due, within the day's allowance.
pub(super) fn poll(poll: &mut Poll, wanted: &HydraJobs) -> Result<()> {
    let (of_channel, channel_result) = match &wanted.maintained {
        Some(maintained) => jobs_of_channel(poll, maintained, &wanted.systems),
        None => (Vec::new(), Ok(())),
    };
    let jobs_named = |names: Vec<String>| {
        Vec::from_iter(names.iter().flat_map(|name| {
            wanted
                .jobsets
                .iter()
                .map(move |(project, jobset)| HydraJob {
                    project,
                    jobset,
                    name: name.clone(),
                })
        }))
    };
    let jobs_of = |attribute: &String| {
        jobs_named(
            wanted
                .systems
                .iter()
                .map(|system| format!("{attribute}.{system}"))
                .collect(),
        )
    };
    let mut jobs = Vec::from_iter(
        wanted
            .attributes
            .iter()
            .flat_map(jobs_of)
            .chain(jobs_named(of_channel)),
    );
    keep_due(&mut jobs, poll);
    if poll.is_sample {
        jobs.truncate(JOBS_IN_A_SAMPLE);
    }
    let (mut result, mut errors_in_a_row) = (channel_result, 0);
    for job in &jobs {
        let asked = poll.ask(&job.full_name(), "job", |poll, seen| job.ask(poll, seen));
        errors_in_a_row = if asked.is_ok() {
            0
        } else {
            errors_in_a_row + 1
        };
        result = result.and(asked);
        if errors_in_a_row == ERRORS_IN_A_ROW {
            return result;
        }
    }

    // Few packages are built for every system, so only one that has no job at all is unknown.
    let is_unknown = |job: &HydraJob| {
        poll.memory
            .get(&job.full_name())
            .is_some_and(|seen| !seen.has_builds)
    };
    let unknown = wanted
        .attributes
        .iter()
        .filter(|attribute| !jobs.is_empty() && jobs_of(attribute).iter().all(is_unknown));
    let alerts = unknown
        .map(|attribute| poll.lacks("job", attribute))
        .collect();
    (poll.hand_over)(Findings {
        alerts,
        ..Findings::default()
    })?;
    result
}

/// Leaves the jobs that are due and within the day's allowance, in the order in which to ask for
/// them.
fn keep_due(jobs: &mut Vec<HydraJob>, poll: &Poll) {
    let now = Time::now();
    let seen = |job: &HydraJob| poll.memory.get(&job.full_name());
    // A pass that cron starts at the same time each day must find the jobs due.
    let is_fresh =
        |seen: &Seen, interval| (seen.asked..seen.asked + interval * 23 / 24).contains(&now);
    jobs.retain(|job| !seen(job).is_some_and(|seen| is_fresh(seen, poll.interval)));
    jobs.sort_by_cached_key(|job| {
        let is_failing = seen(job)
            .and_then(|seen| seen.newest.as_ref())
            .is_some_and(|run| run.failed);
        (
            !is_failing,
            seen(job).map(|seen| seen.asked),
            job.full_name(),
        )
    });
    jobs.dedup_by_key(|job| job.full_name());
    // A job that is asked for again within the day has had its share of the allowance.
    let mut left = JOBS_A_DAY.saturating_sub(
        poll.memory
            .values()
            .filter(|seen| is_fresh(seen, DAY))
            .count(),
    );
    // Some of it always goes to the others, which would never be read behind 600 failing jobs.
    let failing = jobs
        .iter()
        .take_while(|job| {
            seen(job)
                .and_then(|seen| seen.newest.as_ref())
                .is_some_and(|run| run.failed)
        })
        .count();
    let kept_failing = failing.min(left - left / 10);
    jobs[kept_failing..].rotate_left(failing - kept_failing);
    jobs.retain(|job| {
        seen(job).is_some_and(|seen| is_fresh(seen, DAY))
            || left.checked_sub(1).inspect(|rest| left = *rest).is_some()
    });
}

/// The maintainers' jobs, and whether the channel could be read. If it could not, they are those
/// of its last read.
fn jobs_of_channel(
    poll: &mut Poll,
    maintained: &Maintained,
    systems: &[String],
) -> (Vec<String>, Result<()>) {
    let name = format!(
        "{} {} {}",
        maintained.packages,
        maintained.handles.join(","),
        systems.join(",")
    );
    let (known, now) = (
        poll.memory.get(&name).cloned().unwrap_or_default(),
        Time::now(),
    );
    if (known.asked..known.asked + CHANNEL_READ_EVERY).contains(&now) {
        return (known.jobs, Ok(()));
    }
    let jobs = match channel::jobs(poll.fetcher, maintained, systems) {
        Ok(jobs) => jobs,
        Err(why) => {
            return (
                known.jobs,
                Err(anyhow!(
                    "the list of packages {} {why}",
                    maintained.packages
                )),
            );
        }
    };
    let mut findings = Findings::default();
    if jobs.is_empty() {
        findings.alerts.push(format!(
            "{} lists no package of {}. Check `handles` and `systems`.",
            maintained.packages,
            maintained.handles.join(", ")
        ));
    }
    let seen = Seen {
        asked: now,
        jobs: jobs.clone(),
        ..Seen::default()
    };
    poll.memory.insert(name.clone(), seen.clone());
    findings.memory.insert(name, seen);
    (jobs, (poll.hand_over)(findings))
}

/// The record of the build that a link names, unless it is no such link or the host gives none.
fn build_at(fetcher: &Fetcher, url: &Url) -> Result<Option<(Url, HydraBuild)>, Unavailable> {
    let Some((base, rest)) = url.path().rsplit_once("/build/") else {
        return Ok(None);
    };
    let (base, id) = (with_path(url, base), rest.split('/').next().unwrap_or(rest));
    if !is_number(id) {
        return Ok(None);
    }
    match fetcher.json(&endpoint(&base, ["build", id], &[])) {
        Ok(build) => Ok(Some((base, build))),
        Err(why) if why.may_pass() => Err(why),
        Err(_) => Ok(None),
    }
}

pub(super) fn describe(fetcher: &Fetcher, url: &Url) -> Result<Option<Submission>, Unavailable> {
    let Some((base, build)) = build_at(fetcher, url)? else {
        return Ok(None);
    };
    // A submitted build may have been restarted, so it is dated by its submission.
    Ok(build.run().map(|run| Submission {
        has_own_date: false,
        ..build.submission(&base, &run)
    }))
}

pub(super) fn locate(
    fetcher: &Fetcher,
    url: &Url,
    link: &Link,
) -> Result<Option<Located>, Unavailable> {
    let Some((base, rest)) = url.path().rsplit_once("/build/") else {
        return Ok(None);
    };
    let raw = |rest: String| Located::from(with_path(url, &format!("{base}/build/{rest}/raw")));
    let segments = Vec::from_iter(
        rest.trim_end_matches('/')
            .trim_end_matches("/tail")
            .split('/'),
    );
    Ok(Some(match segments[..] {
        [id] if is_number(id) && !link.only_inputs => {
            let build = build_at(fetcher, url)?.map(|(_, build)| build);
            let mut located = raw(format!("{id}/log"));
            let mut limit = build.as_ref().and_then(HydraBuild::limit_reached);
            if link.outcome == Outcome::DependencyFailed
                || build
                    .as_ref()
                    .is_some_and(|build| build.buildstatus == Some(DEPENDENCY_FAILED))
            {
                let page = fetcher.small(url, PAGE_LIMIT)?;
                let missing = || {
                    Unavailable::Lasting(
                        "of the dependency is not linked from the build's page".into(),
                    )
                };
                let step = FailedStep::on(&String::from_utf8_lossy(&page)).ok_or_else(missing)?;
                limit = step.limit;
                located = Located {
                    dependency: step.derivation,
                    ..raw(step.log)
                };
            }
            Located {
                sequel: limit.map(Limit::last_line).unwrap_or_default().into(),
                version: build.and_then(|build| build.version()),
                ..located
            }
        }
        [id] | [id, "log"] if is_number(id) => raw(format!("{id}/log")),
        [id, "nixlog", step] if is_number(id) && is_number(step) => {
            raw(format!("{id}/nixlog/{step}"))
        }
        [id, "step", step, "log"] if is_number(id) && is_number(step) => {
            raw(format!("{id}/step/{step}/log"))
        }
        _ => return Ok(None),
    }))
}
