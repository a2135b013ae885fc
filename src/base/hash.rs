//! The hash behind every key that is stored in the state.

use sha2::{Digest, Sha256};

/// A 64-bit hash that is the same in every release, so that it can be stored.
pub fn stable_hash(parts: &[&[u8]]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let bytes = hasher.finalize().into_iter().take(8);
    bytes.fold(0, |hash, byte| hash << 8 | u64::from(byte))
}

/// Writes a value that may be absent into the text of a stored key. `kind` is a word that stands
/// around it, as in `Some(Time(5))`. Released states hold hashes of this spelling, so it never
/// changes.
pub fn spell_optional(kind: Option<&str>, value: Option<impl std::fmt::Display>) -> String {
    match (kind, value) {
        (_, None) => "None".into(),
        (None, Some(value)) => format!("Some({value})"),
        (Some(kind), Some(value)) => format!("Some({kind}({value}))"),
    }
}

/// Writes a text in quotes, for the text of a stored key.
pub fn spell_text(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
