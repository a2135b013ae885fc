//! Brings a state of an older format to the present one.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};

use super::json::Json;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::intake::Branch;
use crate::poudriere::marks::without_point_release;
use crate::track::telling::Fact;

/// Each takes the state from the version of its index to the next. Released ones never change.
pub const MIGRATIONS: [&str; 4] = [
    include_str!("schema-1.sql"),
    include_str!("schema-2.sql"),
    include_str!("schema-3.sql"),
    include_str!("schema-4.sql"),
];

/// Runs the scripts from format `from` on. They call the functions below by their names.
pub fn run_scripts(db: &Connection, from: usize) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8;
    db.create_scalar_function("masked", 1, flags, |call| masked(call))?;
    db.create_scalar_function("masked_excerpt", 1, flags, |call| masked_excerpt(call))?;
    db.create_scalar_function("typed_facts", 2, flags, |call| typed_facts(call))?;
    Ok(MIGRATIONS
        .iter()
        .skip(from)
        .try_for_each(|script| db.execute_batch(script))?)
}

fn masked(call: &Context) -> rusqlite::Result<Option<String>> {
    Ok(call
        .get::<Option<String>>(0)?
        .map(|text| mask(&text).into_owned()))
}

/// Masks the JSON of an excerpt's numbered rows.
fn masked_excerpt(call: &Context) -> rusqlite::Result<Json<Vec<(u64, String)>>> {
    let Json::<Vec<(u64, String)>>(rows) = call.get(0)?;
    let (numbers, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let text = mask(&rows.join("\n")).into_owned();
    Ok(Json(
        numbers
            .into_iter()
            .zip(text.split('\n').map(String::from))
            .collect(),
    ))
}

/// Reads what format 3 says that a recipient knows of a port, given its kind and its lines. A line
/// is a blocker, a mark's reason or a date, and may end in " on quarterly" or " soon".
fn typed_facts(call: &Context) -> rusqlite::Result<Json<BTreeSet<Fact>>> {
    let (kind, lines) = (call.get::<String>(0)?, call.get::<String>(1)?);
    let fact = |line: &str| {
        let quarterly = line
            .strip_suffix(" on quarterly")
            .map(|rest| (rest, Branch::Quarterly));
        let (text, branch) = quarterly.unwrap_or((line, Branch::Latest));
        match (&*kind, line.strip_suffix(" soon")) {
            ("expires", Some(date)) => Time::parse_date(date).map(Fact::LastWarning),
            ("expires", None) => Time::parse_date(line).map(Fact::Expires),
            _ if line == "built" => None,
            ("marked", _) => Some(Fact::Marked(without_point_release(&mask(text)), branch)),
            _ => Some(Fact::Behind(text.to_owned(), branch)),
        }
    };
    Ok(Json(lines.lines().filter_map(fact).collect()))
}
