//! Reads the names of the failed tests from the summary with which LLVM's lit ends:
//!
//! ```text
//! Failed Tests (2):
//!   LLVM :: CodeGen/X86/add.ll
//!   Clang :: Sema/cast.c
//! ```

use super::rows::Row;
use crate::base::sanitize::one_line;

/// The headings of the lists whose tests make a run fail.
const HEADINGS: [&str; 4] = [
    "Failed Tests (",
    "Timed Out Tests (",
    "Unresolved Tests (",
    "Unexpectedly Passed Tests (",
];
/// A run in which more fail than this has one cause, and not as many.
const TESTS_KEPT: usize = 500;

/// The tests of every such list in the rows, sorted and each once.
pub(super) fn failed_tests(rows: &[Row]) -> Vec<String> {
    let is_heading = |row: &Row| HEADINGS.iter().any(|start| row.text.starts_with(start));
    let mut tests = Vec::new();
    for list in rows.split(is_heading).skip(1) {
        let is_test = |row: &&Row| row.text.starts_with("  ") && row.text.contains(" :: ");
        let listed = list.iter().take_while(is_test);
        tests.extend(listed.map(|row| one_line(row.text.trim(), 200)));
    }
    tests.sort();
    tests.dedup();
    tests.truncate(TESTS_KEPT);
    tests
}

#[test]
fn every_list_that_fails_a_run_is_read_and_no_other() {
    let summary = "\
Expectedly Failed Tests (1):
  Gauge :: known.test
Timed Out Tests (1):
  Gauge :: slow.test
********************
Failed Tests (2):
  Gauge :: oak.test
  Gauge :: ash.test

  Passed :: 3";
    let rows = Vec::from_iter(summary.lines().map(|text| Row { line: 0, text }));
    assert_eq!(
        failed_tests(&rows),
        ["ash", "oak", "slow"].map(|name| format!("Gauge :: {name}.test"))
    );
}
