//! Masks the credentials that a build has printed, and leaves the text around them readable.
//!
//! `API_TOKEN=abc123 make` becomes `API_TOKEN=REDACTED make`. One search finds the lines that may
//! hold a credential, and each of those is then judged by itself. Only a private key spans lines.

mod named;
mod private_keys;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// This is a plain word, so that no rule and no markup takes it for anything.
const MASK: &str = "REDACTED";

/// Finds the texts, in lower case, of which every line with a credential has one.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let signs = named::SIGNS.into_iter().chain(shapes::signs());
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(signs)
        .expect("the signs are few")
});

/// The text with each credential replaced by a word. It keeps all of its line ends.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = find_secrets(text);
    secrets.retain(|secret| !secret.is_empty() && text[secret.clone()] != *MASK);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= copied {
            masked.extend([&text[copied..secret.start], MASK]);
        }
        copied = copied.max(secret.end);
    }
    Cow::Owned(masked + &text[copied..])
}

/// Returns where the credentials lie. They come in no order, and may overlap.
fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let (mut secrets, mut from) = (Vec::new(), 0);
    while let Some(sign) = SIGNS.find(&lower[from..]) {
        let at = from + sign.start();
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        from = text[at..].find('\n').map_or(text.len(), |end| at + end);
        let (line, lower) = (&text[start..from], &lower[start..from]);
        let in_line = named::secrets(line, lower).chain(shapes::secrets(line, lower));
        secrets.extend(in_line.map(|secret| start + secret.start..start + secret.end));
        secrets.extend(private_keys::secrets(text, start..from));
    }
    secrets
}
