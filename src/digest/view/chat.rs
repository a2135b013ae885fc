//! The digest as a short chat message, in the markup that Slack and Mattermost have in common.

use super::group::Group;
use super::{Plan, View};
use crate::counts::count;
use crate::digest::shortened;
use crate::digest::wording::some_of;
use crate::sanitize::{GENERIC_DOMAINS, one_line};

/// Slack asks for messages of at most 4,000 characters, and splits longer ones. Mattermost takes
/// 16,383. This leaves room for the subject and the closing lines.
const ROOM: usize = 3300;
const ITEMS: usize = 10;
const PORTS_NAMED: usize = 4;
const LONGEST_LINK: usize = 300;

impl Plan<'_> {
    pub fn chat_text(&self, view: &View) -> String {
        let sections: Vec<_> = view
            .sections
            .iter()
            .map(|section| {
                let line = if section.is_sentence {
                    section.text.clone()
                } else {
                    format!("{}: {}", section.label, section.text)
                };
                inert(&one_line(&line, 400))
            })
            .collect();
        // The daemon's own troubles are the last sections, and must be the last to be left out.
        let mut shown_sections = fitting(
            sections.iter().rev().cloned(),
            if self.groups.is_empty() {
                ROOM
            } else {
                ROOM / 2
            },
        );
        shown_sections.reverse();
        let used: usize = shown_sections
            .iter()
            .map(|line| line.chars().count() + 1)
            .sum();
        let items = fitting(
            self.groups
                .iter()
                .take(ITEMS)
                .map(|group| self.chat_item(group)),
            ROOM - used,
        );
        let left_out = self.groups.len() - items.len() + sections.len() - shown_sections.len();

        let mut lines = vec![inert(&one_line(&view.subject, 150))];
        lines.extend(items.into_iter().chain(shown_sections));
        if left_out > 0 {
            lines.push(format!(
                "{} left out; see `fallout-digest list` and `status`.",
                count(left_out, "further item")
            ));
        }
        lines.extend(view.report_url.clone().filter(|url| is_plain_link(url)));
        lines.join("\n")
    }

    fn chat_item(&self, group: &Group) -> String {
        let ports = some_of(&self.names(group.entries.iter().copied()), PORTS_NAMED);
        let mut head = format!(
            "{} {ports}, {}",
            group.news().label(),
            group.extent().words()
        );
        if group.skipped() > 0 {
            head += &format!(", {} blocked", group.skipped());
        }
        let mut lines = vec![
            format!("• {} ({})", inert(&one_line(&head, 250)), group.id()),
            format!("`{}`", inert(&shortened(&group.brief(), 160))),
        ];
        lines.extend(
            group
                .suspects
                .first()
                .map(|suspect| inert(&one_line(&format!("Suspect: {}", suspect.change), 120))),
        );
        lines.extend(
            group
                .first()
                .log_url
                .clone()
                .filter(|url| is_plain_link(url)),
        );
        lines.join("\n")
    }
}

/// The first of the texts that fit into so many characters, with a line break after each.
fn fitting(texts: impl Iterator<Item = String>, mut room: usize) -> Vec<String> {
    let take = |text: String| {
        room = room.checked_sub(text.chars().count() + 1)?;
        Some(text)
    };
    texts.map_while(take).collect()
}

/// Says that a URL holds nothing that a chat could take for markup or a mention.
fn is_plain_link(url: &str) -> bool {
    url.len() <= LONGEST_LINK
        && url
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ":/.-_+,%=?#&".contains(c))
}

/// Text that reads the same, but cannot mention anyone, make a link or end a code span.
///
/// Slack's `<…>` markup is undone with look-alikes, because Mattermost would print an entity in a
/// code span as it is. A zero-width space breaks up the rest.
fn inert(text: &str) -> String {
    let mut text = text.replace('<', "‹").replace('>', "›").replace('`', "'");
    for (start, end) in [
        ("@", ""),
        (":", "//"),
        ("]", "("),
        ("www", "."),
        ("mailto", ":"),
    ] {
        text = text.replace(&format!("{start}{end}"), &format!("{start}\u{200b}{end}"));
    }
    for domain in GENERIC_DOMAINS {
        text = text.replace(&format!(".{domain}"), &format!(".\u{200b}{domain}"));
    }
    text
}
