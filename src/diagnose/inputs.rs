//! What went into a build, as far as its log says: the port, the jail, the options and the
//! dependencies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::surroundings::Surroundings;
use crate::base::sanitize::one_line;
use crate::poudriere::names::{is_package_of, version_numbers};
use crate::poudriere::packages::PackageName;

/// The ports with the most dependencies have about 1,000.
const DEPENDENCY_LIMIT: usize = 5000;
const OPTION_LIMIT: usize = 1000;

/// This is stored as JSON, so fields may be added and never renamed. A field that the log does
/// not give is `None`, and is then not compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildInputs {
    /// The port's own version.
    pub version: Option<String>,
    /// The last commit to the port's own folder.
    pub port_commit: Option<String>,
    pub tree_commit: Option<String>,
    /// The version of the base system.
    pub jail: Option<String>,
    /// Whether each option is on.
    pub options: Option<BTreeMap<String, bool>>,
    pub dependencies: Vec<Dependency>,
    /// The dependencies of all stages before this one are listed. A build that fails early never
    /// installs the others, and they must not look as if they had gone away.
    pub listed_before: InputStage,
    /// For a failed build, the texts near its error. They are no input, and are stored with the
    /// inputs because the search for a suspect needs both.
    pub surroundings: Surroundings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub stage: InputStage,
    /// It is not known to have come in through another dependency.
    pub direct: bool,
    /// The package that brought it in, if the log shows that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The library, header or program for which the port installed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// The number of a step of the build, in an order that its dialect sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InputStage(pub u8);

impl BuildInputs {
    pub fn is_empty(&self) -> bool {
        *self
            == BuildInputs {
                surroundings: self.surroundings.clone(),
                ..BuildInputs::default()
            }
    }

    /// Returns the highest version in which a package such as `python` or `numpy` is installed.
    pub fn version_of(&self, package: &str) -> Option<Vec<u64>> {
        let is_it = |dependency: &&Dependency| {
            is_package_of(package, &PackageName::of(&dependency.name).name)
        };
        self.dependencies
            .iter()
            .filter(is_it)
            .map(|dependency| version_numbers(&dependency.version))
            .max()
    }

    /// Adds a dependency of a log that names them all at once, or only some.
    pub(super) fn add(&mut self, package: &str, version: &str) {
        self.add_at(InputStage::default(), package, version, true);
    }

    pub(super) fn add_at(&mut self, stage: InputStage, package: &str, version: &str, direct: bool) {
        if self.dependencies.len() == DEPENDENCY_LIMIT {
            self.listed_before = InputStage::default();
        } else if let Some((name, version)) = name(package).zip(name(version)) {
            self.dependencies.push(Dependency {
                name,
                version,
                stage,
                direct,
                parent: None,
                file: None,
            });
        }
    }

    /// Records that the log has named every dependency of the stages before this one.
    pub(super) fn reach(&mut self, stage: InputStage) {
        if self.dependencies.len() < DEPENDENCY_LIMIT {
            self.listed_before = self.listed_before.max(stage);
        }
    }

    pub(super) fn set_option(&mut self, option: &str, is_on: bool) {
        let options = self.options.get_or_insert_default();
        if let Some(option) = name(option).filter(|_| options.len() < OPTION_LIMIT) {
            options.insert(option, is_on);
        }
    }
}

/// Splits `foo-bar-1.2-r1` where Nix and portage do: at the first dash before a digit.
pub fn split_at_version(package: &str) -> Option<(&str, &str)> {
    let mut splits = package
        .match_indices('-')
        .map(|(at, _)| (&package[..at], &package[at + 1..]));
    splits.find(|(_, version)| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// Longer than any real phase, package or target name.
pub(super) const NAME_LIMIT: usize = 200;

/// A name taken from a log, clean and bounded; `None` if it is empty.
pub(super) fn name(text: &str) -> Option<String> {
    Some(one_line(text, NAME_LIMIT)).filter(|name| !name.is_empty())
}
