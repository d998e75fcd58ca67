"""Checks a pull's edits before anything is written: the edited files must compile to the intended resources."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kbc_iac.compare.equality import same
from kbc_iac.compare.mask_secrets import DISTINCTIVE_LENGTH, SENSITIVE, Masker, sensitive_scalars
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.edit_files import Attempt
from kbc_iac.engine.pull.merge_with_live import stays_in_files
from kbc_iac.engine.pull.pull_progress import FileEdit
from kbc_iac.model.address import MODULE
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.json_values import serialized

_DIFFERS_BY_ENVIRONMENT = re.compile("environments|for_each|overrides|module")


class BadEdit(NamedTuple):
    address: str  # of the file whose edit is to blame
    reason: str
    key: ResourceKey | None = None  # the resource that came out wrong


def deleted_but_used(attempt: Attempt) -> Iterator[tuple[str, Diagnostic]]:
    """Yields a conflict for each resource that the pull would remove from the files while another still uses it."""
    state = attempt.state
    remaining = attempt.after.contents
    if not (gone := attempt.before.contents.keys() - remaining.keys()):
        return
    for user, content in remaining.items():
        for key in gone & state.pullers[user.kind].uses(content, remaining):
            resource = state.resources[key]
            reason = f"{attempt.after.addresses[user]} refers to it"
            problem = stays_in_files(state.pullers[key.kind], resource, reason, is_live=key in state.live)
            yield resource.address.root, problem


def find_bad_edits(attempt: Attempt, after: Directory) -> list[BadEdit]:
    if not attempt.edits:
        return []
    for check in (_leaks, _compile_errors, _wrong_results, _spread_inputs):
        if bad_edits := list(check(attempt, after)):
            return bad_edits
    return []


def changed_environments(before: Directory, after: Directory) -> Iterator[str]:
    """Yields the names of the other environments that the edits change, or in which the files do not compile."""
    for old, new in other_environments(before, after):
        if old.errors or new.errors or old.changed_in(new):
            yield old.environment_name


def other_environments(before: Directory, after: Directory) -> Iterator[tuple[Directory, Directory]]:
    return zip(before.in_other_environments, after.in_other_environments, strict=True)


def _leaks(attempt: Attempt, after: Directory) -> Iterator[BadEdit]:
    """Yields the edits that would write out a sensitive value, or the value that has replaced it in Keboola."""
    directory = attempt.state.directory
    sensitive = sensitive_scalars(directory.desired.sensitive)
    values = [value for value in sensitive if len(value) >= DISTINCTIVE_LENGTH]
    if not values:
        return
    masker = Masker({"values": values})
    sides = (attempt.before.contents, attempt.after.contents)
    for edit in attempt.edits.values():
        for key in attempt.before.by_file.get(edit.address, ()):
            masker.learn([contents[key] for contents in sides if key in contents])
        old = [directory.files.text(file) for file in edit.texts if file in directory.users]
        old += (serialized(directory.variables[name].value) for name in edit.variables)
        new = [*filter(None, edit.texts.values()), *map(serialized, edit.variables.values())]
        if masker.text("\n".join(new)).count(SENSITIVE) > masker.text("\n".join(old)).count(SENSITIVE):
            yield BadEdit(edit.address, "the value of a sensitive variable would be written out")


def _compile_errors(attempt: Attempt, after: Directory) -> Iterator[BadEdit]:
    before = attempt.state.directory
    errors = list(after.errors)
    # Only files that differ by environment can compile here and fail there.
    if not errors and any(_DIFFERS_BY_ENVIRONMENT.search(file.text) for file in after.documents.values()):
        for old, new in other_environments(before, after):
            if new.errors and not old.errors:
                start = f"it would break {new.environment_name}"
                errors += (replace(problem, message=f"{start}: {problem.message}") for problem in new.errors)
    if not errors:
        return
    owners = {file: addresses[0] for file, addresses in before.users.items()}
    owners |= {file: edit.address for edit in attempt.edits.values() for file in edit.texts}
    files = [problem.instance.file if problem.instance else str(problem.file) for problem in errors]
    if not all(file in owners for file in files):
        raise KbcIacError(*errors)
    for file, problem in zip(files, errors, strict=True):
        # An instance's file serves several edits. One that removes a resource is to blame if the error names that.
        removals = (address for address in attempt.edits if not attempt.after.by_file.get(address))
        if removed := next((address for address in removals if f'"{address}' in problem.message), None):
            yield BadEdit(removed, f"{problem.file} still refers to it")
        else:
            yield from _blame(attempt, BadEdit(owners[file], problem.message))


def _wrong_results(attempt: Attempt, after: Directory) -> Iterator[BadEdit]:
    state = attempt.state
    rules = {kind: puller.rules_for(after) for kind, puller in state.pullers.items()}
    for key, address in attempt.after.addresses.items():
        if resource := after.desired.resources.get(key):
            meant, _ = state.pullers[key.kind].apply_settings(resource, attempt.after.contents[key])
            comparable = partial(rules[key.kind].comparable, ignore=rules[key.kind].ignored_paths(key))
            if same(comparable(resource.content), comparable(meant)):
                continue
        yield from _blame(attempt, BadEdit(address.root, f"{address} would not match Keboola exactly", key))
    yield from _side_effects(attempt, after)


def _side_effects(attempt: Attempt, after: Directory) -> Iterator[BadEdit]:
    """Yields the edits that change a kind that is not pulled or, with --as-override, another environment."""
    state = attempt.state
    pairs = [(state.directory, after)]
    if state.as_override:
        pairs += other_environments(state.directory, after)
    for old, new in pairs:
        if old.errors or new.errors:  # as when another environment has a variable that only CI supplies
            continue
        for resource in old.changed_in(new):
            key = resource.content.key
            if old is not state.directory or key.kind not in state.pullers:
                owner = (old if key in old.desired.resources else new).defined_in(resource)
                file = resource.address.root if resource.address.root in attempt.edits else owner
                reason = f"{resource.address} would change in {old.environment_name} too"
                yield from _blame(attempt, BadEdit(file, reason))


def _spread_inputs(attempt: Attempt, after: Directory) -> Iterator[BadEdit]:
    """Yields the edits that set an input with more uses in another environment, as in a file that only dev has."""
    if not (setters := [edit.address for edit in attempt.edits.values() if edit.sets_inputs]):
        return
    for old, new in other_environments(attempt.state.directory, after):
        is_unknown = old.errors or new.errors
        if is_unknown or any(item.address.root not in attempt.edits for item in old.changed_in(new)):
            reason = f"an input has other uses in {old.environment_name}"
            yield from (BadEdit(address, reason) for address in setters)


def _blame(attempt: Attempt, result: BadEdit) -> list[BadEdit]:
    """Finds the edits to blame for a wrong file. Checks edits to shared variables and included files first."""
    directory = attempt.state.directory
    edits = attempt.edits
    address = result.address
    if address not in directory.documents and address not in attempt.before.by_file:
        return [result]
    owner = directory.file_of(address)
    files = {directory.documents[owner].file, *directory.includes[owner]}
    text = "".join(map(directory.files.text, files))
    if f"${{ref.{MODULE}." in text:  # an output may pass on any instance's variable or input
        files |= {file.file for name, file in directory.documents.items() if name.startswith(f"{MODULE}.")}
        text = "".join(map(directory.files.text, files))

    def through_shared(edit: FileEdit, user: str) -> list[BadEdit]:
        variables = [f"${{var.{name}}}" for name in edit.variables]
        sources = [variable for variable in variables if variable in text]
        if edit.sets_inputs and edit.file in files:
            sources.append("an input")
        sources += sorted(files & edit.texts.keys() - {edit.file})
        reasons = (f"the value comes from {source}, and {user} would change with it" for source in sources)
        return [BadEdit(edit.address, reason) for reason in reasons]

    others = [edit for edit in edits.values() if edit.address != address and not edit.is_new]
    if blamed := [bad for edit in others for bad in through_shared(edit, address)]:
        return blamed
    if address in edits:
        return through_shared(replace(edits[address], texts={}), f"another place in {address}") or [result]
    suspects = [edit for edit in others if edit.address in text or edit.file in files] or list(edits.values())
    return [BadEdit(edit.address, f"{address} depends on what the edit would change") for edit in suspects]
