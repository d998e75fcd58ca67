"""The results of flow tests. They contain sensitive values, so every report must mask them."""

from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import Phase, Transition
from kbc_iac.flows.simulator.run_results import Run
from kbc_iac.model.diagnostics import Place, location


class Failure(NamedTuple):
    place: Place
    message: str


@dataclass(frozen=True)
class CaseResult:
    name: str
    flow: str
    place: Place
    failures: tuple[Failure, ...]
    run: Run


class UntakenTransition(NamedTuple):
    place: Place
    phase: Phase
    transition: Transition


@dataclass(frozen=True)
class Coverage:
    flow: str
    file: str
    names: FlowNames
    transitions: int
    untaken: tuple[UntakenTransition, ...]
    has_skipped_tests: bool  # these may take the rest, in other environments


@dataclass(frozen=True)
class Results:
    cases: tuple[CaseResult, ...]
    coverage: tuple[Coverage, ...]  # one for each flow that a case has run, nested or not
    untested: tuple[str, ...]  # the addresses of the flows that have no tests
    skipped: tuple[str, ...]  # the files that are meant for other environments

    @property
    def failed(self) -> int:
        return sum(bool(case.failures) for case in self.cases)

    def by_file(self) -> dict[str, list[CaseResult]]:
        """Groups the cases by their file, and those of a module also by their instance."""
        files: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            file = location(Place(case.place.file).for_instance(case.place.instance))
            files.setdefault(file, []).append(case)
        return files
