//! What the loop asks of the world outside the state, and what it hears back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::counts::count;
use crate::base::time::Time;
use crate::config::Source;
use crate::deliver::Undelivered;
use crate::digest::Digest;
use crate::fetch::poll::Memory;
use crate::fetch::scheduler::QueueId;
use crate::pipeline::Arrival;
use crate::pipeline::requests::{Request, Response};
use crate::pipeline::tree::advice::{AdviceRequest, AdviceResponse};
use crate::pipeline::tree::history::{GitRequest, GitResponse};
use crate::pipeline::tree::reading::{ScanRequest, ScanResponse};
use crate::source::{FileKey, Position, Progress};
use crate::store::{OutboxRow, SourceId};

/// The clock, and everything that has to be waited for. The daemon's is real, a replay's runs on
/// the dates of its mail, and a test's does as it is told.
pub trait Outside {
    fn now(&self) -> Time;

    /// Starts a job, and returns at once.
    fn start(&mut self, job: Job);

    /// Waits until something happens, and gives all that has. It gives nothing if `deadline` comes
    /// first, and may give nothing sooner than that.
    fn wait(&mut self, deadline: Option<Time>) -> Result<Vec<Event>>;

    /// Shows how things stand. The loop calls this once on every turn.
    fn show(&mut self, _status: &Status) {}
}

/// Where mail is read from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inlet {
    Spool,
    Source { id: SourceId, name: String },
}

impl Inlet {
    pub fn name(&self) -> &str {
        match self {
            Inlet::Spool => "the spool",
            Inlet::Source { name, .. } => name,
        }
    }
}

pub enum Job {
    /// Each read gives any number of [`Event::Read`], and then [`Event::ReadEnded`]. For a daemon,
    /// another read follows whenever there is more.
    ReadSource {
        inlet: Inlet,
        source: Box<Source>,
        position: Position,
        files_read: Vec<FileKey>,
        memory: Memory,
    },
    /// This reads as [`Job::ReadSource`] does.
    ReadSpool,
    /// These files' reports are committed. No event follows.
    RemoveSpooled(Vec<PathBuf>),
    /// This gives [`Event::Fetched`], with the same queue.
    Fetch(QueueId, Request),
    /// This gives [`Event::TreeScanned`].
    ScanTree(ScanRequest),
    /// This gives [`Event::GitAnswered`].
    AskGit(GitRequest),
    /// This gives [`Event::Advised`].
    AskForAdvice(AdviceRequest),
    Deliver {
        row: OutboxRow,
        digest: Box<Digest>,
    },
}

/// A batch of mail that has been read and parsed.
#[derive(Default)]
pub struct ParsedBatch {
    pub arrivals: Vec<Arrival>,
    /// How many mails were passed over for being older than the source's `since`.
    pub too_old: usize,
    /// How far this batch moves its source.
    pub progress: Progress,
    /// What a source that polls has to remember of it.
    pub memory: Memory,
    /// The spool's files that it was read from.
    pub spooled: Vec<PathBuf>,
    /// The data of a build in poudriere's log folder has changed.
    pub has_build_data: bool,
}

pub enum Event {
    Read(Inlet, ParsedBatch),
    /// A read is over. If it failed, this says why.
    ReadEnded(Inlet, Option<String>),
    Fetched(QueueId, Response),
    TreeScanned(ScanResponse),
    GitAnswered(GitResponse),
    Advised(AdviceResponse),
    Delivered(OutboxRow, Result<(), Undelivered>),
    /// The loop is to end.
    Stop,
}

/// How things stand, and at the end how they went.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// These are being read now.
    pub reading: BTreeSet<Inlet>,
    /// The last read of these failed.
    pub down: BTreeSet<Inlet>,
    pub sent: usize,
    pub failed_deliveries: usize,
    pub queued: usize,
    pub parked: usize,
    /// How often the failures have been worked out.
    pub reviews: u64,
}

impl Status {
    /// What went wrong in a single pass.
    pub fn troubles(&self) -> Vec<String> {
        let mut troubles: Vec<_> = self
            .down
            .iter()
            .map(|inlet| format!("{} could not be read", inlet.name()))
            .collect();
        if self.failed_deliveries > 0 {
            let digests = count(self.failed_deliveries, "digest");
            troubles.push(format!("{digests} could not be sent; see `status`"));
        }
        troubles
    }
}
