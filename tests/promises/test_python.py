"""The Python API: its names, its signatures, and the attributes of the values that it gives."""

import inspect
import re
from typing import get_args, get_type_hints

import pytest

import kbc_iac
from tests.promises import situations
from tests.promises.pins import assert_kept, released, subject

BUILT_BY_CALLERS = ("Diagnostic", "KbcIacError", "Outcome")  # a Plan and a Project come from the functions
PLAIN_TYPES = (str, int, float, bool, tuple, list, dict, type(None))


def signature_facts(name, function):
    hints = get_type_hints(function) if inspect.isfunction(function) else {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        label = f"{name}({parameter.name})"
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{name}: takes any number of arguments from position {position}"
        elif parameter.kind is not parameter.VAR_KEYWORD:
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{label}: is at position {position}"
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                yield f"{label}: can be given by name"
            is_required = parameter.default is parameter.empty
            yield f"{label}: is required" if is_required else f"{label}: defaults to {parameter.default!r}"
            if parameter.name in hints:
                yield from (f"{label}: accepts {kind}" for kind in alternatives(hints[parameter.name]))


def alternatives(hint):
    """The members of a union, without the modules that they are in."""
    members = get_args(hint) if " | " in str(hint) else [hint]
    return [re.sub(r"(\w+\.)+", "", inspect.formatannotation(member)) for member in members]


def test_functions_keep_their_signatures():
    pinned = released("python_signatures.txt")
    today = {fact for fact in pinned if fact.endswith(": is required")}  # these may become optional
    for name in kbc_iac.__all__:
        value = getattr(kbc_iac, name)
        today.add(f"{name}: is {'a class' if inspect.isclass(value) else 'a function'}")
        if inspect.isfunction(value) or name in BUILT_BY_CALLERS:
            today.update(signature_facts(name, value))

    def is_newly_required(fact):
        return fact.endswith(": is required") and fact.partition("(")[0] in map(subject, pinned)

    assert_kept("python_signatures.txt", today, breaks=is_newly_required)


def attribute_facts(label, value):
    """Types are exact: an address is a `str`, and no subclass, which `yaml.safe_dump` would refuse."""
    inherited = dir(Exception) if isinstance(value, Exception) else ()
    for name in dir(value):
        if not name.startswith("_") and name not in inherited:
            attribute = getattr(value, name)
            is_plain = type(attribute) in PLAIN_TYPES and name not in ("before", "after")
            yield f"{label}.{name}: is {type(attribute).__name__ if is_plain else 'an object'}"
            if inspect.ismethod(attribute):
                yield from signature_facts(f"{label}.{name}", attribute)


def test_values_keep_their_attributes(world):
    situations.busy(world)
    project = kbc_iac.load(world.directory, "prod", variables={}, environ=world.environ)
    plan = kbc_iac.plan(project)
    with pytest.raises(kbc_iac.KbcIacError) as blocked:
        kbc_iac.apply(project, plan)
    allowed = kbc_iac.plan(project, only=["config.created"], overwrite_drift=True, allow_deletes=9)
    outcome = kbc_iac.apply(project, allowed, parallelism=1, lock_timeout=0.5)
    exported = {
        "Project": [project],
        "Plan": [plan],
        "Outcome": [outcome],
        "Diagnostic": [*plan.diagnostics, *blocked.value.diagnostics],
        "KbcIacError": [blocked.value],
    }
    reachable = {
        "change": plan.changes,
        "drift": plan.drift,
        "difference": [difference for entry in (*plan.changes, *plan.drift) for difference in entry.diff],
        "result": outcome.results,
    }

    for name, values in exported.items():
        assert all(isinstance(value, getattr(kbc_iac, name)) for value in values), name
    groups = (exported | reachable).items()
    today = {fact for label, values in groups for value in values for fact in attribute_facts(label, value)}
    known = set(map(subject, released("python_values.txt")))
    assert_kept("python_values.txt", today, breaks=lambda fact: subject(fact) in known)
