//! Turns one of nixbot's builds into a submission for each attribute that has an outcome.

use url::Url;

use super::{Details, NixbotBuild, NixbotFailure, NixbotSummary, is_success};
use crate::diagnose::saved_page::attribute_facts;
use crate::intake::report::SOME_ATTRIBUTE;
use crate::intake::submission::{Submission, SubmittedBy};

const EVALUATION: &str = "evaluation";

/// Names the port and the target after an attribute, unless the submission has them.
pub fn name_after(attribute: &str, mut submission: Submission) -> Submission {
    let facts = attribute_facts(attribute);
    // `--target` goes before the attribute's own system only together with `--port`.
    if submission.port.is_none() {
        submission.target = facts.target.clone().or(submission.target);
    }
    submission.learn(&facts);
    submission.target.get_or_insert("default".into());
    submission
}

impl NixbotFailure {
    fn has_status(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    fn quote(&self) -> String {
        [self.log_tail.as_deref(), self.error.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl NixbotBuild<'_> {
    /// Adds to `given` what all of the build's submissions have in common.
    pub fn common(&self, details: &Details, given: Submission) -> Submission {
        let finished = details.build.finished_at.map(Into::into);
        Submission {
            by: SubmittedBy::Nix,
            build: Some(self.name().to_owned()),
            // Every flake has attributes of the same names.
            flavor: Some(details.branch(self.project()).spelling()),
            log_url: Some(self.url.to_string()),
            commit: details.build.commit_sha.clone(),
            dated: finished.unwrap_or(given.dated),
            has_own_date: finished.is_some(),
            ..given
        }
    }

    /// Completes the submission of an attribute that failed, and gives the text that the API
    /// quotes.
    pub fn failure(
        &self,
        summary: &NixbotSummary,
        failure: &NixbotFailure,
        named: Submission,
    ) -> (Submission, String) {
        let mut submission = Submission {
            failed: true,
            has_verdict: true,
            ..named
        };
        if failure.has_status("failed_eval") {
            submission.phase = Some(EVALUATION.into());
        } else if failure.has_status("cached_failure") {
            // It was not tried again. Its error ends in the link to the build that has its log.
            let first = failure
                .error
                .as_ref()
                .and_then(|error| Url::parse(error.split_whitespace().last()?).ok());
            let page = first
                .as_ref()
                .and_then(NixbotBuild::of)
                .map(|first| first.page_of(&failure.attr));
            submission.log_url = page.map(String::from).or(submission.log_url);
            return (submission, String::new());
        } else if failure.has_status("dependency_failed") && failure.log_tail.is_none() {
            // It never ran, so it has no log. It waits for another attribute, and nixbot does not
            // say which.
            let culprits =
                Vec::from_iter(summary.failures.iter().filter(|other| {
                    other.has_status("failed") || other.has_status("cached_failure")
                }));
            let only = culprits.first().filter(|_| culprits.len() == 1);
            submission.dependency = true;
            submission.has_log = true;
            submission.blocker = (!culprits.is_empty())
                .then(|| only.map_or(SOME_ATTRIBUTE, |only| &only.attr).to_owned());
            submission.log_url = only.map(|only| self.page_of(&only.attr).into());
            submission.build_url = submission.build_url.or(Some(self.url.to_string()));
            return (
                submission,
                only.and_then(|only| only.log_tail.clone())
                    .unwrap_or_default(),
            );
        }
        submission.dependency = failure.has_status("dependency_failed");
        (submission, failure.quote())
    }

    /// The build's success, its evaluation error, or the outcomes of its attributes, each with the
    /// text that the API quotes of it. A cancelled build gives only the outcomes that it has
    /// reached.
    pub fn outcomes(
        &self,
        common: &Submission,
        summary: &NixbotSummary,
        details: &Details,
    ) -> Vec<(Submission, String)> {
        let whole = Submission {
            port: common.flavor.clone(),
            target: Some(EVALUATION.into()),
            has_verdict: true,
            ..common.clone()
        };
        let listed = Vec::from_iter(
            details
                .attributes
                .iter()
                .map(|attribute| attribute.attr.clone()),
        );
        let not_built = details
            .attributes
            .iter()
            .filter(|attribute| !is_success(attribute.status.as_deref()));
        let unproven = Vec::from_iter(not_built.map(|attribute| attribute.attr.clone()));
        if summary.has_succeeded() {
            return vec![(
                Submission {
                    whole_build: true,
                    listed,
                    unproven,
                    ..whole
                },
                String::new(),
            )];
        }
        if let Some(error) = summary
            .error
            .as_ref()
            .filter(|_| summary.failures.is_empty() && !summary.is_cancelled())
        {
            return vec![(
                Submission {
                    failed: true,
                    phase: Some(EVALUATION.into()),
                    has_log: true,
                    ..whole
                },
                error.clone(),
            )];
        }
        let named = |attribute: &str| {
            name_after(
                attribute,
                Submission {
                    port: None,
                    log_url: Some(self.page_of(attribute).into()),
                    ..common.clone()
                },
            )
        };
        let built = details.built().map(|attribute| {
            (
                Submission {
                    implied: true,
                    has_verdict: true,
                    ..named(attribute)
                },
                String::new(),
            )
        });
        let failed = summary
            .failures
            .iter()
            .filter(|failure| !failure.has_status("ignored_failure"));
        // Only an evaluation that has run to its end lists all the attributes that there are.
        let is_evaluated = summary.status.as_deref() == Some("failed")
            && summary.error.is_none()
            && !listed.is_empty();
        let evaluated = is_evaluated.then(|| {
            (
                Submission {
                    whole_build: true,
                    implied: true,
                    listed,
                    unproven,
                    ..whole
                },
                String::new(),
            )
        });
        built
            .chain(failed.map(|failure| self.failure(summary, failure, named(&failure.attr))))
            .chain(evaluated)
            .collect()
    }
}
