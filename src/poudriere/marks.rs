//! The lines that mark a port as broken, and the builder's reasons for ignoring a port.

use std::sync::LazyLock;

use regex::Regex;

use super::target::Target;

/// The Makefile line that marks a port as broken on one major version and one architecture.
pub fn broken_line(major: u32, arch: &str, reason: &str) -> String {
    format!("BROKEN_FreeBSD_{major}_{arch}=\t{}", escaped(reason))
}

/// The Makefile line that marks a port as broken on every target.
pub fn broken_everywhere_line(reason: &str) -> String {
    format!("BROKEN=\t\t{}", escaped(reason))
}

/// make expands `$` and ends the line at `#`, and the shell that prints it would run a backquote.
/// portlint warns of a full stop at its end.
fn escaped(reason: &str) -> String {
    reason
        .trim_end_matches(['.', ' '])
        .replace(['`', '"'], "'")
        .replace('\\', "/")
        .replace('$', "$$")
        .replace('#', "\\#")
}

/// Returns whether a reason for ignoring a port is that of `ONLY_FOR_ARCHS` or `NOT_FOR_ARCHS`, as
/// in "is only for amd64, while you are running i386".
pub fn is_for_other_architectures(reason: &str) -> bool {
    let rest = reason
        .strip_prefix("is only for ")
        .or(reason.strip_prefix("does not run on "));
    rest.and_then(|rest| rest.split([' ', ',', ':']).next())
        .is_some_and(|first| {
            reason.contains("while you are running") || Target::parse(first).ports_arch().is_some()
        })
}

/// Returns the package in "Dependent port a/b | b-1.0 ignored". poudriere lists a flavor other than
/// the default as ignored for this reason, where it lists the default as skipped.
pub fn ignored_dependency(reason: &str) -> Option<&str> {
    let dependency = reason
        .strip_prefix("Dependent port ")?
        .strip_suffix(" ignored")?;
    dependency.rsplit(" | ").next()
}

/// Makes "on FreeBSD 14" of "on FreeBSD 14.3" or "on 14.3-RELEASE-p2". The framework writes the
/// jail's release into some reasons, and the next point release does not make that another reason.
pub fn without_point_release(reason: &str) -> String {
    static RELEASE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(FreeBSD[ -]?[0-9]+)\.[0-9]+(?:-RELEASE)?(?:-p[0-9]+)?|([0-9]+)\.[0-9]+-RELEASE(?:-p[0-9]+)?";
        Regex::new(pattern).expect("the pattern is valid")
    });
    RELEASE.replace_all(reason, "$1$2").into_owned()
}

/// The condition that holds for this port, and not for the slaves that include its Makefile.
pub fn only_port_condition(origin: &str) -> String {
    format!("\"${{.CURDIR:H:T}}/${{.CURDIR:T}}\" == \"{origin}\"")
}

/// The condition that holds for one flavor. `FLAVOR` is known only below `bsd.port.pre.mk`.
pub fn only_flavor_condition(flavor: &str) -> String {
    format!("${{FLAVOR:U}} == \"{flavor}\"")
}
