//! Reads the ports tree's MOVED, whose lines are `old/port|new/port|2026-10-18|reason`.

use super::names::split_origin;
use crate::base::sanitize::one_line;
use crate::base::time::Time;

/// A reason with one of these says that the port is gone, or has become a part of one that was
/// there before. Its successor is then only what users may install in its place.
const WORDS_OF_REMOVAL: [&str; 28] = [
    "instead",
    "consolidat",
    "in favo",
    "expired",
    "remov",
    "deprecated",
    "obsolete",
    "superseded",
    "replaced",
    "discontinued",
    "abandon",
    "unmaintained",
    "end of life",
    "end-of-life",
    "eol",
    "no longer",
    "merge",
    "duplicate",
    "flavor",
    "folded",
    "integrat",
    "reintegrat",
    "incorporat",
    "subsumed",
    "reunited",
    "part of",
    "included in",
    "bundled",
];
const WORDS_OF_RENAME: [&str; 8] = [
    "prefix",
    "suffix",
    "renam",
    "move",
    "name",
    "category",
    "lowercase",
    "spelling",
];

/// One entry of MOVED.
pub struct MovedEntry {
    /// The port that the entry leads to, unless its reason speaks of a removal or a merge.
    pub to: Option<String>,
    /// The entry says that `to` is the same port under another name.
    pub is_called_rename: bool,
    pub day: Time,
}

/// Returns a line's old name, which may be `origin@flavor`, with its move.
pub fn parse_move(line: &str) -> Option<(&str, MovedEntry)> {
    let mut fields = line.splitn(4, '|').map(str::trim);
    let from = fields.next().filter(|from| !from.starts_with('#'))?;
    let (to, to_flavor) = split_origin(fields.next()?);
    let day = Time::parse_date(fields.next()?)?;
    let reason = format!(" {}", fields.next().unwrap_or_default().to_lowercase());
    let has = |word: &str| reason.contains(&format!(" {word}"));
    // "Renamed, since the old name is deprecated" is a rename.
    let is_removal = has("expired")
        || (WORDS_OF_REMOVAL.into_iter().any(has)
            && !["renam", "prefix", "suffix"].into_iter().any(has));
    let is_whole_port = to_flavor.is_none() && !from.contains('@') && !to.is_empty();
    let keeps_its_name = from.rsplit('/').next() == to.rsplit('/').next();
    let moved = MovedEntry {
        to: (is_whole_port && !is_removal).then(|| one_line(to, 200)),
        is_called_rename: keeps_its_name || WORDS_OF_RENAME.into_iter().any(has),
        day,
    };
    Some((from, moved))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_port_that_goes_on_whole_has_a_new_name() {
        for (line, is_rename) in [
            ("a/old|a/new|2026-01-01|Renamed upstream", true),
            (
                "a/old|a/new|2026-01-01|Renamed, as the old name is deprecated",
                true,
            ),
            ("a/same|b/same|2026-01-01|Fits better there", true),
            (
                "a/old|a/new|2026-01-01|Has expired: renamed long ago",
                false,
            ),
            ("a/old|a/new|2026-01-01|Merged into a/new", false),
            ("a/same|b/same|2026-01-01|Remove duplicate port", false),
            ("a/old|a/new|2026-01-01|Moved to a flavor of a/new", false),
            ("a/py-old|a/old|2026-01-01|Remove py- prefix", true),
            ("a/old|a/new|2026-01-01|Moved; use a/new instead", false),
            ("a/old|a/new@old|2026-01-01|Moved", false),
            ("a/old@gtk2|a/old|2026-01-01|Moved", false),
            ("a/old|a/new|2026-01-01|Please use a/new", false),
        ] {
            let (_, moved) = parse_move(line).unwrap();
            assert_eq!(
                moved.to.is_some() && moved.is_called_rename,
                is_rename,
                "{line}"
            );
        }
    }
}
