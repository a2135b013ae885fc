//! Small types and functions that know nothing of builds. Nothing here does I/O.

pub mod address;
pub mod counts;
pub mod globs;
pub mod hash;
pub mod literals;
pub mod markdown;
pub mod retry;
pub mod sanitize;
pub mod secrets;
pub mod table;
pub mod time;
pub mod unpack;
