"""Checks a test file before it runs, for names that the flow lacks and for expectations that cannot fail."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from kbc_iac.flow_tests.file_schema import Case, Expected, ExpectedTask, ExpectedVisit, Given, SuiteForm
from kbc_iac.flow_tests.flow_under_test import TestedFlow
from kbc_iac.flows.flow_graph import Task
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import JsonPath
from kbc_iac.syntax.schema_errors import Form, dotted
from kbc_iac.templates.collect_file_errors import FileReport

_KEYS_BY_TASK_KIND = {
    "job": ("status", "attempts", "message", "variables", "code", "configuration", "rows", "inside"),
    "notification": ("status", "title", "message", "to"),
}


def check_suite(form: SuiteForm, tested: TestedFlow, report: FileReport, *, has_all_keys: bool) -> None:
    """Checks a test file against its flow, and reports mistakes such as unknown tasks or empty expectations."""
    checker = _Checker(tested, report, has_all_keys)
    names = [case.name for case in form.cases]
    for index, case in enumerate(form.cases):
        if case.name in names[:index]:
            message = f'two cases have the name "{case.name}"'
            report.error(("cases", index, "name"), "duplicate-key", message, "rename one of them")
        checker.case(case, ("cases", index))


@dataclass(frozen=True)
class _Checker:
    tested: TestedFlow
    report: FileReport
    has_all_keys: bool  # False if unknown keys were dropped from the file

    def case(self, case: Case, path: JsonPath) -> None:
        self._given(case.given, (*path, "given"))
        if case.value_set and case.value_set not in (sets := self.tested.value_sets()):
            flow = self.tested.resource.address
            message = f'neither {flow} nor its jobs have a set of values "{case.value_set}"'
            otherwise = f"the sets are {', '.join(sets)}" if sets else "write `values: {NAME: VALUE}`"
            hint = did_you_mean(case.value_set, sets, otherwise)
            self.report.error((*path, "value_set"), "unknown-set", message, hint)
        self._expected(case.expect, (*path, "expect"))

    def _given(self, given: Mapping[str, Given], path: JsonPath) -> None:
        for key, of_task in given.items():
            if task := self._task(key, (*path, key), "job"):
                for steps, inside in of_task.insides():
                    if checker := self._inside(task, (*path, key, *steps)):
                        checker._given(inside, (*path, key, *steps))

    def _inside(self, task: Task, path: JsonPath) -> "_Checker | None":
        """Returns a checker for the flow that a task runs, or reports that it runs none."""
        if nested := self.tested.nested(task):
            return replace(self, tested=nested)
        if task.kind == "job":  # another kind of task is reported already
            message = f'"{self.tested.key_of(task)}" does not run a flow that the files define'
            self.report.error(path, "misplaced-key", message, "remove `inside`; the task is one job")
        return None

    def _expected(self, expected: Expected, path: JsonPath) -> None:
        self._check_not_empty(expected, path, "status: success")
        flow = self.tested.flow
        phase_keys = [flow.names.phase_key(phase.id) for phase in flow.phases]
        for index, key in enumerate(expected.phases or ()):
            self._is_known("phase", key, phase_keys, (*path, "phases", index))
        for index, key in enumerate(expected.jobs or ()):
            self._task(key, (*path, "jobs", index), "job")
        for index, key in enumerate(expected.notifications or ()):
            self._task(key, (*path, "notifications", index), "notification")
        for name in expected.variables:
            self._is_known("variable", name, flow.setters, (*path, "variables", name))
        for key, expected_task in expected.tasks.items():
            if task := self._task(key, (*path, "tasks", key)):
                for steps, visit in _with_visits(expected_task):
                    self._visit(visit, task, (*path, "tasks", key, *steps))

    def _visit(self, expected: ExpectedVisit, task: Task, path: JsonPath) -> None:
        self._check_not_empty(expected, path, "status: success")
        allowed = _KEYS_BY_TASK_KIND.get(str(task.kind), ("status",))
        for key in expected.model_dump(by_alias=True, exclude_unset=True):
            if key not in (*allowed, "visits"):
                message = f"a {task.kind} task has no `{key}`"
                self.report.error((*path, key), "misplaced-key", message, f"it has {', '.join(allowed)}")
        for key, row in expected.rows.items():
            self._is_known("row", key, self.tested.row_ids(task), (*path, "rows", key))
            self._check_not_empty(row, (*path, "rows", key), "variables")
        if expected.inside and (checker := self._inside(task, (*path, "inside"))):
            checker._expected(expected.inside, (*path, "inside"))

    def _task(self, key: str, path: JsonPath, kind: str | None = None) -> Task | None:
        tasks = self.tested.tasks
        if not self._is_known("task", key, tasks, path):
            return None
        if kind not in (None, tasks[key].kind):
            message = f'"{key}" is a {tasks[key].kind} task'
            self.report.error(path, "invalid-reference", message, f"name a {kind} task here")
        return tasks[key]

    def _is_known(self, noun: str, key: str, known: Collection[str], path: JsonPath) -> bool:
        if key not in known:
            owner = "the task's configuration" if noun == "row" else self.tested.resource.address
            hint = did_you_mean(key, known, f"its {noun}s are {', '.join(known)}" if known else "remove it")
            self.report.error(path, f"unknown-{noun}", f'{owner} has no {noun} "{key}"', hint)
        return key in known

    def _check_not_empty(self, expected: Form, path: JsonPath, example: str) -> None:
        # If keys were dropped, an expectation that looks empty may only be misspelt, and that is already reported.
        if self.has_all_keys and not expected.model_fields_set:
            message = f"`{dotted(path)}` asserts nothing"
            self.report.error(path, "asserts-nothing", message, f"add an expectation, such as `{example}`")


def _with_visits(expected: ExpectedTask) -> Iterator[tuple[JsonPath, ExpectedVisit]]:
    yield (), expected
    yield from ((("visits", index), visit) for index, visit in enumerate(expected.visits))
