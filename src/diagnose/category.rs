//! The kinds of error, and the standard remedy for those that have one.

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

    /// `ports` says whether the BSD ports framework's make targets apply.
    pub fn advice(self, ports: bool) -> Option<&'static str> {
        Some(match (self, ports) {
            (Fetch, true) => "Check MASTER_SITES: the distfile may have moved or been withdrawn.",
            (Checksum, true) => "Find out why the distfile changed, then run `make makesum`.",
            (Checksum, false) => "Find out why the source changed, then update its hash.",
            (Patch, true) => "Redo the patch by hand, then run `make makepatch`.",
            (Patch, false) => "Rebase the patch, or drop it if upstream has merged it.",
            (Plist, true) => "Compare pkg-plist with the output of `make makeplist`.",
            (Dependency, true) => "A dependency is missing or too old: check the *_DEPENDS lines.",
            (Dependency, false) => "A dependency is missing, too old or failed to build.",
            (Qa, true) => "Run `make stage-qa` to see every complaint.",
            _ => return None,
        })
    }

    /// What the name of the failed phase says when the log says nothing more.
    pub(super) fn of_phase(phase: &str) -> Option<Category> {
        Some(match phase {
            _ if phase.ends_with("/runaway") || phase.ends_with("/timeout") => Timeout,
            _ if phase.ends_with("-depends") => Dependency,
            "starting" | "stuck_in_queue" | "crashed" => Builder,
            "fetch" => Fetch,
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
