//! Tools that pass on the failure of what they ran. That shows what stopped a build.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "bazel-fetch-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r"^ERROR: An error occurred during the fetch of repository",
            r"|^FAILED: Build did NOT complete",
        ),
        examples: &["ERROR: An error occurred during the fetch of repository 'rules_cc':"],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-job-failed",
        kind: GIVE_UP,
        pattern: r"\*\*\* \[.*\] (Error|Deleting)",
        examples: &["gmake[1]: *** [Makefile:80: all] Error 2"],
        counter_examples: &["gmake: *** No rule to make target 'all'.  Stop."],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-error-code",
        kind: GIVE_UP,
        pattern: r"\*\*\* (Error (code )?\d+|Waiting for unfinished|Deleting )",
        examples: &["*** Error code 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-stop",
        kind: GIVE_UP,
        pattern: r"^\s*Stop(\.$| in )",
        examples: &["Stop."],
        counter_examples: &["Stopping the server"],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-stopped",
        kind: GIVE_UP,
        pattern: r"make[\w.]*(\[\d+\])?: (stopped (in|making) |Fatal errors encountered)",
        examples: &[r#"make: stopped making "build" in /usr/ports/misc/foo"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "make-recipe-failed",
        kind: GIVE_UP,
        pattern: r"recipe for target .* failed|not remade because of errors",
        examples: &["Makefile:12: recipe for target 'all' failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ninja-job-failed",
        kind: GIVE_UP,
        pattern: r"^\s*FAILED: (\[code=|\S+( \S+)*$)",
        examples: &["FAILED: [code=1] src/CMakeFiles/foo.dir/a.cpp.o"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ninja-stopped",
        kind: GIVE_UP,
        pattern: r"^\s*(ninja|samu): (build stopped|subcommand failed)",
        examples: &["ninja: build stopped: subcommand failed."],
        ..Rule::PLAIN
    },
    Rule {
        name: "count-of-errors",
        kind: GIVE_UP,
        pattern: r"^\s*(\[\w+\] )?(\d+ warnings? and )?\d+ errors?( generated\.)?$",
        examples: &["2 warnings and 1 error generated."],
        counter_examples: &["2 warnings generated."],
        ..Rule::PLAIN
    },
    Rule {
        name: "driver-after-linker",
        kind: GIVE_UP,
        pattern: r"linker command failed|ld returned \d+ exit",
        examples: &["cc: error: linker command failed with exit code 1 (use -v to see invocation)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "compiler-stops",
        kind: GIVE_UP,
        pattern: r"being treated as errors|too many errors emitted|^\s*compilation terminated",
        examples: &["cc1: all warnings being treated as errors"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-step-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r#"^===> +(Compilation failed unexpectedly|Script ".*" failed unexpectedly"#,
            r"|Giving up on fetching)",
        ),
        examples: &["===> Compilation failed unexpectedly."],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-fetch-failed",
        kind: GIVE_UP,
        pattern: r"^=> (Couldn't fetch it|port manually|Please retrieve)",
        examples: &["=> Couldn't fetch it - please try to retrieve this"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-advice",
        kind: GIVE_UP,
        pattern: concat!(
            r"^Try to set MAKE_JOBS_UNSAFE|^Please report the problem to",
            r"|failure of your make command",
        ),
        examples: &["Try to set MAKE_JOBS_UNSAFE=yes and rebuild before reporting the failure to"],
        ..Rule::PLAIN
    },
    Rule {
        name: "autoreconf-step-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\S*(autoreconf|aclocal|autom4te|autoheader)\S*: ",
            r"(error: )?.* failed with exit status",
        ),
        examples: &["autoreconf2.72: error: automake failed with exit status: 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cargo-compile-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\s*error: ([Cc]ould not compile|aborting due to|build failed",
            r"|linking with .* failed)",
        ),
        examples: &["error: could not compile `foo` (lib) due to 2 previous errors"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cargo-run-failed",
        kind: GIVE_UP,
        pattern: r"^\s*error: (failed to run custom build|test failed, to rerun|test run failed)",
        examples: &["error: failed to run custom build command for `foo-sys v1.0.0`"],
        ..Rule::PLAIN
    },
    Rule {
        name: "setuptools-command-failed",
        kind: GIVE_UP,
        pattern: r"error: [Cc]ommand .* failed",
        examples: &["error: command '/usr/bin/cc' failed with exit code 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-child-failed",
        kind: GIVE_UP,
        pattern: r"CalledProcessError: |\.BackendUnavailable$|Cython\.Compiler\.Errors\.CompileError: ",
        examples: &[
            "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2.",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "python-backend-failed",
        kind: GIVE_UP,
        pattern: r"Backend subprocess exited|subprocess-exited-with-error|did not run successfully",
        examples: &["ERROR Backend subprocess exited when trying to invoke build_wheel"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pip-failed",
        kind: GIVE_UP,
        pattern: r"Failed building wheel|metadata-generation-failed",
        examples: &["ERROR: Failed building wheel for foo"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-builder-failed",
        kind: GIVE_UP,
        pattern: r"(builder for|[Bb]uild of) '.*\.drv.*failed([:;]|$| with| on)|Cannot build '",
        examples: &["error: builder for '/nix/store/abc-foo-1.0.drv' failed with exit code 2;"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-dependency-failed",
        kind: GIVE_UP,
        pattern: r"dependencies (of derivation|couldn't be built)|Build failed due to failed dep",
        examples: &["error: 1 dependencies of derivation '/nix/store/abc-foo.drv' failed to build"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-reason",
        kind: GIVE_UP,
        pattern: r"Reason: (\d+ dependenc|builder failed with)",
        examples: &["Reason: builder failed with exit code 2."],
        ..Rule::PLAIN
    },
    Rule {
        name: "debhelper-failed",
        kind: GIVE_UP,
        pattern: r"^dh_\w+: .*returned exit code",
        examples: &["dh_auto_build: error: make -j4 returned exit code 2"],
        ..Rule::PLAIN
    },
    Rule {
        name: "debian-build-failed",
        kind: GIVE_UP,
        pattern: r"^(dpkg-buildpackage: error|E: Build failure|E: Sub-process)",
        examples: &[
            "dpkg-buildpackage: error: debian/rules binary subprocess returned exit status 2",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "rpm-script-failed",
        kind: GIVE_UP,
        pattern: r"Bad exit status from",
        examples: &["error: Bad exit status from /var/tmp/rpm-tmp.1 (%build)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "dpb-job-failed",
        kind: GIVE_UP,
        pattern: r"^Error: job failed with",
        examples: &["Error: job failed with 512 on localhost at 1709632910"],
        ..Rule::PLAIN
    },
    Rule {
        name: "portmaster-failed",
        kind: GIVE_UP,
        pattern: r"^===>>> (Aborting update|.* failed( for |$))",
        examples: &["===>>> make build failed for misc/foo"],
        ..Rule::PLAIN
    },
    Rule {
        name: "portage-helper-failed",
        kind: GIVE_UP,
        pattern: r"^\s*(emake|econf|cmake|ninja -v.*) failed$",
        examples: &["  emake failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "npm-report",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\s*npm (ERR!|error) (code|errno|path|syscall|Exit status|command|workspace",
            r"|location|argv|node|npm)",
        ),
        examples: &["npm ERR! errno 1"],
        counter_examples: &["npm ERR! 404 Not Found: left-pad@9"],
        ..Rule::PLAIN
    },
    Rule {
        name: "npm-advice",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\s*npm (ERR!|error) (Failed at|This is|A complete log|Test failed|Lifecycle",
            r"|Linux|Darwin|Make sure|If you|Please|Tell|There is|not with|You can|Or if)",
        ),
        examples: &["npm ERR! A complete log of this run can be found in:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "npm-script-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\s*npm (ERR!|error)($|    | \S+@\S+ \S+: `)|ELIFECYCLE",
            r"|^error Command failed with",
        ),
        examples: &["npm ERR! foo@1.0.0 test: `mocha`"],
        ..Rule::PLAIN
    },
    Rule {
        name: "java-build-failed",
        kind: GIVE_UP,
        pattern: r"^(\[INFO\] |\*\* )?BUILD FAIL(URE|ED)|^FAILURE: Build |^> Task \S+ FAILED$",
        examples: &["[INFO] BUILD FAILURE"],
        ..Rule::PLAIN
    },
    Rule {
        name: "maven-advice",
        kind: GIVE_UP,
        pattern: concat!(
            r"^\[ERROR\] ?($|To see the full|Re-run Maven|For more information|\[Help",
            r"|-> \[Help|After correcting|  mvn |Please refer to|COMPILATION ERROR)",
        ),
        examples: &["[ERROR] Re-run Maven using the -X switch to enable full debug logging."],
        ..Rule::PLAIN
    },
    Rule {
        name: "ghc-phase-failed",
        kind: GIVE_UP,
        pattern: r"' failed in phase `",
        examples: &["`cc' failed in phase `Linker'. (Exit code: 1)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "scons-stopped",
        kind: GIVE_UP,
        pattern: r"^scons: building terminated",
        examples: &["scons: building terminated because of errors."],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-exit-status",
        kind: GIVE_UP,
        pattern: r"^exit status \d+$",
        examples: &["exit status 1"],
        ..Rule::PLAIN
    },
    Rule {
        name: "perl-aborted",
        kind: GIVE_UP,
        pattern: r"^BEGIN failed--compilation aborted|^Compilation failed in require",
        examples: &["BEGIN failed--compilation aborted at Makefile.PL line 3."],
        ..Rule::PLAIN
    },
    Rule {
        name: "rebar-file-failed",
        kind: GIVE_UP,
        pattern: r"^===> Compiling \S+ failed",
        examples: &["===> Compiling src/io.erl failed"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ci-step-failed",
        kind: GIVE_UP,
        pattern: concat!(
            r"Process completed with exit code|marked build as failure",
            r"|^Your build has been stopped",
        ),
        examples: &["##[error]Process completed with exit code 1."],
        ..Rule::PLAIN
    },
    Rule {
        name: "travis-retries",
        kind: GIVE_UP,
        pattern: r" failed\. Retrying",
        examples: &[r#"The command "bundle install" failed. Retrying, 2 of 3."#],
        ..Rule::PLAIN
    },
    Rule {
        name: "travis-command-failed",
        kind: SUMMARY,
        pattern: r#"" (failed and )?exited with [1-9]"#,
        examples: &[r#"The command "make check" exited with 2."#],
        counter_examples: &[r#"The command "make check" exited with 0."#],
        ..Rule::PLAIN
    },
    Rule {
        name: "mix-dependency-failed",
        kind: SUMMARY,
        pattern: concat!(
            r"^\*\* \(Mix\) Could not compile (dependency|with) ",
            r"|^\*\* \(Mix\.Error\) Could not compile|^could not compile dependency :",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["** (Mix) Could not compile dependency :frob, \"make\" command failed."],
        ..Rule::PLAIN
    },
    Rule {
        name: "configure-child-failed",
        kind: SUMMARY.of(Configure),
        pattern: r"^configure: error: \S+configure\S* failed for ",
        layout: MessageLayout::Aftermath,
        examples: &["configure: error: ./configure failed for libltdl"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gyp-child-failed",
        kind: SUMMARY,
        pattern: concat!(
            r"gyp ERR! (stack Error: `\S+` failed with exit code|(build|configure) error",
            r"|not ok)",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["gyp ERR! stack Error: `gmake` failed with exit code: 2"],
        ..Rule::PLAIN
    },
    Rule {
        name: "compiler-gives-up",
        kind: SUMMARY.of(Compile),
        pattern: concat!(
            r"^(Fatal: (\(\d+\) )?Compilation aborted|Error: \S+ returned an error exitcode",
            r"|gprbuild: \*\*\* compilation phase failed|gnatmake: .* compilation error",
            r"|Compilation failed: \d+ error|Error: (\S+: )?Failed to build \S+)",
            r"|Fatal: (\(\d+\) )?There were \d+ errors compiling",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["Fatal: Compilation aborted"],
        ..Rule::PLAIN
    },
    Rule {
        name: "script-child-failed",
        kind: SUMMARY,
        pattern: concat!(
            r"^\s*[\w.]*(Error|Exception): (Error compiling objects for extension",
            r"|Command failed: |([Cc]ommand|[Pp]rocess|CMake|cmake|g?make|ninja|Build",
            r"|build)\b.* (failed|exited|returned) with (exit |return |error )?(code",
            r"|status):? -?\d+\.?$)",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["RuntimeError: Error compiling objects for extension"],
        ..Rule::PLAIN
    },
    Rule {
        name: "pkg-install-failed",
        kind: SUMMARY.of(Dependency),
        pattern: r"^Failed to install the following \d+ package",
        layout: MessageLayout::Aftermath,
        examples: &["Failed to install the following 1 package(s): /packages/All/frob-1.0.pkg"],
        ..Rule::PLAIN
    },
    Rule {
        name: "child-failed",
        kind: SUMMARY,
        pattern: r"returned non-zero exit status",
        layout: MessageLayout::Aftermath,
        examples: &[r#"a2x: ERROR: "xmllint" returned non-zero exit status 4"#],
        ..Rule::PLAIN
    },
    Rule {
        name: "portage-phase-failed",
        kind: SUMMARY,
        pattern: r"^ERROR: \S+ failed \(\w+ phase\):",
        layout: MessageLayout::Heading,
        examples: &["ERROR: dev-libs/foo-1.0::gentoo failed (setup phase):"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-incomplete",
        kind: SUMMARY.of(Configure),
        pattern: r"-- Configuring incomplete",
        layout: MessageLayout::Aftermath,
        examples: &["-- Configuring incomplete, errors occurred!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "gem-install-failed",
        kind: SUMMARY.of(Configure),
        pattern: concat!(
            r"^ERROR: +Error installing \S+:$|ERROR: Failed to build gem native",
            r"|^\*\*\* \S*extconf.rb failed",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["*** extconf.rb failed ***"],
        ..Rule::PLAIN
    },
    Rule {
        name: "r-step-failed",
        kind: SUMMARY,
        pattern: r"^ERROR: (compilation|configuration|lazy loading|loading) failed",
        layout: MessageLayout::Aftermath,
        examples: &["ERROR: compilation failed for package 'foo'"],
        ..Rule::PLAIN
    },
    Rule {
        name: "poudriere-check-failed",
        kind: SUMMARY,
        pattern: r"=>> Error: .*(failures|violation|leftovers)",
        layout: MessageLayout::Aftermath,
        examples: &["=>> Error: stage-qa failures detected"],
        ..Rule::PLAIN
    },
    Rule {
        name: "plist-issues",
        kind: SUMMARY.of(Plist),
        pattern: r"^===> Error: Plist issues found",
        layout: MessageLayout::Aftermath,
        examples: &["===> Error: Plist issues found."],
        ..Rule::PLAIN
    },
    Rule {
        name: "tests-failed",
        kind: SUMMARY.of(Test),
        pattern: r"^(test result: )?FAILED[ .] ?[(\d]|^FAIL[\t]|^Result: FAIL",
        layout: MessageLayout::Aftermath,
        examples: &["FAILED (failures=2)"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ctest-failed",
        kind: SUMMARY.of(Test),
        pattern: r"tests passed, [1-9]\d* tests failed|^Errors while running CTest",
        layout: MessageLayout::Aftermath,
        examples: &["89% tests passed, 1 tests failed out of 9"],
        counter_examples: &["100% tests passed, 0 tests failed out of 9"],
        ..Rule::PLAIN
    },
    Rule {
        name: "surefire-failed",
        kind: SUMMARY.of(Test),
        pattern: r"There are test failures",
        layout: MessageLayout::Aftermath,
        examples: &["[ERROR] Failed to execute goal test on project io: There are test failures."],
        ..Rule::PLAIN
    },
];
