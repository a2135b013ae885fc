//! Finds the failures and ports that people name on the command line.

use std::path::Path;

use anyhow::{Result, anyhow};

use crate::base::time::Time;
use crate::present::overview::Overview;
use crate::present::wording::some_of;
use crate::query::View;
use crate::store::Store;
use crate::track::mute::Scope;
use crate::track::{Failure, Id};

const SUGGESTIONS: usize = 3;
/// Names that are less alike than this, from 0 to 1, are not suggested.
const LIKENESS: f64 = 0.6;

/// The failures that an id or a port stands for. Of a port, the open ones if it has any.
pub fn failures(store: &Store, name: &str, now: Time) -> Result<Vec<Failure>> {
    let mut failures = Id::parse(name).map_or(Ok(Vec::new()), |id| store.failures_by_id(id))?;
    if failures.is_empty() {
        for port in ports(store, name)? {
            for id in store.ports_named(&port)? {
                failures.extend(store.failures_of(id)?);
            }
        }
    }
    if failures.iter().any(|failure| failure.state(now).is_open()) {
        failures.retain(|failure| failure.state(now).is_open());
    }
    let flavor = name.trim().rsplit_once('@').map(|(_, flavor)| flavor);
    let has_flavor = |failure: &Failure| {
        failure
            .by_target
            .iter()
            .any(|on_target| on_target.flavor.as_deref() == flavor)
    };
    if flavor.is_some() && failures.iter().any(has_flavor) {
        failures.retain(has_flavor);
    }
    Ok(failures)
}

/// The open failures whose first suspect is an upgrade of the package with this name.
pub fn broken_by(view: View, name: &str) -> Result<Vec<Overview>> {
    if name.contains('/')
        || Id::parse(name).is_some_and(|id| {
            view.store
                .failures_by_id(id)
                .is_ok_and(|found| !found.is_empty())
        })
    {
        return Ok(Vec::new());
    }
    let mut overviews = view.detail_loader()?.overviews(&view.watched_failures()?)?;
    overviews.retain(|overview| {
        overview
            .upgrade()
            .is_some_and(|change| change.name.eq_ignore_ascii_case(name.trim()))
    });
    Ok(overviews)
}

/// The known ports that a name may mean. It may be `science/paraview`, `paraview`,
/// `science/paraview@py311`, or a path to the port's folder or to a file in it.
pub fn ports(store: &Store, name: &str) -> Result<Vec<String>> {
    let name = name.trim();
    if !store.ports_named(name)?.is_empty() {
        return Ok(vec![name.to_owned()]);
    }
    let path = origin_or_path(name);
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    for origin in parts.windows(2).rev().map(|pair| pair.join("/")) {
        if !store.ports_named(&origin)?.is_empty() {
            return Ok(vec![origin]);
        }
    }
    let mut known = store.port_names()?;
    known.retain(|port| matches!(parts[..], [bare] if last_part(port).eq_ignore_ascii_case(bare)));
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

/// Returns whether a name is the port's origin, its folder, or the part after its category.
pub fn is_name_of(name: &str, port: &str) -> bool {
    let name = origin_or_path(name.trim())
        .trim_end_matches('/')
        .to_lowercase();
    let port = port.to_lowercase();
    name == port || name == last_part(&port) || name.ends_with(&format!("/{port}"))
}

fn last_part(port: &str) -> &str {
    port.rsplit('/').next().unwrap_or(port)
}

/// The error for a name that finds nothing, with the nearest ports.
pub fn unknown(store: &Store, name: &str) -> Result<anyhow::Error> {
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
    let mut near: Vec<_> = store
        .all_failures()?
        .into_iter()
        .map(|failure| (likeness(&failure.port), failure.port))
        .collect();
    near.retain(|(likeness, _)| *likeness >= LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    near.dedup();
    let near: Vec<_> = near
        .into_iter()
        .take(SUGGESTIONS)
        .map(|(_, port)| port)
        .collect();
    let hint = if near.is_empty() {
        "`list` shows them".into()
    } else {
        format!("did you mean {}?", near.join(" or "))
    };
    Ok(anyhow!(
        "no failure, cause or watched port is called {name:?}; {hint}"
    ))
}

/// What a mute or a note with this name is about. A name that is no known port is taken as a glob,
/// since a port may be muted before it fails.
pub fn scope(store: &Store, name: &str) -> Result<Scope> {
    // Some farms have ports whose names look like ids, so only a stored id is taken as one.
    if let Some(id) = Id::parse(name)
        && id > Id(0)
        && id < store.next_id()?
    {
        return Ok(Scope::Id(store.current_id(id)?));
    }
    let mut ports = ports(store, name)?;
    if ports.is_empty() {
        for jail in store.jails()? {
            let missing = store
                .survey(&jail)?
                .into_iter()
                .flat_map(|survey| survey.ports);
            ports.extend(
                missing
                    .map(|missing| missing.port)
                    .filter(|port| is_name_of(name, port)),
            );
        }
        ports.sort();
        ports.dedup();
    }
    match &ports[..] {
        [] => Scope::ports(name.trim().trim_end_matches('/')),
        [port] => Scope::ports(port),
        several => Err(format!(
            "{name:?} could be {}; write which",
            some_of(several, 10)
        )),
    }
    .map_err(|error| anyhow!(error))
}
