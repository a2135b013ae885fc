//! The ids of failures, causes, recipients and digests.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Without the letters that read as digits.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: u32 = 6;
const MASK: u32 = (1 << (5 * LENGTH)) - 1;
/// Scatters neighbours, so that a mistyped id is unlikely to be another failure's.
const SCATTER: u32 = 0x278d_de6d;
const GATHER: u32 = inverse(SCATTER);

/// Newton's method, modulo 2^32.
const fn inverse(odd: u32) -> u32 {
    let mut guess = odd;
    while guess.wrapping_mul(odd) != 1 {
        guess = guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess)));
    }
    guess
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecipientId(pub i64);

/// A digest's number in the outbox, as `status` shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DigestId(pub i64);

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct FailureId(pub Id);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CauseId(pub Id);

/// The short id that people type, which may be a failure's or a cause's. Both draw from one series
/// of numbers, so the smaller id is the older.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Id(pub u32);

impl Id {
    /// Returns this id, and moves on to the next.
    pub fn take(&mut self) -> Id {
        self.0 += 1;
        Id(self.0 - 1)
    }

    /// Reads an id as it is shown, in either letter case.
    pub fn parse(text: &str) -> Option<Id> {
        let digit = |byte: u8| {
            DIGITS
                .iter()
                .position(|digit| *digit == byte.to_ascii_lowercase())
        };
        let mut bytes = Some(text.trim())
            .filter(|text| text.len() == LENGTH as usize)?
            .bytes();
        let scattered =
            bytes.try_fold(0u32, |value, byte| Some(value << 5 | digit(byte)? as u32))?;
        Some(Id(scattered.wrapping_mul(GATHER) & MASK))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scattered = self.0.wrapping_mul(SCATTER);
        f.pad(
            &(0..LENGTH)
                .rev()
                .map(|place| char::from(DIGITS[(scattered >> (5 * place)) as usize % 32]))
                .collect::<String>(),
        )
    }
}

impl fmt::Display for FailureId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for CauseId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for DigestId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_reads_back_in_either_case() {
        for id in [1, 2, 77_777, MASK].map(Id) {
            assert_eq!(Id::parse(&id.to_string().to_uppercase()), Some(id));
        }
        assert_eq!(Id::parse("www/go"), None);
    }
}
