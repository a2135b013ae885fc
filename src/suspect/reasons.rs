//! Decides whether the failed step gives a reason to blame a change.
//!
//! A wrong name costs a maintainer an hour, and a missing one costs nothing. So a change is a
//! suspect only for a reason that can be checked against the log, and only the strongest reason
//! counts.

use super::change::{Change, Size, Strength, What, is_commit};
use super::mentions::{Mentions, Names};
use crate::base::sanitize::clip;
use crate::diagnose::{
    BuildInputs, Category, Culprit, Dependency, Diagnosis, Family, Nearby, is_installed,
};
use crate::poudriere::names::{is_c_compiler, is_package_of, version_numbers, version_order};
use crate::poudriere::packages::PackageName;

/// Every error names the tools that print it, so those are suspects only for their known breakages.
const TOOLS: [&str; 21] = [
    "autoconf",
    "automake",
    "binutils",
    "clang",
    "cmake",
    "cython",
    "g++",
    "gcc",
    "gmake",
    "go",
    "libtool",
    "llvm",
    "meson",
    "ninja",
    "openjdk",
    "perl",
    "pkgconf",
    "python",
    "ruby",
    "rust",
    "setuptools",
];

type Ground = (Strength, String);

/// The parts of a failed step that can name a package.
pub(super) struct FailedStep<'a> {
    category: Option<Category>,
    family: Option<&'a Family>,
    /// The file that has the error. It is empty if the headline names none.
    place: &'a str,
    /// The base system's header that has the error, or to which a note under the error points.
    base_header: Option<&'a str>,
    /// CMake itself, and no `message` or search, has refused one of the port's own files.
    is_in_own_cmake_file: bool,
    /// The error says that something is not there, which is no fault of the tool that says so.
    lacks_something: bool,
    /// The packages that the failed build had.
    installed: &'a [Dependency],
    /// The rows of the excerpt, if the error asks for a version of something and sets no upper
    /// limit.
    wants_newer: Vec<&'a str>,
    /// Strongest first: a kind of reason, the names that it has, and the words that introduce one.
    mentions: Vec<(Strength, Mentions<'a>, &'static str)>,
}

impl<'a> FailedStep<'a> {
    pub fn new(diagnosis: &'a Diagnosis, bad: &'a BuildInputs) -> FailedStep<'a> {
        let headline = diagnosis.headline.as_ref().map_or("", |line| &line.text);
        let (place, message) = split_place(headline).unwrap_or(("", headline));
        // A program that reports what is missing is not to blame for that.
        let is_about_absence = matches!(
            diagnosis.category,
            Some(Category::Dependency | Category::MissingFile | Category::Plist)
        );
        let message = match message.split_once(": ") {
            Some((program, rest))
                if is_about_absence && rest.contains(": ") && !program.contains(' ') =>
            {
                rest
            }
            _ => message,
        };
        let is_prose = !matches!(diagnosis.category, Some(Category::Compile | Category::Link));
        let rows = || diagnosis.excerpt.iter().map(|line| line.text.trim());
        let below = || rows().skip_while(|row| *row != headline).skip(1);
        let source_line = below()
            .take(1)
            .filter(|row| !is_prose && split_place(row).is_none() && !row.starts_with(">>>"));
        let cmake_file = rows().filter_map(|row| {
            row.strip_prefix("CMake Error at ")?
                .split(':')
                .next()?
                .rsplit('/')
                .next()
        });
        let last_frame = rows()
            .filter_map(|row| row.strip_prefix("File \"")?.split('"').next())
            .next_back();
        let noted_in_excerpt = below()
            .filter(|row| row.contains(": note: "))
            .filter_map(|row| Some(split_place(row)?.0))
            .filter(|file| is_installed(file));
        let nearby = |kind| bad.surroundings.texts(kind);
        let (installed_files, own): (Vec<_>, Vec<_>) = [place]
            .into_iter()
            .chain(last_frame)
            .partition(|file| is_installed(file));
        let own_name = own
            .into_iter()
            .take(1)
            .filter(|file| !file.starts_with("/usr/"))
            .filter_map(|file| file.rsplit('/').next());
        use Strength::*;
        FailedStep {
            category: diagnosis.category,
            family: diagnosis.family.as_ref(),
            place,
            base_header: [place]
                .into_iter()
                .chain(
                    below()
                        .take_while(|row| !row.contains("error: ") && !row.contains("warning: "))
                        .filter(|row| row.contains(": note: "))
                        .filter_map(|row| Some(split_place(row)?.0)),
                )
                .find(|file| file.starts_with("/usr/include/")),
            is_in_own_cmake_file: diagnosis.category == Some(Category::Configure)
                && rows()
                    .filter_map(|row| row.strip_prefix("CMake Error at "))
                    .any(|at| {
                        !at.starts_with('/') && !at.contains("(message)") && !at.contains("(find_")
                    }),
            lacks_something: is_about_absence
                || ["not found", "not find", "not exist"]
                    .iter()
                    .any(|words| message.contains(words)),
            installed: &bad.dependencies,
            wants_newer: rows()
                .filter(|_| headline.contains(">=") && !headline.contains('<'))
                .collect(),
            mentions: vec![
                (
                    Place,
                    Mentions::of(installed_files, false),
                    "the error is in its file",
                ),
                (
                    Message,
                    Mentions::of([message], is_prose),
                    "the error names",
                ),
                (
                    Note,
                    Mentions::of(nearby(Nearby::NotedFile).chain(noted_in_excerpt), false),
                    "a note under the error points to",
                ),
                (
                    IncludeOrCheck,
                    Mentions::of(nearby(Nearby::Include), false),
                    "the error is reached through",
                ),
                (
                    IncludeOrCheck,
                    Mentions::of(nearby(Nearby::FailedCheck), true),
                    "the last failed check is for",
                ),
                (
                    IncludeOrCheck,
                    Mentions::of(cmake_file, false),
                    "the error is in",
                ),
                (
                    LaterError,
                    Mentions::of(nearby(Nearby::LaterError), false),
                    "a later error of the same command names",
                ),
                (
                    SourceLine,
                    Mentions::of(source_line, false),
                    "the line with the error uses",
                ),
                (
                    Warning,
                    Mentions::of(nearby(Nearby::LaterSource), false),
                    "the line of a later error uses",
                ),
                (
                    Warning,
                    Mentions::of(
                        nearby(Nearby::Warning).filter(|_| diagnosis.is_about_code()),
                        false,
                    ),
                    "a warning before the error names",
                ),
                (
                    CommandFlag,
                    Mentions::of(
                        nearby(Nearby::Flag).filter(|_| diagnosis.is_about_code()),
                        false,
                    ),
                    "the failing command has",
                ),
                (
                    OwnFileName,
                    Mentions::of(own_name, false),
                    "the error is in",
                ),
            ],
        }
    }

    /// Returns the strongest reason to blame one of the `changes`, if there is any.
    pub fn against(&self, change: &Change, changes: &[Change]) -> Option<Ground> {
        use Category::{Checksum, Fetch, Patch};
        // These phases read only the port's own files and its distfiles.
        let is_before_build = matches!(self.category, Some(Fetch | Checksum | Patch));
        match change.what {
            _ if self.category.is_none_or(|category| {
                category.blames_builder() || category == Category::Timeout
            }) =>
            {
                None
            }
            What::Port => self.against_port(change, is_before_build),
            _ if is_before_build || change.size == Size::Revision => None,
            What::Jail => self.against_jail(change, changes),
            What::Option => self
                .by_name(change)
                .filter(|(strength, _)| *strength >= Strength::IncludeOrCheck),
            What::Dependency if change.is_part_of_parent || self.is_too_old(change) => None,
            What::Dependency if TOOLS.iter().any(|tool| is_package_of(tool, &change.name)) => self
                .as_named_tool(change)
                .or_else(|| self.as_known_culprit(change))
                .or_else(|| self.as_refusing_tool(change, changes)),
            What::Dependency => self
                .as_known_culprit(change)
                .or_else(|| self.as_library(change, changes)),
        }
    }

    fn by_name(&self, change: &Change) -> Option<Ground> {
        self.mentions
            .iter()
            .find_map(|(strength, mentions, words)| {
                let by_first_word = |name| {
                    mentions
                        .find(std::slice::from_ref(name))
                        .filter(|_| !self.is_anothers(name))
                };
                let word = mentions
                    .find(&change.names.own)
                    .filter(|word| !self.means_wrapped_library(change, mentions, word))
                    .or_else(|| change.names.first_words.iter().find_map(by_first_word))?;
                Some((*strength, format!("{words} {}", clip(word, 80))))
            })
    }

    /// Returns whether the change is of a language's module, and `word` also names an installed
    /// library, as `yaml_parse` names both pyyaml and libyaml. A compiler or a linker means the
    /// library.
    fn means_wrapped_library(&self, change: &Change, mentions: &Mentions, word: &str) -> bool {
        let is_changed_module = |package: &Dependency| {
            let parsed = PackageName::of(&package.name);
            parsed.is_module() && parsed.name == change.name
        };
        let is_other_library = |package: &Dependency| {
            let parsed = PackageName::of(&package.name);
            !parsed.is_module()
                && parsed.name != change.name
                && mentions.find(&Names::of_dependency(package).own) == Some(word)
        };
        matches!(self.category, Some(Category::Compile | Category::Link))
            && self.installed.iter().any(is_changed_module)
            && self.installed.iter().any(is_other_library)
    }

    /// Returns whether a tool or an installed package has this name as its own.
    fn is_anothers(&self, name: &String) -> bool {
        TOOLS.contains(&name.as_str())
            || self
                .installed
                .iter()
                .any(|package| Names::of_dependency(package).own.contains(name))
    }

    /// Returns whether the error finds even the package's new version too old. Its upgrade is then
    /// no cause.
    fn is_too_old(&self, change: &Change) -> bool {
        change
            .upgrade()
            .is_some_and(|(_, version)| self.wants_newer.iter().any(|row| row.contains(version)))
    }

    /// A package's reason by its name. A patch release seldom breaks a build, so it needs more than
    /// a flag, and it weighs less than an update of the port.
    fn as_library(&self, change: &Change, changes: &[Change]) -> Option<Ground> {
        let (strength, words) = self.by_name(change)?;
        let is_explained = self.family.is_some_and(Family::is_about_system);
        match change.size {
            _ if is_explained && strength < Strength::IncludeOrCheck => None,
            Size::Patch if strength <= Strength::CommandFlag => None,
            Size::Patch if strength <= Strength::Message && has_port_update(changes) => {
                Some((strength.min(Strength::SourceLine), words))
            }
            _ => Some((strength, words)),
        }
    }

    /// A tool counts by its name only if it has gone, or if it is LLVM and the code uses its
    /// library.
    fn as_named_tool(&self, change: &Change) -> Option<Ground> {
        let is_library = is_package_of("llvm", &change.name)
            && matches!(self.category, Some(Category::Compile | Category::Link));
        self.by_name(change).filter(|(strength, words)| {
            *strength == Strength::Message
                && (change.to.is_none() || (is_library && !words.contains('/')))
        })
    }

    /// The tool that has refused the port's own files has a new major version, and the port has not
    /// changed. This is the weakest of reasons, so any other goes before it.
    fn as_refusing_tool(&self, change: &Change, changes: &[Change]) -> Option<Ground> {
        let is_its_error = if is_package_of("cython", &change.name) {
            [".pyx", ".pxd", ".pxi"]
                .iter()
                .any(|end| self.place.ends_with(end))
        } else {
            is_package_of("cmake", &change.name) && self.is_in_own_cmake_file
        };
        let is_port_unchanged = changes
            .iter()
            .all(|other| !matches!(other.what, What::Port | What::Option));
        let is_upgrade = change.size == Size::Major
            && change.from.as_deref().map(version_order) < change.to.as_deref().map(version_order)
            && change.from.is_some();
        (is_its_error
            && !self.lacks_something
            && is_upgrade
            && is_port_unchanged
            && !is_installed(self.place))
        .then(|| {
            (
                Strength::OwnFileName,
                "it refuses the port's own files, which have not changed".into(),
            )
        })
    }

    fn against_port(&self, change: &Change, is_before_build: bool) -> Option<Ground> {
        // Set against another branch, the port may be the older one.
        let order = |version: &Option<String>| version.as_deref().map(version_order);
        let is_update = change.size > Size::Revision && order(&change.from) <= order(&change.to);
        let is_commit =
            change.to.as_deref().is_some_and(is_commit) && change.size == Size::Revision;
        let is_known = self
            .family
            .is_some_and(|family| family.culprits().any(|culprit| culprit.package == "port"));
        let (strength, words) = match self.category {
            _ if !is_update && !is_commit => return None,
            _ if is_before_build => (
                Strength::Place,
                "it failed on the port's own distfiles or patches",
            ),
            Some(Category::Plist) => (Strength::InUpdatedPort, "its packing list no longer fits"),
            _ if !is_update || is_installed(self.place) => return None,
            _ if is_known => (
                Strength::KnownBreakage,
                "the new version needs a newer tool than it gets",
            ),
            _ if self.place.starts_with("/usr/") || self.place.is_empty() => (
                Strength::PortUpdated,
                "the new version is the first to fail",
            ),
            _ => (
                Strength::InUpdatedPort,
                "the error is in the new version's own code",
            ),
        };
        Some((strength, words.into()))
    }

    /// FreeBSD's base system holds the C compiler, the linker and the C++ library.
    fn against_jail(&self, change: &Change, changes: &[Change]) -> Option<Ground> {
        let version = |version: &Option<String>| {
            version
                .as_ref()
                .and_then(|version| version.parse::<u32>().ok())
        };
        let (from, to) = (version(&change.from), version(&change.to));
        // CURRENT's version moves every few days, mostly without any effect on ports.
        let is_new_release = from.map(|from| from / 1000) != to.map(|to| to / 1000);
        let may_be_cause = is_new_release || !self.family.is_some_and(Family::is_about_system);
        if to < from {
            return None;
        }
        // Any code can provoke an error inside the C++ library's templates.
        if may_be_cause && self.place.starts_with("/usr/include/") && !self.place.contains("/c++/")
        {
            return Some((
                Strength::LikelyCompiler,
                format!("the error is in its file {}", self.place),
            ));
        }
        let Some(family) = self
            .family
            .filter(|family| family.culprits().any(|culprit| culprit.package == "llvm"))
        else {
            return self.as_only_change(changes);
        };
        let words = "a newer compiler in the base system is known to bring this error".into();
        if !family.can_come_from_library() {
            let strength = if is_new_release {
                Strength::KnownBreakage
            } else {
                Strength::IncludeOrCheck
            };
            return Some((strength, words));
        }
        let has_other_upgrade = changes
            .iter()
            .any(|other| other.what != What::Jail && other.size > Size::Revision);
        match is_new_release {
            true => Some((Strength::CommandFlag, words)),
            false => (!has_other_upgrade).then_some((Strength::OwnFileName, words)),
        }
    }

    /// The error leads into a header of the base system, which is all that has changed.
    fn as_only_change(&self, changes: &[Change]) -> Option<Ground> {
        let is_rebuild =
            |other: &Change| other.what == What::Dependency && other.size == Size::Revision;
        let is_alone = changes
            .iter()
            .all(|other| other.what == What::Jail || is_rebuild(other));
        let header = self.base_header.filter(|_| is_alone)?;
        let words = format!("the error leads to its file {header}, and nothing else has changed");
        Some((Strength::OwnFileName, words))
    }

    fn as_known_culprit(&self, change: &Change) -> Option<Ground> {
        let family = self.family?;
        let (from, to) = (
            version_numbers(change.from.as_ref()?),
            version_numbers(change.to.as_ref()?),
        );
        let is_compiler = is_c_compiler(&change.name);
        let brings_it = |culprit: Culprit| match &culprit.since[..] {
            // A compiler that only another dependency brings in is there as a library.
            _ if is_compiler => {
                culprit.is_compiler() && change.size == Size::Major && change.direct && from < to
            }
            _ if !is_package_of(culprit.package, &change.name) => false,
            [] => change.size >= Size::Minor && from < to,
            _ => from < culprit.since && culprit.since <= to,
        };
        let strength = if is_compiler && family.can_come_from_library() {
            Strength::LikelyCompiler
        } else {
            Strength::KnownBreakage
        };
        family
            .culprits()
            .any(brings_it)
            .then(|| (strength, "this upgrade is known to bring this error".into()))
    }
}

fn has_port_update(changes: &[Change]) -> bool {
    changes
        .iter()
        .any(|change| change.what == What::Port && change.size > Size::Revision)
}

/// Splits `src/a.c:3:5: error: text` after its file.
fn split_place(row: &str) -> Option<(&str, &str)> {
    let (path, rest) = row.split_once(':')?;
    (!path.contains(' ') && rest.starts_with(|c: char| c.is_ascii_digit())).then_some((path, rest))
}
