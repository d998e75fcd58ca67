"""Formats the results of flow tests for a terminal or a CI log."""

from collections.abc import Iterable, Iterator

from kbc_iac.flow_tests.results import CaseResult, Coverage, Results
from kbc_iac.flow_tests.trace_report import trace_lines
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.model.diagnostics import Place, location
from kbc_iac.render.indented_lines import Line, indent, transition_label
from kbc_iac.syntax.printable_text import counted, short_list

ASSUMED = "Keboola has not published these rules, so they are assumed:"


def results_lines(results: Results) -> Iterator[Line]:
    used = dict.fromkeys(assumption for case in results.cases for assumption in assumptions_of(case))
    numbers = {assumption: number for number, assumption in enumerate(used, start=1)}
    for file, cases in results.by_file().items():
        yield Line(f"{file} ({cases[0].flow})", style="bold")
        for case in cases:
            yield from indent(_case(case, sorted(numbers[assumption] for assumption in case.run.assumptions)))
        yield Line()
    if numbers:
        yield Line(ASSUMED, style="bold")
        yield from (Line(f"[{number}] {assumption.value}", 1) for assumption, number in numbers.items())
        yield Line()
    for alike in _grouped(results.coverage):
        yield from _coverage(alike)
    if results.skipped:
        yield Line(f"Skipped, as meant for other environments: {', '.join(results.skipped)}.", style="yellow")
    if results.untested:
        yield Line(f"No tests for {', '.join(results.untested)}.", style="yellow")
    yield _conclusion(results)


def failure_lines(case: CaseResult) -> Iterator[Line]:
    for place, message in case.failures:
        yield Line(f"{location(place)}: {message}", style="red")
    yield Line("What happened:")
    yield from indent(trace_lines(case.run))


def assumptions_of(case: CaseResult) -> list[Assumption]:
    return [assumption for assumption in Assumption if assumption in case.run.assumptions]


def _case(case: CaseResult, assumed: list[int]) -> Iterator[Line]:
    title = case.name + (f"  (assumes {', '.join(map(str, assumed))})" if assumed else "")
    if case.failures:
        yield Line(f"FAILED  {title}", style="bold red")
        yield from indent(failure_lines(case))
    else:
        yield Line(f"passed  {title}", style="green")


def _grouped(coverages: Iterable[Coverage]) -> Iterable[list[Coverage]]:
    """Groups the copies and instances of one file whose reports would be the same."""
    groups: dict[object, list[Coverage]] = {}
    for coverage in coverages:
        if coverage.transitions:
            untaken = tuple(_untaken(coverage, names_instance=False))
            report = coverage.file, coverage.transitions, coverage.has_skipped_tests, untaken
            groups.setdefault(report, []).append(coverage)
    return groups.values()


def _coverage(alike: list[Coverage]) -> Iterator[Line]:
    flows = short_list([coverage.flow for coverage in alike])
    coverage = alike[0]
    taken = f"{coverage.transitions - len(coverage.untaken)} of {counted(coverage.transitions, 'transition')}"
    summary = f"{flows}: the tests take {taken}{' in each' if len(alike) > 1 else ''}."
    if not coverage.untaken:
        yield Line(summary)
        return
    where = " in this environment" if coverage.has_skipped_tests else ""
    yield Line(f"{summary} No test{where} takes:", style="yellow")
    yield from _untaken(coverage, names_instance=len(alike) == 1)


def _untaken(coverage: Coverage, *, names_instance: bool) -> Iterator[Line]:
    for place, phase, transition in coverage.untaken:
        where = location(place if names_instance else Place(*place))
        label = transition_label(transition, coverage.names)
        yield Line(f"{where}: phase {coverage.names.phase_key(phase.id)}: {label}", 1)


def _conclusion(results: Results) -> Line:
    if results.coverage and not results.cases:
        return Line("It has no tests of its own, only those of the flows that run it.")
    if not results.cases:
        return Line("There are no flow tests to run. Write them in a file whose name ends in .test.yaml.")
    counts = f"{len(results.cases) - results.failed:,} passed, {results.failed:,} failed"
    style = "bold red" if results.failed else "bold green"
    return Line(f"{counted(len(results.cases), 'test')}: {counts}.", style=style)
