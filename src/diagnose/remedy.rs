//! The standard remedies. An error has one only where its rule or its phase says which, since no
//! advice is better than wrong advice.

use serde::{Deserialize, Serialize};

use super::Family;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Remedy {
    /// No mirror has the distfile.
    Mirrors,
    /// The build itself tried to download something.
    Network,
    /// The distfile differs from the one that was recorded.
    Distinfo,
    /// No checksum of the distfile is recorded.
    Unlisted,
    Patch,
    Dependency,
    /// Two dependencies cannot be installed together.
    Conflict,
    Plist,
    Qa,
}

impl Remedy {
    /// `ports` says whether the BSD ports framework's make targets apply.
    fn words(self, ports: bool) -> Option<&'static str> {
        use Remedy::*;
        Some(match (self, ports) {
            (Mirrors, true) => "Check MASTER_SITES: the distfile may have moved or been withdrawn.",
            (Network, true) => {
                "Builds have no network after `fetch`: make the download a distfile or a dependency."
            }
            (Distinfo, true) => "Find out why the distfile changed, then run `make makesum`.",
            (Distinfo, false) => "Find out why the source changed, then update its hash.",
            (Unlisted, true) => "distinfo does not list this distfile: run `make makesum`.",
            (Patch, true) => "Redo the patch by hand, then run `make makepatch`.",
            (Patch, false) => "Rebase the patch, or drop it if upstream has merged it.",
            (Dependency, true) => "A dependency is missing or too old: check the *_DEPENDS lines.",
            (Dependency, false) => "A dependency is missing, too old or failed to build.",
            (Conflict, _) => {
                "Two dependencies install the same files. Find what pulls in each, and keep one."
            }
            (Plist, true) => "Compare pkg-plist with the output of `make makeplist`.",
            (Qa, true) => "Run `make stage-qa` to see every complaint.",
            (Mirrors | Network | Unlisted | Plist | Qa, false) => return None,
        })
    }

    /// The remedy of a phase that can fail in only one way.
    pub(super) fn of_phase(phase: &str) -> Option<Remedy> {
        match phase {
            "check-plist" => Some(Remedy::Plist),
            "stage-qa" => Some(Remedy::Qa),
            _ => None,
        }
    }
}

/// What to do about an error: what its family is known to need, or else its standard remedy.
pub fn advice(family: Option<&Family>, remedy: Option<Remedy>, ports: bool) -> Option<String> {
    family
        .and_then(Family::advice)
        .or_else(|| remedy?.words(ports).map(String::from))
}
