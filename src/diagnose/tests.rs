//! Logs and their diagnoses, for every size of chunk.

mod families;
mod wrappers;

use std::path::Path;

use super::diagnoser::VERSIONS;
use super::*;

fn diagnose(log: &str) -> Analysis {
    Diagnoser::new(&[]).diagnose(log.as_bytes(), Known::default())
}

/// Checks a failed log in which the expected headline is the line that ends in ` <--`.
#[track_caller]
fn check(marked: &str, phase: Option<&str>, category: Category) -> Diagnosis {
    let analysis = diagnose(&marked.replace(" <--", ""));
    let expected = marked
        .lines()
        .position(|line| line.ends_with(" <--"))
        .map(|index| index as u64 + 1);
    assert_eq!(analysis.verdict, Some(Verdict::Failed), "{analysis:#?}");
    assert_eq!(
        analysis.diagnosis.headline.as_ref().map(|line| line.number),
        expected,
        "{analysis:#?}"
    );
    assert_eq!(
        (
            analysis.diagnosis.phase.as_deref(),
            analysis.diagnosis.category.unwrap_or(Category::Other)
        ),
        (phase, category)
    );
    analysis.diagnosis
}

fn excerpt(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis
        .excerpt
        .iter()
        .map(|line| line.text.as_str())
        .collect()
}

fn banner(phase: &str) -> String {
    format!("=======================<phase: {phase:15}>============================\n")
}

/// A poudriere log with decoys in its environment and in an earlier phase.
fn poudriere(phase: &str, output: &str) -> String {
    let head = "=>> Building misc/demo\nbuild started at Sun Oct 18 04:03:33 UTC 2026\nport directory: /usr/ports/misc/demo\n\
        ---Begin Environment---\nPROBE=a.c:1:1: error: cached\n---End Environment---\n";
    let end = "*** Error code 1\n\nStop.\nmake: stopped in /usr/ports/misc/demo\n=>> Cleaning up wrkdir\nbuild time: 00:00:09\n!!! build failure encountered !!!\n";
    format!(
        "{head}{}b.c:1:1: error: survived\n{}\n{}{output}\n{end}",
        banner("extract"),
        "=".repeat(75),
        banner(phase)
    )
}

fn progress(lines: usize) -> String {
    (0..lines)
        .map(|n| {
            format!("[{n}/{lines}] Building CXX object src/CMakeFiles/demo.dir/unit{n}.cpp.o\n")
        })
        .collect()
}

fn fixture_logs() -> Vec<Vec<u8>> {
    fn walk(folder: &Path, logs: &mut Vec<Vec<u8>>) {
        for path in std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            match path.is_dir() {
                true => walk(&path, logs),
                false if path.extension().is_none_or(|extension| extension != "json") => {
                    logs.push(std::fs::read(path).unwrap())
                }
                false => {}
            }
        }
    }
    let mut logs = Vec::new();
    walk(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/mirror"),
        &mut logs,
    );
    logs.sort();
    assert!(logs.len() > 20);
    logs
}

#[test]
fn the_first_error_wins_however_far_from_the_end() {
    for lines in [10, 5_000, 100_000] {
        let output = format!(
            "{}FAILED: a.o\ncc -Werror -c a.c\na.c:3:1: error: unknown type name 'uint32_t' <--\n{}FAILED: b.o\nb.c:1:1: error: later\nninja: build stopped: subcommand failed.",
            progress(lines),
            progress(lines)
        );
        assert_eq!(
            check(
                &poudriere("build", &output),
                Some("build"),
                Category::Compile
            )
            .evidence
            .fingerprints()
            .len(),
            2
        );
    }
}

#[test]
fn survived_errors_never_win() {
    let real = "ld: error: undefined symbol: mesh_init <--\n>>> referenced by main.c\ncc: error: linker command failed with exit code 1";
    for decoy in [
        "x.c:1:1: error: only a probe\ngmake: [Makefile:3: probe] Error 1 (ignored)",
        "sh: rpm: not found\n*** Error code 127 (ignored)",
        "conftest.c:9:10: fatal error: 'none.h' file not found",
        "x.c:1:1: warning: error: is an odd thing to print",
        "-- Performing Test HAVE_X - Failed",
        "/bin/sh: svnversion: not found\ncc -c a.c",
        "./configure: gtkdoc-check: not found\nchecking for zlib... yes",
        "./configure: line 9: doxygen: command not found\nconfig.status: creating Makefile",
        "Traceback (most recent call last):\nKeyError: 'x'\n[2/9] Linking",
        "===>   a-1 depends on file: /usr/local/bin/b - not found\n===>   Installing existing package b",
        &format!("x.c:1:1: error: tolerated by a script\n{}", progress(200)),
    ] {
        check(
            &poudriere("build", &format!("{decoy}\n{real}")),
            Some("build"),
            Category::Link,
        );
    }
}

#[test]
fn a_mirror_counts_only_when_the_fetch_gave_up() {
    let first = "=> a.tgz doesn't seem to exist in /d/.\nfetch: https://one.example/a.tgz: Not Found\na.tgz 9 kB\n";
    let second = "=> b.tgz doesn't seem to exist in /d/.\nfetch: https://one.example/b.tgz: Not Found <--\n\
        => Attempting to fetch https://two.example/b.tgz\nfetch: https://two.example/b.tgz: Forbidden\n=> Couldn't fetch it - please try to retrieve this";
    check(
        &poudriere("fetch", &format!("{first}{second}")),
        Some("fetch"),
        Category::Fetch,
    );
}

#[test]
fn a_message_that_goes_on_below_is_read_whole() {
    for (log, headline) in [
        (
            "ERROR Missing dependencies:\n\tcython>=3\n\twheel",
            "ERROR Missing dependencies: cython>=3 wheel",
        ),
        (
            "configure: error: Requirements (webp) were not met:\n\nPackage 'yuv' not found\n\nConsider",
            "configure: error: Requirements (webp) were not met: Package 'yuv' not found",
        ),
        (
            "CMake Error at a.cmake:1 (message):\n  These packages were not found, alas:\n\n   - sdl2\n\nCall Stack:",
            "These packages were not found, alas: - sdl2",
        ),
        (
            "KeyError: 'a'\n\nDuring handling of the above exception, another exception occurred:\n\nOSError: b",
            "OSError: b",
        ),
        (
            "===>   a-1 depends on package: b>=2 - not found",
            "===>   a-1 depends on package: b>=2 - not found",
        ),
    ] {
        assert_eq!(
            diagnose(&format!("{log}\n*** Error code 1"))
                .diagnosis
                .headline
                .unwrap()
                .text,
            headline
        );
    }
}

#[test]
fn a_kill_shows_what_was_running() {
    let log = poudriere(
        "build",
        "x.c:1:1: error: earlier\n[7/9] Linking huge\n=>> Killing runaway build after 7200 seconds with no output <--",
    );
    assert!(
        excerpt(&check(&log, Some("build"), Category::Timeout)).contains(&"[7/9] Linking huge")
    );
}

#[test]
fn with_no_error_the_excerpt_is_the_end_of_the_phase() {
    let diagnosis = check(
        &poudriere("stage", "copying"),
        Some("stage"),
        Category::Other,
    );
    assert_eq!(
        excerpt(&diagnosis),
        ["copying", "make: stopped in /usr/ports/misc/demo"]
    );
}

#[test]
fn a_mail_cut_inside_the_environment_blames_none_of_it() {
    let log = "port directory: /usr/ports/a/b\n--MAKE_ENV--\nX=a.c:1:1: error: cached\n<snip>\nlinking\n*** Error code 1\nmake: stopped making \"stage\" in /usr/ports/a/b";
    check(log, Some("stage"), Category::Other);
}

#[test]
fn an_excerpt_is_a_whole_diagnostic_without_the_command() {
    let output = format!(
        "FAILED: a.o\ncc {}\nIn file included from a.c:1:\n/wrkdirs/usr/ports/misc/demo/work-py312/a.h:2:3: error: no member named 'x' <--\n    2 |   p.x;\n      |     ^\n[2/9] next",
        "-Ia ".repeat(900)
    );
    let diagnosis = check(
        &poudriere("build", &output),
        Some("build"),
        Category::Compile,
    );
    assert_eq!(
        excerpt(&diagnosis),
        [
            "FAILED: a.o",
            "In file included from a.c:1:",
            "${WRKDIR}/a.h:2:3: error: no member named 'x'",
            "    2 |   p.x;",
            "      |     ^"
        ]
    );
}

#[test]
fn each_dialect_gives_its_phase() {
    let error = "a.c:1:1: error: boom <--";
    let boxed = |title: &str| format!("+{}+\n| {title:77}|\n", "-".repeat(78));
    let stamped: String = poudriere("build", error)
        .lines()
        .map(|line| format!("[00:01:02] {line}\n"))
        .collect();
    for (log, phase) in [
        (stamped, "build"),
        (
            format!(
                "Mar  5 10:00:01 box nix[8]: Running phase: buildPhase\nMar  5 10:00:02 box nix[8]: {error}"
            ),
            "buildPhase",
        ),
        (
            format!(
                "===>  Configuring for a-1\nb.c:1:1: error: no\n===>  Building for a-1\n{error}\n*** Error code 1"
            ),
            "build",
        ),
        (
            format!("Running phase: patchPhase\nRunning phase: buildPhase\n{error}"),
            "buildPhase",
        ),
        (
            format!(
                "unpacking sources\nbuilding\n{error}\nbuilder for '/nix/store/h-a-1.drv' failed with exit code 2"
            ),
            "building",
        ),
        (
            format!(
                "a> Running phase: buildPhase\nb> Running phase: checkPhase\nb> b.c:1:1: error: expected by its test\na> {error}\nb> Running phase: fixupPhase\nerror: builder for '/nix/store/h-a-1.0.drv' failed with exit code 2;"
            ),
            "buildPhase",
        ),
        (
            format!(
                "INFO:2026-01-21T11:15:20Z:root:syncing...\nINFO:2026-01-21T11:15:24Z:root:building\n{error}"
            ),
            "building",
        ),
        (
            format!(
                " using PTY: False\n@@@BUILD_STEP stage 1@@@\n{error}\n@@@STEP_FAILURE@@@\n@@@BUILD_STEP clean up@@@\nprogram finished with exit code 0"
            ),
            "stage 1",
        ),
        (
            format!(
                "sbuild (Debian sbuild) 0.85\n{}{error}\n{}Fail-Stage: build\nStatus: attempted",
                boxed("Build"),
                boxed("Summary")
            ),
            "build",
        ),
        (
            format!(
                "[    1s] Executing(%prep): sh\n[    2s] Executing(%build): sh\n[    3s] {error}\n[    3s] error: Bad exit status from x (%build)"
            ),
            "%build",
        ),
        (
            format!(
                ">>> Unpacking source...\n>>> Compiling source in /w\n{error}\n \x1b[31m*\x1b[0m ERROR: a/b-1::gentoo failed (compile phase):\n *   emake failed"
            ),
            "compile",
        ),
    ] {
        check(&log, Some(phase), Category::Compile);
    }
}

#[test]
fn nix_json_and_real_nix_output_are_read() {
    let log = r#"@nix {"action":"start","id":1,"type":105,"fields":["/nix/store/h-a-1.drv"]}
@nix {"action":"start","id":2,"type":105,"fields":["/nix/store/h-b-1.drv"]}
@nix {"action":"result","id":1,"type":104,"fields":["buildPhase"]}
@nix {"action":"result","id":2,"type":101,"fields":["b.c:1:1: error: another derivation's"]}
@nix {"action":"result","id":1,"type":101,"fields":["a.c:1:1: \u001b[31merror:\u001b[0m boom"]} <--
@nix {"action":"result","id":2,"type":104,"fields":["installPhase"]}
@nix {"action":"msg","msg":"error: builder for '/nix/store/h-a-1.drv' failed with exit code 1"}"#;
    assert_eq!(
        check(log, Some("buildPhase"), Category::Compile)
            .headline
            .unwrap()
            .text,
        "a.c:1:1: error: boom"
    );
    let real = diagnose(include_str!("../../fixtures/nix/nix-build.log"));
    assert_eq!(
        (
            real.diagnosis.phase.as_deref(),
            real.facts.package.as_deref()
        ),
        (Some("buildPhase"), Some("ledger-2.2"))
    );
    assert!(
        real.diagnosis
            .headline
            .unwrap()
            .text
            .contains("'ledger_open'")
    );
}

#[test]
fn successful_and_cut_off_logs_are_not_failures() {
    let without_verdict = poudriere("package", "").replace("!!! build failure encountered !!!", "");
    assert_eq!(diagnose(&without_verdict).verdict, Some(Verdict::Failed));
    let succeeded = without_verdict.replace(
        "=>> Cleaning up",
        &format!("{}\n=>> Cleaning up", "=".repeat(75)),
    );
    assert_eq!(diagnose(&succeeded).verdict, Some(Verdict::Succeeded));
    assert_eq!(
        diagnose("INFO:2026-01-21T11:15:20Z:root:building\nFAILED: x\nINFO:2026-01-21T11:15:21Z:root:done")
            .verdict,
        Some(Verdict::Succeeded)
    );
    for log in [
        "",
        &format!("a.c:1:1: error: probe\n{}", progress(100)),
        "  [javadoc] A.java:1: error: unknown tag\n  [javadoc] 1 error\n\nBUILD SUCCESSFUL",
        "Running phase: fixupPhase\npatchelf: wrong ELF type\nstripping",
    ] {
        assert_eq!(diagnose(log).verdict, None, "{log}");
    }
}

#[test]
fn colours_crlf_bare_cr_and_bad_bytes_change_nothing() {
    let plain = diagnose("10%\na.c:1:1: error: boom\n*** Error code 1\n");
    let dirty =
        b"1%\r\xff\0\r10%\r\n\x1b[1ma.c:1:1: \x1b[31m\x1b[Kerror:\x1b[0m boom\r\n*** Error code 1\r\n";
    assert_eq!(
        Diagnoser::new(&[])
            .diagnose(dirty, Known::default())
            .diagnosis,
        plain.diagnosis
    );
}

#[test]
fn an_error_is_found_after_and_inside_a_huge_line() {
    let huge = "x".repeat(5 << 20);
    check(
        &format!("{huge}\na.c:1:1: error: boom <--\n*** Error code 1"),
        None,
        Category::Compile,
    );
    let diagnosis = check(
        &format!("{huge} a.c:1:1: error: boom <--\n*** Error code 1"),
        None,
        Category::Compile,
    );
    assert!(diagnosis.headline.unwrap().text.ends_with("error: boom"));
}

#[test]
fn a_users_rules_come_first() {
    let rule = |pattern, category| UserRule {
        regex: regex::bytes::Regex::new(pattern).unwrap(),
        meaning: Meaning {
            role: if Option::is_none(&category) {
                schema::RoleName::Noise
            } else {
                schema::RoleName::Error
            },
            category,
            ..Meaning::default()
        },
    };
    let diagnoser = Diagnoser::new(&[
        rule("optional plugin", None),
        rule("^codegen gave up", Some(Category::Script)),
    ]);
    let diagnosis = diagnoser
        .diagnose(
            b"a.c:1:1: error: optional plugin\ncodegen gave up\n*** Error code 1",
            Known::default(),
        )
        .diagnosis;
    assert_eq!(
        (diagnosis.headline.unwrap().number, diagnosis.category),
        (2, Some(Category::Script))
    );
}

#[test]
fn fingerprints_keep_names_and_drop_the_rest() {
    let print = |line: &str| {
        diagnose(&format!("{line}\n*** Error code 1"))
            .diagnosis
            .evidence
            .fingerprints()[0]
    };
    for (a, b) in [
        (
            "/w/foo-1.0/a.c:3:1: error: unknown type name 'u8'",
            "src/b.c:99:7: error: unknown type name ‘u8’; did you mean ‘u16’?",
        ),
        (
            "a.c:1:1: error: implicit declaration of function ‘fork’",
            "a.c:1:1: error: call to undeclared function 'fork'; ISO C99",
        ),
        (
            "a.c:1:1: error: use of undeclared identifier 'O_EXLOCK'",
            "a.c:1:1: error: ‘O_EXLOCK’ undeclared (first use in this function)",
        ),
        (
            "a.cc:1:1: error: unknown type name 'uint32_t'",
            "a.cc:1:1: error: ‘uint32_t’ does not name a type",
        ),
        (
            "a.c:1:1: error: no member named 'st_mtim' in 'struct stat'",
            "a.c:1:1: error: ‘struct stat’ has no member named ‘st_mtim’",
        ),
        (
            "a.cc:1:1: error: no member named 'sort' in namespace 'std'",
            "a.cc:1:1: error: ‘sort’ is not a member of ‘std’",
        ),
        (
            "a.c:1:1: error: \"No such platform\"",
            "a.c:1:1: error: #error \"No such platform\"",
        ),
        (
            "ld: error: duplicate symbol: verbose",
            "ld: b.o:(.bss+0x0): multiple definition of `verbose'; a.o: first defined here",
        ),
        (
            "a.c:1:1: error: assigning to 'size_t' (aka 'unsigned long') from 'void *'",
            "a.c:1:1: error: assigning to 'size_t' (aka 'unsigned int') from 'void *'",
        ),
        (
            "ld: error: relocation R_X86_64_32 cannot be used here",
            "ld: error: relocation R_386_32 cannot be used here",
        ),
        (
            "ld: error: undefined reference: format",
            "ld: error: undefined symbol: format",
        ),
        (
            "ld: /tmp/ccA1b2.o: undefined reference to `mesh'",
            "ld.lld: error: undefined symbol: mesh",
        ),
        (
            "install: /w/lib.freebsd-15.1-amd64-cpython-311/a.so: No such file or directory",
            "install: /x/lib.freebsd-14.4-i386/a.so: No such file or directory",
        ),
        (
            "error: tool-1.2.3-aarch64 died at 12:01:02 in /tmp/tmpab_x9z1",
            "error: tool-2.0-armv7 died at 03:00:59 in /tmp/tmpq8rrt0c",
        ),
    ] {
        assert_eq!(print(a), print(b), "{a}");
    }
    for (a, b) in [
        (
            "a.c:1:1: error: unknown type name 'uint32_t'",
            "a.c:1:1: error: unknown type name 'uint64_t'",
        ),
        (
            "a.c:1:1: fatal error: 'sys/io.h' file not found",
            "a.c:1:1: fatal error: 'linux/io.h' file not found",
        ),
        (
            "a.c:1:1: error: call to undeclared function 'iconv'",
            "ld: error: undefined symbol: iconv",
        ),
        (
            "a.c:1:1: error: no member named 'channels' in 'AVFrame'",
            "a.c:1:1: error: no member named 'channels' in 'AVCodecContext'",
        ),
        (
            "go: github.com/one/errors@v1.2.3: missing go.sum entry",
            "go: github.com/two/errors@v1.2.3: missing go.sum entry",
        ),
        (
            "a.cc:1:1: error: no type named 'type' in 'std::result<Mesh>'",
            "a.cc:1:1: error: no type named 'type' in 'std::result<Socket>'",
        ),
        (
            "a.cc:1:1: error: ‘using t = class Mesh’ has no member named ‘size’",
            "a.cc:1:1: error: ‘using t = class Socket’ has no member named ‘size’",
        ),
        (
            "a.c:1:1: error: use of undeclared identifier 'R_386_32'",
            "a.c:1:1: error: use of undeclared identifier 'R_ARM_ABS32'",
        ),
        (
            "ModuleNotFoundError: No module named 'a.b'",
            "ModuleNotFoundError: No module named 'a.c'",
        ),
        (r#"error: bad word \"one\""#, r#"error: bad word \"two\""#),
    ] {
        assert_ne!(print(a), print(b), "{a}");
    }
}

#[test]
fn only_specific_errors_may_join_ports() {
    let is_distinctive = |line: &str| {
        diagnose(&format!("{line}\n*** Error code 1"))
            .diagnosis
            .distinctive
    };
    for line in [
        "a.c:1:1: error: unknown type name 'uint32_t'",
        "ld: error: undefined symbol: SSL_get1_peer",
        "a.c:1:1: fatal error: 'png.h' file not found",
    ] {
        assert!(is_distinctive(line), "{line}");
    }
    for line in [
        "cc: error: linker command failed with exit code 1",
        "a.c:1:1: error: expected ';' after expression",
        "a.c:1:1: error: use of undeclared identifier 'i'",
        "a.c:1:1: fatal error: 'config.h' file not found",
        "FileNotFoundError: [Errno 2] No such file or directory: 'README.md'",
        "error[E0308]: mismatched types",
        "a.c:1:1: error: too many arguments to function call, expected 0, have 2",
        "a.c:1:1: error: \"Unsupported platform\"",
        "configure: error: C compiler cannot create executables",
        "1 out of 2 hunks failed--saving rejects to Makefile.rej",
        "=>> Killing timed out build after 86400 seconds",
    ] {
        assert!(!is_distinctive(line), "{line}");
    }
}

#[test]
fn a_page_with_glued_line_numbers_is_restored() {
    let text = "a-1.0\nchecks.x86_64-linux.a\n· build #7\n· raw\n1startingbuildPhase\n2cc -c a.c3a.c:4:5: error: boomloading 1,000 hidden lines…\n1004make: *** [all] Error 1";
    assert!(saved_page::is_nixbot(text));
    let page = saved_page::nixbot(text);
    let analysis = diagnose(&page.log);
    assert_eq!(
        (page.hidden_lines, analysis.diagnosis.phase.as_deref()),
        (1000, Some("buildPhase"))
    );
    assert_eq!(
        analysis.diagnosis.headline,
        Some(Line {
            number: 6,
            text: "a.c:4:5: error: boom".into()
        })
    );
}

#[test]
fn a_doubtful_line_number_is_not_given_up_for_one_far_away() {
    let far = "x".repeat(20_000);
    let page = saved_page::nixbot(&format!(
        "a-1.0\na\nbuild #7\nraw\n1one2/0 done3three {far} of 2 or 3 kinds"
    ));
    assert_eq!(
        page.log
            .trim_start()
            .split('\r')
            .take(2)
            .collect::<Vec<_>>(),
        ["one", "/0 done"]
    );
}

#[test]
fn any_chunk_size_gives_the_same_diagnosis() {
    let (diagnoser, mut random) = (Diagnoser::new(&[]), fastrand::Rng::with_seed(1));
    let large = poudriere(
        "build",
        &format!(
            "{}a.c:1:1: error: boom\n{}",
            progress(3_800),
            progress(50_000)
        ),
    );
    for log in fixture_logs().into_iter().chain([large.into_bytes()]) {
        let whole = diagnoser.diagnose(&log, Known::default());
        for size in [1, random.usize(2..100), random.usize(100..400_000)] {
            let mut scan = Scan::new(&diagnoser, Known::default());
            log.chunks(size).for_each(|chunk| scan.feed(chunk));
            assert_eq!(scan.finish().0, whole, "chunks of {size}");
        }
    }
}

#[test]
fn paths_times_and_progress_leave_the_fingerprint_alone() {
    let mut random = fastrand::Rng::with_seed(2);
    for log in fixture_logs()
        .iter()
        .map(|log| String::from_utf8_lossy(log))
    {
        let original = diagnose(&log).diagnosis.evidence;
        let moved = log
            .replace(
                "/wrkdirs/usr/ports/",
                &format!("/scratch{}/", random.u32(..)),
            )
            .replace("/build/", "/tmp/nix-build-0/");
        let noisy: String = (moved.lines())
            .map(|line| {
                let before = if line.starts_with(['[', '=', '*']) && random.bool() {
                    progress(random.usize(..4))
                } else {
                    String::new()
                };
                format!(
                    "{before}[00:{:02}:{:02}] {line}\n",
                    random.u8(..60),
                    random.u8(..60)
                )
            })
            .collect();
        assert_eq!(
            diagnose(&noisy).diagnosis.evidence.fingerprints().first(),
            original.fingerprints().first(),
            "{noisy}"
        );
    }
}

#[test]
fn no_input_panics_or_breaks_the_excerpts_limits() {
    let (diagnoser, mut random) = (Diagnoser::new(&[]), fastrand::Rng::with_seed(3));
    let logs = fixture_logs();
    let mut scraps: Vec<&[u8]> = rule::RULES
        .iter()
        .flat_map(|rule| rule.examples)
        .map(|row| row.as_bytes())
        .collect();
    scraps.extend(
        [
            "\n",
            "\n",
            "\r",
            "\x1b[",
            "é…‘",
            "\0",
            "@nix {",
            "a> ",
            "/nix/store/",
            "[1",
            "2026-01-01T",
            "<snip>",
            "\t\t",
            "loading 9 hidden lines",
        ]
        .map(str::as_bytes)
        .repeat(12),
    );
    for _ in 0..1500 {
        let mut log = logs[random.usize(..logs.len())].clone();
        log.truncate(random.usize(..=log.len().min(6000)));
        for _ in 0..random.usize(..40) {
            let at = random.usize(..=log.len());
            log.splice(
                at..at,
                scraps[random.usize(..scraps.len())].repeat(if random.u8(..20) == 0 {
                    60
                } else {
                    1
                }),
            );
        }
        let text = String::from_utf8_lossy(&log);
        for log in [
            &log,
            saved_page::unflatten(&text).as_bytes(),
            saved_page::nixbot(&text).log.as_bytes(),
        ] {
            let Diagnosis {
                headline, excerpt, ..
            } = diagnoser.diagnose(log, Known::default()).diagnosis;
            assert!(
                excerpt.len() <= 20
                    && excerpt
                        .iter()
                        .map(|line| line.text.chars().count())
                        .sum::<usize>()
                        <= 4000
            );
            assert!(headline.is_none_or(|headline| {
                excerpt.iter().any(|line| {
                    line.number == headline.number && line.text.trim_start() == headline.text
                })
            }));
        }
    }
}

#[test]
fn a_message_is_found_beside_the_row_that_only_concludes() {
    let cmake =
        "CMake Error at /m/FindPkgConfig.cmake:607 (message):\n  A required package was not found";
    for (log, category) in [
        (
            &*format!(
                "--   No package 'optional' found\n-- Checking for module 'sdl2'\n--   No package 'sdl2' found <--\n{cmake}"
            ),
            Category::Dependency,
        ),
        (
            &format!("--   Found glib\n-- Checking for one of the modules 'a;b'\n{cmake} <--"),
            Category::Dependency,
        ),
        (
            "dh_missing: warning: usr/bin/a exists in debian/tmp but is not installed <--\ndh_missing: error: missing files, aborting",
            Category::Plist,
        ),
        (
            "Checking for 'jack' : not found\nChecking for 'lv2' : not found <--\nThe configuration failed",
            Category::Dependency,
        ),
        (
            "Undefined\t\tfirst referenced\n symbol  \t\t    in file\nsocket    a.o <--\nld: fatal: symbol referencing errors",
            Category::Link,
        ),
        (
            "ERROR:  Error installing a.gem:\n\tERROR: Failed to build gem native extension.\n\nyaml.h not found <--\n*** extconf.rb failed ***",
            Category::Dependency,
        ),
    ] {
        check(&format!("{log}\n*** Error code 1"), None, category);
    }
    let banner = diagnose("configure: error:\n*** libxml2 is too old\n*** Error code 1").diagnosis;
    assert_eq!(
        banner.headline.unwrap().text,
        "configure: error: *** libxml2 is too old"
    );
}

#[test]
fn what_a_passing_test_printed_never_wins() {
    let passed = "test_a (t.T) ... ERROR:root:logged\nTraceback (most recent call last):\nValueError: meant\nok\n";
    check(
        &format!("{passed}FAIL: test_b (t.T) <--\nFAILED (failures=1)"),
        None,
        Category::Test,
    );
    assert_eq!(
        diagnose(&format!("{passed}\nRan 1 test in 0.1s\n\nOK")).verdict,
        None
    );
    let go = "    a_test.go:3: error: meant\n--- PASS: TestA (0s)\n--- FAIL: TestB (0s) <--\n--- PASS: TestC (0s)\nFAIL";
    check(go, None, Category::Test);
    for alongside in ["OK", "--- PASS: TestA (0s)", "BUILD SUCCESSFUL"] {
        check(
            &format!("a.c:1:1: error: real <--\n{alongside}\n*** Error code 1"),
            None,
            Category::Compile,
        );
    }
}

#[test]
fn portages_own_failures_are_read() {
    let died = " * ERROR: a/b-1::gentoo failed (setup phase):\n *   Switch to gcc 12 <--\n * \n * Call stack:";
    check(died, Some("setup"), Category::Other);
    let denied = ">>> Emerging a/b-1\n>>> Install a/b-1\n * ACCESS DENIED:  mkdir: /x <--\n>>> Completed installing a/b-1";
    check(denied, Some("install"), Category::Qa);
    let log = ">>> Emerging a/b-1\n>>> Install a/b-1\n>>> Completed installing a/b-1\n * Detected file collision(s): <--\n * \t/usr/bin/b";
    check(log, Some("install"), Category::Plist);
}

/// The code of a file or folder, without its tests, comments and white space.
fn files_under(path: &std::path::Path) -> Vec<std::path::PathBuf> {
    let Ok(folder) = std::fs::read_dir(path) else {
        return vec![path.to_owned()];
    };
    let mut files: Vec<_> = folder
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect();
    files.sort();
    files
}

#[test]
fn another_diagnosis_of_a_fixture_is_a_new_version() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let logs = ["errors", "nix"]
        .into_iter()
        .flat_map(|folder| files_under(&fixtures.join(folder)));
    let mut stored = String::new();
    for log in logs.filter(|path| path.extension().is_some_and(|end| end == "log")) {
        let diagnosis = diagnose(&String::from_utf8_lossy(&std::fs::read(log).unwrap())).diagnosis;
        let lines = diagnosis.headline.iter().chain(&diagnosis.excerpt);
        stored += &serde_json::json!([
            Vec::from_iter(lines.map(|line| &line.text)),
            diagnosis.evidence.fingerprints(),
            diagnosis.phase,
            diagnosis.category,
            diagnosis.distinctive,
            diagnosis.family,
            diagnosis.remedy,
        ])
        .to_string();
    }
    let hash = crate::base::hash::stable_hash(&[stored.as_bytes()]);
    assert!(
        VERSIONS.last() == Some(&hash),
        "append {hash:#018x} to VERSIONS in src/diagnose/diagnoser.rs"
    );
}

#[test]
fn names_stay_as_written_and_a_generic_error_has_its_place() {
    let fingerprint = |text: &str| {
        diagnose(&format!("{text}\n*** Error code 1"))
            .diagnosis
            .evidence
            .first()
            .unwrap()
    };
    let traceback = "Traceback (most recent call last):\n  File \"setup.py\", line 9, in X\nIndexError: list index out of range";
    for (text, one, other) in [
        (
            "ld: error: undefined symbol: X",
            "tmp_buffer_new",
            "tmpfile_create",
        ),
        ("ld: error: undefined symbol: X", "amd64_init", "i386_init"),
        (
            "a.c:1:1: error: use of undeclared identifier 'X'",
            "decade1",
            "facade2",
        ),
        (
            "a.c:1:1: fatal error: 'X' file not found",
            "lua53/lua.h",
            "lua54/lua.h",
        ),
        ("ModuleNotFoundError: No module named 'X'", "py3", "py2"),
        ("--- FAIL: X (0.01s)", "TestRead/1", "TestRead/2"),
        (
            "FAILED tests/test_io.py::X - boom",
            "test_read[1]",
            "test_read[2]",
        ),
        ("X:1:1: error: expected expression", "lib/a.c", "src/a.c"),
        (
            "error[E0308]: mismatched types\n --> X:1:1",
            "src/a.rs",
            "src/b.rs",
        ),
        ("____ X ____\nE   assert 3 == 4", "test_read", "test_bind"),
        (
            "1 out of 2 hunks failed--saving rejects to X",
            "src/Makefile.rej",
            "doc/Makefile.rej",
        ),
        (traceback, "read_version", "find_flags"),
    ] {
        assert_ne!(
            fingerprint(&text.replace('X', one)),
            fingerprint(&text.replace('X', other)),
            "{one}"
        );
    }
    let generic = |path| fingerprint(&format!("{path}: error: expected expression"));
    assert_eq!(
        generic("/w/foo-1.0/src/a.c:3:1"),
        generic("../foo-2.0/src/a.c:90:7")
    );
    assert_eq!(generic("/w/foo-1.0/a.c:3:1"), generic("a.c:4:1"));
}

fn on_target(architecture: &str, installed: &[&str], output: &str) -> Diagnosis {
    let installing: String = installed
        .iter()
        .map(|package| format!("[jail] Installing {package}...\n"))
        .collect();
    let log = format!(
        "=>> Building misc/frob\npackage name: frob-1.0\nbuilding for: FreeBSD 144{architecture}-default-job-01\n{}\n{installing}{}\n{output}\n*** Error code 1\n=>> Cleaning up wrkdir\n!!! build failure encountered !!!\n",
        banner("build-depends"),
        banner("build")
    );
    diagnose(&log).diagnosis
}

#[test]
fn the_reason_is_the_headline_wherever_a_tool_puts_it() {
    for (output, headline, category) in [
        (
            "===>  frob-1.0 is only for amd64, while you are running i386 (reason: uses\nassembly).",
            "(reason: uses assembly).",
            Category::Other,
        ),
        (
            "/!\\ ERRORS /!\\\n\nUnknown USES=peek",
            "Unknown USES=peek",
            Category::Configure,
        ),
        (
            "error: failed to load manifest\n\nCaused by:\n  failed to read it\n\nCaused by:\n  unknown edition",
            "manifest: unknown edition",
            Category::Other,
        ),
        (
            "* What went wrong:\nExecution failed for task ':jar'.\n> Entry a.txt is a duplicate",
            "':jar'. Entry a.txt is a duplicate",
            Category::Script,
        ),
        (
            "escript: exception error: badarg\n** (Mix) Could not compile dependency :peek, \"make\" command failed.",
            "badarg",
            Category::Script,
        ),
        (
            "CMake Error: The following variables are used in this project, but they are set to NOTFOUND.\nPlease set them:\nPEEK_LIB\n    linked by target \"a\"",
            "NOTFOUND. PEEK_LIB",
            Category::Dependency,
        ),
        (
            "===>  frob-1.0 is marked as broken: ld: error: duplicate\nsymbol: peek.",
            "duplicate symbol: peek.",
            Category::Other,
        ),
        (
            "Error: No binding\n    at pick (/w/pick.js:12:9)",
            "No binding",
            Category::Script,
        ),
        (
            "invalid command name \"peek\"\n    while executing\n\"peek 1\"",
            "invalid command name",
            Category::Script,
        ),
        (
            "CMake Error at CMakeLists.txt:9 (message):\n  Could not find libpeek",
            "libpeek",
            Category::Dependency,
        ),
    ] {
        let diagnosis = on_target("amd64", &[], output);
        let text = diagnosis.headline.unwrap().text;
        assert!(
            text.contains(headline) && diagnosis.category == Some(category),
            "{text} {:?}",
            diagnosis.category
        );
    }
}

#[test]
fn names_outside_the_headline_tell_errors_apart() {
    for output in [
        "CMake Error at FindPeek.cmake:9 (message):\n  Unable to find the parts of Peek that were asked for.\n\n  These are missing:\n\n        X\n",
        "src/A.hs:9:1: error: [GHC-88464]\n    Variable not in scope:\n      X :: Int",
        "src/A.hs:9:1: error:\n    • Couldn't match the expected type of this expression\n        with actual type X",
        "checking for X... no\nconfigure: error: a required library is missing",
        "A.java:12: error: cannot find symbol\n  run();\n  ^\n  symbol:   class X\n  location: class A",
        "Error: cabal: Could not resolve dependencies:\n[__0] trying: a-1.0 (user goal)\n[__1] unknown package: X (dependency of a)",
    ] {
        let [one, other] =
            ["first", "second"].map(|name| on_target("amd64", &[], &output.replace('X', name)));
        assert_ne!(one.evidence.first(), other.evidence.first(), "{output}");
        assert!(excerpt(&one).concat().contains("first"), "{output}");
    }
}

#[test]
fn a_cut_list_of_files_is_counted() {
    let orphans = |count: u32| {
        on_target(
            "amd64",
            &[],
            &(0..count)
                .map(|n| format!("Error: Orphaned: share/{}\n", "x".repeat(n as usize + 1)))
                .collect::<String>(),
        )
    };
    assert_eq!(orphans(3).files_named, None);
    assert_eq!(orphans(70).files_named, Some(70));
}

fn family(output: &str) -> Option<String> {
    let diagnosis = diagnose(&format!("{output}\n*** Error code 1")).diagnosis;
    diagnosis.family.map(|family| family.0)
}

#[test]
fn a_recovery_covers_only_its_own_job() {
    let ignored = "gmake[2]: [Makefile:30: doc] Error 1 (ignored)";
    let failed = "gmake[1]: *** [Makefile:9: libio_la-a.lo] Error 1";
    let error = "In file included from a.c:1:\nio.h:3:1: error: unknown type name 'u8' <--";
    for log in [
        format!("{error}\n{failed}\n{ignored}"),
        format!("{error}\n{ignored}\n{failed}"),
    ] {
        check(&log, None, Category::Compile);
    }
    let nested = "a.c:1:1: error: probe\ngmake[3]: *** [Makefile:9: a.o] Error 1";
    check(
        &format!("{nested}\n{ignored}\nld: error: undefined symbol: f <--\n*** Error code 1"),
        None,
        Category::Link,
    );
    let ninja = "[1/3] Probing\np.c:1:1: error: probe\n[2/3] Linking\nFAILED: x\nld: error: undefined symbol: f <--\nninja: build stopped: subcommand failed.";
    check(ninja, None, Category::Link);
}

#[test]
fn noise_wins_only_as_the_last_word_and_quoted_source_never() {
    check(
        "/bin/sh: git: not found <--\ngmake: *** [Makefile:9: version.h] Error 127",
        None,
        Category::Dependency,
    );
    check(
        "/bin/sh: git: not found\ngen: error: no input <--\n*** Error code 1",
        None,
        Category::Other,
    );
    let quoted = "a.c:9:3: warning: unused result\n    die(\"out of memory: %s\", s);\n    ^";
    check(
        &format!("{quoted}\nb.c:3:1: error: expected expression <--\n1 error generated."),
        None,
        Category::Compile,
    );
}

#[test]
fn advice_fits_the_error_and_not_only_its_category() {
    let remedy = |phase, output: &str| diagnose(&poudriere(phase, output)).diagnosis.remedy;
    let mirror = "fetch: https://example.org/a.tgz: Not Found\n=> Couldn't fetch it";
    assert_eq!(remedy("fetch", mirror), Some(Remedy::Mirrors));
    assert_eq!(remedy("build", mirror), Some(Remedy::Network));
    let rerolled =
        format!("fetch: https://example.org/a.tgz: size mismatch: expected 1, actual 2\n{mirror}");
    assert_eq!(remedy("fetch", &rerolled), Some(Remedy::Distinfo));
    assert_eq!(
        remedy("run-depends", "pkg-static: a-2 conflicts with b-1"),
        Some(Remedy::Conflict)
    );
}

#[test]
fn a_users_rule_can_name_a_cause_and_a_family_of_any_category() {
    let diagnoser = Diagnoser::new(&[UserRule {
        regex: regex::bytes::Regex::new("^--- FAIL: TestClock").unwrap(),
        meaning: Meaning {
            cause: Some("clock".into()),
            family: Some("tests that read the clock".into()),
            ..Meaning::default()
        },
    }]);
    let [one, other] = ["--- FAIL: TestClockA (0s)", "--- FAIL: TestClockB (1s)"].map(|log| {
        diagnoser
            .diagnose(log.as_bytes(), Known::default())
            .diagnosis
    });
    assert!(one.distinctive && one.evidence == other.evidence);
    assert_eq!(
        (one.category, one.family),
        (
            Some(Category::Test),
            Some(Family("tests that read the clock".into()))
        )
    );
}

#[test]
fn an_error_in_a_vendored_crate_or_module_is_one_cause_for_all_ports() {
    for text in [
        "error[E0308]: mismatched types\n --> /w/X-1/cargo-crates/quux-0.4.1/src/lib.rs:5:3",
        "/w/X-1/vendor/example.org/quux/sys/a.go:5:3: too many return values",
    ] {
        let [one, other] = ["foo", "bar"].map(|port| {
            diagnose(&format!("{}\n*** Error code 1", text.replace('X', port))).diagnosis
        });
        assert!(one.distinctive && one.evidence == other.evidence, "{text}");
        let elsewhere = diagnose(&format!(
            "{}\n*** Error code 1",
            text.replace("quux", "zork")
        ))
        .diagnosis;
        assert_ne!(elsewhere.evidence, one.evidence);
    }
}

/// Each fixture is real output, and `expected.toml` says what a maintainer would want of it.
#[test]
fn real_broken_builds_are_diagnosed() {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Expected {
        headline: String,
        category: String,
        family: Option<String>,
        excerpt: Option<String>,
        cause: bool,
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/errors");
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let table: std::collections::BTreeMap<String, Expected> =
        toml::from_str(&read("expected.toml")).unwrap();
    assert_eq!(table.len() + 1, folder.read_dir().unwrap().count());
    let mut wrong = Vec::new();
    for (name, expected) in table {
        let found = diagnose(&read(&format!("{name}.log"))).diagnosis;
        let is_right = found
            .headline
            .as_ref()
            .is_some_and(|line| line.text.contains(&expected.headline))
            && found.category.map(Category::name) == Some(&expected.category)
            && found.family == expected.family.map(Family)
            && found.distinctive == expected.cause
            && expected
                .excerpt
                .is_none_or(|part| excerpt(&found).iter().any(|row| row.contains(&part)));
        if !is_right {
            wrong.push(format!(
                "{name}: {:?} {:?} {:?} {}",
                found.headline, found.category, found.family, found.distinctive
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn neither_a_survived_fault_nor_a_bare_verdict_hides_the_reason() {
    let work = "c++ -c unit.cc\n".repeat(10);
    for (output, reason) in [
(format!("probe: Cannot allocate memory\n{work}a.cc:2:1: error: expected ';'"), "expected ';'"),
("a.cc:1:1: fatal error: error writing to a.s: No space left on device\nb.cc:2:1: error: expected ';'".into(), "No space left"),
("tabgen: cannot map the table\nSegmentation fault (core dumped)".into(), "cannot map"),
("tabgen: cannot read oak.tab\nstack: error: one or more packages failed to build".into(), "cannot read"),
("--- a.o ---\na.c:2:1: error: expected ';'\n*** [a.o] Error code 1\n--- doc ---\n*** [doc] Error code 2 (ignored)".into(), "expected ';'"),
] {
let headline = on_target("amd64", &[], &output).headline.unwrap().text;
assert!(headline.contains(reason), "{output}: {headline}");
}
}
