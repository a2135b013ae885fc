//! How many requests a server gets at once, and how long one that fails is left alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use url::{Position, Url};

use super::unavailable::Unavailable;
use crate::base::retry::Retry;

const REQUESTS_PER_HOST: usize = 2;

/// A host is left alone after this many logs in a row failed. Silence costs a whole time-out
/// each time, so it counts for more.
const STRIKE_LIMIT: u32 = 12;

const STRIKES_FOR_SILENCE: u32 = 4;

/// One machine. Each builder behind a proxy is one, so that a dead one costs the others nothing.
pub(super) struct HostConnection {
    /// These are shared by all machines at one host and port.
    pub slots: Arc<Semaphore>,
    record: Mutex<Record>,
    next_turn: Mutex<Option<Instant>>,
}

/// The machines that have been asked, each by the start of its links.
#[derive(Default)]
pub(super) struct Servers(Mutex<HashMap<String, Arc<HostConnection>>>);

impl Servers {
    /// The machine that answers at the URL's host and port, which may be a proxy.
    pub fn front(&self, url: &Url) -> Arc<HostConnection> {
        self.get(url[..Position::BeforePath].to_owned(), || {
            Arc::new(Semaphore::new(REQUESTS_PER_HOST))
        })
    }

    /// The builder whose data the URL leads to, as `beefy1` in `/beefy1/data/…`, or else the front.
    pub fn behind(&self, url: &Url) -> Arc<HostConnection> {
        let front = self.front(url);
        match url.path().split_once("/data/") {
            Some((builder, _)) => self
                .get(format!("{}{builder}", &url[..Position::BeforePath]), || {
                    front.slots.clone()
                }),
            None => front,
        }
    }

    fn get(&self, key: String, slots: impl FnOnce() -> Arc<Semaphore>) -> Arc<HostConnection> {
        let mut servers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            Arc::new(HostConnection {
                slots: slots(),
                record: Mutex::default(),
                next_turn: Mutex::default(),
            })
        };
        servers.entry(key).or_insert_with(new).clone()
    }
}

impl HostConnection {
    /// How much longer it is to be left alone.
    pub fn remaining_rest(&self) -> Duration {
        self.record().resting_until.map_or(Duration::ZERO, |until| {
            until.saturating_duration_since(Instant::now())
        })
    }

    /// Books the next request at this `pace`, and returns how long it has to wait.
    pub fn take_turn(&self, pace: Duration) -> Duration {
        let (mut next_turn, now) = (
            self.next_turn
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
            Instant::now(),
        );
        if pace.is_zero() {
            return Duration::ZERO;
        }
        let turn = next_turn.map_or(now, |turn| turn.max(now));
        *next_turn = Some(turn + pace);
        turn - now
    }

    pub fn rest_for(&self, pause: Duration) {
        self.record().resting_until = Some(Instant::now() + pause);
    }

    /// Counts the result of a try for a log. Enough failures in a row start a rest.
    pub fn note_result(&self, failure: Option<&Unavailable>) {
        if !self.remaining_rest().is_zero() {
            return;
        }
        let mut record = self.record();
        match failure {
            Some(Unavailable::HostDown(_)) => record.strikes += STRIKES_FOR_SILENCE,
            Some(Unavailable::Passing(_)) => record.strikes += 1,
            _ => *record = Record::default(),
        }
        if record.strikes >= STRIKE_LIMIT {
            // After the rest, one more failure starts a longer one.
            record.strikes = STRIKE_LIMIT - 1;
            record.rests += 1;
            record.resting_until =
                Some(Instant::now() + Retry::FailingServer.pause_after(record.rests));
        }
    }

    fn record(&self) -> std::sync::MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How a server has behaved of late.
#[derive(Default)]
struct Record {
    strikes: u32,
    rests: u32,
    resting_until: Option<Instant>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_builder_rests_alone_and_shares_its_proxys_slots() {
        let servers = Servers::default();
        let [dead, live] = ["beefy1", "beefy2"].map(|builder| {
            servers.behind(
                &Url::parse(&format!("https://proxy.example/{builder}/data/a/b.log")).unwrap(),
            )
        });
        for _ in 0..STRIKE_LIMIT {
            dead.note_result(Some(&Unavailable::Passing("host answered 502".into())));
        }
        assert!(!dead.remaining_rest().is_zero() && live.remaining_rest().is_zero());
        assert!(Arc::ptr_eq(&dead.slots, &live.slots));
    }
}
