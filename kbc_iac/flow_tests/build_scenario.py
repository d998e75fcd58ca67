"""Converts a test case's `time`, values and `given` into the simulator's input."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from kbc_iac.flow_tests.file_schema import Case, Expected, Given, GivenAttempt, Table
from kbc_iac.flow_tests.flow_under_test import TestedFlow
from kbc_iac.flow_tests.read_tests import Suite
from kbc_iac.flows.prepare_job import merge_over
from kbc_iac.flows.simulator import JobOutcome, NestedFlow, Outcomes, Scenario
from kbc_iac.model.json_values import JsonObject

_RESULT_FIELDS = {"artifacts", "error_message", "config_version", "images"}
_DEFAULT_TIME = "2026-01-01"  # harmless: a case fails if its flow reads the date and it gives no `time`


def scenario_of(case: Case, suite: Suite) -> Scenario:
    zone = ZoneInfo(suite.form.timezone)
    start = datetime.fromisoformat(case.time or suite.form.time or _DEFAULT_TIME)
    return Scenario(
        start.astimezone(zone) if start.tzinfo else start.replace(tzinfo=zone),
        _outcomes(case.given, [case.expect], suite.tested),
        _values(case, suite.tested),
    )


def _values(case: Case, tested: TestedFlow) -> JsonObject | None:
    if case.value_set:
        return {"variableValuesId": tested.value_sets()[case.value_set]}
    if not case.values:
        return case.values
    pairs = [{"name": name, "value": value} for name, value in case.values.items()]
    return {"variableValuesData": {"values": pairs}}


def _outcomes(given: Mapping[str, Given], expected: Sequence[Expected], tested: TestedFlow) -> Outcomes:
    """Builds the outcomes of a flow's jobs.

    A nested flow is simulated only if the case looks inside it, so it cannot fail any other case.
    """
    outcomes = {}
    for key, task in tested.tasks.items():
        checks = (flow.tasks[key] for flow in expected if key in flow.tasks)
        visits = (visit for check in checks for visit in (check, *check.visits))
        expected_inside = [visit.inside for visit in visits if visit.inside]
        if key in given or expected_inside:
            of_task = given[key] if key in given else Given.model_validate({})
            nested = tested.nested(task) if expected_inside or any(of_task.insides()) else None
            outcomes[task.id] = [
                [_outcome(attempt, expected_inside, nested) for attempt in visit.each_attempt]
                for visit in of_task.each_visit
            ]
    return outcomes


def _outcome(
    given: GivenAttempt, expected_inside: Sequence[Expected], nested: TestedFlow | None
) -> JobOutcome:
    result = given.model_dump(by_alias=True, exclude_none=True, include=_RESULT_FIELDS)
    result["output"] = {"tables": [_table(table) for table in given.tables]}
    job = merge_over({"result": result}, given.job)
    status = "user_error" if given.status == "error" else given.status
    inside = None
    if nested and not given.ending_keys:
        inside = NestedFlow(nested.flow, _outcomes(given.inside or {}, expected_inside, nested))
    return JobOutcome(status, given.message, given.duration, job, inside)


def _table(table: Table) -> JsonObject:
    name = table.name or table.id.rpartition(".")[2]
    return {**table.model_dump(by_alias=True), "name": name, "displayName": table.display_name or name}
