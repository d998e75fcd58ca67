"""One file's resources: its own configuration, and one more for each `variables` and schedule."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.kinds.configuration.load.body_builder import MAX_BODY_BYTES, TOO_LARGE, BodyBuilder
from kbc_iac.kinds.configuration.load.code_blocks import add_blocks, add_snippet
from kbc_iac.kinds.configuration.load.file_forms import ConfigForm, FlowForm, RowForm, part_address
from kbc_iac.kinds.configuration.load.flow_phases import add_flow
from kbc_iac.kinds.configuration.load.ids_as_text import make_links_text
from kbc_iac.kinds.configuration.load.ignore_list import parse_pointer
from kbc_iac.kinds.configuration.load.schedules import compile_schedule
from kbc_iac.kinds.configuration.load.triggers_and_notifications import (
    compile_notifications,
    compile_triggers,
)
from kbc_iac.kinds.configuration.load.variables import compile_variables
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import SHARED_CODE
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.diagnostics import Diagnostic, located
from kbc_iac.model.json_values import Pointer
from kbc_iac.templates.address_book import AddressBook


def compile_file(
    address: str, file: ResourceFile, form: ConfigForm | FlowForm, addresses: AddressBook
) -> list[ConfigResource]:
    body = BodyBuilder(file, addresses, SourceLines(file.report), address, (), dict(form.configuration))
    parts = [compile_variables(body, form.variables, form.name)] if form.variables else []
    parts += (compile_schedule(body, one, index, form.name) for index, one in enumerate(form.schedules))
    rows: dict[str, Row] = {}
    names = FlowNames()
    if isinstance(form, FlowForm):
        names = add_flow(body, form)
    else:
        if form.blocks is not None:
            add_blocks(body, form.blocks, form.component)
        for index, row in enumerate(form.rows):
            rows[row.key_or_id] = _compile_row(body, form, index, row, parts)
    config = Config(
        addresses[address].key,
        name=form.name,
        description=form.description or "",
        disabled=form.disabled,
        folder=form.folder or "",
        configuration=body.json,
        rows=tuple(rows.values()),
        triggers=compile_triggers(body, form.triggers),
        notifications=compile_notifications(body, form.notifications),
    )
    make_links_text(config, body.origins, file)
    file.check_numbers()
    row_ids = {key: row.id for key, row in rows.items()}
    own = ConfigResource(
        Address(address),
        config,
        body.origins,
        file.report.document.file,
        oauth=form.oauth,
        ignore=tuple(_pointers(body, form.ignore, row_ids)),
        row_ids=row_ids,
        phase_ids=_as_text(names.phases),
        task_ids=_as_text(names.tasks),
    )
    resources = [own, *parts]
    if form.protect or form.allow:
        resources = [replace(one, protect=form.protect, allow=frozenset(form.allow)) for one in resources]
    file.report.diagnostics += (found for resource in resources for found in _oversized(resource))
    return resources


def _compile_row(
    root: BodyBuilder, form: ConfigForm, index: int, row: RowForm, parts: list[ConfigResource]
) -> Row:
    """Adds the row's own variables to `parts`."""
    address = part_address(root.address, "rows", row.key_or_id)
    body = BodyBuilder(
        root.file, root.addresses, root.origins, address, ("rows", index), dict(row.configuration)
    )
    is_snippet = form.component == SHARED_CODE
    if row.variables:
        parts.append(
            compile_variables(body, row.variables, f"{form.name}: {row.display_name}", is_snippet=is_snippet)
        )
    if row.blocks is not None:
        add_blocks(body, row.blocks, form.component)
    if row.file is not None and is_snippet:
        add_snippet(body, row, root.json)
    elif row.file is not None:
        message = f"only a row of {SHARED_CODE} has a `file`"
        body.report.error(
            (*body.path, "file"), "misplaced-key", message, "use `blocks`, or ${file.PATH} in a value"
        )
    return Row(root.addresses[address].id, row.display_name, row.description or "", row.disabled, body.json)


def _pointers(body: BodyBuilder, ignore: list[str], row_ids: Mapping[str, str]) -> Iterator[Pointer]:
    for index, text in enumerate(ignore):
        with body.report.at("ignore", index):
            yield parse_pointer(text, row_ids)


def _as_text(ids: Mapping[str, str | int]) -> dict[str, str]:
    return {key: str(value) for key, value in ids.items()}


def _oversized(resource: ConfigResource) -> Iterator[Diagnostic]:
    config = resource.content
    # The text holds every body, and an escape is longer than what it stands for.
    if len(config.text) <= MAX_BODY_BYTES:
        return
    rows = ((("rows", index), row.configuration) for index, row in enumerate(config.rows))
    for path, body in ((("configuration",), config.configuration), *rows):
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode(errors="replace")) > MAX_BODY_BYTES:
            yield located(TOO_LARGE, resource.place(path))
