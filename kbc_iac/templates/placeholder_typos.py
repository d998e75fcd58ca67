"""Warns of typos such as `${vars.x}`, which are not placeholders and so stay as they are.

Shell scripts and JavaScript use `${...}` too, so a typo must resemble a placeholder or name something in the project.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.json_values import Json
from kbc_iac.syntax.read.build_values import MAX_MISTAKES
from kbc_iac.templates.expandable_lists import FileLayout
from kbc_iac.templates.find_placeholders import ATTRIBUTES, opens_placeholder

_ALL = "write ${var.X}, ${secret.X}, ${ref.ADDRESS.id}, ${ref.ADDRESS.default_bucket}, ${env.name} or ${file.PATH}"
_NO_EACH = "${each...} works only in a file, row, schedule, phase, task or mapping that has `for_each`"
_OPENING = re.compile(r"(?<!\$)\$\{\s*+(?P<word>\w++)(?P<separator>[.:])(?P<rest>[^\s{}]*+)")
_KIND = re.compile(r"vars?|variables?|secrets?|refs?|envs?|environment|files?|each|vra|rfe|evn|secert|flie")


@dataclass(frozen=True)
class ProjectNames:
    """The names that a placeholder can use in any of the project's environments."""

    variables: Mapping[str, Sequence[Json]] = field(default_factory=dict, repr=False)  # with all their values
    file_addresses: Collection[str] = ()  # before `for_each` makes copies
    layouts: Mapping[str, FileLayout] = field(default_factory=dict)  # by the name of the kind
    in_module: bool = False  # if so, the names are the module's inputs and files

    def find_typos(self, text: str, *, in_for_each: bool) -> Iterator[tuple[int, Diagnostic]]:
        """Finds mistyped placeholders in a text, and yields the offset and the warning for each."""
        openings = _OPENING.finditer(text)
        hints = ((opening.start(), self._hint(opening, in_for_each=in_for_each)) for opening in openings)
        for start, hint in islice(((start, hint) for start, hint in hints if hint), MAX_MISTAKES):
            written = re.match(r"[^\n}]{0,60}\}?", text[start : start + 61])
            message = f"`{written and written[0]}` is not a kbc-iac placeholder, and stays as it is"
            yield start, warning("unknown-placeholder", message, hint)

    def _hint(self, opening: re.Match[str], *, in_for_each: bool) -> str | None:
        """Suggests a fix for a mistyped placeholder. Returns None if it is valid, or was not meant as one."""
        text, start = opening.string, opening.start()
        if opens_placeholder(text, start, in_for_each=in_for_each, in_module=self.in_module):
            return None
        word, rest = opening["word"], opening["rest"]
        if word == "each" and not in_for_each:
            return _NO_EACH if rest.partition(".")[0] in ("key", "value") else None
        if about_module := self._module_hint(word, rest):
            return about_module
        kinds = "|".join(self.layouts)
        ref = re.fullmatch(rf"(?i)(?:\w+\.)?({kinds})s?\.([^.]++)(.*)\.({ATTRIBUTES})", f"{word}.{rest}")
        if ref and (address := self._defined(ref[1], ref[2])):
            return f"write ${{ref.{address}{ref[3]}.{ref[4].lower()}}}"
        lists = "|".join(name for layout in self.layouts.values() for name in layout.referenced_lists)
        no_id = re.compile(rf"(?i)\$\{{\s*+(?:ref[.:])?({kinds})\.([\w-]++)(\.(?:{lists})\.[\w-]++)?\s*+\}}")
        bare = no_id.match(text, start)
        if bare and (address := self._defined(bare[1], bare[2])):
            return f"write ${{ref.{address}{bare[3] or ''}.id}}"
        if rest in self.variables and get_close_matches(word.lower(), ["var"], cutoff=0.7):
            return f"write ${{var.{rest}}}"
        # A colon is common in other languages, as in `${var:-x}` and `${env:HOME}`.
        return _ALL if opening["separator"] == "." and _KIND.fullmatch(word.lower()) else None

    def _module_hint(self, word: str, rest: str) -> str | None:
        if self.in_module and word in ("input", "inputs") and rest in self.variables:
            return f"write ${{var.{rest}}}"
        if word != MODULE:
            return None
        key, _, output = rest.partition(".")
        if output and (address := self._defined(MODULE, key)):
            return f"write ${{ref.{address}.{output.removeprefix('outputs.')}}}"
        if self.in_module:
            return "write ${module.key}" if rest in ("name", "id", "keys") else None
        uses_modules = rest == "key" and any(Address(file).kind == MODULE for file in self.file_addresses)
        return "${module.key} works only in a module's own files; write the key out" if uses_modules else None

    def _defined(self, kind: str, key: str) -> str | None:
        """Returns the address `KIND.KEY` if a file defines it, trying it as written and then in lower case."""
        for address in (f"{kind.lower()}.{key}", f"{kind}.{key}".lower()):
            # A copy that `for_each` makes has its file's address, a hyphen and its key.
            if any(address[: end.start()] in self.file_addresses for end in re.finditer("-|$", address)):
                return address
        return None
