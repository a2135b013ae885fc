//! Reports and build data in, problems out; and what of a problem is news to a recipient. Pure.
//!
//! A port's failures are always worked out from all of its reports in the order of their
//! builds, so the order in which mail arrives cannot matter.

pub mod broken;

pub mod circumstances;
pub mod commits;
pub mod copy;
pub mod development;
mod failure;
mod follow;
mod good_builds;
mod group;
mod history;
mod id;
pub mod jail;
pub mod mute;
pub mod news;
pub mod note;
pub mod problem;
mod progress;
mod reporters;
pub mod retirement;
pub mod revision;
pub mod same;
mod stored;
pub mod target_pattern;
pub mod telling;

pub use failure::{Awaited, Before, End, Ending, Failure, State, TargetState, UNSEEN_AFTER};
pub use follow::{Followed, Move, comparison_of, follow, follow_part};
pub use good_builds::{GoodBuild, PortRecord};
pub use id::{CauseId, DigestId, FailureId, Id, RecipientId};
pub use progress::NextStep;
pub use revision::PortChange;
pub use stored::{Basis, Blocked, DiagnosedReport, StoredReport, TargetKey};
