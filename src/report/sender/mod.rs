//! The kinds of sender, and what each is like.
//!
//! The rest of the program never asks which sender a report is from. It asks the report's
//! [`Sender`] about the habit that matters. A new sender is one file and one line in [`ALL`].

mod buildbot;
pub mod custom;
mod hydra;
pub mod poudriere;

use regex::Regex;

use super::MailedReport;
use crate::hash::stable_hash;
use crate::mail::Mail;

/// Every sender. A mail is offered to them in this order.
pub static ALL: &[&Sender] = &[
    &hydra::SENDER,
    &buildbot::SENDER,
    &poudriere::SENDER,
    &poudriere::SUBMITTED,
    &custom::REPEATING,
    &OTHER,
];

/// A sender of which nothing is known: a submitted log, or a format from the config.
pub static OTHER: Sender = Sender {
    name: "other",
    format: None,
    repeats: false,
    fixes: Fixes::Reported,
    order: Order::ByTime,
    addressees: Addressees::Maintainers,
    framework: Framework::Other,
};

/// The farm of a report that has no link and names none.
pub const LOCAL_FARM: &str = "local";

/// One kind of sender and its habits.
#[derive(Debug)]
pub struct Sender {
    /// The state knows a sender by this name together with `repeats`, so neither may change.
    pub name: &'static str,
    /// `None` if its reports come by `submit` or by a format in the config.
    pub format: Option<MailFormat>,
    /// It reports every failed build and not only a change, so its silence means something.
    pub repeats: bool,
    pub fixes: Fixes,
    pub order: Order,
    pub addressees: Addressees,
    pub framework: Framework,
}

/// How a sender's mails are recognised and read.
#[derive(Debug)]
pub struct MailFormat {
    /// Says from a mail's header alone whether the mail could be this sender's. In an IMAP backlog,
    /// the body of a mail that no sender names may never be fetched.
    pub is_named: fn(&Mail) -> bool,
    /// Gives `None` for a mail that is not this sender's, and the reason for one that is and
    /// cannot be read.
    pub read: fn(&Mail) -> Option<Result<MailedReport, String>>,
    /// Says whether the text that a mail quotes is the whole log.
    pub quotes_whole_log: fn(&[u8]) -> bool,
}

/// How it becomes known that a port builds again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    /// The sender reports the success itself.
    Reported,
    /// The sender never says, but its links lead into a poudriere jail whose data lists what was
    /// built.
    InBuildData,
}

/// Which of two builds is the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    ByTime,
    /// Builds overlap and are mailed as they end, so their numbers say more than their dates.
    /// A build whose name is not a number still goes by its date.
    ByNumber,
}

/// Whom a sender mails about a failed build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressees {
    /// It mails the same people about each build.
    Maintainers,
    /// It mails those whose commits are in that build, and forgets those of the builds before.
    Committers,
}

/// What the ports of a sender are built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    /// The FreeBSD ports tree, with its flavors, make targets and bug tracker.
    Ports,
    Other,
}

impl PartialEq for Sender {
    fn eq(&self, other: &Sender) -> bool {
        (self.name, self.repeats) == (other.name, other.repeats)
    }
}

impl Default for &'static Sender {
    fn default() -> Self {
        &OTHER
    }
}

/// The mail formats of the built-in senders, in the order in which they are tried.
pub fn formats() -> impl Iterator<Item = &'static MailFormat> {
    ALL.iter().filter_map(|sender| sender.format.as_ref())
}

/// Compiles a pattern of this crate's own. Its tests use every one, so none can be invalid.
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}

/// A hash of a text's words, so that copies with other line ends or wrapping are equal.
fn content_hash(text: &str) -> u64 {
    stable_hash(&[text.split_whitespace().collect::<String>().as_bytes()])
}
