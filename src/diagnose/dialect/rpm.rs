//! rpmbuild, alone or under mock or the Open Build Service.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new(
    "rpm",
    &[
        "Executing(%",
        "Mock Version: ",
        "Using BUILD_ROOT=",
        "RPM build errors:",
        "Bad exit status from",
        "DEBUG util.py:",
    ],
    &[
        "Executing(%",
        "Processing files: ",
        "Bad exit status",
        "RPM build errors",
        "Wrote: ",
        "ed \"build ",
        "Child return code was: 1",
    ],
    read,
)
.with_output(|row, _, out| out(without_mock_prefix(row)));

/// Removes `DEBUG util.py:459:  `.
fn without_mock_prefix(row: &str) -> &str {
    let split = row
        .strip_prefix("DEBUG ")
        .or(row.strip_prefix("INFO "))
        .and_then(|rest| rest.split_once(":  "));
    split
        .filter(|(place, _)| place.contains(".py:"))
        .map_or(row, |(_, text)| text)
}

fn read(row: &str, outline: &mut Outline) {
    let row = without_mock_prefix(row);
    if let Some((section, _)) = row
        .strip_prefix("Executing(")
        .and_then(|rest| rest.split_once(')'))
    {
        // mock runs rpmbuild again after installing what the first run asked for.
        (outline.settled, outline.verdict) = (false, outline.verdict.filter(|_| !outline.settled));
        match section {
            "%doc" | "%license" | "%clean" => outline.restart(),
            _ => outline.begin(section),
        }
    } else if row.starts_with("Processing files: ") {
        outline.restart();
    } else if row.starts_with("error: Bad exit status") {
        outline.close_after();
        outline.fail();
    } else if row.starts_with("RPM build errors") || row == "Child return code was: 1" {
        outline.close();
        outline.fail();
    } else if row.starts_with("Wrote: ") && !row.ends_with("src.rpm") {
        outline.restart();
        outline.conclude(true);
    } else if row.contains(" failed \"build ") || row.contains(" finished \"build ") {
        outline.close();
        outline.conclude(row.contains(" finished "));
    }
}
