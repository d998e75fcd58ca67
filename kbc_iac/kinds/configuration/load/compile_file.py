"""Compiles one file to its own configuration, plus one for each `variables` and each schedule."""

import json
from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.kinds.configuration.load.body_builder import MAX_BODY_BYTES, TOO_LARGE, BodyBuilder
from kbc_iac.kinds.configuration.load.code_blocks import add_blocks, add_snippet
from kbc_iac.kinds.configuration.load.file_schemas import ConfigForm, FlowForm
from kbc_iac.kinds.configuration.load.flow_phases import add_flow
from kbc_iac.kinds.configuration.load.ids_as_text import make_links_text
from kbc_iac.kinds.configuration.load.schedules import compile_schedule
from kbc_iac.kinds.configuration.load.triggers_and_notifications import (
    compile_notifications,
    compile_triggers,
)
from kbc_iac.kinds.configuration.load.variables import compile_variables
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import SHARED_CODE
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.diagnostics import Diagnostic, located
from kbc_iac.templates.address_book import AddressBook


def compile_file(file: ResourceFile, form: ConfigForm | FlowForm, book: AddressBook) -> list[ConfigResource]:
    body = BodyBuilder(file, book, SourceLines(file.report), file.address, (), dict(form.configuration))
    parts = [compile_variables(body, form.variables, form.name)] if form.variables else []
    parts += (compile_schedule(body, item, index, form.name) for index, item in enumerate(form.schedules))
    rows: dict[str, Row] = {}
    names = FlowNames()
    if isinstance(form, FlowForm):
        names = add_flow(body, form)
    else:
        if form.blocks is not None:
            add_blocks(body, form.blocks, form.component)
        for index, row in enumerate(form.rows):
            rows[row.key_or_id] = _compile_row(body, form, index, parts)
    config = Config(
        book[file.address].key,
        name=form.name,
        description=form.description or "",
        disabled=form.disabled,
        folder=form.folder or "",
        configuration=body.json,
        rows=tuple(rows.values()),
        triggers=compile_triggers(body, form.triggers),
        notifications=compile_notifications(body, form.notifications),
    )
    make_links_text(config, body.lines, file)
    own = ConfigResource(
        file.address,
        config,
        body.lines,
        file.report.document.file,
        code_file=body.lines.code_file if body.lines.has_code_files else None,
        oauth=form.oauth,
        generate_task_names=isinstance(form, FlowForm) and form.generate_task_names,
        row_ids={key: row.id for key, row in rows.items()},
        phase_ids={key: str(phase_id) for key, phase_id in names.phases.items()},
        task_ids={key: str(task_id) for key, task_id in names.tasks.items()},
    )
    for resource in (own, *parts):
        file.report.diagnostics += _check_size(resource)
    return [own, *parts]


def _compile_row(root: BodyBuilder, form: ConfigForm, index: int, parts: list[ConfigResource]) -> Row:
    """Compiles one row. If the row has variables, their configuration is appended to `parts`."""
    row = form.rows[index]
    is_snippet = form.component == SHARED_CODE
    address = root.address.part("rows", row.key_or_id)
    body = replace(root, address=address, path=("rows", index), json=dict(row.configuration))
    if row.variables:
        owner_name = f"{form.name}: {row.display_name}"
        parts.append(compile_variables(body, row.variables, owner_name, is_snippet=is_snippet))
    if row.blocks is not None:
        add_blocks(body, row.blocks, form.component)
    if row.file is not None and is_snippet:
        add_snippet(body, row, root.json)
    elif row.file is not None:
        message = f"only a row of {SHARED_CODE} has a `file`"
        hint = "use `blocks`, or ${file.PATH} in a value"
        body.report.error((*body.path, "file"), "misplaced-key", message, hint)
    return Row(root.addresses[address].id, row.display_name, row.description or "", row.disabled, body.json)


def _check_size(resource: ConfigResource) -> Iterator[Diagnostic]:
    config = resource.content
    # `text` contains every body and is never shorter, so most configurations need no closer look.
    if len(config.text) <= MAX_BODY_BYTES:
        return
    rows = ((("rows", index), row.configuration) for index, row in enumerate(config.rows))
    for path, body in ((("configuration",), config.configuration), *rows):
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode(errors="replace")) > MAX_BODY_BYTES:
            yield located(TOO_LARGE, resource.place(path))
