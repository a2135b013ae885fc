//! Judges the value of a name that sounds secret. `/usr/bin/passwd`, `yes` and `lexer->next()` are
//! no secrets, whatever they are assigned to.

/// Switches, types, and the words with which a sentence goes on after a name.
const PLAIN_WORDS: [&str; 52] = [
    "yes",
    "no",
    "on",
    "off",
    "true",
    "false",
    "none",
    "null",
    "nil",
    "auto",
    "default",
    "enabled",
    "disabled",
    "required",
    "optional",
    "unset",
    "undefined",
    "empty",
    "missing",
    "invalid",
    "failed",
    "found",
    "ok",
    "unknown",
    "denied",
    "expired",
    "str",
    "string",
    "int",
    "bool",
    "is",
    "was",
    "has",
    "not",
    "and",
    "or",
    "to",
    "for",
    "in",
    "with",
    "must",
    "needs",
    "requires",
    "option",
    "flag",
    "argument",
    "value",
    "token",
    "password",
    "secret",
    "key",
    "notfound",
];
/// A number with more digits than this may be a PIN.
const LONGEST_SWITCH: usize = 4;
/// A shorter value cannot be told from a word by its looks.
const SHORTEST_MADE_UP: usize = 8;
/// No credential is longer, except a private key.
const VALUE_LIMIT: usize = 8192;

/// Returns the value with which `text` starts, without the punctuation of a sentence after it.
/// `quote` is the quote that was opened before it. A value that `is_in_list` ends at `&` or `;`.
pub fn value_at(text: &str, quote: Option<char>, is_in_list: bool) -> &str {
    let text = &text[..text.floor_char_boundary(VALUE_LIMIT)];
    if let Some(end) = quote.and_then(|quote| closing_quote(text, quote)) {
        return text[..end].trim_end_matches('\\');
    }
    let is_end =
        |c: char| c.is_whitespace() || "\"'\\`".contains(c) || (is_in_list && "&#;".contains(c));
    let is_escaped = |at: usize| {
        text[at..].starts_with("\\ ") || (text[at..].starts_with(' ') && text[..at].ends_with('\\'))
    };
    let end = text
        .match_indices(is_end)
        .map(|(at, _)| at)
        .find(|at| !is_escaped(*at));
    let word = &text[..end.unwrap_or(text.len())];
    let word = word.split("</").next().unwrap_or_default();
    word.trim_end_matches([',', ';', ':', '.', ')', ']', '}'])
}

/// A quote after a backslash closes the value only if no letter follows, as in JSON within JSON.
/// The shell writes a quote within quotes as `'\''`.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let is_inner = |at: usize| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        (before.ends_with('\\') && after.starts_with(|c: char| c.is_alphanumeric() || c == '\''))
            || after.starts_with(r"\''")
            || before.ends_with(r"'\'")
    };
    text.match_indices(quote)
        .map(|(at, _)| at)
        .find(|at| !is_inner(*at))
}

/// Returns whether a value is a switch, a version, a key of the keyboard, or a placeholder for the
/// real thing.
pub fn is_harmless(value: &str) -> bool {
    let is_number = value.len() <= LONGEST_SWITCH && value.bytes().all(|c| c.is_ascii_digit());
    is_number
        || !value.contains(char::is_alphanumeric)
        || PLAIN_WORDS
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
        || is_placeholder(value)
        || is_version(value)
        || value.starts_with("KEY_")
}

/// Many packages have names that sound secret: `jsonwebtoken = "^9.3"`.
fn is_version(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~', '<', '>', '=', 'v', ' ']);
    let release = number
        .split(['-', '+', ',', ' '])
        .next()
        .unwrap_or_default();
    let is_part =
        |part: &str| part == "*" || (part.len() <= LONGEST_SWITCH && part.parse::<u32>().is_ok());
    (release.contains('.') || value.starts_with(['^', '~'])) && release.split('.').all(is_part)
}

/// Returns whether a value stands for another, as `$TOKEN` and `<token>` do, or is the next flag.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || !looks_made_up(name) && !name.contains('$')
    });
    is_variable
        || value.starts_with("--")
        || (value.starts_with(['-', '<', '{', '%', '@', '[']) && !looks_made_up(value))
}

pub fn is_path(value: &str) -> bool {
    let has_extension = value.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=4).contains(&extension.len()) && extension.bytes().all(|c| c.is_ascii_lowercase())
    });
    // A key in base64 may begin with a slash too.
    let is_base64 = value.len() >= 32
        && value.contains(char::is_uppercase)
        && !value.contains(['.', '-', '_'])
        && looks_made_up(value);
    ["http://", "https://", "file:", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        || (value.starts_with('/') && !is_base64)
        || (has_extension && (value.contains('/') || !looks_made_up(value)) && !value.contains('@'))
}

/// Returns whether a value without quotes is an expression. `following` is the rest of its line.
pub fn is_code(value: &str, following: &str) -> bool {
    let name_length = value
        .bytes()
        .take_while(|c| c.is_ascii_alphanumeric() || *c == b'_')
        .count();
    let (name, rest) = value.split_at(name_length);
    let goes_on = ["(", "[", "->", "::", "<"]
        .iter()
        .any(|sign| rest.starts_with(sign))
        || (rest.starts_with('.')
            && rest[1..].starts_with(|c: char| c.is_alphabetic() || c == '_'));
    let is_statement = rest.is_empty() && following.trim_end() == ";";
    (goes_on || is_statement || value.starts_with(['(', '&', '*']))
        && !looks_made_up(name)
        && (!rest.starts_with('.') || rest.contains('(') || !looks_made_up(rest))
}

/// Returns whether a value looks like the work of a generator, and not like words and numbers.
pub fn looks_made_up(value: &str) -> bool {
    let pairs = || value.as_bytes().array_windows::<2>();
    let has_digit_in_word = pairs().any(|[a, b]| a.is_ascii_digit() && b.is_ascii_alphabetic());
    let case_changes = pairs().filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let is_long_mix =
        value.len() >= 2 * SHORTEST_MADE_UP && case_changes.count() * 5 >= value.len();
    (value.len() >= SHORTEST_MADE_UP && has_digit_in_word) || is_long_mix
}
