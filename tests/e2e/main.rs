//! The real binary against real servers on loopback. `tests/run` installs them.

mod advice;
mod analyze;
mod browser;
mod channels;
mod commands;
mod crashes;
mod defaults;
mod delivery;
mod farms;
mod guide;
mod imap;
mod log_hosts;
mod main_job;
mod metrics;
mod missing;
mod planning;
mod polling;
mod poudriere;
mod project;
mod providers;
mod rig;
mod service;
mod silence;
mod triage;
mod upgrade;
