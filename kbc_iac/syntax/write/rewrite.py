"""Updates a YAML or JSON file's text to contain new data, changing as little as possible."""

from contextlib import suppress

from kbc_iac.compare.equality import identical
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import Json, JsonPath, serialized
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.syntax.read.parser_events import is_json
from kbc_iac.syntax.write.find_edits import Editor
from kbc_iac.syntax.write.match_file_style import JsonWriter, OneLineYamlWriter, YamlWriter
from kbc_iac.syntax.write.rearrange_entries import FileText


def rewrite(document: Document, data: Json) -> str:
    """Edits a YAML or JSON file's text to contain new data, and returns it. Unchanged parts keep comments and layout.

    Raises KbcIacError, naming what to change by hand, if no edit gives exactly that data.
    """
    wanted = serialized(data)
    if serialized(document.data) == wanted:
        return document.text
    ending = "" if document.text.endswith("\n") else FileText(document.text).newline
    text = FileText(document.text + ending)
    # A new `|` block can swallow a blank line or an indented comment below it, so the second try uses quotes.
    writers = [JsonWriter] if is_json(document.file) else [YamlWriter, OneLineYamlWriter]
    for writer in writers:
        edited = Editor(text, document.root, writer(text)).edited(data)
        if document.text and not edited.endswith(ending * 2):
            edited = edited.removesuffix(ending)
        with suppress(KbcIacError):
            if serialized(parse_document(edited, document.file).data) == wanted:
                return edited
    path = _common_path(document.data, data)
    where = ".".join(map(str, path)) or "this file"
    message = f"cannot change {where} without changing something else in the file"
    hint = f"make the change to {where} by hand, or write it more plainly and try again"
    raise fatal("cannot-edit", message, hint, document.place(path))


def _common_path(old: Json, new: Json) -> JsonPath:
    """Returns the deepest path that contains all differences between two values. It never goes inside a secret."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict) or not isinstance(new, dict):
        return ()
    unchanged = {step for step in old if step in new and identical(old[step], new[step])}
    steps = [step for step in old | new if step not in unchanged]
    if len(steps) != 1:
        return ()
    step = steps[0]
    is_secret = str(step).startswith("#")
    return (step,) if is_secret else (step, *_common_path(old.get(step), new.get(step)))
