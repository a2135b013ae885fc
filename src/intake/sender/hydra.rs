//! Hydra's mails: a job's change of status, and an evaluation error.

use std::sync::LazyLock;

use regex::Regex;

use super::format::{MailFormat, content_hash, pattern};
use crate::base::hash::spell_optional;
use crate::diagnose::saved_page::attribute_facts;
use crate::intake::habits::{Addressees, Fixes, Framework, Order, Sender};
use crate::intake::report::LOCAL_FARM;
use crate::intake::{Branch, MailedReport, Outcome, Report, farm_of, link};
use crate::mail::{Mail, name};

pub static FORMAT: MailFormat = MailFormat { is_named, read };

pub static SENDER: Sender = Sender {
    name: "hydra",
    quotes_whole_log: Some(|_| false),
    repeats: false,
    fixes: Fixes::Reported,
    order: Order::ByNumber,
    addressees: Addressees::Maintainers,
    framework: Framework::Nix,
};

/// For the failures whose end Hydra may never mail to this recipient: an evaluation error, and a
/// job that theirs depends on. They become NOT SEEN after a silence, and do not stay open for ever.
pub static UNENDING: Sender = Sender {
    repeats: true,
    ..SENDER
};

/// A mail lists only the jobs of its own recipient, and nobody maintains more.
const DEPENDENT_LIMIT: usize = 5000;

static JOB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<status>Success|Failed with output|Failed|Dependency failed|Timed out): Hydra job (?<job>[^ ]+)(?: on (?<system>[^ ]+))?",
    )
});
static DEPENDENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\* (?<job>[^ ]+)(?: on (?<system>[^ ]+))?\s+\((?<link>[^ )]+/build/[0-9]+)\)")
});
static EVALUATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Hydra ([^ ]+:[^ ]+) evaluation error"));

fn is_named(header: &Mail) -> bool {
    header.subject.contains(": Hydra job ")
        || (header.subject.contains("Hydra ") && header.subject.contains(" evaluation error"))
}

fn read(mail: &Mail) -> Option<Result<MailedReport, String>> {
    if !is_named(mail) || mail.subject.contains("Cancelled: ") {
        return None;
    }
    Some(match EVALUATION.captures(&mail.subject) {
        Some(found) => Ok(evaluation_error(mail, &found[1])),
        None => top_job(mail).map(|mut report| {
            let dependents = dependents(mail, &report);
            if !dependents.is_empty() {
                report.sender = &UNENDING;
            }
            MailedReport {
                dependents,
                report,
                ..MailedReport::default()
            }
        }),
    })
}

/// The farm that the mail's header names.
fn instance(mail: &Mail) -> Option<String> {
    mail.header("x-hydra-instance").and_then(farm_of)
}

/// An evaluation has no build and no log, so the jobset is the port and the mail is the log.
fn evaluation_error(mail: &Mail, jobset: &str) -> MailedReport {
    let (prose, rest) = mail
        .text
        .split_once("following error:")
        .unwrap_or(("", &mail.text));
    let report = Report {
        sender: &UNENDING,
        farm: instance(mail)
            .or(mail.sender_domain())
            .unwrap_or(LOCAL_FARM.into()),
        port: name(jobset),
        package: name(jobset),
        target: "evaluation".into(),
        maintainers: mail.to.clone(),
        phase: Some("evaluation".into()),
        content_hash: Some(content_hash(
            &(spell_optional(Some("Time"), mail.date.map(|date| date.0)) + &mail.text),
        )),
        ..Report::default()
    };
    MailedReport {
        report,
        quote: rest
            .rsplit_once("\nRegards,")
            .map_or(rest, |(error, _)| error)
            .to_owned(),
        lines_before_quote: prose.matches('\n').count() as u64,
        dependents: Vec::new(),
    }
}

/// The job in the mail's subject.
fn top_job(mail: &Mail) -> Result<Report, String> {
    let found = JOB
        .captures(&mail.subject)
        .ok_or("its subject has a status that is not known")?;
    let mut links = mail
        .text
        .split_whitespace()
        .filter_map(|word| link(word.trim_matches(['(', ')'])));
    let is_build = |url: &String| {
        url.rsplit_once("/build/")
            .is_some_and(|(_, id)| id.parse::<u64>().is_ok())
    };
    let url = links
        .find(is_build)
        .ok_or("its body has no link to the build")?;
    // Hydra leaves the system out of the subject when the job's name has it.
    let in_name = attribute_facts(&found["job"]).target;
    let system = mail
        .header("x-hydra-system")
        .or(found.name("system").map(|system| system.as_str()))
        .or(in_name.as_deref())
        .unwrap_or("default");
    Ok(Report {
        farm: farm_of(&url).ok_or("its link to the build has no host")?,
        maintainers: mail.to.clone(),
        outcome: match &found["status"] {
            "Success" => Outcome::Built,
            "Dependency failed" => Outcome::DependencyFailed,
            _ => Outcome::Failed,
        },
        ..job(&found["job"], system, url)
    })
}

/// The jobs that the mail lists as having failed along with the `top` one. They never ran, so
/// their log is that job's.
fn dependents(mail: &Mail, top: &Report) -> Vec<Report> {
    let Some((_, list)) = mail.text.split_once("dependent jobs also failed") else {
        return Vec::new();
    };
    let log_url = match top.outcome {
        Outcome::Failed => top.log_url.as_ref().map(|page| format!("{page}/log")),
        _ => top.log_url.clone(),
    };
    let dependent = |found: regex::Captures| {
        let in_name = attribute_facts(&found["job"]).target;
        let system = found
            .name("system")
            .map(|system| system.as_str())
            .or(in_name.as_deref());
        Some(Report {
            farm: top.farm.clone(),
            maintainers: top.maintainers.clone(),
            outcome: Outcome::DependencyFailed,
            blocker: (top.outcome == Outcome::Failed).then(|| top.port.clone()),
            log_url: log_url.clone(),
            ..job(
                &found["job"],
                system.unwrap_or(&top.target),
                link(&found["link"])?,
            )
        })
    };
    DEPENDENT
        .captures_iter(list)
        .take(DEPENDENT_LIMIT)
        .filter_map(dependent)
        .collect()
}

/// A job's name without its system.
pub fn attribute_of(job: &str, system: &str) -> String {
    name(
        &Vec::from_iter(
            job.split('.')
                .filter(|part| *part != system || *part == job),
        )
        .join("."),
    )
}

/// What a job's full name, `project:jobset:attribute`, and the link to its build say.
fn job(full_name: &str, system: &str, url: String) -> Report {
    let (jobset, job) = match full_name.rsplit_once(':') {
        Some((jobset, job)) => (Some(jobset), job),
        None => (None, full_name),
    };
    Report {
        sender: &SENDER,
        port: attribute_of(job, system),
        package: name(job),
        named_branch: jobset.map(name).map(Branch::Jobset).unwrap_or_default(),
        target: name(system),
        build: url.rsplit('/').next().map(name),
        log_url: Some(url.clone()),
        build_url: Some(url),
        ..Report::default()
    }
}
