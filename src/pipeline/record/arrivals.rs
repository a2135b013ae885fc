//! Decides what becomes of each mail, submission and log that a source brings.

use std::time::Duration;

use anyhow::Result;
use tracing::{debug, warn};

use super::reports::Added;
use crate::base::time::{Time, days};
use crate::digest::Topic;
use crate::intake::recognise::Content;
use crate::intake::{Origin, Reporter};
use crate::pipeline::Reader;
use crate::pipeline::alarms::raising::{note_no_trouble, note_trouble_with};
use crate::pipeline::reader::{Arrival, Reach};
use crate::pipeline::record::dates::keep_order_of_submissions;
use crate::pipeline::record::mute_request::mute_by_mail;
use crate::pipeline::record::reports::add_copy;
use crate::pipeline::record::series::{add_in_series, close_series};
use crate::pipeline::record::submitted::find_farm;
use crate::store::{AlarmKind, ArrivalKey, ArrivalRow, Fate, Store, Transaction, refusal_notice};
use crate::track::DiagnosedReport;

/// A reason for which mail cannot be read is news again after this long without it.
const REASON_FORGOTTEN_AFTER: Duration = days(7);

/// The clocks of a sender and of this machine may differ by this much.
const CLOCK_SLACK: Duration = Duration::from_mins(15);

/// Stores an arrival from the source of this name, and gives its fate. Storing one twice
/// changes nothing.
pub fn record_arrival(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    source: &str,
    arrival: Arrival,
) -> Result<Fate> {
    let Arrival {
        key,
        mail,
        content,
        kept,
        reach,
        is_undated,
        ..
    } = arrival;
    let (message_id, subject) = mail.map_or((None, "a submission".into()), |mail| {
        (mail.message_id, mail.subject)
    });
    let row = |fate, reason: Option<String>| ArrivalRow {
        message_id: message_id.clone(),
        source: source.to_owned(),
        received: now,
        fate,
        reason,
        report: None,
        raw: None,
    };
    let row = match content {
        Content::Report(diagnosed)
            if !diagnosed.report.outcome.is_failure()
                && let Some(reason) = reason_to_distrust(store, now, key, &diagnosed)? =>
        {
            row(Fate::Ignored, Some(reason.into()))
        }
        Content::Report(mut diagnosed) => {
            note_no_trouble(store, AlarmKind::Refusals, source)?;
            diagnosed.report.follows_success &=
                reason_to_distrust(store, now, key, &diagnosed)?.is_none();
            let origin = diagnosed.origin;
            let report = &mut diagnosed.report;
            store.add_report_day(source, &report.farm, report.dated.min(now))?;
            if reach == Reach::PortOnAnyFarm {
                find_farm(store, report)?;
            }
            if is_undated {
                keep_order_of_submissions(store, report)?;
            }
            let read_before = store
                .report_of_arrival(key)?
                .map(|id| store.find_report(id))
                .transpose()?;
            let added = match read_before.flatten() {
                Some(stored) if matches!(origin, Origin::Submit | Origin::BuildData) => {
                    Added::CopyOf(stored.id)
                }
                Some(stored) => add_copy(store, reader, now, stored, *diagnosed, kept)?,
                None => match &reach {
                    Reach::WholeBuild(attributes) => {
                        close_series(store, reader, now, *diagnosed, attributes)?
                    }
                    _ => add_in_series(store, reader, now, *diagnosed, kept)?,
                },
            };

            match added {
                Added::New(id) => ArrivalRow {
                    report: Some(id),
                    ..row(Fate::Report, None)
                },
                Added::CopyOf(id) => ArrivalRow {
                    report: Some(id),
                    ..row(Fate::Duplicate, None)
                },
                Added::TooOld => row(Fate::Ignored, Some("it is older than the retention".into())),
            }
        }
        Content::Unreadable(reason) => ArrivalRow {
            raw: kept.text,
            ..row(Fate::Unreadable, Some(reason))
        },
        Content::Refused(reason) => {
            note_trouble_with(store, now, AlarmKind::Refusals, source, &reason, 0)?;
            row(Fate::Refused, Some(reason))
        }
        Content::Mute(token) => match mute_by_mail(store, &reader.config, now, &token)? {
            Ok(done) => row(Fate::Mute, Some(done)),
            Err(why_not) => row(
                Fate::Ignored,
                Some(format!("it asks for a mute, but {why_not}")),
            ),
        },
        Content::Alert(alert) => {
            if !store.was_ignored(key)? {
                warn!("{alert}");
                store.add_notice(Topic::Farm, &alert)?;
            }
            row(
                Fate::Ignored,
                Some("it has news for the operator, and no report".into()),
            )
        }
        Content::Ignored(reason) => row(Fate::Ignored, Some(reason.into())),
    };
    if store.add_arrival(key, &row)? {
        tell_of_trouble(store, now, &row, &subject)?;
    }
    Ok(row.fate)
}

/// Says why a mail's word that a build succeeded does not count, if it does not. Whether it is
/// from the address that reported the failure is decided in `track::reporters`.
fn reason_to_distrust(
    store: &Store,
    now: Time,
    key: ArrivalKey,
    diagnosed: &DiagnosedReport,
) -> Result<Option<&'static str>> {
    let report = &diagnosed.report;
    Ok(if diagnosed.origin != Origin::Mail {
        None
    } else if report.reporter == Reporter::FailedDmarc {
        Some("it reports a success, and failed DMARC")
    } else if report.dated > now + CLOCK_SLACK || store.was_ignored(key)? {
        Some("it reports a success, and was dated in the future")
    } else {
        None
    })
}

/// Logs a new mail that gave no report, and tells the operator if it should have given one.
/// Only the first mail with each reason sends a digest; the others are named in the next one.
fn tell_of_trouble(store: &Transaction, now: Time, row: &ArrivalRow, subject: &str) -> Result<()> {
    let id = row.message_id.as_deref().unwrap_or("no Message-ID");
    let reason = row.reason.as_deref().unwrap_or_default();
    let notice = match row.fate {
        Fate::Unreadable => {
            warn!("could not read the mail {subject:?} <{id}>: {reason}");
            format!("\"{subject}\" <{id}>: {reason}")
        }
        Fate::Refused => {
            warn!("refused the mail {subject:?} <{id}>: {reason}");
            refusal_notice(&row.source, reason)
        }
        Fate::Ignored => {
            debug!("ignored the mail <{id}>: {reason}");
            return Ok(());
        }
        Fate::Report | Fate::Duplicate | Fate::Mute => return Ok(()),
    };
    let is_first = store.mails_troubled_by(reason, now - REASON_FORGOTTEN_AFTER)? == 1;
    if is_first {
        store.add_notice(Topic::Unreadable, &notice)
    } else if row.fate == Fate::Unreadable {
        store.add_notice(Topic::UnreadableAgain, &notice)
    } else {
        Ok(())
    }
}
