//! Test runners naming a test that failed.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, Shape::*, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Go
    rule(Cause, Test, "--- FAIL: ", r"^\s*--- FAIL: (?<key>\S+)",
        "--- FAIL: TestParse (0.01s)").fatal(),
    // pytest
    rule(Cause, Test, "E   ", r"^E   +\S",
        "E       assert 3 == 4").fatal(),
    rule(Cause, Test, "FAILED |ERROR ", r"^(FAILED|ERROR) \S+\.(py|rst)(::| - |$)",
        "FAILED tests/test_io.py::test_read - KeyError: 'a'").fatal(),
    rule(Error, Test, "no tests ran|NO TESTS RAN", r"^=* ?(no tests ran|NO TESTS RAN)",
        "=== no tests ran in 0.01s ===").fatal(),
    // automake, DejaGnu, unittest, lit, PHP, Jest and nextest
    rule(Cause, Test, "FAIL|ERROR: test", r"^\s*(FAIL:? +\S|ERROR: test\w* \()",
        "FAIL: test_read (tests.test_io.ReadTest)").shaped(Titled).fatal(),
    // TAP and prove
    rule(Cause, Test, "not ok |Failed test", r"^\s*not ok \d+[^#]*$|^#\s+Failed test",
        "not ok 7 - reads an empty file").shaped(Titled).fatal(),
    // GoogleTest, Catch, Check, Boost.Test and Ginkgo
    rule(Cause, Test, ": Failure|: FAILED:|:F:|:E:|[  FAILED  ]|[FAILED]|[FAIL]|[Fail]", r":\d+: (Failure|FAILED:)$|^\S+:\d+:[FE]:|^\[  FAILED  \] \D|\[(FAILED|FAIL|Fail)\]",
        "io_test.cc:41: Failure").shaped(Titled).fatal(),
    // CTest and meson. Ranked low because the test's own output, which follows, says more.
    rule(Hint, Test, "***Failed|***Exception|***Timeout|***Not Run| FAIL | TIMEOUT ", r"Test +#\d+: (?<key>\S+) .*\*\*\*|^\s*\d+/\d+ .* (FAIL|TIMEOUT) +[\d.]+s",
        "3/9 Test #3: io_read ..........***Failed    0.02 sec").shaped(Titled).fatal(),
    // cargo test
    rule(Cause, Test, "... FAILED", r"^test (?<key>.*) \.\.\. FAILED",
        "test io::reads_empty ... FAILED").fatal(),
    // JUnit under Maven and Gradle
    rule(Cause, Test, "<<< ", r"^(\[ERROR\] )?(?<key>[^ ]+) .*<<< (FAILURE|ERROR)!$",
        "readsEmpty(org.example.IoTest)  Time elapsed: 0.01 sec  <<< FAILURE!").shaped(Titled).fatal(),
    rule(Cause, Test, " FAILED|*** FAILED ***", r"^\S.* > .* FAILED$|\*\*\* FAILED \*\*\*",
        "org.example.IoTest > readsEmpty FAILED").fatal(),
    rule(Cause, Test, "Failed tests:|Tests in error:|Failures:|Errors:|Failed Tests|Failing tests:|Failed examples:", r"^(\[ERROR\] )?(Failed tests|Tests in error|Failures|Errors|Failed Tests \(\d+\)|Failing tests|Failed examples):$",
        "Failed tests:").shaped(Heading).fatal(),
    // minitest, RSpec, PHPUnit, ExUnit, Mocha and Jest
    rule(Cause, Test, "Failure:|Error:| failing|There was |There were ", r"^\s*(\d+\) )?(Failure|Error):$|^\s+[1-9]\d* failing$|^There w(as|ere) \d+ (failure|error)s?:$",
        "  1) Failure:").shaped(Heading).fatal(),
    rule(Cause, Test, "Failure/Error:|) test |● ", r"^\s*(Failure/Error: |\d+\) test |● [^C])",
        "     Failure/Error: expect(read).to eq(4)").shaped(Titled).fatal(),
    // Common Test, testthat and XCTest
    rule(Cause, Test, "failed on line|Failure (|Error (|Failure: |) failed|Assert", r"^\S+ failed on line \d+|^(──|--) (\d+\. )?(Failure|Error)|XCTAssert\w* failed",
        "io_SUITE:reads_empty failed on line 52").shaped(Titled),
];
