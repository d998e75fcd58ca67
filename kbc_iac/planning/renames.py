"""Notices files and rows that were renamed by hand. An id derives from the name, and state stays with the id."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbc_iac.comparing.equality import canonical, comparable
from kbc_iac.model.config import Config, ConfigKey, Row
from kbc_iac.model.desired import Desired, file_address
from kbc_iac.model.values import Pointer
from kbc_iac.planning.decisions import Decision

# They follow the id, or say nothing about what a configuration does.
_INCIDENTAL = (("name",), ("description",), ("folder",), ("configuration", "variables_id"))

_Traits = frozenset[tuple[str, str]]  # what it is recognised by: its name and its content


class _Slot(NamedTuple):
    """One id of a configuration or a row, with what it holds now and what it will hold."""

    key: ConfigKey
    address: str
    id: str
    before: _Traits | None  # None if it is created
    after: _Traits | None  # None if it is deleted


def rename_refusals(
    decisions: Sequence[Decision], desired: Desired, deletions: int
) -> Iterator[tuple[ConfigKey, str]]:
    by_component: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        if file_address(decision.address) == decision.address:  # variables and schedules carry no state
            by_component[decision.key.component].append(decision)
    groups = [list(map(_config_slot, group)) for group in by_component.values() if _may_rename(group)]
    for slots in [*groups, *map(_row_slots, decisions)]:
        for old, new in _moves(slots):
            yield old.key, _explained(new.address, _way_out(old, new, desired), deletions)
    deleted = {decision.address: decision.key for decision in decisions if decision.action == "delete"}
    for decision in decisions:
        address = decision.address
        if decision.action == "create" and address in deleted and address == file_address(address):
            yield deleted[address], _explained(address, "Put the old id back in the file", deletions)


def _moves(slots: Sequence[_Slot]) -> Iterator[tuple[_Slot, _Slot]]:
    """What one id holds now is more like what another will hold than like its own future or the other's past."""
    gaining: defaultdict[tuple[str, str], list[_Slot]] = defaultdict(list)
    for slot in slots:
        for trait in (slot.after or frozenset()).difference(slot.before or ()):
            gaining[trait].append(slot)
    for old in slots:
        held = old.before or frozenset()
        kept = held.intersection(old.after or ())
        # With its content still under the old id, a new one that takes only its name is just a copy.
        alike = [
            new
            for trait in sorted(held - kept)
            for new in gaining[trait]
            if new.address != old.address
            and kept <= (new.after or kept)
            and not (new.before is None and any(kind == "content" for kind, _ in kept))
        ]
        if alike:
            yield old, max(alike, key=lambda new: len(held.intersection(new.after or ())))


def _way_out(old: _Slot, new: _Slot, desired: Desired) -> str:
    is_name_free = all(resource.address != old.address for resource in desired.resources.values())
    if old.after is None and new.before is None and is_name_free:
        return f"Run `kbc-iac mv {old.address} {new.address}`"
    way_out = f'Write `id: "{old.id}"` in {new.address} (or in its `ids` entry, if it has one)'
    is_taken = old.after is not None and new.before is None
    return f"{way_out}, and make sure that {old.address} has another id" if is_taken else way_out


def _explained(address: str, way_out: str, deletions: int) -> str:
    return (
        f"This looks like a rename to {address}. Incremental loads and the default bucket stay with the old id. "
        f"{way_out}, or pass --allow-deletes {deletions} if it really is a replacement."
    )


def _may_rename(decisions: Sequence[Decision]) -> bool:
    """Spares most plans the comparison: it takes an old name that is given up, or that another will have too."""
    names = [decision.intent.wanted.name for decision in decisions if decision.intent.wanted]
    return len(set(names)) < len(names) or any(
        before.name != (wanted and wanted.name)
        for before, wanted in ((decision.intent.before, decision.intent.wanted) for decision in decisions)
        if before
    )


def _config_slot(decision: Decision) -> _Slot:
    intent = decision.intent
    before, after = (
        _traits(config, intent.ignore) if config else None for config in (intent.before, intent.wanted)
    )
    return _Slot(decision.key, decision.address, decision.key.id, before, after)


def _row_slots(decision: Decision) -> list[_Slot]:
    before, wanted = decision.intent.before, decision.intent.wanted
    if before is None or wanted is None:
        return []

    def traits(row: Row | None) -> _Traits | None:
        return _traits(Config(decision.key, row.name, configuration=row.configuration), ()) if row else None

    old, new = ({row.id: row for row in config.rows} for config in (before, wanted))
    return [
        _Slot(decision.key, f"{decision.address}.rows.{at}", at, traits(old.get(at)), traits(new.get(at)))
        for at in old | new
        if old.get(at) != new.get(at)
    ]


def _traits(config: Config, ignore: Sequence[Pointer]) -> _Traits:
    traits = [("name", config.name)] if config.name else []
    if config.configuration or config.rows:  # an empty one is like any other
        bare = config.with_secrets(
            dict.fromkeys(config.secrets)
        )  # under a new id, a secret has no cipher yet
        traits.append(("content", canonical(comparable(bare, [*ignore, *_INCIDENTAL]))))
    return frozenset(traits)
