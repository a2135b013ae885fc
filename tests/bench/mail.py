"""The whole job: from a maildir, over IMAP, with logs from nginx, and as a daemon."""

import json
import os
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

import inputs
from measure import BINARY, compare, medians, medians_of, running, seconds, seconds_and_megabytes, server, show, uncache, wait_until

MONTH = 15_000
PYTHON_PARSE = """
import email, email.policy, os, sys
for entry in os.scandir(sys.argv[1]):
    with open(entry, "rb") as file:
        email.message_from_binary_file(file, policy=email.policy.default).get_body().get_content()
"""


class Site:
    """A config that tells each of the 200 maintainers of their own ports."""

    def __init__(self, folder: Path, source: str, more: str = ""):
        folder.mkdir()
        self.folder, self.config = folder, folder / "config.toml"
        self.config.write_text(
            f'state_dir = "state"\n[[source]]\nsince = "all"\n{source}\n[delivery]\nkind = "maildir"\npath = "out"\n'
            f'[[watch]]\nnotify = "maintainer"\nmaintainers = ["*@example.org"]\n{more}\n'
        )

    def command(self, *words) -> list:
        return [BINARY, "--config", self.config, *words]

    def digests(self) -> int:
        return len(list(self.folder.glob("out/new/*")))

    def first_run(self, failures: int = inputs.PORTS) -> tuple[float, float]:
        result = seconds_and_megabytes(self.command("run", "--once"))
        listed = json.loads(subprocess.check_output(self.command("list", "--json")))
        assert (self.digests(), sum(bool(failure["headline"]) for failure in listed)) == (inputs.RECIPIENTS, failures)
        return result


def from_maildir(path: Path) -> str:
    return f'kind = "maildir"\npath = "{path}"'


def month(folder: Path) -> Path:
    return inputs.maildir(folder / "mail/test", MONTH)


def one_digest(site: Site, round: int) -> float:
    """One new failure, from its arrival in the spool to its digest."""
    mail = inputs.Failure(0, 1).mail().replace("port0", f"fresh{round}")
    subprocess.run(site.command("submit"), input=mail, text=True, check=True)
    before, elapsed = site.digests(), seconds(site.command("run", "--once", "--send-now"))
    assert site.digests() == before + 1
    return elapsed


def maildir(folder: Path) -> None:
    small, large = month(folder), inputs.maildir(folder / "ten", 10 * MONTH)
    os.sync()
    months = [Site(folder / f"month{round}", from_maildir(small)) for round in range(3)]
    rounds = [(seconds([sys.executable, "-c", PYTHON_PARSE, small / "new"]), site.first_run()[0]) for site in months]
    python, one = medians_of(rounds)
    sites = months[0], Site(folder / "ten-months", from_maildir(large))
    # Few machines keep 8 GB of mail in memory, so here both sizes are read from disk.
    uncache(small, large)
    cold = Site(folder / "cold-month", from_maildir(small)).first_run()[0]
    ten, peak = sites[1].first_run()
    show("15,000 mails to 200 digests", f"{python / one:.1f} times as fast as Python parses them ({one} s, {python:.1f} s)")
    show("150,000 mails from disk", f"{ten / cold:.1f} times 15,000 from disk ({ten} s, {cold} s), {peak:.0f} MB")
    show("  state per 1,000 reports, with their logs", f"{(sites[1].folder / 'state/state.sqlite').stat().st_size / 150e6:.1f} MB")
    empty = Site(folder / "empty", from_maildir(inputs.maildir(folder / "none", 0)))
    again, start_up, listing = medians(sites[1].command("run", "--once"), empty.command("run", "--once"), ["ls", "-f", large / "new", large / "cur"], runs=9)
    compare("nothing new among 150,000, less start-up", again - start_up, listing, "ls -f")
    for words in (["list"], ["show", "misc/port7"]):
        compare(f"{words[0]} on 150,000", *medians(sites[1].command(*words), sites[0].command(*words), runs=9), "a month's")
    # Without the maildir, whose listing is measured above.
    for site in sites:
        site.config.write_text('state_dir = "state"\n[delivery]' + site.config.read_text().split("[delivery]")[1])
    times = [sorted(one_digest(site, round) for round in range(5))[2] for site in sites]
    compare("one digest on 150,000", times[1], times[0], "a month's")


def bare_fetch(folder: Path, port: int) -> float:
    """Reads all messages off the socket, and throws them away."""
    start, tail, buffer = time.perf_counter(), b"", bytearray(1 << 20)
    with ssl.create_default_context(cafile=folder / "ca.pem").wrap_socket(socket.create_connection(("localhost", port)), server_hostname="localhost") as imap:
        imap.sendall(b"a LOGIN test secret\r\nb EXAMINE INBOX\r\nlast UID FETCH 1:* BODY.PEEK[]\r\n")
        while b"\r\nlast OK" not in tail:
            length = imap.recv_into(buffer)
            assert length, tail
            tail = (tail + buffer[max(0, length - 200) : length])[-200:]
    return time.perf_counter() - start


def imap(folder: Path) -> None:
    month(folder)
    (folder / "password").write_text("secret")
    with server("dovecot", folder) as port:
        source = f'kind = "imap"\nhost = "localhost"\nport = {port}\nca_file = "../ca.pem"\nuser = "test"\npassword_file = "../password"'
        # The first of each lets Dovecot build its indexes.
        rounds = [(Site(folder / f"imap{round}", source).first_run()[0], bare_fetch(folder, port)) for round in range(4)]
        compare("15,000 mails over IMAP", *medians_of(rounds[1:]), "a bare fetch")


def fetch(folder: Path) -> None:
    failures = [inputs.Failure(number, 2000) for number in range(2000)]
    for failure in failures:
        path = folder / "www" / failure.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(failure.log(failure.rng.randrange(50_000, 500_000), inputs.banner("build")))
    source = from_maildir(inputs.maildir(folder / "linking", 2000, quoting=False))
    os.sync()
    with server("nginx", folder) as port:
        host = f'[[log_host]]\nurl = "{inputs.HOST}"\nmirror = "https://localhost:{port}/"\nca_file = "../ca.pem"\nbuild_data = false'
        (folder / "urls").write_text("".join(f'url = "https://localhost:{port}/{failure.path}"\n' for failure in failures))
        curl = ["curl", "-sf", "--no-progress-meter", "--cacert", folder / "ca.pem", "--parallel", "--parallel-max", "2", "--config", folder / "urls"]
        rounds = [(Site(folder / f"fetch{round}", source, host).first_run(2000)[0], seconds(curl)) for round in range(3)]
        compare("2,000 logs of 50 to 500 KB, from mail to digests", *medians_of(rounds), "curl")


def usage(process: subprocess.Popen) -> tuple[float, float]:
    """Resident megabytes, and seconds of processor time."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20, (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def daemon(folder: Path) -> None:
    inbox = inputs.maildir(folder / "live", 0)
    site = Site(folder / "daemon", from_maildir(inbox), 'schedule = "immediate"\nwait = "0s"\ndaily_cap = 1000')

    def arrives(name: str, number: int) -> float:
        failure, before = inputs.Failure(number, number), set(site.folder.glob("out/new/*"))
        start = time.perf_counter()
        inputs.deliver(inbox, failure, failure.mail().replace(failure.package.split("-")[0], name))
        wait_until(lambda: any(name.encode() in path.read_bytes() for path in set(site.folder.glob("out/new/*")) - before))
        return time.perf_counter() - start

    with running(site.command("run")) as process:
        resident, total = [], 60_000
        for start in range(0, total, 10_000):
            for number in range(start, start + 10_000):
                failure = inputs.Failure(number, total)
                inputs.deliver(inbox, failure, failure.mail())
            arrives(f"marker{start}x", total + start)
            time.sleep(45)
            resident.append(usage(process)[0])
        show("idle after 10,000 mails, and after each 10,000 more", ", ".join(f"{size:.0f}" for size in resident) + " MB")
        before = usage(process)[1]
        time.sleep(60)
        show("processor time in an idle minute", f"{usage(process)[1] - before:.2f} s")
        show("from a mail's arrival to its digest, slowest of 5", f"{max(arrives(f'urgent{n}x', 2 * total + n) for n in range(5)):.2f} s")
