//! Pairs of a good and a bad build, with the suspects that they give.

use super::*;
use crate::diagnose::{Analysis, Diagnoser, Known};

/// A poudriere log that installs `packages`, of which those after a `+` come in through others.
/// It fails in `phase` with `output`, or succeeds if that is empty.
fn log(version: &str, jail: u32, packages: &str, phase: &str, output: &str) -> String {
    let mut log = format!(
        "build started at Sun Oct 18 04:03:33 UTC 2026\nport directory: /usr/ports/misc/tool\n\
         package name: tool-{version}\nJail OSVERSION: {jail}\n---Begin OPTIONS List---\n\
         ---End OPTIONS List---\n"
    );
    for step in ["patch", "lib-depends", "build", "run-depends", "package"] {
        log += &format!("=====<phase: {step:15}>=====\n");
        for package in packages
            .split_whitespace()
            .filter(|_| step == "lib-depends")
        {
            log += &format!(
                "[j-job-01] {}...\n",
                match package.strip_prefix('+') {
                    Some(nested) => format!("|   `-- Installing {nested}"),
                    None => format!("Installing {package}"),
                }
            );
        }
        if step == "run-depends" {
            log += "[j-job-01] Installing at-run-time-1.0...\n";
        }
        if step == phase {
            return log
                + output
                + "\n*** Error code 1\nbuild time: 00:00:01\n!!! build failure encountered !!!\n";
        }
    }
    log + "build time: 00:00:01\n"
}

fn good(packages: &str) -> String {
    log("1.0", 1500000, packages, "", "")
}

fn bad(packages: &str, output: &str) -> String {
    log("1.0", 1500000, packages, "build", output)
}

fn analyze(log: &str) -> Analysis {
    Diagnoser::new(&[]).diagnose(log.as_bytes(), Known::default())
}

fn compare(good: &str, bad: &str) -> Comparison {
    let (good, bad) = (analyze(good), analyze(bad));
    Comparison::new(
        Some("misc/tool"),
        &good.facts.inputs,
        &bad.facts.inputs,
        &bad.diagnosis,
    )
}

#[track_caller]
fn check_changes(good: &str, bad: &str, expected: &[&str]) {
    let changes = compare(good, bad).changes;
    assert_eq!(
        Vec::from_iter(changes.iter().map(Change::to_string)),
        expected
    );
}

#[track_caller]
fn check_first(good: &str, bad: &str, expected: &str) {
    let suspects = compare(good, bad).suspects;
    assert_eq!(
        suspects.first().map_or("", |first| &first.change.name),
        expected,
        "{suspects:#?}"
    );
}

#[test]
fn a_package_keeps_its_name_across_versions_and_flavors() {
    check_changes(
        &good(
            "py311-cython-0.29 python311-3.11.9 python27-2.7.18 py311-six-1.16 libxml2-2.11 py311-libxml2-2.11 postgresql15-client-15.1 libfoo1-1.4 old-1",
        ),
        &bad(
            "py313-cython-3.1 python27-2.7.18 python313-3.13.0 py313-six-1.16 py313-libxml2-2.11 libxml2-2.14,1 postgresql17-client-17.2 libfoo2-2.0 added-2_1",
            "",
        ),
        &[
            "added (new, 2_1)",
            "cython (0.29 -> 3.1)",
            "libfoo (1.4 -> 2.0)",
            "libxml2 (2.11 -> 2.14,1)",
            "old (was 1, now gone)",
            "postgresql-client (15.1 -> 17.2)",
            "python (3.11.9 -> 3.13.0)",
        ],
    );
}

#[test]
fn what_a_build_did_not_get_to_install_has_not_gone() {
    check_changes(
        &good("png-1.6"),
        &log("1.0", 1500000, "png-1.6", "patch", ""),
        &[],
    );
    check_changes(
        &good("png-1.6"),
        &log("1.0", 1500000, "", "lib-depends", ""),
        &[],
    );
    let cut = bad("png-1.6", "").replace("[j-job-01] Installing png-1.6...", "<snip>");
    check_changes(&good("png-1.6"), &cut, &[]);
}

#[test]
fn the_port_the_jail_and_the_options_are_compared() {
    let with = |log: String, options: &str| {
        log.replace("---End OPTIONS", &format!("{options}---End OPTIONS"))
    };
    check_changes(
        &with(
            good(""),
            "     DOCS=on: Documentation\n     X11=off: X11\n     OLD=on\n",
        ),
        &with(
            log("1.1_1", 1500001, "", "build", ""),
            "     DOCS=on: Documentation\n     X11=on: X11\n",
        ),
        &[
            "the port (1.0 -> 1.1_1)",
            "CURRENT's base system (1500000 -> 1500001)",
            "option OLD (was on, now gone)",
            "option X11 (off -> on)",
        ],
    );
}

#[test]
fn other_dialects_give_what_they_have() {
    let sbuild = |version: &str, options: &str, packages: &str| {
        let many: String = (0..900).map(|n| format!("filler{n}_1.0-1 ")).collect();
        format!(
            "sbuild (Debian sbuild) 0.85\nVersion: {version}\nDistribution: unstable\nPackage versions: {many}{packages}\nDEB_BUILD_OPTIONS={options}\nVersion: 9\n"
        )
    };
    check_changes(
        &sbuild(
            "1.0-1",
            "parallel=4",
            "gcc-13_13.2.0-7 libboost1.74-dev_1.74.0-9 zlib1g_1:1.3-1",
        ),
        &sbuild(
            "1.0-2",
            "parallel=8 nocheck",
            "gcc-14_14.1.0-1 libboost1.83-dev_1.83.0-2",
        ),
        &[
            "the port (1.0-1 -> 1.0-2)",
            "option nocheck (new, on)",
            "gcc (13.2.0-7 -> 14.1.0-1)",
            "libboost-dev (1.74.0-9 -> 1.83.0-2)",
            "zlib1g (was 1:1.3-1, now gone)",
        ],
    );
    let nix = |own: &str, more: &str| {
        format!(
            "Running phase: configurePhase\nconfigure flags: --prefix=/nix/store/aaaa-tool-{own} --bindir=/nix/store/aaaa-tool-{own}-bin/bin\n{more}"
        )
    };
    check_changes(
        &nix(
            "1.0",
            "-- Found PNG: /nix/store/bbbb-libpng-1.6.40-dev/include\nchecking for sed... /nix/store/cccc-gnused-4.9/bin/sed\n",
        ),
        &nix(
            "1.1",
            "-- Found PNG: /nix/store/dddd-libpng-1.7.0-dev/include\n",
        ),
        &["the port (1.0 -> 1.1)", "libpng (1.6.40 -> 1.7.0)"],
    );
    check_changes(
        "Mock Version: 5.0\n  Installing       : glib2-devel-2.78.0-1.fc40.x86_64    3/20\nWrote: /b/tool-1.0-1.fc40.src.rpm\n",
        "Mock Version: 5.0\n[ 3/20] Installing glib2-devel-2.80.1-2.fc40.x86_64 100% | 1 MiB\nWrote: /b/tool-1.0-2.fc40.src.rpm\n",
        &[
            "the port (1.0-1.fc40 -> 1.0-2.fc40)",
            "glib2-devel (2.78.0-1.fc40 -> 2.80.1-2.fc40)",
        ],
    );
    check_changes(
        " * Package:    app-misc/tool-1.0:0\n * USE:        amd64 nls\n>>> Unpacking source...\n",
        " * Package:    app-misc/tool-1.0-r1:0\n * USE:        amd64 nls qt6\n>>> Unpacking source...\n",
        &["the port (1.0 -> 1.0-r1)", "option qt6 (new, on)"],
    );
}

const BEFORE: &str = "cmake-core-3.31.6 llvm19-19.1.6 file-5.45 png-1.6.40 boost-libs-1.85.0 libxml2-2.11.9 tiff-4.6.0 openssl-3.0.15 p5-XML-Parser-2.46 +expat-2.6.0";
const AFTER: &str = "cmake-core-3.31.7 llvm19-19.1.7 file-6.0 png-1.7.0 boost-libs-1.87.0 libxml2-2.14.0 tiff-4.7.0 openssl-3.5.0 p5-XML-Parser-2.47 +expat-2.7.0";

#[test]
fn an_error_names_a_package_by_path_namespace_symbol_or_module() {
    for (output, expected) in [
        (
            "a.c:3:5: error: call to undeclared function 'png_set_gray' [-Wimplicit-function-declaration]",
            "png",
        ),
        (
            "a.cc:3:5: error: no member named 'io_service' in namespace 'boost::asio'",
            "boost-libs",
        ),
        (
            "/usr/local/include/libxml2/libxml/tree.h:9:1: error: unknown type name 'wide'",
            "libxml2",
        ),
        ("ld: error: undefined symbol: TIFFOpenOld", "tiff"),
        ("ld: error: undefined symbol: EVP_MD_size", "openssl"),
        ("ld: error: unable to find library -lexpat", "expat"),
        (
            "CMake Error at CMakeLists.txt:4 (message):\n  Could NOT find PNG (missing: PNG_LIBRARY)",
            "png",
        ),
        (
            "a.c:3:5: error: too few arguments to function call, expected 2, have 1\n/usr/local/include/png.h:7:6: note: 'draw' declared here",
            "png",
        ),
        (
            "install: /wrkdirs/usr/ports/graphics/png/work/a.1: No such file or directory",
            "",
        ),
    ] {
        check_first(&good(BEFORE), &bad(AFTER, output), expected);
    }
}

#[test]
fn a_dependency_that_went_away_is_suspected_when_something_is_missing() {
    let error = "a.c:1:10: fatal error: 'iconv.h' file not found";
    check_first(
        &good(&format!("{BEFORE} libiconv-1.17 other-1.0")),
        &bad(AFTER, error),
        "libiconv",
    );
    check_first(
        &good(&format!("{BEFORE} other-1.0")),
        &bad(AFTER, error),
        "",
    );
}

#[test]
fn a_known_breakage_names_the_tool_or_else_the_jail_that_has_it() {
    let error = "a.c:3:1: error: type specifier missing, defaults to 'int' [-Wimplicit-int]";
    check_first(
        &good("llvm14-14.0.6 png-1.6"),
        &bad("llvm19-19.1.7 png-2.0", error),
        "llvm",
    );
    check_first(
        &good("+llvm14-14.0.6"),
        &log("1.0", 1600000, "+llvm19-19.1.7", "build", error),
        "jail",
    );
    check_first(
        &good(BEFORE),
        &log("2.0", 1500000, AFTER, "build", error),
        "port",
    );
}

#[test]
fn the_port_or_the_jail_is_suspected_where_the_error_lies() {
    let both = |phase, output| log("1.1", 1500001, AFTER, phase, output);
    check_first(
        &good(BEFORE),
        &both(
            "build",
            "/usr/include/sys/socket.h:9:1: error: unknown type name 'u_wide'",
        ),
        "jail",
    );
    check_first(
        &good(BEFORE),
        &both("build", "src/a.c:9:1: error: unknown type name 'u_wide'"),
        "port",
    );
    check_first(
        &good(BEFORE),
        &both(
            "patch",
            "1 out of 1 hunks failed--saving rejects to png.c.rej",
        ),
        "port",
    );
}

#[test]
fn git_commands_hold_only_what_a_shell_leaves_alone() {
    let at = |log: String, commit: &str| {
        log.replace(
            "Jail OS",
            &format!("Ports top last git commit: {commit}\nJail OS"),
        )
    };
    let commands = |commit: &str, package: &str| {
        let bad = at(
            bad(
                &format!("{package}-2"),
                "ld: error: undefined symbol: png_read\na.c:1:1: error: no 'lua_open'",
            ),
            commit,
        );
        compare(&at(good(&format!("{package}-1")), "aaaaaaa"), &bad).git_logs
    };
    let own = "git log aaaaaaa..bbbbbbb -- misc/tool";
    assert_eq!(
        commands("bbbbbbb", "png"),
        [own, "git log aaaaaaa..bbbbbbb -- ':(glob,icase)*/*png*/**'"]
    );
    assert_eq!(commands("bbbbbbb", "png-'$(id)'"), [own]);
    assert!(commands("bbbbbbb", "lua54")[1].ends_with(" Mk/bsd.default-versions.mk"));
    assert_eq!(commands("bbbbbbb;id", "png"), [""; 0]);
}

#[test]
fn a_package_is_known_by_its_library_and_by_what_went_away_with_its_upgrade() {
    let wanting = |log: String| {
        log.replace("[j-job-01] Installing onekit", "===>   tool-1.0 depends on shared library: libspin.so - not found\n[j-job-01] Installing onekit")
    };
    for error in [
        "a.cc:1:10: fatal error: 'spin/pipe.h' file not found",
        "configure: error: OldBase was not found",
    ] {
        check_first(
            &wanting(good("onekit-1.0 +oldbase-1.0 png-1.6")),
            &wanting(bad("onekit-2.0 png-1.7", error)),
            "onekit",
        );
    }
}

#[test]
fn the_rows_around_a_vague_error_count_only_if_they_name_one_change() {
    for (before, expected) in [
        ("cc -I/usr/local/include/libxml2 -o a.o -c a.c", "libxml2"),
        (
            "cc -I/usr/local/include/libxml2 -I/usr/local/include/libpng16 -o a.o -c a.c",
            "",
        ),
        (
            "a.c:1:1: warning: 'old' is deprecated\n/usr/local/include/openssl/ec.h:9:1: note: 'old' has been marked deprecated here",
            "openssl",
        ),
        ("cc -o a.o -c a.c", ""),
    ] {
        check_first(
            &good(BEFORE),
            &bad(
                AFTER,
                &format!("{before}\na.c:3:1: error: expected expression"),
            ),
            expected,
        );
    }
}

#[test]
fn what_the_log_speaks_against_is_no_suspect() {
    check_first(
        &good(""),
        &log(
            "1.0_1",
            1500000,
            "",
            "patch",
            "1 out of 1 hunks failed--saving rejects to a.c.rej",
        ),
        "",
    );
    check_first(
        &good(BEFORE),
        &bad(
            AFTER,
            "fetch: https://example.org/png/png-1.tar.gz: Not Found\n=> Couldn't fetch it",
        ),
        "",
    );
    for (from, to, error) in [
        (
            "python311-3.11.9",
            "python312-3.12.1",
            "a.c:9:3: error: call to undeclared function 'PyLong_AsInt'",
        ),
        (
            "python310-3.10.9",
            "python311-3.11.1",
            "ModuleNotFoundError: No module named 'imp'",
        ),
        (
            "py311-setuptools-63.1",
            "py311-setuptools-69.0",
            "ModuleNotFoundError: No module named 'setuptools.command.bdist_wheel'",
        ),
        (
            "py311-setuptools-63.1",
            "py311-setuptools-69.0",
            "ModuleNotFoundError: No module named 'pkg_resources'",
        ),
        (
            "py311-setuptools-63.1",
            "py311-setuptools-69.0",
            "configuration error: `project.license` must be valid exactly by one definition",
        ),
        (
            "py311-cython-0.29",
            "py311-cython-3.0",
            "a.pyx:3:0: 'numpy.pxd' not found",
        ),
    ] {
        check_first(&good(from), &bad(to, error), "");
    }
}

#[test]
fn a_library_near_the_error_does_not_outweigh_the_ports_own_update() {
    let on_line = "a.c:4:9: error: no member named 'width' in 'struct canvas'\n    4 | canvas->width = mesh_bins(m);\n      |         ^";
    let on_command = "cc -o tool a.o -lmesh\nld: error: undefined symbol: store_lock";
    for output in [on_line, on_command] {
        for (version, expected) in [("1.0_1", "libmesh"), ("1.1", "port")] {
            check_first(
                &good("libmesh-1.8"),
                &log(version, 1500000, "libmesh-2.0", "build", output),
                expected,
            );
        }
    }
}

#[test]
fn an_older_version_of_the_port_is_no_update() {
    check_first(
        &good(""),
        &log(
            "0.9",
            1500000,
            "",
            "build",
            "a.c:1:1: error: expected expression",
        ),
        "",
    );
}

#[test]
fn a_define_or_a_later_errors_line_can_name_the_library() {
    let error = "a.c:1:1: error: use of undeclared identifier 'join'";
    for output in [
        format!("cc -DMESH_HEADER_ONLY -c a.c -o a.o\n{error}"),
        format!(
            "{error}\na.c:2:1: error: expected expression\n    2 | mesh_open(,);\n      |           ^"
        ),
    ] {
        check_first(
            &good("libmesh-1.8 png-1.5"),
            &bad("libmesh-2.0 png-1.6", &output),
            "libmesh",
        );
    }
}

#[test]
fn a_name_means_the_main_package_and_not_one_that_only_starts_with_it() {
    let before = "gtk3-3.24.43 gtk-doc-1.33 qt6-5compat-6.8 qt6-base-6.8 py311-python-dateutil-2.8";
    let after = "gtk3-3.24.43 gtk-doc-1.34 qt6-5compat-6.9 qt6-base-6.9 py311-python-dateutil-2.9";
    for (output, expected) in [
        (
            "a.c:3:5: error: use of undeclared identifier 'gtk_widget_wave'",
            "",
        ),
        (
            "/usr/local/include/qt6/QtCore/a.h:4:5: error: expected expression",
            "qt6-base",
        ),
        (
            "Traceback (most recent call last):\n  File \"/usr/local/lib/python3.11/os.py\", line 9, in get\nKeyError: 'HOME'",
            "",
        ),
    ] {
        check_first(&good(before), &bad(after, output), expected);
    }
}

#[test]
fn a_package_that_is_named_in_passing_is_no_suspect() {
    for (from, to, output) in [
        (
            "png-1.6.43",
            "png-1.6.44",
            "cc -I/usr/local/include/libpng16 -c a.c -o a.o\na.c:3:1: error: expected expression",
        ),
        (
            "png-1.6",
            "png-1.7",
            "cc -I/usr/local/include/libpng16 -c a.c -o a.o\na.c:3:1: fatal error: 'sys/epoll.h' file not found",
        ),
        (
            "gtk4-4.14.1",
            "gtk4-4.16.1",
            "meson.build:2:1: ERROR: Invalid version, need 'gtk4' ['>= 4.18'] found '4.16.1'.",
        ),
        (
            "bash-5.2",
            "bash-5.3",
            "/usr/local/bin/bash: line 1: xsltproc: command not found",
        ),
        (
            "bash-5.2",
            "bash-5.3",
            "pkg-static: Unable to access file /wrkdirs/usr/ports/misc/tool/work/stage/usr/local/share/bash-completion/tool:No such file or directory",
        ),
        (
            "python311-3.11.9",
            "python312-3.12.4",
            "ModuleNotFoundError: No module named 'cgi'",
        ),
        (
            "rust-1.86.0",
            "rust-1.87.0",
            "error[E0554]: `#![feature]` may not be used on the stable release channel",
        ),
    ] {
        check_first(&good(from), &bad(to, output), "");
    }
}

#[test]
fn a_small_step_of_a_library_or_the_jail_weighs_less_than_the_ports_update() {
    for output in [
        "a.c:3:5: error: use of undeclared identifier 'png_wave'",
        "/usr/include/malloc.h:3:2: error: \"<malloc.h> has been replaced by <stdlib.h>\"",
    ] {
        check_first(
            &good("png-1.6.43"),
            &log("2.0", 1500001, "png-1.6.44", "build", output),
            "port",
        );
    }
}

#[test]
fn a_package_that_an_upgrade_swaps_for_its_successor_belongs_to_that_upgrade() {
    let error = "a.c:1:10: fatal error: 'pcre.h' file not found";
    let nested = |log: String| log.replace("|   `--", "`--");
    check_first(
        &nested(good("glib-2.72 +pcre-8.45")),
        &nested(bad("glib-2.74 +pcre2-10.42", error)),
        "glib",
    );
}

#[test]
fn llvm_is_a_library_to_code_that_calls_it_and_an_older_version_is_no_upgrade() {
    let error = "a.c:3:5: error: call to undeclared function 'LLVMBuildLoad' [-Wimplicit-function-declaration]";
    for (from, to, is_upgrade) in [
        ("llvm15-15.0.7", "llvm19-19.1.7", true),
        ("llvm19-19.1.7", "llvm15-15.0.7", false),
    ] {
        let suspect = compare(&good(from), &bad(to, error)).suspects.remove(0);
        assert!(suspect.is_library());
        assert_eq!(suspect.change.upgrade().is_some(), is_upgrade);
    }
}

#[test]
fn a_compiler_means_the_library_and_not_the_module_that_wraps_it() {
    let in_c = "a.c:3:5: error: use of undeclared identifier 'yaml_parser_wave'";
    let in_python = "AttributeError: module 'yaml' has no attribute 'wave'";
    for (library, output, expected) in [
        ("libyaml-0.2.5", in_c, ""),
        ("libyaml-0.3.0", in_c, "libyaml"),
        ("libyaml-0.2.5", in_python, "pyyaml"),
    ] {
        check_first(
            &good("libyaml-0.2.5 py311-pyyaml-5.4"),
            &bad(&format!("{library} py311-pyyaml-6.0"), output),
            expected,
        );
    }
}

#[test]
fn a_tool_with_a_new_major_version_is_the_suspect_of_its_own_refusal() {
    let error = "oak.pyx:7:4: Special method __len__ has wrong number of arguments";
    check_first(
        &good("py311-cython-0.29"),
        &bad("py311-cython-3.0", error),
        "cython",
    );
    check_first(
        &good("py311-cython-3.0.1"),
        &bad("py311-cython-3.0.2", error),
        "",
    );
}

#[test]
fn a_small_step_of_the_jail_is_blamed_where_the_error_leads_to_its_header_and_nothing_else_changed()
{
    let clash = |header: &str| {
        format!(
            "a.c:3:5: error: too few arguments to function call, expected 5, have 4\n{header}:9:6: note: 'sort_r' declared here"
        )
    };
    let in_library = "/usr/include/c++/v1/string:9:1: error: implicit instantiation of undefined template 'traits<byte>'";
    for (packages, output, suspect) in [
        ("png-1.6_1", clash("/usr/include/stdlib.h"), "jail"),
        ("png-1.6", in_library.into(), "jail"),
        ("png-1.7", clash("/usr/include/stdlib.h"), ""),
        ("png-1.6", clash("own/stdlib.h"), ""),
    ] {
        let bad = log("1.0", 1500001, packages, "build", &output);
        check_first(&good("png-1.6"), &bad, suspect);
    }
}
