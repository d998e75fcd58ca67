import gc
import pickle
from contextlib import ExitStack

import pytest

import kbc_iac
from kbc_iac.model.garbage_collection import rare_garbage_collection
from tests.support import busy_project
from tests.support.files import EXTRACTOR, config


def test_the_exported_names_are_few():
    assert kbc_iac.__all__ == [
        "Diagnostic",
        "KbcIacError",
        "Outcome",
        "Plan",
        "Project",
        "apply",
        "load",
        "plan",
    ]
    assert all(callable(getattr(kbc_iac, name)) for name in kbc_iac.__all__)


def test_load_plan_apply(world):
    world.write({"a.yaml": config("${var.name}")})
    project = kbc_iac.load(world.directory, variables={"name": "A"}, environ=world.environ)

    plan = kbc_iac.plan(project)
    outcome = kbc_iac.apply(project, plan)

    assert [(change.action, change.address) for change in plan.changes] == [("create", "config.a")]
    assert [(result.status, result.address) for result in outcome.results] == [("done", "config.a")]
    assert not kbc_iac.plan(project).has_changes


def test_a_plan_can_be_pickled_and_then_applied(world):
    busy_project.prepare(world)
    project = kbc_iac.load(world.directory, environ=world.environ)
    plan = kbc_iac.plan(project)

    copy = pickle.loads(pickle.dumps(plan))
    outcome = kbc_iac.apply(project, copy)

    assert copy == plan
    assert outcome.succeeded
    assert pickle.loads(pickle.dumps(outcome)) == outcome
    world.assert_settled()


def test_a_plan_that_has_gone_stale_is_refused(world):
    world.write({"a.yaml": config("A")})
    project = kbc_iac.load(world.directory, environ=world.environ)
    plan = kbc_iac.plan(project)
    world.ui.create(f"{EXTRACTOR}/a", name="Theirs")

    with pytest.raises(kbc_iac.KbcIacError, match="stale"):
        kbc_iac.apply(project, plan)

    assert world.server.changes == []


def test_load_raises_every_mistake(world):
    world.write({"a.yaml": config("${var.a}"), "b.yaml": config("${var.b}")})

    with pytest.raises(kbc_iac.KbcIacError) as raised:
        kbc_iac.load(world.directory, environ={})

    assert [found.file for found in raised.value.diagnostics] == ["a.yaml", "b.yaml"]


def test_the_callers_garbage_collection_is_left_as_it_was(world):
    before = gc.get_threshold()
    kbc_iac.plan(kbc_iac.load(world.directory, environ=world.environ))
    assert gc.get_threshold() == before


def test_calls_that_overlap_as_on_threads_leave_garbage_collection_as_it_was():
    before = gc.get_threshold()
    with ExitStack() as second, rare_garbage_collection():
        second.enter_context(rare_garbage_collection())  # it starts later, and ends later
    assert gc.get_threshold() == before
