//! A `[[rule]]` as it is written, in `config/rules/` or in a user's config. docs/rules.md says what
//! each key means. build.rs reads this file too, so it uses nothing else of the program.

use serde::Deserialize;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleTable {
    pub name: Option<String>,
    pub pattern: Spanned<String>,
    #[serde(default)]
    pub role: RoleName,
    pub category: Option<Spanned<String>>,
    #[serde(default)]
    pub confidence: Confidence,
    pub stops: Option<Stops>,
    #[serde(default)]
    pub scope: RuleScope,
    #[serde(default)]
    pub layout: LayoutName,
    pub remedy: Option<Spanned<String>>,
    pub advice: Option<Spanned<String>>,
    pub port_advice: Option<Spanned<String>>,
    pub nix_advice: Option<Spanned<String>>,
    /// The document that bears the advice out. It is for the reader.
    #[allow(dead_code, reason = "only build.rs asks for it")]
    pub source: Option<String>,
    #[serde(default)]
    pub examples: Vec<Spanned<String>>,
    #[serde(default)]
    pub counter_examples: Vec<Spanned<String>>,
    pub bug: Option<Spanned<String>>,
    pub cause: Option<Spanned<String>>,
    pub family: Option<Spanned<String>>,
    #[serde(default)]
    pub suppress: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoleName {
    #[default]
    Error,
    Kill,
    GiveUp,
    Summary,
    Noise,
    RecoversCommand,
    RecoversException,
    RecoversTestOutput,
    RecoversRun,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LayoutName {
    #[default]
    Plain,
    Source,
    Heading,
    Continued,
    Sentence,
    Titled,
    Frames,
    Aftermath,
    Logged(String),
    After(Vec<String>),
}

/// How sure it is that a row reports an error, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// It has a word of trouble in it.
    Word,
    /// It calls itself an error, in no tool's known format.
    Label,
    /// It is a known tool's own report.
    #[default]
    Known,
}

/// Whether the tool that prints a diagnostic ends its build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stops {
    Always,
    /// It counts as having stopped the build if some tool gives up soon after it.
    #[default]
    Usually,
    /// Scripts often carry on after it, so any sign of further work clears it.
    Sometimes,
}

/// Whose fault an error names. Only an error about something outside the port can be a cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleScope {
    Outside,
    Own,
    /// The wording does not say, so the names in the message decide.
    #[default]
    Unsaid,
}
