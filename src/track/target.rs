//! What the names of targets say, alone and together.

use super::Failure;
use crate::globs::Globs;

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
    /// The major version of FreeBSD, if the name has it.
    pub major: Option<u32>,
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
    /// What people say of it, the most telling first.
    pub fn traits(&self) -> Vec<&'static str> {
        let mut traits = Vec::from_iter(self.arch.map(|(written, _)| written));
        for (word, is_so) in [
            ("32-bit", self.is_32_bit),
            ("main", self.main),
            ("quarterly", self.quarterly),
        ] {
            if is_so {
                traits.push(word);
            }
        }
        traits
    }

    /// The ports tree's `ARCH`.
    pub fn ports_arch(&self) -> Option<&'static str> {
        self.arch.map(|(_, ports)| ports)
    }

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

/// A trait that all of `these` targets have, and none of the `others`.
pub fn telling_trait<'a>(
    these: impl IntoIterator<Item = &'a String>,
    others: impl IntoIterator<Item = &'a String>,
) -> Option<&'static str> {
    let mut these = these.into_iter().map(|name| Target::parse(name).traits());
    let mut traits = these.next()?;
    for own in these {
        traits.retain(|word| own.contains(word));
    }
    for other in others.into_iter().map(|name| Target::parse(name).traits()) {
        traits.retain(|word| !other.contains(word));
    }
    traits.first().copied()
}

/// Targets as people name them: by a glob, a part of the name such as `i386`, or `32-bit`.
#[derive(Clone, Debug)]
pub struct TargetPattern {
    pub text: String,
    globs: Globs,
}

impl std::str::FromStr for TargetPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<TargetPattern, String> {
        let text = text.trim().to_lowercase();
        if text.is_empty() {
            return Err("write a target's name, a part of it, or a glob".into());
        }
        Ok(TargetPattern {
            globs: Globs::new(&[&text])?,
            text,
        })
    }
}

impl TargetPattern {
    pub fn matches(&self, name: &str) -> bool {
        let traits = Target::parse(name).traits();
        self.globs.matches(name)
            || name.to_lowercase().contains(&self.text)
            || traits.contains(&self.text.as_str())
    }

    /// Says that the failure fails on no other target. Of one that has ended, all targets count.
    pub fn has_all_of(&self, failure: &Failure) -> bool {
        let is_open = failure.failing().next().is_some();
        failure
            .spots
            .iter()
            .filter(|spot| spot.end.is_none() || !is_open)
            .all(|spot| self.matches(&spot.target))
    }
}
