//! The allocator. On Linux it is mimalloc, for SQLite too, because glibc's never returns the memory
//! that a backlog of mail needed. FreeBSD's own allocator returns it unasked.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// From now on, an unused range of memory goes back to the operating system within 10 ms. mimalloc
/// would wait a second, in which reading build data piles up 30 to 60 MB more.
pub fn release_promptly() {
    #[cfg(target_os = "linux")]
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10);
}

/// From now on, an unused range of memory goes back to the operating system at once. Otherwise it
/// is kept for a while, and stays resident if anything small is allocated in it by then. This makes
/// a backlog about a third slower, which only a process that runs for months should accept.
pub fn release_without_delay() {
    #[cfg(target_os = "linux")]
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
}

/// Returns the free memory that the allocator still holds for this thread.
pub fn release() {
    #[cfg(target_os = "linux")]
    mimalloc::collect(true);
}

/// Does what [`release`] does, but only after [`release_without_delay`].
pub fn release_if_long_lived() {
    #[cfg(target_os = "linux")]
    if mimalloc::option_get(mimalloc::sys::mi_option_purge_delay) == 0 {
        release();
    }
}
