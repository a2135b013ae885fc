//! Turns a failure into an entry of a digest, and that into a record of what was told.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::Result;

use crate::base::time::{HOUR, Time};
use crate::config::Watch;
use crate::digest::{Entry, OtherError, UnderMute};
use crate::intake::{Branch, ReportId};
use crate::present::wording;
use crate::query::View;
use crate::query::audience::Audience;
use crate::query::details::DetailLoader;
use crate::store::Waiting;
use crate::track::mute::{Mute, Scope};
use crate::track::news::{self, Decision, News, Reason, Situation};
use crate::track::telling::{Belief, Fact, Shown, Telling};
use crate::track::{DigestId, Failure, NextStep, StoredReport, development};

/// What is needed to record an entry as told.
pub struct Pending {
    told: Option<Telling>,
    /// What they will believe, unless the entry changes nothing.
    belief: Option<Belief>,
    /// The failure has been over since they last saw its error, so what they saw no longer counts.
    starts_afresh: bool,
    /// The errors that the entry prints in a line of their own.
    lines: Vec<Shown>,
    pub needs_reminder: bool,
    /// The failure's reports that wait to be counted in a digest.
    pub waiting: Vec<ReportId>,
}

/// Returns `None` if the digest has nothing to say or count about the failure. `watches` are the
/// due ones that cover it, and `waiting` its reports that no digest has counted.
pub fn entry(
    audience: &Audience,
    details: &DetailLoader,
    situation: &Situation,
    decision: Decision,
    watches: &[&Watch],
    waiting: &[&Waiting],
) -> Result<Option<(Entry, Pending)>> {
    let Some(failure) = situation.problem.failure() else {
        return Ok(None);
    };
    let (news, belief) = (
        decision.news(),
        news::belief_after(&decision, situation, failure),
    );
    if news == News::Nothing && waiting.is_empty() && belief.is_none() {
        return Ok(None);
    }
    let (mut failure, told, displaced) = (
        failure.clone(),
        situation.told.clone(),
        &situation.displaced,
    );
    let ids: HashSet<_> = waiting.iter().map(|waiting| waiting.report).collect();
    let starts_afresh = told
        .as_ref()
        .is_none_or(|told| !told.belief.is_open() || news::has_returned(&failure, told));
    let is_known = decision.is_of_known_failure();
    let (mut lines, mut other_errors) = (Vec::new(), Vec::new());
    if news.shows_error() {
        (lines, other_errors) = choose_errors(
            audience.view,
            &mut failure,
            told.as_ref().filter(|_| !starts_afresh),
        )?;
    }
    let branches = |reason, which: for<'f> fn(&Telling, &'f Failure) -> BTreeSet<&'f Branch>| {
        let told = told.iter().filter(|_| decision.has(reason));
        Vec::from_iter(told.flat_map(|told| which(told, &failure)).cloned())
    };
    let detail = news
        .gets_excerpt()
        .then(|| details.detail(&failure))
        .transpose()?;
    let entry = Entry {
        news,
        maintainer: audience.other_maintainer(watches, &situation.problem),
        reached: branches(
            if decision.has(Reason::Inherited) {
                Reason::Inherited
            } else {
                Reason::ReachedBranch
            },
            Telling::reached_branches,
        ),
        fixed_on: branches(Reason::BuildsOnBranch, Telling::fixed_branches),
        error_rows: lines
            .first()
            .map(|line| line.rows.clone())
            .unwrap_or_default(),
        mails: waiting
            .iter()
            .filter(|waiting| waiting.origin.is_counted())
            .count(),
        developments: if is_known {
            development::since(&failure, &ids)
        } else {
            Vec::new()
        },

        was: displaced
            .as_ref()
            .or(told.as_ref())
            .filter(|_| news == News::Changed)
            .map(|old| old.headline.clone()),
        other_errors,
        unhelpful: told
            .as_ref()
            .filter(|_| decision.news() == News::NotFixed)
            .and_then(|told| {
                let unfixed = told
                    .unfixed_target(&failure)
                    .and_then(|there| Some((there, there.port_change.as_ref()?)));
                told.refuted_fix(&failure)
                    .or(unfixed)
                    .map(|(there, change)| (there.clone(), change.clone()))
            }),
        is_reminder: news == News::StillFailing
            && failure.next_step() != Some(NextStep::Wait)
            && watches.iter().any(|watch| watch.remind.is_some()),
        under_mute: audience
            .mute_of(&situation.problem)
            .filter(|_| ids.contains(&failure.opened_by))
            .and_then(|mute| under_mute(mute, &failure)),
        overview: detail
            .as_ref()
            .map_or_else(|| details.bare(failure), |detail| detail.overview.clone()),
        detail,
        decision,
    };
    let is_due = |told: &Telling| is_reminder_due(watches, audience.view.now.since(told.named));
    let needs_reminder = entry.is_reminder && told.as_ref().is_some_and(is_due);
    Ok(Some((
        entry,
        Pending {
            told,
            belief,
            starts_afresh,
            lines,
            needs_reminder,
            waiting: ids.into_iter().collect(),
        },
    )))
}

/// Returns what a muted failure, which has just begun to fail, is counted as: one that came back,
/// or a new port of a muted cause. Returns `None` if it was failing when the mute was made.
fn under_mute(mute: &Mute, failure: &Failure) -> Option<UnderMute> {
    let is_by_cause = matches!(mute.scope, Scope::Id(id) if id != failure.id.0);
    if failure.opened_by <= mute.newest_report || failure.failing().next().is_none() {
        None
    } else if !failure.earlier.is_empty() {
        Some(UnderMute::CameBack)
    } else {
        is_by_cause.then_some(UnderMute::JoinedCause)
    }
}

/// Chooses what to print so that, afterwards, the recipient has seen an error of every target's
/// latest build. `seen` is what they were shown before, if that still counts.
///
/// The failure is changed to be shown by a build whose errors they have not seen. Returns that
/// build's headline, followed by one for each target that lacks it; and the latter with their
/// targets.
fn choose_errors(
    view: View,
    failure: &mut Failure,
    seen: Option<&Telling>,
) -> Result<(Vec<Shown>, Vec<OtherError>)> {
    let mut other_errors = Vec::new();
    let unseen = seen.and_then(|told| told.unseen_target(failure)?.witness);
    let lead = view.store.report(unseen.unwrap_or(failure.lead))?;
    *failure = std::mem::take(failure).led_by(&lead);
    let mut lines = vec![headline_of(&lead)];
    for on_target in failure.failing() {
        let is_seen = |error| {
            seen.is_some_and(|told| told.has_seen(error))
                || lines.iter().any(|line| line.errors.contains(&error))
        };
        if let Some(witness) = on_target.witness
            && !on_target.errors.iter().copied().any(is_seen)
        {
            let witness = view.store.report(witness)?;
            let line = headline_of(&witness);
            other_errors.push(OtherError {
                target: on_target.target.clone(),
                headline: line.rows.concat(),
            });
            lines.push(line);
        }
    }
    Ok((lines, other_errors))
}

fn headline_of(stored: &StoredReport) -> Shown {
    Shown {
        report: stored.id,
        errors: Vec::from_iter(stored.diagnosis.evidence.first()),
        rows: wording::telling_rows(&stored.diagnosis),
    }
}

impl Pending {
    /// What the recipient has been told once `digest` is sent, if that differs. `excerpt` is the
    /// report whose excerpt stands for the entry there; for a cause, it may be another port's.
    pub fn telling(
        self,
        entry: &Entry,
        excerpt: Option<&StoredReport>,
        digest: DigestId,
        now: Time,
    ) -> Option<Telling> {
        let failure = &entry.failure;
        let belief = self.belief?;
        let mut told = self.told.unwrap_or(Telling {
            digest,
            named: now,
            ..Telling::default()
        });
        told.belief = belief;
        told.as_of = told.as_of.max(failure.last_failed());
        if entry.news != News::StillFailing || entry.is_reminder {
            told.named = now;
        }
        if entry.news.shows_error() {
            if self.starts_afresh {
                told.shown.clear();
                told.revisions.clear();
                told.facts.retain(|fact| matches!(fact, Fact::BeforeCut(_)));
                told.knows_of_merge = false;
            }
            told.shown.extend(self.lines);
            told.shown.extend(excerpt.map(|excerpt| {
                Shown {
                    report: failure.lead,
                    errors: excerpt.diagnosis.evidence.fingerprints().to_vec(),
                    rows: excerpt
                        .diagnosis
                        .excerpt
                        .iter()
                        .map(|line| line.text.clone())
                        .collect(),
                }
            }));

            told.digest = digest;
            told.headline.clone_from(&failure.headline);
        }
        if entry.news.shows_error() || entry.news == News::NotFixed {
            let (fixed, failing): (Vec<_>, Vec<_>) = failure
                .branches()
                .into_iter()
                .cloned()
                .partition(|branch| failure.is_fixed_on(branch));
            told.learn_branches(&failing, &fixed);
            told.learn_revisions(failure);
        }
        if entry.news.shows_error() || entry.decision.has(Reason::BlocksFarMore) {
            told.skipped = failure.skipped();
        }
        told.learn_branches(&entry.reached, &entry.fixed_on);
        if entry.decision.has(Reason::Builds) {
            told.learn_branches(
                [],
                &Vec::from_iter(failure.by_target.iter().map(|there| there.branch.clone())),
            );
        }
        told.facts
            .extend(news::fact_of_cut(failure, now).filter(|_| entry.has(News::NextQuarterly)));
        told.knows_of_merge |= entry.needs_merge();
        Some(told)
    }
}

/// Lets a weekly reminder on a daily schedule fall on its day despite jitter and a DST change.
const REMINDER_SLACK: Duration = HOUR.saturating_mul(2);

/// Returns whether one of the watches wants a reminder of a failure that was last named so long
/// ago.
fn is_reminder_due(watches: &[&Watch], unnamed: Duration) -> bool {
    let mut intervals = watches.iter().filter_map(|watch| watch.remind);
    intervals.any(|every| unnamed + REMINDER_SLACK.min(every / 20) >= every)
}
