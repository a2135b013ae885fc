//! The lines that mark a port as broken, and the builder's reasons for ignoring a port.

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

/// Returns whether a reason for ignoring a port says that it is marked BROKEN or FORBIDDEN.
pub fn is_marked_broken(reason: &str) -> bool {
    ["marked as broken", "is forbidden"]
        .iter()
        .any(|words| reason.contains(words))
}

/// Returns whether a reason for ignoring a port says that it is not meant for this architecture.
pub fn is_for_other_architectures(reason: &str) -> bool {
    !is_marked_broken(reason)
        && ["is only for", "does not run on"]
            .iter()
            .any(|words| reason.contains(words))
}

/// The condition that holds for this port, and not for the slaves that include its Makefile.
pub fn only_port_condition(origin: &str) -> String {
    format!("\"${{.CURDIR:H:T}}/${{.CURDIR:T}}\" == \"{origin}\"")
}

/// The condition that holds for one flavor. `FLAVOR` is known only below `bsd.port.pre.mk`.
pub fn only_flavor_condition(flavor: &str) -> String {
    format!("${{FLAVOR:U}} == \"{flavor}\"")
}
