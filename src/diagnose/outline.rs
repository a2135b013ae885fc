//! What a dialect learns from a log's marks: the phase, the verdict, and where the step that
//! matters lies.

use std::collections::HashMap;

use super::BuildInputs;
use super::inputs::name;
use crate::base::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Failed,
    Succeeded,
}

/// What a log's header says about the build.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub port: Option<String>,
    pub package: Option<String>,
    /// The derivation that failed, if the log or its farm says that another one was to be built.
    pub failed_dependency: Option<String>,
    /// The version, as the farm's API gives it.
    pub reported_version: Option<String>,
    /// The tests that lit lists as failed, or for which Buildbot has a log of their own.
    pub failed_tests: Vec<String>,
    pub flavor: Option<String>,
    /// The log says that its port has no flavors.
    pub has_no_flavors: bool,
    /// poudriere has written its last lines, so the log is whole.
    pub has_trailer: bool,
    pub is_nix: bool,
    pub target: Option<String>,
    pub maintainer: Option<String>,
    pub started: Option<Time>,

    /// It is the build of a FreeBSD port.
    pub is_freebsd: bool,
    /// The ports tree's `ARCH` of the target.
    pub architecture: Option<&'static str>,
    /// The major version of FreeBSD in the jail.
    pub os_major: Option<u32>,
    pub inputs: BuildInputs,
}

/// One of several builds whose lines are interleaved.
#[derive(Debug, Default)]
pub(super) struct Lane {
    pub title: String,
    pub phase: Option<String>,
    pub start: u64,
}

/// Positions are byte offsets into the log.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// The row being read.
    pub here: std::ops::Range<u64>,
    pub start: u64,
    pub end: Option<u64>,
    /// The step has failed, so later steps are only clean-up.
    pub settled: bool,
    /// Where the latest row ends in which the outermost make gave up.
    pub make_stopped: Option<u64>,
    pub phase: Option<String>,
    pub known_phase: Option<String>,
    pub verdict: Option<Verdict>,
    pub facts: Facts,
    /// No part of the log is missing between its header and this row.
    pub is_unbroken: bool,
    /// The file that the port has just found missing, and for which the next package is installed.
    pub wanted_file: Option<String>,
    /// The package that is being installed, and the chain of those that it has brought in.
    pub installing: Vec<String>,
    pub lanes: HashMap<String, Lane>,
    /// The key of the lane that failed.
    pub lane: Option<String>,
}

impl Outline {
    /// A phase starts after this row.
    pub fn begin(&mut self, phase: &str) {
        if !self.settled {
            self.phase = name(phase);
        }
        self.restart();
    }

    /// All up to and including this row went well, or is not build output.
    pub fn restart(&mut self) {
        if self.settled {
            self.close();
        } else {
            self.start = self.here.end;
            self.end = None;
        }
    }

    /// The step's output ended before this row.
    pub fn close(&mut self) {
        self.end.get_or_insert(self.here.start);
    }

    /// This row is the last of the step.
    pub fn close_after(&mut self) {
        self.end.get_or_insert(self.here.end);
    }

    /// The current step is the one that failed.
    pub fn fail(&mut self) {
        self.verdict = Some(Verdict::Failed);
        self.settled = true;
    }

    pub fn conclude(&mut self, succeeded: bool) {
        self.verdict = Some(if succeeded {
            Verdict::Succeeded
        } else {
            Verdict::Failed
        });
    }
}
