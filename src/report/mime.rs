//! The only user of mail-parser and html2text: MIME in, plain values out.

use std::borrow::Cow;
use std::sync::LazyLock;

use mail_parser::{Message, MessageParser, MimeHeaders, PartType};
use regex::Regex;

use super::pattern;
use crate::time::Time;

/// Multiparts and attached mails in one mail. A list's daily digest has a few hundred; the
/// bound keeps nesting from exhausting the stack.
const CONTAINER_LIMIT: usize = 500;
/// HTML parsing takes far more time and memory than its input's size.
const HTML_LIMIT: usize = 4 << 20;
/// Time to parse grows with the square of the nesting.
const HTML_DEPTH_LIMIT: usize = 2000;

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
    pub attached: Vec<Letter>,
}

impl Letter {
    /// The topmost header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

static CONTAINER: LazyLock<Option<regex::bytes::Regex>> =
    LazyLock::new(|| regex::bytes::Regex::new("(?i-u)multipart/|message/(rfc822|global)").ok());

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
    if CONTAINER.as_ref().is_some_and(|container| container.find_iter(raw).nth(CONTAINER_LIMIT).is_some()) {
        return Err(format!("it has more than {CONTAINER_LIMIT} nested MIME parts"));
    }
    // This release of mail-parser is known to panic on some malformed multiparts.
    let parsed = std::panic::catch_unwind(|| {
        MessageParser::default().parse(&as_sent(raw)[..]).map(|message| whole(&message, 0))
    });
    parsed.ok().flatten().unwrap_or_else(|| Err("its MIME structure is malformed".into()))
}

pub fn parse_header(raw: &[u8]) -> Letter {
    let parsed = std::panic::catch_unwind(|| {
        MessageParser::default().parse_headers(&as_sent(raw)[..]).map(|message| header(&message))
    });
    parsed.ok().flatten().unwrap_or_default()
}

pub fn parse_date(text: &str) -> Option<Time> {
    mail_parser::DateTime::parse_rfc822(text).as_ref().and_then(time)
}

fn time(date: &mail_parser::DateTime) -> Option<Time> {
    date.is_valid().then(|| Time::from_seconds(date.to_timestamp()))
}

fn header(message: &Message) -> Letter {
    let unfold = |value: &str| value.split_whitespace().collect::<Vec<_>>().join(" ");
    let recipients = [message.to(), message.cc()].into_iter().flatten().flat_map(|list| list.iter());
    Letter {
        message_id: message.message_id().map(super::name),
        subject: unfold(message.subject().unwrap_or_default()),
        from: message.from().and_then(|list| list.first()?.address()).map(super::name).unwrap_or_default(),
        to: recipients.filter_map(|to| to.address()).take(super::MAINTAINER_LIMIT).map(super::name).collect(),
        date: message.date().and_then(time),
        headers: message.headers_raw().map(|(name, value)| (name.to_owned(), unfold(value))).collect(),
        ..Letter::default()
    }
}

fn whole(message: &Message, depth: usize) -> Result<Letter, String> {
    let mut letter = header(message);
    for part in message.text_bodies() {
        let parameter = |name| part.content_type().and_then(|kind| kind.attribute(name)).unwrap_or_default();
        let text = match &part.body {
            PartType::Html(html) => html_to_text(html)?,
            PartType::Text(text) if parameter("format").eq_ignore_ascii_case("flowed") => {
                unflow(text, parameter("delsp").eq_ignore_ascii_case("yes"))
            }
            PartType::Text(text) => with_lf(text),
            _ => continue,
        };
        letter.text =
            if letter.text.is_empty() { text } else { format!("{}\n{text}", letter.text.trim_end()) };
    }
    if !letter.text.is_ascii() {
        letter.text = letter.text.replace('\u{a0}', " ");
    }
    // One level more than is read, so that the reader can tell that there is more.
    for part in message.attachments().filter(|_| depth <= super::DEPTH_LIMIT) {
        let is_saved_mail = part.attachment_name().is_some_and(|name| name.to_lowercase().ends_with(".eml"));
        let file = (is_saved_mail && part.message().is_none()).then(|| as_sent(part.contents()));
        let saved = file.as_deref().and_then(|file| MessageParser::default().parse(file));
        if let Some(inner) = part.message().or(saved.as_ref()) {
            let inner = whole(inner, depth + 1)?;
            letter.attached.push(Letter { date: inner.date.or(letter.date), ..inner });
        }
    }
    Ok(letter)
}

fn with_lf(text: &str) -> String {
    let (mut out, mut from) = (String::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), b"\r\n") {
        out.push_str(&text[from..at]);
        from = at + 1;
    }
    out + &text[from..]
}

/// Rejoins the lines of RFC 3676 text.
fn unflow(text: &str, delete_space: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for line in text.lines() {
        let line = line.strip_prefix(' ').unwrap_or(line);
        match line.strip_suffix(' ').filter(|_| line != "-- ") {
            Some(cut) => out.push_str(if delete_space { cut } else { line }),
            None => out.extend([line, "\n"]),
        }
    }
    out
}

static ANCHOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?is)<a\s[^>]*?href=["'](https?://[^"']+)["'][^>]*>(.*?)</a>"#));
static NESTING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)</?(div|table|ul|ol|blockquote|span|b|i|font|section|center)\b"));

/// The text of a page, with its `<pre>` spacing, and with each link's target after its text.
pub fn html_to_text(html: &str) -> Result<String, String> {
    let mut depths = NESTING.find_iter(html).scan(0usize, |depth, tag| {
        *depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { *depth + 1 };
        Some(*depth)
    });
    if html.len() > HTML_LIMIT || depths.any(|depth| depth > HTML_DEPTH_LIMIT) {
        return Err(format!(
            "its HTML is larger than {} MB or nested deeper than {HTML_DEPTH_LIMIT}",
            HTML_LIMIT >> 20
        ));
    }
    let html = ANCHOR.replace_all(html, |found: &regex::Captures| match (&found[1], found[2].trim()) {
        (target, text) if target == text => target.to_owned(),
        (target, text) => format!("{text} &lt;{target}&gt;"),
    });
    let plain = html2text::config::with_decorator(html2text::render::TrivialDecorator::new())
        .raw_mode(true)
        .allow_width_overflow();
    let text = plain
        .string_from_read(html.as_bytes(), HTML_LIMIT)
        .map_err(|error| format!("its HTML cannot be read: {error}"))?;
    Ok(text.replace('\u{a0}', " "))
}
