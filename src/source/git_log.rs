//! Reads what `git log` prints of the ports tree, and works out what each commit did to each port.

use std::collections::{BTreeMap, HashMap};

use crate::base::sanitize::one_line;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::poudriere::mark_line::MarkLine;
use crate::suspect::is_commit;
use crate::track::commits::{Commit, Edit};

/// Six fields and then the files, each after a NUL, which no commit's text can hold.
pub const FORMAT: &str = "--format=%x00%H%x00%ct%x00%an%x00%ae%x00%s%x00%b%x00";

/// The files of a port that cannot change whether it builds.
const TEXTS_FOR_PEOPLE: [&str; 2] = ["pkg-descr", "pkg-message"];
/// Nor can these variables of its Makefile.
const WORDS_FOR_PEOPLE: [&str; 6] = [
    "PORTREVISION",
    "COMMENT",
    "MAINTAINER",
    "WWW",
    "DEPRECATED",
    "EXPIRATION_DATE",
];

pub struct LoggedCommit {
    pub commit: Commit,
    /// What it did to each port, by the port's origin.
    pub edits: BTreeMap<String, Edit>,
}

/// `files` is a log in [`FORMAT`] with each commit's files. `patches` has the same commits' hashes
/// with their patches of Makefiles, or is empty if the repository lacks those.
pub fn read(files: &str, patches: &str) -> Vec<LoggedCommit> {
    let patches: HashMap<_, _> = patches
        .split('\0')
        .filter_map(|commit| commit.split_once('\n'))
        .collect();
    let fields = Vec::from_iter(files.split('\0').skip(1));
    let commit = |[hash, time, author, address, subject, body, files]: &[&str; 7]| {
        let hash_after = |words| {
            let (_, rest) = body.rsplit_once(words)?;
            let hash = rest.split(|c: char| !c.is_ascii_hexdigit()).next();
            hash.filter(|hash| is_commit(hash)).map(String::from)
        };
        let commit = Commit {
            hash: Some(hash).filter(|hash| is_commit(hash))?.to_string(),
            position: None,
            time: Time::from_seconds(time.parse().ok()?),
            subject: one_line(&mask(subject), 120),
            author: one_line(author, 60),
            address: one_line(address, 200),
            picked_from: hash_after("(cherry picked from commit "),
            reverts: hash_after("This reverts commit "),
        };
        Some(LoggedCommit {
            edits: edits(subject, files, patches.get(hash).copied()),
            commit,
        })
    };
    fields.as_chunks().0.iter().filter_map(commit).collect()
}

/// Splits a path into a port's origin and a file of that port.
fn in_port(path: &str) -> Option<(&str, &str)> {
    let (end, _) = path.match_indices('/').nth(1)?;
    path.starts_with(char::is_lowercase)
        .then(|| (&path[..end], &path[end + 1..]))
}

fn edits(subject: &str, files: &str, patch: Option<&str>) -> BTreeMap<String, Edit> {
    // Without the patch, only the subject tells a bump of PORTREVISION from another edit of a
    // Makefile.
    let is_bump = ["bump", "chase"]
        .iter()
        .any(|word| subject.to_lowercase().contains(word));
    let mut edits: BTreeMap<String, Edit> = BTreeMap::new();
    for (port, file) in files.lines().filter_map(in_port) {
        let is_judged_below = file.starts_with("Makefile") && (patch.is_some() || is_bump);
        let is_text = TEXTS_FOR_PEOPLE.iter().any(|name| file.contains(name));
        edits.entry(port.to_owned()).or_default().is_change |= !is_judged_below && !is_text;
    }
    for diff in patch.unwrap_or_default().split("\ndiff --git ") {
        let port = diff.split(' ').next().and_then(in_port);
        let Some(edit) = port.and_then(|(port, _)| edits.get_mut(port)) else {
            continue;
        };
        let changed = diff
            .lines()
            .skip_while(|line| !line.starts_with("@@"))
            .filter(|line| line.starts_with(['+', '-']));
        let mut continues_mark = false;
        for (sign, line) in changed.map(|line| line.split_at(1)) {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            let name = name.trim_end_matches(['?', '+', ':', ' ', '\t']);
            let mark =
                MarkLine::new(name, value).filter(|_| sign == "+" && !name.contains([' ', '#']));
            let is_mark = mark.is_some() || continues_mark;
            continues_mark = is_mark && line.ends_with('\\');
            edit.is_change |= !is_mark
                && !name.is_empty()
                && !name.starts_with('#')
                && !WORDS_FOR_PEOPLE.contains(&name);
            edit.marks.extend(mark);
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_change_a_build_is_a_change() {
        for (files, lines, is_change, marks) in [
            (
                "a/b/Makefile",
                "-PORTREVISION=\t1\n+PORTREVISION=\t2",
                false,
                &[][..],
            ),
            (
                "a/b/Makefile\na/b/pkg-descr",
                "+COMMENT=\tBetter\n+\n+# why",
                false,
                &[],
            ),
            (
                "a/b/Makefile\na/b/files/patch-a.c",
                "+PORTREVISION=\t2",
                true,
                &[],
            ),
            (
                "a/b/Makefile",
                "+BROKEN_i386=\tneeds ${BITS} bits \\\n+\t\tor more",
                false,
                &[("BROKEN_i386", "needs ${BITS} bits \\")],
            ),
            ("a/b/Makefile", "-BROKEN=\tfails", true, &[]),
            (
                "a/b/Makefile",
                "+EXPIRATION_DATE=2027-03-02",
                false,
                &[("EXPIRATION_DATE", "2027-03-02")],
            ),
        ] {
            let hash = "a".repeat(40);
            let log = format!(
                "\0{hash}\x001\0Sam\0sam@example.org\0Edit\x1b[2J it\0\0\n\nMk/Uses/a.mk\n{files}\n"
            );
            let patch = format!(
                "\0{hash}\n\ndiff --git a/b/Makefile a/b/Makefile\n--- a\n+++ b\n@@ -1 +1 @@\n{lines}\n"
            );
            let read = read(&log, &patch).remove(0);
            let marks = marks
                .iter()
                .flat_map(|(name, value)| MarkLine::new(name, value))
                .collect();
            assert_eq!(
                read.edits,
                [("a/b".to_owned(), Edit { is_change, marks })].into(),
                "{lines}"
            );
            assert_eq!(read.commit.subject, "Edit it");
        }
    }
}
