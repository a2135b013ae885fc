//! How much one part of a digest shows, and the search for the most that fits.

/// A port that is only named takes about this many times less room than one with a line.
pub const NAMES_PER_LINE: usize = 6;
/// While a digest fits one mail, it has at most the first number of excerpts and at least the
/// second.
const EXCERPTS: (usize, usize) = (40, 5);
/// The first of several parts has this many.
const EXCERPTS_OF_FIRST_PART: usize = 10;
/// About this many lines fit into one part if each has its link.
const LINKED_LINES_PER_PART: usize = 150;

#[derive(Clone, Copy)]
pub struct Budget {
    pub excerpts: usize,
    /// The most items, lines in one item, and lines under one label.
    pub lines: usize,
    /// Whether an item without an excerpt has links.
    pub has_links: bool,
}

impl Budget {
    pub const FULL: Budget = Budget {
        excerpts: EXCERPTS.0,
        lines: usize::MAX,
        has_links: true,
    };
    pub const WITHOUT_EXCERPTS: Budget = Budget {
        excerpts: 0,
        ..Budget::FULL
    };

    /// The budget of a mail that has `needed` lines to tell, and is followed by at most
    /// `parts_after`.
    pub fn of_mail<E>(
        is_first: bool,
        needed: usize,
        parts_after: usize,
        mut fits: impl FnMut(Budget) -> Result<bool, E>,
    ) -> Result<Budget, E> {
        if !is_first {
            let has_links = needed <= (parts_after + 1) * LINKED_LINES_PER_PART;
            return Budget {
                has_links,
                ..Budget::WITHOUT_EXCERPTS
            }
            .with_most_lines(needed, fits);
        }
        let whole = |excerpts| Budget {
            excerpts,
            ..Budget::FULL
        };
        if needed <= 4 * LINKED_LINES_PER_PART {
            if fits(Budget::FULL)? {
                return Ok(Budget::FULL);
            } else if fits(whole(EXCERPTS.1))? {
                return largest(EXCERPTS.1, EXCERPTS.0, |excerpts| fits(whole(excerpts)))
                    .map(whole);
            }
        }
        whole(EXCERPTS_OF_FIRST_PART).with_most_lines(needed, fits)
    }

    /// This budget with as many of the `needed` lines as fit. It has at least one, so that every
    /// part tells something.
    pub fn with_most_lines<E>(
        self,
        needed: usize,
        mut fits: impl FnMut(Budget) -> Result<bool, E>,
    ) -> Result<Budget, E> {
        let with = |lines| Budget { lines, ..self };
        largest(1, needed.max(1), |lines| fits(with(lines))).map(with)
    }
}

/// The largest number from `least` to `most` that fits, or else `least`. A try costs in step with
/// its number, so the search starts low.
fn largest<E>(
    mut least: usize,
    mut most: usize,
    mut fits: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    while least < most {
        let next = (least + (most - least).div_ceil(2)).min(least * 8);
        if fits(next)? {
            least = next
        } else {
            most = next - 1
        }
    }
    Ok(least)
}
