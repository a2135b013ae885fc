//! Decides what a mail is: reports, a request for a mute, or nothing that matters.

use std::sync::LazyLock;

use regex::Regex;

use super::mime::{self, Letter};
use super::{
    DEPTH_LIMIT, DIGEST_HEADER, MAIL_LIMIT, NAME_LIMIT, Report, buildbot, custom, forward, hydra, pattern,
    poudriere, trust,
};
use crate::config::{Config, Format, Trust};
use crate::text::one_line;
use crate::time::Time;

const NO_REPORT: &str = "it is not a build report";

/// Gives `None` for a mail that is not its sender's, and an error for one that is and
/// cannot be read.
type ReadFormat = fn(&Letter) -> Option<Result<Report, String>>;
const FORMATS: [ReadFormat; 3] = [hydra::read, buildbot::read, poudriere::read];

/// What one mail turned out to be.
#[derive(Debug, Default)]
pub struct Mail {
    /// Without its angle brackets.
    pub message_id: Option<String>,
    pub subject: String,
    pub date: Option<Time>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub enum Item {
    Report(Box<Report>),
    /// It looks like a report, and this is why it cannot be read.
    Unreadable(String),
    /// It holds a report from a sender that the source does not trust.
    Refused(String),
    /// It asks for a mute, with this token.
    Mute(String),
    Ignored(&'static str),
}

static REPLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(\[[^\]]*\] *|(fwd?|wg|tr|ext|external): *)*(re|aw|sv|antw|auto|autoreply|automatic reply|out of office|undeliverable|read)(\[[0-9]+\])? ?:",
    )
});

/// Reads a mail. For one past [`MAIL_LIMIT`], `raw` need only be its header.
pub fn read(raw: &[u8], size: usize, trust: &Trust, config: &Config) -> Mail {
    let parsed = if size > MAIL_LIMIT {
        Err(format!("it is larger than {} MB", MAIL_LIMIT >> 20))
    } else {
        mime::parse(raw)
    };
    let (letter, mut items) = match parsed {
        Ok(letter) => {
            let items = items_of(&letter, &config.formats, 0);
            (letter, items)
        }
        Err(reason) => {
            let letter = mime::parse_header(raw);
            let suspect = dismissal(&letter).is_none() && names_report(&letter, &config.formats);
            (
                letter,
                vec![if suspect {
                    Item::Unreadable(reason)
                } else {
                    Item::Ignored("it is too large or malformed, and its header is not a report's")
                }],
            )
        }
    };
    if size <= MAIL_LIMIT
        && raw.len() < size
        && matches!(items[..], [Item::Ignored(NO_REPORT)])
        && letter.text.is_empty()
    {
        items = vec![Item::Ignored("its header is not a report's, so its body was not fetched")];
    }
    if items.iter().any(|item| matches!(item, Item::Report(_) | Item::Unreadable(_)))
        && let Err(reason) = trust::check(&letter, trust)
    {
        items = vec![Item::Refused(reason)];
    }
    for item in &mut items {
        if let Item::Report(report) = item {
            report.rename_farm(config);
        }
    }
    Mail {
        message_id: letter.message_id,
        subject: one_line(&letter.subject, NAME_LIMIT),
        date: letter.date,
        items,
    }
}

/// Whether a mail's header leaves any chance that its body matters.
pub fn may_matter(header: &Letter, formats: &[Format]) -> bool {
    let content = header.header("content-type").unwrap_or_default().to_lowercase();
    let has_attachments = ["multipart/mixed", "multipart/digest", "multipart/signed", "message/"]
        .iter()
        .any(|kind| content.starts_with(kind));
    let subject = header.subject.to_lowercase();
    let telling = ["fail", "build", "mute ", "digest"].iter().any(|word| subject.contains(word));
    has_attachments || telling || forward::is_forward(&subject) || names_report(header, formats)
}

fn names_report(header: &Letter, formats: &[Format]) -> bool {
    poudriere::is_named(header)
        || hydra::is_named(header)
        || buildbot::is_named(header)
        || formats.iter().any(|format| custom::is_named(format, header))
}

/// Why a mail is no report, whatever it quotes.
fn dismissal(letter: &Letter) -> Option<&'static str> {
    let header = |name| letter.header(name).unwrap_or_default().to_lowercase();
    let daemons = ["mailer-daemon@", "postmaster@"];
    if letter.header(DIGEST_HEADER).is_some() {
        Some("it is a digest")
    } else if header("content-type").starts_with("multipart/report")
        || daemons.iter().any(|name| letter.from.to_lowercase().starts_with(name))
    {
        Some("it is a bounce")
    } else if header("auto-submitted").starts_with("auto-replied") || REPLY.is_match(&letter.subject) {
        Some("it is a reply")
    } else {
        None
    }
}

fn items_of(letter: &Letter, formats: &[Format], depth: usize) -> Vec<Item> {
    if let Some(reason) = dismissal(letter) {
        return vec![Item::Ignored(reason)];
    }
    if let (0, Some(token)) = (depth, mute_token(&letter.subject)) {
        return vec![Item::Mute(token.to_owned())];
    }
    let is_forward = forward::is_forward(&letter.subject);
    // Bug trackers attach the original report to the mail that closes it.
    let nested_formats = if is_forward { formats } else { &[] };
    let inline = match is_forward || !names_report(letter, formats) {
        true => forward::inline(letter, |inner| names_report(inner, nested_formats)),
        false => Ok(Vec::new()),
    };
    let inline = match inline {
        Ok(inline) => inline,
        Err(reason) => return vec![Item::Unreadable(reason)],
    };
    let mut items = Vec::new();
    for inner in letter.attached.iter().chain(&inline) {
        if depth == DEPTH_LIMIT {
            return vec![Item::Unreadable(format!("its forwards are nested more than {DEPTH_LIMIT} deep"))];
        }
        items.extend(
            items_of(inner, nested_formats, depth + 1)
                .into_iter()
                .filter(|item| !matches!(item, Item::Ignored(_))),
        );
    }
    if items.is_empty() {
        let custom = || formats.iter().find_map(|format| custom::read(format, letter));
        items.push(match custom().or_else(|| FORMATS.iter().find_map(|read| read(letter))) {
            Some(Ok(report)) => Item::Report(Box::new(Report {
                dated: letter.date.unwrap_or_default(),
                quoted_after: letter.lines_before + report.quoted_after,
                ..report
            })),
            Some(Err(reason)) => Item::Unreadable(reason),
            None => Item::Ignored(NO_REPORT),
        });
    }
    items
}

/// The subject that a digest's mute link sets.
pub fn mute_subject(token: &str) -> String {
    format!("mute {token}")
}

fn mute_token(subject: &str) -> Option<&str> {
    let (word, token) = forward::untagged(subject).split_once(' ')?;
    let shaped =
        token.matches('.').count() == 3 && token.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.');
    (word.eq_ignore_ascii_case("mute") && shaped).then_some(token)
}
