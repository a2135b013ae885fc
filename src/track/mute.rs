//! A recipient's "I know", and the signed tokens that ask for one by mail.

use std::collections::BTreeMap;

use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::problem::{Gap, Problem, ProblemView};
use super::target_pattern::TargetPattern;
use super::{DigestId, Id, RecipientId};
use crate::base::address::Address;
use crate::base::globs::Globs;
use crate::base::time::Time;
use crate::intake::ReportId;
use crate::poudriere::names::{upstream_version, version_order};

#[derive(Clone, Debug)]
pub enum Scope {
    /// A failure, a cause or a family. It does not cover another error of the same port.
    Id(Id),
    Ports(String, Globs),
}

impl Scope {
    pub fn ports(pattern: &str) -> Result<Scope, String> {
        Ok(Scope::Ports(
            pattern.trim().to_lowercase(),
            Globs::new(&[pattern])?,
        ))
    }

    /// Returns whether a problem has this id or is of these ports. A blocker stands for the ports
    /// that are behind it wherever they are skipped.
    pub fn includes<'a>(&self, problem: impl Into<ProblemView<'a>>) -> bool {
        let ProblemView {
            port,
            failure,
            gaps,
        } = problem.into();
        match self {
            Scope::Id(id) => failure.is_some_and(|failure| failure.answers_to(*id)),
            Scope::Ports(_, globs) => {
                let is_behind = |gap: &Gap| {
                    gap.blocker()
                        .is_some_and(|blocker| globs.matches(&blocker.port))
                };
                globs.matches(port) || (!gaps.is_empty() && gaps.iter().all(is_behind))
            }
        }
    }
}

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Scope::Id(id) => id.fmt(f),
            Scope::Ports(pattern, _) => pattern.fmt(f),
        }
    }
}

/// For each port, the versions that it had when it was muted.
pub type Versions = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug)]
pub struct Mute {
    pub scope: Scope,
    /// `None` for everyone.
    pub recipient: Option<Address>,
    pub until: Option<Time>,
    /// The mute holds only while the failure is on no other targets than these.
    pub targets: Option<TargetPattern>,
    /// Set if the mute ends with the port's next version.
    pub versions: Option<Versions>,
    /// The mute ends for each failure when that is fixed. A mute of ports then covers only the
    /// failures that were open when it was made.
    pub until_fixed: bool,
    pub note: Option<String>,
    pub created: Time,
    /// The last report that had arrived when it was made. What comes later happens under the mute,
    /// even if it is about an earlier build.
    pub newest_report: ReportId,
}

impl Mute {
    /// A mute for everyone that never ends.
    pub fn new(scope: Scope, created: Time, newest_report: ReportId) -> Mute {
        Mute {
            scope,
            recipient: None,
            until: None,
            targets: None,
            versions: None,
            until_fixed: false,
            note: None,
            created,
            newest_report,
        }
    }

    /// Returns whether the mute can never cover anything again, given all open problems.
    pub fn is_spent(&self, open: &[Problem], now: Time) -> bool {
        let holds = |problem| self.covers(problem, self.recipient.as_ref(), now);
        !self.is_current(now) || (self.until_fixed && !open.iter().any(holds))
    }
    pub fn is_current(&self, now: Time) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    /// Returns whether the problem began after the mute was made, or has been fixed since. An
    /// expiry is never fixed, and so counts as later.
    fn is_later_problem(&self, problem: ProblemView) -> bool {
        let Some(failure) = problem.failure else {
            return problem.gaps.iter().all(|gap| gap.since > self.created);
        };
        let is_new_error =
            matches!(self.scope, Scope::Ports(..)) && failure.first_arrived > self.newest_report;
        is_new_error || failure.after_fix > Some(self.newest_report)
    }

    /// Returns whether it covers a problem for this recipient, or with `None` for everyone. A mute
    /// for some targets or versions covers no expiry, which has neither.
    pub fn covers<'a>(
        &self,
        problem: impl Into<ProblemView<'a>>,
        recipient: Option<&Address>,
        now: Time,
    ) -> bool {
        let problem = problem.into();
        let is_theirs = self.recipient.is_none() || self.recipient.as_ref() == recipient;
        is_theirs
            && self.is_current(now)
            && self.scope.includes(problem)
            && self
                .targets
                .as_ref()
                .is_none_or(|targets| targets.has_all_of(problem))
            && !(self.until_fixed && self.is_later_problem(problem))
            && self
                .versions
                .as_ref()
                .is_none_or(|versions| has_no_new_version(problem, versions))
    }
}

/// A port that had no problem when it was muted is muted for the version in which it first has one.
fn has_no_new_version(problem: ProblemView, versions: &Versions) -> bool {
    let first = problem
        .failure
        .and_then(|failure| failure.first_version.as_ref());
    let first = first.or(problem.gaps.first().and_then(|gap| gap.version.as_ref()));
    let known = versions
        .get(problem.port)
        .map_or(Vec::from_iter(first), |known| known.iter().collect());
    let is_over = problem
        .failure
        .is_some_and(|failure| failure.failing().next().is_none());
    // A quarterly branch may report an older version long after the mute.
    let is_known = |version| {
        known
            .iter()
            .any(|known| upstream_version(known) == upstream_version(version))
            || (!known.is_empty()
                && known
                    .iter()
                    .all(|known| version_order(version) < version_order(known)))
    };
    let mut occurrences = problem.occurrences().peekable();
    is_over
        || (occurrences.peek().is_some()
            && occurrences.filter_map(|there| there.version).all(is_known))
}

/// What a mute link stands for. Each digest's link is another, and each works once.
#[derive(Debug, PartialEq)]
pub struct Ticket {
    pub id: Id,
    pub recipient: RecipientId,
    pub digest: DigestId,
}

pub struct Signer(Hmac<Sha256>);

/// 96 bits, in hex. Each guess costs a mail.
const SIGNATURE_LENGTH: usize = 24;

impl Signer {
    pub fn new(key: &[u8; 64]) -> Signer {
        Signer(Hmac::new(key.into()))
    }

    /// A value that only the holder of the key can work out.
    pub fn sign(&self, text: &str) -> String {
        let signature = self.0.clone().chain_update(text).finalize().into_bytes();
        signature
            .iter()
            .take(SIGNATURE_LENGTH / 2)
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    pub fn token(&self, ticket: &Ticket) -> String {
        let claim = format!("{}.{}.{}", ticket.id, ticket.recipient.0, ticket.digest);

        format!(
            "{claim}.{}",
            self.sign(&format!("mute until fixed {claim}"))
        )
    }

    /// Only the exact text that was signed passes, so a used token cannot be respelled.
    pub fn verify(&self, token: &str) -> Option<Ticket> {
        let mut parts = token.split('.');
        let id = Id::parse(parts.next()?)?;
        let recipient = RecipientId(parts.next()?.parse().ok()?);
        let digest = DigestId(parts.next()?.parse().ok()?);
        let ticket = Ticket {
            id,
            recipient,
            digest,
        };
        // Comparing signatures of the two takes the same time wherever they differ.
        (self.sign(&self.token(&ticket)) == self.sign(token)).then_some(ticket)
    }
}
