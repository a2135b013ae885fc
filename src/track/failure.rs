//! A failure as it stands.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::revision::{FixingBuild, PortChange, Revision};
use super::stored::TargetKey;
use super::{Blocked, CauseId, FailureId, StoredReport};
use crate::base::hash::stable_hash;
use crate::base::time::{Time, days};
use crate::diagnose::{Category, Family, Fingerprint, Particulars, Remedy};
use crate::intake::habits::Framework;
use crate::intake::{Branch, Outcome, ReportId, WatchKey};

/// The cluster's slowest builds take about 11 days, so this is two missed rounds.
pub const UNSEEN_AFTER: Duration = days(21);

/// One port failing with one error.
///
/// It is stored as JSON, but only as a cache that is worked out again from the reports. After an
/// upgrade the older JSON is read until that has happened, so every field has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub id: FailureId,
    pub farm: String,
    pub port: String,
    /// The name that the port had before the ports tree renamed it.
    pub former_name: Option<String>,
    /// Those who have maintained the port on some target where somebody else does now.
    pub former_maintainers: Vec<String>,
    pub framework: Framework,
    /// Silence about it means something: its sender reports every failed build, or it is a trial's.
    pub repeats: bool,
    /// The report whose excerpt and log are shown. The fields up to `remedy` are from it.
    pub lead: ReportId,
    pub log_url: Option<String>,
    pub phase: Option<String>,
    pub category: Option<Category>,
    pub headline: Option<String>,
    /// Neither its log nor any quote of it could be read.
    pub is_unread: bool,
    /// The headline's fingerprint, if that is distinctive enough to join other ports.
    pub shared: Option<Fingerprint>,
    pub family: Option<Family>,
    /// How many files a packing list's errors name, if the excerpt does not show them all.
    pub files_named: Option<u32>,
    pub particulars: Particulars,
    pub remedy: Option<Remedy>,
    pub cause: Option<CauseId>,
    /// A family has an id of the same kind as a cause's.
    pub family_id: Option<CauseId>,
    /// When each earlier stretch of failing began and ended. A stretch ends when no target fails.
    pub earlier: Vec<(Time, Time)>,

    /// The report of the good build that came last before the present stretch of failing, if any
    /// did. A mute "until fixed" ends once this is newer than the mute.
    pub after_fix: Option<ReportId>,
    /// When the latest stretch began. The fields from here on are about that stretch.
    pub since: Time,
    pub opened_by: ReportId,
    /// The report that arrived first, which need not be that of the earliest build.
    pub first_arrived: ReportId,
    pub first_version: Option<String>,
    pub before: Before,
    /// Whether the port changed between its previous report and this stretch, if that is known.
    pub port_changed: Option<bool>,
    /// Its error points at the builder, but has come too often to be the builder's fault.
    pub own_fault: bool,
    /// If it began on quarterly after it was fixed on latest, the targets of latest as they ended.
    pub fixed_before: Vec<TargetState>,
    /// The name of the ports tree's newest quarterly branch, if git shows one.
    pub quarterly_name: Option<String>,
    #[serde(rename = "spots")]
    pub by_target: Vec<TargetState>,
}

/// A failure on one target and flavor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetState {
    pub target: String,
    pub flavor: Option<String>,
    pub branch: Branch,
    pub first: ReportId,
    pub last: ReportId,
    /// When the first report's build began.
    pub since: Time,
    /// How many builds in a row it has failed here.
    pub streak: u32,
    /// How often it has come back here after a good build, since it was last steady either way.
    #[serde(default)]
    pub returns: u32,
    /// The latest change of the port that did not help here.
    #[serde(rename = "unhelpful_change")]
    pub port_change: Option<PortChange>,
    /// The newest report on this target that shows an error. `errors` are all the errors of its
    /// build.
    pub witness: Option<ReportId>,
    pub errors: Vec<Fingerprint>,
    /// The tests that failed in the newest build that names any.
    pub failed_tests: Vec<String>,
    /// This is `None` while it fails.
    pub end: Option<End>,
    /// The version that built here, if that is how it ended.
    pub fixed_in: Option<String>,
    /// That good build, if it had a change.
    pub fix: Option<FixingBuild>,
    /// What it waits for here, if it does not need a fix.
    pub awaits: Option<Awaited>,
    /// Another target of its branch has built a newer revision of the port.
    pub is_outdated: bool,
    /// It had ended here, and has begun again while other targets still failed.
    pub has_come_back: bool,
    pub blocked: Option<Blocked>,
    /// The jail that has taken this one's place, and whose builds now say whether the port is
    /// fixed.
    pub successor: Option<String>,
    /// When the last report's build began. The fields from here on are from that report.
    pub time: Time,
    /// When that report was dated, or when a build last skipped the port.
    pub seen: Time,
    pub package: String,
    pub log_url: Option<String>,
    pub version: Option<String>,
    pub revision: Revision,
    pub maintainers: Vec<String>,
    pub build: Option<String>,
    pub os_major: Option<u32>,
    pub skipped: u32,
}

/// A failure is flaky on a target once it has come back there this often.
const FLAKY_AFTER: u32 = 2;

impl TargetState {
    pub fn is_flaky(&self) -> bool {
        self.returns >= FLAKY_AFTER
    }
    pub fn key(&self) -> TargetKey<'_> {
        TargetKey {
            target: &self.target,
            flavor: self.flavor.as_deref(),
            branch: &self.branch,
        }
    }

    /// Ends the failure here by a report that is not its own.
    pub(super) fn end_by(&mut self, stored: &StoredReport) {
        let end = End::by(stored);
        self.fixed_in = stored
            .report
            .version
            .clone()
            .filter(|_| end.how == Ending::Built);

        self.end = Some(End {
            time: end.time.max(self.time),
            ..end
        });
    }

    pub fn is_quarterly(&self) -> bool {
        self.branch == Branch::Quarterly
    }

    /// Returns whether its failed build had the newest revision of the port that is known on its
    /// branch.
    pub fn is_up_to_date(&self) -> bool {
        !self.is_outdated && self.awaits.is_none()
    }

    /// Returns whether it is fixed on another target of its branch, by a change that it has yet to
    /// try.
    pub fn lacks_fix(&self) -> bool {
        matches!(self.awaits, Some(Awaited::Fix(_)))
    }

    /// The jail whose build data says what becomes of the port here.
    pub fn live_target(&self) -> &str {
        self.successor.as_ref().unwrap_or(&self.target)
    }
}

/// What a failing target waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Awaited {
    /// Its next build, with a change that no failing target has tried.
    Try(PortChange),
    /// Its next build, with a change that has fixed another target of its branch.
    Fix(PortChange),
    /// The merge of a change that has fixed it on latest.
    Merge(PortChange),
}

impl Awaited {
    pub fn change(&self) -> &PortChange {
        let (Awaited::Try(change) | Awaited::Fix(change) | Awaited::Merge(change)) = self;
        change
    }
}

/// What a target had just before a failure began to fail, or began again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Before {
    #[default]
    Unknown,
    Built(Time),
    /// Silence since this time.
    Unseen(Time),
    OtherError,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub how: Ending,
    pub report: ReportId,
    pub time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Built,
    Ignored,
    /// The port has left the ports tree. No report says so, and the end names the last failed one.
    Removed,
    OtherError,
}

impl End {
    /// The end that this report puts to a failure which is not its own.
    fn by(stored: &StoredReport) -> End {
        let how = match stored.report.outcome {
            Outcome::Built => Ending::Built,
            Outcome::Ignored => Ending::Ignored,
            Outcome::Failed | Outcome::DependencyFailed => Ending::OtherError,
        };
        End {
            how,
            report: stored.id,
            time: stored.report.time(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Failing,
    NotSeen,
    Fixed,
    NoLongerBuilt,
    /// It gave way to another error.
    Replaced,
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, State::Failing | State::NotSeen)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The fingerprint by which an error joins the failures of other ports, if it may. Any error joins
/// one Nix attribute to itself on another system, and an evaluation error joins all that have it.
fn shared_as(error: Fingerprint, lead: &StoredReport) -> Option<Fingerprint> {
    let (report, diagnosis) = (&lead.report, &lead.diagnosis);
    let is_nix = report.sender.framework == Framework::Nix;
    if diagnosis.distinctive || (is_nix && diagnosis.phase.as_deref() == Some("evaluation")) {
        return Some(error);
    }
    let (set, attribute) = report
        .port
        .split_once(&format!(".{}.", report.target))
        .filter(|_| is_nix)?;
    Some(Fingerprint(stable_hash(&[
        &error.0.to_be_bytes(),
        set.as_bytes(),
        attribute.as_bytes(),
    ])))
}

impl Failure {
    pub fn failing(&self) -> impl Iterator<Item = &TargetState> {
        self.by_target
            .iter()
            .filter(|on_target| on_target.end.is_none())
    }

    pub fn state(&self, now: Time) -> State {
        let quiet = self
            .failing()
            .map(|on_target| now.since(on_target.seen))
            .min();
        match quiet {
            Some(quiet) if self.repeats && quiet > UNSEEN_AFTER => State::NotSeen,
            Some(_) => State::Failing,
            None if self.has_ended(Ending::Removed) => State::NoLongerBuilt,
            None if self.has_ended(Ending::OtherError) => State::Replaced,
            None if self.has_ended(Ending::Ignored) => State::NoLongerBuilt,
            None => State::Fixed,
        }
    }

    /// Returns whether it has ended in this way on some target.
    pub fn has_ended(&self, how: Ending) -> bool {
        self.by_target
            .iter()
            .any(|on_target| on_target.end.is_some_and(|end| end.how == how))
    }

    /// Returns whether it is open, and that builds skip the port wherever it is.
    pub fn is_blocked(&self) -> bool {
        self.failing().next().is_some()
            && self.failing().all(|on_target| on_target.blocked.is_some())
    }

    /// The packages behind which builds skip the port, sorted.
    pub fn blockers(&self) -> Vec<&str> {
        let blocks = self
            .failing()
            .filter_map(|on_target| on_target.blocked.as_ref());
        let names: BTreeSet<_> = blocks.map(|blocked| blocked.by.as_str()).collect();
        names.into_iter().collect()
    }

    /// The target's name, followed by its flavor or its branch if that alone would be ambiguous.
    pub fn name_of(&self, on_target: &TargetState) -> String {
        let has_other_flavor = self
            .by_target
            .iter()
            .any(|other| other.flavor != on_target.flavor);
        let has_other_branch = !self.is_port()
            && self
                .by_target
                .iter()
                .any(|other| other.branch != on_target.branch);
        let branch = has_other_branch.then(|| on_target.branch.full_name());
        match on_target
            .flavor
            .clone()
            .filter(|_| has_other_flavor)
            .or(branch)
        {
            Some(variant) => format!("{} ({variant})", on_target.target),
            None => on_target.target.clone(),
        }
    }

    /// Returns whether it is built with the FreeBSD ports framework.
    pub fn is_port(&self) -> bool {
        self.framework == Framework::Ports
    }

    pub fn failed_tests(&self) -> BTreeSet<&String> {
        self.failing()
            .flat_map(|there| &there.failed_tests)
            .collect()
    }

    /// The branches on which it still fails.
    pub fn branches(&self) -> BTreeSet<&Branch> {
        self.failing().map(|on_target| &on_target.branch).collect()
    }

    /// The pull request or exp-run whose failure it is, if it is not a branch's.
    pub fn trial(&self) -> Option<&Branch> {
        Some(&self.by_target.first()?.branch).filter(|branch| branch.is_trial())
    }

    /// The names of the targets where it still fails, sorted.
    pub fn targets(&self) -> Vec<&str> {
        let names: BTreeSet<_> = self
            .failing()
            .map(|on_target| on_target.target.as_str())
            .collect();
        names.into_iter().collect()
    }

    /// Where it was reported last, preferring a target where it still fails.
    pub fn newest(&self) -> Option<&TargetState> {
        self.by_target
            .iter()
            .max_by_key(|on_target| (on_target.end.is_none(), on_target.time, on_target.last))
    }

    pub fn last_seen(&self) -> Time {
        self.by_target
            .iter()
            .map(|on_target| on_target.seen)
            .max()
            .unwrap_or(self.since)
    }

    /// When the latest stretch ended, if it has.
    pub fn ended(&self) -> Time {
        self.by_target
            .iter()
            .map(|on_target| on_target.end.map_or(on_target.time, |end| end.time))
            .max()
            .unwrap_or(self.since)
    }

    /// How many ports it keeps from building, on the target where that is the most. poudriere
    /// credits each skipped port to one failed package only, so this is a lower bound, and flavors
    /// add up.
    pub fn skipped(&self) -> u32 {
        let on = |target| {
            self.failing()
                .filter(|one| one.target == target)
                .fold(0u32, |sum, one| sum.saturating_add(one.skipped))
        };
        self.targets().into_iter().map(on).max().unwrap_or(0)
    }

    /// Orders failures by how much they hold up, the least first.
    pub fn damage(&self) -> (u32, usize) {
        (self.skipped(), self.targets().len())
    }

    /// Returns whether it is flaky on every target where it fails, or if it fails nowhere, where it
    /// last did. So flips on one target do not excuse a steady failure on another.
    pub fn is_flaky(&self) -> bool {
        self.fewest_returns() >= FLAKY_AFTER
    }

    fn fewest_returns(&self) -> u32 {
        let returns = |on_target: &TargetState| on_target.returns;
        self.failing()
            .map(returns)
            .min()
            .or(self.by_target.iter().map(returns).min())
            .unwrap_or(0)
    }

    /// When the earliest build began that is shown as the first bad one of a target. After a long
    /// time without reports, that is before `since`.
    pub fn first_bad(&self) -> Time {
        self.by_target
            .iter()
            .map(|on_target| on_target.since)
            .fold(self.since, Time::min)
    }

    /// Returns whether the failure has come back again since it became flaky. Such returns send no
    /// digest. The second return, which makes it flaky, is still told as BACK.
    pub fn flips_in_silence(&self) -> bool {
        self.fewest_returns() > FLAKY_AFTER
    }

    /// The good builds that have ended it on some of its targets.
    pub fn fixes(&self) -> impl Iterator<Item = End> {
        self.by_target
            .iter()
            .filter_map(|on_target| on_target.end)
            .filter(|end| end.how == Ending::Built)
    }

    /// The version in which it was last seen to build again.
    pub fn fixed_in(&self) -> Option<&str> {
        let fixed = self
            .by_target
            .iter()
            .filter(|on_target| on_target.fixed_in.is_some());
        fixed
            .max_by_key(|on_target| on_target.end.map(|end| end.time))?
            .fixed_in
            .as_deref()
    }

    /// The time of the newest build in which it failed.
    pub fn last_failed(&self) -> Time {
        self.by_target
            .iter()
            .map(|on_target| on_target.time)
            .max()
            .unwrap_or(self.since)
    }

    /// Returns the failure with its headline, log link, category and family taken from the report
    /// `lead`.
    pub fn led_by(self, lead: &StoredReport) -> Failure {
        let diagnosis = &lead.diagnosis;
        let shared = diagnosis
            .evidence
            .first()
            .and_then(|error| shared_as(error, lead));
        Failure {
            lead: lead.id,
            log_url: lead.report.log_url.clone(),
            phase: diagnosis.phase.clone(),
            category: diagnosis.category,
            headline: diagnosis.headline.as_ref().map(|line| line.text.clone()),
            is_unread: !lead.basis.is_log() && diagnosis.excerpt.is_empty(),
            cause: self.cause.filter(|_| shared == self.shared),
            shared,
            family_id: self.family_id.filter(|_| diagnosis.family == self.family),
            family: diagnosis.family.clone(),
            remedy: diagnosis.remedy,
            particulars: diagnosis.particulars.clone(),
            files_named: diagnosis.files_named,
            ..self
        }
    }

    /// The target on which it began, of those where it still fails. Its first bad build there is
    /// the one that is compared with a good build.
    pub fn first_target(&self) -> Option<&TargetState> {
        self.failing()
            .min_by_key(|there| (there.since, there.first))
    }

    /// Returns whether `id` is the id of this failure, of its cause or of its family.
    pub fn answers_to(&self, id: Id) -> bool {
        self.id.0 == id || [self.cause, self.family_id].contains(&Some(CauseId(id)))
    }

    /// Returns whether a signal ended the build, as after a time limit or when memory ran out.
    pub fn was_killed(&self) -> bool {
        static SIGNAL: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = concat!(
                r"(?i:\bsignal:? *\(?(\d|sig|killed|abort)|\b(by|with|on|received|caught|fatal) (a )?signal\b",
                r"|segmentation fault|abort trap|bus error|illegal instruction)",
                r"|\bSIG(SEGV|ABRT|BUS|ILL|KILL|TERM)\b[^'`]|\b(Terminated|Interrupt(ed)?)( *$|:| \()",
            );
            Regex::new(pattern).expect("the pattern is valid")
        });
        match self.category {
            Some(Category::Timeout | Category::Memory) => true,
            Some(Category::Compile | Category::Link) => false,
            _ => self
                .headline
                .as_ref()
                .is_some_and(|headline| SIGNAL.is_match(headline)),
        }
    }

    pub fn blames_builder(&self) -> bool {
        self.category.is_some_and(Category::blames_builder) && !self.own_fault
    }

    pub fn watch_key<'a>(&'a self, on_target: &'a TargetState) -> WatchKey<'a> {
        WatchKey {
            farm: &self.farm,
            port: &self.port,
            target: &on_target.target,
            maintainers: &on_target.maintainers,
        }
    }
}
