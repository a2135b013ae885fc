//! A package, library or header that a build needs is missing.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "ports-dependency-missing",
        kind: SURVIVABLE.of(Dependency).outside(),
        pattern: r"^===> .* depends on[^:]*: (?<dependency>\S+) - not found$",
        remedy: Some(Remedy::DependsLine),
        examples: &["===>   foo-1.0 depends on shared library: libbar.so.3 - not found"],
        counter_examples: &["===>   foo-1.0 depends on shared library: libbar.so.3 - found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-conflict",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^pkg(-static)?: .*conflicts with",
        remedy: Some(Remedy::Conflict),
        examples: &[
            "pkg-static: foo2-2.0 conflicts with foo1-1.4 (installs files into the same place).",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-dependency-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^pkg(-static)?: .*(Missing dependency|has a missing dep)",
        examples: &["pkg-static: Missing dependency 'libfoo'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-refuses",
        kind: KNOWN.of(Dependency),
        pattern: concat!(
            r"^pkg(-static)?: (wrong (architecture|OS version)|.*(is locked|requires a newer",
            r"|Unrecognized archive|not a valid package))",
        ),
        examples: &["pkg-static: wrong architecture: FreeBSD:13:amd64 instead of FreeBSD:14:amd64"],
        ..Rule::PLAIN
    },
    Rule {
        name: "openbsd-library-missing",
        kind: FATAL.of(Dependency),
        pattern: r"^Missing library for ",
        remedy: Some(Remedy::Dependency),
        examples: &["Missing library for intl>=0.0"],
        ..Rule::PLAIN
    },
    Rule {
        name: "dpkg-failed",
        kind: FATAL.of(Dependency),
        pattern: r"^dpkg: error processing ",
        examples: &["dpkg: error processing package libbar-dev (--configure):"],
        ..Rule::PLAIN
    },
    Rule {
        name: "apt-uninstallable",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Depends: (?<dependency>.*) but (it is|.* is to be)",
        remedy: Some(Remedy::Dependency),
        examples: &[" foo-build-deps : Depends: libbar-dev but it is not installable"],
        ..Rule::PLAIN
    },
    Rule {
        name: "debian-dependency-unmet",
        kind: KNOWN.of(Dependency),
        pattern: r"unsat-dependency: |Unmet build dependencies",
        remedy: Some(Remedy::Dependency),
        examples: &["dpkg-checkbuilddeps: error: Unmet build dependencies: libbar-dev"],
        ..Rule::PLAIN
    },
    Rule {
        name: "apt-unknown-package",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^E: (Unable to locate package|Package .* has no installation)",
        remedy: Some(Remedy::Dependency),
        examples: &["E: Unable to locate package libbar-dev"],
        ..Rule::PLAIN
    },
    Rule {
        name: "dnf-unprovided",
        kind: KNOWN.of(Dependency).outside(),
        pattern: concat!(
            r"(nothing provides|No matching package to install:?|No match for argument:?) ",
            r"(?<dependency>\S+)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &["Problem: nothing provides libbar.so.2 needed by foo-1.0"],
        ..Rule::PLAIN
    },
    Rule {
        name: "rpm-dependency-unmet",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^\s+(?<dependency>\S.*) is needed by ",
        remedy: Some(Remedy::Dependency),
        examples: &["\tlibbar-devel >= 2 is needed by foo-1.0-1.x86_64"],
        ..Rule::PLAIN
    },
    Rule {
        name: "auto-patchelf",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"auto-patchelf could not satisfy dependency (?<library>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &[
            "error: auto-patchelf could not satisfy dependency libz.so.1 wanted by /nix/store/abc/bin/foo",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "bsd-library-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r#"Shared object "(?<library>[^ "]+)" not found"#,
        examples: &[r#"ld-elf.so.1: Shared object "libicuuc.so.74" not found, required by "gen""#],
        ..Rule::PLAIN
    },
    Rule {
        name: "glibc-library-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"error while loading shared libraries: (?<library>[^ :]+)",
        examples: &[
            "./gen: error while loading shared libraries: libicuuc.so.74: cannot open shared object file",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "header-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"error(: | C1083: .*?: )(?<header>[^ :]+)(: No such file| file not found)",
        layout: MessageLayout::Source,
        examples: &[
            "io.c:3:10: fatal error: 'png.h' file not found",
            "io.c:3:10: fatal error: png.h: No such file or directory",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-config-missing",
        kind: SURVIVABLE.of(Dependency).outside(),
        pattern: concat!(
            r"^\s*(No package '(?<package>\S+)' found|Package '(?<required>\S+)',? ",
            r"(required by .*, )?not found)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &[
            "No package 'sdl2' found",
            "Package 'sdl2', required by 'virtual:world', not found",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-config-version",
        kind: SURVIVABLE.of(Dependency).outside(),
        pattern: concat!(
            r"^\s*(Requested '.*' but version of",
            r"|Package dependency requirement '.*' could not be satisfied",
            r"|Package '\S+' has version '\S+', required version is)",
        ),
        layout: MessageLayout::Titled,
        remedy: Some(Remedy::Version),
        examples: &["Package dependency requirement 'frob >= 2' could not be satisfied."],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-config-version",
        kind: FATAL.of(Dependency).outside(),
        pattern: concat!(
            r#"^Could not find a configuration file for package "(?<unsuitable>[^"]+)" that (is "#,
            r"compatible|exactly)",
        ),
        remedy: Some(Remedy::Version),
        examples: &[
            "Could not find a configuration file for package \"Frob\" that is compatible with \
                requested version \"2\".",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-compiler-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^No (?<program>CMAKE_\w+_COMPILER) could be found",
        examples: &["No CMAKE_Fortran_COMPILER could be found."],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-package-too-old",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^Could NOT find (?<unsuitable>[^ :]+):? .*[Uu]nsuitable version",
        remedy: Some(Remedy::Version),
        examples: &[
            r#"Could NOT find Boost: Found unsuitable version "1.66.0", but required is at least "1.70""#,
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-package-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^Could NOT find (?<package>[^ :,]+)(?<parts> \(missing: [^)]*\))?",
        remedy: Some(Remedy::Dependency),
        examples: &["Could NOT find ZLIB (missing: ZLIB_LIBRARY)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-config-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: concat!(
            r#"^(By not providing "Find|Could not find a package configuration file provided b"#,
            r#"y ")(?<package>[\w+-]+)"#,
        ),
        remedy: Some(Remedy::Dependency),
        examples: &[
            r#"Could not find a package configuration file provided by "Qt6Svg" with any of these names:"#,
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-dependency-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: concat!(
            r#"ERROR: (Dependency|Program|C\S* (shared or static library|header)) ['"]"#,
            r#"(?<package>[^'"]+)['"] not found"#,
        ),
        remedy: Some(Remedy::Dependency),
        examples: &[r#"meson.build:30:6: ERROR: Dependency "glib-2.0" not found, tried pkgconfig"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-dependency-version",
        kind: FATAL.of(Dependency),
        pattern: concat!(
            r"ERROR: .*(Invalid version( of dependency)?, need|Found .* but need",
            r"|Meson version is .* but project requires)",
        ),
        remedy: Some(Remedy::Version),
        examples: &[
            "meson.build:9:0: ERROR: Invalid version of dependency, need 'frob' ['>=2.4'] found \
                '2.3'.",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-dependency-unusable",
        kind: FATAL.of(Dependency),
        pattern: concat!(
            r"meson\.build:\d+:\d+: ERROR: .*(Dependency|[Pp]rogram|library|header|module).* ",
            r"(not found|failed|missing)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &[
            "meson.build:8:0: ERROR: Dependency lookup for gtk4 with method 'pkgconfig' failed",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "configure-dependency-missing",
        kind: FATAL.of(Dependency),
        pattern: concat!(
            r"configure: error: .*(not (be )?(found|located)|[Cc]an(not|'t) (find|locate)",
            r"|[Cc]ould(n't| not) (find|locate)|([Uu]nable|[Ff]ailed) to (find|locate)",
            r"|[Dd]id(n't| not) find|not met|[Rr]equire[ds]|[Mm]issing|[Pp]lease install",
            r"|\b[Nn]o .*found|not (installed|available)|must (be installed|have|install)",
            r"|[Yy]ou need |is needed)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &[
            "configure: error: libfrob not found",
            "configure: error: no frobgen found in $PATH",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "qmake-module-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: concat!(
            r"^Project ERROR: (Unknown module\(s\) in QT: (?<module>.*)|",
            r"(?<package>\S+) development package not found)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &["Project ERROR: Unknown module(s) in QT: svg"],
        ..Rule::PLAIN
    },
];
