//! Loads problems from the state with all that people are shown of them, and finds what a name
//! means.
//!
//! The commands, the site and the digests all read through here. Nothing here writes.

pub mod audience;
mod dependencies;
pub mod details;
pub mod problems;
pub mod resolve;
mod view;

pub use view::View;
