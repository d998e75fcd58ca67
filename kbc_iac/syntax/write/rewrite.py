"""Changes a document's text as little as possible, so that it holds other data."""

from contextlib import suppress

from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonPath, serialized
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.syntax.read.parser_events import is_json
from kbc_iac.syntax.write.find_edits import Editor
from kbc_iac.syntax.write.match_file_style import JsonSpelling, OneLineYamlSpelling, YamlSpelling
from kbc_iac.syntax.write.rearrange_entries import Text


def rewrite(document: Document, data: Json) -> str:
    """Text that parses to `data`, with the comments and layout of all that did not change.

    Raises KbcIacError, naming what to change by hand, where no edit gives exactly that data.
    """
    wanted = serialized(data)
    if serialized(document.data) == wanted:
        return document.text
    ending = "" if document.text.endswith("\n") else Text(document.text).newline
    text = Text(document.text + ending)
    # A new literal block would swallow a blank line or an indented comment below it. Quotes cannot.
    spellings = [JsonSpelling] if is_json(document.file) else [YamlSpelling, OneLineYamlSpelling]
    for spelling in spellings:
        edited = Editor(text, document.root, spelling(text)).edited(data)
        if document.text and not edited.endswith(ending * 2):
            edited = edited.removesuffix(ending)
        with suppress(KbcIacError):
            if serialized(parse_document(edited, document.file).data) == wanted:
                return edited
    path = _common_path(document.data, data)
    where = ".".join(map(str, path)) or "this file"
    message = f"cannot change {where} without changing something else in the file"
    hint = f"make the change to {where} by hand, or write it more plainly and try again"
    raise KbcIacError(error("cannot-edit", message, hint, document.place(path)))


def _common_path(old: Json, new: Json) -> JsonPath:
    """The path of the smallest value that holds every difference."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict) or not isinstance(new, dict):
        return ()
    steps = [
        step
        for step in old | new
        if step not in old or step not in new or serialized(old[step]) != serialized(new[step])
    ]
    if len(steps) != 1:
        return ()
    step = steps[0]
    is_secret = str(step).startswith("#")
    return (step,) if is_secret else (step, *_common_path(old.get(step), new.get(step)))
