//! Configure scripts, build systems, and the commands that they run.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "config-sub-failed",
        kind: FATAL.of(Configure),
        pattern: r"configure: error: .*config\.sub \S+ failed",
        layout: MessageLayout::After(&["not recognized"]),
        examples: &["configure: error: /bin/sh ./config.sub riscv64-portbld-freebsd14.3 failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "configure-error",
        kind: FATAL.of(Configure),
        pattern: r"configure: error:( |$)",
        examples: &["configure: error: C compiler cannot create executables"],
        ..Rule::PLAIN
    },
    Rule {
        name: "autoconf-macro-missing",
        kind: KNOWN.of(Configure).outside(),
        pattern: r"error: (possibly undefined|undefined or overquoted) macro: (?<macro>\w+)",
        examples: &["configure.ac:9: error: possibly undefined macro: AM_ICONV"],
        ..Rule::PLAIN
    },
    Rule {
        name: "autotools-error",
        kind: KNOWN.of(Configure),
        pattern: concat!(
            r"^\S*(autoreconf|aclocal|automake|autoconf|autom4te|libtoolize",
            r"|autopoint)[\w.-]*: (error: |\*\*\* )",
        ),
        examples: &["aclocal-1.17: error: couldn't open directory 'm4': No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-error",
        kind: FATAL.of(Configure),
        pattern: concat!(
            r"^ERROR: (Unknown option|Neither (source )?directory|Value .* for .*option",
            r"|Malformed value|Unknown compiler)",
        ),
        examples: &[r#"ERROR: Unknown options: "docs""#],
        ..Rule::PLAIN
    },
    Rule {
        name: "qmake-error",
        kind: FATAL.of(Configure),
        pattern: r"^Project ERROR: ",
        examples: &["Project ERROR: Cannot run compiler 'g++'."],
        ..Rule::PLAIN
    },
    Rule {
        name: "waf-failed",
        kind: LABELLED.of(Configure).fatal(),
        pattern: r"^The configuration failed$",
        layout: MessageLayout::After(&[": not found"]),
        examples: &["The configuration failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pyproject-invalid",
        kind: FATAL.of(Configure).own(),
        pattern: r"ValueError: invalid pyproject.toml config",
        layout: MessageLayout::Continued,
        examples: &["ValueError: invalid pyproject.toml config: `project`."],
        ..Rule::PLAIN
    },
    Rule {
        name: "pyproject-reason",
        kind: KNOWN.of(Configure),
        pattern: r"^\s*configuration error: `",
        examples: &[
            "configuration error: `project.license` must be valid exactly by one definition",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "setup-refused",
        kind: FATAL.of(Configure).outside(),
        pattern: r"^\s*error in \S+ setup command: (?<message>.*)",
        examples: &["error in foo setup command: use_2to3 is invalid."],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-rule-to-make",
        kind: KNOWN.of(MissingFile),
        pattern: r"(?<message>(No rule to make target|[Dd]on't know how to make) [^ ,]+)",
        examples: &["make: don't know how to make doc/foo.1. Stop"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ninja-input-missing",
        kind: KNOWN.of(MissingFile),
        pattern: r"missing and no known rule",
        examples: &[
            "ninja: error: 'lib/libfoo.a', needed by 'foo', missing and no known rule to make it",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-makefile",
        kind: KNOWN.of(MissingFile),
        pattern: concat!(
            r"No targets specified and no makefile|make(\[\d+\])?: ",
            r"(cannot open \S*[Mm]akefile|no target to make)",
        ),
        examples: &["gmake: *** No targets specified and no makefile found.  Stop."],
        ..Rule::PLAIN
    },
    Rule {
        name: "gmake-syntax",
        kind: KNOWN.of(Configure).own(),
        pattern: r"(:\d+|make(\[\d+\])?): \*\*\* .*Stop\.$",
        examples: &["Makefile:14: *** missing separator.  Stop."],
        ..Rule::PLAIN
    },
    Rule {
        name: "bmake-syntax",
        kind: KNOWN.of(Configure).own(),
        pattern: r#"make(\[\d+\])?: (".*" line |\S+:)\d+: (?<message>[^w].*)"#,
        examples: &[r#"make[1]: "/work/foo-1.0/Makefile" line 3: Need an operator"#],
        counter_examples: &[
            r#"make[1]: "/work/foo-1.0/Makefile" line 3: warning: duplicate script for target "all""#,
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "ninja-error",
        kind: KNOWN.of(Configure).own(),
        pattern: r"^ninja: error: ",
        examples: &["ninja: error: build.ninja:40: bad $-escape"],
        ..Rule::PLAIN
    },
    Rule {
        name: "scons-error",
        kind: KNOWN.of(Configure),
        pattern: r"^scons: \*\*\* [^\[]",
        examples: &["scons: *** No SConstruct file found."],
        counter_examples: &["scons: *** [io.o] Error 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "scons-target-error",
        kind: KNOWN,
        pattern: r"^scons: \*\*\* \[(?<place>[^\]]*)\] (?<message>.+)",
        examples: &["scons: *** [out/frob.dat] Is a directory"],
        counter_examples: &["scons: *** [out/frob.o] Error 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gn-error",
        kind: FATAL.of(Configure),
        pattern: r"^ERROR (at //\S+ |Unresolved dependencies|Can't load input file)",
        layout: MessageLayout::Titled,
        examples: &["ERROR at //build/config.gni:9:3: Assertion failed."],
        ..Rule::PLAIN
    },
    Rule {
        name: "ant-passes-on",
        kind: GIVE_UP,
        pattern: concat!(
            r"^/\S+\.xml:\d+: (The following error occurred|Compile failed; see|(exec|Java",
            r"|apply) returned: )",
        ),
        examples: &[
            "/w/frob/build.xml:42: Compile failed; see the compiler error output for details.",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "ant-error",
        kind: KNOWN,
        pattern: r"^/(?<place>\S+\.xml):\d+: (?<message>[A-Za-z/].*)",
        examples: &["/w/frob/build.xml:42: srcdir \"/w/frob/src\" does not exist!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "m4-error",
        kind: KNOWN.of(Script),
        pattern: concat!(
            r"^(\S*/)?gm4:\S+:\d+: (ERROR|cannot |bad |recursion)|^m4:\S+:\d+: (ERROR|cannot ",
            r"|bad |recursion)",
        ),
        examples: &["gm4:configure.ac:9: cannot open `version.m4': No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "sed-error",
        kind: SURVIVABLE.of(Script),
        pattern: r#"^g?sed: (\d+: ".*": |-e expression #\d+, char \d+: )"#,
        examples: &["sed: 1: \"s/a\": unterminated substitute pattern"],
        ..Rule::PLAIN
    },
    Rule {
        name: "option-refused",
        kind: WORD.of(Script),
        pattern: r"^(\S*/)?[\w.+-]+: (illegal|invalid) option -- ",
        examples: &["install: illegal option -- t"],
        ..Rule::PLAIN
    },
    Rule {
        name: "file-missing",
        kind: SURVIVABLE.of(MissingFile),
        pattern: concat!(
            r"^\s*(\S*/)?g?(install|cp|mv|ln|rm|sed|chmod|cd|cat|strip|tar|touch|mkdir|rmdir",
            r"|find|ar|gzip|install_name_tool): .*(No such file or directory|can(not",
            r"|'t) stat )",
        ),
        examples: &["install: build/foo: No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "folder-missing",
        kind: SURVIVABLE.of(MissingFile),
        pattern: r"(^|: )cd: .*(No such file or directory|can't cd to)",
        examples: &["/bin/sh: 1: cd: can't cd to /work/foo-1.0/doc"],
        ..Rule::PLAIN
    },
    Rule {
        name: "file-refused",
        kind: SURVIVABLE,
        pattern: concat!(
            r"^\s*(\S*/)?g?(install|cp|mv|ln|chmod|chown|mkdir|rmdir|touch): .*",
            r"(Permission denied|Read-only file system|Operation not permitted|File exists",
            r"|not empty|[Ii]s a directory)",
        ),
        examples: &["mkdir: /usr/local/share/foo: Permission denied"],
        ..Rule::PLAIN
    },
];
