//! A language's module or package is missing.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "python-module-missing",
        kind: SURVIVABLE.of(Dependency).outside(),
        pattern: r"(Error: |python[\d.]*: )No module named (?<module>[^ ;]+)",
        remedy: Some(Remedy::Dependency),
        examples: &["ModuleNotFoundError: No module named 'setuptools_scm'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-name-missing",
        kind: SURVIVABLE.of(Script).outside(),
        pattern: concat!(
            r"ImportError: cannot import name (?<name>\S+) from ",
            r"(partially initialized module )?(?<module>\S+)",
        ),
        examples: &[
            "ImportError: cannot import name 'Mapping' from 'collections' (/lib/collections/__init__.py)",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-backend-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"(Backend '|BackendUnavailable: Cannot import ')(?<module>[^']+)'",
        remedy: Some(Remedy::Dependency),
        examples: &["ERROR Backend 'hatchling.build' is not available."],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-requirements-unmet",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^ERROR (Missing|Unmet) dependencies",
        remedy: Some(Remedy::Dependency),
        examples: &["ERROR Missing dependencies:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pip-no-version",
        kind: KNOWN.of(Dependency).outside(),
        pattern: concat!(
            r"(Could not find a version that satisfies the requirement",
            r"|No matching distribution found for) (?<requirement>\S+)",
        ),
        remedy: Some(Remedy::Dependency),
        examples: &["ERROR: No matching distribution found for cython<3"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-resources-unmet",
        kind: KNOWN.of(Dependency),
        pattern: concat!(
            r"pkg_resources\.\w*(DistributionNotFound|VersionConflict): ",
            r"|PackageNotFoundError: ",
        ),
        examples: &["pkg_resources.DistributionNotFound: The 'six' distribution was not found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-runtime-dependency",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^  - (?<requirement>\S+) not (installed|satisfied by)",
        remedy: Some(Remedy::Dependency),
        examples: &["  - numpy<2 not satisfied by version 2.1.0"],
        ..Rule::PLAIN
    },
    Rule {
        name: "node-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Error.*: Cannot find (module|package) (?<module>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &["Error: Cannot find module 'semver'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "bundler-module-missing",
        kind: KNOWN.of(Dependency),
        pattern: r"Module not found: ",
        examples: &["Module not found: Error: Can't resolve 'react'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "npm-unresolvable",
        kind: KNOWN.of(Dependency),
        pattern: r"ERESOLVE unable|No matching version found",
        examples: &["npm ERR! notarget No matching version found for left-pad@9."],
        ..Rule::PLAIN
    },
    Rule {
        name: "perl-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Can't locate (?<module>\S+) in @INC",
        remedy: Some(Remedy::Dependency),
        examples: &[
            "Can't locate XML/Parser.pm in @INC (you may need to install the XML::Parser module)",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "ruby-file-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"cannot load such file -- (?<module>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &["io.rb:1:in `require': cannot load such file -- rexml (LoadError)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gem-version-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Could not find '(?<gem>[^']+)' \(.* - did find: ",
        remedy: Some(Remedy::Version),
        examples: &["Could not find 'rack' (~> 2.2) - did find: [rack-3.1.7] \
                (Gem::MissingSpecVersionError)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gem-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Could not find (gem )?'(?<gem>[^']+)'",
        examples: &["Could not find gem 'rake (~> 12.0)' in locally installed gems."],
        ..Rule::PLAIN
    },
    Rule {
        name: "gem-incompatible",
        kind: KNOWN.of(Dependency),
        pattern: r"could not find compatible versions|requires [Rr]uby version",
        examples: &["nokogiri requires Ruby version >= 3.1."],
        ..Rule::PLAIN
    },
    Rule {
        name: "r-library-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^Configuration failed (because (?<library>\S+) was not found|to find )",
        remedy: Some(Remedy::Dependency),
        examples: &["Configuration failed because libfrob was not found. Try installing:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "r-dependency-missing",
        kind: FATAL.of(Dependency).outside(),
        pattern: r"^ERROR: dependenc(y|ies) (?<package>.*) (is|are) not available for package",
        remedy: Some(Remedy::Dependency),
        examples: &["ERROR: dependency 'rlang' is not available for package 'foo'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "r-package-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"there is no package called (?<package>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &["Error in library(rlang) : there is no package called 'rlang'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "lua-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r": module '(?<module>\S+)' not found:",
        remedy: Some(Remedy::Dependency),
        examples: &["lua54: build.lua:1: module 'lfs' not found:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "tcl-package-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^can't find package (?<package>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &["can't find package Tk"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ocaml-library-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r#"(Error: Library "|ocamlfind: Package `)(?<library>[^"']+)["'] not found"#,
        remedy: Some(Remedy::Dependency),
        examples: &[r#"Error: Library "zarith" not found."#],
        ..Rule::PLAIN
    },
    Rule {
        name: "haskell-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Could not (find|load) module (?<module>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &["Could not find module `Data.Aeson'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cabal-dependency-missing",
        kind: KNOWN.of(Dependency),
        pattern: r"Encountered missing (or private )?dependencies|Missing dependenc(y|ies) on",
        layout: MessageLayout::Titled,
        remedy: Some(Remedy::Dependency),
        examples: &["Setup: Encountered missing or private dependencies:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cabal-unresolvable",
        kind: KNOWN.of(Dependency),
        pattern: r"^(\S*[Cc]abal\S*: |Error: .*)?Could not resolve dependencies:",
        layout: MessageLayout::Titled,
        examples: &["cabal: Could not resolve dependencies:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "java-package-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"package (?<package>[\w.]+) does not exist",
        remedy: Some(Remedy::Dependency),
        examples: &["Io.java:3: error: package org.slf4j does not exist"],
        ..Rule::PLAIN
    },
    Rule {
        name: "maven-unresolvable",
        kind: KNOWN.of(Dependency),
        pattern: concat!(
            r"^\[(ERROR|FATAL)\] .*(could not be resolved|Could not (resolve|find artifact",
            r"|transfer)|Non-resolvable)",
        ),
        examples: &[
            "[ERROR] Failed to execute goal on project io: Could not resolve dependencies for project io",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "gradle-unresolvable",
        kind: KNOWN.of(Dependency),
        pattern: r"^Could not (find|transfer) artifact|^\s*> Could not resolve",
        examples: &["> Could not resolve all files for configuration ':classpath'."],
        ..Rule::PLAIN
    },
    Rule {
        name: "erlang-include-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"can't find include (lib|file) (?<header>\S+)",
        remedy: Some(Remedy::Dependency),
        examples: &[r#"src/io.erl:3: can't find include lib "eunit/include/eunit.hrl""#],
        ..Rule::PLAIN
    },
    Rule {
        name: "fortran-module-unreadable",
        kind: KNOWN.of(Compile).outside(),
        pattern: concat!(
            r"Can(not|'t) (open|read) module file (?<module>\S+) .*(version|written by",
            r"|not a GNU Fortran)",
        ),
        examples: &[
            "Fatal Error: Cannot read module file 'frob.mod' opened at (1), because it was \
                created by a different version of GNU Fortran",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "fortran-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Can(not|'t) open module file (?<module>\S+)",
        examples: &["Fatal Error: Cannot open module file 'netcdf.mod' for reading at (1)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pascal-unit-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Fatal: (\(\d+\) )?Can('t|not) find (unit )?(?<module>\S+) used by",
        remedy: Some(Remedy::Dependency),
        examples: &["io.pas(4,3) Fatal: Can't find unit Interfaces used by io"],
        ..Rule::PLAIN
    },
    Rule {
        name: "vala-package-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"error: Package `(?<package>\S+)' not found in specified",
        remedy: Some(Remedy::Dependency),
        examples: &["error: Package `gee-0.8' not found in specified Vala API directories"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gir-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Couldn't find include '(?<package>\S+\.gir)'",
        remedy: Some(Remedy::Dependency),
        examples: &["Couldn't find include 'GdkPixbuf-2.0.gir' (search path: '/usr/local/share')"],
        ..Rule::PLAIN
    },
    Rule {
        name: "guile-module-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"no code for module (?<module>.*)",
        remedy: Some(Remedy::Dependency),
        examples: &["no code for module (json)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "tex-file-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^! LaTeX Error: File `(?<file>\S+\.(sty|cls))' not found",
        remedy: Some(Remedy::Dependency),
        examples: &["! LaTeX Error: File `tabulary.sty' not found."],
        ..Rule::PLAIN
    },
    Rule {
        name: "crate-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^\s*error: no matching package (named (?<crate>\S+) )?found",
        layout: MessageLayout::Titled,
        examples: &["error: no matching package named `libc` found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "crate-unresolvable",
        kind: KNOWN.of(Dependency),
        pattern: r"^\s*error: .*(failed to select a|failed to get |failed to load source)",
        layout: MessageLayout::Titled,
        examples: &[r#"error: failed to select a version for the requirement `libc = "^9"`"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "rust-too-old",
        kind: KNOWN.of(Dependency),
        pattern: r"^\s*error: .*(requires rustc|is not supported by the following)",
        layout: MessageLayout::Titled,
        examples: &["error: rustc 1.70.0 is not supported by the following package:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-too-old",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"^go: .*(?<message>requires go >= )",
        examples: &["go: go.mod requires go >= 1.23 (running go 1.21.5; GOTOOLCHAIN=local)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-modules-inconsistent",
        kind: KNOWN.of(Dependency),
        pattern: concat!(
            r"^go: .*(unknown revision|cannot find|missing go.sum|inconsistent vendoring",
            r"|updates to go.mod)",
        ),
        examples: &["go: inconsistent vendoring in /work/foo-1.0:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-package-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: concat!(
            r"(cannot find package|no required module provides package",
            r"|cannot find module providing package) (?<package>[^ ;:]+)",
        ),
        examples: &[r#"main.go:9:2: cannot find package "example.org/lib" in any of:"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-package-unsupported",
        kind: KNOWN.of(Dependency),
        pattern: r"build constraints exclude all",
        examples: &[
            "imports example.org/tty: build constraints exclude all Go files in /work/vendor/tty",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-module-download",
        kind: KNOWN.of(Fetch),
        pattern: r"^go: \S+@\S+: ",
        examples: &["go: example.org/lib@v1.2.0: unexpected EOF"],
        ..Rule::PLAIN
    },
    Rule {
        name: "npm-download",
        kind: KNOWN.of(Fetch),
        pattern: r"^npm (ERR!|error) .*request to .* failed",
        remedy: Some(Remedy::Network),
        examples: &[
            "npm ERR! request to https://registry.example/left-pad failed, reason: connect ETIMEDOUT",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "emacs-file-missing",
        kind: KNOWN.of(Dependency).outside(),
        pattern: r"Cannot open load file\W+(No such file or directory\W+)?(?<module>[\w/-]+)",
        remedy: Some(Remedy::Dependency),
        examples: &["Cannot open load file: No such file or directory, dash"],
        ..Rule::PLAIN
    },
];
