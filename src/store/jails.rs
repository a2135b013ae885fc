//! The jails whose build data is followed, and their newest finished builds.

use std::collections::HashSet;

use anyhow::Result;

use super::{Packed, Store};
use crate::fetch::build_data::{BUILDS_KEPT, Build, Validators};
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct JailRow {
    pub id: i64,
    pub farm: String,
    pub target: String,
    pub url: String,
    pub checked: Time,
    /// The index was last read for the builds since this time.
    pub read_since: Option<Time>,
    pub validators: Validators,
}

impl Store {
    /// A jail can move between servers, so the newest report's link says where it is.
    pub fn locate_jail(&self, farm: &str, target: &str, url: &str, time: Time) -> Result<()> {
        let sql = "INSERT INTO jail (farm, target, url, url_time) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
            SET etag = iif(url = ?3, etag, NULL), last_modified = iif(url = ?3, last_modified, NULL), url = ?3, url_time = ?4 WHERE ?4 > url_time";
        self.run(sql, (farm, target, url, time)).map(drop)
    }

    pub fn jails(&self) -> Result<Vec<JailRow>> {
        self.rows(
            "SELECT id, farm, target, url, checked, read_since, etag, last_modified FROM jail ORDER BY id",
            [],
            |row| {
                let (id, farm, target, url, checked, read_since, etag, last_modified) = row.try_into()?;
                Ok(JailRow {
                    id,
                    farm,
                    target,
                    url,
                    checked,
                    read_since,
                    validators: Validators { etag, last_modified },
                })
            },
        )
    }

    pub fn save_check(&self, jail: i64, validators: &Validators, now: Time) -> Result<()> {
        self.run(
            "UPDATE jail SET checked = ?, etag = ?, last_modified = ? WHERE id = ?",
            (now, &validators.etag, &validators.last_modified, jail),
        )
        .map(drop)
    }

    pub fn set_read_since(&self, jail: &JailRow) -> Result<()> {
        self.run("UPDATE jail SET read_since = ? WHERE id = ?", (jail.read_since, jail.id)).map(drop)
    }

    pub fn builds_read(&self, jail: i64) -> Result<HashSet<(String, Time)>> {
        let builds =
            self.rows("SELECT name, started FROM build WHERE jail = ?", [jail], |row| row.try_into())?;
        Ok(builds.into_iter().collect())
    }

    pub fn save_build(&self, jail: i64, build: &Build) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO build VALUES (?, ?, ?, ?)",
            (jail, &build.name, build.started, Packed::new(&serde_json::to_vec(build)?)?),
        )?;
        let sql = "DELETE FROM build WHERE jail = ?1 AND name NOT IN (SELECT name FROM build WHERE jail = ?1 ORDER BY started DESC LIMIT ?2)";
        self.run(sql, (jail, BUILDS_KEPT as u32)).map(drop)
    }

    /// Oldest first. Of the thousands of ports that built or were ignored, each has only those
    /// that are `failing` or failed in one of these builds.
    pub fn builds(&self, jail: i64, mut failing: HashSet<String>) -> Result<Vec<Build>> {
        let packed =
            self.values::<Packed>("SELECT data FROM build WHERE jail = ? ORDER BY started", [jail])?;
        let read = |packed: &Packed| {
            let mut build: Build = serde_json::from_slice(&packed.unpack()?)?;
            failing.extend(build.ports.failed.iter().map(|entry| entry.port_and_flavor().0.to_owned()));
            for entries in [&mut build.ports.built, &mut build.ports.ignored] {
                entries.retain(|entry| failing.contains(entry.port_and_flavor().0));
                entries.shrink_to_fit();
            }
            Ok(build)
        };
        packed.iter().map(read).collect()
    }
}
