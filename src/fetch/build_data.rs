//! Fetches a poudriere jail's index of builds, and the data of those that may show a fix.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub use super::client::Validators;
use super::{Ask, Fetcher, Unavailable, parse_json};
use crate::report::build_data::{BUILDS_KEPT, Build, number};
use crate::sanitize::one_line;
use crate::time::Time;

/// The cluster's largest are some tens of megabytes.
const SIZE_LIMIT: u64 = 256 << 20;

/// The data of a build older than this many is not expected to turn up later.
const BUILDS_AWAITED: usize = 3;

/// What to ask about one jail.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The jail's folder, ending in a slash.
    pub url: String,
    pub validators: Validators,
    /// By name and start: a build that is run again keeps its name.
    pub already_read: HashSet<(String, Time)>,
    /// The builds in which the open failures were last seen, and the earliest such time.
    pub failing_builds: HashSet<String>,
    pub failing_since: Time,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Empty unless every wanted build was read, so that the rest are asked for again.
    pub validators: Validators,
    pub builds: Vec<Build>,
    /// Why some build that is there could not be read.
    pub trouble: Option<Unavailable>,
}

#[derive(Deserialize)]
struct Index {
    /// `latest` is a string among the objects.
    builds: HashMap<String, Value>,
}

fn is_finished(summary: &Value) -> bool {
    summary["status"]
        .as_str()
        .is_some_and(|status| status.starts_with("done") || status.starts_with("stopped"))
}

/// A finished build in a jail's index.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub started: Time,
    pub ended: Time,
}

impl Question {
    fn data_url(&self, folder: &str) -> Result<Url, Unavailable> {
        Url::parse(&format!("{}{folder}.data.json", self.url)).map_err(|_| Unavailable::Unlisted)
    }
}

impl Fetcher {
    /// Reads the jail's index if it changed, and then the finished builds not read before.
    pub fn build_data(&self, question: &Question) -> Result<Answer, Unavailable> {
        let (validators, index) = self.index(question)?;
        Ok(self.builds(question, index, validators))
    }

    /// Empty if the index has not changed.
    pub fn index(&self, question: &Question) -> Result<(Validators, Vec<Listed>), Unavailable> {
        let body = self.get(&question.data_url("")?, Ask::Changed(&question.validators))?;
        if body.unchanged {
            return Ok((question.validators.clone(), Vec::new()));
        }
        let validators = body.validators.clone();
        let Index { builds } = parse_json(body, SIZE_LIMIT)?;
        let is_name =
            |name: &str| one_line(name, 200) == name && !name.contains(['/', '?', '#', ' ']);
        let finished = builds
            .into_iter()
            .filter(|(name, summary)| is_name(name) && is_finished(summary));
        let listed = finished.filter_map(|(name, summary)| {
            let started = Time::from_seconds(number(&summary["started"])?);
            Some(Listed {
                name,
                started,
                ended: number(&summary["ended"]).map_or(started, Time::from_seconds),
            })
        });
        Ok((validators, listed.collect()))
    }

    /// Reads the builds of `index` that the question needs. The answer has the index's `validators`
    /// only if all of them could be read.
    pub fn builds(
        &self,
        question: &Question,
        mut index: Vec<Listed>,
        validators: Validators,
    ) -> Answer {
        index.retain(|build| {
            build.started >= question.failing_since || question.failing_builds.contains(&build.name)
        });
        index.sort_by_key(|build| std::cmp::Reverse(build.started));
        let mut answer = Answer {
            validators,
            ..Answer::default()
        };
        for (age, Listed { name, started, .. }) in index.into_iter().take(BUILDS_KEPT).enumerate() {
            if question.already_read.contains(&(name.clone(), started)) {
                continue;
            }
            let body = question
                .data_url(&format!("{name}/"))
                .and_then(|url| self.get(&url, Ask::Whole));
            match body.and_then(|body| parse_json::<Build>(body, SIZE_LIMIT)) {
                Ok(build) => answer.builds.push(Build {
                    name,
                    started,
                    ..build
                }),
                Err(Unavailable::Gone(_)) if age >= BUILDS_AWAITED => answer.builds.push(Build {
                    name,
                    started,
                    ..Build::default()
                }),
                Err(error) => {
                    tracing::info!("the data of build {name} under {} {error}", question.url);
                    answer.validators = Validators::default();
                    let is_host_down = error.may_pass();
                    if !matches!(error, Unavailable::Gone(_)) {
                        answer.trouble = Some(error);
                    }
                    if is_host_down {
                        break;
                    }
                }
            }
        }
        answer
    }
}
