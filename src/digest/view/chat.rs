//! The digest as a short chat message, in the markup that Slack and Mattermost have in common.

use super::brief::Brief;
use crate::base::markdown;
use crate::base::sanitize::one_line;
use crate::digest::plan::Plan;

/// Slack asks for messages of at most 4,000 characters, and splits longer ones. Mattermost takes
/// 16,383.
pub const CHAT_LIMIT: usize = 3800;
/// Markdown joins lines unless they end in two spaces.
const LINE_BREAK: &str = "  \n";
const SUBJECT_TAG: &str = "[fallout] ";
const LONGEST_LINK: usize = 300;

impl Plan<'_> {
    pub fn chat_text(&self, subject: &str) -> String {
        let mut lines = vec![format!(
            "{SUBJECT_TAG}{}",
            inert(subject.trim_start_matches(SUBJECT_TAG))
        )];
        for item in &self.groups {
            let suspect = item
                .suspects()
                .first()
                .filter(|_| !item.is_upgrade())
                .map(|suspect| format!("Suspect: {}", suspect.change));
            lines.extend(brief_lines(self.brief(item), suspect));
        }
        for (group, ports) in &self.blockers {
            lines.extend(brief_lines(self.blocker_brief(group, ports), None));
        }
        let mut label = String::new();
        for paragraph in self.paragraphs() {
            if !paragraph.label.is_empty() {
                label = format!("{}: ", paragraph.label);
            }
            let label = if paragraph.is_sentence { "" } else { &label };
            lines.push(inert(&format!("{label}{}", paragraph.text)));
            lines.extend(paragraph.command.as_deref().map(inert_code));
            lines.extend(
                paragraph
                    .quote
                    .map(|quote| inert_code(&one_line(&quote, 400))),
            );
        }
        lines.extend(self.cut().as_deref().map(inert));
        lines.extend(
            self.contents
                .report_url
                .and_then(|url| link(url.to_string())),
        );
        lines.join(LINE_BREAK)
    }
}

fn brief_lines(brief: Brief, suspect: Option<String>) -> Vec<String> {
    let id = brief.id.map(|id| format!(" ({id})")).unwrap_or_default();
    let mut lines = vec![format!(
        "• {}",
        inert(&format!("{} {}{id}", brief.label, brief.head))
    )];
    lines.extend(brief.errors.iter().map(|error| inert_code(error)));
    lines.extend(brief.ports.iter().chain(&suspect).map(|line| inert(line)));
    lines.extend(brief.log.and_then(link));
    lines
}

/// A URL as a line of its own, unless it holds what a chat could take for markup or a mention.
fn link(url: String) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/.-_+,%=?#&".contains(c);
    (url.len() <= LONGEST_LINK && url.chars().all(is_plain)).then(|| url.replace('&', "&amp;"))
}

/// A line that reads the same, but cannot mention anyone, make a link or become markup.
fn inert(line: &str) -> String {
    markdown::text(&defused(line)).replace('&', "&amp;")
}

/// The same, as one code span.
fn inert_code(line: &str) -> String {
    markdown::code(&defused(line)).replace('&', "&amp;")
}

/// Breaks up what Slack acts on even inside a code span. Its `<…>` markup is undone with
/// look-alikes, because Mattermost would print an entity in a code span as it is. A space of no
/// width goes into each mention, URL and possible domain.
fn defused(line: &str) -> String {
    let line = one_line(line, usize::MAX)
        .replace("->", "→")
        .replace('<', "‹")
        .replace('>', "›")
        .replace('`', "'");
    let mut text = String::new();
    for (at, letter) in line.char_indices() {
        text.push(letter);
        let rest = &line[at + letter.len_utf8()..];
        let is_active = match letter {
            '@' => true,
            '.' => rest.starts_with(char::is_alphabetic),
            ':' => rest.starts_with("//") || line[..at].ends_with("mailto"),
            _ => false,
        };
        text.extend(is_active.then_some('\u{200b}'));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::markdown::tests::{hostile_line, rendered};

    #[test]
    fn any_lines_stay_lines_of_text_without_a_link_or_a_mention() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..10_000 {
            let line = hostile_line(&mut random) + "z";
            let message = [inert(&line), inert_code(&line), inert(&line)].join(LINE_BREAK);
            assert_eq!(rendered(&message).0.lines().count(), 3, "{message:?}");
            for active in ["<", ">", "&", "@all", "://", "www.a", "example.io"] {
                assert!(
                    !message.replace("&amp;", " ").contains(active),
                    "{message:?}"
                );
            }
        }
    }
}
