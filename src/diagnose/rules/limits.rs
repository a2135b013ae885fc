//! Time, memory, disk and signals. These come early, since other tools quote them.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "poudriere-kill",
        kind: KILL.of(Timeout),
        pattern: r"=>> (?<message>Killing (runaway|timed out) build)",
        layout: MessageLayout::Aftermath,
        examples: &["=>> Killing runaway build after 7200 seconds with no output"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-timeout",
        kind: KILL.of(Timeout),
        pattern: concat!(
            r"^(error: )?(building of '.*\.drv'.*|.*\.drv' )?",
            r"(?<message>timed out after) \d+ seconds",
        ),
        layout: MessageLayout::Aftermath,
        examples: &[
            "error: building of '/nix/store/abc-foo-1.0.drv' timed out after 3600 seconds of silence",
        ],
        counter_examples: &["test_poll timed out after 30 seconds"],
        ..Rule::PLAIN
    },
    Rule {
        name: "buildbot-timeout",
        kind: KILL.of(Timeout),
        pattern: r"^(?<message>command timed out): \d+ seconds",
        layout: MessageLayout::Aftermath,
        examples: &[
            "command timed out: 1200 seconds without output running [b'ninja'], attempting to kill",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "buildbot-step-timeout",
        kind: KILL.of(Timeout),
        pattern: r"^Step \d+ .* \d+ (?<message>seconds (without output|elapsed))",
        layout: MessageLayout::Titled,
        examples: &[
            "Step 5 (check) failure: 1200 seconds without output running [b'ninja'], attempting to kill",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "sbuild-timeout",
        kind: KILL.of(Timeout),
        pattern: r"Build killed with signal \w+ after",
        layout: MessageLayout::Aftermath,
        examples: &["E: Build killed with signal TERM after 150 minutes of inactivity"],
        ..Rule::PLAIN
    },
    Rule {
        name: "obs-timeout",
        kind: KILL.of(Timeout),
        pattern: r"Job seems to be stuck here",
        layout: MessageLayout::Aftermath,
        examples: &["Job seems to be stuck here, killed. (after 28800 seconds of inactivity)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "travis-limit",
        kind: KILL.of(Timeout),
        pattern: r"^(No output has been received|The job exceeded|The log length has)",
        layout: MessageLayout::Aftermath,
        examples: &["No output has been received in the last 10m0s"],
        ..Rule::PLAIN
    },
    Rule {
        name: "actions-timeout",
        kind: KILL.of(Timeout),
        pattern: r"job running on .* has exceeded",
        layout: MessageLayout::Aftermath,
        examples: &[
            "The job running on runner 4 has exceeded the maximum execution time of 360 minutes.",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "dpb-timeout",
        kind: KILL.of(Timeout),
        pattern: r"^(?<message>KILLED: \w+ stuck)",
        layout: MessageLayout::Aftermath,
        examples: &["KILLED: build stuck at 71% frozen for 120mn"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-log-limit",
        kind: FATAL,
        pattern: r"(?<message>killed after writing more than) \d+ bytes",
        layout: MessageLayout::Aftermath,
        examples: &["error: foo killed after writing more than 67108864 bytes of log output"],
        ..Rule::PLAIN
    },
    Rule {
        name: "builder-crashed",
        kind: FATAL.of(Builder),
        pattern: r"^[Bb]uild(er)? crashed: ",
        layout: MessageLayout::Aftermath,
        examples: &["build crashed: starting"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cannot-mount",
        kind: FATAL.of(Builder),
        pattern: r"Unable to mount ",
        layout: MessageLayout::Aftermath,
        examples: &["Error: Unable to mount the ports tree"],
        ..Rule::PLAIN
    },
    Rule {
        name: "jail-refused",
        kind: FATAL.of(Builder),
        pattern: r"^jail: .*(failed|not found|already exists)|ailed to start jail",
        layout: MessageLayout::Aftermath,
        examples: &["jail: 151amd64-default-job-03: already exists"],
        ..Rule::PLAIN
    },
    Rule {
        name: "disk-full",
        kind: FATAL.of(DiskFull),
        pattern: concat!(
            r"(?<message>[Nn]o space left on device|Dis[ck] quota exceeded|filesystem is full",
            r"|ENOSPC:)",
        ),
        examples: &["cp: /wrkdirs/stage/lib/libfoo.a: No space left on device"],
        counter_examples: &["io.c:9:3: error: use of undeclared identifier 'ENOSPC'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "sbuild-disk-full",
        kind: FATAL.of(DiskFull),
        pattern: r"(?<message>Disk space is probably not) sufficient",
        examples: &["E: Disk space is probably not sufficient for building."],
        ..Rule::PLAIN
    },
    Rule {
        name: "out-of-memory",
        kind: KNOWN.of(Memory),
        pattern: concat!(
            r"(?<message>[Oo]ut of memory|emory exhausted|Cannot allocate memory",
            r#"|out of swap space)([^"']|$)"#,
        ),
        layout: MessageLayout::Aftermath,
        examples: &["LLVM ERROR: out of memory"],
        counter_examples: &[r#"die("out of memory");"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "java-out-of-memory",
        kind: KNOWN.of(Memory),
        pattern: r#"(?<message>OutOfMemoryError)([^"']|$)"#,
        layout: MessageLayout::Aftermath,
        examples: &["java.lang.OutOfMemoryError: Java heap space"],
        ..Rule::PLAIN
    },
    Rule {
        name: "java-heap-unavailable",
        kind: FATAL.of(Memory),
        pattern: concat!(
            r"^(?<message>Could not reserve enough space for) ",
            r"|There is insufficient memory for the Java",
        ),
        examples: &["Could not reserve enough space for 3145728KB object heap"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rust-out-of-memory",
        kind: KNOWN.of(Memory),
        pattern: r"^memory allocation of \d+ bytes failed",
        layout: MessageLayout::Aftermath,
        examples: &["memory allocation of 1048576 bytes failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "bad-alloc",
        kind: KNOWN.of(Memory),
        pattern: r"(instance of '|type )std::bad_alloc",
        layout: MessageLayout::Aftermath,
        examples: &["terminate called after throwing an instance of 'std::bad_alloc'"],
        ..Rule::PLAIN
    },
    // Signal 9 nearly always comes from the kernel, when memory has run out.
    Rule {
        name: "killed",
        kind: KNOWN.of(Memory),
        pattern: r"(^|: |\] |\d )(?<message>Killed)( signal terminated| \(program|: 9|$|  )",
        layout: MessageLayout::Aftermath,
        examples: &["c++: fatal error: Killed signal terminated program cc1plus"],
        counter_examples: &["Killed 3 stale servers"],
        ..Rule::PLAIN
    },
    Rule {
        name: "signal-9",
        kind: KNOWN.of(Memory),
        pattern: r"signal: 9, SIGKILL|(\*\*\* Signal|due to signal|by signal) 9\b",
        layout: MessageLayout::Aftermath,
        examples: &["*** Signal 9"],
        counter_examples: &["*** Signal 11"],
        ..Rule::PLAIN
    },
    Rule {
        name: "internal-compiler-error",
        kind: KNOWN.of(Crash),
        pattern: r"internal compiler error: ",
        layout: MessageLayout::Source,
        examples: &["lex.c:80:1: internal compiler error: in emit_move_insn, at expr.cc:4011"],
        ..Rule::PLAIN
    },
    Rule {
        name: "llvm-error",
        kind: KNOWN.of(Crash),
        pattern: r"^LLVM ERROR: |error in backend: ",
        layout: MessageLayout::Source,
        examples: &["fatal error: error in backend: Cannot select: intrinsic"],
        ..Rule::PLAIN
    },
    Rule {
        name: "glibc-assertion",
        kind: KNOWN.of(Crash),
        pattern: r": Assertion .* failed\.?$",
        layout: MessageLayout::Source,
        examples: &["gen: gen.c:40: main: Assertion `count > 0' failed."],
        ..Rule::PLAIN
    },
    Rule {
        name: "bsd-assertion",
        kind: KNOWN.of(Crash),
        pattern: r"^Assertion failed: ",
        layout: MessageLayout::Source,
        examples: &["Assertion failed: (count > 0), function main, file gen.c, line 40."],
        ..Rule::PLAIN
    },
    Rule {
        name: "fatal-signal",
        kind: KNOWN.of(Crash),
        pattern: concat!(
            r"(^|: |\] |\d |'' )(Segmentation fault|Bus error|Illegal instruction|Abort trap",
            r"|Aborted|Floating point exception|Bad system call|Trace/BPT trap)(: \d+)?",
            r"( +\(core dumped\).*)?$",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["gmake[2]: *** [Makefile:40: table.c] Segmentation fault (core dumped)"],
        counter_examples: &["Segmentation fault handling is on"],
        ..Rule::PLAIN
    },
    Rule {
        name: "sanitizer",
        kind: KNOWN.of(Crash),
        pattern: r"(ERROR|WARNING): \w+Sanitizer: ",
        examples: &["==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020"],
        ..Rule::PLAIN
    },
    Rule {
        name: "uncaught-cxx-exception",
        kind: KNOWN.of(Crash),
        pattern: r"^terminate called |terminating (with|due to) uncaught exception",
        examples: &["terminate called after throwing an instance of 'std::out_of_range'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cargo-signal",
        kind: KNOWN.of(Crash),
        pattern: r"signal: \d+, SIG(SEGV|BUS|ILL)",
        examples: &[
            "process didn't exit successfully: `rustc` (signal: 11, SIGSEGV: invalid memory reference)",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "clang-crashed",
        kind: LABELLED.of(Crash).fatal(),
        pattern: r"(?<message>frontend command failed) (with|due)",
        layout: MessageLayout::Aftermath,
        examples: &[
            "c++: error: clang frontend command failed with exit code 139 (use -v to see invocation)",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-signal",
        kind: LABELLED.of(Crash),
        pattern: r"^\*\*\* (\[.*\] )?Signal \d+",
        layout: MessageLayout::Aftermath,
        examples: &["*** Signal 11"],
        ..Rule::PLAIN
    },
    Rule {
        name: "job-stopped-by-signal",
        kind: LABELLED.of(Crash),
        pattern: r"\*\*\* \[.*\] (Terminated|Interrupt|Hangup)$|^ninja: build stopped: interrupted by user",
        layout: MessageLayout::Aftermath,
        examples: &[
            "gmake[1]: *** [Makefile:3: x.o] Terminated",
            "ninja: build stopped: interrupted by user.",
        ],
        counter_examples: &["ninja: build stopped: subcommand failed."],
        ..Rule::PLAIN
    },
    Rule {
        name: "ended-by-signal",
        kind: LABELLED.of(Crash),
        pattern: r"(?<message>failed due to signal \d+.*)|^process killed by signal",
        layout: MessageLayout::Aftermath,
        examples: &[
            "builder for '/nix/store/abc-foo.drv' failed due to signal 11 (Segmentation fault)",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "portage-aborted",
        kind: KNOWN,
        pattern: r"(?<message>\w+ aborted; exiting)",
        layout: MessageLayout::Aftermath,
        examples: &["foo-1.0.ebuild: src_compile aborted; exiting."],
        ..Rule::PLAIN
    },
];
