//! Hands a digest to a webhook or a command. Every try of one digest carries the same key.

use std::time::Duration;

use anyhow::Context;
use reqwest::header::CONTENT_TYPE;

use super::Undelivered;
use crate::base::sanitize::one_line;
use crate::config::{Channel, Command, HookUrl, Outlet, Roots};
use crate::digest::Digest;
use crate::fetch::retry_after;
use crate::system::process::{ChildExit, as_input};

pub async fn send(channel: &Channel, digest: &Digest) -> Result<(), Undelivered> {
    match &channel.outlet {
        Outlet::Webhook { url, roots } => post(url, roots, channel.timeout, digest).await,
        Outlet::Command(command) => Ok(run(command, channel.timeout, digest)
            .await
            .context("the command did not take it")?),
    }
}

/// Checks what can be checked without sending: a webhook has no request that posts nothing.
pub fn check(channel: &Channel) -> anyhow::Result<String> {
    match &channel.outlet {
        Outlet::Webhook { url, roots } => {
            roots.load()?;
            Ok(format!(
                "its URL is on {}; nothing was posted to it",
                url.get()?.host_str().unwrap_or_default()
            ))
        }
        Outlet::Command(command) => command.process().map(|_| "its command was not run".into()),
    }
}

async fn post(
    url: &HookUrl,
    roots: &Roots,
    timeout: Duration,
    digest: &Digest,
) -> Result<(), Undelivered> {
    let request = async {
        let url = url.get()?;
        let roots = roots.load()?;
        let roots: Result<Vec<_>, _> = roots
            .iter()
            .map(|root| reqwest::Certificate::from_der(root))
            .collect();
        let mut client = reqwest::Client::builder()
            .user_agent(concat!("fallout-digest/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(timeout)
            .tls_certs_merge(roots?);
        // A proxy would get to read the URL of a plain request.
        if url.scheme() == "http" {
            client = client.no_proxy();
        }
        let request = client
            .build()?
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .header("Idempotency-Key", digest.key());
        request
            .body(digest.bytes.clone())
            .send()
            .await
            .map_err(reqwest::Error::without_url)
            .context("cannot reach the webhook")
    };
    let response = request.await?;
    // The answer's body is not shown, since error pages often repeat the URL.
    let reason = format!("the webhook answered {}", response.status());
    match (response.status().as_u16(), retry_after(&response)) {
        (200..300, _) => Ok(()),
        (_, Some(pause)) => Err(Undelivered::Throttled(reason, pause)),
        (408 | 425 | 429 | 500.., _) => Err(Undelivered::ForNow(reason)),
        (300..400, _) => Err(Undelivered::Refused(format!(
            "{reason}, and redirects are not followed"
        ))),
        _ => Err(Undelivered::Refused(reason)),
    }
}

async fn run(command: &Command, timeout: Duration, digest: &Digest) -> anyhow::Result<()> {
    let mut process = command.process()?;
    process
        .env("FALLOUT_DIGEST_KEY", digest.key())
        .stdin(as_input(&digest.bytes)?);
    let ChildExit { status, output } = crate::system::process::run(&mut process, timeout).await?;
    anyhow::ensure!(
        status.success(),
        "it failed ({status}): {}",
        one_line(&output, 300)
    );
    Ok(())
}
