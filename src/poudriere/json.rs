//! Reads the values in poudriere's JSON, and refuses more entries than a ports tree can have.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::time::Time;

/// The ports tree makes about 40,000 packages.
pub const ENTRY_LIMIT: usize = 200_000;

/// poudriere writes most numbers as strings, and leaves those empty that it does not know yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Number(pub Option<i64>);

impl Number {
    pub fn time(self) -> Option<Time> {
        self.0.map(Time::from_seconds)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Number, D::Error> {
        struct NumberVisitor;

        impl Visitor<'_> for NumberVisitor {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_u64<E>(self, number: u64) -> Result<Number, E> {
                Ok(Number(number.try_into().ok()))
            }

            fn visit_i64<E>(self, number: i64) -> Result<Number, E> {
                Ok(Number(Some(number)))
            }

            fn visit_str<E>(self, text: &str) -> Result<Number, E> {
                Ok(Number(text.parse().ok()))
            }

            fn visit_unit<E>(self) -> Result<Number, E> {
                Ok(Number(None))
            }
        }

        deserializer.deserialize_any(NumberVisitor)
    }
}

fn too_many<E: de::Error>() -> E {
    E::custom(format!("it lists more than {ENTRY_LIMIT} entries"))
}

/// One entry of an index, which is `None` if it has another shape. That costs the others nothing.
pub struct Lenient<T>(pub Option<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Lenient<T>, D::Error> {
        let entry = serde_json::Value::deserialize(deserializer)?;
        Ok(Lenient(T::deserialize(entry).ok()))
    }
}

/// Visits a list or an object, and refuses one with more than [`ENTRY_LIMIT`] entries.
struct BoundedList<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for BoundedList<Vec<T>> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = list.next_element()? {
            if entries.len() == ENTRY_LIMIT {
                return Err(too_many());
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for BoundedList<HashMap<String, T>> {
    type Value = HashMap<String, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut map = HashMap::new();
        for _ in 0..=ENTRY_LIMIT {
            match object.next_key::<String>()? {
                None => return Ok(map),
                Some(key) => {
                    map.insert(key, object.next_value()?);
                }
            }
        }
        Err(too_many())
    }
}

pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    input.deserialize_seq(BoundedList::<Vec<T>>(PhantomData))
}

pub fn map<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<HashMap<String, T>, D::Error> {
    input.deserialize_map(BoundedList::<HashMap<String, T>>(PhantomData))
}

/// Reads a text that may be `null`, which is taken as empty.
pub fn text<'de, D: Deserializer<'de>>(input: D) -> Result<Box<str>, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}
