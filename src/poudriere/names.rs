//! The names of packages, ports, flavors and jails.

use serde::{Deserialize, Serialize};

use crate::base::sanitize::is_plain_word;

/// Splits `drm-61-kmod-6.1_3,1` into `drm-61-kmod` and its version, `6.1_3,1`.
pub fn split_package(package: &str) -> (&str, Option<&str>) {
    package
        .rsplit_once('-')
        .map_or((package, None), |(base, version)| (base, Some(version)))
}

/// Splits `devel/foo@py312~docs` into the port and its flavor. A subpackage, such as `docs` here,
/// is built together with its port, and counts as that port.
pub fn split_origin(origin: &str) -> (&str, Option<&str>) {
    let without_subpackage = origin.split('~').next().unwrap_or(origin);
    match without_subpackage.split_once('@') {
        Some((port, flavor)) => (port, Some(flavor).filter(|flavor| !flavor.is_empty())),
        None => (without_subpackage, None),
    }
}

/// The flavor that a package's prefix suggests: `py312` for `py312-foo-1.0`. It is a guess for when
/// neither a log nor build data says, since some ports have the prefix and no flavors.
pub fn flavor_in_prefix(package: &str) -> Option<&str> {
    let prefix = package.split('-').next().unwrap_or_default();
    (language_and_version(prefix).is_some() && package.matches('-').count() > 1).then_some(prefix)
}

/// Splits the flavor `py312` into `py` and 312.
fn language_and_version(flavor: &str) -> Option<(&str, u32)> {
    ["py", "php", "lua"].into_iter().find_map(|language| {
        let digits = flavor
            .strip_prefix(language)
            .filter(|rest| !rest.starts_with('+'))?;
        Some((language, digits.parse().ok()?))
    })
}

/// Returns whether `newer` is for a later version of the same language, as `py312` is after
/// `py311`.
pub fn is_later_flavor(newer: &str, older: &str) -> bool {
    language_and_version(newer)
        .zip(language_and_version(older))
        .is_some_and(|(newer, older)| newer.0 == older.0 && newer.1 > older.1)
}

/// Returns whether two versions differ in PORTREVISION and in nothing else, as `1.2,1` and
/// `1.2_3,1` do.
pub fn differ_only_in_revision(one: &str, other: &str) -> bool {
    fn without_revision(version: &str) -> (&str, Option<&str>) {
        let upstream = version.split(['_', ',']).next().unwrap_or(version);
        (upstream, version.split_once(',').map(|(_, epoch)| epoch))
    }
    one != other && without_revision(one) == without_revision(other)
}

/// The three names that poudriere joins into a target's, such as `144amd64-default-foo`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JailNames {
    pub jailname: String,
    pub ptname: String,
    /// This is empty if the jail is built without a set.
    pub setname: String,
}

impl JailNames {
    /// Splits a target's name where build data has not given its parts. Each part may hold dashes,
    /// so the tree is taken to be `default` or `quarterly` if the name has that, and else its last
    /// word.
    pub fn guess(target: &str) -> Option<JailNames> {
        let words: Vec<_> = target.split('-').collect();
        let usual = words
            .iter()
            .rposition(|word| ["default", "quarterly"].contains(word));
        let tree = Some(usual.unwrap_or(words.len() - 1)).filter(|tree| *tree > 0)?;
        Some(JailNames {
            jailname: words[..tree].join("-"),
            ptname: words[tree].to_owned(),
            setname: words[tree + 1..].join("-"),
        })
    }

    /// The command that builds a port in this jail. People paste it into a shell, so there is none
    /// for a name that a shell could act on.
    pub fn testport(&self, port: &str, flavor: Option<&str>) -> Option<String> {
        let JailNames {
            jailname,
            ptname,
            setname,
        } = self;
        let set = Some(setname.as_str()).filter(|set| !set.is_empty());
        let is_safe = [jailname, ptname, port]
            .into_iter()
            .chain(set)
            .chain(flavor)
            .all(is_plain_word);
        let set = set.map(|set| format!(" -z {set}")).unwrap_or_default();
        let flavor = flavor
            .map(|flavor| format!("@{flavor}"))
            .unwrap_or_default();
        is_safe
            .then(|| format!("poudriere testport -j {jailname} -p {ptname}{set} -o {port}{flavor}"))
    }
}

/// `1.2` of `1.2_3,1`: a rebuild with a new revision is not a new version.
pub fn upstream_version(version: &str) -> &str {
    version.split(['_', ',']).next().unwrap_or(version)
}

/// The PORTREVISION: 3 of `1.2_3,1`, and 0 of `1.2`.
pub fn revision(version: &str) -> u32 {
    let without_epoch = version.split(',').next().unwrap_or(version);
    without_epoch
        .split_once('_')
        .and_then(|(_, revision)| revision.parse().ok())
        .unwrap_or(0)
}

/// Orders versions by their epoch, and then by their numbers up to the first letter.
pub fn version_order(version: &str) -> (Option<u64>, Vec<u64>) {
    let epoch = version
        .split_once(',')
        .and_then(|(_, epoch)| epoch.parse().ok());
    let numbers = version
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()
        .unwrap_or_default();
    (
        epoch,
        numbers
            .split('.')
            .map_while(|number| number.parse().ok())
            .collect(),
    )
}

/// The leading numbers of a version, by which two can be compared: 3 and 12 of `3.12rc1_2`.
pub fn version_numbers(version: &str) -> Vec<u64> {
    version_order(version.rsplit(':').next().unwrap_or(version)).1
}

/// Returns whether `package` is `name` or a part of it, as `cmake-core` is of `cmake`.
pub fn is_package_of(name: &str, package: &str) -> bool {
    let (first, part) = package.split_once('-').unwrap_or((package, ""));
    first.eq_ignore_ascii_case(name)
        && [
            "", "core", "libs", "lite", "devel", "dev", "all", "jdk", "nightly",
        ]
        .contains(&part)
}

pub fn is_c_compiler(package: &str) -> bool {
    ["llvm", "clang", "gcc", "g++"]
        .iter()
        .any(|compiler| is_package_of(compiler, package))
}

/// The cluster names a build after its ports tree's commit, and on CURRENT `p<ports>_s<source>`.
pub fn commit_in_build_name(name: &str) -> Option<&str> {
    let hash = name
        .strip_prefix('p')
        .and_then(|rest| rest.split_once("_s"))
        .map_or(name, |(ports, _)| ports);
    (hash.len() >= 10 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_loses_its_subpackage_and_gives_its_flavor() {
        assert_eq!(split_origin("www/a~docs"), ("www/a", None));
        assert_eq!(split_origin("www/a@nox11~docs"), ("www/a", Some("nox11")));
    }

    #[test]
    fn an_epoch_is_more_than_a_revision() {
        assert!(differ_only_in_revision("1.2,1", "1.2_3,1"));
        for other in ["1.2", "1.2,1", "1.3_1"] {
            assert!(!differ_only_in_revision("1.2", other), "{other}");
        }
    }

    #[test]
    fn without_build_data_the_usual_trees_split_a_name() {
        for (target, flags) in [
            ("main-amd64-default", "-j main-amd64 -p default"),
            ("144amd64-quarterly-a-b", "-j 144amd64 -p quarterly -z a-b"),
            ("12-0-i386-local", "-j 12-0-i386 -p local"),
        ] {
            let command = JailNames::guess(target).unwrap().testport("a/b", None);
            assert_eq!(
                command.unwrap(),
                format!("poudriere testport {flags} -o a/b")
            );
        }
    }
}
