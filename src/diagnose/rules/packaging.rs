//! Staging, packing lists, and the checks of a finished package.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "plist-names-missing-file",
        kind: FATAL.of(Plist),
        pattern: r"Unable to access file (?<message>[^:]+)",
        remedy: Some(Remedy::NotStaged),
        examples: &[
            "pkg-static: Unable to access file /work/stage/usr/local/bin/b:No such file or directory",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "plist-duplicate",
        kind: FATAL.of(Plist),
        pattern: concat!(
            r"^pkg(-static)?: (duplicate (file|directory) listing(.*[^g])?$|Plist error",
            r"|lstat\()",
        ),
        remedy: Some(Remedy::Plist),
        examples: &["pkg-static: Plist error, directory listed as a file: share/foo"],
        counter_examples: &["pkg-static: duplicate file listing: /usr/local/bin/b, ignoring"],
        ..Rule::PLAIN
    },
    Rule {
        name: "plist-differs",
        kind: FATAL.of(Plist),
        pattern: r"^Error: Orphaned: ",
        remedy: Some(Remedy::NotListed),
        examples: &["Error: Orphaned: share/frob/new.dat"],
        ..Rule::PLAIN
    },
    Rule {
        name: "plist-missing",
        kind: FATAL.of(Plist),
        pattern: r"^Error: Missing: ",
        remedy: Some(Remedy::NotStaged),
        examples: &["Error: Missing: share/frob/old.dat"],
        ..Rule::PLAIN
    },
    Rule {
        name: "plist-keyword",
        kind: FATAL.of(Plist),
        pattern: r"^pkg(-static)?: (unknown keyword |cannot parse plist)",
        examples: &["pkg-static: unknown keyword dirrmtry: @dirrmtry share/frob"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-create-missing",
        kind: FATAL.of(Plist),
        pattern: r"^pkg_create: (can't|lstat|.*does not exist)",
        remedy: Some(Remedy::Plist),
        examples: &["pkg_create: can't stat `/work/.destdir/usr/pkg/bin/foo'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkgsrc-plist-differs",
        kind: FATAL.of(Plist),
        pattern: r"^ERROR: The following files are in",
        remedy: Some(Remedy::Plist),
        examples: &[
            "ERROR: The following files are in the PLIST but not in /work/.destdir/usr/pkg:",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "openbsd-plist-missing",
        kind: KNOWN.of(Plist),
        pattern: r"^Error: \S+ does not exist$",
        remedy: Some(Remedy::Plist),
        examples: &["Error: /usr/ports/pobj/foo-1.0/fake-amd64/usr/local/bin/foo does not exist"],
        ..Rule::PLAIN
    },
    Rule {
        name: "debhelper-missing-files",
        kind: FATAL.of(Plist),
        pattern: r"^dh_\w+: .*(missing files|Cannot find \(any)",
        layout: MessageLayout::After(&["exists in debian", "missing files: "]),
        examples: &["dh_missing: error: missing files, aborting"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rpm-file-missing",
        kind: FATAL.of(Plist),
        pattern: r"^error: (File|Directory) not found",
        examples: &["error: File not found: /builddir/build/BUILDROOT/foo/usr/bin/foo"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rpm-file-unpackaged",
        kind: FATAL.of(Plist),
        pattern: r"^error: Installed \(but unpackaged\)",
        examples: &["error: Installed (but unpackaged) file(s) found:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "unowned-folders",
        kind: FATAL.of(Plist),
        pattern: r"directories not owned by a package:",
        examples: &["foo-1.0.rpm: directories not owned by a package:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "portage-collision",
        kind: FATAL.of(Plist),
        pattern: r"^\W*Detected file collision",
        examples: &["Detected file collision(s):"],
        ..Rule::PLAIN
    },
    Rule {
        name: "undeclared-library",
        kind: KNOWN.of(Qa),
        pattern: r"^(Error|ERROR): .*(is linked to|missing library)",
        remedy: Some(Remedy::UndeclaredLibrary),
        examples: &[
            "Error: /usr/local/bin/foo is linked to /usr/local/lib/libz.so.1 from archivers/zlib",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "invalid-shebang",
        kind: KNOWN.of(Qa),
        pattern: r"^(Error|ERROR): .*invalid shebang",
        remedy: Some(Remedy::Shebang),
        examples: &[
            "Error: '/bin/bash' is an invalid shebang you need USES=shebangfix for 'bin/frob'",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "refers-to-stage",
        kind: KNOWN.of(Qa),
        pattern: r"^(Error|ERROR): .*is referring to",
        remedy: Some(Remedy::RefersToStage),
        examples: &["Error: 'bin/frob' is referring to /wrkdirs/usr/ports/misc/frob/work/stage"],
        ..Rule::PLAIN
    },
    Rule {
        name: "symlink-into-stage",
        kind: KNOWN.of(Qa),
        pattern: r"^(Error|ERROR): Bad symlink .*pointing inside",
        remedy: Some(Remedy::SymlinkIntoStage),
        examples: &["Error: Bad symlink 'lib/libfrob.so' pointing inside the stage directory"],
        ..Rule::PLAIN
    },
    Rule {
        name: "not-stripped",
        kind: KNOWN.of(Qa),
        pattern: r"' is not stripped",
        remedy: Some(Remedy::Unstripped),
        examples: &[
            "Error: 'bin/frob' is not stripped consider trying INSTALL_TARGET=install-strip",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "stage-qa",
        kind: KNOWN.of(Qa),
        pattern: r"^(Error|ERROR): .*(Bad RPATH|SONAME|relative library path|Bad symlink)",
        remedy: Some(Remedy::Qa),
        examples: &["Error: lib/libfrob.so doesn't have a SONAME."],
        ..Rule::PLAIN
    },
    Rule {
        name: "filesystem-touched",
        kind: KNOWN.of(Qa),
        pattern: r"Filesystem touched during|directories left over",
        layout: MessageLayout::Titled,
        examples: &["=>> Error: Filesystem touched during build:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-forbidden-reference",
        kind: KNOWN.of(Qa),
        pattern: r"is not allowed to refer to|contains forbidden references|ERROR: noBrokenSymlinks",
        layout: MessageLayout::Titled,
        examples: &[
            "error: output '/nix/store/abc-foo-1.0' is not allowed to refer to the following paths:",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-no-output",
        kind: KNOWN.of(Qa),
        pattern: r"failed to produce output path",
        layout: MessageLayout::Titled,
        examples: &["error: derivation 'foo' failed to produce output path for output 'dev'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-version-check",
        kind: FATAL.of(Qa),
        pattern: r"^Did not find version \S+ in the output",
        layout: MessageLayout::Titled,
        examples: &["Did not find version 1.0 in the output of the command foo --version"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rpmlint",
        kind: KNOWN.of(Qa),
        pattern: r": E: .*\(Badness",
        layout: MessageLayout::Titled,
        examples: &["foo.x86_64: E: script-without-shebang (Badness: 10000) /usr/bin/foo"],
        ..Rule::PLAIN
    },
    Rule {
        name: "sandbox-violation",
        kind: FATAL.of(Qa),
        pattern: r"^\W*ACCESS DENIED:? ",
        examples: &["ACCESS DENIED:  open_wr:       /usr/share/icons/cache"],
        ..Rule::PLAIN
    },
    Rule {
        name: "portmaster-ignored",
        kind: FATAL,
        pattern: r"===>>> This port is marked",
        layout: MessageLayout::Titled,
        examples: &["===>>> This port is marked IGNORE"],
        ..Rule::PLAIN
    },
    Rule {
        name: "port-conflicts",
        kind: FATAL.of(Dependency),
        pattern: r"^===> +\S+ conflicts with (installed|the following)",
        layout: MessageLayout::Titled,
        examples: &["===>  frob3-3.1 conflicts with installed package(s):"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-errors-banner",
        kind: FATAL.of(Configure).own(),
        pattern: r"^/!\\ (ERRORS|ERROR:?) /!\\",
        layout: MessageLayout::Heading,
        examples: &["/!\\ ERRORS /!\\"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-options-invalid",
        kind: FATAL.of(Configure).own(),
        pattern: r"^====> (You (must|cannot) select|Two or more enabled options conflict)",
        layout: MessageLayout::Titled,
        examples: &["====> You must select one and only one option from the SSL single"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-license-unaccepted",
        kind: FATAL,
        pattern: r"^===> +License \S+ (needs confirmation|not correctly defined)",
        layout: MessageLayout::Titled,
        examples: &["===>  License FROB needs confirmation, but BATCH is defined."],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-dependency-error",
        kind: FATAL.of(Dependency),
        pattern: r"^(Dependency error: |You have \S+ installed but do not have DEFAULT_VERSIONS)",
        layout: MessageLayout::Sentence,
        examples: &["Dependency error: This port wants the OpenSSL library from the FreeBSD"],
        ..Rule::PLAIN
    },
    // The framework prints the port's own IGNORE after the package's name, so it may say anything.
    Rule {
        name: "port-refuses",
        kind: FATAL,
        pattern: concat!(
            r"^===> +(\S+ (is marked as broken|is forbidden|is only for|does not run on",
            r"|Unknown |cannot install|has known vuln)|\S+-\d\S* ([^d ]|d[^e]))",
        ),
        layout: MessageLayout::Sentence,
        examples: &[
            "===>  frob-1.0 is marked as broken: fails to link.",
            "===> py312-frob-0.4 needs Python 3.10 at most, but 3.12 was specified.",
        ],
        counter_examples: &["===>   frob-1.0 depends on file: /usr/local/bin/perl - found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "strip-refuses",
        kind: SURVIVABLE,
        pattern: r"^\s*\S*strip\S*: .*(file format not recognized|not recognized as a valid object)",
        remedy: Some(Remedy::NotABinary),
        examples: &["strip: /work/stage/usr/local/bin/foo: file format not recognized"],
        ..Rule::PLAIN
    },
];
