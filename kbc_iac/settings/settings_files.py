"""The settings as text: kbc-iac.toml and the files that it includes. Merges them, and finds where a setting is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, location
from kbc_iac.model.json_values import JsonObject, JsonPath, dig
from kbc_iac.syntax.read_toml import parse_toml
from kbc_iac.syntax.schema_errors import dotted
from kbc_iac.syntax.toml_line_numbers import line_of

SETTINGS_FILE = "kbc-iac.toml"
MAIN_FILE_KEYS = ("format", "include")  # an included file cannot have these

_DEEPEST_MERGE = 100  # no valid setting is this deep


@dataclass(frozen=True)
class SettingsFiles:
    texts: Mapping[str, str] = field(repr=False)  # by file, in the order of reading: kbc-iac.toml is first

    @cached_property
    def tables(self) -> dict[str, JsonObject]:
        """What each file says. Raises if one is not TOML."""
        return {file: parse_toml(text, file) for file, text in self.texts.items()}

    def merged(self) -> JsonObject:
        """Returns the settings of all the files as one table. Raises if two files set the same key."""
        problems = list(self._misplaced_keys())
        merged = {} if problems else self._merge(self.tables, (), problems)
        if problems:
            raise KbcIacError(*problems)
        return merged

    def files_with(self, *path: str | int) -> list[str]:
        return [file for file, table in self.tables.items() if dig(table, *path) is not None]

    def file_of(self, *path: str | int) -> str:
        """Returns the file that holds a setting. For a missing setting, that is the file of the table around it.

        A table that is spread over files belongs to the first that gives it a plain value, such as `project_id`.
        """
        while not (files := self.files_with(*path)):
            path = path[:-1]
        with_value = (file for file in files if not _has_only_tables(dig(self.tables[file], *path)))
        return next(with_value, files[0]) if path else files[0]

    def place(self, *path: str | int) -> Place:
        return self._place_in(self.file_of(*path), path)

    def _place_in(self, file: str, path: JsonPath) -> Place:
        return Place(file, line_of(self.texts[file], path))

    def _misplaced_keys(self) -> Iterator[Diagnostic]:
        for key in MAIN_FILE_KEYS:
            for file in (file for file in self.files_with(key) if file != SETTINGS_FILE):
                message = f"only {SETTINGS_FILE} can have `{key}`, and this file is included there"
                hint = "remove it; or, if this is not a settings file, narrow `include`"
                yield error("misplaced-key", message, hint, self._place_in(file, (key,)))

    def _merge(
        self, tables: Mapping[str, JsonObject], path: JsonPath, problems: list[Diagnostic]
    ) -> JsonObject:
        by_key: dict[str, JsonObject] = {}
        for file, table in tables.items():
            for key, value in table.items():
                by_key.setdefault(key, {})[file] = value
        merged = {}
        for key, values in by_key.items():
            first, *others = values  # the files that set it
            at = (*path, key)
            if others and len(at) < _DEEPEST_MERGE and all(type(value) is dict for value in values.values()):
                merged[key] = self._merge(values, at, problems)
            else:
                merged[key] = values[first]
                problems += (self._set_twice(at, first, other) for other in others)
        return merged

    def _set_twice(self, path: JsonPath, first: str, second: str) -> Diagnostic:
        message = f"`{dotted(path)}` is set here, and also in {location(self._place_in(first, path))}"
        hint = "keep it in one of the files: tables merge, but a value or a list is set once"
        return error("duplicate-key", message, hint, self._place_in(second, path))


def _has_only_tables(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(child, dict) for child in value.values())
