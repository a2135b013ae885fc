//! Cuts a log into blocks of whole rows.
//!
//! The cuts lie at fixed offsets of the log, never at the caller's chunk boundaries, so every chunk
//! size gives the same blocks.

use memchr::{memchr_iter, memrchr2};

use super::rows::Piece;

/// Fits the processor's cache.
pub(super) const BLOCK: usize = 256 << 10;

pub struct Cutter {
    /// How many bytes have come since the last offset at which a block ended.
    fed: usize,
    filling: Piece,
    /// An empty buffer for the next block, which saves allocating one.
    spare: Vec<u8>,
}

impl Default for Cutter {
    fn default() -> Cutter {
        Cutter {
            fed: 0,
            filling: Piece {
                offset: 0,
                line: 1,
                lines: 0,
                bytes: Vec::new(),
            },
            spare: Vec::new(),
        }
    }
}

impl Cutter {
    /// Gives each block that `chunk` completes to `take`, which returns a buffer that is free
    /// again, or an empty one.
    pub fn feed(&mut self, mut chunk: &[u8], mut take: impl FnMut(Piece) -> Vec<u8>) {
        while !chunk.is_empty() {
            let (now, later) = chunk.split_at(chunk.len().min(BLOCK - self.fed));
            self.filling.bytes.extend_from_slice(now);
            self.fed = (self.fed + now.len()) % BLOCK;
            chunk = later;
            if self.fed == 0 {
                // A line longer than a block is cut into rows that share its number.
                let bytes = &self.filling.bytes;
                self.spare =
                    take(self.cut(memrchr2(b'\n', b'\r', bytes).map_or(bytes.len(), |at| at + 1)));
            }
        }
    }

    /// Returns the last block, which may be empty.
    pub(super) fn finish(&mut self) -> Piece {
        self.cut(self.filling.bytes.len())
    }

    /// Ends the block after `length` bytes; the rest starts the next one.
    fn cut(&mut self, length: usize) -> Piece {
        let mut rest = std::mem::take(&mut self.spare);
        rest.clear();
        rest.extend(self.filling.bytes.drain(length..));
        self.filling.lines = memchr_iter(b'\n', &self.filling.bytes).count();
        let next = Piece {
            offset: self.filling.end(),
            line: self.filling.line + self.filling.lines as u64,
            lines: 0,
            bytes: rest,
        };
        std::mem::replace(&mut self.filling, next)
    }
}
