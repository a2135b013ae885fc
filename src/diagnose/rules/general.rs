//! Errors of tools that have no rule, by their wording alone.

use super::*;

pub const RULES: &[Rule] = &[
    // Commands, counts of nothing, and stack frames mention trouble without reporting any.
    Rule {
        name: "command",
        kind: NOISE,
        pattern: concat!(
            r"^\s*(\S*[/-])?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|sh|bash|install|rustc",
            r"|ccache)[\d.-]* (.* )?(-o |-c )",
        ),
        examples: &["cc -O2 -DMSG='cannot open' -c io.c -o io.o"],
        counter_examples: &["cc: error: no input files"],
        ..Rule::PLAIN
    },
    Rule {
        name: "libtool-command",
        kind: NOISE,
        pattern: r"^\s*libtool: (compile|link|install)",
        examples: &["libtool: link: cc -o error .libs/main.o"],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-errors",
        kind: NOISE,
        pattern: r"(?i)^[^1-9]*\b(0 errors?|no errors?|0 fail(ed|ures?)|no fail(ed|ures?))\b",
        examples: &["Finished with no errors"],
        counter_examples: &["Finished with 10 errors"],
        ..Rule::PLAIN
    },
    Rule {
        name: "zero-count",
        kind: NOISE,
        pattern: concat!(
            r"(?i)(failures|failed|errors)[:=] ?0\b[^1-9]*$|\bfailed:? 0,",
            r"|Failures: 0, Errors: 0",
        ),
        examples: &["Tests run: 12, Failures: 0, Errors: 0, Skipped: 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "zero-failed",
        kind: NOISE,
        pattern: r"(?i)\b0 fail(ures|ed)\b.*\b0 (errors|ignored)",
        examples: &["12 runs, 0 failures, 0 errors"],
        ..Rule::PLAIN
    },
    Rule {
        name: "stack-frame",
        kind: NOISE,
        pattern: r#"^\s+(at \S|File "|raise |from /)"#,
        examples: &[r#"    raise error("cannot open")"#],
        ..Rule::PLAIN
    },
    // The reason stands below such a banner.
    Rule {
        name: "error-banner",
        kind: SUMMARY,
        pattern: r"^\s*[!*#=-]{3,} ?\[?(FATAL )?ERROR\]?!? ?[!*#=-]{3,}$",
        layout: MessageLayout::Titled,
        examples: &["******** ERROR ********"],
        ..Rule::PLAIN
    },
    // Nix opens an evaluation's trace so. The cause is the trace's last row.
    Rule {
        name: "nix-trace",
        kind: SUMMARY,
        pattern: r"^\s*error:$",
        layout: MessageLayout::Aftermath,
        examples: &["error:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gradle-reason",
        kind: LABELLED.fatal(),
        pattern: r"^\* What went wrong:",
        layout: MessageLayout::Heading,
        examples: &["* What went wrong:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "starts-with-error",
        kind: LABELLED,
        pattern: r"^\s*error(\[\S+\])?: ",
        layout: MessageLayout::Source,
        examples: &["error: attribute 'foo' missing"],
        ..Rule::PLAIN
    },
    Rule {
        name: "error-label",
        kind: LABELLED,
        pattern: r"(^|[\s:\[*])(?i:error|fatal)( \w*\d+)?( ?:|\]|!)",
        examples: &["gen-tables: error: no input files"],
        counter_examples: &["wrote error.html"],
        ..Rule::PLAIN
    },
    Rule {
        name: "error-prefix",
        kind: LABELLED,
        pattern: r"^\W*(ERROR|FATAL|Error|error|npm ERR!)\s+\S",
        examples: &["ERROR no input files"],
        ..Rule::PLAIN
    },
    Rule {
        name: "apt-style-error",
        kind: LABELLED,
        pattern: r"^\W*E: +\S",
        examples: &["E: no input files"],
        ..Rule::PLAIN
    },
    Rule {
        name: "linter-error",
        kind: LABELLED,
        pattern: r"^\s+\d+:\d+\s+error\s",
        examples: &["  12:3  error  Unexpected var  no-var"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ends-with-error",
        kind: LABELLED,
        pattern: r"\sERROR$",
        examples: &["test_read (tests.Io) ... ERROR"],
        ..Rule::PLAIN
    },
    Rule {
        name: "capital-fail",
        kind: LABELLED,
        pattern: r"\bFAIL(ED|URE)?\b",
        examples: &["reads an empty file ... FAILED"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cross-mark",
        kind: LABELLED,
        pattern: r"✖|✗|❌|⨯|✘",
        examples: &["  ✖ reads an empty file"],
        ..Rule::PLAIN
    },
    Rule {
        name: "perl-die",
        kind: LABELLED.of(Script),
        pattern: r"^\S.* at \S+ line \d+(, .*)?\.$",
        examples: &["No usable compiler at Makefile.PL line 20."],
        ..Rule::PLAIN
    },
    Rule {
        name: "place-and-text",
        kind: LABELLED,
        pattern: r"^(\w+: )?[^\s:]+\.[a-zA-Z]\w*:\d+(:\d+)?: (?:[^ IiWwr]|i[^n]|I[^n]|in[^ ]|r[^e])",
        examples: &["doc/io.texi:91: unknown command `colophon'"],
        counter_examples: &["src/io.cc:91:4: required from here"],
        ..Rule::PLAIN
    },
    Rule {
        name: "tool-complains",
        kind: WORD.of(Script),
        pattern: r"^(g?(sed: |awk: |grep: |tar: )|[Uu]sage: )",
        examples: &[r#"awk: syntax error at source line 1"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "word-of-failure",
        kind: WORD,
        pattern: concat!(
            r"(?i)(^|[\s(\[])(fail(ed|ures?|ing)|errors?|exception|abort(ed|ing)|timed out",
            r"|denied|refused)([\s:,!)\]]|\.?$|\. )",
        ),
        examples: &["gen-tables: step 3 failed"],
        counter_examples: &["reading failed_rows.txt"],
        ..Rule::PLAIN
    },
    Rule {
        name: "word-of-inability",
        kind: WORD,
        pattern: concat!(
            r"(?i)(^|[\s(\[])(cannot|can't|could ?n[o']t|did not find|unable to|no such|not ",
            r"(found|supported|exist|installed))([\s:,!)\]]|\.?$|\. )",
        ),
        examples: &["gen-tables: cannot open tables.def"],
        ..Rule::PLAIN
    },
    Rule {
        name: "word-of-objection",
        kind: WORD,
        pattern: concat!(
            r"(?i)(^|[\s(\[])(missing|invalid|unknown|unrecogni[sz]ed|unsupported|",
            r"(un)?expected|undefined|illegal|(is|are) required|mismatch|too old)([\s:,!)\]]",
            r"|\.?$|\. )",
        ),
        examples: &["gen-tables: invalid row 3"],
        ..Rule::PLAIN
    },
];
