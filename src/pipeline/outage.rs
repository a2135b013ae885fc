//! Records whether each source can be read, and tells the operator of an outage that lasts.

use anyhow::{Context, Result};
use tracing::{info, warn};

use super::Update;
use crate::digest::Topic;

impl Update<'_> {
    /// Records the end of a read, with its `trouble` if it failed. Says whether that gave the
    /// operator a notice, which happens once when an outage has lasted and once when it is over.
    pub fn source_read(&self, name: &str, trouble: Option<&str>) -> Result<bool> {
        let mut source = self
            .store
            .source(name)?
            .context("a source is missing from the state")?;
        let was_told = source.operator_told;
        if let Some(trouble) = trouble {
            warn!("{name}: {trouble}");
            let since = source
                .down_since
                .map_or(self.now, |since| since.min(self.now));
            source.down_since = Some(since);
            if !was_told && self.now.since(since) >= self.config.alert_after {
                let notice = format!("{name} has been down since {}: {trouble}", since.iso());
                self.store.add_notice(Topic::SourceDown, &notice)?;
                source.operator_told = true;
            }
        } else {
            if source.down_since.take().is_some() {
                info!("{name} can be read again");
            }
            if was_told {
                let notice =
                    format!("{name} can be read again. The mail that waited there has been read.");
                self.store.add_notice(Topic::SourceBack, &notice)?;
            }
            source.last_good = Some(self.now);
            source.operator_told = false;
        }
        source.error = trouble.map(str::to_owned);
        self.store.save_read(&source)?;
        Ok(source.operator_told != was_told)
    }
}
