"""The order of changes: what is referred to is written first, and removed last."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from kbc_iac.engine.plan.decide import Decision
from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.model.component_ids import FLOW, LEGACY_FLOW, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject

_RANKS = {VARIABLES: 0, SHARED_CODE: 1, FLOW: 3, LEGACY_FLOW: 3, SCHEDULER: 4}
_ORDINARY = 2

Graph = dict[ResourceKey, set[ResourceKey]]


def in_apply_order(
    decisions: Sequence[Decision],
    before: Mapping[ResourceKey, Config],
    after: Mapping[ResourceKey, Config],
    registrations: Mapping[str, JsonObject],
) -> list[Decision]:
    """Sorted, each with the other changes that it must wait for."""
    keys = {decision.key for decision in decisions}
    needs, needed = _graph(keys, after), _graph(keys, before)
    for key in keys:  # the Scheduler's copy may still name an earlier target
        if key.component == SCHEDULER and key.id in registrations:
            copy = Config(key, "", configuration=registrations[key.id])
            needed[key] |= {
                link.target for link in links(copy, before) if link.target.component != SCHEDULER
            } & keys
    depths, former_depths = _depths(needs), _depths(needed)

    def position(decision: Decision) -> tuple[bool, tuple[int, int], str]:
        if decision.action == "delete":
            rank, depth = former_depths[decision.key]
            return True, (-rank, -depth), decision.address
        return False, depths[decision.key], decision.address

    return [
        replace(
            one,
            intent=replace(one.intent, needs=frozenset(needs[one.key]), needed=frozenset(needed[one.key])),
        )
        for one in sorted(decisions, key=position)
    ]


def _graph(keys: set[ResourceKey], configs: Mapping[ResourceKey, Config]) -> Graph:
    """Who refers to whom, without cycles. Links through buckets may form one, so they give way first."""
    present = keys & configs.keys()
    producers = Producers(present)
    by_id = {key: {link.target for link in links(configs[key], configs)} & present - {key} for key in present}
    graph = {
        key: by_id[key] | producers.read_by(configs[key]) if key in present else set() for key in sorted(keys)
    }
    while True:
        try:
            TopologicalSorter({key: sorted(targets) for key, targets in graph.items()}).prepare()
        except CycleError as cycle:
            target, holder = min(pairwise(cycle.args[1]), key=lambda edge: (edge[0] in by_id[edge[1]], edge))
            graph[holder] = graph[holder] - {target}
        else:
            return graph


def _depths(graph: Graph) -> dict[ResourceKey, tuple[int, int]]:
    """A sort key that keeps kinds together, and puts each configuration after those that it refers to."""
    depths: dict[ResourceKey, tuple[int, int]] = {}
    for key in TopologicalSorter(graph).static_order():
        after_targets = [(depths[target][0], depths[target][1] + 1) for target in graph[key]]
        depths[key] = max([(_RANKS.get(key.component, _ORDINARY), 0), *after_targets])
    return depths
