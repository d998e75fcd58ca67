"""The id behind every address. It is complete before any reference is resolved, so order never matters."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from kbc_iac.kinds.configuration.load.file_forms import ConfigForm, FlowForm, Part, Variables, part_address
from kbc_iac.kinds.configuration.load.flow_step_ids import STEPS
from kbc_iac.model.component_ids import NEVER_COPIED, SCHEDULER, VARIABLES, is_ledger
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import derived_id, normalize_accents
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.json_values import JsonPath
from kbc_iac.settings.settings_form import Environment, Settings
from kbc_iac.templates.did_you_mean import Suggestions
from kbc_iac.templates.file_report import FileReport

_AnyPart = TypeVar("_AnyPart", bound=Part)


class Target(NamedTuple):
    """A configuration, or one of its rows."""

    key: ResourceKey
    row: str | None = None

    @property
    def id(self) -> str:
        return self.key.id if self.row is None else self.row


class _Definition(NamedTuple):
    address: str
    report: FileReport
    path: JsonPath


class AddressBook:
    def __init__(self, settings: Settings, environment: Environment, unreadable: frozenset[str]) -> None:
        self._settings = settings
        self._environment = environment
        self._pinned = {normalize_accents(address): pinned for address, pinned in environment.ids.items()}
        self._addressees: dict[str, Target] = {}
        self._definitions: dict[Target, _Definition] = {}
        self._suggestions = Suggestions()
        # Each stands for its parts too, and a last * for any key of a `for_each`.
        self.unreadable = set(unreadable)  # files whose own mistakes explain why an address is unknown
        self.absent: set[str] = set()  # what the files define only for other environments

    @property
    def ids(self) -> object:
        """Equal for two environments in which every reference resolves alike."""
        return self._addressees, self.absent, self.unreadable

    def __getitem__(self, address: str) -> Target:
        """An unknown address raises; with no diagnostic, if its file has been reported already."""
        address = normalize_accents(address)
        if address in self._addressees:
            return self._addressees[address]
        if _is_among(address, self.unreadable):
            raise KbcIacError
        self.refuse_absent(address, f'"{address}"')
        raise KbcIacError(error("unknown-address", f'no file defines "{address}"', self._hint(address)))

    def part_id(self, owner: str, group: str, key: str) -> str | None:
        """None for a key that no environment has."""
        address = part_address(owner, group, key)
        if address in self._addressees:
            return self._addressees[address].id
        self.refuse_absent(address, f'"{address}"')
        return None

    def refuse_absent(self, address: str, called: str) -> None:
        if _is_among(address, self.absent):
            message = f'{called} does not exist in the environment "{self._environment.name}"'
            hint = "give what names it the same `environments`, or change that with an override"
            raise KbcIacError(error("not-in-environment", message, hint))

    def add_file(self, address: str, form: ConfigForm | FlowForm, report: FileReport) -> None:
        key = address.partition(".")[2]
        owner = self._add_config(_Definition(address, report, ()), form.component, form.id or derived_id(key))
        self._add_variables(_Definition(address, report, ()), form.variables, owner.id)
        rows = form.rows if isinstance(form, ConfigForm) else []
        for definition, row in self._parts(_Definition(address, report, ()), "rows", rows):
            row_id = self._add_row(definition, owner, row)
            self._add_variables(definition, row.variables, owner.id, row_id)
        for definition, schedule in self._parts(
            _Definition(address, report, ()), "schedules", form.schedules
        ):
            self._add_config(definition, SCHEDULER, schedule.id or derived_id(owner.id, schedule.key_or_id))

    def stray_ids(self) -> Iterator[Diagnostic]:
        """Entries of the environment's `ids` that name nothing. A flow's steps may come and go."""
        elsewhere = self.unreadable | self.absent
        for address in self._environment.ids:
            is_step = any(group in STEPS for group in address.split(".")[2:3])
            known = normalize_accents(file_address(address) if is_step else address) in self._addressees
            if not known and not _is_among(normalize_accents(address), elsewhere):
                place = self._settings.place("environments", self._environment.name, "ids", address)
                message = f'`ids` names "{address}", which no file defines'
                hint = f"remove the entry if it is gone; {self._hint(address)}"
                yield error("unknown-address", message, hint, place)

    def _add_variables(self, owner: _Definition, variables: Variables | None, *owner_ids: str) -> None:
        if variables:
            definition = _Definition(f"{owner.address}.variables", owner.report, (*owner.path, "variables"))
            key = self._add_config(definition, VARIABLES, variables.id or derived_id(*owner_ids, "variables"))
            for set_definition, value_set in self._parts(definition, "sets", variables.all_sets):
                self._add_row(set_definition, key, value_set)

    def _parts(
        self, owner: _Definition, group: str, parts: Sequence[_AnyPart]
    ) -> Iterator[tuple[_Definition, _AnyPart]]:
        for index, part in enumerate(parts):
            address = part_address(owner.address, group, part.key_or_id)
            path = (*owner.path, group, index)
            if address in self._addressees:
                owner.report.repeated_key(path, group, part.key_or_id)
                self.unreadable.add(file_address(address))
                owner.report.is_usable = False
            else:
                yield _Definition(address, owner.report, path), part

    def _add_config(self, definition: _Definition, component: str, config_id: str) -> ResourceKey:
        key = ResourceKey(component, self._pinned.get(definition.address, config_id))
        _, report, path = definition
        if component in NEVER_COPIED:
            message = f"{component} cannot be kept in a file: it is {NEVER_COPIED[component]}"
            hint = f"remove the file; a flow can still start it with `run: {component}/ID`"
            report.error(("component",), "unmanaged-component", message, hint)
        if is_ledger(key):
            message = f"{key} is where kbc-iac keeps its lease and journal"
            report.error((*path, "id"), "reserved-id", message, "choose an id that does not start this way")
        self._add(definition, Target(key))
        return key

    def _add_row(self, definition: _Definition, key: ResourceKey, row: Part) -> str:
        row_id = self._pinned.get(definition.address) or row.id or derived_id(row.key_or_id)
        self._add(definition, Target(key, row_id))
        return row_id

    def _add(self, definition: _Definition, addressee: Target) -> None:
        address, report, path = definition
        self._addressees[address] = addressee
        for field in ((*path, "id"), (*path, "component")):
            if field in report.references:
                message = f"`{field[-1]}` cannot use a reference, since references are made from it"
                report.error(field, "invalid-reference", message, "write it out, or use a variable")
                report.is_usable = False
        first = self._definitions.setdefault(addressee, definition)
        # Two configurations with one id would clash in every row as well.
        if first is not definition and (addressee.row is None or first.report is report):
            what = addressee.key if addressee.row is None else f'the row "{addressee.row}"'
            message = f"{first.address} ({first.report.document.file}) and {address} are both {what}"
            report.error((*path, "id"), "duplicate-id", message, "give one of them another `id`")

    def _hint(self, address: str) -> str:
        near = (known for known in self._addressees if known.count(".") == max(address.count("."), 1))
        otherwise = "an address is a kind and a file name, such as config.orders or config.orders.rows.KEY"
        return self._suggestions.hint(address, near, otherwise)


def _is_among(address: str, owners: set[str]) -> bool:
    ends = re.finditer(r"[.-]|$", address)
    return any(address[: end.start()] + ("-*" if end[0] == "-" else "") in owners for end in ends)
