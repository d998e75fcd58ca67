"""Reads and writes kbc-iac.pulled, where `pull` notes what it imported."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from kbc_iac.files.read_files import read_text
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, Place, fatal
from kbc_iac.model.json_values import dig
from kbc_iac.model.pull_notes import PullNote, PullNotes

PULLED_FILE = "kbc-iac.pulled"
FORMAT = 1
_ABOUT = (
    "Written by `kbc-iac pull`. Commit it: until the first apply, it tells your edits from those in Keboola."
)


@dataclass(frozen=True)
class PulledFile:
    """The contents of kbc-iac.pulled: a note about each resource that `pull` has written to the files."""

    # By environment (`prod`, or `prod/my-branch`), and then by `component/id`.
    sources: Mapping[str, Mapping[str, PullNote]] = field(default_factory=dict)

    def notes(self, environment: str, branch: str | None) -> PullNotes:
        """Returns the notes for one environment. A branch also gets production's notes, since it starts as a copy."""
        notes = {**self.sources.get(environment, {}), **self.sources.get(_source(environment, branch), {})}
        return {ResourceKey(*name.partition("/")[::2]): note for name, note in notes.items()}

    def with_notes(self, environment: str, branch: str | None, notes: PullNotes) -> "PulledFile":
        source = _source(environment, branch)
        named = {"/".join(key): note for key, note in notes.items()}
        return PulledFile({**self.sources, source: {**self.sources.get(source, {}), **named}})

    def text(self) -> str:
        """Returns the file as JSON with one line for each resource, so that git can merge it."""
        sources = ",\n".join(
            f"    {json.dumps(source)}: {{\n{_lines(notes)}\n    }}"
            for source, notes in sorted(self.sources.items())
        )
        return f'{{\n  "format": {FORMAT},\n  "about": "{_ABOUT}",\n  "pulled": {{\n{sources}\n  }}\n}}\n'


def read_pulled_file(directory: Path) -> PulledFile:
    if not (directory / PULLED_FILE).is_file():
        return PulledFile()
    try:
        content = json.loads(read_text(directory / PULLED_FILE, PULLED_FILE))
        if isinstance(written_as := dig(content, "format"), int) and written_as > FORMAT:
            message = f"the file has format {written_as}, and this release reads {FORMAT}"
            raise fatal("newer-format", message, "upgrade kbc-iac", Place(PULLED_FILE))
        return PulledFile(TypeAdapter(dict[str, dict[str, PullNote]]).validate_python(dig(content, "pulled")))
    except json.JSONDecodeError as failure:
        raise _damaged(failure.lineno) from None
    except (ValidationError, ValueError, RecursionError):
        raise _damaged(None) from None


def _source(environment: str, branch: str | None) -> str:
    return f"{environment}/{branch}" if branch else environment


def _lines(notes: Mapping[str, PullNote]) -> str:
    return ",\n".join(
        f"      {json.dumps(name)}: {note.model_dump_json(exclude_defaults=True)}"
        for name, note in sorted(notes.items())
    )


def _damaged(line: int | None) -> KbcIacError:
    message = "the file is not as `pull` wrote it; a git conflict may be left in it"
    hint = "restore it from git, or delete it: it is only needed until the first apply"
    return fatal("bad-pulled-file", message, hint, Place(PULLED_FILE, line))
