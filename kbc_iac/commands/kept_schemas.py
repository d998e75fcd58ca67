"""Reads and writes .schemas/components/, which keeps what Keboola says about the components in use."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from pydantic import TypeAdapter

from kbc_iac.files.read_files import ProjectFiles
from kbc_iac.kinds.configuration.live import Component
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, warning

SCHEMAS_FOLDER = ".schemas"  # hidden, so that the schemas are not taken for resources
FORMAT = 1

_FOLDER = f"{SCHEMAS_FOLDER}/components"


class Kept(NamedTuple):
    component: Component
    from_sandbox: bool  # only a stand-in, which never takes the place of Keboola's own


class KeptSchemas:
    """A project's kept schemas. Each file is read once, when it is first asked for."""

    def __init__(self, directory: Path) -> None:
        self._files = ProjectFiles(directory)
        self.ids = sorted(unquote(path.stem) for path in (directory / _FOLDER).glob("*.json"))
        self._parsed: dict[str, Kept | Diagnostic] = {}

    def get(self, component: str) -> Kept | None:
        """Returns what is kept about a component, or None if there is no file or it cannot be used."""
        kept = self._read(component)
        return kept if isinstance(kept, Kept) else None

    def components(self, ids: Iterable[str]) -> dict[str, Component]:
        return {name: kept.component for name in ids if (kept := self.get(name))}

    def problems(self, ids: Iterable[str]) -> list[Diagnostic]:
        """Returns a warning for each file that cannot be used. A plan does not need them, so it is no error."""
        return [problem for problem in map(self._read, ids) if isinstance(problem, Diagnostic)]

    def _read(self, component: str) -> Kept | Diagnostic | None:
        if component in self.ids and component not in self._parsed:
            self._parsed[component] = self._parse(kept_file(component))
        return self._parsed.get(component)

    def _parse(self, file: str) -> Kept | Diagnostic:
        try:
            data = json.loads(self._files.text(file))
            if data["format"] > FORMAT:
                message = f"the file has format {data['format']}, and this release reads {FORMAT}"
                return warning("newer-format", message, "upgrade kbc-iac", Place(file))
            return Kept(TypeAdapter(Component).validate_python(data["component"]), bool(data["from_sandbox"]))
        except (KbcIacError, ValueError, LookupError, TypeError, RecursionError) as failure:
            message = "the file is not as kbc-iac wrote it, so `parameters` are not checked against it"
            hint = "run `kbc-iac schema --components` to write it again, or restore it from git"
            return warning("bad-kept-schema", message, hint, Place(file, getattr(failure, "lineno", None)))


def kept_file(component: str) -> str:
    return f"{_FOLDER}/{quote(component, safe='', errors='replace')}.json"


def kept_text(kept: Kept) -> str:
    data = {"format": FORMAT, "from_sandbox": kept.from_sandbox, "component": asdict(kept.component)}
    return json.dumps(data, indent=2) + "\n"
