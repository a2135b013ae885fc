//! The config's man page, made from docs/config.md so that the two cannot differ.
//!
//! It reads only the Markdown that this one file uses: headings, paragraphs, lists, and tables of
//! a key, its default and its meaning.

use std::sync::LazyLock;

use clap_mangen::roff::{Inline, Roff, bold, roman};
use regex::Regex;

const REFERENCE: &str = include_str!("../../../docs/config.md");

static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\[\]]+)\]\([^)]+\)").expect("the pattern is valid"));

pub fn page() -> String {
    let mut page = Roff::new();
    page.control(
        "TH",
        [
            "fallout-digest",
            "5",
            "",
            concat!("fallout-digest ", env!("CARGO_PKG_VERSION")),
        ],
    )
    .control("SH", ["NAME"])
    .text([roman("fallout-digest - the config file, config.toml")]);
    let mut is_after_gap = false;
    for line in REFERENCE.lines() {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        if let ["", key, default, meaning, ""] = cells[..] {
            // The rows that name no key are the table's head.
            if key.starts_with('`') {
                entry(&mut page, key, default, meaning);
            }
        } else if line.starts_with("# ") {
            page.control("SH", ["DESCRIPTION"]);
        } else if let Some(title) = line.strip_prefix("## ") {
            page.control("SH", [title.trim_matches('`')]);
        } else if let Some(item) = line.strip_prefix("- ") {
            page.control("IP", ["\\(bu", "2"]).text(prose(item));
        } else if line.is_empty() {
            is_after_gap = true;
            continue;
        } else {
            if is_after_gap {
                page.control("PP", []);
            }
            page.text(prose(line.trim()));
        }
        is_after_gap = false;
    }
    page.control("SH", ["SEE ALSO"])
        .text([bold("fallout-digest"), roman("(1)")]);
    page.render()
}

fn entry(page: &mut Roff, key: &str, default: &str, meaning: &str) {
    let title = match default {
        "" => key.to_owned(),
        _ => format!("{key} (default: {default})"),
    };
    page.control("TP", [])
        .text(prose(&title))
        .text(prose(meaning));
}

/// Code becomes bold, and a link becomes its text.
fn prose(markdown: &str) -> Vec<Inline> {
    let text = LINK.replace_all(markdown, "$1");
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_code)| if is_code { bold(part) } else { roman(part) })
        .collect()
}
