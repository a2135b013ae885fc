//! All that `show` says of a failure, as `--json` prints it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::base::time::Time;
use crate::cli::comparison::ComparisonJson;
use crate::cli::mute::MuteJson;
use crate::cli::output::{LineJson, excerpt_json};
use crate::intake::Branch;
use crate::present::broken_reason::broken_reason;
use crate::present::json::FailureJson;
use crate::present::overview::FailureDetail;
use crate::present::story::{self, Calendar, TargetRow};
use crate::present::{links, progress, wording};
use crate::query::View;
use crate::store::Store;
use crate::track::mute::Mute;
use crate::track::{Awaited, CauseId, Failure, GoodBuild, StoredReport, broken};

#[derive(Serialize)]
pub struct ShownJson<'a> {
    #[serde(flatten)]
    failure: FailureJson,
    excerpt: Vec<LineJson<'a>>,
    pub build_url: Option<&'a str>,
    pub advice: Option<String>,
    facts: Vec<String>,
    pub by_target: Vec<TargetRow>,
    history: Vec<Happening>,
    last_good: Option<GoodBuildJson<'a>>,
    compared_with: Option<GoodBuildJson<'a>>,
    #[serde(flatten)]
    comparison: ComparisonJson<'a>,
    fixed_elsewhere: Vec<FixJson<'a>>,

    pub mutes: Vec<MuteJson<'a>>,
    /// Its family or cause, if another port fails with that too.
    #[serde(skip)]
    pub shared_with_others: Option<CauseId>,
    pub reproduce: Option<String>,
    /// That command has the user's own names for the jail and the tree.
    #[serde(skip)]
    pub has_own_jail: bool,
    /// A commit has fixed it on latest, and quarterly lacks that.
    pub needs_merge: bool,
    /// The command that merges that commit, if it is known.
    pub cherry_pick: Option<String>,

    pub broken_by_branch: Vec<OfferJson>,
    pub bug_report: String,
    pub bug_url: Option<String>,
    pub bug_search_url: Option<String>,
}

#[derive(Serialize)]
struct Happening {
    time: String,
    target: String,
    package: String,
    outcome: &'static str,
}

#[derive(Serialize)]
struct GoodBuildJson<'a> {
    target: &'a str,
    time: String,
    version: Option<&'a str>,
    log_url: Option<&'a str>,
}

#[derive(Serialize)]
struct FixJson<'a> {
    port: &'a str,
    version: Option<&'a str>,
    time: String,
}

#[derive(Serialize)]
pub struct OfferJson {
    pub branch: &'static str,
    pub lines: Vec<String>,
    /// Sentences on what the lines rest on, and on what they leave out.
    basis: String,
    /// The latter alone.
    #[serde(skip)]
    pub cautions: Vec<String>,
}

impl<'a> ShownJson<'a> {
    pub fn new(view: View, detail: &'a FailureDetail, mutes: &'a [Mute]) -> Result<ShownJson<'a>> {
        let (failure, lead) = (&detail.failure, &detail.lead);
        let View { store, now, .. } = view;

        let unmerged = failure.failing().find_map(|there| match &there.awaits {
            Some(Awaited::Merge(fix)) => Some(fix),
            _ => None,
        });
        let in_tree = store.tree_port(&failure.port)?.unwrap_or_default();
        let relatives = broken::Relatives {
            has_slaves: in_tree.has_slaves,
            marks: in_tree.marks,
            flavors: store.queued_flavors(store.port_of(failure.id)?)?,
        };
        let offers = broken::offers(failure, &detail.record, &relatives, &broken_reason(failure));
        let fixes = detail.fixes.iter().map(|fix| FixJson {
            port: &fix.port,
            version: fix.version.as_deref(),
            time: fix.time.iso(),
        });
        let jail = store
            .jails()?
            .into_iter()
            .find(|jail| jail.farm == failure.farm && jail.target == lead.report.target);
        let own_jail = view.config.own_jail(&lead.report.target);
        Ok(ShownJson {
            has_own_jail: own_jail.is_some(),
            shared_with_others: None,
            failure: FailureJson::new(detail),
            excerpt: excerpt_json(&lead.diagnosis),

            build_url: lead.report.build_url.as_deref(),
            advice: detail.advice(),
            facts: story::facts(detail, Calendar::utc(now)),
            by_target: story::target_rows(detail, now),
            history: history(store, failure)?,
            last_good: detail
                .record
                .last_good(&lead.report)
                .map(GoodBuildJson::new),
            compared_with: detail
                .compared
                .as_ref()
                .map(|(build, _)| GoodBuildJson::new(build)),
            comparison: detail
                .comparison()
                .map(ComparisonJson::new)
                .unwrap_or_default(),
            fixed_elsewhere: fixes.collect(),

            mutes: mutes_of(failure, mutes, now).map(MuteJson::new).collect(),
            reproduce: links::testport(
                failure,
                lead,
                own_jail.cloned().or(jail.and_then(|jail| jail.names)),
            )
            .or_else(|| links::nix_build(failure, lead))
            .or_else(|| links::llvm_lit(failure)),

            broken_by_branch: offers
                .into_iter()
                .map(|(branch, offer)| OfferJson::new(branch, offer))
                .collect(),
            needs_merge: failure.unmerged_fix().is_some(),
            cherry_pick: unmerged.and_then(|fix| progress::cherry_pick(fix, true)),
            bug_report: bug_report(failure, lead),
            bug_url: links::new_bug(failure, lead),
            bug_search_url: links::find_bugs(failure),
        })
    }
}

/// The mutes that cover a failure, for anyone.
pub fn mutes_of<'a>(
    failure: &Failure,
    mutes: &'a [Mute],
    now: Time,
) -> impl Iterator<Item = &'a Mute> {
    mutes
        .iter()
        .filter(move |mute| mute.covers(failure, mute.recipient.as_ref(), now))
}

impl<'a> GoodBuildJson<'a> {
    fn new(build: &'a GoodBuild) -> Self {
        GoodBuildJson {
            target: &build.target,
            time: build.time.iso(),
            version: build.version.as_deref(),
            log_url: build.log_url.as_deref(),
        }
    }
}

impl OfferJson {
    fn new(branch: Branch, offer: broken::Offer) -> OfferJson {
        let names =
            |targets: &BTreeSet<String>| wording::some_of(&Vec::from_iter(targets), usize::MAX);
        let basis = (!offer.basis.is_empty()).then(|| {
            format!(
                "These lines are based on the failed builds on {}.",
                names(&offer.basis)
            )
        });
        let mut sentences = Vec::new();
        if offer.tests_flavor {
            sentences
                .push("Put them below `.include <bsd.port.pre.mk>`, which sets FLAVOR.".into());
        }

        if !offer.not_to_merge.is_empty() {
            sentences.push(
                "Do not merge these lines to the other branch, where the port builds.".into(),
            );
        }
        if !offer.left_out.is_empty() {
            sentences.push(format!(
                "No line is offered for {}: it would also stop builds that may work.",
                names(&offer.left_out)
            ));
        }
        OfferJson {
            branch: if branch == Branch::Quarterly {
                "quarterly"
            } else {
                "main"
            },
            lines: offer.lines,
            basis: Vec::from_iter(basis.into_iter().chain(sentences.clone())).join(" "),
            cautions: sentences,
        }
    }
}

/// The failure's reports, and those that ended it somewhere, oldest first.
fn history(store: &Store, failure: &Failure) -> Result<Vec<Happening>> {
    let mut reports = store.reports_of_failure(failure.id)?;
    for end in failure
        .by_target
        .iter()
        .filter_map(|on_target| on_target.end)
    {
        reports.extend(store.find_report(end.report)?);
    }
    reports.sort_by_key(|stored| (stored.report.time(), stored.id));
    reports.dedup_by_key(|stored| stored.id);
    let happening = |stored: StoredReport| Happening {
        time: stored.report.time().iso(),
        outcome: if stored.failure.is_some_and(|other| other != failure.id) {
            "another error"
        } else {
            stored.report.outcome.words()
        },
        target: stored.report.target.clone(),
        package: stored.report.package.clone(),
    };
    Ok(reports.into_iter().map(happening).collect())
}

fn bug_report(failure: &Failure, lead: &StoredReport) -> String {
    let quoted: Vec<_> = lead
        .diagnosis
        .excerpt
        .iter()
        .map(|line| format!("    {}", line.text))
        .collect();
    let log = lead
        .report
        .log_url
        .as_ref()
        .map(|url| format!("\n\nFull log: {url}"))
        .unwrap_or_default();
    let (summary, targets) = (links::bug_summary(failure), failure.targets().join(", "));
    format!(
        "{summary}\n\n{} fails on {targets}:\n\n{}{log}",
        lead.report.package,
        quoted.join("\n")
    )
}
