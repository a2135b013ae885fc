//! Streams a log in bounded memory, keeping the text of the step that matters.

use std::collections::VecDeque;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::cutter::Cutter;
use super::decode::{self, Rows};
use super::dialect::{self, Dialect};
use super::kind::{Confidence, Role};
use super::outline::Outline;
use super::rows::{self, Piece};
use super::{Analysis, Diagnoser, Known};

/// The end of a step is judged whole, up to this weight: about 2 MB of a usual log. Before that,
/// only text near errors is kept.
const WHOLE_LIMIT: usize = 3 << 20;
/// The first errors win, so once this much text around errors is kept, the search stops.
const SIFTED_LIMIT: usize = 3 << 19;
/// Kept on either side of an early error: room for its command and its notes.
const CONTEXT: usize = 8 << 10;

/// Few enough for a vectorised search. They find the errors that can lie megabytes before the
/// end of a step: those of compilers, linkers and test runners.
static EARLY_ERRORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    dialect::searcher(&[
        "rror:",
        "rror[",
        "rror at",
        "rror C",
        "ndefined ref",
        "FAIL",
        "ERROR",
        "*** [",
    ])
});

pub struct Scan<'a> {
    diagnoser: &'a Diagnoser,
    known: Known,
    dialect: Option<&'static Dialect>,
    outline: Outline,
    /// A caller may take this to cut blocks on another thread, and must put it back before
    /// `finish`.
    pub cutter: Cutter,
    whole: VecDeque<Piece>,
    sifted: Vec<Piece>,
}

impl<'a> Scan<'a> {
    pub fn new(diagnoser: &'a Diagnoser, known: Known) -> Self {
        Scan {
            diagnoser,
            outline: Outline {
                known_phase: known.phase.clone(),
                ..Outline::default()
            },
            known,
            dialect: None,
            cutter: Cutter::default(),
            whole: VecDeque::new(),
            sifted: Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        let mut cutter = std::mem::take(&mut self.cutter);
        cutter.feed(chunk, |block| self.add(block));
        self.cutter = cutter;
    }

    /// Returns whether a poudriere log has reached a phase that follows its build dependencies.
    pub fn is_past_dependencies(&self) -> bool {
        self.dialect
            .is_some_and(|dialect| dialect.name == "poudriere")
            && matches!(
                self.outline.phase.as_deref(),
                Some("configure" | "build" | "stage" | "package")
            )
    }

    /// The diagnosis, and the text of the step that it was made from.
    pub fn finish(mut self) -> (Analysis, String) {
        let last = self.cutter.finish();
        self.add(last);
        if self.dialect.is_none() && self.whole.back().is_some_and(|last| last.offset > 0) {
            self.dialect = self
                .whole
                .iter()
                .rev()
                .take(2)
                .find_map(|piece| dialect::detect(&piece.bytes));
            if let Some(dialect) = self.dialect {
                self.whole
                    .iter()
                    .for_each(|piece| dialect.follow(piece, &mut self.outline));
            }
        }
        let mut rows = Rows::new(self.dialect, self.outline.lane.as_deref());
        for piece in self.sifted.iter().chain(&self.whole) {
            rows.add(piece, self.outline.start, self.outline.end);
        }
        let text = rows.finish();
        let dialect = self.dialect.map(|dialect| dialect.name);
        if !matches!(dialect, Some("poudriere" | "ports")) && self.outline.phase.is_some() {
            // A mail's phase is exact for poudriere. For other logs it is coarser than their own.
            self.known.phase = None;
        }
        let rows = text.rows();
        // OpenBSD also has /usr/ports, and builds in its `pobj`.
        let is_in_ports_tree =
            |row: &rows::Row| row.text.contains("/usr/ports/") && !row.text.contains("/pobj/");
        self.outline.facts.is_freebsd = dialect == Some("poudriere")
            || (matches!(dialect, None | Some("ports"))
                && rows.iter().rev().take(100).any(is_in_ports_tree));
        self.outline.facts.is_nix = dialect == Some("nix");
        let analysis = self.diagnoser.judge(&rows, self.outline, self.known);
        (
            Analysis {
                dialect,
                ..analysis
            },
            text.into(),
        )
    }

    /// Reads the log's next block, and returns a buffer that is no longer needed, or an empty one.
    /// The dialect is told from the first block, or else from the last.
    pub fn add(&mut self, block: Piece) -> Vec<u8> {
        if block.offset == 0 {
            self.dialect = dialect::detect(&block.bytes);
        }
        if let Some(dialect) = self.dialect {
            dialect.follow(&block, &mut self.outline);
        }
        self.keep(block)
    }

    fn keep(&mut self, block: Piece) -> Vec<u8> {
        let start = self.outline.start;
        self.sifted.retain(|piece| piece.end() > start);
        self.whole.retain(|piece| piece.end() > start);
        if self.outline.end.is_some_and(|end| block.offset >= end) {
            return block.bytes;
        }
        self.whole.push_back(block);
        let mut spare = Vec::new();
        // The last block may be nearly empty, so the one before it always stays.
        while self.whole.len() > 2
            && self.whole.iter().map(Piece::weight).sum::<usize>() > WHOLE_LIMIT
            && let Some(oldest) = self.whole.pop_front()
        {
            self.sift(&oldest);
            spare = oldest.bytes;
        }
        spare
    }

    /// Keeps the surroundings of the errors in a block that is about to be dropped.
    fn sift(&mut self, block: &Piece) {
        if self.sifted.iter().map(Piece::weight).sum::<usize>() >= SIFTED_LIMIT {
            return;
        }
        let bytes = &block.bytes;
        // An error at the very end of the previous block continues here.
        let continued = self
            .sifted
            .last()
            .is_some_and(|piece| piece.end() == block.offset);
        let mut spans: Vec<_> = continued
            .then(|| 0..rows::row_at(bytes, CONTEXT / 2).end)
            .into_iter()
            .collect();
        for row in rows::rows_with(&EARLY_ERRORS, bytes) {
            let covered = spans
                .last()
                .is_some_and(|span| row.end + CONTEXT / 2 < span.end);
            if covered || !self.is_error(&bytes[row.clone()]) {
                continue;
            }
            let start = rows::row_at(bytes, row.start.saturating_sub(CONTEXT)).start;
            let end = rows::row_at(bytes, row.end + CONTEXT).end;
            match spans.last_mut() {
                Some(span) if start <= span.end => span.end = end,
                _ => spans.push(start..end),
            }
        }
        self.sifted
            .extend(spans.into_iter().map(|span| block.part(span)));
    }

    fn is_error(&self, row: &[u8]) -> bool {
        let mut found = false;
        decode::decode(row, self.dialect, None, &mut |text| {
            let diagnostics = super::parse::parse(
                &self.diagnoser.user_rules,
                &self.diagnoser.matcher,
                &[rows::Row { line: 0, text }],
            );
            found |= diagnostics.iter().any(|diagnostic| {
                diagnostic.is_error(Confidence::Known)
                    || matches!(diagnostic.kind.role, Role::GiveUp | Role::Recovery(_))
            });
        });
        found
    }
}

impl Diagnoser {
    /// Diagnoses a log that is in memory.
    pub fn diagnose(&self, log: &[u8], known: Known) -> Analysis {
        let mut scan = Scan::new(self, known);
        scan.feed(log);
        scan.finish().0
    }
}
