//! Reduces an error to what stays the same from one build to the next.
//!
//! Paths, positions, versions, architectures, times, temporary names and quote styles go.
//! Symbols, headers, modules and tests stay as they are written. An error that names nothing is
//! told apart by its file or its test.

use std::collections::BTreeMap;
use std::fmt;

use super::Category;
use super::choose::{Hit, Hits};
use super::rows::Row;
use super::rule::{Rank, Shape};
use super::{excerpt, subject};
use crate::hash::stable_hash;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Fingerprint(pub u64);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

pub(super) const QUOTES: [char; 9] = ['\'', '"', '`', '‘', '’', '“', '”', '«', '»'];
const ARCHITECTURES: [&str; 18] = [
    "x86_64",
    "amd64",
    "aarch64",
    "arm64",
    "i386",
    "i486",
    "i586",
    "i686",
    "armv6",
    "armv7",
    "powerpc64le",
    "powerpc64",
    "powerpc",
    "ppc64le",
    "ppc64",
    "riscv64",
    "s390x",
    "mips64",
];
const HOSTS: [&str; 6] = [".com", ".org", ".net", ".io", ".in", ".dev"];
/// Digits after these are a version, not part of a name.
const VERSIONED: [&str; 12] = [
    "py", "python", "cp", "php", "ruby", "perl", "lua", "llvm", "clang", "gcc", "go", "v",
];
/// Unrelated programs use these names, so sharing one says nothing.
pub(super) const COMMON_NAMES: &[&str] = &[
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
    "config.h",
    "version.h",
    "version",
    "nonetype",
];
/// A message that names nothing must have this many words to be one of a kind.
const DISTINCTIVE_WORDS: usize = 8;

const TEST_DETAIL_ROWS: usize = 2;
const LAST_WORDS_ROWS: usize = 3;

pub(super) struct Essence {
    pub fingerprint: Fingerprint,
    /// Specific enough to join different ports.
    pub distinctive: bool,
}

impl Essence {
    pub fn of(rows: &[Row], hit: &Hit) -> Essence {
        let (message, span) = excerpt::message(rows, hit);
        let key = if span.start == hit.index {
            hit.rule.key(&message)
        } else {
            BTreeMap::new()
        };
        let parts: Vec<_> = key.values().copied().collect();
        let text = &without_asides(&if key.is_empty() {
            without_place(&message).into()
        } else {
            parts.join(" ")
        });
        let mut words = match text.split_once("/stage/") {
            // Many files of one package share a name.
            Some((_, installed)) if hit.rule.category == Category::Plist => {
                stable_words(&installed.replace('/', " "))
            }
            _ => stable_words(text),
        };
        let is_list = span.len() > 1 && hit.rule.shape != Shape::Heading;
        let names: Vec<_> = key
            .keys()
            .filter(|name| **name != "key")
            .map(|name| name.to_string())
            .collect();
        let distinctive = match names.is_empty() {
            true => is_distinctive(hit, text, &words, !key.is_empty() || is_list),
            false => hit.rule.rank == Rank::Cause && words.iter().any(|word| is_name(word)),
        };
        let mut own_names = subject::names(hit, text, &key);
        if subject::is_generic(hit, text, &key) {
            own_names.extend(subject::place(rows, hit));
        }
        words.extend(names);
        words.extend(own_names);
        words.extend(
            details(rows, hit, span.end - 1)
                .into_iter()
                .flat_map(stable_words),
        );
        Essence {
            fingerprint: Fingerprint(stable_hash(&[words.join(" ").as_bytes()])),
            distinctive,
        }
    }
}

/// The fingerprint of a step's last words, together with that of a doubtful `headline`. It is
/// `None` for a step that printed nothing.
pub(super) fn of_last_words(
    rows: &[Row],
    hits: &Hits,
    headline: Option<Fingerprint>,
) -> Option<Fingerprint> {
    let said = hits.last_words(rows);
    if said.is_empty() {
        return None;
    }
    let words: Vec<_> = said
        .into_iter()
        .flat_map(|at| stable_words(rows[at].text))
        .collect();
    let headline = headline.map_or(0, |headline| headline.0).to_be_bytes();
    Some(Fingerprint(stable_hash(&[
        &headline,
        words.join(" ").as_bytes(),
    ])))
}

/// Text from other rows, for the kinds of message that are the same for different errors.
fn details<'a>(rows: &[Row<'a>], hit: &Hit, last: usize) -> Vec<&'a str> {
    let text = |at: usize| rows[at].text;
    let below = excerpt::below(rows, last);
    if hit.rule.rank == Rank::Summary {
        excerpt::above(rows, hit.index)
            .take(LAST_WORDS_ROWS)
            .map(text)
            .collect()
    } else if hit.rule.category == Category::Test {
        below
            .take(TEST_DETAIL_ROWS)
            .take_while(|at| rows[*at].indent() > rows[last].indent())
            .map(text)
            .collect()
    } else if text(last).trim_start().starts_with("error[") && !text(last).contains('`') {
        // rustc's `mismatched types` names the types at the caret.
        below
            .take(4)
            .find_map(|at| text(at).rsplit_once('^'))
            .map(|(_, label)| label)
            .into_iter()
            .collect()
    } else {
        Vec::new()
    }
}

/// A wrong merge hides a failure, so this errs towards no. `is_subject` says that the text is
/// just what the error is about, such as a symbol.
fn is_distinctive(hit: &Hit, text: &str, words: &[String], is_subject: bool) -> bool {
    let bare = ["undefined: ", "not in scope: "]
        .iter()
        .find_map(|before| text.split_once(before));
    let named = text
        .split(QUOTES)
        .skip(1)
        .step_by(2)
        .chain(bare.map(|(_, name)| name))
        .any(is_name);
    hit.rule.rank == Rank::Cause
        && match hit.rule.category {
            Category::Compile => {
                named
                    && !text.starts_with("expected")
                    && !text.starts_with("#error")
                    && !text.starts_with('"')
            }
            Category::Link | Category::Dependency if is_subject => {
                words.iter().any(|word| is_name(word))
            }
            // Ports have files of the same names, such as README.md.
            Category::Script if text.contains("No such file") => false,
            Category::Link | Category::Dependency | Category::Configure | Category::Script => {
                named || words.len() >= DISTINCTIVE_WORDS
            }
            _ => false,
        }
}

fn is_name(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut parts = lower.split([' ', '*', '&', '(', ')']);
    parts.any(|part| {
        part.bytes().filter(u8::is_ascii_alphabetic).count() >= 3 && !COMMON_NAMES.contains(&part)
    })
}

/// What follows `place: error: `.
fn without_place(text: &str) -> &str {
    let marks = [": fatal error: ", ": error: ", ": ERROR: ", ": Error: "];
    marks
        .iter()
        .find_map(|mark| text.split_once(mark))
        .map_or(text, |(_, message)| message)
}

/// Drops what differs between compilers and machines: suggestions, warning flags, and what a
/// type stands for.
fn without_asides(text: &str) -> String {
    let asides = ["; did you mean", ". Did you mean", " [-W", " [-f"];
    let text = asides.iter().fold(text, |text, aside| {
        text.split_once(aside).map_or(text, |(before, _)| before)
    });
    let mut parts = text.split("aka ");
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let ends = ["')", "'}", "’}"]
            .iter()
            .filter_map(|end| part.split_once(end));
        match ends
            .min_by_key(|(kind, _)| kind.len())
            .filter(|_| out.ends_with(['(', '{']))
        {
            Some((_, rest)) => out.push_str(rest),
            None => out.extend(["aka ", part]),
        }
    }
    out
}

fn stable_words(text: &str) -> Vec<String> {
    let is_break = |c: char| c.is_whitespace() || QUOTES.contains(&c) || "()[]{}<>,;=|".contains(c);
    let words = text
        .split(is_break)
        .map(|word| stable_word(word.trim_matches([':', '.', '!', '*'])));
    // gcc repeats the directive, and clang does not.
    let mut words: Vec<_> = words
        .filter(|word| word.chars().any(char::is_alphabetic) && word != "#error")
        .collect();
    // Each architecture has relocations of its own.
    words.dedup_by(|word, before| before == "relocation" && word.starts_with("R_"));
    words
}

fn stable_word(word: &str) -> String {
    let is_header = [".h", ".hh", ".hpp", ".hxx"]
        .iter()
        .any(|end| word.ends_with(end))
        && !word.starts_with(['/', '.', '$']);
    // Go names a module by its host and path.
    let is_module = word
        .split_once('/')
        .is_some_and(|(host, _)| HOSTS.iter().any(|end| host.ends_with(end)));
    let name = if is_header || is_module {
        word
    } else {
        word.trim_end_matches(['/', '\\'])
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or(word)
    };
    if is_temporary(word, name) || is_duration(name) {
        return String::new();
    }
    let name = ARCHITECTURES.iter().fold(name.to_owned(), |name, arch| {
        if name.contains(arch) {
            name.replace(arch, "arch")
        } else {
            name
        }
    });
    let mut out = String::new();
    let mut rest = name.as_str();
    while !rest.is_empty() {
        let length = rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        let (part, after) = rest.split_at(length);
        let dotted = after
            .strip_prefix('.')
            .is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()));
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
        if part.starts_with(|c: char| c.is_ascii_digit()) || is_hash(part) {
            out.truncate(out.trim_end_matches(['.', '-', ':']).len());
        } else {
            out.push_str(if dotted || VERSIONED.contains(&stem) {
                stem
            } else {
                part
            });
        }
        let mut chars = after.chars();
        out.extend(chars.next());
        rest = chars.as_str();
    }
    out
}

fn is_hash(part: &str) -> bool {
    let digits = part.bytes().filter(u8::is_ascii_digit).count();
    let hex = part.len() >= 6 && digits > 0 && part.bytes().all(|b| b.is_ascii_hexdigit());
    let store_hash =
        part.len() == 32 && digits > 0 && part.bytes().all(|b| b.is_ascii_alphanumeric());
    hex || store_hash
}

fn is_duration(word: &str) -> bool {
    ["s", "ms", "sec", "secs", "seconds", "min"].contains(&word)
}

/// A name made up by mktemp or a compiler driver.
fn is_temporary(path: &str, name: &str) -> bool {
    let directly_in_tmp = path
        .strip_suffix(name)
        .is_some_and(|folder| folder.ends_with("/tmp/"));
    directly_in_tmp
        || (name.trim_start_matches('.').starts_with("tmp") && name.len() >= 9)
        || name.starts_with("rpm-tmp.")
}
