//! poudriere: a header, dumps of the environment, a banner per phase, and a trailer that the
//! mailed copy lacks.

use super::Dialect;
use crate::base::time::Time;
use crate::diagnose::inputs::{InputStage, name};
use crate::diagnose::outline::{Facts, Outline};
use crate::poudriere::names::split_package;
use crate::poudriere::target::Target;

pub static DIALECT: Dialect = Dialect::new(
    "poudriere",
    &[
        "=<phase: ",
        "port directory: /",
        "!!! build failure encountered",
    ],
    &[
        "=<phase: ",
        "=>> ",
        "build started at",
        "port directory:",
        "package name:",
        "building for:",
        "maintained by:",
        "Port dir last",
        "Ports top last",
        "=on",
        "=off",
        "Installing ",
        "Jail OSVERSION",
        "FLAVOR=",
        "MASTERNAME=",
        "--Begin ",
        "--End ",
        "<snip>",
        "build time: ",
        "!!! build fail",
        "build of ",
        " crashed: ",
        ": stopped ",
        "Stop in /",
        "===>  ",
    ],
    read,
);

/// The phases in their order, as far as they tell which dependencies have been installed.
const STAGES: [&str; 15] = [
    "pkg-depends",
    "fetch-depends",
    "fetch",
    "checksum",
    "extract-depends",
    "extract",
    "patch-depends",
    "patch",
    "build-depends",
    "lib-depends",
    "configure",
    "build",
    "run-depends",
    "stage",
    "package",
];

fn stage_of(phase: &str) -> Option<InputStage> {
    let index = STAGES.iter().position(|stage| *stage == phase)?;
    Some(InputStage(index.try_into().ok()?))
}

fn read(row: &str, outline: &mut Outline) {
    if row.starts_with("make: stopped ") || row.starts_with("Stop in /") {
        outline.make_stopped = Some(outline.here.end);
    }
    let message = row
        .strip_prefix('=')
        .map(|rest| rest.trim_start_matches('='));
    if let Some(banner) = message.and_then(|rest| rest.strip_prefix("<phase: ")) {
        let phase = banner.split('>').next().unwrap_or(banner).trim();
        outline.begin(phase);
        if let Some(stage) = stage_of(phase).filter(|_| outline.is_unbroken && !outline.settled) {
            outline.facts.inputs.reach(stage);
        }
    } else if let Some(message) = message.and_then(|rest| rest.strip_prefix(">> ")) {
        read_message(message, outline);
    } else if row.starts_with("---Begin ") {
        if row.starts_with("---Begin OPTIONS") {
            outline.facts.inputs.options.get_or_insert_default();
        }
        outline.close();
    } else if row.starts_with("--End ") || row.starts_with("---End ") {
        outline.restart();
        // Another dump follows most of them, and a log cut inside it shows no build output.
        if outline.phase.is_none() && !row.contains("resource limits") {
            outline.end = Some(outline.start);
        }
    } else if row == "<snip>" {
        outline.is_unbroken = false;
        // The mail's head is worth keeping only if the failed phase began in it.
        let known = outline
            .known_phase
            .as_deref()
            .and_then(|phase| phase.split('/').next());
        if known.is_none() || known != outline.phase.as_deref() {
            outline.begin("");
        }
    } else if row.starts_with("build of ") && row.contains(" ended at ") {
        outline.close();
    } else if row.starts_with("build time: ") {
        outline.facts.has_trailer = true;
        outline.conclude(!outline.settled || outline.make_stopped.is_none());
    } else if row.starts_with("!!! build failure") {
        outline.close();
        outline.fail();
    } else if ["build crashed: ", "Build crashed: ", "Builder crashed: "]
        .iter()
        .any(|start| row.starts_with(start))
    {
        outline.end = None;
        outline.facts.has_trailer = true;
        outline.fail();
    } else if outline.phase.is_none() {
        read_unframed(row, outline);
    } else if row.starts_with("build started at ") {
        read_header(row, outline);
    } else {
        read_installed(row, outline);
    }
}

/// Reads pkg's `[jail-job-01] Installing foo-1.0...`. A dependency's own dependencies are drawn as
/// a tree, with `` `-- `` before them.
fn read_installed(row: &str, outline: &mut Outline) {
    let phase = outline
        .phase
        .as_deref()
        .filter(|phase| phase.ends_with("-depends"));
    if let Some((_, wanted)) = row.split_once(" depends on ") {
        let file = wanted
            .strip_suffix(" - not found")
            .and_then(|wanted| wanted.split_once(": "))
            .filter(|(kind, _)| *kind != "package");
        outline.wanted_file = file.and_then(|(_, file)| name(file));
        return;
    }
    let installed = row
        .strip_suffix("...")
        .and_then(|row| row.split_once("Installing "));
    if let Some(stage) = phase.and_then(stage_of)
        && let Some((before, package)) = installed
        && let (package, Some(version)) = split_package(package)
        && !package.contains(' ')
    {
        let depth = before.matches('|').count() + usize::from(before.contains("`--"));
        let dependencies_before = outline.facts.inputs.dependencies.len();
        outline
            .facts
            .inputs
            .add_at(stage, package, version, depth == 0);
        outline.installing.truncate(depth);
        if let Some(added) = outline
            .facts
            .inputs
            .dependencies
            .get_mut(dependencies_before)
        {
            added.parent = outline.installing.last().cloned();
            added.file = outline.wanted_file.take_if(|_| depth == 0);
            outline.installing.push(added.name.clone());
        }
    }
}

/// Reads `     DOCS=on: Build the documentation`.
fn option_in(row: &str) -> Option<(&str, bool)> {
    let setting = row.strip_prefix(' ')?.trim_start().split(':').next()?;
    match setting
        .split_once('=')
        .filter(|(option, _)| !option.contains(' '))?
    {
        (option, "on") => Some((option, true)),
        (option, "off") => Some((option, false)),
        _ => None,
    }
}

fn read_message(message: &str, outline: &mut Outline) {
    if let Some(origin) = message
        .strip_prefix("Building ")
        .filter(|origin| !origin.contains(' '))
    {
        outline.facts.port = outline
            .facts
            .port
            .take()
            .or(origin.split(['@', '~']).next().and_then(name));
    } else if message.starts_with("Cleaning up") {
        outline.close();
        // The oldest versions end a failed build's log just as a good one's.
        outline
            .make_stopped
            .take_if(|end| *end + ("\r\n".len() as u64) < outline.here.start);
        if outline.make_stopped.is_some() {
            outline.fail();
        }
    } else if message.starts_with("Killing ") || message.starts_with("Error: ") {
        outline.fail();
    } else {
        super::ports::read_check(message, outline);
    }
}

/// Rows outside any banner: the header, or the mail's tail after its banner was cut.
fn read_unframed(row: &str, outline: &mut Outline) {
    if let Some((_, target)) = row.split_once("make: stopped making \"") {
        if row.contains(" in /usr/ports/") {
            outline.phase = target.split('"').next().and_then(name);
        }
    } else if let Some(phase) = super::ports::phase_of(row) {
        outline.begin(phase);
    } else {
        read_header(row, outline);
    }
}

fn read_header(row: &str, outline: &mut Outline) {
    let facts = &mut outline.facts;
    if let Some(date) = row.strip_prefix("build started at ") {
        // A log that holds several builds is judged by its last.
        let port = facts.port.take();
        outline.facts = Facts {
            port,
            started: parse_date(date),
            ..Facts::default()
        };
        outline.settled = false;
        outline.verdict = None;
        outline.is_unbroken = true;
        outline.begin("");
    } else if let Some((option, is_on)) = option_in(row) {
        facts.inputs.set_option(option, is_on);
    } else if let Some(flavor) = row.strip_prefix("FLAVOR=") {
        facts.flavor = facts.flavor.take().or(name(flavor));
        facts.has_no_flavors = facts.flavor.is_none();
    } else if let Some(target) = row.strip_prefix("MASTERNAME=") {
        // With BUILDER_HOSTNAME, `building for:` has one name for all jails.
        facts.target = name(target).or(facts.target.take());
        facts.architecture = facts.architecture.or(Target::parse(target).ports_arch());
    } else if let Some((key, value)) = row.split_once(": ") {
        match key {
            "port directory" => {
                let mut folders = value.trim_end_matches('/').rsplit('/');
                facts.port = folders
                    .next()
                    .zip(folders.next())
                    .and_then(|(port, category)| name(&format!("{category}/{port}")));
            }
            "package name" => {
                facts.package = name(value);
                facts.inputs.version = split_package(value).1.and_then(name);
            }
            "maintained by" => facts.maintainer = name(value),
            "Port dir last git commit" => facts.inputs.port_commit = name(value),
            "Ports top last git commit" => facts.inputs.tree_commit = name(value),
            "Jail OSVERSION" => {
                facts.inputs.jail = name(value);
                facts.os_major = value
                    .trim()
                    .parse::<u32>()
                    .ok()
                    .map(|version| version / 100_000)
            }
            "building for" => {
                // This is the output of `uname -a` in the jail, which ends with the machine.
                let host = value.split(' ').nth(1).unwrap_or_default();
                facts.architecture = [host, value.rsplit(' ').next().unwrap_or_default()]
                    .into_iter()
                    .find_map(|name| Target::parse(name).ports_arch());
                facts.target = name(host.split_once("-job-").map_or(host, |(jail, _)| jail));
            }
            _ => {}
        }
    }
}

/// The zones that `date` prints by a name which means one thing only. `IST`, `CST` and `BST` do
/// not.
const ZONES: [(&str, &str); 22] = [
    ("UTC", "+0000"),
    ("GMT", "+0000"),
    ("WET", "+0000"),
    ("WEST", "+0100"),
    ("CET", "+0100"),
    ("CEST", "+0200"),
    ("EET", "+0200"),
    ("EEST", "+0300"),
    ("MSK", "+0300"),
    ("HKT", "+0800"),
    ("JST", "+0900"),
    ("KST", "+0900"),
    ("AEST", "+1000"),
    ("AEDT", "+1100"),
    ("NZST", "+1200"),
    ("NZDT", "+1300"),
    ("EST", "-0500"),
    ("EDT", "-0400"),
    ("MST", "-0700"),
    ("MDT", "-0600"),
    ("PST", "-0800"),
    ("PDT", "-0700"),
];

/// Reads ISO 8601, or date(1)'s `Sun Oct 18 04:03:33 UTC 2026`. A time in an unclear zone gives
/// `None`, so that the build is ordered by its mail's date and by the builder's data.
fn parse_date(text: &str) -> Option<Time> {
    let words: Vec<_> = text.split_whitespace().collect();
    let [_, month, day, time, zone, year] = words[..] else {
        return text.parse::<jiff::Timestamp>().ok().map(Time::from);
    };
    let offset = if zone.starts_with(['+', '-']) {
        format!("{zone:0<5}")
    } else {
        ZONES.iter().find(|(name, _)| *name == zone)?.1.to_owned()
    };
    let parsed = jiff::fmt::rfc2822::parse(&format!("{day} {month} {year} {time} {offset}"));
    Some(parsed.ok()?.timestamp().into())
}
