//! Log bytes in, an [`Analysis`] out. Never touches a file, a socket or the clock.
//!
//! [`Scan`] follows the dialect's marks and keeps only the text of the step that failed.
//! The rules then run on that text alone.

mod category;
mod choose;
mod dialect;
mod excerpt;
mod fingerprint;
mod outline;
mod rows;
mod rule;
mod rules;
pub mod saved_page;
mod scan;
mod subject;
#[cfg(test)]
mod tests;

pub use category::Category;
pub use fingerprint::Fingerprint;
pub use outline::{Facts, Verdict};
pub use rule::{Diagnoser, UserRule};
pub use scan::Scan;

use choose::Hits;
use outline::Outline;
use rows::Row;
use rule::Rank;

/// For each version of the rules, a hash of this module's code. A test fails until a change here
/// has appended its hash, which makes the daemon diagnose its stored reports again. The first
/// version had no hash.
const VERSIONS: &[u64] = &[0, 0xedb0_e5f1_d2dc_a0f2];
pub const VERSION: u32 = VERSIONS.len() as u32;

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

/// All that was learned from one log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    pub dialect: Option<&'static str>,
    /// `None` if the log shows neither a failure nor its builder's mark of success.
    pub verdict: Option<Verdict>,
    pub facts: Facts,
    pub diagnosis: Diagnosis,
}

/// What a log says about why its build failed. This is the part that is stored with a report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    pub phase: Option<String>,
    pub category: Option<Category>,
    pub headline: Option<Line>,
    pub excerpt: Vec<Line>,
    pub evidence: Evidence,
    /// The headline's fingerprint is specific enough to join different ports.
    pub distinctive: bool,
    /// No tool is seen to have stopped at the headline, or there is none. If part of the log is
    /// missing, the real error may lie there.
    pub guess: bool,
}

/// What there is to compare one failed build with another.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Evidence {
    /// The first few different errors, the headline's first. There is at least one, and the
    /// excerpt shows them all.
    Errors(Vec<Fingerprint>),
    /// No error was found in a whole log, so it is known by what it said before it gave up.
    LastWords(Fingerprint),
    /// Only part of the log was read, and that shows nothing.
    #[default]
    Unknown,
}

impl Evidence {
    pub fn fingerprints(&self) -> &[Fingerprint] {
        match self {
            Evidence::Errors(errors) => errors,
            Evidence::LastWords(words) => std::slice::from_ref(words),
            Evidence::Unknown => &[],
        }
    }

    /// The fingerprint of the headline, or of the last words.
    pub fn first(&self) -> Option<Fingerprint> {
        self.fingerprints().first().copied()
    }

    pub fn is_known(&self) -> bool {
        *self != Evidence::Unknown
    }
}

impl Diagnoser {
    pub fn diagnose(&self, log: &[u8], known: Known) -> Analysis {
        let mut scan = Scan::new(self, known);
        scan.feed(log);
        scan.finish().0
    }

    fn judge(&self, rows: &[Row], outline: Outline, known: Known) -> Analysis {
        let told = known.verdict.or(outline.verdict);
        let hits = match told {
            Some(Verdict::Succeeded) => Hits::default(),
            _ => Hits::of(rows, self),
        };
        let verdict = told.or(hits.show_failure(rows).then_some(Verdict::Failed));
        let phase = known.phase.or(outline.phase);
        let mut diagnosis = match verdict {
            Some(Verdict::Failed) => describe(rows, &hits),
            _ => Diagnosis {
                excerpt: excerpt::ending(rows),
                ..Diagnosis::default()
            },
        };
        if verdict == Some(Verdict::Failed)
            && diagnosis.category.is_none_or(|c| c == Category::Other)
        {
            diagnosis.category = phase
                .as_deref()
                .and_then(Category::of_phase)
                .or(diagnosis.category);
        }
        diagnosis.phase = phase;
        Analysis {
            dialect: None,
            verdict,
            facts: outline.facts,
            diagnosis,
        }
    }
}

fn describe(rows: &[Row], hits: &Hits) -> Diagnosis {
    let Some(best) = hits.best() else {
        return Diagnosis {
            excerpt: excerpt::unexplained(rows, hits),
            evidence: fingerprint::of_last_words(rows, hits, None)
                .map_or(Evidence::Unknown, Evidence::LastWords),
            guess: true,
            ..Diagnosis::default()
        };
    };
    let lead = fingerprint::Essence::of(rows, best);
    let mut fingerprints = vec![lead.fingerprint];
    let mut others = Vec::new();
    for hit in hits.peers(best) {
        let print = fingerprint::Essence::of(rows, hit).fingerprint;
        if !fingerprints.contains(&print) {
            fingerprints.push(print);
            others.push(hit);
        }
        if fingerprints.len() == FIRST_ERRORS {
            break;
        }
    }
    let stopped_it = best.confirmed || hits.last_words(rows).first() == Some(&best.index);
    let is_sure = best.rule.rank == Rank::Kill || (best.rule.rank == Rank::Cause && stopped_it);
    if !is_sure {
        // Such a line may be harmless, and recur in failures whose real errors no rule knows. What
        // tells those apart is how they end.
        let with_ending = fingerprint::of_last_words(rows, hits, Some(lead.fingerprint));
        fingerprints = vec![with_ending.unwrap_or(lead.fingerprint)];
    } else if best.rule.rank == Rank::Kill {
        fingerprints.truncate(1);
    }
    // rustc gives a denied lint no code, only a place.
    let points_at_source = best.rule.category == Category::Other
        && rows
            .get(best.index + 1)
            .is_some_and(|row| row.text.trim_start().starts_with("--> "));
    let (headline, excerpt) = excerpt::around(rows, best, &others, hits);
    Diagnosis {
        phase: None,
        category: Some(if points_at_source {
            Category::Compile
        } else {
            best.rule.category
        }),
        headline: Some(headline),
        excerpt,
        evidence: Evidence::Errors(fingerprints),
        distinctive: lead.distinctive && is_sure,
        guess: !is_sure && (best.rule.rank < Rank::Error || !stopped_it),
    }
}
