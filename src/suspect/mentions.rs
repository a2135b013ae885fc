//! The names that a text gives a package: by a path, a library, a namespace or a symbol's prefix.

use std::collections::BTreeMap;

use crate::diagnose::Dependency;
use crate::poudriere::packages::PackageName;

/// Errors use these words in their plain sense, and packages have them as names.
const PLAIN_WORDS: &[&str] = &[
    "base",
    "bin",
    "build",
    "call",
    "check",
    "command",
    "common",
    "config",
    "core",
    "data",
    "dev",
    "error",
    "expect",
    "file",
    "find",
    "for",
    "function",
    "get",
    "include",
    "install",
    "less",
    "lib",
    "local",
    "main",
    "make",
    "module",
    "name",
    "not",
    "package",
    "patch",
    "path",
    "pkg",
    "pkgconfig",
    "run",
    "sbin",
    "set",
    "setup",
    "share",
    "site",
    "so",
    "source",
    "src",
    "std",
    "sys",
    "test",
    "the",
    "time",
    "tools",
    "type",
    "types",
    "use",
    "usr",
    "util",
    "utils",
    "version",
    "which",
    "work",
];
/// What packages are called in code, where neither their name nor their library's says so.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("abseil", &["absl"]),
    ("beautifulsoup", &["bs"]),
    (
        "ffmpeg",
        &[
            "av",
            "avcodec",
            "avformat",
            "avutil",
            "avfilter",
            "swscale",
            "swresample",
        ],
    ),
    ("freetype", &["ft"]),
    ("gettext", &["intl"]),
    ("glib", &["gobject", "gio"]),
    ("harfbuzz", &["hb"]),
    ("icu", &["unicode", "ucnv", "ucol"]),
    ("imagemagick", &["magick"]),
    ("ncurses", &["curses"]),
    ("numpy", &["npy", "pyarray"]),
    ("opencv", &["cv"]),
    (
        "openssl",
        &["ssl", "crypto", "evp", "bio", "rsa", "dsa", "hmac"],
    ),
    ("pillow", &["pil"]),
    ("postgresql", &["pq"]),
    ("pyyaml", &["yaml"]),
    ("scikitlearn", &["sklearn"]),
];
/// Package names say with these what language they are for.
const LANGUAGE_PREFIXES: [&str; 5] = ["p5-", "rubygem-", "ocaml-", "hs-", "R-cran-"];
/// No package's name has more words that an error would repeat.
const LONGEST_NAME: usize = 3;
/// A symbol's prefix of this length may be the start of a longer name, as `gcry` is of `gcrypt`.
const SHORTEST_ABBREVIATION: usize = 4;

/// A package whose name ends with one of these is the main part of its project, as `qt6-base` is.
const MAIN_PARTS: [&str; 9] = [
    "base", "c", "client", "core", "dev", "devel", "lib", "libs", "lite",
];

/// The names by which one package may appear in an error, each in the form that [`stem`] gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Names {
    pub(super) own: Vec<String>,
    /// These may be another package's own, as `gtk` of `gtk-doc` is that of `gtk3`.
    pub(super) first_words: Vec<String>,
}

impl Names {
    pub fn of_dependency(dependency: &Dependency) -> Names {
        let mut names = Names::default();
        names.add_package(&PackageName::of(&dependency.name).name);
        dependency.file.iter().for_each(|file| names.add_file(file));
        names
    }

    /// Adds a package's whole name, and its first word, as `boost` is of `boost-libs`.
    pub fn add_package(&mut self, package: &str) {
        let module = LANGUAGE_PREFIXES
            .iter()
            .find_map(|prefix| package.strip_prefix(prefix));
        let words: Vec<_> = words(module.unwrap_or(package)).collect();
        self.own.extend(with_other_names(&words.concat()));
        match words[..] {
            _ if module.is_some() => {}
            [first, part] if MAIN_PARTS.contains(&part) => self.own.extend(with_other_names(first)),
            [first, _, ..] => self.first_words.extend(with_other_names(first)),
            _ => {}
        }
    }

    /// Adds the names in a file that the package owns, such as `gtest` in `libgtest.so`.
    pub fn add_file(&mut self, file: &str) {
        let header = file
            .split_once("/include/")
            .map(|(_, inside)| inside.split('/').next().unwrap_or(inside));
        let name = header.or(file.rsplit('/').next()).unwrap_or(file);
        self.add_package(name.split('.').next().unwrap_or(name));
    }
}

/// Returns a package's name as errors write it, and what else it is called in code.
fn with_other_names(package: &str) -> Vec<String> {
    let name = stem(package);
    let others = OTHER_NAMES.iter().filter(|(package, _)| *package == name);
    let mut names: Vec<_> = others
        .flat_map(|(_, others)| *others)
        .map(|other| other.to_string())
        .collect();
    names.extend((name.len() > 1 && !PLAIN_WORDS.contains(&name.as_str())).then_some(name));
    names
}

/// The names that some texts could be giving, each with the word that gives it.
#[derive(Default)]
pub(super) struct Mentions<'a> {
    whole: BTreeMap<String, &'a str>,
    prefixes: BTreeMap<String, &'a str>,
}

impl<'a> Mentions<'a> {
    /// Reads the paths, libraries, namespaces and prefixes in some texts. A word that stands alone
    /// counts only if `is_prose`, since in source code it is more likely a variable.
    pub fn of(texts: impl IntoIterator<Item = &'a str>, is_prose: bool) -> Mentions<'a> {
        let mut mentions = Mentions::default();
        for text in texts {
            let mut previous = "";
            for token in text
                .split(|c: char| " '\"`‘’()<>,*&;[]{}=!".contains(c))
                .filter(|token| !token.is_empty())
            {
                // A work folder's path has the port's name, and `py-yaml` must not seem to name
                // `libyaml`.
                let is_in_work_folder =
                    token.contains("/wrkdirs/") || previous == "WRKDIR" || token.starts_with('$');
                let file = token
                    .rsplit('/')
                    .next()
                    .and_then(|name| name.split(':').next());
                mentions.add(
                    file.filter(|_| is_in_work_folder)
                        .unwrap_or(token)
                        .trim_end_matches(['.', ':']),
                    is_prose
                        || ["namespace", "package", "library"].contains(&previous)
                        || token.ends_with(':'),
                );
                previous = token;
            }
        }
        mentions
    }

    fn add(&mut self, token: &'a str, may_stand_alone: bool) {
        let library = token.strip_prefix("-l");
        let is_file = token.contains('/')
            || [".h", ".hpp", ".so", ".pc", ".cmake"]
                .iter()
                .any(|end| token.contains(end));
        if may_stand_alone || is_file || library.is_some() {
            let words: Vec<_> = words(library.unwrap_or(token))
                .map(|word| word.strip_prefix("Find").unwrap_or(word))
                .collect();
            for run in (1..=LONGEST_NAME).flat_map(|length| words.windows(length)) {
                self.whole.entry(stem(&run.concat())).or_insert(token);
            }
        }
        let mut parts = token
            .split("::")
            .flat_map(|part| part.split("->"))
            .peekable();
        while let Some(part) = parts.next().filter(|_| !token.starts_with('-')) {
            if parts.peek().is_some() && token.contains("::") {
                self.whole.entry(stem(part)).or_insert(token);
            }
            let part = part.trim_start_matches('_');
            let before_underscore = part.split_once('_').map(|(prefix, _)| prefix);
            for prefix in before_underscore
                .into_iter()
                .chain(camel_prefixes(words(part).next().unwrap_or_default()))
            {
                self.prefixes.entry(stem(prefix)).or_insert(token);
            }
        }
    }

    /// Returns the word that gives one of a package's names, if any does.
    pub fn find(&self, names: &[String]) -> Option<&'a str> {
        let exact = names
            .iter()
            .find_map(|name| self.whole.get(name).or(self.prefixes.get(name)));
        let is_abbreviation = |(prefix, _): &(&String, &&str)| {
            prefix.len() >= SHORTEST_ABBREVIATION
                && !PLAIN_WORDS.contains(&prefix.as_str())
                && names
                    .iter()
                    .any(|name| name.starts_with(*prefix) && name.len() <= prefix.len() + 2)
        };
        exact
            .or_else(|| Some(self.prefixes.iter().find(is_abbreviation)?.1))
            .copied()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// The starts of a name in camel case that could be a library's prefix: `xml` of `xmlParseFile`,
/// and `TIFF` of `TIFFOpen`.
fn camel_prefixes(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let starts_word = move |at: &usize| {
        bytes[*at].is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    (2..bytes.len())
        .filter(starts_word)
        .take(2)
        .map(|at| &word[..at])
}

/// Makes `png` of `libpng16` and of `PNG`.
fn stem(word: &str) -> String {
    let lower = word.to_ascii_lowercase();
    let name = lower.trim_end_matches(|c: char| c.is_ascii_digit());
    name.strip_prefix("lib")
        .filter(|rest| rest.len() > 1)
        .unwrap_or(name)
        .to_owned()
}
