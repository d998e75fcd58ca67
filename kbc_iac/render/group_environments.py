"""What the plans of several environments have in common, and how the outliers differ."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from kbc_iac.model.json_values import serialized
from kbc_iac.model.plan import Drift, ShownChange
from kbc_iac.render.summary import field_differences
from kbc_iac.syntax.printable_text import counted

Subject: TypeAlias = ShownChange | Drift
Likeness: TypeAlias = tuple[str, str]  # what it is about, and what happens there
_Item = TypeVar("_Item")


@dataclass
class Shared(Generic[_Item]):
    """One thing, as each environment that has it has it."""

    by_environment: dict[str, _Item] = field(default_factory=dict)

    @property
    def first(self) -> _Item:
        return next(iter(self.by_environment.values()))


def distinct(
    items: Mapping[str, Iterable[_Item]], likeness: Callable[[_Item], Hashable]
) -> list[Shared[_Item]]:
    """Each once, the most widespread first. `items` are by environment."""
    found: dict[Hashable, Shared[_Item]] = {}
    for environment, own in items.items():
        for item in own:
            found.setdefault(likeness(item), Shared()).by_environment[environment] = item
    return sorted(found.values(), key=lambda shared: -len(shared.by_environment))


def likeness(subject: Subject) -> Likeness:
    """Its address, and what happens there. Ids and names stay out of it, since twins have their own."""
    diff = [[one.kind, one.path, one.before, one.after] for one in field_differences(subject.comparison)]
    if isinstance(subject, Drift):
        return subject.address, serialized([subject.kind, diff])
    return subject.address, serialized([subject.action, subject.blocked, diff])


def cohorts(subjects: Mapping[str, Sequence[Likeness]], noun: str) -> Iterator[tuple[list[str], str]]:
    """Environments with identical subjects, the largest cohort first, each with words for what it has."""
    sets = {environment: [frozenset(own)] for environment, own in subjects.items()}
    found = distinct(sets, lambda one: one)
    usual = found[0].first if found and len(found[0].by_environment) > 1 else frozenset()
    for cohort in found:
        names, own = list(cohort.by_environment), cohort.first
        if not own:
            yield names, f"no {noun}s"
        elif own != usual and _addresses(own) & _addresses(usual):
            yield names, _against(own, usual)
        else:
            yield names, f"{'the same ' if len(names) > 1 else ''}{counted(len(own), noun)}"


def _against(own: frozenset[Likeness], usual: frozenset[Likeness]) -> str:
    only_here, not_here = own - usual, usual - own
    different = len(_addresses(only_here) & _addresses(not_here))
    counts = {"more": len(only_here) - different, "fewer": len(not_here) - different, "different": different}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def _addresses(likenesses: Iterable[Likeness]) -> set[str]:
    return {address for address, _ in likenesses}
