"""Maps each address to its id in Keboola. It is filled before references are resolved, so file order never matters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, fatal
from kbc_iac.model.json_values import JsonPath
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.did_you_mean import Suggestions
from kbc_iac.templates.instance import Instance, full_address, key_for_ids


class RefTarget(NamedTuple):
    """What an address names in Keboola: a resource, or a part inside a resource."""

    key: ResourceKey
    part_id: str | None = None

    @property
    def id(self) -> str:
        return self.key.id if self.part_id is None else self.part_id

    def with_id(self, new_id: str) -> "RefTarget":
        key, part_id = self
        return type(self)(key, new_id) if part_id else type(self)(key._replace(id=new_id))

    def attribute(self, address: str, name: str) -> str:
        """Returns the value of a reference that ends in something other than `.id`. Raises unless overridden."""
        message = f"{address} has no `{name}`"
        raise fatal("invalid-reference", message, f"use ${{ref.{address}.id}}")

    def __str__(self) -> str:
        return str(self.key) if self.part_id is None else f'the part "{self.part_id}"'


class Definition(NamedTuple):
    """The place in a file that defines an address."""

    address: Address
    report: FileReport
    path: JsonPath = ()

    @property
    def key(self) -> str:
        """The key from which the file's id derives."""
        return key_for_ids(self.report.instance, self.address)


class AddressBook:
    def __init__(self, settings: Settings, environment: Environment, unreadable: frozenset[str]) -> None:
        self._settings = settings
        self._environment = environment
        self._pinned = {normalize_accents(address): pinned for address, pinned in environment.ids.items()}
        self._targets: dict[str, RefTarget] = {}
        self._definitions: dict[RefTarget, Definition] = {}
        self._suggestions = Suggestions()
        # An address in these sets covers its parts too, and `config.api-*` covers every copy from a `for_each`.
        self.unreadable = set(unreadable)  # files with errors, which explain why an address is unknown
        self.absent: set[str] = set()  # what the files define only for other environments
        self.unlisted: set[str] = set()  # parts that are never added here, but that `ids` may name
        self.files: dict[str, Instance | None] = {}  # each file or copy, and the instance that makes it

    @property
    def ids(self) -> object:
        """A value for comparing two environments: if it is equal, every reference resolves the same way in both."""
        return self._targets, self.absent, self.unreadable

    def __contains__(self, address: str) -> bool:
        return address in self._targets

    def __getitem__(self, address: str) -> RefTarget:
        return self.look_up(address)

    def look_up(self, address: str, *kinds: str) -> RefTarget:
        """Looks up an address, and raises if it is unknown. If its file is already reported, the error is empty.

        If `kinds` are given, the error suggests only an address of one of them.
        """
        address = normalize_accents(address)
        if address in self._targets:
            return self._targets[address]
        if _is_covered(address, self.unreadable):
            raise KbcIacError
        self.refuse_absent(address, f'"{address}"')
        raise fatal("unknown-address", f'no file defines "{address}"', self._hint(address, kinds))

    def seen_from(self, instance: Instance | None, written: str) -> Address:
        """Returns the project's address for one that a file has written. A module can name only its own resources."""
        address = full_address(instance, written)
        if instance is None or self._is_made_by(instance, address.root):
            return address
        if address.root not in self.files and self.is_explained(address):
            return address  # looking it up says why it is not there
        own = (instance.own_address(file) for file in self.files if self._is_made_by(instance, file))
        otherwise = "a module sees only its own resources; pass the id of any other as an input"
        hint = self._suggestions.hint(Address(written).root, own, otherwise)
        raise fatal("unknown-address", f'the module has no file that defines "{written}"', hint)

    def is_explained(self, address: str) -> bool:
        """Says whether an unknown address is in a file that has errors, or that is meant for other environments."""
        return _is_covered(address, self.unreadable) or _is_covered(address, self.absent)

    def _is_made_by(self, instance: Instance, file: str) -> bool:
        maker = self.files.get(file)
        return maker is not None and any(outer.address == instance.address for outer in maker.and_parents())

    def find_id(self, address: str) -> str | None:
        """Returns the id of an address, or None if it is unknown. Raises if it exists only in other environments."""
        if address in self._targets:
            return self._targets[address].id
        self.refuse_absent(address, f'"{address}"')
        return None

    def refuse_absent(self, address: str, label: str) -> None:
        """Raises if the address is defined only for other environments."""
        # `config.api-*` must not cover `config.api-old` if that is a file of its own.
        if _is_covered(address, self.absent, by_wildcard=Address(address).root not in self.files):
            message = f'{label} does not exist in the environment "{self._environment.name}"'
            hint = "give what refers to it the same `environments`, or change the reference with an override"
            raise fatal("not-in-environment", message, hint)

    def id_for(self, address: str, default: str) -> str:
        """Returns the id that the environment's `ids` setting gives this address, or else the default."""
        return self._pinned.get(address, default)

    def add(
        self, definition: Definition, target: RefTarget, id_fields: tuple[str, ...] = ("id",)
    ) -> RefTarget:
        """Registers an address, and returns what it names in Keboola. An id in the `ids` setting takes priority."""
        address, report, path = definition
        if pinned := self._pinned.get(address):
            target = target.with_id(pinned)
        self._targets[address] = target
        for name in id_fields:
            if (*path, name) in report.references:
                message = f"`{name}` cannot use a reference, since references are made from it"
                report.error((*path, name), "invalid-reference", message, "write it out, or use a variable")
                report.is_usable = False
        first = self._definitions.setdefault(target, definition)
        # Two resources with one id would clash in every part as well.
        if first is not definition and (target.part_id is None or first.report is report):
            message = f"{first.address} ({first.report.document.file}) and {address} are both {target}"
            hint = "give one of them another `id`" if id_fields else "remove one of them"
            report.error((*path, "id"), "duplicate-id", message, hint)
        return target

    def check_ids_setting(self) -> Iterator[Diagnostic]:
        """Reports each entry of the environment's `ids` that no file defines."""
        accepted = self.unreadable | self.absent | self.unlisted
        for address in self._environment.ids:
            if (normal := normalize_accents(address)) not in self and not _is_covered(normal, accepted):
                place = self._settings.place("environments", self._environment.name, "ids", address)
                message = f'`ids` names "{address}", which no file defines'
                hint = f"remove the entry if it is gone; {self._hint(address)}"
                yield error("unknown-address", message, hint, place)

    def _hint(self, address: str, kinds: tuple[str, ...] = ()) -> str:
        similar = (known for known in self._targets if known.count(".") == max(address.count("."), 1))
        otherwise = "an address is a kind and a file name, such as config.orders or config.orders.rows.KEY"
        if kinds:
            similar = (known for known in similar if Address(known).kind in kinds)
            otherwise = f"write {' or '.join(f'{kind}.KEY' for kind in kinds)}, where KEY is a file's name"
            namesakes = (f"{kind}.{address.partition('.')[2]}" for kind in kinds)
            if namesake := next(filter(self._targets.__contains__, namesakes), None):
                return f'did you mean "{namesake}"?'
        return self._suggestions.hint(address, similar, otherwise)


def _is_covered(address: str, prefixes: set[str], *, by_wildcard: bool = True) -> bool:
    """Says whether a set has the address, what it is a part of, or a wildcard for it such as `config.api-*`."""
    if not prefixes:
        return False
    ends = re.finditer(r"[.-]|$" if by_wildcard else r"\.|$", address)
    return any(address[: end.start()] + ("-*" if end[0] == "-" else "") in prefixes for end in ends)
