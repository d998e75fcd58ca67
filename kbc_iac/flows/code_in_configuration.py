"""Finds the SQL, Python or R code in a configuration's JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.flows.prepare_job import as_text
from kbc_iac.model.json_values import Json, JsonPath, dig, objects_in


class Code(NamedTuple):
    title: str
    text: str
    path: JsonPath


def codes_in(body: Json) -> Iterator[Code]:
    """Yields each piece of code in a transformation or custom application, in the order in which they run."""
    for block_index, block in objects_in(dig(body, "parameters", "blocks")):
        for index, code in objects_in(block.get("codes")):
            script = code.get("script")
            text = "\n".join(map(as_text, script if isinstance(script, list) else [script]))
            path = ("parameters", "blocks", block_index, "codes", index, "script")
            yield Code(f"{block.get('name')} / {code.get('name')}", text, path)
    if isinstance(program := dig(body, "parameters", "code"), str):
        yield Code("parameters.code", program, ("parameters", "code"))
