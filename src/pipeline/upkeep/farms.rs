//! Keeps the stored failures when the config gives their farm another name, or a log folder another
//! URL. Otherwise they would stay open for ever, and be announced again under the new name.

use anyhow::Result;

use crate::config::Config;
use crate::intake::{LOCAL_FARM, Origin, farm_of};
use crate::poudriere::links::{EXP_SUFFIX, split_log_url};
use crate::store::Transaction;
use crate::track::StoredReport;

/// Moves each port and jail to the farm that its links now lead to.
pub fn rename_farms(store: &Transaction, config: &Config) -> Result<()> {
    let hosts = config.log_hosts.iter();
    let naming: Vec<_> = hosts
        .map(|host| (host.url.to_string(), host.farm.clone()))
        .collect();
    let old_naming = store.farm_naming()?;
    if old_naming.as_ref() == Some(&naming) {
        return Ok(());
    }
    move_links_of_log_folders(store, config)?;
    let old_names: Vec<_> = old_naming
        .into_iter()
        .flatten()
        .filter_map(|(_, farm)| farm)
        .collect();
    for (port, report) in store.newest_linked_reports()? {
        let stored = store.report(report)?;
        if let Some(farm) =
            farm_now(config, &stored, &old_names).filter(|farm| *farm != stored.report.farm)
        {
            store.move_port(port, &stored.report, &farm)?;
        }
    }
    for jail in store.jails()? {
        let farm = farm_of_link(config, &jail.url, &jail.farm);
        if farm != jail.farm {
            store.move_jail(jail.id, &farm)?;
        }
    }
    store.set_farm_naming(&naming)
}

/// Finds each log folder's earlier URL in the last report from it, and moves the links under that.
fn move_links_of_log_folders(store: &Transaction, config: &Config) -> Result<()> {
    for folder in config.log_folders() {
        let last = store.last_report_of_source(&folder.path.display().to_string())?;
        if let Some(stored) = last.map(|id| store.report(id)).transpose()?
            && let Some(link) = &stored.report.log_url
            && let Some((jail, _)) = split_log_url(link, &stored.report.target)
            && let Some(old) = jail.strip_suffix(&format!("{}/", stored.report.target))
            && old != folder.url.as_str()
        {
            store.move_links(old, folder.url.as_str())?;
        }
    }
    Ok(())
}

/// The farm that a copy of a stored report would get today. It is `None` if the report's farm
/// was named by `submit --farm` or by a `[[format]]`, and the config's log hosts do not override
/// that.
fn farm_now(config: &Config, stored: &StoredReport, old_names: &[String]) -> Option<String> {
    let report = &stored.report;
    let link = report.log_url.as_ref().or(report.build_url.as_ref())?;
    let is_named = named_farm(config, link).is_some();
    let follows_link = old_names.contains(&report.farm)
        || farm_of(link).as_ref() == Some(&report.farm)
        || (stored.origin != Origin::Submit
            && (is_named || report.sender.quotes_whole_log.is_some()));
    follows_link.then(|| farm_of_link(config, link, &report.farm))
}

fn named_farm(config: &Config, link: &str) -> Option<String> {
    let mut names = config.senders.farm_names.iter();
    names
        .find(|named| link.starts_with(named.url.as_str()))
        .map(|named| named.farm.clone())
}

/// The farm that a link leads to. It is that of `exp` runs if the `old` one was.
pub fn farm_of_link(config: &Config, link: &str, old: &str) -> String {
    let farm = named_farm(config, link)
        .or(farm_of(link))
        .unwrap_or(LOCAL_FARM.into());
    if old.ends_with(EXP_SUFFIX) && !farm.ends_with(EXP_SUFFIX) {
        farm + EXP_SUFFIX
    } else {
        farm
    }
}
