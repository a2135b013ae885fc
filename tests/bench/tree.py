"""A ports tree with a long history, and a Nix channel's list of packages."""

import json
import random
import subprocess
import time
from pathlib import Path

from measure import BINARY, seconds_and_megabytes, show

PORTS, WATCHED = 30_000, 2000
# FreeBSD's tree gets about 100 commits a day.
COMMITS, COMMITS_A_DAY = 100_000, 100
ATTRIBUTES = 120_000


def commit(age_in_days: float, versions: dict[int, int]) -> str:
    """One commit as git fast-import reads it, which sets each of these ports to a version."""
    text = f"commit refs/heads/main\ncommitter Sam <sam@example.org> {time.time() - age_in_days * 86400:.0f} +0000\ndata 7\nUpdate\n"
    for port, version in versions.items():
        makefile = f"PORTNAME=\tport{port}\nPORTVERSION=\t1.{version}\nMAINTAINER=\t{'me' if port < WATCHED else 'them'}@example.org\n.include <bsd.port.mk>\n"
        text += f"M 644 inline category{port % 60}/port{port}/Makefile\ndata {len(makefile)}\n{makefile}"
    return text


def measure(work: str, config: Path, *words: str) -> None:
    seconds, megabytes = seconds_and_megabytes([BINARY, "--config", config, *words])
    show(work, f"{seconds:.2f} s, {megabytes:.0f} MB")


def history(folder: Path) -> None:
    tree, config, dice = folder / "ports", folder / "history.toml", random.Random(1)

    def add(commits: str) -> None:
        subprocess.run(["git", "-C", tree, "fast-import", "--quiet"], input=commits, text=True, check=True)
        subprocess.run(["git", "-C", tree, "reset", "-q", "--hard"], check=True)
        (tree / "MOVED").write_text("")

    subprocess.run(["git", "init", "-q", "-b", "main", tree], check=True)
    updates = (commit((COMMITS - number) / COMMITS_A_DAY, {dice.randrange(PORTS): number}) for number in range(1, COMMITS))
    add(commit(COMMITS / COMMITS_A_DAY, dict.fromkeys(range(PORTS), 0)) + "".join(updates))
    for name in ("new", "cur", "tmp"):
        (folder / "no-mail" / name).mkdir(parents=True)
    config.write_text(
        'state_dir = "history-state"\nports_tree = "ports"\n[[source]]\nkind = "maildir"\npath = "no-mail"\n[delivery]\nkind = "stdout"\n'
        '[[watch]]\nnotify = "me@example.org"\nmaintainers = "me@example.org"\n'
    )
    measure(f"{WATCHED:,} of {PORTS:,} ports, {COMMITS:,} commits, the first pass", config, "run", "--once")
    measure("the same again, with HEAD where it was", config, "run", "--once")
    add(commit(0, {1: COMMITS}).replace("Update\n", "Update\nfrom refs/heads/main^0\n"))
    measure("the same after one more commit", config, "run", "--once")


def channel(folder: Path) -> None:
    """No package is the maintainer's, so the whole list is read and no job is asked for."""
    packages, config = folder / "packages.json", folder / "channel.toml"
    maintainers = [{"github": f"handle{number}", "name": "Some Body", "email": "body@example.org"} for number in range(3)]
    meta = {"description": "A package " * 8, "maintainers": maintainers, "platforms": [f"processor{number}-linux" for number in range(120)]}
    packages.write_text(json.dumps({"version": 2, "packages": {f"package{number}": {"version": "1.0", "meta": meta} for number in range(ATTRIBUTES)}}))
    config.write_text(
        'state_dir = "channel-state"\n[[source]]\nkind = "hydra"\nurl = "https://hydra.example.org/"\njobsets = "nixpkgs/unstable"\n'
        'packages = "packages.json"\nhandles = "me"\n[delivery]\nkind = "stdout"\n[[watch]]\nnotify = "me@example.org"\nports = "*"\n'
    )
    measure(f"a packages.json of {packages.stat().st_size >> 20} MB", config, "run", "--once")
