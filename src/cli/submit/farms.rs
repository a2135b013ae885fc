//! A link to a build of Hydra, nixbot, Buildbot or a GN bot. The farm says what was built, so the
//! link needs no flags.

use anyhow::{Context, Result, anyhow};

use super::submitter::{Receipt, Submitter, try_later};
use crate::diagnose::{Known, Verdict};
use crate::fetch::Fetcher;
use crate::fetch::nixbot::{NixbotBuild, NixbotSummary, name_after};
use crate::intake::submission::Submission;

fn nothing_opened(why: &str) -> Vec<Receipt> {
    vec![Receipt {
        submitted: false,
        detail: format!("{why}, so no failure was opened."),
    }]
}

impl Submitter<'_> {
    /// Submits a build as its farm has `described` it. The flags go before the farm's word.
    pub(super) fn described(&self, fetcher: &Fetcher, described: Submission) -> Result<Receipt> {
        let given = self.blank();
        let submission = Submission {
            job: described.job.filter(|_| given.port.is_none()),
            port: given.port.or(described.port),
            target: given.target.or(described.target),
            build: given.build.or(described.build),
            build_url: given.build_url.or(described.build_url),
            farm: given.farm,
            maintainer: given.maintainer,
            dated: if described.has_own_date {
                described.dated
            } else {
                given.dated
            },
            ..described
        };
        self.outcome(fetcher, submission, "")
    }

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
        let common = build.common(&details, self.blank());
        let Some(attribute) = build.attribute() else {
            let summary = summary
                .map_err(|why| anyhow!("the build's summary {why}"))
                .context(try_later())?;
            let mut receipts = Vec::new();
            for (submission, quote) in build.outcomes(&common, &summary, &details) {
                if submission.implied {
                    self.put(&submission, &[], String::new())?;
                } else if submission.whole_build {
                    let detail = "The build succeeded, so no failure was opened; the open ones of its branch are now fixed.";
                    receipts.push(self.put(&submission, &[], detail.into())?);
                } else {
                    receipts.push(self.outcome(fetcher, submission, &quote)?);
                }
            }
            let why = if summary.is_cancelled() {
                "The build was cancelled"
            } else {
                "The build shows no failure so far"
            };
            return Ok(if receipts.is_empty() {
                nothing_opened(why)
            } else {
                receipts
            });
        };

        // A stored Nix log records no result, so the verdict comes from the API.
        let (summary, named) = (summary.ok(), name_after(&attribute, common));
        let failed = summary.as_ref().and_then(|summary| {
            Some((
                summary,
                summary
                    .failures
                    .iter()
                    .find(|failure| failure.attr == attribute)?,
            ))
        });
        let (submission, quote) = match failed {
            Some((summary, failure)) => build.failure(summary, failure, named),
            None if self.known().verdict.is_none() && details.was_cancelled(&attribute) => {
                return Ok(nothing_opened("The attribute was cancelled"));
            }
            None => {
                let has_built = details.built().any(|built| built == attribute)
                    || (summary.as_ref().is_some_and(NixbotSummary::has_succeeded)
                        && !details.lists(&attribute));
                (
                    Submission {
                        has_verdict: has_built,
                        ..named
                    },
                    String::new(),
                )
            }
        };
        Ok(vec![self.outcome(fetcher, submission, &quote)?])
    }

    /// Submits one outcome with its log, or with the `quote` if that is all that can be had.
    fn outcome(&self, fetcher: &Fetcher, submission: Submission, quote: &str) -> Result<Receipt> {
        let of_farm = if submission.failed {
            Verdict::Failed
        } else {
            Verdict::Succeeded
        };
        let known = Known {
            verdict: self
                .known()
                .verdict
                .or(submission.has_verdict.then_some(of_farm)),
            phase: None,
        };
        if submission.has_log {
            self.log(submission, self.diagnose(&mut quote.as_bytes(), known)?)
        } else {
            self.link(fetcher, submission, known, quote)
        }
    }
}
