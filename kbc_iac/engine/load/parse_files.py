"""Finds and parses a project's resource files, once for all environments."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from kbc_iac.engine.load.file_kind import FileKind
from kbc_iac.engine.load.instance_file import INSTANCE_LAYOUT
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE, ORIGIN_FILE, Manifest, parse_manifest
from kbc_iac.files.find_files import EXCLUDE_HINT, TEST_SUFFIXES, FileFilter, find_files, keboola_cli_error
from kbc_iac.files.read_files import LOCALE_HINT, ProjectFiles, has_undecodable_bytes, included_path
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, located
from kbc_iac.model.json_values import dig, leaves
from kbc_iac.model.progress import with_progress
from kbc_iac.settings.settings_schema import Settings
from kbc_iac.syntax.read.document import Document, parse_document
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.find_placeholders import placeholders_in

SAVED_PLAN = "kbc-iac saved plan"  # the `kind` of a saved plan, which is not a resource

_Parsed: TypeAlias = Document | tuple[Diagnostic, ...]


@dataclass(frozen=True)
class _Search:
    kinds: Mapping[str, FileKind]
    file_filter: FileFilter
    candidates: Mapping[str, _Parsed]  # every YAML and JSON file, even one that another file includes
    problems: tuple[Diagnostic, ...]
    module_folders: Mapping[str, str | None]  # each with its `Module.download`
    tests: Sequence[str]


@dataclass(frozen=True)
class Module:
    folder: str
    manifest: Manifest
    outputs: Document
    resources: Mapping[str, Document]  # by their addresses inside the module
    unreadable: frozenset[str]
    download: str | None  # the folder that `module get` put it in, if any; it may use no module outside that


@dataclass(frozen=True)
class Sources:
    """A project's parsed files."""

    kinds: Mapping[str, FileKind] = field(repr=False)  # by name
    files: ProjectFiles = field(repr=False)  # reads included files on demand
    resources: Mapping[str, Document]  # the project's own files by address, those of instances too
    modules: Mapping[str, Module]  # by folder; not those whose manifest has errors
    problems: tuple[Diagnostic, ...]  # `compile_project` reports these with all the other errors
    unreadable: frozenset[str]  # the addresses that the files with problems may have
    _search: _Search = field(repr=False)

    @property
    def directory(self) -> Path:
        return self.files.directory

    @cached_property
    def layouts(self) -> dict[str, FileLayout]:
        return _layouts(self.kinds)

    @property
    def tests(self) -> Sequence[str]:
        """The flow test files, those of modules too."""
        return self._search.tests

    @property
    def module_folders(self) -> Collection[str]:
        return self._search.module_folders

    def module_of(self, path: str) -> str | None:
        """Returns the folder of the module that a file or a folder is in."""
        return _module_of(path, self._search.module_folders)

    def included_files(self, document: Document) -> set[str]:
        return included_files(document, self.files, self.layouts[document.data["kind"]])

    def with_texts(self, texts: Mapping[str, str | None]) -> "Sources":
        """Returns a copy in which some files have new text, or are removed (None). Nothing is written to disk."""
        files = self.files.with_texts(texts)
        candidates = {file: parsed for file, parsed in self._search.candidates.items() if file not in texts}
        for file, text in with_progress("Reading the files", texts.items()):
            if text is not None and self._search.file_filter.is_candidate(file):
                candidates[file] = _parse(files, file)
        return _pick_resources(files, replace(self._search, candidates=candidates))


def read_sources(directory: Path, settings: Settings, kinds: Mapping[str, FileKind]) -> Sources:
    files, file_filter = ProjectFiles(directory), FileFilter(settings.exclude)
    paths, problems = find_files(files.root, file_filter)
    to_parse = list(filter(file_filter.is_candidate, paths))
    candidates = {file: _parse(files, file) for file in with_progress("Reading the files", to_parse)}
    folders = [posixpath.dirname(path) for path in paths if posixpath.basename(path) == MANIFEST_FILE]
    if "" in folders:
        hint = "move the module into a folder of its own, such as modules/NAME"
        place = Place(MANIFEST_FILE, 1)
        problems.append(error("misplaced-module", "a project cannot be a module too", hint, place))
    downloads = {posixpath.dirname(path) for path in paths if path.endswith(f"/{ORIGIN_FILE}")}
    modules = {folder: _module_of(folder, downloads) for folder in sorted(folders) if folder}
    tests = sorted(path for path in paths if path.lower().endswith(TEST_SUFFIXES))
    return _pick_resources(files, _Search(kinds, file_filter, candidates, tuple(problems), modules, tests))


def included_files(document: Document, files: ProjectFiles, layout: FileLayout) -> set[str]:
    """Returns the paths of all the files that a resource file includes, as code or through `${file.PATH}`."""
    texts = [str(value) for _, value in leaves(document.data)] if "${file." in document.text else ()
    included = {file for text in texts for file in _named_in(text, document.file)}
    for path in layout.code_files(document.data):
        included.add(code_file := included_path(document.file, path))
        with suppress(KbcIacError):  # compiling reports a missing file
            included.update(_named_in(files.text(code_file), code_file))
    return included


def _parse(files: ProjectFiles, file: str) -> _Parsed:
    try:
        return parse_document(files.text(file), file)
    except KbcIacError as failure:
        return tuple(replace(diagnostic, file=file) for diagnostic in failure.diagnostics)


def _layouts(kinds: Mapping[str, FileKind]) -> dict[str, FileLayout]:
    return {name: kind.layout for name, kind in kinds.items()} | {MODULE: INSTANCE_LAYOUT}


def _module_of(path: str, folders: Collection[str]) -> str | None:
    while folders and path and path not in folders:
        path = posixpath.dirname(path).strip("/")
    return path if path in folders else None


def _pick_resources(files: ProjectFiles, search: _Search) -> Sources:
    by_folder: defaultdict[str | None, dict[str, _Parsed]] = defaultdict(dict)
    for file, parsed in search.candidates.items():
        by_folder[_module_of(file, search.module_folders)][file] = parsed
    layouts = _layouts(search.kinds)
    problems = list(search.problems)
    modules = {}
    for folder, download in search.module_folders.items():
        manifest_file = f"{folder}/{MANIFEST_FILE}"
        try:
            for file in (manifest_file, *by_folder[folder]):
                _refuse_link_out(files, file, folder)
            manifest, outputs = parse_manifest(files.text(manifest_file), manifest_file)
        except KbcIacError as failure:
            problems += (located(problem, Place(manifest_file)) for problem in failure.diagnostics)
        else:
            resources, unreadable = _by_address(files, by_folder[folder], layouts, problems)
            modules[folder] = Module(folder, manifest, outputs, resources, unreadable, download)
    resources, unreadable = _by_address(files, by_folder[None], layouts, problems)
    return Sources(search.kinds, files, resources, modules, tuple(problems), unreadable, search)


def _refuse_link_out(files: ProjectFiles, file: str, folder: str) -> None:
    """Raises if a module's file is a link to something outside its folder."""
    try:
        files.check_is_in_module(file, folder)
    except KbcIacError as failure:
        raise KbcIacError(*(located(problem, Place(file)) for problem in failure.diagnostics)) from None


def _by_address(
    files: ProjectFiles,
    candidates: Mapping[str, _Parsed],
    layouts: Mapping[str, FileLayout],
    problems: list[Diagnostic],
) -> tuple[dict[str, Document], frozenset[str]]:
    """Returns the resource files of the project or of one module, and the addresses that its broken files may have."""
    resources: dict[str, Document] = {}
    unreadable = set[str]()
    included = set(map(normalize_accents, _all_included(files, candidates, layouts)))
    for file in sorted(file for file in candidates if normalize_accents(file) not in included):
        parsed = candidates[file]
        if isinstance(parsed, Document) and dig(parsed.data, "kind") == SAVED_PLAN:
            continue
        key = normalize_accents(PurePosixPath(file).stem)
        if errors := _check_file(parsed, key, [*layouts]) if isinstance(parsed, Document) else parsed:
            problems += (_blame_keboola_cli(problem, files) for problem in errors)
            unreadable |= {Address.of_file(kind, name) for kind in layouts for name in (key, f"{key}-*")}
        elif isinstance(parsed, Document):
            address = Address.of_file(parsed.data["kind"], key)
            if (first := resources.setdefault(address, parsed)) is not parsed:
                message = f"{first.file} and {file} both have the address {address}"
                hint = "an address is a kind and a file name, whatever the folder: rename one of them"
                problems.append(error("duplicate-address", message, hint, parsed.place(("kind",))))
                unreadable.add(address)
    return resources, frozenset(unreadable)


def _blame_keboola_cli(problem: Diagnostic, files: ProjectFiles) -> Diagnostic:
    """Replaces the error for a file written by one of Keboola's own CLIs with a single error for all such files."""
    if problem.code != "not-a-resource":
        return problem
    # The project may itself be the folder of one of their branches.
    folders = (*PurePosixPath(str(problem.file)).parents, PurePosixPath(".."))
    return keboola_cli_error(files.directory / folder for folder in folders) or problem


def _all_included(
    files: ProjectFiles, candidates: Mapping[str, _Parsed], layouts: Mapping[str, FileLayout]
) -> set[str]:
    includes = {}
    for file, parsed in candidates.items():
        if not isinstance(parsed, Document):
            includes[file] = set(_named_in(files.known.get(file) or "", file))
        elif layout := layouts.get(str(dig(parsed.data, "kind"))):
            includes[file] = included_files(parsed, files, layout)
    # Files that only include one another stay resources: dropping them would plan their deletion.
    named = set().union(*includes.values())
    return set().union(*(included for file, included in includes.items() if file not in named))


def _named_in(text: str, file: str) -> Iterator[str]:
    return (included_path(file, use.argument) for use in placeholders_in(text) if use.kind == "file")


def _check_file(document: Document, key: str, kinds: list[str]) -> tuple[Diagnostic, ...]:
    if (kind := dig(document.data, "kind")) not in kinds:
        *others, last = (f"`kind: {name}`" for name in kinds)
        hint = f"write {', '.join(others)} or {last}; {EXCLUDE_HINT}"
        if kind is None:
            return (error("not-a-resource", "the file has no `kind`", hint, Place(document.file, 1)),)
        message = f"there is no kind {json.dumps(kind, ensure_ascii=False):.60}"
        return (error("not-a-resource", message, hint, document.place(("kind",))),)
    if has_undecodable_bytes(key):
        return (error("not-utf-8", "the file's name cannot be read", LOCALE_HINT, Place(document.file)),)
    if not is_key(key):
        message = f'the file\'s name gives the key "{key}", which cannot be part of an address'
        return (error("invalid-file-name", message, f"rename the file: {KEY_RULE}", Place(document.file, 1)),)
    return ()
