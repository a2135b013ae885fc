//! A nixbot link: one attribute, or a whole build with a report for each attribute that failed.

use anyhow::{Context, Result, anyhow};

use super::submitter::{Receipt, Submitter, try_later};
use crate::diagnose::{Known, Verdict, saved_page};
use crate::fetch::Fetcher;
use crate::fetch::nixbot::{Details, NixbotBuild, NixbotFailure, NixbotSummary};
use crate::intake::submission::Submission;

fn nothing_opened(why: &str) -> Receipt {
    Receipt {
        submitted: false,
        detail: format!("{why}, so no failure was opened."),
    }
}

/// Names the port and the target after an attribute.
fn name_after(attribute: &str, mut submission: Submission) -> Submission {
    let facts = saved_page::attribute_facts(attribute);
    // `--target` goes before the attribute's own system only together with `--port`.
    if submission.port.is_none() {
        submission.target = facts.target.clone().or(submission.target);
    }
    submission.learn(&facts);
    submission.target.get_or_insert("default".into());
    submission
}

impl Submitter<'_> {
    /// Submits the attribute that the link names, or else the outcome of the whole build.
    pub(super) fn nixbot(&self, fetcher: &Fetcher, build: &NixbotBuild) -> Result<Vec<Receipt>> {
        let summary = build.summary(fetcher);
        let details = match build.details(fetcher) {
            // Without its branch, a pull request's success would pass for a fix of main.
            Err(why) if why.may_pass() && summary.is_ok() => {
                return Err(anyhow!("the build's branch {why}").context(try_later()));
            }
            other => other.unwrap_or_default(),
        };
        let blank = Submission {
            build: Some(build.name().to_owned()),
            // Every flake has attributes of the same names.
            flavor: Some(details.branch(build.project()).spelling()),
            log_url: Some(self.args.input.clone()),
            ..self.blank()
        };
        let Some(attribute) = build.attribute() else {
            let summary = summary
                .map_err(|why| anyhow!("the build's summary {why}"))
                .context(try_later())?;
            return self.whole_build(fetcher, build, &blank, &summary, &details);
        };

        // A stored Nix log records no result, so the verdict comes from the API.
        let summary = summary.ok();
        let mut failures = summary.iter().flat_map(|summary| &summary.failures);
        let failure = failures.find(|failure| failure.attr == attribute);
        let has_built = details.built().any(|built| built == attribute)
            || summary.as_ref().is_some_and(NixbotSummary::has_succeeded);
        let verdict = match self.known().verdict {
            None if failure.is_some() => Some(Verdict::Failed),
            None if has_built => Some(Verdict::Succeeded),
            None if details.was_cancelled(&attribute) => {
                return Ok(vec![nothing_opened("The attribute was cancelled")]);
            }
            given => given,
        };
        Ok(vec![self.attribute(
            fetcher,
            name_after(&attribute, blank),
            verdict,
            failure,
        )?])
    }

    /// Submits a build's success, its evaluation error, or each attribute that has an outcome.
    fn whole_build(
        &self,
        fetcher: &Fetcher,
        build: &NixbotBuild,
        blank: &Submission,
        summary: &NixbotSummary,
        details: &Details,
    ) -> Result<Vec<Receipt>> {
        let whole = Submission {
            port: blank.flavor.clone(),
            target: Some("evaluation".into()),
            ..blank.clone()
        };
        if summary.has_succeeded() {
            let detail = "The build succeeded, so no failure was opened; the open ones of its branch are now fixed.";
            return Ok(vec![self.put(
                &Submission {
                    whole_build: true,
                    ..whole
                },
                &[],
                detail.into(),
            )?]);
        }
        if let Some(error) = &summary.error
            && summary.failures.is_empty()
            && !summary.is_cancelled()
        {
            let submission = Submission {
                phase: Some("evaluation".into()),
                has_log: true,
                ..whole
            };
            let failed = Known {
                verdict: Some(Verdict::Failed),
                phase: None,
            };
            return Ok(vec![
                self.log(submission, self.diagnose(&mut error.as_bytes(), failed)?)?,
            ]);
        }

        let of_attribute = |attribute: &str| {
            let log_url = Some(build.page_of(attribute).into());
            name_after(
                attribute,
                Submission {
                    port: None,
                    log_url,
                    ..blank.clone()
                },
            )
        };
        for attribute in details.built() {
            self.put(
                &Submission {
                    implied: true,
                    ..of_attribute(attribute)
                },
                &[],
                String::new(),
            )?;
        }
        if summary.failures.is_empty() {
            let why = if summary.is_cancelled() {
                "The build was cancelled"
            } else {
                "The build shows no failure so far"
            };
            return Ok(vec![nothing_opened(why)]);
        }
        let submit = |failure: &NixbotFailure| {
            self.attribute(
                fetcher,
                of_attribute(&failure.attr),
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
        verdict: Option<Verdict>,
        failure: Option<&NixbotFailure>,
    ) -> Result<Receipt> {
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
