//! Reduces a message to the words that stay the same from one build to the next.
//!
//! Paths, positions, versions, architectures, times, temporary names and styles of quotes go.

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

/// Drops what differs between compilers and machines: suggestions, warning flags, and what a
/// type stands for.
pub(super) fn without_asides(text: &str) -> String {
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

pub(super) fn stable_words(text: &str) -> Vec<String> {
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
