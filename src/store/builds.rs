//! The builds of each followed jail.
//!
//! A build has one or more rows, of three kinds:
//!
//! - `current` rows together hold its data as it was last read. While it runs, each reading adds a
//!   row with only what is new, and the last row says when that was. Once it has ended there is one.
//! - An `earlier` row holds what a restart has removed from the data. That still happened, and may
//!   be the only evidence of a fix.
//! - A `searched` row holds only what it built. It was read in the search for a port's last good build.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Params, named_params};

use super::json::Json;
use super::{JailId, Store, Transaction};
use crate::base::time::{HOUR, Time};
use crate::base::unpack::Packed;
use crate::fetch::build_data::{BUILDS_KEPT, Reading};
use crate::fetch::good_builds::{SEARCH_DEPTH, StoredBuild};
use crate::poudriere::build_data::{Build, BuildData};
use crate::poudriere::index::Listed;

/// The mail of a build's last failure may be dated this long after the build's data last changed.
const MAIL_DELAY: Duration = HOUR;

/// One run of a build, put together from its rows.
struct StoredRun {
    listed: Listed,
    read: Time,
    data: BuildData,
}

impl Store {
    /// When and how each stored build was last read, by its name.
    pub fn builds_read(&self, jail: JailId) -> Result<HashMap<String, Reading>> {
        let sql = "SELECT name, read, stamp, failed_tries, started, flat_ends FROM build WHERE jail = ? AND kind = 'current' ORDER BY id";
        let builds = self.rows(sql, [jail], |row| {
            Ok((
                row.get("name")?,
                Reading {
                    time: row.get("read")?,
                    stamp: row.get("stamp")?,
                    failed_tries: row.get("failed_tries")?,
                    started: row.get("started")?,
                    flat_ends: row.get::<_, Json<_>>("flat_ends")?.0,
                },
            ))
        })?;
        Ok(builds.into_iter().collect())
    }

    /// Hands each run whose rows meet a condition to `take`, oldest first. Only one lies open at a
    /// time.
    fn each_run(
        &self,
        condition: &str,
        params: impl Params,
        mut take: impl FnMut(StoredRun) -> Result<()>,
    ) -> Result<()> {
        let sql = format!(
            "SELECT * FROM build WHERE {condition} ORDER BY started, name, kind = 'current', id"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let mut rows = query.query(params)?;
        let (mut last, mut is_after_current) = (None::<StoredRun>, false);
        while let Some(row) = rows.next()? {
            let listed = Listed {
                name: row.get("name")?,
                started: row.get("started")?,
                ended: row.get("ended")?,
                ..Listed::default()
            };
            let continued =
                last.take_if(|last| is_after_current && last.listed.name == listed.name);
            last.take().map_or(Ok(()), &mut take)?;
            let mut data = row.get::<_, Packed>("data")?.unpack_json()?;
            if let Some(mut continued) = continued {
                continued.data.extend(data);
                data = continued.data;
            }
            is_after_current = row.get_ref("kind")?.as_str()? == "current";
            last = Some(StoredRun {
                listed,
                read: row.get("read")?,
                data,
            });
        }
        last.map_or(Ok(()), take)
    }

    /// Hands each run of the jail's builds to `take`, oldest first.
    pub fn each_build(
        &self,
        jail: JailId,
        mut take: impl FnMut(&Build) -> Result<()>,
    ) -> Result<()> {
        self.each_run(
            "jail = ? AND kind != 'searched'",
            [jail],
            |StoredRun { listed, read, data }| {
                let last_change = listed.ended.or(data.last_modified);
                let as_of = last_change.map_or(read, |change| read.min(change + MAIL_DELAY));
                take(&Build {
                    name: listed.name,
                    started: listed.started,
                    as_of,
                    data,
                })
            },
        )
    }

    /// The name and the start of each run of the jail's builds, oldest first.
    pub fn run_starts(&self, jail: JailId) -> Result<Vec<(String, Time)>> {
        let sql = "SELECT DISTINCT name, started FROM build WHERE jail = ? AND kind != 'searched'
            ORDER BY started";
        self.rows(sql, [jail], |row| {
            Ok((row.get("name")?, row.get("started")?))
        })
    }

    /// The data in every row of the jail, of whatever kind.
    pub fn stored_builds(&self, jail: JailId) -> Result<Vec<StoredBuild>> {
        self.rows(
            "SELECT name, started, data FROM build WHERE jail = ?",
            [jail],
            |row| {
                Ok(StoredBuild {
                    name: row.get("name")?,
                    started: row.get("started")?,
                    data: row.get("data")?,
                })
            },
        )
    }
}

impl Transaction<'_> {
    fn add_build_row(
        &self,
        jail: JailId,
        kind: &str,
        build: &Listed,
        data: &Packed,
        read: Time,
    ) -> Result<()> {
        self.run(
            "INSERT INTO build (jail, name, kind, started, ended, stamp, read, data)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                jail,
                &build.name,
                kind,
                build.started,
                build.ended,
                build.stamp,
                read,
                data,
            ),
        )
    }

    /// Stores the data of a build as it was at the time `read`.
    pub fn save_build(
        &self,
        jail: JailId,
        build: &Listed,
        packed: &Packed,
        read: Time,
    ) -> Result<()> {
        let own = (jail, &build.name);
        let mut old = None;
        self.each_run("jail = ? AND name = ? AND kind = 'current'", own, |run| {
            old = Some(run);
            Ok(())
        })?;
        if let Some(old) = old {
            let data: BuildData = packed.unpack_json()?;
            if let Some(ends) = data.flat_ends {
                self.add_build_row(
                    jail,
                    "current",
                    build,
                    &Packed::json(&data.added_to(&old.data))?,
                    read,
                )?;
                return self.run(
                    "UPDATE build SET flat_ends = ? WHERE id = last_insert_rowid()",
                    [Json(ends)],
                );
            }
            let removed = old.data.without(&data);
            if removed.has_outcomes() {
                self.add_build_row(
                    jail,
                    "earlier",
                    &old.listed,
                    &Packed::json(&removed)?,
                    old.read,
                )?;
            } else if build.ended.is_none() && build.started == old.listed.started {
                return self.add_build_row(
                    jail,
                    "current",
                    build,
                    &Packed::json(&data.without(&old.data))?,
                    read,
                );
            }
        }
        self.run(
            "DELETE FROM build WHERE jail = ? AND name = ? AND kind != 'earlier'",
            own,
        )?;
        self.add_build_row(jail, "current", build, packed, read)
    }

    /// Counts a try at a build whose data could not be read. What is stored of it stays.
    pub fn count_failed_reading(&self, jail: JailId, build: &Listed, now: Time) -> Result<()> {
        let sql = "UPDATE build SET failed_tries = failed_tries + 1, stamp = NULL WHERE id =
            (SELECT max(id) FROM build WHERE jail = ? AND name = ? AND kind = 'current')";
        if self.changes(sql, (jail, &build.name))? == 0 {
            self.add_build_row(
                jail,
                "current",
                build,
                &Packed::json(&BuildData::default())?,
                now,
            )?;
            self.run(sql, (jail, &build.name))?;
        }
        Ok(())
    }

    /// Forgets the builds that started before a time, except the jail's newest [`BUILDS_KEPT`].
    pub fn forget_builds(&self, jail: JailId, before: Time) -> Result<()> {
        self.run(
            "DELETE FROM build WHERE jail = :jail AND kind != 'searched' AND started < :before
                 AND name NOT IN (SELECT name FROM build WHERE jail = :jail AND kind = 'current'
                     GROUP BY name ORDER BY max(started) DESC LIMIT :kept)",
            named_params! { ":jail": jail, ":before": before, ":kept": BUILDS_KEPT as u32 },
        )
    }

    /// Stores a build that a search has read. Twice a search's depth is kept, since the search for
    /// an old failure starts further back.
    pub fn save_searched_build(&self, jail: JailId, build: &StoredBuild) -> Result<()> {
        self.run(
            "DELETE FROM build WHERE id IN (SELECT id FROM build WHERE jail = ? AND kind = 'searched'
                 ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (jail, 2 * SEARCH_DEPTH),
        )?;
        let listed = Listed {
            name: build.name.clone(),
            started: build.started,
            ..Listed::default()
        };
        self.add_build_row(jail, "searched", &listed, &build.data, Time::BEGINNING)
    }
}
