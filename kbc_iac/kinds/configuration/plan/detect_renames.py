"""Detects files and rows that were renamed by hand. A new name gives a new id, and the state stays with the old id."""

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

_CODE = "looks-renamed"
# These fields change with the id, or say nothing about what a configuration does.
_NOT_COMPARED = (("name",), ("description",), ("disabled",), ("folder",), ("configuration", "variables_id"))


class _Signature(NamedTuple):
    """The name and content of a configuration or row, used to recognise it after its id has changed."""

    name: str | None = None  # in either field, None matches nothing
    content: str | None = None


class _IdChange(NamedTuple):
    """The id of a configuration or a row, with what is stored under it before and after the plan."""

    key: ResourceKey
    address: Address
    id: str
    before: _Signature | None  # None if it is created
    after: _Signature | None  # None if it is deleted

    @property
    def keeps_content(self) -> bool:
        return bool(self.before and self.after and self.before.content == self.after.content)


def rename_refusals(
    decisions: Sequence[ConfigDecision],
    unselected: Sequence[ConfigDecision],
    desired: DesiredConfigs,
    deletions: int | None,  # how many the plan makes, or None if --allow-deletes was passed
) -> Iterator[tuple[ResourceKey, Refusal]]:
    selected = {decision.key for decision in decisions}
    for old, new in _renames(decisions, unselected):
        if _is_replacement(old, new):
            if deletions is not None:
                otherwise = f"pass --allow-deletes {deletions} if it really is a replacement"
                yield old.key, _refusal(old, new, desired, otherwise)
        elif not _is_allowed(old, new, desired) and (old.key in selected or new.before):
            otherwise = f"write `allow: [{_CODE}]` in the file of {new.address.root} if it is no rename"
            yield old.key if old.key in selected else new.key, _refusal(old, new, desired, otherwise)


def _renames(
    decisions: Sequence[ConfigDecision], unselected: Sequence[ConfigDecision]
) -> Iterator[tuple[_IdChange, _IdChange]]:
    by_component: defaultdict[str, list[ConfigDecision]] = defaultdict(list)
    by_address: defaultdict[str, list[ConfigDecision]] = defaultdict(list)
    for decision in (*decisions, *(skipped for skipped in unselected if skipped.changes_resource)):
        if not decision.address.is_part:  # variables and schedules have no state to lose
            by_component[decision.key.component].append(decision)
            by_address[decision.address].append(decision)
    for group in by_component.values():
        if len(group) > 1 and any(decision.intent.before for decision in group):
            yield from _moves(list(map(_config_change, group)))
    for decision in decisions:
        yield from _moves(_row_changes(decision))
    for group in by_address.values():  # a file whose id was changed
        if len(group) > 1:
            pairs = permutations(map(_config_change, group), 2)
            yield from ((old, new) for old, new in pairs if _is_replacement(old, new))


def _moves(changes: Sequence[_IdChange]) -> Iterator[tuple[_IdChange, _IdChange]]:
    """Finds likely renames: yields (old, new) when the plan moves a name or content from one id to another."""
    by_content: defaultdict[str, list[_IdChange]] = defaultdict(list)
    by_name: defaultdict[str, list[_IdChange]] = defaultdict(list)
    for change in changes:
        before, after = change.before or _Signature(), change.after or _Signature()
        if after.content and after.content != before.content:
            by_content[after.content].append(change)
        if after.name and after.name != before.name:
            by_name[after.name].append(change)
    for old in changes:
        original = old.before or _Signature()
        candidates = (*by_content.get(original.content or "", ()), *by_name.get(original.name or "", ()))
        if matches := [new for new in candidates if new.address != old.address and _is_move(old, new)]:
            yield old, max(matches, key=lambda new: new.after == original)


def _is_move(old: _IdChange, new: _IdChange) -> bool:
    original, replacement, moved = (side or _Signature() for side in (old.before, old.after, new.after))
    takes_content = original.content is not None and moved.content == original.content
    if old.keeps_content:  # two can differ only in name and secrets, such as one extractor for each account
        return new.before is not None and takes_content and moved == original != replacement
    if original.name is not None and replacement.name == original.name and moved.name != original.name:
        return False  # a rename would move the name too, so `old` was edited and `new` is a copy
    return takes_content or not new.keeps_content


def _is_replacement(old: _IdChange, new: _IdChange) -> bool:
    """Whether the plan deletes the old id and creates the new one."""
    return old.after is None and new.before is None


def _is_allowed(old: _IdChange, new: _IdChange, desired: DesiredConfigs) -> bool:
    """Says whether the old or the new file has `allow: [looks-renamed]`. A rollback is always allowed."""
    resources = filter(None, map(desired.resources.get, (old.key, new.key)))
    return any(resource.file is None or _CODE in resource.allow for resource in resources)


def _refusal(old: _IdChange, new: _IdChange, desired: DesiredConfigs, otherwise: str) -> Refusal:
    is_name_free = all(resource.address != old.address for resource in desired.resources.values())
    if old.address == new.address:
        way_out = "put the old id back in the file"
    elif _is_replacement(old, new) and is_name_free:
        way_out = f"run `kbc-iac mv {old.address} {new.address}`"
    else:
        way_out = f'write `id: "{old.id}"` in {new.address} (or in its `ids` entry, if it has one)'
    if old.after is not None and new.before is None:
        way_out += f" and make sure that {old.address} has another id"
    reason = f"This looks like a rename of {old.address} to {new.address}."
    reason += " Incremental loads and the default bucket stay with the old id."
    return Refusal(_CODE, reason, (way_out, otherwise))


def _config_change(decision: ConfigDecision) -> _IdChange:
    intent = decision.intent
    before = _signature(intent.before, intent.ignore) if intent.before else None
    after = _signature(intent.wanted, intent.ignore) if intent.wanted else None
    return _IdChange(decision.key, decision.address, decision.key.id, before, after)


def _row_changes(decision: ConfigDecision) -> list[_IdChange]:
    before, wanted = decision.intent.before, decision.intent.wanted
    if before is None or wanted is None:
        return []

    def signature(row: Row | None) -> _Signature | None:
        if row is None:
            return None
        name = "" if row.name == row.id else row.name  # a row without a name is given its key as one
        return _signature(Config(decision.key, name, configuration=row.configuration), ())

    old, new = ({row.id: row for row in config.rows} for config in (before, wanted))
    pairs = {row_id: (old.get(row_id), new.get(row_id)) for row_id in old | new}
    changed = [row_id for row_id, (old_row, new_row) in pairs.items() if old_row != new_row]
    if len(changed) < 2:  # a rename changes two ids
        return []
    return [
        _IdChange(decision.key, decision.address.part("rows", row_id), row_id, *map(signature, pairs[row_id]))
        for row_id in changed
    ]


def _signature(config: Config, ignore: Sequence[Pointer]) -> _Signature:
    if not (config.configuration or config.rows):  # all empty configurations are alike
        return _Signature(config.name or None)
    blanked = config.with_secrets(dict.fromkeys(config.secrets))  # under a new id, a secret has no cipher yet
    return _Signature(config.name or None, canonical(comparable(blanked, [*ignore, *_NOT_COMPARED])))
