//! Buildbot: a builder's builds, and the way from the ids in a link's fragment to the failed step's
//! logs. All goes through its REST API.

use serde::Deserialize;
use url::Url;

use super::json::api_answer;
use super::link::{Located, endpoint, is_number, with_path};
use super::poll::{Poll, Run, Seen};
use super::{Fetcher, Unavailable};
use crate::base::sanitize::one_line;
use crate::base::time::Time;
use crate::intake::sender::buildbot::TARGET;
use crate::intake::submission::{Submission, SubmittedBy};

// The values of `results`. A build that was skipped, retried or cancelled says nothing of the code.
const SUCCESS: u8 = 0;
const WARNINGS: u8 = 1;
const FAILURE: u8 = 2;
const EXCEPTION: u8 = 4;

const BUILDS_LISTED: &str = "100";
/// The logs of this many failed tests are read, each up to [`TEST_LOG_LIMIT`]. All are named.
const TEST_LOGS_READ: usize = 5;
const TEST_LOG_LIMIT: u64 = 256 << 10;

#[derive(Deserialize)]
struct BuilderList {
    builders: Vec<BuilderRecord>,
}

#[derive(Deserialize)]
struct BuilderRecord {
    builderid: u64,
    name: String,
}

#[derive(Deserialize)]
struct BuildList {
    builds: Vec<BuildRecord>,
}

#[derive(Deserialize)]
struct BuildRecord {
    number: u64,
    results: Option<u8>,
    complete_at: Option<i64>,
    /// Each is a pair of its value and its source.
    #[serde(default)]
    properties: serde_json::Value,
}

#[derive(Deserialize)]
struct Steps {
    steps: Vec<BuildbotStep>,
}

#[derive(Deserialize)]
struct BuildbotStep {
    number: u32,
    name: String,
    results: Option<u8>,
}

#[derive(Deserialize)]
struct Logs {
    logs: Vec<StepLog>,
}

#[derive(Deserialize)]
struct StepLog {
    name: String,
    slug: String,
}

/// One builder of one server.
pub struct BuilderLink {
    base: Url,
    id: String,
}

impl BuildRecord {
    fn run(&self) -> Option<Run> {
        let status = self
            .results
            .filter(|results| [SUCCESS, WARNINGS, FAILURE, EXCEPTION].contains(results))?;
        Some(Run {
            number: self.number,
            failed: status >= FAILURE,
            time: Time::from_seconds(self.complete_at?),
            status,
        })
    }
}

impl BuilderLink {
    /// The builder and the number of the build that a link names.
    pub fn of(url: &Url) -> Option<(BuilderLink, &str)> {
        let ids = Vec::from_iter(url.fragment()?.trim_start_matches('/').split('/'));
        let ["builders", id, "builds", number, ..] = ids[..] else {
            return None;
        };
        (is_number(id) && is_number(number)).then(|| {
            (
                BuilderLink {
                    base: with_path(url, url.path()),
                    id: id.to_owned(),
                },
                number,
            )
        })
    }

    fn api(&self, rest: &[&str], query: &[(&str, &str)]) -> Url {
        endpoint(
            &self.base,
            ["api", "v2", "builders", &self.id]
                .iter()
                .chain(rest)
                .copied(),
            query,
        )
    }

    fn submission(&self, name: &str, build: &BuildRecord, run: &Run) -> Submission {
        let link = format!("{}#/builders/{}/builds/{}", self.base, self.id, run.number);
        Submission {
            by: SubmittedBy::Buildbot,
            port: Some(name.to_owned()),
            target: Some(TARGET.into()),
            commit: build.properties["got_revision"][0]
                .as_str()
                .map(String::from),
            log_url: Some(link.clone()),
            build_url: Some(link),
            ..Submission::of_build(run.number, run.failed, run.time)
        }
    }

    /// The builds that are new since the builder was `seen`, and that decide something.
    pub fn new_builds(
        &self,
        fetcher: &Fetcher,
        name: &str,
        seen: &mut Seen,
        floor: Time,
    ) -> Result<Vec<Submission>, Unavailable> {
        let query = [
            ("order", "-number"),
            ("limit", BUILDS_LISTED),
            ("complete", "true"),
            ("property", "got_revision"),
        ];
        let Some(body) =
            fetcher.if_changed(&self.api(&["builds"], &query), &mut seen.validators)?
        else {
            return Ok(Vec::new());
        };
        let BuildList { builds } = api_answer(body)?;
        let runs = seen.take_deciding(builds.iter().filter_map(BuildRecord::run).collect(), floor);
        let submission = |run: &Run| {
            Some(self.submission(
                name,
                builds.iter().find(|build| build.number == run.number)?,
                run,
            ))
        };
        Ok(runs.iter().filter_map(submission).collect())
    }
}

pub(super) fn poll(
    poll: &Poll,
    name: &str,
    seen: &mut Seen,
) -> Result<Vec<(Submission, String)>, Unavailable> {
    let base = poll.farm.url.clone();
    let BuilderList { builders } = poll.fetcher.json(&endpoint(
        &base,
        ["api", "v2", "builders"],
        &[("name", name)],
    ))?;
    let builder = builders
        .iter()
        .find(|builder| builder.name == name)
        .ok_or(Unavailable::Gone("no such builder".into()))?;
    let builds = BuilderLink {
        base,
        id: builder.builderid.to_string(),
    }
    .new_builds(poll.fetcher, name, seen, poll.floor)?;
    Ok(builds
        .into_iter()
        .map(|build| (build, String::new()))
        .collect())
}

pub(super) fn describe(fetcher: &Fetcher, url: &Url) -> Result<Option<Submission>, Unavailable> {
    let Some((builder, number)) = BuilderLink::of(url) else {
        return Ok(None);
    };
    let ask = || -> Result<_, Unavailable> {
        let BuilderList { builders } = fetcher.json(&builder.api(&[], &[]))?;
        let BuildList { builds } =
            fetcher.json(&builder.api(&["builds", number], &[("property", "got_revision")]))?;
        Ok(builders
            .first()
            .zip(builds.first())
            .and_then(|(named, build)| Some(builder.submission(&named.name, build, &build.run()?))))
    };
    ask().or_else(|why| if why.may_pass() { Err(why) } else { Ok(None) })
}

pub(super) fn locate(fetcher: &Fetcher, url: &Url) -> Result<Option<Located>, Unavailable> {
    let Some((builder, number)) = BuilderLink::of(url) else {
        return Ok(None);
    };
    let api = |rest: &[&str]| builder.api(&[&["builds", number, "steps"], rest].concat(), &[]);
    let missing = |what: &str| Unavailable::Lasting(format!("could not be found: {what}"));
    let Steps { steps } = fetcher.json(&api(&[]))?;
    let step = steps
        .iter()
        .find(|step| matches!(step.results, Some(FAILURE | EXCEPTION)))
        .ok_or_else(|| missing("no step failed"))?;
    let step_number = step.number.to_string();
    let Logs { mut logs } = fetcher.json(&api(&[&step_number, "logs"]))?;
    let raw = |log: &StepLog| api(&[&step_number, "logs", &log.slug, "raw"]);
    // LLVM gives each failed test a log of its own. Sorted by name, the same tests give the same
    // text.
    let test_of = |log: &StepLog| {
        Some(
            one_line(log.name.strip_prefix("FAIL:")?, 200)
                .replacen("::", " :: ", 1)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    logs.sort_by_key(|log| {
        (
            test_of(log).is_none(),
            test_of(log),
            log.name != "stdio",
            log.name != "err.text",
        )
    });
    let (first, others) = logs
        .split_first()
        .ok_or_else(|| missing("the failed step has no log"))?;
    let mut sequel = Vec::new();
    for log in others
        .iter()
        .filter(|log| test_of(log).is_some())
        .take(TEST_LOGS_READ - 1)
    {
        sequel.push(b'\n');
        sequel.extend(fetcher.small(&raw(log), TEST_LOG_LIMIT).unwrap_or_default());
    }
    Ok(Some(Located {
        phase: Some(one_line(&step.name, 200)),
        failed_tests: logs.iter().filter_map(test_of).collect(),
        sequel,
        ..raw(first).into()
    }))
}
