//! Debian's sbuild: boxed section titles, and a summary with the status and the failed stage.

use super::Dialect;
use crate::diagnose::outline::{Outline, name};

pub static DIALECT: Dialect = Dialect::new(
    "sbuild",
    &[
        "sbuild (Debian sbuild)",
        "dpkg-buildpackage: ",
        "\nFail-Stage: ",
    ],
    &[
        "\n| ",
        "\n│ ",
        "debian/rules ",
        "   dh_",
        "Build finished at",
        "\nStatus: ",
        "Fail-Stage: ",
        "\nPackage: ",
        "Host Architecture: ",
        "dpkg-buildpackage: error",
    ],
    read,
);

fn read(row: &str, outline: &mut Outline) {
    let frame = ['|', '│'];
    if let Some(title) = row
        .strip_prefix(frame)
        .and_then(|rest| rest.strip_suffix(frame))
        .filter(|title| title.len() >= 70)
    {
        // Newer versions put the time at the right edge of the box.
        match title.trim().split("  ").next().unwrap_or_default() {
            "Build" => outline.begin("build"),
            "Fetch source files" => outline.begin("fetch-src"),
            "Update chroot" => outline.begin("apt-get-update"),
            "Cleanup" | "Summary" | "Post Build" | "Changes" => outline.close(),
            title if title.starts_with("Install ") && title.contains("dependencies") => {
                outline.begin("install-deps")
            }
            _ => {}
        }
    } else if ["   dh_", " debian/rules ", " fakeroot debian/rules "]
        .iter()
        .any(|start| row.starts_with(start))
    {
        // debhelper runs its next command only when the last one passed.
        outline.restart();
    } else if row.starts_with("Build finished at") {
        outline.close();
    } else if row.starts_with("dpkg-buildpackage: error") {
        outline.fail();
    } else if let Some((key, value)) = row.split_once(": ") {
        match key {
            "Status"
                if ["successful", "attempted", "failed", "given-back", "skipped"]
                    .contains(&value) =>
            {
                outline.conclude(value == "successful")
            }
            "Fail-Stage" => outline.phase = name(value),
            "Package" => outline.facts.port = name(value),
            "Host Architecture" => outline.facts.target = name(value),
            _ => {}
        }
    }
}
