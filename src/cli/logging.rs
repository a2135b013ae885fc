//! Logs go to the journal when stderr does, and otherwise to stderr.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => LevelFilter::WARN,
        1 => LevelFilter::INFO,
        _ => LevelFilter::DEBUG,
    };
    // Libraries stay silent: the IMAP client would log passwords.
    let registry = tracing_subscriber::registry()
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level));
    match stderr_is_journal()
        .then(|| tracing_journald::layer().ok())
        .flatten()
    {
        Some(journal) => {
            let priorities = tracing_journald::PriorityMappings {
                info: tracing_journald::Priority::Informational,
                ..Default::default()
            };
            registry
                .with(
                    journal
                        .with_field_prefix(None)
                        .with_priority_mappings(priorities),
                )
                .init();
        }
        None => registry
            .with(
                tracing_subscriber::fmt::layer()
                    .with_writer(std::io::stderr)
                    .with_target(false)
                    .with_ansi(false)
                    .log_internal_errors(false),
            )
            .init(),
    }
}

fn stderr_is_journal() -> bool {
    let stream =
        rustix::fs::fstat(std::io::stderr()).map(|stat| format!("{}:{}", stat.st_dev, stat.st_ino));
    stream
        .is_ok_and(|stream| std::env::var("JOURNAL_STREAM").is_ok_and(|journal| journal == stream))
}
