"""A file as one environment sees it, before its placeholders are filled in.

In this order: `for_each` makes its copies, `overrides` are merged, and what has other `environments` goes.
So an override can name a copy by its key, and does not bring back what is meant for other environments.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.files.read_files import MAX_FILE_BYTES
from kbc_iac.kinds.configuration.load.file_forms import part_address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.json_values import JsonObject, JsonPath, leaves
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.file_report import FileReport
from kbc_iac.templates.fill_placeholders import Interpolator, Scope
from kbc_iac.templates.for_each import for_each_items
from kbc_iac.templates.overrides import ADD, REMOVE, REPLACE, key_of, merged
from kbc_iac.templates.sensitive_id_warning import sensitive_id_warning
from kbc_iac.templates.source_paths import ForEachItem, SourceMap, TrackedValue

MAX_COPIES = 5000

_OURS = ("environments", "for_each", "overrides")
# The lists of parts that each kind of part has.
_PARTS = {
    "": ("rows", "schedules", "phases", "triggers", "notifications", "blocks"),
    "rows": ("blocks",),
    "phases": ("tasks", "next"),
    "blocks": ("codes",),
}
_KEYED = ("rows", "schedules", "phases", "tasks")


class Copy(NamedTuple):
    address: str
    data: JsonObject
    source_map: SourceMap


@dataclass
class ExpandedFile:
    """`absent` is what the file defines only for other environments. A last `*` there is any copy's key."""

    copies: list[Copy] = field(default_factory=list)
    absent: set[str] = field(default_factory=set)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def expand_file(address: str, document: Document, scope: Scope, roster: EnvironmentFilter) -> ExpandedFile:
    if any(name in document.text for name in _OURS):  # most files have none
        return _Expander(FileReport(document), scope, roster).file(address)
    return ExpandedFile([Copy(address, document.data, SourceMap())])


class _Expander:
    def __init__(self, report: FileReport, scope: Scope, roster: EnvironmentFilter) -> None:
        self._report = report
        self._environment = scope.environment
        self._roster = roster
        self._interpolator = Interpolator(scope, report.document.file, report.diagnostics)
        self._result = ExpandedFile(diagnostics=report.diagnostics)
        self._copies = self._bytes = 0

    def file(self, address: str) -> ExpandedFile:
        root = TrackedValue(self._report.document.data, ())
        fields = root.fields()
        overrides = self._overrides(fields.get("overrides"))
        definition = root.with_children({name: value for name, value in fields.items() if name not in _OURS})
        if not self._is_here(root):
            self._result.absent.add(f"{address}-*" if "for_each" in fields else address)
        elif "for_each" in fields:
            for each in self._items(root, None):
                if each.key_from:
                    self._report.add(
                        ("for_each",), sensitive_id_warning(each.key_from, gives_for_each_keys=True)
                    )
                self._add(f"{address}-{each.key}", definition._replace(each=each), overrides)
        else:
            self._add(address, definition, overrides)
        return self._result

    def _add(self, address: str, definition: TrackedValue, overrides: list[TrackedValue]) -> None:
        node = self._expanded(definition, "", definition.each)
        defined = set(_addresses(address, node, ""))
        for override in overrides:
            node = merged(node, self._expanded(override, "", definition.each), self._report.add)
        defined.update(_addresses(address, node, ""))
        node = self._present(node, "")
        self._result.absent |= defined.difference(_addresses(address, node, ""))
        source_map = SourceMap()
        self._result.copies.append(Copy(address, node.to_json(source_map), source_map))

    def _overrides(self, written: TrackedValue | None) -> list[TrackedValue]:
        """Those that apply, weakest first: groups and globs as written, and then the environment's own."""
        if written is None or not self._is_mapping(written):
            return []
        by_pattern = sorted(written.fields().items(), key=lambda entry: entry[0] == self._environment)
        return [
            override
            for pattern, override in by_pattern
            if self._is_override(override) & self._is_among([pattern], override.source)
        ]

    def _is_override(self, override: TrackedValue) -> bool:
        misplaced = sorted(override.fields().keys() & {"kind", *_OURS, ADD, REMOVE, REPLACE})
        for name in misplaced:
            hint = "an override changes fields; `environments` decides where the resource exists"
            self._report.error(
                (*override.source, name), "misplaced-key", f"an override has no `{name}`", hint
            )
        return self._is_mapping(override) and not misplaced

    def _is_mapping(self, node: TrackedValue) -> bool:
        if not isinstance(node.value, dict):
            message = "`overrides` must map each environment, glob or group to the fields that differ there"
            self._report.error(
                node.source, "invalid-value", message, "write `overrides: {NAME: {name: Other}}`"
            )
        return isinstance(node.value, dict)

    def _expanded(self, node: TrackedValue, kind: str, outer: ForEachItem | None) -> TrackedValue:
        fields = node.fields()
        for group in filter(fields.__contains__, _PARTS.get(kind, ())):
            written = fields[group]
            fields[group] = self._expanded_list(written, group, node.each or outer)
            # An empty list in an override clears the file's, which a `for_each` over nothing must not.
            if written.value and not fields[group].value and written.source[0] == "overrides":
                del fields[group]
        return node.with_children(fields) if isinstance(node.value, dict) else node

    def _expanded_list(self, parts: TrackedValue, group: str, outer: ForEachItem | None) -> TrackedValue:
        if whole := parts.fields().get(REPLACE):
            return parts.with_children(parts.fields() | {REPLACE: self._expanded_list(whole, group, outer)})
        if not parts.items():
            return parts
        copies = [copy for part in parts.items() for copy in self._repeated(part, group, outer)]
        return parts.with_children([self._expanded(copy, group, outer) for copy in copies])

    def _repeated(self, part: TrackedValue, group: str, outer: ForEachItem | None) -> Iterator[TrackedValue]:
        fields = part.fields()
        if group not in _KEYED or fields.pop("for_each", None) is None:
            yield part
            return
        if not self._is_here(part):  # its variable may have no value here
            return
        key = fields.get("key", TrackedValue("${each.key}", part.source))
        if "${each." not in str(key.value):
            hint = "remove `key`, or write it as `key: NAME-${each.key}`"
            self._report.error(key.source, "invalid-for-each", "every copy would have this key", hint)
            return
        for each in self._items(part, outer):
            with self._report.at(*key.source):
                reads = len(self._interpolator.sensitive_reads)
                own_key = key._replace(value=self._interpolator.text(str(key.value), each))
                for variable in self._interpolator.sensitive_reads[reads:]:
                    is_each_key = variable == each.key_from
                    self._report.add(
                        key.source, sensitive_id_warning(variable, gives_for_each_keys=is_each_key)
                    )
                yield part._replace(each=each).with_children(fields | {"key": own_key})

    def _items(self, definition: TrackedValue, outer: ForEachItem | None) -> list[ForEachItem]:
        if self._is_past_limit():
            return []
        written = definition.fields()["for_each"]
        with self._report.at(*written.source):
            reads = len(self._interpolator.sensitive_reads)
            collection = self._collection(written, outer)
            items = for_each_items(collection, next(iter(self._interpolator.sensitive_reads[reads:]), None))
            self._copies += len(items)
            self._bytes += len(items) * len(json.dumps(definition.to_json()))
            if not self._is_past_limit():
                return items
            limit = f"{MAX_COPIES:,} copies or {MAX_FILE_BYTES // 2**20} MB"
            message = f"`for_each` makes more than {limit} in this file"
            raise KbcIacError(error("too-large", message, "split the list between files"))
        return []

    def _is_past_limit(self) -> bool:
        return self._copies > MAX_COPIES or self._bytes > MAX_FILE_BYTES

    def _collection(self, written: TrackedValue, outer: ForEachItem | None) -> object:
        if isinstance(written.value, str):
            return self._interpolator.value(written.value, outer)
        if any("${" in str(value) for _, value in leaves(written.value)):
            message = "a list or table that is written in `for_each` cannot hold placeholders"
            raise KbcIacError(error("invalid-for-each", message, "make it a variable in kbc-iac.toml"))
        paths = (path for path, _ in leaves(written.value, written.source))
        self._report.diagnostics += self._report.document.warn_of_ambiguous_numbers(paths)
        return written.value

    def _present(self, node: TrackedValue, kind: str) -> TrackedValue:
        fields = node.fields()
        fields.pop("environments", None)
        for group in filter(fields.__contains__, _PARTS.get(kind, ())):
            if parts := fields[group].items():
                here = [self._present(part, group) for part in parts if self._is_here(part)]
                fields[group] = fields[group].with_children(here)
        return node.with_children(fields) if isinstance(node.value, dict) else node

    def _is_here(self, definition: TrackedValue) -> bool:
        written = definition.fields().get("environments")
        if written is None:
            return True
        patterns = [item.value for item in written.items()]
        if patterns and all(type(pattern) in (str, int) for pattern in patterns):
            return self._is_among([str(pattern) for pattern in patterns], written.source)
        message = "`environments` must list names, globs or groups"
        hint = 'write [prod], or ["!dev"] for all but one'
        self._report.error(written.source, "invalid-value", message, hint)
        return True

    def _is_among(self, patterns: list[str], source: JsonPath) -> bool:
        with self._report.at(*source):
            return self._environment in self._roster.select(patterns)
        return False


def _addresses(owner: str, node: TrackedValue, kind: str) -> Iterator[str]:
    """Of its parts. Phases and tasks get one of the same form, for this purpose only."""
    for group, parts in node.fields().items():
        if group in _KEYED and group in _PARTS.get(kind, ()):
            for part in parts.items():
                yield part_address(owner, group, key_of(part, group) or "")
                yield from _addresses(owner, part, group)
