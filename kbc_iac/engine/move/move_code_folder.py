"""Moves the folder of code files that is named after a resource, when the resource gets another name."""

import posixpath
from collections.abc import Mapping
from functools import partial

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.move.kind_renamer import Renamer, replace_arguments
from kbc_iac.files.read_files import included_path, relative_path
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import leaves, with_value
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite


def folder_moves(directory: Directory, address: str, old_key: str) -> dict[str, str]:
    """Maps the old path to the new path for each included file in the folder that has a resource's old name."""
    own = directory.documents[address].file
    old_folder, new_folder = normalize_accents(included_path(own, old_key)), posixpath.splitext(own)[0]
    return {
        file: posixpath.join(new_folder, *file.split("/")[old_folder.count("/") + 1 :])
        for file in directory.includes[address]
        if normalize_accents(file).startswith(f"{old_folder}/") and (directory.files.root / file).is_file()
    }


def involves_symlinks(directory: Directory, moves: Mapping[str, str]) -> bool:
    """Whether a symbolic link is among the files that would move, or leads to one of them."""
    root = directory.files.root
    paths = {root / file for file in moves}
    links = (root / file for file in directory.users if (root / file).resolve() != root / file)
    return any(link in paths or link.resolve() in paths for link in links)


def move_files(directory: Directory, moves: Mapping[str, str], renamer: Renamer) -> dict[str, str | None]:
    """Moves code files in memory and updates the paths to them. Returns each new text, and None for each old path."""
    resource_files = {document.file for document in directory.documents.values()}
    texts: dict[str, str | None] = dict.fromkeys(moves)
    for file in sorted({*directory.users, *directory.sources.tests}):
        try:
            text = replace_arguments(directory.files.text(file), "file", partial(_new_path, moves, file))
        except KbcIacError:
            if file in moves:
                raise
            continue  # such as a path that has a placeholder in it
        if file in resource_files:
            document = parse_document(text, file)
            data = document.data
            for path, value in leaves(document.data):
                if renamer.names_code_file(path) and isinstance(value, str):
                    data = with_value(data, path, _new_path(moves, file, value))
            text = text if data == document.data else rewrite(document, data)
        if file in moves or text != directory.files.text(file):
            texts[moves.get(file, file)] = text
    return texts


def _new_path(moves: Mapping[str, str], file: str, path: str) -> str:
    """Returns what a relative `path` written in `file` must become once the files have moved."""
    target = moves.get(included_path(file, path), included_path(file, path))
    file = moves.get(file, file)
    if included_path(file, path) == target:
        return path
    return relative_path(file, target)
