//! Nix: stored logs, `nix build -L` with a `name> ` lane per derivation, and the JSON log with
//! a lane per activity. A stored log has no trailer, so it gives no verdict.

use serde_json::Value;

use super::Dialect;
use crate::base::sanitize::clean;
use crate::diagnose::inputs::{BuildInputs, name, split_at_version};
use crate::diagnose::outline::{Lane, Outline};

pub static DIALECT: Dialect = Dialect::new(
    "nix",
    &[
        "Running phase: ",
        "@nix {",
        "/nix/store/",
        "unpacking sources",
        ".drv'",
    ],
    &[
        "Running phase: ",
        "Phase",
        "\"type\":104",
        "\"type\": 104",
        ".drv",
        "ing sources",
        "configuring",
        "building",
        "running tests",
        "installing",
        "post-installation",
        "running install",
        " flags: ",
        "copying path '",
        "Reason: ",
        ": /nix/store/",
        "... /nix/store/",
    ],
    read,
)
.with_output(output);

/// What the old stdenv prints in place of a phase's name.
const OLD_PHASES: [&str; 8] = [
    "unpacking sources",
    "patching sources",
    "configuring",
    "building",
    "running tests",
    "installing",
    "post-installation fixup",
    "running install tests",
];
/// More derivations than one `nix build` runs; bounds memory.
const LANE_LIMIT: usize = 10_000;
const BUILD_STARTS: u64 = 105;
const LOG_LINE: u64 = 101;
const PHASE_STARTS: u64 = 104;

/// Splits `name> text`. Nix's own quote of a log's tail has the empty lane.
fn split_lane(row: &str) -> (Option<&str>, &str) {
    let Some((lane, text)) = row
        .split_once('>')
        .filter(|(_, text)| text.is_empty() || text.starts_with(' '))
    else {
        return (None, row);
    };
    let text = text.strip_prefix(' ').unwrap_or(text);
    let is_name = lane.starts_with(|c: char| c.is_ascii_alphanumeric())
        && lane
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"+-._=?".contains(&b));
    match lane.trim_start() {
        "" if !lane.is_empty() => (Some(""), text),
        _ if is_name => (Some(lane), text),
        _ => (None, row),
    }
}

fn event(row: &str) -> Option<Value> {
    serde_json::from_str(row.strip_prefix("@nix ")?).ok()
}

fn phase_in(text: &str) -> Option<&str> {
    let is_bare = OLD_PHASES.contains(&text)
        || (text.ends_with("Phase") && text.bytes().all(|b| b.is_ascii_alphanumeric()));
    text.strip_prefix("Running phase: ")
        .or(is_bare.then_some(text))
}

fn read(row: &str, outline: &mut Outline) {
    let (lane, text) = split_lane(row);
    if lane.is_none() {
        read_store_paths(row, &mut outline.facts.inputs);
    }
    if let Some(event) = event(text) {
        let id = event["id"].to_string();
        let field = event["fields"][0].as_str().unwrap_or_default();
        match (event["action"].as_str(), event["type"].as_u64()) {
            (Some("setPhase"), _) => {
                begin(lane, event["phase"].as_str().unwrap_or_default(), outline)
            }
            (Some("result"), Some(PHASE_STARTS)) => begin(Some(&id), field, outline),
            // A remote builder's phases arrive only as lines of its log.
            (Some("result"), Some(LOG_LINE)) => phase_in(field)
                .into_iter()
                .for_each(|phase| begin(Some(&id), phase, outline)),
            (Some("start"), Some(BUILD_STARTS)) => {
                open_lane(&id, derivation(field).unwrap_or_default(), outline)
            }
            (Some("msg"), _) => {
                read_failure(&clean(event["msg"].as_str().unwrap_or_default()), outline)
            }
            _ => {}
        }
    } else if let Some(phase) = phase_in(text) {
        begin(lane, phase, outline);
    } else if row.starts_with("building '") && !outline.settled {
        // What was asked for is built last, after its dependencies.
        outline.facts.package = derivation(row).and_then(name);
    } else if lane.is_none() {
        read_failure(row, outline);
    }
}

/// Nix lists no dependencies, so those count that the configure step names by their store paths.
/// The path to install into gives the port's own version.
fn read_store_paths(row: &str, inputs: &mut BuildInputs) {
    let packages = || {
        row.split_whitespace().filter_map(|word| {
            let (before, path) = word.split_once("/nix/store/")?;
            let (_hash, package) = path
                .split(['/', '\'', '"', ':', ';'])
                .next()?
                .split_once('-')?;
            let output = ["-dev", "-lib", "-bin", "-man", "-doc"]
                .iter()
                .find_map(|end| package.strip_suffix(end));
            let is_source = package.ends_with(".drv") || package.contains(".tar");
            split_at_version(output.unwrap_or(package))
                .filter(|_| !is_source)
                .map(|package| (before, package))
        })
    };
    let is_prefix = |before: &str| ["--prefix=", "-DCMAKE_INSTALL_PREFIX="].contains(&before);
    let own = packages()
        .find(|(before, _)| is_prefix(before))
        .map(|(_, package)| package);
    if let Some((_, version)) = own {
        inputs.version = name(version);
    }
    for (_, (package, version)) in packages().filter(|(_, package)| Some(*package) != own) {
        if !inputs
            .dependencies
            .iter()
            .any(|known| known.name == package)
        {
            inputs.add(package, version);
        }
    }
}

fn open_lane(key: &str, title: &str, outline: &mut Outline) {
    if outline.lanes.len() < LANE_LIMIT && !outline.lanes.contains_key(key) {
        outline.lanes.insert(
            key.to_owned(),
            Lane {
                title: title.to_owned(),
                phase: None,
                start: outline.here.start,
            },
        );
    }
}

fn begin(lane: Option<&str>, phase: &str, outline: &mut Outline) {
    match lane {
        // The quoted tail of the derivation that failed.
        Some("") if outline.lane.is_none() && outline.end.is_none() => outline.phase = name(phase),
        // The whole log, printed after the failure.
        None if outline.settled && outline.start == 0 => outline.phase = name(phase),
        _ if outline.settled => {}
        Some(key) => {
            open_lane(key, key, outline);
            if let Some(lane) = outline.lanes.get_mut(key) {
                (lane.phase, lane.start) = (name(phase), outline.here.end);
            }
            outline.phase = name(phase);
        }
        None => outline.begin(phase),
    }
}

/// `foo-1.0` of the first `…/<hash>-foo-1.0.drv` in the text.
fn derivation(text: &str) -> Option<&str> {
    let (path, _) = text.split_once(".drv")?;
    Some(path.rsplit('/').next()?.split_once('-')?.1)
}

fn read_failure(row: &str, outline: &mut Outline) {
    // Nix goes on to name each derivation that needed the one that failed.
    let is_consequence = row.contains("dependencies of derivation '")
        || (row.contains("Reason: ") && row.contains(" dependenc"));
    if outline.settled && is_consequence {
        outline
            .facts
            .failed_dependency
            .clone_from(&outline.facts.package);
    }
    let failed = [
        "builder for '",
        "Cannot build '",
        "hash mismatch in",
        "' timed out after",
        "error: build of '",
    ];
    let Some(package) = derivation(row).filter(|_| failed.iter().any(|words| row.contains(words)))
    else {
        return;
    };
    if outline.settled || row.contains("(ignored)") {
        return;
    }
    outline.fail();
    outline.facts.package = name(package);
    // A `-L` prefix is the derivation's name without its version.
    let is_its = |title: &str| {
        package
            .strip_prefix(title)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let lanes = outline.lanes.iter().filter(|(_, lane)| is_its(&lane.title));
    match lanes.max_by_key(|(key, lane)| (lane.title.len(), *key)) {
        Some((key, lane)) => {
            (outline.lane, outline.phase, outline.start) =
                (Some(key.clone()), lane.phase.clone(), lane.start)
        }
        // It has no phases, so the lanes that do are other derivations.
        None if !outline.lanes.is_empty() => {
            (outline.phase, outline.start) = (None, outline.here.start)
        }
        None => {}
    }
}

fn output(row: &str, wanted: Option<&str>, out: &mut dyn FnMut(&str)) {
    let is_wanted = |lane: &str| wanted.is_none_or(|wanted| wanted == lane);
    let (lane, text) = split_lane(row);
    if !lane.is_none_or(is_wanted) {
        return;
    }
    let Some(event) = event(text) else {
        return out(text);
    };
    if let Some(message) = event["msg"].as_str() {
        message.lines().for_each(|line| {
            output(
                &clean(line.strip_prefix("@nix ").unwrap_or(line)),
                wanted,
                out,
            )
        });
    } else if event["type"].as_u64() == Some(LOG_LINE) && is_wanted(&event["id"].to_string()) {
        out(&clean(event["fields"][0].as_str().unwrap_or_default()));
    }
}
