//! Checks the rules and known breakages in `config/`, and writes them as Rust tables with their
//! needles. The program then starts without parsing any of them.

#[path = "src/diagnose/needles/derive.rs"]
mod derive;
#[expect(dead_code, reason = "some keys are only for the rules in a config")]
#[path = "src/diagnose/schema.rs"]
mod schema;

use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use schema::{LayoutName, RuleTable};
use serde::Deserialize;
use toml::Spanned;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(default)]
    rule: Vec<RuleTable>,
    #[serde(default)]
    breakage: Vec<BreakageTable>,
}

/// docs/rules.md says what these keys mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BreakageTable {
    family: String,
    title: String,
    change: String,
    remedy: String,
    source: String,
    setting: Option<Setting>,
    #[serde(default)]
    culprits: Vec<String>,
    #[serde(default)]
    only: Vec<Condition>,
    sign: Vec<SignTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignTable {
    headline: String,
    beside: Option<String>,
    above: Option<String>,
    command: Option<String>,
    unless: Option<String>,
    example: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(dead_code, reason = "the values are written out by `Debug`")]
enum Setting {
    CStandard(String),
    CxxStandard(String),
    CFlags(String),
    CxxFlags(String),
    FFlags(String),
    LdFlags(String),
    CmakeArgs(String),
    #[serde(rename = "not-for-32-bits")]
    NotFor32Bits,
    OnlyForX86,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(dead_code, reason = "the values are written out by `Debug`")]
enum Condition {
    #[serde(rename = "freebsd")]
    FreeBsd,
    #[serde(rename = "32-bits")]
    Bits32,
    #[serde(rename = "not-64-bits")]
    Not64Bits,
    NotX86,
    Architectures(Vec<String>),
    Installed(String),
    Before(String, String),
}

/// The Rust for the variant of an enum that has this name in TOML. `source` declares the enum.
fn variant(name: &str, source: &str) -> Result<String> {
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let variant: String = name.split('-').map(capitalised).collect();
    let is_declared = source
        .lines()
        .any(|line| line.trim() == format!("{variant},"));
    if is_declared {
        Ok(variant)
    } else {
        Err(format!("{name:?} is not among the values that docs/rules.md lists").into())
    }
}

/// The Rust for a pattern's needles. A pattern without any would be tried on every row of a log.
fn needles(pattern: &str) -> Result<String> {
    let [first, second] = derive::needles(pattern)?;
    if first.iter().any(|needle| needle.len() < 2) {
        return Err(
            format!("each alternative of {pattern:?} needs two letters of plain text").into(),
        );
    }
    let second = if second == first { Vec::new() } else { second };
    Ok(format!(
        "Needles {{ first: {:?}, second: {:?} }}",
        first.join("\t"),
        second.join("\t")
    ))
}

fn rule(table: &RuleTable) -> Result<String> {
    let RuleTable {
        role,
        confidence,
        scope,
        examples,
        counter_examples,
        ..
    } = table;
    let text = |text: &Option<Spanned<String>>| text.as_ref().map(|text| text.get_ref().clone());
    let name = table
        .name
        .as_ref()
        .ok_or("a built-in rule needs a `name`")?;
    let advice = [&table.advice, &table.port_advice, &table.nix_advice].map(text);
    if examples.is_empty() {
        return Err("a built-in rule needs `examples`".into());
    } else if advice.iter().any(Option::is_some) && table.source.is_none() {
        return Err("advice needs its `source`".into());
    } else if table.suppress
        || table.cause.is_some()
        || table.family.is_some()
        || table.bug.is_some()
    {
        return Err("`suppress`, `cause`, `family` and `bug` are for the rules in a config".into());
    }
    let category = variant(
        &text(&table.category).unwrap_or("other".into()),
        include_str!("src/diagnose/category.rs"),
    )?;
    let remedy = match text(&table.remedy) {
        Some(remedy) => format!(
            "Some(Remedy::{})",
            variant(&remedy, include_str!("src/diagnose/remedy.rs"))?
        ),
        None => "None".into(),
    };
    let layout = match &table.layout {
        LayoutName::After(texts) => format!("After(&{texts:?})"),
        other => format!("{other:?}"),
    };
    let [examples, counter_examples] =
        [examples, counter_examples].map(|rows| Vec::from_iter(rows.iter().map(Spanned::get_ref)));
    let (pattern, stops) = (table.pattern.get_ref(), table.stops.unwrap_or_default());
    Ok(format!(
        "Rule {{ name: {name:?}, pattern: {pattern:?}, needles: {}, layout: MessageLayout::{layout}, remedy: {remedy}, \
         kind: Kind::new(RoleName::{role:?}, Category::{category}, Confidence::{confidence:?}, Stops::{stops:?}, RuleScope::{scope:?}), \
         advice: {:?}, port_advice: {:?}, nix_advice: {:?}, #[cfg(test)] examples: &{examples:?}, #[cfg(test)] counter_examples: &{counter_examples:?} }},\n",
        needles(pattern)?,
        advice[0],
        advice[1],
        advice[2],
    ))
}

fn breakage(table: &BreakageTable) -> Result<String> {
    let BreakageTable {
        family,
        title,
        change,
        remedy,
        setting,
        culprits,
        ..
    } = table;
    if table.source.trim().is_empty() {
        return Err("a breakage needs its `source`".into());
    }
    let mut signs = String::new();
    for SignTable {
        headline,
        beside,
        above,
        command,
        unless,
        example,
    } in &table.sign
    {
        for pattern in [beside, above, command, unless].into_iter().flatten() {
            derive::needles(pattern)?;
        }
        signs += &format!(
            "Sign {{ headline: {headline:?}, needles: {}, beside: {beside:?}, above: {above:?}, command: {command:?}, unless: {unless:?}, #[cfg(test)] example: {example:?} }},",
            needles(headline)?
        );
    }
    let only = format!("{:?}", table.only).replace("([", "(&[");
    Ok(format!(
        "Breakage {{ family: {family:?}, title: {title:?}, change: {change:?}, remedy: {remedy:?}, \
         setting: {setting:?}, culprits: &{culprits:?}, only: &{only}, signs: &[{signs}] }},\n"
    ))
}

/// The Rust for all tables of a folder's files, in the order of the files' names.
fn tables(folder: &str) -> Result<String> {
    println!("cargo::rerun-if-changed={folder}");
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    paths.sort();
    let (mut code, mut names) = (String::from("&["), HashSet::new());
    for path in paths {
        let file: RuleFile = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let rules = file
            .rule
            .iter()
            .map(|table| (table.name.clone().unwrap_or_default(), rule(table)));
        for (name, table) in rules.chain(
            file.breakage
                .iter()
                .map(|table| (table.family.clone(), breakage(table))),
        ) {
            code += &table.map_err(|error| format!("{}: {name}: {error}", path.display()))?;
            if !names.insert(name.clone()) {
                return Err(format!("{}: the name {name} is taken", path.display()).into());
            }
        }
    }
    Ok(code + "]")
}

fn write_tables() -> Result<()> {
    let (rules, breakages) = (tables("config/rules")?, tables("config/breakages")?);
    // FNV-1a, which gives the same hash with every compiler.
    let hash = rules
        .bytes()
        .chain(breakages.bytes())
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
    println!("cargo::rustc-env=RULES_HASH={hash:x}");
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("rules.rs"), rules)?;
    Ok(fs::write(Path::new(&out).join("breakages.rs"), breakages)?)
}

fn main() {
    if let Err(error) = write_tables() {
        error
            .to_string()
            .lines()
            .for_each(|line| println!("cargo::error={line}"));
    }
}
