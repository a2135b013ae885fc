//! What keeps the daemon from seeing, and the days on which each source had reports.

use anyhow::Result;
use rusqlite::{Params, named_params};

use super::{Store, Transaction};
use crate::base::time::{DAY, Time};

const DAY_MILLIS: i64 = DAY.as_millis() as i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum AlarmKind {
    /// A source cannot be read.
    SourceDown,
    /// The newest reports in a source were all refused.
    Refusals,
    /// A source that had reports daily has none.
    Silence,
    /// A log host's logs cannot be read.
    Logs,
    /// A jail's build data cannot be read.
    BuildData,
    /// A jail has never had any build data.
    NoBuildData,
    /// The list of jails in a log host's API cannot be read.
    JailList,
    /// The ports tree is missing, or cannot be read in time.
    TreeUnreadable,
    /// The ports tree is not kept up to date.
    TreeStale,
    /// git cannot read the ports tree's history.
    Git,
}

#[derive(Clone, Debug)]
pub struct Alarm {
    pub kind: AlarmKind,
    /// The name of a source, or the URL of a log host or a jail.
    pub subject: String,
    /// When the trouble was first and last seen.
    pub since: Time,
    pub latest: Time,
    /// For a log host, the sum of the weights of its bad answers. See `HOST_FAULT`. For a list of
    /// jails, how often it was missed while no jail was known.
    pub weight: u32,
    /// The latest error, in words.
    pub detail: String,
    /// The operator has been told.
    pub told: bool,
}

impl Store {
    fn alarms_where(&self, condition: &str, params: impl Params) -> Result<Vec<Alarm>> {
        self.rows(
            &format!("SELECT * FROM alarm WHERE {condition}"),
            params,
            |row| {
                Ok(Alarm {
                    kind: row.get("kind")?,
                    subject: row.get("subject")?,
                    since: row.get("since")?,
                    latest: row.get("latest")?,
                    weight: row.get("weight")?,
                    detail: row.get("detail")?,
                    told: row.get("told")?,
                })
            },
        )
    }

    pub fn alarms(&self) -> Result<Vec<Alarm>> {
        self.alarms_where("1", [])
    }

    pub fn alarm(&self, kind: AlarmKind, subject: &str) -> Result<Option<Alarm>> {
        Ok(self
            .alarms_where("kind = ? AND subject = ?", (kind, subject))?
            .pop())
    }

    /// The start of each of the last `limit` days on which the source had reports, newest first.
    pub fn report_days(&self, source: &str, limit: u32) -> Result<Vec<Time>> {
        let sql = "SELECT DISTINCT day FROM report_day WHERE source = ? ORDER BY day DESC LIMIT ?";
        let days = self.values::<i64>(sql, (source, limit))?;
        Ok(days
            .into_iter()
            .map(|day| Time(day.saturating_mul(DAY_MILLIS)))
            .collect())
    }

    /// The farms whose reports have come by this source.
    pub fn farms_of(&self, source: &str) -> Result<Vec<String>> {
        self.values(
            "SELECT DISTINCT farm FROM report_day WHERE source = ?",
            [source],
        )
    }
}

impl Transaction<'_> {
    pub fn save_alarm(&self, alarm: &Alarm) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO alarm (kind, subject, since, latest, weight, detail, told)
             VALUES (:kind, :subject, :since, :latest, :weight, :detail, :told)",
            named_params! {
                ":kind": alarm.kind,
                ":subject": alarm.subject,
                ":since": alarm.since,
                ":latest": alarm.latest,
                ":weight": alarm.weight,
                ":detail": alarm.detail,
                ":told": alarm.told,
            },
        )
    }

    pub fn remove_alarm(&self, alarm: &Alarm) -> Result<()> {
        self.run(
            "DELETE FROM alarm WHERE kind = ? AND subject = ?",
            (alarm.kind, &alarm.subject),
        )
    }

    pub fn add_report_day(&self, source: &str, farm: &str, dated: Time) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO report_day (source, day, farm) VALUES (?, ?, ?)",
            (source, dated.0 / DAY_MILLIS, farm),
        )
    }

    pub(super) fn forget_report_days(&self, before: Time) -> Result<()> {
        self.run(
            "DELETE FROM report_day WHERE day < ?",
            [before.0 / DAY_MILLIS],
        )
    }
}
