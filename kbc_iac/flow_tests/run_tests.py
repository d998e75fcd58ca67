"""Runs every test case, and works out which transitions no case takes."""

from collections.abc import Iterable

from kbc_iac.flow_tests.build_scenario import scenario_of
from kbc_iac.flow_tests.check_expectations import Mismatch, check_expectations
from kbc_iac.flow_tests.flow_under_test import TestedFlow, flows_by_address
from kbc_iac.flow_tests.read_tests import Suite, find_flow, read_suites
from kbc_iac.flow_tests.results import CaseResult, Coverage, Failure, Results, UntakenTransition
from kbc_iac.flows.simulator import Run, simulate
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.settings.settings_schema import Settings
from kbc_iac.templates.fill_placeholders import Scope

_NO_TIME = Mismatch((), "the flow reads the date, so the case or its file needs a `time`")


def run_tests(
    files: Iterable[str], desired: DesiredConfigs, scope: Scope, settings: Settings, address: str | None
) -> Results:
    flows = flows_by_address(desired)
    chosen = [find_flow(address, flows)] if address else flows.values()
    runs: dict[str, list[Run]] = {tested.resource.address: [] for tested in chosen}
    suites, skipped = read_suites(files, scope, settings, flows)
    cases = [
        _run_case(suite, index)
        for suite in suites
        if suite.tested.resource.address in runs
        for index in range(len(suite.form.cases))
    ]
    for case in cases:
        runs[case.flow].append(case.run)
    return Results(
        tuple(cases),
        tuple(_coverage(flows[flow], runs[flow]) for flow in sorted(runs) if runs[flow]),
        tuple(flow for flow in sorted(runs) if not runs[flow]),
        tuple(skipped),
    )


def _run_case(suite: Suite, index: int) -> CaseResult:
    case, tested, place = suite.form.cases[index], suite.tested, suite.report.place
    run = simulate(tested.flow, tested.project.configs, scenario_of(case, suite))
    lacks_time = run.reads_date and not (case.time or suite.form.time)
    mismatches = [_NO_TIME] if lacks_time else check_expectations(case, run, tested)
    failures = tuple(Failure(place(("cases", index, *path)), message) for path, message in mismatches)
    address, names = tested.resource.address, tested.flow.names
    return CaseResult(case.name, address, place(("cases", index)), failures, run, names)


def _coverage(tested: TestedFlow, runs: Iterable[Run]) -> Coverage:
    decisions = (decision for run in runs for visit in run.visits for decision in visit.decisions)
    taken = {decision.transition.path for decision in decisions if decision.taken}
    transitions = [(phase, transition) for phase in tested.flow.phases for transition in phase.transitions]
    untaken = tuple(
        UntakenTransition(tested.resource.place(("configuration", *transition.path)), phase, transition)
        for phase, transition in transitions
        if transition.path not in taken
    )
    return Coverage(tested.resource.address, tested.flow.names, len(transitions), untaken)
