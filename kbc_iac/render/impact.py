"""Words a plan's impact, for the terminal and for Markdown alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import Place, location
from kbc_iac.model.impact import Impact, Reader
from kbc_iac.model.plan import ShownPlan
from kbc_iac.syntax.printable_text import counted, short_list

# These limits never hide a table that loses something, nor its readers.
_TABLES_SHOWN = 10
_READERS_SHOWN = 8
_NAMES_SHOWN = 3
_OWN_LOAD = "its next load fails while Storage has the column"
_WHOLE_TABLE = {
    "orphaned": "is no longer written by",
    "added": "will be written by",
    "changed": "may get other rows from",
}
_USES = {
    "may-name": ", which may name it",
    "takes-all": ", which takes every column",
    "not-analysed": ", whose SQL is not analysed",
    "trigger": ", whose trigger watches it",
}


@dataclass(frozen=True)
class ImpactEntry:
    """What happens to one table."""

    title: str
    is_alarm: bool = False  # whether it loses a column or its producer
    breaks: tuple[str, ...] = ()
    other_lines: tuple[str, ...] = ()


def impact_entries(impacts: Sequence[Impact], full: bool) -> Iterator[ImpactEntry]:
    """Yields an entry for each table and producer. Those that lose something come first, as in the plan."""
    groups: dict[object, list[Impact]] = {}
    for impact in impacts:
        groups.setdefault(_group_of(impact), []).append(impact)
    limit = len(groups) if full else max(_TABLES_SHOWN, sum(map(_loses_something, groups.values())))
    for group in list(groups.values())[:limit]:
        readers = _readers_by_name(group)
        next_runs = [f"next run: {'; '.join(runs[:_NAMES_SHOWN])}"] if (runs := group[0].next_runs) else []
        other_lines = (*_reaches(group, readers, full), *next_runs)
        breaks = tuple(_breaks(group, readers))
        yield ImpactEntry(_title(group, full), _loses_something(group), breaks, other_lines)
    if hidden := {impact.table for group in list(groups.values())[limit:] for impact in group}:
        more = counted(len(hidden), "more table")
        yield ImpactEntry(f"{more} may change but lose no column; --full lists all")


def breaks_sentence(*plans: ShownPlan) -> str | None:
    impacts = [impact for plan in plans for impact in plan.impact]
    broken = {_name(reader) for impact in impacts for reader in impact.readers if reader.breaks}
    broken.update(impact.address for impact in impacts if impact.fails_own_load)
    return f"It breaks {counted(len(broken), 'job')}: see Impact." if broken else None


def _group_of(impact: Impact) -> object:
    """A table's columns share an entry. So do a configuration's changed tables, if they have the same readers."""
    if impact.change == "changed":
        return Address(impact.address).root, frozenset(map(_name, impact.readers)), impact.next_runs
    return impact.table, impact.address


def _loses_something(group: Sequence[Impact]) -> bool:
    return group[0].change in ("dropped", "orphaned")


def _title(group: Sequence[Impact], full: bool) -> str:
    first = group[0]
    if first.column is None:
        tables = short_list([impact.table for impact in group], len(group) if full else _NAMES_SHOWN)
        has_one_producer = all(impact.address == first.address for impact in group)
        producer = first.address if has_one_producer else Address(first.address).root
        return f"{tables} {_WHOLE_TABLE[first.change]} {producer}"
    parts: list[str] = []
    for change, verb in (("dropped", "loses"), ("added", "gains")):
        if names := [f'"{impact.column}"' for impact in group if impact.change == change]:
            noun = "" if parts else "the column " if len(names) == 1 else "the columns "
            parts.append(f"{verb} {noun}{short_list(names, len(names))}")
    return f"{first.table} {' and '.join(parts)} ({_shown(first.place) or first.address})"


def _readers_by_name(group: Sequence[Impact]) -> dict[str, Reader]:
    """Lists each reader once. If it uses several of the columns, a use that breaks it comes first."""
    readers: dict[str, Reader] = {}
    uses = [reader for impact in group for reader in impact.readers]
    for reader in sorted(uses, key=lambda reader: not reader.breaks):
        readers.setdefault(_name(reader), reader)
    return readers


def _breaks(group: Sequence[Impact], readers: Mapping[str, Reader]) -> Iterator[str]:
    broken = {name: _shown(reader.place) for name, reader in readers.items() if reader.breaks}
    if any(impact.fails_own_load for impact in group):
        broken.pop(group[0].address, None)
        broken = {group[0].address: _OWN_LOAD, **broken}
    width = max(map(len, broken), default=0)
    return (f"breaks  {name:{width}}  {why}".rstrip() for name, why in broken.items())


def _reaches(group: Sequence[Impact], readers: Mapping[str, Reader], full: bool) -> Iterator[str]:
    reached = [(name, reader) for name, reader in readers.items() if not reader.breaks]
    limit = len(reached) if full or _loses_something(group) else _READERS_SHOWN
    for name, reader in reached[:limit]:
        is_stale = group[0].change == "orphaned" and reader.use == "reads"
        how = ", which gets stale rows" if is_stale else _USES.get(reader.use, "")
        is_in_doubt = reader.place and reader.use in ("may-name", "not-analysed")
        yield f"reaches {name}{how}" + (f" ({_shown(reader.place)})" if is_in_doubt else "")
    if reached[limit:]:
        yield f"reaches {len(reached) - limit:,} more"


def _name(reader: Reader) -> str:
    key = "/".join(filter(None, [reader.component, reader.id, reader.row]))
    return reader.address or f"{key} (not managed)"


def _shown(place: Place | None) -> str:
    return location(place) if place else ""
