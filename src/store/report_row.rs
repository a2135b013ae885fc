//! How a report and its diagnosis lie in a row of the `report` table.

use anyhow::Result;
use rusqlite::{Row, ToSql, named_params};

use super::Transaction;
use super::columns::{Fingerprints, Lines, unknown_word};
use super::json::Json;
use crate::base::time::Time;
use std::collections::HashMap;
use std::sync::OnceLock;

use crate::diagnose::{Diagnosis, Evidence, Family, Line};
use crate::intake::{Report, Times, sender};
use crate::track::{Basis, Blocked, DiagnosedReport, StoredReport};

/// The start of every query whose rows [`read`] takes.
pub const SELECT: &str =
    "SELECT r.*, p.farm, p.name AS port_name FROM report r JOIN port p ON p.id = r.port";

/// The columns that can change after a report is stored. [`write`] binds a parameter for each.
pub const CHANGING: &str = "flavor, maintainers, origin, reporter, time, started, dated, build_url,
    port_commit, tree_commit, os_major, basis, no_log_reason, phase, category, distinctive, fingerprints,
    echoes, headline_line, headline, excerpt, doubted_started, doubted_dated,
    family, remedy, files_named, outcome, version, source_commit, blocker, failed_tests,
    particulars";
pub const CHANGING_VALUES: &str =
    ":flavor, :maintainers, :origin, :reporter, :time, :started, :dated,
    :build_url, :port_commit, :tree_commit, :os_major, :basis, :no_log_reason, :phase, :category, :distinctive,
    :fingerprints, :echoes, :headline_line, :headline, :excerpt, :doubted_started, :doubted_dated,
    :family, :remedy, :files_named, :outcome, :version, :source_commit, :blocker, :failed_tests,
    :particulars";

/// Returns the index of a column of [`SELECT`]. rusqlite would search the names anew for each
/// value, which takes longer than the query.
fn column(row: &Row, name: &str) -> rusqlite::Result<usize> {
    static INDEXES: OnceLock<HashMap<String, usize>> = OnceLock::new();
    let indexes = INDEXES.get_or_init(|| {
        row.as_ref()
            .column_names()
            .map(String::from)
            .zip(0..)
            .collect()
    });
    indexes
        .get(name)
        .copied()
        .ok_or_else(|| rusqlite::Error::InvalidColumnName(name.into()))
}

pub fn read(row: &Row) -> rusqlite::Result<StoredReport> {
    let basis = match row.get_ref(column(row, "basis")?)?.as_str()? {
        "log" => Basis::Log,
        "log-end" => Basis::LogEnd,
        "log-start" => Basis::LogStart,
        _ => Basis::NoLog(row.get(column(row, "no_log_reason")?)?),
    };
    let blocked_by: Option<String> = row.get(column(row, "blocked_by")?)?;
    let blocked = blocked_by
        .zip(row.get(column(row, "blocked_at")?)?)
        .map(|(by, at)| Blocked { by, at });
    Ok(StoredReport {
        id: row.get(column(row, "id")?)?,
        blocked,
        failure: row.get(column(row, "failure")?)?,
        skipped: row.get(column(row, "skipped")?)?,
        is_listed: row.get(column(row, "is_listed")?)?,
        fix_upgrade: row.get(column(row, "fix_upgrade")?)?,
        fix_commits: row.get::<_, Lines>(column(row, "fix_commits")?)?.0,
        diagnosed: DiagnosedReport {
            report: read_report(row)?,
            diagnosis: read_diagnosis(row)?,
            basis,
            echoes: row.get::<_, Fingerprints>(column(row, "echoes")?)?.0,
            origin: row.get(column(row, "origin")?)?,
        },
    })
}

fn read_report(row: &Row) -> rusqlite::Result<Report> {
    let stored_as = (
        row.get_ref(column(row, "system")?)?.as_str()?,
        row.get(column(row, "repeats")?)?,
    );
    let sender = sender::ALL
        .iter()
        .find(|sender| (sender.name, sender.repeats) == stored_as);
    let started = row.get(column(row, "doubted_started")?)?;
    let doubted = row
        .get::<_, Option<Time>>(column(row, "doubted_dated")?)?
        .map(|dated| Times { started, dated });
    Ok(Report {
        doubted,
        sender: sender.ok_or_else(|| unknown_word(row, "system"))?,
        farm: row.get(column(row, "farm")?)?,
        port: row.get(column(row, "port_name")?)?,
        flavor: read_flavor(row)?,
        named_branch: row.get(column(row, "branch")?)?,
        target: row.get(column(row, "target")?)?,
        build: row.get(column(row, "build")?)?,
        content_hash: None,
        follows_success: false,
        has_no_flavors: false,
        reporter: row.get(column(row, "reporter")?)?,
        package: row.get(column(row, "package")?)?,
        version: row.get(column(row, "version")?)?,
        maintainers: row.get::<_, Lines>(column(row, "maintainers")?)?.0,
        outcome: row.get(column(row, "outcome")?)?,
        phase: row.get(column(row, "sent_phase")?)?,
        started: row.get(column(row, "started")?)?,
        dated: row.get(column(row, "dated")?)?,
        log_url: row.get(column(row, "log_url")?)?,
        build_url: row.get(column(row, "build_url")?)?,
        port_commit: row.get(column(row, "port_commit")?)?,
        logged_tree_commit: row.get(column(row, "tree_commit")?)?,
        os_major: row.get(column(row, "os_major")?)?,
        commit: row.get(column(row, "source_commit")?)?,
        blocker: row.get(column(row, "blocker")?)?,
        failed_tests: row.get::<_, Lines>(column(row, "failed_tests")?)?.0,
    })
}

/// The column is empty for a port without flavors.
pub fn read_flavor(row: &Row) -> rusqlite::Result<Option<String>> {
    Ok(Some(row.get::<_, String>("flavor")?).filter(|flavor| !flavor.is_empty()))
}

fn read_diagnosis(row: &Row) -> rusqlite::Result<Diagnosis> {
    let headline = row
        .get::<_, Option<i64>>(column(row, "headline_line")?)?
        .zip(row.get(column(row, "headline")?)?);
    let Json::<Vec<(u64, String)>>(excerpt) = row.get(column(row, "excerpt")?)?;
    let fingerprints = row.get::<_, Fingerprints>(column(row, "fingerprints")?)?.0;
    let evidence = match fingerprints[..] {
        [] => Evidence::Unknown,
        [words] if headline.is_none() => Evidence::LastWords(words),
        _ => Evidence::Errors(fingerprints),
    };
    Ok(Diagnosis {
        phase: row.get(column(row, "phase")?)?,
        category: row.get(column(row, "category")?)?,
        headline: headline.map(|(number, text)| Line {
            number: number.cast_unsigned(),
            text,
        }),
        excerpt: excerpt
            .into_iter()
            .map(|(number, text)| Line { number, text })
            .collect(),
        evidence,
        distinctive: row.get(column(row, "distinctive")?)?,
        family: row
            .get::<_, Option<String>>(column(row, "family")?)?
            .map(Family),
        remedy: row.get(column(row, "remedy")?)?,
        files_named: row.get(column(row, "files_named")?)?,
        particulars: row.get::<_, Json<_>>(column(row, "particulars")?)?.0,
        guess: false,
    })
}

/// Runs `sql`, whose parameters are the [`CHANGING_VALUES`] and those in `more`.
pub fn write(
    transaction: &Transaction,
    sql: &str,
    diagnosed: &DiagnosedReport,
    more: &[(&str, &dyn ToSql)],
) -> Result<()> {
    let DiagnosedReport {
        report, diagnosis, ..
    } = diagnosed;
    let (basis, no_log_reason) = match &diagnosed.basis {
        Basis::Log => ("log", None),
        Basis::LogEnd => ("log-end", None),
        Basis::LogStart => ("log-start", None),
        Basis::NoLog(reason) => ("mail", Some(reason)),
    };
    let excerpt: Vec<_> = diagnosis
        .excerpt
        .iter()
        .map(|line| (line.number, &line.text))
        .collect();
    let headline = diagnosis.headline.as_ref();
    let changing = named_params! {
        ":flavor": report.flavor.as_deref().unwrap_or_default(),
        ":maintainers": Lines(report.maintainers.clone()),
        ":origin": diagnosed.origin,
        ":reporter": report.reporter,
        ":time": report.time(),
        ":started": report.started,
        ":dated": report.dated,
        ":doubted_started": report.doubted.and_then(|times| times.started),
        ":doubted_dated": report.doubted.map(|times| times.dated),
        ":build_url": report.build_url,
        ":port_commit": report.port_commit,
        ":tree_commit": report.logged_tree_commit,
        ":os_major": report.os_major,
        ":outcome": report.outcome,
        ":version": report.version,
        ":source_commit": report.commit,
        ":blocker": report.blocker,
        ":failed_tests": Lines(report.failed_tests.clone()),
        ":basis": basis,
        ":no_log_reason": no_log_reason,
        ":phase": diagnosis.phase,
        ":category": diagnosis.category,
        ":distinctive": diagnosis.distinctive,
        ":family": diagnosis.family.as_ref().map(|family| &family.0),
        ":remedy": diagnosis.remedy,
        ":files_named": diagnosis.files_named,
        ":particulars": Json(&diagnosis.particulars),
        ":fingerprints": Fingerprints(diagnosis.evidence.fingerprints().to_vec()),
        ":echoes": Fingerprints(diagnosed.echoes.clone()),
        ":headline_line": headline.map(|line| line.number.cast_signed()),
        ":headline": headline.map(|line| &line.text),
        ":excerpt": Json(excerpt),
    };
    transaction.run(sql, &[changing, more].concat()[..])
}
