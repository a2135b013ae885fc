//! A triage as Markdown, in which no text from a log can become a link, a mention or markup.

use crate::triage::summary::{PortLine, Summary};

pub fn render(summary: &Summary) -> String {
    let mut blocks = vec![summary.totals.clone()];
    for section in &summary.sections {
        blocks.push(format!("### {}", text(&section.title)));
        blocks.extend(section.remarks.iter().map(|remark| text(remark)));
        if !section.excerpt.is_empty() {
            let rows = section.excerpt.join("\n");
            let fence = fence(&rows, 3);
            blocks.push(format!("{fence}\n{rows}\n{fence}"));
        }
        blocks.push(
            section
                .ports
                .iter()
                .map(item)
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    blocks.join("\n\n")
}

fn item(line: &PortLine) -> String {
    let port = code(&line.port);
    let mut item = match &line.url {
        Some(url) => format!("- [{port}](<{url}>)"),
        None => format!("- {port}"),
    };
    if !line.details.is_empty() {
        item += &format!(" ({})", text(&line.details.join(", ")));
    }
    for error in &line.errors {
        item += &format!("\\\n  {}", code(error));
    }
    item
}

/// A run of backticks that is longer than any in the text.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let gap = if text.contains('`') { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// Sets each word as code that Markdown or a forge could act on. A backslash would not do, since
/// forges find mentions, issue numbers and addresses after reading the Markdown.
fn text(sentence: &str) -> String {
    let is_plain = |word: &str| {
        let is_link = word.contains("://") || word.contains("www.");
        word == "->"
            || (!is_link
                && word
                    .chars()
                    .all(|c| c.is_alphanumeric() || "'\",.;:()/+-=?".contains(c)))
    };
    let words = sentence.split(' ').map(|word| {
        if is_plain(word) {
            word.to_owned()
        } else {
            code(word.trim_matches('`'))
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_log_stays_text() {
        assert_eq!(
            text("see @all, #12 <b> [a](b) www.x.org (1.0 -> 2.0)"),
            "see `@all,` `#12` `<b>` `[a](b)` `www.x.org` (1.0 -> 2.0)"
        );
        assert_eq!(code("a `b`` c"), "``` a `b`` c ```");
    }
}
