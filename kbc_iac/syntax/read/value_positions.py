"""Finds where each value of a valid document starts and ends in its text."""

from dataclasses import dataclass, field
from typing import Literal

import yaml

from kbc_iac.model.json_values import Json
from kbc_iac.syntax.read.parser_events import Event, NextEvent
from kbc_iac.syntax.scalars import parse_scalar


@dataclass(eq=False, slots=True)
class Node:
    kind: Literal["scalar", "mapping", "list", "alias"]
    start: int  # includes the anchor or tag, if there is one
    end: int
    anchor: str | None = None
    tag: str | None = None
    style: str = ""  # a scalar's quote or block indicator, or a flow collection's bracket
    text: str = ""  # a scalar's text, before it is read as a number, a boolean or null
    keys: list["Node"] = field(default_factory=list)
    values: list["Node"] = field(default_factory=list)
    target: "Node | None" = None  # the node that an alias points to
    _by_key: "dict[str, tuple[Node, Node]] | None" = field(default=None, init=False, repr=False)

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def is_merge_key(self) -> bool:
        return self.text == "<<" and not self.style and not self.tag

    @property
    def value(self) -> Json:
        node = self.resolved
        if node.kind == "list":
            return [item.value for item in node.values]
        if node.kind == "mapping":
            return {name: value.value for name, (_, value) in node._entries().items()}
        is_text = node.tag.endswith(":str") if node.tag else node.style
        return node.text if is_text else parse_scalar(node.text)

    def child(self, step: str | int) -> "tuple[Node, Node] | None":
        """Looks up a mapping's key or a list's index, and returns (key node, value node). A list item is both."""
        node = self.resolved
        if node.kind != "list":
            return node._entries().get(step) if isinstance(step, str) else None
        if isinstance(step, int) and 0 <= step < len(node.values):
            return node.values[step], node.values[step]
        return None

    def merged_nodes(self) -> list["Node"]:
        """Returns the mappings that a YAML merge such as `<<: [*a, *b]` brings in, highest priority first."""
        return self.resolved.values if self.resolved.kind == "list" else [self]

    def _entries(self) -> dict[str, tuple["Node", "Node"]]:
        """Returns a mapping's key and value nodes by key name, including those inherited through a YAML `<<` merge."""
        if self._by_key is None:
            entries: dict[str, tuple[Node, Node]] = {}
            waiting, seen = [self], set()
            while waiting:
                if (mapping := waiting.pop().resolved) in seen:
                    continue
                seen.add(mapping)
                for key, value in zip(mapping.keys, mapping.values, strict=True):
                    if key.is_merge_key:
                        waiting += reversed(value.merged_nodes())
                    else:
                        entries.setdefault(key.text, (key, value))
            self._by_key = entries
        return self._by_key


def build_nodes(next_event: NextEvent) -> Node:
    if isinstance(next_event(), yaml.StreamEndEvent):
        return Node("scalar", 0, 0)
    return _node(next_event(), next_event, {})


def _node(event: Event, next_event: NextEvent, anchors: dict[str, Node]) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Node("alias", start, end, target=anchors.get(str(event.anchor)))
    if isinstance(event, yaml.ScalarEvent):
        node = Node("scalar", start, end, event.anchor, event.tag, event.style or "", event.value)
    else:
        node = _collection(event, next_event, anchors)
    if node.anchor:
        anchors[node.anchor] = node
    return node


def _collection(event: Event, next_event: NextEvent, anchors: dict[str, Node]) -> Node:
    is_mapping = isinstance(event, yaml.MappingStartEvent)
    node = Node("mapping" if is_mapping else "list", event.start_mark.index, 0, event.anchor, event.tag)
    if event.flow_style:
        node.style = "{" if is_mapping else "["
    while type(event := next_event()) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
        if is_mapping:
            node.keys.append(_node(event, next_event, anchors))
            event = next_event()
        node.values.append(_node(event, next_event, anchors))
    # The parser ends a block collection at the next token, past any comments.
    node.end = event.end_mark.index if node.style else node.values[-1].end
    return node
