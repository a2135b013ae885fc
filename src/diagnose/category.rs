//! The kinds of error.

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
