//! Decides what a mail is: reports, a request for a mute, or nothing that matters.

use std::sync::LazyLock;

use regex::Regex;

use super::sender;
use super::sender::custom::{self, Format};
use super::sender::format::pattern;
use super::{FarmName, MailedReport, Report, Reporter};
use crate::mail::trust::{self, Trust};
use crate::mail::{self, DEPTH_LIMIT, DIGEST_HEADER, MAIL_LIMIT, Mail, RawMail, forward};

const NO_REPORT: &str = "it is not a build report";
const MALFORMED: &str = "it is too large or malformed, and its header is not a report's";

/// What the config adds to the built-in senders.
#[derive(Clone, Debug, Default)]
pub struct Senders {
    pub formats: Vec<Format>,
    pub farm_names: Vec<FarmName>,
}

/// One thing that a mail holds. `R` is a report, in the form that it has at that step.
#[derive(Debug)]
pub enum Content<R = MailedReport> {
    Report(Box<R>),
    /// It looks like a report, and this is why it cannot be read.
    Unreadable(String),
    /// It holds a report, and this is why the source does not trust its sender.
    Refused(String),
    /// It has news of the farm itself, which goes to the operator in these words.
    Alert(String),
    /// It asks for a mute, with this token.
    Mute(String),
    /// It is of no concern, for this reason.
    Ignored(&'static str),
}

static REPLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(\[[^\]]*\] *|(fwd?|wg|tr|ext|external): *)*(re|aw|sv|antw|auto|autoreply|automatic reply|out of office|undeliverable|read)(\[[0-9]+\])? ?:",
    )
});

/// Decodes a mail, and says what it holds: at least one thing, and several for a forward or a
/// list's digest. Of a mail that cannot be decoded, only the header is given.
pub fn read(raw: &RawMail, trust: &Trust, senders: &Senders) -> (Mail, Vec<Content>) {
    let (mail, mut contents) = decode(raw, &senders.formats);
    // What is left of a damaged file may not show that it was a report.
    if let Some(damage) = &raw.damage
        && matches!(contents[..], [Content::Ignored(NO_REPORT | MALFORMED)])
    {
        return (mail, vec![Content::Unreadable(damage.clone())]);
    }
    let claims_report = contents.iter().any(|content| {
        matches!(
            content,
            Content::Report(_) | Content::Unreadable(_) | Content::Alert(_)
        )
    });
    if claims_report && let Err(reason) = trust::check(&mail, trust) {
        return (mail, vec![Content::Refused(reason)]);
    }
    for content in &mut contents {
        if let Content::Report(mailed) = content {
            mailed.report.rename_farm(&senders.farm_names);
            // Anyone can write the From of a forwarded mail, so that of the outer one counts.
            mailed.report.reporter = if trust::has_failed_dmarc(&mail) {
                Reporter::FailedDmarc
            } else {
                Reporter::Address(mail.from.as_deref().unwrap_or_default().to_lowercase())
            };
        }
    }
    (mail, contents)
}

fn decode(raw: &RawMail, formats: &[Format]) -> (Mail, Vec<Content>) {
    let parsed = if raw.size > MAIL_LIMIT {
        Err(format!("it is larger than {} MB", MAIL_LIMIT >> 20))
    } else {
        mail::parse(&raw.bytes)
    };
    match parsed {
        Ok(mail) => {
            let mut contents = contents_of(&mail, formats, 0);
            let is_only_header = raw.bytes.len() < raw.size && mail.text.is_empty();
            if is_only_header && matches!(contents[..], [Content::Ignored(NO_REPORT)]) {
                contents = vec![Content::Ignored(
                    "its header is not a report's, so its body was not fetched",
                )];
            }
            (mail, contents)
        }
        Err(reason) => {
            let header = mail::parse_header(&raw.bytes);
            let content = if dismissal(&header).is_none() && names_report(&header, formats) {
                Content::Unreadable(reason)
            } else {
                Content::Ignored(MALFORMED)
            };
            (header, vec![content])
        }
    }
}

/// Whether a mail's header leaves any chance that its body matters.
pub fn may_matter(header: &Mail, formats: &[Format]) -> bool {
    let content = header
        .header("content-type")
        .unwrap_or_default()
        .to_lowercase();
    let has_attachments = [
        "multipart/mixed",
        "multipart/digest",
        "multipart/signed",
        "message/",
    ]
    .iter()
    .any(|kind| content.starts_with(kind));
    let subject = header.subject.to_lowercase();
    let telling = ["fail", "build", "mute ", "digest"]
        .iter()
        .any(|word| subject.contains(word));
    has_attachments || telling || forward::is_forward(&subject) || names_report(header, formats)
}

fn names_report(header: &Mail, formats: &[Format]) -> bool {
    sender::formats().any(|format| (format.is_named)(header))
        || formats
            .iter()
            .any(|format| custom::is_named(format, header))
}

/// Why a mail is no report, whatever it quotes.
fn dismissal(mail: &Mail) -> Option<&'static str> {
    let header = |name| mail.header(name).unwrap_or_default().to_lowercase();
    let daemons = ["mailer-daemon@", "postmaster@"];
    if mail.header(DIGEST_HEADER).is_some() {
        Some("it is a digest")
    } else if header("content-type").starts_with("multipart/report")
        || daemons
            .iter()
            .any(|name| mail.is_from(|from| from.starts_with(name)))
    {
        Some("it is a bounce")
    } else if header("auto-submitted").starts_with("auto-replied") || REPLY.is_match(&mail.subject)
    {
        Some("it is a reply")
    } else {
        None
    }
}

/// What the mails attached to this one or quoted in it hold. If they hold nothing that matters,
/// the mail is read as a report itself. `depth` counts the forwards around it.
fn contents_of(mail: &Mail, formats: &[Format], depth: usize) -> Vec<Content> {
    if let Some(reason) = dismissal(mail) {
        return vec![Content::Ignored(reason)];
    }
    if let (0, Some(token)) = (depth, mute_token(&mail.subject)) {
        return vec![Content::Mute(token.to_owned())];
    }
    let is_forward = forward::is_forward(&mail.subject);
    // Bug trackers attach the original report to the mail that closes it.
    let nested_formats = if is_forward { formats } else { &[] };
    let mut quoted = Vec::new();
    if is_forward || !names_report(mail, formats) {
        match forward::inline(mail, |inner| names_report(inner, nested_formats)) {
            Ok(mails) => quoted = mails,
            Err(reason) => return vec![Content::Unreadable(reason)],
        }
    }
    let mut contents = Vec::new();
    for inner in mail.attached.iter().chain(&quoted) {
        if depth == DEPTH_LIMIT {
            return vec![Content::Unreadable(format!(
                "its forwards are nested more than {DEPTH_LIMIT} deep"
            ))];
        }
        contents.extend(contents_of(inner, nested_formats, depth + 1));
    }
    contents.retain(|content| !matches!(content, Content::Ignored(_)));
    if contents.is_empty() {
        return own_contents(mail, formats);
    }
    contents
}

/// Offers a mail to the config's formats, and then to the built-in senders.
fn own_contents(mail: &Mail, formats: &[Format]) -> Vec<Content> {
    let read = formats
        .iter()
        .find_map(|format| custom::read(format, mail))
        .or_else(|| sender::formats().find_map(|format| (format.read)(mail)));
    match read {
        Some(Ok(mut mailed)) => {
            mailed.report.dated = mail.date.unwrap_or_default();
            mailed.lines_before_quote += mail.lines_before;
            let dependents = std::mem::take(&mut mailed.dependents).into_iter();
            let dated = mailed.report.dated;
            let others = dependents.map(|report| MailedReport {
                report: Report { dated, ..report },
                ..MailedReport::default()
            });
            std::iter::once(mailed)
                .chain(others)
                .map(|mailed| Content::Report(Box::new(mailed)))
                .collect()
        }
        Some(Err(reason)) => vec![Content::Unreadable(reason)],
        None => vec![
            sender::buildbot::missing_worker(mail)
                .map_or(Content::Ignored(NO_REPORT), Content::Alert),
        ],
    }
}

/// The subject that a digest's mute link sets.
pub fn mute_subject(token: &str) -> String {
    format!("mute {token}")
}

fn mute_token(subject: &str) -> Option<&str> {
    let (word, token) = forward::untagged(subject).split_once(' ')?;
    let shaped = token.matches('.').count() == 3
        && token
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'.');
    (word.eq_ignore_ascii_case("mute") && shaped).then_some(token)
}
