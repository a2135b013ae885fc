//! Decides which reports of one port are the same failure.

use std::collections::{BTreeMap, HashMap};

use super::Event;

/// Disjoint sets of events, each named by its earliest.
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

/// For each event, in order, the index of the earliest event of its failure.
pub fn group(events: &[Event]) -> Vec<usize> {
    let mut sets = Sets((0..events.len()).collect());
    join_by_error(events, &mut sets);
    join_by_echo(events, &mut sets);
    join_unexplained(events, &mut sets);
    (0..events.len()).map(|index| sets.find(index)).collect()
}

fn join_by_error(events: &[Event], sets: &mut Sets) {
    let mut first_with = HashMap::new();
    for (index, event) in events.iter().enumerate() {
        for print in &event.finding.fingerprints {
            sets.join(index, *first_with.entry(print).or_insert(index));
        }
    }
}

/// A mail's tail may show only an error that follows from the first. A failure known from such
/// mails alone joins one whose own mail showed the same. It joins only one, so that a common
/// follow-on error cannot tie two failures together.
fn join_by_echo(events: &[Event], sets: &mut Sets) {
    let echoed: HashMap<_, _> = events
        .iter()
        .enumerate()
        .flat_map(|(index, event)| event.echoes.iter().map(move |print| (print, index)))
        .collect();
    let mut has_log = vec![false; events.len()];
    for (index, _) in events.iter().enumerate().filter(|(_, event)| event.basis.is_log()) {
        has_log[sets.find(index)] = true;
    }
    for (index, event) in events.iter().enumerate() {
        let other = event.finding.fingerprints.iter().find_map(|print| echoed.get(print));
        if let Some(other) = other.filter(|_| !has_log[sets.find(index)]) {
            sets.join(index, *other);
            has_log[sets.find(index)] = true;
        }
    }
}

/// A report with no error to go by joins the failure that is open in its phase, and a later
/// report that has one explains a failure that had none.
fn join_unexplained(events: &[Event], sets: &mut Sets) {
    let mut explained: Vec<_> = events.iter().map(|event| !event.finding.fingerprints.is_empty()).collect();
    let mut open: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for (index, event) in events.iter().enumerate() {
        let spot = (event.report.target.as_str(), event.report.flavor.as_str());
        if !event.report.outcome.is_failure() {
            open.remove(&spot);
            continue;
        }
        let has_error = !event.finding.fingerprints.is_empty();
        let same_phase =
            |other: &Event| other.phase == event.phase || other.phase.is_none() || event.phase.is_none();
        let mut candidates = open
            .get(&spot)
            .into_iter()
            .chain(open.values())
            .copied()
            .filter(|other| same_phase(&events[*other]));
        // The port's own error does not explain why a dependency failed.
        let same_outcome = |other: usize| events[other].report.outcome == event.report.outcome;
        if let Some(other) =
            candidates.find(|other| !has_error || (same_outcome(*other) && !explained[sets.find(*other)]))
        {
            let known = explained[sets.find(other)] || explained[sets.find(index)];
            sets.join(index, other);
            explained[sets.find(index)] = known;
        }
        open.insert(spot, index);
    }
}
