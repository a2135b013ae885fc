//! What a diagnostic means for its build, apart from its words.

use super::Category;
use super::schema::RoleName;
pub(super) use super::schema::{Confidence, RuleScope, Stops};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub role: Role,
    pub confidence: Confidence,
    pub stops: Stops,
    pub category: Category,
    pub scope: RuleScope,
}

/// What a diagnostic does in the story of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Error,
    /// The builder ended the build, whatever else the log shows.
    Kill,
    /// A tool passes on the failure of what it ran. This is never the headline.
    GiveUp,
    /// A tool gives up, in words that are better than no headline.
    Summary,
    /// Some earlier errors were survived.
    Recovery(Covered),
    /// A warning, a command or the like.
    Noise,
}

/// The errors that a recovery covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Covered {
    /// Those of the command whose failure make ignores.
    Command,
    /// The last exception, which was caught.
    Exception,
    /// What a test printed before it passed.
    TestOutput,
    /// The latest run of errors in this category, such as those of a distfile's mirrors.
    Run(Category),
}

pub(super) const KNOWN: Kind = Kind {
    role: Role::Error,
    confidence: Confidence::Known,
    stops: Stops::Usually,
    category: Category::Other,
    scope: RuleScope::Unsaid,
};
pub(super) const FATAL: Kind = KNOWN.fatal();
pub(super) const SURVIVABLE: Kind = Kind {
    stops: Stops::Sometimes,
    ..KNOWN
};
pub(super) const NOISE: Kind = Kind {
    role: Role::Noise,
    ..KNOWN
};

impl Kind {
    pub const fn new(
        role: RoleName,
        category: Category,
        confidence: Confidence,
        stops: Stops,
        scope: RuleScope,
    ) -> Kind {
        let role = match role {
            RoleName::Error => Role::Error,
            RoleName::Kill => Role::Kill,
            RoleName::GiveUp => Role::GiveUp,
            RoleName::Summary => Role::Summary,
            RoleName::Noise => Role::Noise,
            RoleName::RecoversCommand => Role::Recovery(Covered::Command),
            RoleName::RecoversException => Role::Recovery(Covered::Exception),
            RoleName::RecoversTestOutput => Role::Recovery(Covered::TestOutput),
            RoleName::RecoversRun => Role::Recovery(Covered::Run(category)),
        };
        let category = if matches!(role, Role::Recovery(_)) {
            Category::Other
        } else {
            category
        };
        Kind {
            role,
            confidence,
            stops,
            category,
            scope,
        }
    }

    pub const fn of(self, category: Category) -> Kind {
        Kind { category, ..self }
    }

    pub const fn fatal(self) -> Kind {
        Kind {
            stops: Stops::Always,
            ..self
        }
    }

    pub const fn own(self) -> Kind {
        Kind {
            scope: RuleScope::Own,
            ..self
        }
    }

    pub fn gives_up(self) -> bool {
        matches!(self.role, Role::GiveUp | Role::Summary)
    }
}
