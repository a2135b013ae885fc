//! The jails whose build data is followed, and the builders that they run on.

use anyhow::Result;
use rusqlite::{Row, named_params};

use super::columns::JailId;
use super::json::Json;
use super::{PortId, Store, Transaction};
use crate::base::time::Time;
use crate::fetch::build_data::Validators;
use crate::intake::ReportId;
use crate::poudriere::names::JailNames;
use crate::track::retirement::Retirement;

#[derive(Clone, Debug)]
pub struct JailRow {
    pub id: JailId,
    pub farm: String,
    pub target: String,
    /// The jail's folder on its builder, ending in a slash.
    pub url: String,
    /// When its index was last asked for, and when the builder last gave it or said it was gone.
    pub checked: Time,
    pub answered: Time,
    /// When it is last known to have been building, from its index or from a report.
    pub last_active: Time,
    /// The same, by the builders' own data alone.
    pub last_listed: Time,
    /// Its builds that began by this time have been applied to all reports up to this one.
    pub settled: (Time, ReportId),
    pub retirement: Option<Retirement>,
    /// The index was last read for the builds since this time.
    pub read_since: Option<Time>,
    /// A hash of the failures and watches that its stored builds were last applied to.
    pub applied: Option<u64>,
    pub names: Option<JailNames>,
    pub validators: Validators,
}

#[derive(Clone, Debug, Default)]
pub struct BuilderRow {
    pub farm: String,
    /// The folder that holds its jails, ending in a slash.
    pub url: String,
    /// When its list of jails was last asked for, and when it was last read.
    pub checked: Time,
    pub answered: Time,
    pub validators: Validators,
}

/// A folder to which a mail says that a jail has moved.
#[derive(Clone, Debug)]
pub struct JailLead {
    pub jail: JailId,
    pub url: String,
    /// When a mail last named it, and when it was last asked for its builds.
    pub named: Time,
    pub checked: Time,
}

fn read_validators(row: &Row) -> rusqlite::Result<Validators> {
    Ok(Validators {
        etag: row.get("etag")?,
        last_modified: row.get("last_modified")?,
    })
}

pub(super) fn read_retirement(row: &Row) -> rusqlite::Result<Retirement> {
    Ok(Retirement {
        successor: row.get("successor")?,
        awaits_successor: row.get("awaits_successor")?,
    })
}

impl Store {
    pub fn jails(&self) -> Result<Vec<JailRow>> {
        self.rows("SELECT * FROM jail ORDER BY id", [], |row| {
            let retirement = read_retirement(row)?;
            Ok(JailRow {
                id: row.get("id")?,
                farm: row.get("farm")?,
                target: row.get("target")?,
                url: row.get("url")?,
                checked: row.get("checked")?,
                answered: row.get("answered")?,
                last_listed: row.get("last_active")?,
                settled: (row.get("settled_until")?, row.get("settled_for")?),
                last_active: row.get::<_, Time>("last_active")?.max(row.get("url_time")?),
                retirement: row.get::<_, bool>("retired")?.then_some(retirement),
                read_since: row.get("read_since")?,
                applied: row
                    .get::<_, Option<i64>>("applied")?
                    .map(i64::cast_unsigned),
                validators: read_validators(row)?,
                names: row.get::<_, Option<Json<_>>>("names")?.map(|json| json.0),
            })
        })
    }

    /// The id and the folder of a jail.
    pub fn place_of_jail(&self, farm: &str, target: &str) -> Result<Option<(JailId, String)>> {
        let sql = "SELECT id, url FROM jail WHERE farm = ? AND target = ?";
        Ok(self
            .rows(sql, (farm, target), |row| {
                Ok((row.get("id")?, row.get("url")?))
            })?
            .pop())
    }

    pub fn is_retired(&self, farm: &str, target: &str) -> Result<bool> {
        let sql = "SELECT retired FROM jail WHERE farm = ? AND target = ?";
        Ok(self.value(sql, (farm, target))?.unwrap_or(false))
    }

    pub fn jail_leads(&self) -> Result<Vec<JailLead>> {
        self.rows("SELECT * FROM jail_lead", [], |row| {
            Ok(JailLead {
                jail: row.get("jail")?,
                url: row.get("url")?,
                named: row.get("named")?,
                checked: row.get("checked")?,
            })
        })
    }

    /// The jails of a port's farm that are not retired.
    pub fn live_jails(&self, port: PortId) -> Result<Vec<String>> {
        let sql = "SELECT target FROM jail WHERE NOT retired
            AND farm = (SELECT farm FROM port WHERE id = ?)";
        self.values(sql, [port])
    }

    /// A builder that has never been asked has a blank row.
    pub fn builder(&self, farm: &str, url: &str) -> Result<BuilderRow> {
        let sql = "SELECT * FROM builder WHERE farm = ? AND url = ?";
        let mut found = self.rows(sql, (farm, url), |row| {
            Ok((
                row.get("checked")?,
                row.get("answered")?,
                read_validators(row)?,
            ))
        })?;
        let (checked, answered, validators) = found.pop().unwrap_or_default();
        Ok(BuilderRow {
            farm: farm.to_owned(),
            url: url.to_owned(),
            checked,
            answered,
            validators,
        })
    }
}

impl Transaction<'_> {
    /// Records that a report has the jail building in this folder at `time`. That adds a jail that
    /// is new, and does not move one that is known.
    pub fn note_jail(&self, farm: &str, target: &str, url: &str, time: Time) -> Result<()> {
        self.run(
            "INSERT INTO jail (farm, target, url, url_time) VALUES (:farm, :target, :url, :time)
             ON CONFLICT DO UPDATE SET url_time = :time WHERE :time > url_time AND url = :url",
            named_params! { ":farm": farm, ":target": target, ":url": url, ":time": time },
        )
    }

    /// Records that a builder's own data has the jail building in this folder at `time`. The newest
    /// build says where a jail is, and a new place is asked at once.
    pub fn locate_jail(&self, farm: &str, target: &str, url: &str, time: Time) -> Result<()> {
        self.run(
            "INSERT INTO jail (farm, target, url, url_time, last_active)
             VALUES (:farm, :target, :url, :time, :time)
             ON CONFLICT DO UPDATE SET
                 etag = iif(url = :url, etag, NULL),
                 last_modified = iif(url = :url, last_modified, NULL),
                 checked = iif(url = :url, checked, 0),
                 url_time = iif(url = :url, max(url_time, :time), :time),
                 url = :url, last_active = :time
             WHERE :time > last_active",
            named_params! { ":farm": farm, ":target": target, ":url": url, ":time": time },
        )
    }

    /// Adds a lead, or notes that a mail has named it again.
    pub fn add_jail_lead(&self, jail: JailId, url: &str, now: Time) -> Result<()> {
        let sql = "INSERT INTO jail_lead (jail, url, named) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET named = ?3";
        self.run(sql, (jail, url, now))
    }

    pub fn set_lead_checked(&self, lead: &JailLead, now: Time) -> Result<()> {
        let sql = "UPDATE jail_lead SET checked = ? WHERE jail = ? AND url = ?";
        self.run(sql, (now, lead.jail, &lead.url))
    }

    pub fn remove_jail_lead(&self, lead: &JailLead) -> Result<()> {
        self.run(
            "DELETE FROM jail_lead WHERE jail = ? AND url = ?",
            (lead.jail, &lead.url),
        )
    }

    /// Records what came of asking for the jail's index, unless the jail has moved meanwhile.
    pub fn save_check(&self, jail: &JailRow) -> Result<()> {
        self.run(
            "UPDATE jail SET checked = :checked, answered = :answered,
                 last_active = max(last_active, :last_listed),
                 settled_until = :settled_until, settled_for = :settled_for,
                 read_since = :read_since, applied = :applied, names = :names,
                 etag = :etag, last_modified = :modified
             WHERE id = :id AND url = :url",
            named_params! {
                ":checked": jail.checked,
                ":answered": jail.answered,
                ":last_listed": jail.last_listed,
                ":settled_until": jail.settled.0,
                ":settled_for": jail.settled.1,
                ":read_since": jail.read_since,
                ":applied": jail.applied.map(u64::cast_signed),
                ":etag": jail.validators.etag,
                ":modified": jail.validators.last_modified,
                ":names": jail.names.as_ref().map(Json), ":id": jail.id,
                ":url": jail.url,
            },
        )
    }

    /// Records that a jail is retired, or is not after all. Its ports' failures are worked out
    /// again, and a successor that is awaited is asked at once.
    pub fn set_retirement(&self, jail: &JailRow, retirement: Option<&Retirement>) -> Result<()> {
        let successor = retirement.and_then(|retirement| retirement.successor.as_ref());
        let awaits = retirement.is_some_and(|retirement| retirement.awaits_successor);
        self.run(
            "UPDATE jail SET retired = ?, successor = ?, awaits_successor = ? WHERE id = ?",
            (retirement.is_some(), successor, awaits, jail.id),
        )?;
        if awaits {
            self.run(
                "UPDATE jail SET checked = 0, answered = 0 WHERE farm = ? AND target = ?",
                (&jail.farm, successor),
            )?;
        }
        self.run(
            "UPDATE port SET stale = 1 WHERE farm = ? AND id IN (SELECT port FROM port_target WHERE target = ?)",
            (&jail.farm, &jail.target),
        )
    }

    pub fn save_builder(&self, builder: &BuilderRow) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO builder (farm, url, checked, answered, etag, last_modified)
             VALUES (:farm, :url, :checked, :answered, :etag, :modified)",
            named_params! {
                ":farm": builder.farm,
                ":url": builder.url,
                ":checked": builder.checked,
                ":answered": builder.answered,
                ":etag": builder.validators.etag,
                ":modified": builder.validators.last_modified,
            },
        )
    }
}
