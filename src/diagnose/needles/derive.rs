//! Works a pattern's needles out. Only build.rs and the tests here use it.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind};

/// Texts in lower case, of which each match holds at least one, in some letter case. If there are
/// no such texts, one of them is empty.
type Group = Vec<String>;

/// The two most selective groups of a pattern. They are the same if it has only one.
pub fn needles(pattern: &str) -> Result<[Group; 2], String> {
    Ok(best_two(groups_of(
        &Parser::new()
            .parse(pattern)
            .map_err(|error| error.to_string())?,
    )))
}

fn best_two(mut groups: Vec<Group>) -> [Group; 2] {
    groups.retain(|group| group.iter().all(|needle| !needle.is_empty()));
    groups.sort_by_key(|group| std::cmp::Reverse(group.iter().map(String::len).min()));
    let first = groups.first().cloned().unwrap_or(vec![String::new()]);
    // A long list is one of names, which few rows have, however short they are.
    let second = groups
        .iter()
        .skip(1)
        .rev()
        .max_by_key(|group| group.len() > 3 || group.iter().any(|needle| needle.contains('_')));
    [first.clone(), second.cloned().unwrap_or(first)]
}

fn groups_of(pattern: &Ast) -> Vec<Group> {
    match pattern {
        Ast::Literal(letter) => vec![vec![letter.c.to_ascii_lowercase().into()]],
        Ast::Group(group) => groups_of(&group.ast),
        Ast::Repetition(repeated) if repeated.op.kind == RepetitionKind::OneOrMore => {
            groups_of(&repeated.ast)
        }
        Ast::Alternation(choice) => {
            let of_each: Vec<_> = choice
                .asts
                .iter()
                .map(|one| best_two(groups_of(one)))
                .collect();
            let mut groups = Vec::from([0, 1].map(|place| {
                of_each
                    .iter()
                    .flat_map(|two| two[place].clone())
                    .collect::<Group>()
            }));
            groups.dedup();
            groups
        }
        // All parts of a sequence must match.
        Ast::Concat(sequence) => {
            let letter = |part: &Ast| match part {
                Ast::Literal(letter) => Some(letter.c.to_ascii_lowercase()),
                _ => None,
            };
            let runs = sequence
                .asts
                .chunk_by(|one, next| letter(one).and(letter(next)).is_some());
            runs.flat_map(|run| match run {
                [part] => groups_of(part),
                letters => vec![vec![letters.iter().filter_map(letter).collect()]],
            })
            .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_second_group_is_as_necessary_as_the_first() {
    assert_eq!(
        needles(r"undeclared \W(ab|cd)|no such file").unwrap(),
        [
            ["undeclared ", "no such file"].as_slice(),
            &["ab", "cd", "no such file"]
        ]
    );
}

#[test]
fn only_text_that_every_match_holds_is_a_needle() {
    for (pattern, expected) in [
        (r"^\s*Stop\.$", &["stop."][..]),
        (r"colou?r", &["colo"]),
        (r"(a very long option)? ab+cd", &[" a"]),
        (r"(?i)x(?<name>first|second)[\])]y", &["first", "second"]),
        (r"one|t(wo){0,2}", &["one", "t"]),
        (r"text|\d+", &[""]),
    ] {
        assert_eq!(needles(pattern).unwrap()[0], expected, "{pattern}");
    }
}
