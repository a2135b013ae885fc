//! The lines that mark a port as broken. Such a line removes packages, so each covers only one
//! release on one architecture, on which the port is known to fail. Only a distfile that is gone or
//! has changed gets one line for all, and so does a port that fails in every jail.

use std::collections::{BTreeMap, BTreeSet};

use super::{Failure, GoodBuild, PortRecord, TargetState};
use crate::base::sanitize::is_plain_word;
use crate::base::time::DAY;
use crate::diagnose::{Category, Remedy};
use crate::intake::Branch;
use crate::poudriere::mark_line::holds_on;
use crate::poudriere::marks::{
    broken_everywhere_line, broken_line, only_flavor_condition, only_port_condition,
};
use crate::poudriere::target::Target;

/// A port that fails on this many releases and architectures, and in every known jail, gets one
/// line.
const PLATFORMS_FOR_ONE_LINE: usize = 4;

/// What can be marked on one branch of the ports tree.
#[derive(Debug, Default)]
pub struct Offer {
    /// The lines to paste, with the `.if` around those that must spare slaves or other flavors.
    pub lines: Vec<String>,
    /// Some line is for one flavor, and so has to stand where the framework has set `FLAVOR`.
    pub tests_flavor: bool,
    /// The targets whose failed builds the lines rest on.
    pub basis: BTreeSet<String>,
    /// The failing targets that get no line, since none could cover them alone.
    pub left_out: BTreeSet<String>,
    /// The lines that would remove a working package if they were merged to the other branch.
    pub not_to_merge: BTreeSet<String>,
}

/// What else a line in the port's Makefile would hit.
#[derive(Default)]
pub struct Relatives {
    /// Other ports include the Makefile.
    pub has_slaves: bool,
    /// The names of the marks that its Makefile has on latest, such as `BROKEN_i386`.
    pub marks: Vec<String>,
    /// The flavors that builds queue. It is empty if that is not known.
    pub flavors: Vec<String>,
}

/// The offers for a failure of a FreeBSD port. There are none if it may not be the port's own, or
/// not last.
pub fn offers(
    failure: &Failure,
    record: &PortRecord,
    relatives: &Relatives,
    reason: &str,
) -> BTreeMap<Branch, Offer> {
    let mut offers: BTreeMap<_, Offer> = BTreeMap::new();
    let is_own = !failure.is_flaky()
        && !failure.blames_builder()
        && !failure.was_killed()
        && failure.trial().is_none();
    if !failure.is_port() || !is_own || !is_plain_word(&failure.port) {
        return offers;
    }
    let building = building(failure, record);
    let branch_of = |target: &str| Branch::of_jail(&failure.farm, target);
    let is_distfile =
        failure.remedy == Some(Remedy::Mirrors) || failure.category == Some(Category::Checksum);
    let mut by_guard: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let needs_line = |there: &&TargetState| {
        !there.is_flaky() && there.awaits.is_none() && !is_marked(there, &relatives.marks)
    };
    for on_target in failure.failing().filter(needs_line) {
        let branch = branch_of(&on_target.target);
        let offer = offers.entry(branch.clone()).or_default();
        // A port may have a distfile of its own for each architecture, and then some still build.
        let builds_since =
            |good: &&GoodBuild| branch_of(&good.target) == branch && good.time >= on_target.since;
        if (is_distfile || fails_everywhere(failure, record, branch, relatives))
            && !building.iter().any(builds_since)
        {
            by_guard
                .entry((branch, None))
                .or_default()
                .insert(broken_everywhere_line(reason));
            offer.basis.insert(on_target.target.clone());
            continue;
        }
        let flavor = flavor_to_guard(failure, on_target, relatives, &building);
        let harmed: Vec<_> = building
            .iter()
            .filter(|good| would_cover(on_target, &good.target))
            .filter(|good| flavor.is_none() || good.flavor == on_target.flavor)
            .map(|good| branch_of(&good.target))
            .collect();
        let target = Target::parse(&on_target.target);
        let platform = on_target.os_major.or(target.major).zip(target.ports_arch());
        let is_safe = !harmed.contains(&branch) && flavor.is_none_or(is_plain_word);
        let Some((major, arch)) = platform.filter(|_| is_safe) else {
            offer.left_out.insert(on_target.target.clone());
            continue;
        };
        let line = broken_line(major, arch, reason);
        if harmed
            .iter()
            .any(|other| !failure.branches().contains(other))
        {
            offer.not_to_merge.insert(line.clone());
        }
        by_guard.entry((branch, flavor)).or_default().insert(line);
        offer.basis.insert(on_target.target.clone());
    }
    for ((branch, flavor), lines) in by_guard {
        let offer = offers.entry(branch.clone()).or_default();
        let only_port = relatives
            .has_slaves
            .then(|| only_port_condition(&failure.port));
        let conditions = Vec::from_iter(
            only_port
                .into_iter()
                .chain(flavor.map(only_flavor_condition)),
        );
        offer.tests_flavor |= flavor.is_some();
        offer
            .lines
            .extend((!conditions.is_empty()).then(|| format!(".if {}", conditions.join(" && "))));
        offer.lines.extend(lines);
        offer
            .lines
            .extend((!conditions.is_empty()).then(|| ".endif".to_owned()));
    }
    offers
}

/// Returns whether the Makefile already has a mark that covers a target.
fn is_marked(there: &TargetState, marks: &[String]) -> bool {
    let target = Target::parse(&there.target);
    there.branch == Branch::Latest
        && marks
            .iter()
            .any(|mark| holds_on(mark, there.os_major, &target))
}

/// Returns whether every flavor fails in every jail of a branch, on enough platforms to say so.
fn fails_everywhere(
    failure: &Failure,
    record: &PortRecord,
    branch: &Branch,
    relatives: &Relatives,
) -> bool {
    let platform = |there: &TargetState| {
        let target = Target::parse(&there.target);
        (there.os_major.or(target.major), target.ports_arch())
    };
    let mut jails = record
        .jails
        .iter()
        .filter(|jail| Branch::of_jail(&failure.farm, jail) == branch);
    BTreeSet::from_iter(failure.failing_on(branch).map(platform)).len() >= PLATFORMS_FOR_ONE_LINE
        && jails.all(|jail| failure.failing().any(|there| there.live_target() == jail))
        && failure
            .failing_on(branch)
            .all(|there| flavor_to_guard(failure, there, relatives, &[]).is_none())
}

/// Returns the failing flavor if the port may have another that does not fail on that target. Where
/// no build has shown the flavors, a Python port is taken to be built for the default Python only.
fn flavor_to_guard<'a>(
    failure: &Failure,
    on_target: &'a TargetState,
    relatives: &Relatives,
    building: &[&GoodBuild],
) -> Option<&'a str> {
    let own = on_target.flavor.as_deref()?;
    let fails_too = |flavor: &String| {
        failure
            .failing()
            .any(|other| other.target == on_target.target && other.flavor.as_ref() == Some(flavor))
    };
    let built = building
        .iter()
        .filter(|good| good.target == on_target.target);
    let mut known = built
        .filter_map(|good| good.flavor.as_ref())
        .chain(&relatives.flavors);
    let is_unknown = relatives.flavors.is_empty() && !own.starts_with("py3");
    (is_unknown || !known.all(fails_too)).then_some(own)
}

/// The good builds that still stand, among them those of other flavors on the failing targets.
fn building<'a>(failure: &Failure, record: &'a PortRecord) -> Vec<&'a GoodBuild> {
    let is_other_flavor = |good: &&GoodBuild| {
        let mut there = failure
            .failing()
            .filter(|on_target| on_target.target == good.target)
            .peekable();
        there.peek().is_some()
            && there.all(|on_target| {
                on_target.flavor != good.flavor && good.time + DAY >= on_target.since
            })
    };
    record
        .standing
        .iter()
        .chain(record.before_failing.iter().filter(is_other_flavor))
        .collect()
}

/// Returns whether the line for a target could apply to a target. Main's name has no version, and
/// that is above every release's.
fn would_cover(on_target: &TargetState, target: &str) -> bool {
    let (own, other) = (Target::parse(&on_target.target), Target::parse(target));
    let same_release = match other.major {
        Some(major) => on_target.os_major.or(own.major) == Some(major),
        None => own.main || !other.main,
    };
    same_release
        && other
            .ports_arch()
            .is_none_or(|arch| own.ports_arch() == Some(arch))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(targets: &[&str]) -> Failure {
        let on_target = |target: &&str| TargetState {
            target: target.to_string(),
            os_major: target.starts_with("main").then_some(16),
            ..TargetState::default()
        };
        Failure {
            port: "a/b".into(),
            framework: crate::intake::habits::Framework::Ports,
            by_target: targets.iter().map(on_target).collect(),
            ..Failure::default()
        }
    }

    fn offered(failure: &Failure, building: &[&str]) -> Vec<String> {
        let good = |name: &&str| {
            let (target, flavor) = name.split_once('@').unzip();
            GoodBuild {
                target: target.unwrap_or(name).into(),
                flavor: flavor.map(String::from),
                ..GoodBuild::default()
            }
        };
        let record = PortRecord::new(
            building.iter().map(good).collect(),
            std::slice::from_ref(failure),
        );
        let offers = offers(failure, &record, &Relatives::default(), "x").into_iter();
        offers
            .flat_map(|(branch, offer)| {
                offer
                    .lines
                    .into_iter()
                    .map(move |line| format!("{branch:?} {}", line.replace("=\tx", "")))
            })
            .collect()
    }

    #[test]
    fn a_dead_distfile_is_one_line_unless_some_architecture_still_builds() {
        let dead = Failure {
            remedy: Some(Remedy::Mirrors),
            ..failure(&["144i386-default", "151arm64-default"])
        };
        assert_eq!(offered(&dead, &[]), ["Latest BROKEN=\t\tx"]);
        assert_eq!(
            offered(&dead, &["151amd64-default"]),
            [
                "Latest BROKEN_FreeBSD_14_i386",
                "Latest BROKEN_FreeBSD_15_aarch64"
            ]
        );
    }

    #[test]
    fn a_line_covers_only_what_is_known_to_fail() {
        assert_eq!(
            offered(
                &failure(&["144i386-quarterly", "main-arm64-default"]),
                &["main-amd64-default", "151arm64-default"]
            ),
            [
                "Latest BROKEN_FreeBSD_16_aarch64",
                "Quarterly BROKEN_FreeBSD_14_i386"
            ]
        );
        assert_eq!(
            offered(
                &failure(&["135amd64-default", "144amd64-default"]),
                &["151amd64-default", "main-amd64-default"]
            ),
            [
                "Latest BROKEN_FreeBSD_13_amd64",
                "Latest BROKEN_FreeBSD_14_amd64"
            ]
        );
    }

    #[test]
    fn no_line_removes_a_working_package() {
        let on_one = failure(&["144amd64-default"]);
        for building in [
            "143amd64-default",
            "144amd64-default@py312",
            "private-default",
        ] {
            assert_eq!(offered(&on_one, &[building]), [""; 0], "{building}");
        }
        assert_eq!(offered(&failure(&["private-default"]), &[]), [""; 0]);
        assert_eq!(
            offered(
                &Failure {
                    by_target: vec![TargetState {
                        returns: 2,
                        ..on_one.by_target[0].clone()
                    }],
                    ..on_one
                },
                &[]
            ),
            [""; 0]
        );
    }

    #[test]
    fn a_line_spares_slaves_and_other_flavors() {
        let lines = |flavor: Option<&str>, has_slaves, flavors: &[&str]| {
            let mut failure = failure(&["144i386-default"]);
            failure.by_target[0].flavor = flavor.map(String::from);
            let flavors = flavors.iter().map(ToString::to_string).collect();
            let relatives = Relatives {
                marks: Vec::new(),
                has_slaves,
                flavors,
            };
            offers(&failure, &PortRecord::default(), &relatives, "x...")[&Branch::Latest]
                .lines
                .join("\n")
        };
        let line = "BROKEN_FreeBSD_14_i386=\tx";
        let guarded = |condition| format!(".if {condition}\n{line}\n.endif");
        assert_eq!(
            lines(None, true, &[]),
            guarded(r#""${.CURDIR:H:T}/${.CURDIR:T}" == "a/b""#)
        );
        assert_eq!(
            lines(Some("gui"), false, &[]),
            guarded(r#"${FLAVOR:U} == "gui""#)
        );
        assert_eq!(
            lines(Some("py311"), false, &["py311", "py312"]),
            guarded(r#"${FLAVOR:U} == "py311""#)
        );
        assert_eq!(lines(Some("py311"), false, &[]), line);
        assert_eq!(lines(Some("gui"), false, &["gui"]), line);
    }

    #[test]
    fn only_a_real_signal_is_a_kill() {
        for (headline, is_kill) in [
            ("Could NOT find Boost (missing: signals)", false),
            ("Could NOT find Boost (missing: signal)", false),
            ("sh: Syntax error: Unterminated quoted string", false),
            ("No module named 'interruptingcow'", false),
            (
                "process didn't exit successfully (signal: 11, SIGSEGV)",
                true,
            ),
            ("*** Signal 9", true),
            ("gmake: *** [all] Terminated", true),
            ("Segmentation fault (core dumped)", true),
        ] {
            let failure = Failure {
                headline: Some(headline.into()),
                ..Failure::default()
            };
            assert_eq!(failure.was_killed(), is_kill, "{headline}");
        }
    }

    #[test]
    fn a_reason_stays_text_to_make_and_to_the_shell() {
        assert_eq!(
            broken_line(14, "i386", "`id` ${X} #1 \"a\"\\"),
            "BROKEN_FreeBSD_14_i386=\t'id' $${X} \\#1 'a'/"
        );
    }
}
