"""A program or script written against a release keeps working in every later one.

The files in `released/` say what is released, one fact on a line. The product may do more, but never less.
Never change or remove a line. These tests import no module that may move: only `kbc_iac` and `kbc_iac.cli`.

To pin something that is newly released:
- A command, flag, JSON field or Python name: run `PIN_RELEASE=1 pytest tests/promises`, which only adds lines.
  A JSON field must show in the project of `situations.py`, and a hidden command needs one line by hand first.
- A key of a bucket's, a table's or a vault's file: add a file that uses it to `released/storage/`, and run that too.
- An exit code, or the code of an error or a finding: add its line to `exit_codes.txt` or `codes.txt`.
- Changed workflows: copy what `init --github` writes for the project in `test_workflows.py` to a new folder
  in `released/workflows/`.
"""

import os
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "released"


def released(file):
    lines = (RELEASED / file).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def subject(fact):
    """`plan --env` in `plan --env: repeats`."""
    return fact.partition(": ")[0]


def assert_kept(file, today, *, breaks=lambda fact: False):
    """Each line of the file is among today's facts. `breaks` tells which new facts are no harmless addition."""
    pinned, today = set(released(file)), set(today)
    added = sorted(today - pinned)
    broken = [f"no longer true: {fact}" for fact in sorted(pinned - today)]
    broken += [f"not so when released: {fact}" for fact in added if breaks(fact)]
    if broken:
        pytest.fail("\n  ".join([f"This breaks what released/{file} promises:", *broken]), pytrace=False)
    if added and os.environ.get("PIN_RELEASE"):
        (RELEASED / file).write_text("".join(f"{fact}\n" for fact in sorted(pinned | today)), "utf-8")
