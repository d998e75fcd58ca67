"""Runs every test case, and works out which transitions no case takes."""

from collections.abc import Iterable

from kbc_iac.flow_tests.build_scenario import scenario_of
from kbc_iac.flow_tests.check_expectations import Mismatch, check_expectations
from kbc_iac.flow_tests.flow_under_test import TestedFlow, flows_by_address
from kbc_iac.flow_tests.read_tests import Suite, find_flow, read_suites
from kbc_iac.flow_tests.results import CaseResult, Coverage, Failure, Results, UntakenTransition
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.simulator import Run, simulate
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.progress import with_progress
from kbc_iac.settings.settings_schema import Settings
from kbc_iac.templates.fill_placeholders import Scope

_NO_TIME = Mismatch((), "the flow reads the date, so the case or its file needs a `time`")


def run_tests(
    files: Iterable[str], desired: DesiredConfigs, scope: Scope, settings: Settings, address: str | None
) -> Results:
    flows = flows_by_address(desired)
    chosen = {normalize_accents(address): find_flow(address, flows)} if address else flows
    suites, skipped = read_suites(files, scope, settings, flows)
    # The cases of a flow that runs the chosen one are not reported, but the transitions that they take count.
    keys = {tested.resource.content.key for tested in chosen.values()}
    cases = [
        _run_case(suite, index)
        for suite in with_progress("Running the tests", suites)
        if keys & suite.tested.project.flows_under(suite.tested.resource.content.key)
        for index in range(len(suite.form.cases))
    ]
    runs: dict[Flow, list[Run]] = {}
    for run in (run for case in cases for run in case.run.with_nested_runs()):
        runs.setdefault(run.flow, []).append(run)
    tested_elsewhere = {suite.flow for suite in skipped if suite.flow}
    covered = {name: runs[tested.flow] for name, tested in chosen.items() if tested.flow in runs}
    skipped_files = (suite.file for suite in skipped if not address or suite.flow in (None, *chosen))
    return Results(
        tuple(case for case in cases if case.flow in chosen),
        tuple(_coverage(chosen[name], covered[name], name in tested_elsewhere) for name in sorted(covered)),
        tuple(sorted(chosen.keys() - covered.keys() - tested_elsewhere)),
        tuple(dict.fromkeys(skipped_files)),
    )


def _run_case(suite: Suite, index: int) -> CaseResult:
    case, tested, place = suite.form.cases[index], suite.tested, suite.report.place
    run = simulate(tested.flow, tested.project.configs, scenario_of(case, suite))
    lacks_time = run.reads_date and not (case.time or suite.form.time)
    mismatches = [_NO_TIME] if lacks_time else check_expectations(case, run, tested)
    failures = tuple(Failure(place(("cases", index, *path)), message) for path, message in mismatches)
    return CaseResult(case.name, tested.resource.address, place(("cases", index)), failures, run)


def _coverage(tested: TestedFlow, runs: Iterable[Run], has_skipped_tests: bool) -> Coverage:
    decisions = (decision for run in runs for visit in run.visits for decision in visit.decisions)
    taken = {decision.transition.path for decision in decisions if decision.taken}
    transitions = [(phase, transition) for phase in tested.flow.phases for transition in phase.transitions]
    untaken = tuple(
        UntakenTransition(tested.resource.place(("configuration", *transition.path)), phase, transition)
        for phase, transition in transitions
        if transition.path not in taken
    )
    address, file = tested.resource.address, tested.resource.place(()).file
    return Coverage(address, file, tested.flow.names, len(transitions), untaken, has_skipped_tests)
