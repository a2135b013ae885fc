//! Getting a port's source, and patching it.

use super::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: "size-mismatch",
        kind: FATAL.of(Checksum),
        pattern: r"^(=>|>>|fetch:) .*(size mismatch|Size does not match)",
        remedy: Some(Remedy::Distinfo),
        examples: &[
            "fetch: https://example.org/foo-1.0.tar.gz: size mismatch: expected 40100, actual 40277",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "checksum-mismatch",
        kind: FATAL.of(Checksum),
        pattern: r"^(=>|>>|checksum:|ERROR:) .*[Cc]hecksum (\w+ )?mismatch",
        remedy: Some(Remedy::Distinfo),
        examples: &["=> SHA256 Checksum mismatch for foo-1.0.tar.gz."],
        counter_examples: &["=> SHA256 Checksum OK for foo-1.0.tar.gz."],
        ..Rule::PLAIN
    },
    Rule {
        name: "not-in-distinfo",
        kind: FATAL.of(Checksum),
        pattern: concat!(
            r"^(=>|>>|checksum:|ERROR:) .*(is not in .*distinfo|No (\w+ )?checksum (file",
            r"|recorded))",
        ),
        remedy: Some(Remedy::Unlisted),
        examples: &["=> foo-1.1.tar.gz is not in /usr/ports/misc/foo/distinfo."],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-hash-mismatch",
        kind: FATAL.of(Checksum),
        pattern: r"(?<message>hash mismatch) in",
        remedy: Some(Remedy::Distinfo),
        examples: &["error: hash mismatch in fixed-output derivation '/nix/store/abc-source.drv':"],
        ..Rule::PLAIN
    },
    Rule {
        name: "digest-mismatch",
        kind: FATAL.of(Checksum),
        pattern: r"Digest verification failed|Hash Sum mismatch",
        examples: &["!!! Digest verification failed:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "crate-checksum",
        kind: FATAL.of(Checksum),
        pattern: r"^error: (the listed checksum of|checksum for .* changed)",
        examples: &["error: the listed checksum of `vendor/libc/build.rs` has changed:"],
        ..Rule::PLAIN
    },
    Rule {
        name: "certificate-refused",
        kind: KNOWN.of(Fetch),
        pattern: r"SSL routines:.*(?<message>certificate verify failed)",
        layout: MessageLayout::Titled,
        examples: &[
            "0020:error:0A000086:SSL routines:tls_post_process_server_certificate:certificate \
                verify failed:statem_clnt.c:1890:",
        ],
        ..Rule::PLAIN
    },
    // The next mirror may serve, so this counts only when the framework gives up.
    Rule {
        name: "mirror-failed",
        kind: LABELLED.of(Fetch),
        pattern: r"^(fetch|ftp|curl): ",
        remedy: Some(Remedy::Mirrors),
        examples: &["fetch: https://example.org/foo-1.0.tar.gz: Not Found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-download-failed",
        kind: KNOWN.of(Fetch),
        pattern: r"error: (cannot|unable to) download ",
        remedy: Some(Remedy::Mirrors),
        examples: &["error: cannot download foo-1.0.tar.gz from any mirror"],
        ..Rule::PLAIN
    },
    Rule {
        name: "apt-download-failed",
        kind: KNOWN.of(Fetch),
        pattern: r"^E: Failed to fetch",
        examples: &["E: Failed to fetch http://deb.example.org/pool/f/foo.deb  404  Not Found"],
        ..Rule::PLAIN
    },
    // Which of a host's repositories is asked first varies, so only the host counts.
    Rule {
        name: "git-unreachable",
        kind: KNOWN.of(Fetch),
        pattern: r"fatal: unable to (access '\w+://(?<message>[^/']+)|access|look up|connect)",
        remedy: Some(Remedy::Network),
        examples: &[
            "fatal: unable to access 'https://git.example.org/frob.git/': Could not resolve \
                host: git.example.org",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "no-name-service",
        kind: SURVIVABLE.of(Fetch),
        pattern: concat!(
            r"Could(n't| not) resolve host|getaddrinfo (EAI_|ENOTFOUND)|UnknownHostException",
            r"|URLError: <urlopen error|unable to resolve host address",
            r"|Failed to establish a new connection|Temporary failure in name resolution",
            r"|gaierror: |dial tcp.*(lookup|connect: )|(Error",
            r"|Exception): .*(Network is unreachable|Name does not resolve",
            r"|nor servname provided)",
        ),
        remedy: Some(Remedy::Network),
        examples: &[
            "Could not resolve host: example.org",
            "wget: unable to resolve host address 'example.org'",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-download-failed",
        kind: KNOWN.of(Fetch),
        pattern: r"^go: .*(dial tcp|GOPROXY=off)",
        remedy: Some(Remedy::Network),
        examples: &["go: example.org/lib@v1.2.0: module lookup disabled by GOPROXY=off"],
        ..Rule::PLAIN
    },
    Rule {
        name: "meson-download-failed",
        kind: FATAL.of(Fetch),
        pattern: concat!(
            r"ERROR: (Automatic wrap-based subproject downloading|could not get http",
            r"|Git command failed)",
        ),
        remedy: Some(Remedy::Network),
        examples: &[
            "meson.build:9:0: ERROR: Automatic wrap-based subproject downloading is disabled",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "go-module-unavailable",
        kind: KNOWN.of(Fetch),
        pattern: concat!(
            r"@v\d\S*: (invalid version: |reading \S+: (40|41)\d |verifying ",
            r"|unrecognized import path|git (fetch|ls-remote) )",
            r"|module lookup disabled by GO(PROXY|FLAGS)",
        ),
        examples: &["main.go:9:2: example.org/a@v1.2.0: invalid version: unknown revision v1.2.0"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cargo-download-failed",
        kind: KNOWN.of(Fetch),
        pattern: concat!(
            r"^\s*error: .*(failed to (download|fetch|clone|update (replaced source )?registry)",
            r"|Unable to update (registry|http)|you are in the offline mode",
            r"|--offline was specified)",
        ),
        remedy: Some(Remedy::Network),
        examples: &["error: failed to download `frob v1.0.0`"],
        ..Rule::PLAIN
    },
    Rule {
        name: "cmake-download-failed",
        kind: FATAL.of(Fetch),
        pattern: concat!(
            r"^\s*(Each download failed|Failed to clone repository",
            r"|error: downloading '.*' failed|file DOWNLOAD |Failed to download)",
            r"|^error: could not find git for clone",
        ),
        layout: MessageLayout::Titled,
        remedy: Some(Remedy::Network),
        examples: &["Each download failed!"],
        ..Rule::PLAIN
    },
    Rule {
        name: "download-failed",
        kind: KNOWN.of(Fetch),
        pattern: r"Exception: Error downloading |error NU1301: ",
        remedy: Some(Remedy::Network),
        examples: &[
            "Error in download: java.io.IOException: Error downloading [https://example.org/a.zip]",
        ],
        ..Rule::PLAIN
    },
    Rule {
        name: "git-remote-unreadable",
        kind: KNOWN.of(Fetch),
        pattern: concat!(
            r"^fatal: (Could not read from remote|repository '.*' not found",
            r"|could not read Username|clone of '.*' into submodule)",
        ),
        examples: &["fatal: repository 'https://git.example.org/frob.git/' not found"],
        ..Rule::PLAIN
    },
    Rule {
        name: "package-manager-offline",
        kind: KNOWN.of(Fetch),
        pattern: concat!(
            r"^(Could not fetch specs from|error: Download of \S+ failed",
            r"|ERROR: +(While executing gem .*(Fetch|UnknownHost)Error",
            r"|Could not find a valid gem .* in any repository))|^npm (ERR!|error) network ",
            r"|ERR_PNPM_(META_FETCH_FAIL|NO_OFFLINE)",
        ),
        remedy: Some(Remedy::Network),
        examples: &["Could not fetch specs from https://gems.example.org/"],
        ..Rule::PLAIN
    },
    Rule {
        name: "extract-failed",
        kind: KNOWN,
        pattern: concat!(
            r"^===> +Failed to extract |^\S+: .*(Unrecognized archive format",
            r"|Truncated input|Damaged tar archive|Lzma library error|decompression failed)",
        ),
        layout: MessageLayout::Aftermath,
        examples: &["tar: Error opening archive: Unrecognized archive format"],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-unpack-failed",
        kind: FATAL,
        pattern: concat!(
            r"^(unpacker (produced multiple|appears to have produced no)",
            r"|do not know how to unpack|variable \$src or)",
        ),
        examples: &["unpacker produced multiple directories"],
        ..Rule::PLAIN
    },
    Rule {
        name: "ports-patch-failed",
        kind: KNOWN.of(Patch),
        pattern: r"FAILED Applying|[Ff]ailed to apply cleanly|^Patch \S+ failed",
        layout: MessageLayout::Aftermath,
        remedy: Some(Remedy::Patch),
        examples: &["===>  FAILED Applying FreeBSD patch-src_io.c"],
        ..Rule::PLAIN
    },
    Rule {
        name: "git-patch-failed",
        kind: KNOWN.of(Patch),
        pattern: r"patch does not apply|error: patch failed",
        remedy: Some(Remedy::Patch),
        examples: &["error: src/io.c: patch does not apply"],
        ..Rule::PLAIN
    },
    Rule {
        name: "malformed-patch",
        kind: KNOWN.of(Patch),
        pattern: r"malformed patch at",
        remedy: Some(Remedy::Patch),
        examples: &["patch: **** malformed patch at line 12: @@ -1 +1 @@"],
        ..Rule::PLAIN
    },
    // The framework's next row names the patch, and so says more.
    Rule {
        name: "no-file-to-patch",
        kind: LABELLED.of(Patch),
        pattern: r"(can't find|No) file to patch",
        layout: MessageLayout::Aftermath,
        remedy: Some(Remedy::Patch),
        examples: &["No file to patch.  Skipping..."],
        ..Rule::PLAIN
    },
    Rule {
        name: "nix-substitute-failed",
        kind: KNOWN.of(Configure).own(),
        pattern: r"substitute\w*\(\).*ERROR: (pattern|file)",
        examples: &[
            "substituteStream() in derivation foo: ERROR: pattern /bin doesn't match anything in file 'a'",
        ],
        ..Rule::PLAIN
    },
];
