"""The codes of errors and findings, which scripts read in JSON and files list under `allow`."""

import re
from pathlib import Path

import kbc_iac
from tests.promises import situations
from tests.promises.pins import released

QUOTED = re.compile(r'"([a-z0-9]+(?:-[a-z0-9]+)*)"')


def test_every_code_is_still_in_use(world):
    """They are too many to provoke here, so any file of the package may quote one. Those it builds are provoked."""
    sources = Path(kbc_iac.__file__).parent.rglob("*.py")
    quoted = {word for file in sources for word in QUOTED.findall(file.read_text("utf-8"))}
    situations.unreadable(world)
    reports = [world.plan()]
    situations.mistaken_test(world)
    reports.append(world.run("validate", "--format", "json").json)
    reported = {diagnostic["code"] for report in reports for diagnostic in report["diagnostics"]}

    gone = sorted(set(released("codes.txt")) - quoted - reported)

    assert not gone, f"These released codes are gone: {', '.join(gone)}"
