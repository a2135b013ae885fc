//! Stores reports, each once, with their logs.

pub mod arrivals;
pub mod dates;
mod jails;
pub mod logs;
pub mod mute_request;
pub mod reports;
pub mod series;
pub mod submitted;
