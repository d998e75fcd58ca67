"""Takes SQL and Python out of a configuration or a row, so that they get files of their own."""

import re

from kbc_iac.engine.pull.decompiled import (
    Decompiled,
    Default,
    Fields,
    LongText,
    Reference,
    Script,
    ShortOrRaw,
    omit_if,
    omit_if_empty,
    survives_in_a_file,
)
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.model.json_values import Json, dig, without_keys
from kbc_iac.syntax.code.languages import dialect_of
from kbc_iac.syntax.code.split_script import join_script

_SHORT_FORM_KEYS = frozenset({"file", "split", "shared", "spaces"})
_SHARED = re.compile(r"\{\{( ?)([^\s{}]+)\1\}\}")
_LONG_QUERY = 5  # lines


def decompile_blocks(body: Fields, component: str, index: ResourceIndex) -> Fields | None:
    """Splits a transformation's JSON into a file's `blocks` and `configuration`. Returns None if it does not fit."""
    blocks = dig(body, "parameters", "blocks")
    if not isinstance(blocks, list) or not all(map(_fits_block, blocks)):
        return None
    snippets: list[Reference] = []

    def decompile_code(code: Fields) -> ShortOrRaw:
        head = {"name": code["name"], **without_keys(code, "script")}
        short = None
        if shared := _shared_snippet(code["script"], body, index):
            snippet, has_spaces = shared
            snippets.append(snippet)
            short = {**head, "shared": snippet.address, "spaces": omit_if(True, has_spaces)}
        elif script := _script(code["script"], code["name"], component):
            short = {**head, "file": script}
        raw = {**head, "script": code["script"]}
        return ShortOrRaw(short, raw, ("file", "shared"), identity=f"code {code['name']}")

    def decompile_block(block: Fields) -> Fields:
        return {"name": block["name"], **block, "codes": omit_if([], [*map(decompile_code, block["codes"])])}

    blocks = list(map(decompile_block, blocks))
    rest = {**body, "parameters": omit_if_empty(without_keys(body["parameters"], "blocks"))}
    if snippets:  # `shared:` writes these links anyway
        rest["shared_code_id"] = Default(body["shared_code_id"])
        rest["shared_code_row_ids"] = omit_if(list(dict.fromkeys(snippets)), body["shared_code_row_ids"])
    return {"configuration": omit_if_empty(rest), "blocks": blocks}


def decompile_snippet(body: Fields, name: str, component: str) -> Fields | None:
    """Splits a shared-code row into a code `file` and the remaining `configuration`. Returns None if it cannot."""
    script = _script(body.get("code_content"), name, component)
    rest = omit_if_empty(without_keys(body, "code_content"))
    return {"file": script, "configuration": rest} if script else None


def with_long_text(body: Fields, name: str, component: str) -> Fields:
    """Marks a custom Python script, or an extractor's long query, to be written to a file."""
    field, extension, lines = ("code", ".py", 2) if "python" in component else ("query", ".sql", _LONG_QUERY)
    text = dig(body, "parameters", field)
    if not survives_in_a_file(text) or text.strip().count("\n") + 1 < lines:
        return body
    return {**body, "parameters": {**body["parameters"], field: LongText(text, name or field, extension)}}


def _shared_snippet(script: list[Json], body: Fields, index: ResourceIndex) -> tuple[Reference, bool] | None:
    """Returns the shared-code row that a script such as `{{ ID }}` calls, and whether the braces have spaces."""
    match script, body:
        case [str(statement)], {"shared_code_id": Reference() as library, "shared_code_row_ids": _}:
            call = _SHARED.fullmatch(statement.strip())
            if call and (address := index.address(index.keys[library.address], call[2])):
                return Reference(call[2], address), bool(call[1])
    return None


def _fits_block(block: Decompiled) -> bool:
    match block:
        case {"name": str(), "codes": list(codes)}:
            return all(
                isinstance(dig(code, "name"), str)
                and isinstance(code.get("script"), list)
                and _SHORT_FORM_KEYS.isdisjoint(code)
                for code in codes
            )
    return False


def _script(statements: Json, name: str, component: str) -> Script | None:
    dialect = dialect_of(component)
    joined = join_script(statements, dialect) if isinstance(statements, list) else None
    return Script(statements, dialect, name, joined) if joined else None
