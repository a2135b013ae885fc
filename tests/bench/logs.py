"""`analyze` against ripgrep."""

import random
import subprocess
from pathlib import Path

import inputs
from measure import BINARY, PROJECT, compare, medians, seconds_and_megabytes, show

SIZE = 256 << 20
GREP = ["rg", "-a", "-c", "-i", "error|fail"]


def against_ripgrep(work: str, log: Path, runs: int) -> None:
    compare(work, *medians([BINARY, "analyze", log], [*GREP, log], runs=runs), "ripgrep")


def run(folder: Path) -> None:
    log = folder / "large.log"
    # The fixtures are nearly all frame, so each gets the 200 KB of output that a real build has.
    rng = random.Random(3)
    padded = lambda log: log.replace(b">" + b"=" * 28 + b"\n===>  ", b">" + b"=" * 28 + b"\n" + inputs.output(rng, 50_000).encode() + b"===>  ")
    fixtures = b"".join(padded(path.read_bytes()) for path in sorted(PROJECT.glob("fixtures/mirror/**/*.log")))
    pool = inputs.output_pool().encode()
    cases = {
        "the fixtures' logs at real size": fixtures * (SIZE // len(fixtures)),
        # Nothing can be skipped: no phase ends, and no error comes early.
        "one phase that fails at its end": inputs.banner("build").encode() + pool * (SIZE // len(pool)) + b"a.c:1:1: error: boom\n*** Error code 1\n",
    }
    for name, text in cases.items():
        log.write_bytes(text)
        against_ripgrep(f"256 MB, {name}", log, 9)
        with subprocess.Popen(["cat", *[log] * 10], stdout=subprocess.PIPE) as tenfold:
            peaks = [seconds_and_megabytes([BINARY, "analyze", log])[1], seconds_and_megabytes([BINARY, "analyze", "-"], tenfold.stdout)[1]]
        show("  peak memory, and on ten times as much", "{:.0f} MB, {:.0f} MB".format(*peaks))
    log.write_text(inputs.Failure(0, 1).log(20_000, inputs.banner("build")))
    against_ripgrep("a log of 20 KB", log, 301)
    log.unlink()
