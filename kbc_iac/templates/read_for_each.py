"""Reads each `for_each` of a file, and keeps the copies that they make within a limit."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kbc_iac.files.read_files import MAX_FILE_BYTES
from kbc_iac.model.diagnostics import did_you_mean, fatal, warning
from kbc_iac.model.json_values import Json, leaves
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Interpolator
from kbc_iac.templates.for_each import for_each_items, keys_in
from kbc_iac.templates.sensitive_value_in_id import sensitive_id_warning
from kbc_iac.templates.source_paths import ForEachItem, TrackedValue, instance_file

MAX_COPIES = 5000

_ONE_VARIABLE = re.compile(r"\$\{var\.([^{}]+)\}")


@dataclass
class Size:
    copies: int = 0
    bytes: int = 0


class ForEachReader:
    def __init__(self, report: FileReport, interpolator: Interpolator) -> None:
        self._report = report
        self._interpolator = interpolator
        self.size = Size()

    def items(
        self,
        definition: TrackedValue,
        outer: ForEachItem | None,
        copies: Iterable[Mapping[str, TrackedValue]],
    ) -> list[ForEachItem]:
        """Returns the items of a file's or a part's `for_each`, and checks the keys under its `copies` against them."""
        if self._is_past_limit():
            return []
        written = definition.fields()["for_each"]
        with self._report.at(*written.source):
            interpolator = self._interpolator_for(written)
            reads = len(interpolator.sensitive_reads)
            collection = self._collection(written, outer, interpolator)
            items = for_each_items(collection, next(iter(interpolator.sensitive_reads[reads:]), None))
            self.size.copies += len(items)
            self.size.bytes += len(items) * len(json.dumps(definition.to_json()))
            if not self._is_past_limit():
                for overrides in filter(None, copies):
                    self._check_copies(overrides, {item.key for item in items}, written)
                return items
            limit = f"{MAX_COPIES:,} copies or {MAX_FILE_BYTES // 2**20} MB"
            message = f"`for_each` makes more than {limit} in this file"
            raise fatal("too-large", message, "split the list between files")
        return []

    def key(self, written: TrackedValue, each: ForEachItem) -> TrackedValue:
        """Fills in the `key` of one copy of a part."""
        interpolator = self._interpolator_for(written)
        reads = len(interpolator.sensitive_reads)
        key = written._replace(value=interpolator.text(str(written.value), each))
        for variable in interpolator.sensitive_reads[reads:]:
            self._report.add(written.source, sensitive_id_warning(variable, variable == each.key_from))
        return key

    def _interpolator_for(self, written: TrackedValue) -> Interpolator:
        return self._interpolator.for_values_in(instance_file(written.source))

    def _is_past_limit(self) -> bool:
        return self.size.copies > MAX_COPIES or self.size.bytes > MAX_FILE_BYTES

    def _collection(
        self, written: TrackedValue, outer: ForEachItem | None, interpolator: Interpolator
    ) -> Json:
        if isinstance(written.value, str):
            file = instance_file(written.source)
            return interpolator.value(written.value, file.each if file else outer)
        if any("${" in str(value) for _, value in leaves(written.value)):
            message = "a list or table that is written in `for_each` cannot hold placeholders"
            hint = "make it an input" if interpolator.scope.instance else "make it a variable in kbc-iac.toml"
            raise fatal("invalid-for-each", message, hint)
        document, source = self._report.split_source(written.source)
        paths = (path for path, _ in leaves(written.value, source))
        self._report.diagnostics += document.warn_of_ambiguous_numbers(paths)
        return written.value

    def _check_copies(
        self, overrides: Mapping[str, TrackedValue], keys: set[str], written: TrackedValue
    ) -> None:
        """Warns of a key under `copies` that no environment has. In a module, another instance may have any key."""
        scope = self._interpolator_for(written).scope
        if isinstance(written.value, str):
            if scope.instance or not (variable := _ONE_VARIABLE.fullmatch(written.value)):
                return
            keys = keys.union(*map(keys_in, scope.names.variables.get(variable[1], ())))
        for key in overrides.keys() - keys:
            hint = did_you_mean(key, keys, "remove it")
            unused = warning("unused-override", f'`for_each` makes no copy "{key}"', hint)
            self._report.add(overrides[key].source, unused)
