//! The only user of html2text: a page or an HTML mail as text.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// HTML parsing takes far more time and memory than its input's size.
const HTML_LIMIT: usize = 4 << 20;
/// Time to parse grows with the square of the nesting.
const HTML_DEPTH_LIMIT: usize = 2000;

static ANCHOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?is)<a\s[^>]*?href=["'](https?://[^"']+)["'][^>]*>(.*?)</a>"#));
static NESTING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)</?(div|table|ul|ol|blockquote|span|b|i|font|section|center)\b"));

/// The text of a page, with its `<pre>` spacing, and with each link's target after its text.
pub fn to_text(html: &str) -> Result<String, String> {
    let mut depths = NESTING.find_iter(html).scan(0usize, |depth, tag| {
        *depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { *depth + 1 };
        Some(*depth)
    });
    if html.len() > HTML_LIMIT || depths.any(|depth| depth > HTML_DEPTH_LIMIT) {
        return Err(format!(
            "its HTML is larger than {} MB or nested deeper than {HTML_DEPTH_LIMIT}",
            HTML_LIMIT >> 20
        ));
    }
    let html = ANCHOR.replace_all(html, |found: &regex::Captures| match (&found[1], found[2].trim()) {
        (target, text) if target == text => target.to_owned(),
        (target, text) => format!("{text} &lt;{target}&gt;"),
    });
    let plain = html2text::config::with_decorator(html2text::render::TrivialDecorator::new())
        .raw_mode(true)
        .allow_width_overflow();
    let text = plain
        .string_from_read(html.as_bytes(), HTML_LIMIT)
        .map_err(|error| format!("its HTML cannot be read: {error}"))?;
    Ok(text.replace('\u{a0}', " "))
}
