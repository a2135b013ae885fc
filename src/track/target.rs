//! What the names of targets say, alone and together.

use std::collections::BTreeSet;

use super::Failure;

/// As written in target names, the ports tree's ARCH for it, and whether it has 32 bits.
/// Longer names come before those that they contain.
const ARCHITECTURES: [(&str, &str, bool); 13] = [
    ("amd64", "amd64", false),
    ("x86_64", "amd64", false),
    ("arm64", "aarch64", false),
    ("aarch64", "aarch64", false),
    ("i386", "i386", true),
    ("i686", "i386", true),
    ("armv7", "armv7", true),
    ("armv6", "armv6", true),
    ("powerpc64le", "powerpc64le", false),
    ("powerpc64", "powerpc64", false),
    ("powerpc", "powerpc", true),
    ("riscv64", "riscv64", false),
    ("mips64", "mips64", false),
];

pub struct Target {
    /// As the name spells it, and as the ports tree does.
    arch: Option<(&'static str, &'static str)>,
    is_32_bit: bool,
    pub main: bool,
    pub quarterly: bool,
    major: Option<u32>,
}

impl Target {
    pub fn parse(name: &str) -> Target {
        let arch = ARCHITECTURES
            .iter()
            .find(|(written, ..)| name.contains(written));
        // `151amd64` is 15.1.
        let release = name
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|digits| digits.parse::<u32>().ok());
        Target {
            arch: arch.map(|(written, ports, _)| (*written, *ports)),
            is_32_bit: arch.is_some_and(|(.., is_32_bit)| *is_32_bit),
            main: name.starts_with("main-") || name.starts_with("head-"),
            quarterly: name.contains("-quarterly"),
            major: release.map(|release| if release >= 80 { release / 10 } else { release }),
        }
    }
}

impl Target {
    /// How many of the architecture, the release and the branch two targets share.
    pub fn likeness(&self, other: &Target) -> usize {
        let same_release = (self.main, self.major) == (other.main, other.major);
        [
            self.arch == other.arch,
            same_release,
            self.quarterly == other.quarterly,
        ]
        .into_iter()
        .filter(|same| *same)
        .count()
    }
}

fn only<T: Ord>(values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let mut values: BTreeSet<_> = values.collect();
    if values.len() == 1 {
        values.pop_first()?
    } else {
        None
    }
}

/// What several targets have in common, such as `32-bit` or `main`.
pub fn in_common(names: &[&str]) -> Option<String> {
    let targets: Vec<_> = names.iter().map(|name| Target::parse(name)).collect();
    let all = |test: fn(&Target) -> bool, word| targets.iter().all(test).then_some(word);
    let arch = only(targets.iter().map(|target| Some(target.arch?.0)))
        .or(all(|target| target.is_32_bit, "32-bit"));
    let traits: Vec<_> = [
        arch,
        all(|target| target.main, "main"),
        all(|target| target.quarterly, "quarterly"),
    ]
    .into_iter()
    .flatten()
    .collect();
    (targets.len() > 1 && !traits.is_empty()).then(|| traits.join(" and "))
}

/// Lines for the port's Makefile that mark it broken where it fails, and nowhere else if they can.
pub fn broken_lines(failure: &Failure, reason: &str) -> Vec<String> {
    let targets: Vec<_> = failure
        .failing()
        .map(|spot| (Target::parse(&spot.target), spot.os_major))
        .collect();
    let arches = || targets.iter().map(|(target, _)| Some(target.arch?.1));
    let major = only(
        targets
            .iter()
            .map(|(target, logged)| logged.or(target.major)),
    );
    let suffixes: BTreeSet<_> = match (only(arches()), major) {
        // Most builds are amd64, so one release of it says more about the release.
        (Some("amd64"), Some(major)) => [format!("_FreeBSD_{major}")].into(),
        (Some(arch), _) => [format!("_{arch}")].into(),
        _ if targets.iter().all(|(target, _)| target.is_32_bit) => {
            arches().flatten().map(|arch| format!("_{arch}")).collect()
        }
        (None, Some(major)) => [format!("_FreeBSD_{major}")].into(),
        (None, None) => [String::new()].into(),
    };
    // make expands `$` and ends the line at `#`; the shell that prints it would run a backquote.
    let reason = reason
        .replace(['`', '"'], "'")
        .replace('\\', "/")
        .replace('$', "$$")
        .replace('#', "\\#");
    suffixes
        .into_iter()
        .map(|suffix| format!("BROKEN{suffix}=\t{reason}"))
        .collect()
}
