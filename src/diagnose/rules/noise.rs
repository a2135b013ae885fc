//! Rows that look like errors and seldom are. A noise rule demotes what a later rule finds.

use super::*;

pub const RULES: &[Rule] = &[
    // g-ir-scanner passes over the declarations that it cannot parse.
    Rule {
        name: "gir-scanner",
        kind: NOISE,
        pattern: r"^\S+:\d+: syntax error, unexpected .* in '.*' at '",
        examples: &["math.h:31: syntax error, unexpected identifier in '_Float128 x;' at 'x'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "libtool-without-file",
        kind: NOISE,
        pattern: r"/usr/bin/file: (No such file|not found)",
        examples: &["./configure: line 7011: /usr/bin/file: No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-ignored",
        kind: NOISE,
        pattern: r"^error \(ignored\)",
        examples: &["error (ignored): cannot unlink '/tmp/nix-build': Directory not empty"],
        ..Rule::PLAIN
    },
    Rule {
        name: "warning",
        kind: NOISE,
        pattern: r"^\s*(\[\w+\] )?(\S+:( \S+:)? )?(warning|note|remark): ",
        examples: &["gen: warning: error: is printed without a newline"],
        counter_examples: &["gen: error: no warning is printed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "capitalised-warning",
        kind: NOISE,
        pattern: r"^\W*(npm |CMake |\S+: )?\w*(WARN(ING)?|Warning)\b",
        examples: &[
            "npm WARN optional dependency failed: fsevents",
            "setup.py:9: DeprecationWarning: error: is no longer raised",
        ],
        ..Rule::PLAIN
    },
    // Python prints a warning of any class as `file.py:104: Class: text`.
    Rule {
        name: "python-warning",
        kind: NOISE,
        pattern: r"^\s*/\S+\.py:\d+: _?[A-Z][a-z]+[A-Z]\w*([^rn]|[^o][rn]|ation): ",
        examples: &[
            "/lib/tools/config.py:104: _BetaConfiguration: Support for this is still beta.",
        ],
        counter_examples: &[
            "/src/tests/test_io.py:31: AssertionError: no rows",
            "/src/tests/test_io.py:31: TimeoutException: no rows",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "probe-source",
        kind: NOISE,
        pattern: r"conftest\.(c|o|f|er)|/CMakeTmp/|/CMakeScratch/|meson-private/.*testfile",
        examples: &["conftest.c:11:10: fatal error: 'ac_nonexistent.h' file not found"],
        counter_examples: &["tests/conftest.py:3: error: no fixtures"],
        ..Rule::PLAIN
    },
    Rule {
        name: "autoconf-probe",
        kind: NOISE,
        pattern: r"^\s*[Cc]hecking .*\.\.\. ?(yes|no|not found|failed|ok|none|YES|NO|\(cached\))",
        examples: &["checking for library containing dlopen... not found"],
        counter_examples: &["checking for zlib... configure: error: zlib not found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-probe",
        kind: NOISE,
        pattern: concat!(
            r"^\s*Checking (for|if|whether) .*: (yes|no|not found|failed|ok|none|YES|NO",
            r"|\(cached\))",
        ),
        examples: &["Checking for program 'doxygen' : not found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-status",
        kind: NOISE,
        pattern: r"^\s*-- ( |Looking|Performing|Could|Check|Failed|Detecting|Installing)",
        examples: &["-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)"],
        counter_examples: &["-- Configuring incomplete, errors occurred!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "configure-folder",
        kind: NOISE,
        pattern: r"configure: error: in ",
        examples: &["configure: error: in `/build/foo-1.0':"],
        counter_examples: &["configure: error: invalid feature name"],
        ..Rule::PLAIN
    },
    Rule {
        name: "quoted-source",
        kind: NOISE,
        pattern: r"^\s*\d+ \| ",
        examples: &[r#"   12 |     puts("error: cannot open");"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "printing-command",
        kind: NOISE,
        pattern: r"^\s*(\++ |\$ )?(@?echo |printf[ (]|fprintf\(|Executing command: )",
        examples: &["+ echo 'error: run configure first'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "printing-in-command",
        kind: NOISE,
        pattern: r#"(\|\||&&|;|then|\{) \(?echo ["']"#,
        examples: &[r#"test -f config.h || echo "error: run configure first""#],
        ..Rule::PLAIN
    },
    Rule {
        name: "patchelf-skips",
        kind: NOISE,
        pattern: r"^patchelf: (wrong ELF type|cannot find section|not an ELF)",
        examples: &["patchelf: cannot find section '.dynamic'"],
        ..Rule::PLAIN
    },
    // Many builds ask git for their version, and go on without it.
    Rule {
        name: "no-git-repository",
        kind: NOISE,
        pattern: r"fatal: ([Nn]ot a git repository|No names found)",
        examples: &["fatal: not a git repository (or any of the parent directories): .git"],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-git",
        kind: NOISE,
        pattern: r"\bgit: (command )?(not found|No such file)",
        examples: &["/bin/sh: git: not found"],
        counter_examples: &["/bin/sh: legit: not found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "jail-newer-than-host",
        kind: NOISE,
        pattern: r"^!!! (Jail is newer|This is not supported|Host kernel|Expect build failures)",
        examples: &["!!! Expect build failures. !!!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "passed-test",
        kind: NOISE,
        pattern: r"^\s*((--- )?(XFAIL|PASS|SKIP)\b|✓|✔|ok \d|\[\+\] |\[ +OK \]|=== RUN)",
        examples: &["PASS: reports an error", "ok 7 - fails on a missing file"],
        counter_examples: &["not ok 7 - fails on a missing file"],
        ..Rule::PLAIN
    },
    Rule {
        name: "passed-test-at-end",
        kind: NOISE,
        pattern: r"\.\.\. ok$| (PASSED|XFAIL|SKIPPED)\b|Expectedly Failed",
        examples: &["test error: is raised ... ok"],
        ..Rule::PLAIN
    },
    Rule {
        name: "automake-zero-count",
        kind: NOISE,
        pattern: r"^# (FAIL|ERROR): +0$",
        examples: &["# FAIL:  0"],
        counter_examples: &["# FAIL:  2"],
        ..Rule::PLAIN
    },
];
