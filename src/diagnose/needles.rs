//! For each built-in pattern, its needles: texts in lower case, of which each match holds at least
//! one.
//!
//! One search for the needles of all rules tells which few patterns are worth compiling and trying
//! on a row. Working them out takes longer than diagnosing a usual log, so they are stored in
//! `needles/`, where a test keeps them true. Each line there has, between tabs: a name, the
//! needles, `&&&`, a second group of needles or none, and a full stop.

#[cfg(test)]
mod tests;

const RULES: &str = include_str!("needles/rules.tsv");
const SIGNS: &str = include_str!("needles/signs.tsv");

/// The needles of one pattern.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needles {
    first: &'static str,
    second: &'static str,
}

impl Needles {
    /// Returns those of each rule, in the rules' order.
    pub fn of_rules() -> impl Iterator<Item = Needles> {
        Needles::in_table(RULES)
    }

    /// Returns those of each sign of each breakage, in their order.
    pub fn of_signs() -> impl Iterator<Item = Needles> {
        Needles::in_table(SIGNS)
    }

    fn in_table(table: &'static str) -> impl Iterator<Item = Needles> {
        table.lines().filter_map(|line| {
            let (first, second) = line
                .split_once('\t')?
                .1
                .strip_suffix("\t.")?
                .split_once("\t&&&\t")?;
            Some(Needles { first, second })
        })
    }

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
