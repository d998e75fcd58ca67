"""Updates what flow tests expect, where a migration changes it: the status `warning`, the phases, the notifications."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.migration.compare_runs import run_with_failures
from kbc_iac.flows.prepare_job import key_run_by
from kbc_iac.flows.simulator import Run
from kbc_iac.kinds.configuration.migrate.legacy_files import flow_of
from kbc_iac.model.component_ids import FLOWS, other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.templates.instance import full_address


def rewritten_tests(
    before: Sequence[Directory], after: Sequence[Directory]
) -> Iterator[tuple[Document, JsonObject]]:
    """Yields each test file that must change, with its new data. It goes by the first environment that runs it."""
    for file in before[0].sources.tests:
        with suppress(KbcIacError):  # `kbc-iac test` reports a broken file
            document = parse_document(before[0].files.text(file), file)
            if not isinstance(dig(document.data, "cases"), list):
                continue
            for old, new in zip(before, after, strict=True):
                if key := _tested_flow(document, old):
                    cases = [_Expectations(old, new).case(case, key) for case in document.data["cases"]]
                    if cases != document.data["cases"]:
                        yield document, {**document.data, "cases": cases}
                    break


def _tested_flow(test: Document, directory: Directory) -> ResourceKey | None:
    patterns, written = dig(test.data, "environments"), str(dig(test.data, "flow"))
    select = directory.settings.environment_filter.select
    if isinstance(patterns, list) and directory.environment_name not in select(list(map(str, patterns))):
        return None
    scopes = directory.scope.instances.scopes_of_file(test.file)
    addresses = {full_address(scope.instance, written) for scope in scopes}
    for key, resource in directory.desired.resources.items():
        if key.component in FLOWS and resource.address in addresses:
            return key
    return None


class _Expectations:
    def __init__(self, before: Directory, after: Directory) -> None:
        self._before, self._after = before.desired.resources, after.desired.resources

    def case(self, case: Json, key: ResourceKey) -> Json:
        if not isinstance(dig(case, "expect"), dict):
            return case
        return {**case, "expect": self._expect(case["expect"], case.get("given"), key)}

    def _expect(self, expect: JsonObject, given: Json, key: ResourceKey) -> JsonObject:
        old, result = flow_of(self._before[key]), dict(expect)
        if key not in self._after:
            failing = self._failing(old, given)
            was = _facts(run_with_failures(old, failing))
            now = _facts(run_with_failures(flow_of(self._after[other_form(key)]), failing))
            for name in was:
                # An expectation that the old flow did not meet either is left to fail.
                if _as_text(expect.get(name)) == was[name] != now[name]:
                    result[name] = now[name]
        for name, checks in expect["tasks"].items() if isinstance(expect.get("tasks"), dict) else ():
            if (nested := self._run_by(old, name)) and isinstance(dig(checks, "inside"), dict):
                inside = self._expect(checks["inside"], dig(given, name, "inside"), nested)
                result["tasks"] = {**result["tasks"], name: {**checks, "inside": inside}}
        return result

    def _failing(self, flow: Flow, given: Json) -> Collection[str]:
        outcomes = given.items() if isinstance(given, dict) else ()
        return [
            str(flow.names.task_id(name))
            for name, outcome in outcomes
            if self._fails(outcome, self._run_by(flow, name))
        ]

    def _fails(self, outcome: Json, nested: ResourceKey | None) -> bool:
        if first := dig(outcome, "visits", 0) or dig(outcome, "attempts", 0):  # a legacy flow tries only once
            return self._fails(first, nested)
        if nested and (inside := dig(outcome, "inside")):
            flow = flow_of(self._before[nested])
            return run_with_failures(flow, self._failing(flow, inside)).status == "error"
        return dig(outcome, "status") not in (None, "success", "warning")

    def _run_by(self, flow: Flow, task_key: str) -> ResourceKey | None:
        task = flow.tasks_by_id.get(str(flow.names.task_id(task_key)))
        key = key_run_by(task.spec) if task else None
        return key if key in self._before else None


def _facts(run: Run) -> Mapping[str, Json]:
    return {"status": run.status, "phases": run.phase_keys, "notifications": run.notification_keys}


def _as_text(expected: Json) -> Json:
    return list(map(str, expected)) if isinstance(expected, list) else expected
