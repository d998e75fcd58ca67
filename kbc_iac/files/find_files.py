"""Finds the files in a project directory that may be resources."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, Place, error

EXCLUDE_HINT = "if it is not a resource, list it under `exclude` in kbc-iac.toml"
TEST_SUFFIXES = (".test.yaml", ".test.yml")

_SUFFIXES = (".yaml", ".yml", ".json")


class FileFilter:
    """Leaves out hidden paths and the paths that match `exclude`, with everything below them."""

    def __init__(self, exclude: Iterable[str]) -> None:
        self._globs = list(map(_split_glob, exclude))

    def includes(self, path: str) -> bool:
        names = normalize_accents(path).split("/")
        return "/." not in f"/{path}" and not any(_covers(glob, names) for glob in self._globs)

    def is_candidate(self, file: str) -> bool:
        name = file.lower()
        return name.endswith(_SUFFIXES) and not name.endswith(TEST_SUFFIXES) and self.includes(file)


def find_files(root: Path, file_filter: FileFilter) -> tuple[list[str], list[Diagnostic]]:
    """Returns every included file below `root`, of any type, and an error for each folder that was not searched."""
    files: list[str] = []
    problems: list[Diagnostic] = []
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root, folder, problems):
            path = folder + entry.name
            if not file_filter.includes(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not is_vendored_copy(root / path):
                    folders.append(f"{path}/")
            elif not (entry.is_symlink() and Path(entry).is_dir()):  # a file, or a link to one
                files.append(path)
            elif not _is_searched_anyway(Path(entry).resolve(), root, file_filter):
                message = "this folder is a link to a place that is not searched for resources"
                problems.append(error("linked-folder", message, f"move it here; {EXCLUDE_HINT}", Place(path)))
    return files, problems


def is_vendored_copy(folder: Path) -> bool:
    """Says whether a folder is a copy of kbc-iac's source, whose example projects must not be loaded."""
    return os.path.isfile(folder / "kbc_iac" / "__main__.py")  # noqa: PTH113  Path.is_file raises without access


def keboola_cli_error(folders: Iterable[Path]) -> Diagnostic | None:
    """Returns an error if any of the folders is a project made by Keboola's own CLIs, which kbc-iac cannot read."""
    for folder in folders:
        if (folder / ".keboola" / "manifest.json").is_file():
            message = f"{folder} is in the format of Keboola's own CLIs, which kbc-iac does not read"
            hint = "in a new directory, run `kbc-iac init` and then `kbc-iac pull` to import the project"
            return error("foreign-format", message, hint)
    return None


def _entries(root: Path, folder: str, problems: list[Diagnostic]) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(root / folder))
    except OSError as failure:
        message = f"the folder cannot be read: {failure.strerror}"
        problems.append(error("unreadable-file", message, EXCLUDE_HINT, Place(folder or ".")))
        return []


def _is_searched_anyway(target: Path, root: Path, file_filter: FileFilter) -> bool:
    is_inside = target.is_relative_to(root)
    return target == root or (is_inside and file_filter.includes(target.relative_to(root).as_posix()))


def as_fnmatch(glob: str) -> str:
    """Prepares a glob of `exclude` or `include` for `fnmatch`. A backslash is a slash, and `[` is a plain character."""
    return normalize_accents(glob).replace("\\", "/").replace("[", "[[]")


def _split_glob(glob: str) -> list[str]:
    """Splits a glob at its slashes. As in .gitignore, one with no slash, such as `*.json`, matches at any depth."""
    glob = as_fnmatch(glob).rstrip("/")
    return glob.removeprefix("./").lstrip("/").split("/") if "/" in glob else ["**", glob]


def _covers(glob: list[str], names: list[str]) -> bool:
    """Says whether a glob matches a path or one of its parent folders. A regex could take hours to backtrack."""
    matched = [0]  # the numbers of leading names that the steps so far can match
    for step in glob:
        if step == "**":
            matched = list(range(matched[0], len(names) + 1))
        else:
            reach = len(names) if "**" in step else 1  # as in old/**.yaml
            spans = ((start, end) for start in matched for end in range(start + 1, len(names) + 1)[:reach])
            matched = sorted({end for start, end in spans if fnmatchcase("/".join(names[start:end]), step)})
        if not matched:
            return False
    return True
