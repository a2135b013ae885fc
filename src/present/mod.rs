//! The one model of what people see: failures, their groups and ranks, and the words for them.
//!
//! The digest, chat, `list`, `show`, the site and `triage` only lay this model out.

pub mod advice;
pub mod broken_reason;
mod calendar;
pub mod extent;
pub mod grid;
pub mod group;
pub mod json;
pub mod links;
pub mod missing;
pub mod overview;
pub mod progress;
pub mod shorten;
pub mod story;
pub mod templates;
pub mod wording;
