"""Puts the keys of Keboola's JSON in the order that a person would write them: `source` before `destination`.

Plans and fingerprints ignore the order of keys, but a component may not: a mapping of columns can decide the
order of a table. So only the objects listed here, whose fields are read by name, are reordered.
"""

from dataclasses import dataclass, field

from kbc_iac.engine.pull.decompiled import Decompiled, Fields


@dataclass(frozen=True)
class _Order:
    """The order of one object, or of each object in a list. Keys that it does not name keep theirs."""

    first: str  # keys, with spaces between them
    last: str = ""
    inside: dict[str, "_Order"] = field(default_factory=dict)


_MAPPING = _Order(
    "source destination incremental primary_key",
    last="columns column_types schema",
    inside={"schema": _Order("name data_type"), "column_types": _Order("source destination type length")},
)
_MAPPINGS = _Order("tables files", inside={"tables": _MAPPING, "files": _Order("source tags")})
_PROCESSOR = _Order("definition parameters")
_COLUMN = _Order("name dbName type size nullable default")
_TABLE = _Order("id name tableId dbName title", last="items", inside={"items": _COLUMN})
_JOB = _Order("endpoint dataType", last="children")
_JOB.inside["children"] = _JOB  # the generic extractor's jobs nest to any depth
_PARAMETERS = _Order(
    "db tableId dbName",
    last="items",
    inside={
        "db": _Order("driver host port database schema warehouse user #password"),
        "items": _COLUMN,
        "tables": _TABLE,
        "queries": _Order("id name"),
        "config": _Order("", last="jobs mappings", inside={"jobs": _JOB}),
    },
)
_BODY = _Order(
    "storage parameters processors",
    inside={
        "storage": _Order("input output", inside={"input": _MAPPINGS, "output": _MAPPINGS}),
        "parameters": _PARAMETERS,
        "processors": _Order("before after", inside={"before": _PROCESSOR, "after": _PROCESSOR}),
    },
)


def in_reading_order(body: Fields) -> Fields:
    """Returns a copy of the body of a configuration or a row, with the keys that identify a thing first."""
    return dict(_ordered(body, _BODY))


def _ordered(value: Decompiled, order: _Order | None) -> Decompiled:
    if order and isinstance(value, list):
        return [_ordered(item, order) for item in value]
    if not order or not isinstance(value, dict):
        return value
    first, last = order.first.split(), order.last.split()
    keys = [*first, *(key for key in value if key not in first and key not in last), *last]
    return {key: _ordered(value[key], order.inside.get(key)) for key in keys if key in value}
