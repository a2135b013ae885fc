//! Acts on the mail that a digest's mute link sends.

use anyhow::Result;
use tracing::info;

use crate::base::counts::count;
use crate::base::time::Time;
use crate::config::Config;
use crate::store::Transaction;
use crate::track::mute::{Mute, Scope};

/// Mutes what the token stands for, and says what was done or why nothing was. The token alone
/// decides whose mute it is, since the From of a mail proves nothing.
pub fn mute_by_mail(
    store: &Transaction,
    config: &Config,
    now: Time,
    token: &str,
) -> Result<Result<String, &'static str>> {
    let ticket = store.signer()?.verify(token);
    let Some(ticket) = ticket.filter(|_| config.reply_address.is_some()) else {
        return Ok(Err("its token is not valid"));
    };
    let recipient = store
        .recipients()?
        .into_iter()
        .find(|recipient| recipient.id == ticket.recipient);
    let failures = store.failures_by_id(ticket.id)?;
    let (Some(recipient), Some(failure)) = (recipient, failures.first()) else {
        return Ok(Err("its failure is forgotten"));
    };
    if !store.use_token(token)? {
        return Ok(Err("its token was used before"));
    }
    if !failures.iter().any(|failure| failure.state(now).is_open()) {
        return Ok(Err("its failure is over"));
    }
    let id = store.current_id(ticket.id)?;
    let what = if failure.id.0 == id {
        format!("{} ({id})", failure.port)
    } else {
        format!("one error in {} ({id})", count(failures.len(), "port"))
    };
    info!("{} muted {what} by mail", recipient.address);
    let mute = Mute {
        recipient: Some(recipient.address.clone()),
        until_fixed: true,
        ..Mute::new(Scope::Id(id), now, store.newest_report_id()?)
    };
    store.add_mute(&mute, Some(&what))?;
    Ok(Ok(format!("it muted {what} for {}", recipient.address)))
}
