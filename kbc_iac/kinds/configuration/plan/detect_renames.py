"""Notices files and rows that were renamed by hand. An id derives from the name, and state stays with the id."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from kbc_iac.compare.equality import canonical
from kbc_iac.kinds.configuration.live import ConfigDecision
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.address import Address
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Pointer
from kbc_iac.model.refusal import Refusal

_ALLOW = "looks-renamed"
# They follow the id, or say nothing about what a configuration does.
_INCIDENTAL = (("name",), ("description",), ("disabled",), ("folder",), ("configuration", "variables_id"))


class _Look(NamedTuple):
    """What a configuration or a row is recognised by under another id. None tells nothing."""

    name: str | None = None
    content: str | None = None


class _Slot(NamedTuple):
    """One id of a configuration or a row, with what it holds now and what it will hold."""

    key: ResourceKey
    address: Address
    id: str
    before: _Look | None  # None if it is created
    after: _Look | None  # None if it is deleted

    @property
    def keeps_content(self) -> bool:
        return bool(self.before and self.after and self.before.content == self.after.content)


def rename_refusals(
    decisions: Sequence[ConfigDecision],
    unselected: Sequence[ConfigDecision],
    desired: DesiredConfigs,
    deletions: int | None,
) -> Iterator[tuple[ResourceKey, Refusal]]:
    """`deletions` is how many the plan makes, or None if --allow-deletes has allowed them."""
    selected = {decision.key for decision in decisions}
    for old, new in _renames(decisions, unselected):
        if old.after is None and new.before is None:
            if deletions is not None:
                otherwise = f"pass --allow-deletes {deletions} if it really is a replacement"
                yield old.key, _refusal(old, new, desired, otherwise)
        elif not _is_allowed(old, new, desired) and (old.key in selected or new.before):
            otherwise = f"write `allow: [{_ALLOW}]` in the file of {new.address.root} if it is no rename"
            yield old.key if old.key in selected else new.key, _refusal(old, new, desired, otherwise)


def _renames(
    decisions: Sequence[ConfigDecision], unselected: Sequence[ConfigDecision]
) -> Iterator[tuple[_Slot, _Slot]]:
    by_component: defaultdict[str, list[ConfigDecision]] = defaultdict(list)
    by_address: defaultdict[str, list[ConfigDecision]] = defaultdict(list)
    for decision in (
        *decisions,
        *(other for other in unselected if other.changes_resource),
    ):
        if not decision.address.is_part:  # variables and schedules carry no state
            by_component[decision.key.component].append(decision)
            by_address[decision.address].append(decision)
    for group in by_component.values():
        if len(group) > 1 and any(decision.intent.before for decision in group):
            yield from _moves(list(map(_config_slot, group)))
    for decision in decisions:
        yield from _moves(_row_slots(decision))
    for group in by_address.values():  # a file whose id was changed
        pairs = permutations(map(_config_slot, group), 2) if len(group) > 1 else ()
        yield from ((old, new) for old, new in pairs if old.after is None and new.before is None)


def _moves(slots: Sequence[_Slot]) -> Iterator[tuple[_Slot, _Slot]]:
    """Each id whose content, or else whose name, another id will have."""
    by_content: defaultdict[str, list[_Slot]] = defaultdict(list)
    by_name: defaultdict[str, list[_Slot]] = defaultdict(list)
    for slot in slots:
        before, after = slot.before or _Look(), slot.after or _Look()
        if after.content and after.content != before.content:
            by_content[after.content].append(slot)
        if after.name and after.name != before.name:
            by_name[after.name].append(slot)
    for old in slots:
        held = old.before or _Look()
        gaining = (*by_content.get(held.content or "", ()), *by_name.get(held.name or "", ()))
        if alike := [new for new in gaining if new.address != old.address and _is_move(old, new)]:
            yield old, max(alike, key=lambda new: new.after == held)


def _is_move(old: _Slot, new: _Slot) -> bool:
    held, staying, arriving = old.before or _Look(), old.after or _Look(), new.after or _Look()
    takes_content = held.content is not None and arriving.content == held.content
    if old.keeps_content:  # two that differ only in name and secrets, such as one extractor for each account
        return new.before is not None and takes_content and arriving == held != staying
    if held.name is not None and staying.name == held.name and arriving.name != held.name:
        return False  # a renamed file takes its name along, so this is an edit, and the other a copy
    return takes_content or not new.keeps_content


def _is_allowed(old: _Slot, new: _Slot, desired: DesiredConfigs) -> bool:
    """A rollback has no files, and undoes whatever was applied."""
    resources = filter(None, map(desired.resources.get, (old.key, new.key)))
    return any(resource.file is None or _ALLOW in resource.allow for resource in resources)


def _refusal(old: _Slot, new: _Slot, desired: DesiredConfigs, otherwise: str) -> Refusal:
    is_name_free = all(resource.address != old.address for resource in desired.resources.values())
    if old.address == new.address:
        way_out = "put the old id back in the file"
    elif old.after is None and new.before is None and is_name_free:
        way_out = f"run `kbc-iac mv {old.address} {new.address}`"
    else:
        way_out = f'write `id: "{old.id}"` in {new.address} (or in its `ids` entry, if it has one)'
    if old.after is not None and new.before is None:
        way_out += f" and make sure that {old.address} has another id"
    reason = f"This looks like a rename of {old.address} to {new.address}."
    return Refusal(
        _ALLOW,
        f"{reason} Incremental loads and the default bucket stay with the old id.",
        (way_out, otherwise),
    )


def _config_slot(decision: ConfigDecision) -> _Slot:
    intent = decision.intent
    before, after = (
        _look(config, intent.ignore) if config else None for config in (intent.before, intent.wanted)
    )
    return _Slot(decision.key, decision.address, decision.key.id, before, after)


def _row_slots(decision: ConfigDecision) -> list[_Slot]:
    before, wanted = decision.intent.before, decision.intent.wanted
    if before is None or wanted is None:
        return []

    def look(row: Row) -> _Look:
        name = "" if row.name == row.id else row.name  # a row with no name goes by its key
        return _look(Config(decision.key, name, configuration=row.configuration), ())

    old, new = ({row.id: row for row in config.rows} for config in (before, wanted))
    changed = [row_id for row_id in old | new if old.get(row_id) != new.get(row_id)]
    return [
        _Slot(
            decision.key,
            decision.address.part("rows", row_id),
            row_id,
            look(old[row_id]) if row_id in old else None,
            look(new[row_id]) if row_id in new else None,
        )
        for row_id in (changed if len(changed) > 1 else ())
    ]


def _look(config: Config, ignore: Sequence[Pointer]) -> _Look:
    if not (config.configuration or config.rows):  # an empty one is like any other
        return _Look(config.name or None)
    bare = config.with_secrets(dict.fromkeys(config.secrets))  # under a new id, a secret has no cipher yet
    return _Look(config.name or None, canonical(comparable(bare, [*ignore, *_INCIDENTAL])))
