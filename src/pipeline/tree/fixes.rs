//! Finds the commit that fixed a failure on latest, while quarterly still has the failure.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::base::time::{Time, days};
use crate::config::Config;
use crate::diagnose::{BuildInputs, Dependency};
use crate::intake::ReportId;
use crate::pipeline::alarms::raising::note_trouble;
use crate::poudriere::names::differ_only_in_revision;
use crate::query::View;
use crate::source::git::Git;
use crate::store::{AlarmKind, FixQuestion, Transaction};
use crate::suspect::is_commit;
use crate::track::{Ending, Failure, StoredReport, TargetState};

/// A tree that still lacks a build's commits after this long will never have them.
const ASKED_FOR: Duration = days(30);

/// Queues the log of each good build on latest whose port still fails on quarterly.
pub fn want_fix_logs(store: &Transaction, failures: &[Failure]) -> Result<()> {
    for failure in failures
        .iter()
        .filter(|failure| failure.failing().any(TargetState::is_quarterly))
    {
        for fixed in failure
            .with_fixed_before()
            .filter(|fixed| !fixed.is_quarterly())
        {
            fixed
                .end
                .filter(|end| end.how == Ending::Built)
                .map(|end| store.want_log(end.report))
                .transpose()?;
        }
    }
    Ok(())
}

/// Finds the commits to the port between its last failed build and the good build `stored`, or
/// leaves that to git. `good` has the inputs in the good log, and is empty if that was not had.
pub fn find_fix_commits(
    store: &Transaction,
    config: &Config,
    stored: &StoredReport,
    good: &BuildInputs,
) -> Result<()> {
    let report = &stored.report;
    let Some(port) = store.port_id(&report.farm, &report.port)? else {
        return Ok(());
    };
    let failures = store.failures_of(port)?;
    let mut targets = failures.iter().flat_map(Failure::with_fixed_before);
    let Some(failed) = targets.find(|failed| failed.end.is_some_and(|end| end.report == stored.id))
    else {
        return Ok(());
    };
    let bad = store.inputs(failed.last)?.unwrap_or_default();
    let trees = bad.tree_commit.clone().zip(good.tree_commit.clone());
    // A new PORTREVISION is only a sweep if something that the port is built with has changed too.
    let is_in_good = |old: &Dependency| {
        good.dependencies
            .iter()
            .any(|new| (&new.name, &new.version) == (&old.name, &old.version))
    };
    let has_same_inputs = !bad.dependencies.is_empty()
        && bad.jail == good.jail
        && bad.dependencies.iter().all(is_in_good);
    let by_logs = || {
        let (bad, good) = failed
            .commit
            .as_ref()
            .zip(good.port_commit.clone())
            .filter(|(_, good)| is_commit(good))?;
        let versions = failed.version.as_ref().zip(report.version.as_ref());
        let is_sweep = !has_same_inputs
            && versions.is_some_and(|(bad, good)| differ_only_in_revision(bad, good));
        let is_same = bad.starts_with(&good) || good.starts_with(bad);
        Some(Vec::from_iter((!is_sweep && !is_same).then_some(good)))
    };
    let question = FixQuestion {
        port: report.port.clone(),
        trees: trees.filter(|(bad, good)| is_commit(bad) && is_commit(good)),
        failed: failed.time,
        built: report.time(),
        by_logs: by_logs(),
    };
    match config.ports_tree {
        Some(_) => store.add_fix_question(stored.id, &question),
        None => store.set_fix_commits(stored.id, question.by_logs.unwrap_or_default(), true),
    }
}

/// The job of asking git.
pub struct GitRequest {
    root: PathBuf,
    questions: Vec<(ReportId, FixQuestion)>,
}

/// What git knew. A question that it could not answer, or did not get to, has no answer here.
#[derive(Default)]
pub struct GitResponse {
    asked: Vec<(ReportId, FixQuestion)>,
    answers: HashMap<ReportId, Vec<String>>,
    /// Why git cannot read the repository.
    trouble: Option<String>,
}

impl GitRequest {
    /// Returns `None` if there is nothing to ask. After a new reading of the tree, git is tried in
    /// any case, and is asked again what it could not answer before.
    pub fn new(view: View, has_new_reading: bool) -> Result<Option<GitRequest>> {
        let Some(root) = view.config.ports_tree.clone() else {
            return Ok(None);
        };
        let questions = view.store.fix_questions(!has_new_reading)?;
        Ok((has_new_reading || !questions.is_empty()).then_some(GitRequest { root, questions }))
    }

    /// This blocks, until git's deadline at most.
    pub fn run(self) -> GitResponse {
        let mut answers = HashMap::new();
        let ask_all = |git: Git| -> Result<()> {
            git.history()?;
            for (report, question) in &self.questions {
                answers.extend(answer(&git, question)?.map(|commits| (*report, commits)));
            }
            Ok(())
        };
        let result = Git::of_tree(&self.root).map_or(Ok(()), ask_all);
        let trouble = result.err().map(|error| format!("{error:#}"));
        GitResponse {
            asked: self.questions,
            answers,
            trouble,
        }
    }
}

/// The history between the two logs' trees is the best evidence. Next comes the port's last commit
/// as the logs name it, and last the history between the builds' dates.
fn answer(git: &Git, question: &FixQuestion) -> Result<Option<Vec<String>>> {
    let FixQuestion {
        port,
        failed,
        built,
        ..
    } = question;
    if let Some((bad, good)) = &question.trees
        && let Some(commits) = git.changes(port, &[format!("{bad}..{good}")])?
    {
        return Ok(Some(commits));
    }
    if question.by_logs.is_some() {
        return Ok(None);
    }
    let dates = [
        format!("--since={}", failed.iso()),
        format!("--until={}", built.iso()),
    ];
    // A tree that has not been pulled since knows of no commit yet.
    Ok(git
        .changes(port, &dates)?
        .filter(|commits| !commits.is_empty()))
}

/// Stores git's answers. Where it had none, the logs' answer serves until it has.
pub fn store_git_answers(
    store: &Transaction,
    config: &Config,
    now: Time,
    mut response: GitResponse,
) -> Result<()> {
    for (report, question) in response.asked {
        let answer = response.answers.remove(&report);
        let is_final = answer.is_some() || now.since(question.built) > ASKED_FOR;
        let commits = answer.or(question.by_logs).unwrap_or_default();
        store.set_fix_commits(report, commits, is_final)?;
    }
    let root = config
        .ports_tree
        .iter()
        .map(|root| root.display().to_string());
    note_trouble(
        store,
        now,
        AlarmKind::Git,
        &String::from_iter(root),
        response.trouble.as_deref(),
    )
}
