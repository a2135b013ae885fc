//! A temporary installation: a folder with a config, a maildir and a state.

pub mod bulk;
pub mod fakes;
pub mod mail;
pub mod servers;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub use mail::{Digest, Fallout};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fallout-digest");
pub const FROM_MAILDIR: &str = "[[source]]\nkind = 'maildir'\npath = 'inbox'\n";
pub const TO_MAILDIR: &str =
    "[delivery]\nkind = 'maildir'\npath = 'delivered'\nfrom = 'fallout@example.org'\n";
pub const WATCH_ALL: &str =
    "[[watch]]\nnotify = 'me@example.org'\nports = '*'\nschedule = 'immediate'\nwait = '0s'\n";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(90),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Ignores how the text is wrapped.
#[track_caller]
/// Asserts that a digest counts so many mails, and calls none of them a repeat, muted or over.
pub fn assert_is_about_mails(text: &str, mails: usize) {
    assert!(
        text.lines()
            .any(|line| line.starts_with(&format!("{mails} mail"))),
        "{text}"
    );
    assert!(
        !text.contains("\nThe other ") && !text.contains("what you know"),
        "{text}"
    );
}

pub fn assert_says(text: &str, words: &str) {
    assert!(
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .contains(words),
        "{words:?} is not in:\n{text}"
    );
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort_by_key(|path| {
        (
            path.metadata().and_then(|data| data.modified()).ok(),
            path.clone(),
        )
    });
    paths
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its input need not read it.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        code: output.status.code(),
        out,
        err,
    }
}

/// A process that is stopped when it is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn stop(mut self) -> Option<i32> {
        self.signal(Signal::TERM);
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

pub struct Rig {
    folder: tempfile::TempDir,
    mails: AtomicU32,
}

impl Rig {
    pub fn new() -> Rig {
        // Servers that root starts read it as other users, and their sockets need a short path.
        let folder = tempfile::Builder::new()
            .prefix("fd")
            .permissions(fs::Permissions::from_mode(0o755))
            .tempdir_in("/tmp")
            .unwrap();
        let rig = Rig {
            folder,
            mails: AtomicU32::new(0),
        };
        rig.write("inbox/new/.keep", "");
        rig.write("inbox/cur/.keep", "");
        rig.write("password", "secret\n");
        rig
    }

    /// From a maildir to a maildir, for every port, with `more` added to the config.
    pub fn simple(more: &str) -> Rig {
        let rig = Rig::new();
        rig.configure(&[more, FROM_MAILDIR, TO_MAILDIR, WATCH_ALL]);
        rig
    }

    /// Writes the config of the mails in `fixtures/maildir`, with `top` before it and this
    /// `delivery`.
    pub fn fixtures(&self, top: &str, delivery: &str) {
        let text = fs::read_to_string(project("fixtures/config.toml")).unwrap();
        let text = text
            .replace(
                "\"maildir\"\nsince",
                &format!("{:?}\nsince", project("fixtures/maildir")),
            )
            .replace(
                "\"mirror/",
                &format!("\"{}/", project("fixtures/mirror").display()),
            )
            .replace("state_dir", "#");
        let text = text.replace(
            "[delivery]\nkind = \"stdout\"\nfrom = \"Fallout digest <fallout@example.org>\"",
            delivery,
        );
        self.configure(&[top, &text]);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let (path, partial) = (self.path(name), self.path(".partial"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&partial, contents).unwrap();
        fs::rename(partial, path).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        // Written by another process: a file that one of our threads has open cannot be run.
        let ran = finish(
            Command::new("sh")
                .args(["-c", "cat >\"$0\" && chmod +x \"$0\""])
                .arg(self.path(name)),
            format!("#!/bin/sh\n{body}\n").as_bytes(),
        );
        assert_eq!(ran.code, Some(0));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn configure(&self, parts: &[&str]) {
        self.write(
            "config.toml",
            format!("state_dir = 'state'\n{}", parts.join("\n")),
        );
    }

    /// Delivers a mail into a maildir of this folder.
    pub fn receive_in(&self, maildir: &str, mail: impl AsRef<[u8]>) {
        self.write(
            &format!(
                "{maildir}/new/{}.mail",
                1_000_000 + self.mails.fetch_add(1, Ordering::Relaxed)
            ),
            mail,
        );
    }

    pub fn receive(&self, mail: impl AsRef<[u8]>) {
        self.receive_in("inbox", mail);
    }

    /// `program` in this folder, with this config and none of the user's settings.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.path(""))
            .env("FALLOUT_DIGEST_CONFIG", self.path("config.toml"));
        command
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split(' '));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line), b"")
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(0), "{line}\n{}{}", ran.out, ran.err);
        ran.out
    }

    /// What a command that exits with `code` says on either stream.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(code), "{line}\n{}{}", ran.out, ran.err);
        ran.out + &ran.err
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// The ports of the failures that `list` shows with these filters.
    #[track_caller]
    pub fn listed(&self, filters: &str) -> Vec<String> {
        let failures = self.json(format!("list {filters}").trim());
        failures
            .as_array()
            .unwrap()
            .iter()
            .map(|failure| failure["port"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Starts the daemon, which logs to daemon.log, and waits until it runs.
    pub fn start(&self, command: &mut Command) -> Running {
        let daemon = Running(
            command
                .stderr(fs::File::create(self.path("daemon.log")).unwrap())
                .spawn()
                .unwrap(),
        );
        self.wait_for_log("running with");
        daemon
    }

    pub fn daemon(&self) -> Running {
        self.start(&mut self.command("run"))
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_until(&format!("the log says {words:?}"), || {
            self.read("daemon.log").contains(words)
        });
    }

    pub fn digests(&self) -> Vec<Digest> {
        files_in(&self.path("delivered/new"))
            .iter()
            .map(|path| Digest::parse(fs::read(path).unwrap()))
            .collect()
    }

    /// Runs one pass with everything due, and gives the digests that it delivered.
    #[track_caller]
    pub fn send_now(&self) -> Vec<Digest> {
        let before: Vec<_> = self
            .digests()
            .into_iter()
            .map(|digest| digest.raw)
            .collect();
        self.ok("run --once --send-now");
        self.digests()
            .into_iter()
            .filter(|digest| !before.contains(&digest.raw))
            .collect()
    }

    /// The text of the one digest that a pass delivers.
    #[track_caller]
    pub fn one_digest(&self) -> String {
        let mut digests = self.send_now();
        assert_eq!(
            digests.len(),
            1,
            "{:?}",
            digests
                .iter()
                .map(|digest| &digest.text)
                .collect::<Vec<_>>()
        );
        digests.remove(0).text
    }

    #[track_caller]
    pub fn wait_for_digest(&self, words: &str) -> Digest {
        let find = || {
            self.digests()
                .into_iter()
                .find(|digest| digest.text.contains(words))
        };
        wait_until(&format!("a digest says {words:?}"), || find().is_some());
        find().unwrap()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "daemon.log:\n{}\ndovecot.log:\n{}",
                self.read("daemon.log"),
                self.read("dovecot.log")
            );
        }
    }
}
