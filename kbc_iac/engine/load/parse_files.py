"""A project's resource files, parsed once for all environments."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from kbc_iac.files.find_files import (
    EXCLUDE_HINT,
    FileFilter,
    find_files,
    is_keboola_cli_folder,
    keboola_cli_error,
)
from kbc_iac.files.read_files import LOCALE_HINT, ProjectFiles, has_undecodable_bytes, included_path
from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error
from kbc_iac.model.json_values import JsonObject, dig, leaves, objects_in
from kbc_iac.settings.settings_form import Settings
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.templates.find_placeholders import placeholders_in

KINDS = ("config", "flow")
SAVED_PLAN = "kbc-iac saved plan"  # a kind too, but of no resource

_Parsed: TypeAlias = Document | tuple[Diagnostic, ...]


@dataclass(frozen=True)
class _Search:
    """What a search of the directory found, before it is known which files only serve others."""

    selection: FileFilter
    candidates: Mapping[str, _Parsed]
    problems: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Sources:
    files: ProjectFiles = field(repr=False)  # included files are read from here, on demand
    resources: Mapping[str, Document]  # by address
    problems: tuple[Diagnostic, ...]  # compiling reports them, along with every other mistake
    unreadable: frozenset[str]  # the addresses that the files with problems may have
    _search: _Search = field(repr=False)

    @property
    def directory(self) -> Path:
        return self.files.directory

    def with_texts(self, texts: Mapping[str, str | None]) -> "Sources":
        """The same project with some files written or removed (None), in memory only."""
        files = self.files.with_texts(texts)
        candidates = {file: parsed for file, parsed in self._search.candidates.items() if file not in texts}
        for file, text in texts.items():
            if text is not None and self._search.selection.is_candidate(file):
                candidates[file] = _parse(files, file)
        return _sort_out(files, replace(self._search, candidates=candidates))


def read_sources(directory: Path, settings: Settings) -> Sources:
    files = ProjectFiles(directory)
    selection = FileFilter(settings.exclude)
    found, problems = find_files(files.root, selection)
    candidates = {file: _parse(files, file) for file in found if selection.is_candidate(file)}
    return _sort_out(files, _Search(selection, candidates, tuple(problems)))


def included_files(document: Document, files: ProjectFiles) -> set[str]:
    """A resource's code files, and the files that it or they name in `${file.PATH}`."""
    included: set[str] = set()
    if "${file." in document.text:
        for _, value in leaves(document.data):
            if isinstance(value, str):
                included.update(_named_in(value, document.file))
    for path in _code_paths(document.data):
        code_file = included_path(document.file, path)
        included.add(code_file)
        with suppress(KbcIacError):  # compiling reports it
            included.update(_named_in(files.text(code_file), code_file))
    return included


def _parse(files: ProjectFiles, file: str) -> _Parsed:
    try:
        return parse_document(files.text(file), file)
    except KbcIacError as failure:
        return tuple(replace(found, file=file) for found in failure.diagnostics)


def _sort_out(files: ProjectFiles, search: _Search) -> Sources:
    resources: dict[str, Document] = {}
    problems = list(search.problems)
    unreadable = set()
    included = set(map(normalize_accents, _included(files, search.candidates)))
    for file in sorted(file for file in search.candidates if normalize_accents(file) not in included):
        parsed = search.candidates[file]
        if isinstance(parsed, Document) and dig(parsed.data, "kind") == SAVED_PLAN:
            continue
        key = normalize_accents(PurePosixPath(file).stem)
        if mistakes := _mistakes(parsed, key) if isinstance(parsed, Document) else parsed:
            problems += (_explained(mistake, files) for mistake in mistakes)
            unreadable |= {f"{kind}.{key}" for kind in KINDS}
        elif isinstance(parsed, Document):
            address = f"{parsed.data['kind']}.{key}"
            if (first := resources.setdefault(address, parsed)) is not parsed:
                message = f"{first.file} and {file} both have the address {address}"
                hint = "an address is a kind and a file name, whatever the folder: rename one of them"
                problems.append(error("duplicate-address", message, hint, parsed.place(("kind",))))
                unreadable.add(address)
    return Sources(files, resources, tuple(problems), frozenset(unreadable), search)


def _explained(mistake: Diagnostic, files: ProjectFiles) -> Diagnostic:
    """All the files of Keboola's own CLIs are one mistake."""
    if mistake.code == "not-a-resource":
        # The project may itself be the folder of one of their branches.
        for folder in (*PurePosixPath(str(mistake.file)).parents, PurePosixPath("..")):
            if is_keboola_cli_folder(files.root / folder):
                return keboola_cli_error(str(files.directory / folder))
    return mistake


def _included(files: ProjectFiles, candidates: Mapping[str, _Parsed]) -> set[str]:
    includes = {}
    for file, parsed in candidates.items():
        if not isinstance(parsed, Document):
            includes[file] = set(_named_in(files.known.get(file) or "", file))
        elif dig(parsed.data, "kind") in KINDS:
            includes[file] = included_files(parsed, files)
    # Files that only include one another stay resources: dropping them would plan their deletion.
    named = set().union(*includes.values())
    return set().union(*(included for file, included in includes.items() if file not in named))


def _named_in(text: str, file: str) -> Iterator[str]:
    return (included_path(file, found.argument) for found in placeholders_in(text) if found.kind == "file")


def _code_paths(data: JsonObject) -> Iterator[str]:
    for path, value in leaves(data.get("overrides")):
        if path[-1:] == ("file",) and "configuration" not in path[1:] and isinstance(value, str):
            yield value
    for holder in (data, *(row for _, row in objects_in(data.get("rows")))):
        blocks = objects_in(holder.get("blocks"))
        codes = [code for _, block in blocks for _, code in objects_in(block.get("codes"))]
        yield from (code["file"] for code in (holder, *codes) if isinstance(code.get("file"), str))


def _mistakes(document: Document, key: str) -> tuple[Diagnostic, ...]:
    kind = dig(document.data, "kind")
    hint = f"write `kind: config` or `kind: flow`; {EXCLUDE_HINT}"
    if kind is None:
        return (error("not-a-resource", "the file has no `kind`", hint, Place(document.file, 1)),)
    if kind not in KINDS:
        message = f"there is no kind {json.dumps(kind, ensure_ascii=False):.60}"
        return (error("not-a-resource", message, hint, document.place(("kind",))),)
    if has_undecodable_bytes(key):
        return (error("not-utf-8", "the file's name cannot be read", LOCALE_HINT, Place(document.file)),)
    if not is_key(key):
        message = f'the file\'s name gives the key "{key}", which cannot be part of an address'
        return (error("invalid-file-name", message, f"rename the file: {KEY_RULE}", Place(document.file, 1)),)
    return ()
