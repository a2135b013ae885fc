//! Decides which reports of one port are the same failure.

use std::collections::{BTreeMap, HashMap};

use super::StoredReport;

/// Disjoint sets of reports, each named by its earliest.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// For each stored, in order, the index of the earliest stored of its failure.
pub fn group(reports: &[StoredReport]) -> Vec<usize> {
    let mut sets = Sets((0..reports.len()).collect());
    join_by_error(reports, &mut sets);
    join_by_echo(reports, &mut sets);
    join_unexplained(reports, &mut sets);
    (0..reports.len()).map(|index| sets.find(index)).collect()
}

fn join_by_error(reports: &[StoredReport], sets: &mut Sets) {
    let mut first_with = HashMap::new();
    for (index, stored) in reports.iter().enumerate() {
        for print in stored.diagnosis.evidence.fingerprints() {
            sets.join(index, *first_with.entry(print).or_insert(index));
        }
    }
}

/// A mail's tail may show only an error that follows from the first. A failure known from such
/// mails alone joins one whose own mail showed the same. It joins only one, so that a common
/// follow-on error cannot tie two failures together.
fn join_by_echo(reports: &[StoredReport], sets: &mut Sets) {
    let echoed: HashMap<_, _> = reports
        .iter()
        .enumerate()
        .flat_map(|(index, stored)| stored.echoes.iter().map(move |print| (print, index)))
        .collect();
    let mut has_log = vec![false; reports.len()];
    for (index, _) in reports
        .iter()
        .enumerate()
        .filter(|(_, stored)| stored.basis.is_log())
    {
        has_log[sets.find(index)] = true;
    }
    for (index, stored) in reports.iter().enumerate() {
        let other = stored
            .diagnosis
            .evidence
            .fingerprints()
            .iter()
            .find_map(|print| echoed.get(print));
        if let Some(other) = other.filter(|_| !has_log[sets.find(index)]) {
            sets.join(index, *other);
            has_log[sets.find(index)] = true;
        }
    }
}

/// A report with no error to go by joins the failure that is open in its phase, and a later
/// report that has one explains a failure that had none.
fn join_unexplained(reports: &[StoredReport], sets: &mut Sets) {
    let mut explained: Vec<_> = reports
        .iter()
        .map(|stored| !stored.diagnosis.evidence.fingerprints().is_empty())
        .collect();
    let mut open: BTreeMap<(&str, Option<&str>), usize> = BTreeMap::new();
    for (index, stored) in reports.iter().enumerate() {
        let spot = (
            stored.report.target.as_str(),
            stored.report.flavor.as_deref(),
        );
        if !stored.report.outcome.is_failure() {
            open.remove(&spot);
            continue;
        }
        let has_error = !stored.diagnosis.evidence.fingerprints().is_empty();
        let same_phase = |other: &StoredReport| {
            other.diagnosis.phase == stored.diagnosis.phase
                || other.diagnosis.phase.is_none()
                || stored.diagnosis.phase.is_none()
        };
        let mut candidates = open
            .get(&spot)
            .into_iter()
            .chain(open.values())
            .copied()
            .filter(|other| same_phase(&reports[*other]));
        // The port's own error does not explain why a dependency failed.
        let same_outcome = |other: usize| reports[other].report.outcome == stored.report.outcome;
        if let Some(other) = candidates
            .find(|other| !has_error || (same_outcome(*other) && !explained[sets.find(*other)]))
        {
            let known = explained[sets.find(other)] || explained[sets.find(index)];
            sets.join(index, other);
            explained[sets.find(index)] = known;
        }
        open.insert(spot, index);
    }
}
