//! What `check` finds in the ports tree and its git history, and which ports each watch sees there.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::survey::Found;
use crate::base::counts::count;
use crate::base::time::Time;
use crate::config::{Config, Watch};
use crate::poudriere::tree::{TreeEntries, TreeEntry, entries_after};
use crate::present::wording::some_of;
use crate::source::git::{Git, History};
use crate::source::ports_tree;
use crate::store::Store;

const PORTS_NAMED: usize = 10;

/// Returns each finding with the name of what it is about. `reported` are the watched ports that
/// reports have named. The daemon works without the tree, so a fault of the tree is only a warning.
pub fn findings(config: &Config, reported: &BTreeSet<String>) -> Result<Vec<(String, Found)>> {
    let (mut findings, mut tree) = (Vec::new(), None);
    if let Some(root) = &config.ports_tree {
        let name = root.display().to_string();
        let found = match ports_tree::scan(root) {
            Ok(scan) => {
                let staleness = scan.staleness(Time::now());
                let entries =
                    entries_after(&TreeEntries::new(), scan.ports, &scan.moved, Time::now());
                of_tree(config, tree.insert(entries), staleness, reported)
            }
            Err(error) => Found::Doubtful(format!("the ports tree is not used: it {error:#}")),
        };
        findings.push((name.clone(), found));
        findings.extend(
            tree.is_some()
                .then(|| (format!("git in {name}"), of_git(Git::of_tree(root)))),
        );
    }
    if config.log_hosts.iter().any(|host| host.build_data) {
        let ports = known_ports(config, tree.as_ref())?;
        for (watch, number) in config.watches.iter().zip(1..) {
            findings.push((
                format!("ports of watch {number}"),
                reach(watch, &ports, tree.is_some()),
            ));
        }
    }
    Ok(findings)
}

fn of_tree(
    config: &Config,
    tree: &TreeEntries,
    staleness: Option<String>,
    reported: &BTreeSet<String>,
) -> Found {
    let mut doubts = Vec::from_iter(staleness.map(|words| {
        format!("the ports tree {words}. It is used only for who maintains which port")
    }));
    let lacks_maintainer = |port: &&String| match tree.get(*port) {
        Some(TreeEntry::Port(port)) => port.maintainer.is_none(),
        other => other.is_none(),
    };
    let unclear = Vec::from_iter(reported.iter().filter(lacks_maintainer));
    doubts.extend((!unclear.is_empty()).then(|| {
        format!(
            "the ports tree is unclear about {}: there is no folder, or it would take make to work \
             out the MAINTAINER. It changes nothing for them",
            some_of(&unclear, PORTS_NAMED)
        )
    }));
    let has_unclear_expiry = |(origin, entry): &(&String, &TreeEntry)| {
        entry
            .port()
            .filter(|port| port.has_unclear_expiry)
            .is_some_and(|port| {
                config
                    .watches
                    .iter()
                    .any(|watch| watch.matches_port(origin, port.maintainer.as_slice()))
            })
    };
    let undated: BTreeSet<_> = tree
        .iter()
        .filter(has_unclear_expiry)
        .map(|(origin, _)| origin)
        .collect();
    doubts.extend((!undated.is_empty()).then(|| {
        format!(
            "the EXPIRATION_DATE of {} is no plain date such as 2027-03-31, and is not told",
            some_of(&Vec::from_iter(undated), PORTS_NAMED)
        )
    }));
    if doubts.is_empty() {
        Found::Good("the ports tree is up to date".into())
    } else {
        Found::Doubtful(doubts.join("; "))
    }
}

fn of_git(git: Option<Git>) -> Found {
    let loss = "so the commits that fix a port are known only as far as its logs name them";
    match git.map(|git| git.history()) {
        None => Found::Good(format!("the tree is no git checkout, {loss}")),
        Some(Ok(History::Whole)) => Found::Good("git can read the tree's history".into()),
        Some(Ok(History::Shallow)) => Found::Doubtful(format!(
            "the clone is shallow, {loss}. `git fetch --unshallow` gets the history"
        )),
        Some(Err(error)) => {
            Found::Doubtful(format!("the history cannot be read, {loss}: {error:#}"))
        }
    }
}

/// The maintainers of each port that is known without a new mail.
fn known_ports(
    config: &Config,
    tree: Option<&TreeEntries>,
) -> Result<HashMap<String, Vec<String>>> {
    let mut ports = HashMap::new();
    if let Ok(Some(store)) = Store::visit(&config.state_dir) {
        for farm in BTreeSet::from_iter(store.jails()?.into_iter().map(|jail| jail.farm)) {
            ports.extend(store.reported_maintainers(&farm)?);
        }
    }
    for (origin, entry) in tree.into_iter().flatten() {
        ports.extend(
            entry
                .port()
                .map(|port| (origin.clone(), Vec::from_iter(port.maintainer.clone()))),
        );
    }
    Ok(ports)
}

/// Says how many of these ports are the watch's. Only those can be told as skipped or marked.
fn reach(watch: &Watch, ports: &HashMap<String, Vec<String>>, has_tree: bool) -> Found {
    let seen = ports
        .iter()
        .filter(|(port, maintainers)| watch.matches_port(port, maintainers))
        .count();
    let sees = format!("it sees {} without any mail", count(seen, "port"));
    match (seen, has_tree, watch.names_ports()) {
        (1.., true, _) => Found::Good(sees),
        (_, false, true) => Found::Good(format!(
            "{sees} so far, and any other that its `ports` match"
        )),
        (1.., false, false) => Found::Good(format!(
            "{sees}, all from earlier reports; set `ports_tree` to see those that never failed"
        )),
        (0, true, _) => Found::Doubtful(format!(
            "{sees}; check its `maintainers` and `ports` against the ports tree"
        )),
        (0, false, false) => Found::Doubtful(format!(
            "{sees}, and would miss one that is skipped or marked broken; set `ports_tree`, or \
             list its `ports`"
        )),
    }
}
