"""Expands a file to what one environment sees, before its placeholders are filled in.

First `for_each` makes its copies, then `overrides` are merged, and last the parts for other `environments` are dropped.
So an override can name a copy by its key, and cannot bring back a part that is meant for other environments.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.files.read_files import MAX_FILE_BYTES
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import Diagnostic, fatal
from kbc_iac.model.json_values import JsonObject, JsonPath, leaves
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.fill_placeholders import Interpolator, Scope
from kbc_iac.templates.for_each import for_each_items
from kbc_iac.templates.overrides import ADD, REMOVE, REPLACE, OverrideMerger
from kbc_iac.templates.sensitive_value_in_id import sensitive_id_warning
from kbc_iac.templates.source_paths import ForEachItem, SourceMap, TrackedValue

MAX_COPIES = 5000

_TEMPLATE_KEYS = ("environments", "for_each", "overrides")


class Copy(NamedTuple):
    address: Address
    data: JsonObject
    source_map: SourceMap


@dataclass
class ExpandedFile:
    copies: list[Copy] = field(default_factory=list)
    absent: set[str] = field(default_factory=set)  # for other environments only; `config.api-*` for copies
    diagnostics: list[Diagnostic] = field(default_factory=list)


def expand_file(
    address: Address, document: Document, layout: FileLayout, scope: Scope, environments: EnvironmentFilter
) -> ExpandedFile:
    if any(name in document.text for name in _TEMPLATE_KEYS):  # most files have none
        return _Expander(FileReport(document, layout), scope, environments).expand(address)
    return ExpandedFile([Copy(address, document.data, SourceMap())])


class _Expander:
    def __init__(self, report: FileReport, scope: Scope, environments: EnvironmentFilter) -> None:
        self._report, self._layout = report, report.layout
        self._environment, self._environments = scope.environment, environments
        self._merger = OverrideMerger(report.layout, report.add)
        self._interpolator = Interpolator(scope, report.document.file, report.diagnostics)
        self._result = ExpandedFile(diagnostics=report.diagnostics)
        self._copies = self._bytes = 0

    def expand(self, address: Address) -> ExpandedFile:
        root = TrackedValue(self._report.document.data)
        fields = root.fields()
        overrides = self._overrides(fields.get("overrides"))
        definition = root.with_children({name: fields[name] for name in fields if name not in _TEMPLATE_KEYS})
        if not self._exists_here(root):
            self._result.absent.add(f"{address}-*" if "for_each" in fields else address)
        elif "for_each" in fields:
            for each in self._read_for_each(root, None):
                if each.key_from:
                    self._report.add(("for_each",), sensitive_id_warning(each.key_from, is_each_key=True))
                self._add_copy(Address(f"{address}-{each.key}"), definition._replace(each=each), overrides)
        else:
            self._add_copy(address, definition, overrides)
        return self._result

    def _add_copy(self, address: Address, definition: TrackedValue, overrides: list[TrackedValue]) -> None:
        node = self._copy_parts(definition, "", definition.each)
        defined = set(self._part_addresses(address, node, ""))
        for override in overrides:
            node = self._merger.merge(node, self._copy_parts(override, "", definition.each))
        defined.update(self._part_addresses(address, node, ""))
        node = self._drop_absent(node, "")
        self._result.absent |= defined.difference(self._part_addresses(address, node, ""))
        source_map = SourceMap()
        self._result.copies.append(Copy(address, node.to_json(source_map), source_map))

    def _overrides(self, written: TrackedValue | None) -> list[TrackedValue]:
        """Returns the overrides for this environment in merge order: groups and globs first, then its own name."""
        if written is None or not self._is_mapping(written):
            return []
        by_pattern = sorted(written.fields().items(), key=lambda entry: entry[0] == self._environment)
        return [
            override
            for pattern, override in by_pattern
            if self._is_override(override) & self._matches([pattern], override.source)
        ]

    def _is_override(self, override: TrackedValue) -> bool:
        misplaced = sorted(override.fields().keys() & {"kind", *_TEMPLATE_KEYS, ADD, REMOVE, REPLACE})
        for name in misplaced:
            hint = "an override changes fields; `environments` decides where the resource exists"
            message = f"an override has no `{name}`"
            self._report.error((*override.source, name), "misplaced-key", message, hint)
        return self._is_mapping(override) and not misplaced

    def _is_mapping(self, node: TrackedValue) -> bool:
        if not isinstance(node.value, dict):
            message = "`overrides` must map each environment, glob or group to the fields that differ there"
            hint = "write `overrides: {NAME: {name: Other}}`"
            self._report.error(node.source, "invalid-value", message, hint)
        return isinstance(node.value, dict)

    def _copy_parts(self, node: TrackedValue, parent: str, outer: ForEachItem | None) -> TrackedValue:
        fields = node.fields()
        for group in filter(fields.__contains__, self._layout.part_lists.get(parent, ())):
            written = fields[group]
            fields[group] = self._copy_list(written, group, node.each or outer)
            # An empty list in an override clears the file's list, but a `for_each` with no items must not do that.
            if written.value and not fields[group].value and written.source[0] == "overrides":
                del fields[group]
        return node.with_children(fields) if isinstance(node.value, dict) else node

    def _copy_list(self, parts: TrackedValue, group: str, outer: ForEachItem | None) -> TrackedValue:
        if whole := parts.fields().get(REPLACE):
            return parts.with_children(parts.fields() | {REPLACE: self._copy_list(whole, group, outer)})
        if not parts.items():
            return parts
        copies = [copy for part in parts.items() for copy in self._copies_of(part, group, outer)]
        return parts.with_children([self._copy_parts(copy, group, outer) for copy in copies])

    def _copies_of(self, part: TrackedValue, group: str, outer: ForEachItem | None) -> Iterator[TrackedValue]:
        fields = part.fields()
        if group not in self._layout.keyed_lists or fields.pop("for_each", None) is None:
            yield part
            return
        if not self._exists_here(part):  # its variable may have no value here
            return
        key = fields.get("key", TrackedValue("${each.key}", part.source))
        if "${each." not in str(key.value):
            hint = "remove `key`, or write it as `key: NAME-${each.key}`"
            self._report.error(key.source, "invalid-for-each", "every copy would have this key", hint)
            return
        for each in self._read_for_each(part, outer):
            with self._report.at(*key.source):
                reads = len(self._interpolator.sensitive_reads)
                own_key = key._replace(value=self._interpolator.text(str(key.value), each))
                for variable in self._interpolator.sensitive_reads[reads:]:
                    self._report.add(key.source, sensitive_id_warning(variable, variable == each.key_from))
                yield part._replace(each=each).with_children(fields | {"key": own_key})

    def _read_for_each(self, definition: TrackedValue, outer: ForEachItem | None) -> list[ForEachItem]:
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
            raise fatal("too-large", message, "split the list between files")
        return []

    def _is_past_limit(self) -> bool:
        return self._copies > MAX_COPIES or self._bytes > MAX_FILE_BYTES

    def _collection(self, written: TrackedValue, outer: ForEachItem | None) -> object:
        if isinstance(written.value, str):
            return self._interpolator.value(written.value, outer)
        if any("${" in str(value) for _, value in leaves(written.value)):
            message = "a list or table that is written in `for_each` cannot hold placeholders"
            raise fatal("invalid-for-each", message, "make it a variable in kbc-iac.toml")
        paths = (path for path, _ in leaves(written.value, written.source))
        self._report.diagnostics += self._report.document.warn_of_ambiguous_numbers(paths)
        return written.value

    def _drop_absent(self, node: TrackedValue, parent: str) -> TrackedValue:
        fields = node.fields()
        fields.pop("environments", None)
        for group in filter(fields.__contains__, self._layout.part_lists.get(parent, ())):
            if parts := fields[group].items():
                here = [self._drop_absent(part, group) for part in parts if self._exists_here(part)]
                fields[group] = fields[group].with_children(here)
        return node.with_children(fields) if isinstance(node.value, dict) else node

    def _exists_here(self, definition: TrackedValue) -> bool:
        written = definition.fields().get("environments")
        if written is None:
            return True
        patterns = [item.value for item in written.items()]
        if patterns and all(type(pattern) in (str, int) for pattern in patterns):
            return self._matches([str(pattern) for pattern in patterns], written.source)
        message = "`environments` must list names, globs or groups"
        hint = 'write [prod], or ["!dev"] for all but one'
        self._report.error(written.source, "invalid-value", message, hint)
        return True

    def _matches(self, patterns: list[str], source: JsonPath) -> bool:
        with self._report.at(*source):
            return self._environment in self._environments.select(patterns)
        return False

    def _part_addresses(self, owner: Address, node: TrackedValue, parent: str) -> Iterator[str]:
        """Yields the address of each row, schedule, phase and task in a file, such as `flow.nightly.tasks.load`."""
        for group, parts in node.fields().items():
            if group in self._layout.keyed_lists and group in self._layout.part_lists.get(parent, ()):
                for part in parts.items():
                    yield owner.part(group, self._merger.key_of(part, group) or "")
                    yield from self._part_addresses(owner, part, group)
