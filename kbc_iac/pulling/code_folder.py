"""Moves the folder of code files that is named after a resource, when the resource gets another name."""

import posixpath
from collections.abc import Mapping

from kbc_iac.files.read_files import included_path
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import leaves
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.drafts import with_value
from kbc_iac.pulling.renaming import KEBOOLA_FIELDS
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.find_placeholders import placeholders_in


def folder_moves(directory: Directory, address: str, old_key: str) -> dict[str, str]:
    """The new path of each file that the resource uses in the folder `old_key` beside it."""
    own = directory.sources.resources[address].file
    old_folder, new_folder = included_path(own, old_key), posixpath.splitext(own)[0]
    depth = old_folder.count("/") + 1
    return {
        file: posixpath.join(new_folder, *file.split("/")[depth:])
        for file in directory.includes[address]
        if normalize_accents(file).startswith(f"{normalize_accents(old_folder)}/")
        and (directory.sources.files.root / file).is_file()
    }


def involves_links(directory: Directory, moves: Mapping[str, str]) -> bool:
    """Whether a symbolic link is among the files that would move, or leads to one of them."""
    root = directory.sources.files.root
    paths = {root / file for file in moves}
    links = (root / file for file in directory.users if (root / file).resolve() != root / file)
    return any(link in paths or link.resolve() in paths for link in links)


def with_files_moved(directory: Directory, moves: Mapping[str, str]) -> dict[str, str | None]:
    """The texts of the files that move, and of those that name them. An old path has None."""
    files = directory.sources.files
    resource_files = {document.file for document in directory.sources.resources.values()}
    texts: dict[str, str | None] = dict.fromkeys(moves)
    for file in sorted({*directory.users, *directory.test_files}):
        try:
            text = _with_placeholders_moved(files.text(file), file, moves)
        except KbcIacError:
            if file in moves:
                raise
            continue  # such as a path that holds a placeholder
        if file in resource_files:
            text = _with_code_files_moved(text, file, moves)
        if file in moves or text != files.text(file):
            texts[moves.get(file, file)] = text
    return texts


def _with_placeholders_moved(text: str, file: str, moves: Mapping[str, str]) -> str:
    for found in reversed(placeholders_in(text)):
        if found.kind == "file":
            edited = found._replace(argument=_new_path(found.argument, file, moves))
            text = text[: found.start] + str(edited) + text[found.end :]
    return text


def _with_code_files_moved(text: str, file: str, moves: Mapping[str, str]) -> str:
    document = parse_document(text, file)
    data = document.data
    for path, value in leaves(document.data):
        is_code_file = path[-1:] == ("file",) and not any(step in KEBOOLA_FIELDS for step in path)
        if is_code_file and isinstance(value, str) and included_path(file, value) in moves:
            data = with_value(data, path, _new_path(value, file, moves))
    return text if data == document.data else rewrite(document, data)


def _new_path(path: str, file: str, moves: Mapping[str, str]) -> str:
    """What `file` must write in place of `path`, once the files have moved."""
    target = moves.get(included_path(file, path), included_path(file, path))
    file = moves.get(file, file)
    if included_path(file, path) == target:
        return path
    return posixpath.relpath(f"/{target}", posixpath.dirname(f"/{file}"))
