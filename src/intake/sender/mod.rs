//! The kinds of sender, and what each is like.
//!
//! The rest of the program never asks which sender a report is from. It asks the report's
//! [`Sender`] about the habit that matters. A new sender is one file and one line in each of
//! [`ALL`] and [`formats`].

pub mod buildbot;
pub mod custom;
pub(super) mod format;
pub mod hydra;
pub mod poudriere;

use super::habits::{GN_BOT, NIX, OTHER, Sender};
use format::MailFormat;

/// Every sender that a stored report can have.
pub static ALL: &[&Sender] = &[
    &hydra::SENDER,
    &buildbot::SENDER,
    &poudriere::SENDER,
    &poudriere::SUBMITTED,
    &custom::REPEATING,
    &hydra::UNENDING,
    &NIX,
    &GN_BOT,
    &OTHER,
];

/// The mail formats of the built-in senders, in the order in which they are tried.
pub fn formats() -> impl Iterator<Item = &'static MailFormat> {
    [&hydra::FORMAT, &buildbot::FORMAT, &poudriere::FORMAT].into_iter()
}
