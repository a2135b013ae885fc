//! Where reports come from. Nothing here changes a mailbox or a log folder.

pub mod build_folder;
pub mod git;
mod git_log;
pub mod imap;
mod imap_session;
pub mod mail_file;
pub mod maildir;
pub mod mbox;
pub mod port_advice;
pub mod ports_tree;
pub mod poudriere;
mod providers;
pub mod spool;
mod tls;

use crate::base::time::Time;
use crate::mail::RawMail;

/// Mails are stored in batches of about this many bytes: few commits, little memory.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_MAILS: usize = 200;

/// How far a source has been read. It is stored in one transaction with the mails before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The first read skips mail dated before this. Mail that arrives later is always read.
    pub floor: Time,
    pub first_read_done: bool,
    pub uid_validity: u32,
    pub last_uid: u32,
    pub spent: Spent,
}

/// How much mail has been downloaded from a mailbox that has a daily limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub bytes: u64,
    /// The start of the 24 hours that are counted.
    pub since: Time,
}

impl Position {
    pub fn start(floor: Time) -> Position {
        Position {
            floor,
            ..Position::default()
        }
    }

    fn skip_before(&self) -> Option<Time> {
        (!self.first_read_done && self.floor > Time::BEGINNING).then_some(self.floor)
    }
}

/// A hash of a maildir file's name, without the flags that a mail reader adds. Until the file has
/// settled, its size is part of it. In poudriere's log folder it stands for a build, as it was at
/// one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileKey(pub u64);

/// What a batch moves forward in its source.
#[derive(Debug, Default)]
pub struct Progress {
    pub position: Position,
    pub read: Vec<FileKey>,
    pub gone: Vec<FileKey>,
}

/// Mails that are stored together, with the position after them.
#[derive(Default)]
pub struct Batch {
    pub mails: Vec<RawMail>,
    pub skip_before: Option<Time>,
    /// How many mails the server left out for being older than that.
    pub too_old: usize,
    pub progress: Progress,
}

impl Batch {
    fn is_full(&self) -> bool {
        self.mails.len() >= BATCH_MAILS
            || self
                .mails
                .iter()
                .map(|mail| mail.bytes.len())
                .sum::<usize>()
                >= BATCH_BYTES
    }
}
