//! The breakages that hit many ports at once, after their tools' release notes.
//!
//! A headline belongs to the first breakage that has a sign of it. So a removed part of Python's
//! C API is listed before the compiler's flag that reports it.

mod c;
mod cxx;
mod libraries;
mod python;
mod tools;

pub(super) struct Breakage {
    /// The name in JSON and in the state. It never changes.
    pub family: &'static str,
    pub title: &'static str,
    /// The change that brings it, as a sentence.
    pub change: &'static str,
    pub remedy: &'static str,
    /// The packages that make that change, named as the changes between two builds name them.
    pub culprits: &'static [&'static str],
    pub signs: &'static [Sign],
}

/// One way in which a breakage shows. Patterns are ASCII-only regexes.
pub(super) struct Sign {
    pub headline: &'static str,
    /// The rest of the diagnostic, such as its quoted source, must match this too.
    pub beside: Option<&'static str>,
    /// Output that a test checks to have this family.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: &'static str,
}

pub(super) fn all() -> impl Iterator<Item = &'static Breakage> {
    [
        python::BREAKAGES,
        libraries::BREAKAGES,
        tools::BREAKAGES,
        cxx::BREAKAGES,
        c::BREAKAGES,
    ]
    .into_iter()
    .flatten()
}
