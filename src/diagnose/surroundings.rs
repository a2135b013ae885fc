//! Collects the texts near an error that may name the package to blame. The excerpt has no room for
//! them.

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;
use super::recognise::checks;
use super::rows::{Row, is_routine};

/// How many rows before and after the error are looked at.
const REACH: usize = 120;
const TEXTS_OF_A_KIND: usize = 12;
const TEXT_LIMIT: usize = 200;

/// Where a text stands, seen from the error. These names are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nearby {
    /// An installed file that one of the error's own notes points to.
    NotedFile,
    /// An installed header through which the error's file was included.
    Include,
    /// configure's last check, if that failed.
    FailedCheck,
    /// A later error of the same command, or an installed file in its notes.
    LaterError,
    /// A warning before the error, or an installed file in its notes.
    Warning,
    /// A line of source that a later error of the same command quotes.
    LaterSource,
    /// An `-I`, `-l` or `-D` of the failing command.
    Flag,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings(Vec<(Nearby, String)>);

impl Surroundings {
    pub fn texts(&self, kind: Nearby) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(own, _)| *own == kind)
            .map(|(_, text)| text.as_str())
    }

    fn add(&mut self, kind: Nearby, text: &str) {
        let text = &text[..text.floor_char_boundary(TEXT_LIMIT)];
        if self.texts(kind).count() < TEXTS_OF_A_KIND && self.texts(kind).all(|known| known != text)
        {
            self.0.push((kind, text.to_owned()));
        }
    }

    /// Adds the row's file if that is installed, and its message if it has this label.
    fn add_row(&mut self, kind: Nearby, row: &str, label: &str) {
        if self.texts(kind).count() == TEXTS_OF_A_KIND {
            return;
        }
        let message = row
            .contains(label)
            .then(|| row.split_once(label))
            .flatten()
            .map(|(_, message)| message);
        for text in installed_file(row).into_iter().chain(message) {
            self.add(kind, text);
        }
    }

    pub(super) fn of(rows: &[Row], error: &Diagnostic) -> Surroundings {
        let mut found = Surroundings::default();
        let before = || {
            rows[..error.block.start]
                .iter()
                .rev()
                .take(REACH)
                .map(|row| row.text)
        };
        for file in rows[error.block.clone()]
            .iter()
            .skip(1)
            .filter_map(|row| installed_file(row.text))
        {
            found.add(Nearby::NotedFile, file);
        }
        for file in before()
            .map_while(|row| {
                row.strip_prefix("In file included from ")
                    .or(row.trim_start().strip_prefix("from "))
            })
            .filter_map(installed_file)
        {
            found.add(Nearby::Include, file);
        }
        if let Some(check) = checks::last_failed(rows, error.block.start) {
            found.add(Nearby::FailedCheck, rows[check].text);
        }
        let command = before().position(is_command);
        for word in command
            .and_then(|back| before().nth(back))
            .unwrap_or_default()
            .split(' ')
        {
            let is_library = word.starts_with("-l")
                || (word.starts_with("/usr/local/lib/") && word.contains(".so"));
            if is_library
                || word.starts_with("-D")
                || word
                    .trim_start_matches("-I")
                    .starts_with("/usr/local/include/")
            {
                found.add(Nearby::Flag, word.strip_prefix("-D").unwrap_or(word));
            }
        }
        // The warnings may be of the files that were compiled just before, so they reach past the
        // command.
        before()
            .filter(|row| !is_routine(row) && !is_command(row))
            .for_each(|row| found.add_row(Nearby::Warning, row, ": warning: "));
        let after = &rows[error.block.end..];
        let same_command = after
            .iter()
            .take(REACH)
            .take_while(|row| !is_command(row.text) && !row.text.contains(" generated."));
        for (at, row) in same_command.enumerate() {
            found.add_row(Nearby::LaterError, row.text, "error: ");
            if after.get(at + 1).is_some_and(|next| {
                next.is_caret() || (next.is_gutter() && next.text.contains('^'))
            }) {
                found.add(Nearby::LaterSource, row.text);
            }
        }
        found
    }
}

fn is_command(row: &str) -> bool {
    row.contains(" -o ") || (row.contains(" -c ") && row.contains(" -I"))
}

/// The file at the start of a row, if a package has installed it.
fn installed_file(row: &str) -> Option<&str> {
    let file = row.split(':').next()?;
    (is_installed(file) && !file.contains(' ')).then_some(file)
}

/// Returns whether a path is of a package's file, and neither of the port's own nor of FreeBSD's
/// base system.
pub fn is_installed(path: &str) -> bool {
    ["/usr/local/", "/nix/store/", "/opt/", "/usr/pkg/"]
        .iter()
        .any(|folder| path.starts_with(folder))
        && !path.contains("/work")
}
