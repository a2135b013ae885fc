//! Log bytes in, an [`Analysis`] out. Never touches a file, a socket or the clock.
//!
//! [`Scan`] follows the dialect's marks and keeps only the text of the step that failed.
//! `parse` turns that text into diagnostics, `jobs` works out which of them stopped the build, and
//! `choose` picks the headline. Its excerpt, fingerprint and family are made from its fields.

mod analysis;
mod breakages;
mod category;
mod choose;
mod cutter;
mod decode;
mod diagnoser;
mod diagnostic;
mod dialect;
mod excerpt;
mod family;
mod fingerprint;
mod inputs;
mod jobs;
mod kind;
mod lazy_regex;
mod lit;
mod matcher;
mod missing_dependency;
mod needles;
mod outline;
mod parse;
mod particulars;
mod recognise;
mod remedy;
mod rows;
mod rule;
pub mod saved_page;
mod scan;
pub mod schema;
mod stable;
mod step;
mod subject;
mod surroundings;
#[cfg(test)]
mod tests;

pub use diagnoser::{Diagnoser, VERSION};

pub use analysis::{Analysis, Diagnosis, Evidence, Known, Line};

pub use category::Category;
pub use choose::Candidate;
pub use family::{Culprit, Family};
pub use fingerprint::Fingerprint;
pub use inputs::{BuildInputs, Dependency, split_at_version};
pub use missing_dependency::{Lack, Thing};
pub use outline::{Facts, Verdict};
pub use particulars::Particulars;
pub use remedy::Remedy;
pub use rule::{Meaning, UserRule};
pub use scan::Scan;
pub use surroundings::{Nearby, is_installed};
