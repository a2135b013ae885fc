//! What is learned from a log.

use super::category::Category;
use super::choose::Candidate;
use super::family::Family;
use super::fingerprint::Fingerprint;
use super::outline::{Facts, Verdict};
use super::particulars::Particulars;
use super::remedy::Remedy;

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
    /// The lines that were considered for the headline, the best first.
    pub candidates: Vec<Candidate>,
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
    pub family: Option<Family>,
    pub remedy: Option<Remedy>,
    /// How many files a packing list's errors name, if those are more than the excerpt shows.
    pub files_named: Option<u32>,
    pub particulars: Particulars,
    /// No tool is seen to have stopped at the headline, or there is none. If part of the log is
    /// missing, the real error may lie there.
    pub guess: bool,
}

impl Diagnosis {
    /// Returns whether a compiler or a linker has refused the code, as they also do for a missing
    /// header.
    pub fn is_about_code(&self) -> bool {
        let lacks_header = self.category == Some(Category::Dependency)
            && self
                .headline
                .as_ref()
                .is_some_and(|line| line.text.contains("fatal error: "));
        lacks_header || matches!(self.category, Some(Category::Compile | Category::Link))
    }
    /// Adds the failed phase, and what that says where the error says nothing.
    pub(super) fn in_phase(mut self, phase: Option<String>) -> Diagnosis {
        if let Some(phase) = &phase {
            if self
                .category
                .is_none_or(|category| category == Category::Other)
            {
                self.category = Category::of_phase(phase).or(self.category);
            }
            self.remedy = match self.remedy {
                // Only the fetch phase has mirrors and a network.
                Some(Remedy::Mirrors) if !["fetch", "checksum"].contains(&phase.as_str()) => {
                    Some(Remedy::Network)
                }
                Some(Remedy::Network) if phase == "fetch" => None,
                // In any other phase, one of the two packages is the port's own.
                Some(Remedy::Conflict) if !phase.ends_with("-depends") => None,
                remedy => remedy.or(Remedy::of_phase(phase)),
            };
        }
        Diagnosis { phase, ..self }
    }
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
