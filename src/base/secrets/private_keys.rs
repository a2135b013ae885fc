//! Finds the base64 of a private key, between `-----BEGIN … PRIVATE KEY-----` and its END line.
//!
//! A mail may have cut either of the two lines away, so the key is followed from each.

use std::ops::Range;

/// Every row of a key but its last is longer.
const SHORTEST_ROW: usize = 16;

/// Returns where the key lies that begins or ends on the line at `line` in `text`.
pub fn secrets(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let own = &text[line.clone()];
    let Some(label) = own.find("PRIVATE KEY") else {
        return Vec::new();
    };
    if own[..label].contains("-----BEGIN ") {
        let after = own[label..]
            .find("-----")
            .map_or(own.len(), |at| label + at + 5);
        // JSON and shell variables hold the whole key on one line.
        let body = own[after..].split("-----END").next().unwrap_or_default();
        let body = body.split(['"', '\'']).next().unwrap_or_default();
        if body.trim().len() >= SHORTEST_ROW {
            let start = line.start + after;
            return Vec::from_iter(Some(start..start + body.len()));
        }
        rows(text, text[line.end..].split('\n'), SHORTEST_ROW)
    } else if own[..label].contains("-----END ") {
        rows(text, text[..line.start].rsplit('\n'), 1)
    } else {
        Vec::new()
    }
}

/// Returns the base64 at the end of each of these lines of `text`, up to the first that has none.
/// The first row may be as short as `shortest`. What a line has before its row, such as a time,
/// stays.
fn rows<'a>(
    text: &str,
    lines: impl Iterator<Item = &'a str>,
    mut shortest: usize,
) -> Vec<Range<usize>> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let is_header = |line: &str| {
        ["Proc-Type:", "DEK-Info:"]
            .iter()
            .any(|name| line.contains(name))
    };
    let mut rows = Vec::new();
    for line in lines.filter(|line| !line.trim().is_empty() && !is_header(line)) {
        let row = line.split_whitespace().next_back().unwrap_or_default();
        if row.len() < shortest || !row.chars().all(is_base64) {
            break;
        }
        let start = row.as_ptr().addr() - text.as_ptr().addr();
        rows.push(start..start + row.len());
        shortest = SHORTEST_ROW;
    }
    rows
}
