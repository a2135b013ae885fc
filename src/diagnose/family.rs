//! Families: the errors that share one diagnostic and one remedy, whatever names they hold.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Fingerprint;
use super::breakages::{self, Breakage};
use super::diagnostic::{Code, Diagnostic};
use super::inputs::BuildInputs;
use super::lazy_regex::LazyRegex;
use super::needles::Needles;
use super::outline::Facts;
use super::rows::{NEIGHBOURHOOD, Row};
use crate::base::hash::stable_hash;
use crate::base::literals::LiteralSearch;
use crate::poudriere::names::{is_c_compiler, version_numbers};

/// A family's name: that of a known breakage, a warning flag, a lint, a CMake policy, or what a
/// `[[rule]]` calls it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Family(pub String);

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A sign looks this far back for the command that failed, or for an earlier warning.
const ROWS_ABOVE: usize = 12;

impl Family {
    pub(super) fn of(rows: &[Row], diagnostic: &Diagnostic, facts: &Facts) -> Option<Family> {
        if let Some(name) = diagnostic
            .user_rule
            .and_then(|rule| rule.meaning.family.as_ref())
        {
            return Some(Family(name.clone()));
        }
        // gcc and clang spell a flag differently, so the signs are shown one spelling.
        let headline = match &diagnostic.code {
            Some(Code::Flag(flag)) => format!("{} [{flag}]", diagnostic.headline),
            _ => diagnostic.headline.to_string(),
        };
        let beside: Vec<_> = diagnostic.context.iter().map(|at| rows[*at].text).collect();
        // The breakages of a system name its C functions, and `backtrace::print` is none of them.
        let symbol = headline
            .split_once("undefined symbol: ")
            .map(|(_, symbol)| symbol);
        let is_in_namespace = symbol
            .and_then(|symbol| symbol.split_once("::"))
            .is_some_and(|(space, _)| space != "std");
        let (lower, beside) = (headline.to_ascii_lowercase(), beside.join("\n"));
        let shows = |sign: &&PreparedSign| {
            sign.breakage
                .only
                .iter()
                .all(|condition| condition.is_met_by(facts))
                && !(is_in_namespace && sign.breakage.is_about_system())
                && (sign.headline.is_compiled() || sign.needles.are_in(&lower))
                && sign.headline.matches(&headline)
                && sign
                    .beside
                    .as_ref()
                    .is_none_or(|regex| regex.matches(&beside))
                && sign
                    .unless
                    .as_ref()
                    .is_none_or(|regex| !regex.matches(&headline) && !regex.matches(&beside))
                && sign.above.as_ref().is_none_or(|regex| {
                    rows[..diagnostic.row()]
                        .iter()
                        .rev()
                        .take(ROWS_ABOVE)
                        .any(|row| regex.matches(row.text))
                })
                && sign.command.as_ref().is_none_or(|regex| {
                    failing_command(rows, diagnostic).is_some_and(|command| regex.matches(command))
                })
                && !is_too_old_for(sign.breakage, &facts.inputs)
        };
        let (search, sign_of_needle) = &*SIGN_SEARCH;
        let mut candidates = BTreeSet::new();
        search.find_each(&headline, |found| {
            candidates.insert(sign_of_needle[found.literal]);
        });
        let known = candidates
            .into_iter()
            .map(|index| &SIGNS[index])
            .find(shows)
            .map(|sign| sign.breakage);
        let name = match (known, &diagnostic.code) {
            (Some(breakage), _) => breakage.family.to_owned(),
            (None, Some(Code::Flag(flag))) => flag.clone(),
            (None, Some(Code::Lint(lint))) => format!("rustc lint {lint}"),
            (None, Some(Code::Policy(policy))) => format!("CMake policy {policy}"),
            (None, None) => return None,
        };
        Some(Family(name))
    }

    /// Stands for the family where a cause has the fingerprint of its error.
    pub fn key(&self) -> Fingerprint {
        Fingerprint(stable_hash(&[b"family", self.0.as_bytes()]))
    }

    fn breakage(&self) -> Option<&'static Breakage> {
        breakages::all().find(|breakage| breakage.family == self.0)
    }

    /// A few words that can stand for any of its errors.
    pub fn title(&self) -> String {
        match self.breakage() {
            Some(breakage) => breakage.title.replace('`', ""),
            None => self.0.clone(),
        }
    }

    /// Returns what is known to mend its errors.
    pub fn advice(&self, is_port: bool) -> Option<String> {
        let (words, setting) = match (self.breakage(), self.0.strip_prefix("-W")) {
            (Some(breakage), _) => (
                format!("{} {}", breakage.change, breakage.remedy),
                breakage.setting.map(|setting| setting.sentence(is_port)),
            ),
            // Clang's and gcc's manuals: `-Wno-error=` also covers a warning that is an error by
            // default.
            (None, Some(warning))
                if warning
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+-".contains(c)) =>
            {
                let flag = format!("-Wno-error={warning}");
                let step = if is_port {
                    format!("set `CFLAGS+={flag}` in the port's Makefile")
                } else {
                    format!("build with `{flag}`")
                };
                (
                    format!(
                        "The compiler treats this warning as an error. Patch the code, or {step}."
                    ),
                    None,
                )
            }
            (None, _) => return None,
        };
        Some(
            [words]
                .into_iter()
                .chain(setting)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// Returns whether its advice can hold on a target. Advice about 32 bits cannot on amd64.
    pub fn fits(&self, target: &str) -> bool {
        self.breakage().is_none_or(|breakage| {
            breakage
                .only
                .iter()
                .all(|condition| condition.allows(target))
        })
    }

    /// The packages whose upgrade is known to bring it, the likeliest first.
    pub fn culprits(&self) -> impl Iterator<Item = Culprit> + use<> {
        self.breakage().into_iter().flat_map(Culprit::all_of)
    }

    /// Returns whether it is a C or C++ compiler's own diagnostic, which says nothing of any
    /// library.
    pub fn is_compilers(&self) -> bool {
        self.0.starts_with("-W") || self.culprits().any(|culprit| culprit.is_compiler())
    }

    /// Returns whether it comes from code for another system or processor, whatever was upgraded.
    pub fn is_about_system(&self) -> bool {
        self.breakage().is_some_and(Breakage::is_about_system)
    }

    /// Returns whether a library that drops or changes a declaration gives this error just as a
    /// stricter compiler does.
    pub fn can_come_from_library(&self) -> bool {
        let families = [
            "-Wimplicit-function-declaration",
            "-Wimplicit-int",
            "-Wint-conversion",
            "-Wincompatible-function-pointer-types",
            "-Wincompatible-pointer-types",
            "cxx-missing-cstdint",
            "cxx-missing-include",
        ];
        families.contains(&self.0.as_str())
    }
}

/// A package whose upgrade is known to bring an error.
pub struct Culprit {
    pub package: &'static str,
    /// The first version that does. It is empty if any new release may.
    pub since: Vec<u64>,
}

impl Culprit {
    fn all_of(breakage: &'static Breakage) -> impl Iterator<Item = Culprit> {
        breakage.culprits.iter().map(|text| {
            let (package, since) = text.split_once(' ').unwrap_or((text, ""));
            Culprit {
                package,
                since: version_numbers(since),
            }
        })
    }

    pub fn is_compiler(&self) -> bool {
        is_c_compiler(self.package)
    }
}

/// Returns whether the log shows each of a breakage's culprits in a version from before it.
fn is_too_old_for(breakage: &'static Breakage, inputs: &BuildInputs) -> bool {
    let is_older = |culprit: Culprit| {
        inputs
            .version_of(culprit.package)
            .is_some_and(|installed| !installed.is_empty() && installed < culprit.since)
    };
    !breakage.culprits.is_empty() && Culprit::all_of(breakage).all(is_older)
}

/// The nearest command above an error that names its source file, or else the nearest that compiles
/// anything. In a parallel build that may be another job's.
fn failing_command<'a>(rows: &[Row<'a>], error: &Diagnostic) -> Option<&'a str> {
    let above = rows[..error.row()].iter().rev().take(NEIGHBOURHOOD);
    let mut commands = above
        .map(|row| row.text)
        .filter(|text| text.contains(" -c ") || text.contains(" -o "));
    let file = (error.source_file.or(error.place)).and_then(|path| path.rsplit('/').next());
    let compiles_it = |command: &&str| command.split([' ', '/']).any(|word| Some(word) == file);
    commands.clone().find(compiles_it).or(commands.next())
}

/// Every sign of the known breakages, in the order in which they are tried.
static SIGNS: LazyLock<Vec<PreparedSign>> = LazyLock::new(|| {
    let signs = breakages::all()
        .flat_map(|breakage| breakage.signs.iter().map(move |sign| (breakage, sign)));
    signs
        .map(|(breakage, sign)| PreparedSign {
            breakage,
            needles: sign.needles,
            above: sign.above.map(LazyRegex::new),
            command: sign.command.map(LazyRegex::new),
            headline: LazyRegex::new(sign.headline),
            beside: sign.beside.map(LazyRegex::new),
            unless: sign.unless.map(LazyRegex::new),
        })
        .collect()
});

/// The search for the signs' needles, and for each needle the index of its sign.
static SIGN_SEARCH: LazyLock<(LiteralSearch, Vec<usize>)> = LazyLock::new(|| {
    let (needles, signs): (Vec<_>, _) = SIGNS
        .iter()
        .enumerate()
        .flat_map(|(index, sign)| sign.needles.each().map(move |needle| (needle, index)))
        .unzip();
    (LiteralSearch::new(needles), signs)
});

struct PreparedSign {
    breakage: &'static Breakage,
    /// A headline without any of these cannot match, which saves compiling the patterns.
    needles: Needles,
    headline: LazyRegex,
    beside: Option<LazyRegex>,
    above: Option<LazyRegex>,
    command: Option<LazyRegex>,
    unless: Option<LazyRegex>,
}
