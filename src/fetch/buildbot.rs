//! Buildbot: from the ids in a link's fragment, through the REST API, to the failed step's log.

use serde::Deserialize;
use url::Url;

use super::link::{Located, is_number, with_path};
use super::{Fetcher, Unavailable};
use crate::base::sanitize::one_line;

const FAILURE: u8 = 2;
const EXCEPTION: u8 = 4;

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

pub fn locate(fetcher: &Fetcher, url: &Url) -> Result<Option<Located>, Unavailable> {
    let ids: Vec<_> = url
        .fragment()
        .unwrap_or_default()
        .trim_start_matches('/')
        .split('/')
        .collect();
    let ["builders", builder, "builds", build, ..] = ids[..] else {
        return Ok(None);
    };
    if !is_number(builder) || !is_number(build) {
        return Ok(None);
    }
    let base = url.path().trim_end_matches('/');
    let api = |rest: &str| {
        with_path(
            url,
            &format!("{base}/api/v2/builders/{builder}/builds/{build}/steps{rest}"),
        )
    };
    let missing = |what: &str| Unavailable::Lasting(format!("could not be found: {what}"));
    let Steps { steps } = fetcher.json(&api(""))?;
    let step = steps
        .iter()
        .find(|step| matches!(step.results, Some(FAILURE | EXCEPTION)))
        .ok_or_else(|| missing("no step failed"))?;
    let Logs { logs } = fetcher.json(&api(&format!("/{}/logs", step.number)))?;
    // LLVM gives each failed test a log of its own.
    let preference = |log: &&StepLog| {
        (
            !log.name.starts_with("FAIL:"),
            log.name != "stdio",
            log.name != "err.text",
        )
    };
    let log = logs
        .iter()
        .min_by_key(preference)
        .ok_or_else(|| missing("the failed step has no log"))?;
    Ok(Some(Located {
        url: api(&format!("/{}/logs/{}/raw", step.number, log.slug)),
        phase: Some(one_line(&step.name, 200)),
    }))
}
