//! The kinds of error.

use super::lazy_regex::LazyRegex;
use std::sync::LazyLock;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    Fetch,
    Checksum,
    Patch,
    Dependency,
    Configure,
    Compile,
    Link,
    Script,
    MissingFile,
    Plist,
    Qa,
    Test,
    Crash,
    Timeout,
    Memory,
    DiskFull,
    Builder,
    Other,
}

use Category::*;

impl Category {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The error more likely lies with the machine than with the port.
    pub fn blames_builder(self) -> bool {
        matches!(self, Memory | DiskFull | Builder)
    }

    /// Returns the category that a headline's own words give, where its tool says only that a
    /// script or a configuration failed. Any program may report a download or a dependency in its
    /// own way.
    pub(super) fn refined_by(self, headline: &str) -> Category {
        static WORDS: LazyLock<[LazyRegex; 3]> = LazyLock::new(|| {
            [
                r"(?i)\b(error|failed|unable|could ?n[o']t|cannot|can't) (to |while )?(download|fetch|clon)|\bdownload\w* .*\bfailed|ConnectionPool\(host=",
                concat!(
                    r"(?i)\b((did|could) ?n[o']t|cannot|can't|unable to|failed to) (find|locate|import) |\bnot (be )?(found|installed)\b",
                    r"|\bmissing (required )?(module|dependenc|package|librar|header|program)|no module named",
                    r"|\d.* is required|requires \S+ (version|>=)|is incompatible with this module",
                ),
                r"(?i)method|attribute|\bkey\b|symbol|variable|\bname\b|\btarget\b|pattern|director(y|ies)|assert|operator|\b[ug]ids?\b|\btests?\b",
            ]
            .map(LazyRegex::new)
        });
        let [download, absence, no_dependency] = &*WORDS;
        let has = |words: &[&str]| {
            words
                .iter()
                .any(|word| headline.to_ascii_lowercase().contains(word))
        };
        match self {
            // Looking for a word first saves compiling the patterns.
            Other | Script | Configure
                if has(&["download", "fetch", "clon", "connectionpool"])
                    && download.matches(headline) =>
            {
                Fetch
            }
            Other | Script | Configure
                if has(&["not ", "n't ", " to ", "missing", "module", "require"])
                    && absence.matches(headline)
                    && !no_dependency.matches(headline) =>
            {
                Dependency
            }
            _ => self,
        }
    }

    /// What the name of the failed phase says when the log says nothing more.
    pub(super) fn of_phase(phase: &str) -> Option<Category> {
        Some(match phase {
            _ if phase.ends_with("/runaway") || phase.ends_with("/timeout") => Timeout,
            _ if phase.ends_with("-depends") => Dependency,
            "starting" | "stuck_in_queue" | "crashed" => Builder,
            "fetch" => Fetch,
            "configure" | "configurePhase" | "configuring" => Configure,
            "checksum" => Checksum,
            "patch" | "patchPhase" => Patch,
            "check-plist" => Plist,
            "stage-qa" => Qa,
            "test" | "%check" | "checkPhase" => Test,
            _ => return None,
        })
    }
}

impl std::str::FromStr for Category {
    type Err = String;

    fn from_str(text: &str) -> Result<Category, String> {
        let all = <Category as strum::VariantArray>::VARIANTS;
        let found = all
            .iter()
            .find(|category| category.name().eq_ignore_ascii_case(text.trim()));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|category| category.name()).collect();
            format!(
                "{text:?} is not a category; write one of {}",
                names.join(", ")
            )
        })
    }
}
