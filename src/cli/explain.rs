//! `explain`: what became of a mail or failure, and why each recipient was or was not told.

use anyhow::{Context as _, Result, bail};
use serde::Serialize;

use super::Context;
use super::output::Tone;
use crate::digest::wording;
use crate::pipeline::{Audience, Pipeline};
use crate::store::{Fate, MailRow, OutboxRow, OutboxState};
use crate::text::clean_lines;
use crate::time::Time;
use crate::track::news::{Mark, News};
use crate::track::{Event, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// A Message-ID, with or without its angle brackets; a port; or the id of a failure or cause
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
    recipients: Vec<Telling>,
}

#[derive(Serialize)]
struct Telling {
    address: String,
    told: bool,
    reason: String,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let (pipeline, now) = (context.visit()?, Time::now());
    let message_id = args.name.trim().trim_start_matches('<').trim_end_matches('>');
    if args.mail {
        let raw = pipeline.store.mails_with_id(message_id)?.into_iter().find_map(|mail| mail.raw);
        let raw = raw.context("only a mail that could not be read is kept, and none has this Message-ID")?;
        return context.out.lines(&clean_lines(&String::from_utf8_lossy(&raw.unpack()?)));
    }
    let explanations = pipeline.store.read(|| explain(&pipeline, &args.name, message_id, now))?;
    if explanations.is_empty() {
        bail!(
            "no mail, port or failure is known as {:?}. A mail dated before its source's `since` is never read",
            args.name
        );
    }
    if context.out.json {
        return context.out.value(&explanations);
    }
    for Explanation { about, steps, recipients } in &explanations {
        context.out.parts(&[(Tone::Strong, about)])?;
        steps.iter().try_for_each(|step| context.out.lines(&format!("  {step}")))?;
        for Telling { address, told, reason } in recipients {
            let verdict = if *told { (Tone::Good, "told") } else { (Tone::Bad, "not told") };
            context.out.parts(&[
                (Tone::Plain, &format!("  {address}: ")),
                verdict,
                (Tone::Plain, &format!(": {reason}")),
            ])?;
        }
    }
    Ok(())
}

fn explain(pipeline: &Pipeline, name: &str, message_id: &str, now: Time) -> Result<Vec<Explanation>> {
    let store = &pipeline.store;
    let mut all = Vec::new();
    for mail in store.mails_with_id(message_id)? {
        all.push(of_mail(pipeline, &mail, message_id, now)?);
    }
    if let Some(row) = store.outbox_with_id(message_id)? {
        all.push(Explanation {
            about: format!("Digest to {}", row.to),
            steps: vec![format!("It is {}", describe(&row))],
            recipients: Vec::new(),
        });
    }
    let failures = super::show::find(store, name, now)?;
    for failure in &failures {
        all.push(Explanation {
            about: format!("{} ({})", failure.port, failure.id),
            steps: vec![standing(failure, now)],
            recipients: tellings(pipeline, failure, None, now)?,
        });
    }
    for port in store.ports_named(name.trim())?.into_iter().filter(|_| failures.is_empty()) {
        if let Some(event) = store.newest_event(port)? {
            all.push(of_event(pipeline, &event, event.report.port.clone(), Vec::new(), now)?);
        }
    }
    Ok(all)
}

fn of_mail(pipeline: &Pipeline, mail: &MailRow, message_id: &str, now: Time) -> Result<Explanation> {
    let reason = mail.reason.as_deref().unwrap_or_default();
    let mut steps = vec![format!("Read from {} at {}.", mail.source, mail.received.iso())];
    steps.extend(match mail.fate {
        Fate::Report => None,
        Fate::Duplicate => Some("It is a duplicate: its report had already arrived, and counts once.".into()),
        Fate::Unreadable => Some(format!("It could not be read: {reason}. `explain --mail` prints it.")),
        Fate::Refused => Some(format!("It was refused: {reason}.")),
        Fate::Mute => Some(format!("It was a request: {reason}.")),
        Fate::Ignored => Some(format!("It was ignored: {reason}.")),
    });
    let about = format!("Mail <{message_id}>");
    match mail.report.map_or(Ok(None), |report| pipeline.store.find_event(report))? {
        Some(event) => of_event(pipeline, &event, about, steps, now),
        None => Ok(Explanation { about, steps, recipients: Vec::new() }),
    }
}

fn of_event(
    pipeline: &Pipeline,
    event: &Event,
    about: String,
    mut steps: Vec<String>,
    now: Time,
) -> Result<Explanation> {
    let report = &event.report;
    steps.push(format!(
        "Report {}: {} ({}) {} on {} of {}, {}.",
        event.id.0,
        report.port,
        report.package,
        report.outcome.name(),
        report.target,
        report.farm,
        report.time().iso()
    ));
    let ended_by = |failure: &Failure| {
        failure.spots.iter().any(|spot| spot.end.is_some_and(|end| end.report == event.id))
    };
    let failure = match event.failure {
        Some(id) => pipeline.store.failures_by_id(id)?.pop(),
        None => super::show::find(&pipeline.store, &report.port, now)?.into_iter().find(ended_by),
    };
    let Some(failure) = failure else {
        let subject = report.subject();
        steps.push(match pipeline.config().watches.iter().any(|watch| watch.matches(&subject)) {
            _ if !report.outcome.is_failure() => "It ends no open failure, so it is no news.".into(),
            true => "A watch matches it now, but it has not been taken up: it is still being read, or is older than `since`.".into(),
            false => "It is not watched: no watch matches its port, maintainer, target and farm, so nobody was told.".into(),
        });
        return Ok(Explanation { about, steps, recipients: Vec::new() });
    };
    steps.extend(wording::provenance(event).into_iter().filter(|_| report.outcome.is_failure()));
    steps.push(standing(&failure, now));
    Ok(Explanation { about, steps, recipients: tellings(pipeline, &failure, Some(event), now)? })
}

fn standing(failure: &Failure, now: Time) -> String {
    format!(
        "Failure {} is {}, since {}: {}",
        failure.id,
        failure.state(now).name(),
        failure.since.date(),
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
    format!("digest {} {} of {} ({}{trouble})", row.id, row.message_id, row.created.iso(), row.state.name())
}

fn tellings(
    pipeline: &Pipeline,
    failure: &Failure,
    event: Option<&Event>,
    now: Time,
) -> Result<Vec<Telling>> {
    let (store, mutes) = (&pipeline.store, pipeline.store.mutes()?);
    let mut tellings = Vec::new();
    for recipient in store.recipients()? {
        let audience = Audience::new(pipeline, &recipient, &mutes, now);
        let first = store.first_told(failure.id, recipient.id, failure.since)?;
        let digest = first.map_or(Ok(None), |id| store.outbox_row(id))?;
        let mut reasons: Vec<_> = digest.iter().map(|row| format!("it is in {}", describe(row))).collect();
        match audience.standing(failure)? {
            Some(standing) if standing.news.sends_digest() => reasons.push(format!(
                "their next digest will show it as {}, because {}",
                standing.news.label(),
                standing.reason
            )),
            Some(standing) if standing.news == News::StillFailing => reasons
                .push(format!("further reports only count as STILL FAILING, because {}", standing.reason)),
            Some(standing) => reasons.push(format!("it sends no digest now, because {}", standing.reason)),
            // Only those named in the config are worth a line; a site may have thousands of maintainers.
            None if first.is_none()
                && !audience.watches.iter().any(|watch| watch.addresses().contains(&recipient.address)) =>
            {
                continue;
            }
            None => reasons.push("no watch of theirs matches its port, maintainer, target and farm".into()),
        }
        match event.map_or(Ok(None), |event| store.mark_of(event.id, recipient.id))? {
            Some((Mark::Waiting, _)) => reasons.push("this mail will be counted in their next digest".into()),
            Some((_, Some(counted))) if Some(counted) != first => {
                reasons.push(format!("this mail was counted in digest {counted}"))
            }
            _ => {}
        }
        let told = first.is_some() && digest.is_none_or(|row| row.state == OutboxState::Sent);
        tellings.push(Telling { address: recipient.address.to_string(), told, reason: reasons.join("; ") });
    }
    Ok(tellings)
}
