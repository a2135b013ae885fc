//! Reports and their diagnoses.

use anyhow::{Context, Result};
use rusqlite::{Params, Row, params};

use super::Store;
use super::columns::{Lines, Prints, json};
use crate::diagnose::{Finding, Line};
use crate::report::Report;
use crate::time::Time;
use crate::track::{Basis, Event, ReportId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(pub i64);

const EVENTS: &str = "SELECT r.id, p.farm, p.name, flavor, target, build, package, version, maintainers, outcome, system, repeats,
    mailed, started, dated, failure, skipped, sent_phase, log_url, build_url, port_commit, os_major, basis, no_log_reason,
    phase, category, distinctive, fingerprints, echoes, headline_line, headline, excerpt
    FROM report r JOIN port p ON p.id = r.port";

fn read_event(row: &Row) -> rusqlite::Result<Event> {
    let report = Report {
        farm: row.get(1)?,
        port: row.get(2)?,
        flavor: row.get(3)?,
        target: row.get(4)?,
        build: row.get(5)?,
        package: row.get(6)?,
        version: row.get(7)?,
        maintainers: row.get::<_, Lines>(8)?.0,
        outcome: row.get(9)?,
        system: row.get(10)?,
        repeats: row.get(11)?,
        started: row.get(13)?,
        dated: row.get(14)?,
        phase: row.get(17)?,
        log_url: row.get(18)?,
        build_url: row.get(19)?,
        port_commit: row.get(20)?,
        os_major: row.get(21)?,
        ..Report::default()
    };
    let headline = row.get::<_, Option<i64>>(29)?.zip(row.get(30)?);
    let finding = Finding {
        category: row.get(25)?,
        distinctive: row.get(26)?,
        fingerprints: row.get::<_, Prints>(27)?.0,
        headline: headline.map(|(number, text)| Line { number: number.cast_unsigned(), text }),
        excerpt: json::<Vec<(u64, String)>>(row, 31)?
            .into_iter()
            .map(|(number, text)| Line { number, text })
            .collect(),
        guess: false,
    };
    Ok(Event {
        id: row.get(0)?,
        mailed: row.get(12)?,
        failure: row.get(15)?,
        skipped: row.get(16)?,
        basis: match row.get_ref(22)?.as_str()? {
            "log" => Basis::Log,
            "log-end" => Basis::LogEnd,
            _ => Basis::Mail(row.get(23)?),
        },
        phase: row.get(24)?,
        echoes: row.get::<_, Prints>(28)?.0,
        report,
        finding,
    })
}

/// The columns that an event's later life can change, and their values.
const CHANGING: &str = "flavor, maintainers, mailed, time, started, dated, build_url, port_commit, os_major, basis, no_log_reason, phase,
    category, distinctive, fingerprints, echoes, headline_line, headline, excerpt";
const CHANGING_VALUES: &str = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";

impl Store {
    fn events(&self, condition: &str, params: impl Params) -> Result<Vec<Event>> {
        self.rows(&format!("{EVENTS} WHERE {condition}"), params, read_event)
    }

    pub fn event(&self, id: ReportId) -> Result<Event> {
        self.find_event(id)?.with_context(|| format!("report {} is no longer stored", id.0))
    }

    pub fn find_event(&self, id: ReportId) -> Result<Option<Event>> {
        Ok(self.events("r.id = ?", [id])?.pop())
    }

    pub fn event_like(&self, report: &Report) -> Result<Option<Event>> {
        Ok(self.events("identity = ?", [report.identity().cast_signed()])?.pop())
    }

    pub fn watched_events(&self, port: PortId) -> Result<Vec<Event>> {
        self.events("r.port = ? AND watched", [port])
    }

    /// Of the failure's whole port.
    pub fn watched_events_of(&self, failure: &crate::track::Failure) -> Result<Vec<Event>> {
        self.events("r.port = (SELECT port FROM failure WHERE id = ?) AND watched", [failure.id])
    }

    pub fn events_of_failure(&self, failure: crate::track::Id) -> Result<Vec<Event>> {
        self.events("failure = ? ORDER BY time, r.id", [failure])
    }

    /// The next reports after `after` that are dated since `since`.
    pub fn events_page(&self, since: Time, after: ReportId) -> Result<Vec<Event>> {
        self.events("r.id > ? AND dated >= ? ORDER BY r.id LIMIT 2000", (after, since))
    }

    pub fn newest_event(&self, port: PortId) -> Result<Option<Event>> {
        Ok(self.events("r.port = ? ORDER BY time DESC LIMIT 1", [port])?.pop())
    }

    /// Runs `sql`, whose parameters are the [`CHANGING`] values and then `more`.
    fn write_event(&self, sql: &str, event: &Event, more: &[&dyn rusqlite::ToSql]) -> Result<()> {
        let Event { report, finding, .. } = event;
        let (basis, reason) = match &event.basis {
            Basis::Log => ("log", None),
            Basis::LogEnd => ("log-end", None),
            Basis::Mail(reason) => ("mail", Some(reason)),
        };
        let excerpt: Vec<_> = finding.excerpt.iter().map(|line| (line.number, &line.text)).collect();
        let (line, headline) =
            finding.headline.as_ref().map(|line| (line.number.cast_signed(), &line.text)).unzip();
        let changing = params![
            report.flavor,
            Lines(report.maintainers.clone()),
            event.mailed,
            report.time(),
            report.started,
            report.dated,
            report.build_url,
            report.port_commit,
            report.os_major,
            basis,
            reason,
            event.phase,
            finding.category,
            finding.distinctive,
            Prints(finding.fingerprints.clone()),
            Prints(event.echoes.clone()),
            line,
            headline,
            serde_json::to_string(&excerpt)?,
        ];
        self.run(sql, &[changing, more].concat()[..]).map(drop)
    }

    /// A watched report is tracked, and its log is fetched from `log_due` on.
    pub fn add_event(
        &self,
        event: &Event,
        watched: bool,
        log_due: Option<Time>,
        now: Time,
    ) -> Result<ReportId> {
        let report = &event.report;
        let sql = "INSERT INTO port (farm, name, stale) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET stale = 1 WHERE ?3 AND NOT stale";
        self.run(sql, (&report.farm, &report.port, watched))?;
        let sql = format!(
            "INSERT INTO report ({CHANGING}, port, identity, target, build, package, version, outcome, system, repeats, received, sent_phase,
            log_url, watched, log_due) VALUES ({CHANGING_VALUES}, (SELECT id FROM port WHERE name = ? AND farm = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        let fixed = params![
            report.port,
            report.farm,
            report.identity().cast_signed(),
            report.target,
            report.build,
            report.package,
            report.version,
            report.outcome,
            report.system,
            report.repeats,
            now,
            report.phase,
            report.log_url,
            watched,
            log_due,
        ];
        self.write_event(&sql, event, fixed)?;
        Ok(ReportId(self.db.last_insert_rowid()))
    }

    pub fn update_event(&self, event: &Event) -> Result<()> {
        self.write_event(
            &format!("UPDATE report SET ({CHANGING}) = ({CHANGING_VALUES}) WHERE id = ?"),
            event,
            &[&event.id],
        )?;
        self.mark_stale(event.id)
    }

    fn mark_stale(&self, report: ReportId) -> Result<()> {
        self.run("UPDATE port SET stale = 1 WHERE id = (SELECT port FROM report WHERE id = ? AND watched) AND NOT stale", [report]).map(drop)
    }

    /// Starts to track a report. With `log_due`, its log is fetched unless that was tried before.
    pub fn watch(&self, report: ReportId, log_due: Option<Time>) -> Result<()> {
        let sql = "UPDATE report SET watched = 1, log_due = iif(log_tries = 0, ?2, log_due)
            WHERE id = ?1 AND (NOT watched OR (log_tries = 0 AND log_due IS NOT ?2))";
        if self.run(sql, (report, log_due))? > 0 {
            self.mark_stale(report)?;
        }
        Ok(())
    }

    pub fn set_skipped(&self, report: ReportId, skipped: u32) -> Result<()> {
        self.run("UPDATE report SET skipped = ? WHERE id = ?", (skipped, report))?;
        self.mark_stale(report)
    }

    /// The maintainers in the port's newest failure, on `target` if it has one there.
    pub fn known_maintainers(&self, farm: &str, port: &str, target: &str) -> Result<Vec<String>> {
        let sql =
            "SELECT maintainers FROM report WHERE port = (SELECT id FROM port WHERE name = ? AND farm = ?)
            AND maintainers != '' AND outcome LIKE '%failed' ORDER BY target = ? DESC, time DESC LIMIT 1";
        Ok(self.value(sql, (port, farm, target))?.map_or_else(Vec::new, |lines: Lines| lines.0))
    }

    /// Each farm and flavor in which this port was built for this target.
    pub fn places_of(&self, port: &str, target: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT DISTINCT farm, flavor FROM port p JOIN report r ON r.port = p.id WHERE name = ? AND target = ?";
        self.rows(sql, (port, target), |row| row.try_into())
    }

    pub fn events_since(&self, farm: &str, port: &str, since: Time) -> Result<Vec<Event>> {
        self.events("p.name = ? AND p.farm = ? AND time >= ?", (port, farm, since))
    }

    /// The newest of the port's reports that is not newer than this one.
    pub fn event_before(&self, report: &Report) -> Result<Option<Event>> {
        let condition = "p.name = ? AND p.farm = ? AND time <= ? ORDER BY time DESC LIMIT 1";
        Ok(self.events(condition, (&report.port, &report.farm, report.time()))?.pop())
    }

    pub fn ports_named(&self, name: &str) -> Result<Vec<PortId>> {
        self.values("SELECT id FROM port WHERE name = ? COLLATE NOCASE ORDER BY farm", [name])
    }
}
