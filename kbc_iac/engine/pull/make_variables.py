"""The first stage of `pull --as-variables`: gives this environment Keboola's single values, through variables.

The rest of the pull then runs on the edited files, and deals with whatever still differs.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.compare.differences import differences
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.compare.match_list_items import matching_path
from kbc_iac.engine.load.source_lines import origin_through_inputs
from kbc_iac.engine.pull.keep_placeholders import AmbiguousChangeError, change_text
from kbc_iac.engine.pull.name_variables import VariableNamer, is_shareable, last_index
from kbc_iac.engine.pull.pull_progress import PullState
from kbc_iac.engine.pull.update_values_with_placeholders import value_for_variable
from kbc_iac.engine.pull.verify_edits import other_environments
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import (
    Json,
    JsonObject,
    JsonPath,
    by_index,
    dig,
    leaves,
    serialized,
    with_value,
)
from kbc_iac.model.plan import Difference
from kbc_iac.model.secret_lookalikes import is_named_as_secret, secret_inside
from kbc_iac.syntax.printable_text import as_json
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.fill_placeholders import in_text
from kbc_iac.templates.find_placeholders import Placeholder, escape, placeholders_in, scan


@dataclass(frozen=True)
class MadeVariables:
    texts: Mapping[str, str] = field(default_factory=dict)  # by file
    lines: Sequence[str] = ()  # one for each variable, to tell the user


class _Use(NamedTuple):
    """A single value that differs, and where it is written."""

    key: ResourceKey
    address: str  # of the file
    path: JsonPath  # in the file's data
    old: Json
    new: Json


class _Change(NamedTuple):
    """One new variable, or new values for existing ones. It is made whole, or not at all."""

    uses: list[_Use]
    values: JsonObject  # in this environment, by name
    new_name: str | None = None


def make_variables(state: PullState) -> MadeVariables:
    """Takes a pull whose merges say what this environment should get. Each edit is checked by compiling it."""
    return _Maker(state).make()


class _Maker:
    def __init__(self, state: PullState) -> None:
        self._state = state
        self._directory = state.directory
        self._wanted = {key: merge.content for key, merge in state.merges.items() if merge.content}
        self._addresses = {document.file: address for address, document in self._directory.documents.items()}
        self._masker = Masker(self._directory.desired.sensitive)
        pairs = [(state.resources[key].content, content) for key, content in self._wanted.items()]
        for pair in pairs:
            self._masker.learn(pair)
        webhooks = (url for pair in pairs for side in pair for url in side.webhooks)
        self._masker.hide_webhooks(webhooks, shown=())

    def make(self) -> MadeVariables:
        uses = [use for key in sorted(self._wanted) for use in self._uses(self._state.resources[key])]
        # A first round finds out what works, so that no name goes to a variable that is then dropped.
        changes = self._that_work([], self._changes(uses))
        kept = [use for change in changes for use in change.uses]
        if len(kept) < len(uses):
            changes = self._that_work([], self._changes([use for use in uses if use in kept]))
        lines = dict.fromkeys(line for change in changes for line in self._describe(change))
        return MadeVariables(self._texts(changes), list(lines))

    def _uses(self, resource: Resource) -> Iterator[_Use]:
        key = resource.content.key
        document = resource.content.document()
        instances = self._directory.scope.instances
        files, wanted = map(self._state.comparable, (resource.content, self._wanted[key]))
        # From Keboola to the files, so that the paths lead into the files.
        public = self._masker.compare(wanted, files).diff_for_people
        for found in differences(wanted, files, follow_moves=True):
            if found not in public or not _is_single_value(found):
                continue
            if not (path := matching_path(found.path, files, document)):
                continue
            origin = origin_through_inputs(resource, by_index(document, path), instances)
            if address := self._addresses.get(origin.file):  # and so not a code file, or a module's
                data = self._directory.documents[address].data
                if written_at := _locate(data, origin.path, self._spellings(found.after), found.after):
                    yield _Use(key, address, written_at, found.after, found.before)

    def _spellings(self, value: Json) -> list[Json]:
        """Returns the ways in which a file can give a value: itself, or a variable that has it."""
        variables = self._directory.variables
        return [value, *(f"${{var.{name}}}" for name in variables if variables[name].value == value)]

    def _changes(self, uses: list[_Use]) -> list[_Change]:
        directory = self._directory
        changes: dict[Hashable, _Change] = {}
        for use in uses:
            written = dig(directory.documents[use.address].data, *use.path)
            if _has_placeholders(written):
                if values := self._existing_variables(written, use):
                    changes.setdefault(serialized(values), _Change([], values)).uses.append(use)
            # A value in its own override is for this environment alone already.
            elif use.path[:2] != ("overrides", directory.environment_name):
                is_shared = is_shareable(use.old, use.new, directory.settings.environments)
                where = _field_name(use.path).lower() if is_shared else (use.address, use.path)
                changes.setdefault((where, serialized([use.old, use.new])), _Change([], {})).uses.append(use)
        namer = VariableNamer(directory)
        return [change if change.values else self._named(change.uses, namer) for change in changes.values()]

    def _named(self, uses: list[_Use], namer: VariableNamer) -> _Change:
        first = uses[0]
        is_shared = len({use.address for use in uses}) > 1
        data = self._directory.documents[first.address].data
        # Within one file, a name for all its rows must not be that of the first.
        path = first.path if len({use.path for use in uses}) == 1 else _without_items(first.path)
        name = namer.name(first.address.partition(".")[2], data, path, is_shared=is_shared)
        return _Change(uses, {name: first.new}, name)

    def _existing_variables(self, written: str, use: _Use) -> JsonObject:
        """Returns new values for the variables in a text, if those alone can give it Keboola's value."""
        variables = self._directory.variables

        def value_of(placeholder: Placeholder) -> str:
            if placeholder.kind == "env":
                return self._directory.environment_name
            if placeholder.kind != "var" or placeholder.argument not in variables:
                raise AmbiguousChangeError(placeholder)
            return in_text(variables[placeholder.argument].value)

        try:
            match scan(written):
                case [Placeholder(kind="var", argument=name)] if name in variables:
                    values = {name: use.new} if not isinstance(variables[name].value, dict | list) else {}
                case _:
                    text, changed = change_text(written, str(use.new), value_of, escape)
                    values = {item.argument: value for item, value in changed} if text == written else {}
            return {name: value_for_variable(name, variables[name], value) for name, value in values.items()}
        except (AmbiguousChangeError, KbcIacError):
            return {}

    def _that_work(self, accepted: list[_Change], changes: list[_Change]) -> list[_Change]:
        """Adds the changes that pass the check to those accepted. Halving finds the few that fail in few compiles."""
        if not changes or self._is_right([*accepted, *changes]):
            return [*accepted, *changes]
        if half := len(changes) // 2:
            return self._that_work(self._that_work(accepted, changes[:half]), changes[half:])
        return accepted

    def _is_right(self, changes: list[_Change]) -> bool:
        """Whether the changes settle their differences here, make no new one, and change no other environment."""
        before = self._directory
        try:
            after = before.with_texts(self._texts(changes))
        except KbcIacError:
            return False
        if after.errors or after.desired.resources.keys() != before.desired.resources.keys():
            return False
        settled = Counter(use.key for change in changes for use in change.uses)
        for key in settled.keys() | {resource.content.key for resource in before.changed_in(after)}:
            if key not in self._wanted:
                return False
            old, new = (self._left(side.desired.resources[key].content) for side in (before, after))
            if len(new) > len(old) - settled[key] or any(difference not in old for difference in new):
                return False
        others = other_environments(before, after)
        # The files may not compile in another environment, as when a variable is supplied only in CI.
        return all(old.errors or not (new.errors or old.changed_in(new)) for old, new in others)

    def _texts(self, changes: list[_Change]) -> dict[str, str]:
        documents = self._directory.documents
        edited: dict[str, JsonObject] = {}  # each file's data, by address
        defaults: JsonObject = {}
        values: JsonObject = {}
        for change in changes:
            values |= change.values
            if name := change.new_name:
                for use in change.uses:
                    data = edited.get(use.address, documents[use.address].data)
                    edited[use.address] = with_value(data, use.path, f"${{var.{name}}}")
                    defaults[name] = use.old
        settings = self._directory.settings_editor()
        settings.set_defaults(defaults)
        settings.set_all(self._directory.environment_name, "variables", values)
        texts = {documents[address].file: rewrite(documents[address], edited[address]) for address in edited}
        return texts | settings.changed_texts

    def _describe(self, change: _Change) -> Iterator[str]:
        for name, value in change.values.items():
            if change.new_name:
                yield f"{name} is {as_json(value)}, and {as_json(change.uses[0].old)} elsewhere"
            else:
                yield f"{name} is {as_json(value)}, and was {as_json(self._directory.variables[name].value)}"

    def _left(self, content: Content) -> tuple[Difference, ...]:
        """Returns the differences that are left between a resource and what this environment should get."""
        files, wanted = map(self._state.comparable, (content, self._wanted[content.key]))
        return differences(files, wanted, follow_moves=True)


def _is_single_value(found: Difference) -> bool:
    """Whether both sides are a number, a boolean or a line of text, and neither looks like a secret."""
    name = _field_name(found.path)
    parents = [step for step in found.path[:-1] if isinstance(step, str)]
    return found.kind == "changed" and all(
        isinstance(value, str | int | float)
        and "\n" not in str(value)
        and not (is_named_as_secret(name, value, parents) or secret_inside(str(value), ()))
        for value in (found.before, found.after)
    )


def _locate(data: JsonObject, path: JsonPath, spellings: Sequence[Json], value: Json) -> JsonPath | None:
    """Finds where a compiled value is written. For a short form, `path` may lead only to the mapping around it."""
    written = dig(data, *path)
    if _has_placeholders(written) or written == escape(str(value)):
        return path
    if isinstance(written, int | float) and str(written) == str(value):
        return path
    while path and not isinstance(dig(data, *path), dict | list):
        path = path[:-1]
    alike = [at for at, leaf in leaves(dig(data, *path), path) if isinstance(leaf, str) and leaf in spellings]
    return alike[0] if len(alike) == 1 else None


def _has_placeholders(written: Json) -> bool:
    return isinstance(written, str) and bool(placeholders_in(written, in_for_each=True))


def _field_name(path: JsonPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))


def _without_items(path: JsonPath) -> JsonPath:
    return path[last_index(path[:-1]) + 1 :]
