//! What a problem means to one recipient: the difference between how it stands and what they were
//! last told.
//!
//! [`decide`] gives the reasons, each of which has its label. `explain` prints them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::problem::{Absence, Expiring, Gap, Problem};
use super::telling::{Belief, Fact, Telling};
use super::{Before, Failure, State};
use super::{NextStep, TargetState};
use crate::base::address::Address;
use crate::base::time::{Time, days};
use crate::intake::Branch;
use crate::intake::habits::Framework;
use crate::poudriere::quarter::Quarter;

/// A failure is worse once it keeps this many more ports from building, and twice as many.
const WORSE_BY: u32 = 50;
/// A port's removal is told a second time this long before it.
const LAST_WARNING: Duration = days(14);

/// What a new quarterly branch would take along is told this long before it is cut.
const BEFORE_CUT: Duration = days(7);

/// The label under which a digest tells something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum News {
    New,
    Back,
    Changed,
    /// It would be one of the three above, but its error points at the builder.
    Builder,
    NotFixed,
    Worse,
    Fixed,
    /// A flaky failure came or went.
    Flip,
    StillFailing,
    Blocked,
    NoLongerBuilt,
    NoLongerYours,
    NotSeen,
    Muted,
    Expires,
    NeedsMerge,
    NextQuarterly,
    /// It is shown only as what its successor was.
    GaveWay,
    Nothing,
}

impl News {
    pub fn gets_excerpt(self) -> bool {
        matches!(self, News::New | News::Back | News::Changed)
    }

    /// Returns whether a digest prints the error, in an excerpt or in one line.
    pub fn shows_error(self) -> bool {
        self.gets_excerpt() || self == News::Builder
    }

    pub fn label(self) -> &'static str {
        match self {
            News::New => "NEW",
            News::Back => "BACK",
            News::Changed => "CHANGED",
            News::Builder => "PROBABLY THE BUILDER",
            News::NotFixed => "NOT FIXED",
            News::Worse => "WORSE",
            News::Fixed => "FIXED",
            News::Flip => "FLAKY",
            News::StillFailing => "STILL FAILING",
            News::NoLongerBuilt => "NO LONGER BUILT",
            News::Expires => "EXPIRES",
            News::NeedsMerge => "NEEDS MERGE",
            News::NextQuarterly => "NEXT QUARTERLY",
            News::NoLongerYours => "NO LONGER YOURS",
            News::Blocked => "BLOCKED",
            News::NotSeen => "NOT SEEN",
            News::Muted => "MUTED",
            News::GaveWay | News::Nothing => "NO NEWS",
        }
    }
}

/// Whether news sends a digest, or goes along with the next one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// It sends one, unless the watch has a `send_on` without its label.
    Sends,
    /// It sends one only if the watch's `send_on` has its label.
    SendsIfAsked,
    GoesAlong,
}

/// Declares [`Reason`] from a table of each reason's label, weight and words.
macro_rules! reasons {
    ($($name:ident: $news:ident, $weight:ident, $words:literal;)*) => {
        /// Why a problem is news or not. It prints as words that follow "because".
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
        pub enum Reason {
            $(#[strum(to_string = $words)] $name,)*
        }

        impl Reason {
            pub fn news(self) -> News {
                match self { $(Reason::$name => News::$news,)* }
            }

            pub fn weight(self) -> Weight {
                match self { $(Reason::$name => Weight::$weight,)* }
            }
        }
    };
}

reasons! {
    Untold: New, Sends, "they have not been told of this error";
    OwnFault: New, Sends, "what looked like the builder's fault is the port's own";
    ErrorFound: New, Sends, "they were told only that no error was found";
    Replaces: Changed, Sends, "this error has replaced one that they knew of";
    UnseenError: Changed, Sends, "they have seen none of the errors that it now has on some target";
    Returned: Back, Sends, "it is back, after a fix or a long time without reports";
    ReturnedOnBranch: Back, Sends, "it is back on a branch where they were told that it was fixed";
    NoLongerFlaky: Back, Sends, "it was flaky, and has now failed three builds in a row or somewhere new";
    BuildersFault: Builder, Sends, "they have not been told of this error, which points at the builder";
    ChangeDidNotHelp: NotFixed, Sends, "the port has changed, and fails as it did before";
    FixDidNotHold: NotFixed, Sends, "a target that has the fix still fails";
    BlocksFarMore: Worse, Sends, "it keeps far more ports from building than they were told";
    ReachedBranch: Worse, Sends, "it now fails on another branch too";
    Inherited: Worse, Sends, "a new quarterly branch has taken it from latest";
    Builds: Fixed, Sends, "it builds again on every target";
    BuildsOnBranch: Fixed, Sends, "it is fixed on one of its branches";
    LacksMerge: NeedsMerge, Sends, "a commit has fixed it on latest, and quarterly lacks that";
    CutIsNear: NextQuarterly, Sends, "the next quarterly branch would take it from latest";
    BuilderRecovered: Fixed, SendsIfAsked, "the builder's fault is over";
    FlakyBuilds: Flip, SendsIfAsked, "it builds again, but it is flaky";
    FlakyFails: Flip, SendsIfAsked, "it is back, but it is flaky";
    FailureSkipped: Blocked, SendsIfAsked, "builds skip the port, behind a dependency that failed";
    FailureIgnored: NoLongerBuilt, SendsIfAsked, "the port is now ignored or removed";
    GivenAway: NoLongerYours, SendsIfAsked, "the port has another maintainer now";
    Unreported: NotSeen, SendsIfAsked, "no report is dated in the last 21 days";
    Skipped: Blocked, Sends, "builds skip the port behind somebody else's";
    NeedsOwn: Blocked, GoesAlong, "it needs a package of their own that fails";
    SkipEnded: Fixed, Sends, "the port is no longer skipped";
    Marked: NoLongerBuilt, Sends, "the builder has begun to ignore the port";
    MarkedAfterFailure: NoLongerBuilt, GoesAlong, "the port is ignored, and they knew of its failure there";
    OwnMark: NoLongerBuilt, GoesAlong, "they marked the port themselves";
    MarkLifted: Fixed, GoesAlong, "the port is no longer ignored";
    DateSet: Expires, Sends, "the port has been given an expiration date";
    OwnDate: Expires, GoesAlong, "they set the expiration date themselves";
    DateNear: Expires, Sends, "the port is to be removed within 14 days";
    ErrorKnown: StillFailing, GoesAlong, "they have been told of this error";
    OlderTree: StillFailing, GoesAlong, "it is fixed, and only builds of an older tree still fail";
    Muted: Muted, GoesAlong, "it is muted";
    GaveWay: GaveWay, GoesAlong, "another error has replaced it, and is told in its place";
    AlreadyTold: Nothing, GoesAlong, "they have been told";
    EndKnown: Nothing, GoesAlong, "they were told that it is over";
    SilenceKnown: Nothing, GoesAlong, "they were told that its reports have stopped";
    OverUnheard: Nothing, GoesAlong, "it was over before they heard of it";
    NotTheirs: Nothing, GoesAlong, "the port is no longer theirs";
    SkippedOnce: Nothing, GoesAlong, "only one build has skipped it so far";
    OwnBlocker: Nothing, GoesAlong, "the port that it waits for is their own";
    ForeignBlocker: Nothing, GoesAlong, "the port that it waits for is only for other architectures";
}

/// All that is news about a problem, or else why nothing is. The first reason gives its label.
#[derive(Clone, Debug)]
pub struct Decision {
    pub reason: Reason,
    /// What is told of it besides.
    pub further: Vec<Reason>,
}

impl Decision {
    pub fn news(&self) -> News {
        self.reason.news()
    }

    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        [self.reason]
            .into_iter()
            .chain(self.further.iter().copied())
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.reasons().any(|own| own == reason)
    }

    /// Returns whether it is about an open failure whose error they know.
    pub fn is_of_known_failure(&self) -> bool {
        use Reason::*;
        matches!(
            self.reason,
            ErrorKnown
                | FailureSkipped
                | ChangeDidNotHelp
                | BlocksFarMore
                | ReachedBranch
                | Inherited
                | FixDidNotHold
                | BuildsOnBranch
        )
    }
}

/// A function that decides as [`decide`] does. The pipeline is given one, so that a test can give
/// it one with a bug.
pub type Decide = dyn Fn(&Situation) -> Decision;

/// How a problem stands with one recipient.
pub struct Situation {
    /// The problem on the targets that they watch.
    pub problem: Problem,
    pub now: Time,
    pub told: Option<Telling>,
    /// What they were told of a failure that has given way to this one, and that they think open.
    pub displaced: Option<Telling>,
    pub is_muted: bool,
    pub recipient: Address,
    /// They watched it as its port's maintainer, and that is somebody else now.
    pub is_given_away: bool,
    /// The blockers of this port that they watch too.
    pub own_blockers: BTreeSet<String>,
    /// The targets on which they were told of a failure of this port that has not been fixed.
    pub known_to_fail_on: BTreeSet<String>,
}

pub fn decide(situation: &Situation) -> Decision {
    let alone = |reason| Decision {
        reason,
        further: Vec::new(),
    };
    match &situation.problem {
        Problem::Failure(failure) => of_failure(situation, failure),
        Problem::Blocked(absence) | Problem::Marked(absence) => {
            alone(of_absence(situation, absence))
        }
        Problem::Expires(expiring) => alone(of_expiry(situation, expiring)),
    }
}

fn of_failure(situation: &Situation, failure: &Failure) -> Decision {
    let (state, told) = (failure.state(situation.now), situation.told.as_ref());
    let mut reasons = match told {
        _ if !state.is_open() => vec![of_ended(situation, failure)],
        Some(told) if situation.is_given_away && told.belief.is_open() => vec![Reason::GivenAway],
        _ if situation.is_given_away => vec![Reason::NotTheirs],
        _ if situation.is_muted => vec![Reason::Muted],
        Some(told)
            if told.unseen_target(failure).is_none()
                && let Some(reason) = of_fix_or_cut(failure, told) =>
        {
            vec![reason]
        }
        _ => match (reason_to_show_error(situation, failure), told) {
            (Some(_), _) if failure.blames_builder() => vec![Reason::BuildersFault],
            (None, Some(told)) => of_known(failure, state, told),
            (reason, _) => Vec::from_iter(reason),
        },
    };
    let is_theirs = state == State::Failing && !situation.is_muted && !situation.is_given_away;
    let reason = if reasons.is_empty() {
        Reason::ErrorKnown
    } else {
        reasons.remove(0)
    };
    if is_theirs && told.is_none_or(|told| !told.knows_of_merge) && failure.unmerged_fix().is_some()
    {
        reasons.push(Reason::LacksMerge);
    }
    let is_untold = |fact: Fact| told.is_none_or(|told| !told.facts.contains(&fact));
    if is_theirs && fact_of_cut(failure, situation.now).is_some_and(is_untold) {
        reasons.push(Reason::CutIsNear);
    }
    Decision {
        reason,
        further: reasons,
    }
}

/// Explains a failure whose error they know, and that would otherwise seem to be back or to have
/// spread.
fn of_fix_or_cut(failure: &Failure, told: &Telling) -> Option<Reason> {
    let is_told_fixed =
        |there: &TargetState| told.knows_fixed(&there.branch) || !told.belief.is_open();
    let has_reached_quarterly = told.reached_branches(failure).contains(&Branch::Quarterly);
    if failure
        .failing()
        .all(|there| there.lacks_fix() && is_told_fixed(there))
    {
        let is_fixed_elsewhere = told.belief.is_open() && !told.fixed_branches(failure).is_empty();
        Some(if is_fixed_elsewhere {
            Reason::BuildsOnBranch
        } else {
            Reason::OlderTree
        })
    } else if told.refuted_fix(failure).is_some() {
        Some(Reason::FixDidNotHold)
    } else {
        let is_only_news = told.fixed_branches(failure).is_empty()
            && told.unfixed_target(failure).is_none()
            && failure
                .failing()
                .all(|there| there.lacks_fix() || !told.knows_fixed(&there.branch));
        (has_reached_quarterly && is_only_news && failure.inherited_by().is_some())
            .then_some(Reason::Inherited)
    }
}

/// What a digest says shortly before a new quarterly branch, of a failure that needs a fix on
/// latest only.
pub fn fact_of_cut(failure: &Failure, now: Time) -> Option<Fact> {
    let next = Quarter::of(now).next();
    let would_be_taken = now + BEFORE_CUT >= next.start()
        && failure
            .quarterly_name
            .as_ref()
            .is_some_and(|name| *name < next.to_string())
        && failure.branches() == [&Branch::Latest].into()
        && failure.next_step() == Some(NextStep::Fix)
        && !failure.blames_builder()
        && !failure.is_flaky();
    would_be_taken.then(|| Fact::BeforeCut(next.to_string()))
}

fn of_ended(situation: &Situation, failure: &Failure) -> Reason {
    let Some(told) = &situation.told else {
        return Reason::OverUnheard;
    };
    match failure.state(situation.now) {
        State::Replaced if told.belief.is_open() => Reason::GaveWay,
        _ if !told.belief.is_open() => Reason::EndKnown,
        _ if situation.is_muted => Reason::Muted,
        State::NoLongerBuilt => Reason::FailureIgnored,
        _ if failure
            .by_target
            .iter()
            .all(|there| told.knows_fixed(&there.branch)) =>
        {
            Reason::EndKnown
        }
        _ if failure.is_flaky() => Reason::FlakyBuilds,
        _ if told.belief == Belief::Builder => Reason::BuilderRecovered,
        _ => Reason::Builds,
    }
}

/// Returns why the error of an open failure has to be shown, or `None` if they know it.
fn reason_to_show_error(situation: &Situation, failure: &Failure) -> Option<Reason> {
    let displaces = situation.displaced.is_some();
    let untold = if displaces {
        Reason::Replaces
    } else {
        Reason::Untold
    };
    let Some(told) = &situation.told else {
        return Some(untold);
    };
    let has_returned = has_returned(failure, told);
    let has_unseen_error = told.unseen_target(failure).is_some();
    let had_given_way =
        told.belief == Belief::Replaced || (told.belief == Belief::Over && displaces);
    let mut steady = failure
        .failing()
        .filter(|there| !there.is_flaky() && !there.lacks_fix());
    Some(if had_given_way && !has_returned {
        untold
    } else if is_back(failure, told) && (!failure.flips_in_silence() || has_unseen_error) {
        Reason::Returned
    } else if told.belief == Belief::Flipped && !failure.is_flaky() {
        Reason::NoLongerFlaky
    } else if steady.any(|there| {
        told.knows_fixed(&there.branch) && !(there.awaits.is_some() && there.streak > 1)
    }) {
        Reason::ReturnedOnBranch
    } else if told.belief == Belief::Builder && !failure.blames_builder() {
        Reason::OwnFault
    } else if has_unseen_error && told.headline.is_none() {
        Reason::ErrorFound
    } else {
        return has_unseen_error.then_some(Reason::UnseenError);
    })
}

/// Returns all that is news about an open failure whose error the recipient has seen.
fn of_known(failure: &Failure, state: State, told: &Telling) -> Vec<Reason> {
    match (state, told.belief) {
        (State::NotSeen, Belief::NotSeen) => return vec![Reason::SilenceKnown],
        (State::NotSeen, _) => return vec![Reason::Unreported],
        _ => {}
    }
    let has_begun_to_be_skipped =
        failure.is_blocked() && matches!(told.belief, Belief::Failing | Belief::NotSeen);
    let skipped = failure.skipped();
    let blocks_far_more = skipped
        >= told
            .skipped
            .saturating_add(WORSE_BY)
            .max(told.skipped.saturating_mul(2));
    let tests = [
        (
            told.unfixed_target(failure).is_some(),
            Reason::ChangeDidNotHelp,
        ),
        (blocks_far_more, Reason::BlocksFarMore),
        (
            !told.reached_branches(failure).is_empty(),
            Reason::ReachedBranch,
        ),
        (
            !told.fixed_branches(failure).is_empty(),
            Reason::BuildsOnBranch,
        ),
        (is_back(failure, told), Reason::FlakyFails),
        (has_begun_to_be_skipped, Reason::FailureSkipped),
    ];
    tests
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, reason)| reason)
        .collect()
}

fn is_back(failure: &Failure, told: &Telling) -> bool {
    has_returned(failure, told) || !told.belief.is_open()
}

/// Returns whether the failure has built, or been long unseen, since the last build that they heard
/// of.
pub fn has_returned(failure: &Failure, told: &Telling) -> bool {
    let had_stopped = matches!(failure.before, Before::Built(_) | Before::Unseen(_));
    had_stopped && !failure.earlier.is_empty() && failure.since > told.as_of
}

fn of_absence(situation: &Situation, absence: &Absence) -> Reason {
    let is_blocked = matches!(situation.problem, Problem::Blocked(_));
    let reasons = absence.gaps.iter().map(|gap| of_gap(situation, gap));
    match reasons.min() {
        None if situation.told.is_none() || absence.filled.is_empty() => Reason::OverUnheard,
        Some(Reason::AlreadyTold) => Reason::AlreadyTold,
        _ if situation.is_muted => Reason::Muted,
        Some(weightiest) => weightiest,
        None if is_blocked => Reason::SkipEnded,
        None => Reason::MarkLifted,
    }
}

/// Decides the news of a missing package on one target, as if it were not muted.
pub fn of_gap(situation: &Situation, gap: &Gap) -> Reason {
    // What was told of quarterly is nearly always so on latest too, and is not told again there.
    let is_told = [&gap.branch, &Branch::Quarterly].into_iter().any(|branch| {
        situation
            .told
            .as_ref()
            .is_some_and(|told| told.facts.contains(&Fact::of_gap(gap, branch)))
    });
    // A blocker on latest is often mended before the next build.
    let may_pass = gap.branch == Branch::Latest && gap.builds_in_a_row < 2 && !gap.is_old;
    match gap.blocker() {
        _ if is_told => Reason::AlreadyTold,
        None if situation.known_to_fail_on.contains(&gap.target) => Reason::MarkedAfterFailure,
        None if gap
            .set_by
            .as_ref()
            .is_some_and(|commit| commit.is_by(&situation.recipient)) =>
        {
            Reason::OwnMark
        }
        None => Reason::Marked,
        Some(blocker) if blocker.is_for_other_architectures() => Reason::ForeignBlocker,
        // A port's item says how many it blocks. A Nix package's does not, so they are named apart.
        Some(blocker) if situation.own_blockers.contains(&blocker.port) => {
            match blocker.framework {
                Framework::Ports => Reason::OwnBlocker,
                _ => Reason::NeedsOwn,
            }
        }
        Some(_) if may_pass => Reason::SkippedOnce,
        Some(_) => Reason::Skipped,
    }
}

fn of_expiry(situation: &Situation, expiring: &Expiring) -> Reason {
    let fact = fact_of_expiry(expiring, situation.now);
    let own = expiring
        .set_by
        .as_ref()
        .filter(|commit| commit.is_by(&situation.recipient));
    match fact {
        _ if situation
            .told
            .as_ref()
            .is_some_and(|told| told.facts.contains(&fact)) =>
        {
            Reason::AlreadyTold
        }
        _ if situation.is_muted => Reason::Muted,
        // Whoever sets a date that is near needs no warning of that.
        Fact::LastWarning(_)
            if own.is_none_or(|commit| commit.time + LAST_WARNING < expiring.date) =>
        {
            Reason::DateNear
        }
        _ if own.is_some() => Reason::OwnDate,
        _ => Reason::DateSet,
    }
}

/// What a digest that is sent now says of an expiry.
pub fn fact_of_expiry(expiring: &Expiring, now: Time) -> Fact {
    if now + LAST_WARNING >= expiring.date {
        Fact::LastWarning(expiring.date)
    } else {
        Fact::Expires(expiring.date)
    }
}

/// What the recipient believes of a failure once a digest with this decision is sent. It is `None`
/// if the digest says nothing that could change that.
pub fn belief_after(
    decision: &Decision,
    situation: &Situation,
    failure: &Failure,
) -> Option<Belief> {
    let (is_open, told) = (
        failure.state(situation.now).is_open(),
        situation.told.as_ref(),
    );
    Some(match decision.news() {
        News::Nothing if decision.reason == Reason::EndKnown && told?.belief.is_open() => {
            Belief::Over
        }
        News::Nothing => return None,
        _ if decision.reason == Reason::OlderTree => told?.belief,
        _ if matches!(decision.reason, Reason::FixDidNotHold | Reason::Inherited) => {
            Belief::Failing
        }
        News::Muted if is_open => return None,
        News::New | News::Back | News::Changed => Belief::Failing,
        News::Builder => Belief::Builder,
        News::GaveWay => Belief::Replaced,
        News::NotSeen => Belief::NotSeen,
        News::Blocked => Belief::Blocked,
        News::NoLongerYours => Belief::Over,
        _ if !is_open => Belief::Over,
        _ if is_back(failure, told?) => Belief::Flipped,
        _ if told?.belief == Belief::NotSeen => Belief::Failing,
        _ if told?.belief == Belief::Blocked && !failure.is_blocked() => Belief::Failing,
        _ => told?.belief,
    })
}
