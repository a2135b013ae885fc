"""Times commands, and runs the test servers."""

import contextlib
import os
import socket
import statistics
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")) / "release/fallout-digest"


def seconds(command: list, check: bool = True) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=check)
    return time.perf_counter() - start


def medians_of(rounds: list) -> list[float]:
    """Each round has one time for each contender."""
    return [statistics.median(times) for times in zip(*rounds)]


def medians(*commands: list, runs: int) -> list[float]:
    """The commands take turns, so that a busy moment hits them alike."""
    rounds = [[seconds(command, check=command[0] == BINARY) for command in commands] for _ in range(runs)]
    return medians_of(rounds)


def seconds_and_megabytes(command: list, stdin=None) -> tuple[float, float]:
    done = subprocess.run(["/usr/bin/time", "-f", "%e %M", *command], stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr
    elapsed, kilobytes = done.stderr.split()[-2:]
    return float(elapsed), int(kilobytes) / 1024


def uncache(*maildirs: Path) -> None:
    os.sync()
    for maildir in maildirs:
        for entry in os.scandir(maildir / "new"):
            with open(entry, "rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def show(work: str, result: str) -> None:
    print(f"{work:58} {result}", flush=True)


def compare(work: str, ours: float, theirs: float, name: str) -> None:
    show(work, f"{ours / theirs:.2f} times {name} ({ours:.4g} s, {theirs:.4g} s)")


def wait_until(condition) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(command: list):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def server(name: str, folder: Path):
    """Gives the TLS port."""
    subprocess.run([PROJECT / "tests/servers/certificates", folder], check=True)
    plain, secure = free_port(), free_port()
    with running([PROJECT / "tests/servers" / name, folder, str(plain), str(secure)]):
        wait_until(lambda: listens(secure))
        yield secure
