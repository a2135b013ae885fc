"""The cluster's build data: 14 jails of 30 builds of 36,000 ports, none of which fixes the failure."""

import json
import subprocess
import time
from email.utils import formatdate
from pathlib import Path

import inputs
from mail import Site, from_maildir
from measure import BINARY, seconds_and_megabytes, server, show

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
        if not (jail / f"b{number}").exists():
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


def whole_build() -> str:
    built = [{"origin": f"category{n % 60}/port-{n}", "pkgname": f"port-{n}-1.{n % 97}_{n % 5}", "elapsed": str(n % 900)} for n in range(PORTS)]
    return json.dumps({"ports": {"built": built, "queued": [{**entry, "reason": "listed"} for entry in built]}})


def traffic(folder: Path) -> None:
    """What a config without mail asks of the cluster on three days. It runs every two hours of a clock that faketime moves."""
    folder = folder / "cluster"
    (folder / "www/api/1").mkdir(parents=True)
    (folder / "data.json").write_text(whole_build())
    log = folder / "sent.log"
    (folder / "locations.conf").write_text(f"gzip on; gzip_types *; access_log {log} combined;")
    started = time.time() - 2 * HOUR
    targets = [f"jail{number}-default" for number in range(JAILS)]
    (folder / "www/api/1/builds").write_text(json.dumps({"builds": [{"server": "beefy", "mastername": name, "started": int(started)} for name in targets]}))
    with server("nginx", folder) as port:
        host = f'[[log_host]]\nurl = "{HOST}"\nmirror = "https://localhost:{port}/"\nca_file = "ca.pem"\n'
        (folder / "config.toml").write_text(f'state_dir = "state"\n{host}[delivery]\nkind = "stdout"\n[[watch]]\nnotify = "a@example.org"\nports = "category1/*"\n')
        for day, (work, builds) in enumerate([("the first day", 1), ("a day without a new build", 0), ("a day with a new build in every jail", 2)]):
            for name in targets if builds else []:
                publish(folder / f"www/beefy/data/{name}", folder / "data.json", builds, started)
            log.write_text("")
            for hour in range(24 * day, 24 * day + 24, 2):
                subprocess.run(["faketime", "-f", f"+{hour * 60 + day}m", BINARY, "--config", folder / "config.toml", "run", "--once"], check=True, stderr=subprocess.DEVNULL)
            sent = [int(line.split()[9]) for line in log.read_text().splitlines()]
            show(f"{JAILS} jails without a failure, {work}", f"{len(sent)} requests, {sum(sent) / 1e6:.2f} MB")


class RunningJail:
    """A jail whose builds each take four days, and follow each other without a pause. Four watched ports fail in each."""

    HOURS = 96
    FAILING = [f"category1/port-{1 + 60 * n}" for n in range(4)]
    PACKAGES = [(f"category{n % 60}/port-{n}", f"port-{n}-1.{n % 97}_{n % 5}") for n in range(PORTS)]

    def __init__(self, folder: Path, began: float):
        self.folder, self.began, self.index = folder, began, {}

    def advance_to(self, now: float) -> None:
        number, hours = divmod((now - self.began) / HOUR, self.HOURS)
        if number and self.index.get(f"b{number - 1:.0f}", {}).get("status") != "done:":
            self.write(int(number) - 1, 1)
        self.write(int(number), hours / self.HOURS)
        (self.folder / ".data.json").write_text(json.dumps({"builds": self.index}))

    def write(self, number: int, share_done: float) -> None:
        build, done = self.folder / f"b{number}", self.PACKAGES[: int(PORTS * share_done)]
        (build / "logs").mkdir(parents=True, exist_ok=True)
        built = [{"origin": origin, "pkgname": name, "elapsed": str(len(name) * 37 % 900)} for origin, name in done if origin not in self.FAILING]
        failed = [{"origin": origin, "pkgname": name, "phase": "build", "errortype": "linker_error", "elapsed": "9"} for origin, name in done if origin in self.FAILING]
        for entry in failed:
            (build / f"logs/{entry['pkgname']}.log").write_text("ld: error: undefined symbol: broken\n*** Error code 1\n")
        for name, entries in [("built", built), ("failed", failed)]:
            (build / f".poudriere.ports.{name}").write_text("".join(" ".join(entry.values()) + "\n" for entry in entries))
        summary = {"started": str(int(self.began) + number * self.HOURS * HOUR), "status": "done:" if share_done == 1 else "parallel_build:", "stats": {"built": len(built), "failed": len(failed)}}
        queued = [{"origin": origin, "pkgname": name, "reason": "listed"} for origin, name in self.PACKAGES]
        (build / ".data.json").write_text(json.dumps({**summary, "ports": {"built": built, "failed": failed, "queued": queued}}))
        self.index[build.name] = summary


def running(folder: Path) -> None:
    """What four failing ports cost a cluster whose 16 jails are always building, over one round of their builds."""
    folder, now = folder / "running", time.time()
    (folder / "www/api/1").mkdir(parents=True)
    log = folder / "sent.log"
    (folder / "locations.conf").write_text(f"gzip on; gzip_types *; access_log {log} combined;")
    jails = [RunningJail(folder / f"www/beefy/data/jail{number}-default", now - (RunningJail.HOURS + 6 * number + 1) * HOUR) for number in range(16)]
    (folder / "www/api/1/builds").write_text(json.dumps({"builds": [{"server": "beefy", "mastername": jail.folder.name, "started": int(now)} for jail in jails]}))
    with server("nginx", folder) as port:
        host = f'[[log_host]]\nurl = "{HOST}"\nmirror = "https://localhost:{port}/"\nca_file = "ca.pem"\n'
        (folder / "config.toml").write_text(f'state_dir = "state"\n{host}[delivery]\nkind = "stdout"\n[[watch]]\nnotify = "a@example.org"\nports = {json.dumps(RunningJail.FAILING)}\n')
        command = [BINARY, "--config", folder / "config.toml"]
        for turn in range(RunningJail.HOURS // 4 + 1):
            minutes = turn * (4 * 60 + 1)
            for jail in jails:
                jail.advance_to(now + minutes * 60)
            subprocess.run(["faketime", "-f", f"+{minutes}m", *command, "run", "--once"], check=True, capture_output=True)
            if turn == 0:
                log.write_text("")
        assert len(json.loads(subprocess.check_output([*command, "list", "--json"]))) == len(RunningJail.FAILING)
    sent, days = [int(line.split()[9]) for line in log.read_text().splitlines()], RunningJail.HOURS / 24
    show("16 running jails with 4 failing ports, a day", f"{len(sent) / days:.0f} requests, {sum(sent) / 1e6 / days:.1f} MB")


def run(folder: Path) -> None:
    site = site_with(folder / "jails", whole_build(), JAILS, BUILDS)
    measure(f"build data of {JAILS} jails, {BUILDS} builds, {PORTS:,} ports", site)
    measure("the same again, with nothing new", site)
    for megabytes in (90, 120):
        empty = '{"ports":{"built":[' + "{}," * (megabytes * 2**20 // 3) + "{}]}}"
        measure(f"{megabytes} MB of empty entries, refused", site_with(folder / f"empty{megabytes}", empty, 1, 1))
