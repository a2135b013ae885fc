//! A nixbot link: one attribute, or a whole build with a report for each attribute that failed.

use anyhow::{Context, Result, anyhow};

use super::{Receipt, Submitter, try_later};
use crate::diagnose::{Known, Verdict, saved_page};
use crate::fetch::Fetcher;
use crate::fetch::nixbot::{Build, Failure, Summary};
use crate::report::submission::Submission;

const SUCCEEDED: [&str; 2] = ["succeeded", "success"];

impl Submitter<'_> {
    /// Submits the attribute that the link names, or else the outcome of the whole build: its
    /// success, its evaluation error, or each attribute that failed.
    pub(super) fn nixbot(&self, fetcher: &Fetcher, build: &Build) -> Result<Vec<Receipt>> {
        let summary = build.summary(fetcher);
        let succeeded = |summary: &Summary| {
            summary.failures.is_empty()
                && summary
                    .status
                    .as_deref()
                    .is_some_and(|status| SUCCEEDED.contains(&status))
        };
        let blank = Submission {
            build: Some(build.name().to_owned()),
            // Every flake has attributes of the same names.
            flavor: Some(build.project().to_owned()),
            log_url: Some(self.args.input.clone()),
            ..self.blank()
        };
        if let Some(attribute) = build.attribute() {
            // A stored Nix log records no result, so the verdict comes from the API.
            let failure = summary.as_ref().ok().and_then(|summary| {
                summary
                    .failures
                    .iter()
                    .find(|failure| failure.attr == attribute)
            });
            let verdict = if failure.is_some() {
                Some(Verdict::Failed)
            } else if summary.as_ref().is_ok_and(succeeded) {
                Some(Verdict::Succeeded)
            } else {
                None
            };
            return Ok(vec![self.attribute(
                fetcher,
                blank,
                &attribute,
                self.known().verdict.or(verdict),
                failure,
            )?]);
        }
        let summary = summary
            .map_err(|why| anyhow!("the build's summary {why}"))
            .context(try_later())?;
        let whole = Submission {
            port: Some(build.project().to_owned()),
            target: Some("evaluation".into()),
            ..blank.clone()
        };
        if succeeded(&summary) {
            let detail = "The build succeeded, so no failure was opened; its project's open ones \
                 are now fixed."
                .into();
            return Ok(vec![self.put(
                &Submission {
                    whole_build: true,
                    ..whole
                },
                &[],
                detail,
            )?]);
        }
        if let (Some(error), []) = (&summary.error, &summary.failures[..]) {
            let submission = Submission {
                phase: Some("evaluation".into()),
                has_log: true,
                ..whole
            };
            return Ok(vec![self.log(
                submission,
                self.diagnose(
                    &mut error.as_bytes(),
                    Known {
                        verdict: Some(Verdict::Failed),
                        phase: None,
                    },
                )?,
            )?]);
        }
        if summary.failures.is_empty() {
            return Ok(vec![Receipt {
                submitted: false,
                detail: "The build shows no failure so far, so none was opened.".into(),
            }]);
        }
        let submit = |failure: &Failure| {
            let submission = Submission {
                port: None,
                log_url: Some(build.page_of(&failure.attr).into()),
                ..blank.clone()
            };
            self.attribute(
                fetcher,
                submission,
                &failure.attr,
                Some(Verdict::Failed),
                Some(failure),
            )
        };
        summary.failures.iter().map(submit).collect()
    }

    fn attribute(
        &self,
        fetcher: &Fetcher,
        mut submission: Submission,
        attribute: &str,
        verdict: Option<Verdict>,
        failure: Option<&Failure>,
    ) -> Result<Receipt> {
        let facts = saved_page::attribute_facts(attribute);
        // `--target` goes before the attribute's own system only together with `--port`.
        if submission.port.is_none() {
            submission.target = facts.target.clone().or(submission.target);
        }
        submission.learn(&facts);
        submission.target.get_or_insert("default".into());
        submission.dependency = failure
            .and_then(|failure| failure.status.as_ref())
            .is_some_and(|status| status.contains("dependency"));
        let quoted: Vec<_> = failure
            .iter()
            .flat_map(|failure| [&failure.log_tail, &failure.error])
            .flatten()
            .map(String::as_str)
            .collect();
        self.link(
            fetcher,
            submission,
            Known {
                verdict,
                phase: None,
            },
            &quoted.join("\n"),
        )
    }
}
