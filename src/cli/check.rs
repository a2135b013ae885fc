//! `check`: tries the config against the real sources, log hosts and relay, and changes nothing.

mod survey;
mod tree;

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use serde::Serialize;

use super::context::Context;
use super::output::{Output, Tone};

use crate::config::{LogHost, Mirror, Watch};
use crate::fetch::build_data::Validators;
use crate::fetch::{Fetcher, Link, Unavailable, host_of};
use crate::intake::Report;
use crate::intake::habits::Fixes;
use crate::pipeline::Reader;
use crate::poudriere::index::CLUSTER_INDEX;
use crate::poudriere::links::{is_pkg_status, split_log_url};

use crate::store::Store;
use crate::{daemon, deliver};
use survey::{Found, Survey};

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    /// It works, but may not do what was meant.
    warning: bool,
    detail: String,
}

fn check(name: impl ToString, result: Result<Found>) -> Check {
    Check {
        name: name.to_string(),
        ok: result.is_ok(),
        warning: matches!(result, Ok(Found::Doubtful(_))),
        detail: match result {
            Ok(Found::Good(detail) | Found::Doubtful(detail)) => detail,
            Err(error) => format!("{error:#}"),
        },
    }
}

pub fn run(context: &mut Context) -> Result<()> {
    let reader = Arc::new(Reader::new(context.config()?));
    let config = &reader.config;
    config.check_sending()?;
    let mut survey = Survey::new(config);
    let mut checks = vec![
        check(config.name(), Ok(Found::Good("the config is valid".into()))),
        check(config.state_dir.display(), check_state(&mut survey)),
    ];
    daemon::with_runtime(|runtime| {
        for source in &config.sources {
            checks.push(check(
                &source.name,
                runtime.block_on(survey.read_source(source, &reader)),
            ));
        }
        let fetcher = Fetcher::new(config, runtime.handle().clone());
        for host in &config.log_hosts {
            checks.push(check(
                &host.url,
                check_host(host, &survey, &fetcher, &reader),
            ));
        }
        if let Some(delivery) = &config.delivery {
            checks.push(check(
                "delivery",
                runtime.block_on(deliver::check(delivery)).map(Found::Good),
            ));
        }
        for channel in &config.channels {
            checks.push(check(
                format!("channel {}", channel.address),
                deliver::channel::check(channel).map(Found::Good),
            ));
        }
        Ok(())
    })?;
    let tree_findings = tree::findings(config, &survey.ports)?;
    checks.extend(
        tree_findings
            .into_iter()
            .map(|(name, found)| check(name, Ok(found))),
    );
    for (watch, number) in survey.idle_watches() {
        checks.push(check(
            format!("watch {number}"),
            Ok(idle_watch(watch, &survey)),
        ));
    }
    print(&checks, &mut context.out)?;
    let failed = checks.iter().filter(|check| !check.ok);
    let failed: Vec<_> = failed
        .map(|check| format!("{}: {}", check.name, check.detail))
        .collect();
    ensure!(
        failed.is_empty(),
        "the check failed for {}",
        failed.join("; ")
    );
    Ok(())
}

fn print(checks: &[Check], out: &mut Output) -> Result<()> {
    if out.json {
        return out.value(&checks);
    }
    for check in checks {
        let verdict = if !check.ok {
            (Tone::Bad, "FAILED  ")
        } else if check.warning {
            (Tone::Bad, "warning ")
        } else {
            (Tone::Good, "ok      ")
        };
        out.parts(&[
            verdict,
            (Tone::Strong, &check.name),
            (Tone::Plain, &format!(": {}", check.detail)),
        ])?;
    }
    Ok(())
}

fn check_state(survey: &mut Survey) -> Result<Found> {
    let Some(store) = Store::visit(&survey.config.state_dir)? else {
        return Ok(Found::Good("the state is not made yet".into()));
    };
    store.verify()?;
    store.read(|store| survey.read_state(store))?;
    Ok(Found::Good("the state is sound".into()))
}

/// Asks a host for the newest log that a report links to there, and for its jail's build data.
fn check_host(
    host: &LogHost,
    survey: &Survey,
    fetcher: &Fetcher,
    reader: &Reader,
) -> Result<Found> {
    host.roots.load()?;
    if let Some(Mirror::Folder(folder)) = &host.mirror
        && !folder.is_dir()
    {
        bail!("its mirror {} is not a folder", folder.display());
    }
    let Some((report, link)) = survey
        .newest_under(host)
        .and_then(|report| Some((report, Link::of(report)?)))
    else {
        let list = format!("{}{CLUSTER_INDEX}", host.url);
        if host.build_data
            && is_pkg_status(&list)
            && survey.config.sources.is_empty()
            && let Err(why) = fetcher.jails_of_builder(&list, &Validators::default())
        {
            return Ok(Found::Doubtful(format!(
                "its list of jails {why}, and there is no source to name one"
            )));
        }
        // A host is free to have no front page, so any answer will do.
        return Ok(match fetcher.small(&host.url, 1) {
            Err(why) if why.may_pass() => Found::Doubtful(format!(
                "no recent watched report links here, and its {why}"
            )),
            _ => Found::Good("it answers, but no recent watched report links here".into()),
        });
    };
    match fetcher.log(&link, &reader.diagnoser, false) {
        Ok(_) => check_build_data(report, fetcher, &reader.config.log_hosts),
        Err(why) if why.is_hosts_fault() => Err(anyhow!("the log {why}: {}", link.url)),
        Err(why) => Ok(Found::Doubtful(format!(
            "the newest log {why}: {}",
            link.url
        ))),
    }
}

fn check_build_data(report: &Report, fetcher: &Fetcher, hosts: &[LogHost]) -> Result<Found> {
    let fetched = format!("the log of {} was fetched", report.port);
    let link = report.log_url.as_deref().unwrap_or_default();
    let is_needed = report.sender.fixes == Fixes::InBuildData
        && host_of(hosts, link).is_some_and(|host| host.build_data);
    let Some((jail, _)) = split_log_url(link, &report.target).filter(|_| is_needed) else {
        return Ok(Found::Good(fetched));
    };
    let unnoticed = "so fixes would go unnoticed";
    match fetcher.builds_of_jail(jail, &Validators::default()) {
        Ok(_) => Ok(Found::Good(format!(
            "{fetched}, and so was the build data of its jail"
        ))),
        Err(Unavailable::Gone(_)) => Ok(Found::Doubtful(format!(
            "{fetched}, but {jail} has no build data, {unnoticed}"
        ))),
        Err(why) => Err(anyhow!("the build data under {jail} {why}, {unnoticed}")),
    }
}

fn idle_watch(watch: &Watch, survey: &Survey) -> Found {
    Found::Doubtful(format!(
        "no recent report matches it ({}). The maintainers seen are: {}",
        watch.description(),
        survey.maintainers_like(&watch.description())
    ))
}
