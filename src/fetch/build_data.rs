//! Fetches poudriere's build data: a builder's list of jails, a jail's list of builds, and the
//! builds that may show a fix.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::de::DeserializeOwned;
use url::Url;

use super::folder_index::{folder_names, unindexed_builds};
use super::json::parse_json;
use super::{Ask, Fetcher, Unavailable};
use crate::base::retry::Retry;
use crate::base::time::{HOUR, Time, days};
use crate::base::unpack::Packed;
use crate::poudriere::build_data::{BUILD_LIMIT, BuildData, DATA_FILE, FlatEnds, List};
use crate::poudriere::index::{
    BuilderIndex, CLUSTER_INDEX, ClusterIndex, JailIndex, Listed, ListedJail, Stamp,
};
use crate::poudriere::names::JailNames;

pub use super::client::Validators;

/// A jail's index grows by less than a kilobyte with each build.
const INDEX_LIMIT: u64 = 32 << 20;
/// How many of a jail's newest builds are asked of a host, and kept. Older ones are read only as
/// far back as a failure is undecided. A log folder is read whole.
pub const BUILDS_KEPT: usize = 30;
/// The data of a build older than this many is not expected to turn up later.
const BUILDS_AWAITED: usize = 3;
/// A build's own data is expected to say that it has ended at most this long after the index does.
const LONGEST_LAG: Duration = days(7);
/// Two of the cluster's slowest builds in a row take about this long.
const LONGEST_BUILDS: Duration = days(21);
/// The data of a running build changes all the time, and is read again only after this long.
const RUNNING_REST: Duration = HOUR.saturating_mul(4);

/// Within this time a build has listed its queue and the ports that it ignores, which only its JSON
/// is asked for.
const SETTING_OUT: Duration = HOUR.saturating_mul(2);

/// What to ask about one jail.
#[derive(Clone, Debug, Default)]
pub struct BuildDataRequest {
    /// The jail's folder, ending in a slash.
    pub url: String,
    pub validators: Validators,
    /// The stored builds by their names.
    pub already_read: HashMap<String, Reading>,
    /// The builds in which the open failures were last seen, and the earliest such time.
    pub failing_builds: HashSet<String>,
    pub failing_since: Time,
    pub undecided: Vec<Undecided>,
    /// The jail is in a source's log folder, so a running build is read whenever it changes.
    pub is_on_disk: bool,
    pub now: Time,
}

/// A package that is failing in the jail. Builds are incremental, so only one of them lists its
/// fix.
#[derive(Clone, Debug)]
pub struct Undecided {
    pub port: String,
    pub flavor: Option<String>,
    /// The builds that began after this time have not all been looked at for it.
    pub since: Time,
}

impl Undecided {
    fn is_decided_by(&self, data: &BuildData) -> bool {
        let lists = [List::Built, List::Fetched, List::Failed, List::Ignored];
        let mut entries = lists.into_iter().flat_map(|list| data.ports.list(list));
        entries.any(|entry| entry.port() == self.port && entry.flavor() == self.flavor.as_deref())
    }
}

/// When a stored build was read, and what its summary was then, if that reading is to be relied on.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub time: Time,
    pub stamp: Option<Stamp>,
    pub failed_tries: u32,
    /// When that run of the build began, and how far its flat lists have been read.
    pub started: Time,
    pub flat_ends: FlatEnds,
}

#[derive(Default)]
pub struct BuildDataResponse {
    /// Empty unless every wanted build was read, so that the rest are asked for again.
    pub validators: Validators,
    /// When the jail is last known to have been building. An unchanged index does not say.
    pub last_active: Option<Time>,
    /// When the newest build began, unless the host broke off before all that was needed was read.
    pub settled_until: Option<Time>,
    /// Each build's data is packed as soon as it is read, so that only one lies open at a time.
    pub builds: Vec<(Listed, Packed)>,
    /// The builds that are there and could not be read, each with the reason.
    pub unreadable: Vec<(Listed, Unavailable)>,
    /// Why the jail cannot be followed: its host is failing, or its newest builds cannot be read.
    pub trouble: Option<Unavailable>,
    pub jail_names: Option<JailNames>,
}

/// The jails that a builder lists, each with the start of its latest build.
#[derive(Default)]
pub struct JailList {
    pub validators: Validators,
    pub jails: Vec<ListedJail>,
}

pub(super) fn file_url(folder: &str, file: &str) -> Result<Url, Unavailable> {
    Url::parse(&format!("{folder}{file}")).map_err(|_| Unavailable::Unlisted)
}

impl BuildDataRequest {
    /// Reads, by way of `read`, those builds of a jail's `index` that are needed and have changed.
    /// The answer has the index's `validators` only if none is left for a later time.
    pub fn answer(
        &self,
        mut index: Vec<Listed>,
        validators: Validators,
        read: impl Fn(&Listed) -> Result<BuildData, Unavailable>,
    ) -> BuildDataResponse {
        let mut answer = BuildDataResponse {
            validators,
            last_active: index.iter().map(Listed::last_activity).max(),
            settled_until: index.iter().map(|build| build.started).max(),
            jail_names: index.iter().find_map(|build| build.jail_names.clone()),
            ..BuildDataResponse::default()
        };
        // A build that still runs or has crashed does not list all that fails, so the last complete
        // one is needed too.
        let complete = index
            .iter()
            .filter(|build| build.is_complete)
            .map(|build| build.started)
            .max();
        let since = complete
            .filter(|started| self.now.since(*started) <= LONGEST_BUILDS)
            .map_or(self.failing_since, |started| {
                started.min(self.failing_since)
            });
        // A build that began before the failure may have been resumed since.
        index.retain(|build| {
            build.last_activity() >= since || self.failing_builds.contains(&build.name)
        });
        index.sort_by_key(|build| Reverse(build.started));
        let is_backlog = index.len() > BUILDS_KEPT && !self.is_on_disk;
        let mut undecided = Vec::from_iter(self.undecided.iter().filter(|_| is_backlog));
        let mut has_later_data = false;
        for (age, mut build) in index.into_iter().enumerate() {
            if is_backlog
                && age >= BUILDS_KEPT
                && undecided.iter().all(|open| open.since >= build.started)
            {
                break;
            }
            let reading = self.already_read.get(&build.name);
            let is_given_up = !self.is_on_disk
                && reading
                    .is_some_and(|reading| !Retry::BuildData.is_due_after(reading.failed_tries));
            if is_given_up || reading.is_some_and(|reading| reading.stamp == Some(build.stamp)) {
                has_later_data |= !is_given_up;
                continue;
            }
            let is_fresh =
                |reading: &Reading| (reading.time..reading.time + RUNNING_REST).contains(&self.now);
            if build.ended.is_none() && !self.is_on_disk && reading.is_some_and(is_fresh) {
                answer.validators = Validators::default();
                has_later_data = true;
                continue;
            }
            let mut data = match read(&build) {
                Err(Unavailable::Gone(_)) if age >= BUILDS_AWAITED && reading.is_some() => continue,
                Err(Unavailable::Gone(_)) if age >= BUILDS_AWAITED => Ok(BuildData::default()),
                other => other,
            };
            // rsync or a cache may give the index of a finished build before its last data.
            let is_recent = build
                .ended
                .is_some_and(|ended| self.now.since(ended) < LONGEST_LAG);
            if is_recent && data.as_ref().is_ok_and(BuildData::is_of_running_build) {
                (build.ended, build.stamp) = (None, Stamp::default());
                answer.validators = Validators::default();
            }
            undecided.retain(|open| !data.as_ref().is_ok_and(|data| open.is_decided_by(data)));
            if !build.is_complete || build.ended.is_none() {
                data.iter_mut().for_each(BuildData::set_incomplete);
            }
            match data.and_then(|data| Ok(Packed::json(&data)?)) {
                Ok(packed) => {
                    has_later_data = true;
                    answer.builds.push((build, packed));
                }
                Err(error) => {
                    tracing::info!(
                        "the data of build {} under {} {error}",
                        build.name,
                        self.url
                    );
                    answer.validators = Validators::default();
                    if error.may_pass() {
                        answer.trouble = Some(error);
                        answer.settled_until = None;
                        break;
                    } else if !matches!(error, Unavailable::Gone(_)) {
                        answer.trouble =
                            answer.trouble.or((!has_later_data).then(|| error.clone()));
                        answer.unreadable.push((build, error));
                    }
                }
            }
        }
        answer
    }
}

impl Fetcher {
    /// Reads the jail's index if it changed, and then the builds whose summaries have.
    pub fn build_data(&self, request: &BuildDataRequest) -> Result<BuildDataResponse, Unavailable> {
        let (validators, index) = self.builds_of_jail(&request.url, &request.validators)?;
        Ok(request.answer(index, validators, |build| {
            let is_followed = |reading: &&Reading| {
                build.ended.is_none()
                    && reading.started == build.started
                    && reading.failed_tries == 0
                    && reading.stamp.is_some()
                    && !request.is_on_disk
                    && file_url(&request.url, "").is_ok_and(|url| self.folder_of(&url).is_none())
                    && reading.time.since(build.started) > SETTING_OUT
            };
            let reading = request.already_read.get(&build.name).filter(is_followed);
            let folder = format!("{}{}/", request.url, build.name);
            let additions = reading
                .map(|reading| self.additions(&folder, reading.flat_ends))
                .transpose()?
                .flatten();
            additions.map_or_else(|| self.build(&request.url, &build.name), Ok)
        }))
    }

    /// The builds in a jail's index. There are none if it has not changed.
    pub fn builds_of_jail(
        &self,
        jail: &str,
        known: &Validators,
    ) -> Result<(Validators, Vec<Listed>), Unavailable> {
        let index = self
            .index(jail, DATA_FILE, known)
            .map(|(validators, index)| {
                (
                    validators,
                    index.map(JailIndex::into_builds).unwrap_or_default(),
                )
            });
        let Some(folder) = self.folder_of(&file_url(jail, "")?) else {
            return index;
        };
        let mut builds = index
            .as_ref()
            .map(|(_, builds)| builds.clone())
            .unwrap_or_default();
        builds.extend(unindexed_builds(&folder, &builds));
        if builds.is_empty() {
            index
        } else {
            Ok((Validators::default(), builds))
        }
    }

    /// Returns the jails of a builder, of a folder on disk, or of the whole cluster if the link is
    /// that of its API. There are none if the list has not changed.
    pub fn jails_of_builder(
        &self,
        link: &str,
        known: &Validators,
    ) -> Result<JailList, Unavailable> {
        let (validators, jails) = if let Some(host) = link.strip_suffix(CLUSTER_INDEX) {
            let (validators, index) = self.index::<ClusterIndex>(host, CLUSTER_INDEX, known)?;
            let jails = index.map(|index| index.into_jails(host));
            if jails.as_ref().is_some_and(Vec::is_empty) {
                return Err(Unavailable::Lasting(
                    "names no jail that builds packages".into(),
                ));
            }
            (validators, jails)
        } else if let Some(folder) = self.folder_of(&file_url(link, "")?) {
            let jail = |target: String| {
                let url = format!("{link}{target}/");
                let builds = self.builds_of_jail(&url, &Validators::default()).ok()?.1;
                Some(ListedJail {
                    target,
                    url,
                    started: builds.iter().map(|build| build.started).max()?,
                })
            };
            (
                Validators::default(),
                Some(folder_names(&folder).filter_map(jail).collect()),
            )
        } else {
            let (validators, index) = self.index::<BuilderIndex>(link, DATA_FILE, known)?;
            (validators, index.map(|index| index.into_jails(link)))
        };
        Ok(JailList {
            validators,
            jails: jails.unwrap_or_default(),
        })
    }

    /// A build's data. If its JSON is missing or invalid, it is read from the flat files.
    pub fn build(&self, jail: &str, name: &str) -> Result<BuildData, Unavailable> {
        let get = |file: &str| self.get(&file_url(&format!("{jail}{name}/"), file)?, Ask::Whole);
        let from_json = get(DATA_FILE).and_then(|body| {
            let last_modified = body.modified;
            let mut data = parse_json(body, BUILD_LIMIT, |input| BuildData::from_json(input))?;
            data.last_modified = last_modified;
            Ok(data)
        });
        let Err(why @ (Unavailable::Gone(_) | Unavailable::Lasting(_))) = from_json else {
            return from_json;
        };
        let from_flat_files = BuildData::from_flat_files(|file| match get(file) {
            Err(Unavailable::Gone(_)) => Ok(None),
            other => other.map(Some),
        });
        from_flat_files?.ok_or(why)
    }

    fn index<T: DeserializeOwned>(
        &self,
        folder: &str,
        file: &str,
        known: &Validators,
    ) -> Result<(Validators, Option<T>), Unavailable> {
        let body = self.get(&file_url(folder, file)?, Ask::Changed(known))?;
        if body.unchanged {
            return Ok((known.clone(), None));
        }
        Ok((
            body.validators.clone(),
            Some(parse_json(body, INDEX_LIMIT, |input| {
                serde_json::from_reader(input)
            })?),
        ))
    }
}
