//! For each built-in pattern, its needles: texts in lower case, of which each match holds at least
//! one.
//!
//! One search for the needles of all rules tells which few patterns are worth compiling and trying
//! on a row. Working them out takes longer than diagnosing a usual log, so build.rs does it.

#[cfg(test)]
mod derive;

/// The needles of one pattern, in two groups with tabs between them. The second may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Needles {
    pub(super) first: &'static str,
    pub(super) second: &'static str,
}

impl Needles {
    /// The first group, which is the more selective.
    pub fn each(self) -> impl Iterator<Item = &'static str> {
        self.first.split('\t')
    }

    /// Returns whether a text in lower case holds a needle of each group, as it must to match.
    pub fn are_in(self, lower: &str) -> bool {
        [self.first, self.second]
            .iter()
            .all(|group| group.split('\t').any(|needle| lower.contains(needle)))
    }
}
