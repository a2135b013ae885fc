//! Debian's sbuild: boxed section titles, and a summary with the status and the failed stage.

use super::Dialect;
use crate::diagnose::inputs::{BuildInputs, InputStage, name};
use crate::diagnose::outline::Outline;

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
        "\nVersion: ",
        "\nDistribution: ",
        "\nPackage versions: ",
        "\nDEB_BUILD_",
    ],
    read,
)
.with_whole_marks();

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
    } else if let Some(("DEB_BUILD_OPTIONS" | "DEB_BUILD_PROFILES", words)) = row.split_once('=') {
        // A setting such as `parallel=4` is the builder's, and changes from one machine to the
        // next.
        for option in words.split(' ').filter(|word| !word.contains('=')) {
            outline.facts.inputs.set_option(option, true);
        }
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
            _ => read_input(key, value, &mut outline.facts.inputs),
        }
    }
}

/// The first `Version:` and `Distribution:` are the header's. Later ones may be build output.
fn read_input(key: &str, value: &str, inputs: &mut BuildInputs) {
    match key {
        "Version" if inputs.version.is_none() => inputs.version = name(value),
        "Distribution" if inputs.jail.is_none() => inputs.jail = name(value),
        "Package versions" => {
            let packages = value
                .split(' ')
                .filter_map(|package| package.split_once('_'));
            for (package, version) in
                packages.filter(|(package, _)| !package.starts_with("sbuild-"))
            {
                inputs.add(package, version);
            }
            inputs.reach(InputStage(1));
            inputs.options.get_or_insert_default();
        }
        _ => {}
    }
}
