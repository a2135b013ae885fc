//! Lists what differs between the inputs of two builds.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::mentions::Names;
use super::{Change, Size, What};
use crate::diagnose::{BuildInputs, Dependency};
use crate::poudriere::packages::{PackageName, without_numbers};

/// The changes from `good` to `bad`: the port, the jail, the options, and the dependencies by
/// name. What either log does not say is no change.
pub fn changes(good: &BuildInputs, bad: &BuildInputs) -> Vec<Change> {
    let mut changes = dependency_changes(good, bad);
    if let Some((from, to)) = differing(&good.version, &bad.version) {
        changes.push(Change::new(What::Port, "port", Some(from), Some(to)));
    } else if let Some((from, to)) = differing(&good.port_commit, &bad.port_commit) {
        // git abbreviates a hash to more digits as the tree grows.
        if !from.starts_with(to) && !to.starts_with(from) {
            let change = Change::new(What::Port, "port", Some(from), Some(to));
            changes.push(Change {
                size: Size::Revision,
                ..change
            });
        }
    }
    if let Some((from, to)) = differing(&good.jail, &bad.jail) {
        changes.push(Change::new(What::Jail, "jail", Some(from), Some(to)));
    }
    if let Some((before, after)) = good.options.as_ref().zip(bad.options.as_ref()) {
        let word = |is_on: &bool| if *is_on { "on" } else { "off" };
        for option in BTreeSet::from_iter(before.keys().chain(after.keys())) {
            let from = before.get(option).map(word);
            let to = after.get(option).map(word);
            if from != to {
                changes.push(Change::new(What::Option, option, from, to));
            }
        }
    }
    changes.sort();
    changes
}

fn differing<'a>(from: &'a Option<String>, to: &'a Option<String>) -> Option<(&'a str, &'a str)> {
    from.as_deref()
        .zip(to.as_deref())
        .filter(|(from, to)| from != to)
}

impl Change {
    fn new(what: What, name: &str, from: Option<&str>, to: Option<&str>) -> Change {
        let mut names = Names::default();
        names.add_package(name);
        Change {
            what,
            name: name.to_owned(),
            from: from.map(String::from),
            to: to.map(String::from),
            size: from
                .zip(to)
                .map_or(Size::Major, |(from, to)| Size::between(from, to)),
            direct: true,
            is_part_of_parent: false,
            names,
        }
    }

    fn of_dependency(name: &str, from: Option<&Dependency>, to: Option<&Dependency>) -> Change {
        let mut change = Change::new(
            What::Dependency,
            name,
            from.map(|old| &*old.version),
            to.map(|new| &*new.version),
        );
        from.iter()
            .chain(&to)
            .filter_map(|dependency| dependency.file.as_ref())
            .for_each(|file| change.names.add_file(file));
        Change {
            direct: from.iter().chain(&to).any(|dependency| dependency.direct),
            ..change
        }
    }
}

impl Size {
    fn between(from: &str, to: &str) -> Size {
        let (from, to) = (upstream_parts(from), upstream_parts(to));
        match from
            .iter()
            .zip(&to)
            .take_while(|(old, new)| old == new)
            .count()
        {
            _ if from == to => Size::Revision,
            0 => Size::Major,
            1 => Size::Minor,
            _ => Size::Patch,
        }
    }
}

/// `1` and `2` of FreeBSD's `1.2_3,1` and of Debian's `4:1.2-3`.
fn upstream_parts(version: &str) -> Vec<&str> {
    let without_epoch = version.rsplit(':').next().unwrap_or(version);
    let upstream = without_epoch
        .split(['_', ',', '-'])
        .next()
        .unwrap_or(version);
    upstream.split('.').collect()
}

/// The dependencies that have one name, as only the good build has them and as only the bad one.
#[derive(Default)]
struct Sides<'a> {
    before: Vec<&'a Dependency>,
    after: Vec<&'a Dependency>,
}

/// Packages are matched by their names first. Those that are left are matched without the numbers
/// in their names, so that `libfoo1` to `libfoo2` is one change.
fn dependency_changes(good: &BuildInputs, bad: &BuildInputs) -> Vec<Change> {
    let mut changes = Vec::new();
    let unmatched = Sides {
        before: only_in(good, bad),
        after: only_in(bad, good),
    };
    let mut left = unmatched.pair(PackageName::of, &mut changes);
    // If an upgrade of glib swaps pcre for pcre2, that is glib's change, and no upgrade of pcre.
    let of_parents: Vec<_> = left
        .before
        .extract_if(.., |old| upgraded_ancestor(old, good, &changes).is_some())
        .collect();
    let mut left = left.pair(|name| without_numbers(PackageName::of(name)), &mut changes);
    left.before.extend(of_parents);
    let name = |dependency: &Dependency| PackageName::of(&dependency.name).name;
    let gone = left
        .before
        .iter()
        .filter(|old| old.stage < bad.listed_before)
        .map(|old| (*old, good, (Some(*old), None)));
    let added = left
        .after
        .iter()
        .filter(|new| new.stage < good.listed_before)
        .map(|new| (*new, bad, (None, Some(*new))));
    for (dependency, build, (from, to)) in gone.chain(added) {
        let mut change = Change::of_dependency(&name(dependency), from, to);
        if let Some(parent) = upgraded_ancestor(dependency, build, &changes) {
            changes[parent].names.add_package(&change.name);
            change.is_part_of_parent = true;
        }
        changes.push(change);
    }
    changes
}

/// Returns the index of the change that upgraded the nearest package through which `dependency`
/// came into `build`, if one of those was upgraded.
fn upgraded_ancestor(
    dependency: &Dependency,
    build: &BuildInputs,
    changes: &[Change],
) -> Option<usize> {
    let parent_of = |child: &&Dependency| {
        build
            .dependencies
            .iter()
            .find(|other| Some(&other.name) == child.parent.as_ref())
    };
    // The limit ends a loop in a damaged log.
    std::iter::successors(parent_of(&dependency), parent_of)
        .take(16)
        .find_map(|ancestor| {
            let name = PackageName::of(&ancestor.name).name;
            changes.iter().position(|change| {
                change.name == name && change.size > Size::Revision && change.upgrade().is_some()
            })
        })
}

/// The dependencies of `these` that `others` lacks in that version, each once.
fn only_in<'a>(these: &'a BuildInputs, others: &'a BuildInputs) -> Vec<&'a Dependency> {
    let key = |dependency: &'a Dependency| (&dependency.name, &dependency.version);
    let mut seen: HashSet<_> = others.dependencies.iter().map(key).collect();
    these
        .dependencies
        .iter()
        .filter(|dependency| seen.insert(key(dependency)))
        .collect()
}

impl<'a> Sides<'a> {
    /// Adds a change for each pair that `name_of` gives one name, and returns what has no partner.
    fn pair(self, name_of: impl Fn(&str) -> PackageName, changes: &mut Vec<Change>) -> Sides<'a> {
        let mut by_name: BTreeMap<PackageName, Sides> = BTreeMap::new();
        for old in self.before {
            by_name
                .entry(name_of(&old.name))
                .or_default()
                .before
                .push(old);
        }
        for new in self.after {
            by_name
                .entry(name_of(&new.name))
                .or_default()
                .after
                .push(new);
        }
        let mut left = Sides::default();
        for (package, mut sides) in by_name {
            sides.before.sort_by_key(|old| &old.name);
            sides.after.sort_by_key(|new| &new.name);
            let pairs = sides.before.len().min(sides.after.len());
            for (old, new) in sides.before.drain(..pairs).zip(sides.after.drain(..pairs)) {
                // The same version for another Python is that Python's change, not its own.
                if old.version != new.version {
                    changes.push(Change::of_dependency(&package.name, Some(old), Some(new)));
                }
            }
            left.before.append(&mut sides.before);
            left.after.append(&mut sides.after);
        }
        left
    }
}
