//! The guide's commands work, and print what it shows.

use std::fs;
use std::os::unix::fs::symlink;

use regex::Regex;

use crate::rig::*;

const NEXT_STEP: &str = "The guide's next step.";

/// Says whether the parts of `shown` between its gaps are all in `printed`, in that order.
fn is_excerpt(shown: &str, printed: &str) -> bool {
    let mut rest = printed;
    shown
        .split("[...]")
        .flat_map(str::lines)
        .map(str::trim)
        .all(|part| {
            rest.split_once(part)
                .map(|(_, after)| rest = after)
                .is_some()
        })
}

#[test]
fn every_step_works_on_a_terminal_and_prints_what_is_shown() {
    let rig = Rig::new();
    rig.write(
        "config/demo.toml",
        fs::read(project("config/demo.toml")).unwrap(),
    );
    symlink(project("fixtures"), rig.path("fixtures")).unwrap();
    fs::create_dir_all(rig.path("target/debug")).unwrap();
    symlink(BINARY, rig.path("target/debug/fallout-digest")).unwrap();

    let guide = fs::read_to_string(project("docs/guide.md")).unwrap();
    let step = Regex::new(r"(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?").unwrap();
    let steps: Vec<_> = step.captures_iter(&guide).collect();
    let commands: String = steps
        .iter()
        .map(|step| format!("{}echo \"{NEXT_STEP}\"\n", &step[1]))
        .collect();
    rig.script(
        "guide.sh",
        &format!(
            "set -e\nstty cols 100\n{}",
            commands.replace("cargo build\n", "")
        ),
    );
    let mut terminal = rig.program("script");
    terminal.args([
        "--quiet",
        "--return",
        "--command",
        "./guide.sh",
        "/dev/null",
    ]);
    let ran = finish(
        terminal
            .env("NO_COLOR", "1")
            .env_remove("FALLOUT_DIGEST_CONFIG"),
        b"",
    );
    assert_eq!(ran.code, Some(0), "{}", ran.out);

    assert_eq!(
        ran.out.matches(NEXT_STEP).count(),
        guide.matches("```sh").count()
    );
    for (step, printed) in steps.iter().zip(ran.out.split(NEXT_STEP)) {
        let shown = step.get(2).map_or("", |shown| shown.as_str());
        assert!(
            is_excerpt(shown, printed),
            "{}printed:\n{printed}",
            &step[0]
        );
    }
}
