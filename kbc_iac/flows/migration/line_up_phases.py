"""Lines a legacy flow's phases up in one row, since a conditional flow runs one phase at a time.

One file gives a flow for each environment or copy. So a phase joins another only if that is right in all of them.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from graphlib import TopologicalSorter
from typing import TypeAlias

# Each phase in the order written, with those that it waits for.
PhaseGraph: TypeAlias = Mapping[str, Set[str]]


class LineUp:
    def __init__(self, graphs: Sequence[PhaseGraph], busy: Collection[str]) -> None:
        """`busy` are the phases with a task that any of the flows enables, or that a variable may."""
        self._graphs = graphs
        phases = list(dict.fromkeys(phase for graph in graphs for phase in graph))
        # A phase with nothing to run can hand its tasks only to one that exists wherever it does.
        idle = [
            phase
            for phase in phases
            if phase not in busy and any(self._covers(other, phase) for other in busy)
        ]
        self._levels = [_levels(graph, idle) for graph in graphs]
        # For each phase, the one that gets its tasks. That is itself if it stays.
        self.hosts: dict[str, str] = {}
        for phase in sorted((phase for phase in phases if phase not in idle), key=self._absences):
            hosts = (host for host in dict.fromkeys(self.hosts.values()) if self._is_beside(host, phase))
            self.hosts[phase] = next(hosts, phase)
        self.parked = {phase: self._neighbour(phase) for phase in idle}
        self.hosts |= self.parked

    @property
    def joins_phases(self) -> bool:
        return any(phase != host for phase, host in self.hosts.items())

    def row(self, index: int) -> list[str]:
        """Returns the phases that stay in one of the flows, in the order in which they are to run."""
        staying = (phase for phase in self._graphs[index] if self.hosts[phase] == phase)
        return sorted(staying, key=self._levels[index].__getitem__)

    def _absences(self, phase: str) -> int:
        return sum(phase not in graph for graph in self._graphs)

    def _covers(self, host: str, phase: str) -> bool:
        return all(host in graph for graph in self._graphs if phase in graph)

    def _is_beside(self, host: str, phase: str) -> bool:
        with_phase = (levels for levels in self._levels if phase in levels)
        return all(levels.get(host) == levels[phase] for levels in with_phase)

    def _neighbour(self, phase: str) -> str:
        """Returns the phase just before an idle one, or else the nearest."""
        levels = next(levels for levels in self._levels if phase in levels)
        hosts = (host for host in dict.fromkeys(self.hosts.values()) if self._covers(host, phase))
        return min(hosts, key=lambda host: abs(levels[host] + 1 - levels[phase]))


def _levels(graph: PhaseGraph, idle: Collection[str]) -> dict[str, int]:
    """Counts, for each phase, the longest chain of phases with something to run that it waits for."""
    levels: dict[str, int] = {}
    for phase in TopologicalSorter(graph).static_order():
        levels[phase] = max((levels[earlier] + (earlier not in idle) for earlier in graph[phase]), default=0)
    return levels
