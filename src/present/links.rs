//! Links from a failure to the places where it gets fixed.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::wording;
use crate::base::address::Address;
use crate::base::sanitize::clip;
use crate::intake::habits::Framework;
use crate::intake::recognise::mute_subject;
use crate::poudriere::names::JailNames;
use crate::track::{Failure, StoredReport};

const BUGZILLA: &str = "https://bugs.freebsd.org/bugzilla/";
const PORT_BUGS: &str = "product=Ports%20%26%20Packages&component=Individual%20Port%28s%29";

/// What is escaped in a link's path or query.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'/');

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn is_freebsd_port(failure: &Failure) -> bool {
    failure.is_port() && failure.port.matches('/').count() == 1
}

pub fn history(failure: &Failure) -> Option<String> {
    is_freebsd_port(failure).then(|| {
        format!(
            "https://cgit.freebsd.org/ports/log/{}",
            encode(&failure.port)
        )
    })
}

/// A link to the open bugs that have the port in their summary.
pub fn find_bugs(failure: &Failure) -> Option<String> {
    let search = "query_format=advanced&resolution=---&short_desc_type=allwordssubstr";
    is_freebsd_port(failure).then(|| {
        format!(
            "{BUGZILLA}buglist.cgi?{PORT_BUGS}&{search}&short_desc={}",
            encode(&failure.port)
        )
    })
}

/// The command that builds the port as the failed build did. `names` are from its jail's build
/// data.
pub fn testport(
    failure: &Failure,
    lead: &StoredReport,
    names: Option<JailNames>,
) -> Option<String> {
    // A distfile is fetched before anything is built, on any machine.
    if let Some(phase @ ("fetch" | "checksum")) = failure
        .phase
        .as_deref()
        .filter(|_| is_freebsd_port(failure) && is_safe_word(&failure.port))
    {
        return Some(format!("make -C /usr/ports/{} {phase}", failure.port));
    }
    let report = &lead.report;
    let names = names
        .or(JailNames::guess(&report.target))
        .filter(|_| is_freebsd_port(failure))?;
    names.testport(&failure.port, report.flavor.as_deref())
}

/// Returns whether a shell takes the text as one word, and no program takes it for a flag.
fn is_safe_word(text: &str) -> bool {
    !text.starts_with('-')
        && text
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"+-._/".contains(&b))
}

/// The command that builds a Nix attribute. Hydra's jobs of NixOS have a prefix that nixpkgs lacks.
pub fn nix_build(failure: &Failure, lead: &StoredReport) -> Option<String> {
    let (attribute, system) = (
        failure.port.trim_start_matches("nixpkgs."),
        &lead.report.target,
    );
    if failure.framework != Framework::Nix
        || system == "evaluation"
        || !is_safe_word(attribute)
        || !is_safe_word(system)
    {
        return None;
    }
    let names_system = attribute.contains(system.as_str()) || system == "default";
    Some(if names_system {
        format!("nix build -L .#{attribute}")
    } else {
        format!("nix build -L --system {system} .#{attribute}")
    })
}

/// The command that runs a builder's first failed test, in the suites whose folder is known.
pub fn llvm_lit(failure: &Failure) -> Option<String> {
    let (suite, test) = failure.failed_tests().first()?.split_once(" :: ")?;
    let project = suite.to_lowercase();
    let is_known = ["llvm", "clang", "lld", "mlir", "flang", "bolt", "polly"].contains(&&*project);
    (is_known && is_safe_word(test)).then(|| format!("build/bin/llvm-lit -v {project}/test/{test}"))
}

/// Bugzilla assigns a bug to the maintainer when its summary starts with the port.
pub fn bug_summary(failure: &Failure) -> String {
    let phase = failure
        .phase
        .as_deref()
        .map(|phase| format!(" in {phase}"))
        .unwrap_or_default();
    format!(
        "{}: fails{phase}: {}",
        failure.port,
        clip(&wording::brief(failure), 100)
    )
}

/// A link to Bugzilla's form for a new bug, filled in.
pub fn new_bug(failure: &Failure, lead: &StoredReport) -> Option<String> {
    if !is_freebsd_port(failure) {
        return None;
    }
    let targets = failure.targets().join(", ");
    let headline = failure.headline.as_deref().unwrap_or_default();
    let comment = format!(
        "Reported on {}.\n\n{}",
        clip(&targets, 120),
        clip(headline, 160)
    );
    Some(format!(
        "{BUGZILLA}enter_bug.cgi?{PORT_BUGS}&short_desc={}&bug_file_loc={}&comment={}",
        encode(&bug_summary(failure)),
        encode(lead.report.log_url.as_deref().unwrap_or_default()),
        encode(&comment),
    ))
}

pub fn mute(reply_address: &Address, token: &str) -> String {
    format!(
        "mailto:{reply_address}?subject={}",
        encode(&mute_subject(token))
    )
}
