//! Runs git, or a program that the config names, within a time limit.

use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::watch;

/// This much of a program's output is kept. It holds any token and any error message.
const OUTPUT_LIMIT: usize = 16 << 10;
/// After a program has exited, its output is waited for this long. A child that it left behind may
/// keep the pipe open for ever.
const OUTPUT_GRACE: Duration = Duration::from_millis(200);

pub struct ChildExit {
    pub status: ExitStatus,
    /// The start of the stream that was asked for.
    pub output: String,
}

/// Kills a process group when dropped, unless its leader was taken out.
struct ProcessGroup(Option<Pid>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // The group may have ended by itself.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Runs a program and keeps its stderr. It gets a process group of its own, all of which is killed
/// if the time runs out or the caller stops waiting. Children of a program that exits live on.
pub async fn run(command: &mut Command, timeout: Duration) -> Result<ChildExit> {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()?;
    let mut group = ProcessGroup(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let stderr = child.stderr.take().context("it has no stderr")?;
    let exit = wait(child, stderr, timeout).await?;
    group.0 = None;
    Ok(exit)
}

/// Runs a program and keeps its stdout. It stays in our process group, so that it can ask for a
/// passphrase on the terminal.
pub async fn read(command: &mut Command, timeout: Duration) -> Result<ChildExit> {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let stdout = child.stdout.take().context("it has no stdout")?;
    wait(child, stdout, timeout).await
}

/// Runs a program and keeps all that it prints. This blocks. The program and its children are
/// killed at the `deadline`.
pub fn output_by(command: &mut std::process::Command, deadline: Instant) -> Result<Output> {
    let command = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.process_group(0).spawn()?;
    let mut group = ProcessGroup(Pid::from_raw(child.id().cast_signed()));
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    let output = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    let output = output.ok().context("it ran out of time")?;
    group.0 = None;
    Ok(output?)
}

async fn wait(
    mut child: Child,
    mut pipe: impl AsyncRead + Send + Unpin + 'static,
    timeout: Duration,
) -> Result<ChildExit> {
    let (writer, output) = watch::channel(Vec::new());
    // The pipe is read to its end, so that no writer blocks or dies of a closed one.
    let reading = tokio::spawn(async move {
        let mut chunk = vec![0; OUTPUT_LIMIT];
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            writer.send_modify(|kept: &mut Vec<u8>| {
                kept.extend(&chunk[..length.min(OUTPUT_LIMIT - kept.len())])
            });
        }
    });
    let status = tokio::time::timeout(timeout, child.wait()).await;
    let status = status
        .ok()
        .with_context(|| format!("it timed out after {} s", timeout.as_secs()))??;
    let _ = tokio::time::timeout(OUTPUT_GRACE, reading).await;
    let output = String::from_utf8_lossy(&output.borrow()).into_owned();
    Ok(ChildExit { status, output })
}

/// A file for a command to read. A pipe that our own death cut short would look like a whole
/// digest.
pub fn as_input(bytes: &[u8]) -> std::io::Result<std::fs::File> {
    let mut input = tempfile::tempfile()?;
    input.write_all(bytes)?;
    input.rewind()?;
    Ok(input)
}
