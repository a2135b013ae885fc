//! How values are spelled in columns. These spellings are part of the state's format.

use rusqlite::ToSql;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};

use super::{Fate, OutboxState, PortId};
use crate::config::Address;
use crate::diagnose::{Category, Fingerprint};
use crate::digest::Topic;
use crate::report::{Outcome, System};
use crate::source::FileKey;
use crate::time::Time;
use crate::track::news::Mark;
use crate::track::{Id, ReportId};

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

macro_rules! words {
    ($kind:ident { $($variant:ident = $word:literal),* }) => {
        column!($kind, |value| match value { $($kind::$variant => $word),* }, |stored| match stored.as_str()? {
            $($word => Ok($kind::$variant),)*
            _ => Err(FromSqlError::InvalidType),
        });
    };
}

words!(Outcome { Failed = "failed", DependencyFailed = "dependency-failed", Built = "built", Ignored = "ignored" });
words!(System { Poudriere = "poudriere", Hydra = "hydra", Buildbot = "buildbot", Other = "other" });
words!(Mark { Waiting = "waiting", Counted = "counted", Failing = "failing", NotSeen = "not-seen", Closed = "closed" });
words!(Topic { Unreadable = "unreadable", SourceDown = "source-down", SourceBack = "source-back", Parked = "parked" });
words!(OutboxState { Queued = "queued", Sent = "sent", Parked = "parked", Discarded = "discarded" });
words!(Fate { Report = "report", Duplicate = "duplicate", Unreadable = "unreadable", Refused = "refused", Mute = "mute", Ignored = "ignored" });

column!(Time, |time| time.0, |stored| stored.as_i64().map(Time));
column!(ReportId, |id| id.0, |stored| stored.as_i64().map(ReportId));
column!(PortId, |id| id.0, |stored| stored.as_i64().map(PortId));
column!(Id, |id| id.0, |stored| u32::column_result(stored).map(Id));
column!(FileKey, |key| key.0.cast_signed(), |stored| stored.as_i64().map(|key| FileKey(key.cast_unsigned())));
column!(Category, |category| category.name(), |stored| Ok(stored
    .as_str()?
    .parse()
    .unwrap_or(Category::Other)));
column!(Address, |address| address.to_string(), |stored| stored
    .as_str()?
    .parse()
    .map_err(|_| FromSqlError::InvalidType));
column!(Packed, |packed| &packed.0[..], |stored| stored.as_blob().map(|bytes| Packed(bytes.to_vec())));
column!(
    Prints,
    |prints| prints.0.iter().flat_map(|print| print.0.to_be_bytes()).collect::<Vec<u8>>(),
    |stored| {
        let (prints, _) = stored.as_blob()?.as_chunks();
        Ok(Prints(prints.iter().map(|bytes| Fingerprint(u64::from_be_bytes(*bytes))).collect()))
    }
);

column!(Lines, |lines| lines.0.join("\n"), |stored| Ok(Lines(
    stored.as_str()?.lines().map(String::from).collect()
)));

pub struct Lines(pub Vec<String>);

pub struct Prints(pub Vec<Fingerprint>);

/// Bytes compressed with zstd. Packing is slow enough to belong off the state's thread.
pub struct Packed(Vec<u8>);

impl Packed {
    pub fn new(bytes: &[u8]) -> std::io::Result<Packed> {
        thread_local! {
            // Setting one up costs about as much as packing a mail.
            static COMPRESSOR: std::cell::RefCell<Option<zstd::bulk::Compressor<'static>>> = const { std::cell::RefCell::new(None) };
        }
        COMPRESSOR.with_borrow_mut(|compressor| {
            let mut packed = match compressor {
                Some(compressor) => compressor.compress(bytes)?,
                None => compressor.insert(zstd::bulk::Compressor::new(1)?).compress(bytes)?,
            };
            packed.shrink_to_fit();
            Ok(Packed(packed))
        })
    }

    pub fn unpack(&self) -> std::io::Result<Vec<u8>> {
        zstd::decode_all(&self.0[..])
    }
}

/// Reads a column of JSON.
pub fn json<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, index: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(index)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(index, rusqlite::types::Type::Text, error.into())
    })
}
