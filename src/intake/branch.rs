//! The line of source that a build built: a branch, or a trial that is on none.
//!
//! One error is one failure on all the branches of a farm, and is fixed on each by itself. A trial,
//! such as a pull request, has failures of its own.

use serde::{Deserialize, Serialize};

use crate::poudriere::links::EXP_SUFFIX;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Branch {
    /// The farm builds only one line of source, or does not say which.
    #[default]
    Unnamed,
    Latest,
    Quarterly,
    ExpRun,
    /// A Hydra jobset, as `project:jobset`.
    Jobset(String),
    /// A branch of a nixbot project such as `github/owner/name`.
    Git {
        project: String,
        name: String,
    },
    PullRequest {
        project: String,
        number: String,
    },
}

const MAIN: &str = "main";

impl Branch {
    /// What a poudriere jail builds.
    pub fn of_jail(farm: &str, target: &str) -> &'static Branch {
        if farm.ends_with(EXP_SUFFIX) {
            &Branch::ExpRun
        } else if target.contains("-quarterly") {
            &Branch::Quarterly
        } else {
            &Branch::Latest
        }
    }

    /// A project's branch. `master` is the older name of `main`, and the two count as one.
    pub fn of_project(project: &str, name: Option<&str>) -> Branch {
        let name = name.filter(|name| *name != "master").unwrap_or(MAIN);
        Branch::Git {
            project: project.to_owned(),
            name: name.to_owned(),
        }
    }

    /// The number of the pull request that it is. Hydra's GitHub plugin makes a jobset for each,
    /// which projects name `pr-12` or `12`.
    fn pull_request(&self) -> Option<&str> {
        match self {
            Branch::PullRequest { number, .. } => Some(number),
            Branch::Jobset(name) => {
                let jobset = name.rsplit(':').next()?;
                let number = jobset.trim_start_matches("pr").trim_start_matches('-');
                number.parse::<u32>().is_ok().then_some(number)
            }
            _ => None,
        }
    }

    pub fn is_trial(&self) -> bool {
        *self == Branch::ExpRun || self.pull_request().is_some()
    }

    /// What people call it, such as `quarterly`, `nixpkgs/unstable`, `main` or `pull request 12`.
    pub fn name(&self) -> String {
        match (self.pull_request(), self) {
            (Some(number), _) => format!("pull request {number}"),
            (_, Branch::Unnamed) => "default".into(),
            (_, Branch::Jobset(name)) => name.replace(':', "/"),
            (_, Branch::Git { name, .. }) => name.clone(),
            _ => self.spelling(),
        }
    }

    /// Its name, with its project if it has one: `main of github/owner/name`.
    pub fn full_name(&self) -> String {
        match self {
            Branch::Git { project, .. } | Branch::PullRequest { project, .. } => {
                format!("{} of {project}", self.name())
            }
            _ => self.name(),
        }
    }

    /// How the state spells it. That is part of a report's identity, and so never changes.
    pub fn spelling(&self) -> String {
        match self {
            Branch::Unnamed => String::new(),
            Branch::Latest => "latest".into(),
            Branch::Quarterly => "quarterly".into(),
            Branch::ExpRun => "exp-run".into(),
            Branch::Jobset(name) => name.clone(),
            Branch::Git { project, name } if name == MAIN => project.clone(),
            Branch::Git { project, name } => format!("{project}@{name}"),
            Branch::PullRequest { project, number } => format!("{project}#{number}"),
        }
    }
}

impl From<String> for Branch {
    fn from(spelling: String) -> Branch {
        let fixed = [
            Branch::Unnamed,
            Branch::Latest,
            Branch::Quarterly,
            Branch::ExpRun,
        ];
        if let Some(fixed) = fixed.into_iter().find(|fixed| fixed.spelling() == spelling) {
            fixed
        } else if let Some((project, name)) = spelling.split_once('@') {
            Branch::of_project(project, Some(name))
        } else if let Some((project, number)) = spelling.split_once('#') {
            Branch::PullRequest {
                project: project.into(),
                number: number.into(),
            }
        } else if spelling.contains('/') {
            Branch::of_project(&spelling, None)
        } else {
            Branch::Jobset(spelling)
        }
    }
}

impl From<Branch> for String {
    fn from(branch: Branch) -> String {
        branch.spelling()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_gives_its_branch_back() {
        for (spelling, name, is_trial) in [
            ("", "default", false),
            ("quarterly", "quarterly", false),
            ("exp-run", "exp-run", true),
            ("nixpkgs:release-26.05", "nixpkgs/release-26.05", false),
            ("tool:pr-12", "pull request 12", true),
            ("github/o/r", "main", false),
            ("github/o/r@fix/#3", "fix/#3", false),
            ("github/o/r#12", "pull request 12", true),
        ] {
            let branch = Branch::from(spelling.to_owned());
            assert_eq!(
                (&*branch.spelling(), &*branch.name(), branch.is_trial()),
                (spelling, name, is_trial)
            );
        }
    }
}
