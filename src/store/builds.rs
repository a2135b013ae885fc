//! The newest builds of each followed jail.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use rusqlite::named_params;

use super::{JailId, Store, Transaction};
use crate::fetch::build_data::Reading;
use crate::report::build_data::{BUILDS_KEPT, Build, BuildData, Listed};
use crate::time::{HOUR, Time};
use crate::unpack::Packed;

/// The mail of a build's last failure may be dated this long after the build's data last changed.
const MAIL_DELAY: Duration = HOUR;

impl Store {
    /// The stored builds by their names.
    pub fn builds_read(&self, jail: JailId) -> Result<HashMap<String, Reading>> {
        let builds = self.rows(
            "SELECT name, read, stamp FROM build WHERE jail = ?",
            [jail],
            |row| {
                Ok((
                    row.get("name")?,
                    Reading {
                        time: row.get("read")?,
                        stamp: row.get("stamp")?,
                    },
                ))
            },
        )?;
        Ok(builds.into_iter().collect())
    }

    /// The jail's builds, oldest first. Of their thousands of ports, each has only those that
    /// are `failing` or have failed in one of these builds.
    pub fn builds(&self, jail: JailId, mut failing: HashSet<String>) -> Result<Vec<Build>> {
        let mut query = self
            .db
            .prepare_cached("SELECT * FROM build WHERE jail = ? ORDER BY started")?;
        let mut rows = query.query([jail])?;
        let mut builds = Vec::new();
        while let Some(row) = rows.next()? {
            let mut data: BuildData = row.get::<_, Packed>("data")?.unpack_json()?;
            let ports = &mut data.ports;
            failing.extend(ports.failed.iter().map(|entry| entry.port().to_owned()));
            for entries in [&mut ports.built, &mut ports.ignored, &mut ports.skipped] {
                entries.retain(|entry| failing.contains(entry.port()));
                entries.shrink_to_fit();
            }
            let read: Time = row.get("read")?;
            let ended: Option<Time> = row.get("ended")?;
            let last_change = ended.or(data.last_modified);
            builds.push(Build {
                name: row.get("name")?,
                started: row.get("started")?,
                as_of: last_change.map_or(read, |change| read.min(change + MAIL_DELAY)),
                data,
            });
        }
        Ok(builds)
    }
}

impl Transaction<'_> {
    /// Stores a build that was read at this time, and forgets all but the jail's newest
    /// [`BUILDS_KEPT`].
    pub fn save_build(
        &self,
        jail: JailId,
        build: &Listed,
        data: &Packed,
        read: Time,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO build (jail, name, started, ended, stamp, read, data)
             VALUES (:jail, :name, :started, :ended, :stamp, :read, :data)",
            named_params! {
                ":jail": jail,
                ":name": build.name,
                ":started": build.started,
                ":ended": build.ended,
                ":stamp": build.stamp,
                ":read": read,
                ":data": data,
            },
        )?;
        self.run(
            "DELETE FROM build WHERE jail = :jail AND name NOT IN
                 (SELECT name FROM build WHERE jail = :jail ORDER BY started DESC LIMIT :kept)",
            named_params! { ":jail": jail, ":kept": BUILDS_KEPT as u32 },
        )
    }
}
