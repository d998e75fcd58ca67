"""Draws Mermaid diagrams: the phases of a flow, and the references between a project's files."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kbc_iac.compare.equality import same
from kbc_iac.flows.describe_retries import describe_delay, describe_retry
from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.flows.flow_graph import task_kind
from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in
from kbc_iac.syntax.mermaid import Edge, Mark, Node, flowchart
from kbc_iac.syntax.printable_text import counted

_END = "end"
_MAX_TASKS = 20
_TASK_SIGNS = {None: "•", "added": "+", "changed": "~", "removed": "-"}
_LINK_LABELS = {"task": "runs", "schedule": "starts", "variables": "variables", "shared-code": "shared code"}


class _Phase(NamedTuple):
    fields: JsonObject
    tasks: dict[str, JsonObject]  # by id, in their order
    is_legacy: bool = False


def flow_diagram(body: JsonObject, names: FlowNames, *, before: JsonObject | None = None) -> str:
    """Draws a flow as a Mermaid diagram, even if it is malformed. Given an earlier version, it marks the changes."""
    new = _phases(body)
    old = new if before is None else _phases(before)
    nodes = {
        _node_key(phase_id): _phase_node(phase_id, old.get(phase_id), new.get(phase_id), names)
        for phase_id in new | old
    }
    edges = list(_mark_edges(list(_edges(old, names)), list(_edges(new, names))))
    for key in (key for edge in edges for key in (edge.source, edge.target) if key not in nodes):
        nodes[key] = Node(key, _END, shape="round") if key == _END else Node(key, key, ["does not exist"])
    return flowchart("TD", list(nodes.values()) or [Node("", "no phases")], edges)


def project_diagram(
    desired: DesiredConfigs,
    around: str | None = None,
    other_nodes: Iterable[Node] = (),  # these two are for the files of other kinds, such as tables
    other_edges: Iterable[Edge] = (),
    table_edges: Iterable[Edge] = (),  # from a reader to a producer, with the tables as the label
) -> str:
    """Draws the project's files and their references in Mermaid. `around` limits it to one file's neighbours."""
    references = dict.fromkeys((*_references(desired, list(table_edges)), *other_edges))
    edges = [edge for edge in references if edge.source != edge.target]
    nodes: dict[str, Node] = {}
    for (component, _), resource in desired.resources.items():
        if not (address := resource.address).is_part:
            lines = [resource.content.name, component]
            nodes[address] = Node(address, address, lines, "round" if component in FLOWS else "box")
    nodes |= {node.key: node for node in other_nodes}
    if around:
        edges = [edge for edge in edges if around in (edge.source, edge.target)]
    # Linked nodes come first, so that they are the last to be left out of a diagram that is too large.
    ends = (key for edge in edges for key in (edge.source, edge.target))
    linked = {key: nodes.get(key, Node(key, key, ["not in these files"])) for key in ends}
    shown = linked | ({around: nodes[around]} if around else nodes)
    return flowchart("LR", list(shown.values()) or [Node("", "no resources")], edges)


def _references(desired: DesiredConfigs, table_edges: list[Edge]) -> Iterator[Edge]:
    joined_by_tables = {(edge.source, edge.target) for edge in table_edges}
    configs = desired.contents()
    producers = Producers(configs)
    files = {key: resource.address.root for key, resource in desired.resources.items()}
    for key, config in configs.items():
        for link in links(config, configs):
            yield Edge(files[key], files.get(link.target, str(link.target)), _LINK_LABELS[link.purpose])
        for producer in sorted(producers.read_by(config)):
            if (files[key], files[producer]) not in joined_by_tables:
                yield Edge(files[key], files[producer], "reads from")
    yield from table_edges


def _phases(body: Json) -> dict[str, _Phase]:
    written = [fields for _, fields in objects_in(dig(body, "phases"))]
    names = {name for fields in written for name in fields}
    is_legacy = "dependsOn" in names and "next" not in names
    phases = {str(fields.get("id")): _Phase(fields, {}, is_legacy) for fields in written}
    for index, task in objects_in(dig(body, "tasks")):
        phase = phases.setdefault(str(task.get("phase")), _Phase({}, {}))
        phase.tasks[str(task.get("id", index))] = task
    return phases


def _node_key(phase_id: Json) -> str:
    return f"phase {phase_id}"


def _phase_node(phase_id: str, old: _Phase | None, new: _Phase | None, names: FlowNames) -> Node:
    old_tasks, new_tasks = old.tasks if old else {}, new.tasks if new else {}
    marks = {key: _mark(old_tasks.get(key), new_tasks.get(key)) for key in new_tasks | old_tasks}
    shown = set(sorted(marks, key=lambda key: marks[key] is None)[:_MAX_TASKS])
    drawn = new or old or _Phase({}, {})
    tasks = old_tasks | new_tasks
    lines = [
        f"{_TASK_SIGNS[mark]} {_task_label(key, tasks[key], names, is_legacy=drawn.is_legacy)}"
        for key, mark in marks.items()
        if key in shown
    ]
    if len(marks) > len(shown):
        lines.append(f"and {counted(len(marks) - len(shown), 'more task')}")
    if not drawn.fields:
        lines.insert(0, "does not exist")
    elif (retry := drawn.fields.get("retry")) is not None and not drawn.is_legacy:
        lines.insert(0, f"for its jobs, {describe_retry(retry)}")
    sides = [phase and [phase.fields, list(phase.tasks.values())] for phase in (old, new)]
    title = _title(phase_id, names.phase_key(phase_id), drawn.fields.get("name"))
    return Node(_node_key(phase_id), title, lines, mark=_mark(*sides))


def _task_label(task_id: str, task: Json, names: FlowNames, *, is_legacy: bool) -> str:
    is_job = task_kind(task.get("task")) == "job" and not is_legacy
    delay, retry = describe_delay(dig(task, "task", "delay")), dig(task, "task", "retry")
    traits = {
        "notifies": dig(task, "task", "type") == "notification",
        f"sets {dig(task, 'task', 'name')}": dig(task, "task", "type") == "variable",
        "may fail": task.get("continueOnFailure") is True,
        "disabled": task.get("enabled") is False,
        delay: is_job and bool(delay),
        describe_retry(retry): is_job and retry is not None,
    }
    title = _title(task_id, names.task_key(task_id), task.get("name"))
    listed = ", ".join(trait for trait, applies in traits.items() if applies)
    return f"{title} ({listed})" if listed else title


def _title(part_id: str, key: str, name: Json) -> str:
    """Returns the label of a phase or task: its key, followed by its name if the key is only Keboola's id."""
    needs_name = key == part_id and isinstance(name, str) and name.lower() not in ("", key.lower())
    return f"{key}: {name}" if needs_name else key


def _mark(old: Json, new: Json) -> Mark | None:
    if old is None:
        return "added"
    if new is None:
        return "removed"
    return None if same(old, new) else "changed"


def _edges(phases: Mapping[str, _Phase], names: FlowNames) -> Iterator[Edge]:
    awaited = {source for phase in phases.values() for source in _earlier_phases(phase)}
    for phase_id, phase in phases.items():
        yield from (Edge(_node_key(source), _node_key(phase_id)) for source in _earlier_phases(phase))
        transitions = [transition for _, transition in objects_in(phase.fields.get("next"))]
        if phase.fields and not transitions and phase_id not in awaited:
            yield Edge(_node_key(phase_id), _END)
        conditions = sum(bool(transition.get("condition")) for transition in transitions)
        for number, transition in enumerate(transitions, start=1):
            label = "otherwise" if conditions else ""
            if condition := transition.get("condition"):
                # The first match wins, so the order matters once there are several.
                label = f"{f'{number}. ' if conditions > 1 else ''}if {expression_or_json(condition, names)}"
            goto = transition.get("goto")
            yield Edge(_node_key(phase_id), _END if goto is None else _node_key(goto), label)


def _earlier_phases(phase: _Phase) -> list[str]:
    earlier = phase.fields.get("dependsOn")
    return list(map(str, earlier)) if isinstance(earlier, list) else []


def _mark_edges(old: list[Edge], new: list[Edge]) -> Iterator[Edge]:
    """Marks each edge as added, removed or changed. A changed edge joins the same phases under a new condition."""
    kept = set(old) & set(new)
    removed = {edge[:2] for edge in old if edge not in kept}
    added = {edge[:2] for edge in new if edge not in kept}
    for edge in new:
        yield edge if edge in kept else edge._replace(mark="changed" if edge[:2] in removed else "added")
    yield from (edge._replace(mark="removed") for edge in old if edge not in kept and edge[:2] not in added)
