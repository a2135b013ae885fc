//! What to do about an error. Advice is given only if nothing that is known speaks against it.

use crate::diagnose::{Family, Lack, Remedy};
use crate::poudriere::names::is_package_of;
use crate::suspect::Suspect;
use crate::track::Failure;
use serde::{Deserialize, Serialize};

/// What is known of an error that bears on its advice.
#[derive(Clone, Copy)]
pub struct AdviceBasis<'a> {
    pub family: Option<&'a Family>,
    pub remedy: Option<Remedy>,
    /// The advice of the error's own rule.
    pub of_rule: Option<&'a String>,
    pub of_tree: Option<&'a TreeAdvice>,
    /// How many files a packing list's errors name, if the excerpt does not show them all.
    pub files_named: Option<u32>,
    pub is_port: bool,
    pub suspect: Option<&'a Suspect>,
}

/// All that the tree's answer depends on, besides the tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TreeQuestion {
    pub port: String,
    pub lack: Option<Lack>,
    pub remedy: Option<Remedy>,
    pub file: Option<String>,
    /// The advice that the log alone gives.
    pub usual: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeAdvice {
    /// What holds of the usual advice, or what is better. It is `None` if nothing does.
    pub step: Option<String>,
    /// Sentences that are true of this port only.
    pub remarks: Vec<String>,
    /// The link in the port's `WWW`.
    pub upstream: Option<String>,
}

impl TreeQuestion {
    /// The answer where the tree has nothing to add.
    pub fn usual_answer(&self) -> TreeAdvice {
        TreeAdvice {
            step: self.usual.clone(),
            ..TreeAdvice::default()
        }
    }
}

/// What to ask the ports tree about a failure, if its answer could change the advice.
pub fn question_for_tree(failure: &Failure) -> Option<TreeQuestion> {
    let basis = AdviceBasis::of(failure);
    // A known breakage says more than the name of what is missing.
    let is_explained = basis.of_rule.is_some()
        || basis
            .family
            .is_some_and(|family| family.advice(true).is_some());
    let question = TreeQuestion {
        port: failure.port.clone(),
        lack: failure.particulars.lack.clone().filter(|_| !is_explained),
        remedy: failure.remedy,
        file: failure.particulars.file.clone(),
        usual: basis.usual(),
    };
    (failure.is_port()
        && (question.lack.is_some() || question.file.is_some() || question.usual.is_some()))
    .then_some(question)
}

impl<'a> AdviceBasis<'a> {
    /// What a failure's logs say, without its suspect.
    pub fn of(failure: &'a Failure) -> AdviceBasis<'a> {
        let fits_all = |family: &&Family| failure.failing().all(|there| family.fits(&there.target));
        AdviceBasis {
            family: failure.family.as_ref().filter(fits_all),
            remedy: failure.remedy,
            of_rule: failure.particulars.advice.as_ref(),
            of_tree: None,
            files_named: failure.files_named,
            is_port: failure.is_port(),
            suspect: None,
        }
    }

    fn usual(self) -> Option<String> {
        let of_family = || self.family?.advice(self.is_port);
        self.of_rule
            .cloned()
            .or_else(of_family)
            .or_else(|| self.remedy?.advice(self.is_port).map(String::from))
    }

    /// Returns the family's advice, or else the standard remedy. Where a library's upgrade is to
    /// blame, only advice about that library is given.
    pub fn advice(self) -> Option<String> {
        let library = self
            .suspect
            .filter(|suspect| suspect.is_library())
            .and_then(|suspect| suspect.change.upgrade());
        let step = match library {
            Some((name, version)) if self.of_rule.is_none() => {
                Some(self.for_upgrade(name, version))
            }
            _ => self
                .of_tree
                .map_or_else(|| self.usual(), |advice| advice.step.clone()),
        };
        let remarks = self
            .of_tree
            .into_iter()
            .flat_map(|advice| advice.remarks.clone());
        let leads_upstream = self.remedy == Some(Remedy::Mirrors)
            || step.as_ref().is_some_and(|step| step.contains("pstream"));
        let upstream = (self.of_tree.and_then(|advice| advice.upstream.as_ref()))
            .filter(|_| leads_upstream)
            .map(|link| format!("Upstream is at {link}"));
        let count = self
            .files_named
            .map(|count| format!("The log complains of {count} files; only some are shown."));
        count
            .into_iter()
            .chain(step)
            .chain(remarks)
            .chain(upstream)
            .reduce(|count, step| format!("{count} {step}"))
    }

    fn for_upgrade(self, name: &str, version: &str) -> String {
        let of_library = self.family.filter(|family| {
            family
                .culprits()
                .any(|culprit| is_package_of(culprit.package, name))
        });
        let patch = if self.is_port {
            "add it with PATCHFILES or in files/"
        } else {
            "apply it"
        };
        of_library
            .and_then(|family| family.advice(self.is_port))
            .unwrap_or_else(|| {
                format!("Look for upstream's change for {name} {version}, and {patch}.")
            })
    }
}
