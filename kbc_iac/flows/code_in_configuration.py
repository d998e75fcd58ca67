"""Finds the SQL, Python or R code in a configuration's JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.flows.prepare_job import as_text
from kbc_iac.model.json_values import Json, JsonPath, dig, objects_in


class Code(NamedTuple):
    title: str
    script: Json  # as it is stored: usually a list of texts
    path: JsonPath

    @property
    def text(self) -> str:
        return "\n".join(map(as_text, self.script if isinstance(self.script, list) else [self.script]))


def codes_in(body: Json) -> Iterator[Code]:
    """Yields each piece of code in a transformation or custom application, in the order in which they run."""
    for block_index, block in objects_in(dig(body, "parameters", "blocks")):
        for index, code in objects_in(block.get("codes")):
            path = ("parameters", "blocks", block_index, "codes", index, "script")
            yield Code(f"{block.get('name')} / {code.get('name')}", code.get("script"), path)
    if isinstance(program := dig(body, "parameters", "code"), str):
        yield Code("parameters.code", program, ("parameters", "code"))
