"""Changes names in a YAML or JSON file where they stand, so that comments and line breaks around them stay."""

from collections.abc import Iterator
from contextlib import suppress

from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.syntax.read.value_positions import Node
from kbc_iac.syntax.scalars import double_quoted, single_quoted
from kbc_iac.syntax.write import dump_yaml
from kbc_iac.syntax.write.rearrange_entries import Edit, FileText
from kbc_iac.syntax.write.rewrite import rewrite


def rewrite_names(document: Document, data: Json) -> str:
    """Writes data that differs only in some keys and words. `rewrite` alone would move keys and refold texts."""
    text = FileText(document.text)
    for with_values in (True, False):  # a new word may need quotes that the old one did not
        edits = set(_edits(text, document.root, data, with_values=with_values))
        with suppress(KbcIacError):
            return rewrite(parse_document(text.with_edits(0, len(text.text), edits), document.file), data)
    return rewrite(document, data)


def _edits(text: FileText, node: Node, value: Json, *, with_values: bool) -> Iterator[Edit]:
    if node.kind == "list" and isinstance(value, list):
        for child, item in zip(node.values, value, strict=False):
            yield from _edits(text, child, item, with_values=with_values)
    elif node.kind == "mapping" and isinstance(value, dict):
        new_names = _new_names(node, value)
        for key, child in zip(node.keys, node.values, strict=True):
            if name := new_names.get(key.text):
                written = double_quoted(name) if key.style else dump_yaml.inline(name, in_flow=True)
                yield Edit(key.start, key.end, written)
            if (name or key.text) in value:
                yield from _edits(text, child, value[name or key.text], with_values=with_values)
    elif node.kind == "scalar" and with_values and isinstance(value, str) and value != node.text:
        yield from _changed_words(text, node, value)


def _new_names(node: Node, wanted: JsonObject) -> dict[str, str]:
    written = node.value
    gone = [name for name in written if name not in wanted]
    added = [name for name in wanted if name not in written]
    return dict(zip(gone, added, strict=True)) if len(gone) == len(added) else {}


def _changed_words(text: FileText, node: Node, value: str) -> list[Edit]:
    """Finds the words of a text in turn. If one has an unusual escape, the text is left to `rewrite`."""
    quote = {'"': double_quoted, "'": single_quoted}.get(node.style)
    old_words = [quote(word)[1:-1] if quote else word for word in node.text.split()]
    new_words = [quote(word)[1:-1] if quote else word for word in value.split()]
    if len(old_words) != len(new_words) or node.anchor or node.tag:
        return []
    edits = []
    at = text.next_line(node.start) if node.style in ("|", ">") else node.start
    for old, new in zip(old_words, new_words, strict=True):
        if (start := text.text.find(old, at, node.end)) < 0:
            return []
        at = start + len(old)
        if old != new:
            edits.append(Edit(start, at, new))
    return edits
