//! Hands a finished digest to SMTP, sendmail, a maildir, stdout or a channel.

pub mod channel;
mod smtp;
mod undelivered;

pub use undelivered::Undelivered;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use crate::base::sanitize::one_line;
use crate::config::{Config, Delivery, Transport};
use crate::digest::Digest;
use crate::system::files;
use crate::system::process::{ChildExit, as_input};

/// sendmail's exit code for an address that it will never accept. The one for an unknown host is
/// not final, since msmtp gives it whenever the machine is offline.
const EX_NOUSER: i32 = 67;
/// dma's exit code for an invalid recipient. msmtp gives it for any refusal by the server, and
/// then quotes the server's answer.
const EX_DATAERR: i32 = 65;
const MSMTP_TEMPORARY_ANSWER: &str = "server message: 4";

pub async fn send(config: &Config, digest: &Digest) -> Result<(), Undelivered> {
    let Some(to) = digest.to.mail() else {
        return match config.channel(&digest.to) {
            Some(found) => channel::send(found, digest).await,
            None => Err(Undelivered::Refused(
                "the config no longer has this channel".into(),
            )),
        };
    };
    let delivery = config
        .delivery
        .as_ref()
        .context("the config has no [delivery]")?;
    match &delivery.transport {
        Transport::Smtp { server, login } => {
            smtp::send(server, login.as_ref(), &delivery.from.email, to, digest).await
        }
        Transport::Sendmail { program, timeout } => {
            sendmail(program, *timeout, &delivery.from.email, digest).await
        }
        Transport::Unfinished => Err(Undelivered::ForNow(Transport::HOW_TO_FINISH.into())),
        Transport::Maildir(path) => Ok(tokio::task::block_in_place(|| into_maildir(path, digest))
            .with_context(|| format!("cannot deliver into {}", path.display()))?),
        Transport::Stdout { is_taken } => {
            let mut out: Box<dyn Write> = if *is_taken {
                Box::new(std::io::stderr().lock())
            } else {
                Box::new(std::io::stdout().lock())
            };
            Ok(out
                .write_all(digest.printed().as_bytes())
                .and_then(|()| out.flush())
                .context("cannot write to stdout")?)
        }
    }
}

/// Tries the delivery as far as is possible without sending, and says what it reached.
pub async fn check(delivery: &Delivery) -> anyhow::Result<String> {
    match &delivery.transport {
        Transport::Smtp { server, login } => smtp::check(server, login.as_ref()).await,
        Transport::Sendmail { program, .. } => {
            let folders = std::env::var_os("PATH").unwrap_or_default();
            let runnable = |path: &std::path::PathBuf| {
                rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
            };
            let found = std::env::split_paths(&folders)
                .map(|folder| folder.join(program))
                .find(runnable);
            Ok(format!(
                "{} can be run",
                found
                    .with_context(|| format!(
                        "cannot find {}; set `command` to its path",
                        program.display()
                    ))?
                    .display()
            ))
        }
        Transport::Maildir(path) => {
            let existing = path
                .ancestors()
                .find(|folder| folder.exists())
                .unwrap_or(path);
            tempfile::tempfile_in(existing)
                .with_context(|| format!("cannot write to {}", existing.display()))?;
            Ok(format!("the maildir {} can be written", path.display()))
        }
        Transport::Unfinished => anyhow::bail!(Transport::HOW_TO_FINISH),
        Transport::Stdout { .. } => Ok("digests are printed".into()),
    }
}

/// Local mail has LF line ends.
fn local_bytes(digest: &Digest) -> Vec<u8> {
    digest
        .bytes
        .iter()
        .copied()
        .filter(|byte| *byte != b'\r')
        .collect()
}

/// The name follows from the Message-ID, so a repeat replaces the first copy while it is unread,
/// and the parts of a digest sort in their order.
fn into_maildir(path: &Path, digest: &Digest) -> std::io::Result<()> {
    ["tmp", "new", "cur"]
        .iter()
        .try_for_each(|folder| files::create_folder(&path.join(folder)))?;
    let name = format!(
        "{}.fallout-digest",
        digest.key().split('@').next().unwrap_or_default()
    );
    files::write_whole(
        &path.join("tmp"),
        &path.join("new").join(name),
        &local_bytes(digest),
        0o600,
    )
}

/// lettre's own sendmail transport hides the exit code, which tells a refusal from a delay.
async fn sendmail(
    program: &Path,
    timeout: Duration,
    from: &lettre::Address,
    digest: &Digest,
) -> Result<(), Undelivered> {
    let run = async {
        let mut command = tokio::process::Command::new(program);
        command.args(["-i", "-f", from.as_ref(), "--", &digest.to.to_string()]);
        let input = as_input(&local_bytes(digest))?;
        crate::system::process::run(command.stdin(input), timeout).await
    };
    let name = program.display();
    let ChildExit { status, output } = run.await.with_context(|| format!("cannot run {name}"))?;
    let reason = one_line(&format!("{name} failed ({status}): {output}"), 400);
    match status.code() {
        Some(EX_DATAERR) if !output.contains(MSMTP_TEMPORARY_ANSWER) => {
            Err(Undelivered::Refused(reason))
        }
        Some(0) => Ok(()),
        Some(EX_NOUSER) => Err(Undelivered::Refused(reason)),
        _ => Err(Undelivered::ForNow(reason)),
    }
}
