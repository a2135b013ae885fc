//! Lists the watched ports that the ports tree has given an `EXPIRATION_DATE`.

use anyhow::Result;

use crate::base::time::Time;
use crate::config::Config;
use crate::poudriere::tree::TreeEntries;
use crate::store::Transaction;
use crate::track::problem::Expiring;

/// Replaces the stored list by the one that this reading of the tree gives.
pub fn list_expiring_ports(
    store: &Transaction,
    config: &Config,
    now: Time,
    tree: &TreeEntries,
) -> Result<()> {
    let before = store.expiring()?.map(|(_, ports)| ports);
    let mut all = Vec::new();
    for (origin, port) in tree
        .iter()
        .filter_map(|(name, entry)| Some((name, entry.port()?)))
    {
        let Some(expiry) = &port.expiry else {
            continue;
        };
        let maintainers = Vec::from_iter(port.maintainer.clone());
        let watches = config.watches.iter();
        let recipients: Vec<_> = watches
            .flat_map(|watch| watch.recipients_for_port(origin, &maintainers))
            .collect();
        for address in &recipients {
            store.add_recipient(address, now)?;
        }
        let was_old = |old: &Expiring| old.is_old && old.port == *origin && old.date == expiry.date;
        if !recipients.is_empty() {
            all.push(Expiring {
                is_old: before
                    .as_ref()
                    .is_none_or(|before| before.iter().any(was_old)),
                port: origin.clone(),
                set_by: None,
                noticed: before.as_ref().map_or(Time::BEGINNING, |before| {
                    before
                        .iter()
                        .find(|old| old.port == *origin && old.date == expiry.date)
                        .map_or(now, |old| old.noticed)
                }),
                maintainers,
                date: expiry.date,
                reason: expiry.reason.clone(),
            });
        }
    }
    all.sort_by(|a, b| (a.date, &a.port).cmp(&(b.date, &b.port)));
    store.set_expiring(now, &all)
}
