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

/// A folder that stands for a checkout with a built program. Its `cargo run` starts that program.
fn checkout() -> Rig {
    let rig = Rig::new();
    rig.write(
        "config/demo.toml",
        fs::read(project("config/demo.toml")).unwrap(),
    );
    rig.write(
        "config/replay.toml",
        fs::read(project("config/replay.toml")).unwrap(),
    );
    symlink(project("fixtures"), rig.path("fixtures")).unwrap();
    fs::create_dir_all(rig.path("target/debug")).unwrap();
    symlink(BINARY, rig.path("target/debug/fallout-digest")).unwrap();
    rig.script(
        "target/debug/cargo",
        "[ \"$1\" = run ] || exit 0\nwhile [ \"$1\" != -- ]; do shift; done\nshift\nexec target/debug/fallout-digest \"$@\"",
    );
    rig
}

#[test]
fn the_readmes_first_command_prints_its_sample_and_nothing_stale() {
    let rig = checkout();
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let block = |kind: &str| {
        readme
            .split(&format!("```{kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    rig.script(
        "first.sh",
        &format!(
            "PATH=$PWD/target/debug:$PATH\n{}",
            block("sh").lines().next().unwrap()
        ),
    );
    let ran = finish(
        rig.program("./first.sh")
            .env_remove("FALLOUT_DIGEST_CONFIG"),
        b"",
    );
    assert!(
        is_excerpt(block("text"), &ran.out),
        "{}{}",
        ran.out,
        ran.err
    );
    assert_eq!(ran.out.matches("Subject: ").count(), 1);
    assert!(
        !ran.out.contains("21 days") && !ran.out.contains("Last reported"),
        "{}",
        ran.out
    );
}

#[test]
fn a_fix_on_another_branch_is_not_taken_for_the_last_good_build() {
    let rig = checkout();
    finish(rig.program("fixtures/demo/run").arg(BINARY), b"");
    let shown = &rig.json("--config config/demo.toml show tinylisp")[0];
    assert_eq!(
        (&shown["needs_merge"], &shown["compared_with"]),
        (&true.into(), &serde_json::Value::Null)
    );
}

#[test]
fn every_step_works_on_a_terminal_and_prints_what_is_shown() {
    let rig = checkout();
    let guide = fs::read_to_string(project("docs/guide.md")).unwrap();
    let step = Regex::new(r"(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?").unwrap();
    let steps: Vec<_> = step.captures_iter(&guide).collect();
    let commands: String = steps
        .iter()
        .map(|step| format!("{}echo \"{NEXT_STEP}\"\n", &step[1]))
        .collect();
    rig.script(
        "guide.sh",
        &format!("set -e\nstty cols 100\nPATH=$PWD/target/debug:$PATH\n{commands}"),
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
