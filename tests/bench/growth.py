"""A builder that stays red for a year: ten times the reports against the time and the state."""

import time
from email.utils import formatdate
from pathlib import Path

import inputs
from mail import Site, from_maildir
from measure import medians_of, seconds, show

SMALL, LARGE = 500, 5000
YEAR = 360 * 86400
# For each story, the error of a build by its number; a good build has none.
STORIES = {
    "one error": lambda number: "always",
    "a new error each time": lambda number: f"missing_{number}",
    "successes between": lambda number: "sometimes" if number % 2 else None,
}


def buildbot_mail(number: int, total: int, error: str | None) -> str:
    date = formatdate(time.time() - YEAR + number * YEAR / total)
    status = "failed build" if error else "restored build"
    step = f"Step 5 (build) failure: build (failure)\nld: error: undefined symbol: {error}\n" if error else ""
    return (
        f"From: buildmaster@example.org\nTo: m0@example.org\nDate: {date}\nSubject: Buildbot\n\n"
        f"The Buildbot has detected a {status} on builder red while building llvm.\n"
        f"https://lab.example.org/#/builders/1/builds/{number}\n\n{step}"
    )


def measure(folder: Path, total: int, story, newest_first: bool) -> tuple[float, float, float]:
    """Seconds for the year, bytes of state, and seconds for one further mail."""
    folder.mkdir()
    inbox = inputs.maildir(folder / "inbox", 0)
    for number in range(1, total + 1):
        place = total - number if newest_first else number
        (inbox / "new" / f"{place:06}").write_text(buildbot_mail(number, total, story(number)))
    site = Site(folder / "site", from_maildir(inbox))
    year = seconds(site.command("run", "--once"))
    size = (site.folder / "state/state.sqlite").stat().st_size
    (inbox / "new/further").write_text(buildbot_mail(total + 1, total + 1, "further"))
    before, further = site.digests(), seconds(site.command("run", "--once", "--send-now"))
    assert site.digests() == before + 1
    return year, size, further


def run(folder: Path) -> None:
    for name, story in STORIES.items():
        for order in ("oldest", "newest"):
            small, large = (
                medians_of([measure(folder / f"{name} {order} {total} {turn}", total, story, order == "newest") for turn in range(3)])
                for total in (SMALL, LARGE)
            )
            show(
                f"a red year, {name}, {order} first",
                f"{large[0] / small[0]:.1f} times the time ({large[0]:.2f} s), {large[1] / small[1]:.1f} times the state "
                f"({large[1] / 1e6:.1f} MB); one more mail {large[2]:.2f} s",
            )
