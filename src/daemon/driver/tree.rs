//! Starts the jobs that read the ports tree and ask git, and says how long digests wait for them.

use std::time::Duration;

use anyhow::Result;

use super::mode::Mode;
use super::outside::{Job, Outside};
use crate::base::time::{MINUTE, Time};
use crate::pipeline::tree::advice::AdviceRequest;
use crate::pipeline::tree::history::GitRequest;
use crate::pipeline::tree::reading::ScanRequest;
use crate::query::View;

/// The daemon looks this often whether the tree has changed.
const LOOK_EVERY: Duration = MINUTE.saturating_mul(5);
/// The daemon's digests wait this long for git, which only adds a commit's name to them.
const GIT_WAIT: Duration = Duration::from_secs(5);

pub struct TreeJobs {
    mode: Mode,
    /// When the last scan was started.
    looked: Option<Time>,
    is_scanning: bool,
    is_advising: bool,
    /// When the job for git that is under way was started.
    git_started: Option<Time>,
    /// The tree has been looked at since git was last asked.
    is_git_due: bool,
}

impl TreeJobs {
    pub fn new(mode: Mode) -> TreeJobs {
        TreeJobs {
            mode,
            looked: None,
            is_scanning: false,
            is_advising: false,
            git_started: None,
            is_git_due: false,
        }
    }

    /// Starts the jobs that are due. The tree shows only the present, so a replay has none.
    pub fn start(&mut self, view: View, outside: &mut dyn Outside) -> Result<()> {
        if self.mode == Mode::Replay || self.is_scanning {
            return Ok(());
        }
        let is_due = self.looked.is_none_or(|looked| {
            !self.mode.is_single_pass() && !(looked..looked + LOOK_EVERY).contains(&view.now)
        });
        let is_urgent = self.looked.is_none() && self.mode != Mode::Once;
        if is_due && let Some(request) = ScanRequest::new(view, is_urgent)? {
            (self.looked, self.is_scanning) = (Some(view.now), true);
            outside.start(Job::ScanTree(request));
        } else if self.git_started.is_none()
            && std::mem::take(&mut self.is_git_due)
            && let Some(request) = GitRequest::new(view)?
        {
            self.git_started = Some(view.now);
            outside.start(Job::AskGit(request));
        }
        Ok(())
    }

    /// Starts to look up the errors that the tree has not been asked about.
    pub fn start_advice(&mut self, view: View, outside: &mut dyn Outside) -> Result<()> {
        if self.mode != Mode::Replay
            && !self.is_advising
            && let Some(request) = AdviceRequest::new(view)?
        {
            self.is_advising = true;
            outside.start(Job::AskForAdvice(request));
        }
        Ok(())
    }

    pub fn end_advice(&mut self) {
        self.is_advising = false;
    }

    pub fn end_scan(&mut self) {
        (self.is_scanning, self.is_git_due) = (false, true);
    }

    pub fn end_git(&mut self) {
        self.git_started = None;
    }

    /// Build data names no maintainer, so it is not asked for while the tree is being read.
    pub fn is_scanning(&self) -> bool {
        self.is_scanning
    }

    /// Returns whether a job is under way that digests have to wait for, however long it takes.
    pub fn is_awaited(&self) -> bool {
        self.is_scanning
            || self.is_advising
            || (self.git_started.is_some() && self.mode.is_single_pass())
    }

    /// Returns until when digests wait for git, if that lies ahead.
    pub fn digests_wait_until(&self, now: Time) -> Option<Time> {
        let since = self.git_started?;
        (since..since + GIT_WAIT)
            .contains(&now)
            .then_some(since + GIT_WAIT)
    }
}
