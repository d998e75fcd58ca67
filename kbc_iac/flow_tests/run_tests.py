"""Runs every case, and finds the transitions that none takes."""

from collections.abc import Iterable

from kbc_iac.flow_tests.build_scenario import scenario_of
from kbc_iac.flow_tests.check_expectations import Mismatch, judge
from kbc_iac.flow_tests.find_tests import find_tests
from kbc_iac.flow_tests.flow_under_test import Subject, subjects_in
from kbc_iac.flow_tests.read_tests import Suite, read_suites, subject_at
from kbc_iac.flow_tests.results import CaseResult, Coverage, Failure, Results, Untaken
from kbc_iac.flows.simulator import Run, simulate
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.settings.settings_form import Settings
from kbc_iac.templates.fill_placeholders import Scope

_NO_TIME = Mismatch((), "the flow reads the date, so the case or its file needs a `time`")


def run_tests(desired: DesiredConfigs, scope: Scope, settings: Settings, address: str | None) -> Results:
    subjects = subjects_in(desired)
    chosen = [subject_at(address, subjects)] if address else subjects.values()
    runs: dict[str, list[Run]] = {subject.resource.address: [] for subject in chosen}
    suites, skipped = read_suites(find_tests(scope.files.root, settings), scope, settings, subjects)
    cases = [
        _run_case(suite, index)
        for suite in suites
        if suite.subject.resource.address in runs
        for index in range(len(suite.form.cases))
    ]
    for case in cases:
        runs[case.flow].append(case.run)
    return Results(
        tuple(cases),
        tuple(_coverage(subjects[flow], runs[flow]) for flow in sorted(runs) if runs[flow]),
        tuple(flow for flow in sorted(runs) if not runs[flow]),
        tuple(skipped),
    )


def _run_case(suite: Suite, index: int) -> CaseResult:
    case, subject, place = suite.form.cases[index], suite.subject, suite.report.place
    run = simulate(subject.flow, subject.project.configs, scenario_of(case, suite))
    lacks_time = run.reads_date and not (case.time or suite.form.time)
    mismatches = [_NO_TIME] if lacks_time else judge(case, run, subject)
    failures = tuple(Failure(place(("cases", index, *path)), message) for path, message in mismatches)
    return CaseResult(
        case.name, subject.resource.address, place(("cases", index)), failures, run, subject.flow.names
    )


def _coverage(subject: Subject, runs: Iterable[Run]) -> Coverage:
    decisions = (decision for run in runs for visit in run.visits for decision in visit.decisions)
    taken = {decision.transition.path for decision in decisions if decision.taken}
    transitions = [(phase, one) for phase in subject.flow.phases for one in phase.transitions]
    untaken = tuple(
        Untaken(subject.resource.place(("configuration", *one.path)), phase, one)
        for phase, one in transitions
        if one.path not in taken
    )
    return Coverage(subject.resource.address, subject.flow.names, len(transitions), untaken)
