//! nixbot: the builds of its projects, and what each says of its attributes. Its pages hide lines,
//! so a link to one is turned into that of its raw log.

mod outcomes;
mod projects;

pub use outcomes::name_after;
pub(super) use projects::poll;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::link::{is_number, with_path};
use super::{Fetcher, Unavailable};
use crate::intake::Branch;

/// A link into one build.
pub struct NixbotBuild<'a> {
    url: &'a Url,
    /// What comes before `/repos/`.
    base: &'a str,
    /// `/repos/<forge>/<owner>/<name>/builds/<number>`
    path: &'a str,
    /// What follows `/logs/`.
    log: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct NixbotFailure {
    pub attr: String,
    pub status: Option<String>,
    pub error: Option<String>,
    pub log_tail: Option<String>,
}

#[derive(Deserialize)]
pub struct NixbotSummary {
    pub status: Option<String>,
    /// Why the build as a whole failed, if its evaluation did.
    pub error: Option<String>,
    #[serde(default)]
    pub failures: Vec<NixbotFailure>,
}

/// What a build was run for, and how each of its attributes has fared.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Details {
    build: BuildOrigin,
    attributes: Vec<Attribute>,
}

#[derive(Default, Deserialize)]
struct BuildOrigin {
    branch: Option<String>,
    pr_number: Option<u64>,
    commit_sha: Option<String>,
    finished_at: Option<jiff::Timestamp>,
}

#[derive(Deserialize)]
struct Attribute {
    attr: String,
    status: Option<String>,
}

/// An attribute that was built before is skipped.
fn is_success(status: Option<&str>) -> bool {
    matches!(status, Some("succeeded" | "success" | "skipped_local"))
}

/// Each newer push cancels the running build, so that says nothing about the code.
fn is_cancelled(status: Option<&str>) -> bool {
    status == Some("cancelled")
}

impl NixbotSummary {
    pub fn has_succeeded(&self) -> bool {
        self.failures.is_empty() && is_success(self.status.as_deref())
    }

    pub fn is_cancelled(&self) -> bool {
        is_cancelled(self.status.as_deref())
    }
}

impl Details {
    fn branch(&self, project: &str) -> Branch {
        match self.build.pr_number {
            Some(number) => Branch::PullRequest {
                project: project.to_owned(),
                number: number.to_string(),
            },
            None => Branch::of_project(project, self.build.branch.as_deref()),
        }
    }

    pub fn built(&self) -> impl Iterator<Item = &str> {
        let built = self
            .attributes
            .iter()
            .filter(|attribute| is_success(attribute.status.as_deref()));
        built.map(|attribute| attribute.attr.as_str())
    }

    pub fn lists(&self, name: &str) -> bool {
        self.attributes
            .iter()
            .any(|attribute| attribute.attr == name)
    }

    pub fn was_cancelled(&self, name: &str) -> bool {
        self.attributes
            .iter()
            .any(|attribute| attribute.attr == name && is_cancelled(attribute.status.as_deref()))
    }
}

impl<'a> NixbotBuild<'a> {
    pub fn of(url: &'a Url) -> Option<NixbotBuild<'a>> {
        let start = url.path().find("/repos/")?;
        let (base, rest) = url.path().trim_end_matches('/').split_at_checked(start)?;
        let (path, log) = rest
            .split_once("/logs/")
            .map_or((rest, None), |(path, log)| (path, Some(log)));
        is_number(path.rsplit_once("/builds/")?.1).then_some(NixbotBuild {
            url,
            base,
            path,
            log,
        })
    }

    /// `<forge>/<owner>/<name>/builds/<number>`
    pub fn name(&self) -> &str {
        self.path.trim_start_matches("/repos/")
    }

    /// `<forge>/<owner>/<name>`
    pub fn project(&self) -> &str {
        self.name()
            .rsplit_once("/builds/")
            .map_or(self.name(), |(project, _)| project)
    }

    /// The attribute, unless the link is to the whole build.
    pub fn attribute(&self) -> Option<String> {
        let log = self.log?;
        let log = log.strip_prefix("raw/").unwrap_or(log);
        let attribute = log
            .rsplit_once("/drv/")
            .map_or(log.trim_end_matches(".txt"), |(attribute, _)| attribute);
        Some(
            percent_decode_str(attribute)
                .decode_utf8_lossy()
                .into_owned(),
        )
    }

    pub fn page_of(&self, attribute: &str) -> Url {
        with_path(
            self.url,
            &format!("{}{}/logs/{attribute}", self.base, self.path),
        )
    }

    /// The build's failures, without the attributes that were cancelled.
    pub fn summary(&self, fetcher: &Fetcher) -> Result<NixbotSummary, Unavailable> {
        let mut summary: NixbotSummary = fetcher.json(&self.api("/failures"))?;
        summary
            .failures
            .retain(|failure| !is_cancelled(failure.status.as_deref()));
        Ok(summary)
    }

    pub fn details(&self, fetcher: &Fetcher) -> Result<Details, Unavailable> {
        fetcher.json(&self.api(""))
    }

    fn api(&self, rest: &str) -> Url {
        with_path(self.url, &format!("{}/api{}{rest}", self.base, self.path))
    }

    /// A link to a whole build leads to the log of its first failed attribute.
    pub(super) fn raw_log(&self, fetcher: &Fetcher) -> Result<Url, Unavailable> {
        let raw = match self.log.map(|log| (log, log.rsplit_once("/drv/"))) {
            Some((_, Some((attribute, rest)))) => {
                format!(
                    "{attribute}/drv/{}/raw",
                    rest.split('/').next().unwrap_or(rest)
                )
            }
            Some((log, None)) if log.starts_with("raw/") || log.ends_with(".txt") => log.to_owned(),
            Some((attribute, None)) => format!("raw/{attribute}"),
            None => {
                let first = self.summary(fetcher)?.failures.into_iter().next();
                format!(
                    "raw/{}",
                    first
                        .ok_or_else(|| Unavailable::Lasting(
                            "could not be found: no attribute failed".into()
                        ))?
                        .attr
                )
            }
        };
        Ok(self.page_of(&raw))
    }
}
