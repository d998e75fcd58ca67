"""Describes `kind: config` and `kind: flow` files to the loader."""

from collections.abc import Iterator

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.kinds.configuration.load.compile_file import compile_file
from kbc_iac.kinds.configuration.load.file_schemas import ConfigForm, FlowForm
from kbc_iac.kinds.configuration.load.flow_step_ids import with_step_ids
from kbc_iac.kinds.configuration.load.ignore_list import ignored_path
from kbc_iac.kinds.configuration.load.register_ids import register_ids
from kbc_iac.kinds.configuration.load.schedules import with_schedule_off
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.json_values import JsonObject, JsonPath, objects_in
from kbc_iac.settings.settings_schema import Environment
from kbc_iac.templates.expandable_lists import FileLayout, code_files_in_overrides


def _code_files(data: JsonObject) -> Iterator[str]:
    yield from code_files_in_overrides(data)
    for owner in (data, *(row for _, row in objects_in(data.get("rows")))):
        blocks = objects_in(owner.get("blocks"))
        codes = [code for _, block in blocks for _, code in objects_in(block.get("codes"))]
        yield from (code["file"] for code in (owner, *codes) if isinstance(code.get("file"), str))


def _for_environment(resource: ConfigResource, environment: Environment) -> ConfigResource:
    resource = with_step_ids(resource, environment.ids)
    return with_schedule_off(resource) if environment.schedules == "off" else resource


def _is_expression(path: JsonPath) -> bool:
    # The steps between these names are list positions.
    return len(path) == 5 and path[::2] in (("phases", "next", "if"), ("phases", "tasks", "from"))


_KEYED = ("rows", "schedules", "phases", "tasks")
_MAPPINGS = [
    ("configuration", "storage", side, name) for side in ("input", "output") for name in ("tables", "files")
]
LAYOUT = FileLayout(
    part_lists={
        "": ("rows", "schedules", "phases", "triggers", "notifications", "blocks"),
        "rows": ("blocks",),
        "phases": ("tasks", "next"),
        "blocks": ("codes",),
    },
    keyed_lists=_KEYED,
    raw_lists=dict.fromkeys(("", "rows"), _MAPPINGS),
    referenced_lists=("rows",),
    merge_by={**dict.fromkeys((*_KEYED, "sets"), "id"), "blocks": "name", "codes": "name"},
    id_parents=frozenset((*_KEYED, "variables", "sets", "next")),
    address_fields=("run", "shared"),
    user_named=("values", "column_metadata", "table_metadata", "metadata"),
    third_party=("parameters",),
    is_expression=_is_expression,
    code_files=_code_files,
)
FILE_KINDS = [
    FileKind(name, form, register_ids, compile_file, LAYOUT, ignored_path, _for_environment)
    for name, form in (("config", ConfigForm), ("flow", FlowForm))
]
