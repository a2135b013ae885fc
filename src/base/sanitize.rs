//! Untrusted text made safe to show.

use std::borrow::Cow;

/// The endings of domains that are longer than a country's two letters, and that no common file
/// name has.
pub const GENERIC_DOMAINS: [&str; 10] = [
    "biz", "com", "dev", "edu", "email", "gov", "info", "name", "net", "org",
];

/// Removes terminal escapes, control characters and direction overrides. Tabs stay; line
/// breaks become spaces.
pub fn clean(text: &str) -> Cow<'_, str> {
    // No early exit, so that the compiler vectorises the common case.
    let suspect = |byte: u8| (byte < 0x20 && byte != b'\t') | (byte >= 0x7f);
    if !text.bytes().fold(false, |any, byte| any | suspect(byte)) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_escape(&mut chars),
            '\t' => out.push(c),
            '\n' | '\r' | '\u{2028}' | '\u{2029}' => out.push(' '),
            '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c if c.is_control() => {}
            c => out.push(c),
        }
    }
    Cow::Owned(out)
}

/// Consumes what follows an ESC: a control sequence, a title or link, or a charset switch.
fn skip_escape(chars: &mut std::str::Chars) {
    match chars.next() {
        Some('[') => {
            chars.find(|c| ('@'..='~').contains(c));
        }
        Some(']') => {
            let end = chars.find(|c| matches!(c, '\x07' | '\x1b'));
            if end == Some('\x1b') {
                chars.next();
            }
        }
        Some('(' | ')') => {
            chars.next();
        }
        _ => {}
    }
}

/// Returns whether no shell could take the text for anything but one word, and no command for a
/// flag.
pub fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-._/".contains(&byte))
}

/// [`clean`] for text of several lines.
pub fn clean_lines(text: &str) -> String {
    text.lines().map(clean).collect::<Vec<_>>().join("\n")
}

/// Clean text with single spaces, of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = clean(text).split_whitespace().collect::<Vec<_>>().join(" ");
    clip(&words, limit).into_owned()
}

/// At most `limit` characters, the last being an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let kept = text.chars().take(limit.saturating_sub(1));
    Cow::Owned(kept.chain(['…']).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_go_and_tabs_stay() {
        let dirty = "\x1b[1;31ma\x1b[0m\t\x1b]0;title\x07b\0\u{202e}\u{9b}c\x1b(Bé";
        assert_eq!(clean(dirty), "a\tbcé");
        assert_eq!(one_line("a\r\nBcc:  b", 7), "a Bcc:…");
    }
}
