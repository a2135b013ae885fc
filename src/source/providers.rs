//! Finds the port that provides a missing library, header, program or module, from the text of the
//! ports tree: the packing lists, the other ports' dependency lines, and `Mk/Uses`.
//!
//! Where that leaves doubt, or where the base system has the thing, it finds none.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;

use crate::diagnose::{Lack, Thing};

/// The base system's own, and the names that any program may give to a file of its own.
const NOT_OF_PORTS: &str = include_str!("../../config/base-system.txt");

/// The ports that are depended on by a word of `USES`, by the start of their origins.
const USES: [(&str, &str); 21] = [
    ("archivers/libarchive", "libarchive"),
    ("converters/libiconv", "iconv"),
    ("databases/sqlite3", "sqlite"),
    ("devel/bison", "bison"),
    ("devel/cmake-core", "cmake:indirect"),
    ("devel/desktop-file-utils", "desktop-file-utils"),
    ("devel/gettext-runtime", "gettext-runtime"),
    ("devel/gettext-tools", "gettext-tools"),
    ("devel/gmake", "gmake"),
    ("devel/libedit", "libedit"),
    ("devel/libtool", "libtool:build"),
    ("devel/ncurses", "ncurses"),
    ("devel/ninja", "ninja:build"),
    ("devel/pkgconf", "pkgconfig"),
    ("devel/readline", "readline"),
    ("graphics/jpeg-turbo", "jpeg"),
    ("graphics/libjpeg-turbo", "jpeg"),
    ("lang/perl5.", "perl5"),
    ("lang/python3", "python:build"),
    ("misc/shared-mime-info", "shared-mime-info"),
    ("print/texinfo", "makeinfo"),
];

/// The Python modules whose ports have other names.
const MODULE_PORTS: [(&str, &str); 5] = [
    ("yaml", "pyyaml"),
    ("pil", "pillow"),
    ("bs4", "beautifulsoup"),
    ("attr", "attrs"),
    ("mesonpy", "meson-python"),
];

/// What the tree says of one missing thing.
#[derive(Default)]
struct Mentions {
    /// The ports whose packing lists have it.
    listed_by: BTreeSet<String>,
    /// For each port that others name as its provider, how many do.
    named: BTreeMap<String, usize>,
}

/// One pass over the tree's files, for all the missing things at once.
pub struct ProviderSearch<'a> {
    lacks: Vec<(&'a Lack, Mentions)>,
    finder: Option<AhoCorasick>,
}

/// The file by which the tree names the thing, from `${LOCALBASE}` on. A CMake package's is only
/// the start of its name, and a module has none.
fn file_of(Lack { thing, name }: &Lack) -> String {
    match thing {
        Thing::Library => format!("lib/lib{name}.so"),
        Thing::Header => format!("include/{name}"),
        Thing::Program => format!("bin/{name}"),
        Thing::PkgConfig => format!("libdata/pkgconfig/{name}.pc"),
        Thing::CmakePackage | Thing::PythonModule | Thing::PerlModule => name.clone(),
    }
}

/// Returns whether an entry of a packing list, or the left side of a dependency line, is the thing.
fn is_named_by(lack: &Lack, entry: &str, is_dependency: bool) -> bool {
    let entry = entry.strip_prefix("${LOCALBASE}/").unwrap_or(entry);
    let (file, last) = (file_of(lack), entry.rsplit('/').next().unwrap_or(entry));
    match lack.thing {
        Thing::Library | Thing::Program if is_dependency && !entry.contains('/') => {
            Some(entry) == file.rsplit('/').next()
        }
        Thing::Program => entry.strip_prefix('s').unwrap_or(entry) == file,
        Thing::CmakePackage => {
            last == format!("{file}Config.cmake")
                || last == format!("{}-config.cmake", file.to_lowercase())
        }
        _ => entry == file,
    }
}

pub fn is_of_base_system(Lack { thing, name }: &Lack) -> bool {
    let heading = format!("{thing:?}:");
    let mut names = NOT_OF_PORTS
        .lines()
        .filter_map(|line| line.strip_prefix(&heading))
        .flat_map(str::split_whitespace);
    names.any(|own| own == name || (own.ends_with('/') && name.starts_with(own)))
}

impl<'a> ProviderSearch<'a> {
    pub fn new(lacks: impl IntoIterator<Item = &'a Lack>) -> ProviderSearch<'a> {
        let lacks = Vec::from_iter(
            lacks
                .into_iter()
                .filter(|lack| !is_of_base_system(lack))
                .map(|lack| (lack, Mentions::default())),
        );
        let needle = |(lack, _): &(&Lack, _)| match lack.thing {
            Thing::CmakePackage => lack.name.clone(),
            // A module is found by its port's name, and its needle is in no file.
            Thing::PythonModule | Thing::PerlModule => "\0".into(),
            _ => file_of(lack)
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .to_owned(),
        };
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(lacks.iter().map(needle))
            .ok();
        ProviderSearch { lacks, finder }
    }

    /// Returns whether the ports' files have to be read. Their names say enough of modules.
    pub fn needs_files(&self) -> bool {
        self.lacks
            .iter()
            .any(|(lack, _)| !matches!(lack.thing, Thing::PythonModule | Thing::PerlModule))
    }

    pub fn read_origin(&mut self, origin: &str) {
        let folder = origin
            .rsplit('/')
            .next()
            .unwrap_or(origin)
            .to_lowercase()
            .replace('_', "-");
        let Some((language, module)) = folder
            .split_once('-')
            .filter(|(language, _)| ["py", "p5"].contains(language))
        else {
            return;
        };
        for (lack, mentions) in &mut self.lacks {
            let name = lack.name.to_lowercase().replace(['_', '/'], "-");
            let is_it = match lack.thing {
                Thing::PythonModule => {
                    language == "py" && (module == name || MODULE_PORTS.contains(&(&name, module)))
                }
                Thing::PerlModule => language == "p5" && module == name,
                _ => false,
            };
            mentions.listed_by.extend(is_it.then(|| origin.to_owned()));
        }
    }

    /// Reads a port's `pkg-plist`, or with `is_makefile` its Makefile.
    pub fn read_file(&mut self, origin: &str, text: &str, is_makefile: bool) {
        let Some(finder) = &self.finder else { return };
        let listed = if is_makefile {
            plist_files(text)
        } else {
            String::new()
        };
        for (text, is_list) in [(text, !is_makefile), (&listed, true)] {
            for found in finder.find_overlapping_iter(text) {
                let start = text[..found.start()]
                    .rfind([' ', '\t', '\n', '=', '%', '"'])
                    .map_or(0, |at| at + 1);
                let word = text[start..]
                    .split([' ', '\t', '\n', '\r', '\\', '"'])
                    .next()
                    .unwrap_or_default();
                let (lack, mentions) = &mut self.lacks[found.pattern().as_usize()];
                match word.split_once(':') {
                    None if is_list && is_named_by(lack, word, false) => {
                        mentions.listed_by.extend([origin.to_owned()])
                    }
                    Some((file, provider)) if !is_list && is_named_by(lack, file, true) => {
                        *mentions
                            .named
                            .entry(
                                provider
                                    .split(['@', ':'])
                                    .next()
                                    .unwrap_or(provider)
                                    .to_owned(),
                            )
                            .or_default() += 1;
                    }
                    _ => {}
                }
            }
        }
    }

    /// The origin of each thing's provider. `exists` says whether the tree has a port.
    pub fn finish(self, exists: impl Fn(&str) -> bool) -> BTreeMap<&'a Lack, String> {
        let decide = |(
            lack,
            Mentions {
                mut listed_by,
                mut named,
            },
        ): (&'a Lack, Mentions)| {
            named.retain(|origin, _| exists(origin));
            let all: usize = named.values().sum();
            // The other ports decide, if four in five of them agree.
            let agreed = named
                .into_iter()
                .find(|(_, count)| count * 5 >= all * 4)
                .map(|(origin, _)| origin);
            let is_sole = listed_by.len() == 1;
            Some((
                lack,
                agreed.or(listed_by.pop_first().filter(|_| is_sole && all == 0))?,
            ))
        };
        self.lacks.into_iter().filter_map(decide).collect()
    }
}

/// The files that a Makefile lists in `PLIST_FILES`, with its `PORTNAME` filled in.
pub fn plist_files(makefile: &str) -> String {
    if !makefile.contains("PLIST_FILES") {
        return String::new();
    }
    let joined = makefile.replace("\\\n", " ");
    let assigned = || {
        joined
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.trim_end_matches(['+', '?', ' ', '\t']), value))
    };
    let files = Vec::from_iter(
        assigned()
            .filter(|(name, _)| name.ends_with("PLIST_FILES"))
            .map(|(_, files)| files),
    )
    .join(" ");
    files.replace(
        "${PORTNAME}",
        assigned()
            .find(|(name, _)| *name == "PORTNAME")
            .map_or("", |(_, name)| name.trim()),
    )
}

/// How a port depends on a provider.
pub enum DependencyLine {
    /// By this word of `USES`, and this component of it if it has several.
    Uses(String, Option<String>),
    /// By this entry of `LIB_DEPENDS`.
    Library(String),
    /// By this entry of `BUILD_DEPENDS`.
    Build(String),
    /// It has several libraries, and the error does not say which the port links.
    SomeLibrary,
}

impl DependencyLine {
    /// `read` gives the text of a file in the tree.
    pub fn to(
        provider: &str,
        lack: &Lack,
        read: &dyn Fn(&str) -> Option<String>,
    ) -> DependencyLine {
        let is_provider = |origin: &str| {
            origin == provider
                || (origin.ends_with(['.', '3'])
                    && origin.starts_with("lang/")
                    && provider.starts_with(origin))
        };
        if let Some((_, word)) = USES.iter().find(|(origin, _)| is_provider(origin)) {
            return DependencyLine::Uses((*word).into(), None);
        }
        for word in ["xorg", "gnome", "gl"] {
            let text = read(&format!("Mk/Uses/{word}.mk")).unwrap_or_default();
            let component = |line: &str| {
                let (name, _) = line
                    .split_once('=')
                    .filter(|(_, value)| value.trim_end().ends_with(&format!(":{provider}")))?;
                let name = ["_LIB_PC_DEPENDS", "_LIB_DEPENDS", "_BUILD_DEPENDS"]
                    .iter()
                    .find_map(|end| name.strip_suffix(end))?;
                Some(name.trim_start_matches("_GL_").to_owned())
            };
            let components = BTreeSet::from_iter(text.lines().filter_map(component));
            if let [component] = &Vec::from_iter(components)[..] {
                return DependencyLine::Uses(word.into(), Some(component.clone()));
            }
        }
        let Lack { thing, name } = lack;
        let (makefile, folder) = (
            read(&format!("{provider}/Makefile")).unwrap_or_default(),
            provider.rsplit('/').next().unwrap_or(provider),
        );
        let port_name = makefile
            .lines()
            .find_map(|line| Some(line.strip_prefix("PORTNAME")?.split_once('=')?.1.trim()))
            .filter(|name| !name.contains('$'));
        let listed = read(&format!("{provider}/pkg-plist")).unwrap_or_default()
            + "\n"
            + &plist_files(&makefile);
        let libraries = listed
            .split_whitespace()
            .filter_map(|entry| entry.rsplit('%').next()?.strip_prefix("lib/"))
            .filter(|file| file.ends_with(".so") && !file.contains('/'));
        match (thing, &Vec::from_iter(libraries)[..]) {
            (Thing::Library, []) if listed.contains(&format!("lib/lib{name}.a")) => {
                DependencyLine::Build(format!("${{LOCALBASE}}/lib/lib{name}.a:{provider}"))
            }
            (Thing::Library, _) => DependencyLine::Library(format!("lib{name}.so:{provider}")),
            (Thing::Program, _) => DependencyLine::Build(format!("{name}:{provider}")),
            (Thing::PythonModule, _) => {
                let package = port_name.unwrap_or(folder.trim_start_matches("py-"));
                DependencyLine::Build(format!(
                    "${{PYTHON_PKGNAMEPREFIX}}{package}>0:{provider}@${{PY_FLAVOR}}"
                ))
            }
            (Thing::PerlModule, _) | (Thing::CmakePackage, []) => {
                DependencyLine::Build(format!("{folder}>0:{provider}"))
            }
            (_, []) => {
                DependencyLine::Build(format!("${{LOCALBASE}}/{}:{provider}", file_of(lack)))
            }
            (_, [library]) => DependencyLine::Library(format!("{library}:{provider}")),
            _ => DependencyLine::SomeLibrary,
        }
    }
}
