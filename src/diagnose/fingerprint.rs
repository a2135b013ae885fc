//! Says which error a diagnostic is, from its fields.
//!
//! A fingerprint is made of the stable words of the message, and of the symbols, headers, modules
//! and tests in it as they are written. An error that names nothing is told apart by its file or
//! its test.

use std::fmt;

use super::Category;
use super::diagnostic::Diagnostic;
use super::stable::stable_words;
use super::step::Step;
use super::subject::Subject;
use crate::base::hash::stable_hash;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Fingerprint(pub u64);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Fingerprint {
    fn of_words(words: &[String]) -> Fingerprint {
        Fingerprint(stable_hash(&[words.join(" ").as_bytes()]))
    }

    pub(super) fn of(diagnostic: &Diagnostic) -> Fingerprint {
        if let Some(cause) = diagnostic
            .user_rule
            .and_then(|rule| rule.meaning.cause.as_ref())
        {
            return Fingerprint(stable_hash(&[b"cause", cause.as_bytes()]));
        }
        let subject = Subject::of(diagnostic);
        let mut words = match subject.text.split_once("/stage/") {
            // Many files of one package share a name, so their folders count.
            Some((_, installed)) if diagnostic.kind.category == Category::Plist => {
                stable_words(&installed.replace('/', " "))
            }
            _ => stable_words(&subject.text),
        };
        words.extend(
            subject
                .groups
                .keys()
                .map(String::as_str)
                .chain(subject.names())
                .map(String::from),
        );
        words.extend(subject.telling_place());
        words.extend(subject.details().flat_map(stable_words));
        Fingerprint::of_words(&words)
    }

    /// The fingerprint of a step's last words, together with that of a doubtful `headline`. It is
    /// `None` for a step that printed nothing.
    pub(super) fn of_last_words(step: &Step, headline: Option<Fingerprint>) -> Option<Fingerprint> {
        let said = step.last_words();
        if said.is_empty() {
            return None;
        }
        let mut words: Vec<_> = said
            .into_iter()
            .flat_map(|at| stable_words(step.rows[at].text))
            .collect();
        words.extend(headline.map(|headline| headline.to_string()));
        Some(Fingerprint::of_words(&words))
    }
}
