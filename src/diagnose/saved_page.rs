//! Restores the rows of a log that was copied from a web page.
//!
//! Rows are separated by CR, which leaves the line numbers those of the saved file.

use std::sync::LazyLock;

use regex::Regex;

use super::inputs::name;
use super::outline::Facts;

/// A poudriere log that lost its line breaks has its header on one line.
pub fn is_flattened(log: &str) -> bool {
    log.lines()
        .take(3)
        .any(|line| line.contains(" port directory: ") && line.contains(" building for: "))
}

/// What the tools and the framework are known to print at the start of a line.
static ROW_START: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let starts = [
        r"=+>>? |={3,}|---?(?:Begin|End) |--[A-Z_]+-- |<snip>|FLAVOR=|PKGENV=|MAKE_ARGS=",
        r"build started at |port directory: |package name: |building for: |maintained by: ",
        r"Makefile (?:ident|datestamp):|Ports top |Port dir |Poudriere version: |(?:Host|Jail) OSVERSION: |Job Id: ",
        r"-- [A-Za-z]|--- \S+ ---|\[ *\d+[%/][ \d/]*\] |checking (?:for|whether|if) ",
        r"FAILED: |\*\*\* |Stop\. |Call Stack |CMake (?:Error|Warning)|Traceback \(|In file included ",
        r"(?:[bg]?make(?:\[\d+\])?|ninja|ld(?:\.lld)?|cc|c\+\+|configure|fetch|pkg-static|install): ",
        r"\S+:\d+(?::\d+)?: (?:fatal error|error|warning|note|ERROR): |\d+ (?:errors?|warnings?) generated",
        r"\d+ \| |\w+(?:Error|Exception): |error\[E\d+\]|\d+ out of \d+ hunks? |>>> |Error: ",
    ];
    Regex::new(&format!(
        r"(?-u: (?:{}))",
        starts.join("|").replace(r"\S", "[!-~]")
    ))
    .ok()
});

/// Breaks a flattened log where a line is known to start. A heuristic: other breaks stay lost.
pub fn unflatten(log: &str) -> String {
    let Some(row_start) = ROW_START.as_ref() else {
        return log.to_owned();
    };
    let mut bytes = log.as_bytes().to_vec();
    let mut from = 0;
    while let Some(found) = row_start.find_at(log, from) {
        // `make: *** [x] Error 1` is one row.
        if !(found.as_str() == " *** " && log[..found.start()].ends_with(':')) {
            bytes[found.start()] = b'\r';
        }
        from = found.end() - usize::from(found.as_str().ends_with(' '));
    }
    let rows = String::from_utf8_lossy(&bytes);
    let split_cmake = |row: &str| match row.starts_with("CMake Error") {
        true => row.replacen("): ", "):\r  ", 1),
        false => row.replacen("<snip> ", "<snip>\r", 1),
    };
    rows.split('\r')
        .map(split_cmake)
        .collect::<Vec<_>>()
        .join("\r")
}

/// The text of nixbot's page for one derivation.
pub struct NixbotPage {
    pub facts: Facts,
    pub hidden_lines: u64,
    pub log: String,
}

const NIX_PHASES: [&str; 9] = [
    "unpack",
    "patch",
    "configure",
    "build",
    "installCheck",
    "check",
    "install",
    "fixup",
    "dist",
];

/// nixbot shows at most 5,000 rows, and each split may search the rest of the page.
const SPLIT_LIMIT: usize = 12_000;
/// How far to look for a better split than a doubtful one.
const LOOK_AHEAD: usize = 16 << 10;

/// Whether `start` is the start of a nixbot page: derivation, attribute, build number, `raw`.
pub fn is_nixbot(start: &str) -> bool {
    let mut lines = start.lines().filter(|line| !line.trim().is_empty()).skip(2);
    lines.next().is_some_and(|line| line.contains("build #"))
        && lines
            .next()
            .is_some_and(|line| line.trim_end().ends_with("raw"))
}

/// Splits the page's text at the line numbers that are glued into it.
pub fn nixbot(text: &str) -> NixbotPage {
    let mut header = Vec::new();
    let mut page = NixbotPage {
        facts: Facts::default(),
        hidden_lines: 0,
        log: String::new(),
    };
    let (mut number, mut splits) = (1, 0..SPLIT_LIMIT);
    for line in text.lines() {
        let mut line = line.trim_end();
        if header.len() < 4 {
            header.extend(Some(line.trim()).filter(|line| !line.is_empty()));
            page.log.push('\n');
            continue;
        }
        let phase = NIX_PHASES
            .iter()
            .map(|name| format!("{name}Phase"))
            .find(|phase| line.ends_with(phase));
        line = phase
            .as_ref()
            .and_then(|phase| line.strip_suffix(phase))
            .unwrap_or(line);
        let (mut line, hidden) = split_hidden(line);
        // A split that was missed must not put all later ones out of step.
        number = (number..number + 3)
            .find(|next| line.starts_with(&next.to_string()))
            .unwrap_or(number);
        while let Some((row, rest)) = splits.next().and_then(|_| split_at_number(line, number)) {
            page.log.extend([row, "\r"]);
            (line, number) = (rest, number + 1);
        }
        page.log.push_str(line);
        page.log
            .extend(phase.map(|phase| format!("\rRunning phase: {phase}")));
        page.log.push('\n');
        number = hidden.saturating_add(number);
        page.hidden_lines = hidden.saturating_add(page.hidden_lines);
    }
    if let [package, attribute, ..] = header[..] {
        page.facts = Facts {
            package: name(package),
            ..attribute_facts(attribute)
        };
    }
    page
}

/// A flake's attribute names its system: `checks.x86_64-linux.foo`.
pub fn attribute_facts(attribute: &str) -> Facts {
    let system = attribute.split(['.', ':']).find(|part| {
        ["-linux", "-darwin", "-freebsd"]
            .iter()
            .any(|kernel| part.ends_with(kernel))
    });
    Facts {
        port: name(attribute),
        target: system.and_then(name),
        ..Facts::default()
    }
}

/// Splits a Nix derivation into its name and its version, at the first dash that no letter follows.
pub fn split_derivation(derivation: &str) -> (&str, Option<&str>) {
    let mut dashes = derivation.match_indices('-').map(|(at, _)| at);
    match dashes.find(|at| !derivation[at + 1..].starts_with(char::is_alphabetic)) {
        Some(at) => (&derivation[..at], Some(&derivation[at + 1..])),
        None => (derivation, None),
    }
}

/// Takes `loading 16,444 hidden lines…` off the end of a line.
fn split_hidden(line: &str) -> (&str, u64) {
    let split = line
        .rsplit_once(" hidden lines")
        .and_then(|(before, _)| before.rsplit_once("loading "));
    let parsed = split
        .and_then(|(before, count)| Some((before, count.replace(',', "").parse::<u32>().ok()?)));
    parsed.map_or((line, 0), |(before, count)| (before, count.into()))
}

/// Splits at the first `number` that is not plainly part of a position, a version or a hash.
fn split_at_number(text: &str, number: u64) -> Option<(&str, &str)> {
    let digits = number.to_string();
    let mut splits = text
        .match_indices(&digits)
        .map(|(at, _)| (&text[..at], &text[at + digits.len()..]));
    let first = splits.next()?;
    let starts_row = |(before, after): &(&str, &str)| {
        let in_hash = before
            .get(before.len().saturating_sub(42)..)
            .is_some_and(|end| end.contains("/nix/store/"));
        let numeric = after
            .strip_prefix(['.', '/'])
            .unwrap_or(after)
            .starts_with(|c: char| c.is_ascii_digit());
        !in_hash && !numeric && !after.starts_with([':', ',', ')', ']']) && !after.starts_with(" |")
    };
    // A row may start with a digit, so a doubtful split is taken if no better one comes before
    // the next row's number.
    if starts_row(&first) {
        return Some(first);
    }
    let next = (number + 1).to_string();
    let ahead = &first.1[..first.1.floor_char_boundary(LOOK_AHEAD)];
    let next_row = ahead
        .rmatch_indices(&next)
        .find(|(at, _)| !first.1[at + next.len()..].starts_with(':'))
        .map(|(at, _)| at);
    let limit = next_row.unwrap_or(ahead.len()) + first.0.len() + digits.len();
    splits
        .take_while(|(before, _)| before.len() <= limit)
        .find(starts_row)
        .or(next_row.map(|_| first))
}
