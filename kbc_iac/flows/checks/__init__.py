"""Checks a flow's JSON without running it. Keboola stores any JSON, and finds mistakes only at run time.

An error means that Keboola refuses the run or that the definition is invalid. A warning means that something
is legal but probably a mistake, or that Keboola has not documented what happens.
"""

from collections.abc import Set

from kbc_iac.flows.checks.condition_inputs import check_condition_inputs
from kbc_iac.flows.checks.flow_schema import CONDITIONAL_FLOW, LEGACY_FLOW
from kbc_iac.flows.checks.phase_order import check_dependencies, check_ids, check_transitions
from kbc_iac.flows.checks.suspicious_conditions import check_conditions
from kbc_iac.flows.checks.task_settings import check_phase_contents, check_tasks
from kbc_iac.flows.checks.tasks_without_jobs import check_tasks_without_jobs
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.model.check_findings import Finding, Findings, warning_at


def check_flow(flow: Flow, inherited: Set[str] = frozenset()) -> list[Finding]:
    """Checks a flow, and returns its errors and warnings. Variables in `inherited` are set by its parent flows."""
    try:
        return [flow.with_phase_or_task_key(finding) for finding in _findings(flow, inherited)]
    except RecursionError:
        return [warning_at("too-deep", "the flow is nested too deeply to be checked", "flatten it", ())]


def _findings(flow: Flow, inherited: Set[str]) -> Findings:
    yield from (LEGACY_FLOW if flow.legacy else CONDITIONAL_FLOW)(flow.body, ())
    yield from check_ids(flow)
    yield from check_tasks(flow)
    yield from check_phase_contents(flow)
    if flow.legacy:
        yield from check_dependencies(flow)
    else:
        yield from check_transitions(flow)
        yield from check_conditions(flow)
        yield from check_tasks_without_jobs(flow)
        yield from check_condition_inputs(flow, inherited)
