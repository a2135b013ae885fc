//! The one decision whether two reports of a port are the same failure.
//!
//! A wrong merge hides a failure, and is worse than a repeat. So a report is only ever compared
//! with the one that opened a failure, and never in a chain through those in between.

use super::DiagnosedReport;
use crate::diagnose::{Evidence, Fingerprint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Same(Likeness),
    Different(Difference),
}

/// Why a report belongs to a failure, in words that follow "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Likeness {
    #[strum(to_string = "both start with the same error")]
    FirstError,
    #[strum(to_string = "the first error of one is among the errors of the other")]
    AnotherOrder,
    #[strum(to_string = "a test that failed in the build before it still fails")]
    SameTest,
    #[strum(to_string = "no error was found in either, and they end with the same words")]
    LastWords,
    #[strum(to_string = "its log was not read, and the two mails show the same error")]
    Mail,
    #[strum(
        to_string = "its mail shows no error, and the port was already failing in the same phase"
    )]
    NothingKnown,
    /// The report then stands for the failure in later comparisons.
    #[strum(to_string = "it has the error of a failure that was known only from its mail")]
    Explains,
}

/// Why a report does not belong to a failure, in words that follow "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Difference {
    #[strum(to_string = "neither log has the other's first error")]
    Errors,
    #[strum(to_string = "no error was found in either, and they end with other words")]
    LastWords,
    #[strum(to_string = "an error was found in only one of them")]
    OnlyOneError,
    #[strum(to_string = "they failed in different phases")]
    Phase,
    #[strum(to_string = "only one of them failed in a dependency")]
    Dependency,
    #[strum(to_string = "one of them shows no error to compare, and the earlier failure had ended")]
    Over,
}

impl Likeness {
    /// Returns whether the report shows nothing of its own build's errors that can be relied on.
    pub fn is_assumed(self) -> bool {
        matches!(self, Likeness::Mail | Likeness::NothingKnown)
    }
}

/// Compares a report with the `opener` of a failure. `is_open` says whether that failure still
/// failed on some target when the report's build began.
pub fn same_failure(opener: &DiagnosedReport, report: &DiagnosedReport, is_open: bool) -> Sameness {
    use Evidence::{Errors, LastWords, Unknown};
    use Sameness::{Different, Same};

    let phases = opener
        .diagnosis
        .phase
        .as_ref()
        .zip(report.diagnosis.phase.as_ref());
    let phases_differ = phases.is_some_and(|(theirs, ours)| theirs != ours);
    match (&opener.diagnosis.evidence, &report.diagnosis.evidence) {
        (Errors(theirs), Errors(ours)) if theirs.first() == ours.first() => {
            Same(Likeness::FirstError)
        }
        (Errors(theirs), Errors(ours)) if starts_in(theirs, ours) || starts_in(ours, theirs) => {
            Same(Likeness::AnotherOrder)
        }
        (Errors(_), Errors(_)) if is_echoed(report, opener) => Same(Likeness::Mail),
        (Errors(_), Errors(_)) if is_echoed(opener, report) => Same(Likeness::Explains),
        (Errors(_), Errors(_)) => Different(Difference::Errors),
        (Errors(_), LastWords(_)) | (LastWords(_), Errors(_)) => {
            Different(Difference::OnlyOneError)
        }
        _ if phases_differ => Different(Difference::Phase),
        (LastWords(theirs), LastWords(ours)) if theirs == ours => Same(Likeness::LastWords),
        (LastWords(_), LastWords(_)) => Different(Difference::LastWords),
        _ if !is_open => Different(Difference::Over),
        (_, Unknown) => Same(Likeness::NothingKnown),
        // The port's own error does not explain why a dependency failed.
        (Unknown, _) if opener.report.outcome != report.report.outcome => {
            Different(Difference::Dependency)
        }
        (Unknown, _) => Same(Likeness::Explains),
    }
}

/// Returns whether the first of `errors` is among the `others`. A parallel build prints its errors
/// in any order, so that is as good as having the same first.
fn starts_in(errors: &[Fingerprint], others: &[Fingerprint]) -> bool {
    errors.first().is_some_and(|first| others.contains(first))
}

/// Returns whether `cut` is known only from a cut mail, whose first error the mail of `whole`
/// showed too. The end of a cut mail may show only a later effect of the real error.
fn is_echoed(cut: &DiagnosedReport, whole: &DiagnosedReport) -> bool {
    !cut.basis.is_log() && starts_in(cut.diagnosis.evidence.fingerprints(), &whole.echoes)
}
