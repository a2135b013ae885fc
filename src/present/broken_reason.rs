//! The reason of a BROKEN line, in the ports tree's style: short, lower case, ASCII, and without
//! folders or line numbers, which change with every release.

use std::sync::LazyLock;

use regex::Regex;

use super::shorten::shortened;
use super::wording;
use crate::diagnose::{Category, Remedy};
use crate::track::Failure;

/// With the variable's name before it, a reason of this length fits a line of about 100 columns.
const LIMIT: usize = 72;

/// What goes from a message, in this order, with what stands in its place.
static CLUTTER: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        // The place and the label at the start.
        (r"^(=+> +)?([^ ]+:\d+[\d.:-]* |[^ ]+\(\d+[\d, ]*\):? |[^ ]+:\([^ ]*\): )?((?i:fatal )?(?i:error)(\[\w+\])?: +)?", ""),
        // The place as shells, make and lld give it after their own names.
        (r#"^[^ ]+: (line )?\d+: |^[^ ]+: "[^"]*" line \d+: |^[^ ]+\.o:\([^)]*\): "#, ""),
        // Flags, suggestions, what a type stands for, and Perl's place.
        (r" \[-[Wf][^ ]*\]|[;.] [Dd]id you mean.*| \(@INC .*| \(you may need .*| \(aka '[^']*'\)| at [^ ]+ line \d+.*", ""),
        // Folders, except those of a header as `#include` names it.
        (r#"(^|[ '"`(])(\$\{WRKDIR\}|\.\.?)?/[^ '"`]*/"#, "$1"),
        (r"(^|[ '`])([\w.+-]+/)+([\w.+-]+\.(c|cc|cpp|cxx|o|rej|py|go|rs))\b", "$1$3"),
        (r"(\.\w+):\d+(:\d+)?", "$1"),
        (r"^[^ ]*make(\[\d+\])?: \*\*\* |\. +Stop\.$", ""),
        (r"[ .:]+$", ""),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("the pattern is valid"), replacement))
});

pub fn broken_reason(failure: &Failure) -> String {
    let verb = match (failure.category, failure.phase.as_deref()) {
        _ if failure.remedy == Some(Remedy::Mirrors) => return "unfetchable".into(),
        (Some(Category::Checksum), _) => return "checksum mismatch".into(),
        (Some(Category::Plist), _) => {
            return "fails to package: the packing list does not match the staged files".into();
        }
        (Some(Category::Link), _) => "link",
        (_, Some(phase @ ("fetch" | "extract" | "patch" | "configure" | "stage" | "package"))) => {
            phase
        }
        _ => "build",
    };
    match failure.headline {
        Some(_) => format!("fails to {verb}: {}", plain(&wording::brief(failure))),
        None => format!("fails to {verb}"),
    }
}

fn plain(message: &str) -> String {
    let message = CLUTTER.iter().fold(
        message.replace(['‘', '’', '“', '”'], "'"),
        |text, (pattern, replacement)| pattern.replace_all(&text, *replacement).into_owned(),
    );
    shortened(&message, LIMIT)
        .replace('…', "...")
        .replace(|c: char| !c.is_ascii(), "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_has_no_folders_or_line_numbers() {
        for (category, headline, reason) in [
            (
                Category::Compile,
                "${WRKDIR}/a-1/src/io.c:9:5: error: call to undeclared function ‘peek’ [-Wimplicit-function-declaration]",
                "fails to build: call to undeclared function 'peek'",
            ),
            (
                Category::Dependency,
                "io.c:4:10: fatal error: 'sys/epoll.h' file not found",
                "fails to build: 'sys/epoll.h' file not found",
            ),
            (
                Category::Link,
                "io.c:(.text+0x1c): undefined reference to `peek'",
                "fails to link: undefined reference to `peek'",
            ),
            (
                Category::Compile,
                "pkg/cache/size.go:166:22: constant 4294967295 overflows int",
                "fails to build: constant 4294967295 overflows int",
            ),
            (
                Category::Script,
                "Undefined subroutine &main::peek called at /w/gen.pl line 9.",
                "fails to build: Undefined subroutine &main::peek called",
            ),
            (
                Category::MissingFile,
                "install: ${WRKDIR}/a-1/doc/a.1: No such file or directory",
                "fails to build: install: a.1: No such file or directory",
            ),
            (
                Category::Script,
                "./configure: 1234: Syntax error: word unexpected",
                "fails to build: Syntax error: word unexpected",
            ),
            (
                Category::Script,
                "make: \"${WRKDIR}/a-1/Makefile\" line 3: Need an operator",
                "fails to build: Need an operator",
            ),
            (
                Category::MissingFile,
                "gmake[2]: *** No rule to make target 'src/lib/a.o', needed by 'all'.  Stop.",
                "fails to build: No rule to make target 'a.o', needed by 'all'",
            ),
            (
                Category::Link,
                "ld: error: src/x.dir/a.o:(function main: .text+0x1c): relocation out of range",
                "fails to link: relocation out of range",
            ),
            (
                Category::Checksum,
                "=> SHA256 Checksum mismatch for a-1.tar.gz.",
                "checksum mismatch",
            ),
        ] {
            let failure = Failure {
                category: Some(category),
                headline: Some(headline.into()),
                ..Failure::default()
            };
            assert_eq!(broken_reason(&failure), reason);
        }
    }
}
