"""Simulates a flow's run offline: given the time and how each job ends, works out what Keboola would do."""

from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.flows.simulator import conditional_flow, legacy_flow
from kbc_iac.flows.simulator.run_results import Run
from kbc_iac.flows.simulator.run_state import RunState
from kbc_iac.flows.simulator.run_values import RunValues
from kbc_iac.flows.simulator.scenario import JobOutcome, NestedFlow, Outcomes, Scenario

__all__ = ["JobOutcome", "NestedFlow", "Outcomes", "Run", "Scenario", "simulate"]


def simulate(flow: Flow, configs: Configs, scenario: Scenario) -> Run:
    """Simulates one run of a flow. A configuration missing from `configs` is assumed to exist and be valid."""
    given = None if scenario.values is None else RunValues(scenario.values)
    state = RunState(flow, configs, scenario, given, _run_flow)
    _run_flow(state)
    return state.run


def _run_flow(state: RunState) -> None:
    rules = legacy_flow if state.flow.legacy else conditional_flow
    if reason := next(rules.reasons_to_refuse(state.flow), None):
        state.run.abandon(f"Keboola would refuse the run: {reason}")
    else:
        rules.run_phases(state)
