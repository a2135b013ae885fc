//! Works out a port's variables from the text of its Makefile and of the files that it includes.
//!
//! make is never run. `=`, `?=`, `:=` and `+=` apply in make's order, so a master's `MAINTAINER=`
//! overrides its slave's, and its `MAINTAINER?=` does not. The framework under `Mk/` is not read.
//! A value that depends on it, or on a command, is unknown.

use regex::Regex;
use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

/// The tree's place in the paths that Makefiles build. No real folder is meant.
const ROOT: &str = "/ports";
/// Real ports nest three includes or variables. This ends a circle.
const DEPTH_LIMIT: usize = 12;
/// Real ports include a few files. This ends a file that includes itself twice.
const FILE_LIMIT: usize = 64;
/// A longer value is taken as unknown, so that variables that double each other end soon.
const VALUE_LIMIT: usize = 16 << 10;

/// Gives the text of the file at a path within the tree, such as `www/foo/Makefile`.
pub type ReadFile<'a> = dyn FnMut(&str) -> Option<Rc<str>> + 'a;

/// What a port's Makefile comes to.
#[derive(Default)]
pub struct Makefile {
    /// Each variable's text before expansion, or `None` if it is set to something unknown.
    variables: HashMap<String, Option<String>>,
    /// What the last `MASTERDIR?=` would have set, had a slave not set it before.
    overridden_master: Option<String>,
    /// The files that were read, by their paths within the tree. The port's own Makefile is first.
    pub files: Vec<String>,
    /// It has included the framework, as every whole port does.
    pub has_framework: bool,
    /// One of its files is missing or empty.
    pub lacks_file: bool,
}

/// Whether the lines of a branch of an `.if` count: `None` if that cannot be told.
type Truth = Option<bool>;

/// An `.if` or `.for` that has not ended.
struct Block {
    holds: Truth,
    earlier_branch_held: Truth,
}

fn either(one: Truth, other: Truth) -> Truth {
    match (one, other) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        _ => one.and(other),
    }
}

fn not(truth: Truth) -> Truth {
    truth.map(|holds| !holds)
}

fn both(one: Truth, other: Truth) -> Truth {
    not(either(not(one), not(other)))
}

impl Makefile {
    /// Reads the port with this origin. Returns `None` if it has no Makefile.
    pub fn of_port(origin: &str, read: &mut ReadFile) -> Option<Makefile> {
        let path = format!("{origin}/Makefile");
        let text = read(&path)?;
        let mut makefile = Makefile::default();
        makefile.set(".CURDIR", Some(format!("{ROOT}/{origin}")));
        makefile.set("PORTSDIR", Some(ROOT.into()));
        makefile.read_file(path, &text, Some(true), read);
        Some(makefile)
    }

    /// The variable's value, if it is set and known.
    pub fn value(&self, name: &str) -> Option<String> {
        Some(self.expand(self.text(name)?, 0)?.trim().to_owned())
    }

    /// The variable's text with its references to others left as they are.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.as_deref()
    }

    /// Returns whether the variable may be set, even if to something unknown.
    pub fn may_set(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// The names of the marks that it surely sets, sorted.
    pub fn marks(&self) -> Vec<String> {
        let is_mark = |name: &&String| {
            ["BROKEN", "IGNORE", "FORBIDDEN"].contains(&name.split('_').next().unwrap_or_default())
        };
        let mut marks = Vec::from_iter(
            self.variables
                .keys()
                .filter(is_mark)
                .filter(|name| self.text(name).is_some())
                .cloned(),
        );
        marks.sort();
        marks
    }

    fn set(&mut self, name: &str, text: Option<String>) {
        let text = text.filter(|text| text.len() <= VALUE_LIMIT);
        self.variables.insert(name.to_owned(), text);
    }

    /// `is_included` says whether the line that includes this file counts.
    fn read_file(&mut self, path: String, text: &str, is_included: Truth, read: &mut ReadFile) {
        let folder = format!("{ROOT}/{}", path.rsplit_once('/').unwrap_or_default().0);
        self.files.push(path);
        self.lacks_file |= text.trim().is_empty();
        let mut blocks: Vec<Block> = Vec::new();
        // A line that starts with a tab is a command of some target.
        for line in text
            .replace("\\\n", " ")
            .lines()
            .filter(|line| !line.starts_with('\t'))
        {
            let line = with_braces(without_comment(line));
            let line = &*line;
            let counts = blocks
                .iter()
                .map(|block| block.holds)
                .fold(is_included, both);
            let Some(directive) = line.strip_prefix('.').map(str::trim_start) else {
                self.assign(line, counts);
                continue;
            };
            let word_length = directive
                .bytes()
                .take_while(|c| c.is_ascii_lowercase() || *c == b'-');
            let (word, argument) = directive.split_at(word_length.count());
            match word {
                "include" | "sinclude" | "-include" if counts != Some(false) => {
                    self.include(argument.trim(), &folder, counts, word != "include", read)
                }
                "undef" if counts == Some(true) => drop(self.variables.remove(argument.trim())),
                _ => self.follow_condition(word, argument.trim(), &mut blocks),
            }
        }
    }

    fn follow_condition(&self, directive: &str, argument: &str, blocks: &mut Vec<Block>) {
        let holds = || match directive.trim_start_matches("el") {
            "if" => self.condition(argument),
            "ifdef" => self.is_defined(argument),
            "ifndef" => not(self.is_defined(argument)),
            _ => None,
        };
        if directive.starts_with("if") || directive == "for" {
            let earlier_branch_held = Some(false);
            blocks.push(Block {
                holds: holds(),
                earlier_branch_held,
            });
        } else if directive.starts_with("end") {
            blocks.pop();
        } else if let Some(block) = blocks.last_mut().filter(|_| directive.starts_with("el")) {
            block.earlier_branch_held = either(block.earlier_branch_held, block.holds);
            let own = if directive == "else" {
                Some(true)
            } else {
                holds()
            };
            block.holds = both(not(block.earlier_branch_held), own);
        }
    }

    /// Judges tests of `defined`, `empty` and equality, joined by `&&` and `||` without brackets.
    fn condition(&self, text: &str) -> Truth {
        let test = |test: &str| {
            let test = test.trim();
            let plain = test.trim_start_matches('!').trim_start();
            if let Ok(number) = plain.parse::<u32>() {
                return Some((number != 0) != test.starts_with('!'));
            } else if let Some(name) = plain.strip_prefix("empty(") {
                let value = self.expand(&format!("${{{}}}", name.strip_suffix(')')?), 0)?;
                return Some(value.trim().is_empty() != test.starts_with('!'));
            } else if let Some(name) = plain.strip_prefix("defined(") {
                let is_defined = self.is_defined(name.strip_suffix(')')?);
                return Some(is_defined? != test.starts_with('!'));
            }
            let (one, other) = test.split_once("==").or(test.split_once("!="))?;
            let [one, other] =
                [one, other].map(|side| self.expand(side.trim().trim_matches('"'), 0));
            Some((one? == other?) == test.contains("=="))
        };
        let all = |tests: &str| tests.split("&&").map(test).fold(Some(true), both);
        let has_brackets = text
            .replace("defined(", "")
            .replace("empty(", "")
            .contains('(');
        text.split("||")
            .map(all)
            .fold(Some(false), either)
            .filter(|_| !has_brackets)
    }

    fn is_defined(&self, name: &str) -> Truth {
        match self.variables.get(name) {
            Some(text) => text.as_ref().map(|_| true),
            // The framework defines many, and so do make and poudriere, all in capitals.
            None if self.has_framework || name.contains('$') => None,
            None => ["PACKAGE_BUILDING", "BATCH", "FLAVOR"]
                .iter()
                .all(|set| *set != name)
                .then_some(false),
        }
    }

    fn assign(&mut self, line: &str, counts: Truth) {
        let Some((left, text)) = line.split_once('=').filter(|_| counts != Some(false)) else {
            return;
        };
        let name = left.trim_end_matches(['?', ':', '+', '!']);
        let (operator, name, text) = (&left[name.len()..], name.trim(), text.trim());
        let text = match (operator, self.variables.get(name)) {
            ("?", Some(_)) if name == "MASTERDIR" => {
                return self.overridden_master = Some(text.to_owned());
            }
            ("?", Some(_)) => return,
            _ if counts.is_none() => None,
            ("+", Some(old)) => old.as_ref().map(|old| format!("{old} {text}")),
            (":", _) => self.expand(text, 0),
            ("!", _) => None,
            _ => Some(text.to_owned()),
        };
        self.set(name, text);
    }

    /// Reads the file that an `.include` names. `folder` holds the file with that line.
    fn include(
        &mut self,
        argument: &str,
        folder: &str,
        counts: Truth,
        is_optional: bool,
        read: &mut ReadFile,
    ) {
        let name = argument.trim_matches(['"', '<', '>']);
        if name.starts_with("bsd.") || name.contains("/Mk/") {
            self.has_framework |= name.contains("bsd.port.");
            return;
        }
        let own_folder = self.value(".CURDIR").unwrap_or_default();
        let name = self.expand(&name.replace("${.PARSEDIR}", folder), 0);
        let paths = name
            .iter()
            .flat_map(|name| [folder, &own_folder].map(|base| within_tree(base, name)));
        let found = paths.flatten().find_map(|path| Some((read(&path)?, path)));
        match found.filter(|_| self.files.len() < FILE_LIMIT) {
            // A master that is a slave itself cannot mean to include its own Makefile.
            Some((_, path))
                if self.files.last() == Some(&path) && self.overridden_master.is_some() =>
            {
                let master = self.overridden_master.take();
                self.set("MASTERDIR", master);
                self.include(argument, folder, counts, is_optional, read)
            }
            Some((text, path)) => self.read_file(path, &text, counts, read),
            // Such a file holds local settings, or what the framework has generated.
            None if is_optional || counts.is_none() || self.has_framework => {}
            None => {
                // The file may have overridden anything.
                self.lacks_file = true;
                self.variables.values_mut().for_each(|text| *text = None);
            }
        }
    }

    /// Replaces each `${NAME}` in a text. Returns `None` if one of them is unknown.
    fn expand(&self, mut text: &str, depth: usize) -> Option<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            let mut open = 1;
            let end = rest.find(|c| {
                open += i32::from(c == '{') - i32::from(c == '}');
                open == 0
            });
            let (reference, after) = rest.split_at(end.filter(|_| depth < DEPTH_LIMIT)?);
            let reference = self.expand(reference, depth + 1)?;
            let mut parts = reference.split(':');
            let own = match parts.next()? {
                name if self.may_set(name) => self.text(name)?,
                "MASTERDIR" => "${.CURDIR}",
                "FILESDIR" => "${MASTERDIR}/files",
                _ => return None,
            };
            expanded.extend([
                before,
                &parts.try_fold(self.expand(own, depth + 1)?, modified)?,
            ]);
            text = Some(&after[1..]).filter(|_| expanded.len() <= VALUE_LIMIT)?;
        }
        Some(expanded + text)
    }
}

/// Applies one of the modifiers with which ports name their masters, such as `H` in `${.CURDIR:H}`.
fn modified(value: String, modifier: &str) -> Option<String> {
    match Vec::from_iter(modifier.split(modifier.chars().nth(1).unwrap_or('/')))[..] {
        _ if modifier == "tl" => Some(value.to_lowercase()),
        ["H"] => Some(value.rsplit_once('/')?.0.to_owned()),
        ["T"] => Some(value.rsplit('/').next()?.to_owned()),
        ["S" | "C", old, new, ""]
            if old.ends_with('$')
                && old
                    .matches(|c: char| !c.is_alphanumeric() && c != '-')
                    .count()
                    == 1 =>
        {
            Some(
                value
                    .strip_suffix(old.trim_end_matches('$'))
                    .map_or(value.clone(), |start| format!("{start}{new}")),
            )
        }
        [kind @ ("S" | "C"), old, new, flags @ ("" | "g")] if !old.is_empty() => {
            let special = if kind == "S" {
                "^$&\\"
            } else {
                "^$&\\.*+?[]()|{}"
            };
            let is_literal = !old.contains(|c| special.contains(c)) && !new.contains(['&', '\\']);
            let times = if flags == "g" { usize::MAX } else { 1 };
            is_literal.then(|| value.replacen(old, new, times))
        }
        _ => None,
    }
}

/// Resolves a file's name against a folder. Returns `None` if that leads out of the tree.
fn within_tree(folder: &str, name: &str) -> Option<String> {
    let base = if name.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in base.split('/').chain(name.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()?),
            _ => steps.push(step),
        }
    }
    let (root, rest) = steps.split_first()?;
    (*root == &ROOT[1..]).then(|| rest.join("/"))
}

/// make reads `$(NAME)` as `${NAME}`.
fn with_braces(line: &str) -> Cow<'_, str> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\(([^()]*)\)").expect("the pattern is valid"));
    if line.contains("$(") {
        REFERENCE.replace_all(line, "$${$1}")
    } else {
        line.into()
    }
}

fn without_comment(line: &str) -> &str {
    let mut signs = line.match_indices('#').map(|(at, _)| &line[..at]);
    signs.find(|before| !before.ends_with('\\')).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The maintainer of `a/port`, given its Makefile and that of `b/master14`.
    fn maintainer(own: &str, master: &str) -> Option<String> {
        let mut read = |path: &str| match path {
            "a/port/Makefile" => Some(own.into()),
            "b/master14/Makefile" => Some(master.into()),
            "b/master14/common.mk" => Some("MAINTAINER?=\tcommon".into()),
            "c/top/Makefile" => Some("MAINTAINER=\ttop".into()),
            _ => None,
        };
        Makefile::of_port("a/port", &mut read)?.value("MAINTAINER")
    }

    #[test]
    fn assignments_apply_in_makes_order_across_includes() {
        let slave = "MASTERDIR=\t${.CURDIR}/../../b/master14\n.include \"${MASTERDIR}/Makefile\"\n";
        let with_own = format!("MAINTAINER=\town # since May\n{slave}");
        for (own, master, expected) in [
            (slave, "MAINTAINER=\tmaster", "master"),
            (&with_own, "MAINTAINER=\tmaster", "master"),
            (&with_own, "MAINTAINER?=\tmaster", "own"),
            (
                &with_own,
                ".if ${ARCH} == i386\nMAINTAINER?=\tmaster\n.endif",
                "own",
            ),
            (
                &with_own,
                ".if !defined(MASTERDIR)\nMAINTAINER=\tmaster\n.endif",
                "own",
            ),
            (
                slave,
                ".if defined(X)\nMAINTAINER=x\n.else\nMAINTAINER=y\n.endif",
                "y",
            ),
            (slave, ".include \"common.mk\"", "common"),
            (".include \"$(.CURDIR:H:H)/c/top/Makefile\"", "", "top"),
            (
                "D=c/tip\n.include \"${PORTSDIR}/${D:S/ip$/op/}/Makefile\"",
                "",
                "top",
            ),
            (
                "MAINTAINER=own\n.if 0 || empty(MAINTAINER)\nMAINTAINER=x\n.endif",
                "",
                "own",
            ),
            (
                slave,
                "MASTERDIR?=\t${PORTSDIR}/c/top\n.include \"${MASTERDIR}/Makefile\"",
                "top",
            ),
            (
                slave,
                "MAINTAINER=\t${TEAM}@b\nTEAM=\\\n\tteam\nx:\n\tMAINTAINER=x",
                "team@b",
            ),
            (
                "V?=\t1.4\n.include \"${.CURDIR:H:H}/b/master${V:S/.//}/Makefile\"",
                "MAINTAINER=\tmaster",
                "master",
            ),
        ] {
            assert_eq!(
                maintainer(own, master).as_deref(),
                Some(expected),
                "{own}\n{master}"
            );
        }
    }

    #[test]
    fn what_would_take_make_is_unknown() {
        for own in [
            "MAINTAINER=\t${TEAM}@example.org",
            "MAINTAINER!=\twhoami",
            "MAINTAINER=\ta\n.if ${ARCH} == i386\nMAINTAINER=\tb\n.endif",
            "MAINTAINER=\ta\n.include \"${.CURDIR}/../${DEFAULT}/Makefile\"",
            "MAINTAINER=\ta\n.include \"../../../ports/../etc/make.conf\"",
            "MAINTAINER=\t${MAINTAINER}${MAINTAINER}",
            "MAINTAINER=\ta\n.include \"Makefile\"\n.include \"Makefile\"\nMAINTAINER+=\t${",
        ] {
            assert_eq!(maintainer(own, ""), None, "{own}");
        }
    }
}
