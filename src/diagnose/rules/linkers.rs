//! What linkers say. Rules for two wordings of one error share their groups' names.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "version-script-symbol",
        kind: KNOWN.of(Link).own(),
        pattern: r"version script assignment of '\S+' to symbol '(?<exported>[^']+)' failed",
        examples: &[
            "ld: error: version script assignment of 'V1' to symbol 'gone' failed: symbol not defined",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "undefined-symbol",
        kind: KNOWN.of(Link).outside(),
        pattern: concat!(
            r"(undefined reference( to symbol| to|:)|(error|ERROR): undefined ",
            r"(hidden )?symbol:|[Uu]ndefined symbol:?|unresolved external symbol) ",
            r"(?<undefined>.+)",
        ),
        layout: MessageLayout::Source,
        examples: &[
            "ld: error: undefined symbol: mesh_init()",
            "io.c:(.text+0x1c): undefined reference to `mesh_init'",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "apple-undefined-symbols",
        kind: KNOWN.of(Link),
        pattern: r"^Undefined symbols for architecture",
        layout: MessageLayout::Heading,
        examples: &["Undefined symbols for architecture arm64:"],
        ..Rule::PLAIN
    },
    // The illumos linker prints a table.
    Rule {
        name: "illumos-undefined-symbols",
        kind: KNOWN.of(Link),
        pattern: r"^\s*symbol\s+in file$",
        layout: MessageLayout::Heading,
        examples: &[" symbol              in file"],
        ..Rule::PLAIN
    },
    // Both definitions are the port's, so two ports share no more than a name.
    Rule {
        name: "duplicate-symbol",
        kind: KNOWN.of(Link).own(),
        pattern: r"(multiple definition of|duplicate symbol:?) (?<duplicate>[^;]+)",
        layout: MessageLayout::Source,
        examples: &["ld: error: duplicate symbol: verbose"],
        ..Rule::PLAIN
    },
    Rule {
        name: "library-missing",
        kind: KNOWN.of(Link).outside(),
        pattern: r"(cannot find|unable to find library|library not found for) (?<library>-l[^ :]+)",
        remedy: Some(Remedy::Library),
        examples: &["ld: error: unable to find library -lintl"],
        ..Rule::PLAIN
    },
    Rule {
        name: "linker-refuses",
        kind: KNOWN.of(Link),
        pattern: r"\b(ld|lld|gold|bfd|mold): (fatal|cannot |unrecognized option|unknown option)",
        layout: MessageLayout::Source,
        examples: &["/usr/bin/ld: cannot open output file bin/foo: No such file or directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "linker-input-unusable",
        kind: KNOWN.of(Link),
        pattern: concat!(
            r"\b(ld|gold|bfd): .*(can not be used|DSO missing|final link failed",
            r"|file not recognized)",
        ),
        layout: MessageLayout::Source,
        examples: &[
            "/usr/bin/ld: a.o: relocation R_X86_64_32 against `.rodata' can not be used here",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "relocation-truncated",
        kind: KNOWN.of(Link),
        pattern: r"relocation truncated to fit",
        layout: MessageLayout::Source,
        examples: &["a.c:(.text+0x9): relocation truncated to fit: R_X86_64_PC32 against `.bss'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "msvc-linker",
        kind: KNOWN.of(Link),
        pattern: r"error LNK\d+",
        layout: MessageLayout::Source,
        examples: &["LINK : fatal error LNK1104: cannot open file 'zlib.lib'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-linker",
        kind: KNOWN.of(Link).outside(),
        pattern: r"^link: .*(invalid reference|duplicated definition|relocation target)",
        examples: &["link: example.org/demo: invalid reference to syscall.recvmsg"],
        ..Rule::PLAIN
    },
    Rule {
        name: "libtool-library-missing",
        kind: KNOWN.of(Link),
        pattern: r"^libtool: +(link: |error: )(cannot find the library|.* is not a valid libtool)",
        examples: &["libtool:   error: cannot find the library '/usr/local/lib/libz.la'"],
        ..Rule::PLAIN
    },
];
