//! The settings of a source that asks a farm for its builds.

use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::endpoints::{LOG_TIMEOUT, LogHost, Mirror, Roots};
use super::error::{At, ConfigError};
use super::file::{self, OneOrMany};
use super::value;
use crate::base::time::{DAY, MINUTE, SECOND};

pub const KINDS: [&str; 4] = ["hydra", "nixbot", "llvm-gn", "buildbot"];
/// The systems that hydra.nixos.org builds for.
const USUAL_SYSTEMS: [&str; 3] = ["x86_64-linux", "aarch64-linux", "aarch64-darwin"];
/// The links under the first host redirect to the second.
const CHANNEL_HOSTS: [&str; 2] = ["https://channels.nixos.org/", "https://releases.nixos.org/"];

#[derive(Clone, Debug)]
pub struct PolledFarm {
    /// Ends in a slash.
    pub url: Url,
    pub software: Software,
    farm: Option<String>,
    token_file: Option<PathBuf>,
}

/// The program that runs a farm, and what to ask it about.
#[derive(Clone, Debug)]
pub enum Software {
    Hydra(HydraJobs),
    /// Without `projects` it reads all that are visible, and without `branches` each one's default.
    Nixbot {
        projects: Vec<String>,
        branches: Vec<String>,
    },
    GnBots(Vec<String>),
    Buildbot {
        builders: Vec<String>,
    },
}

#[derive(Clone, Debug)]
pub struct HydraJobs {
    /// Each project with one of its jobsets.
    pub jobsets: Vec<(String, String)>,
    pub systems: Vec<String>,
    pub attributes: Vec<String>,
    pub maintained: Option<Maintained>,
}

/// The attributes that a channel lists for some maintainers.
#[derive(Clone, Debug)]
pub struct Maintained {
    /// The channel's `packages.json`. A file has a `file:` URL.
    pub packages: Url,
    /// GitHub names, in lower case.
    pub handles: Vec<String>,
}

fn names(list: &Option<OneOrMany>) -> Vec<String> {
    let items = list.iter().flat_map(|list| list.get_ref().items());
    items
        .map(|name| name.trim().to_owned())
        .filter(|name| !name.is_empty())
        .collect()
}

fn required(
    list: &Option<OneOrMany>,
    table: &impl At,
    example: &str,
) -> Result<Vec<String>, ConfigError> {
    Some(names(list))
        .filter(|names| !names.is_empty())
        .ok_or_else(|| table.error(format!("say what to ask for, like `{example}`")))
}

/// Refuses the keys of the polled sources under any other `kind`.
pub(super) fn refuse_foreign_keys(keys: &file::Source, kind: &str) -> Result<(), ConfigError> {
    let lists = [
        (&keys.jobsets, "jobsets", "hydra"),
        (&keys.systems, "systems", "hydra"),
        (&keys.attributes, "attributes", "hydra"),
        (&keys.handles, "handles", "hydra"),
        (&keys.projects, "projects", "nixbot"),
        (&keys.branches, "branches", "nixbot"),
        (&keys.bots, "bots", "llvm-gn"),
        (&keys.builders, "builders", "buildbot"),
    ];
    let texts = [
        (&keys.packages, "packages", "hydra"),
        (&keys.token_file, "token_file", "nixbot"),
    ];
    for (list, name, owner) in lists.into_iter().filter(|(.., owner)| *owner != kind) {
        super::endpoints::refuse(list, name, owner)?;
    }
    for (text, name, owner) in texts.into_iter().filter(|(.., owner)| *owner != kind) {
        super::endpoints::refuse(text, name, owner)?;
    }
    Ok(())
}

impl HydraJobs {
    fn check(
        keys: &file::Source,
        table: &impl At,
        folder: &Path,
    ) -> Result<HydraJobs, ConfigError> {
        let split = |name: &String| {
            let (project, jobset) = name.split_once(['/', ':']).ok_or_else(|| {
                table.error(format!(
                    "write the jobset {name:?} with its project, like \"nixpkgs/unstable\""
                ))
            })?;
            Ok((project.to_owned(), jobset.to_owned()))
        };
        let handles = Vec::from_iter(
            names(&keys.handles)
                .iter()
                .map(|handle| handle.trim_start_matches('@').to_lowercase()),
        );
        let maintained = match &keys.packages {
            None if handles.is_empty() => None,
            Some(text) if !handles.is_empty() => {
                let packages = match text.get_ref().trim() {
                    link if link.contains("://") => Url::parse(link).ok(),
                    _ => Url::from_file_path(value::path(text, folder)?).ok(),
                };
                let packages = packages.ok_or_else(|| {
                    text.error("write the link to a packages.json, or its full path")
                })?;
                Some(Maintained { packages, handles })
            }
            _ => return Err(table.error("`packages` and `handles` go together; add the other")),
        };
        let systems = names(&keys.systems);
        Ok(HydraJobs {
            jobsets: required(&keys.jobsets, table, "jobsets = [\"nixpkgs/unstable\"]")?
                .iter()
                .map(split)
                .collect::<Result<_, ConfigError>>()?,
            systems: if systems.is_empty() {
                USUAL_SYSTEMS.map(String::from).into()
            } else {
                systems
            },
            attributes: if maintained.is_some() {
                names(&keys.attributes)
            } else {
                required(&keys.attributes, table, "attributes = [\"hello\"]")?
            },
            maintained,
        })
    }
}

impl PolledFarm {
    /// `kind` is one of [`KINDS`].
    pub(super) fn check(
        kind: &str,
        keys: &file::Source,
        table: &impl At,
        folder: &Path,
    ) -> Result<PolledFarm, ConfigError> {
        let url = keys.url.as_ref().ok_or_else(|| {
            table.error("add the farm's address, like `url = \"https://hydra.nixos.org/\"`")
        })?;
        let url = value::base_url(url)?;
        let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if let Some(file) = keys
            .token_file
            .as_ref()
            .filter(|_| url.scheme() != "https" && !is_loopback)
        {
            return Err(file.error("a token is sent only over https; change the `url`"));
        }
        let software = match kind {
            "hydra" => Software::Hydra(HydraJobs::check(keys, table, folder)?),
            "nixbot" => Software::Nixbot {
                projects: names(&keys.projects),
                branches: names(&keys.branches),
            },
            "llvm-gn" => Software::GnBots(required(&keys.bots, table, "bots = [\"linux\"]")?),
            _ => Software::Buildbot {
                builders: required(&keys.builders, table, "builders = [\"clang-x86_64-linux\"]")?,
            },
        };
        Ok(PolledFarm {
            url,
            software,
            farm: keys
                .farm
                .as_ref()
                .map(|farm| farm.get_ref().trim().to_lowercase()),
            token_file: keys
                .token_file
                .as_ref()
                .map(|path| value::path(path, folder))
                .transpose()?,
        })
    }

    /// How often each job, branch, bot or builder is asked for, unless `poll` says otherwise.
    pub fn usual_poll(&self) -> Duration {
        match self.software {
            Software::Hydra(_) => DAY,
            Software::Nixbot { .. } => 5 * MINUTE,
            Software::GnBots(_) => 10 * MINUTE,
            Software::Buildbot { .. } => 15 * MINUTE,
        }
    }

    /// The log hosts that the source allows: its own, and those of its channel.
    pub(super) fn log_hosts(&self, listed: &[LogHost]) -> Vec<LogHost> {
        let mut own = host_under(listed, &self.url);
        own.farm = self.farm.clone().or(own.farm);
        own.token_file.clone_from(&self.token_file);
        let Software::Hydra(jobs) = &self.software else {
            return vec![own];
        };
        // Each request costs Hydra a query, and it refuses more than two a second.
        own.pace = SECOND;
        let packages = jobs
            .maintained
            .iter()
            .map(|maintained| &maintained.packages);
        let mut folders = Vec::from_iter(
            packages
                .filter(|url| url.scheme() != "file")
                .filter_map(|url| url.join(".").ok()),
        );
        if folders
            .iter()
            .any(|folder| folder.as_str().starts_with(CHANNEL_HOSTS[0]))
        {
            folders.extend(Url::parse(CHANNEL_HOSTS[1]));
        }
        let channels = folders.iter().map(|folder| LogHost {
            build_data: false,
            ..host_under(listed, folder)
        });
        [own].into_iter().chain(channels).collect()
    }
}

/// A log host for `url`, with the settings of the listed one that covers it most closely.
fn host_under(listed: &[LogHost], url: &Url) -> LogHost {
    let covering = listed
        .iter()
        .filter_map(|host| Some((host, url.as_str().strip_prefix(host.url.as_str())?)));
    let Some((host, rest)) = covering.min_by_key(|(_, rest)| rest.len()) else {
        return LogHost {
            url: url.clone(),
            mirror: None,
            farm: None,
            build_data: false,
            roots: Roots::default(),
            timeout: LOG_TIMEOUT,
            token_file: None,
            pace: Duration::ZERO,
        };
    };
    let mirror = host.mirror.as_ref().and_then(|mirror| match mirror {
        Mirror::Url(mirror) => mirror.join(rest).ok().map(Mirror::Url),
        Mirror::Folder(folder) => Some(Mirror::Folder(folder.join(rest))),
    });
    LogHost {
        url: url.clone(),
        mirror,
        ..host.clone()
    }
}
