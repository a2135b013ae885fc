//! Finds what a name on the command line stands for. `show`, `explain`, `mute` and `note` all ask
//! here.
//!
//! A name is the id of a failure, a cause or a family; a port in any state, by its origin, its last
//! part or its folder; or the package of an upgrade.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::view::View;
use crate::present::overview::Overview;
use crate::present::wording::some_of;
use crate::track::mute::Scope;
use crate::track::problem::Problem;
use crate::track::{Failure, Id};

const SUGGESTIONS: usize = 3;
/// Names that are less alike than this, from 0 to 1, are not suggested.
const LIKENESS: f64 = 0.6;

pub enum Named {
    /// The failure with this id, or those of this cause or family: the open ones if there are any.
    Id(Id, Vec<Failure>),
    Port(NamedPort),
    /// A name without its category that several ports have.
    Ports(Vec<NamedPort>),
    /// The open failures that an upgrade of this package broke, and the port of that name if there
    /// is one.
    Upgrade(Vec<Overview>, Option<NamedPort>),
    Nothing,
}

/// A port, with all that is wrong with it or because of it.
pub struct NamedPort {
    pub name: String,
    /// Its open failures, or else those that have ended.
    pub failures: Vec<Failure>,
    /// Where it is blocked, marked or expiring.
    pub problems: Vec<Problem>,
    /// The watched ports that are blocked, each only where it is behind this port.
    pub behind: Vec<Problem>,
}

impl NamedPort {
    fn has_trouble(&self, view: View) -> bool {
        let fails = self
            .failures
            .iter()
            .any(|failure| failure.state(view.now).is_open());
        fails || !self.problems.is_empty() || !self.behind.is_empty()
    }
}

pub fn resolve(view: View, name: &str) -> Result<Named> {
    let name = name.trim();
    if let Some(id) = Id::parse(name) {
        let failures = view.store.failures_by_id(id)?;
        if !failures.is_empty() {
            return Ok(Named::Id(
                view.store.current_id(id)?,
                open_if_any(view, failures),
            ));
        }
    }
    let problems = view.open_port_problems()?;
    let origins = origins(view, name, &problems)?.into_iter();
    let mut ports = origins
        .map(|origin| load_port(view, origin, name, &problems))
        .collect::<Result<Vec<_>>>()?;
    if ports.iter().any(|port| port.has_trouble(view)) {
        ports.retain(|port| port.has_trouble(view));
    }
    let broken = broken_by(view, name)?;
    Ok(match ports.len() {
        _ if !broken.is_empty() => {
            Named::Upgrade(broken, ports.pop().filter(|port| port.has_trouble(view)))
        }
        0 | 1 => ports.pop().map_or(Named::Nothing, Named::Port),
        _ => Named::Ports(ports),
    })
}

impl Named {
    pub fn ports(&self) -> &[NamedPort] {
        match self {
            Named::Port(port) => std::slice::from_ref(port),
            Named::Ports(ports) => ports,
            Named::Upgrade(_, port) => port.as_slice(),
            Named::Id(..) | Named::Nothing => &[],
        }
    }

    /// All the failures that it stands for.
    pub fn failures(&self) -> Vec<&Failure> {
        let mut failures = Vec::from_iter(self.ports().iter().flat_map(|port| &port.failures));
        match self {
            Named::Id(_, own) => failures.extend(own),
            Named::Upgrade(broken, _) => {
                failures.extend(broken.iter().map(|overview| &overview.failure))
            }
            _ => {}
        }
        failures
    }

    /// What a mute or a note with this `name` is about. An upgrade stands for the failures that it
    /// has brought so far. A name that finds nothing is taken as a glob, since a port may be muted
    /// before it fails.
    pub fn scopes(&self, name: &str) -> Result<Vec<Scope>> {
        let of_ports = |pattern| Ok(vec![Scope::ports(pattern).map_err(|error| anyhow!(error))?]);
        match self {
            Named::Id(id, _) => Ok(vec![Scope::Id(*id)]),
            Named::Port(port) | Named::Upgrade(_, Some(port)) => of_ports(&port.name),
            Named::Ports(ports) => bail!(ambiguity(name, ports)),
            Named::Upgrade(broken, None) => Ok(broken
                .iter()
                .map(|overview| Scope::Id(overview.failure.id.0))
                .collect()),
            Named::Nothing => of_ports(name.trim().trim_end_matches('/')),
        }
    }
}

/// The error for a name that several ports have.
pub fn ambiguity(name: &str, ports: &[NamedPort]) -> anyhow::Error {
    let names = Vec::from_iter(ports.iter().map(|port| &port.name));
    anyhow!("{name:?} could be {}; write which", some_of(&names, 10))
}

fn open_if_any(view: View, mut failures: Vec<Failure>) -> Vec<Failure> {
    if failures
        .iter()
        .any(|failure| failure.state(view.now).is_open())
    {
        failures.retain(|failure| failure.state(view.now).is_open());
    }
    failures
}

/// `typed` may end in `@flavor`, which chooses among the port's failures.
fn load_port(view: View, name: String, typed: &str, all: &[Problem]) -> Result<NamedPort> {
    let mut failures = Vec::new();
    for id in view.store.ports_named(&name)? {
        failures.extend(view.store.failures_of(id)?);
    }
    let mut failures = open_if_any(view, failures);
    let flavor = typed.rsplit_once('@').map(|(_, flavor)| flavor);
    let has_flavor = |failure: &Failure| {
        failure
            .by_target
            .iter()
            .any(|there| there.flavor.as_deref() == flavor)
    };
    if flavor.is_some() && failures.iter().any(has_flavor) {
        failures.retain(has_flavor);
    }
    let behind_it = |problem: &Problem| {
        let gaps = problem
            .gaps()
            .iter()
            .filter(|gap| gap.blocker().is_some_and(|blocker| blocker.port == name));
        let gaps = Some(Vec::from_iter(gaps.cloned())).filter(|gaps| !gaps.is_empty())?;
        let mut problem = problem.clone();
        problem.absence_mut()?.gaps = gaps;
        Some(problem)
    };
    Ok(NamedPort {
        failures,
        problems: all
            .iter()
            .filter(|problem| problem.port() == name)
            .cloned()
            .collect(),
        behind: all.iter().filter_map(behind_it).collect(),
        name,
    })
}

/// The open failures whose first suspect is an upgrade of the package with this name.
fn broken_by(view: View, name: &str) -> Result<Vec<Overview>> {
    if name.contains('/') {
        return Ok(Vec::new());
    }
    let mut overviews = view.detail_loader()?.overviews(&view.watched_failures()?)?;
    overviews.retain(|overview| {
        overview
            .upgrade()
            .is_some_and(|change| change.name.eq_ignore_ascii_case(name))
    });
    Ok(overviews)
}

/// The known ports that a name may mean. It may be `science/paraview`, `paraview`,
/// `science/paraview@py311`, or a path to the port's folder or to a file in it.
fn origins(view: View, name: &str, problems: &[Problem]) -> Result<Vec<String>> {
    let path = origin_or_path(name);
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    let pairs = parts.windows(2).rev().map(|pair| pair.join("/"));
    for origin in [name.to_owned()].into_iter().chain(pairs) {
        let mut known = known_ports(view, last_part(&origin), problems)?.into_iter();
        if let Some(port) = known.find(|port| port.eq_ignore_ascii_case(&origin)) {
            return Ok(vec![port]);
        }
    }
    match parts[..] {
        [bare] => Ok(Vec::from_iter(known_ports(view, bare, problems)?)),
        _ => Ok(Vec::new()),
    }
}

/// The ports with this last part that were reported, have a problem, block others, or are watched
/// and in the ports tree or the config.
fn known_ports(view: View, last: &str, problems: &[Problem]) -> Result<BTreeSet<String>> {
    let watches = &view.config.watches;
    let blockers = problems
        .iter()
        .flat_map(Problem::gaps)
        .filter_map(|gap| Some(&*gap.blocker()?.port));
    let listed = watches
        .iter()
        .flat_map(|watch| watch.port_names())
        .map(String::as_str);
    let named = problems.iter().map(Problem::port).chain(blockers);
    let has_last = |port: &&str| last_part(port).eq_ignore_ascii_case(last);
    let mut known = BTreeSet::from_iter(named.filter(has_last).map(String::from));
    known.extend(view.store.port_names_ending(last)?);
    for (origin, port) in view.store.tree_ports_ending(last)? {
        if watches
            .iter()
            .any(|watch| watch.matches_port(&origin, port.maintainer.as_slice()))
        {
            known.insert(origin);
        }
    }
    for port in listed.filter(has_last) {
        if !known.iter().any(|other| other.eq_ignore_ascii_case(port)) {
            known.insert(port.to_owned());
        }
    }
    Ok(known)
}

/// The name without its flavor, or for `.` and its like, the path that they lead to.
fn origin_or_path(name: &str) -> String {
    let name = name.split('@').next().unwrap_or(name);
    match Path::new(name).canonicalize() {
        Ok(path) if name.starts_with('.') => path.to_string_lossy().into_owned(),
        _ => name.to_owned(),
    }
}

fn last_part(port: &str) -> &str {
    port.rsplit('/').next().unwrap_or(port)
}

/// The error for a name that finds nothing, with the nearest ports that have had a problem.
pub fn unknown(view: View, name: &str) -> Result<anyhow::Error> {
    let typed = origin_or_path(name.trim())
        .trim_end_matches('/')
        .to_lowercase();
    let likeness = |port: &str| {
        let (typed, port) = (last_part(&typed), last_part(port).to_lowercase());
        let is_part = typed.len() > 2 && port.contains(typed);
        strsim::normalized_damerau_levenshtein(typed, &port).max(if is_part {
            LIKENESS
        } else {
            0.0
        })
    };
    let mut ports = BTreeSet::from_iter(
        view.store
            .all_failures()?
            .into_iter()
            .map(|failure| failure.port),
    );
    ports.extend(
        view.open_port_problems()?
            .iter()
            .map(|problem| problem.port().to_owned()),
    );
    let mut near = Vec::from_iter(ports.into_iter().map(|port| (likeness(&port), port)));
    near.retain(|(likeness, _)| *likeness >= LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near = Vec::from_iter(near.into_iter().take(SUGGESTIONS).map(|(_, port)| port));
    let hint = if near.is_empty() {
        "`list` shows them".into()
    } else {
        format!("did you mean {}?", near.join(" or "))
    };
    Ok(anyhow!(
        "no failure, cause or watched port is called {name:?}; {hint}"
    ))
}
