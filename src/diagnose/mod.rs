//! Log bytes in, a [`Diagnosis`] out. Never touches a file, a socket or the clock.
//!
//! [`Scan`] follows the dialect's marks and keeps only the text of the step that failed.
//! The rules then run on that text alone.

mod category;
mod choose;
mod dialect;
mod excerpt;
mod fingerprint;
mod outline;
pub mod page;
mod rows;
mod rule;
mod rules;
mod scan;
#[cfg(test)]
mod tests;

pub use category::Category;
pub use fingerprint::Fingerprint;
pub use outline::{Facts, Verdict};
pub use rule::{Diagnoser, UserRule};
pub use scan::Scan;

use choose::Findings;
use outline::Outline;
use rows::Row;
use rule::Rank;

/// Raise this when a change alters headlines or fingerprints: stored logs are then diagnosed
/// again.
pub const VERSION: u32 = 1;

/// A parallel build prints its errors in any order; this many are compared.
const FIRST_ERRORS: usize = 5;

/// A row of an excerpt. Rows may share a line number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: u64,
    pub text: String,
}

/// What the sender of a log already knows. It overrides what the log seems to say.
#[derive(Clone, Debug, Default)]
pub struct Known {
    pub verdict: Option<Verdict>,
    pub phase: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    pub dialect: Option<&'static str>,
    /// `None` if the log shows neither a failure nor its builder's mark of success.
    pub verdict: Option<Verdict>,
    pub phase: Option<String>,
    pub facts: Facts,
    pub finding: Finding,
}

/// The error in a log: the part of a diagnosis that is stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub category: Option<Category>,
    pub headline: Option<Line>,
    pub excerpt: Vec<Line>,
    /// Of the first few different errors, the headline's first.
    pub fingerprints: Vec<Fingerprint>,
    /// The first fingerprint is specific enough to join different ports.
    pub distinctive: bool,
    /// The headline is only the likeliest line, in no error format that a rule knows.
    pub guess: bool,
}

impl Diagnoser {
    pub fn diagnose(&self, log: &[u8], known: Known) -> Diagnosis {
        let mut scan = Scan::new(self, known);
        scan.feed(log);
        scan.finish().0
    }

    fn judge(&self, rows: &[Row], outline: Outline, known: Known) -> Diagnosis {
        let told = known.verdict.or(outline.verdict);
        let findings = match told {
            Some(Verdict::Succeeded) => Findings::default(),
            _ => Findings::of(rows, self),
        };
        let verdict = told.or(findings.show_failure(rows).then_some(Verdict::Failed));
        let phase = known.phase.or(outline.phase);
        let mut finding = match verdict {
            Some(Verdict::Failed) => describe(rows, &findings),
            _ => Finding { excerpt: excerpt::ending(rows), ..Finding::default() },
        };
        if verdict == Some(Verdict::Failed) && finding.category.is_none_or(|c| c == Category::Other) {
            finding.category = phase.as_deref().and_then(Category::of_phase).or(finding.category);
        }
        Diagnosis { dialect: None, verdict, phase, facts: outline.facts, finding }
    }
}

fn describe(rows: &[Row], findings: &Findings) -> Finding {
    let Some(best) = findings.best() else {
        return Finding { excerpt: excerpt::unexplained(rows, findings), ..Finding::default() };
    };
    let lead = fingerprint::Essence::of(rows, best);
    let mut fingerprints = vec![lead.fingerprint];
    let mut others = Vec::new();
    for hit in findings.peers(best) {
        let print = fingerprint::Essence::of(rows, hit).fingerprint;
        if !fingerprints.contains(&print) {
            fingerprints.push(print);
            others.push(hit);
        }
        if fingerprints.len() == FIRST_ERRORS {
            break;
        }
    }
    if best.rule.rank != Rank::Cause {
        // Loosely matched lines recur in unrelated failures, so they must not join reports.
        fingerprints.truncate(1);
    }
    // rustc gives a denied lint no code, only a place.
    let points_at_source = best.rule.category == Category::Other
        && rows.get(best.index + 1).is_some_and(|row| row.text.trim_start().starts_with("--> "));
    let (headline, excerpt) = excerpt::around(rows, best, &others, findings);
    Finding {
        category: Some(if points_at_source { Category::Compile } else { best.rule.category }),
        headline: Some(headline),
        excerpt,
        fingerprints,
        distinctive: lead.distinctive,
        guess: best.rule.rank < Rank::Error,
    }
}
