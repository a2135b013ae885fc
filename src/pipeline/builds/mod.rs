//! Follows poudriere's build data.

pub mod good_logs;
pub mod jails;
pub mod recoveries;
pub mod succession;
pub mod survey;
