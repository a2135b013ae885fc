//! How much of each kind a digest shows, and what goes first when it is too large.

/// This many items keep their id and link until all else is cut.
const ROWS_KEPT: usize = 100;

#[derive(Clone, Copy)]
pub struct Budget {
    pub excerpts: usize,
    /// The items that get a row in the summary, and the lines under any one label.
    pub rows: usize,
    /// The ports of one cause or family that get a line.
    pub members: usize,
    /// The HTML has at most this many of those rows and lines. The plain text is the complete part.
    pub html_lines: usize,
    /// The names in any one list.
    pub names: usize,
}

impl Budget {
    pub const FULL: Budget = Budget {
        excerpts: 40,
        rows: 300,
        members: 300,
        html_lines: 100,
        names: 6000,
    };

    /// The next budget to try after one that was too large with this many excerpts, or `None` if
    /// that was the last. Each step takes a fifth from the first amount that is above its floor.
    pub fn smaller(self, excerpts: usize) -> Option<Budget> {
        type Amount = fn(&mut Budget) -> &mut usize;
        let steps: [(Amount, usize); 10] = [
            (|budget| &mut budget.excerpts, 10),
            (|budget| &mut budget.html_lines, 20),
            (|budget| &mut budget.excerpts, 3),
            (|budget| &mut budget.rows, ROWS_KEPT),
            (|budget| &mut budget.members, 10),
            (|budget| &mut budget.html_lines, 3),
            (|budget| &mut budget.excerpts, 0),
            (|budget| &mut budget.names, 100),
            (|budget| &mut budget.rows, 3),
            (|budget| &mut budget.names, 10),
        ];
        let mut smaller = Budget { excerpts, ..self };
        let (amount, floor) = steps
            .into_iter()
            .find(|(amount, floor)| *amount(&mut smaller) > *floor)?;
        let amount = amount(&mut smaller);
        *amount = floor.max(*amount * 4 / 5);
        Some(smaller)
    }
}
