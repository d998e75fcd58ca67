"""Rewords an override of a module's file for the instance's file, which has other variables, addresses and paths."""

from collections.abc import Collection

from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.files.read_files import included_path, relative_path
from kbc_iac.model.json_values import Json, dig
from kbc_iac.templates.find_placeholders import Placeholder, escape, placeholders_in
from kbc_iac.templates.instance import full_address
from kbc_iac.templates.override_markers import AFTER, BEFORE, ITEM

_SELECTORS = ("key", ITEM, BEFORE, AFTER)  # they must stay as the module writes them


def out_of_module(value: Json, file: UnfilledFile, as_they_are: Collection[str], field: str = "") -> Json:
    """Turns `${var.host}` into what the instance passes, and so on. The texts in `as_they_are` are left alone."""
    if field in _SELECTORS:
        return value
    if isinstance(value, dict):
        return {name: out_of_module(item, file, as_they_are, name) for name, item in value.items()}
    if isinstance(value, list):
        return [out_of_module(item, file, as_they_are) for item in value]
    if not isinstance(value, str) or value in as_they_are:
        return value
    if field in file.report.layout.address_fields and value.startswith(("config.", "flow.")):
        return str(full_address(file.report.instance, value))
    return _path(value, file) if field == "file" and _is_file(value, file) else _text(value, file)


def _text(text: str, file: UnfilledFile) -> Json:
    for found in reversed(placeholders_in(text, in_module=True) if file.made_by else ()):
        value = _placeholder(found, file)
        if str(found) == text:
            return value
        text = f"{text[: found.start]}{value}{text[found.end :]}"
    return text


def _placeholder(found: Placeholder, file: UnfilledFile) -> Json:
    instance = file.report.instance
    match found.kind:
        case "module" if instance:
            return instance.key
        case "ref":
            return str(found._replace(argument=full_address(instance, found.argument)))
        case "file":
            return str(found._replace(argument=_path(found.argument, file)))
        case "var" if file.made_by:
            return _input(found, file, file.made_by)
    return str(found)


def _input(found: Placeholder, file: UnfilledFile, instance: UnfilledFile) -> Json:
    """Returns an input as the instance writes it, so that it still follows its variable. Or else its default."""
    path = ("inputs", found.argument)
    if (written := dig(instance.data, *path)) is not None:
        is_in_module = isinstance(written, str) and not instance.report.instance_file(path)
        return _text(written, instance) if is_in_module else written
    default = file.scope.variables.get(found.argument)
    if default is None:
        return str(found)
    return escape(default.value) if isinstance(default.value, str) else default.value


def _is_file(path: str, file: UnfilledFile) -> bool:
    return (file.scope.files.root / included_path(file.report.document.file, path)).is_file()


def _path(path: str, file: UnfilledFile) -> str:
    *_, outermost = file.and_instances()
    return relative_path(outermost.report.document.file, included_path(file.report.document.file, path))
