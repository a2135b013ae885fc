"""The cluster's build data: 14 jails of 30 builds of 36,000 ports, none of which fixes the failure."""

import json
import time
from email.utils import formatdate
from pathlib import Path

import inputs
from mail import Site, from_maildir
from measure import seconds_and_megabytes, show

JAILS, BUILDS, PORTS = 14, 30, 36_000
HOST = "https://pkg.example.org/"
HOUR = 3600


def failing_jail(inbox: Path, target: str, failed: float) -> None:
    (inbox / "new" / target).write_text(
        f"From: pkg-fallout@example.org\nDate: {formatdate(failed)}\n"
        f"Subject: [package - {target}][devel/broken] Failed for broken-1 in build\n\n"
        f"Maintainer: m0@example.org\nLog URL: {HOST}{target}/first/logs/broken-1.log\nLog:\n\n"
        "ld: error: undefined symbol: broken\n"
    )


def publish(jail: Path, data: Path, builds: int, failed: float) -> None:
    index = {}
    for number in range(builds):
        (jail / f"b{number}").mkdir(parents=True)
        (jail / f"b{number}/.data.json").hardlink_to(data)
        index[f"b{number}"] = {"started": str(int(failed) + (number + 1) * HOUR), "status": "done:"}
    (jail / ".data.json").write_text(json.dumps({"builds": index}))


def site_with(folder: Path, data: str, jails: int, builds: int) -> Site:
    folder.mkdir()
    (folder / "data.json").write_text(data)
    inbox = inputs.maildir(folder / "inbox", 0)
    failed = time.time() - (builds + 1) * HOUR
    for number in range(jails):
        failing_jail(inbox, f"jail{number}-default", failed)
        publish(folder / f"mirror/jail{number}-default", folder / "data.json", builds, failed)
    return Site(folder / "site", from_maildir(inbox) + f'\n[[log_host]]\nurl = "{HOST}"\nmirror = "{folder}/mirror"\n')


def measure(work: str, site: Site) -> None:
    seconds, megabytes = seconds_and_megabytes(site.command("run", "--once", "--send-now"))
    show(work, f"{seconds:.2f} s, {megabytes:.0f} MB")


def run(folder: Path) -> None:
    built = [{"origin": f"category{n % 60}/port-{n}", "pkgname": f"port-{n}-1.{n % 97}_{n % 5}", "elapsed": str(n % 900)} for n in range(PORTS)]
    queued = [{**entry, "reason": "listed"} for entry in built]
    site = site_with(folder / "jails", json.dumps({"ports": {"built": built, "queued": queued}}), JAILS, BUILDS)
    measure(f"build data of {JAILS} jails, {BUILDS} builds, {PORTS:,} ports", site)
    measure("the same again, with nothing new", site)
    for megabytes in (90, 120):
        empty = '{"ports":{"built":[' + "{}," * (megabytes * 2**20 // 3) + "{}]}}"
        measure(f"{megabytes} MB of empty entries, refused", site_with(folder / f"empty{megabytes}", empty, 1, 1))
