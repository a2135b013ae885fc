//! The standard remedies. An error has one only where its rule or its phase says which, since no
//! advice is better than wrong advice.

use serde::{Deserialize, Serialize};

/// Each variant's comment ends with the source of its advice. "Handbook" is the Porter's Handbook.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Remedy {
    /// No mirror has the distfile. Handbook: MASTER_SITES.
    Mirrors,
    /// The build itself tried to download something. poudriere.conf: RESTRICT_NETWORKING.
    Network,
    /// The distfile differs from the one that was recorded. Handbook: Rerolling Distfiles.
    Distinfo,
    /// No checksum of the distfile is recorded. Handbook: Creating the Checksum File.
    Unlisted,
    /// Handbook: Patching.
    Patch,
    /// The new source already has the patch's change. patch(1).
    PatchApplied,
    /// The new source lacks the file that a patch changes. patch(1).
    PatchedFileGone,
    /// Something that the build looks for is not installed. Handbook: Dependencies.
    Dependency,
    /// Handbook: BUILD_DEPENDS.
    Program,
    /// The linker finds no such library. Handbook: LIB_DEPENDS.
    Library,
    /// The library is installed, and the linker does not look there. Mk/Uses/localbase.mk.
    LibraryPath,
    /// The dependency is installed in a version that the build refuses. Handbook: Dependencies.
    Version,
    /// The port of a `*_DEPENDS` line does not provide what the line names.
    /// Mk/Scripts/do-depends.sh.
    DependsLine,
    /// Two dependencies cannot be installed together. Handbook: Conflict Handling.
    Conflict,
    /// Handbook: Automated Package List Creation.
    Plist,
    /// The packing list has a file that was not staged. Mk/Scripts/check-stagedir.sh.
    NotStaged,
    /// A staged file is not in the packing list. Mk/Scripts/check-stagedir.sh.
    NotListed,
    /// Mk/Scripts/qa.sh, as are the next five.
    Qa,
    Shebang,
    Unstripped,
    UndeclaredLibrary,
    RefersToStage,
    SymlinkIntoStage,
    /// `strip` was given a script. Handbook: INSTALL_* Macros.
    NotABinary,
}

impl Remedy {
    /// Returns the advice for a port, in the ports tree's terms.
    fn for_port(self) -> &'static str {
        use Remedy::*;
        match self {
            Mirrors => {
                "No site gave the distfile. If that lasts, correct MASTER_SITES, or host a copy."
            }
            Network => {
                "Builds have no network after `fetch`: make the download a distfile or a dependency."
            }
            Distinfo => {
                "Compare the distfile with the old one. If the change is harmless, run `make makesum`."
            }
            Unlisted => "distinfo does not list this distfile: run `make makesum`.",
            Patch => "Make the patch's change by hand in WRKSRC, then run `make makepatch`.",
            PatchApplied => {
                "The source already has this change: remove it from the patch in files/."
            }
            PatchedFileGone => {
                "The source no longer has the file that this patch changes. Follow the file to its new name, or remove the patch."
            }
            Dependency => {
                "Depend on the port that provides it: by its USES if it has one, or else in LIB_DEPENDS or BUILD_DEPENDS."
            }
            Program => "Add the port that provides this program to BUILD_DEPENDS.",
            Library => {
                "If a port provides this library, add it to LIB_DEPENDS, with `USES=localbase:ldflags`. If this build makes the library, correct the order of its steps."
            }
            LibraryPath => {
                "The library's package is installed, and the linker does not look there. Add `USES=localbase:ldflags`."
            }
            Version => {
                "The installed version is not one that the build accepts. If it is too old, update that dependency's port. Otherwise update this port, or patch the requirement if this version works."
            }
            DependsLine => {
                "The port that this *_DEPENDS line names does not provide this. Correct the line's file or version."
            }
            Conflict => {
                "Two dependencies install the same files. Find what pulls in each with `make all-depends-list`, and keep one."
            }
            Plist => "Compare pkg-plist with the output of `make makeplist`.",
            NotStaged => {
                "pkg-plist has files that the build did not stage. Find out why; if they are gone for good, remove them from pkg-plist. `make makeplist` lists what is staged."
            }
            NotListed => {
                "The build stages files that pkg-plist lacks. Add them to it, or delete them in `post-install`."
            }
            Qa => "Run `make stage-qa` to see every complaint.",
            Shebang => "Add `USES=shebangfix`, and list the script's source file in SHEBANG_FILES.",
            Unstripped => {
                "Set `INSTALL_TARGET=install-strip` if the build has that target, or run `${STRIP_CMD}` on the file in `post-install`."
            }
            UndeclaredLibrary => {
                "Add the dependency, as the log's next line suggests, or turn off the feature that links the library."
            }
            RefersToStage => {
                "The file holds the path of STAGEDIR. Pass STAGEDIR to the build only as DESTDIR, and never as a part of PREFIX."
            }
            SymlinkIntoStage => "Make the link relative, with `${RLN}`.",
            NotABinary => {
                "Only a binary can be stripped. Install a script with `${INSTALL_SCRIPT}`, and data with `${INSTALL_DATA}`."
            }
        }
    }

    /// Returns the advice. Few remedies have any for a build that is no port.
    pub fn advice(self, is_port: bool) -> Option<&'static str> {
        use Remedy::*;
        Some(match self {
            _ if is_port => self.for_port(),
            Distinfo => "Find out why the source changed, then update its hash.",
            PatchedFileGone => self.for_port(),
            Patch => "Rebase the patch, or drop it if upstream has merged it.",
            PatchApplied => "The source already has this change: drop it from the patch.",
            Dependency | Program => "Add what provides it to the build's dependencies.",
            Conflict => {
                "Two dependencies install the same files. Find what pulls in each, and keep one."
            }
            _ => return None,
        })
    }

    /// The remedy of a phase that can fail in only one way.
    pub(super) fn of_phase(phase: &str) -> Option<Remedy> {
        match phase {
            "check-plist" => Some(Remedy::Plist),
            "stage-qa" => Some(Remedy::Qa),
            _ => None,
        }
    }
}
