//! Text in blocks, which can be cut to fit a screen.

use anyhow::Result;

use crate::base::counts::count;
use crate::cli::output::{Output, Tone};
use crate::present::wording::fill;

#[derive(Default)]
pub struct Page {
    blocks: Vec<PageBlock>,
}

/// Lines that follow a blank one.
struct PageBlock {
    lines: Vec<(Tone, String)>,
    /// This many lines were cut from it.
    left_out: usize,
    kind: BlockKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BlockKind {
    Rows,
    /// It is cut only at the end of a sentence.
    Prose,
    /// A part of it would mislead, so it is shown whole or not at all.
    Whole,
}

impl PageBlock {
    fn height(&self) -> usize {
        1 + self.lines.len() + usize::from(self.left_out > 0)
    }

    /// Cuts its last line, or its first if the last is the error.
    fn cut_line(&mut self) {
        let is_error_last = matches!(self.lines.last(), Some((Tone::Bad, _)));
        self.lines.remove(if is_error_last {
            0
        } else {
            self.lines.len() - 1
        });
        self.left_out += 1;
        if self.kind == BlockKind::Prose {
            self.end_at_sentence();
        }
    }

    fn end_at_sentence(&mut self) {
        while let [_, .., (_, last)] = &mut self.lines[..]
            && !last.ends_with('.')
        {
            match last.rfind(". ") {
                Some(end) => last.truncate(end + 1),
                None => {
                    self.lines.pop();
                    self.left_out += 1;
                }
            }
        }
    }
}

impl Page {
    /// Adds a block, unless it has no lines.
    pub fn block(
        &mut self,
        kind: BlockKind,
        heading: Option<&str>,
        lines: impl IntoIterator<Item = (Tone, String)>,
    ) {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_some() {
            let heading = heading.map(|heading| (Tone::Strong, heading.to_owned()));
            self.blocks.push(PageBlock {
                lines: heading.into_iter().chain(lines).collect(),
                left_out: 0,
                kind,
            });
        }
    }

    /// Cuts lines from its longest blocks until it is no higher than `height`. Each keeps two. If
    /// that is not enough, the blocks that cannot be cut go, from the last.
    pub fn fit(&mut self, height: usize) {
        while self.blocks.iter().map(PageBlock::height).sum::<usize>() > height {
            let can_be_cut =
                |block: &&mut PageBlock| block.kind != BlockKind::Whole && block.lines.len() > 2;
            if let Some(longest) = self
                .blocks
                .iter_mut()
                .filter(can_be_cut)
                .max_by_key(|block| block.lines.len())
            {
                longest.cut_line();
            } else if let Some(last) = self
                .blocks
                .iter()
                .rposition(|block| block.kind == BlockKind::Whole)
            {
                self.blocks.remove(last);
            } else {
                return;
            }
        }
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        for block in &self.blocks {
            out.bytes(b"\n")?;
            block
                .lines
                .iter()
                .try_for_each(|(tone, line)| out.parts(&[(*tone, line)]))?;
            if block.left_out > 0 {
                out.parts(&[(
                    Tone::Dim,
                    &format!("({})", count(block.left_out, "more line")),
                )])?;
            }
        }
        Ok(())
    }
}

/// Wraps each text to lines of its own.
pub fn wrapped(tone: Tone, texts: impl IntoIterator<Item = String>) -> Vec<(Tone, String)> {
    let lines =
        |text: String| Vec::from_iter(fill(&text, 0).lines().map(|line| (tone, line.to_owned())));
    texts.into_iter().flat_map(lines).collect()
}
