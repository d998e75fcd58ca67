"""Expands a file to what one environment sees, before its placeholders are filled in.

First `for_each` makes its copies. Then overrides are merged: those for the environment, for the copy, and from the
instance if the file is in a module. Last, the parts for other `environments` are dropped.
So an override can name a copy by its key, and cannot bring back a part that is meant for other environments.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject, JsonPath
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.fill_placeholders import Interpolator, Scope
from kbc_iac.templates.override_markers import ADD, REMOVE, REPLACE
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.read_for_each import ForEachReader, Size
from kbc_iac.templates.sensitive_value_in_id import sensitive_id_warning
from kbc_iac.templates.source_paths import ForEachItem, SourceMap, TrackedValue, instance_file

_TEMPLATE_KEYS = ("environments", "for_each", "copies", "overrides")
_OVERRIDE_KEYS: dict[str | int, tuple[str, str]] = {  # what each maps, and an example
    "overrides": ("environment, glob or group", "NAME"),
    "copies": ("copy's key", "KEY"),
    "resources": ("address in the module", "config.KEY"),
}

# For each address, what instances have written under `resources`. The innermost instance comes first.
InstanceOverrides: TypeAlias = Mapping[str, Sequence[TrackedValue]]


class Copy(NamedTuple):
    address: Address
    data: JsonObject
    source_map: SourceMap
    resources: Sequence[TrackedValue] = ()  # in an instance's file: each `resources` that applies, in order


@dataclass
class ExpandedFile:
    copies: list[Copy] = field(default_factory=list)
    absent: set[str] = field(default_factory=set)  # for other environments only; `config.api-*` for copies
    diagnostics: list[Diagnostic] = field(default_factory=list)
    size: Size = field(default_factory=Size)  # of what `for_each` has made


def expand_file(
    address: Address,
    document: Document,
    layout: FileLayout,
    scope: Scope,
    environments: EnvironmentFilter,
    from_instances: Mapping[str, Sequence[TrackedValue]] = {},
) -> ExpandedFile:
    is_plain = address not in from_instances and address.kind != MODULE
    if is_plain and not any(name in document.text for name in _TEMPLATE_KEYS):  # as most files are
        return ExpandedFile([Copy(address, document.data, SourceMap())])
    report = FileReport(document, layout, instance=scope.instance)
    return _Expander(report, scope, environments, from_instances).expand(address)


class _Expander:
    def __init__(
        self,
        report: FileReport,
        scope: Scope,
        environments: EnvironmentFilter,
        from_instances: InstanceOverrides,
    ) -> None:
        self._report = report
        self._layout = report.layout
        self._environment = scope.environment
        self._environments = environments
        self._from_instances = from_instances
        self._merger = OverrideMerger(report.layout, report.add)
        self._for_each = ForEachReader(report, Interpolator(scope, report.document.file, report.diagnostics))
        self._result = ExpandedFile(diagnostics=report.diagnostics, size=self._for_each.size)

    def expand(self, address: Address) -> ExpandedFile:
        root = TrackedValue(self._report.document.data)
        is_repeated = "for_each" in root.value
        overrides = self._overrides(root)
        by_copy = [self._copy_overrides(layer, is_repeated=is_repeated) for layer in (root, *overrides)]
        overrides = [layer.without("copies") for layer in overrides]
        definition = root.without(*_TEMPLATE_KEYS)
        from_instances = self._from_instances.get(address, ())
        if not self._exists_here(root):
            self._result.absent.add(f"{address}-*" if is_repeated else address)
        elif is_repeated:
            for each in self._for_each.items(root, None, by_copy):
                if each.key_from:
                    self._report.add(("for_each",), sensitive_id_warning(each.key_from, is_each_key=True))
                copy = Address(f"{address}-{each.key}")
                own = [layer[each.key] for layer in by_copy if each.key in layer]
                own += filter(self._is_override, (*from_instances, *self._from_instances.get(copy, ())))
                self._add_copy(copy, definition.as_copy(each), [*overrides, *own])
        else:
            self._add_copy(address, definition, [*overrides, *filter(self._is_override, from_instances)])
        return self._result

    def _add_copy(self, address: Address, definition: TrackedValue, overrides: list[TrackedValue]) -> None:
        if any(map(_is_removal, overrides)):
            self._result.absent.add(address)
            return
        resources = []
        # An instance's `resources` are overrides themselves, so each is applied in turn, and not merged.
        if address.kind == MODULE:
            layers = (layer.fields() for layer in (definition, *overrides))
            resources = [fields["resources"] for fields in layers if "resources" in fields]
            definition, *overrides = (layer.without("resources") for layer in (definition, *overrides))
        node = self._copy_parts(definition, "", definition.each)
        if overrides or "environments" in self._report.document.text:
            defined = set(self._part_addresses(address, node, ""))
            for override in overrides:
                node = self._merger.merge(node, self._copy_parts(override, "", definition.each))
            if overrides:
                defined.update(self._part_addresses(address, node, ""))
            node = self._drop_absent(node, "")
            self._result.absent |= defined.difference(self._part_addresses(address, node, ""))
        source_map = SourceMap()
        self._result.copies.append(Copy(address, node.to_json(source_map), source_map, resources))

    def _overrides(self, root: TrackedValue) -> list[TrackedValue]:
        """Returns the overrides for this environment in merge order: groups and globs first, then its own name."""
        written = root.fields().get("overrides")
        if written is None or not self._is_mapping(written):
            return []
        by_pattern = sorted(written.fields().items(), key=lambda entry: entry[0] == self._environment)
        # With `&`, and not `and`, both checks report their mistakes.
        return [
            override
            for pattern, override in by_pattern
            if self._is_override(override, of_environment=True) & self._matches([pattern], override.source)
        ]

    def _copy_overrides(self, owner: TrackedValue, *, is_repeated: bool) -> dict[str, TrackedValue]:
        """Returns what is written under `copies`, by the copy's key."""
        written = owner.fields().get("copies")
        if written is None or not self._is_mapping(written):
            return {}
        if not is_repeated:
            message = "`copies` changes the copies that `for_each` makes, and there is no `for_each` here"
            self._report.error(written.source, "misplaced-key", message, "remove it")
        overrides = written.fields().items()
        return {
            normalize_accents(key): override for key, override in overrides if self._is_override(override)
        }

    def _is_override(self, override: TrackedValue, *, of_environment: bool = False) -> bool:
        if _is_removal(override) and not of_environment:
            return True
        refused = {"kind", *_TEMPLATE_KEYS, ADD, REMOVE, REPLACE} - ({"copies"} if of_environment else set())
        misplaced = sorted(override.fields().keys() & refused)
        for name in misplaced:
            hint = "an override changes fields; `environments` decides where the resource exists"
            message = f"an override has no `{name}`"
            self._report.error((*override.source, name), "misplaced-key", message, hint)
        return self._is_mapping(override) and not misplaced

    def _is_mapping(self, node: TrackedValue) -> bool:
        if not isinstance(node.value, dict):
            name = next(step for step in reversed(node.source) if step in _OVERRIDE_KEYS)
            keys, example = _OVERRIDE_KEYS[name]
            message = f"`{name}` must map each {keys} to the fields that differ there"
            hint = f"write `{name}: {{{example}: {{name: Other}}}}`"
            self._report.error(node.source, "invalid-value", message, hint)
        return isinstance(node.value, dict)

    def _lists_in(self, parent: str) -> Iterator[Sequence[str]]:
        yield from ((group,) for group in self._layout.part_lists.get(parent, ()))
        yield from self._layout.raw_lists.get(parent, ())

    def _copy_parts(self, node: TrackedValue, parent: str, outer: ForEachItem | None) -> TrackedValue:
        outer = node.each or outer
        for path in self._lists_in(parent):
            node = _with_list(node, path, partial(self._copy_list, path=path, outer=outer))
        return node

    def _copy_list(
        self, parts: TrackedValue, path: Sequence[str], outer: ForEachItem | None
    ) -> TrackedValue | None:
        is_repeatable = len(path) > 1 or path[0] in self._layout.keyed_lists
        copies: list[TrackedValue] = []
        for part in parts.items():
            if is_repeatable and "for_each" in part.fields():
                copies += self._copies_of(part, path, outer)
                continue
            if is_repeatable and len(path) == 1:
                self._copy_overrides(part, is_repeated=False)  # reports them
            copies.append(self._copy_parts(part, path[-1], outer))
        # An empty list in an override clears the file's list, but a `for_each` with no items must not do that.
        is_override = instance_file(parts.source) or not _OVERRIDE_KEYS.keys().isdisjoint(parts.source)
        if is_override and not copies and REPLACE not in parts.source:
            return None
        return parts.with_children(copies)

    def _copies_of(
        self, part: TrackedValue, path: Sequence[str], outer: ForEachItem | None
    ) -> Iterator[TrackedValue]:
        if not self._exists_here(part):  # its variable may have no value here
            return
        key = part.fields().get("key", TrackedValue("${each.key}", part.source)) if len(path) == 1 else None
        if key and "${each." not in str(key.value):
            hint = "remove `key`, or write it as `key: NAME-${each.key}`"
            self._report.error(key.source, "invalid-for-each", "every copy would have this key", hint)
            return
        overrides = self._copy_overrides(part, is_repeated=True)
        for each in self._for_each.items(part, outer, [overrides]):
            with self._report.at(*(key or part).source):
                copy = part.as_copy(each).without("for_each", "copies")
                if key:
                    copy = copy.with_children(copy.fields() | {"key": self._for_each.key(key, each)})
                copy = self._copy_parts(copy, path[-1], each)
                override = overrides.get(each.key)
                if override is None:
                    yield copy
                elif not _is_removal(override):
                    yield self._merger.merge(copy, self._copy_parts(override.as_copy(each), path[-1], each))

    def _drop_absent(self, node: TrackedValue, parent: str) -> TrackedValue:
        def drop(parts: TrackedValue, group: str) -> TrackedValue:
            kept = filter(self._exists_here, parts.items())
            return parts.with_children([self._drop_absent(part, group) for part in kept])

        for path in self._lists_in(parent):
            node = _with_list(node, path, partial(drop, group=path[-1]))
        return node.without("environments") if isinstance(node.value, dict) else node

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


def _is_removal(override: TrackedValue) -> bool:
    fields = override.fields()
    return fields.keys() == {REMOVE} and fields[REMOVE].value is True


def _with_list(
    node: TrackedValue, path: Sequence[str], convert: Callable[[TrackedValue], TrackedValue | None]
) -> TrackedValue:
    """Converts the list at a path, if there is one with items. A result of None takes the list out."""
    names = node.value if isinstance(node.value, dict) else ()
    path = (REPLACE, *path) if REPLACE in names else path
    if not path or path[0] not in names:
        return node
    step, *rest = path
    fields = node.fields()
    child = fields[step]
    converted = convert(child) if not rest and child.items() else _with_list(child, rest, convert)
    if converted is child:
        return node
    return node.without(step) if converted is None else node.with_children(fields | {step: converted})
