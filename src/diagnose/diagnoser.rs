//! Judges the rows of a log's failed step by the built-in rules and the config's.

use super::analysis::{Analysis, Diagnosis, Evidence, Known};
use super::category::Category;
use super::choose::{Ranking, Standing};
use super::diagnostic::Diagnostic;
use super::excerpt;
use super::family::Family;
use super::fingerprint::Fingerprint;
use super::kind::Confidence;
use super::matcher::Matcher;
use super::outline::{Facts, Outline, Verdict};
use super::parse::parse;
use super::particulars::Particulars;
use super::rows::Row;
use super::rule::UserRule;
use super::step::Step;
use super::subject::Subject;
use super::surroundings::Surroundings;

/// For each version of the rules, a hash of the diagnoses that it gives the logs in `fixtures/`. A
/// test fails until a change of any of those has appended its hash, which makes the daemon diagnose
/// its stored reports again. The first two versions have no such hash.
pub(super) const VERSIONS: &[u64] = &[0, 0, 0x24cb4f1cf748b4ae, 0x24cb4f1cf748b4ae];

pub const VERSION: u32 = VERSIONS.len() as u32;

/// The steps in which Buildbot and the GN bots get the source.
const CHECKOUT_STEPS: [&str; 4] = ["checkout", "git", "Checkout the source code", "pulling..."];

/// A parallel build prints its errors in any order; this many are compared.
const FIRST_ERRORS: usize = 5;

/// The rules, ready to use. Share one, since it keeps what it compiles.
#[derive(Debug)]
pub struct Diagnoser {
    pub(super) user_rules: Vec<UserRule>,
    pub(super) matcher: Matcher,
}

impl Diagnoser {
    pub fn new(user_rules: &[UserRule]) -> Diagnoser {
        Diagnoser {
            user_rules: user_rules.to_vec(),
            matcher: Matcher::new(),
        }
    }

    /// Changes whenever the same log could give another diagnosis.
    pub fn revision(&self) -> String {
        let describe = |rule: &UserRule| format!("{:?}|{}\n", rule.meaning, rule.regex);
        let rules: String = self.user_rules.iter().map(describe).collect();
        format!(
            "{VERSION} {} {:x}",
            env!("RULES_HASH"),
            crate::base::hash::stable_hash(&[rules.as_bytes()])
        )
    }

    pub(super) fn judge(&self, rows: &[Row], outline: Outline, known: Known) -> Analysis {
        let told = known.verdict.or(outline.verdict);
        let step = (told != Some(Verdict::Succeeded))
            .then(|| Step::new(rows, parse(&self.user_rules, &self.matcher, rows)));
        let failed = step.filter(|step| told.is_some() || step.shows_failure());
        let mut analysis = Analysis {
            verdict: told,
            facts: outline.facts,
            ..Analysis::default()
        };
        let phase = known.phase.or(outline.phase);
        let Some(step) = failed else {
            analysis.diagnosis = Diagnosis {
                phase,
                excerpt: excerpt::ending(rows),
                ..Diagnosis::default()
            };
            return analysis;
        };
        let ranking = Ranking::of(&step);
        analysis.verdict = Some(Verdict::Failed);
        analysis.candidates = ranking.candidates(&step);
        analysis.diagnosis = describe(&step, &ranking, &analysis.facts).in_phase(phase);
        // No commit can be blamed before the source has been checked out.
        if analysis
            .diagnosis
            .phase
            .as_deref()
            .is_some_and(|phase| CHECKOUT_STEPS.contains(&phase))
        {
            analysis.diagnosis.category = Some(Category::Builder);
        }
        if analysis.diagnosis.category == Some(Category::Test) {
            analysis.facts.failed_tests = super::lit::failed_tests(rows);
        }
        analysis.facts.inputs.surroundings = ranking
            .best()
            .map(|(_, error)| Surroundings::of(rows, error))
            .unwrap_or_default();
        analysis
    }
}

fn describe(step: &Step, ranking: &Ranking, facts: &Facts) -> Diagnosis {
    let Some((standing, best)) = ranking.best() else {
        return Diagnosis {
            excerpt: excerpt::unexplained(step),
            evidence: Fingerprint::of_last_words(step, None)
                .map_or(Evidence::Unknown, Evidence::LastWords),
            guess: true,
            ..Diagnosis::default()
        };
    };
    let lead = Fingerprint::of(best);
    let mut fingerprints = vec![lead];
    let mut others = Vec::new();
    for peer in ranking.peers() {
        let fingerprint = Fingerprint::of(peer);
        if !fingerprints.contains(&fingerprint) {
            fingerprints.push(fingerprint);
            others.push(peer);
        }
        if fingerprints.len() == FIRST_ERRORS {
            break;
        }
    }
    let is_last_word = step
        .last_words()
        .first()
        .is_some_and(|at| best.block.contains(at));
    let is_sure = match standing {
        Standing::Kill | Standing::KnownAndStopped | Standing::DemotedButLast => true,
        Standing::Known => is_last_word,
        _ => false,
    };
    let is_likely = standing == Standing::LabelledAndStopped
        || (standing == Standing::Labelled && is_last_word);
    if !is_sure {
        // Such a line may be harmless, and recur in failures whose real errors no rule knows. What
        // tells those apart is how they end.
        fingerprints = vec![Fingerprint::of_last_words(step, Some(lead)).unwrap_or(lead)];
    } else if standing == Standing::Kill {
        fingerprints.truncate(1);
    }
    let names_cause = best
        .user_rule
        .is_some_and(|rule| rule.meaning.cause.is_some());
    let (headline, excerpt) = excerpt::around(step, best, &others);
    let of_plist = || {
        step.errors(Confidence::Known)
            .filter(|error| error.kind.category == Category::Plist)
    };
    let is_shown = |error: &Diagnostic| {
        excerpt
            .iter()
            .any(|line| line.number == step.rows[error.row()].line)
    };
    let is_list_cut = best.kind.category == Category::Plist && !of_plist().all(is_shown);
    let family = Family::of(step.rows, best, facts);
    let remedy = super::missing_dependency::checked_remedy(best, step.rows, facts);
    let fits_remedy = family.is_none() && remedy == best.remedy;
    Diagnosis {
        phase: None,
        category: Some(if best.user_rule.is_some() {
            best.kind.category
        } else {
            best.kind.category.refined_by(&best.headline)
        }),
        headline: Some(headline),
        excerpt,
        evidence: Evidence::Errors(fingerprints),
        distinctive: is_sure && (names_cause || Subject::of(best).is_distinctive()),
        family,
        remedy,
        files_named: is_list_cut.then(|| of_plist().count() as u32),
        particulars: Particulars::of(best, step, facts, fits_remedy),
        guess: !is_sure && !is_likely,
    }
}
