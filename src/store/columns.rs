//! How values are spelled in columns. These spellings are part of the state's format.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, Type, Value, ValueRef};
use rusqlite::{Row, ToSql};

use super::{AlarmKind, ArrivalKey, Fate, OutboxState, SourceId};
use crate::base::address::Address;
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::diagnose::{Category, Fingerprint, Remedy};
use crate::digest::Topic;
use crate::intake::{Branch, Origin, Outcome, ReportId, Reporter};
use crate::poudriere::index::Stamp;
use crate::source::FileKey;
use crate::track::problem::PortState;
use crate::track::telling::Belief;
use crate::track::{CauseId, DigestId, FailureId, Id, RecipientId};

/// Says how a type is written to a column, and how it is read back.
macro_rules! column {
    ($kind:ty, |$value:ident| $to:expr, |$stored:ident| $from:expr) => {
        impl ToSql for $kind {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                let $value = self;
                Ok(ToSqlOutput::from($to))
            }
        }

        impl FromSql for $kind {
            fn column_result($stored: ValueRef<'_>) -> FromSqlResult<Self> {
                $from
            }
        }
    };
}

/// These enums are stored as the names that `strum` gives their variants.
macro_rules! words {
    ($($kind:ty),*) => {$(
        column!($kind, |value| <&str>::from(*value), |stored| {
            stored.as_str()?.parse().map_err(|_| FromSqlError::InvalidType)
        });
    )*};
}

/// These newtypes are stored as the integer inside them.
macro_rules! numbers {
    ($($kind:ident),*) => {$(
        column!($kind, |value| value.0, |stored| FromSql::column_result(stored).map($kind));
    )*};
}

/// These newtypes hold a hash of 64 bits, which SQLite can store only as a signed integer.
macro_rules! hashes {
    ($($kind:ident),*) => {$(
        column!($kind, |value| value.0.cast_signed(), |stored| {
            Ok($kind(stored.as_i64()?.cast_unsigned()))
        });
    )*};
}

words!(
    Origin,
    PortState,
    Outcome,
    Belief,
    AlarmKind,
    Topic,
    OutboxState,
    Fate,
    Category,
    Remedy
);
numbers!(
    Time,
    Id,
    ReportId,
    PortId,
    SourceId,
    JailId,
    RecipientId,
    DigestId
);
hashes!(FileKey, ArrivalKey, Fingerprint, Stamp);

column!(FailureId, |id| id.0.0, |stored| Id::column_result(stored)
    .map(FailureId));
column!(CauseId, |id| id.0.0, |stored| Id::column_result(stored)
    .map(CauseId));
/// No mail address starts with this sign.
const FAILED_DMARC: &str = "!dmarc";

column!(
    Reporter,
    |reporter| ToSqlOutput::Owned(match reporter {
        Reporter::Unknown => Value::Null,
        Reporter::Address(address) => Value::Text(address.clone()),
        Reporter::FailedDmarc => Value::Text(FAILED_DMARC.into()),
    }),
    |stored| Ok(match stored.as_str_or_null()? {
        None => Reporter::Unknown,
        Some(FAILED_DMARC) => Reporter::FailedDmarc,
        Some(address) => Reporter::Address(address.into()),
    })
);
column!(Branch, |branch| branch.spelling(), |stored| Ok(
    Branch::from(stored.as_str()?.to_owned())
));

column!(Address, |address| address.to_string(), |stored| {
    Address::of_recipient(stored.as_str()?).map_err(|_| FromSqlError::InvalidType)
});

/// A list of texts, stored with one on each line.
pub struct Lines(pub Vec<String>);

column!(Lines, |lines| lines.0.join("\n"), |stored| {
    Ok(Lines(stored.as_str()?.lines().map(String::from).collect()))
});

/// A list of fingerprints, stored as eight bytes each.
pub struct Fingerprints(pub Vec<Fingerprint>);

column!(
    Fingerprints,
    |list| list
        .0
        .iter()
        .flat_map(|fingerprint| fingerprint.0.to_be_bytes())
        .collect::<Vec<u8>>(),
    |stored| {
        let (chunks, _) = stored.as_blob()?.as_chunks();
        let read = |bytes: &[u8; 8]| Fingerprint(u64::from_be_bytes(*bytes));
        Ok(Fingerprints(chunks.iter().map(read).collect()))
    }
);

column!(Packed, |packed| &packed.0[..], |stored| Ok(Packed(
    stored.as_blob()?.to_vec()
)));

/// The error for a column that holds a text which this version does not know.
pub fn unknown_word(row: &Row, column: &str) -> rusqlite::Error {
    let index = row.as_ref().column_index(column).unwrap_or_default();
    rusqlite::Error::InvalidColumnType(index, column.to_owned(), Type::Text)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(pub(super) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JailId(pub(super) i64);
