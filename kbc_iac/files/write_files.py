"""Writes files to disk. Each file is replaced in one step, and keeps its mode and its line endings."""

import codecs
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kbc_iac.model.diagnostics import Place, fatal


def write_files(root: Path, texts: Mapping[str, str | None], moved_from: Mapping[str, str] = {}) -> None:
    """Writes files, and deletes those whose text is None. It uses temporary files, so a full disk changes nothing."""
    staged: dict[Path, Path] = {}
    try:
        for file, text in texts.items():
            if text is not None:
                target = _inside(root, file)
                staged[target] = target.with_name(f".kbc-iac-{secrets.token_hex(4)}.tmp")
                _stage(staged[target], text, like=root / moved_from.get(file, file))
        for target in list(staged):
            staged[target].replace(target)
            del staged[target]
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
    for file, text in texts.items():
        if text is None:
            _remove(root, root / file)


def _inside(root: Path, file: str) -> Path:
    target = (root / file).resolve()
    if not target.is_relative_to(root):
        message = "this file is a link to a place outside the project, where nothing is written"
        raise fatal("outside-project", message, "move it into the project", Place(file))
    return target


def _stage(temporary: Path, text: str, like: Path) -> None:
    old = like.read_bytes() if like.exists() else b""
    temporary.parent.mkdir(parents=True, exist_ok=True)
    if old:
        temporary.touch()
        shutil.copymode(like, temporary)
    temporary.write_text(
        text,
        encoding="utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8",
        newline="\r\n" if 2 * old.count(b"\r\n") > old.count(b"\n") else "\n",
    )


def _remove(root: Path, path: Path) -> None:
    path.unlink()
    with suppress(OSError):  # the folder is not empty
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
