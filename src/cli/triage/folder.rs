//! Reads a run's folder: finds its logs, and diagnoses them on every core.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use url::Url;

use crate::base::unpack::{peek, unpack};
use crate::diagnose::Diagnoser;
use crate::fetch::log;
use crate::source::build_folder::read_data;
use crate::system::files;
use crate::triage::{LogFile, Run, RunBuild};

/// poudriere puts its web pages beside the logs.
const NO_LOGS: [&str; 8] = ["html", "json", "css", "js", "png", "ico", "svg", "gif"];

/// A log that can be read may still be of no finished build.
type LogResult = Result<Option<RunBuild>>;

pub struct Folder {
    root: PathBuf,
    base_url: Option<Url>,
    /// The build's own folder, if `root` is its `logs` or `logs/errors`, and else `root`.
    build: PathBuf,
    files: Vec<PathBuf>,
}

/// What the reading of folders shares.
pub struct FolderReader<'a> {
    pub diagnoser: &'a Diagnoser,
    pub progress: &'a ProgressBar,
    /// Each file that was passed over, with the reason.
    pub passed_over: Vec<String>,
}

impl FolderReader<'_> {
    fn pass_over(&mut self, path: &Path, why: &anyhow::Error) {
        self.passed_over
            .push(format!("{}: {why:#}", path.display()));
    }
}

impl Folder {
    pub fn open(root: &Path, base_url: Option<&Url>, reading: &mut FolderReader) -> Result<Folder> {
        ensure!(
            !root.is_file(),
            "{} is a file; `triage` takes a folder, and `analyze` a file",
            root.display()
        );
        let real = root
            .canonicalize()
            .with_context(|| format!("cannot read the folder {}", root.display()))?;
        let logs = real.ancestors().take(2).find(|folder| {
            folder.ends_with("logs") && (*folder == real || real.ends_with("errors"))
        });
        let mut folder = Folder {
            build: logs.and_then(Path::parent).unwrap_or(&real).to_owned(),
            root: root.to_owned(),
            base_url: base_url.cloned(),
            files: Vec::new(),
        };
        folder
            .list(root, reading)
            .with_context(|| format!("cannot read the folder {}", root.display()))?;
        folder.files.sort();
        reading.progress.inc_length(folder.files.len() as u64);
        Ok(folder)
    }

    /// Links to folders are not followed, since poudriere's `latest` would repeat a whole build.
    fn list(&mut self, folder: &Path, reading: &mut FolderReader) -> Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, path, kind) = (entry.file_name(), entry.path(), entry.file_type()?);
            let is_page = path
                .extension()
                .is_some_and(|end| NO_LOGS.iter().any(|known| end == *known));
            // `errors/` and its like have links to the logs beside them, or after a download,
            // copies.
            let is_repeat = ["errors", "ignored", "built", "fetched"]
                .iter()
                .any(|sub| folder.ends_with(sub))
                && folder.with_file_name(&name).is_file();
            if name.as_encoded_bytes().starts_with(b".") || is_page || is_repeat {
                continue;
            }
            if kind.is_dir() {
                self.list(&path, reading)
                    .unwrap_or_else(|why| reading.pass_over(&path, &why));
            } else if kind.is_file() || !path.is_dir() {
                self.files.push(path);
            }
        }
        Ok(())
    }

    pub fn read(&self, reading: &mut FolderReader) -> Result<Run> {
        let data = read_data(&self.build)
            .inspect_err(|why| reading.pass_over(&self.build.join(".data.json"), why));
        let run = Run::new(data.ok().flatten().unwrap_or_default());
        let mut builds = Vec::with_capacity(self.files.len());
        for (path, result) in self.read_logs(&run, reading)? {
            match result {
                Ok(build) => builds.extend(build),
                Err(why) => reading.pass_over(path, &why),
            }
        }
        let run = run.with(builds);
        ensure!(
            !run.is_empty(),
            "{} holds no log of a finished build",
            self.root.display()
        );
        Ok(run)
    }

    /// The results come in the order of the files, whichever thread read them.
    fn read_logs(&self, run: &Run, reading: &FolderReader) -> Result<Vec<(&PathBuf, LogResult)>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut results = Vec::new();
            while let Some(path) = self.files.get(next.fetch_add(1, Ordering::Relaxed)) {
                let result =
                    crate::system::fault::contain(|| self.read_log(path, run, reading.diagnoser));
                results.push((path, result.unwrap_or_else(|bug| Err(anyhow!("it {bug}")))));
                reading.progress.inc(1);
            }
            results
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            let mut results = Vec::new();
            for thread in threads {
                results.extend(
                    thread
                        .join()
                        .map_err(|_| anyhow!("a thread that reads logs has died"))?,
                );
            }
            results.sort_by_key(|(path, _)| *path);
            Ok(results)
        })
    }

    fn read_log(&self, path: &Path, run: &Run, diagnoser: &Diagnoser) -> LogResult {
        let file = files::open_inside(&self.build, path)?;
        let modified = files::modified(&file.metadata()?);
        let (start, mut text) = peek(unpack(file)?, 256)?;
        ensure!(!start.is_empty(), "it is empty");
        ensure!(!log::is_html(&start), "it is a web page");
        ensure!(!start.contains(&0), "it is not text");
        let inside = path
            .strip_prefix(&self.root)?
            .to_string_lossy()
            .into_owned();
        let file = LogFile {
            url: self.base_url.as_ref().map(|base| link(base, &inside)),
            path: inside,
            modified,
        };
        let analysis = log::diagnose_only(&mut text, diagnoser, run.known(&file))?;
        Ok(RunBuild::of_log(file, analysis)?)
    }
}

fn link(base: &Url, path: &str) -> String {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path.split('/'));
    }
    url.into()
}
