"""Takes SQL and Python out of a body, so that they can live in files of their own."""

import re

from kbc_iac.model.json_values import Json, dig
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.drafts import (
    Default,
    Draft,
    Either,
    Fields,
    LongText,
    Ref,
    Script,
    fits_a_file,
    unless,
    unless_empty,
)
from kbc_iac.syntax.code.split_script import dialect_of, join_script

_CODE_KEYS = frozenset({"file", "split", "shared", "spaces"})
_SHARED = re.compile(r"\{\{( ?)([^\s{}]+)\1\}\}")
_LONG_QUERY = 5  # lines


def with_blocks(body: Fields, component: str, catalog: Catalog) -> Fields | None:
    """A holder's `configuration` and `blocks`, or None if it has no blocks that fit the short form."""
    blocks = dig(body, "parameters", "blocks")
    if not isinstance(blocks, list) or not all(map(_fits_block, blocks)):
        return None
    drafter = _CodeDrafter(body, component, catalog)
    drafted = [
        {"name": block["name"], **block, "codes": unless([], [drafter.code(code) for code in block["codes"]])}
        for block in blocks
    ]
    parameters = {key: value for key, value in body["parameters"].items() if key != "blocks"}
    rest = {**body, "parameters": unless_empty(parameters), **drafter.implied_links()}
    return {"configuration": unless_empty(rest), "blocks": drafted}


def with_snippet(body: Fields, name: str, component: str) -> Fields | None:
    """The `file` and `configuration` of a row of shared code."""
    script = _script(body.get("code_content"), name, component)
    rest = {key: value for key, value in body.items() if key != "code_content"}
    return {"file": script, "configuration": unless_empty(rest)} if script else None


def with_long_texts(body: Fields, name: str, component: str) -> Fields:
    """A custom Python script, or an extractor's long query."""
    field, extension, lines = ("code", ".py", 2) if "python" in component else ("query", ".sql", _LONG_QUERY)
    text = dig(body, "parameters", field)
    if not fits_a_file(text) or text.strip().count("\n") + 1 < lines:
        return body
    return {**body, "parameters": {**body["parameters"], field: LongText(text, name or field, extension)}}


class _CodeDrafter:
    def __init__(self, body: Fields, component: str, catalog: Catalog) -> None:
        self._body = body
        self._component = component
        self._catalog = catalog
        self._used: list[Ref] = []

    def code(self, code: Fields) -> Either:
        others = {"name": code["name"], **{key: value for key, value in code.items() if key != "script"}}
        short = self._shared(code["script"])
        if short is None and (script := _script(code["script"], code["name"], self._component)):
            short = {"file": script}
        return Either(short and {**others, **short}, {**others, "script": code["script"]}, ("file", "shared"))

    def implied_links(self) -> Fields:
        """The links that `shared:` would write anyway."""
        if not self._used:
            return {}
        return {
            "shared_code_id": Default(self._body["shared_code_id"]),
            "shared_code_row_ids": unless(list(dict.fromkeys(self._used)), self._body["shared_code_row_ids"]),
        }

    def _shared(self, elements: list[Json]) -> Fields | None:
        library = self._body.get("shared_code_id")
        match elements:
            case [str(element)] if isinstance(library, Ref) and "shared_code_row_ids" in self._body:
                found = _SHARED.fullmatch(element.strip())
                address = found and self._catalog.address(self._catalog.keys[library.address], found[2])
                if found and address:
                    self._used.append(Ref(found[2], address))
                    return {"shared": address, "spaces": unless(True, bool(found[1]))}
        return None


def _fits_block(block: Draft) -> bool:
    match block:
        case {"name": str(), "codes": list(codes)}:
            return all(
                isinstance(dig(code, "name"), str)
                and isinstance(code.get("script"), list)
                and _CODE_KEYS.isdisjoint(code)
                for code in codes
            )
    return False


def _script(elements: Json, name: str, component: str) -> Script | None:
    dialect = dialect_of(component)
    joined = join_script(elements, dialect) if isinstance(elements, list) else None
    return Script(elements, dialect, name, joined) if joined else None
