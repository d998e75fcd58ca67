"""Finds the settings files that a pattern in `include` names.

The search for resources cannot serve here. It skips hidden and excluded folders, which a pattern may name,
and it reads the whole project. A glob of `exclude` also covers all that is below a match.
"""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath

from kbc_iac.files.find_files import as_fnmatch
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import fatal


def find_included_files(root: Path, pattern: str) -> list[str]:
    """Returns the matching files, sorted by path. Its errors have no location, which the caller adds."""
    steps = [step for step in as_fnmatch(pattern).split("/") if step not in ("", ".")]
    if PureWindowsPath(pattern).anchor or ".." in steps or ".git" in steps:
        hint = "keep the file in the project directory, and write its path from there, with no `..`"
        raise fatal("outside-project", f'`include` has "{pattern}", which leads outside the project', hint)
    if not pattern.endswith(".toml"):
        message = f'`include` has "{pattern}", which does not end in .toml'
        raise fatal("invalid-value", message, 'write it as "environments/*.toml"')
    # An error, since a typo would silently drop environments, or the `ids` that keep an apply from duplicating.
    if not (files := _matching(root, steps)):
        hint = "correct the pattern, or take it out; it starts at the project directory, and case matters"
        raise fatal("missing-file", f'`include` has "{pattern}", which matches no file', hint)
    return sorted(files, key=lambda file: normalize_accents(file).split("/"))


def _matching(root: Path, steps: list[str]) -> set[str]:
    """Follows a glob from folder to folder. Python's own treat case, links and hidden files differently by system."""
    folders = {""}
    for step in steps[:-1]:
        if step == "**":
            waiting = list(folders)
            while waiting:
                below = set(_children(root, waiting.pop(), "*", are_folders=True)) - folders
                folders |= below
                waiting += below
        else:
            folders = {path for folder in folders for path in _children(root, folder, step, are_folders=True)}
    return {path for folder in folders for path in _children(root, folder, steps[-1], are_folders=False)}


def _children(root: Path, folder: str, step: str, *, are_folders: bool) -> Iterator[str]:
    """Yields the folders, or else the files, whose names match one step of a glob."""
    try:
        entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
    except OSError as failure:
        message = f'the folder "{folder or "."}" cannot be read: {failure.strerror}'
        raise fatal("unreadable-file", message, "check its permissions, or narrow `include`") from None
    for entry in entries:
        is_hidden = entry.name.startswith(".") and (not step.startswith(".") or entry.name == ".git")
        if is_hidden or not fnmatchcase(normalize_accents(entry.name), step):
            continue
        # Unlike Path's, these do not raise on a loop of links.
        is_folder, is_file = os.path.isdir(entry), os.path.isfile(entry)  # noqa: PTH112, PTH113
        if entry.is_symlink() and is_folder == are_folders:
            message = f'`include` reaches "{folder}{entry.name}", which is a link'
            raise fatal("outside-project", message, "put what it leads to in its place, or narrow `include`")
        if are_folders and is_folder:
            yield f"{folder}{entry.name}/"
        elif is_file and not are_folders:
            yield folder + entry.name
