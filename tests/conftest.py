import gc
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest

from kbc_iac.engine.apply import lease
from kbc_iac.keboola import http, storage_jobs

gc.disable()  # collecting the tests leaves little garbage
pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    "tests.support.loaded_project",
    "tests.support.shop",
    "tests.support.storage",
]  # their fixtures

from tests.support.short_cut import short_cut  # noqa: E402
from tests.support.world import open_world  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def _impatience():
    gc.freeze()  # the modules and the tests stay, so no collection need look at them
    gc.set_threshold(50_000)  # frequent collections only cost time, as on the command line
    gc.enable()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("freeze", "unfreeze"):  # or each apply would keep the garbage of the tests before it
            patch.setattr(gc, name, lambda: None)
        patch.setattr(http, "FIRST_PAUSE", 0)
        patch.setattr(storage_jobs, "FIRST_POLL", 0.001)
        patch.setattr(storage_jobs, "LOST_JOB_TIMEOUT", 0)
        patch.setattr(lease, "POLL_INTERVAL", 0.01)
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_sockets():
    with short_cut():
        yield


@pytest.fixture(autouse=True, scope="session")
def cores(worker_id):
    """Gives each worker a core. The client and the sandbox take turns, which costs a fifth more across two."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if cores and worker_id != "master":
        os.sched_setaffinity(0, [cores[int(worker_id.removeprefix("gw")) % len(cores)]])
    return cores


@pytest.fixture
def several_cores(cores):
    """For the processes that the test starts."""
    if len(cores) < 2:
        pytest.skip("nothing is forked on one core, or off Linux")
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    yield
    os.sched_setaffinity(0, own)


@pytest.fixture
def make_world(tmp_path_factory):
    """For a test that needs quirks, or more than one project."""
    with ExitStack() as stack:

        def make(**options):
            # Not `mktemp`, which lists all earlier folders to find a number.
            folder = mkdtemp(prefix="project", dir=tmp_path_factory.getbasetemp())
            return stack.enter_context(open_world(Path(folder), **options))

        yield make


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def start(world):
    """Starts a command as a real process, which does not outlive the test."""
    with ExitStack() as stack:

        def started(*arguments, **options):
            process = stack.enter_context(world.start(*arguments, **options))
            stack.callback(process.kill)
            return process

        yield started
