//! What an error says that its advice can go by, besides its family and its remedy.

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;
use super::kind::Confidence;
use super::missing_dependency::{self, Lack};
use super::outline::Facts;
use super::step::Step;
use super::{Category, Remedy};

/// It is stored as JSON, so fields are never renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Particulars {
    /// The advice of the error's own rule. It goes before any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lack: Option<Lack>,
    /// The source file that a compiler has refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl Particulars {
    /// `fits_remedy` says that no known breakage explains the error, and that nothing speaks against
    /// its rule's remedy.
    pub(super) fn of(
        error: &Diagnostic,
        step: &Step,
        facts: &Facts,
        fits_remedy: bool,
    ) -> Particulars {
        let built_in = error.entry.map(|entry| {
            let rule = entry.rule;
            [
                rule.port_advice,
                rule.nix_advice.filter(|_| fits_remedy),
                rule.advice,
            ]
        });
        let users = error.user_rule.map(|rule| {
            let meaning = &rule.meaning;
            [&meaning.port_advice, &meaning.nix_advice, &meaning.advice].map(Option::as_deref)
        });
        let of_rule = users
            .into_iter()
            .chain(built_in)
            .find_map(|[for_port, for_nix, for_any]| {
                (for_port.filter(|_| facts.is_freebsd))
                    .or(for_nix.filter(|_| facts.is_nix))
                    .or(for_any)
            });
        Particulars {
            advice: of_rule
                .map(String::from)
                .or_else(|| new_soname(error, step)),
            lack: missing_dependency::lack(error, facts),
            file: error
                .place
                .filter(|_| error.kind.category == Category::Compile)
                .map(String::from),
        }
    }
}

/// Advice for a packing list whose only fault is one shared library's version.
fn new_soname(error: &Diagnostic, step: &Step) -> Option<String> {
    let of_plist = Vec::from_iter(
        step.errors(Confidence::Known)
            .filter(|other| other.kind.category == Category::Plist),
    );
    let files = |remedy| {
        Vec::from_iter(
            of_plist
                .iter()
                .filter(|other| other.remedy == Some(remedy))
                .filter_map(|other| other.headline.rsplit(' ').next()),
        )
    };
    let (old, new) = (files(Remedy::NotStaged), files(Remedy::NotListed));
    let stem = format!("{}.so.", new.first()?.split_once(".so.")?.0);
    let is_one_library = error.kind.category == Category::Plist
        && !old.is_empty()
        && old.iter().chain(&new).all(|file| file.starts_with(&stem));
    is_one_library.then(|| {
        format!(
            "The library has a new version. In the packing list, replace {} by {}. If its soname has changed, bump PORTREVISION in the ports that link it.",
            old.join(" and "), new.join(" and ")
        )
    })
}
