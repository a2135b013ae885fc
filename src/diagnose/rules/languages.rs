//! Interpreters, and the package managers of languages.

use crate::diagnose::Category::*;
use crate::diagnose::rule::{Rank::*, Rule, Shape::*, rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Python
    rule(Cause, Dependency, "No module named", r"(Error: |python[\d.]*: )(?<key>No module named .*)",
        "ModuleNotFoundError: No module named 'setuptools_scm'").shaped(Traceback).survivable(),
    rule(Cause, Dependency, "Missing dependencies|Unmet dependencies|Could not find a version|No matching distribution|not installed|not satisfied by", r"^ERROR (Missing|Unmet) dependencies|Could not find a version that satisfies|No matching distribution found|^  - \S+ not (installed|satisfied by)",
        "ERROR Missing dependencies:"),
    // Node
    rule(Cause, Dependency, "Cannot find module|Module not found|ERESOLVE|No matching version", r"Error.*: (?<key>Cannot find module \S+)|Module not found: |ERESOLVE unable|No matching version found",
        "Error: Cannot find module 'semver'"),
    // Perl
    rule(Cause, Dependency, "Can't locate ", r"Can't locate (?<key>\S+) in @INC",
        "Can't locate XML/Parser.pm in @INC (you may need to install the XML::Parser module)"),
    // Ruby
    rule(Cause, Dependency, "cannot load such file|Could not find gem|could not find compatible|requires Ruby version|requires ruby version|Could not find '", r"(?<key>cannot load such file -- \S+)|Could not find (gem )?'|could not find compatible versions|requires [Rr]uby version",
        "io.rb:1:in `require': cannot load such file -- rexml (LoadError)"),
    rule(Cause, Script, ":in `|:in '", r"^\S+:\d+:in [`'][^']*': (?<key>.*)",
        "extconf.rb:9:in `<main>': libyaml is missing (RuntimeError)"),
    rule(Error, Script, "rake aborted!", r"^rake aborted!",
        "rake aborted!").shaped(Heading).fatal(),
    // Python, JavaScript, Ruby and Java exceptions
    rule(Cause, Script, "Error: |Exception: |Error [|Exception in thread", r#"^\s*(Uncaught |Exception in thread ".*" )?([\w$]+(\.|::))*[A-Z]\w*(Error|Exception)( \[\w+\])?: |^Exception(: | in thread ")"#,
        "KeyError: 'PREFIX'").shaped(Traceback).survivable(),
    rule(Cause, Script, "AssertionError|NotImplementedError|MemoryError|NotFound: |Conflict: |Unavailable: ", r"^\s*(AssertionError|NotImplementedError|MemoryError)$|^[a-z_.]+\.[A-Z]\w+: ",
        "pkg_resources.DistributionNotFound: The 'six' distribution was not found").shaped(Traceback),
    // Rust
    rule(Cause, Script, "panicked at", r"^\s*thread '.*' (\(\d+\) )?panicked at \S+:$",
        "thread 'main' panicked at build.rs:8:5:").shaped(Heading),
    rule(Cause, Script, "panicked at", r"^\s*thread '.*' panicked at ",
        "thread 'main' panicked at 'no libclang', build.rs:8:5").shaped(Titled),
    rule(Cause, Dependency, "no matching package|failed to select a|requires rustc|failed to get |failed to load source|is not supported by the following", r"^\s*error: ",
        "error: no matching package named `libc` found").shaped(Titled),
    // Go
    rule(Cause, Crash, "panic: |fatal error: |Fatal Python error", r"^(panic|fatal error|Fatal Python error): ",
        "panic: runtime error: index out of range [3] with length 3"),
    rule(Cause, Dependency, "go: |cannot find package|build constraints exclude", r"^go: .*(requires go|unknown revision|cannot find|missing go.sum|inconsistent vendoring|disabled by|updates to go.mod|dial tcp)|cannot find package |build constraints exclude all",
        "go: go.mod requires go >= 1.23 (running go 1.21.5; GOTOOLCHAIN=local)"),
    rule(Cause, Fetch, "go: |request to ", r"^go: \S+@\S+: |^npm (ERR!|error) .*request to .* failed",
        "go: example.org/lib@v1.2.0: reading https://proxy.example/lib/@v/v1.2.0.mod: 404 Not Found"),
    // Maven and Gradle
    rule(Cause, Dependency, "could not be resolved|Could not resolve|Could not find artifact|Could not transfer|Non-resolvable", r"^\[(ERROR|FATAL)\] |^Could not (find|transfer) artifact|^\s*> Could not resolve",
        "[ERROR] Failed to execute goal on project io: Could not resolve dependencies for project org.example:io"),
    rule(Error, Other, "What went wrong", r"^\* What went wrong:",
        "* What went wrong:").shaped(Heading).fatal(),
    // Cabal
    rule(Cause, Dependency, "Encountered missing|Could not resolve dependencies|Missing dependenc", r"Encountered missing (or private )?dependencies|cabal.*Could not resolve dep|Missing dependenc(y|ies) on",
        "Setup: Encountered missing or private dependencies:").shaped(Titled),
    // Elixir, PHP, R and TeX
    rule(Cause, Script, "** (|Fatal error: |Parse error: |Error in |! ", r"^\*\* \([\w.]+\) |^(PHP )?(Fatal|Parse) error: |^Error in \S.* : |^! (LaTeX Error|Undefined control|Package \w+ Error|I can't find)",
        "** (Mix) Could not compile dependency :jason"),
    // Shells
    rule(Cause, Dependency, "not found|No such file or directory", r"(sh|\.sh|env|configure|setup|make(\[\d+\])?|eval|line \d+|: \d+): (?<program>[^ :/]+): (([Cc]ommand )?not found|No such file or directory)$",
        "/bin/sh: msgfmt: not found").survivable(),
    rule(Cause, Script, "yntax error|bad interpreter|Permission denied|No such file or directory|not found|ad substitution", r"(sh|line \d+|: \d+): ([Ss]yntax error|[Bb]ad substitution|\S+: (.*bad interpreter|Permission denied|No such file or directory|not found))|: bad interpreter: ",
        "./gen.sh: 12: Syntax error: \"(\" unexpected").survivable(),
];
