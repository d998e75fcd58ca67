"""Which files of a directory may be resources."""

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
    """Leaves out hidden paths and what `exclude` names, with all that is below them."""

    def __init__(self, exclude: Iterable[str]) -> None:
        self._globs = list(map(_steps, exclude))

    def includes(self, path: str) -> bool:
        names = normalize_accents(path).split("/")
        return "/." not in f"/{path}" and not any(_covers(glob, names) for glob in self._globs)

    def is_candidate(self, file: str) -> bool:
        name = file.lower()
        return name.endswith(_SUFFIXES) and not name.endswith(TEST_SUFFIXES) and self.includes(file)


def find_files(root: Path, selection: FileFilter) -> tuple[list[str], list[Diagnostic]]:
    """Every selected file below `root`, whatever its type, and the folders that could not be searched."""
    files: list[str] = []
    problems: list[Diagnostic] = []
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root, folder, problems):
            path = folder + entry.name
            if not selection.includes(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not is_vendored_copy(root / path):
                    folders.append(f"{path}/")
            elif not (entry.is_symlink() and Path(entry).is_dir()):
                files.append(path)
            elif not _is_searched_anyway(Path(entry).resolve(), root, selection):
                message = "this folder is a link to a place that is not searched for resources"
                problems.append(error("linked-folder", message, f"move it here; {EXCLUDE_HINT}", Place(path)))
    return files, problems


def is_vendored_copy(folder: Path) -> bool:
    """Whether it holds kbc-iac's own source, whose example projects are not the user's."""
    return os.path.isfile(folder / "kbc_iac" / "__main__.py")  # noqa: PTH113  Path.is_file raises without access


def is_keboola_cli_folder(folder: Path) -> bool:
    return (folder / ".keboola" / "manifest.json").is_file()


def keboola_cli_error(folder: str) -> Diagnostic:
    message = f"{folder} is in the format of Keboola's own CLIs, which kbc-iac does not read"
    hint = "in a new directory, run `kbc-iac init` and then `kbc-iac pull` to import the project"
    return error("foreign-format", message, hint)


def _entries(root: Path, folder: str, problems: list[Diagnostic]) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(root / folder))
    except OSError as failure:
        message = f"the folder cannot be read: {failure.strerror}"
        problems.append(error("unreadable-file", message, EXCLUDE_HINT, Place(folder or ".")))
        return []


def _is_searched_anyway(target: Path, root: Path, selection: FileFilter) -> bool:
    return target == root or (
        target.is_relative_to(root) and selection.includes(target.relative_to(root).as_posix())
    )


def _steps(glob: str) -> list[str]:
    """As in .gitignore, a glob with no slash before its end matches at any depth. A `[` is only itself."""
    glob = normalize_accents(glob).replace("\\", "/").replace("[", "[[]").rstrip("/")
    return glob.removeprefix("./").lstrip("/").split("/") if "/" in glob else ["**", glob]


def _covers(glob: list[str], names: list[str]) -> bool:
    """Whether it matches the path or a folder above it. One regex for it all could backtrack for hours."""
    matched = [0]  # how many names the steps so far can stand for
    for step in glob:
        if step == "**":
            matched = list(range(matched[0], len(names) + 1))
        else:
            reach = len(names) if "**" in step else 1  # as in old/**.yaml
            ends = (
                (start, end)
                for start in matched
                for end in range(start + 1, min(start + reach, len(names)) + 1)
            )
            matched = sorted({end for start, end in ends if fnmatchcase("/".join(names[start:end]), step)})
        if not matched:
            return False
    return True
