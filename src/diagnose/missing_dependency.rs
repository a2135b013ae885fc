//! Decides whether "add a dependency" is the right advice for an error that says something is
//! missing.

use std::sync::LazyLock;

use super::diagnostic::Diagnostic;
use super::inputs::Dependency;
use super::lazy_regex::LazyRegex;
use super::outline::Facts;
use super::remedy::Remedy;
use super::rows::{Row, above};
use crate::poudriere::names::split_package;
use crate::poudriere::packages::PackageName;
use serde::{Deserialize, Serialize};

/// What no added package mends: parts of the compiler, the processor and the base system, and the
/// port's own files.
static NO_PACKAGE: LazyLock<LazyRegex> = LazyLock::new(|| {
    LazyRegex::new(concat!(
        r"(?i)compiler|c\+\+|architect|\bcpu\b|\bsse|linux|kernel|platform|threads?\b|atomic|openmp",
        r"|\bsupport|function|working|\d\d.?bit|too old|newer|systemd|submodule|source (dir|tree)",
        r"|auxiliary|install-sh|type\b|argument|option|run-time|openssl|libssl|libcrypto",
    ))
});

/// Names that no port supplies: the shell's words, autoconf's macros, the programs of the base
/// system and of other systems, and the modules of Python 2, of Windows and of setuptools itself.
static NOT_OF_A_PORT: LazyLock<LazyRegex> = LazyLock::new(|| {
    LazyRegex::new(concat!(
        r"^(\W+|source|pushd|popd|declare|shopt|let|typeset|[A-Z]+_[A-Z_0-9]+|cc1\w*|ldconfig|sudo|systemctl",
        r"|sw_vers|xcrun|xcodebuild|lsb_release|apt|apt-get|dpkg\S*|yum|dnf|nproc|(md5|sha\d+)sum",
        r"|ConfigParser|urllib2|urlparse|StringIO|cStringIO|cPickle|Queue|Tkinter|commands|httplib",
        r"|HTMLParser|exceptions|winreg|msvcrt|win32\w+|pkg_resources)$",
    ))
});

/// The libraries that come with the base system or with a compiler.
const TOOLCHAIN_LIBRARIES: [&str; 20] = [
    "asan", "atomic", "c", "c++", "c++abi", "c++fs", "dl", "gcc", "gcc_s", "gfortran", "gomp", "m",
    "omp", "pthread", "quadmath", "rt", "stdc++", "stdc++fs", "supc++", "util",
];

/// Packages that are known by the name of a module or a program, with that name.
const MODULES: [(&str, &str); 5] = [
    ("pyyaml", "yaml"),
    ("pillow", "pil"),
    ("automake", "aclocal"),
    ("gettext-tools", "msgfmt"),
    ("sphinx", "sphinx-build"),
];

/// Something that a build has looked for in vain, and that a package may provide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lack {
    pub thing: Thing,
    /// A library's is without `lib` and `.so`.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Thing {
    Library,
    Header,
    Program,
    PkgConfig,
    CmakePackage,
    PythonModule,
    PerlModule,
}

/// What the error says is missing, unless no package could be what mends it.
pub(super) fn lack(error: &Diagnostic, facts: &Facts) -> Option<Lack> {
    let groups = error.groups();
    let (group, name) = groups.iter().find(|(group, _)| **group != "parts")?;
    let (name, said) = (name.trim_matches(super::stable::QUOTES), &*error.headline);
    let (thing, name) = match (error.entry?.rule.name, group.as_str()) {
        (_, "header") => (Thing::Header, name),
        ("library-missing", _) => (Thing::Library, name.strip_prefix("-l")?),
        ("ports-dependency-missing", _) => (
            Thing::Library,
            name.strip_prefix("lib")?.split_once(".so.")?.0,
        ),
        (_, "program") => (Thing::Program, name),
        ("pkg-config-missing", _) => (Thing::PkgConfig, name),
        ("cmake-package-missing", _) if name == "PkgConfig" => (Thing::Program, "pkg-config"),
        ("cmake-package-missing" | "cmake-config-missing", _)
            if !said.contains("(found version") =>
        {
            (Thing::CmakePackage, name)
        }
        ("meson-dependency-missing", _) if said.contains("ERROR: Dependency") => {
            (Thing::PkgConfig, name)
        }
        ("meson-dependency-missing", _) if said.contains("ERROR: Program") => {
            (Thing::Program, name)
        }
        ("meson-dependency-missing", _) if said.contains(" header ") => (Thing::Header, name),
        ("meson-dependency-missing", _) => (Thing::Library, name),
        ("python-module-missing", _) if !name.contains('.') && !name.starts_with('_') => {
            (Thing::PythonModule, name)
        }
        ("perl-module-missing", _) => (Thing::PerlModule, name.strip_suffix(".pm")?),
        _ => return None,
    };
    let is_name = name.starts_with(char::is_alphanumeric)
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-_./".contains(c));
    let is_module_there = matches!(thing, Thing::PythonModule | Thing::PerlModule)
        && facts
            .inputs
            .dependencies
            .iter()
            .any(|package| comparable(&package.name) == comparable(name));
    let is_of_base = if thing == Thing::Library {
        TOOLCHAIN_LIBRARIES.contains(&name)
    } else {
        matches!(thing, Thing::Program | Thing::PythonModule) && NOT_OF_A_PORT.matches(name)
    };
    (is_name && !is_module_there && !is_of_base).then(|| Lack {
        thing,
        name: name.to_owned(),
    })
}

/// Returns the error's remedy, unless the log speaks against it. An example is a module that is
/// missing although its package is installed.
pub(super) fn checked_remedy(error: &Diagnostic, rows: &[Row], facts: &Facts) -> Option<Remedy> {
    // CMake gives the version of a package that it has found, and that lacks only a part.
    let remedy = error.remedy.filter(|remedy| {
        *remedy != Remedy::Dependency || !error.headline.contains("(found version")
    })?;
    // configure says that its requirements were not met, and quotes why.
    let gives_version = |row: &Row| {
        [" has version '", "' but version of "]
            .iter()
            .any(|words| row.text.contains(words))
    };
    if remedy == Remedy::Dependency && rows[error.row()..].iter().take(6).any(gives_version) {
        return Some(Remedy::Version);
    }
    let is_target_gone = |row: &Row| {
        row.text.contains("No file to patch") || row.text.contains("can't find file to patch")
    };
    if remedy == Remedy::Patch && rows.iter().any(is_target_gone) {
        return Some(Remedy::PatchedFileGone);
    }
    let groups = error.groups();
    let name = groups
        .iter()
        .find(|(group, _)| **group != "parts")
        .map(|(_, name)| name.trim_matches(super::stable::QUOTES));
    let installed = |name: &str| {
        let name = comparable(name);
        facts
            .inputs
            .dependencies
            .iter()
            .find(|dependency| comparable(&dependency.name) == name)
    };
    let is_installed = |name: &str| installed(name).is_some();
    let is_own = |name: &str| {
        facts
            .package
            .as_ref()
            .is_some_and(|package| comparable(split_package(package).0) == comparable(name))
    };
    match (remedy, name) {
        (Remedy::Library, Some(flag)) => {
            let library = flag.trim_start_matches("-l");
            let is_name = library
                .chars()
                .all(|c| c.is_alphanumeric() || "+-_.".contains(c))
                && !flag.starts_with("-l-")
                && !error.headline.contains("::");
            let is_searched =
                above(rows, error.row()).any(|at| rows[at].text.contains("-L/usr/local/lib"));
            // `-lpng12` is not the library of png 1.6.
            let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
            let has_it = |package: &Dependency| {
                [&package.version, &package.name]
                    .iter()
                    .any(|text| digits(text).starts_with(&digits(library)))
            };
            match installed(library) {
                _ if !is_name || is_own(library) || TOOLCHAIN_LIBRARIES.contains(&library) => None,
                Some(package) => (!is_searched && has_it(package)).then_some(Remedy::LibraryPath),
                None => Some(remedy),
            }
        }
        (Remedy::Dependency | Remedy::Program, Some(name)) => {
            // Python names `a.b` only if it has found `a`, and `_a` is the compiled part of a
            // module.
            let is_part = error.headline.contains("No module named")
                && (name.contains('.') || name.starts_with('_'));
            let is_own_file = name.starts_with(['.', '/']);
            (!is_part
                && !is_own_file
                && !is_own(name)
                && !is_installed(name)
                && !NO_PACKAGE.matches(name)
                && !NOT_OF_A_PORT.matches(name))
            .then_some(remedy)
        }
        (Remedy::Dependency, None) => {
            let message = &error.headline[error.message_start..];
            let mut words = message
                .split(|c: char| !c.is_alphanumeric() && !"-_+".contains(c))
                .filter(|word| word.len() > 2);
            // A name such as `in_pktinfo` is one of C, and not of a package, unless it has a bound.
            let is_symbol = |word: &str| {
                word.contains('_') && !word.starts_with("lib") && !message.contains(">=")
            };
            (!NO_PACKAGE.matches(message)
                && !words.any(|word| is_installed(word) || is_symbol(word)))
            .then_some(remedy)
        }
        _ => Some(remedy),
    }
}

/// Makes `yaml` of the package `py311-yaml`, of the module `YAML` and of `libyaml-0.1`.
fn comparable(name: &str) -> String {
    let name = PackageName::of(name).name.to_ascii_lowercase();
    let name = MODULES
        .iter()
        .find(|(package, _)| *package == name)
        .map_or(name, |(_, module)| module.to_string());
    let name = ["lib", "p5-", "rubygem-", "r-cran-"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(&name);
    name.trim_end_matches(".pm")
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect()
}
