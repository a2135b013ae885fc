//! Hydra's mails: a job's change of status, and an evaluation error.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Addressees, Fixes, Framework, LOCAL_FARM, MailFormat, Order, Sender, content_hash, pattern,
};
use crate::diagnose::saved_page::attribute_facts;
use crate::mail::{Mail, name};
use crate::report::{MailedReport, Outcome, Report, farm_of, link};

pub static SENDER: Sender = Sender {
    name: "hydra",
    format: Some(MailFormat {
        is_named,
        read,
        quotes_whole_log: |_| false,
    }),
    repeats: false,
    fixes: Fixes::Reported,
    order: Order::ByNumber,
    addressees: Addressees::Maintainers,
    framework: Framework::Other,
};

static JOB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<status>Success|Failed with output|Failed|Dependency failed|Timed out): Hydra job (?<job>[^ ]+)(?: on (?<system>[^ ]+))?",
    )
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
        None => job(mail).map(|report| MailedReport {
            report,
            ..MailedReport::default()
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
        sender: &SENDER,
        farm: instance(mail)
            .or(mail.sender_domain())
            .unwrap_or(LOCAL_FARM.into()),
        port: name(jobset),
        package: name(jobset),
        target: "evaluation".into(),
        maintainers: mail.to.clone(),
        phase: Some("evaluation".into()),
        content_hash: Some(content_hash(&format!("{:?}{}", mail.date, mail.text))),
        ..Report::default()
    };
    MailedReport {
        report,
        quote: rest
            .rsplit_once("\nRegards,")
            .map_or(rest, |(error, _)| error)
            .to_owned(),
        lines_before_quote: prose.matches('\n').count() as u64,
    }
}

fn job(mail: &Mail) -> Result<Report, String> {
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
    let (jobset, job) = match found["job"].rsplit_once(':') {
        Some((jobset, job)) => (Some(jobset), job),
        None => (None, &found["job"]),
    };
    // Hydra leaves the system out of the subject when the job's name has it.
    let in_name = attribute_facts(job).target;
    let system = mail
        .header("x-hydra-system")
        .or(found.name("system").map(|system| system.as_str()))
        .or(in_name.as_deref())
        .unwrap_or("default");
    let attribute: Vec<_> = job
        .split('.')
        .filter(|part| *part != system || *part == job)
        .collect();
    Ok(Report {
        sender: &SENDER,
        farm: instance(mail)
            .or(farm_of(&url))
            .ok_or("its link to the build has no host")?,
        maintainers: mail.to.clone(),
        port: name(&attribute.join(".")),
        package: name(job),
        flavor: jobset.map(name),
        target: name(system),
        build: url.rsplit('/').next().map(name),
        outcome: match &found["status"] {
            "Success" => Outcome::Built,
            "Dependency failed" => Outcome::DependencyFailed,
            _ => Outcome::Failed,
        },
        log_url: Some(url.clone()),
        build_url: Some(url),
        ..Report::default()
    })
}
