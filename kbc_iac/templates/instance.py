"""An instance of a module, and the values that pass into and out of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from kbc_iac.model.address import Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import InstanceName
from kbc_iac.model.json_values import Json


@dataclass(frozen=True, eq=False)
class Instance:
    address: Address  # `module.shop`; an instance `eu` inside that one is `module.shop-eu`
    key: str  # the value of ${module.key}, from which ids derive. After a rename, it is still the old key
    folder: str  # of the module
    file: str  # the file with `kind: module`
    parent: "Instance | None" = field(repr=False)

    @cached_property
    def name(self) -> InstanceName:
        chain = list(self.and_parents())
        inside = tuple(str(outer.address) for outer in chain[1:])
        return InstanceName(str(self.address), chain[-1].file, inside)

    def and_parents(self) -> Iterator["Instance"]:
        yield self
        if self.parent:
            yield from self.parent.and_parents()

    def own_address(self, address: str) -> str:
        """Returns the address as the module writes it: `config.db` for `config.shop-db`."""
        return address.replace(f".{self.address.key}-", ".", 1)


def full_address(instance: Instance | None, written: str) -> Address:
    """Returns an address as the project sees it: `config.shop-db` for `config.db` in the instance `shop`."""
    written = normalize_accents(written)
    return Address(written.replace(".", f".{instance.address.key}-", 1) if instance else written)


def key_for_ids(instance: Instance | None, address: Address) -> str:
    """Returns the key from which a file's ids derive. It differs from the address's only after a rename."""
    return instance.key + address.key.removeprefix(instance.address.key) if instance else address.key


@dataclass(frozen=True)
class Passed:
    """The value of an input or an output."""

    value: Json = field(repr=False)
    sensitive: bool = False  # whether a sensitive variable went into it


class PassedSecret(str):
    """A `${secret.NAME}` that an instance has passed in. The same characters from anywhere else are plain text."""

    __slots__ = ()


class Pending(str):
    """An input or output that has a `${ref.…}` in it. Once every id is known, `fill` returns its value."""

    __slots__ = ("fill",)
    fill: Callable[[], Json]

    @classmethod
    def of(cls, text: str, fill: Callable[[], Json]) -> Self:
        pending = cls(text)
        pending.fill = fill
        return pending

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Lets a plan be pickled, as between processes. By then it has been filled in."""
        return str, (str(self),)
