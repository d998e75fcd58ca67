"""What a run of the tests found. It holds sensitive values, which its reports mask."""

from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import Phase, Transition
from kbc_iac.flows.simulator.run_results import Run
from kbc_iac.model.diagnostics import Place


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
    names: FlowNames


class Untaken(NamedTuple):
    place: Place
    phase: Phase
    transition: Transition


@dataclass(frozen=True)
class Coverage:
    flow: str
    names: FlowNames
    transitions: int
    untaken: tuple[Untaken, ...]


@dataclass(frozen=True)
class Results:
    cases: tuple[CaseResult, ...]
    coverage: tuple[Coverage, ...]  # of the flows that have tests
    untested: tuple[str, ...]  # the addresses of those that have none
    skipped: tuple[str, ...]  # the files that are meant for other environments

    @property
    def failed(self) -> int:
        return sum(bool(case.failures) for case in self.cases)

    def by_file(self) -> dict[str, list[CaseResult]]:
        files: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            files.setdefault(case.place.file, []).append(case)
        return files
