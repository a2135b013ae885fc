//! Lists the builds in a jail's folder on disk that its index lacks, as when poudriere is set to
//! write no JSON.

use std::fs;
use std::path::Path;

use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::poudriere::build_data::{DATA_FILE, List};
use crate::poudriere::index::{Listed, Stamp, is_folder_name, is_repeat_folder};
use crate::system::files;

/// The builds in `jail` that are not `indexed`. A folder that cannot be listed has none.
pub fn unindexed_builds(jail: &Path, indexed: &[Listed]) -> Vec<Listed> {
    let names = folder_names(jail).filter(|name| indexed.iter().all(|build| build.name != *name));
    names
        .filter_map(|name| listed(&jail.join(&name), name))
        .collect()
}

/// The names of the jails or builds in a folder.
pub fn folder_names(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| is_folder_name(name) && !is_repeat_folder(name))
}

/// Describes a build by its files. Its start is in `.poudriere.started`, or else is taken to be
/// when the oldest of its lists was written.
fn listed(folder: &Path, name: String) -> Option<Listed> {
    let names = List::ALL
        .map(List::flat_file)
        .into_iter()
        .chain([DATA_FILE.to_owned()]);
    let lists: Vec<_> = names
        .filter_map(|name| folder.join(name).metadata().ok())
        .collect();
    let time_in = |file: &str| {
        Some(Time::from_seconds(
            files::read_text(&folder.join(file))
                .ok()?
                .trim()
                .parse()
                .ok()?,
        ))
    };
    let oldest = lists.iter().map(files::modified).min()?;
    let states: Vec<_> = lists
        .iter()
        .flat_map(|list| {
            [
                files::modified(list).0.to_be_bytes(),
                list.len().to_be_bytes(),
            ]
        })
        .collect();
    Some(Listed {
        name,
        started: time_in(".poudriere.started").unwrap_or(oldest),
        ended: time_in(".poudriere.ended"),
        is_complete: false,
        stamp: Stamp(stable_hash(&[states.as_flattened()])),
        jail_names: None,
    })
}
