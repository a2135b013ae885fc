//! Decides every retry: whether something that failed is tried again, and after how long.

use std::time::Duration;

use super::time::{HOUR, MINUTE, SECOND, days};

/// Something that can fail, and be tried again.
#[derive(Clone, Copy, Debug)]
pub enum Retry {
    /// A request for a log, within one try for it, while its host answers with a passing fault.
    LogRequest,
    /// A try for the log of a failed build. The tries spread over about a day.
    Log,
    /// A search for a port's last good build, or for that build's log.
    GoodLog,
    /// A reading of a build's data. Tries come with the jail's usual checks. A few cover a bot
    /// check or a half-written file, and more would only download a damaged one again.
    BuildData,
    /// Any request to a server whose requests keep failing.
    FailingServer,
    /// The delivery of a digest that was made this long ago.
    Digest { age: Duration },
    /// A connection to an IMAP server that is polled this often.
    Connection { poll: Duration },
    /// A login with a password. Providers lock an account after a few wrong ones.
    Password,
    /// A login with a token. It is fetched anew each time, so the next one may well pass.
    Token,
}

impl Retry {
    /// The longest that a digest waits for its next try.
    pub const LONGEST_FOR_DIGEST: Duration = HOUR;

    /// Returns whether to try again after this many failures in a row.
    pub fn is_due_after(self, failures: u32) -> bool {
        match self {
            Retry::LogRequest => failures < 3,
            Retry::Log | Retry::BuildData => failures < 8,
            // Mail servers give up after about five days. A machine that was off for that long
            // must not give up at its first try.
            Retry::Digest { age } => age < days(5) || failures < 10,
            _ => true,
        }
    }

    /// Returns the pause after this many failures in a row. It doubles each time, up to a limit.
    pub fn pause_after(self, failures: u32) -> Duration {
        let (first, longest) = match self {
            Retry::LogRequest => (SECOND, MINUTE),
            Retry::Log => (10 * MINUTE, 12 * HOUR),
            Retry::GoodLog | Retry::BuildData => (4 * HOUR, 4 * HOUR),
            Retry::FailingServer => (MINUTE, HOUR),
            Retry::Digest { .. } => (15 * SECOND, Retry::LONGEST_FOR_DIGEST),
            Retry::Connection { poll } => (SECOND, poll),
            Retry::Password => (5 * MINUTE, 2 * HOUR),
            Retry::Token => (5 * SECOND, HOUR / 2),
        };
        first
            .saturating_mul(1 << failures.saturating_sub(1).min(20))
            .min(longest)
    }
}
