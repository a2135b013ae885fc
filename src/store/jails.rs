//! The jails whose build data is followed, and their newest finished builds.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::named_params;

use super::{Packed, Store, Transaction};
use crate::fetch::build_data::Validators;
use crate::report::build_data::{BUILDS_KEPT, Build};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JailId(pub(super) i64);

#[derive(Clone, Debug)]
pub struct JailRow {
    pub id: JailId,
    pub farm: String,
    pub target: String,
    /// The jail's folder on its builder, ending in a slash.
    pub url: String,
    /// When its index was last asked for.
    pub checked: Time,
    /// The index was last read for the builds since this time.
    pub read_since: Option<Time>,
    pub validators: Validators,
}

impl Store {
    pub fn jails(&self) -> Result<Vec<JailRow>> {
        self.rows("SELECT * FROM jail ORDER BY id", [], |row| {
            Ok(JailRow {
                id: row.get("id")?,
                farm: row.get("farm")?,
                target: row.get("target")?,
                url: row.get("url")?,
                checked: row.get("checked")?,
                read_since: row.get("read_since")?,
                validators: Validators {
                    etag: row.get("etag")?,
                    last_modified: row.get("last_modified")?,
                },
            })
        })
    }

    /// The name and the start of each stored build.
    pub fn builds_read(&self, jail: JailId) -> Result<HashSet<(String, Time)>> {
        let builds = self.rows(
            "SELECT name, started FROM build WHERE jail = ?",
            [jail],
            |row| Ok((row.get("name")?, row.get("started")?)),
        )?;
        Ok(builds.into_iter().collect())
    }

    /// The jail's builds, oldest first. Of the thousands of ports that built or were ignored,
    /// each has only those that are `failing` or failed in one of these builds.
    pub fn builds(&self, jail: JailId, mut failing: HashSet<String>) -> Result<Vec<Build>> {
        let mut builds = Vec::new();
        for packed in self.values::<Packed>(
            "SELECT data FROM build WHERE jail = ? ORDER BY started",
            [jail],
        )? {
            let mut build: Build = serde_json::from_slice(&packed.unpack()?)?;
            failing.extend(
                build
                    .ports
                    .failed
                    .iter()
                    .map(|entry| entry.port_and_flavor().0.to_owned()),
            );
            for entries in [&mut build.ports.built, &mut build.ports.ignored] {
                entries.retain(|entry| failing.contains(entry.port_and_flavor().0));
                entries.shrink_to_fit();
            }
            builds.push(build);
        }
        Ok(builds)
    }
}

impl Transaction<'_> {
    /// Records where a report of `time` found the jail. A jail can move between servers, so the
    /// newest report's link says where it is.
    pub fn locate_jail(&self, farm: &str, target: &str, url: &str, time: Time) -> Result<()> {
        self.run(
            "INSERT INTO jail (farm, target, url, url_time) VALUES (:farm, :target, :url, :time)
             ON CONFLICT DO UPDATE SET
                 etag = iif(url = :url, etag, NULL),
                 last_modified = iif(url = :url, last_modified, NULL),
                 url = :url,
                 url_time = :time
             WHERE :time > url_time",
            named_params! { ":farm": farm, ":target": target, ":url": url, ":time": time },
        )
    }

    /// Records that the jail's index was asked for, whatever the answer.
    pub fn save_check(&self, jail: JailId, validators: &Validators, now: Time) -> Result<()> {
        self.run(
            "UPDATE jail SET checked = :now, etag = :etag, last_modified = \
             :modified WHERE id = :id",
            named_params! {
                ":now": now,
                ":etag": validators.etag,
                ":modified": validators.last_modified,
                ":id": jail,
            },
        )
    }

    pub fn set_read_since(&self, jail: &JailRow) -> Result<()> {
        self.run(
            "UPDATE jail SET read_since = ? WHERE id = ?",
            (jail.read_since, jail.id),
        )
    }

    /// Stores a build, and forgets all but the jail's newest [`BUILDS_KEPT`].
    pub fn save_build(&self, jail: JailId, build: &Build) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO build (jail, name, started, data)
             VALUES (:jail, :name, :started, :data)",
            named_params! {
                ":jail": jail,
                ":name": build.name,
                ":started": build.started,
                ":data": Packed::new(&serde_json::to_vec(build)?)?,
            },
        )?;
        self.run(
            "DELETE FROM build WHERE jail = :jail AND name NOT IN
                 (SELECT name FROM build WHERE jail = :jail ORDER BY started DESC LIMIT :kept)",
            named_params! { ":jail": jail, ":kept": BUILDS_KEPT as u32 },
        )
    }
}
