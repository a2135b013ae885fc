"""Seeded logs and mails of real size."""

import functools
import random
import time
from email.utils import formatdate
from pathlib import Path

PORTS, RECIPIENTS = 3000, 200
JAILS = [f"{release}{arch}-{tree}" for release, tree in [("151", "default"), ("144", "quarterly"), ("main-", "default")] for arch in ("amd64", "i386", "arm64", "armv7", "powerpc")][:14]
HOST = "https://pkg.example.org/"
WORDS = "core util net render audio parser lexer buffer stream index table codec layout thread socket error cache image font query".split()
ERRORS = [
    "src/{word}.c:{n}:5: error: use of undeclared identifier '{word}_{port}'\n   {n} |     {word}_{port}();\n      |     ^",
    "ld: error: undefined symbol: {word}_init_{port}\n>>> referenced by {word}.c",
    "Traceback (most recent call last):\n  File \"setup.py\", line {n}, in <module>\nModuleNotFoundError: No module named '{word}'",
    "CMake Error at CMakeLists.txt:{n} (find_package):\n  Could NOT find {word}{port}",
]


def output_line(rng: random.Random) -> str:
    """A compiler's command, a warning or a progress line."""
    name = f"src/{rng.choice(WORDS)}/{rng.choice(WORDS)}_{rng.choice(WORDS)}{rng.randrange(99)}"
    includes = " ".join(f"-I/wrkdirs/usr/ports/misc/demo/work/demo-1.0/{rng.choice(WORDS)}" for _ in range(rng.randrange(1, 8)))
    return rng.choices(
        [
            f"[ {rng.randrange(99)}% {rng.randrange(999)}/999] /usr/bin/c++ {includes} -O2 -pipe -Werror=format -fno-strict-aliasing -o {name}.o -c {name}.cpp",
            f"{name}.cpp:{rng.randrange(900)}:7: warning: unused variable '{rng.choice(WORDS)}' [-Wunused-variable]",
            f"-- Installing: /wrkdirs/usr/ports/misc/demo/work/stage/usr/local/include/{name}.h",
        ],
        [6, 1, 2],
    )[0]


@functools.cache
def output_pool() -> str:
    rng = random.Random(1)
    return "".join(output_line(rng) + "\n" for _ in range(20_000))


def output(rng: random.Random, size: int) -> str:
    pool = output_pool()
    start = pool.index("\n", rng.randrange(len(pool) - size - 2000)) + 1
    return pool[start : pool.index("\n", start + size) + 1]


def banner(phase: str) -> str:
    return f"{'=' * 23}<phase: {phase:15}>{'=' * 28}\n"


@functools.cache
def environment() -> str:
    rng = random.Random(2)
    dump = "".join(f"{rng.choice(WORDS).upper()}_{n}=/usr/local/{rng.choice(WORDS)}/{rng.choice(WORDS)}:{rng.getrandbits(64):x}\n" for n in range(170))
    return f"---Begin Environment---\n{dump}---End Environment---\n{banner('check-sanity')}"


class Failure:
    """The `number`th mail of a list that carries 15,000 a month and ends now."""

    def __init__(self, number: int, total: int):
        self.rng = random.Random(number)
        port, round = number % PORTS, number // PORTS
        self.time = int(time.time()) - (total - number) * 30 * 86400 // 15_000
        self.number, self.origin, self.package = number, f"misc/port{port}", f"port{port}-1.0"
        # Each port fails in five of the jails, so every month leaves as much open.
        self.jail = JAILS[(port + round % 5) % len(JAILS)]
        self.maintainer = f"m{port % RECIPIENTS}@example.org"
        self.error = ERRORS[port % len(ERRORS)].format(word=WORDS[port % len(WORDS)], port=port, n=self.rng.randrange(10, 99))
        self.path = f"data/{self.jail}/b{round}/logs/{self.package}.log"

    def log(self, size: int, middle: str) -> str:
        started = time.strftime("%a %b %d %H:%M:%S UTC %Y", time.gmtime(self.time))
        head = f"=>> Building {self.origin}\nbuild started at {started}\nport directory: /usr/ports/{self.origin}\n{environment()}{middle}"
        return f"{head}{output(self.rng, max(size - len(head), 0))}{self.error}\n*** Error code 1\n\nStop.\nmake: stopped in /usr/ports/{self.origin}\n"

    def mail(self, quoting: bool = True) -> str:
        quoted = self.log(self.rng.randrange(20_000, 85_000), "<snip>\n") if quoting else ""
        return (
            f"From: pkg-fallout@example.org\nTo: {self.maintainer}\nDate: {formatdate(self.time)}\nMessage-ID: <{self.number}@example.org>\n"
            f"Subject: [package - {self.jail}][{self.origin}] Failed for {self.package} in build\n\n"
            f"Maintainer:     {self.maintainer}\nLog URL:        {HOST}{self.path}\nLog:\n\n{quoted}"
        )


def deliver(maildir: Path, failure: Failure, text: str) -> None:
    name = f"{1_700_000_000 + failure.number}.M{failure.number}.bench,S={len(text)},W={len(text) + text.count(chr(10))}"
    (maildir / "tmp" / name).write_text(text)
    (maildir / "tmp" / name).rename(maildir / "new" / name)


def maildir(path: Path, total: int, quoting: bool = True) -> Path:
    if not path.exists():
        for folder in ("new", "cur", "tmp"):
            (path / folder).mkdir(parents=True)
        for number in range(total):
            failure = Failure(number, total)
            deliver(path, failure, failure.mail(quoting))
    return path
