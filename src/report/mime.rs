//! The only user of mail-parser: MIME in, plain values out.

mod parts;

use std::borrow::Cow;

use mail_parser::MessageParser;

use crate::time::Time;
use parts::{HEADER_LIMIT, Part, Walk};

#[derive(Debug, Default)]
pub struct Letter {
    pub message_id: Option<String>,
    pub subject: String,
    /// A bare address; empty if there is none.
    pub from: String,
    /// The bare addresses in To and Cc.
    pub to: Vec<String>,
    pub date: Option<Time>,
    /// In order, unfolded and otherwise as written.
    pub headers: Vec<(String, String)>,
    /// With LF line ends.
    pub text: String,
    /// Of the mail whose text this is a part of.
    pub lines_before: u64,
    pub attached: Vec<Letter>,
}

impl Letter {
    fn append(&mut self, text: String) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.text.truncate(self.text.trim_end().len());
            self.text.extend(["\n", &text]);
        }
    }

    /// The topmost header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// Undoes what saving a mail can do: a byte order mark, blank lines or mbox's `From ` before the
/// header, and CR as the only line end.
fn as_sent(raw: &[u8]) -> Cow<'_, [u8]> {
    let raw = raw.strip_prefix(b"\xef\xbb\xbf").unwrap_or(raw).trim_ascii_start();
    let raw = match raw.strip_prefix(b"From ") {
        Some(rest) => rest.splitn(2, |b| b"\r\n".contains(b)).nth(1).unwrap_or_default().trim_ascii_start(),
        None => raw,
    };
    match raw.contains(&b'\n') {
        true => raw.into(),
        false => raw.iter().map(|b| if *b == b'\r' { b'\n' } else { *b }).collect(),
    }
}

/// Whether a file starts with a mail's header, rather than a log's `Key: value` lines.
pub fn is_mail(start: &[u8]) -> bool {
    let start = &as_sent(start)[..];
    let name = start.iter().take_while(|b| b.is_ascii_alphanumeric() || **b == b'-').count();
    let header = start.get(name) == Some(&b':');
    header && {
        let letter = parse_header(start);
        letter.header("subject").is_some()
            || (letter.header("from").is_some() && letter.header("date").is_some())
    }
}

pub fn parse(raw: &[u8]) -> Result<Letter, String> {
    // This release of mail-parser is known to panic on some malformed mail.
    let parsed = std::panic::catch_unwind(|| whole(raw, 0, &mut Walk::default()));
    parsed.unwrap_or(Ok(None))?.ok_or_else(|| "its MIME structure is malformed".into())
}

pub fn parse_header(raw: &[u8]) -> Letter {
    std::panic::catch_unwind(|| header(&as_sent(raw))).ok().flatten().unwrap_or_default()
}

pub fn parse_date(text: &str) -> Option<Time> {
    mail_parser::DateTime::parse_rfc822(text).as_ref().and_then(time)
}

fn time(date: &mail_parser::DateTime) -> Option<Time> {
    date.is_valid().then(|| Time::from_seconds(date.to_timestamp()))
}

fn header(raw: &[u8]) -> Option<Letter> {
    let message = MessageParser::default().parse_headers(&raw[..raw.len().min(HEADER_LIMIT)])?;
    let unfold = |value: &str| value.split_whitespace().collect::<Vec<_>>().join(" ");
    let recipients = [message.to(), message.cc()].into_iter().flatten().flat_map(|list| list.iter());
    Some(Letter {
        message_id: message.message_id().map(super::name),
        subject: unfold(message.subject().unwrap_or_default()),
        from: message.from().and_then(|list| list.first()?.address()).map(super::name).unwrap_or_default(),
        to: recipients.filter_map(|to| to.address()).take(super::MAINTAINER_LIMIT).map(super::name).collect(),
        date: message.date().and_then(time),
        headers: message.headers_raw().map(|(name, value)| (name.to_owned(), unfold(value))).collect(),
        ..Letter::default()
    })
}

/// `None` if it has no header.
fn whole(raw: &[u8], depth: usize, walk: &mut Walk) -> Result<Option<Letter>, String> {
    let raw = &as_sent(raw)[..];
    let Some(mut letter) = header(raw) else { return Ok(None) };
    for part in walk.parts(raw)? {
        match part {
            Part::Plain(text) | Part::Html(text) => letter.append(text),
            // One level more than is read, so that the reader can tell that there is more.
            Part::Mail(inner) if depth <= super::DEPTH_LIMIT => {
                let inner = whole(&inner, depth + 1, walk)?;
                letter
                    .attached
                    .extend(inner.map(|inner| Letter { date: inner.date.or(letter.date), ..inner }));
            }
            Part::Mail(_) => {}
        }
    }
    if !letter.text.is_ascii() {
        letter.text = letter.text.replace('\u{a0}', " ");
    }
    Ok(Some(letter))
}
