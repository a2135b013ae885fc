//! What a digest is written from, and what comes of it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use jiff::tz::TimeZone;
use lettre::message::Mailbox;
use url::Url;

use crate::base::address::Address;
use crate::base::time::Time;
use crate::intake::Branch;
use crate::present::overview::{FailureDetail, Overview};
use crate::track::development::Development;
use crate::track::news::{Decision, News, Reason};
use crate::track::problem::{Problem, ProblemId};
use crate::track::{FailureId, Id, PortChange, StoredReport, TargetState};

/// The key by which a channel knows a repeat.
pub(super) fn key_of(message_id: &str) -> &str {
    message_id.trim_matches(['<', '>'])
}

/// A failure as it stands for the recipient.
pub struct Entry {
    /// Only news that gets an excerpt has the extent and the suspects.
    pub overview: Overview,
    /// Only news that gets an excerpt has this.
    pub detail: Option<FailureDetail>,
    pub decision: Decision,
    /// Who maintains the port, if the digest says so.
    pub maintainer: Option<String>,
    /// For news that shows its error, the headline, or else the log's last words.
    pub error_rows: Vec<String>,
    pub news: News,
    /// How many mails about it came since the last digest.
    pub mails: usize,
    pub developments: Vec<Development>,

    /// For CHANGED, the headline that they knew. That failure may have had none.
    pub was: Option<Option<String>>,
    /// The errors of the targets that do not have the failure's headline.
    pub other_errors: Vec<OtherError>,
    /// For NOT FIXED, where it still fails, and the change of the port that did not help.
    pub unhelpful: Option<(TargetState, PortChange)>,
    /// The branches that it has reached, and those on which it has been fixed, since they last
    /// heard.
    pub reached: Vec<Branch>,
    pub fixed_on: Vec<Branch>,
    /// It still fails, and is named to remind them of that.
    pub is_reminder: bool,
    pub under_mute: Option<UnderMute>,
}

impl Entry {
    pub fn id(&self) -> ProblemId {
        ProblemId::Failure(self.failure.id)
    }

    /// Returns whether it has this news, as its label or besides that.
    pub fn has(&self, news: News) -> bool {
        self.decision.reasons().any(|reason| reason.news() == news)
    }

    pub fn needs_merge(&self) -> bool {
        self.has(News::NeedsMerge)
    }
}

/// A port that is blocked, marked or expiring, or has ceased to be, as it stands for the recipient.
pub struct PortEntry {
    /// It has only the gaps that are news.
    pub problem: Problem,
    pub reason: Reason,
    /// It was so before the program first looked, and is only listed.
    pub is_old: bool,
    /// Who maintains the port, if the digest says so.
    pub maintainer: Option<String>,
}

impl PortEntry {
    /// An old mark counts as told by a number and the command that lists it.
    pub fn is_counted_only(&self) -> bool {
        self.is_old && matches!(self.problem, Problem::Marked(_))
    }
}

impl std::ops::Deref for Entry {
    type Target = Overview;

    fn deref(&self) -> &Overview {
        &self.overview
    }
}

impl AsRef<Overview> for Entry {
    fn as_ref(&self) -> &Overview {
        &self.overview
    }
}

/// What a rendered digest really shows. Only that is recorded as told.
#[derive(Default)]
pub struct Printed {
    /// For each failure whose error is in an excerpt, the report that the excerpt is from. In a
    /// cause, that may be another port's.
    pub excerpts: HashMap<FailureId, Rc<StoredReport>>,
    /// What it had no room for. That stays news.
    pub left_out: BTreeSet<ProblemId>,
}

pub struct OtherError {
    pub target: String,
    pub headline: String,
}

/// What a muted failure has done since the last digest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnderMute {
    CameBack,
    JoinedCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    News,
    Reminder,
    /// A month without news, in which this many mails were read in all.
    Heartbeat(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    Unreadable,
    /// A further mail could not be read, for a reason that the operator knows of.
    UnreadableAgain,
    /// A farm has lost a worker, or does not know something that the config names.
    Farm,
    CannotSee,
    SeesAgain,
    /// Something that the operator may want to know, and that is worth no mail of its own.
    Remark,
    SourceDown,
    SourceBack,
    Parked,
}

/// Something that the operator should know about the daemon itself.
#[derive(Clone, Debug)]
pub struct Notice {
    pub topic: Topic,
    pub text: String,
}

/// All that a digest is written from.
pub struct Contents<'a> {
    pub occasion: Occasion,
    pub recipient: &'a Address,
    pub entries: &'a [Entry],
    /// The news of ports that are skipped, marked or expiring.
    pub ports: &'a [PortEntry],
    /// How many parts of this digest went before. They have told what is not here.
    pub part: usize,
    /// What the last digest had no room for. Fresher news goes first.
    pub left_over: &'a BTreeSet<ProblemId>,
    /// Mails that belong to no entry, such as a success of a port that never failed.
    pub other_mails: usize,
    /// Mails about reports that an earlier digest told from build data.
    pub late_mails: usize,
    pub notices: &'a [Notice],
    /// What the recipient has muted by mail since the last digest.
    pub muted: &'a [String],
    pub since: Option<Time>,
    pub now: Time,
    pub zone: &'a TimeZone,
    pub report_url: Option<&'a Url>,
    /// Some of the mails were not mails to their readers, and so all are called reports.
    pub has_submissions: bool,
    pub mute_link: &'a dyn Fn(Id) -> Option<String>,
}

/// What a recipient is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Mail,
    Json,
    /// A short message, as Slack's incoming webhooks take it.
    Slack,
}

pub struct Envelope<'a> {
    pub form: Form,
    pub from: &'a Mailbox,
    pub to: &'a Address,
    pub operator: Option<&'a Address>,
    /// With its angle brackets.
    pub message_id: String,
}

#[derive(Clone, Debug)]
pub struct Digest {
    pub to: Address,
    pub message_id: String,
    pub subject: String,
    pub text: String,
    /// The whole mail or JSON document, as it is sent.
    pub bytes: Vec<u8>,
}

impl Digest {
    pub fn key(&self) -> &str {
        key_of(&self.message_id)
    }
    /// For a terminal.
    pub fn printed(&self) -> String {
        format!(
            "To: {}\nSubject: {}\n\n{}\n",
            self.to, self.subject, self.text
        )
    }
}
