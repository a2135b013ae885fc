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

use memchr::{memchr, memrchr};

use super::literals::LiteralSearch;

/// This is a plain word, so that no rule and no markup takes it for anything.
const MASK: &str = "REDACTED";

/// The texts, in lower case, of which every line with a credential has one. Those of names come
/// first.
static SIGNS: LazyLock<LiteralSearch> =
    LazyLock::new(|| LiteralSearch::new(named::SIGNS.into_iter().chain(shapes::signs())));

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
    let (mut signs, mut secrets) = (Vec::new(), Vec::new());
    SIGNS.find_each(text, |sign| signs.push(sign));
    let mut left = &signs[..];
    while let Some(at) = left.first().map(|sign| sign.start) {
        let start = memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1);
        let end = memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length);
        let own;
        (own, left) = left.split_at(left.iter().take_while(|sign| sign.start < end).count());
        let line = &text[start..end];
        let of_names = own.iter().filter(|sign| sign.literal < named::SIGNS.len());
        let of_shapes = own
            .iter()
            .filter_map(|sign| sign.literal.checked_sub(named::SIGNS.len()));
        let in_line = named::secrets(line, of_names.clone().map(|sign| sign.start - start))
            .chain(shapes::secrets(line, of_shapes));
        secrets.extend(in_line.map(|secret| start + secret.start..start + secret.end));
        if of_names.count() > 0 {
            secrets.extend(private_keys::secrets(text, start..end));
        }
    }
    secrets
}
