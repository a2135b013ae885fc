//! Test runners that name a test which failed.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "go-test",
        kind: FATAL.of(Test),
        pattern: r"^\s*--- FAIL: (?<test>\S+)",
        layout: MessageLayout::Logged("_test.go:"),
        examples: &["--- FAIL: TestParse (0.01s)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pytest-summary",
        kind: FATAL.of(Test),
        pattern: r"^(FAILED|ERROR) \S+\.(py|rst)(::| - |$)",
        examples: &["FAILED tests/test_io.py::test_read - KeyError: 'a'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-tests-ran",
        kind: LABELLED.of(Test).fatal(),
        pattern: r"^=* ?(no tests ran|NO TESTS RAN)",
        examples: &["=== no tests ran in 0.01s ==="],
        ..Rule::PLAIN
    },
    // automake, DejaGnu, unittest, lit, PHP, Jest and nextest all write this.
    Rule {
        name: "fail-and-name",
        kind: FATAL.of(Test),
        pattern: r"^\s*FAIL:? +\S",
        layout: MessageLayout::Titled,
        examples: &["FAIL: test_read (tests.test_io.ReadTest)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "unittest-error",
        kind: FATAL.of(Test),
        pattern: r"^\s*ERROR: test\w* \(",
        layout: MessageLayout::Titled,
        examples: &["ERROR: test_read (tests.test_io.ReadTest)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "lit-banner",
        kind: FATAL.of(Test),
        pattern: r"^\*+ TEST '(?<test>.*)' FAILED \*",
        layout: MessageLayout::Titled,
        examples: &[
            "******************** TEST 'LLVM :: CodeGen/add.ll' FAILED ********************",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "tap",
        kind: FATAL.of(Test),
        pattern: r"^\s*not ok \d+[^#]*$",
        layout: MessageLayout::Titled,
        examples: &["not ok 7 - reads an empty file"],
        counter_examples: &["not ok 8 - reads a pipe # TODO not written"],
        ..Rule::PLAIN
    },
    Rule {
        name: "perl-test",
        kind: FATAL.of(Test),
        pattern: r"^#\s+Failed test",
        layout: MessageLayout::Titled,
        examples: &["#   Failed test 'reads an empty file'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "googletest-check",
        kind: FATAL.of(Test),
        pattern: r":\d+: (Failure|FAILED:)$",
        layout: MessageLayout::Titled,
        examples: &["io_test.cc:41: Failure"],
        ..Rule::PLAIN
    },
    Rule {
        name: "googletest-summary",
        kind: FATAL.of(Test),
        pattern: r"^\[  FAILED  \] \D",
        layout: MessageLayout::Titled,
        examples: &["[  FAILED  ] IoTest.ReadsEmpty (0 ms)"],
        counter_examples: &["[  FAILED  ] 2 tests, listed below:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "libcheck",
        kind: FATAL.of(Test),
        pattern: r"^\S+:\d+(:F:|:E:)",
        layout: MessageLayout::Titled,
        examples: &["check_io.c:31:F:core:reads_empty:0: Assertion 'n == 0' failed: n == 3"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ginkgo",
        kind: FATAL.of(Test),
        pattern: r"\[(FAILED|FAIL|Fail)\]",
        layout: MessageLayout::Titled,
        examples: &["[FAIL] Reader [It] reads an empty file"],
        ..Rule::PLAIN
    },
    // The test's own output follows these two, and says more.
    Rule {
        name: "ctest",
        kind: WORD.of(Test).fatal(),
        pattern: r"Test +#\d+: (?<test>\S+) .*\*\*\*(Failed|Exception|Timeout|Not Run)",
        layout: MessageLayout::Titled,
        examples: &["3/9 Test #3: io_read ..........***Failed    0.02 sec"],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-test",
        kind: WORD.of(Test).fatal(),
        pattern: r"^\s*\d+/\d+ .* (FAIL|TIMEOUT) +[\d.]+s",
        layout: MessageLayout::Titled,
        examples: &[" 3/9 foo:io / read     FAIL     0.02s   exit status 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cargo-test",
        kind: FATAL.of(Test),
        pattern: r"^test (?<test>.*) \.\.\. FAILED",
        examples: &["test io::reads_empty ... FAILED"],
        ..Rule::PLAIN
    },
    Rule {
        name: "surefire",
        kind: FATAL.of(Test),
        pattern: r"^(\[ERROR\] )?(?<test>[^ ]+) .*<<< (FAILURE|ERROR)!$",
        layout: MessageLayout::Titled,
        examples: &["readsEmpty(org.example.IoTest)  Time elapsed: 0.01 sec  <<< FAILURE!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gradle-test",
        kind: FATAL.of(Test),
        pattern: r"^\S.* > .* FAILED$",
        examples: &["org.example.IoTest > readsEmpty FAILED"],
        ..Rule::PLAIN
    },
    Rule {
        name: "scalatest",
        kind: FATAL.of(Test),
        pattern: r"\*\*\* FAILED \*\*\*",
        examples: &["- reads an empty file *** FAILED ***"],
        ..Rule::PLAIN
    },
    Rule {
        name: "list-of-failed-tests",
        kind: FATAL.of(Test),
        pattern: concat!(
            r"^(\[ERROR\] )?(Failed tests|Tests in error|Failures|Errors|Failed Tests \(\d+\)",
            r"|Failing tests|Failed examples):$",
        ),
        layout: MessageLayout::Heading,
        examples: &["Failed tests:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "minitest",
        kind: FATAL.of(Test),
        pattern: r"^\s*(\d+\) )?(Failure|Error):$",
        layout: MessageLayout::Heading,
        examples: &["  1) Failure:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "mocha",
        kind: FATAL.of(Test),
        pattern: r"^\s+[1-9]\d* failing$",
        layout: MessageLayout::Heading,
        examples: &["  2 failing"],
        ..Rule::PLAIN
    },
    Rule {
        name: "phpunit",
        kind: FATAL.of(Test),
        pattern: r"^There w(as|ere) \d+ (failure|error)s?:$",
        layout: MessageLayout::Heading,
        examples: &["There was 1 failure:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rspec",
        kind: FATAL.of(Test),
        pattern: r"^\s*Failure/Error: ",
        layout: MessageLayout::Titled,
        examples: &["     Failure/Error: expect(read).to eq(4)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "exunit",
        kind: FATAL.of(Test),
        pattern: r"^\s*\d+\) test ",
        layout: MessageLayout::Titled,
        examples: &["  1) test reads an empty file (IoTest)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "jest",
        kind: FATAL.of(Test),
        pattern: r"^\s*● [^C]",
        layout: MessageLayout::Titled,
        examples: &["  ● Reader › reads an empty file"],
        counter_examples: &["  ● Console"],
        ..Rule::PLAIN
    },
    Rule {
        name: "common-test",
        kind: KNOWN.of(Test),
        pattern: r"^\S+ failed on line \d+",
        layout: MessageLayout::Titled,
        examples: &["io_SUITE:reads_empty failed on line 52"],
        ..Rule::PLAIN
    },
    Rule {
        name: "testthat",
        kind: KNOWN.of(Test),
        pattern: r"^(──|--) (\d+\. )?(Failure|Error)",
        layout: MessageLayout::Titled,
        examples: &["-- Failure (test-io.R:9): reads an empty file"],
        ..Rule::PLAIN
    },
    Rule {
        name: "xctest",
        kind: KNOWN.of(Test),
        pattern: r"XCTAssert\w* failed",
        layout: MessageLayout::Titled,
        examples: &[r#"XCTAssertEqual failed: ("3") is not equal to ("4")"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "pester",
        kind: FATAL.of(Test),
        pattern: r"^\s*\[-\] (?<test>.+?)( -> | [\d.]+m?s( \(|$))",
        layout: MessageLayout::Titled,
        examples: &["  [-] Reads an empty file 12ms (10ms|2ms)"],
        counter_examples: &["[-] Cleaning up"],
        ..Rule::PLAIN
    },
];
