//! Turns build-failure mail into one de-duplicated digest per maintainer.
//!
//! docs/architecture.md has the map of these modules, and the one way in which they import.

mod base;
mod cli;
mod config;
mod daemon;
mod deliver;
mod diagnose;
mod digest;
mod fetch;
mod intake;
mod mail;
mod pipeline;
mod poudriere;
mod present;
mod publish;
mod query;
mod source;
mod store;
mod suspect;
mod system;
mod track;
mod triage;

fn main() -> std::process::ExitCode {
    system::memory::release_promptly();
    cli::main()
}
