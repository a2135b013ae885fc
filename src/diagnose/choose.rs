//! Picks the headline, by one ordered key, and says why.

use std::sync::LazyLock;

use super::Category;
use super::diagnostic::{Diagnostic, FailureProof, Survival};
use super::jobs::is_work;
use super::kind::{Confidence, Role};
use super::lazy_regex::LazyRegex;
use super::step::Step;

/// Later errors are not compared, since they follow from the first ones.
const PEERS: usize = 40;
/// `analyze -v` shows this many candidates.
const CANDIDATES_SHOWN: usize = 6;

/// The claim of a diagnostic to be the headline, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Kill,
    KnownAndStopped,
    LabelledAndStopped,
    /// It is usually harmless, but nothing else was said before the build gave up.
    DemotedButLast,
    Known,
    WordAndStopped,
    Labelled,
    Summary,
    /// These are never the headline.
    Demoted,
    Survived,
}

/// A line that was considered for the headline, and how it fared.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub line: u64,
    pub text: String,
    pub reason: String,
}

/// The diagnostics that have a standing, the best first.
pub(super) struct Ranking<'s, 'a>(Vec<(Standing, &'s Diagnostic<'a>)>);

impl<'s, 'a> Ranking<'s, 'a> {
    /// Within a standing the first error wins, since later ones follow from it. Of vague errors
    /// that nothing confirms the last does, since the build got past the others.
    pub fn of(step: &'s Step<'a>) -> Self {
        let last_word = step.last_words().first().copied();
        let mut ranked: Vec<_> = step
            .diagnostics
            .iter()
            .filter_map(|diagnostic| Some((standing(diagnostic, step, last_word)?, diagnostic)))
            .collect();
        ranked.sort_by_key(|(standing, diagnostic)| {
            let at = diagnostic.block.start;
            (
                *standing,
                if *standing == Standing::Labelled {
                    usize::MAX - at
                } else {
                    at
                },
            )
        });
        // A signal or an exit code says only that a program ended. Its last words, just above, say
        // why.
        if let Some((standing, end)) = ranked
            .first()
            .copied()
            .filter(|(_, best)| is_bare_signal(best, step) || is_bare_exit(best))
        {
            let is_reason = |(own, reason): &(Standing, &Diagnostic)| {
                let between = step.rows.get(reason.block.end..end.block.start);
                *own < Standing::Summary
                    && between.is_some_and(|rows| rows.iter().all(|row| is_bare_verdict(row.text)))
                    && !is_bare_verdict(&reason.headline)
                    && !is_work(&step.rows[reason.row()])
            };
            if let Some(place) = ranked.iter().position(is_reason) {
                let (_, reason) = ranked.remove(place);
                ranked.insert(0, (standing, reason));
            }
        }
        Ranking(ranked)
    }

    pub fn best(&self) -> Option<(Standing, &'s Diagnostic<'a>)> {
        self.0
            .first()
            .copied()
            .filter(|(standing, _)| *standing < Standing::Demoted)
    }

    /// The further errors that stand as well as the best one.
    pub fn peers(&self) -> impl Iterator<Item = &'s Diagnostic<'a>> {
        let best = self
            .best()
            .map(|(standing, _)| standing)
            .filter(|standing| *standing != Standing::Labelled);
        let equals = self
            .0
            .iter()
            .skip(1)
            .take_while(move |(standing, _)| Some(*standing) == best);
        equals.take(PEERS).map(|(_, diagnostic)| *diagnostic)
    }

    pub fn candidates(&self, step: &Step) -> Vec<Candidate> {
        let candidate = |(standing, diagnostic): &(Standing, &Diagnostic)| Candidate {
            line: step.rows[diagnostic.row()].line,
            text: diagnostic.headline.to_string(),
            reason: format!(
                "{} ({})",
                reason(*standing, diagnostic),
                diagnostic.read_by()
            ),
        };
        self.0
            .iter()
            .take(CANDIDATES_SHOWN)
            .map(candidate)
            .collect()
    }
}

fn standing(diagnostic: &Diagnostic, step: &Step, last_word: Option<usize>) -> Option<Standing> {
    let kind = diagnostic.kind;
    if !matches!(kind.role, Role::Kill | Role::Error | Role::Summary) {
        return None;
    }
    if diagnostic.fate == Survival::Survived {
        return Some(Standing::Survived);
    }
    if diagnostic.demoted_by.is_some() {
        let is_last = kind.confidence == Confidence::Known
            && last_word.is_some_and(|at| diagnostic.block.contains(&at));
        return Some(if is_last {
            Standing::DemotedButLast
        } else {
            Standing::Demoted
        });
    }
    Some(
        match (kind.role, kind.confidence, diagnostic.has_stopped()) {
            (Role::Kill, ..) => Standing::Kill,
            (Role::Summary, ..) => Standing::Summary,
            (_, Confidence::Label, _) if is_bare_verdict(step.rows[diagnostic.row()].text) => {
                Standing::Summary
            }
            (_, Confidence::Known, true) => Standing::KnownAndStopped,
            (_, Confidence::Known, false) => Standing::Known,
            (_, Confidence::Label, true) => Standing::LabelledAndStopped,
            (_, Confidence::Label, false) => Standing::Labelled,
            (_, Confidence::Word, true) => Standing::WordAndStopped,
            (_, Confidence::Word, false) => return None,
        },
    )
}

/// Returns whether a row is nothing but a shell's name for a signal, such as `Abort trap`.
fn is_bare_signal(diagnostic: &Diagnostic, step: &Step) -> bool {
    let words = step.rows[diagnostic.row()]
        .text
        .trim_end_matches(" (core dumped)");
    diagnostic.kind.category == Category::Crash
        && words.split(' ').count() <= 2
        && words.chars().all(|c| c.is_alphabetic() || c == ' ')
}

/// Returns whether all that an error says is that a command has ended with some exit code.
fn is_bare_exit(diagnostic: &Diagnostic) -> bool {
    static EXIT: LazyLock<LazyRegex> = LazyLock::new(|| {
        LazyRegex::new(concat!(
            r"(?i)(exit(ed)?|return(ed)?|failed)( with)?( non-zero)? (status|code|value)\W{1,3}\d+",
            r"\W*(: \[.*)?$",
        ))
    });
    let said = &*diagnostic.headline;
    diagnostic.kind.role == Role::Error
        && diagnostic.remedy.is_none()
        && diagnostic.kind.category != Category::Test
        && ["status", "code", "value"]
            .iter()
            .any(|word| said.contains(word))
        && EXIT.matches(said)
}

/// Returns whether a message, after its tool's name, has only the words by which any wrapper says
/// that what it ran has failed.
fn is_bare_verdict(headline: &str) -> bool {
    const WORDS: [&str; 25] = [
        "a",
        "an",
        "build",
        "building",
        "command",
        "compilation",
        "error",
        "errors",
        "execution",
        "failed",
        "failure",
        "has",
        "have",
        "install",
        "installation",
        "more",
        "occurred",
        "one",
        "or",
        "package",
        "packages",
        "some",
        "step",
        "the",
        "to",
    ];
    let message = headline
        .split_once(": ")
        .map_or(headline, |(_, message)| message);

    let message = message.to_ascii_lowercase();
    let mut words = message
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    message.contains("fail") && words.all(|word| WORDS.contains(&word))
}

fn reason(standing: Standing, diagnostic: &Diagnostic) -> String {
    let what = match diagnostic.kind.confidence {
        Confidence::Known => "a known tool's error",
        Confidence::Label => "it calls itself an error",
        Confidence::Word => "it has a word of trouble",
    };
    let noise = diagnostic.demoted_by.map_or("", |rule| rule.name);
    match (standing, diagnostic.fate) {
        (Standing::Kill, _) => "the builder ended the build".into(),
        (Standing::Summary, _) => "it only says that something failed".into(),
        (Standing::Survived, _) => format!("{what}, but the build is seen to go on"),
        (Standing::Demoted, _) => format!("{what}, but usually harmless, by rule {noise}"),
        (Standing::DemotedButLast, _) => {
            format!("usually harmless, by rule {noise}, but the build's last word")
        }
        (_, Survival::Stopped(FailureProof::AlwaysFatal)) => {
            format!("{what}, of a kind that always stops a build")
        }
        (_, Survival::Stopped(FailureProof::JobFailed)) => format!("{what}, and its job failed"),
        (_, Survival::Stopped(FailureProof::GaveUpAfter)) => {
            format!("{what}, and the build gave up soon after it")
        }
        (_, Survival::Unknown | Survival::Survived) => {
            format!("{what}, but nothing shows that it stopped the build")
        }
    }
}
