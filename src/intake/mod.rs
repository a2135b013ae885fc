//! Mails in, reports out. Pure.
//!
//! [`recognise`] decides what a mail holds, and [`sender`] has one file for each kind of sender.

mod branch;
pub mod build_entry;
pub mod habits;
pub mod recognise;
pub mod report;
pub mod sender;
pub mod submission;
#[cfg(test)]
mod tests;

pub use branch::Branch;
pub use report::{
    FarmName, LOCAL_FARM, MailedReport, Origin, Outcome, Report, ReportId, Reporter, Times,
    WatchKey, farm_of, link, with_single_slashes,
};
