//! Diagnoses the stored reports again when the rules have changed.
//!
//! Afterwards every fingerprint is one of the present rules: those of reports whose logs are
//! stored, those of reports whose logs are gone, and those of what recipients were shown. An old
//! fingerprint therefore never keeps two errors merged.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::unpack::Packed;
use crate::diagnose::{BuildInputs, Diagnosis, Evidence, Fingerprint, Known, Line, Verdict};
use crate::digest::Topic;
use crate::intake::ReportId;
use crate::pipeline::Reader;
use crate::store::{PortId, Transaction};
use crate::system::fault;
use crate::track::StoredReport;
use crate::track::telling::Shown;

/// Two reports with the same likeness have the same error, so the stored log of one can diagnose
/// the other. It is the report's first fingerprint by the old rules, and that of its excerpt by the
/// new ones.
type ErrorOverlap = (Option<Fingerprint>, Option<Fingerprint>);

/// A report whose log is gone takes its evidence from a like one whose log is stored. Without
/// such a one it goes by its excerpt, which may be cut and so is the second choice.
pub fn diagnose_port(store: &Transaction, reader: &Reader, port: PortId) -> Result<()> {
    let mut by_likeness: HashMap<ErrorOverlap, Diagnosis> = HashMap::new();
    let mut without_log = Vec::new();
    let mut diagnoses = HashMap::new();
    for mut stored in store.failed_reports(port)? {
        let of_excerpt = diagnose_rows(
            reader,
            stored.diagnosis.excerpt.iter().map(|line| &line.text),
        );
        let likeness = (
            stored.diagnosis.evidence.first(),
            of_excerpt.evidence.first(),
        );
        match diagnose_log(store, reader, &mut stored)? {
            Some(diagnosis) => {
                by_likeness.insert(likeness, diagnosis.clone());
                replace_diagnosis(store, stored, diagnosis, &mut diagnoses)?;
            }
            None => without_log.push((stored, likeness, of_excerpt)),
        }
    }
    for (stored, likeness, of_excerpt) in without_log {
        // The mail of such a report was cut and showed nothing, and its excerpt has no more.
        if !stored.diagnosis.evidence.is_known() && !stored.basis.is_log() {
            continue;
        }
        let like = by_likeness
            .get(&likeness)
            .filter(|like| like.evidence.is_known());
        let diagnosis = match like {
            Some(like) => Diagnosis {
                excerpt: stored.diagnosis.excerpt.clone(),
                ..like.clone()
            },
            None => on_own_excerpt(of_excerpt, &stored.diagnosis.excerpt),
        };
        replace_diagnosis(store, stored, diagnosis, &mut diagnoses)?;
    }
    read_shown_again(store, reader, port, &diagnoses)
}

/// Returns `None` if no log of the report is stored, or if the new rules panic on it.
fn diagnose_log(
    store: &Transaction,
    reader: &Reader,
    stored: &mut StoredReport,
) -> Result<Option<Diagnosis>> {
    let Some(log) = store.log(stored.id)? else {
        return Ok(None);
    };
    let known = Known {
        phase: stored.diagnosis.phase.clone(),
        ..stored.report.known()
    };
    let diagnose = || {
        fault::panic_point(&log);
        reader.diagnose_text(&stored.report, &log, known, &stored.basis)
    };
    match fault::contain(diagnose) {
        Ok(analysis) => {
            if analysis.facts.has_no_flavors {
                stored.report.has_no_flavors = true;
                stored.report.flavor = None;
            }
            // Of a large log only the failed step is stored, so what the whole one gave is better.
            let mut inputs = analysis.facts.inputs;
            if let Some(old) = store.inputs(stored.id)?.filter(|old| {
                old.dependencies.len() > inputs.dependencies.len() || inputs.is_empty()
            }) {
                inputs = BuildInputs {
                    surroundings: inputs.surroundings,
                    ..old
                };
            }
            if !inputs.is_empty() {
                store.save_inputs(stored.id, &Packed::json(&inputs)?)?;
            }
            Ok(Some(analysis.diagnosis))
        }
        Err(bug) => {
            let notice = format!("The stored log of {} {bug}.", stored.report.port);
            store.add_notice(Topic::Unreadable, &notice)?;
            Ok(None)
        }
    }
}

fn diagnose_rows<'a>(reader: &Reader, rows: impl Iterator<Item = &'a String>) -> Diagnosis {
    let text: String = rows.flat_map(|row| [row, "\n"]).collect();
    let known = Known {
        verdict: Some(Verdict::Failed),
        phase: None,
    };
    fault::contain(|| reader.diagnoser.diagnose(text.as_bytes(), known).diagnosis)
        .unwrap_or_default()
}

/// Stores a report's new diagnosis, and adds it to `diagnoses`. A cause keeps its id.
fn replace_diagnosis(
    store: &Transaction,
    mut stored: StoredReport,
    mut diagnosis: Diagnosis,
    diagnoses: &mut HashMap<ReportId, Diagnosis>,
) -> Result<()> {
    let old = &stored.diagnosis;
    if old.distinctive
        && diagnosis.distinctive
        && let Some((from, to)) = old.evidence.first().zip(diagnosis.evidence.first())
    {
        store.move_cause(&stored.report.farm, from, to)?;
    }
    diagnosis.phase.clone_from(&old.phase);
    diagnoses.insert(stored.id, diagnosis.clone());
    stored.diagnosis = diagnosis;
    store.update_report(&stored)
}

/// Works out which errors, by the present rules, were in the rows that recipients were shown.
fn read_shown_again(
    store: &Transaction,
    reader: &Reader,
    port: PortId,
    diagnoses: &HashMap<ReportId, Diagnosis>,
) -> Result<()> {
    for failure in store.told_failures(port)? {
        for (recipient, mut telling) in store.tellings(failure)? {
            for shown in &mut telling.shown {
                let mut errors = diagnose_rows(reader, shown.rows.iter())
                    .evidence
                    .fingerprints()
                    .to_vec();
                errors.extend(
                    diagnoses
                        .get(&shown.report)
                        .and_then(|diagnosis| first_if_shown(diagnosis, shown)),
                );
                errors.sort();
                errors.dedup();
                shown.errors = errors;
            }
            store.save_telling(failure, recipient, &telling)?;
        }
    }
    Ok(())
}

/// Returns a diagnosis's first fingerprint if its headline was among the rows that a recipient was
/// shown. The rows alone may give another fingerprint than the whole log, which can also depend on
/// a test's name further up.
fn first_if_shown(diagnosis: &Diagnosis, shown: &Shown) -> Option<Fingerprint> {
    let was_shown = |line: &Line| {
        shown
            .rows
            .iter()
            .any(|row| row.trim_start() == line.text.trim_start())
    };
    let is_shown = match (&diagnosis.evidence, &diagnosis.headline) {
        (Evidence::LastWords(_), _) => diagnosis.excerpt.iter().any(was_shown),
        (_, headline) => headline.as_ref().is_some_and(was_shown),
    };
    diagnosis.evidence.first().filter(|_| is_shown)
}

/// Returns the diagnosis of an excerpt's text that excerpt, and its headline the log's line number.
fn on_own_excerpt(mut diagnosis: Diagnosis, excerpt: &[Line]) -> Diagnosis {
    if let Some(headline) = &mut diagnosis.headline {
        let row = excerpt.get((headline.number as usize).saturating_sub(1));
        headline.number = row.map_or(0, |row| row.number);
    }
    Diagnosis {
        excerpt: excerpt.to_vec(),
        ..diagnosis
    }
}
