//! Buildbot mails a builder's failures, and often not its recovery. So a builder whose failure came
//! by mail is asked for its later builds.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use tracing::info;

use crate::base::time::{MINUTE, Time};
use crate::config::Software;
use crate::fetch::Unavailable;
use crate::fetch::poll::Seen;
use crate::intake::habits::Framework;
use crate::intake::submission::Submission;
use crate::pipeline::Reader;
use crate::pipeline::record::arrivals::record_arrival;
use crate::store::{SourceId, Transaction};

const ASKED_EVERY: Duration = MINUTE.saturating_mul(15);

pub struct MailedBuilder {
    pub farm: String,
    pub name: String,
    /// The link to one of its failed builds.
    pub link: String,
    pub failing_since: Time,
    pub seen: Seen,
}

impl MailedBuilder {
    fn key(&self) -> String {
        format!("{} {}", self.farm, self.name)
    }
}

/// The failing builders that are due, and that no source asks for anyway.
pub fn builders_to_ask_for_recovery(
    store: &Transaction,
    reader: &Reader,
    now: Time,
) -> Result<Vec<MailedBuilder>> {
    let is_polled = |name: &String, link: &str| {
        let mut farms = reader
            .config
            .sources
            .iter()
            .filter_map(|source| source.polled_farm());
        farms.any(|farm| link.starts_with(farm.url.as_str()) && matches!(&farm.software, Software::Buildbot { builders } if builders.contains(name)))
    };
    let (memory, mut due) = (store.polled(SourceId::MAILED_BUILDERS)?, BTreeMap::new());
    for failure in store
        .unsettled_failures()?
        .into_iter()
        .filter(|failure| failure.framework == Framework::Bots)
    {
        let link = failure.failing().find_map(|there| there.log_url.clone());
        let Some(link) = link.filter(|link| {
            link.contains('#')
                && reader.may_read_build_data(link)
                && !is_polled(&failure.port, link)
        }) else {
            continue;
        };
        let mut builder = MailedBuilder {
            farm: failure.farm,
            name: failure.port,
            link,
            failing_since: failure.since,
            seen: Seen::default(),
        };
        builder.seen = memory.get(&builder.key()).cloned().unwrap_or_default();
        if !(builder.seen.asked..builder.seen.asked + ASKED_EVERY).contains(&now) {
            due.insert(builder.key(), builder);
        }
    }
    Ok(due.into_values().collect())
}

/// Stores the builder's good builds. Its failed ones are mailed to those whom they concern.
pub fn later_builds_arrived(
    store: &Transaction,
    reader: &Reader,
    now: Time,
    builder: MailedBuilder,
    builds: Result<Vec<Submission>, Unavailable>,
) -> Result<()> {
    let builds = builds.inspect_err(|why| info!("the list of builds of {} {why}", builder.name));
    let good = builds.into_iter().flatten().filter(|build| !build.failed);
    let good = good.map(|build| {
        (
            Submission {
                farm: Some(builder.farm.clone()),
                ..build
            },
            String::new(),
        )
    });
    for arrival in reader.read_findings(good.collect(), Vec::new())? {
        record_arrival(store, reader, now, &builder.farm, arrival)?;
    }
    let (key, seen) = (
        builder.key(),
        Seen {
            asked: now,
            ..builder.seen
        },
    );
    store.save_polled(SourceId::MAILED_BUILDERS, &[(key, seen)].into())
}
