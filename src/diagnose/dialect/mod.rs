//! The frames that builders put around a build's output. One file each, listed in [`ALL`].

mod actions;
mod buildbot;
mod gn;
mod jenkins;
mod nix;
mod portage;
mod ports;
mod poudriere;
mod rpm;
mod sbuild;
mod travis;

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use super::outline::Outline;
use super::rows::{self, Piece};
use crate::sanitize::clean;

/// Outer frames first: a CI job may run Nix, and poudriere runs the ports framework.
static ALL: [&Dialect; 11] = [
    &poudriere::DIALECT,
    &gn::DIALECT,
    &travis::DIALECT,
    &actions::DIALECT,
    &buildbot::DIALECT,
    &sbuild::DIALECT,
    &rpm::DIALECT,
    &portage::DIALECT,
    &nix::DIALECT,
    &ports::DIALECT,
    &jenkins::DIALECT,
];

/// A mark is read up to this length, unless its dialect needs more.
const MARK_LIMIT: usize = 4096;

/// Passes on the build output in a row, for the given lane or for all.
type Output = fn(row: &str, lane: Option<&str>, out: &mut dyn FnMut(&str));

pub(super) struct Dialect {
    pub name: &'static str,
    /// Literals, any of which shows that a log is in this dialect.
    signs: &'static [&'static str],
    /// Literals that find the rows for `read`.
    marks: &'static [&'static str],
    mark_limit: usize,
    read: fn(&str, &mut Outline),
    pub output: Output,
    searcher: OnceLock<AhoCorasick>,
}

impl Dialect {
    const fn new(
        name: &'static str,
        signs: &'static [&'static str],
        marks: &'static [&'static str],
        read: fn(&str, &mut Outline),
    ) -> Dialect {
        Dialect {
            name,
            signs,
            marks,
            mark_limit: MARK_LIMIT,
            read,
            output: |row, _, out| out(row),
            searcher: OnceLock::new(),
        }
    }

    const fn with_whole_marks(mut self) -> Dialect {
        self.mark_limit = usize::MAX;
        self
    }

    const fn with_output(mut self, output: Output) -> Dialect {
        self.output = output;
        self
    }

    /// Reads the marks in a piece of the log into the outline.
    pub fn follow(&self, piece: &Piece, outline: &mut Outline) {
        for row in rows::rows_with(
            self.searcher.get_or_init(|| searcher(self.marks)),
            &piece.bytes,
        ) {
            outline.here = piece.offset + row.start as u64..piece.offset + row.end as u64;
            let text =
                rows::text_of(&piece.bytes[row.start..row.start + row.len().min(self.mark_limit)]);
            (self.read)(without_time_stamp(&clean(&text)).trim_end(), outline);
        }
    }
}

pub(super) fn searcher(literals: &[&str]) -> AhoCorasick {
    // Only this match kind is searched with vector instructions.
    let mut builder = AhoCorasick::builder();
    let builder = builder
        .match_kind(MatchKind::LeftmostFirst)
        .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA));
    builder
        .dense_depth(1)
        .build(literals)
        .expect("a few short literals are within every limit")
}

pub(super) fn detect(bytes: &[u8]) -> Option<&'static Dialect> {
    ALL.into_iter().find(|dialect| {
        dialect
            .signs
            .iter()
            .any(|sign| memmem::find(bytes, sign.as_bytes()).is_some())
    })
}

/// Removes a leading `[00:01:02] `, `(00:01:02) `, `[  12s] `, ISO time or syslog prefix, whoever
/// put it there.
pub(super) fn without_time_stamp(row: &str) -> &str {
    let bytes = row.as_bytes();
    let length = match bytes {
        [b'[' | b'(', b'0'..=b'9' | b' ', ..] => {
            let inside = bytes[1..]
                .iter()
                .take_while(|b| b.is_ascii_digit() || b" :.-DTZmuns".contains(b))
                .count();
            let stamp = &row[1..=inside];
            let is_time = stamp.matches(':').count() >= 2 || stamp.ends_with('s');
            (is_time && matches!(bytes.get(inside + 1), Some(b']' | b')'))).then_some(inside + 2)
        }
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..] => {
            let length = bytes
                .iter()
                .take_while(|b| b.is_ascii_digit() || b":.-T".contains(b))
                .count();
            (bytes.get(length) == Some(&b'Z')).then_some(length + 1)
        }
        [
            b'A'..=b'S',
            _,
            _,
            b' ',
            _,
            _,
            b' ',
            _,
            _,
            b':',
            _,
            _,
            b':',
            _,
            _,
            b' ',
            ..,
        ] => row
            .find("]:")
            .filter(|at| {
                row.get(16..*at)
                    .is_some_and(|names| names.matches(' ').count() == 1)
            })
            .map(|at| at + 2),
        _ => None,
    };
    length.map_or(row, |length| {
        row[length..].strip_prefix(' ').unwrap_or(&row[length..])
    })
}
