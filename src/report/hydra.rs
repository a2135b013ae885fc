//! Hydra's mails: a job's change of status, and an evaluation error.

use std::sync::LazyLock;

use regex::Regex;

use super::mime::Letter;
use super::{Outcome, Report, System, content_hash, farm_of, link, name, pattern};

static JOB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<status>Success|Failed with output|Failed|Dependency failed|Timed out): Hydra job (?<job>[^ ]+)(?: on (?<system>[^ ]+))?",
    )
});
static EVALUATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"Hydra ([^ ]+:[^ ]+) evaluation error"));

pub fn is_named(header: &Letter) -> bool {
    header.subject.contains(": Hydra job ")
        || (header.subject.contains("Hydra ") && header.subject.contains(" evaluation error"))
}

pub fn read(letter: &Letter) -> Option<Result<Report, String>> {
    if !is_named(letter) || letter.subject.contains("Cancelled: ") {
        return None;
    }
    let instance = letter.header("x-hydra-instance").and_then(farm_of);
    let base = Report {
        system: System::Hydra,
        farm: instance
            .clone()
            .unwrap_or_else(|| letter.from.rsplit('@').next().unwrap_or_default().to_lowercase()),
        maintainers: letter.to.clone(),
        ..Report::default()
    };
    if let Some(found) = EVALUATION.captures(&letter.subject) {
        let (prose, rest) = letter.text.split_once("following error:").unwrap_or(("", &letter.text));
        return Some(Ok(Report {
            port: name(&found[1]),
            package: name(&found[1]),
            target: "evaluation".into(),
            phase: Some("evaluation".into()),
            content_hash: content_hash(&format!("{:?}{}", letter.date, letter.text)),
            quoted: rest.rsplit_once("\nRegards,").map_or(rest, |(error, _)| error).to_owned(),
            quoted_after: prose.matches('\n').count() as u64,
            ..base
        }));
    }
    Some(job(letter, base, instance))
}

fn job(letter: &Letter, base: Report, instance: Option<String>) -> Result<Report, String> {
    let found = JOB.captures(&letter.subject).ok_or("its subject has a status that is not known")?;
    let mut links = letter.text.split_whitespace().filter_map(|word| link(word.trim_matches(['(', ')'])));
    let is_build = |url: &String| url.rsplit_once("/build/").is_some_and(|(_, id)| id.parse::<u64>().is_ok());
    let url = links.find(is_build).ok_or("its body has no link to the build")?;
    let (jobset, job) = found["job"].rsplit_once(':').unwrap_or(("", &found["job"]));
    // Hydra leaves the system out of the subject when the job's name has it.
    let in_name = crate::diagnose::page::attribute_facts(job).target;
    let system = letter
        .header("x-hydra-system")
        .or(found.name("system").map(|system| system.as_str()))
        .or(in_name.as_deref())
        .unwrap_or("default");
    let attribute: Vec<_> = job.split('.').filter(|part| *part != system || *part == job).collect();
    Ok(Report {
        farm: instance.or(farm_of(&url)).unwrap_or_default(),
        port: name(&attribute.join(".")),
        package: name(job),
        flavor: name(jobset),
        target: name(system),
        build: url.rsplit('/').next().map(name),
        outcome: match &found["status"] {
            "Success" => Outcome::Built,
            "Dependency failed" => Outcome::DependencyFailed,
            _ => Outcome::Failed,
        },
        log_url: Some(url.clone()),
        build_url: Some(url),
        ..base
    })
}
