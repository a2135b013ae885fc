//! Checks a user's `[[rule]]`.

use super::error::{At, ConfigError};
use super::file::Text;
use super::value;
use crate::base::sanitize::one_line;
use crate::diagnose::schema::{RoleName, RuleTable};
use crate::diagnose::{Category, Meaning, UserRule};
use crate::intake::link;

const NAME_LIMIT: usize = 100;
const ADVICE_LIMIT: usize = 1000;

pub(super) fn check(rule: &RuleTable) -> Result<UserRule, ConfigError> {
    let regex = regex::bytes::Regex::new(rule.pattern.get_ref())
        .map_err(|error| value::bad_regex(&rule.pattern, &error))?;
    let meanings = [
        ("category", &rule.category),
        ("cause", &rule.cause),
        ("family", &rule.family),
        ("advice", &rule.advice),
        ("port_advice", &rule.port_advice),
        ("nix_advice", &rule.nix_advice),
        ("remedy", &rule.remedy),
        ("bug", &rule.bug),
    ];
    for (key, text) in meanings {
        let Some(text) = text else { continue };
        if rule.suppress {
            return Err(text.error(format!(
                "a suppressed line has no {key}; remove one of the two"
            )));
        }
        if text.get_ref().trim().is_empty() {
            return Err(text.error(format!(
                "the {key} is empty; write its name, or remove the key"
            )));
        }
    }
    let matches = |row: &&Text| regex.is_match(row.get_ref().as_bytes());
    if let Some(row) = rule.examples.iter().find(|row| !matches(row)) {
        return Err(row.error("the pattern does not match this example"));
    } else if let Some(row) = rule.counter_examples.iter().find(matches) {
        return Err(row.error("the pattern matches this counter-example"));
    }
    let line =
        |text: &Option<Text>, limit| text.as_ref().map(|text| one_line(text.get_ref(), limit));
    let bug = rule
        .bug
        .as_ref()
        .map(|text| {
            link(text.get_ref())
                .ok_or_else(|| text.error("write a link that starts with https:// or http://"))
        })
        .transpose()?;
    let with_bug = |advice: Option<String>| {
        advice
            .into_iter()
            .chain(bug.iter().map(|bug| format!("See {bug}")))
            .reduce(|advice, bug| format!("{advice} {bug}"))
    };
    let for_one_farm =
        |advice| line(advice, ADVICE_LIMIT).and_then(|advice| with_bug(Some(advice)));
    let remedy = rule.remedy.as_ref().map(|text| {
        text.get_ref()
            .trim()
            .parse()
            .map_err(|_| text.error("this is no standard remedy; write your own under `advice`"))
    });
    let (cause, family) = (
        line(&rule.cause, NAME_LIMIT),
        line(&rule.family, NAME_LIMIT),
    );
    // A rule that only groups errors, or only advises on them, leaves their category alone.
    let only_marks = [
        &rule.cause,
        &rule.family,
        &rule.advice,
        &rule.port_advice,
        &rule.nix_advice,
        &rule.remedy,
        &rule.bug,
    ]
    .iter()
    .all(|text| text.is_none());
    let meaning = Meaning {
        name: rule.name.as_deref().map(|name| one_line(name, NAME_LIMIT)),
        role: if rule.suppress {
            RoleName::Noise
        } else {
            rule.role
        },
        category: value::parsed(&rule.category)?.or(only_marks.then_some(Category::Other)),
        confidence: rule.confidence,
        stops: rule.stops,
        scope: rule.scope,
        layout: (&rule.layout).into(),
        remedy: remedy.transpose()?,
        advice: with_bug(line(&rule.advice, ADVICE_LIMIT)),
        port_advice: for_one_farm(&rule.port_advice),
        nix_advice: for_one_farm(&rule.nix_advice),
        cause,
        family,
    };
    Ok(UserRule { regex, meaning })
}
