"""Runs a flow on paper: given the time and how each job ends, it tells what Keboola would do."""

from kbc_iac.flows.checks import Flow
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.flows.simulator.conditional_flow import run_conditional
from kbc_iac.flows.simulator.legacy_flow import run_legacy
from kbc_iac.flows.simulator.run_results import Run
from kbc_iac.flows.simulator.scenario import JobOutcome, Scenario

__all__ = ["JobOutcome", "Run", "Scenario", "simulate"]


def simulate(flow: Flow, configs: Configs, scenario: Scenario) -> Run:
    """A target that is not among `configs` is taken to exist, and to end as the scenario says."""
    return (run_legacy if flow.legacy else run_conditional)(flow, configs, scenario)
