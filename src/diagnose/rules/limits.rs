//! Time, memory, disk and signals. These come early: other tools quote them in their own errors.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, Shape::*, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    rule(Kill, Timeout, "Killing ", r"=>> (?<key>Killing (runaway|timed out) build)",
        "=>> Killing runaway build after 7200 seconds with no output").shaped(Aftermath),
    rule(Kill, Timeout, "timed out after", r"^(error: )?(building of '.*\.drv'.*|.*\.drv' )?(?<key>timed out after) \d+ seconds",
        "error: building of '/nix/store/abc-foo-1.0.drv' timed out after 3600 seconds of silence").shaped(Aftermath),
    rule(Kill, Timeout, "command timed out: ", r"^(?<key>command timed out): \d+ seconds",
        "command timed out: 1200 seconds without output running [b'ninja'], attempting to kill").shaped(Aftermath),
    rule(Kill, Timeout, "Build killed with|seems to be stuck", r"Build killed with signal \w+ after|Job seems to be stuck here",
        "E: Build killed with signal TERM after 150 minutes of inactivity").shaped(Aftermath),
    rule(Kill, Timeout, "No output has been|The job exceeded|The log length|has exceeded the maximum exec", r"^(No output has been received|The job exceeded|The log length has)|job running on .* has exceeded",
        "No output has been received in the last 10m0s, this potentially indicates a stalled build").shaped(Aftermath),
    rule(Kill, Timeout, "KILLED: ", r"^(?<key>KILLED: \w+ stuck)",
        "KILLED: build stuck at 71% frozen for 120mn").shaped(Aftermath),
    rule(Cause, Other, "killed after writing", r"(?<key>killed after writing more than) \d+ bytes",
        "error: foo killed after writing more than 67108864 bytes of log output").shaped(Aftermath).fatal(),
    rule(Cause, Builder, " crashed: |Unable to mount|jail: |ailed to start jail", r"^([Bb]uild(er)? crashed: |.*Unable to mount |jail: .*(failed|not found|already exists)|.*ailed to start jail)",
        "build crashed: starting").shaped(Aftermath).fatal(),
    rule(Cause, DiskFull, "o space left on|uota exceeded|filesystem is full|ENOSPC|not sufficient for", r"(?<key>[Nn]o space left on device|Dis[ck] quota exceeded|filesystem is full|ENOSPC:|Disk space is probably not)",
        "cp: /wrkdirs/stage/lib/libfoo.a: No space left on device").fatal(),
    rule(Cause, Memory, "memory allocation of|ut of memory|emory exhausted|Cannot allocate memory|bad_alloc|OutOfMemoryError|out of swap", r#"(?<key>[Oo]ut of memory|emory exhausted|Cannot allocate memory|OutOfMemoryError|out of swap space)([^"']|$)|^memory allocation of \d+ bytes failed|instance of 'std::bad_alloc|type std::bad_alloc"#,
        "LLVM ERROR: out of memory").shaped(Aftermath),
    rule(Cause, Memory, "Killed|SIGKILL|ignal 9", r"(^|: |\] |\d )(?<key>Killed)( signal terminated| \(program|: 9|$|  )|signal: 9, SIGKILL|(\*\*\* Signal|due to signal|by signal) 9\b",
        "c++: fatal error: Killed signal terminated program cc1plus").shaped(Aftermath),
    rule(Cause, Crash, "internal compiler error|Assertion|LLVM ERROR|error in backend", r"internal compiler error: |: Assertion .* failed\.?$|^Assertion failed: |^LLVM ERROR: |error in backend: ",
        "lex.c:80:1: internal compiler error: in emit_move_insn, at expr.cc:4011").shaped(Compiler),
    rule(Cause, Crash, "Segmentation fault|Bus error|Illegal instruction|Abort trap|core dumped|Floating point exception", r"(^|: |\] |\d |'' )(Segmentation fault|Bus error|Illegal instruction|Abort trap|Aborted|Floating point exception)(: \d+)?( +\(core dumped\).*)?$",
        "gmake[2]: *** [Makefile:40: table.c] Segmentation fault (core dumped)").shaped(Aftermath),
    rule(Cause, Crash, "Sanitizer: |terminate called|SIGSEGV", r"(ERROR|WARNING): \w+Sanitizer: |^terminate called |signal: 11, SIGSEGV",
        "==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020"),
    rule(Error, Crash, "frontend command failed", r"(?<key>frontend command failed) (with|due)",
        "c++: error: clang frontend command failed with exit code 139 (use -v to see invocation)").shaped(Aftermath).fatal(),
    rule(Error, Crash, "*** Signal|due to signal|by signal", r"^\*\*\* Signal \d+|(?<key>failed due to signal \d+.*)|^process killed by signal",
        "*** Signal 11").shaped(Aftermath),
    rule(Cause, Other, "aborted; exiting", r"(?<key>\w+ aborted; exiting)",
        "foo-1.0.ebuild: src_compile aborted; exiting.").shaped(Aftermath),
];
