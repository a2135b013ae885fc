"""`triage` on two runs of 5,000 logs, against ripgrep over both."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import inputs
from measure import BINARY, compare, medians, seconds_and_megabytes, show

PORTS = 5000
LIBRARIES = [f"lib{word}{n}" for word in inputs.WORDS for n in range(40)]


def installing(package: str) -> str:
    return f"[job-01] `-- Installing {package}...\n[job-01] `-- Extracting {package}: .......... done\n"


def log(number: int, is_new: bool, fails: bool) -> str:
    """Sizes and dependencies have long tails. Half of the logs are under 100 KB, and half of the ports need under 30 packages."""
    rng = random.Random(number)
    size = min(int(rng.lognormvariate(11, 1.3)), 2_000_000)
    needs = rng.sample(range(len(LIBRARIES)), min(int(rng.lognormvariate(3.4, 1.1)), 500))
    failure = inputs.Failure(number, PORTS)
    head = f"=>> Building misc/port{number}\nport directory: /usr/ports/misc/port{number}\npackage name: port{number}-1.0\nmaintained by: {failure.maintainer}\n"
    installs = "".join(installing(f"{LIBRARIES[need]}-1.{int(is_new and need % 7 == 0)}") for need in needs)
    body = f"{head}{inputs.environment()}{inputs.banner('lib-depends')}{installs}{inputs.banner('build')}{inputs.output(rng, size)}"
    if fails:
        return f"{body}{failure.error}\n*** Error code 1\nbuild time: 00:01:00\n!!! build failure encountered !!!\n"
    return f"{body}{inputs.banner('package')}build time: 00:01:00\n"


def write_run(folder: Path, is_new: bool, failing_one_in: int) -> None:
    (folder / "logs").mkdir(parents=True)
    for number in range(PORTS):
        (folder / f"logs/port{number}-1.0.log").write_text(log(number, is_new, number % failing_one_in == 0))


def run(folder: Path) -> None:
    old, new = folder / "runs/old", folder / "runs/new"
    write_run(old, is_new=False, failing_one_in=45)
    for failing_one_in in (9, 1):
        write_run(new, is_new=True, failing_one_in=failing_one_in)
        triage = [BINARY, "triage", new, "--against", old, "--json"]
        regressions = len(json.loads(subprocess.check_output(triage))["regressions"])
        assert regressions == len(range(0, PORTS, failing_one_in)) - len(range(0, PORTS, 45))
        megabytes = sum(path.stat().st_size for path in folder.glob("runs/*/logs/*")) >> 20
        times = medians(triage, ["rg", "-a", "-c", "-i", "error|fail", old, new], runs=5)
        compare(f"triage of {megabytes:,} MB with {regressions:,} regressions", *times, "ripgrep")
        show("  its memory", f"{seconds_and_megabytes(triage)[1]:.0f} MB")
        shutil.rmtree(new)
    shutil.rmtree(old)
