//! An item without an excerpt: a line for its error, or for the error of each of its ports.

use serde::Serialize;

use super::item::other_errors;
use crate::base::counts::count;
use crate::digest::Entry;
use crate::digest::plan::{Item, Plan};
use crate::present::group::GroupKey;
use crate::present::missing::BlockerGroup;
use crate::present::shorten::shortened;
use crate::present::wording;
use crate::track::news::News;

/// This many blocked ports are named in the first line of their item.
const FEW_PORTS: usize = 3;
const ERROR_LENGTH: usize = 160;
/// How many of a log's last lines stand for it where no error was found.
const LAST_WORDS: usize = 3;

#[derive(Serialize)]
pub struct Brief {
    pub label: &'static str,
    /// Which ports, and where.
    pub head: String,
    pub id: Option<String>,
    pub errors: Vec<String>,
    /// The ports that share the error.
    pub ports: Option<String>,
    pub log: Option<String>,
}

impl Plan<'_> {
    pub(super) fn brief(&self, item: &Item) -> Brief {
        let has_one_error = matches!(item.key, GroupKey::Cause(_) | GroupKey::Single);
        let title = if has_one_error {
            self.title(item)
        } else {
            item.heading()
        };
        let mut head = format!("{title}, {}", item.extent().words());
        if item.blocks() > 0 {
            head += &format!(", blocks {}", item.blocks());
        }
        let with_port = |entry: &&Entry| {
            let port = self.name(entry);
            Vec::from_iter(
                error_lines(entry)
                    .into_iter()
                    .map(|error| format!("{port}: {error}")),
            )
        };
        let mut errors = if has_one_error {
            error_lines(item.members[0])
        } else {
            item.shown.iter().flat_map(with_port).collect()
        };
        errors.extend(other_errors(item).map(|line| shortened(&line, 2 * ERROR_LENGTH)));
        Brief {
            label: item.news().label(),
            head,
            id: Some(item.id()),
            errors,
            ports: (has_one_error && item.ports() > 1)
                .then(|| self.names(item.shown.iter().copied()).join(", ")),
            log: item
                .first()
                .log_url
                .clone()
                .filter(|_| self.budget.has_links),
        }
    }

    pub(super) fn blocker_brief(&self, group: &BlockerGroup, ports: &[String]) -> Brief {
        let are_few = group.blocked.len() <= FEW_PORTS;
        let title = if are_few {
            ports.join(", ")
        } else {
            count(group.blocked.len(), group.noun())
        };
        let maintainer = group
            .blocker
            .maintainers
            .first()
            .map(|address| format!(", maintained by {address}"));
        Brief {
            label: News::Blocked.label(),
            head: format!(
                "{title}, {}, behind {}{}",
                group.branches(),
                group.blocker.port,
                maintainer.unwrap_or_default()
            ),
            id: None,
            errors: Vec::from_iter(group.error().map(|error| shortened(&error, ERROR_LENGTH))),
            ports: (!are_few).then(|| ports.join(", ")),
            log: group.log_url().filter(|_| self.budget.has_links).cloned(),
        }
    }
}

/// The entry's error, or where none was found, the last lines of its log before make gave up.
fn error_lines(entry: &Entry) -> Vec<String> {
    let mut rows = vec![
        entry
            .failure
            .headline
            .clone()
            .unwrap_or(wording::brief(&entry.failure)),
    ];
    if entry.failure.headline.is_none() {
        let is_makes = |row: &str| {
            ["***", "Stop", "make: ", "make[", "===>"]
                .iter()
                .any(|start| row.starts_with(start))
        };
        let words = Vec::from_iter(
            entry
                .error_rows
                .iter()
                .filter(|row| !row.trim().is_empty() && !is_makes(row))
                .cloned(),
        );
        rows.extend_from_slice(&words[words.len().saturating_sub(LAST_WORDS)..]);
    }
    rows.iter()
        .map(|row| shortened(row, ERROR_LENGTH))
        .collect()
}
