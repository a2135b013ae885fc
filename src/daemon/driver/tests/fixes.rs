//! Follows a fix through wrong tries, reverts, marks and other errors, with git known.

use serde_json::json;

use super::fake::BUILDER;
use super::*;
use crate::intake::Branch;
use crate::poudriere::mark_line::MarkLine;
use crate::poudriere::tree::{TreeEntry, TreePort};
use crate::source::git::{Heads, LoggedCommit};
use crate::track::NextStep;
use crate::track::commits::{Commit, Edit, Position, QuarterlyBranch};

const PORT: &str = "a/one";
const QUARTERLY: &str = I386;
const ARM: &str = "151arm64-default";
const FULL_DISK: &str = "cc: error: write: No space left on device";

fn hash(commit: char) -> String {
    commit.to_string().repeat(40)
}

impl Timeline {
    /// The port has failed on these jails with commit `a`, at which quarterly was cut. That is told.
    fn in_git_on(jails: &[&str]) -> Timeline {
        let mut timeline = Timeline::new(DAILY);
        timeline.change('a');
        let branch = QuarterlyBranch {
            name: "2026Q4".into(),
            cut: Position(1),
        };
        timeline.write(|store| store.set_git_heads(&Heads::default(), Some(branch)));
        jails
            .iter()
            .for_each(|jail| timeline.try_on(jail, 'a', HEADER));
        timeline.tomorrow();
        timeline
    }

    fn commit(&mut self, name: char, edit: Edit, reverts: Option<char>) {
        self.now = self.now + HOUR;
        let commit = Commit {
            time: self.now,
            subject: format!("Edit {name}"),
            reverts: reverts.map(hash),
            ..Commit::named(&hash(name))
        };
        let edits = [(PORT.to_owned(), edit)].into();
        self.write(|store| store.add_commits(Position(1), vec![LoggedCommit { commit, edits }]));
        self.run(Mode::Preview);
    }

    fn change(&mut self, name: char) {
        self.revert(name, None);
    }

    fn revert(&mut self, name: char, reverts: Option<char>) {
        let edit = Edit {
            is_change: true,
            ..Edit::default()
        };
        self.commit(name, edit, reverts);
    }

    /// A jail builds a commit, and fails unless the `error` is empty.
    fn try_on(&mut self, jail: &str, commit: char, error: &str) {
        self.now = self.now + HOUR;
        let (time, build) = (self.now, format!("b{}", self.now.0 / 1000));
        let list = if error.is_empty() { "built" } else { "failed" };
        let data = json!({ "ports": { list: [{ "origin": PORT, "pkgname": "one-1.0", "phase": "build" }] } });
        self.world.publish_at(
            &format!("{BUILDER}{jail}/"),
            &build,
            (time - MINUTE, Some(time)),
            data,
        );
        if error.is_empty() {
            let log = format!(
                "port directory: /usr/ports/{PORT}\nPort dir last git commit: {}\n====<phase: build>====\n",
                hash(commit)
            );
            self.world
                .logs
                .insert(format!("{BUILDER}{jail}/{build}/logs/one-1.0.log"), log);
        } else {
            self.world.mail(
                time,
                &mail(PORT, jail, error, time).replace("c0ffee", &hash(commit)),
            );
        }
        self.now = self.now + 5 * HOUR;
        self.run(Mode::Preview);
    }

    /// Tomorrow's digest, with single spaces between its words.
    #[track_caller]
    fn next_words(&mut self) -> String {
        Vec::from_iter(self.tomorrow().split_whitespace()).join(" ")
    }

    fn next_step(&self) -> Option<NextStep> {
        let failures = self.read(Store::unsettled_failures);
        failures.iter().filter_map(Failure::next_step).min()
    }
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in {text}");
}

#[test]
fn the_fix_that_held_is_named_and_its_merge_has_the_try_before_it() {
    let mut timeline = Timeline::in_git_on(&[AMD64, ARM, QUARTERLY]);
    timeline.change('b');
    timeline.try_on(AMD64, 'b', "");
    assert_has(&timeline.next_words(), "FIXED a/one on latest, by bbbbbbb");
    timeline.try_on(ARM, 'b', HEADER);
    assert_has(&timeline.next_words(), "NOT FIXED");
    timeline.change('c');
    timeline.try_on(ARM, 'c', "");
    assert_has(&timeline.next_words(), "FIXED a/one on latest, by ccccccc");
    timeline.try_on(QUARTERLY, 'a', HEADER);
    assert_has(
        &timeline.next_words(),
        "git cherry-pick -x bbbbbbbbbbbb cccccccccccc",
    );
}

#[test]
fn a_reverted_commit_is_neither_awaited_nor_merged() {
    let mut timeline = Timeline::in_git_on(&[AMD64, QUARTERLY]);
    timeline.change('b');
    assert_eq!(timeline.next_step(), Some(NextStep::Wait));
    timeline.revert('c', Some('b'));
    assert_eq!(timeline.next_step(), Some(NextStep::Fix));
    timeline.try_on(AMD64, 'c', HEADER);
    assert!(timeline.after(days(1)).is_empty());
    timeline.change('d');
    timeline.try_on(AMD64, 'd', "");
    assert_eq!(timeline.next_step(), Some(NextStep::Merge));
    timeline.revert('e', Some('d'));
    assert_eq!(timeline.next_step(), Some(NextStep::Fix));
}

#[test]
fn a_mark_is_awaited_only_where_it_holds_and_is_no_try_at_a_fix() {
    let mark = || Edit {
        is_change: false,
        marks: Vec::from_iter(MarkLine::new("BROKEN_aarch64", "fails")),
    };
    let mut timeline = Timeline::in_git_on(&[ARM]);
    timeline.commit('b', mark(), None);
    assert_eq!(timeline.next_step(), Some(NextStep::Wait));
    let mut timeline = Timeline::in_git_on(&[AMD64, ARM]);
    timeline.commit('b', mark(), None);
    assert_eq!(timeline.next_step(), Some(NextStep::Fix));
    timeline.try_on(AMD64, 'b', HEADER);
    assert!(timeline.after(days(1)).is_empty());
}

#[test]
fn a_fix_is_told_once_although_another_error_came_between() {
    for between in [FULL_DISK, SYMBOL] {
        let mut timeline = Timeline::in_git_on(&[AMD64, ARM]);
        timeline.change('b');
        timeline.try_on(AMD64, 'b', between);
        timeline.tomorrow();
        timeline.change('c');
        timeline.try_on(AMD64, 'c', "");
        let text = timeline.next_words();
        assert_has(&text, "1 more has not tried it yet");
        assert_eq!(
            text.split("FIXED").nth(1).unwrap().matches(PORT).count(),
            1,
            "{text}"
        );
        timeline.try_on(ARM, 'c', "");
        assert!(timeline.after(days(1)).is_empty(), "{between}");
    }
}

#[test]
fn a_jail_whose_first_build_has_the_fix_and_fails_is_not_fixed() {
    let mut timeline = Timeline::in_git_on(&[AMD64]);
    timeline.change('b');
    timeline.try_on(AMD64, 'b', "");
    timeline.tomorrow();
    timeline.try_on(ARM, 'b', HEADER);
    assert_has(
        &timeline.next_words(),
        "NOT FIXED a/one still fails on 151arm64-default, which has bbbbbbb",
    );
}

#[test]
fn an_old_tree_is_not_back_on_a_jail_that_built_the_one_before_it() {
    let mut timeline = Timeline::in_git_on(&[AMD64, ARM]);
    timeline.change('b');
    timeline.change('c');
    timeline.try_on(ARM, 'b', "");
    timeline.try_on(AMD64, 'c', HEADER);
    timeline.after(days(1));
    timeline.change('d');
    timeline.try_on(AMD64, 'd', "");
    assert_has(&timeline.next_words(), "by ddddddd");
    timeline.try_on(ARM, 'c', HEADER);
    assert!(timeline.after(days(1)).is_empty());
}

#[test]
fn a_masters_commit_is_a_change_of_its_slave() {
    let mut timeline = Timeline::in_git_on(&[AMD64]);
    timeline.change('b');
    let mut slave = TreePort::default();
    slave.masters.push(PORT.into());
    timeline.write(|store| store.set_tree_entry("a/slave", Some(&TreeEntry::Port(slave))));
    let history = timeline.read(|store| store.port_history("a/slave", []));
    let changes = history
        .changes_on(&Branch::Latest)
        .map(|commit| commit.hash.clone());
    assert_eq!(Vec::from_iter(changes), ['a', 'b'].map(hash));
}
