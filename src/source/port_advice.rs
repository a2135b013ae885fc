//! Reads the ports tree for what it can add to the advice on an error: the line that declares a
//! missing dependency, and whatever in the failing port speaks against the usual advice.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::ports_tree::{SCAN_DEADLINE, origins, read_file, too_slow};
use super::providers::{DependencyLine, ProviderSearch, is_of_base_system};
use crate::diagnose::{Lack, Remedy, Thing};
use crate::poudriere::makefile::Makefile;
use crate::present::advice::{TreeAdvice, TreeQuestion};

/// The port that has failed.
struct FailingPort {
    makefile: Makefile,
    /// The text of its Makefiles, with each assignment on one line and no comments.
    text: String,
}

/// Answers each question. This blocks, and reads the whole tree once if anything is missing.
pub fn answer(root: &Path, questions: &[TreeQuestion]) -> Result<Vec<TreeAdvice>> {
    let read = |path: &str| Some(read_file(&root.join(path)).ok()?.0);
    let lacks = BTreeSet::from_iter(
        questions
            .iter()
            .filter_map(|question| question.lack.as_ref()),
    );
    let all = if lacks.is_empty() {
        BTreeSet::new()
    } else {
        BTreeSet::from_iter(origins(root)?)
    };
    let (mut search, deadline) = (ProviderSearch::new(lacks), Instant::now() + SCAN_DEADLINE);
    let needs_files = search.needs_files();
    for origin in &all {
        ensure!(Instant::now() < deadline, "{}", too_slow());
        search.read_origin(origin);
        for file in ["Makefile", "pkg-plist"]
            .into_iter()
            .filter(|_| needs_files)
        {
            search.read_file(
                origin,
                &read(&format!("{origin}/{file}")).unwrap_or_default(),
                file == "Makefile",
            );
        }
    }
    let providers = search.finish(|origin| all.contains(origin));
    let answer = |question: &TreeQuestion| {
        let Some(port) = FailingPort::read(&question.port, &read) else {
            return question.usual_answer();
        };
        let provided = question
            .lack
            .as_ref()
            .and_then(|lack| Some((lack, providers.get(lack)?)));
        let step = match provided {
            Some((_, provider)) if *provider == question.port => None,
            Some((lack, provider)) => port.to_depend_on(
                provider,
                lack,
                DependencyLine::to(provider, lack, &read),
                question.remedy,
            ),
            None if question.lack.as_ref().is_some_and(is_of_base_system) => None,
            None => question.usual.as_ref().and_then(|usual| {
                port.fitted(usual, root.join(&question.port).join("pkg-plist").exists())
            }),
        };
        let patch = question
            .file
            .as_ref()
            .and_then(|file| patch_of(&root.join(&question.port), file));
        let patch =
            patch.map(|patch| format!("The port's files/{patch} changes the file that fails."));
        let www = port.makefile.value("WWW");
        TreeAdvice {
            step,
            remarks: Vec::from_iter(patch),
            upstream: www.and_then(|links| crate::intake::link(links.split_whitespace().next()?)),
        }
    };
    Ok(questions.iter().map(answer).collect())
}

impl FailingPort {
    fn read(origin: &str, read: &dyn Fn(&str) -> Option<String>) -> Option<FailingPort> {
        // The name is from a mail, and must not lead out of the tree.
        let is_origin = origin.matches('/').count() == 1
            && origin
                .split('/')
                .all(|part| part.starts_with(char::is_alphanumeric));
        let makefile = is_origin
            .then(|| Makefile::of_port(origin, &mut |path| read(path).map(Rc::from)))??;
        let all = String::from_iter(makefile.files.iter().filter_map(|file| read(file)))
            .replace("\\\n", " ");
        let text = Vec::from_iter(all.lines().filter_map(|line| line.split('#').next())).join("\n");
        Some(FailingPort { makefile, text })
    }

    /// The words that it gives to the variables whose names end in this way, under any option.
    fn words<'a>(&'a self, variable: &'a str) -> impl Iterator<Item = &'a str> {
        let assigned = self.text.lines().filter_map(|line| line.split_once('='));
        assigned
            .filter(move |(name, _)| {
                name.trim_end_matches(['+', '?', ' ', '\t'])
                    .ends_with(variable)
            })
            .flat_map(|(_, value)| value.split_whitespace())
    }

    fn uses(&self, word: &str) -> bool {
        self.words("USES")
            .any(|own| own.split(':').next() == word.split(':').next())
    }

    fn to_depend_on(
        &self,
        provider: &str,
        lack: &Lack,
        line: DependencyLine,
        remedy: Option<Remedy>,
    ) -> Option<String> {
        let names_provider = |entry: &&str| entry.split([':', '@']).nth(1) == Some(provider);
        let declared = self
            .words("LIB_DEPENDS")
            .chain(self.words("BUILD_DEPENDS"))
            .find(names_provider);
        let is_declared = match &line {
            DependencyLine::Uses(word, None) => self.uses(word),
            DependencyLine::Uses(word, Some(component)) => self
                .words(&format!("USE_{}", word.to_uppercase()))
                .any(|own| own == component),
            _ => false,
        };
        if remedy == Some(Remedy::DependsLine) {
            let entry = format!("lib{}.so:{provider}", lack.name);
            return declared.filter(|old| *old != entry).map(|old| {
                format!(
                    "The port no longer has the library of `{old}`. Write `{entry}` in its place."
                )
            });
        }
        if is_declared || declared.is_some() {
            let word = match lack.thing {
                Thing::Header => "localbase",
                Thing::Library => "localbase:ldflags",
                _ => return None,
            };
            return (!self.uses(word)).then(|| format!("The port declares {provider} already, so the build may lack its path. Try `USES+={word}`."));
        }
        Some(match line {
            DependencyLine::Uses(word, None) => format!("Add `USES+={word}`."),
            DependencyLine::Uses(word, Some(component)) => format!(
                "Add `USES+={word}` and `USE_{}+={component}`.",
                word.to_uppercase()
            ),
            DependencyLine::Library(entry) => format!("Add `LIB_DEPENDS+= {entry}`."),
            DependencyLine::Build(entry) => format!("Add `BUILD_DEPENDS+= {entry}`."),
            DependencyLine::SomeLibrary => format!(
                "{provider} provides it. Add that to LIB_DEPENDS, with the library that the port links."
            ),
        })
    }

    /// The usual advice, as far as it fits this port.
    fn fitted(&self, usual: &str, has_plist: bool) -> Option<String> {
        if usual.contains("LTO_UNSAFE")
            && (!self.uses("cargo") || self.makefile.may_set("LTO_UNSAFE"))
        {
            return None;
        }
        if usual.contains("Turn off LTO for the Rust")
            && self.uses("cargo")
            && !self.makefile.may_set("LTO_UNSAFE")
        {
            return Some(format!(
                "{usual} For the framework's own, set `LTO_UNSAFE=yes`."
            ));
        }
        let is_list_generated = self.words("USE_PYTHON").any(|word| word == "autoplist");
        if !has_plist && is_list_generated && usual.contains("pkg-plist") {
            return None;
        }
        if !has_plist && self.makefile.may_set("PLIST_FILES") {
            return Some(usual.replace("pkg-plist", "PLIST_FILES"));
        }
        // Advice that offers a setting ends in "Or set `NAME=value` …", or in ", or set
        // `NAME=value` …".
        let offered = usual
            .rsplit_once(" Or set `")
            .or(usual.rsplit_once(", or set `"))
            .and_then(|(step, rest)| {
                let (variable, value) = rest.split_once('`')?.0.split_once('=')?;
                // A warning that is turned off is no error either.
                let silenced = value.replace("-Wno-error=", "-Wno-");
                let mut words = self.words(variable.trim_end_matches('+'));
                Some((step, words.find(|own| *own == value || *own == silenced)?))
            });
        Some(offered.map_or(usual.to_owned(), |(step, value)| {
            format!(
                "{}. The port sets `{value}` already.",
                step.trim_end_matches('.')
            )
        }))
    }
}

/// The name of the port's one patch that changes this source file.
fn patch_of(port: &Path, file: &str) -> Option<String> {
    // A patch names its file from the source's top folder, which lies in the work folder.
    let in_work = file
        .rsplit_once("/work")
        .filter(|(_, rest)| rest.starts_with(['/', '-']));
    let in_source = in_work.and_then(|(_, rest)| rest.splitn(3, '/').nth(2));
    let file = Path::new(in_source.unwrap_or(file).trim_start_matches(['.', '/']));
    let changes_it = |text: &str| {
        let mut patched = text
            .lines()
            .filter_map(|line| line.strip_prefix("+++ ")?.split_whitespace().next())
            .map(Path::new);
        patched.any(|path| file == path || (file.ends_with(path) && path.iter().count() > 1))
    };
    let patches = std::fs::read_dir(port.join("files"))
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("patch-"));
    let found = patches
        .filter(|entry| read_file(&entry.path()).is_ok_and(|(text, _)| changes_it(&text)))
        .map(|entry| entry.file_name())
        .min()?;
    Some(crate::mail::name(&found.to_string_lossy()))
}
