"""Compares a simulated run with the `expect` block of its test case."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from kbc_iac.flow_tests.file_schema import Case, Expected, ExpectedBody, ExpectedTask, ExpectedVisit, Given
from kbc_iac.flow_tests.flow_under_test import TestedFlow
from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.prepare_job import Job, as_text
from kbc_iac.flows.simulator.run_results import Run, TaskRun, recipients_of
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.syntax.printable_text import as_json
from kbc_iac.syntax.schema_errors import dotted


class Mismatch(NamedTuple):
    path: JsonPath  # relative to the test case
    message: str


_Mismatches: TypeAlias = Iterator[Mismatch]


def check_expectations(case: Case, run: Run, tested: TestedFlow) -> _Mismatches:
    if not run.is_complete:
        yield Mismatch((), run.reason)
        return
    yield from _prefixed(_check_flow(case.expect, run, tested), "expect")
    yield from _prefixed(_check_given(case.given, [run]), "given")


def _check_given(given: Mapping[str, Given], runs: Sequence[Run]) -> _Mismatches:
    """Finds the tasks that have an entry in `given` but never ran."""
    for key, of_task in given.items():
        ran = [task for run in runs for task in run.tasks if run.flow.names.task_key(task.task.id) == key]
        if not ran:
            yield Mismatch((key,), f'a result is given for "{key}", but that task never ran')
            continue
        nested_runs = [nested for task_run in ran for nested in task_run.nested_runs.values()]
        for steps, inside in of_task.insides():
            for path, message in _check_given(inside, nested_runs):
                yield Mismatch((key, *steps, *path), f'inside "{key}": {message}')


def _check_flow(expected: Expected, run: Run, tested: TestedFlow) -> _Mismatches:
    jobs = [tested.key_of(task_run.task) for task_run in run.tasks if task_run.attempts]
    yield from _equal("status", expected.status, run.status)
    yield from _equal("phases", expected.phases, run.phase_keys)
    yield from _same_items("jobs", expected.jobs, jobs)
    yield from _equal("notifications", expected.notifications, run.notification_keys)
    for name, value in expected.variables.items():
        if name not in run.variables:
            yield Mismatch(("variables", name), f'the flow variable "{name}" was never set')
        elif _comparable(value) != _comparable(run.variables[name]):
            yield _differs(("variables", name), value, run.variables[name])
    for key, expected_task in expected.tasks.items():
        runs = [task_run for task_run in run.tasks if tested.key_of(task_run.task) == key]
        for path, message in _check_task(expected_task, runs, tested):
            yield Mismatch(("tasks", key, *path), f'task "{key}": {message}')


def _check_task(expected: ExpectedTask, runs: list[TaskRun], tested: TestedFlow) -> _Mismatches:
    if not runs:
        yield Mismatch((), "it never ran")
    elif expected.visits and len(expected.visits) != len(runs):
        yield Mismatch(("visits",), f"visits: expected {len(expected.visits)}, but got {len(runs)}")
    for index, run in enumerate(runs):
        mismatches = list(_check_visit(expected, run, tested))
        if index < len(expected.visits):
            mismatches += _prefixed(_check_visit(expected.visits[index], run, tested), "visits", index)
        visit = f"visit {index + 1}: " if len(runs) > 1 else ""
        yield from (Mismatch(path, visit + message) for path, message in mismatches)


def _check_visit(expected: ExpectedVisit, run: TaskRun, tested: TestedFlow) -> _Mismatches:
    yield from _equal("status", expected.status, run.status)
    yield from _equal("attempts", expected.attempts, len(run.attempts))
    yield from _equal("title", expected.notification_title, run.task.spec.get("title"))
    yield from _same_items("to", expected.to or None, recipients_of(run.task))
    if expected.message is not None and expected.message not in run.message:
        message = f"{as_json(expected.message)} is not in the message {as_json(run.message)}"
        yield Mismatch(("message",), message)
    if expected.inside:
        yield from _prefixed(_check_inside(expected.inside, run, tested), "inside")
    if not (expected.variables or expected.code or expected.configuration or expected.rows):
        return
    if not run.bodies:
        no_body = "it runs a flow, a configuration with no row to run, or one that no file defines"
        why = no_body if run.job else "it started no job"
        yield Mismatch((), f"its variables, code and configuration cannot be checked: {why}")
        return
    yield from _check_bodies(expected, list(run.bodies.values()))
    for key, expected_row in expected.rows.items():
        job = run.bodies.get(tested.row_ids(run.task)[key])
        for path, message in _check_bodies(expected_row, [job]) if job else [Mismatch((), "it did not run")]:
            yield Mismatch(("rows", key, *path), f'row "{key}": {message}')


def _check_inside(expected: Expected, run: TaskRun, tested: TestedFlow) -> _Mismatches:
    nested, nested_run = tested.nested(run.task), run.last_nested_run
    if nested and nested_run:
        for path, message in _check_flow(expected, nested_run, nested):
            yield Mismatch(path, f"inside: {message}")
    else:
        why = "`given` has its `status` or `duration`, so it is one job" if run.job else "it started no job"
        yield Mismatch((), f"its flow was not simulated: {why}")


def _check_bodies(expected: ExpectedBody, jobs: list[Job]) -> _Mismatches:
    """Compares a job's variables, code and configuration with what a test expects."""
    for name, value in expected.variables.items():  # a variable must match in every row that has it
        received = dict.fromkeys(job.values[name].text for job in jobs if name in job.values)
        if not received:
            yield Mismatch(("variables", name), f'the job receives no variable "{name}"')
        yield from (_differs(("variables", name), value, text) for text in received if text != value)
    bodies = [job.rendered() for job in jobs]  # code and configuration need to match in only one row
    code = "\n".join(code.text for body in bodies for code in codes_in(body))
    for index, piece in enumerate(expected.code):
        if not _contains_words(code, piece):
            shown = f"the code, which is:\n{code}" if code else "the code: the job has none"
            yield Mismatch(("code", index), f"{as_json(piece)} is not in {shown}")
    if expected.configuration:
        by_row = (list(_check_subset(expected.configuration, body, ("configuration",))) for body in bodies)
        yield from min(by_row, key=len)


def _contains_words(code: str, piece: str) -> bool:
    """Says whether code contains a snippet as whole words, ignoring spacing: `* 100` is not found in `* 1000`."""
    words = r"\s+".join(map(re.escape, piece.split()))
    return re.search(rf"(?:(?<!\w)|(?!\w)){words}(?:(?<!\w)|(?!\w))", code) is not None


def _check_subset(expected: Json, actual: Json, path: JsonPath) -> _Mismatches:
    """Compares a JSON value with the expected one. A mapping may have extra keys, but a list must match in length."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, item in expected.items():
            if key in actual:
                yield from _check_subset(item, actual[key], (*path, key))
            else:
                yield Mismatch((*path, key), f"{dotted((*path, key))}: the job has no such key")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _check_subset(*pair, (*path, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield _differs(path, expected, actual)


def _comparable(value: Json) -> Json:
    """Turns a number into text, so that 7 equals "7": Keboola stores a variable task's fixed number as text."""
    return as_text(value) if type(value) in (int, float) else value


def _equal(key: str, expected: Json, actual: Json) -> _Mismatches:
    if expected is not None and expected != actual:
        yield _differs((key,), expected, actual)


def _same_items(key: str, expected: Sequence[str] | None, actual: Sequence[str]) -> _Mismatches:
    if expected is not None and sorted(expected) != sorted(actual):
        yield _differs((key,), expected, actual)


def _differs(path: JsonPath, expected: Json, actual: Json) -> Mismatch:
    return Mismatch(path, f"{dotted(path)}: expected {as_json(expected)}, but got {as_json(actual)}")


def _prefixed(mismatches: _Mismatches, *steps: str | int) -> _Mismatches:
    return (Mismatch((*steps, *path), message) for path, message in mismatches)
