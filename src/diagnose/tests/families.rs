//! Families, and what speaks against their advice.

use super::*;

#[test]
fn each_sign_of_a_breakage_gives_its_family() {
    let mut wrong = Vec::new();
    for breakage in breakages::all() {
        for sign in breakage.signs {
            let family = Family(breakage.family.into());
            let target = ["amd64", "i386", "arm64"]
                .into_iter()
                .find(|target| family.fits(target))
                .unwrap();
            let family = family_on(target, sign.example).map(Family);
            if family != Some(Family(breakage.family.into())) {
                wrong.push(format!("{}: {family:?}", sign.example));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn family_on(architecture: &str, output: &str) -> Option<String> {
    on_target(architecture, &[], output)
        .family
        .map(|family| family.0)
}

#[test]
fn the_same_error_has_another_family_on_another_target() {
    let narrowing = "a.cc:1:1: error: non-constant-expression cannot be narrowed from type 'off_t' to 'size_t' in initializer list [-Wc++11-narrowing]";
    let header = "a.c:1:1: fatal error: 'emmintrin.h' file not found";
    let atomics = "ld: error: undefined symbol: __atomic_fetch_add_8";
    for (architecture, output, expected) in [
        ("i386", narrowing, Some("narrowing-on-32-bits")),
        ("amd64", narrowing, Some("-Wc++11-narrowing")),
        ("arm64", header, Some("x86-intrinsics")),
        ("amd64", header, None),
        ("i386", atomics, Some("no-64-bit-atomics")),
        ("amd64", atomics, None),
        (
            "arm64",
            "ld: error: undefined symbol: sbrk",
            Some("no-sbrk"),
        ),
        ("armv7", "ld: error: undefined symbol: sbrk", None),
        (
            "amd64",
            "ld: error: undefined symbol: backtrace::Trace::print()",
            None,
        ),
        (
            "amd64",
            "a.c:1:1: fatal error: 'compat/alloca.h' file not found",
            None,
        ),
        (
            "arm64",
            "RuntimeError: Unsupported platform: freebsd14",
            None,
        ),
        (
            "i386",
            "a.cc:1:1: error: type 'double' cannot be narrowed to 'long' in initializer list [-Wc++11-narrowing]",
            Some("-Wc++11-narrowing"),
        ),
    ] {
        assert_eq!(
            family_on(architecture, output).as_deref(),
            expected,
            "{architecture} {output}"
        );
    }
    assert!(!Family("narrowing-on-32-bits".into()).fits("144amd64-default"));
    assert_eq!(
        family("a.c:1:1: fatal error: 'sys/epoll.h' file not found"),
        None,
        "the system is not known"
    );
}

#[test]
fn what_is_installed_can_speak_against_advice() {
    let truth = "a.cc:1:1: error: use of undeclared identifier 'TRUE'";
    for (installed, has_family) in [
        ("icu-76.1,1", true),
        ("icu-67.1,1", false),
        ("glib-2.84.0", false),
    ] {
        assert_eq!(
            on_target("amd64", &[installed], truth).family.is_some(),
            has_family,
            "{installed}"
        );
    }
    let too_new = "ModuleNotFoundError: No module named 'setuptools.command.bdist_wheel'";
    for (installed, has_family) in [
        ("py311-setuptools-63.1", true),
        ("py311-setuptools-80.1", false),
    ] {
        assert_eq!(
            on_target("amd64", &[installed], too_new).family.is_some(),
            has_family,
            "{installed}"
        );
    }
    let no_library = |name| format!("ld: error: unable to find library -l{name}");
    let no_module = |name| format!("ModuleNotFoundError: No module named '{name}'");
    for (output, expected) in [
        (no_library("tiff"), Some(Remedy::Library)),
        (no_library("png16"), Some(Remedy::LibraryPath)),
        (
            format!(
                "cc -o a a.o -L/usr/local/lib -lpng16\n{}",
                no_library("png16")
            ),
            None,
        ),
        (no_library("quadmath"), None),
        (no_library("png12"), None),
        (no_module("urllib2"), None),
        ("/bin/sh: pushd: not found".into(), None),
        ("/bin/sh: systemctl: not found".into(), None),
        ("/bin/sh: xsltproc: not found".into(), Some(Remedy::Program)),
        (no_library("GTest::GTest"), None),
        (no_library("frob"), None),
        (no_module("lxml"), Some(Remedy::Dependency)),
        (no_module("six"), None),
        (no_module("lxml.etree"), None),
        (
            "configure: error: libtiff not found".into(),
            Some(Remedy::Dependency),
        ),
        ("configure: error: libpng not found".into(), None),
        (
            "configure: error: a compiler for C++17 is required".into(),
            None,
        ),
    ] {
        assert_eq!(
            on_target("amd64", &["png-1.6.47", "py311-six-1.17.0"], &output).remedy,
            expected,
            "{output}"
        );
    }
}

#[test]
fn any_flag_lint_or_policy_is_a_family_and_a_plain_error_is_none() {
    for (output, expected) in [
        (
            "a.c:1:1: error: unused variable 'n' [-Werror,-Wunused-variable]",
            Some("-Wunused-variable"),
        ),
        (
            "b.c:2:1: error: unused variable ‘m’ [-Werror=unused-variable]",
            Some("-Wunused-variable"),
        ),
        (
            "error: unused import: `fs`\n --> src/a.rs:1:5\n  |\n  = note: `#[deny(unused_imports)]` implied",
            Some("rustc lint unused_imports"),
        ),
        (
            "CMake Error at a.cmake:1 (add_test):\n  Policy CMP0110 is not set.",
            Some("CMake policy CMP0110"),
        ),
        (
            "a.c:1:1: error: use of undeclared identifier 'mixer_fd'",
            None,
        ),
        ("a.c:1:1: error: \"old\" [-Werror]", None),
    ] {
        assert_eq!(family(output).as_deref(), expected, "{output}");
    }
}

#[test]
fn the_command_that_counts_is_that_of_the_failing_file() {
    let family = |commands: &str, name: &str| {
        family_on(
            "amd64",
            &format!("{commands}\na.c:5:3: error: call to undeclared function '{name}'"),
        )
    };
    let (hidden, undeclared) = ("hidden-by-feature-macro", "-Wimplicit-function-declaration");
    for (commands, name, expected) in [
        ("cc -D_XOPEN_SOURCE -c a.c\ncc -c b.c", "strsep", hidden),
        ("cc -c a.c\ncc -D_XOPEN_SOURCE -c b.c", "strsep", undeclared),
        ("cc -D_XOPEN_SOURCE -c a.c", "strlen", undeclared),
        ("cc -D_XOPEN_SOURCE -c a.c", "Oak_open", undeclared),
    ] {
        assert_eq!(
            family(commands, name).unwrap(),
            expected,
            "{commands} {name}"
        );
    }
}
