//! One failure, as people see it.

use std::ops::Deref;

use super::advice::AdviceBasis;
use super::extent::Extent;
use crate::base::time::Time;
use crate::present::advice::TreeAdvice;
use crate::suspect::{Change, Comparison, Suspect};
use crate::track::commits::Commit;
use crate::track::{Failure, GoodBuild, PortRecord, State, StoredReport};

/// A failure with what every list says of it.
#[derive(Clone)]
pub struct Overview {
    pub failure: Failure,
    pub state: State,
    pub extent: Extent,
    /// The likeliest first.
    pub suspects: Vec<Suspect>,
    pub notes: Vec<String>,
    /// A mute covers it for everyone.
    pub is_muted: bool,
    pub tree_advice: Option<TreeAdvice>,
}

/// All that is shown of a failure.
pub struct FailureDetail {
    pub overview: Overview,
    /// The report whose excerpt and log are shown.
    pub lead: StoredReport,
    pub record: PortRecord,
    /// The changes to the port between that good build and the first bad one, if git shows them.
    pub commits: Vec<Commit>,
    /// The commits that a bot built in its last good build and in its first bad one.
    pub commit_range: Option<[String; 2]>,
    /// The good build that the failure was compared with, and the result.
    pub compared: Option<(GoodBuild, Comparison)>,
    /// The other ports that had its error. Those that got over it by an update come first.
    pub fixes: Vec<Fix>,
}

impl Overview {
    /// Returns the overview with its suspects. A function that a library has removed is that
    /// library's breakage, so the failure then leaves the compiler's family.
    pub fn with_suspects(mut self, suspects: Vec<Suspect>) -> Overview {
        if suspects.first().is_some_and(Suspect::is_library)
            && self
                .failure
                .family
                .take_if(|family| family.is_compilers())
                .is_some()
        {
            self.failure.family_id = None;
        }
        Overview { suspects, ..self }
    }

    /// Its first suspect, if that is a new version of a package or of the jail.
    pub fn upgrade(&self) -> Option<&Change> {
        Some(&self.suspects.first()?.change).filter(|change| change.upgrade().is_some())
    }

    pub fn advice(&self) -> Option<String> {
        self.advice_with(self.tree_advice.as_ref())
    }

    /// Its advice without what is true of its own port only.
    pub fn general_advice(&self) -> Option<String> {
        let general = self.tree_advice.as_ref().map(|advice| TreeAdvice {
            step: advice.step.clone(),
            ..TreeAdvice::default()
        });
        self.advice_with(general.as_ref())
    }

    fn advice_with(&self, of_tree: Option<&TreeAdvice>) -> Option<String> {
        AdviceBasis {
            of_tree,
            suspect: self.suspects.first(),
            ..AdviceBasis::of(&self.failure)
        }
        .advice()
    }
}

impl FailureDetail {
    pub fn comparison(&self) -> Option<&Comparison> {
        self.compared.as_ref().map(|(_, comparison)| comparison)
    }
}

impl Deref for FailureDetail {
    type Target = Overview;

    fn deref(&self) -> &Overview {
        &self.overview
    }
}

impl AsRef<Overview> for Overview {
    fn as_ref(&self) -> &Overview {
        self
    }
}

/// Another port that had the same error, and builds again.
#[derive(Clone, Debug)]
pub struct Fix {
    pub port: String,
    pub version: Option<String>,
    /// It builds in another version than it failed in, so its own change may show the remedy.
    pub has_changed: bool,
    pub time: Time,
}

impl Fix {
    pub fn of(failure: &Failure) -> Fix {
        let version = failure.fixed_in();
        let failed_in = failure
            .newest()
            .and_then(|on_target| on_target.version.as_deref());
        Fix {
            port: failure.port.clone(),
            version: version.map(String::from),
            has_changed: version.is_some() && version != failed_in,
            time: failure.ended(),
        }
    }
}
