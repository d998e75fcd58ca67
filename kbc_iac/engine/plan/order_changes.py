"""The order of changes: a resource is written before whatever links to it, and removed after."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from kbc_iac.engine.plan.before_and_after import BeforeAndAfter, Contents
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.model.content import ResourceKey

_Graph = dict[ResourceKey, set[ResourceKey]]  # from each resource to those that it depends on


def in_apply_order(decisions: Sequence[Decision], project: BeforeAndAfter) -> list[Decision]:
    """Sorts the changes into the order in which apply makes them, and notes what each one depends on."""
    change_of = {decision.key: decision.key for decision in decisions}
    new = _graph(change_of, project.after, project)
    # What used a replaced resource, or was used by it, is ordered against the change that replaces it.
    for decision in decisions:
        if replaced := decision.intent.replaces:
            change_of[replaced.content.key] = decision.key
    old = _graph(change_of, project.before, project)
    for decision in decisions:  # a kind may know of links that are not in the content
        old[decision.key] |= {change_of[key] for key in decision.intent.old_targets if key in change_of}
    new_depths, old_depths = _depths(new, project), _depths(old, project)

    def position(decision: Decision) -> tuple[bool, tuple[int, int], str]:
        if decision.action == "delete":
            rank, depth = old_depths[decision.key]
            return True, (-rank, -depth), decision.address
        return False, new_depths[decision.key], decision.address

    def with_targets(decision: Decision) -> Decision:
        intent = replace(decision.intent, new_targets=new[decision.key], old_targets=old[decision.key])
        return replace(decision, intent=intent)

    return list(map(with_targets, sorted(decisions, key=position)))


def _graph(
    change_of: Mapping[ResourceKey, ResourceKey], contents: Contents, project: BeforeAndAfter
) -> _Graph:
    """Builds the dependency graph of the changes. Breaks a loop by dropping a data dependency, or else a link."""
    present = change_of.keys() & contents.keys()
    linked: _Graph = {key: set() for key in sorted(change_of.values())}
    graph: _Graph = {key: set() for key in linked}
    for key in present:
        targets = {link.target for link in project.links(contents[key], contents)} & present
        change = change_of[key]
        linked[change] |= {change_of[target] for target in targets} - {change}
        graph[change] |= linked[change] | (project.producers(contents[key]) & present & graph.keys())
    while True:
        try:
            TopologicalSorter({key: sorted(targets) for key, targets in graph.items()}).prepare()
        except CycleError as cycle:
            target, source = min(pairwise(cycle.args[1]), key=lambda edge: (edge[0] in linked[edge[1]], edge))
            graph[source] = graph[source] - {target}
        else:
            return graph


def _depths(graph: _Graph, project: BeforeAndAfter) -> dict[ResourceKey, tuple[int, int]]:
    """Returns a sort key for each resource, which orders by rank but puts a resource after its dependencies."""
    depths: dict[ResourceKey, tuple[int, int]] = {}
    for key in TopologicalSorter(graph).static_order():
        after_targets = [(depths[target][0], depths[target][1] + 1) for target in graph[key]]
        depths[key] = max([(project.rules[key.kind].rank(key), 0), *after_targets])
    return depths
