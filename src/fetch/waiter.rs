//! Lets a fetching thread wait for the runtime, in a way that another thread can cut short.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::watch;

use super::Unavailable;

#[derive(Clone)]
pub struct Waiter {
    runtime: Handle,
    is_cancelled: watch::Sender<bool>,
}

impl Waiter {
    pub fn new(runtime: Handle) -> Waiter {
        Waiter {
            runtime,
            is_cancelled: watch::Sender::new(false),
        }
    }

    /// Ends every wait of this waiter and its clones, now and from now on.
    pub fn cancel(&self) {
        self.is_cancelled.send_replace(true);
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, Unavailable> {
        let mut cancelled = self.is_cancelled.subscribe();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = cancelled.wait_for(|is_cancelled| *is_cancelled) => {
                    Err(Unavailable::HostDown("was no longer waited for".into()))
                }
                result = work => Ok(result),
            }
        })
    }

    pub fn sleep(&self, length: Duration) -> Result<(), Unavailable> {
        if length.is_zero() {
            return Ok(());
        }
        self.wait(async { tokio::time::sleep(length).await })
    }
}
