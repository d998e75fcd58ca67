"""Groups environments by what their plans have in common, so that a report shows a shared change only once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from kbc_iac.model.json_values import serialized
from kbc_iac.model.plan import Drift, ShownChange
from kbc_iac.render.summary import field_differences
from kbc_iac.syntax.printable_text import counted

ChangeKey: TypeAlias = tuple[str, str]  # an address, and a text that describes what changes there
_Item = TypeVar("_Item")


class Group(NamedTuple, Generic[_Item]):
    """A change, drift or finding, with every environment that has it."""

    first: _Item  # as the first of these environments has it
    by_environment: dict[str, _Item]


def group_items(
    by_environment: Mapping[str, Iterable[_Item]],
    key: Callable[[_Item], Hashable] = lambda item: item,
    *,
    keep_order: bool = False,
) -> list[Group[_Item]]:
    """Groups the items that are the same in several environments. By default, the most widely shared come first."""
    groups: dict[Hashable, Group[_Item]] = {}
    for environment, items in by_environment.items():
        for item in items:
            groups.setdefault(key(item), Group(item, {})).by_environment[environment] = item
    return sorted(groups.values(), key=lambda group: 0 if keep_order else -len(group.by_environment))


def change_key(item: ShownChange | Drift) -> ChangeKey:
    """Returns a key for comparing changes across environments. It ignores the resource's id and unchanged fields."""
    differences = field_differences(item.comparison)
    diff = [[field.kind, field.path, field.before, field.after] for field in differences]
    what_happens = [item.kind] if isinstance(item, Drift) else [item.action, _reasons(item)]
    return item.address, serialized([*what_happens, diff])


def _reasons(change: ShownChange) -> list[str]:
    """Leaves out the ways out, which name the environment. The report shows those of the first."""
    return [refusal.reason for refusal in change.refusals]


def summarize_environments(
    changes: Mapping[str, Sequence[ChangeKey]], noun: str
) -> Iterator[tuple[list[str], str]]:
    """Groups the environments that have identical changes, and yields each group with a short description.

    For example `(["a", "b"], "the same 3 changes")` for the largest group, then `(["c"], "1 more")` compared with it.
    """
    groups = group_items({name: [frozenset(keys)] for name, keys in changes.items()})
    usual = groups[0].first if groups and len(groups[0].by_environment) > 1 else frozenset()
    for group in groups:
        names = list(group.by_environment)
        keys = group.first
        if not keys:
            yield names, f"no {noun}s"
        elif keys != usual and _addresses(keys) & _addresses(usual):
            yield names, _compare_with_usual(keys, usual)
        elif len(names) == 1:
            yield names, counted(len(keys), noun)
        else:
            yield names, f"the same {noun if len(keys) == 1 else counted(len(keys), noun)}"


def _compare_with_usual(keys: frozenset[ChangeKey], usual: frozenset[ChangeKey]) -> str:
    """Says how some environments' changes differ from the most common set of changes: "2 more, 1 different"."""
    extra, missing = keys - usual, usual - keys
    different = len(_addresses(extra) & _addresses(missing))
    counts = {"more": len(extra) - different, "fewer": len(missing) - different, "different": different}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def _addresses(keys: Iterable[ChangeKey]) -> set[str]:
    return {address for address, _ in keys}
