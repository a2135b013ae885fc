//! Finds the original mail in the text of an inline forward.

use super::mime::{self, Letter};

/// The forwarder's own words come first, and are not longer than this many lines.
const PREAMBLE_LIMIT: usize = 60;
/// Room for a long list of recipients.
const HEADER_LINES: usize = 200;
const FIELDS: [&str; 8] = ["from", "to", "cc", "subject", "date", "sent", "reply-to", "message-id"];

pub fn is_forward(subject: &str) -> bool {
    let subject = subject.to_lowercase();
    subject.ends_with("(fwd)")
        || subject.split([' ', '[', ']']).any(|word| ["fwd:", "fw:", "wg:", "tr:"].contains(&word))
}

fn unquoted(line: &str) -> &str {
    line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line)
}

fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_start_matches([' ', '*']).split_once(':')?;
    Some((key.to_lowercase(), value.trim_start_matches('*').trim()))
        .filter(|(key, _)| FIELDS.contains(&key.as_str()))
}

/// The forwarded mail, if the text has a block of its header fields.
pub fn inline(outer: &Letter) -> Option<Letter> {
    let mut preamble = outer.text.lines().take(PREAMBLE_LIMIT).enumerate();
    let (start, first) = preamble.find(|(_, line)| field(unquoted(line)).is_some())?;
    let is_quoted = first.starts_with('>');
    let mut lines = outer.text.lines().skip(start).map(|line| if is_quoted { unquoted(line) } else { line });
    let mut headers: Vec<(String, String)> = Vec::new();
    let mut header_lines = 0;
    for line in lines.by_ref().take(HEADER_LINES).take_while(|line| !line.trim().is_empty()) {
        header_lines += 1;
        match (field(line), headers.last_mut()) {
            (Some((key, value)), _) => headers.push((key, value.to_owned())),
            // Mail readers wrap a long subject without indenting the rest.
            (None, Some((_, value))) => value.extend([" ", line.trim()]),
            (None, None) => {}
        }
    }
    // Blank lines in place of the header keep the line numbers those of the outer text.
    let mut text = "\n".repeat(start + header_lines + 1);
    text.extend(lines.flat_map(|line| [line, "\n"]));
    let letter = Letter { headers, text, ..Letter::default() };
    let addresses = |name| {
        let words = letter.header(name).unwrap_or_default().split([' ', '<', '>', '[', ']', ',', '"']);
        words.filter(|word| word.contains('@')).map(|word| super::name(word.trim_start_matches("mailto:")))
    };
    Some(Letter {
        subject: letter.header("subject")?.split_whitespace().collect::<Vec<_>>().join(" "),
        from: addresses("from").next_back().unwrap_or_default(),
        to: addresses("to").take(super::MAINTAINER_LIMIT).collect(),
        date: letter
            .header("date")
            .filter(|date| !date.contains(" at "))
            .and_then(mime::parse_date)
            .or(outer.date),
        ..letter
    })
}
