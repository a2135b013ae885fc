//! Turns a blocked, marked or expiring port into an entry of a digest, and that into a record of
//! what was told.

use crate::base::time::Time;
use crate::digest::PortEntry;
use crate::track::news::{self, News, Reason, Situation};
use crate::track::problem::{Gap, Problem};
use crate::track::telling::{Fact, Telling};

/// Returns `None` if the problem is no news. The entry has only the gaps that are.
pub fn entry(
    situation: &Situation,
    reason: Reason,
    maintainer: Option<String>,
) -> Option<PortEntry> {
    if matches!(reason.news(), News::Nothing | News::Muted) {
        return None;
    }
    let mut problem = situation.problem.clone();
    if let Some(absence) = problem.absence_mut() {
        absence
            .gaps
            .retain(|gap| match news::of_gap(situation, gap) {
                // An entry is either part of a blocker's item or a line. The line can wait.
                Reason::NeedsOwn => reason == Reason::NeedsOwn,
                of_gap => of_gap.news() != News::Nothing,
            });
    }
    // A blocker that fails has an error to show, however old it is.
    let is_only_listed = |gap: &Gap| {
        gap.is_old
            && gap
                .blocker()
                .is_none_or(|blocker| blocker.ignored_for.is_some())
    };
    let is_old = match &problem {
        Problem::Expires(expiring) => expiring.is_old && situation.told.is_none(),
        _ => !problem.gaps().is_empty() && problem.gaps().iter().all(is_only_listed),
    };
    Some(PortEntry {
        problem,
        reason,
        is_old,
        maintainer,
    })
}

/// What the recipient has been told once the entry is sent. Nothing is kept of a problem that is
/// over.
pub fn telling(entry: &PortEntry, before: Option<&Telling>, now: Time) -> Option<Telling> {
    let mut told = before.cloned().unwrap_or_default();
    told.facts.extend(
        entry
            .problem
            .gaps()
            .iter()
            .map(|gap| Fact::of_gap(gap, &gap.branch)),
    );
    if let Problem::Expires(expiring) = &entry.problem {
        told.facts = [news::fact_of_expiry(expiring, now)].into();
    }
    entry.problem.is_open(now).then_some(told)
}
