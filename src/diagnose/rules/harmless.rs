//! Rows that look like errors and are none, and rows that say an error was survived.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    rule(Pardon, Other, "(ignored)", r"(Error|Signal).* \(ignored\)$",
        "gmake: [Makefile:12: clean] Error 1 (ignored)"),
    rule(Pardon, Fetch, "seem to exist|Fetching all distfiles|Checksum OK", r"^=+> ",
        "=> foo-1.0.tar.gz doesn't seem to exist in /portdistfiles/."),
    rule(Pardon, Dependency, "Installing existing|Verifying install|Returning to build|Verifying package", r"^===> ",
        "===>   Installing existing package /packages/All/pkg-2.0.pkg"),
    rule(Pardon, Script, "During handling of the above", r"^\s*During handling of the above exception",
        "During handling of the above exception, another exception occurred:"),
    rule(Pardon, Test, "ok|OK|--- PASS", r"^(ok|OK|OK \(.*\))$|^--- PASS: ",
        "--- PASS: TestRead (0.00s)"),
    // g-ir-scanner passes over the declarations that it cannot parse.
    rule(Noise, Other, "syntax error, unexpected", r"^\S+:\d+: syntax error, unexpected .* in '.*' at '",
        "math.h:31: syntax error, unexpected identifier in '_Float128 x;' at 'x'"),
    rule(Noise, Other, "/usr/bin/file: ", r"/usr/bin/file: (No such file|not found)",
        "./configure: line 7011: /usr/bin/file: No such file or directory"),
    rule(Noise, Other, "error (ignored)", r"^error \(ignored\)",
        "error (ignored): cannot unlink '/tmp/nix-build': Directory not empty"),
    rule(Noise, Other, "warning:|note:|remark:", r"^\s*(\[\w+\] )?(\S+:( \S+:)? )?(warning|note|remark): ",
        "util.c:9:3: warning: error: is printed without a newline [-Wformat]"),
    rule(Noise, Other, "WARN|Warning", r"^\W*(npm |CMake |\S+: )?\w*(WARN(ING)?|Warning)\b",
        "CMake Warning at cmake/Deps.cmake:7 (message): failed to find Doxygen"),
    rule(Noise, Other, "conftest|CMakeTmp|CMakeScratch|testfile.c", r"conftest\.(c|o|f|er)|/CMakeTmp/|/CMakeScratch/|meson-private/.*testfile",
        "conftest.c:11:10: fatal error: 'ac_nonexistent.h' file not found"),
    rule(Noise, Other, "checking |Checking ", r"^\s*([Cc]hecking .*\.\.\. ?|Checking (for|if|whether) .*: )(yes|no|not found|failed|ok|none|YES|NO|\(cached\))",
        "checking for error_at_line... no"),
    rule(Noise, Other, "-- Looking|-- Performing|-- Could|-- Check|-- Failed|-- Detecting|-- Installing|--   ", r"^\s*-- ",
        "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)"),
    // A compiler's quote of the source, a shell's trace, and commands that hold a message.
    rule(Noise, Other, "  ", r"^\s*\d+ \| ",
        r#"   12 |     puts("error: cannot open");"#),
    rule(Noise, Other, "echo |printf|Executing command", r#"^\s*(\++ |\$ )?(@?echo |printf[ (]|fprintf\(|Executing command: )|(\|\||&&|;|then|\{) \(?echo ["']"#,
        r#"test -f config.h || echo "error: run configure first""#),
    rule(Noise, Other, "patchelf: ", r"^patchelf: (wrong ELF type|cannot find section|not an ELF)",
        "patchelf: wrong ELF type"),
    rule(Noise, Other, "not a git repo|Not a git repo|No names found", r"fatal: ([Nn]ot a git repository|No names found)",
        "fatal: not a git repository (or any of the parent directories): .git"),
    rule(Noise, Other, "git: ", r"\bgit: (command )?(not found|No such file)",
        "/bin/sh: git: not found"),
    rule(Noise, Other, "!!! ", r"^!!! (Jail is newer|This is not supported|Host kernel|Expect build failures)",
        "!!! Expect build failures. !!!"),
    rule(Noise, Other, "ok |[+] | OK ]|=== RUN|XFAIL|PASS|... ok|✓|✔|Expectedly|SKIP", r"^\s*(--- )?(XFAIL|PASS|SKIP)\b|\.\.\. ok$| (PASSED|XFAIL|SKIPPED)\b|^\s*(✓|✔)|Expectedly Failed|^\s*(ok \d|\[\+\] |\[ +OK \]|=== RUN)",
        "XFAIL: t/error-handling.sh"),
    rule(Noise, Other, "FAIL: |ERROR: ", r"^# (FAIL|ERROR): +0$",
        "# FAIL:  0"),
];
