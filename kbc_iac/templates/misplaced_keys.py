"""`for_each`, `environments` and `overrides` where they do nothing, and would go to Keboola as they are."""

from collections.abc import Iterator
from contextlib import suppress

from kbc_iac.model.diagnostics import KbcIacError, warning
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.templates.file_report import FileReport

_INSTEAD = {
    "for_each": "it repeats a file, row, schedule, phase or task; write this list out, or make it a variable",
    "environments": "put what differs under the file's `overrides`, or make it a variable",
    "overrides": "move it to the top of the file",
}
# The user names the keys of these: they are variables, columns or metadata.
_FREELY_NAMED = ("values", "column_metadata", "table_metadata", "metadata")


def check_misplaced_keys(report: FileReport, roster: EnvironmentFilter) -> None:
    """Once the file is tailored, and the keys that did something are gone."""
    if any(key in report.document.text for key in _INSTEAD):
        for path in _misplaced(report.unfilled_data, (), roster):
            message = f"`{path[-1]}` does nothing here, and is sent to Keboola as it is"
            report.add(path, warning("ineffective-key", message, _INSTEAD[str(path[-1])]))


def _misplaced(value: Json, path: JsonPath, roster: EnvironmentFilter) -> Iterator[JsonPath]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _misplaced(item, (*path, index), roster)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _INSTEAD and _is_ours(key, item, path, roster):
                yield (*path, key)
            else:
                yield from _misplaced(item, (*path, key), roster)


def _is_ours(key: str, value: Json, holder: JsonPath, roster: EnvironmentFilter) -> bool:
    """A component may have a parameter of the same name."""
    if holder and holder[-1] in _FREELY_NAMED:
        return False
    if "parameters" not in holder:
        return True
    if key == "for_each":
        return isinstance(value, list | dict) or "${" in str(value)
    if isinstance(holder[-1], int) and value and isinstance(value, list | dict):
        with suppress(KbcIacError):
            return bool(roster.select([str(pattern) for pattern in value]))
    return False
