"""Nothing is written on trust: the edited files are compiled, and must give what was meant."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from kbc_iac.compare.equality import same
from kbc_iac.compare.mask_secrets import DISTINCTIVE_LENGTH, SENSITIVE, Masker, sensitive_scalars
from kbc_iac.engine.load.parse_files import included_files
from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.load.file_kinds import LAYOUT
from kbc_iac.kinds.configuration.normal_form import comparable, ignored_in
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.json_values import leaves, serialized
from kbc_iac.pulling.directory import Directory, changed_resources
from kbc_iac.pulling.editing.settings import SettingsEditor
from kbc_iac.pulling.edits import Edit, Editor
from kbc_iac.pulling.merging import is_enabled_schedule, kept, switched_off
from kbc_iac.pulling.renaming import Address, definition_path
from kbc_iac.settings.settings_form import SETTINGS_FILE
from kbc_iac.syntax.read.document import parse_document

_TAILORED = re.compile("environments|for_each|overrides")


class Fault(NamedTuple):
    address: str  # of the resource whose edit is to blame
    reason: str
    key: ResourceKey | None = None  # the configuration that came out wrong


def still_used(editor: Editor, live: LiveConfigs) -> Iterator[tuple[str, KbcIacError]]:
    """What was deleted outside, and cannot leave the files while others in them refer to it."""
    remaining = editor.catalog.configs
    gone = editor.before.configs.keys() - remaining.keys()
    producers = Producers(gone)
    for user, config in remaining.items() if gone else ():
        for key in gone & ({link.target for link in links(config, remaining)} | producers.read_by(config)):
            resource = editor.before.resources[key]
            yield (
                file_address(resource.address),
                kept(
                    resource,
                    f"{editor.catalog.addresses[user]} refers to it",
                    is_deleted=key not in live.resources,
                ),
            )


def all_texts(directory: Directory, editor: Editor) -> dict[str, str | None]:
    """Of every edit together, with what follows from them for code files and for kbc-iac.toml."""
    edits = editor.edits.values()
    texts = {file: text for edit in edits for file, text in edit.texts.items()}
    texts |= dict.fromkeys(_unused_files(directory, [edit for edit in edits if not edit.is_new], texts))
    settings = _settings_text(directory, editor, texts)
    return texts if settings == directory.settings_text else {**texts, SETTINGS_FILE: settings}


def faults(before: Directory, after: Directory, editor: Editor) -> list[Fault]:
    edits = editor.edits
    if not edits:
        return []
    if leaks := list(_leaks(before, editor)):
        return leaks
    owners = {file: addresses[0] for file, addresses in before.users.items()}
    owners |= {file: edit.address for edit in edits.values() for file in edit.texts}
    if mistakes := _mistakes(after) or list(_broken_elsewhere(before, after)):
        if not all(one.file in owners for one in mistakes):
            raise KbcIacError(*mistakes)
        return [
            fault
            for one in mistakes
            for fault in _blame(owners[str(one.file)], one.message, None, before, edits)
        ]
    found = []
    for key, address in editor.catalog.addresses.items():
        if not _is_as_meant(after.desired.resources.get(key), editor.catalog.configs[key], before):
            old = before.desired.resources.get(key)
            definer = before.definer(old) if old else file_address(address)
            found += _blame(definer, f"no edit of its file gives {address} exactly", key, before, edits)
    for then, now in zip(before.others, after.others, strict=True) if editor.manner.as_override else ():
        for resource in _changed(then, now) or ():
            definer = (then if resource.content.key in then.desired.resources else now).definer(resource)
            reason = f"{resource.address} would change in {then.environment_name} too"
            found += _blame(definer, reason, None, before, edits)
    return found


def reached(before: Directory, after: Directory) -> Iterator[str]:
    """The other environments that the new texts change, or may change."""
    for then, now in zip(before.others, after.others, strict=True):
        if _changed(then, now) != []:
            yield then.environment_name


def _leaks(directory: Directory, editor: Editor) -> Iterator[Fault]:
    """The edits that would write out a sensitive value, or the one that has taken its place in Keboola."""
    values = [one for one in sensitive_scalars(directory.desired.sensitive) if len(one) >= DISTINCTIVE_LENGTH]
    masker, files = Masker({"values": values}), directory.sources.files
    for edit in editor.edits.values() if values else ():
        for key in editor.before.members.get(edit.address, ()):
            masker.learn([one.configs[key] for one in (editor.before, editor.catalog) if key in one.configs])
        old = [files.text(file) for file in edit.texts if file in directory.users]
        old += (serialized(directory.variables[name].value) for name in edit.variables)
        new = [*filter(None, edit.texts.values()), *map(serialized, edit.variables.values())]
        then, now = (masker.text("\n".join(texts)).count(SENSITIVE) for texts in (old, new))
        if now > then:
            yield Fault(edit.address, "the value of a sensitive variable would be written out")


def _changed(before: Directory, after: Directory) -> list[ConfigResource] | None:
    """None where the files do not compile, as when a variable is supplied only in CI."""
    if _mistakes(before) or _mistakes(after):
        return None
    return changed_resources(before.desired, after.desired)


def _mistakes(directory: Directory) -> list[Diagnostic]:
    try:
        _ = directory.desired
    except KbcIacError as failure:
        return [one for one in failure.diagnostics if one.severity == "error"]
    return []


def _broken_elsewhere(before: Directory, after: Directory) -> Iterator[Diagnostic]:
    """Only files that differ by environment can compile here and fail there."""
    if any(_TAILORED.search(document.text) for document in after.sources.resources.values()):
        for then, now in zip(before.others, after.others, strict=True):
            if (mistakes := _mistakes(now)) and not _mistakes(then):
                for one in mistakes:
                    yield replace(one, message=f"it would break {now.environment_name}: {one.message}")


def _is_as_meant(resource: ConfigResource | None, meant: Config, directory: Directory) -> bool:
    if resource is None:
        return False
    if directory.environment.schedules == "off" and is_enabled_schedule(meant):
        meant = switched_off(meant)
    ignore = ignored_in(resource)
    return same(comparable(resource.content, ignore), comparable(meant, ignore))


def _blame(
    address: str, reason: str, key: ResourceKey | None, directory: Directory, edits: Mapping[str, Edit]
) -> list[Fault]:
    """The edits that can have spoilt this resource: through what it shares, then its own, then any."""
    if address not in directory.sources.resources:
        return [Fault(address, reason, key)]
    files = {directory.sources.resources[address].file, *directory.includes[address]}
    text = "".join(map(directory.sources.files.text, files))
    others = [edit for edit in edits.values() if edit.address != address and not edit.is_new]
    if sharing := list(_sharing(others, address, files, text)):
        return sharing
    if address in edits:
        own = list(_sharing([replace(edits[address], texts={})], f"another place in {address}", files, text))
        return own or [Fault(address, reason, key)]
    named = [edit for edit in others if edit.address in text] or list(edits.values())
    return [Fault(edit.address, f"{address} depends on what it would change") for edit in named]


def _sharing(edits: Iterable[Edit], user: str, files: set[str], text: str) -> Iterator[Fault]:
    for edit in edits:
        variables = [f"${{var.{name}}}" for name in edit.variables]
        for shared in [one for one in variables if one in text] + sorted(files & edit.texts.keys()):
            yield Fault(edit.address, f"the value comes from {shared}, and {user} would change with it")


def _unused_files(directory: Directory, edits: list[Edit], texts: Mapping[str, str | None]) -> set[str]:
    if not edits:
        return set()
    includes, files = dict(directory.includes), directory.sources.files.with_texts(texts)
    for edit in edits:
        text = texts.get(edit.file, directory.sources.resources[edit.address].text)
        includes[edit.address] = (
            set() if text is None else included_files(parse_document(text, edit.file), files, LAYOUT)
        )
    return set().union(*directory.includes.values()) - set().union(*includes.values())


def _settings_text(directory: Directory, editor: Editor, texts: Mapping[str, str | None]) -> str:
    settings, environment = SettingsEditor(directory.settings_text), directory.environment
    accepted = dict(environment.accepted_ciphers)
    for edit in editor.edits.values():
        for name, value in edit.variables.items():
            # TOML has no null. The variable stays, and so the edit is found wanting.
            if all(leaf is not None for _, leaf in leaves(value)):
                settings.set(environment.name, "variables", name, value)
        for name, digest in edit.accepted:
            accepted[name] = list(dict.fromkeys([*accepted.get(name, ()), digest]))
            settings.set(environment.name, "accepted_ciphers", name, accepted[name])
    if gone := editor.before.ids.keys() - editor.catalog.ids.keys():
        sources = directory.sources.with_texts(texts)
        # What is only left out here keeps its ids elsewhere, and so do its parts.
        defined = tuple(
            f"{one}." for one in gone if definition_path(sources, Address(*one.rsplit(".", 1))) is not None
        )
        settings.rename_ids(dict.fromkeys(gone), only_in=environment.name)
        settings.rename_ids({one: None for one in gone if not f"{one}.".startswith(defined)})
    return settings.text
