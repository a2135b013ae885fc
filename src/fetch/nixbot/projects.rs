//! Asks nixbot for the new builds of its projects' branches.

use anyhow::{Result, anyhow};
use serde::Deserialize;

use super::{NixbotBuild, is_success};
use crate::fetch::Unavailable;
use crate::fetch::link::endpoint;
use crate::fetch::poll::{Findings, Poll, Run, Seen};
use crate::intake::submission::Submission;

/// A page has 50 builds. Those of pull requests are among them, and may fill a page.
const PAGES_READ: u32 = 4;

#[derive(Deserialize)]
struct Project {
    forge: String,
    owner: String,
    name: String,
    default_branch: String,
}

#[derive(Deserialize)]
struct BuildPage {
    items: Vec<ListedBuild>,
    #[serde(default)]
    has_next: bool,
}

#[derive(Deserialize)]
struct ListedBuild {
    number: u64,
    branch: Option<String>,
    pr_number: Option<u64>,
    status: String,
    finished_at: Option<jiff::Timestamp>,
}

impl ListedBuild {
    /// Returns `None` unless it is a finished build of this branch itself. A pull request's build
    /// has its base as its branch.
    fn run_of(&self, branch: &str) -> Option<Run> {
        let failed = self.status == "failed";
        let is_own = self.pr_number.is_none() && self.branch.as_deref() == Some(branch);
        let time = self
            .finished_at
            .filter(|_| is_own && (failed || is_success(Some(&self.status))))?;
        Some(Run {
            number: self.number,
            failed,
            time: time.into(),
            status: 0,
        })
    }
}

pub fn poll(poll: &mut Poll, wanted: &[String], branches: &[String]) -> Result<()> {
    let visible: Vec<Project> = poll
        .fetcher
        .json(&endpoint(&poll.farm.url, ["api", "repos"], &[]))
        .map_err(|why| anyhow!("its list of projects {why}"))?;
    let name_of =
        |project: &Project| format!("{}/{}/{}", project.forge, project.owner, project.name);
    let is_named = |project: &Project, name: &String| name_of(project).eq_ignore_ascii_case(name);
    let unknown = wanted
        .iter()
        .filter(|name| !visible.iter().any(|project| is_named(project, name)));
    let mut alerts = Vec::from_iter(unknown.map(|name| poll.lacks("project", name)));
    if wanted.is_empty() && visible.is_empty() {
        alerts.push(format!(
            "{} shows no project. A private one needs a `token_file`.",
            poll.farm.url
        ));
    }
    (poll.hand_over)(Findings {
        alerts,
        ..Findings::default()
    })?;
    let mut result = Ok(());
    for project in visible
        .iter()
        .filter(|project| wanted.is_empty() || wanted.iter().any(|name| is_named(project, name)))
    {
        let branches = if branches.is_empty() {
            std::slice::from_ref(&project.default_branch)
        } else {
            branches
        };
        for branch in branches {
            let name = name_of(project);
            result = result.and(poll.ask(
                &format!("{branch} of {name}"),
                "branch",
                |poll, seen| new_builds(poll, &name, branch, seen),
            ));
        }
    }
    result
}

fn new_builds(
    poll: &Poll,
    project: &str,
    branch: &str,
    seen: &mut Seen,
) -> Result<Vec<(Submission, String)>, Unavailable> {
    let path = || {
        ["repos"]
            .into_iter()
            .chain(project.split('/'))
            .chain(["builds"])
    };
    let mut runs = Vec::new();
    for page in 1..=PAGES_READ {
        let list = endpoint(
            &poll.farm.url,
            ["api"].into_iter().chain(path()),
            &[("branch", branch), ("page", &page.to_string())],
        );
        let BuildPage { items, has_next } = poll.fetcher.json(&list)?;
        runs.extend(items.iter().filter_map(|build| build.run_of(branch)));
        let has_reached_known = seen
            .newest
            .as_ref()
            .is_some_and(|known| items.iter().any(|build| build.number <= known.number));
        if !has_next || has_reached_known || runs.iter().any(|run| !run.failed) {
            break;
        }
    }
    let mut submissions = Vec::new();
    for run in seen.take_deciding(runs, poll.floor) {
        let number = run.number.to_string();
        let page = endpoint(
            &poll.farm.url,
            path().map(|segment| -> &str { segment }).chain([&*number]),
            &[],
        );
        let Some(build) = NixbotBuild::of(&page) else {
            continue;
        };
        // Only a missing list says that the branch is unknown.
        let unreadable =
            |why| Unavailable::Passing(format!("has a build {number}, whose record {why}"));
        let details = build.details(poll.fetcher).map_err(unreadable)?;
        submissions.extend(build.outcomes(
            &build.common(&details, Submission::default()),
            &build.summary(poll.fetcher).map_err(unreadable)?,
            &details,
        ));
    }
    Ok(submissions)
}
