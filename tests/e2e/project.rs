//! The docs and the code's layout.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::rig::*;

fn doc(name: &str) -> String {
    fs::read_to_string(project("docs").join(name)).unwrap()
}

#[test]
fn the_reference_has_every_command_and_flag() {
    let (rig, reference) = (Rig::new(), doc("commands.md"));
    let help = rig.ok("--help");
    let commands: Vec<_> = Regex::new(r"(?m)^  ([a-z]+) ")
        .unwrap()
        .captures_iter(&help)
        .map(|found| found[1].to_owned())
        .filter(|name| name != "help")
        .collect();
    assert!(commands.len() > 10);
    let flag = Regex::new(r"--[a-z-]+").unwrap();
    for command in commands {
        assert!(
            reference.lines().any(|line| line.starts_with("## ") && line.contains(&format!("`{command}"))),
            "{command}"
        );
        for flag in flag.find_iter(&rig.ok(&format!("{command} --help"))) {
            assert!(reference.contains(flag.as_str()), "{command} {}", flag.as_str());
        }
    }
}

#[test]
fn the_docs_list_every_category() {
    let said = Rig::simple("").fails("list --category none", 2);
    for category in said.split("one of ").nth(1).unwrap().lines().next().unwrap().split(", ") {
        assert!(doc("senders.md").contains(&format!("`{category}`")), "{category}");
    }
}

fn source_of(path: &Path) -> String {
    if path.is_dir() {
        files_in(path).iter().map(|inner| source_of(inner)).collect()
    } else {
        fs::read_to_string(path).unwrap()
    }
}

#[test]
fn a_module_imports_only_those_above_it_in_the_map() {
    let map = doc("architecture.md");
    let order: Vec<_> = Regex::new(r"(?m)^\| `(\w+)(?:/|\.rs)` \|")
        .unwrap()
        .captures_iter(&map)
        .map(|found| found[1].to_owned())
        .collect();
    let import = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();
    for path in files_in(&project("src")).iter().filter(|path| !path.ends_with("main.rs")) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        let place = order
            .iter()
            .position(|name| name == module)
            .unwrap_or_else(|| panic!("{module} is not in the map"));
        for found in import.captures_iter(&source_of(path)) {
            for used in found.get(1).or(found.get(2)).unwrap().as_str().split(", ") {
                assert!(order[..=place].iter().any(|name| name == used), "{module} imports {used}");
            }
        }
    }
}
