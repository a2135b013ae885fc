//! Reads one mail from a file, which may be packed, cut short, or still being written.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use crate::base::unpack::{is_packed, unpack};
use crate::mail::{MAIL_LIMIT, RawMail};

/// This much of an oversized mail is enough for its header.
const HEADER_LIMIT: usize = 256 << 10;
/// A file that was written this recently may yet grow. Mail servers move whole files into a
/// maildir, but copying and syncing tools write them in place.
const FRESH_FOR: Duration = Duration::from_secs(60);
/// A damaged file that is younger than this is given the rest of this time before it is reported.
const GRACE: Duration = Duration::from_secs(2);

/// Whether a file has to be read again if its size changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MailFileStage {
    Settled,
    /// It looks whole, and is settled once it has kept its size for a while.
    Fresh,
    /// It looks cut short, and is never settled.
    Incomplete,
}

fn age(metadata: &Metadata) -> Duration {
    metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok())
        .unwrap_or(Duration::MAX)
}

pub fn is_fresh(metadata: &Metadata) -> bool {
    age(metadata) < FRESH_FOR
}

/// Reads a file as it is. Of one past [`MAIL_LIMIT`], only the start is read.
pub fn read_plain(path: &Path) -> io::Result<(RawMail, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
    let limit = if size > MAIL_LIMIT {
        HEADER_LIMIT
    } else {
        size
    };
    let mut bytes = Vec::with_capacity(limit);
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok((
        RawMail {
            bytes,
            size,
            damage: None,
        },
        metadata,
    ))
}

/// Reads a maildir's file, and gives the mail with the file's size and stage.
pub fn read(path: &Path) -> io::Result<(RawMail, u64, MailFileStage)> {
    let (mut mail, mut metadata) = examine(path)?;
    if mail.damage.is_some()
        && let Some(rest) = GRACE.checked_sub(age(&metadata))
    {
        std::thread::sleep(rest);
        (mail, metadata) = examine(path)?;
    }
    let is_unended = mail.size <= MAIL_LIMIT && !mail.bytes.ends_with(b"\n");
    let stage = if mail.damage.is_some() || is_unended {
        MailFileStage::Incomplete
    } else if is_fresh(&metadata) {
        MailFileStage::Fresh
    } else {
        MailFileStage::Settled
    };
    Ok((mail, metadata.len(), stage))
}

fn examine(path: &Path) -> io::Result<(RawMail, Metadata)> {
    let (mut mail, metadata) = read_plain(path)?;
    if is_packed(&mail.bytes) {
        mail = unpacked(&mail.bytes);
    }
    if mail.damage.is_none() {
        mail.damage = damage(&mail, path).map(String::from);
    }
    Ok((mail, metadata))
}

/// Dovecot can store its mail packed. Of a file that breaks off, the start is still given.
fn unpacked(packed: &[u8]) -> RawMail {
    let mut bytes = Vec::new();
    let result =
        unpack(packed).and_then(|text| text.take(MAIL_LIMIT as u64 + 1).read_to_end(&mut bytes));
    let size = bytes.len();
    if size > MAIL_LIMIT {
        bytes.truncate(HEADER_LIMIT);
    }
    RawMail {
        bytes,
        size,
        damage: result
            .err()
            .map(|_| "its packed file is cut short or damaged".into()),
    }
}

fn damage(mail: &RawMail, path: &Path) -> Option<&'static str> {
    let has_blank_line = [&b"\n\n"[..], b"\n\r\n", b"\r\r"]
        .iter()
        .any(|blank| memchr::memmem::find(&mail.bytes, blank).is_some());
    if mail.bytes.trim_ascii().is_empty() {
        Some("its file is empty")
    } else if !has_blank_line {
        Some("its file ends before its header does")
    } else if stated_size(path).is_some_and(|stated| mail.size < stated) {
        Some("its file is shorter than its name says")
    } else {
        None
    }
}

/// Many mail servers put the size into a file's name, as in `1700000000.M1P2.host,S=5120:2,S`.
fn stated_size(path: &Path) -> Option<usize> {
    let (_, rest) = path.file_name()?.to_str()?.split_once(",S=")?;
    rest.split([',', ':']).next()?.parse().ok()
}
