"""The fields that a finished phase or task has, and which of them a JMESPath reads."""

from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.model.json_values import Json, JsonObject

# A mapping stands for an object with those fields, a list for a list of its one item, and None for anything.
_SCALAR: JsonObject = {}
_VARIABLES = [{"name": _SCALAR, "value": _SCALAR}]
_TABLES = [
    {
        **dict.fromkeys(("id", "name", "displayName", "importedRowsCount"), _SCALAR),
        "columns": None,
        "metrics": None,
    }
]
_RESULT: JsonObject = {
    **dict.fromkeys(("message", "errorMessage", "configVersion"), _SCALAR),
    "error": {"type": _SCALAR, "exceptionId": _SCALAR},
    "output": {"tables": _TABLES, "variables": _VARIABLES},
    "input": {"tables": _TABLES},
    "variables": _VARIABLES,
    "artifacts": None,
    "images": None,
    # Only the job of a flow has these two.
    "phases": None,
    "tasks": None,
}
_JOB = {
    **dict.fromkeys(("id", "componentId", "configId", "status"), _SCALAR),
    "result": _RESULT,
    **dict.fromkeys(("startTime", "endTime", "duration"), _SCALAR),
}
_ROOTS: JsonObject = {
    "phase": {"phaseId": _SCALAR, "status": _SCALAR},
    "task": {"taskId": _SCALAR, "phaseId": _SCALAR, "status": _SCALAR, "job": _JOB},
}


class Owner(NamedTuple):
    """A value that a path has come to."""

    path: str  # such as job.result.output.tables[]; empty for the phase or task itself
    shape: Json

    @property
    def item(self) -> "Owner":
        return Owner(f"{self.path}[]", self.shape[0]) if isinstance(self.shape, list) else _ANYTHING

    def field(self, name: str) -> "Owner":
        shape = self.shape.get(name) if isinstance(self.shape, dict) else None
        return Owner(f"{self.path}.{name}".removeprefix("."), shape)

    def paths_below(self) -> Iterator[str]:
        """Yields the path of every known field under this value."""
        owner = self.item if isinstance(self.shape, list) else self
        for field in map(owner.field, owner.shape or ()):
            yield field.path
            yield from field.paths_below()


class FieldRead(NamedTuple):
    owner: Owner
    name: str

    @property
    def is_known(self) -> bool:
        return isinstance(self.owner.shape, dict) and self.name in self.owner.shape


_ANYTHING = Owner("", None)


def fields_read(parsed: Json, kind: str) -> list[FieldRead]:
    """Lists the fields that a parsed JMESPath reads from a "phase" or a "task", where the shape is known."""
    reads: list[FieldRead] = []
    _follow(parsed, Owner("", _ROOTS[kind]), reads)
    return reads


def reads_job(parsed: Json) -> bool:
    return any(read.name == "job" and not read.owner.path for read in fields_read(parsed, "task"))


def _follow(node: Json, current: Owner, reads: list[FieldRead]) -> Owner:
    """Returns what a JMESPath node gives for `current`, and adds what it reads to `reads`."""
    match node:
        case {"type": "field", "value": name}:
            if current.shape is not None:
                reads.append(FieldRead(current, name))
            return current.field(name)
        case {"type": "identity" | "current" | "slice"}:
            return current
        case {"type": "index"}:
            return current.item
        case {"type": "subexpression" | "index_expression" | "pipe", "children": steps}:
            for step in steps:
                current = _follow(step, current, reads)
            return current
        case _:
            return _follow_collection(node, current, reads)


def _follow_collection(node: Json, current: Owner, reads: list[FieldRead]) -> Owner:
    """Does the same for the nodes that go through a list, or make a new value from operands."""
    match node:
        case {"type": "flatten", "children": [source]}:
            listed = _follow(source, current, reads)
            return listed.item if isinstance(listed.item.shape, list) else listed
        case {"type": "projection" | "filter_projection", "children": [source, each, *conditions]}:
            listed = _follow(source, current, reads)
            for condition in conditions:
                _follow(condition, listed.item, reads)
            return listed if _follow(each, listed.item, reads) == listed.item else _ANYTHING
        case {"type": "value_projection", "children": [source, _]}:
            _follow(source, current, reads)
        case {"value": "max_by" | "min_by" | "sort_by" as name, "children": [source, {"children": [key]}]}:
            listed = _follow(source, current, reads)
            _follow(key, listed.item, reads)
            return listed if name == "sort_by" else listed.item
        case {"type": kind, "children": operands} if kind != "expref":
            for operand in operands:
                _follow(operand, current, reads)
    return _ANYTHING
