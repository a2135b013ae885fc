//! `explain`: what became of a mail or failure, and why each recipient was or was not told.

use anyhow::{Context as _, Result, bail};
use serde::Serialize;

use super::context::Context;
use super::output::{RecipientJson, Tone};
use crate::base::sanitize::clean_lines;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::config::Watch;
use crate::intake::ReportId;
use crate::present::{missing, story, wording};
use crate::query::View;
use crate::query::audience::Audience;
use crate::query::resolve::{Named, resolve};
use crate::store::{ArrivalRow, Fate, OutboxRow, OutboxState};
use crate::track::news::{self, Decision, News, Reason, Weight};
use crate::track::problem::Problem;
use crate::track::same::Sameness;
use crate::track::{Failure, StoredReport, comparison_of};

/// Of the ports behind a blocker, this many are explained with it.
const BLOCKED_EXPLAINED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A Message-ID, with or without its angle brackets, or anything that `show` takes
    #[arg(value_name = "MESSAGE-ID|PORT|ID")]
    name: String,
    /// Print the kept copy of a mail that could not be read
    #[arg(long)]
    mail: bool,
}

#[derive(Serialize)]
struct Explanation {
    about: String,
    steps: Vec<String>,
    recipients: Vec<RecipientJson>,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let visit = context.visit()?;
    let message_id = args
        .name
        .trim()
        .trim_start_matches('<')
        .trim_end_matches('>');
    if args.mail {
        let raw = visit
            .view(|view| view.store.mails_with_id(message_id))?
            .into_iter()
            .find_map(|mail| mail.raw);
        let raw = raw.context(
            "no stored mail has this Message-ID; only mails that could not be read are stored",
        )?;
        let text = mask(&clean_lines(&String::from_utf8_lossy(&raw.unpack()?))).into_owned();
        if context.out.json {
            return context.out.value(&serde_json::json!({ "mail": text }));
        }
        return context.out.lines(&text);
    }
    let explanations = visit.view(|view| explain(view, &args.name, message_id))?;
    if explanations.is_empty() {
        bail!(
            "no mail, port or failure is known as {:?}. Mail that is older than the config's `since` is not read",
            args.name
        );
    }
    if context.out.json {
        return context.out.value(&explanations);
    }
    for Explanation {
        about,
        steps,
        recipients,
    } in &explanations
    {
        context.out.parts(&[(Tone::Strong, about)])?;
        steps
            .iter()
            .try_for_each(|step| context.out.lines(&format!("  {step}")))?;
        for RecipientJson {
            address,
            told,
            reason,
        } in recipients
        {
            let verdict = if *told {
                (Tone::Good, "told")
            } else {
                (Tone::Bad, "not told")
            };
            context.out.parts(&[
                (Tone::Plain, &format!("  {address}: ")),
                verdict,
                (Tone::Plain, &format!(": {reason}")),
            ])?;
        }
    }
    Ok(())
}

fn explain(view: View, name: &str, message_id: &str) -> Result<Vec<Explanation>> {
    let store = view.store;
    let mut all = Vec::new();
    for mail in store.mails_with_id(message_id)? {
        all.push(of_mail(view, &mail, message_id)?);
    }
    if let Some(row) = store.outbox_with_id(message_id)? {
        all.push(Explanation {
            about: format!("Digest to {}", row.to),
            steps: vec![format!("It is {}", describe(&row))],
            recipients: Vec::new(),
        });
    }
    let named = if all.is_empty() {
        resolve(view, name)?
    } else {
        Named::Nothing
    };
    let failures = named.failures();
    for failure in &failures {
        all.push(Explanation {
            about: format!("{} ({})", failure.port, failure.id),
            steps: vec![standing(failure, view.now)]
                .into_iter()
                .chain(groupings(view, failure)?)
                .collect(),
            recipients: tellings(view, failure, None)?,
        });
    }
    for port in named.ports() {
        for problem in port
            .problems
            .iter()
            .chain(port.behind.iter().take(BLOCKED_EXPLAINED))
        {
            let about = missing::sentence(problem, story::Calendar::utc(view.now));
            all.push(Explanation {
                about,
                steps: Vec::new(),
                recipients: port_tellings(view, problem)?,
            });
        }
    }
    if !all.is_empty() {
        return Ok(all);
    }
    let name = named.ports().first().map_or(name.trim(), |port| &port.name);
    for port in store.ports_named(name)? {
        if let Some(stored) = store.newest_report(port)? {
            all.push(of_report(
                view,
                &stored,
                stored.report.port.clone(),
                Vec::new(),
            )?);
        }
    }
    if all.is_empty() && !named.ports().is_empty() {
        let steps =
            vec!["It is watched, and has no known problem, so there is nothing to tell.".into()];
        all.push(Explanation {
            about: name.to_owned(),
            steps,
            recipients: Vec::new(),
        });
    }
    Ok(all)
}

fn of_mail(view: View, mail: &ArrivalRow, message_id: &str) -> Result<Explanation> {
    let reason = mail.reason.as_deref().unwrap_or_default();
    let mut steps = vec![format!(
        "Read from {} at {}.",
        mail.source,
        mail.received.iso()
    )];
    steps.extend(match mail.fate {
        Fate::Report => None,
        Fate::Duplicate => {
            Some("It is a duplicate: its report had already arrived, and counts once.".into())
        }
        Fate::Unreadable => Some(format!(
            "It could not be read: {reason}. `explain --mail` prints it."
        )),
        Fate::Refused => Some(format!("It was refused: {reason}.")),
        Fate::Mute => Some(format!("It was a request: {reason}.")),
        Fate::Ignored => Some(format!("It was ignored: {reason}.")),
    });
    let about = format!("Mail <{message_id}>");
    match mail
        .report
        .map_or(Ok(None), |report| view.store.find_report(report))?
    {
        Some(stored) => of_report(view, &stored, about, steps),
        None => Ok(Explanation {
            about,
            steps,
            recipients: Vec::new(),
        }),
    }
}

fn of_report(
    view: View,
    stored: &StoredReport,
    about: String,
    mut steps: Vec<String>,
) -> Result<Explanation> {
    let report = &stored.report;
    steps.push(format!(
        "Report {}: {} ({}) {} on {} of {}, {}.",
        stored.id.0,
        report.port,
        report.package,
        report.outcome.words(),
        report.target,
        report.farm,
        report.time().iso()
    ));
    let ended_by = |failure: &Failure| {
        failure
            .by_target
            .iter()
            .any(|on_target| on_target.end.is_some_and(|end| end.report == stored.id))
    };
    let failure = match stored.failure {
        Some(id) => view.store.failures_by_id(id.0)?.pop(),
        None => view
            .store
            .port_id(&report.farm, &report.port)?
            .map_or(Ok(Vec::new()), |port| view.store.failures_of(port))?
            .into_iter()
            .find(ended_by),
    };
    let Some(failure) = failure else {
        let why = if !report.outcome.is_failure() {
            "The port was not failing there, so there is nothing to tell."
        } else if view.config.watches(&report.watch_key()) {
            "A [[watch]] of the config matches it now, but it is still being read, or is older than `since`."
        } else {
            "It is not watched: no [[watch]] of the config matches its port, maintainer, target and farm, so nobody \
             was told."
        };
        steps.push(why.into());
        return Ok(Explanation {
            about,
            steps,
            recipients: Vec::new(),
        });
    };
    if report.outcome.is_failure() {
        steps.extend(story::provenance(stored));
    }
    steps.extend(grouping(view, &failure, stored.id)?);
    steps.push(standing(&failure, view.now));
    Ok(Explanation {
        about,
        steps,
        recipients: tellings(view, &failure, Some(stored))?,
    })
}

/// Says why the failure's first report opened it, and why its newest belongs to it.
fn groupings(view: View, failure: &Failure) -> Result<Vec<String>> {
    let mut reports = vec![failure.opened_by];
    reports.extend(failure.newest().map(|on_target| on_target.last));
    reports.dedup();
    let mut sentences = Vec::new();
    for report in reports {
        sentences.extend(grouping(view, failure, report)?);
    }
    Ok(sentences)
}

/// Says with which other report one of the port's was compared, and what came of it.
fn grouping(view: View, failure: &Failure, report: ReportId) -> Result<Option<String>> {
    let reports = view
        .store
        .tracked_reports(view.store.port_of(failure.id)?)?;
    let Some((other, sameness)) = comparison_of(reports, report) else {
        return Ok(None);
    };
    let (verdict, reason) = match sameness {
        Sameness::Same(likeness) => ("the same failure as", likeness.to_string()),
        Sameness::Different(difference) => ("another failure than", difference.to_string()),
    };
    let place = format!("{}, {}", other.report.target, other.report.time().date());
    Ok(Some(format!(
        "Report {} is {verdict} report {} ({place}), because {reason}.",
        report.0, other.id.0
    )))
}

fn standing(failure: &Failure, now: Time) -> String {
    format!(
        "Failure {} is {}, since {}: {}",
        failure.id,
        failure.state(now).name(),
        failure.first_bad().date(),
        wording::brief(failure)
    )
}

fn describe(row: &OutboxRow) -> String {
    let trouble = row
        .error
        .as_ref()
        .filter(|_| row.state != OutboxState::Sent)
        .map(|error| format!(": {error}"))
        .unwrap_or_default();
    format!(
        "digest {} {} of {} ({}{trouble})",
        row.id,
        row.message_id,
        row.created.iso(),
        row.state.name()
    )
}

fn tellings(
    view: View,
    failure: &Failure,
    stored: Option<&StoredReport>,
) -> Result<Vec<RecipientJson>> {
    let store = view.store;
    let mutes = store.mutes()?;
    let (mut tellings, problem) = (Vec::new(), Problem::Failure(Box::new(failure.clone())));
    for recipient in store.recipients()? {
        let audience = Audience::new(view, &recipient, &mutes)?;
        let shown_in = store
            .telling(failure.id, recipient.id)?
            .map(|told| told.digest);
        let digest = shown_in
            .map(|id| store.outbox_row(id))
            .transpose()?
            .flatten();
        let mut reasons: Vec<_> = digest
            .iter()
            .map(|row| format!("it is in {}", describe(row)))
            .collect();
        let is_named = audience
            .watches
            .iter()
            .any(|watch| watch.addresses().contains(&recipient.address));
        let mut is_untold = false;
        if let Some(situation) = audience.situation(&problem)? {
            let decision = news::decide(&situation);
            is_untold = decision.news().shows_error();
            reasons.push(outlook(
                &decision,
                &audience.covering(&audience.watches, &problem)?,
            ));
        } else if is_named || shown_in.is_some() {
            reasons.push(
                "no [[watch]] of theirs matches its port, maintainer, target and farm".into(),
            );
        } else {
            // A site may have thousands of maintainers, so only those named in the config get a
            // line.
            continue;
        }
        if let Some(stored) = stored {
            if store.is_waiting(stored.id, recipient.id)? {
                reasons.push("this mail will be counted in their next digest".into());
            } else if let Some(counted) = store.counted_in(stored.id, recipient.id)?
                && Some(counted) != shown_in
            {
                reasons.push(format!("this mail was counted in digest {counted}"));
            }
        }
        let is_sent = shown_in.is_some() && digest.is_none_or(|row| row.state == OutboxState::Sent);
        tellings.push(RecipientJson {
            address: recipient.address.to_string(),
            told: is_sent && !is_untold,
            reason: reasons.join("; "),
        });
    }
    Ok(tellings)
}

/// Says of each recipient who watches a blocked, marked or expiring port whether they were told.
fn port_tellings(view: View, problem: &Problem) -> Result<Vec<RecipientJson>> {
    let (mutes, mut tellings) = (view.store.mutes()?, Vec::new());
    for recipient in view.store.recipients()? {
        let audience = Audience::new(view, &recipient, &mutes)?;
        let Some(situation) = audience.situation(problem)? else {
            continue;
        };
        let decision = news::decide(&situation);
        let told = decision.reason == Reason::AlreadyTold;
        let watches = audience.covering(&audience.watches, problem)?;
        let reason = if told {
            "it was in an earlier digest".into()
        } else {
            outlook(&decision, &watches)
        };
        tellings.push(RecipientJson {
            address: recipient.address.to_string(),
            told,
            reason,
        });
    }
    Ok(tellings)
}

/// Says what these watches' next digest will make of a decision.
fn outlook(decision: &Decision, watches: &[&Watch]) -> String {
    let words = |reason: Reason| {
        let label = reason.news().label();
        if watches.iter().any(|watch| watch.sends_on(reason)) {
            format!("their next digest will show it as {label}, because {reason}")
        } else if reason.news() == News::StillFailing {
            format!("further reports only count as {label}, because {reason}")
        } else if reason.weight() == Weight::Sends {
            format!("it is {label}, because {reason}, but `send_on` leaves that out")
        } else {
            format!("no new digest is sent: {reason}")
        }
    };
    Vec::from_iter(decision.reasons().map(words)).join("; ")
}
