//! What an error is about: the names in it, or failing those, its file or its test.

use std::collections::BTreeMap;

use super::Category;
use super::diagnostic::Diagnostic;
use super::kind::{Confidence, RuleScope};
use super::stable::{QUOTES, without_asides};
use super::surroundings::is_installed;

/// Unrelated programs use these names, so sharing one says nothing.
const COMMON_NAMES: &[&str] = &[
    "min",
    "max",
    "abs",
    "bool",
    "true",
    "false",
    "double",
    "float",
    "size_t",
    "int",
    "char",
    "void",
    "long",
    "const",
    "struct",
    "unsigned",
    "main",
    "size",
    "data",
    "name",
    "value",
    "type",
    "result",
    "ret",
    "len",
    "buf",
    "err",
    "count",
    "index",
    "length",
    "state",
    "src",
    "lib",
    "utils",
    "tests",
    "parser.h",
    "parser.tab.h",
    "y.tab.h",
    "config.h",
    "version.h",
    "version",
    "nonetype",
];
/// Many projects' own messages have these words, which say nothing of what is wrong.
const BUILD_WORDS: [&str; 12] = [
    "C",
    "C++",
    "CMake",
    "CMakeLists.txt",
    "FreeBSD",
    "Git",
    "I",
    "INSTALL",
    "PATH",
    "README",
    "README.md",
    "config.log",
];

/// A message that quotes no name must have this many words to be one of a kind.
const DISTINCTIVE_WORDS: usize = 8;

/// The fields of a diagnostic that say which error it is.
pub(super) struct Subject<'d> {
    diagnostic: &'d Diagnostic<'d>,
    /// What the error is about, by the names of its rule's groups.
    pub groups: BTreeMap<String, &'d str>,
    /// Those groups' texts, or without any, the message.
    pub text: String,
    place: Option<&'d str>,
}

impl<'d> Subject<'d> {
    pub fn of(diagnostic: &'d Diagnostic<'d>) -> Subject<'d> {
        let mut groups = diagnostic.groups();
        let place = groups.remove("place").or(diagnostic.place);
        // A `[[rule]]` calls its message `key`.
        let message = groups.remove("message").or(groups.remove("key"));
        let text = match message {
            _ if !groups.is_empty() => Vec::from_iter(groups.values().copied()).join(" "),
            Some(message) => message.to_owned(),
            None => without_program(&diagnostic.headline[diagnostic.message_start..]).to_owned(),
        };
        Subject {
            diagnostic,
            groups,
            text: without_asides(&text),
            place,
        }
    }

    /// The symbols, headers, modules and tests that it names, exactly as they are written.
    pub fn names(&self) -> Vec<&str> {
        let kind = self.diagnostic.kind;
        let groups = self.groups.values().map(|text| text.trim_matches(QUOTES));
        let mut names: Vec<&str> = match kind.category {
            _ if kind.confidence != Confidence::Known => Vec::new(),
            Category::Test if self.groups.is_empty() => tests_in(&self.text).collect(),
            Category::Test => groups.filter(|name| !name.starts_with('/')).collect(),
            Category::Compile | Category::Link | Category::Dependency | Category::Script => groups
                .chain(quoted(&self.text))
                .filter(|text| is_identifier(text) || is_header(text))
                .collect(),
            _ => Vec::new(),
        };
        names.sort();
        names.dedup();
        names
    }

    /// The texts outside the headline that say which error it is. Where a rule's groups name the
    /// subject they say all, except of a test, which can fail in many ways.
    pub fn details(&self) -> impl Iterator<Item = &str> {
        let diagnostic = self.diagnostic;
        let is_told = !self.groups.is_empty() && diagnostic.kind.category != Category::Test;
        let check = diagnostic
            .failed_check
            .filter(|_| !names_something(&self.text));
        diagnostic
            .details
            .iter()
            .copied()
            .chain(check)
            .filter(move |_| !is_told)
    }

    /// Returns whether many different faults of one port could give this very message.
    fn is_generic(&self) -> bool {
        let is_own =
            |word: &str| word.len() > 1 && !COMMON_NAMES.contains(&word.to_lowercase().as_str());
        let has_name = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
                .any(is_own)
        };
        let says_only_how = self.text.starts_with("expected")
            || self.text.contains("'NoneType'")
            || self.diagnostic.headline.contains("ssert");
        let is_named = if self.groups.is_empty() {
            quoted(&self.text).any(has_name)
        } else {
            has_name(&self.text)
        };
        says_only_how || !is_named
    }

    /// The file or test that tells a generic error from others, without what changes from one build
    /// to the next. A tool's own refusal is the same wherever it arises.
    pub fn telling_place(&self) -> Option<String> {
        let place = self.place?;
        let kind = self.diagnostic.kind;
        if let Some(package) = vendored(place) {
            return Some(format!(
                "{package} {}",
                place.rsplit('/').next().unwrap_or(place)
            ));
        }
        let is_refusal = matches!(kind.category, Category::Configure | Category::Dependency)
            || (kind.scope == RuleScope::Outside && self.groups.is_empty());
        // A compiler's own temporary file has another name each time.
        let is_temporary = place
            .strip_prefix("/tmp/")
            .is_some_and(|name| !name.contains('/'));
        if is_refusal || is_temporary || !(self.is_generic() || kind.category == Category::Patch) {
            return None;
        }
        Some(format!(
            "{} {}",
            short_path(place),
            self.diagnostic.function.unwrap_or_default()
        ))
    }

    /// Returns whether two ports with this error have one cause. A wrong merge hides a failure, so
    /// this errs towards no.
    pub fn is_distinctive(&self) -> bool {
        let kind = self.diagnostic.kind;
        let text = &self.text;
        let bare = ["undefined: ", "not in scope: "]
            .iter()
            .find_map(|before| text.split_once(before));
        let is_named = quoted(text).chain(bare.map(|(_, name)| name)).any(is_name);
        match (kind.scope, kind.category) {
            _ if kind.confidence != Confidence::Known => false,
            (_, Category::Compile) if self.place.and_then(vendored).is_some() => true,
            (_, Category::Compile) if self.place.is_some_and(is_installed) => true,
            (RuleScope::Own, _) => false,
            // A flag or a lint finds fault with the port's own code, which a family shows together.
            (RuleScope::Unsaid, Category::Compile) if self.diagnostic.code.is_some() => false,
            (RuleScope::Outside, _) => self.groups.is_empty() || is_name(&text.replace(QUOTES, "")),
            (RuleScope::Unsaid, Category::Compile) => {
                is_named
                    && !["expected", "#error", "\""]
                        .iter()
                        .any(|start| text.starts_with(start))
            }
            (RuleScope::Unsaid, Category::Link | Category::Dependency | Category::Configure) => {
                is_named
                    || (text.split_whitespace().count() >= DISTINCTIVE_WORDS
                        && names_something(text))
            }
            (RuleScope::Unsaid, _) => false,
        }
    }
}

/// Drops `cc: error: ` and the like from a row that no recogniser has taken apart.
fn without_program(text: &str) -> &str {
    let labels = [": fatal error: ", ": error: ", ": ERROR: ", ": Error: "];
    labels
        .iter()
        .find_map(|label| text.split_once(label))
        .map_or(text, |(_, message)| message)
}

/// Returns whether a sentence has a word that is no plain prose, such as `libfoo`, `3.5`, `foo.h`,
/// or a capitalised word that does not start a sentence.
fn names_something(text: &str) -> bool {
    let mut starts_sentence = true;
    text.split_whitespace().any(|whole| {
        let word = whole.trim_matches(|c: char| !c.is_alphanumeric() && c != '+');
        let capitals = word
            .chars()
            .skip(usize::from(starts_sentence))
            .any(char::is_uppercase);
        starts_sentence = whole.ends_with(['.', '!', ':']) || word.is_empty();
        let is_library = word.starts_with("lib") && !word.starts_with("librar");
        !BUILD_WORDS.contains(&word)
            && (capitals
                || is_library
                || word.contains(|c: char| c.is_ascii_digit() || "._/".contains(c)))
    })
}

fn is_name(text: &str) -> bool {
    text.to_lowercase()
        .split([' ', '*', '&', '(', ')'])
        .any(|part| {
            part.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
                && !COMMON_NAMES.contains(&part)
        })
}

/// The crate or Go module that a file was vendored with, without its version.
fn vendored(path: &str) -> Option<&str> {
    let after = |folder: &str| Some(path.rsplit_once(folder)?.1);
    if path.ends_with(".go") {
        let inside = after("pkg/mod/").or(after("vendor/"))?;
        return inside.rsplit_once('/')?.0.split('@').next();
    }
    path.strip_suffix(".rs")?;
    let in_registry = after("registry/src/").and_then(|rest| Some(rest.split_once('/')?.1));
    let inside = in_registry.or(["cargo-crates/", "vendor/", "vendor-dir/"]
        .into_iter()
        .find_map(after))?;
    let (folder, _) = inside.split_once('/')?;
    let version = folder
        .match_indices('-')
        .find(|(at, _)| folder[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    Some(version.map_or(folder, |(at, _)| &folder[..at]))
}

fn quoted(message: &str) -> impl Iterator<Item = &str> {
    message.split(QUOTES).skip(1).step_by(2)
}

/// A name in a program, such as `v4`, `std::sort` or `a.b`. A part that starts with a digit is a
/// version, so a text with one is no such name.
fn is_identifier(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    text.split("::")
        .flat_map(|part| part.split('.'))
        .all(is_part)
}

/// A header as `#include` names it.
fn is_header(text: &str) -> bool {
    [".h", ".hh", ".hpp", ".hxx"]
        .iter()
        .any(|end| text.ends_with(end))
        && !text.starts_with(['/', '.', '$'])
        && !text.contains(' ')
}

/// The words of a test runner's verdict that name a test: the one after the verdict, and any that
/// have `::` in them.
fn tests_in(message: &str) -> impl Iterator<Item = &str> {
    let verdict = message.split(" - ").next().unwrap_or(message);
    let mut follows_verdict = false;
    verdict.split_whitespace().filter(move |word| {
        let is_test = (follows_verdict || word.contains("::"))
            && !word.contains("/work")
            && !word.starts_with('/');
        follows_verdict = ["FAIL", "FAIL:", "FAILED", "ERROR:", "]"].contains(word);
        is_test
    })
}

/// A file's name, with its folder unless that is a work folder or could hold a version.
fn short_path(path: &str) -> String {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or(path);
    let is_stable = |folder: &&str| {
        let is_plain = folder.chars().all(|c| c.is_alphabetic() || c == '_');
        is_plain
            && !folder.is_empty()
            && !folder.starts_with("tmp")
            && !["work", "build"].contains(folder)
    };
    match parts.next().filter(is_stable) {
        Some(folder) => format!("{folder}/{file}"),
        None => file.to_owned(),
    }
}
