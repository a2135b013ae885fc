//! Finds the values whose names say that they are secret, in any notation.
//!
//! `DB_PASSWORD=x`, `--token x`, `X-Api-Key: x`, `"authToken": "x"` and `-Dhttp.proxyPassword=x`
//! are all a name, a separator and a value. The name is judged first, and then the value.

use std::ops::Range;

use super::values;

/// Every name of a secret holds one of these. `sig=` and `ture=` are for signed URLs.
pub const SIGNS: [&str; 13] = [
    "_pat",
    "pass",
    "token",
    "secret",
    "key",
    "auth",
    "pwd",
    "jwt",
    "credential",
    "bearer",
    "cookie",
    "sig=",
    "ture=",
];

/// A name says "secret" if one of its words is among these, or ends in one of [`GLUED_WORDS`].
const WORDS: [&str; 12] = [
    "pass",
    "key",
    "auth",
    "pwd",
    "jwt",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "authorization",
    "secrets",
    "sshpass",
];
/// These are often written without a break before them, as in `PGPASSWORD`.
const GLUED_WORDS: [&str; 13] = [
    "storepass",
    "keypass",
    "password",
    "passwd",
    "passphrase",
    "token",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "licensekey",
];
/// These say "secret" only of a value that looks made up.
const WEAK_WORDS: [&str; 4] = ["keys", "tokens", "passwords", "pat"];
/// Alone, these words more often mean something else, as in "missing key: name".
const EVERYDAY_WORDS: [&str; 5] = ["key", "pass", "auth", "cookie", "pwd"];
/// A name that starts with one of these chooses a feature or a limit: `--enable-token=pkcs11`.
const FIRST_WORDS_OF_SETTINGS: [&str; 12] = [
    "enable", "disable", "with", "without", "use", "have", "has", "no", "max", "min", "ac", "path",
];
/// A name that ends in one of these tells about a secret without holding it: `TOKEN_TYPE=oauth2`.
const LAST_WORDS_OF_SETTINGS: [&str; 36] = [
    "file", "path", "dir", "url", "uri", "host", "port", "user", "username", "name", "id", "type",
    "method", "format", "mode", "size", "len", "length", "bits", "count", "limit", "max", "min",
    "cmd", "command", "helper", "prompt", "version", "lib", "libs", "cflags", "desc", "depends",
    "h", "t", "test",
];
/// These stand between `Authorization:` and the credential.
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "negotiate ", "apikey "];
/// No name is longer. This keeps the work on a line of one endless word in step with its length.
const NAME_LIMIT: usize = 100;

/// How surely a name and its notation announce a secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// The value is a secret only if it looks made up, like `Zq8w1xA0`.
    Possible,
    /// The value is a secret unless it is a path, a switch or code.
    Sure,
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    /// `NAME=value`, as in the environment, a flag or a URL.
    Joined,
    /// `name = value`, as in a config file or in source code.
    Assigned,
    /// `name: value`, as in a header, YAML, or a sentence.
    Labelled,
    /// `--name value`, `#define NAME value` or `<name>value`.
    Argument,
    /// `NAME value` or `"NAME", "value"`, as after `ENV` or `config set`, and also in any sentence.
    Adjacent,
}

/// Returns where the values of secret names lie in a line. `signs` are the places of its [`SIGNS`].
pub fn secrets(
    line: &str,
    signs: impl Iterator<Item = usize>,
) -> impl Iterator<Item = Range<usize>> {
    let mut judged_until = 0;
    signs.filter_map(move |sign| {
        if sign < judged_until {
            return None;
        }
        let name = name_around(line, sign);
        judged_until = name.end;
        let secret = value_of(line, name)?;
        judged_until = secret.end;
        Some(secret)
    })
}

fn name_around(line: &str, at: usize) -> Range<usize> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let (before, after) = line.as_bytes().split_at(at);
    let back = before
        .iter()
        .rev()
        .take(NAME_LIMIT)
        .take_while(|byte| is_in_name(byte));
    let on = after
        .iter()
        .take(NAME_LIMIT)
        .take_while(|byte| is_in_name(byte));
    at - back.count()..at + on.count()
}

/// Returns where the value of a name lies, if it is a secret.
fn value_of(line: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, after) = (&line[..name.start], &line[name.end..]);
    let name = &line[name];
    let (notation, mut rest) = separator(before, name, after)?;
    let is_in_url = notation == Notation::Joined && before.ends_with(['?', '&', '#']);
    let is_in_list = is_in_url || before.ends_with(';');
    let words = words_of(name);
    let is_signature = words
        .last()
        .is_some_and(|last| ["sig", "signature"].contains(&&**last));
    let by_name = match certainty_of(&words) {
        Some(_) if is_in_url => Certainty::Sure,
        None if is_signature && is_in_url => Certainty::Sure,
        by_name => by_name?,
    };
    let is_password = words.last().is_some_and(|last| {
        ["password", "passwd", "passphrase"]
            .iter()
            .any(|word| last.ends_with(word))
    });
    let is_specific = by_name == Certainty::Sure && (words.len() > 1 || is_password);
    if (notation == Notation::Adjacent && !is_specific) || before.ends_with("public ") {
        return None;
    }
    // A list, or the letter before a string of Python or the shell.
    rest = rest
        .strip_prefix(['[', '$', 'b', 'r', 'u'])
        .filter(|rest| rest.starts_with(['"', '\'']))
        .unwrap_or(rest);
    // A test runner's verdict, or a file that a message is about.
    if notation == Notation::Labelled && (name == "PASS" || before.ends_with('/')) {
        return None;
    }
    let unquoted = rest.trim_start_matches(['"', '\'', '\\']);
    let mut quote = rest[..rest.len() - unquoted.len()]
        .chars()
        .rfind(|c| *c != '\\');
    rest = unquoted;
    let starts_with = |scheme: &&&str| {
        rest.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    let scheme = SCHEMES.iter().find(starts_with);
    if let Some(scheme) = scheme.filter(|_| quote.is_some() || notation != Notation::Assigned) {
        (rest, quote) = (rest[scheme.len()..].trim_start(), None);
    }
    // `sh -x` quotes a whole assignment whose value has a space.
    let outer_quote = (notation == Notation::Joined && before.ends_with(" '")).then_some('\'');
    let value = values::value_at(rest, quote.or(outer_quote), is_in_list);
    // People choose passwords that look like a file's name or like code.
    let is_chosen = is_password
        && notation == Notation::Joined
        && !name.contains(char::is_lowercase)
        && !value.contains('/')
        && !value.contains("->")
        && !value.ends_with('(');
    let following = &rest[value.len()..];
    let by_notation = match (quote, notation) {
        _ if is_in_url || (scheme.is_some() && by_name == Certainty::Sure) => Certainty::Sure,
        // A parser quotes what it did not expect: "unexpected token: 'else'".
        (Some(_), Notation::Labelled) if name == "token" && after.starts_with(':') => {
            Certainty::Possible
        }
        (_, Notation::Adjacent) => Certainty::Possible,
        (Some(_), _) => Certainty::Sure,
        (None, _)
            if (values::is_code(value, following) && !is_chosen) || is_quoted_source(before) =>
        {
            return None;
        }
        (None, _) => certainty_of_bare_value(notation, before, name, following),
    };
    let has_login = words.last().is_some_and(|last| last == "auth") && value.contains(':');
    let is_secret = !values::is_harmless(value)
        && (is_chosen || !values::is_path(value))
        && (by_name.min(by_notation) == Certainty::Sure
            || values::looks_made_up(value)
            || (has_login && notation == Notation::Joined));
    let start = line.len() - rest.len();
    is_secret.then_some(start..start + value.len())
}

/// Reads what follows a name. Returns its notation, and the line from the value on.
fn separator<'a>(before: &str, name: &str, after: &'a str) -> Option<(Notation, &'a str)> {
    let unquoted = after.trim_start_matches(['"', '\'', '\\', ']']);
    let is_quoted = unquoted.len() < after.len();
    // CMake writes `NAME:STRING=value`.
    let typed = after
        .strip_prefix(":STRING")
        .filter(|rest| rest.starts_with('='));
    let spaced = typed.unwrap_or(unquoted).trim_start_matches([' ', '\t']);
    if spaced.starts_with("==") || spaced.starts_with("::") {
        return None;
    }
    let assigned = ["=>", ":=", "?=", "+=", "="]
        .iter()
        .find_map(|sign| spaced.strip_prefix(sign));
    let has_space = unquoted.starts_with([' ', '\t']);
    let takes_argument = name.starts_with('-')
        || ["define ", "setenv "]
            .iter()
            .any(|word| before.ends_with(word))
        || (name == "password" && before.rsplit(' ').nth(2) == Some("login"));
    match (assigned, spaced.strip_prefix(':')) {
        // After `NAME= ` comes the next word of a command. A Makefile puts a tab there.
        (Some(rest), _) if !has_space && spaced.starts_with('=') => {
            Some((Notation::Joined, rest.trim_start_matches('\t')))
        }
        (Some(rest), _) if !has_space => Some((Notation::Joined, rest.trim_start())),
        (Some(rest), _) => Some((Notation::Assigned, rest.trim_start())),
        (None, Some(rest)) if is_quoted || rest.starts_with([' ', '\t']) || name.contains('-') => {
            Some((Notation::Labelled, rest.trim_start()))
        }
        _ if has_space && !is_quoted && (takes_argument || name == "Bearer") => {
            Some((Notation::Argument, spaced))
        }
        // A list of arguments, as Python prints it: `'--token', 'abc'`.
        _ if is_quoted && name.starts_with("--") => {
            let rest = spaced.strip_prefix(',').unwrap_or(spaced).trim_start();
            rest.starts_with(['"', '\''])
                .then_some((Notation::Argument, rest))
        }
        _ if before.ends_with('<') => Some((Notation::Argument, after.strip_prefix('>')?)),
        _ if is_quoted => {
            let rest = spaced.strip_prefix(',').or(spaced.strip_prefix("value="))?;
            Some((Notation::Adjacent, rest.trim_start()))
        }
        _ => has_space.then_some((Notation::Adjacent, spaced)),
    }
}

/// Splits `-Dhttps.proxyPassword` into `https`, `proxy` and `password`.
fn words_of(name: &str) -> Vec<String> {
    let name = name.strip_prefix("-D").unwrap_or(name);
    let (mut words, mut previous) = (Vec::<String>::new(), '-');
    for letter in name.chars() {
        let continues = previous.is_ascii_alphabetic()
            && !(previous.is_ascii_lowercase() && letter.is_ascii_uppercase());
        match words.last_mut() {
            _ if !letter.is_ascii_alphabetic() => {}
            Some(word) if continues => word.push(letter.to_ascii_lowercase()),
            _ => words.push(letter.to_ascii_lowercase().into()),
        }
        previous = letter;
    }
    words
}

/// Returns `None` for a name that holds no secret.
fn certainty_of(words: &[String]) -> Option<Certainty> {
    let says_secret = |word: &String| {
        WORDS.contains(&&**word) || GLUED_WORDS.iter().any(|end| word.ends_with(end))
    };
    let (first, last) = words.first().zip(words.last())?;
    let is_setting = FIRST_WORDS_OF_SETTINGS.contains(&&**first);
    let is_weak = WEAK_WORDS.contains(&&**last);
    if !(is_weak || words.iter().any(says_secret)) || LAST_WORDS_OF_SETTINGS.contains(&&**last) {
        return None;
    }
    let is_everyday = words.len() == 1 && EVERYDAY_WORDS.contains(&&**last);
    Some(if says_secret(last) && !is_everyday && !is_setting {
        Certainty::Sure
    } else {
        Certainty::Possible
    })
}

/// Judges a value without quotes by what stands around it, since code and prose look much the same.
fn certainty_of_bare_value(
    notation: Notation,
    before: &str,
    name: &str,
    following: &str,
) -> Certainty {
    let ends_line = following.trim().is_empty() || following.starts_with(['"', '\'', '\\']);
    let is_sure = match notation {
        // A keyword argument is followed by another, or by the end of its call.
        Notation::Joined => {
            !following.starts_with([',', ')']) || name.contains(|c: char| c.is_ascii_uppercase())
        }
        // A traceback indents the code that it quotes.
        Notation::Assigned => ends_line && !before.starts_with([' ', '\t']) && name != "token",
        Notation::Labelled => ends_line && !name.eq_ignore_ascii_case("token"),
        Notation::Argument => name != "Bearer",
        Notation::Adjacent => false,
    };
    if is_sure {
        Certainty::Sure
    } else {
        Certainty::Possible
    }
}

/// Returns whether a line starts as those that a compiler quotes do: `  12 | `.
fn is_quoted_source(line: &str) -> bool {
    let number = line.trim_start_matches(' ');
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < number.len() && rest.starts_with(" | ")
}
