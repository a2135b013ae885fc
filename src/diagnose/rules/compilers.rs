//! What compilers say. Rules for two wordings of one error share their groups' names.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "clang-unknown-name",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: (use of undeclared identifier|unknown type name|no template named) ",
            r"(?<unknown>[^ ;]+)($|;)",
        ),
        layout: MessageLayout::Source,
        examples: &["io.c:31:5: error: unknown type name 'uint32_t'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gcc-unknown-name",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: (?<unknown>\S+) (undeclared|was not declared in this scope",
            r"|does not name a type|has not been declared)",
        ),
        layout: MessageLayout::Source,
        examples: &["io.cc:31:5: error: ‘uint32_t’ does not name a type"],
        ..Rule::PLAIN
    },
    Rule {
        name: "undeclared-function",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: (implicit declaration of|call to undeclared)( library)? function ",
            r"(?<unknown>[^ ;]+)",
        ),
        layout: MessageLayout::Source,
        examples: &[
            "io.c:8:5: error: call to undeclared function 'strlcpy'; ISO C99 and later do not support it",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "clang-no-member",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: no (member|type|template) named (?<member>\S+) in (namespace )?'(const ",
            r"|struct |union )*(?<owner>[\w:]+)'",
        ),
        layout: MessageLayout::Source,
        examples: &["io.c:9:7: error: no member named 'channels' in 'struct AVFrame'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gcc-no-member",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: \W+(const |struct |union |class )*(?<owner>[\w:]+)[^\w <]+",
            r"( \{aka [^<]*\})? has no member named (?<member>[^ ;]+)",
        ),
        layout: MessageLayout::Source,
        examples: &[
            "io.c:9:7: error: ‘AVFrame’ {aka ‘struct AVFrame’} has no member named ‘channels’",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "gcc-not-in-namespace",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"error: (?<member>\S+) (is not a member of|in namespace) \W+",
            r"(?<owner>[\w:]+)[^\w <]+($| )",
        ),
        layout: MessageLayout::Source,
        examples: &["io.cc:9:7: error: ‘unique_ptr’ is not a member of ‘std’"],
        ..Rule::PLAIN
    },
    Rule {
        name: "static-assertion",
        kind: KNOWN.of(Compile).own(),
        pattern: r"error: static(_assert| assertion) failed(?<assertion>.*)",
        layout: MessageLayout::Source,
        examples: &[
            "io.h:37:1: error: static assertion failed due to requirement 'sizeof(long) == 8'",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "driver-input-missing",
        kind: KNOWN.of(MissingFile),
        pattern: concat!(
            r"^\s*\S*(cc|c\+\+|g\+\+|clang)[\w.+-]*: error: (no such file or directory: ",
            r"|\S+: No such file)",
        ),
        examples: &["cc: error: no such file or directory: 'io.o'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "driver-refuses",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"^\s*\S*(cc|\+\+|clang|gfortran)[\w.+-]*: error: (unsupported|unknown",
            r"|unrecognized|invalid) ",
        ),
        examples: &["cc: error: unsupported option '-mfpmath=sse' for target 'aarch64'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "front-end-error",
        kind: KNOWN.of(Compile),
        pattern: concat!(
            r"^\s*(f951|f771|gnat1|d21|go1|cc1(plus|obj)?|flang[\w-]*",
            r"|gfortran\d*): (Fatal Error|Error): ",
        ),
        examples: &[
            "f951: Fatal Error: Reading module 'frob.mod' at line 1 column 2: Unexpected EOF",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "driver-error",
        kind: KNOWN.of(Compile),
        pattern: concat!(
            r"^\s*(\S*[/-])?(cc|c\+\+|gcc|g\+\+|clang|gfortran|f951|lto1|<command.line>",
            r"|<inline asm>|<unknown>)[\w.+-]*: (fatal )?error: ",
        ),
        examples: &["cc1plus: error: bad value 'native' for '-march=' switch"],
        ..Rule::PLAIN
    },
    Rule {
        name: "clang-refuses",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"^error: (unknown (warning option|target (CPU|triple|ABI))|invalid (value",
            r"|argument) '.*' (in|not allowed))",
        ),
        examples: &[
            "error: unknown warning option '-Wno-maybe-uninitialized' [-Werror,-Wunknown-warning-option]",
        ],
        ..Rule::PLAIN
    },
    // MSVC, clang-cl, C#, TypeScript and Free Pascal put the position in brackets.
    Rule {
        name: "bracketed-position",
        kind: KNOWN.of(Compile),
        pattern: concat!(
            r"(?<place>[^ (]+)\(\d+(,\d+)*(\) ?: (fatal )?error|\) ?:? Error|\) Fatal) ?",
            r"(?<message>\w*: .*)",
        ),
        layout: MessageLayout::Source,
        examples: &[
            "io.cpp(31,5): error C2065: 'count': undeclared identifier",
            r#"io.pas(31,5) Error: Identifier not found "count""#,
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "nim-compiler",
        kind: KNOWN.of(Compile),
        pattern: r"(?<place>\S+\.nims?)\(\d+, \d+\) Error: (?<message>.*)",
        examples: &["src/frob.nim(9, 3) Error: undeclared identifier: 'mesh'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "typescript",
        kind: KNOWN.of(Compile),
        pattern: r"(?<place>[^ :]+):\d+:\d+ - error (?<message>TS\d+: .*)",
        layout: MessageLayout::Source,
        examples: &["src/io.ts:31:5 - error TS2304: Cannot find name 'count'."],
        ..Rule::PLAIN
    },
    Rule {
        name: "cython",
        kind: KNOWN.of(Compile),
        pattern: r"^\s*(?<place>\S+(\.pyx|\.pxd|\.pxi)):\d+:\d+: (?<message>.*)",
        layout: MessageLayout::Aftermath,
        examples: &["demo/_core.pyx:44:21: undeclared name not builtin: long"],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-compiler",
        kind: KNOWN.of(Compile),
        pattern: r"^\s*(?<place>\S+\.go):\d+:\d+: (?<message>.*)",
        examples: &["./io.go:14:2: undefined: syscall.Dup3"],
        counter_examples: &["    io_test.go:14: read 3 bytes"],
        ..Rule::PLAIN
    },
    Rule {
        name: "erlang-compiler",
        kind: KNOWN.of(Compile),
        pattern: r"^(?<place>\S+(\.erl|\.hrl)):\d+(:\d+)?: (?<message>[^W].*)",
        layout: MessageLayout::Source,
        examples: &["src/io.erl:91: variable 'Size' is unbound"],
        counter_examples: &["src/io.erl:91: Warning: variable 'Size' is unused"],
        ..Rule::PLAIN
    },
    Rule {
        name: "javac-refuses",
        kind: FATAL.of(Compile).outside(),
        pattern: concat!(
            r"(?<message>(Source|Target) option \S+ is no longer supported|invalid (source",
            r"|target) release: \S+)",
        ),
        examples: &["    [javac] error: Source option 6 is no longer supported. Use 8 or later."],
        ..Rule::PLAIN
    },
    // Maven's and sbt's compilers, and Kotlin.
    Rule {
        name: "jvm-compiler",
        kind: KNOWN.of(Compile),
        pattern: concat!(
            r"^(\[(ERROR|error)\]|e:) (?<place>\S+\.(java|scala|kt|groovy)):? ?[\[",
            r"(]?\d+[\d,: ]*[\])]?:? (?<message>.*)",
        ),
        layout: MessageLayout::Titled,
        examples: &["[ERROR] /src/Io.java:[14,9] cannot find symbol"],
        ..Rule::PLAIN
    },
    // These two are for output that has lost the place above the message.
    Rule {
        name: "fortran",
        kind: KNOWN.of(Compile),
        pattern: r"^(Fatal )?Error: .* at \(1\)",
        layout: MessageLayout::Aftermath,
        examples: &["Error: Type mismatch in argument 'n' at (1); passed REAL(8) to INTEGER(4)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ocaml",
        kind: KNOWN.of(Compile),
        pattern: r"^Error: (Unbound |This (expression|pattern|function)|The (implementation|files))",
        layout: MessageLayout::Aftermath,
        examples: &["Error: Unbound module Pervasives"],
        ..Rule::PLAIN
    },
];
