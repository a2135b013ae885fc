//! Finds, in a pattern, literal text that every match must hold.
//!
//! One search for the needles of all rules tells which few patterns are worth compiling and trying
//! on a row. This reads only as much of the regex syntax as that takes, since a full parser would
//! need longer than the diagnosis of a small log.

use std::iter::Peekable;
use std::str::Chars;

/// Texts in lower case, of which each match of `pattern` holds at least one, in some letter case.
/// If there are no such texts, one of them is empty.
pub(super) fn needles(pattern: &str) -> Vec<String> {
    alternatives(&mut pattern.chars().peekable())
}

type Pattern<'a> = Peekable<Chars<'a>>;

/// Reads up to the end of the group or pattern. Any alternative may match, so all contribute.
fn alternatives(pattern: &mut Pattern) -> Vec<String> {
    let mut needles = sequence(pattern);
    while pattern.next() == Some('|') {
        needles.extend(sequence(pattern));
    }
    needles
}

/// Reads one alternative. All of its parts must match, so it takes the most selective.
fn sequence(pattern: &mut Pattern) -> Vec<String> {
    let mut best = vec![String::new()];
    let mut literal = String::new();
    while let Some(next) = pattern.next_if(|next| !matches!(next, '|' | ')')) {
        let atom = atom(next, pattern);
        let repeat = repeat(pattern);
        if let Atom::Literal(letter) = atom
            && repeat != Repeat::Optional
        {
            literal.push(letter.to_ascii_lowercase());
            if repeat == Repeat::Once {
                continue;
            }
        }
        if literal.len() > shortest(&best) {
            best = vec![literal.clone()];
        }
        literal.clear();
        if let Atom::Group(needles) = atom
            && repeat != Repeat::Optional
            && shortest(&needles) > shortest(&best)
        {
            best = needles;
        }
    }
    if literal.len() > shortest(&best) {
        vec![literal]
    } else {
        best
    }
}

fn shortest(needles: &[String]) -> usize {
    needles.iter().map(String::len).min().unwrap_or(0)
}

enum Atom {
    Literal(char),
    Group(Vec<String>),
    /// A class, an anchor or a flag.
    Other,
}

fn atom(first: char, pattern: &mut Pattern) -> Atom {
    match first {
        '\\' => match pattern.next() {
            Some(escaped) if escaped.is_ascii_punctuation() => Atom::Literal(escaped),
            Some('t') => Atom::Literal('\t'),
            _ => Atom::Other,
        },
        '[' => {
            while let Some(member) = pattern.next().filter(|member| *member != ']') {
                if member == '\\' {
                    pattern.next();
                }
            }
            Atom::Other
        }
        '(' => {
            let has_prefix = pattern.next_if_eq(&'?').is_some();
            if has_prefix && pattern.find(|end| matches!(end, '>' | ':' | ')')) == Some(')') {
                return Atom::Other;
            }
            Atom::Group(alternatives(pattern))
        }
        '.' | '^' | '$' => Atom::Other,
        letter => Atom::Literal(letter),
    }
}

#[derive(PartialEq)]
enum Repeat {
    Once,
    AtLeastOnce,
    Optional,
}

fn repeat(pattern: &mut Pattern) -> Repeat {
    let repeat = match pattern.next_if(|next| matches!(next, '?' | '*' | '+' | '{')) {
        None => return Repeat::Once,
        Some('+') => Repeat::AtLeastOnce,
        Some('{') => {
            pattern.find(|end| *end == '}');
            Repeat::Optional
        }
        Some(_) => Repeat::Optional,
    };
    pattern.next_if_eq(&'?');
    repeat
}

#[cfg(test)]
mod tests {
    use super::needles;

    #[test]
    fn only_text_that_every_match_holds_is_a_needle() {
        for (pattern, expected) in [
            (r"^\s*Stop\.$", &["stop."][..]),
            (r"colou?r", &["colo"]),
            (r"(a very long option)? ab+cd", &[" ab"]),
            (r"(?i)x(?<name>first|second)[\])]y", &["first", "second"]),
            (r"one|t(wo){0,2}", &["one", "t"]),
            (r"text|\d+", &["text", ""]),
        ] {
            assert_eq!(needles(pattern), expected, "{pattern}");
        }
    }
}
