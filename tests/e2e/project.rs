//! The docs and the code's layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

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
    // The help lists them by hand, and the man page has them all.
    assert_eq!(
        commands.len(),
        rig.ok("generate man").matches(".SH \"COMMAND ").count()
    );
    let flag = Regex::new(r"(?m)^ +(?:-\w, )?(--[a-z-]+)").unwrap();
    let entries: Vec<_> = reference.split("\n## ").collect();
    for command in commands {
        let names_it = |entry: &&&str| {
            Regex::new(&format!(r"`{command}\b"))
                .unwrap()
                .is_match(entry.lines().next().unwrap())
        };
        let entry = entries.iter().find(names_it).expect(&command);
        for found in flag.captures_iter(&rig.ok(&format!("{command} --help"))) {
            let is_named = |text: &str| {
                Regex::new(&format!("`{}[` ]", &found[1]))
                    .unwrap()
                    .is_match(text)
            };
            let is_global = ["--config", "--json", "--verbose", "--help"].contains(&&found[1]);
            assert!(
                is_named(if is_global { entries[0] } else { entry }),
                "{command} {}",
                &found[1]
            );
        }
    }
}

#[test]
fn the_docs_list_every_category() {
    let said = Rig::simple("").fails("list --category none", 2);
    for category in said
        .split("one of ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .split(", ")
    {
        assert!(
            doc("senders.md").contains(&format!("`{category}`")),
            "{category}"
        );
    }
}

#[test]
fn the_configs_man_page_is_sound_and_has_the_keys() {
    let rig = Rig::new();
    let page = rig.ok("generate config-man");
    let mandoc = |flags: &[&str]| finish(rig.program("mandoc").args(flags), page.as_bytes());
    let lint = mandoc(&["-Tlint", "-Werror"]);
    assert_eq!(lint.out + &lint.err, "");
    let html = mandoc(&["-Thtml"]).out;
    let reference = doc("config.md");
    for key in Regex::new(r"(?m)^\| `(\w+)`")
        .unwrap()
        .captures_iter(&reference)
    {
        assert!(html.contains(&key[1]), "{}", &key[1]);
    }
}

/// The Rust code of a module, without its files of tests.
fn source_of(path: &Path) -> String {
    if path.file_stem().unwrap() == "tests" {
        String::new()
    } else if path.is_dir() {
        files_in(path)
            .iter()
            .map(|inner| source_of(inner))
            .collect()
    } else {
        fs::read_to_string(path).unwrap()
    }
}

/// The modules in the order of the architecture's table, each with whether it is called pure there.
fn module_map() -> Vec<(String, bool)> {
    let row = Regex::new(r"(?m)^\| `(\w+)(?:/|\.rs)` \| (yes|no) \|").unwrap();
    let map = doc("architecture.md");
    row.captures_iter(&map)
        .map(|found| (found[1].to_owned(), &found[2] == "yes"))
        .collect()
}

#[test]
fn a_module_imports_only_those_above_it_and_a_pure_one_does_no_io() {
    let map = module_map();
    let import = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();
    let io = Regex::new(r"std::(fs|net|env|process|thread)|tokio::|rusqlite|Time::now\(").unwrap();
    for path in files_in(&project("src"))
        .iter()
        .filter(|path| !path.ends_with("main.rs"))
    {
        let module = path.file_stem().unwrap().to_str().unwrap();
        let place = map
            .iter()
            .position(|(name, _)| name == module)
            .expect(module);
        let is_pure = map[place].1;
        let source = source_of(path);
        for found in import.captures_iter(&source) {
            for used in found.get(1).or(found.get(2)).unwrap().as_str().split(", ") {
                let allowed = |(name, pure): &(String, bool)| name == used && (*pure || !is_pure);
                assert!(map[..=place].iter().any(allowed), "{module} imports {used}");
            }
        }
        if is_pure {
            assert_eq!(
                io.find(&source).map(|found| found.as_str()),
                None,
                "in {module}"
            );
        }
    }
}

/// Returns each name that a file imports from the crate, with the file that defines it.
fn files_imported_by(
    file: &Path,
    text: &str,
    files: &BTreeMap<PathBuf, String>,
) -> BTreeSet<PathBuf> {
    let import =
        Regex::new(r"(?m)^use (crate|super)?((?:::)?[\w:]*?)(?:::)?(\{[^;]*\}|\w+);").unwrap();
    let own = file.with_extension("");
    let own = if own.ends_with("mod") {
        own.parent().unwrap()
    } else {
        &own
    };
    let mut imported = BTreeSet::new();
    for found in import.captures_iter(text) {
        let mut module = match found.get(1).map(|root| root.as_str()) {
            Some("crate") => project("src"),
            Some(_) => own.parent().unwrap().to_owned(),
            None => own.to_owned(),
        };
        module.extend(found[2].split("::").filter(|step| !step.is_empty()));
        for name in found[3]
            .split(['{', '}', ','])
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            let defines = |text: &str| {
                ["struct", "enum", "trait", "type", "fn", "const", "static"]
                    .iter()
                    .any(|kind| {
                        let start = format!("{kind} {name}");
                        text.lines()
                            .filter(|line| !line.starts_with(' '))
                            .filter_map(|line| line.split_once(&start))
                            .any(|(_, rest)| rest.starts_with([' ', '(', '<', ':', ';']))
                    })
            };
            let is_near =
                |path: &Path| path.with_extension("") == module || path.parent() == Some(&module);
            let origins = files.iter().filter(|(path, text)| {
                path.with_extension("") == module.join(name) || (is_near(path) && defines(text))
            });
            imported.extend(
                origins.map(|(path, _)| path.clone()).min_by_key(|path| {
                    path.with_extension("") != module && !path.ends_with("mod.rs")
                }),
            );
        }
    }
    imported
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let (mut files, mut folders) = (BTreeMap::new(), vec![project("src")]);
    while let Some(folder) = folders.pop() {
        for path in files_in(&folder)
            .into_iter()
            .filter(|path| path.file_stem().unwrap() != "tests")
        {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().unwrap() == "rs" {
                files.insert(path.clone(), fs::read_to_string(path).unwrap());
            }
        }
    }
    let imports: BTreeMap<_, _> = files
        .iter()
        .map(|(path, text)| (path, files_imported_by(path, text, &files)))
        .collect();
    assert!(imports[&project("src/track/news.rs")].contains(&project("src/track/failure.rs")));
    // The files that import none of the others, or that none imports, are in no circle.
    let mut left = imports;
    loop {
        let before = left.clone();
        left.retain(|file, imported| {
            imported
                .iter()
                .any(|other| other != *file && before.contains_key(other))
                && before
                    .iter()
                    .any(|(other, imported)| other != file && imported.contains(*file))
        });
        if left.len() == before.len() {
            break;
        }
    }
    let within = |imported: &BTreeSet<PathBuf>| {
        Vec::from_iter(
            imported
                .iter()
                .filter(|other| left.contains_key(other))
                .cloned(),
        )
    };
    assert!(
        left.is_empty(),
        "{:#?}",
        BTreeMap::from_iter(left.iter().map(|(file, imported)| (file, within(imported))))
    );
}
