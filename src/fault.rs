//! Lets the tests stop the process at each commit and send in turn. Only debug builds can.

/// Exits without any clean-up if this is the call that `FALLOUT_DIGEST_STOP_AT` counts to.
pub fn stop_point() {
    #[cfg(debug_assertions)]
    {
        use std::sync::atomic::{AtomicU32, Ordering};
        static PASSED: AtomicU32 = AtomicU32::new(0);
        let this = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
        if std::env::var("FALLOUT_DIGEST_STOP_AT").is_ok_and(|wanted| wanted == this.to_string()) {
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
        }
    }
}
