//! What the names of targets say, alone and together.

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
    pub is_32_bit: bool,
    /// The jail runs FreeBSD-CURRENT, whose jails are called `main-`.
    pub main: bool,
    /// Which branch of the ports tree it builds, if its name says.
    pub latest: bool,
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
            latest: name.contains("-default") && !name.contains("-quarterly"),
            quarterly: name.contains("-quarterly"),
            major: release.map(|release| if release >= 80 { release / 10 } else { release }),
        }
    }
}

impl Target {
    /// What people say of it, the most telling first.
    pub fn traits(&self) -> Vec<&'static str> {
        let traits = [
            self.main.then_some("CURRENT"),
            self.arch.map(|(written, _)| written),
            self.is_32_bit.then_some("32-bit"),
            self.quarterly.then_some("quarterly"),
            self.latest.then_some("latest"),
        ];
        traits.into_iter().flatten().collect()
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

/// A trait that all of `these` targets have and none of the `others`, or failing that, two traits
/// that none of the others has together.
pub fn telling_trait<'a>(
    these: impl IntoIterator<Item = &'a String>,
    others: impl IntoIterator<Item = &'a String>,
) -> Option<String> {
    let mut these = these.into_iter().map(|name| Target::parse(name).traits());
    let mut traits = these.next()?;
    for own in these {
        traits.retain(|word| own.contains(word));
    }
    // Most jails are amd64, so quarterly says more than that.
    if traits.contains(&"quarterly") {
        traits.sort_by_key(|word| *word == "amd64");
    }
    let others: Vec<_> = others
        .into_iter()
        .map(|name| Target::parse(name).traits())
        .collect();
    let singles = traits.iter().map(|word| vec![*word]);
    let pairs = traits
        .iter()
        .skip(1)
        .filter_map(|word| Some(vec![*traits.first()?, *word]));
    singles
        .chain(pairs)
        .find(|words| {
            !others
                .iter()
                .any(|other| words.iter().all(|word| other.contains(word)))
        })
        .map(|words| words.join(" "))
}

/// A jail's name, taken apart: `144amd64-default` is 14.4 and `amd64-default`.
struct Release<'a> {
    major: u32,
    minor: u32,
    rest: &'a str,
}

impl Release<'_> {
    fn of(target: &str) -> Option<Release<'_>> {
        let digits = target.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = target.split_at(digits);
        let number: u32 = number.parse().ok().filter(|_| digits == 3)?;
        Some(Release {
            major: number / 10,
            minor: number % 10,
            rest,
        })
    }
}

/// Returns whether `newer` has the major version, architecture and tree of `older`, and a higher
/// minor.
pub fn may_succeed(newer: &str, older: &str) -> bool {
    Release::of(newer)
        .zip(Release::of(older))
        .is_some_and(|(newer, older)| {
            newer.major == older.major && newer.rest == older.rest && newer.minor > older.minor
        })
}
