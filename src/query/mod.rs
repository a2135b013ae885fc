//! Loads problems from the state with all that people are shown of them. It never writes.

pub mod details;
mod view;

pub use view::View;
