//! Interpreters and shells that stop with an error.

use super::*;

pub const RULES: &[Rule] = &[
    // Two ports that miss one attribute of one module have the same cause.
    Rule {
        name: "python-attribute-missing",
        kind: SURVIVABLE.of(Script).outside(),
        pattern: concat!(
            r"AttributeError: (module|type object) (?<module>\S+) has no attribute ",
            r"(?<name>'\w+')",
        ),
        examples: &["AttributeError: module 'inspect' has no attribute 'getargspec'"],
        counter_examples: &["AttributeError: 'NoneType' object has no attribute 'group'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-file-missing",
        kind: SURVIVABLE.of(MissingFile),
        pattern: r"^\s*(FileNotFoundError|IOError|error): \[Errno 2\] No such file",
        examples: &["FileNotFoundError: [Errno 2] No such file or directory: 'README.md'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ruby-exception",
        kind: KNOWN.of(Script),
        pattern: r"^(?<place>\S+):\d+:in [`'][^']*': (?<message>.*)",
        examples: &["extconf.rb:9:in `<main>': libyaml is missing (RuntimeError)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rake-aborted",
        kind: LABELLED.of(Script).fatal(),
        pattern: r"^rake aborted!",
        layout: MessageLayout::Heading,
        examples: &["rake aborted!"],
        ..Rule::PLAIN
    },
    // Python, JavaScript and Java all name the exception's class first.
    Rule {
        name: "exception",
        kind: SURVIVABLE.of(Script),
        pattern: concat!(
            r#"^\s*(Uncaught |Exception in thread ".*" )?([\w$]+(\.|::))*[A-Z]\w*(Error"#,
            r"|Exception)( \[\w+\])?: ",
        ),
        layout: MessageLayout::Frames,
        examples: &["KeyError: 'PREFIX'"],
        counter_examples: &["Error: no input"],
        ..Rule::PLAIN
    },
    Rule {
        name: "plain-exception",
        kind: SURVIVABLE.of(Script),
        pattern: r#"^Exception(: | in thread ")"#,
        layout: MessageLayout::Frames,
        examples: &["Exception: no compiler"],
        ..Rule::PLAIN
    },
    Rule {
        name: "bare-exception",
        kind: KNOWN.of(Script),
        pattern: r"^\s*(AssertionError|NotImplementedError|MemoryError)$",
        layout: MessageLayout::Frames,
        examples: &["AssertionError"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rust-panic",
        kind: KNOWN.of(Script),
        pattern: r"^\s*thread '.*' (\(\d+\) )?panicked at \S+:$",
        layout: MessageLayout::Heading,
        examples: &["thread 'main' panicked at build.rs:8:5:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rust-panic-in-one-row",
        kind: KNOWN.of(Script),
        pattern: r"^\s*thread '.*' panicked at ",
        layout: MessageLayout::Titled,
        examples: &["thread 'main' panicked at 'no libclang', build.rs:8:5"],
        ..Rule::PLAIN
    },
    Rule {
        name: "runtime-panic",
        kind: KNOWN.of(Crash),
        pattern: r"^(panic|fatal error|Fatal Python error): ",
        examples: &["panic: runtime error: index out of range [3] with length 3"],
        ..Rule::PLAIN
    },
    Rule {
        name: "elixir-exception",
        kind: KNOWN.of(Script),
        pattern: r"^\*\* \([\w.]+\) ",
        examples: &["** (CompileError) lib/frob.ex:9: undefined function peek/0"],
        ..Rule::PLAIN
    },
    Rule {
        name: "escript-error",
        kind: FATAL.of(Script),
        pattern: r"^escript: (exception |There were compilation|Failed|Internal)",
        examples: &["escript: exception error: undefined function frob:main/1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "erlang-boot-failed",
        kind: FATAL.of(Script),
        pattern: r"init terminating in do_boot|Runtime terminating during boot",
        examples: &["{\"init terminating in do_boot\",{undef,[{frob,start,[],[]}]}}"],
        ..Rule::PLAIN
    },
    Rule {
        name: "perl-error",
        kind: KNOWN.of(Script),
        pattern: concat!(
            r"^(Can't (locate object method|call method|load '|use |open perl script|modify ",
            r"|find string)|Undefined subroutine |Global symbol |Bareword \S+ not allowed",
            r"|syntax error at \S+ line|Perl v[\d.]+ required|Unrecognized character ",
            r"|Not an? \w+ reference|Unescaped left brace in regex is illegal",
            r"|Experimental \w+ on scalar is now forbidden",
            r"|\S+ version \S+ required--this is only)",
            r"|loadable library and perl binaries are mismatched",
        ),
        examples: &[
            "Undefined subroutine &main::frob called at gen.pl line 9.",
            "Can't open perl script \"gen.pl\": No such file or directory",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "lua-error",
        kind: KNOWN.of(Script),
        pattern: r"^(\S*/)?(lua|luac|luajit|texlua)[\d.]*: (?<place>[^ :]+):\d+: (?<message>.*)",
        examples: &["lua54: gen.lua:9: attempt to call a nil value (global 'unpack')"],
        ..Rule::PLAIN
    },
    Rule {
        name: "tcl-error",
        kind: KNOWN.of(Script),
        pattern: r"^\s+while executing$",
        layout: MessageLayout::After(&[""]),
        examples: &["    while executing"],
        ..Rule::PLAIN
    },
    Rule {
        name: "lisp-error",
        kind: KNOWN.of(Script),
        pattern: concat!(
            r"^(Debugger entered--Lisp error|Symbol.+s (function definition",
            r"|value as variable) is void|Wrong (type argument|number of arguments): ",
            r"|Unhandled \S+ in thread |ERROR: In procedure )",
        ),
        examples: &["Debugger entered--Lisp error: (void-function frob)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "xml-error",
        kind: KNOWN.of(Script),
        pattern: r"^(?<place>\S+):\d+: (parser|namespace) error : (?<message>.*)",
        layout: MessageLayout::Source,
        examples: &["doc/frob.xml:9: parser error : Entity 'version' not defined"],
        ..Rule::PLAIN
    },
    // The stylesheet or DTD is not in the local catalog, so its package is missing.
    Rule {
        name: "xml-not-in-catalog",
        kind: KNOWN.of(Dependency),
        pattern: r"^(I/O error : Attempt to load network entity|cannot parse http)",
        layout: MessageLayout::Aftermath,
        examples: &["cannot parse http://docbook.example.org/manpages/docbook.xsl"],
        ..Rule::PLAIN
    },
    Rule {
        name: "php-error",
        kind: KNOWN.of(Script),
        pattern: r"^(PHP )?(Fatal|Parse) error: ",
        examples: &[r#"PHP Fatal error:  Uncaught Error: Class "Phar" not found in build.php:3"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "r-error",
        kind: KNOWN.of(Script),
        pattern: r"^Error in \S.* :( |$)|^Error: package or namespace load failed",
        examples: &["Error in library(frob) : package is built for another R"],
        ..Rule::PLAIN
    },
    Rule {
        name: "tex-error",
        kind: KNOWN.of(Script),
        pattern: r"^! (LaTeX Error|Undefined control|Package \w+ Error|I can't find)",
        examples: &["! Undefined control sequence."],
        ..Rule::PLAIN
    },
    Rule {
        name: "sphinx-error",
        kind: FATAL.of(Script),
        pattern: concat!(
            r"^(Extension error( \(.*\))?|Configuration error|Theme error|Sphinx error",
            r"|Warning, treated as error)[:!]$",
        ),
        layout: MessageLayout::Heading,
        examples: &["Extension error:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "shell-syntax",
        kind: SURVIVABLE.of(Script),
        pattern: r"(sh|line \d+|: \d+): ([Ss]yntax error|[Bb]ad substitution)",
        examples: &[r#"./gen.sh: 12: Syntax error: "(" unexpected"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "bad-interpreter",
        kind: SURVIVABLE.of(Script),
        pattern: r": bad interpreter: ",
        examples: &["./gen.sh: /bin/bash: bad interpreter: No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "shell-cannot-run",
        kind: SURVIVABLE.of(Script),
        pattern: concat!(
            r"(sh|line \d+|: \d+): \S+: (Permission denied|No such file or directory",
            r"|not found|Exec format error)",
        ),
        examples: &["/bin/sh: ./gen: Permission denied"],
        ..Rule::PLAIN
    },
];
