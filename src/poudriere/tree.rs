//! What the ports tree says of each port, and how a new reading of it changes what was known.
//!
//! A reading may catch the tree in the middle of a `git pull`, with a Makefile empty or missing. So
//! a port that was read whole before keeps what was known of it for a while.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::makefile::Makefile;
use super::moved::{MovedEntry, parse_move};
use crate::base::address::Address;
use crate::base::sanitize::one_line;
use crate::base::secrets::mask;
use crate::base::time::{Time, days};

/// No port has been renamed more often. It also ends a loop in a damaged file.
const RENAME_LIMIT: usize = 16;
/// A port that has been unreadable for this long really is so.
const KEPT_FOR: Duration = days(3);
/// An entry of MOVED that is older than the port's Makefile by this much is from before the port
/// was added again.
const OUTDATED_MOVE: Duration = days(90);

/// What the tree says of each origin, and of each `origin@flavor` that it has removed.
pub type TreeEntries = HashMap<String, TreeEntry>;

/// This and its parts are stored as JSON, so fields may be added and never renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TreeEntry {
    Port(TreePort),
    /// `day` is the start of the day that MOVED gives.
    Renamed {
        to: String,
        day: Time,
    },
    Removed {
        day: Time,
    },
}

/// A port as its Makefile describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreePort {
    /// This is `None` if it would take make to work it out.
    pub maintainer: Option<String>,
    /// When the newest of its Makefiles was written.
    pub written: Time,
    pub expiry: Option<Expiry>,
    /// It sets an `EXPIRATION_DATE` that cannot be read.
    pub has_unclear_expiry: bool,
    /// Other ports include its Makefile, so a line in that holds for them too.
    pub has_slaves: bool,
    /// The ports whose Makefiles it includes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masters: Vec<String>,
    /// The names of its variables that keep it from being built, such as `BROKEN_i386`.
    pub marks: Vec<String>,
    wholeness: Wholeness,
    /// Since this time its Makefile has been less whole than the one that this entry is from.
    unreadable_since: Option<Time>,
}

/// How much of a port could be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Wholeness {
    #[default]
    LacksFileOrMaintainer,
    LacksFramework,
    Whole,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expiry {
    pub date: Time,
    /// The port's `DEPRECATED`.
    pub reason: Option<String>,
}

impl TreeEntry {
    pub fn port(&self) -> Option<&TreePort> {
        match self {
            TreeEntry::Port(port) => Some(port),
            TreeEntry::Renamed { .. } | TreeEntry::Removed { .. } => None,
        }
    }
}

impl TreePort {
    pub fn new(makefile: &Makefile, written: Time) -> TreePort {
        let maintainer = makefile
            .value("MAINTAINER")
            .and_then(|text| text.parse::<Address>().ok());
        let date = makefile
            .value("EXPIRATION_DATE")
            .as_deref()
            .and_then(parse_day);
        let reason = || {
            let text = makefile
                .value("DEPRECATED")
                .or(makefile.text("DEPRECATED").map(String::from))?;
            Some(one_line(&mask(&text.replace("\\#", "#")), 300))
        };
        let wholeness = match (&maintainer, makefile.lacks_file, makefile.has_framework) {
            (None, ..) | (_, true, _) => Wholeness::LacksFileOrMaintainer,
            (_, _, false) => Wholeness::LacksFramework,
            (_, _, true) => Wholeness::Whole,
        };
        TreePort {
            maintainer: maintainer.map(|address| address.to_string()),
            written,
            expiry: date.map(|date| Expiry {
                date,
                reason: reason(),
            }),
            has_unclear_expiry: date.is_none() && makefile.may_set("EXPIRATION_DATE"),
            wholeness,
            marks: makefile.marks(),
            masters: (makefile.files.iter().skip(1))
                .filter_map(|file| file.strip_suffix("/Makefile").map(String::from))
                .collect(),
            ..TreePort::default()
        }
    }
}

/// Reads `2027-03-02`, also as `2027-3-2`, `2027/03/02` or in quotes.
fn parse_day(text: &str) -> Option<Time> {
    let [year, month, day] =
        Vec::from_iter(text.trim_matches(['"', '\'']).split(['-', '/', '.']))[..]
    else {
        return None;
    };
    Time::parse_date(&format!("{year}-{month:0>2}-{day:0>2}"))
}

/// Returns what is known of the tree after a reading that found these `ports` and this text of
/// MOVED. `before` is what was known until then.
pub fn entries_after(
    before: &TreeEntries,
    ports: HashMap<String, TreePort>,
    moved: &str,
    now: Time,
) -> TreeEntries {
    let moves: HashMap<_, _> = moved.lines().filter_map(parse_move).collect();
    let is_there: HashSet<_> = ports.keys().map(String::as_str).collect();
    // A port that was removed may have been added again, so its folder goes before MOVED.
    let gone = moves.keys().filter(|name| !is_there.contains(**name));
    let mut entries: TreeEntries = gone
        .filter_map(|name| Some((name.to_string(), fate(name, &moves, &is_there, before)?)))
        .collect();
    entries.extend(
        ports
            .into_iter()
            .map(|(origin, port)| (origin, TreeEntry::Port(port))),
    );
    for (origin, known) in before
        .iter()
        .filter_map(|(name, old)| Some((name, old.port()?)))
    {
        let is_doubtful = match entries.get(origin) {
            Some(TreeEntry::Port(port)) => port.wholeness < known.wholeness,
            Some(TreeEntry::Renamed { day, .. } | TreeEntry::Removed { day }) => {
                known.written.since(*day) > OUTDATED_MOVE
            }
            None => true,
        };
        let since = known.unreadable_since.unwrap_or(now);
        if is_doubtful && now.since(since) < KEPT_FOR {
            let kept = TreePort {
                unreadable_since: Some(since),
                ..known.clone()
            };
            entries.insert(origin.clone(), TreeEntry::Port(kept));
        }
    }
    entries
}

/// Follows MOVED from a name that has no folder. Returns `None` if that leads nowhere.
///
/// It is a rename only if the new name was not a port of its own beside the old one. Where the tree
/// was not seen before the move, the entry's words decide.
fn fate(
    name: &str,
    moves: &HashMap<&str, MovedEntry>,
    is_there: &HashSet<&str>,
    before: &TreeEntries,
) -> Option<TreeEntry> {
    let day = moves.get(name)?.day;
    let was_port = |name: &str| before.get(name).and_then(TreeEntry::port).is_some();
    let (mut current, mut is_called_rename) = (name, true);
    for _ in 0..RENAME_LIMIT {
        let moved = moves.get(current)?;
        let Some(to) = moved.to.as_deref() else {
            return Some(TreeEntry::Removed { day: moved.day });
        };
        is_called_rename &= moved.is_called_rename;
        if is_there.contains(to) {
            let is_rename = match before.get(name) {
                Some(TreeEntry::Port(_)) => !was_port(to),
                Some(TreeEntry::Renamed { to: known, .. }) => known == to || !was_port(to),
                Some(TreeEntry::Removed { day: known }) if *known == day => false,
                _ => is_called_rename,
            };
            let renamed = is_rename.then(|| TreeEntry::Renamed {
                to: to.to_owned(),
                day,
            });
            return Some(renamed.unwrap_or(TreeEntry::Removed { day }));
        }
        current = to;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str =
        "MAINTAINER=\ta@example.org\nEXPIRATION_DATE=2027-3-2\n.include <bsd.port.mk>";

    fn day(date: &str) -> Time {
        Time::parse_date(date).unwrap()
    }

    fn read(
        before: &TreeEntries,
        makefiles: &[(&str, &str)],
        moved: &str,
        date: &str,
    ) -> TreeEntries {
        let port = |(origin, text): &(&str, &str)| {
            let makefile = Makefile::of_port(origin, &mut |_| Some((*text).into())).unwrap();
            (
                origin.to_string(),
                TreePort::new(&makefile, day("2026-01-01")),
            )
        };
        entries_after(
            before,
            makefiles.iter().map(port).collect(),
            moved,
            day(date),
        )
    }

    #[test]
    fn renames_are_followed_and_a_folder_goes_before_moved() {
        let moved = "# old|new|2026-01-01|a comment\na/first|a/second|2026-02-01|Renamed\n\
            a/second|a/port|2026-03-01|Renamed\na/gone||2026-04-01|Expired\n\
            a/port||2020-01-01|Added again since\na/loop|a/loop|2026-05-01|Damaged\n";
        let tree = read(
            &TreeEntries::new(),
            &[("a/port", WHOLE)],
            moved,
            "2026-06-01",
        );
        let renamed = TreeEntry::Renamed {
            to: "a/port".into(),
            day: day("2026-02-01"),
        };
        assert_eq!(tree["a/first"], renamed);
        assert_eq!(
            tree["a/gone"],
            TreeEntry::Removed {
                day: day("2026-04-01")
            }
        );
        assert_eq!(
            tree["a/port"].port().unwrap().expiry.as_ref().unwrap().date,
            day("2027-03-02")
        );
        assert!(!tree.contains_key("a/loop"));
    }

    #[test]
    fn a_move_to_a_port_that_stood_beside_it_is_no_rename_whatever_its_words() {
        let moved = "a/old|a/new|2026-02-01|Renamed";
        let mut tree = read(
            &TreeEntries::new(),
            &[("a/old", WHOLE), ("a/new", WHOLE)],
            "",
            "2026-01-01",
        );
        for date in ["2026-02-02", "2026-02-03"] {
            tree = read(&tree, &[("a/new", WHOLE)], moved, date);
            assert_eq!(
                tree["a/old"],
                TreeEntry::Removed {
                    day: day("2026-02-01")
                }
            );
        }
    }

    #[test]
    fn a_makefile_in_mid_pull_changes_nothing_for_some_days() {
        let whole = read(&TreeEntries::new(), &[("a/port", WHOLE)], "", "2026-01-01");
        let has_expiry = |tree: &TreeEntries| {
            tree.get("a/port")
                .and_then(TreeEntry::port)
                .is_some_and(|port| port.expiry.is_some())
        };
        for makefiles in [&[("a/port", "")][..], &[("a/port", &WHOLE[..26])], &[]] {
            let moved = "a/port||2020-01-01|Added again since";
            let tree = read(&whole, makefiles, moved, "2026-01-02");
            assert!(has_expiry(&tree), "{makefiles:?}");
            assert!(
                !has_expiry(&read(&tree, makefiles, moved, "2026-01-06")),
                "{makefiles:?}"
            );
        }
    }
}
