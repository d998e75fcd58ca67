import pytest

from kbc_iac.commands.project import Workspace


def _bodies(world):
    projects = Workspace(world.directory, world.environ).projects(["*"])
    return [{key: item.content.document() for key, item in one.desired.resources.items()} for one in projects]


@pytest.fixture
def move(changed_lines):
    """Runs `mv`, checks that every environment gets what it got before, and gives the changed lines."""

    def run(world, old, new_key):
        before = _bodies(world)
        changed = changed_lines(world, "mv", old, f"{old.rpartition('.')[0]}.{new_key}")
        assert _bodies(world) == before
        return changed

    return run


@pytest.fixture
def refusal(changed_lines):
    """Runs an `mv` that must fail and write nothing, and gives what it says."""

    def run(world, old, new_key, *flags):
        assert changed_lines(world, "mv", old, f"{old.rpartition('.')[0]}.{new_key}", *flags, code=1) == {}
        return world.last.err

    return run
