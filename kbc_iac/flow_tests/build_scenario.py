"""Converts a test case's `time` and `given` into the simulator's input."""

from datetime import datetime
from zoneinfo import ZoneInfo

from kbc_iac.flow_tests.file_schema import Case, Given, GivenAttempt, Table
from kbc_iac.flow_tests.read_tests import Suite
from kbc_iac.flows.prepare_job import merge_over
from kbc_iac.flows.simulator import JobOutcome, Scenario
from kbc_iac.model.json_values import JsonObject

_DEFAULT_TIME = "2026-01-01"  # harmless: a case fails if its flow reads the date and it gives no `time`


def scenario_of(case: Case, suite: Suite) -> Scenario:
    zone = ZoneInfo(suite.form.timezone)
    start = datetime.fromisoformat(case.time or suite.form.time or _DEFAULT_TIME)
    tasks = suite.tested.tasks
    return Scenario(
        start.astimezone(zone) if start.tzinfo else start.replace(tzinfo=zone),
        {tasks[key].id: _outcomes(given) for key, given in case.given.items()},
    )


def _outcomes(given: Given) -> list[list[JobOutcome]]:
    return [[_outcome(attempt) for attempt in visit.attempts or [visit]] for visit in given.visits or [given]]


def _outcome(given: GivenAttempt) -> JobOutcome:
    result: JsonObject = {"output": {"tables": [_table(table) for table in given.tables]}}
    if given.artifacts is not None:
        result["artifacts"] = given.artifacts
    job = merge_over({"result": result}, given.job)
    status = "user_error" if given.status == "error" else given.status
    return JobOutcome(status, given.message, given.duration, job)


def _table(table: Table) -> JsonObject:
    name = table.name or table.id.rpartition(".")[2]
    return {**table.model_dump(by_alias=True), "name": name, "displayName": table.display_name or name}
