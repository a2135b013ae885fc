//! Lines up text in columns.

/// Pads each cell to the width of its column. A cell longer than `widest` does not widen its
/// column.
pub fn aligned<const N: usize>(mut rows: Vec<[String; N]>, widest: usize) -> Vec<[String; N]> {
    for column in 0..N {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        let width = lengths
            .filter(|length| *length <= widest)
            .max()
            .unwrap_or(0);
        for row in &mut rows {
            row[column] = format!("{:width$}", row[column]);
        }
    }
    rows
}

/// The rows as lines, with two spaces between their columns. A column without any text is left out.
pub fn lines<const N: usize>(rows: Vec<[String; N]>, widest: usize) -> Vec<String> {
    let line = |row: [String; N]| {
        let cells: Vec<_> = row.into_iter().filter(|cell| !cell.is_empty()).collect();
        cells.join("  ").trim_end().to_owned()
    };
    aligned(rows, widest).into_iter().map(line).collect()
}
