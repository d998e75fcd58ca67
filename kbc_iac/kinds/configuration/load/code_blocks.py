"""Compiles `blocks:` to `parameters.blocks`, and splits each code file into the elements of a script."""

from collections.abc import Sequence

from kbc_iac.engine.load.source_lines import Script
from kbc_iac.kinds.configuration.load.body_builder import MAX_BODY_BYTES, TOO_LARGE, BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import Block, Code, RowForm
from kbc_iac.model.component_ids import SHARED_CODE
from kbc_iac.model.diagnostics import KbcIacError, Place, fatal, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.syntax.code.languages import dialect_of
from kbc_iac.syntax.code.split_script import find_unclosed, split_script

_CODE_KEYS = ("file", "split", "script", "shared", "spaces")


def add_blocks(body: BodyBuilder, blocks: Sequence[Block], component: str) -> None:
    source = (*body.path, "blocks")
    compiler = _BlockCompiler(body, component)
    compiled = [compiler.block(block, index) for index, block in enumerate(blocks)]
    compiler.link_shared_code()
    parameters = body.json.get("parameters") or {}
    if not isinstance(parameters, dict) or "blocks" in parameters:
        body.report.conflict(source, "parameters.blocks")
    else:
        body.json["parameters"] = {**parameters, "blocks": compiled}
        body.lines[body.compiled_path("parameters", "blocks")] = source


def add_snippet(body: BodyBuilder, row: RowForm, library: JsonObject) -> None:
    """Reads the code file of a shared-code row, and puts its code in the row's `code_content`."""
    source = (*body.path, "file")
    with body.report.at(*source):
        script = _read_script(body, source, str(library.get("componentId")), split=row.split)
        body.put("code_content", script.elements, source)
        body.lines[body.compiled_path("code_content")] = script


class _BlockCompiler:
    def __init__(self, body: BodyBuilder, component: str) -> None:
        self._body = body
        self._component = component
        self._library: str | None = None
        self._snippets: dict[str, JsonPath] = {}  # the id of each shared row, and where it is first used

    def block(self, block: Block, index: int) -> JsonObject:
        codes = [self._code(code, ("blocks", index, "codes", at)) for at, code in enumerate(block.codes)]
        return {**self._body.written_fields((*self._body.path, "blocks", index)), "codes": codes}

    def link_shared_code(self) -> None:
        if not self._snippets:
            return
        body = self._body
        uses = list(self._snippets.values())
        if "shared_code_id" not in body.json:
            body.put("shared_code_id", self._library, uses[0])
        if "shared_code_row_ids" not in body.json:
            body.put("shared_code_row_ids", list(self._snippets), uses[0])
            for index, use in enumerate(uses):
                body.lines[body.compiled_path("shared_code_row_ids", index)] = use

    def _code(self, code: Code, steps: JsonPath) -> JsonObject:
        body = self._body
        source = (*body.path, *steps)
        compiled = body.compiled_path("parameters", *steps, "script")
        elements: Sequence[Json] = code.script or []
        if [code.file, code.script, code.shared].count(None) != 2:
            message = "a code needs exactly one of `file`, `script` and `shared`"
            body.report.error(source, "invalid-value", message, "most codes have `file: NAME.sql`")
        elif code.file is not None:
            with body.report.at(*source, "file"):
                script = _read_script(body, (*source, "file"), self._component, split=code.split)
                body.lines[compiled] = script
                elements = script.elements
        elif code.shared is not None:
            with body.report.at(*source, "shared"):
                row_id = self._use_snippet(code.shared, (*source, "shared"))
                body.lines[compiled] = (*source, "shared")
                elements = ["{{ " + row_id + " }}" if code.spaces else "{{" + row_id + "}}"]
        return {**body.written_fields(source, *_CODE_KEYS), "script": elements}

    def _use_snippet(self, address: str, source: JsonPath) -> str:
        library, row_id = self._body.addresses[self._body.file.address_at(source)]
        if library.component != SHARED_CODE or row_id is None:
            message = f"{address} is not a row of {SHARED_CODE}"
            raise fatal("invalid-reference", message, "write `shared: config.LIBRARY.rows.KEY`")
        self._library = self._library or str(self._body.json.get("shared_code_id", library.id))
        if library.id != self._library:
            message = f"{address} is in a second library of shared code, and Keboola links only one"
            hint = "keep the rows that it uses in one library"
            raise fatal("invalid-reference", message, hint)
        self._snippets.setdefault(row_id, source)
        return row_id


def _read_script(body: BodyBuilder, path: JsonPath, component: str, *, split: bool) -> Script:
    source = body.file.include(path)
    text, dialect = source.text, dialect_of(component)
    if len(text) > MAX_BODY_BYTES:  # before the work of splitting it
        raise KbcIacError(TOO_LARGE)
    if split and (unclosed := find_unclosed(text, dialect)):
        line, what = unclosed
        offset = sum(len(before) + 1 for before in text.split("\n")[: line - 1])
        message = f"this {what} is never closed, so the statements after it are not split"
        hint = "close it; if the code is right, put `-- kbc-iac: split` lines between its statements"
        place = Place(source.file, source.line_at(offset))
        body.report.diagnostics.append(warning("unterminated-sql", message, hint, place))
    return Script(source, split_script(text, dialect, split=split))
