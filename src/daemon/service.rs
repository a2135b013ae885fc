//! Signals, and what systemd is told. Without systemd, the telling does nothing.

use std::time::Duration;

use anyhow::Result;
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

/// A stop that takes longer is cut short, which loses nothing.
const STOP_LIMIT: Duration = Duration::from_millis(4500);

#[derive(Clone, Copy)]
pub enum ServiceOrder {
    Stop,
    Reload,
}

pub struct Service {
    orders: mpsc::UnboundedReceiver<ServiceOrder>,
    /// How long the loop may sleep between two signs of life.
    pub pulse: Option<Duration>,
    status: String,
}

fn notify(state: NotifyState) {
    if let Err(error) = send(state) {
        tracing::debug!("systemd was not notified: {error}");
    }
}

fn send(state: NotifyState) -> std::io::Result<()> {
    // The crate takes `NOTIFY_SOCKET` for a path, but on Linux it may be an abstract `@name`.
    #[cfg(target_os = "linux")]
    if let Some(name) = std::env::var("NOTIFY_SOCKET")
        .unwrap_or_default()
        .strip_prefix('@')
    {
        use std::os::linux::net::SocketAddrExt;
        use std::os::unix::net::{SocketAddr, UnixDatagram};

        let address = SocketAddr::from_abstract_name(name)?;
        return UnixDatagram::unbound()?
            .send_to_addr(format!("{state}\n").as_bytes(), &address)
            .map(drop);
    }
    sd_notify::notify(&[state])
}

impl Service {
    pub fn start() -> Result<Service> {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut hangup = signal(SignalKind::hangup())?;
        let (sender, orders) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = terminate.recv() => break,
                    _ = interrupt.recv() => break,
                    _ = hangup.recv() => if sender.send(ServiceOrder::Reload).is_err() { break },
                }
            }
            notify(NotifyState::Stopping);
            // Closing the channel is the order to stop.
            drop(sender);
            tokio::time::sleep(STOP_LIMIT).await;
            std::process::exit(0)
        });
        Ok(Service {
            orders,
            pulse: sd_notify::watchdog_enabled().map(|limit| limit / 3),
            status: String::new(),
        })
    }

    pub fn ready(&self) {
        notify(NotifyState::Ready);
    }

    pub async fn order(&mut self) -> ServiceOrder {
        self.orders.recv().await.unwrap_or(ServiceOrder::Stop)
    }

    /// Only the loop calls this, and only while its tasks keep their deadlines.
    pub fn feed_watchdog(&self) {
        if self.pulse.is_some() {
            notify(NotifyState::Watchdog);
        }
    }

    pub fn show(&mut self, status: String) {
        if status != self.status {
            notify(NotifyState::Status(&status));
            self.status = status;
        }
    }
}
