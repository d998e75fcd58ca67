"""Warns of `for_each`, `environments` and `overrides` in places where they would only be sent to Keboola."""

from contextlib import suppress

from kbc_iac.model.diagnostics import KbcIacError, warning
from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expandable_lists import FileLayout

_INSTEAD = {
    "for_each": "it repeats a file, row, schedule, phase, task or mapping; write this list out, or make it a variable",
    "environments": "put what differs under the file's `overrides`, or make it a variable",
    "overrides": "move it to the top of the file",
}


def check_misplaced_keys(report: FileReport, environments: EnvironmentFilter) -> None:
    """Warns of `for_each`, `environments` and `overrides` keys that remain after a file has been expanded."""

    def check(value: Json, path: JsonPath) -> None:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key in _INSTEAD and _is_template_key(key, item, path, report.layout, environments):
                message = f"`{key}` does nothing here, and is sent to Keboola as it is"
                report.add((*path, key), warning("ineffective-key", message, _INSTEAD[key]))
            elif isinstance(item, dict | list):
                check(item, (*path, key))

    if report.source_map.has_instance_values or any(key in report.document.text for key in _INSTEAD):
        check(report.unfilled_data, ())


def _is_template_key(
    key: str, value: Json, parent: JsonPath, layout: FileLayout, environments: EnvironmentFilter
) -> bool:
    """Says whether a key such as `for_each` was meant for kbc-iac, and is not a component's own parameter."""
    if parent and parent[-1] in layout.user_named:
        return False
    if not any(name in parent for name in layout.third_party):
        return True
    if key == "for_each":
        return isinstance(value, list | dict) or "${" in str(value)
    if isinstance(parent[-1], int) and value and isinstance(value, list | dict):
        with suppress(KbcIacError):
            return bool(environments.select([str(pattern) for pattern in value]))
    return False
