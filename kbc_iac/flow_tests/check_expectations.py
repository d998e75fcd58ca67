"""Compares a run with what its case expects."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from kbc_iac.flow_tests.file_form import Case, Expected, ExpectedBody, ExpectedTask, ExpectedVisit
from kbc_iac.flow_tests.flow_under_test import Subject
from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.prepare_job import Job, as_text
from kbc_iac.flows.simulator.run_results import Run, TaskRun, recipients_of
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.syntax.form_errors import dotted


class Mismatch(NamedTuple):
    path: JsonPath  # into the case
    message: str


_Mismatches: TypeAlias = Iterator[Mismatch]


def judge(case: Case, run: Run, subject: Subject) -> _Mismatches:
    if not run.is_complete:
        yield Mismatch((), run.reason)
        return
    yield from _under(_flow(case.expect, run, subject), "expect")
    ran = {subject.key_of(one.task) for one in run.tasks}
    for key in case.given:
        if key not in ran:
            yield Mismatch(("given", key), f'a result is given for "{key}", but that task never ran')


def _flow(expected: Expected, run: Run, subject: Subject) -> _Mismatches:
    phases = [subject.flow.names.phase_key(visit.phase.id) for visit in run.visits]
    jobs = [subject.key_of(one.task) for one in run.tasks if one.attempts]
    sent = [subject.key_of(one.task) for one in run.tasks if one.task.kind == "notification"]
    yield from _equal("status", expected.status, run.status)
    yield from _equal("phases", expected.phases, phases)
    yield from _same_items("jobs", expected.jobs, jobs)
    yield from _equal("notifications", expected.notifications, sent)
    for name, value in expected.variables.items():
        if name not in run.variables:
            yield Mismatch(("variables", name), f'the flow variable "{name}" was never set')
        elif _comparable(value) != _comparable(run.variables[name]):
            yield _differs(("variables", name), value, run.variables[name])
    for key, of_task in expected.tasks.items():
        runs = [one for one in run.tasks if subject.key_of(one.task) == key]
        for path, message in _task(of_task, runs, subject):
            yield Mismatch(("tasks", key, *path), f'task "{key}": {message}')


def _task(expected: ExpectedTask, runs: list[TaskRun], subject: Subject) -> _Mismatches:
    if not runs:
        yield Mismatch((), "it never ran")
    elif expected.visits and len(expected.visits) != len(runs):
        yield Mismatch(("visits",), f"visits: expected {len(expected.visits)}, but got {len(runs)}")
    for index, run in enumerate(runs):
        found = list(_visit(expected, run, subject))
        if index < len(expected.visits):
            found += _under(_visit(expected.visits[index], run, subject), "visits", index)
        visit = f"visit {index + 1}: " if len(runs) > 1 else ""
        yield from (Mismatch(path, visit + message) for path, message in found)


def _visit(expected: ExpectedVisit, run: TaskRun, subject: Subject) -> _Mismatches:
    yield from _equal("status", expected.status, run.status)
    yield from _equal("attempts", expected.attempts, len(run.attempts))
    yield from _equal("title", expected.subject, run.task.spec.get("title"))
    yield from _same_items("to", expected.to or None, recipients_of(run.task))
    if expected.message is not None and expected.message not in run.message:
        yield Mismatch(
            ("message",), f"{_quoted(expected.message)} is not in the message {_quoted(run.message)}"
        )
    if not (expected.variables or expected.code or expected.configuration or expected.rows):
        return
    if not run.bodies:
        why = (
            "it runs a flow, no row, or a configuration that no file defines"
            if run.job
            else "it started no job"
        )
        yield Mismatch((), f"there is no body to look at: {why}")
        return
    yield from _bodies(expected, list(run.bodies.values()))
    for key, of_row in expected.rows.items():
        job = run.bodies.get(subject.row_ids(run.task)[key])
        for path, message in _bodies(of_row, [job]) if job else [Mismatch((), "it did not run")]:
            yield Mismatch(("rows", key, *path), f'row "{key}": {message}')


def _bodies(expected: ExpectedBody, jobs: list[Job]) -> _Mismatches:
    """A variable must be right in every row that has it. Code and configuration must be in one row."""
    for name, value in expected.variables.items():
        received = dict.fromkeys(job.values[name].text for job in jobs if name in job.values)
        if not received:
            yield Mismatch(("variables", name), f'the job receives no variable "{name}"')
        yield from (_differs(("variables", name), value, text) for text in received if text != value)
    bodies = [job.rendered() for job in jobs]
    code = "\n".join(code.text for body in bodies for code in codes_in(body))
    for index, piece in enumerate(expected.code):
        if not _holds(code, piece):
            shown = f"the code, which is:\n{code}" if code else "the code: the job has none"
            yield Mismatch(("code", index), f"{_quoted(piece)} is not in {shown}")
    if expected.configuration:
        yield from min(
            (list(_part(expected.configuration, body, ("configuration",))) for body in bodies), key=len
        )


def _holds(code: str, piece: str) -> bool:
    """Whole words only, so that `* 100` is not found in `* 1000`."""
    words = r"\s+".join(map(re.escape, piece.split()))
    return re.search(rf"(?:(?<!\w)|(?!\w)){words}(?:(?<!\w)|(?!\w))", code) is not None


def _part(expected: Json, actual: Json, path: JsonPath) -> _Mismatches:
    """A mapping may have more keys than are expected. A list has exactly as many items."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, item in expected.items():
            if key in actual:
                yield from _part(item, actual[key], (*path, key))
            else:
                yield Mismatch((*path, key), f"{dotted((*path, key))}: the job has no such key")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _part(*pair, (*path, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield _differs(path, expected, actual)


def _comparable(value: Json) -> Json:
    """Keboola keeps a static number as text, so 7 and "7" are one value here."""
    return as_text(value) if type(value) in (int, float) else value


def _equal(key: str, expected: Json, actual: Json) -> _Mismatches:
    if expected is not None and expected != actual:
        yield _differs((key,), expected, actual)


def _same_items(key: str, expected: Sequence[str] | None, actual: Sequence[str]) -> _Mismatches:
    if expected is not None and sorted(expected) != sorted(actual):
        yield _differs((key,), expected, actual)


def _differs(path: JsonPath, expected: Json, actual: Json) -> Mismatch:
    return Mismatch(path, f"{dotted(path)}: expected {_quoted(expected)}, but got {_quoted(actual)}")


def _under(found: _Mismatches, *steps: str | int) -> _Mismatches:
    return (Mismatch((*steps, *path), message) for path, message in found)


def _quoted(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
