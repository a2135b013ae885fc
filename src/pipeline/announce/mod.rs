//! Decides who is due a digest and what it says, and records what became of it.

pub mod announcer;
pub mod deliveries;
mod draft;
pub mod due;
mod entry;
mod gather;
mod port_entry;
